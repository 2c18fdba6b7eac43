//! The graph of all of a core's laws: from a QP's events and its stored state to its next state and its pace.

use std::cmp::Reverse;

use super::ports::{Input, LANE_BITS, Plain, STATE_STAGE, Sample};
use crate::any::AnyLaw;
use crate::declare::Field;
use crate::event::{Event, FRACTION, Kind, LOAD_FRACTION};
use crate::graph::{Graph, trace};
use crate::law::{Pace, Path, Requests};
use crate::number::{Bit, Bytes, Num, Number};
use crate::op::{Op, Range};
use crate::survey::{Machine, Survey};
use crate::word::Word;

const LANE: u32 = LANE_BITS as u32;
const TIME_BITS: u32 = 24;

pub(super) struct Circuit {
    pub graph: Graph,
    pub inputs: Vec<Input>,
    pub outputs: Outputs,
}

/// The words of the output ports, each in the order of its fields.
pub(super) struct Outputs {
    pub valid: Word,
    pub state_bits: usize,
    pub next_state: Vec<Word>,
    pub alarm: [Word; 2],
    pub verdict: [Word; 2],
    pub paced: [Word; 3],
}

#[derive(Default)]
struct Tracer {
    inputs: Vec<Input>,
    /// The width of each part of the stored state, lowest first, and its next value.
    slots: Vec<(u32, Word)>,
    lanes: Vec<Word>,
    parameters: usize,
}

/// The wire of a port, or of a field of one.
macro_rules! port {
    ($tracer:expr, $stage:expr, $($part:ident).+) => {
        $tracer.port(&[$(stringify!($part)),+], Some($stage), None, |sample| sample.$($part).+)
    };
}

impl Circuit {
    pub(super) fn of(laws: &[AnyLaw]) -> Self {
        let mut tracer = Tracer::default();
        let (outputs, graph) = trace(|| tracer.step(laws)).expect("each law has been traced on wires as wide");
        Self { graph, inputs: tracer.inputs, outputs }
    }
}

impl Tracer {
    fn port<T: Plain>(
        &mut self,
        path: &[&str],
        stage: Option<usize>,
        range: Option<Range>,
        read: impl Fn(&Sample) -> T + Send + Sync + 'static,
    ) -> Word {
        let path = path.iter().map(|&part| part.into()).collect();
        self.inputs.push(Input { path, stage, read: Box::new(move |sample| read(sample).integer()) });
        Word::input(self.inputs.len() - 1, range.unwrap_or(Range::of(T::BITS as u32, false)))
    }

    fn parameter(&mut self, field: &Field) -> Word {
        let index = self.parameters;
        self.parameters += 1;
        self.port(&[&format!("parameters${index}")], None, Some(field.range()), move |sample| sample.parameters[index])
    }

    /// Adds a slot to the state, and returns its number and what is stored in it.
    fn slot(&mut self, bits: u32) -> (usize, Word) {
        let low: u32 = self.slots.iter().map(|(bits, _)| bits).sum();
        while (self.lanes.len() as u32) * LANE < low + bits {
            let index = self.lanes.len();
            let lane =
                self.port(&[&format!("state${index}")], Some(STATE_STAGE), None, move |sample| sample.state[index]);
            self.lanes.push(lane);
        }
        let stored = field_of(self.lanes.iter().map(|&lane| (LANE, lane)), low, bits);
        self.slots.push((bits, stored));
        (self.slots.len() - 1, stored)
    }

    /// What a QP was loaded with, which is kept only if it `is_used`.
    fn setting(&mut self, is_used: bool, loads: Word, loaded: Word) -> Word {
        if !is_used {
            return Word::ZERO;
        }
        let (slot, stored) = self.slot(loaded.range().bits());
        self.slots[slot].1 = loads.select(loaded, stored);
        self.slots[slot].1
    }

