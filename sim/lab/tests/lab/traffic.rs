//! Scenarios' topologies and generated traffic.

use weir_fabric::{Ending, Fabric, Flow, RoundTrip, Verb};

use super::*;

const LINK: &str = r#"rate = "100G", delay = "1us""#;
const STAR: &str = r#"kind = "star", hosts = 8, rate = "100G", delay = "1us""#;

/// The text of a scenario, from the keys of its topology and of each generator.
fn scenario(topology: &str, traffic: &[&str]) -> String {
    format!("version = 1\ntopology = {{ {topology} }}\ntraffic = [{{ {} }}]", traffic.join(" }, { "))
}

fn parse(text: &str, changes: &str) -> Result<Scenario, String> {
    Scenario::parse("test.toml".as_ref(), text, &sets(changes)).map_err(|error| error.to_string())
}

/// The flows of generators on a star of eight hosts.
fn flows(traffic: &[&str]) -> Vec<Flow> {
    parse(&scenario(STAR, traffic), "").unwrap().plan().setup().flows.clone()
}

/// Who sends how much to whom, and when.
fn demands(flows: &[Flow]) -> Vec<(u32, u32, u64, Time)> {
    flows.iter().map(|flow| (flow.from.0, flow.to.0, flow.size.0, flow.start)).collect()
}

fn completes(scenario: &Scenario) -> bool {
    let folder = tempfile::tempdir().unwrap();
    weir_lab::run(scenario, &Options::new(folder.path())).unwrap().failures().is_empty()
}

