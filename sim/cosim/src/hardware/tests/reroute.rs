//! Hardware switches in a fabric that loses a link.

use weir_fabric::{Fault, Links, Outage};

use super::*;

/// Two leaves of two hosts under two spines. The first leaf loses a spine from 5 us to 25, and takes 2 us to notice.
fn outage(reroutes: bool, is_hardware: bool) -> Setup {
    let link = Link::new(Rate::gbps(100), Time::ns(100));
    let mut setup = setup_of(Topology::leaf_spine(2, 2, 2, link, link).unwrap());
    let leaves = [0, 2].map(|host| setup.topology.ports(NodeId(host))[0].peer);
    let spine = setup.topology.ports(leaves[0]).last().unwrap().peer;
    // No frame is on the link as it goes down, so only a switch that goes on using it loses any.
    for (label, start) in (0..32).zip([8, 8, 8, 8, 40, 40, 40, 40].into_iter().cycle()) {
        let mut flow = new_flow(NodeId(label % 4), NodeId((label % 4) ^ 2), Bytes(8000));
        (flow.qp, flow.start) = (Some(label), Time::us(start));
        setup.flows.push(flow);
    }
    let mut outage = Outage::new(Links::between(leaves[0], spine), Time::us(5));
    (outage.up, outage.reroute_after) = (Some(Time::us(25)), reroutes.then_some(Time::us(2)));
    setup.faults.push(Fault::Outage(outage));
    setup.external = if is_hardware { leaves.into() } else { Vec::new() };
    setup
}

#[test]
fn a_hardware_switch_avoids_a_dead_link_and_comes_back_to_it() {
    let run = |reroutes| {
        let (plan, mut trace) = (Plan::new(outage(reroutes, true)).unwrap(), Vec::new());
        let hardware = HardwareConfig::new(&plan, Backend::Compiled).unwrap().build().unwrap();
        let (outcome, report) = hardware.run(Fabric::new(&plan), &mut trace).unwrap();
        assert_eq!((outcome.ending, report.mismatch), (Ending::Completed, None));
        (outcome, String::from_utf8(trace).unwrap())
    };
    let ((outcome, trace), (unaware, _)) = (run(true), run(false));
    assert!(outcome.counters.drops() == 0 && unaware.counters.drops() > 0);
    assert!(["send port=2 ", "send port=3 "].iter().all(|uplink| trace.contains(uplink)));
    let model = Fabric::new(&Plan::new(outage(true, false)).unwrap()).run();
    assert_eq!(outcome.counters.delivered, model.counters.delivered);
}
