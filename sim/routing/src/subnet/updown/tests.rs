use weir_model::units::{Rate, Time};

use super::*;
use crate::subnet::tests::discovery;
use crate::{FatTree, Link, NodeId, Packing, Topology};

const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));

fn subnet(topology: Result<Topology, crate::Error>, lids: usize) -> Subnet {
    let mut subnet = Subnet::of(&topology.unwrap()).unwrap();
    subnet.readdress(&vec![lids; subnet.hosts.len()], Packing::SortedBlocks).unwrap();
    subnet
}

fn fat_tree(k: u32, lids: usize) -> Subnet {
    subnet(Topology::fat_tree(FatTree::k_ary(k).unwrap(), LINK, LINK, LINK), lids)
}

fn irregular(switches: u32, seed: u64, lids: usize) -> Subnet {
    subnet(Topology::irregular(switches, 1, 4, seed, LINK, LINK), lids)
}

/// With one host on each of the first `hosts` switches.
fn cabled(hosts: u32, switches: u32, cables: &[(u32, u32)], lids: usize) -> Subnet {
    let mut topology = Topology::unconnected(hosts, switches).unwrap();
    let ends = (0..hosts).map(|host| (host, hosts + host)).chain(cables.iter().map(|(a, b)| (hosts + a, hosts + b)));
    ends.for_each(|(a, b)| topology.connect(NodeId(a), NodeId(b), LINK).unwrap());
    subnet(Ok(topology), lids)
}

/// How many shortest legal paths join two switches, by trying every walk.
fn legal_paths(subnet: &Subnet, order: &[usize], from: usize, to: usize) -> usize {
    let rank = |switch| order.iter().position(|&it| it == switch);
    let mut walks = vec![(from, false)];
    while walks.iter().all(|walk| walk.0 != to) {
        let steps = |&(at, has_descended): &(usize, bool)| {
            let steps = subnet.neighbours(at).map(move |next| (next, rank(next) > rank(at)));
            steps.filter(move |&(_, descends)| descends || !has_descended)
        };
        walks = walks.iter().flat_map(steps).collect();
    }
    walks.iter().filter(|walk| walk.0 == to).count()
}

#[test]
fn a_ports_lids_take_as_many_paths_as_a_fat_tree_has() {
    for (k, lids) in [(4, 1), (4, 2), (4, 4), (4, 8), (6, 4), (6, 9), (8, 16)] {
        let (verdict, half) = (fat_tree(k as u32, lids).route(Rule::Forced).2, k / 2);
        let (near, far) = (half - 1, (k - 1) * half);
        let expected = (near * lids.min(half) + far * lids.min(half * half)) as f64 / (near + far) as f64;
        assert!(verdict.is_sound() && (verdict.mean_paths - expected).abs() < 1e-9, "k {k}, {lids} LIDs: {verdict:?}");
    }
}

#[test]
fn lids_combine_parallel_cables_in_series() {
    for (lids, paths) in [(2, 2.0), (4, 4.0), (128, 4.0)] {
        let subnet = cabled(2, 3, &[(0, 2), (0, 2), (2, 1), (2, 1)], lids);
        assert_eq!(subnet.route(Rule::Forced).2.mean_paths, paths);
    }
}

#[test]
fn in_an_irregular_fabric_they_take_nearly_all_of_the_shortest_legal_paths() {
    for seed in 0..10 {
        let subnet = irregular(24, seed, 4);
        let (order, _, verdict) = subnet.route(Rule::Forced);
        let order = subnet.order(&order, &subnet.remoteness());
        let pairs = (0..24).flat_map(|from| (0..24).filter(move |&to| to != from).map(move |to| (from, to)));
        let most: usize = pairs.map(|(from, to)| legal_paths(&subnet, &order, from, to).min(4)).sum();
        let share = verdict.mean_paths * 24.0 * 23.0 / most as f64;
        assert!(verdict.is_sound() && verdict.mean_paths > 1.1 && share > 0.98, "seed {seed}: {share}, {verdict:?}");
    }
}

#[test]
fn further_lids_do_not_unbalance_the_base_ones() {
    let figures = |subnet: Subnet| {
        let (order, _, verdict) = subnet.route(Rule::Forced);
        (order, verdict.max_load, verdict.mean_hops)
    };
    assert_eq!(figures(fat_tree(4, 4)), figures(fat_tree(4, 1)));
    assert_eq!(figures(irregular(16, 1, 4)), figures(irregular(16, 1, 1)));
}

