//! Deflection keeps every QP in order, and opens no loop and no deadlock.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_fabric::{Fault, Kind, Links, Loss, Packet, Recovery, Verb};
use weir_routing::FatTree;

use super::*;

/// A Clos with slow uplinks and small buffers, whose QPs each carry a stream of messages, most of them short.
fn crowded(seed: u64) -> Setup {
    let random = &mut Pcg32::seed_from_u64(seed);
    let (edge, uplink) = (Link::new(Rate::gbps(100), Time::ns(100)), Link::new(Rate::gbps(25), Time::ns(200)));
    // A rack has as many uplinks as hosts.
    let (rack, topology) = match (seed % 4, random.random_range(3..9)) {
        (0, _) => (2, Topology::fat_tree(FatTree::k_ary(4).unwrap(), edge, uplink, uplink)),
        (_, rack) => (rack, Topology::leaf_spine(random.random_range(2..5), rack, rack, edge, uplink)),
    };
    let mut setup = setup_of(topology.unwrap());
    let hosts = setup.topology.hosts().count() as u32;
    let control = [named("dart"), named("dart"), Control::None][random.random_range(0..3)];
    // Each host offers most of what an uplink carries, all of it to other racks. With more, few queues are short.
    let longest_gap = random.random_range(48_000..70_000);
    for label in 0..50 * hosts {
        let from = random.random_range(0..hosts);
        let to = (from / rack * rack + random.random_range(rack..hosts)) % hosts;
        let mut flow = new_flow(NodeId(from), NodeId(to), Bytes(0));
        (flow.control, flow.qp, flow.priority) = (control, Some(label), if label % 8 == 0 { 4 } else { 3 });
        for _ in 0..30 {
            let longest = if random.random_ratio(1, 50) { 20_000 } else { 1500 };
            flow.size = Bytes(random.random_range(0..longest));
            flow.start += Time::ns(random.random_range(0..longest_gap));
            flow.verb = if random.random() { Verb::Write } else { Verb::Send };
            setup.flows.push(flow);
        }
    }
    mark_above(&mut setup, 20_000);
    (setup.seed, setup.mtu, setup.switch.buffer) = (seed, 512, Bytes(50_000 + 20_000 * u64::from(rack)));
    let deflection = &mut setup.deflection;
    (deflection.enabled, deflection.short) = (Some(true), Bytes(4000));
    (deflection.tokens, deflection.entries) = (random.random_range(1..4), [1, 2, 8][random.random_range(0..3)]);
    deflection.threshold = Some(Bytes(random.random_range(0..600)));
    setup
}

/// How many times a path of that fabric has a choice of ports.
fn choices(seed: u64) -> u8 {
    if seed.is_multiple_of(4) { 2 } else { 1 }
}

/// Holds a run to order, and returns its totals.
fn check(setup: Setup) -> Counters {
    let (plan, mut spent) = (Plan::new(setup).unwrap(), 0);
    let Setup { seed, deflection, .. } = *plan.setup();
    let observe = |_, packet: &Packet| {
        if packet.kind() == Kind::Data && packet.tokens() > 0 {
            spent = spent.max(deflection.tokens - packet.tokens());
        }
    };
    let outcome = Fabric::new(&plan).observe(observe).run();
    check_complete(&plan, &outcome);
    let counters = outcome.counters;
    assert_eq!([counters.out_of_order, counters.retransmissions, counters.drops()], [0; 3], "seed {seed}");
    assert!(spent <= choices(seed), "seed {seed}");
    counters
}

fn check_until(least_messages: u64) {
    let (mut seed, mut messages, mut pauses) = (0, 0, 0);
    while messages < least_messages {
        let setup = crowded(seed);
        let (most_detours, counters) = (choices(seed).min(setup.deflection.tokens), check(setup));
        assert!(counters.deflections > 0);
        messages += counters.deflections / u64::from(most_detours);
        (seed, pauses) = (seed + 1, pauses + counters.pause_frames);
    }
    println!("at least {messages} deflected messages and {pauses} pauses in {seed} fabrics");
    assert!(pauses > least_messages / 100);
}

#[test]
fn deflected_messages_arrive_in_order_under_pauses() {
    check_until(30_000);
}

#[test]
fn tables_fill_up() {
    let deflections = [0, 1, 2, 8].map(|entries| {
        let mut setup = crowded(1);
        setup.deflection.entries = entries;
        check(setup).deflections
    });
    assert!(deflections.is_sorted_by(|fewer, more| fewer < more), "{deflections:?}");
}

#[test]
fn an_entry_that_ages_while_its_message_is_held_up_reorders_it() {
    assert!((0..8).any(|seed| {
        let mut setup = crowded(seed);
        (setup.deflection.ageing, setup.retries) = (Time::us(1), None);
        complete(setup).counters.out_of_order > 0
    }));
}

#[test]
fn every_message_completes_under_loss() {
    for (seed, recovery) in [(1, Recovery::GoBackN), (2, Recovery::SelectiveRepeat)] {
        let mut setup = crowded(seed);
        setup.faults.push(Fault::Loss(Loss::new(Links::ALL, 0.01)));
        (setup.recovery, setup.timeout, setup.deflection.ageing) = (recovery, Some(Time::us(200)), Time::us(100));
        let counters = complete(setup).counters;
        assert!(counters.deflections > 1000 && counters.retransmissions > 1000, "{counters:?}");
    }
}

mod long {
    use super::*;

    #[test]
    #[ignore = "is long"]
    fn a_million_deflected_messages_arrive_in_order() {
        check_until(1_000_000);
    }
}