    /// Each kind's flag and event.
    fn events(&mut self) -> [(Word, Event); Kind::ALL.len()] {
        macro_rules! given {
            ($($part:ident).+) => { port!(self, 0, events.$($part).+) };
            ($($part:ident).+, $fraction:expr) => { Num::new(given!($($part).+), $fraction) };
        }
        let (is_whole, is_timed) = (Bit(given!(flags.is_whole)), Bit(given!(flags.is_timed)));
        let (bytes, round_trip) = (given!(sums.bytes, 0), is_timed.select(given!(round_trip, FRACTION), 0));
        let (load, share) = (given!(notice.number, LOAD_FRACTION), given!(notice.share, FRACTION));
        [
            (given!(flags.start), Event::Start),
            (given!(flags.timer), Event::Timer),
            (
                given!(flags.round),
                Event::Round { packets: given!(sums.packets, 0), window: given!(window, 0), is_whole },
            ),
            (given!(flags.ack), Event::Ack { bytes, in_flight: given!(in_flight, 0), is_timed, round_trip }),
            (given!(flags.cnp), Event::Cnp { count: given!(sums.cnps, 0) }),
            (given!(flags.loss), Event::Loss { is_timeout: Bit(given!(flags.is_timeout)) }),
            (
                given!(flags.count),
                Event::Count { senders: given!(count.number, 0), share: given!(count.share, FRACTION) },
            ),
            (given!(flags.notice), Event::Notice { load, share }),
        ]
    }

    fn step(&mut self, laws: &[AnyLaw]) -> Outputs {
        let any = |is_so: fn(&Survey) -> bool| laws.iter().any(|law| is_so(law.survey()));
        let (valid, now, mut events) = (port!(self, 0, valid), port!(self, 0, now), self.events());
        let (number, loads) = (port!(self, STATE_STAGE, law), port!(self, 0, events.flags.loads));
        let starts = Bit(events[Kind::Start as usize].0);
        macro_rules! setting {
            ($field:ident, $is_used:expr) => {{
                let loaded = port!(self, STATE_STAGE, loaded.$field);
                self.setting($is_used, loads, loaded)
            }};
        }
        let path = Path {
            line_rate: Num::new(setting!(line_rate, true), 0).floor(FRACTION),
            round_trip: Num::new(setting!(round_trip, any(|it| it.reads_round_trip)), FRACTION),
            mtu: Num::new(setting!(mtu, any(|it| it.reads_mtu)), 0),
        };
        let qp_window = setting!(window, any(|it| it.may_lack_window));

        // The shell's sweep only finds the timers that may be due.
        let timer = any(|it| it.heard.contains(&Kind::Timer)).then(|| (self.slot(1), self.slot(TIME_BITS)));
        if let Some(((_, is_armed), (_, due))) = timer {
            let is_early = Bit(now.binary(Op::Sub, due).unary(Op::Wrap(TIME_BITS, true)).less(Word::ZERO));
            let (flag, _) = &mut events[Kind::Timer as usize];
            *flag = (Bit(*flag) & Bit(is_armed) & !is_early & !starts).0;
        }

        let (slots, places) = self.shared_slots(laws);
        let parameters: Vec<Vec<_>> =
            laws.iter().map(|law| law.parameters().iter().map(|field| self.parameter(field)).collect()).collect();
        let state_of = |index: usize, slots: &[Word]| -> Vec<_> {
            let fields = laws[index].code().state.iter().zip(&places[index]);
            fields.map(|(it, &place)| slots[place].unary(Op::Wrap(it.format.bits, it.format.is_signed()))).collect()
        };
        // The first law stands for every number that is no other's.
        let is_chosen =
            |index: usize| Bit::from(index == 0) | Num::new(number, 0).equals(i32::from(laws[index].number()));

        let stored: Vec<_> = slots.iter().map(|&(_, stored)| stored).collect();
        let (mut next, mut is_changed) = (Machine::new(stored.clone()), Word::ZERO);
        for (index, law) in laws.iter().enumerate() {
            let before = state_of(index, &stored);
            let mut machine = Machine::new(before.clone());
            for &kind in &law.survey().heard {
                let (flag, event) = events[kind as usize];
                let after = law.code().after(&parameters[index], path, &machine, event);
                choose(Bit(flag), after, &mut machine);
            }
            let pairs = before.iter().zip(&machine.state).zip(law.paced_by()).filter(|(_, matters)| **matters);
            let differs = pairs.fold(Bit::FALSE, |any, ((old, new), _)| any | !Bit(old.binary(Op::Equal, *new)));
            is_changed = is_chosen(index).0.select(differs.0, is_changed);

            let restarts_dcqcn = (Bit(machine.requests.restarts_dcqcn) & law.is_beside_dcqcn().into()).0;
            let mut own =
                Machine { state: next.state.clone(), requests: Requests { restarts_dcqcn, ..machine.requests } };
            for ((field, word), &place) in law.code().state.iter().zip(machine.state).zip(&places[index]) {
                own.state[place] = word.unary(Op::Wrap(field.format.bits, false));
            }
            choose(is_chosen(index), own, &mut next);
        }
        slots.iter().zip(&next.state).for_each(|(&(slot, _), &word)| self.slots[slot].1 = word);

        let Requests { restarts_dcqcn, moves_timer, arms_timer, delay } = next.requests;
        let alarm = timer.map_or([Word::ZERO; 2], |((armed_slot, is_armed), (due_slot, due))| {
            let later = now.binary(Op::Add, delay).unary(Op::Wrap(TIME_BITS, false));
            self.slots[armed_slot].1 = moves_timer.select(arms_timer, is_armed);
            self.slots[due_slot].1 = moves_timer.select(later, due);
            [armed_slot, due_slot].map(|slot| self.slots[slot].1)
        });

        let pace = laws.iter().enumerate().fold(Pace::default(), |others, (index, law)| {
            let own = (law.code().pace)(&parameters[index], path, &state_of(index, &next.state));
            let [rate, window] = own.floored();
            Pace {
                rate: is_chosen(index).select(rate, others.rate),
                window: is_chosen(index).select(window.saturate::<Bytes>(), others.window),
                is_excused: Bit(is_chosen(index).0.select(own.is_excused.0, others.is_excused.0)),
            }
        });
        let [rate, window] = pace.bounded(&path);

        let state_bits: u32 = self.slots.iter().map(|(bits, _)| bits).sum();
        let lane = |index| field_of(self.slots.iter().copied(), index * LANE, LANE);
        Outputs {
            valid,
            state_bits: state_bits as usize,
            next_state: (0..state_bits.div_ceil(LANE)).map(lane).collect(),
            alarm,
            verdict: [(starts | Bit(restarts_dcqcn) | Bit(is_changed)).0, restarts_dcqcn],
            paced: [rate, window.or(qp_window), pace.is_excused.0],
        }
    }