#[test]
fn every_kind_of_topology_carries_all_to_all_traffic() {
    for (keys, hosts, switches) in [
        (r#"kind = "dumbbell", hosts_per_side = 3, uplink_rate = "40G""#, 6, 2),
        (r#"kind = "fat-tree", k = 4"#, 16, 20),
        (r#"kind = "fat-tree", k = 4, hosts_per_leaf = 3, cores = 2, core_rate = "400G""#, 24, 18),
        (r#"kind = "torus", dimensions = [3, 4], hosts_per_switch = 1"#, 12, 12),
        (r#"kind = "irregular", switches = 9, hosts_per_switch = 2, degree = 3, seed = 4"#, 18, 9),
    ] {
        let scenario =
            parse(&scenario(&format!("{keys}, {LINK}"), &[r#"kind = "all-to-all", size = 3000"#]), "").unwrap();
        let Setup { topology, flows, .. } = scenario.plan().setup();
        assert!(topology.hosts().eq((0..hosts).map(NodeId)) && topology.switches().count() == switches, "{keys}");
        assert!(flows.len() as u32 == hosts * (hosts - 1) && completes(&scenario), "{keys}");
    }
}

#[test]
fn the_large_built_in_scenarios_have_their_hosts_and_load() {
    // Each is cut to 5,000 flows or so.
    for (name, hosts, flows_per_ms, us) in [
        ("websearch-32", 32, 32.0 * 0.5 * 12.5e6 / 1_711_250.0, 40_000),
        ("hadoop-320", 320, 320.0 * 0.3 * 12.5e6 / 120_421.0, 500),
        ("fat-tree-8192", 8192, 8192.0 * 0.3 * 12.5e6 / 120_421.0, 20),
    ] {
        let scenario = load(name, &sets(&format!("traffic.0.duration={us}us"))).unwrap();
        let Setup { topology, flows, .. } = scenario.plan().setup();
        assert!(topology.hosts().count() == hosts && scenario.warnings().is_empty(), "{name}");
        assert!((flows.len() as f64 / (flows_per_ms * f64::from(us) / 1000.0) - 1.0).abs() < 0.05, "{name}");
    }
}

#[test]
fn the_final_seed_decides_the_flows_and_the_algorithm_does_not() {
    let flows = |changes: &str, seed, cc: &str| {
        let mut overrides = sets(changes);
        (overrides.seed, overrides.cc) = (seed, Some(cc.parse().unwrap()));
        demands(&setup("websearch-32", &overrides).flows)
    };
    assert_eq!(flows("seed=3", Some(2), "none"), flows("seed=2 framing=ns3 priority=1", None, "dcqcn"));
    assert_ne!(flows("", Some(2), "dcqcn"), flows("", None, "dcqcn"));
}

#[test]
fn generators_take_their_hosts_times_and_the_keys_of_flows() {
    let incast =
        r#"kind = "incast", from = "1-2", to = 0, size = 9, start = "1us", rounds = 2, period = "5us", rate = "1G""#;
    let flows = flows(&[incast, r#"kind = "permutation", hosts = [7, 5], size = 8, priority = 1"#]);
    let mut demands = demands(&flows);
    demands[..4].sort();
    let [early, late] = [1, 6].map(Time::us);
    assert_eq!(demands[..4], [(1, 0, 9, early), (1, 0, 9, late), (2, 0, 9, early), (2, 0, 9, late)]);
    assert_eq!(demands[4..], [(7, 5, 8, Time(0)), (5, 7, 8, Time(0))]);
    assert_eq!((flows[3].control, flows[3].priority), (Control::Fixed(Rate::gbps(1)), 3));
    assert_eq!((flows[4].control, flows[4].priority), (setup("demo", &sets("")).control("dcqcn").unwrap(), 1));
}

#[test]
fn a_load_may_be_a_percentage() {
    let poisson = |load| flows(&[&format!(r#"kind = "poisson", size = "1KB", duration = "10us", load = {load}"#)]);
    assert_eq!(poisson("\"57.7 %\""), poisson("0.577"));
}

#[test]
fn files_are_found_beside_the_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let traffic = [
        r#"kind = "file", path = "flows.txt""#,
        r#"kind = "file", path = "flows.txt", start = "1us", priority = 2"#,
        r#"kind = "poisson", sizes = "sizes.txt", load = 0.5, duration = "20us""#,
    ];
    for (name, text) in [
        ("test.toml", scenario(r#"kind = "file", path = "net.txt""#, &traffic).as_str()),
        ("net.txt", "3 1 2\n0\n0 1 25Gbps 1us 0\n0 2 25Gbps 1us 0\n0 3 25Gbps 1us 0\n"),
        ("flows.txt", "2\n1 2 4 100 7 2.0\n2 1 5 200 8 2.5\n"),
        ("sizes.txt", "500 0\n600 1\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let scenario = load(folder.path().join("test.toml"), &Overrides::default()).unwrap();
    assert!(matches!(scenario.warnings(), [warning] if warning.contains("net.txt: it declares 2 links")));
    let (replayed, drawn) = scenario.plan().setup().flows.split_at(4);
    let replayed: Vec<_> = replayed.iter().map(|flow| (flow.size.0, flow.priority, flow.start.0 / 1_000_000)).collect();
    assert_eq!(replayed, [(7, 4, 2_000_000), (8, 5, 2_500_000), (7, 2, 1), (8, 2, 500_001)]);
    assert!(drawn.len() > 50 && drawn.iter().all(|flow| (500..600).contains(&flow.size.0)));
}

#[test]
fn ports_of_one_rate_can_have_their_own_marking() {
    let changes = "traffic.0.duration=1us switch.kmin=1KB switch.pmax=0.5 switch.curves=[{rate='400G',kmin='1.6MB'}]";
    let scenario = load("hadoop-320", &sets(changes)).unwrap();
    let ports = &scenario.plan().switch(NodeId(320)).unwrap().ports;
    let curve = |port: usize| (ports[port].ecn.kmin.0, ports[port].ecn.kmax.0, ports[port].ecn.pmax);
    assert_eq!([curve(15), curve(16)], [(1000, 1_600_000, 32_768), (1_600_000, 6_400_000, 32_768)]);
}

#[test]
fn switches_of_one_tier_can_have_their_own_marking() {
    let text = scenario(&format!(r#"kind = "fat-tree", k = 2, {LINK}"#), &[r#"kind = "incast", size = 1"#]);
    let scenario = parse(&text, "switch.kmin=1KB switch.curves=[{tier=1,kmin='2KB'}]").unwrap();
    let kmin = |switch| scenario.plan().switch(NodeId(switch)).unwrap().ports[0].ecn.kmin.0;
    assert_eq!([2, 3, 4, 5, 6].map(kmin), [1000, 1000, 2000, 2000, 1000]);
}

#[test]
fn the_transports_keys_reach_the_setup_and_a_group_overrides_the_defaults() {
    let text = scenario(STAR, &[r#"kind = "permutation", size = 5000, verb = "READ", window_follows_rate = false"#]);
    let changes = "flows=[{from=0,to=1,size=5000,count=3,qp=1}] verb=send window_follows_rate=true \
                   transport.ack_every=4 transport.ack_delay=3us transport.retries=unlimited";
    let scenario = parse(&text, changes).unwrap();
    let Setup { flows, ack_every, ack_delay, retries, .. } = scenario.plan().setup();
    assert_eq!((*ack_every, *ack_delay, *retries), (4, Time::us(3), None));
    let keys = |flow: &Flow| (flow.verb, flow.qp, flow.window_follows_rate);
    assert_eq!([keys(&flows[2]), keys(&flows[3])], [(Verb::Send, Some(1), true), (Verb::Read, None, false)]);
    assert!(scenario.plan().qps(NodeId(0)).len() == 3 && completes(&scenario));
    let setup = setup("incast", &sets("transport.retries=2 transport.round_trip=longest"));
    assert_eq!((setup.retries, setup.round_trip), (Some(2), RoundTrip::Longest));
}

#[test]
fn an_all_reduce_takes_as_long_as_its_steps_in_a_row() {
    let scenario = parse(&scenario(STAR, &[r#"kind = "ring-all-reduce", size = 800"#]), "").unwrap();
    let outcome = Fabric::new(scenario.plan()).run();
    // Each of 14 steps crosses two links of 1 us, and the last one's ACK comes back.
    let finish = outcome.flows.iter().map(|flow| flow.finish.unwrap()).max().unwrap();
    assert!((Time::us(30)..Time::us(31)).contains(&finish), "{finish}");
    assert!(completes(&load("all-reduce", &sets("traffic.0.size=1MB")).unwrap()));
}

#[test]
fn background_flows_run_until_the_others_are_done() {
    let scenario = load("mix", &Overrides::default()).unwrap();
    let outcome = Fabric::new(scenario.plan()).run();
    let flows = &scenario.plan().setup().flows;
    assert_eq!(flows.iter().filter(|flow| flow.background).count(), 4);
    assert!(flows.iter().zip(&outcome.flows).all(|(flow, outcome)| outcome.finish.is_none() == flow.background));
    assert!(scenario.warnings().is_empty() && completes(&scenario));
}

#[test]
fn the_ring_deadlocks_on_all_its_links_unless_congestion_is_controlled() {
    let outcome = Fabric::new(load("ring-deadlock", &Overrides::default()).unwrap().plan()).run();
    assert_eq!((outcome.ending, outcome.deadlock.unwrap().links.len()), (Ending::Deadlocked, 5));
    assert!(completes(&load("ring-deadlock", &sets("cc=dcqcn")).unwrap()));
}

#[test]
fn a_bad_topology_is_refused_with_its_cause() {
    for (keys, cause) in [
        (r#"kind = "mesh""#, "fat-tree, torus"),
        (r#"kind = "star""#, "topology: it needs `hosts`"),
        (r#"kind = "star", hosts = 2, k = 4"#, "`k` does not apply"),
        (r#"kind = "dumbbell", hosts_per_side = 0"#, "without hosts"),
        (r#"kind = "fat-tree", k = 5"#, "must be even"),
        (r#"kind = "fat-tree", k = 64"#, "at most 49151 nodes"),
        (r#"kind = "fat-tree", k = 4, cores = 3"#, "multiple"),
        (r#"kind = "fat-tree", k = 4, spines_per_pod = 0"#, "needs spines"),
        (r#"kind = "fat-tree", pods = 4"#, "`k` or `leaves_per_pod`"),
        (r#"kind = "torus", dimensions = [], hosts_per_switch = 1"#, "needs a dimension"),
        (r#"kind = "torus", dimensions = [4, 0], hosts_per_switch = 1"#, "count of 0"),
        (r#"kind = "irregular", switches = 4, hosts_per_switch = 1, degree = 1"#, "too low"),
        (r#"kind = "irregular", switches = 4, hosts_per_switch = 1, degree = 4"#, "less than"),
        (r#"kind = "file", path = "absent.txt""#, "absent.txt"),
    ] {
        assert_refused(parse(&scenario(&format!("{keys}, {LINK}"), &[r#"kind = "incast", size = 1"#]), ""), cause);
    }
}

#[test]
fn bad_traffic_is_refused_with_its_cause() {
    for (keys, cause) in [
        ("size = 1", "traffic.0: it needs `kind`"),
        (r#"kind = "incast""#, "it needs `size`"),
        (r#"kind = "incast", size = 1, load = 0.5"#, "`load` does not apply"),
        (r#"kind = "incast", size = 1, fan_in = 8"#, "from 1 to the 7 senders"),
        (r#"kind = "incast", size = 1, from = 0"#, "only sender"),
        (r#"kind = "incast", size = 1, period = "1us""#, "needs `rounds`"),
        (r#"kind = "incast", size = 1, rounds = 0"#, "at least one round"),
        (r#"kind = "incast", size = 1, rounds = 4000000000"#, "at most 10000000 flows"),
        (r#"kind = "incast", size = 1, rounds = 1000, period = "100000s""#, "within four hours"),
        (r#"kind = "permutation", size = 1, hosts = 3"#, "two different hosts"),
        (r#"kind = "permutation", size = 1, hosts = "0-3,2""#, "host 2 is listed twice"),
        (r#"kind = "all-to-all", size = 1, to = "0-65535""#, "node 8 is a switch"),
        (r#"kind = "all-to-all", size = 1, to = 9"#, "no node 9"),
        (r#"kind = "ring-all-reduce", size = 1, from = "0-3""#, "takes `hosts`"),
        (r#"kind = "ring-all-reduce", size = 1, hosts = 3"#, "two different hosts"),
        (r#"kind = "ring-all-reduce", size = 1, verb = "read""#, "must write or send"),
        (r#"kind = "ring-all-reduce", size = 1, qp = 1"#, "its own QPs"),
        (r#"kind = "background""#, "needs a stop time"),
        (r#"kind = "poisson", load = 0.5, duration = "1ms""#, "either `sizes` or `size`"),
    ] {
        assert_refused(parse(&scenario(STAR, &[keys]), ""), cause);
    }
    for (change, cause) in [
        ("traffic.0.load=30", "write 30% as 0.3"),
        ("traffic.0.load=nan", "above 0"),
        ("traffic.0.load=high", "not a share"),
        ("traffic.0.load=1e-320", "no flows"),
        ("traffic.0.duration=0", "must not be 0"),
        ("traffic.0.duration=1000s", "at most 10000000 flows"),
        ("traffic.0.sizes=hadop", "neither a file nor one of websearch"),
        ("flows=[{kind='incast'}]", "belongs in [[traffic]]"),
        ("verb=atomic", "write, send, read"),
        ("transport.retries=-1", "neither a count nor"),
        ("switch.curves=[{tier=2}]", "from 0 to 1"),
        ("switch.curves=[{pmax=1}]", "`rate`, `tier` or both"),
        ("switch.curves=[{tier=1,rate='40G'}]", "no switch of tier 1 has a port of 40 Gb/s"),
        ("switch.curves=[{rate='40G'}]", "no switch has a port of 40 Gb/s"),
        ("switch.curves=[{rate='100G',kmin='2MB',kmax='1MB'}]", "switch.curves.0: kmin (2 MB) must be at most"),
    ] {
        assert_refused(load("websearch-32", &sets(change)), cause);
    }
}
