//! A pipeline gives what its laws give as integers.

use std::collections::HashMap;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;
use weir_bench::{Backend, Bench, Design, inputs};
use weir_law::hardware::{LANE_BITS, Latencies, LawPipeline, PACE_LEAD, STATE_STAGE, Shape};
use weir_law::{AnyLaw, AnySender, Event, Kind, Paced, Path, Timer, laws};
use weir_model::frame::{Count, Notice};
use weir_model::nic::rounds::Round;
use weir_model::nic::{PacedRate, Tick};

use crate::random::{First, SEED, Second};

const TIME_MASK: u64 = (1 << 24) - 1;

fn design(laws: &[AnyLaw], seed: u64) -> Design {
    let laws = laws.to_vec();
    let make = move || {
        SEED.set(seed);
        LawPipeline::new(&laws)
    };
    let inputs: fn(&mut LawPipeline, &mut weir_bench::Inputs) = inputs!(
        clock,
        valid,
        now,
        events {
            flags { loads, start, timer, round, is_whole, ack, is_timed, cnp, loss, is_timeout, count, notice },
            sums { packets, bytes, cnps },
            window,
            in_flight,
            round_trip,
            count { number, share },
            notice { number, share },
        },
        law,
        loaded { line_rate, round_trip, mtu, window },
        parameters,
        state,
    );
    Design::new("pipeline", make, inputs).unwrap()
}

/// Values of ports, by cycle.
type Script = HashMap<usize, Vec<(String, u64)>>;

struct Qp {
    law: AnyLaw,
    sender: Box<dyn AnySender>,
    window: u32,
    due: Option<u64>,
    told: Paced,
}

/// Draws events, and works out from the integers what the pipeline must give.
struct Model {
    random: Pcg32,
    laws: Vec<(AnyLaw, Vec<u32>)>,
    latencies: Latencies,
    cycle: usize,
    given: Script,
    expected: Script,
}

impl Model {
    /// Of any size, with the ends of the range among them.
    fn number(&mut self, bits: u32) -> u32 {
        let most = u32::MAX >> (32 - self.random.random_range(1..=bits));
        *[0, most, self.random.random_range(0..=most), self.random.random_range(0..=most)]
            .choose(&mut self.random)
            .unwrap()
    }

    fn give(&mut self, after: usize, port: &str, value: impl Into<u64>) {
        self.given.entry(self.cycle + after).or_default().push((port.into(), value.into()));
    }

    fn expect(&mut self, after: usize, port: &str, value: impl Into<u64>) {
        self.expected.entry(self.cycle + after).or_default().push((port.into(), value.into()));
    }

    fn field(&mut self, name: &str, bits: u32) -> u32 {
        let value = self.number(bits);
        self.give(0, &format!("events_{name}"), value);
        value
    }

    fn load(&mut self) -> Qp {
        let (law, registers) = self.laws.choose(&mut self.random).unwrap().clone();
        let values = [self.number(20).max(1), self.number(14), self.number(13), self.number(24)];
        for (name, value) in ["line_rate", "round_trip", "mtu", "window"].into_iter().zip(values) {
            self.give(STATE_STAGE, &format!("loaded_{name}"), value);
        }
        let [mbps, round_trip, mtu, window] = values;
        let sender = law.sender(&registers, Path::new(PacedRate::mbps(mbps), Tick(round_trip.into()), mtu));
        Qp { law, sender, window, due: None, told: Paced::default() }
    }

    fn event(&mut self, kind: Kind) -> Event {
        match kind {
            Kind::Start => Event::Start,
            Kind::Timer => Event::Timer,
            Kind::Round => {
                let (packets, window) = (self.field("sums_packets", 9) as u16, self.field("window", 24));
                Round { packets, window, is_whole: self.field("flags_is_whole", 1) == 1 }.into()
            }
            Kind::Ack => {
                let (is_timed, round_trip) = (self.field("flags_is_timed", 1) == 1, self.field("round_trip", 24));
                Event::ack(
                    self.field("sums_bytes", 32),
                    self.field("in_flight", 32),
                    is_timed.then_some(Tick(round_trip.into())),
                )
            }
            Kind::Cnp => Event::cnps(self.field("sums_cnps", 6) as u8),
            Kind::Loss => Event::Loss { is_timeout: (self.field("flags_is_timeout", 1) == 1).into() },
            Kind::Count => {
                Count::new(self.field("count_number", 16) as u16, PacedRate(self.field("count_share", 24))).into()
            }
            Kind::Notice => {
                Notice::new(self.field("notice_number", 16) as u16, PacedRate(self.field("notice_share", 24))).into()
            }
        }
    }

