//! Properties of runs over random fabrics and traffic.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_algorithms::{Dart, Dcqcn, Encc, Hpcc, Timely};
use weir_model::inline::{Buffer, Memory};
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Psn, Rate};
use weir_routing::{Link, NodeKind, Topology};

use super::*;
use crate::{
    ChosenLoss, Control, Corruption, Counters, DropCause, Fault, Flow, Framing, Inline, Links, Loss, Marking, Outage,
    Recovery, Setup, Verb, Victim,
};

const SEEDS: Range<u64> = 0..150;

fn pick<T: Copy>(random: &mut Pcg32, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// Switches in a random tree or in two tiers, so that no PFC deadlock can form, with mixed and parallel links.
fn topology(random: &mut Pcg32) -> Topology {
    let mut topology = Topology::default();
    let (hosts, leaves, spines) = (random.random_range(2..12), random.random_range(1..5), random.random_range(0..3));
    let mut add = |count, kind| (0..count).map(|_| topology.add(kind).unwrap()).collect::<Vec<_>>();
    let (hosts, leaves, spines) =
        (add(hosts, NodeKind::Host), add(leaves, NodeKind::Switch), add(spines, NodeKind::Switch));
    let mut links: Vec<_> = hosts.iter().map(|&host| (host, pick(random, &leaves))).collect();
    links.extend(leaves.iter().flat_map(|&leaf| spines.iter().map(move |&spine| (leaf, spine))));
    if spines.is_empty() {
        links.extend((1..leaves.len()).map(|index| (leaves[index], pick(random, &leaves[..index]))));
    }
    links.push(pick(random, &links));
    if let ([one, other], true) = (&spines[..], random.random()) {
        // No shortest path takes this link, but it leaves the fabric without two sides.
        links.push((*one, *other));
    }
    let least_delay = pick(random, &[0, 1000]);
    for (one, other) in links {
        let link =
            Link::new(Rate::gbps(pick(random, &[10, 25, 100, 400])), Time::ns(random.random_range(least_delay..1500)));
        topology.connect(one, other, link).unwrap();
    }
    topology
}

pub(super) fn setup(seed: u64) -> Setup {
    let random = &mut Pcg32::seed_from_u64(seed);
    let mut setup = Setup::new(topology(random));
    let hosts = setup.topology.hosts().count() as u32;
    let dcqcn = setup.add_algorithm(Dcqcn::NAME, Dcqcn::default());
    let (encc, dart) = (setup.add_algorithm("encc", Encc::default()), setup.add_algorithm("dart", Dart::default()));
    let by_acks = [setup.add_algorithm("hpcc", Hpcc::default()), setup.add_algorithm("timely", Timely::default())];
    let controls = [Control::None, dcqcn, Control::Fixed(Rate::gbps(5)), by_acks[0], by_acks[1]];
    let priorities = if random.random() { 1..8 } else { 3..4 };
    for label in 0..12 {
        let poster = random.random_range(0..hosts);
        let (poster, peer) = (NodeId(poster), NodeId((poster + random.random_range(1..hosts)) % hosts));
        let mut flow = Flow::new(poster, peer, Bytes(0));
        (flow.qp, flow.control, flow.priority) =
            (Some(label), pick(random, &controls), random.random_range(priorities.clone()));
        (flow.window, flow.window_follows_rate) = (Bytes(random.random_range(0..3) * 20_000), random.random());
        for _ in 0..random.random_range(1..5) {
            let verbs = [Verb::Write, Verb::Send, Verb::Read];
            flow.verb = pick(random, &verbs[..if by_acks.contains(&flow.control) { 2 } else { 3 }]);
            (flow.from, flow.to) = if flow.verb == Verb::Read { (peer, poster) } else { (poster, peer) };
            flow.size = Bytes(random.random_range(0..300_000) >> pick(random, &[0, 0, 6, 18]));
            flow.start = Time::ns(random.random_range(0..20_000));
            let can_follow = |earlier: &Flow| earlier.to == poster && earlier.start <= flow.start;
            flow.after = setup.flows.iter().position(can_follow).filter(|_| random.random()).map(|index| index as u32);
            setup.flows.push(flow);
        }
    }
    setup.switch.marking = Marking::All(Ecn::new(Bytes(10_000), Bytes(40_000), 0.5).unwrap());
    (setup.seed, setup.switch.pfc) = (seed, random.random());
    setup.switch.buffer = Bytes(if setup.switch.pfc { pick(random, &[1_800_000, 3_000_000]) } else { 200_000 });
    setup.switch.shift = random.random_range(2..9);
    (setup.mtu, setup.initial_psn) = (random.random_range(200..=4096), Psn::new(0xff_fff0));
    (setup.timeout, setup.retries) = (Some(Time::us(random.random_range(50..500))), None);
    (setup.ack_every, setup.acks_pause) = (pick(random, &[1, 1, 4, 50]), random.random());
    setup.fetch_latency = Time(0)..=Time::us(random.random_range(0..2));
    setup.framing = pick(random, &[Framing::Roce, Framing::Ns3]);
    if random.random_ratio(1, 4) {
        setup.fetch_latency = Time::us(1)..=Time::us(1);
    }
    setup.recovery = pick(random, &[Recovery::GoBackN, Recovery::SelectiveRepeat]);
    setup.selective_cap = pick(random, &[None, None, Some(Bytes(5000))]);
    let lossy = &mut setup.lossy;
    [lossy.roce_slow_restart_en, lossy.cnp_on_out_of_sequence, lossy.roce_adp_retrans_en] =
        [(); 3].map(|()| random.random_range(0..2));
    setup.min_timeout = Some(Time::us(4 << random.random_range(1..5u32)));
    if setup.framing == Framing::Roce && random.random() {
        let is_replaced = |flow: &&mut Flow| matches!(flow.control, Control::None | Control::Fixed(_));
        setup.flows.iter_mut().filter(is_replaced).for_each(|flow| flow.control = encc);
    }
    if setup.framing == Framing::Roce && random.random() {
        let flows = setup.flows.iter_mut().filter(|flow| flow.control == dcqcn);
        flows.for_each(|flow| (flow.control, flow.announced) = (dart, random.random::<bool>().then_some(0)));
    }
    setup
}

/// The same with faults. Links come up again, so that every flow can complete, unless they are down `for_good`.
fn faulty_setup(seed: u64, for_good: bool) -> Setup {
    let (mut setup, random) = (setup(seed), &mut Pcg32::seed_from_u64(!seed));
    let links = |random: &mut Pcg32| {
        let node = NodeId(random.random_range(0..setup.topology.nodes().len() as u32));
        let peer = pick(random, setup.topology.ports(node)).peer;
        let both = Links::between(node, peer);
        let mut first = both;
        first.parallel = Some(0);
        pick(random, &[both, both, Links::from_to(node, peer), first])
    };
    let mut faults = vec![
        Fault::Loss(Loss::new(Links::ALL, pick(random, &[0.0, 0.002]))),
        Fault::Loss(Loss::new(links(random), 0.02)),
        Fault::Corruption(Corruption::new(links(random), 1e-6)),
        Fault::Chosen(ChosenLoss::new(random.random_range(0..12), pick(random, &[Victim::Data, Victim::Cnp]), 0)),
    ];
    for _ in 0..random.random_range(1..4) {
        let mut outage = Outage::new(links(random), Time::ns(random.random_range(0..100_000)));
        outage.up = (!for_good).then(|| outage.down + Time::ns(random.random_range(1..500_000)));
        outage.reroute_after = pick(random, &[None, Some(Time(0)), Some(Time::ns(7777))]);
        faults.push(Fault::Outage(outage));
    }
    setup.faults = faults;
    setup
}

/// The same behind in-line cores, less what needs grants.
pub(super) fn in_line(mut setup: Setup) -> Setup {
    let (mut inline, random) = (Inline::default(), &mut Pcg32::seed_from_u64(setup.seed << 32));
    inline.buffer = Buffer::new(pick(random, &[32 << 10, 128 << 10, 1 << 20]), Memory::Block).unwrap();
    inline.obey_hold = random.random();
    (setup.inline, setup.framing, setup.fetch_latency) = (Some(inline), Framing::Roce, Time(0)..=Time(0));
    // An engine that times out faster than its slowest link empties the buffer would fill it with copies.
    (setup.lossy.roce_adp_retrans_en, setup.timeout) = (0, setup.timeout.map(|it| Time(4 * it.0)));
    // The stale frames ahead of each retransmission could overflow so small a switch every time. Links still lose packets.
    if setup.recovery == Recovery::GoBackN && !setup.switch.pfc {
        (setup.switch.pfc, setup.switch.buffer) = (true, Bytes(3_000_000));
    }
    setup
}

/// Each seed's setup, for every other seed also the one with faults, and for some that behind in-line cores.
fn setups() -> impl Iterator<Item = (u64, Setup)> {
    let faulty = SEEDS.step_by(2).map(|seed| (seed, faulty_setup(seed, false)));
    let inline = SEEDS.step_by(5).map(|seed| (seed, in_line(faulty_setup(seed, false))));
    SEEDS.map(|seed| (seed, setup(seed))).chain(faulty).chain(inline)
}

#[track_caller]
fn assert_conserved(counters: &Counters, seed: u64) {
    assert_eq!(counters.sent, counters.delivered + counters.drops() + counters.in_flight, "seed {seed}");
}

#[test]
fn every_flow_outlasts_faults_and_each_loss_is_counted_once() {
    let causes = [DropCause::Lost, DropCause::Corrupted, DropCause::Chosen, DropCause::LinkDown];
    let mut seen = [0; 4];
    for seed in SEEDS {
        let Outcome { ending, counters, fault_losses, .. } =
            Fabric::new(&Plan::new(faulty_setup(seed, false)).unwrap()).run();
        assert_eq!(ending, Ending::Completed, "seed {seed}");
        assert_conserved(&counters, seed);
        let counts = causes.map(|cause| counters.dropped(cause));
        assert_eq!(counts.iter().sum::<u64>(), fault_losses.iter().sum::<u64>(), "seed {seed}");
        seen.iter_mut().zip(counts).for_each(|(seen, count)| *seen += u32::from(count > 0));
    }
    assert!(seen.iter().all(|&runs| runs >= 20), "too few runs lose packets to each cause: {seen:?}");
}

#[test]
fn links_that_stay_down_end_a_run_in_an_error_or_a_reroute() {
    let mut seen = [0; 3];
    for seed in SEEDS {
        let mut setup = faulty_setup(seed, true);
        // Timeouts that are far apart keep a stall cheap.
        (setup.retries, setup.timeout) =
            if seed % 3 == 0 { (None, Some(Time::us(10_000))) } else { (Some(7), setup.timeout) };
        let plan = Plan::new(setup).unwrap();
        let Outcome { ending, counters, .. } = Fabric::new(&plan).run();
        assert_conserved(&counters, seed);
        match (ending, plan.setup().retries) {
            (Ending::Completed, _) => seen[0] += 1,
            (Ending::Failed, Some(_)) => seen[1] += 1,
            (Ending::Stalled(_), None) => seen[2] += 1,
            other => panic!("seed {seed}: {other:?}"),
        }
    }
    assert!(seen.iter().all(|&runs| runs >= 10), "too few runs complete, fail or stall: {seen:?}");
}

#[test]
fn every_flow_completes_packets_are_conserved_and_pfc_drops_nothing() {
    let mut seen = [0; 4];
    for seed in SEEDS {
        let plan = Plan::new(setup(seed)).unwrap();
        let outcome = Fabric::new(&plan).run();
        let Counters { pause_frames, retransmissions, cnps_sent, .. } = outcome.counters;
        assert_eq!(outcome.ending, Ending::Completed, "seed {seed}");
        assert_conserved(&outcome.counters, seed);
        assert!(!plan.setup().switch.pfc || outcome.counters.drops() == 0, "seed {seed}");
        for (flow, result) in plan.setup().flows.iter().zip(&outcome.flows) {
            assert!(result.acked == flow.size && result.finish > result.start && result.start >= Some(flow.start));
            assert!(flow.after.is_none_or(|earlier| result.start > outcome.flows[earlier as usize].start));
        }
        let counts = [pause_frames, outcome.counters.drops(), retransmissions, cnps_sent];
        seen.iter_mut().zip(counts).for_each(|(seen, count)| *seen += u32::from(count > 0));
    }
    assert!(seen.iter().all(|&runs| runs >= 20), "too few runs pause, drop, resend or mark: {seen:?}");
}

#[test]
fn packets_are_conserved_at_whatever_time_a_run_stops() {
    for (seed, mut setup) in setups() {
        setup.stop = Time::ns(5000 + 300 * seed);
        let counters = Fabric::new(&Plan::new(setup).unwrap()).run().counters;
        assert_conserved(&counters, seed);
    }
}

/// The shortcuts that make the engine fast must change nothing: not one packet's arrival, by a picosecond.
#[test]
fn neither_slicing_nor_regions_nor_the_fast_path_changes_the_results() {
    for (seed, setup) in setups() {
        let plan = Plan::new(setup).unwrap();
        let run = |prepare: fn(Fabric) -> Fabric| {
            let (mut arrivals, mut pauses) = (Vec::new(), Vec::new());
            let fabric = Fabric::new(&plan).observe(|time, packet| {
                arrivals.push((time, Packet { feedback: crate::algorithm::FeedbackHandle::NONE, ..*packet }))
            });
            let outcome = prepare(fabric.observe_pfc(|event| pauses.push(*event))).run();
            (outcome, arrivals, pauses)
        };
        let usual = run(|fabric| fabric);
        assert!(usual.1.is_sorted_by_key(|(time, _)| *time) && usual.2.is_sorted_by_key(|event| event.time));
        assert!(usual == run(|fabric| fabric), "seed {seed}, again");
        let thin = (|fabric| fabric.sample((0..30_000).map(|step| Time(step * 7001)), |_| ())) as fn(Fabric) -> Fabric;
        assert!(usual == run(thin), "seed {seed}, in thin slices");
        let apart = run(|fabric| fabric.in_regions(NonZero::new(20).unwrap()));
        assert!(usual == apart, "seed {seed}, with each node a region");
        let tense = run(|mut fabric| {
            for node in &mut fabric.nodes {
                if let Node::Switch(switch) = node {
                    switch.only_lane = None;
                }
            }
            fabric
        });
        assert!(usual == tense, "seed {seed}, with every switch keeping accounts");
    }
}

#[test]
fn no_feedback_is_kept_for_a_packet_that_is_gone() {
    for (seed, setup) in setups() {
        let plan = Plan::new(setup).unwrap();
        let mut fabric = Fabric::new(&plan).in_regions(NonZero::new(1 + seed as usize % 3).unwrap());
        fabric.advance(NEVER);
        fabric.run_dry();
        assert_eq!(fabric.shared.laws.feedback_in_flight(), 0, "seed {seed}");
    }
}

impl Fabric<'_> {
    /// Lets what is still on its way after the last flow arrive.
    fn run_dry(&mut self) {
        let deadline = self.now + Time::us(100_000);
        while let Some(slice) = Some(self.shared.wires.agenda.next_slice()).filter(|slice| slice.start < deadline) {
            self.run_slice(&slice);
        }
    }
}
