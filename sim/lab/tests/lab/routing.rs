//! Scenarios with LIDs and tables of their own.

use std::collections::BTreeSet;
use std::fs;

use weir_fabric::{Ending, Fabric, Kind};
use weir_lab::{Options, Scenario};
use weir_model::frame::Lid;
use weir_routing::NodeId;
use weir_routing::subnet::{Rule, Subnet};

use crate::{assert_refused, load, sets};

/// Two switches with a cable between them and one from the first to itself, and three hosts.
pub(crate) const DISCOVERY: &str = r#"
Switch 8 "S-0000000000000001" # "left" base port 0 lid 1 lmc 0
[2] "H-0000000000000010"[1](11) # "a" lid 8 4xQDR
[4] "S-0000000000000001"[5] # "left" lid 1 4xQDR
[5] "S-0000000000000001"[4] # "left" lid 1 4xQDR
[7] "S-0000000000000002"[1] # "right" lid 2 4xEDR
Switch 8 "S-0000000000000002" # "right" base port 0 lid 2 lmc 0
[1] "S-0000000000000001"[7] # "left" lid 1 4xEDR
[3] "H-0000000000000030"[1](31) # "c" lid 40 4xQDR
[8] "H-0000000000000020"[1](21) # "b" lid 20 4xQDR
Ca 1 "H-0000000000000010" # "a"
[1](11) "S-0000000000000001"[2] # lid 8 lmc 1 "left" lid 1 4xQDR
Ca 1 "H-0000000000000020" # "b"
[1](21) "S-0000000000000002"[8] # lid 20 lmc 1 "right" lid 2 4xQDR
Ca 1 "H-0000000000000030" # "c"
[1](31) "S-0000000000000002"[3] # lid 40 lmc 1 "right" lid 2 4xQDR
"#;

const ON_DISCOVERY: &str = r#"
version = 1
topology = { kind = "file", path = "topology.txt", delay = "1us" }
flows = [{ from = 0, to = [1, 1, 2, 2], size = "10KB" }]
"#;

/// Loads that scenario, with a file of tables beside it.
fn discovered(topology: &str, lfts: &str, assignments: &str) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("topology.txt", topology), ("lfts.dump", lfts), ("run.toml", ON_DISCOVERY)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    load(folder.path().join("run.toml"), &sets(assignments))
}

#[test]
fn an_infiniband_fabric_runs_with_its_own_lids_and_rates_under_each_routing() {
    let subnet = Subnet::parse(DISCOVERY).unwrap();
    let lfts = subnet.route(Rule::Forced).1.dump(&subnet);
    for routing in ["", "routing.kind=up-down", "routing.kind=file routing.path=lfts.dump"] {
        let scenario = discovered(DISCOVERY, &lfts, routing).unwrap();
        let (plan, mut reached) = (scenario.plan(), BTreeSet::new());
        let fabric = Fabric::new(plan).observe(|_, packet| {
            reached.extend((packet.kind() == Kind::Data).then(|| plan.destination(packet).0));
        });
        assert_eq!(fabric.run().ending, Ending::Completed, "{routing}");
        assert_eq!(Vec::from_iter(reached), [20, 21, 40, 41], "{routing}");
        let ports = plan.topology().ports(NodeId(4)).iter();
        let ports: Vec<_> = ports.map(|port| (port.peer.0, port.link.rate.to_string())).collect();
        assert_eq!(ports, [(3, "100 Gb/s".into()), (2, "40 Gb/s".into()), (1, "40 Gb/s".into())]);
    }
}

#[test]
fn routing_that_cannot_work_is_refused_by_name() {
    let subnet = Subnet::parse(DISCOVERY).unwrap();
    let lfts = subnet.route(Rule::Forced).1.dump(&subnet);
    let from_file = "routing.kind=file routing.path=lfts.dump";
    assert_refused(discovered(DISCOVERY, &lfts.replace("0x0029 007", "0x0029 004"), from_file), "lose 1 routes");
    assert_refused(
        discovered(&DISCOVERY.replace("lid 40 lmc", "lid 20 lmc"), &lfts, from_file),
        "LID 20 belongs to both",
    );
    assert_refused(discovered(&DISCOVERY.replace("4xEDR", ""), "", ""), "the rate of port 7 of \"left\" is not known");
    assert_refused(discovered(DISCOVERY, "", "rtl=nics"), "a hardware NIC has one address");
    for (assignments, cause) in [
        ("routing.root=3", "node 3, is no switch"),
        ("routing.order=best", "`root` needs"),
        ("routing.order=least-load", "`root` needs"),
        ("routing.kind=shortest-paths", "`order` does not apply"),
        ("routing.lmc=8", "from 0 to 7"),
        ("routing.lid_counts=[1,2]", "2 counts of LIDs for 7 hosts"),
        ("routing.packing=sorted-blocks", "`packing` needs"),
    ] {
        assert_refused(load("updown-trap", &sets(assignments)), cause);
    }
}