    fn visit(&mut self, place: &mut Option<Qp>, now: u64) {
        let loads = place.is_none() || self.random.random_ratio(1, 12);
        let qp = if loads { place.insert(self.load()) } else { place.as_mut().unwrap() };
        self.give(0, "events_flags_loads", loads);
        self.give(0, "now", now & TIME_MASK);
        self.give(STATE_STAGE, "law", qp.law.number());
        let (mut starts, mut restarts_dcqcn) = (false, false);
        let before = if loads { Vec::new() } else { qp.sender.state() };
        for kind in Kind::ALL {
            let (event, odds) = (self.event(kind), if kind == Kind::Start { 12 } else { 2 });
            let comes = loads && kind == Kind::Start || self.random.random_ratio(1, odds);
            self.give(0, &format!("events_flags_{kind:?}").to_lowercase(), comes);
            if comes && (kind != Kind::Timer || !starts && qp.due.is_some_and(|due| due <= now)) {
                let effects = qp.sender.on(event);
                (starts, restarts_dcqcn) = (starts || kind == Kind::Start, restarts_dcqcn || effects.restarts_dcqcn);
                match effects.timer {
                    Timer::Left => {}
                    Timer::Stopped => qp.due = None,
                    Timer::Set(delay) => qp.due = Some(now + delay.0),
                }
            }
        }
        let (paced, Latencies { state, pace }) = (qp.sender.pace(), self.latencies);
        let mut fields = before.iter().zip(qp.sender.state()).zip(qp.law.paced_by());
        let update = starts || restarts_dcqcn || fields.any(|((old, new), matters)| *matters && *old != new);
        assert!(update || (paced.rate, paced.window) == (qp.told.rate, qp.told.window), "the pacer is not told");
        qp.told = paced;
        let overflow = qp.sender.overflow().filter(|_| laws::built_in().contains(&qp.law));
        assert!(overflow.is_none(), "in {:?}, {}", qp.law, overflow.unwrap());
        self.expect(state, "alarm_is_armed", qp.due.is_some());
        qp.due.inspect(|due| self.expect(state, "alarm_due", due & TIME_MASK));
        self.expect(pace - PACE_LEAD, "verdict_update", update);
        self.expect(pace - PACE_LEAD, "verdict_restarts_dcqcn", restarts_dcqcn);
        self.expect(pace, "paced_rate", paced.rate.0);
        self.expect(pace, "paced_window", if paced.window == 0 { qp.window } else { paced.window.min((1 << 24) - 1) });
        self.expect(pace, "paced_is_excused", paced.is_excused);
    }
}

