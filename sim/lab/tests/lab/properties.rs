//! What holds under the defaults in any fabric. `WEIR_FUZZ=10` tries ten times as many.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_fabric::{Ending, Fabric};

use super::*;

const GBPS: [u32; 8] = [10, 25, 40, 50, 100, 200, 400, 800];
const ALGORITHMS: [&str; 6] = ["none", "dcqcn", "encc", "dart", "timely", "hpcc"];
const VERBS: [&str; 3] = ["write", "send", "read"];

fn cases(count: u64) -> impl Iterator<Item = Pcg64> {
    let times = std::env::var("WEIR_FUZZ").map_or(1, |times| times.parse().unwrap());
    (0..count * times).map(Pcg64::seed_from_u64)
}

fn pick<T: Copy>(random: &mut Pcg64, items: &[T]) -> T {
    *items.choose(random).unwrap()
}

/// A scenario without traffic, and its hosts in any order.
fn fabric(random: &mut Pcg64) -> (String, Vec<u32>) {
    let [few, some] = [1..=3, 3..=6].map(|range| random.random_range(range));
    let (shape, hosts) = match random.random_range(0..7) {
        0 => (format!("kind = 'star', hosts = {}", 2 * some), 2 * some),
        1 => (format!("kind = 'dumbbell', hosts_per_side = {some}"), 2 * some),
        2 => (format!("kind = 'leaf-spine', leaves = {some}, hosts_per_leaf = {few}, spines = {few}"), some * few),
        3 => ("kind = 'fat-tree', k = 4".into(), 16),
        4 => (format!("kind = 'torus', dimensions = [{}], hosts_per_switch = {few}", some + 2), (some + 2) * few),
        5 => (format!("kind = 'torus', dimensions = [{some}, 4], hosts_per_switch = 1"), 4 * some),
        _ => {
            let seed = random.random::<u16>();
            (
                format!("kind = 'irregular', switches = {}, degree = 3, hosts_per_switch = 1, seed = {seed}", 2 * some),
                2 * some,
            )
        }
    };
    let mut link = |prefix| {
        format!(
            ", {prefix}rate = '{}G', {prefix}delay = '{}ns'",
            pick(random, &GBPS),
            pick(random, &[50, 333, 1000, 4000])
        )
    };
    let links = link("") + &if shape.contains("star") { String::new() } else { link("uplink_") };
    let (seed, mtu) = (random.random::<u16>(), pick(random, &[256, 512, 1000, 1024, 2048, 4096]));
    let mut hosts: Vec<_> = (0..hosts).collect();
    hosts.shuffle(random);
    (format!("seed = {seed}\ntransport.mtu = {mtu}\ntopology = {{ {shape}{links} }}\n"), hosts)
}

/// An incast, and a flow from each host to another, under any algorithm. Half of the buffers are small, so that they pause.
fn busy_fabric(random: &mut Pcg64) -> String {
    let ((mut text, hosts), algorithm) = (fabric(random), pick(random, &ALGORITHMS));
    let verbs = if matches!(algorithm, "timely" | "hpcc") { &VERBS[..2] } else { &VERBS };
    text += &format!("cc = '{algorithm}'\nflows = [\n");
    let ring = hosts.iter().zip(hosts.iter().cycle().skip(1));
    for (from, to) in ring.chain(hosts[1..].iter().map(|from| (from, &hosts[0]))) {
        let (size, verb) = (random.random_range(1..500_000), pick(random, verbs));
        text += &format!("{{ from = {from}, to = {to}, size = {size}, verb = '{verb}' }},");
    }
    text += "]\n";
    let has_room =
        |text: &String| Scenario::parse("any.toml".as_ref(), &format!("version = 1\n{text}"), &sets("")).is_ok();
    let mut sized = ["512KiB", "2MiB", "8MiB"].into_iter().map(|size| format!("{text}switch.buffer = '{size}'\n"));
    random.random::<bool>().then(|| sized.find(has_room)).flatten().unwrap_or(text)
}

