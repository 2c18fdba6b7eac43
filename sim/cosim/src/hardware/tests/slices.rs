//! Neither slices, threads nor skipped cycles change a result.

use std::num::NonZero;

use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;
use weir_fabric::{ChosenLoss, Corruption, Counters, Fault, Links, Packet, Victim};

use super::*;

/// All that a run gives, but for the number of its checks.
#[derive(Debug, PartialEq)]
struct Record {
    outcome: Outcome,
    cycles: Cycles,
    mismatch: Option<Mismatch>,
    arrivals: Vec<(Time, Packet)>,
    samples: Vec<(Counters, Bytes)>,
    trace: String,
}

#[derive(Clone, Copy)]
enum Pace {
    /// Every cycle is simulated, and is a slice of its own.
    CycleByCycle,
    /// By slices, with every cycle simulated.
    EveryCycle,
    /// By slices on so many threads, with idle cycles skipped.
    Skipping(usize),
}

/// Also returns the number of checks.
fn record(plan: &Plan, pace: Pace, prepare: impl FnOnce(&mut Hardware)) -> (Record, u64) {
    let threads = if let Pace::Skipping(threads) = pace { threads } else { 1 };
    let config = HardwareConfig::new(plan, Backend::Compiled).unwrap().threads(NonZero::new(threads).unwrap());
    let mut hardware = config.every_cycle(!matches!(pace, Pace::Skipping(_))).build().unwrap();
    prepare(&mut hardware);

    let (mut arrivals, mut samples, mut trace) = (Vec::new(), Vec::new(), Vec::new());
    let every = |step: Time| (0..).map(move |count| plan.first_start() + Time(count * step.0));
    let mut fabric = Fabric::new(plan).observe(|time, packet| arrivals.push((time, *packet)));
    fabric = fabric.sample(every(Time::us(7)).take(1000), |view| {
        samples.push((view.counters().clone(), view.longest_queue(NodeId(4), 0)))
    });
    if let Pace::CycleByCycle = pace {
        // A slice ends at each sample.
        fabric = fabric.sample(every(Time::ns(3)), |_| ());
    }
    let (outcome, LockstepReport { cycles, checks, mismatch }) = hardware.run(fabric, &mut trace).unwrap();
    (Record { outcome, cycles, mismatch, arrivals, samples, trace: String::from_utf8(trace).unwrap() }, checks)
}

/// Returns the common record.
#[track_caller]
fn assert_as(reference: Pace, setup: Setup) -> Record {
    let (seed, plan) = (setup.seed, Plan::new(setup).unwrap());
    let [(expected, _), (found, _)] = [reference, Pace::Skipping(2)].map(|pace| record(&plan, pace, |_| ()));
    assert_eq!((&expected.mismatch, &found.mismatch), (&None, &None), "seed {seed}");
    assert_eq!(expected.trace.lines().zip(found.trace.lines()).find(|(a, b)| a != b), None, "seed {seed}");
    assert_eq!((&expected.outcome, expected.cycles), (&found.outcome, found.cycles), "seed {seed}");
    assert!(expected == found, "seed {seed}");
    found
}

/// Hosts 0 to 3 on the switch 4, whose links have these delays in ns.
fn star_of(delays: [u64; 4], rate: Rate, hardware: &[u32]) -> Setup {
    let mut setup = star(&[], hardware);
    setup.topology = Topology::default();
    let hosts = delays.map(|_| setup.topology.add(weir_routing::NodeKind::Host).unwrap());
    let switch = setup.topology.add(weir_routing::NodeKind::Switch).unwrap();
    for (host, delay) in hosts.into_iter().zip(delays) {
        setup.topology.connect(host, switch, Link::new(rate, Time::ns(delay))).unwrap();
    }
    setup.switch.buffer = Bytes(200_000);
    setup
}

/// An incast on host 0 at each of `starts`, give or take a microsecond, from the first so many of the others.
fn bursts(random: &mut Pcg32, starts: &[u64], senders: u32, size: u64, control: Control) -> Vec<Flow> {
    let pairs = starts.iter().flat_map(|start| (1..=senders).map(move |from| (Time::us(*start), NodeId(from))));
    let flow = |(start, from)| {
        let mut flow = new_flow(from, NodeId(0), Bytes(random.random_range(size / 2..size)));
        (flow.start, flow.control, flow.qp) = (start + Time::ns(random.random_range(0..1000)), control, Some(0));
        flow
    };
    pairs.map(flow).collect()
}

