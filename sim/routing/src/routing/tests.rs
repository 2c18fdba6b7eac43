use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_model::units::{Rate, Time};

use super::*;
use crate::cycle::cycle;
use crate::{FatTree, Link, NodeKind, Transit};

const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));

fn hosts(topology: &Topology) -> Vec<NodeId> {
    topology.hosts().collect()
}

fn by_default(topology: &Topology, hosts: &[NodeId]) -> Tables {
    Routing::default().tables(topology, Spread::Ports, hosts)
}

/// Any graph: it may be in pieces, and have parallel links, hosts with two, and hosts joined to each other.
fn tangle(random: &mut Pcg32) -> Topology {
    let (hosts, switches) = (random.random_range(2..12), random.random_range(2..12));
    let mut topology = Topology::unconnected(hosts, switches).unwrap();
    let mut ends: Vec<_> = (0..hosts).chain((0..3).map(|_| random.random_range(0..hosts))).collect();
    ends.extend((0..random.random_range(switches..2 * switches)).map(|link| hosts + link % switches));
    for one in ends {
        let lowest = if random.random_ratio(1, 30) { 0 } else { hosts };
        let other = random.random_range(lowest..hosts + switches);
        if one != other {
            topology.connect(NodeId(one), NodeId(other), LINK).unwrap();
        }
    }
    topology
}

/// By walking every path: whether they have a cycle, and the pairs of hosts of which all paths arrive.
fn walk_all(topology: &Topology, tables: &Tables, hosts: &[NodeId]) -> (bool, BTreeSet<[NodeId; 2]>) {
    let places: Vec<_> = topology.all_ports().collect();
    let (mut wants, mut joined) = (vec![BTreeSet::new(); places.len()], BTreeSet::new());
    for (&from, &to) in hosts.iter().flat_map(|from| hosts.iter().map(move |to| (from, to))).filter(|(a, b)| a != b) {
        let (mut open, mut arrives) = (vec![(from, None::<usize>)], true);
        while let Some((node, came_by)) = open.pop() {
            let may_send = topology.is_switch(node) || came_by.is_none();
            let ports = if may_send { tables.next_hops(topology, node, to) } else { &[] };
            arrives &= node == to || !ports.is_empty();
            for &port in ports {
                let channel = places.binary_search(&(node, port)).unwrap();
                came_by.into_iter().for_each(|earlier| _ = wants[earlier].insert(channel));
                open.push((topology.ports(node)[usize::from(port)].peer, Some(channel)));
            }
        }
        joined.extend(arrives.then_some([from, to]));
    }
    (!cycle(&wants).is_empty(), joined)
}

#[test]
fn on_any_graph_with_any_links_down_the_default_has_no_cycle_and_joins_all_that_shortest_paths_do() {
    let mut cyclic = 0;
    for seed in 0..1500 {
        let random = &mut Pcg32::seed_from_u64(seed);
        let (topology, spread) = (&tangle(random), [Spread::Ports, Spread::Neighbours][seed as usize % 2]);
        let hosts = &Vec::from_iter(topology.hosts().filter(|_| random.random_ratio(7, 8)));
        let dead: Vec<_> = topology.all_ports().filter(|_| random.random_ratio(1, 20)).collect();
        let routings = [Routing::ShortestPaths, Routing::DeadlockFree];
        let first = routings.map(|routing| routing.tables(topology, spread, hosts));
        let later = routings.map(|routing| routing.reroute(topology, spread, hosts, &first[1], dead.clone()));
        for [shortest, default] in [first, later] {
            let (has_cycle, joined) = walk_all(topology, &shortest, hosts);
            assert_eq!(shortest.can_deadlock(topology, hosts), has_cycle, "seed {seed}");
            assert_eq!(walk_all(topology, &default, hosts), (false, joined), "seed {seed}");
            assert!(has_cycle || default == shortest, "seed {seed}");
            cyclic += u32::from(has_cycle);
        }
    }
    assert!(cyclic > 100, "{cyclic}");
}

