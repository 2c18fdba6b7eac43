//! TOML scenarios and the built-in ones.

use super::*;

fn read(text: &str) -> Result<Scenario, String> {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    fs::write(&file, text).unwrap();
    load(&file, &Overrides::default())
}

const CHAIN: &str = r#"
version = 1
window = "64KB"
[topology]
kind = "links"
hosts = 3
switches = 2
rate = "100G"
delay = "1 us"
links = [{ a = 0, b = 3 }, { a = 1, b = 3 }, { a = 3, b = 4, rate = "40G" }, { a = 4, b = 2 }]
[[flows]]
from = "0-2"
to = [0, 2]
size = 5000
[[flows]]
from = 1
to = 0
size = "1KiB"
count = 2
rate = "10Gbps"
start = "3us"
"#;

#[test]
fn the_small_built_in_scenarios_complete_with_marks_cnps_and_falling_rates_but_no_warning() {
    for name in ["demo", "incast", "leaf-spine-32"] {
        let (scenario, folder) = (load(name, &sets("rtl=none")).unwrap(), tempfile::tempdir().unwrap());
        let results = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap();
        assert!(scenario.warnings().is_empty() && results.failures().is_empty(), "{name}");
        let summary = results.summary();
        assert!(summary.completed == summary.flows && summary.drops == 0 && summary.marks > 0 && summary.cnps > 0);
        assert!(results.outcome().flows.iter().any(|flow| flow.lowest_rate < Rate::gbps(50)));
        assert!(name != "demo" || summary.duration_ns < 60_000);
    }
}