#[test]
fn a_fat_tree_is_evenly_loaded_under_one_root() {
    let (order, _, verdict) = fat_tree(4, 1).route(Rule::Forced);
    assert!(matches!(order, Order::BreadthFirst(_)), "{order:?}");
    assert_eq!((verdict.max_load, verdict.lost_switch_routes), (14, 0));
}

#[test]
fn the_correction_adds_at_most_a_percent_to_the_hops_of_either_search() {
    for seed in 0..8 {
        let subnet = irregular(48, seed, 1);
        for order in [subnet.best_order(), subnet.least_load_order()] {
            let hops = |rule| subnet.check(&subnet.up_down(&order, rule)).mean_hops;
            assert!(hops(Rule::Forced) <= 1.01 * hops(Rule::Uncorrected), "seed {seed}, {order:?}");
        }
    }
}

fn max_load(subnet: &Subnet, order: &Order) -> u64 {
    subnet.loads(&subnet.order(order, &subnet.remoteness()), Rule::Forced).into_iter().max().unwrap()
}

#[test]
fn the_best_order_of_an_irregular_fabric_has_less_load_than_any_breadth_first_one() {
    for seed in 0..4 {
        let subnet = irregular(32, seed, 1);
        let breadth_first = (0..32).map(|root| max_load(&subnet, &Order::BreadthFirst(root))).min().unwrap();
        let [least, best] = [subnet.least_load_order(), subnet.best_order()].map(|it| max_load(&subnet, &it));
        assert!(least < breadth_first && best < breadth_first, "seed {seed}: {least}, {best}, {breadth_first}");
    }
}

/// A k-ary fat tree whose cores come first and whose leaves come last, without every `gap`th cable. Every `stride`th
/// switch has an adapter built in.
fn fat_tree_with_adapters(k: usize, stride: usize, gap: usize) -> Subnet {
    let (half, cores) = (k / 2, k * k / 4);
    let places = (0..k).flat_map(|pod| (0..cores).map(move |it| (pod, it / half, it % half)));
    let cables = places.flat_map(|(pod, plane, index)| {
        let spine = cores + pod * half + plane;
        [(spine, plane * half + index), (spine, 3 * cores + pod * half + index)]
    });
    let cables: Vec<_> = (1..).zip(cables).filter(|(number, _)| number % gap != 0).map(|it| it.1).collect();
    let hosts =
        (0..5 * cores).map(|switch| usize::from(switch % stride == 0) + if switch < 3 * cores { 0 } else { half });
    Subnet::parse(&discovery(&Vec::from_iter(hosts), &cables).replace("lmc 2", "lmc 0")).unwrap()
}

#[test]
fn adapters_in_switches_do_not_hide_the_leaves_of_a_large_fat_tree() {
    for stride in [1, 3] {
        let subnet = fat_tree_with_adapters(20, stride, usize::MAX);
        assert!(subnet.roots(64).chain([subnet.main_leaf()]).all(|root| root >= 300));
    }
    let subnet = fat_tree_with_adapters(12, 1, usize::MAX);
    let [core, leaf] = [0, 179].map(|root| max_load(&subnet, &Order::BreadthFirst(root)));
    let best = max_load(&subnet, &subnet.best_order());
    assert!(100 * best <= 105 * leaf && 3 * leaf < 2 * core, "{best}, {leaf}, {core}");
}

#[test]
fn tiers_serves_the_switches_of_a_damaged_fat_tree_without_a_cycle() {
    for gap in [7, 11, 17] {
        let subnet = fat_tree_with_adapters(6, 1, gap);
        let verdict = subnet.check(&subnet.up_down(&Order::Tiers, Rule::Forced));
        assert!(
            verdict.is_sound() && verdict.lost_switch_routes == 0 && verdict.switch_cycle.is_empty(),
            "{verdict:?}"
        );
    }
    assert_eq!(max_load(&fat_tree(4, 1), &Order::Tiers), 14);
}

#[test]
fn a_lost_route_to_a_switch_is_counted_apart() {
    let subnet = cabled(2, 3, &[(0, 1), (1, 2)], 1);
    let mut tables = subnet.route(Rule::Forced).1;
    tables.set(1, subnet.switches[2].lids.start, 0);
    let verdict = subnet.check(&tables);
    assert_eq!((verdict.is_sound(), verdict.lost_switch_routes), (true, 2));
}

#[test]
fn unrestricted_paths_are_the_shortest_and_close_a_ring() {
    let ring = subnet(Topology::torus(&[5], 1, LINK, LINK), 1);
    let verdict = ring.route(Rule::Unrestricted).2;
    assert_eq!((verdict.lost_routes, verdict.mean_hops, verdict.cycle.len()), (0, 1.5, 5));
}