#[test]
fn trees_keep_their_shortest_paths() {
    let fat_tree = Topology::fat_tree(FatTree::k_ary(8).unwrap(), LINK, LINK, LINK);
    for topology in [fat_tree, Topology::leaf_spine(4, 3, 5, LINK, LINK), Topology::dumbbell(3, LINK, LINK)] {
        let topology = topology.unwrap();
        assert_eq!(by_default(&topology, &hosts(&topology)), Tables::shortest_paths(&topology, Spread::Ports));
    }
}

#[test]
fn a_small_torus_keeps_its_distances_and_still_spreads() {
    let torus = Topology::torus(&[4, 4], 1, LINK, LINK).unwrap();
    let (hosts, shortest) = (hosts(&torus), Tables::shortest_paths(&torus, Spread::Ports));
    let tables = by_default(&torus, &hosts);
    assert!(shortest.can_deadlock(&torus, &hosts) && !tables.can_deadlock(&torus, &hosts));
    for (&from, &to) in hosts.iter().flat_map(|from| hosts.iter().map(move |to| (from, to))) {
        let hops = |tables: &Tables| tables.path(&torus, from, to).unwrap().len();
        assert_eq!(hops(&tables), hops(&shortest));
    }
    let routes = torus.switches().flat_map(|switch| tables.of(switch).entries());
    let groups = routes.filter(|(_, route)| route.ports().len() > 1).count();
    assert!(groups >= 16 * 15 / 4, "{groups}");
}

#[test]
fn idle_hosts_and_switches_change_no_route_between_the_others() {
    let irregular = (0..20).map(|seed| Topology::irregular(12, 1, 3, seed, LINK, LINK));
    for plain in irregular.chain([Topology::leaf_spine(3, 2, 2, LINK, LINK)]).map(Result::unwrap) {
        let (mut grown, hosts, switches) = (plain.clone(), hosts(&plain), Vec::from_iter(plain.switches()));
        let mut append = |kind, to| {
            let node = grown.add(kind).unwrap();
            grown.connect(node, to, LINK).unwrap();
            node
        };
        switches.iter().for_each(|&switch| _ = append(NodeKind::Host, switch));
        // A way round, longer than any other.
        let last = (0..12).fold(switches[0], |last, _| append(NodeKind::Switch, last));
        append(NodeKind::Host, last);
        grown.connect(last, switches[2], LINK).unwrap();
        let (before, after) = (by_default(&plain, &hosts), by_default(&grown, &hosts));
        for (&switch, &to) in switches.iter().flat_map(|switch| hosts.iter().map(move |to| (switch, to))) {
            assert_eq!(before.next_hops(&plain, switch, to), after.next_hops(&grown, switch, to));
        }
    }
}

#[test]
fn packets_off_the_new_routes_are_strays_only_if_they_close_a_cycle() {
    let ring = Topology::torus(&[5], 1, LINK, LINK).unwrap();
    let (hosts, switch) = (hosts(&ring), |place: u32| NodeId(5 + place % 5));
    let (tables, port) =
        (by_default(&ring, &hosts), |from, to| ring.ports(from).iter().position(|it| it.peer == to).unwrap() as u16);
    // At each switch, a packet between its two neighbours. The tables allow all these turns but one.
    let turn = |place: u32| Transit {
        dest: ring.lid(NodeId((place + 1) % 5)),
        switch: switch(place),
        input: Some(port(switch(place), switch(place + 4))),
        output: port(switch(place), switch(place + 1)),
    };
    assert_eq!(tables.strays(&ring, &hosts, &(0..5).map(turn).collect()).len(), 1);
    // One that the root has sent the wrong way turns back, which closes nothing.
    let astray = Transit { dest: ring.lid(NodeId(4)), input: None, ..turn(0) };
    assert_eq!(tables.strays(&ring, &hosts, &[astray].into()), BTreeSet::new());
}
