//! Links that go down.

use weir_fabric::{DropCause, Failure, Fault, Kind, Links, Outage};

use super::pfc::{ring, uncontrolled};
use super::*;

pub(super) fn outage([one, other]: [u32; 2], down: u64, up: Option<u64>, reroute_after: Option<u64>) -> Fault {
    let mut outage = Outage::new(Links::between(NodeId(one), NodeId(other)), Time::us(down));
    (outage.up, outage.reroute_after) = (up.map(Time::us), reroute_after.map(Time::us));
    Fault::Outage(outage)
}

/// Hosts 0 and 1 on leaf 4 each send four flows to host 2 on leaf 5, over spines 6 and 7.
fn racks(faults: impl IntoIterator<Item = Fault>) -> Setup {
    let mut setup = setup_of(Topology::leaf_spine(2, 2, 2, LINK, LINK).unwrap());
    setup.flows = (0..8).map(|flow| new_flow(NodeId(flow % 2), NodeId(2), Bytes(500_000))).collect();
    (setup.timeout, setup.faults) = (Some(Time::us(1000)), faults.into_iter().collect());
    uncontrolled(setup, 400_000)
}

/// Checks that the flows that did not finish, and no others, are put down to one link.
#[track_caller]
fn assert_cut_off(outcome: &Outcome, link: [u32; 2]) {
    let unfinished = (0..outcome.flows.len()).filter(|&flow| outcome.flows[flow].finish.is_none());
    let blamed =
        outcome.cut_off.iter().map(|cut| (cut.flow, [cut.link[0].min(cut.link[1]).0, cut.link[0].max(cut.link[1]).0]));
    assert_eq!(blamed.collect::<Vec<_>>(), unfinished.map(|flow| (flow, link)).collect::<Vec<_>>());
    assert!(!outcome.cut_off.is_empty());
}

#[test]
fn all_that_is_on_a_link_while_it_is_down_is_lost_and_nothing_else() {
    let mut setup = incast(1, 1_000_000);
    setup.faults = vec![outage([0, 2], 20, Some(30), None)];
    let (plan, mut times) = (Plan::new(setup).unwrap(), Vec::new());
    let outcome =
        Fabric::new(&plan).observe(|time, packet| times.extend((packet.kind() == Kind::Data).then_some(time))).run();
    check_complete(&plan, &outcome);
    // A packet takes 88.5 ns, and the first that is whole starts once the link is up.
    let after = times.partition_point(|&time| time < Time::us(20));
    assert!((Time::ns(19_911)..Time::us(20)).contains(&times[after - 1]), "{}", times[after - 1]);
    assert!((Time::ns(31_088)..Time::ns(31_178)).contains(&times[after]), "{}", times[after]);
}

#[test]
fn without_a_reroute_the_flows_on_a_dead_link_fail_or_stall_and_the_rest_complete() {
    let mut setup = racks([outage([4, 6], 50, None, None)]);
    let outcome = run(setup.clone());
    assert!(outcome.ending == Ending::Failed && outcome.flows.iter().any(|flow| flow.finish.is_some()));
    assert!(outcome.flows.iter().all(|flow| flow.finish.is_some() != (flow.failure == Some(Failure::RetriesExceeded))));
    assert_cut_off(&outcome, [4, 6]);
    setup.retries = None;
    let outcome = run(setup);
    assert!(matches!(outcome.ending, Ending::Stalled(_)));
    assert_cut_off(&outcome, [4, 6]);
}

#[test]
fn a_reroute_completes_every_flow_whenever_the_link_dies_even_while_it_is_paused() {
    // Host 3 joins in, so that host 2's link holds back the spines.
    let crowded = |faults| {
        let mut setup = racks(faults);
        setup.flows.push(new_flow(NodeId(3), NodeId(2), Bytes(3_000_000)));
        uncontrolled(setup, 400_000)
    };
    let (plan, mut pauses) = (Plan::new(crowded(None)).unwrap(), Vec::new());
    Fabric::new(&plan).observe_pfc(|event| pauses.push(*event)).run();
    // Port 3 of leaf 4 leads to spine 7.
    let is_paused = |us| {
        let events = pauses.iter().filter(|event| (event.node, event.port) == (NodeId(4), 3));
        events.take_while(|event| event.time <= Time::us(us)).last().is_some_and(|event| event.paused)
    };
    assert!((0..100).filter(|&down| is_paused(down)).count() > 5);
    for down in 0..100 {
        let outcome = complete(crowded(Some(outage([4, 7], down, None, Some(down % 3 * 40)))));
        assert!(outcome.counters.dropped(DropCause::LinkDown) > 0 || down == 0, "{down}");
    }
}

#[test]
fn a_link_that_is_up_again_is_used_again() {
    let mut setup = racks([outage([4, 6], 0, Some(100), Some(10)), outage([4, 7], 200, None, Some(0))]);
    setup.flows.iter_mut().for_each(|flow| flow.size = Bytes(1_000_000));
    assert!(complete(setup).fault_losses.iter().all(|&losses| losses > 0));
}

#[test]
fn with_no_other_path_a_reroute_ends_in_an_error_that_names_the_link() {
    let outcome = run(racks([outage([2, 5], 0, None, Some(0))]));
    assert_eq!((outcome.ending, outcome.counters.dropped(DropCause::NoRoute)), (Ending::Failed, outcome.counters.sent));
    assert_cut_off(&outcome, [2, 5]);
}

#[test]
fn the_link_that_is_named_is_the_one_on_the_path_after_a_reroute() {
    assert_cut_off(&run(racks([outage([4, 6], 10, None, Some(0)), outage([5, 7], 50, None, None)])), [5, 7]);
}

#[test]
fn a_link_that_is_up_just_too_late_is_still_named() {
    let mut setup = racks([outage([2, 5], 0, None, None)]);
    setup.flows.truncate(1);
    setup.flows[0].size = Bytes(1);
    let up = run(setup.clone()).end.0 / Time::us(1).0 - 1;
    setup.faults = vec![outage([2, 5], 0, Some(up), None)];
    assert_cut_off(&run(setup), [2, 5]);
}

#[test]
fn a_run_waits_for_a_repair_however_late() {
    for fault in [outage([2, 5], 10, Some(300_000), None), outage([4, 6], 10, None, Some(300_000))] {
        let mut setup = racks([fault]);
        (setup.retries, setup.timeout) = (None, Some(Time::us(10_000)));
        assert!(complete(setup).end > Time::us(300_000));
    }
}

#[test]
fn a_cycle_of_pauses_through_a_dead_link_is_no_deadlock() {
    let found_at = run(ring(2, 3)).end.0 / Time::us(1).0;
    for down in [found_at - 1, found_at + 500] {
        let mut setup = ring(2, 3);
        setup.faults = vec![outage([5, 6], down, None, None)];
        let outcome = run(setup);
        assert_eq!((outcome.ending, &outcome.deadlock), (Ending::Failed, &None));
        assert_cut_off(&outcome, [5, 6]);
    }
}

#[test]
fn a_deadlock_that_no_outage_ends_is_still_found() {
    for fault in [outage([0, 5], 90, None, None), outage([5, 6], 1_000_000, None, None)] {
        let mut setup = ring(2, 3);
        setup.faults = vec![fault];
        assert_eq!(run(setup).ending, Ending::Deadlocked);
    }
}
