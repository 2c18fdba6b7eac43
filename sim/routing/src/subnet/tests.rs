use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::*;

/// What `ibnetdiscover` prints of these cables, with `hosts[n]` hosts of four LIDs on switch n.
pub(super) fn discovery(hosts: &[usize], cables: &[(usize, usize)]) -> String {
    let head =
        |it: usize| format!("Switch\t36 \"S-{:016x}\"\t# \"sw #{it}\" base port 0 lid {} lmc 0\n", it + 1, 900 + it);
    let (mut records, mut ports): (Vec<_>, _) = ((0..hosts.len()).map(head).collect(), vec![0; hosts.len()]);
    let mut next_port = |switch: usize| (ports[switch] += 1, ports[switch]).1;
    for &(one, other) in cables {
        let ends = [(one, next_port(one)), (other, next_port(other))];
        for [(switch, port), (peer, peer_port)] in [ends, [ends[1], ends[0]]] {
            records[switch] += &format!("[{port}]\t\"S-{:016x}\"[{peer_port}]\t# \"sw\" lid 1 4xSDR\n", peer + 1);
        }
    }
    for (host, switch) in (1..).zip((0..hosts.len()).flat_map(|switch| vec![switch; hosts[switch]])) {
        let (guid, port, lid) = (0x1000 * host, next_port(switch), 4 * host);
        records.push(format!("Ca 1 \"H-{guid:016x}\" # \"host{host}\"\n"));
        records.push(format!("[1]({:x}) \"S-{:016x}\"[{port}] # lid {lid} lmc 2 \"sw\" lid 1\n", guid + 1, switch + 1));
    }
    records.concat()
}

pub(super) fn random_subnet(seed: u64) -> Subnet {
    let random = &mut Pcg32::seed_from_u64(seed);
    let switches = random.random_range(1..14);
    let mut cables: Vec<_> = (1..switches).map(|switch| (switch, random.random_range(0..switch))).collect();
    for _ in 0..random.random_range(0..switches + 2) {
        cables.push((random.random_range(0..switches), random.random_range(0..switches)));
    }
    // A fabric needs a cable.
    let least_hosts = if cables.is_empty() { 1 } else { 0 };
    let hosts: Vec<_> = (0..switches).map(|_| random.random_range(least_hosts..2)).collect();
    Subnet::parse(&discovery(&hosts, &cables)).unwrap()
}

#[test]
fn the_forced_rule_is_sound_on_random_graphs_with_parallel_and_looped_cables_and_the_uncorrected_is_not() {
    let mut cyclic = 0;
    for seed in 0..2000 {
        let subnet = random_subnet(seed);
        for order in
            [Order::BreadthFirst(seed as usize), Order::DepthFirst(seed as usize), Order::Tiers, subnet.best_order()]
        {
            let forced = subnet.check(&subnet.up_down(&order, Rule::Forced));
            let serves_switches = forced.lost_switch_routes == 0 && forced.switch_cycle.is_empty();
            assert!(forced.is_sound() && serves_switches, "seed {seed}, {order:?}");
            let uncorrected = subnet.check(&subnet.up_down(&order, Rule::Uncorrected));
            assert_eq!(uncorrected.lost_routes, 0, "seed {seed}, {order:?}");
            cyclic += usize::from(!uncorrected.cycle.is_empty());
        }
    }
    assert!(cyclic > 0);
}

#[test]
fn a_leaf_spine_uses_every_spine_evenly() {
    let cables: Vec<_> = (0..4).flat_map(|leaf| (4..8).map(move |spine| (leaf, spine))).collect();
    let subnet = Subnet::parse(&discovery(&[4, 4, 4, 4, 0, 0, 0, 0], &cables).replace("lmc 2", "lmc 0")).unwrap();
    let (_, _, verdict) = subnet.route(Rule::Forced);
    assert!(verdict.is_sound() && verdict.max_load == 4 * 12 / 4, "{verdict:?}");
}