#[test]
fn the_ring_completes_under_the_default_routing() {
    let scenario = load("ring-deadlock", &sets("routing.kind=deadlock-free")).unwrap();
    assert_eq!(Fabric::new(scenario.plan()).run().ending, Ending::Completed);
}

/// The switches of the cycle that ended the run, or none if it completed.
fn trap(assignments: &str) -> BTreeSet<u32> {
    let (scenario, folder) = (load("updown-trap", &sets(assignments)).unwrap(), tempfile::tempdir().unwrap());
    let summary = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap().summary().clone();
    assert_eq!(summary.rtl.map_or(0, |rtl| rtl.mismatches), 0);
    assert_eq!(summary.completed == summary.flows, summary.deadlock.is_none());
    assert_eq!(scenario.warnings().iter().any(|text| text.contains("can deadlock")), summary.deadlock.is_some());
    summary.deadlock.iter().flat_map(|deadlock| &deadlock.links).map(|hop| hop.node).collect()
}

#[test]
fn uncorrected_tables_deadlock_where_corrected_ones_complete() {
    assert_eq!(trap("routing.rule=uncorrected"), BTreeSet::from_iter(7..=11));
    assert_eq!(trap(""), BTreeSet::new());
    let outage = "faults.0.kind=link-down faults.0.link=7-8 faults.0.at=20us faults.0.reroute_after=1us";
    assert_eq!(trap(outage), BTreeSet::new());
}

#[test]
fn hardware_switches_do_the_same_alone_and_among_model_ones() {
    assert_eq!(trap("rtl=switches routing.rule=uncorrected"), BTreeSet::from_iter(7..=11));
    assert_eq!(trap("rtl=8,9 routing.rule=uncorrected"), BTreeSet::from_iter(7..=11));
    assert_eq!(trap("rtl=switches"), BTreeSet::new());
}

#[test]
fn hardware_switches_deliver_to_every_lid_under_each_packing() {
    // Each host has 12 QPs, of which the 6 that receive are numbered together.
    let counts = [1, 5, 2, 3, 6, 4, 1];
    for packing in ["arrival-order", "sorted-blocks", "shared-windows"] {
        let mut text =
            include_str!("../../../scenario/scenarios/updown-trap.toml").split("[[flows]]").next().unwrap().to_owned();
        for to in 0..counts.len() {
            let others: Vec<_> = (0..counts.len()).filter(|&from| from != to).collect();
            text += &format!("[[flows]]\nfrom = {others:?}\nto = {to}\nsize = 2000\n");
        }
        let keys = format!(
            "rtl=switches routing.packing={packing} routing.lid_counts={}",
            format!("{counts:?}").replace(' ', "")
        );
        let scenario = Scenario::parse("lids.toml".as_ref(), &text, &sets(&keys)).unwrap();
        let (plan, mut reached) = (scenario.plan(), BTreeSet::<Lid>::new());
        let fabric = Fabric::new(plan).observe(|_, packet| {
            reached.extend((packet.kind() == Kind::Data).then(|| plan.destination(packet)));
        });
        let hardware = weir_cosim::HardwareConfig::new(plan, weir_cosim::Backend::Compiled).unwrap().build().unwrap();
        let (outcome, verdict) = hardware.run(fabric, &mut std::io::sink()).unwrap();
        assert_eq!((outcome.ending, verdict.mismatch), (Ending::Completed, None), "{packing}");
        assert_eq!(reached.len(), counts.iter().sum::<usize>(), "{packing}");
        assert_eq!(reached, plan.topology().hosts().flat_map(|host| plan.topology().lids(host)).collect());
    }
}
