//! A law's code on words, and what tracing it alone shows.

use crate::declare::{Field, Fields, from_words};
use crate::event::{Event, FRACTION, Kind, LOAD_FRACTION};
use crate::graph::trace;
use crate::law::{Law, Pace, Path, Qp, Requests, filled_in};
use crate::number::{Bit, Num};
use crate::op::Range;
use crate::word::Word;

/// A law with its types erased. The functions take its parameters first.
pub(crate) struct Code {
    pub parameters: Vec<Field>,
    pub state: Vec<Field>,
    on: fn(&[Word], Path, &mut Machine, Event),
    pub pace: fn(&[Word], Path, &[Word]) -> Pace,
}

/// What events change.
#[derive(Clone)]
pub(crate) struct Machine {
    pub state: Vec<Word>,
    pub requests: Requests,
}

impl Machine {
    pub(crate) fn new(state: Vec<Word>) -> Self {
        Self { state, requests: Requests::default() }
    }

    pub(crate) fn words(&mut self) -> impl Iterator<Item = &mut Word> {
        self.state.iter_mut().chain(self.requests.words())
    }
}

fn qp<L: Law>(parameters: &[Word], path: Path, state: &[Word], requests: Requests) -> (L, Qp<L::State>) {
    let (law, path) = filled_in(from_words(parameters.iter().copied()), path);
    (law, Qp { path, state: from_words(state.iter().copied()), requests })
}

impl Code {
    pub(crate) fn of<L: Law>() -> Self {
        Self {
            parameters: L::fields(),
            state: L::State::fields(),
            on: |parameters, path, machine, event| {
                let (law, mut qp) = qp::<L>(parameters, path, &machine.state, machine.requests);
                qp.take(&law, event);
                *machine = Machine { state: qp.state.words().map(|word| *word).collect(), requests: qp.requests };
            },
            pace: |parameters, path, state| {
                let (law, qp) = qp::<L>(parameters, path, state, Requests::default());
                law.pace(&qp)
            },
        }
    }

    /// What `machine` is after `event`.
    pub(crate) fn after(&self, parameters: &[Word], path: Path, machine: &Machine, event: Event) -> Machine {
        let mut machine = machine.clone();
        (self.on)(parameters, path, &mut machine, event);
        machine
    }
}

/// What a law uses and changes.
pub(crate) struct Survey {
    pub heard: Vec<Kind>,
    /// For each field of its state: whether its rate or its window depends on that.
    pub paced_by: Vec<bool>,
    pub reads_round_trip: bool,
    pub reads_mtu: bool,
    /// Its window can be 0.
    pub may_lack_window: bool,
}

impl Survey {
    /// Tries each kind of event with wires for all values, and refuses what cannot be built.
    pub(crate) fn of(code: &Code) -> Result<Self, String> {
        let ((heard, restarts, state, path, changed, [rate, window]), graph) = trace(|| {
            let mut numbers = 0..;
            let mut wire = |range| Word::input(numbers.next().unwrap_or_default(), range);
            let parameters: Vec<_> = code.parameters.iter().map(|field| wire(field.range())).collect();
            let before = Machine::new(code.state.iter().map(|field| wire(field.format.range())).collect());
            let mut number = |bits, fraction| Num::new(wire(Range::of(bits, false)), fraction);
            let path = Path { line_rate: number(24, FRACTION), round_trip: number(14, FRACTION), mtu: number(13, 0) };
            let (flag, bytes, rate) = (Bit(number(1, 0).word), number(32, 0), number(24, FRACTION));
            let events = [
                Event::Start,
                Event::Timer,
                Event::Round { packets: number(9, 0), window: number(24, 0), is_whole: flag },
                Event::Ack { bytes, in_flight: number(32, 0), is_timed: flag, round_trip: number(24, FRACTION) },
                Event::Cnp { count: number(6, 0) },
                Event::Loss { is_timeout: flag },
                Event::Count { senders: number(16, 0), share: rate },
                Event::Notice { load: number(16, LOAD_FRACTION), share: rate },
            ];
            let mut afters = events.map(|event| code.after(&parameters, path, &before, event));
            let sets_timer = afters.iter().any(|after| after.requests.arms_timer != Word::ZERO);
            let is_heard = |(kind, after): &(Kind, &Machine)| match kind {
                Kind::Timer => sets_timer,
                _ => after.state != before.state || after.requests != before.requests,
            };
            let heard = Kind::ALL.into_iter().zip(&afters).filter(is_heard).map(|(kind, _)| kind).collect();
            let restarts = afters[Kind::Cnp as usize].requests.restarts_dcqcn != Word::ZERO;
            let pace = (code.pace)(&parameters, path, &before.state);
            let words = afters.iter_mut().flat_map(Machine::words).map(|word| word.0);
            let changed: Vec<_> = words.chain([pace.is_excused.0.0]).collect();
            (heard, restarts, before.state, path, changed, pace.bounded(&path))
        })?;
        // With DCQCN's cut and the law's limit, that would be three new rates for a frame of two cycles.
        if restarts {
            return Err("it restarts DCQCN at a CNP, which is when DCQCN cuts".into());
        }
        let is_paced_by = graph.cone([rate.0, window.0]);
        let is_used = graph.cone(changed.into_iter().chain([rate.0, window.0]));
        Ok(Self {
            heard,
            paced_by: state.iter().map(|word| is_paced_by(word.0)).collect(),
            reads_round_trip: is_used(path.round_trip.word.0),
            reads_mtu: is_used(path.mtu.word.0),
            may_lack_window: graph.range(window.0).0 == 0,
        })
    }
}