#[test]
fn the_checker_names_the_cycle_of_a_ring_and_counts_lost_routes() {
    let subnet = Subnet::parse(&discovery(&[1; 3], &[(0, 1), (1, 2), (2, 0)])).unwrap();
    let mut clockwise = subnet.up_down(&Order::BreadthFirst(0), Rule::Forced);
    for (switch, port) in [(0, 1), (1, 2), (2, 2)] {
        let others = subnet.hosts.iter().filter(|host| host.switch != switch);
        others.flat_map(|host| host.lids.clone()).for_each(|lid| clockwise.set(switch, lid, port));
    }
    let Audit { lost_routes, cycle, mean_hops, max_load, .. } = subnet.check(&clockwise);
    assert_eq!((lost_routes, mean_hops, max_load), (0, 1.5, 3));
    assert_eq!(cycle, [("sw #0".into(), 1), ("sw #1".into(), 2), ("sw #2".into(), 2)]);
    clockwise.set(0, 5, 1);
    assert_eq!(subnet.check(&clockwise).lost_routes, 2);
}

#[test]
fn a_cycle_that_only_switches_close_is_named_apart() {
    let subnet = Subnet::parse(&discovery(&[1, 1, 0, 0, 0], &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])).unwrap();
    let verdict = subnet.route(Rule::Unrestricted).2;
    assert_eq!((verdict.is_sound(), verdict.switch_cycle.len()), (true, 5));
}

#[test]
fn each_entry_of_a_dump_names_its_port() {
    let subnet = Subnet::parse(&discovery(&[1], &[])).unwrap();
    let dump = subnet.route(Rule::Forced).1.dump(&subnet);
    let entries: Vec<_> = dump.lines().filter(|line| line.starts_with("0x")).skip(3).collect();
    assert_eq!(
        entries,
        ["0x0007 001 # portguid 0x0000000000001001: ''", "0x0384 000 # portguid 0x0000000000000001: ''"]
    );
}

#[test]
fn a_host_that_has_no_lid_yet_takes_the_lmc_of_the_others() {
    let mut subnet = Subnet::parse(&discovery(&[3], &[]).replace("lid 8 lmc 2", "lid 0 lmc 0")).unwrap();
    assert_eq!((subnet.mend_lids(), subnet.lmc()), (Ok(1), Some(2)));
}

#[test]
fn tables_come_back_from_their_dump() {
    let subnet = random_subnet(3);
    let (_, tables, _) = subnet.route(Rule::Forced);
    assert_eq!(Lfts::parse(&subnet, &tables.dump(&subnet).replace('\n', "\r\n")), Ok(tables));
    let pasted = subnet.route(Rule::Forced).1.dump(&subnet).replace(' ', "\u{a0}").replace('\n', "\r");
    let with_multicast = pasted + "Multicast mlids [0xc000-0xc3ff] of switch Lid 9\n0xc000  x  x\n";
    assert_eq!(Lfts::parse(&subnet, &with_multicast), Ok(subnet.route(Rule::Forced).1));
    assert!(Lfts::parse(&subnet, "Unicast lids [0-9] of switch guid 0xabc ('')").is_err());
}

#[test]
fn a_terminals_log_reads_as_the_clean_file() {
    let clean = discovery(&[1, 2], &[(0, 1), (1, 1)]);
    let log = format!("\u{feff}$ ibnetdiscover\r\n{}[root@head ~]# ", clean.replace('\t', "").replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", Subnet::parse(&log).unwrap()), format!("{:?}", Subnet::parse(&clean).unwrap()));
}

#[test]
fn only_lids_that_are_missing_or_clash_are_reassigned() {
    let text = discovery(&[4], &[]).replace("lid 8 lmc", "lid 6 lmc").replace("lid 12 lmc", "lid 65535 lmc");
    let mut subnet = Subnet::parse(&text).unwrap();
    assert_eq!(subnet.mend_lids(), Ok(2));
    assert_eq!(subnet.hosts.iter().map(|host| host.lids.clone()).collect::<Vec<_>>(), [4..8, 8..12, 12..16, 16..20]);
}

#[test]
fn what_cannot_be_routed_is_refused_with_its_cause() {
    let whole = discovery(&[1, 1], &[(0, 1)]);
    for (text, cause) in [
        (discovery(&[1, 1], &[]), "no cables lead from switch \"sw #0\" to switch \"sw #1\""),
        (String::new(), "it has no switch"),
        (discovery(&[0], &[]), "it has no cable"),
        (discovery(&[200, 200], &[(0, 1)]).replace("lmc 2", "lmc 7"), "the ports need 51202 LIDs"),
        (whole.replacen("[1]\t\"S", "[7]\t\"S", 1), "line 2: \"S-0000000000000002\" does not list this cable"),
        (whole.replacen("[1]\t\"S", "[255]\t\"S", 1), "line 2: expected a port"),
    ] {
        let error = Subnet::parse(&text).and_then(|mut subnet| subnet.mend_lids()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