    /// A QP is under one law at a time, so the laws share slots: the widest field of each, then the next, and so on.
    /// Returns those, and for each law which of them its fields take.
    fn shared_slots(&mut self, laws: &[AnyLaw]) -> (Vec<(usize, Word)>, Vec<Vec<usize>>) {
        let mut widths = Vec::new();
        let places = laws.iter().map(|law| {
            let fields = &law.code().state;
            let (mut order, mut places) = (Vec::from_iter(0..fields.len()), vec![0; fields.len()]);
            order.sort_by_key(|&field| Reverse(fields[field].format.bits));
            widths.resize(widths.len().max(fields.len()), 0);
            for (place, field) in order.into_iter().enumerate() {
                (places[field], widths[place]) = (place, fields[field].format.bits.max(widths[place]));
            }
            places
        });
        let places = places.collect();
        (widths.into_iter().map(|bits| self.slot(bits)).collect(), places)
    }
}

/// Gives `machine` the words of `other` if `condition` holds.
fn choose(Bit(condition): Bit, mut other: Machine, machine: &mut Machine) {
    machine.words().zip(other.words()).for_each(|(word, other)| *word = condition.select(*other, *word));
}

/// So many bits from `low` up, of words that lie one above the other, each with its width.
fn field_of(words: impl Iterator<Item = (u32, Word)>, low: u32, bits: u32) -> Word {
    let (mut field, mut end) = (Word::ZERO, 0);
    for (width, word) in words {
        let (start, from) = (end, low.max(end));
        end += width;
        if from < end.min(low + bits) {
            let part = word.unary(Op::Shr(from - start)).unary(Op::Wrap(end.min(low + bits) - from, false));
            field = if from == low { part } else { part.binary(Op::Join(from - low), field) };
        }
    }
    field
}
