use std::collections::{BTreeSet, HashMap};

use weir_model::switch::registers::{MEMBER_BASE, ROUTE_BASE};
use weir_model::units::{Rate, Time};

use crate::cycle::cycle;
use crate::subnet::tests::{discovery, random_subnet};
use crate::subnet::{Cores, Lfts, Order, Registers, Rule, Subnet};
use crate::{Link, NodeId, Packing, Topology};

#[test]
fn a_subnet_comes_back_from_its_records_but_for_the_rates() {
    let mut subnet =
        Subnet::parse(&discovery(&[2, 0, 1], &[(0, 1), (0, 1), (1, 1), (1, 2)]).replace("4xSDR", "")).unwrap();
    subnet.readdress(&[8, 1, 2], Packing::SortedBlocks).unwrap();
    assert_eq!(format!("{:?}", Subnet::parse(&subnet.records().unwrap()).unwrap()), format!("{subnet:?}"));
    subnet.readdress(&[8, 1, 3], Packing::SortedBlocks).unwrap();
    assert_eq!(subnet.records(), None);
}

/// The writes of each section, in order.
fn sections(text: &str) -> Vec<Vec<(u32, u32)>> {
    let hex = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let write = |line: &str| line.split_once(' ').and_then(|(address, value)| hex(address).zip(hex(value)));
    text.split("\nswitch ").skip(1).map(|section| section.lines().filter_map(write).collect()).collect()
}

/// The core's ports for a LID.
fn ports(writes: &HashMap<u32, u32>, lid: u16) -> Vec<u32> {
    let entry = writes[&(ROUTE_BASE + 4 * u32::from(lid))];
    match (entry >> 16, entry & 0xffff) {
        (1, port) => vec![port],
        (count, first) => (first..first + count).map(|member| writes[&(MEMBER_BASE + 4 * member)]).collect(),
    }
}

fn tables_with_groups(subnet: &Subnet, order: &Order) -> (Lfts, Vec<HashMap<u32, u32>>) {
    let tables = subnet.up_down(order, Rule::Forced);
    let registers = tables.registers(subnet, Some(order), &Cores::default()).unwrap();
    (tables, sections(&registers.text).into_iter().map(HashMap::from_iter).collect())
}

#[test]
fn registers_load_each_lid_and_start_forwarding_last_unless_a_cable_is_beyond_the_cores_ports() {
    let registers = |port: u8| {
        let text = format!("Switch 40 \"one\" # lid 1\nCa 1 \"a\"\n[1] \"one\"[{port}] # lid 3\n");
        let subnet = Subnet::parse(&text).unwrap();
        subnet.route(Rule::Forced).1.registers(&subnet, None, &Cores::default()).unwrap()
    };
    let Registers { text, refused, .. } = registers(32);
    let heading =
        "weir_switch registers version 1\n\n# \"one\"\n# weir export --core switch --ports 32 --classes 2 --lids 4 ";
    let table = "\nswitch 0x0000000000200000 ports 32 lids 4\n\
                 0x40000 0x00000000\n0x40004 0x00000000\n0x40008 0x00000000\n0x4000c 0x0001001f\n";
    assert!(text.starts_with(heading) && text.contains(table) && text.ends_with("\n0x00108 0x00000004\n"), "{text}");
    assert_eq!(refused, 0);
    let Registers { text, refused, .. } = registers(33);
    let refusal = "refused 0x0000000000200000 the number of ports is 33, but the hardware switch needs 2 to 32\n";
    assert!(refused == 1 && text.ends_with(refusal), "{text}");
}

#[test]
fn a_leaf_spreads_over_every_spine_unless_hosts_have_several_lids() {
    let link = Link::new(Rate::gbps(100), Time::ns(100));
    let mut subnet = Subnet::of(&Topology::leaf_spine(3, 2, 4, link, link).unwrap()).unwrap();
    for (count, spines) in [(1, 4), (2, 1)] {
        subnet.readdress(&[count; 6], Packing::SortedBlocks).unwrap();
        let (_, writes) = tables_with_groups(&subnet, &subnet.best_order());
        for (from, to) in subnet.hosts.iter().flat_map(|from| subnet.hosts.iter().map(move |to| (from, to))) {
            let expected = if from.switch == to.switch { 1 } else { spines };
            assert_eq!(ports(&writes[from.switch], to.lids.start).len(), expected);
        }
    }
}

