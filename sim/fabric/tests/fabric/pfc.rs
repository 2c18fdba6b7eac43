//! Priorities, pauses and deadlocks.

use weir_fabric::Framing;
use weir_routing::{NodeKind, Routing};

use super::*;

pub(super) fn uncontrolled(mut setup: Setup, buffer: u64) -> Setup {
    setup.flows.iter_mut().for_each(|flow| flow.control = Control::None);
    setup.switch.buffer = Bytes(buffer);
    setup
}

/// Five switches in a ring, whose hosts each send `hops` switches further on.
pub(super) fn ring(hops: usize, priority: u8) -> Setup {
    let mut topology = Topology::default();
    let mut add = |kind| [(); 5].map(|()| topology.add(kind).unwrap());
    let (hosts, ring) = (add(NodeKind::Host), add(NodeKind::Switch));
    for at in 0..5 {
        topology.connect(hosts[at], ring[at], LINK).unwrap();
        topology.connect(ring[at], ring[(at + 1) % 5], LINK).unwrap();
    }
    let mut setup = setup_of(topology);
    setup.routing = Routing::ShortestPaths;
    setup.flows = (0..5).map(|at| new_flow(hosts[at], hosts[(at + hops) % 5], Bytes(10_000_000))).collect();
    setup.flows.iter_mut().for_each(|flow| flow.priority = priority);
    uncontrolled(setup, 200_000)
}

#[test]
fn a_deadlock_is_reported_at_once_with_its_cycle_of_links() {
    for (hops, priority) in [(2, 3), (3, 6)] {
        let plan = Plan::new(ring(hops, priority)).unwrap();
        let outcome = Fabric::new(&plan).run();
        assert!(outcome.ending == Ending::Deadlocked && outcome.end <= Time::us(300) && outcome.counters.drops() == 0);
        let deadlock = outcome.deadlock.unwrap();
        assert_eq!((deadlock.priority, deadlock.links.len()), (priority, 5));
        for (&(node, port), &(next, _)) in deadlock.links.iter().zip(deadlock.links.iter().cycle().skip(1)) {
            assert_eq!(plan.topology().ports(node)[usize::from(port)].peer, next);
            assert_eq!((next.0 + 5 - node.0) % 5, if hops == 2 { 1 } else { 4 }, "it follows the traffic");
        }
    }
}

#[test]
fn long_pauses_all_round_a_ring_are_no_deadlock_if_the_queues_drain() {
    // Each flow crosses one link of the ring, and then meets a link so slow that its pause lasts milliseconds.
    let mut setup = ring(1, 3);
    for at in 0..5 {
        let sink = setup.topology.add(NodeKind::Host).unwrap();
        setup.topology.connect(sink, NodeId(5 + (at + 1) % 5), Link::new(Rate::mbps(100), Time::us(1))).unwrap();
        (setup.flows[at as usize].to, setup.flows[at as usize].size) = (sink, Bytes(200_000));
    }
    let outcome = complete(setup);
    let in_ring = outcome.pauses.iter().filter(|pause| pause.node >= NodeId(5) && pause.time > Time::us(5000));
    assert_eq!((in_ring.count(), outcome.deadlock), (5, None));
}

#[test]
fn eight_priorities_take_turns_and_lose_nothing() {
    let mut setup = incast(8, 1024 * 500);
    setup.flows.iter_mut().zip(0..).for_each(|(flow, priority)| flow.priority = priority);
    let (plan, mut paused) = (Plan::new(uncontrolled(setup, 1 << 20)).unwrap(), 0u8);
    let outcome = Fabric::new(&plan)
        .observe_pfc(|event| {
            assert_eq!(u32::from(event.priority) + 1, event.node.0);
            paused |= 1 << event.priority;
        })
        .run();
    check_complete(&plan, &outcome);
    assert_eq!((paused, outcome.counters.drops()), (0xff, 0));
    assert!(outcome.flows.iter().all(|flow| outcome.end - flow.finish.unwrap() < Time::us(1)));
}