#[test]
fn random_runs_end_as_they_do_cycle_by_cycle() {
    let mut endings = Vec::new();
    for seed in 0..12 {
        let random = &mut Pcg32::seed_from_u64(seed);
        let delays = [[0, 0, 0, 0], [8, 40, 12, 300], [300, 300, 1, 300], [500; 4]][seed as usize % 4];
        let hardware = [&[0, 1, 4][..], &[0, 1], &[1]][seed as usize % 3];
        let mut setup = star_of(delays, Rate::gbps(100), hardware);
        for _ in 0..random.random_range(2..8) {
            let (from, step) = (random.random_range(0..4), random.random_range(1..4));
            let mut flow = new_flow(NodeId(from), NodeId((from + step) % 4), Bytes(random.random_range(0..30_000)));
            flow.verb = *[Verb::Write, Verb::Send, Verb::Read].choose(random).unwrap();
            flow.start = Time::ns(random.random_range(0..5000));
            setup.flows.push(flow);
        }
        let (first, last) = (setup.flows[0], setup.flows.len() as u32);
        let mut follower = new_flow(first.to, first.from, Bytes(3000));
        let mut background = new_flow(NodeId(1), NodeId(0), Bytes(10_000_000));
        (follower.after, follower.start) = (Some(0), first.start);
        (background.background, background.control) = (true, Control::Fixed(Rate::gbps(20)));
        setup.flows.extend([follower, background].into_iter().take(1 + last as usize % 2));
        setup.faults.push(Fault::Corruption(Corruption::new(Links::from_to(NodeId(1), NodeId(4)), 1e-5)));
        setup.faults.push(Fault::Corruption(Corruption::new(Links::from_to(NodeId(4), NodeId(1)), 1e-5)));
        (setup.seed, setup.timeout, setup.retries) = (seed, Some(Time::us(10)), Some(random.random_range(0..3)));
        setup.fetch_latency = Time(0)..=Time::us(random.random_range(0..2));
        setup.stop = Time::us(if seed % 5 == 4 { 6 } else { 1000 });
        endings.push(assert_as(Pace::CycleByCycle, setup).outcome.ending);
    }
    assert!([Ending::Completed, Ending::Failed, Ending::Stopped].iter().all(|it| endings.contains(it)), "{endings:?}");
}

#[test]
fn threads_change_not_even_the_number_of_checks() {
    let mut setup = star_of([300; 4], Rate::gbps(100), &[0, 1, 2, 3, 4]);
    setup.flows = bursts(&mut Pcg32::seed_from_u64(1), &[0, 50], 2, 30_000, named("dcqcn"));
    let plan = Plan::new(setup).unwrap();
    let [one, three] = [1, 3].map(|threads| record(&plan, Pace::Skipping(threads), |_| ()));
    assert!(one == three && one.0.outcome.ending == Ending::Completed);
}

#[test]
fn the_earliest_mismatch_of_a_slice_ends_the_trace() {
    // Each receiver's first CNP is wrong, and that of the later node comes first.
    let mut setup = star_of([1000; 4], Rate::gbps(100), &[0, 1]);
    setup.flows =
        [(2, 0), (3, 0), (2, 1), (3, 1)].map(|(from, to)| new_flow(NodeId(from), NodeId(to), Bytes(4000))).into();
    setup.flows[..2].iter_mut().for_each(|flow| flow.start = Time::ns(400));
    let plan = Plan::new(setup).unwrap();
    let plant = |hardware: &mut Hardware| {
        for (_, core, _) in &mut hardware.parts {
            let Core::Nic(setup) = core else { panic!("both are hosts") };
            setup.qps.iter_mut().for_each(|qp| qp.qp_peer_mac_high = 0x600);
        }
    };
    let [expected, found] = [Pace::CycleByCycle, Pace::Skipping(2)].map(|pace| record(&plan, pace, plant).0);
    assert_eq!((&expected.mismatch, expected.cycles, &expected.trace), (&found.mismatch, found.cycles, &found.trace));
    assert!(found.trace.ends_with(&format!("{} nic1 send cnp\n", found.mismatch.unwrap().cycle.0)));
}

/// Holds bursts with gaps between them to the run of every cycle, and requires each of `decisions` after the last gap.
#[track_caller]
fn assert_gaps_change_nothing(seed: u64, control: Control, change: fn(&mut Setup), decisions: &[&str]) {
    let mut setup = star_of([200; 4], Rate::gbps(100), &[0, 1, 4]);
    (setup.seed, setup.flows) = (seed, bursts(&mut Pcg32::seed_from_u64(seed), &[0, 150, 600], 3, 120_000, control));
    change(&mut setup);
    let Record { trace, outcome, .. } = assert_as(Pace::EveryCycle, setup);
    let is_late =
        |line: &&str| line.split(' ').next().unwrap().parse().is_ok_and(|at| Cycles(at).time() > Time::us(600));
    for decision in decisions {
        assert!(trace.lines().filter(is_late).any(|line| line.contains(decision)), "no {decision} in {outcome:?}");
    }
}

