//! The shell, with Weir's laws and with one that hears everything.

use crate::faults::{Fault, each_is_caught, fault};
use crate::random::{any_of, random_setup, random_traffic};
use crate::rig::*;
use rand::SeedableRng;
use rand_pcg::Pcg32;
use std::sync::LazyLock;
use weir_bench::Design;
use weir_cosim::nic::{NicSetup, design_with};
use weir_cosim::{Backend, Error};
use weir_law::prelude::*;
use weir_law::{Algorithms, AnyLaw, laws};
use weir_model::frame::{Count, Notice};
use weir_model::nic::{Algorithm, Doorbell, PacedRate, Report, ReportKind};

fields! {
    /// Its window shows the bytes and the marks that it has heard of, and its rate all else.
    pub struct Probe {
        /// From a CNP to the timer.
        delay: Time = 0.25,
    }

    pub struct Heard {
        total: Unsigned<22> = 100_000,
        digest: Unsigned<12, 4>,
    }
}

impl Law for Probe {
    const NAME: &str = "probe";
    const BESIDE_DCQCN: bool = true;
    type State = Heard;

    fn on(&self, qp: &mut Qp<Heard>, event: Event) {
        let (total, digest): (Num, Num) = match event {
            Event::Start => return,
            Event::Timer => (0.into(), 5.into()),
            Event::Round { packets, window, is_whole } => (0.into(), packets + window + is_whole),
            Event::Ack { bytes, in_flight, is_timed, round_trip } => {
                (bytes, in_flight + is_timed.select(round_trip, 0))
            }
            Event::Cnp { count } => {
                qp.set_timer(self.delay);
                (count << 12, 0.into())
            }
            Event::Loss { is_timeout } => {
                qp.restart_dcqcn();
                (0.into(), is_timeout.select(7, 11))
            }
            Event::Count { senders, share } => (0.into(), senders + share),
            Event::Notice { load, share } => (0.into(), (load << 6) + share),
        };
        (qp.total, qp.digest) = ((qp.total + total).wrap(), (qp.digest + digest).wrap());
    }

    fn pace(&self, qp: &Qp<Heard>) -> Pace {
        Pace::at(qp.digest + 90_000).within(qp.total << 1)
    }
}

static PROBE: LazyLock<AnyLaw> = LazyLock::new(|| AnyLaw::of::<Probe>().unwrap());

fn probed(capacity: usize) -> Design {
    design_with(capacity, Algorithms::of([]).with(*PROBE)).unwrap()
}

fn under_probe(qps: usize) -> NicSetup {
    let mut setup = setup(qps, Algorithm::None, |qp| (qp.qp_algorithm, qp.qp_round_trip) = (Probe::NUMBER.into(), 8));
    setup.laws.push(*PROBE);
    setup
}

/// What the probes of all QPs have added up.
fn total_heard(rig: &mut Rig, qps: u16) -> u32 {
    (0..qps).map(|qp| rig.node.watch(qp).unwrap().watch_window / 2 - 100_000).sum()
}

#[test]
fn an_event_is_taken_in_every_second_cycle_whatever_its_qp_and_no_byte_or_mark_is_lost() {
    let design = probed(1024);
    for qps in [1, 2, 3, 7, 20, 200] {
        let mut rig = Rig::on(design.bench(Backend::Compiled).unwrap(), &under_probe(qps.into())).unwrap();
        let start = rig.now();
        (0..4000).for_each(|count| rig.ack(count % qps, 1 + u32::from(count % 2)));
        rig.run(9000);
        let last = rig.trace.text().lines().rfind(|line| line.contains("on=ack")).unwrap();
        let cycles = last.split(' ').next().unwrap().parse::<u64>().unwrap() - start;
        // The pacer takes each report and its limit, and ages a QP in one cycle of 129.
        assert!((8000..8000 * 129 / 128 + 60).contains(&cycles), "{qps} QPs: {cycles} cycles");
        (0..500).for_each(|count| rig.node.receive(&cnp(count % qps), false));
        rig.run_until_received();
        rig.run(200);
        assert_eq!(total_heard(&mut rig, qps), 6000 + (500 << 12), "{qps} QPs");
    }
}

#[test]
fn lockstep_holds_under_any_choice_of_laws() {
    let [encc, dart, dctcp, swift, timely] = *laws::built_in();
    let choices = [&[swift][..], &[dctcp], &[timely], &[*PROBE], &[*PROBE, encc], &[encc, dart, dctcp, swift, timely]];
    for (index, laws) in (0..).zip(choices) {
        let dcqcn = Algorithms::of((index >= 4).then_some(Algorithm::Dcqcn));
        let design = design_with(64, laws.iter().copied().fold(dcqcn, Algorithms::with)).unwrap();
        for (seed, qps) in (4 * index..).zip([1, 2, 5, 40]) {
            let (mut setup, mut random) = (random_setup(seed, qps), Pcg32::seed_from_u64(seed));
            setup.laws.push(*PROBE);
            for qp in &mut setup.qps {
                qp.qp_algorithm = any_of(&mut random, laws).number().into();
            }
            let mut rig = Rig::on(design.bench(Backend::Compiled).unwrap(), &setup).unwrap();
            rig.random = random;
            let counters = random_traffic(&mut rig, &setup, 30_000).and_then(|()| rig.node.counters());
            assert!(counters.unwrap_or_else(|error| panic!("{laws:?}, seed {seed}: {error}")).grants > 0);
        }
    }
}