#[test]
fn a_pause_holds_the_qps_of_its_priority_and_no_others() {
    // Hosts 1 to 3 congest host 0 on priority 3. Host 1 also sends to the idle host 4.
    let bystander = |priority| {
        let mut setup = incast(4, 4_000_000);
        setup.flows[3] = new_flow(NodeId(1), NodeId(4), Bytes(1_000_000));
        (setup.flows[3].priority, setup.flows[3].start) = (priority, Time::us(50));
        let outcome = complete(uncontrolled(setup, 400_000));
        outcome.flows[3].finish.unwrap() - Time::us(50)
    };
    // Its 86 us of data get the two thirds of the link that the paused QP leaves, or else no more than that QP.
    assert!(bystander(4) < Time::us(140) && bystander(3) > Time::us(230), "{} and {}", bystander(4), bystander(3));
}

#[test]
fn pause_time_is_the_sum_of_the_intervals_between_pauses_and_resumes() {
    let (plan, mut total) = (Plan::new(uncontrolled(incast(4, 1_000_000), 400_000)).unwrap(), 0);
    let outcome =
        Fabric::new(&plan).observe_pfc(|event| total += event.time.0 as i64 * if event.paused { -1 } else { 1 }).run();
    assert!(total > 0 && outcome.pauses.len() == 4);
    assert_eq!(outcome.pauses.iter().map(|pause| pause.time.0 as i64).sum::<i64>(), total);
}

#[test]
fn in_ns3s_framing_priority_0_goes_first_unmarked() {
    let mut setup = incast(2, 1_000_000);
    (setup.framing, setup.flows[1].priority) = (Framing::Ns3, 0);
    mark_above(&mut setup, 0);
    let flows = complete(setup).flows;
    assert!(flows[1].finish < Some(Time::us(88)) && flows[1].marks == 0 && flows[0].marks > 0, "{flows:?}");
}

#[test]
fn ecn_thresholds_go_by_rate_or_by_tier() {
    let curve = |kmin| Ecn::new(Bytes(kmin), Bytes(1_000_000), 0.2).unwrap();
    let fast = Link::new(Rate::gbps(400), Time::us(1));
    let kmins = |marking| {
        let mut setup = setup_of(Topology::leaf_spine(2, 1, 1, LINK, fast).unwrap());
        setup.switch.marking = marking;
        let plan = Plan::new(setup).map_err(|error| error.to_string())?;
        let ports = plan.topology().switches().flat_map(|node| &plan.switch(node).unwrap().ports);
        Ok::<_, String>(ports.map(|port| port.ecn.kmin.0).collect::<Vec<_>>())
    };
    assert_eq!(kmins(Marking::ByRate(vec![(LINK.rate, curve(1)), (fast.rate, curve(4))])).unwrap(), [1, 4, 1, 4, 4, 4]);
    assert_eq!(
        kmins(Marking::ByTier(vec![Marking::All(curve(1)), Marking::All(curve(2))])).unwrap(),
        [1, 1, 1, 1, 2, 2]
    );
    assert!(kmins(Marking::ByTier(vec![Marking::All(curve(1))])).unwrap_err().contains("its tier, 1"));
}

#[test]
fn a_deadlock_is_found_while_another_priority_keeps_pausing_on_its_links() {
    let mut setup = ring(2, 3);
    setup.switch.buffer = Bytes(300_000);
    let sink = setup.topology.add(NodeKind::Host).unwrap();
    setup.topology.connect(sink, NodeId(6), Link::new(Rate::gbps(50), Time::us(1))).unwrap();
    let mut other = new_flow(NodeId(0), sink, Bytes(1 << 40));
    (other.priority, other.control, other.background) = (4, Control::None, true);
    setup.flows.push(other);
    setup.stop = Time::us(2000);
    let outcome = run(setup);
    assert_eq!((outcome.ending, outcome.deadlock.map(|deadlock| deadlock.priority)), (Ending::Deadlocked, Some(3)));
}