#[test]
fn gaps_change_nothing_under_dcqcn() {
    let change = |setup: &mut Setup| tune(setup, Dcqcn::default(), |it| (it.dce_tcp_g, it.rpg_time_reset) = (900, 100));
    assert_gaps_change_nothing(1, named("dcqcn"), change, &["on=timer", "on=cnp", "notify"]);
}

#[test]
fn gaps_change_nothing_under_the_papers_dcqcn() {
    let change = |setup: &mut Setup| tune(setup, Dcqcn::paper(), |_| ());
    assert_gaps_change_nothing(2, named("dcqcn"), change, &["on=cnp", "notify"]);
}

#[test]
fn gaps_change_nothing_under_encc() {
    assert_gaps_change_nothing(3, named("encc"), |_| (), &["nic1 notice", "switch4 notice"]);
}

#[test]
fn gaps_change_nothing_under_dart() {
    assert_gaps_change_nothing(4, named("dart"), |_| (), &["join", "leave", "tell", "count qp", "congestion"]);
}

#[test]
fn gaps_change_nothing_between_pauses() {
    assert_gaps_change_nothing(5, Control::None, |_| (), &["switch4 pause", "switch4 resume", "nic1 paused"]);
}

#[test]
fn gaps_change_nothing_behind_in_line_cores() {
    let change = |setup: &mut Setup| *setup = in_line(setup.clone(), true);
    assert_gaps_change_nothing(7, named("dart"), change, &["nic1 release", "join", "count qp"]);
}

#[test]
fn slices_change_nothing_behind_in_line_cores() {
    for obey_hold in [false, true] {
        let mut setup = in_line(star_of([300, 300, 40, 300], Rate::gbps(100), &[0, 1, 4]), obey_hold);
        setup.flows = bursts(&mut Pcg32::seed_from_u64(1), &[0], 3, 100_000, named("encc"));
        setup.flows.push(new_flow(NodeId(0), NodeId(1), Bytes(60_000)));
        assert_eq!(assert_as(Pace::CycleByCycle, setup).outcome.ending, Ending::Completed);
    }
}

#[test]
fn waits_for_a_timeout_change_nothing() {
    let change = |setup: &mut Setup| {
        (setup.switch.pfc, setup.timeout) = (false, Some(Time::us(90)));
        (setup.lossy.roce_slow_restart_en, setup.lossy.roce_adp_retrans_en) = (1, 1);
        // Host 1's last packet, which no later one shows to be missing.
        let packet = setup.flows[6].packets(setup.mtu) - 1;
        setup.faults.push(Fault::Chosen(ChosenLoss::new(6, Victim::Data, packet)));
    };
    assert_gaps_change_nothing(6, named("dcqcn"), change, &["nic1 timeout", "on=loss", "advice="]);
}

#[test]
fn gaps_that_wrap_the_cores_times_lead_to_no_mismatch() {
    // Each lies just beyond the half or the whole of a time stamp's range.
    let starts = [0, 33_000, 99_000, 231_000, 494_000, 1_019_000, 2_068_000, 3_600_000_000];
    for (seed, control) in (0..).zip([named("dcqcn"), named("encc"), named("dart")]) {
        let mut setup = star_of([200; 4], Rate::gbps(100), &[0, 1, 4]);
        setup.flows = bursts(&mut Pcg32::seed_from_u64(seed), &starts, 3, 20_000, control);
        tune(&mut setup, Dcqcn::default(), |it| (it.dce_tcp_g, it.rpg_time_reset) = (500, 10));
        let (Record { outcome, mismatch, .. }, _) = record(&Plan::new(setup).unwrap(), Pace::Skipping(2), |_| ());
        assert_eq!((mismatch, outcome.ending), (None, Ending::Completed));
        let slowest = outcome.flows.iter().map(|flow| flow.finish.unwrap() - flow.start.unwrap()).max();
        assert!(slowest < Some(Time::us(30)), "{slowest:?}");
    }
}

#[test]
fn a_gap_a_hundred_times_as_long_takes_no_more_checks() {
    let checks = |gap, is_inline| {
        let setup = star_of([1000; 4], Rate::gbps(100), &[0, 1, 2, 3, 4]);
        let mut setup = if is_inline { in_line(setup, false) } else { setup };
        // A mark would start DCQCN's timers, which run for longer than the short gap.
        setup.switch.marking = Marking::All(Ecn::OFF);
        setup.flows = bursts(&mut Pcg32::seed_from_u64(1), &[0, gap], 1, 10_000, named("dcqcn"));
        let (record, checks) = record(&Plan::new(setup).unwrap(), Pace::Skipping(1), |_| ());
        assert!(record.mismatch.is_none() && record.cycles.time() > Time::us(gap));
        checks
    };
    // Each ageing of a QP that is simulated is checked.
    for is_inline in [false, true] {
        let [short, long] = [1000, 100_000].map(|gap| checks(gap, is_inline));
        assert!(long < short + 50, "{long} checks against {short}, in line: {is_inline}");
    }
}