#[test]
fn once_the_members_are_used_up_a_lid_keeps_its_one_port() {
    // The first switch reaches each host by another set of 10 of its 13 neighbours.
    let (hosts, link) = (110, Link::new(Rate::gbps(100), Time::ns(100)));
    let mut topology = Topology::unconnected(hosts, 14 + hosts).unwrap();
    let mut connect = |one, other| topology.connect(NodeId(one), NodeId(other), link).unwrap();
    (1..=13).for_each(|middle| connect(hosts, hosts + middle));
    for (host, set) in (0..hosts).zip((0..1u32 << 13).filter(|set| set.count_ones() == 10)) {
        let leaf = hosts + 14 + host;
        connect(host, leaf);
        (0..13).filter(|middle| set >> middle & 1 == 1).for_each(|middle| connect(hosts + 1 + middle, leaf));
    }
    let subnet = Subnet::of(&topology).unwrap();
    let (_, writes) = tables_with_groups(&subnet, &Order::BreadthFirst(0));
    let sizes: Vec<_> = subnet.hosts.iter().map(|host| ports(&writes[0], host.lids.start).len()).collect();
    assert_eq!(sizes, [vec![10; 102], vec![1; 8]].concat());
}

#[test]
fn groups_hold_the_tables_port_and_close_no_cycle() {
    let mut groups = 0;
    for seed in 0..300 {
        let mut subnet = random_subnet(seed);
        subnet.readdress(&vec![1; subnet.host_count()], Packing::SortedBlocks).unwrap();
        for order in [Order::BreadthFirst(seed as usize), Order::DepthFirst(seed as usize)] {
            let (tables, writes) = tables_with_groups(&subnet, &order);
            let mut wants = vec![BTreeSet::new(); subnet.channels.len()];
            for lid in subnet.hosts.iter().map(|host| host.lids.start) {
                let exits = |switch: usize| {
                    let ports = ports(&writes[switch], lid);
                    assert!(ports.contains(&(u32::from(tables.port(switch, lid).unwrap()) - 1)), "seed {seed}");
                    let is_taken = |channel: &usize| ports.contains(&(u32::from(subnet.channels[*channel].port) - 1));
                    Vec::from_iter(subnet.exits(switch).filter(is_taken))
                };
                for channels in (0..subnet.switch_count()).map(exits) {
                    groups += usize::from(channels.len() > 1);
                    channels.into_iter().for_each(|it| wants[it].extend(exits(subnet.channels[it].to)));
                }
            }
            assert_eq!(cycle(&wants), [0; 0], "seed {seed}, {order:?}");
        }
    }
    assert!(groups > 1000, "{groups}");
}

#[test]
fn the_picture_has_each_bundle_of_cables_once_with_its_arrow_towards_the_root() {
    let subnet = Subnet::parse(&discovery(&[1, 0, 2], &[(0, 1), (0, 1), (1, 2), (2, 0), (2, 2)])).unwrap();
    let picture = subnet.picture(&Order::BreadthFirst(1));
    let expected = [
        "  s0 [label=\"sw #0\\nLID 900, 1 host\"]",
        "  s1 [label=\"sw #1\\nLID 901\", fillcolor=lightblue]",
        "  s2 [label=\"sw #2\\nLID 902, 2 hosts\"]",
        "  s0 -> s2 [dir=back, constraint=false]",
        "  s1 -> s0 [dir=back, label=\" 2\", penwidth=2]",
        "  s1 -> s2 [dir=back]",
        "  s2 -> s2 [dir=none, constraint=false]",
    ];
    assert_eq!(picture.lines().filter(|line| line.starts_with("  s")).collect::<Vec<_>>(), expected);
}