#[test]
fn a_group_of_flows_is_every_pair_but_a_host_and_itself() {
    let scenario = read(CHAIN).unwrap();
    let flows = &scenario.plan().setup().flows;
    let pairs: Vec<_> = flows.iter().map(|flow| (flow.from.0, flow.to.0)).collect();
    assert_eq!(pairs, [(0, 2), (1, 0), (1, 2), (2, 0), (1, 0), (1, 0)]);
    assert_eq!((scenario.plan().setup().control_name(flows[0].control), flows[0].window), ("dcqcn", Bytes(64_000)));
    assert_eq!(
        (flows[5].control, flows[5].start, flows[5].size),
        (Control::Fixed(Rate::gbps(10)), Time::us(3), Bytes(1024))
    );
    assert_eq!(scenario.plan().topology().ports(NodeId(4))[0].link.rate, Rate::gbps(40));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_results() {
    let windows = format!("\u{feff}{}", CHAIN.replace('\n', "\r\n"));
    assert_eq!(output(&read(&windows).unwrap(), "flows.csv"), output(&read(CHAIN).unwrap(), "flows.csv"));
}

#[test]
fn set_reaches_tables_arrays_and_registers() {
    let changes = "switch.buffer=3MiB flows.0.size=7 dcqcn.variant=paper dcqcn.rpg_ai_rate=9 transport.fetch_latency=0.5us..2us rtl=[4,1]";
    let setup = setup("demo", &sets(changes));
    assert_eq!((setup.switch.buffer, setup.flows[2].size), (Bytes(3 << 20), Bytes(7)));
    let dcqcn = dcqcn(&setup);
    assert_eq!((dcqcn.reaction.dcqcn_paper, dcqcn.additive_step, setup.notification.cnp_deferred), (1, Some(9), 1));
    assert_eq!((setup.fetch_latency, setup.external), (Time::ns(500)..=Time::us(2), vec![NodeId(1), NodeId(4)]));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (change, cause) in [
        ("version=2", "reads version 1"),
        ("switch.bufer=1MB", "bufer"),
        ("topology.spines=2", "spines"),
        ("dcqcn.rpg_ai=1", "rpg_ai_rate"),
        ("dcqcn.rpg_time_reset=5.5us", "in us"),
        ("dcqcn.dce_tcp_g=1024", "up to 1023"),
        ("dcqcn.rpg_gd=3", "10 or 11"),
        ("topology.delay=5", "1.5us"),
        ("topology.hosts=4000000000", "at most 49151 nodes"),
        ("switch.buffer=10KB", "headroom"),
        ("switch.kmin=1GB", "kmin (1 GB) must be at most kmax"),
        ("switch.pmax=20", "from 0 to 1"),
        ("transport.mtu=0", "MTU"),
        ("transport.fetch_latency=2us..1us", "must ascend"),
        ("nic.attach=inlne", "did you mean \"inline\""),
        ("nic.buffer=1MB", "nic.buffer=1MB: a buffer holds a power of two from 32KiB to 8MiB"),
        ("nic.attach=inline nic.hold_limit=1s", "from 32 us to 500 ms"),
        ("nic.attach=inline nic.hold_limit=40.5us", "a whole number of us"),
        ("nic.attach=inline nic.hold_threshold=1MiB", "less than the NIC's buffer"),
        ("nic.attach=inline transport.fetch_latency=1us", "fetch latency must be 0"),
        ("nic.attach=inline recovery.min_timeout=1ms", "adaptive timeout must be off"),
        ("nic.attach=inline rtl=none framing=ns3", "needs RoCE framing"),
        ("flows.2.size=1", "one of 1 items"),
        ("flows.0.to=4", "node 4 is a switch"),
        ("flows.0.to=9", "no node 9"),
        ("flows.0.from=0", "sends to itself"),
        ("flows.0.priority=6", "ACKs and CNPs"),
        ("flows.0.count=4000000000", "at most 10000000 flows"),
        ("flows.0.rate=200G", "up to its link's 100 Gb/s"),
        ("flows=[]", "no flows"),
        ("cc=fixed", "needs `rate`"),
        ("rate=1G", "needs cc"),
        ("cc=reno", "none, fixed, dcqcn"),
        ("rtl=7", "no node 7"),
        ("framing=ns3", "--rtl none"),
    ] {
        assert_refused(load("demo", &sets(change)), cause);
    }
    assert_refused(read(&CHAIN.replace("version = 1", "")), "version = 1");
    assert_refused(read(&CHAIN.replace("count", "cuont")), "line 19");
    assert_refused(read(&CHAIN.replace(", { a = 4, b = 2 }", "")), "no path leads from host 0 to host 2");
    assert_refused(load("dmeo", &Overrides::default()), "demo, incast");
}

#[test]
fn thresholds_that_let_pfc_fire_before_ecn_draw_a_warning_with_both_values() {
    let scenario = load("incast", &sets("switch.kmin=400KB switch.headroom=least")).unwrap();
    let expected =
        "PFC can fire before ECN: switch 17 pauses an input that holds 396.837 KB, but marks only above 400 KB";
    assert_eq!(scenario.warnings(), [expected]);
}

#[test]
fn the_in_line_cores_keys_are_resolved_and_idle_ones_draw_warnings() {
    let with = |changes| load("incast", &sets(&format!("switch.headroom=least {changes}"))).unwrap();
    let scenario = with("nic.attach=inline transport.timeout=1ms");
    for line in ["attach = \"inline\"", "buffer = \"1 MiB\"", "hold_limit = \"400 us\"", "obey_hold = false"] {
        assert!(scenario.resolved().lines().any(|its| its == line), "{}", scenario.resolved());
    }
    assert_eq!(scenario.warnings(), [""; 0]);
    assert_eq!(with("nic.attach=inline").warnings(), [""; 0]);
    for (changes, warning) in [
        ("nic.buffer=64KiB", "nic.buffer applies only with nic.attach = \"inline\""),
        ("nic.attach=inline nic.hold_threshold=4KB", "nic.hold_threshold needs nic.obey_hold"),
        (
            "nic.attach=inline nic.hold_limit=5ms transport.timeout=10ms",
            "nic.hold_limit (5 ms) is not under half of the timeout (10 ms)",
        ),
    ] {
        let scenario = with(changes);
        assert!(matches!(scenario.warnings(), [only] if only.starts_with(warning)), "{:?}", scenario.warnings());
    }
    let announced = load("staggered", &sets("nic.attach=inline")).unwrap();
    assert!(announced.warnings().iter().any(|it| it.starts_with("no incast is announced")));
}

#[test]
fn a_run_without_marks_or_pauses_shows_its_queue_beside_the_thresholds() {
    let (scenario, folder) =
        (load("incast", &sets("flows.0.size=4KB switch.headroom=least")).unwrap(), tempfile::tempdir().unwrap());
    let results = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap();
    assert_eq!((results.summary().marks, results.summary().pause_frames), (0, 0));
    let peak = format!("Peak queue  {}", Bytes(results.summary().peak_queue_bytes));
    for part in [&peak, "above 100 KB, and all above 400 KB", "PFC pauses an input that holds 396.837 KB"] {
        assert!(results.to_string().contains(part), "{results}");
    }
}

#[test]
fn the_seed_alone_decides_the_results() {
    let flows = |seed: &str| output(&load("leaf-spine-32", &sets(seed)).unwrap(), "flows.csv");
    assert_eq!(flows("seed=5"), flows("seed=5"));
    assert_ne!(flows("seed=5"), flows("seed=6"));
}

#[test]
fn a_rate_beside_a_chosen_algorithm_draws_a_warning_unless_that_is_fixed() {
    for (cc, warns) in [("dcqcn", true), ("none", true), ("fixed", false)] {
        let mut overrides = sets("rate=10G");
        overrides.cc = Some(cc.parse().unwrap());
        let scenario = load("demo", &overrides).unwrap();
        assert_eq!(scenario.warnings().iter().any(|warning| warning.contains("only to flows under")), warns, "{cc}");
    }
}

#[test]
fn the_resolved_scenario_gives_the_same_flows_without_a_flag() {
    for (changes, cc) in [
        ("cc=none", "dcqcn"),
        ("cc=fixed rate=10G dcqcn.variant=paper", "dart"),
        ("switch.pfc=false switch.buffer=1MiB hpcc.eta=0.9", "hpcc"),
        ("flows.0.cc=fixed rate=5G", "timely"),
        ("nic.attach=inline nic.obey_hold=true switch.pfc=false switch.buffer=1MiB", "dcqcn"),
    ] {
        let mut overrides = sets(&format!("flows.0.size=200KB {changes}"));
        (overrides.cc, overrides.seed) = (Some(cc.parse().unwrap()), Some(u64::MAX));
        let scenario = load("incast", &overrides).unwrap();
        let again = read(scenario.resolved()).unwrap();
        assert_eq!(output(&again, "flows.csv"), output(&scenario, "flows.csv"), "{}", scenario.resolved());
        assert_eq!(again.resolved(), scenario.resolved());
    }
}
