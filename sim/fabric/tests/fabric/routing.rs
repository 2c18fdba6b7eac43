//! The default tables and reroutes never deadlock.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_fabric::{DropCause, Fault, Links, Outage};
use weir_routing::subnet::{Order, Rule, Subnet};
use weir_routing::{NodeKind, Routing};

use super::pfc::uncontrolled;
use super::*;

fn all_to_all(topology: Topology, size: u64) -> Setup {
    let (hosts, mut setup) = (Vec::from_iter(topology.hosts()), setup_of(topology));
    let pairs = hosts.iter().flat_map(|&from| hosts.iter().map(move |&to| (from, to)));
    setup.flows = pairs.filter(|(from, to)| from != to).map(|(from, to)| new_flow(from, to, Bytes(size))).collect();
    uncontrolled(setup, 1 << 20)
}

fn outage(one: NodeId, other: NodeId, down: u64, up: Option<u64>) -> Fault {
    let mut outage = Outage::new(Links::between(one, other), Time::us(down));
    (outage.up, outage.reroute_after) = (up.map(Time::us), Some(Time(0)));
    Fault::Outage(outage)
}

#[track_caller]
fn assert_only_shortest_paths_deadlock(mut setup: Setup) {
    complete(setup.clone());
    setup.routing = Routing::ShortestPaths;
    assert_eq!(run(setup).ending, Ending::Deadlocked);
}

#[test]
fn a_torus_deadlocks_only_under_shortest_paths() {
    assert_only_shortest_paths_deadlock(all_to_all(Topology::torus(&[4, 4], 3, LINK, LINK).unwrap(), 30_000));
}

#[test]
fn so_does_a_reroute_down_and_up_a_tree() {
    let mut setup = all_to_all(Topology::leaf_spine(4, 8, 2, LINK, LINK).unwrap(), 200_000);
    setup.faults = vec![outage(NodeId(32), NodeId(36), 0, None), outage(NodeId(33), NodeId(37), 0, None)];
    setup.switch.buffer = Bytes(2 << 20);
    assert_only_shortest_paths_deadlock(setup);
}

#[test]
fn no_change_of_tables_deadlocks_a_full_fabric() {
    let mut discarding = 0;
    for seed in 0..40 {
        let random = &mut Pcg32::seed_from_u64(seed);
        let topology = match seed % 4 {
            0 => Topology::torus(&[6], 2, LINK, LINK),
            1 => Topology::leaf_spine(4, 3, 2, LINK, LINK),
            _ => Topology::irregular(8, 2, 3, seed, LINK, LINK),
        };
        let mut setup = all_to_all(topology.unwrap(), 80_000);
        let topology = &setup.topology;
        let ends = topology.all_ports().map(|(node, port)| [node, topology.ports(node)[usize::from(port)].peer]);
        let trunks: Vec<_> = ends.filter(|ends| ends.iter().all(|&end| topology.is_switch(end))).collect();
        if seed % 4 == 3 {
            let subnet = Subnet::of(topology).unwrap();
            setup.tables = Some(subnet.tables(&subnet.route(Rule::Forced).1, topology).unwrap());
        }
        for _ in 0..3 {
            let ([one, other], down) = (trunks[random.random_range(0..trunks.len())], random.random_range(10..150));
            setup.faults.push(outage(one, other, down, Some(down + random.random_range(1..100))));
        }
        (setup.timeout, setup.retries) = (Some(Time::us(2000)), None);
        discarding += u32::from(complete(setup).counters.dropped(DropCause::NoRoute) > 0);
    }
    assert!(discarding >= 10, "{discarding}");
}

#[test]
fn a_change_that_closes_no_cycle_discards_nothing() {
    let mut setup = all_to_all(Topology::leaf_spine(4, 4, 2, LINK, LINK).unwrap(), 100_000);
    setup.faults = vec![outage(NodeId(16), NodeId(20), 30, Some(150))];
    let default = complete(setup.clone());
    setup.routing = Routing::ShortestPaths;
    assert_eq!(default, complete(setup));
}

#[test]
fn idle_hosts_on_the_spines_change_nothing() {
    let mut setup = all_to_all(Topology::leaf_spine(3, 2, 3, LINK, LINK).unwrap(), 10_000);
    let without = Plan::new(setup.clone()).unwrap();
    for spine in 9..12 {
        let host = setup.topology.add(NodeKind::Host).unwrap();
        setup.topology.connect(host, NodeId(spine), LINK).unwrap();
    }
    let with = Plan::new(setup).unwrap();
    assert!(with.tables().can_deadlock(with.topology(), &Vec::from_iter(with.topology().hosts())));
    assert_eq!(Fabric::new(&with).run().flows, Fabric::new(&without).run().flows);
}

#[test]
#[ignore = "is slow"]
fn the_best_order_carries_more_under_pfc_than_the_median_breadth_first_one() {
    for (switches, seed, roots) in [(32, 1, 7), (32, 2, 7), (64, 1, 3)] {
        let topology = Topology::irregular(switches, 4, 4, seed, LINK, LINK).unwrap();
        let (subnet, setup) = (Subnet::of(&topology).unwrap(), all_to_all(topology, (256_000 / switches).into()));
        let time = |order| {
            let mut setup = setup.clone();
            setup.tables = Some(subnet.tables(&subnet.up_down(&order, Rule::Forced), &setup.topology).unwrap());
            complete(setup).end
        };
        let mut times: Vec<_> = (0..roots).map(|root| time(Order::BreadthFirst(root * 5))).collect();
        times.sort();
        let best = time(subnet.best_order());
        assert!(best < times[roots / 2], "{switches} switches, seed {seed}: {best:?} against {times:?}");
    }
}