/// Gives each of enough QPs `visits` sets of events, in nearly every cycle. Returns the first difference.
fn run(mut bench: Bench, laws: &[AnyLaw], seed: u64, visits: usize) -> Result<(), String> {
    SEED.set(seed);
    let Shape { latencies, state_bits } = Shape::of(laws);
    let (given, expected) = Default::default();
    let mut model =
        Model { random: Pcg32::seed_from_u64(seed), laws: Vec::new(), latencies, cycle: 0, given, expected };
    let mut ports = 0..;
    for &law in laws {
        let value = |model: &mut Model, (least, most): (i64, i64)| (model.number(24) as i64).clamp(least, most) as u32;
        let registers: Vec<_> = law.parameters().iter().map(|field| value(&mut model, field.limits())).collect();
        registers.iter().zip(&mut ports).for_each(|(&value, port)| model.give(0, &format!("parameters_{port}"), value));
        model.laws.push((law, registers));
    }
    let mut qps: Vec<_> = (0..latencies.state).map(|_| None).collect();
    let (first, mut now) = (64, TIME_MASK - 5000);
    let mut is_visited = vec![false; first + visits * qps.len() + latencies.pace + 1];
    for cycle in first..first + visits * qps.len() {
        (model.cycle, is_visited[cycle]) = (cycle, model.random.random_ratio(7, 8));
        now += u64::from(model.number(8));
        if is_visited[cycle] {
            model.visit(&mut qps[cycle % latencies.state], now);
        }
    }

    let mut memory = vec![vec![0; state_bits.div_ceil(LANE_BITS)]; qps.len()];
    let port = |bench: &Bench, name: &str| bench.port(name).unwrap();
    for cycle in 0..is_visited.len() {
        bench.set_bit(port(&bench, "valid"), is_visited[cycle]);
        model
            .given
            .remove(&cycle)
            .into_iter()
            .flatten()
            .for_each(|(name, value)| bench.set(port(&bench, &name), value));
        for (lane, &word) in memory[cycle.saturating_sub(STATE_STAGE) % qps.len()].iter().enumerate() {
            bench.set(port(&bench, &format!("state_{lane}")), word);
        }
        bench.tick().map_err(|error| error.to_string())?;
        if is_visited[cycle.saturating_sub(latencies.state)] {
            for (lane, word) in memory[cycle % qps.len()].iter_mut().enumerate() {
                *word = bench.get(port(&bench, &format!("next_state_{lane}")));
            }
        }
        for (name, value) in model.expected.remove(&cycle).into_iter().flatten() {
            let found = bench.get(port(&bench, &name));
            if found != value {
                return Err(format!("seed {seed}, cycle {cycle}: {name} is {found}, and not {value}"));
            }
        }
    }
    Ok(())
}

fn random_laws(seed: u64) -> Vec<AnyLaw> {
    SEED.set(seed);
    let laws = [AnyLaw::of::<First>().unwrap(), AnyLaw::of::<Second>().unwrap()];
    laws[..if seed.is_multiple_of(4) { 2 } else { 1 }].into()
}

#[test]
fn a_thousand_random_laws_give_the_same_as_integers_and_as_hardware() {
    let check = |seed| {
        let laws = random_laws(seed);
        run(design(&laws, seed).side_by_side(&[Backend::Native, Backend::Compiled]).unwrap(), &laws, seed, 5)
    };
    (0..1000).into_par_iter().try_for_each(check).unwrap();
}

#[test]
fn weirs_own_laws_give_the_same_alone_and_together() {
    for laws in laws::built_in().chunks(1).chain([&laws::built_in()[..]]) {
        run(design(laws, 0).side_by_side(&[Backend::Native, Backend::Compiled]).unwrap(), laws, 0, 100).unwrap();
    }
}

/// Each is what a scheduler would print that had lost count of a stage.
#[test]
fn faults_planted_in_the_schedule_are_caught() {
    let laws = &laws::built_in()[..1];
    let faults = [
        (
            "a value that comes a stage early",
            "events_notice_share_s4 <= events_notice_share_s3",
            "events_notice_share_s2",
        ),
        (
            "a value that comes a stage late",
            "events_flags_notice_s2 <= events_flags_notice_s1",
            "events_flags_notice_s2",
        ),
        ("a register that moves with the stage before", "if (valid_s3)", "if (valid_s2)"),
        ("a stage that is missing", "valid_s6 <= valid_s5", "valid_s4"),
    ];
    for (name, right, wrong) in faults {
        let wrong = right.split_once(" <= ").map_or(wrong.into(), |(target, _)| format!("{target} <= {wrong}"));
        let design = design(laws, 0);
        assert!(design.export().modules().iter().any(|module| module.text.contains(right)), "{name} has no place");
        let design = design.edit_verilog(move |text| text.replace(right, &wrong));
        assert!(run(design.bench(Backend::Compiled).unwrap(), laws, 0, 100).is_err(), "{name} is not caught");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn random_laws_and_weirs_own_stay_within_six_levels() {
    let sets = (0..6).map(|seed| (random_laws(seed), seed)).chain([(laws::built_in().to_vec(), 0)]);
    sets.collect::<Vec<_>>().into_par_iter().for_each(|(laws, seed)| {
        let depth = design(&laws, seed).export().depth("pipeline").unwrap();
        assert!(depth.levels <= 6, "{laws:?}, seed {seed}: {}", depth.paths[0]);
    });
}