#[test]
fn a_lone_flow_takes_its_standalone_time() {
    for mut random in cases(500) {
        let (fabric, hosts) = fabric(&mut random);
        let (size, verb) = (2f64.powf(random.random_range(0.0..21.0)) as u64, pick(&mut random, &VERBS));
        let fetch = pick(&mut random, &["0", "0", "0", "1us"]);
        let text = format!(
            "{fabric}cc = 'none'\ntransport.fetch_latency = '{fetch}'\nflows = [{{ from = {}, to = {}, size = {size}, verb = '{verb}' }}]",
            hosts[0], hosts[1]
        );
        let scenario = scenario(&text, "");
        let taken = Fabric::new(scenario.plan()).run().flows[0].finish.unwrap();
        let slowdown = taken.0 as f64 / 1000.0 / scenario.plan().standalone_ns(0) as f64;
        assert!((slowdown - 1.0).abs() <= 0.01, "{slowdown} in\n{text}");
    }
}

#[test]
fn nothing_deadlocks_and_only_a_loss_causes_a_timeout() {
    let (mut paused, mut dropped) = (0, 0);
    for mut random in cases(150) {
        let text = busy_fabric(&mut random);
        let has_pfc = random.random_ratio(3, 4);
        let outcome = Fabric::new(scenario(&text, &format!("switch.pfc={has_pfc}")).plan()).run();
        let counters = &outcome.counters;
        assert_eq!(outcome.ending, Ending::Completed, "PFC {has_pfc} in\n{text}");
        assert!(!has_pfc || counters.drops() == 0, "{counters:?} in\n{text}");
        assert!(counters.drops() > 0 || counters.timeouts + counters.retransmissions == 0, "{counters:?} in\n{text}");
        (paused, dropped) = (paused + u32::from(counters.pause_frames > 0), dropped + u32::from(counters.drops() > 0));
    }
    assert!(paused >= 15 && dropped >= 5, "{paused} runs paused and {dropped} dropped");
}

#[test]
fn no_loss_is_waited_out_for_ever() {
    let mut timeouts = 0;
    for mut random in cases(40) {
        let (text, has_pfc) = (busy_fabric(&mut random), random.random::<bool>());
        let kind = pick(&mut random, &["go-back-n", "selective-repeat"]);
        let changes = format!("switch.pfc={has_pfc} recovery.kind={kind} faults.0.kind=loss faults.0.probability=0.2%");
        let outcome = Fabric::new(scenario(&text, &changes).plan()).run();
        assert_eq!(outcome.ending, Ending::Completed, "{changes} in\n{text}");
        timeouts += outcome.counters.timeouts;
    }
    assert!(timeouts > 40, "{timeouts}");
}

#[test]
fn a_fault_that_takes_nothing_changes_nothing() {
    for mut random in cases(40) {
        let text = busy_fabric(&mut random);
        let pfc = format!("switch.pfc={}", random.random_ratio(3, 4));
        let run = |fault: &str| {
            let outcome = Fabric::new(scenario(&text, &format!("{pfc} {fault}")).plan()).run();
            format!("{:?} {:?}", outcome.flows, outcome.counters)
        };
        let (plain, (kind, key)) =
            (run(""), pick(&mut random, &[("loss", "probability"), ("corruption", "bit_error_rate")]));
        for probability in ["0", "1e-15"] {
            assert!(
                run(&format!("faults.0.kind={kind} faults.0.{key}={probability}")) == plain,
                "{kind} {probability}, {pfc} in\n{text}"
            );
        }
    }
}

#[test]
fn the_resolved_scenario_gives_the_same_bytes() {
    for mut random in cases(30) {
        let text = busy_fabric(&mut random);
        let changes = pick(
            &mut random,
            &[
                "",
                "",
                "switch.pfc=false",
                "switch.pfc=false recovery.kind=selective-repeat",
                "dcqcn.variant=paper",
                "switch.kmin=30KB",
            ],
        );
        let first = scenario(&text, changes);
        let again = Scenario::parse("any.toml".as_ref(), first.resolved(), &sets("")).unwrap();
        assert_eq!(again.resolved(), first.resolved());
        assert_eq!(again.warnings(), first.warnings());
        for file in ["flows.csv", "summary.json"] {
            assert!(output(&again, file) == output(&first, file), "{file} of\n{}", first.resolved());
        }
    }
}