#[test]
fn a_core_that_acts_on_no_frame_passes_cnps_and_marks_and_still_obeys_a_pause() {
    let design = design_with(64, Algorithms::of([]).with(laws::built_in()[3])).unwrap();
    let setup = setup(1, Algorithm::None, |qp| qp.qp_algorithm = laws::Swift::NUMBER.into());
    let mut rig = Rig::on(design.bench(Backend::Compiled).unwrap(), &setup).unwrap();
    [cnp(0), cnp(9), marked(0), pfc(3, 1000)].iter().for_each(|frame| rig.node.receive(frame, false));
    rig.run(50);
    rig.backlog(0);
    rig.run(1000);
    let counters = rig.node.counters().unwrap();
    assert_eq!([counters.rx_frames, counters.rx_pause, counters.rx_unknown_qp, counters.grants], [4, 1, 0, 0]);
    rig.run(1000);
    assert!(!rig.grants.is_empty());
}

const RATE: &str = "its limit in";

static FAULTS: [Fault; 16] = [
    fault("bytes that do not add up", ["merger", "older_sums_bytes + newer_sums_bytes", "newer_sums_bytes", RATE]),
    fault("marks that do not add up", ["merger", "older_sums_cnps + newer_sums_cnps", "newer_sums_cnps", RATE]),
    fault("stale bytes that count again", ["merger", "merges && headings_read_data_flags_ack", "merges", RATE]),
    fault("a lost sample", ["merger", "older_flags_is_timed || newer_flags_is_timed", "newer_flags_is_timed", RATE]),
    fault("a sample that is overwritten", ["merger", "writes && newer_flags_is_timed", "writes", RATE]),
    fault("a timeout that a NAK hides", ["merger", "joins && headings_read_data_flags_is_timeout", "1'b0", RATE]),
    fault("a lost loss", ["merger", "joins && headings_read_data_flags_loss", "1'b0", ""]),
    fault("the latest notice for the worst", ["merger", "newer_notice_number >= older_load", "1'b1", RATE]),
    fault(
        "a count that is not the latest",
        ["merger", "writes && newer_flags_count", "writes && !older_flags_count", RATE],
    ),
    fault("events that outlast a load", ["merger", "merges && !coming_flags_start", "merges", ""]),
    fault("events that never merge", ["shell_hazard_unit", "|open", "1'b0", RATE]),
    fault("a merge into the wrong event", ["shell_hazard_unit", "newest_slot - distance", "newest_slot - 5'd1", ""]),
    fault("a meeting that is missed", ["shell_hazard_unit", "qps_2 == qp", "1'b0", "a law"]),
    fault("an event that both waits and goes on", ["shell", "!hazard_unit_meets", "1'b1", "a law"]),
    fault(
        "a timer that is never found",
        ["shell_intake", "timer_valid && (timer_is_next || !happening_valid)", "1'b0", ""],
    ),
    fault("ACKs that are never taken", ["shell_intake", "happening_valid || timer_valid", "timer_valid", "the shell"]),
];

/// Events of every kind for two QPs, a few cycles apart.
fn crowd(design: &Design) -> Result<(), Error> {
    let mut setup = under_probe(2);
    setup.qps.iter_mut().for_each(|qp| (qp.qp_mtu, qp.qp_rate) = (4, 131_071));
    let (mut rig, random) = (Rig::on(design.bench(Backend::Compiled)?, &setup)?, &mut Pcg32::seed_from_u64(1));
    for step in 0..4000 {
        let (qp, value) = (any_of(random, &[0, 0, 1]), any_of(random, &[1, 2, 3, 50]));
        match any_of(random, &[0, 0, 0, 1, 2, 3, 4, 5]) {
            0 => rig.ack(qp, value.into()),
            1 => rig.node.receive(&cnp(qp), false),
            2 => rig.node.receive(&notice(qp, Notice::new(value, PacedRate(step))), false),
            3 => rig.node.receive(&count(qp, Count::new(value, PacedRate(step))), false),
            4 if step % 16 == 0 => rig.node.load(&setup.qps[usize::from(qp)])?,
            4 => rig.node.report(Report::new(qp, any_of(random, &[ReportKind::Rewind, ReportKind::Timeout]), 0)),
            _ => rig.node.ring(Doorbell::new(qp, 400)),
        }
        rig.try_run(if step % 200 == 0 { 300 } else { any_of(random, &[2, 4, 9]) })?;
    }
    Ok(())
}

#[test]
fn each_planted_fault_in_the_merging_of_events_stops_the_run() {
    each_is_caught(&FAULTS, probed(64), crowd);
}
