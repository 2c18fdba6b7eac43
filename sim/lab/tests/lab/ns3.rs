//! ns-3's files.

use weir_fabric::{Marking, Recovery, RoundTrip};
use weir_model::switch::Ecn;

use super::*;

const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/ns3/config.txt");

/// The sample, with each file's name and text passed through `edit`.
fn edited(edit: impl Fn(&str, String) -> String) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    for name in ["config.txt", "topology.txt", "flows.txt"] {
        let text = fs::read_to_string(Path::new(CONFIG).with_file_name(name)).unwrap();
        fs::write(folder.path().join(name), edit(name, text)).unwrap();
    }
    load(folder.path().join("config.txt"), &Overrides::default())
}

fn replaced(from: &str, to: &str) -> Result<Scenario, String> {
    edited(|_, text| text.replace(from, to))
}

#[test]
fn settings_become_the_nics_and_the_switchs() {
    let setup = setup(CONFIG, &Overrides::default());
    let (Dcqcn { reaction: dcqcn, additive_step, hyper_step, .. }, Setup { switch, stop, topology, .. }) =
        (dcqcn(&setup), setup);
    let timers = [dcqcn.dce_tcp_rtt, dcqcn.rate_reduce_monitor_period, dcqcn.rpg_time_reset];
    assert_eq!((timers, dcqcn.dce_tcp_g, dcqcn.rpg_threshold, dcqcn.rpg_byte_reset), ([2, 8, 100], 960, 3, 0));
    assert_eq!([additive_step.unwrap(), hyper_step.unwrap(), dcqcn.rpg_min_rate], [10, 100, 500]);
    let curve = |gbps, kmin: u64, pmax| (Rate::gbps(gbps), Ecn::new(Bytes(kmin), Bytes(4 * kmin), pmax).unwrap());
    assert_eq!(switch.marking, Marking::ByRate(vec![curve(25, 20_000, 0.25), curve(100, 80_000, 0.5)]));
    assert_eq!((switch.buffer, stop), (Bytes(8 << 20), Time::us(2_100_000)));
    assert!(topology.ports(NodeId(0)).iter().all(|port| port.link.delay == Time::us(1)));
}

#[test]
fn fct_txt_has_ns3s_addresses_ports_rounding_and_standalone_time() {
    let fct = output(&load(CONFIG, &sets("framing=ns3")).unwrap(), "fct.txt");
    // The double nearest to 2.01 is below it. The packet and its ACK take 4 us and 83 + 335 + 19 + 4 ns;
    // the formula gives 4000 + 80 + 320 ns, and 1048 bytes at 25 Gb/s.
    assert_eq!(fct.lines().last(), Some("0b000101 0b000301 10001 200 1000 2009999999 4441 4735"));
}

#[test]
fn files_as_users_have_them_give_the_same_results() {
    let flows = |scenario: Result<Scenario, String>| output(&scenario.unwrap(), "flows.csv");
    let clean = flows(edited(|_, text| text));
    assert_eq!(flows(edited(|_, text| format!("\u{feff}{}", text.replace('\n', " \r\n")))), clean);
    assert_eq!(flows(edited(|_, text| text.replace(['\n', ' '], "\t"))), clean);
    assert_eq!(flows(edited(|_, text| text + "\nThe first line is the count\n")), clean);
    let five_columns = |name: &str, text: String| match name {
        "flows.txt" => text.replace(" 100 ", " ").replace(" 200 ", " "),
        _ => text,
    };
    assert_eq!(flows(edited(five_columns)), clean);
}

#[test]
fn what_is_skipped_draws_a_warning() {
    for (from, to, warning) in [
        ("2.01\n", "2.01\n9 9 3 100 1 3\n", "declares 3 flows, so those from line 5 on are ignored"),
        ("HAS_WIN 0", "HAS_WIN 0\nENABLE_TRACE 1", "ENABLE_TRACE"),
        ("BUFFER_SIZE", "BUFER_SIZE", "\"BUFER_SIZE\" (line 19)"),
        ("BUFFER_SIZE", "# BUFFER_SIZE", "no comments, so BUFFER_SIZE takes effect"),
        ("L2_ACK_INTERVAL 1", "", "L2_ACK_INTERVAL is taken to be 1"),
        ("L2_ACK_INTERVAL 1", "L2_ACK_INTERVAL 4000", "after a flow's first 4000 bytes"),
        ("RP_TIMER 100", "RP_TIMER 100.5", "RP_TIMER is rounded down to 100 us"),
        ("HAS_WIN 0", "QLEN_MON_FILE q.txt", "QLEN_MON_FILE"),
        ("HAS_WIN 0", "USE_DYNAMIC_PFC_THRESHOLD 0", "always dynamic"),
        ("HAS_WIN 0", "DATA_RATE 40Gbps", "DATA_RATE"),
        ("HAS_WIN 0", "LB_MODE 0 LOAD 50 CONWEAVE_TX_EXPIRY_TIME 300", "ignored: LOAD, CONWEAVE_TX_EXPIRY_TIME"),
        ("2.01\n", "2.0\n", "flow 2 starts before the one above it"),
        ("1 3 4 200", "1 3 0 200", "flow 2 has priority 0"),
    ] {
        let scenario = replaced(from, to).unwrap();
        assert!(matches!(scenario.warnings(), [only] if only.contains(warning)), "{:?}", scenario.warnings());
    }
}

#[test]
fn what_would_change_the_result_is_refused_by_name() {
    for change in [
        "CC_MODE=2",
        "CC_MODE=10",
        "ERROR_RATE_PER_LINK=1.01",
        "L2_BACK_TO_ZERO=1",
        "L2_ACK_INTERVAL=0",
        "L2_ACK_INTERVAL=1000000",
        "SIMULATOR_STOP_TIME=soon",
        "RATE_BOUND=0",
        "LB_MODE=9",
        "RP_TIMER=0.5",
        "EWMA_GAIN=0.004",
        "RATE_AI=fast",
        "PAUSE_TIME=0",
        "NO_SUCH_KEY=1",
    ] {
        assert_refused(load(CONFIG, &sets(change)), change.split_once('=').unwrap().0);
    }
    assert_refused(load(CONFIG, &sets("CC_MODE=3")), "HAS_WIN must be 1");
    assert_refused(load(CONFIG, &sets("CC_MODE=3 HAS_WIN=1 U_TARGET=95")), "U_TARGET");
    for (from, to, cause) in [
        ("HAS_WIN 0", "LINK_DOWN 50 2 1", "LINK_DOWN: no link joins nodes 2 and 1"),
        ("CC_MODE 1", "CC_MODE", "expected its value"),
        ("1000ns 0", "1000ns 10", "line 4: expected an error rate from 0 to 1"),
        ("4 1 3", "4 1 4", "declares 4 links, but has 3"),
        ("0 3 25Gbps", "0 7 25Gbps", "line 5: there is no node 7"),
        ("0 3 25Gbps", "0 3 40Gbps", "PMAX_MAP must each have 40000000000"),
        ("300000 2\n", "3e5 2\n", "line 2: expected a size in bytes"),
        ("flows.txt", "absent.txt", "FLOW_FILE: absent.txt"),
    ] {
        assert_refused(replaced(from, to), cause);
    }
}

fn faults(scenario: Result<Scenario, String>) -> Vec<String> {
    scenario.unwrap().plan().setup().faults.iter().map(ToString::to_string).collect()
}

#[test]
fn a_links_error_rate_is_its_own_or_else_the_configs() {
    assert!(faults(replaced("HAS_WIN 0", "ERROR_RATE_PER_LINK 0.0000 LINK_DOWN 0 0 0")).is_empty());
    assert_eq!(faults(replaced("HAS_WIN 0", "ERROR_RATE_PER_LINK 1e-3")), ["loss of 0.1% of packets on every link"]);
    assert_eq!(faults(replaced("1000ns 0", "1000ns 0.07")), ["loss of 7% of packets on the link between 0 and 2"]);
    let mixed = edited(|_, text| {
        let parallel = text.replace("4 1 3", "4 1 4").replace("1000ns 0", "1000ns 0 2 0 100Gbps 1us 0.02");
        parallel.replace("HAS_WIN 0", "ERROR_RATE_PER_LINK 0.01")
    });
    let expected = [
        "loss of 1% of packets on the link between 0 and 1",
        "loss of 1% of packets on parallel link 0 between 0 and 2",
        "loss of 2% of packets on parallel link 1 between 2 and 0",
        "loss of 1% of packets on the link between 0 and 3",
    ];
    assert_eq!(faults(mixed), expected);
}

#[test]
fn link_down_counts_from_two_seconds_and_reroutes_at_once() {
    let scenario = edited(|name, text| match name {
        "topology.txt" => "6 3 6 0 4 5  0 1 100Gbps 1us 0  0 2 100Gbps 1us 0  4 3 100Gbps 1us 0  0 4 100Gbps 1us 0 \
                           0 5 100Gbps 1us 0  5 4 100Gbps 1us 0"
            .into(),
        _ => text.replace("HAS_WIN 0", "LINK_DOWN 10 4 0"),
    });
    let plan = scenario.as_ref().unwrap().plan();
    let outcome = weir_fabric::Fabric::new(plan).run();
    assert!(outcome.ending == weir_fabric::Ending::Completed && outcome.fault_losses[0] > 0, "{outcome:?}");
    let weir_fabric::Fault::Outage(outage) = plan.setup().faults[0] else { panic!("it is an outage") };
    assert_eq!((outage.down, outage.up, outage.reroute_after), (Time::us(2_000_010), None, Some(Time(0))));
}

#[test]
fn link_down_at_a_host_with_two_links_draws_a_warning() {
    let scenario = edited(|_, text| {
        let doubled = text.replace("4 1 3", "4 1 4").replace("1000ns 0", "1000ns 0 2 0 100Gbps 1us 0");
        doubled.replace("HAS_WIN 0", "LINK_DOWN 10 0 2")
    });
    assert!(matches!(scenario.unwrap().warnings(), [only] if only.contains("host 2 keeps each QP on its link")));
}

#[test]
fn a_window_is_the_largest_bandwidth_delay_product_or_the_flows_own() {
    assert_eq!(setup(CONFIG, &sets("HAS_WIN=1")).flows[0].window, Bytes(52_000));
    assert_eq!(setup(CONFIG, &sets("HAS_WIN=1 GLOBAL_T=0")).flows[0].window, Bytes(13_750));
    let follows = |changes| setup(CONFIG, &sets(changes)).flows[0].window_follows_rate;
    assert_eq!([follows("HAS_WIN=1"), follows("HAS_WIN=1 VAR_WIN=1 CC_MODE=7")], [false, true]);
    assert_eq!(setup(CONFIG, &sets("CC_MODE=3 HAS_WIN=1 GLOBAL_T=0")).round_trip, RoundTrip::OwnPath);
}

#[test]
fn cc_mode_names_the_algorithm_and_no_flow_gives_up() {
    for (mode, name) in [(0, "none"), (1, "dcqcn"), (3, "hpcc"), (7, "timely"), (8, "dctcp")] {
        let setup = setup(CONFIG, &sets(&format!("CC_MODE={mode} HAS_WIN=1")));
        assert_eq!((setup.control_name(setup.flows[2].control), setup.retries), (name, None));
    }
}

#[test]
fn each_key_of_hpcc_and_timely_is_one_of_their_parameters_which_set_overrides() {
    // A setup prints its algorithms' parameters.
    let parameters = |changes: &str| format!("{:?}", setup(CONFIG, &sets(&format!("HAS_WIN=1 {changes}"))));
    for (mode, theirs, ours) in [
        (3, "U_TARGET=0.8", "hpcc.eta=0.8"),
        (3, "MI_THRESH=2", "hpcc.max_stage=2"),
        (3, "RATE_AI=7Mb/s", "hpcc.rate_ai=7Mbps"),
        (3, "MIN_RATE=7Mb/s", "hpcc.min_rate=7Mbps"),
        (3, "FAST_REACT=0", "hpcc.fast_react=false"),
        (3, "VAR_WIN=1", "hpcc.window_follows_rate=true"),
        (3, "MULTI_RATE=0", "hpcc.per_hop=false"),
        (3, "SAMPLE_FEEDBACK=1", "hpcc.sample_feedback=true"),
        (3, "INT_MULTI=4", "hpcc.telemetry_scale=4"),
        (7, "RATE_AI=7Mb/s", "timely.rate_ai=7Mbps"),
        (7, "RATE_HAI=7Mb/s", "timely.rate_hai=7Mbps"),
        (7, "MIN_RATE=7Mb/s", "timely.min_rate=7Mbps"),
    ] {
        let [plain, theirs, ours] = ["", theirs, ours].map(|change| parameters(&format!("CC_MODE={mode} {change}")));
        assert!(theirs == ours && theirs != plain, "{theirs}\n{ours}");
    }
}

#[test]
fn only_algorithms_that_heed_marks_need_thresholds_for_every_rate() {
    let on_other_links = |mode| edited(|_, text| text.replace("25Gbps", "50Gbps").replace("HAS_WIN 0", mode));
    assert!(on_other_links("CC_MODE 3").unwrap().warnings().is_empty());
    assert_refused(on_other_links("CC_MODE 1"), "for the ports of 50 Gb/s");
    let added = "KMIN_MAP 1 50000000000 40 KMAX_MAP 1 50000000000 160 PMAX_MAP 1 50000000000 0.2";
    assert!(on_other_links(added).is_ok(), "a map that is given twice has the rates of both");
}

#[test]
fn hpcc_on_a_rate_that_ns3_cannot_encode_draws_a_warning() {
    let scenario = edited(|_, text| text.replace("25Gbps", "40Gbps").replace("HAS_WIN 0", "CC_MODE 3")).unwrap();
    assert!(matches!(scenario.warnings(), [only] if only.contains("no code for links of 40 Gb/s")));
}

#[test]
fn conweaves_run_outlasts_its_traffic_by_ten_seconds() {
    let scenario = replaced("SIMULATOR_STOP_TIME 2.1", "FLOWGEN_STOP_TIME 2.5").unwrap();
    assert_eq!(scenario.plan().setup().stop, Time::us(12_500_000));
}

#[test]
fn conweaves_keys_choose_pfc_and_selective_repeat() {
    let chosen = |changes| {
        let setup = setup(CONFIG, &sets(changes));
        (setup.switch.pfc, setup.recovery, setup.lossy.roce_adp_retrans_en)
    };
    assert_eq!(chosen("ENABLE_PFC=1 ENABLE_IRN=0"), (true, Recovery::GoBackN, 0));
    assert_eq!(chosen("ENABLE_PFC=0 ENABLE_IRN=0"), (false, Recovery::GoBackN, 1));
    assert_eq!(chosen("ENABLE_PFC=0 ENABLE_IRN=1"), (false, Recovery::SelectiveRepeat, 1));
    assert_eq!(chosen("ENABLE_PFC=1 ENABLE_IRN=1"), (true, Recovery::SelectiveRepeat, 0));
}

#[test]
fn a_key_with_an_equals_sign_is_refused() {
    assert_refused(replaced("CC_MODE ", "CC_MODE="), "write `CC_MODE 1`");
}

#[test]
fn another_algorithm_drops_the_configs_parameters_and_window() {
    let setup = setup(CONFIG, &sets("CC_MODE=3 HAS_WIN=1 VAR_WIN=1 cc=dcqcn switch.pfc=false"));
    let dcqcn = dcqcn(&setup);
    assert_eq!((dcqcn.additive_step, dcqcn.reaction.rpg_time_reset, setup.flows[0].window), (None, 300, Bytes(0)));
    assert!(!setup.switch.pfc);
}

#[test]
fn a_path_given_with_set_may_hold_spaces() {
    let (file, mut overrides) = (tempfile::Builder::new().prefix("my flows").tempfile().unwrap(), Overrides::default());
    fs::write(&file, "1\n3 1 3 100 77 2\n").unwrap();
    overrides.set.push(format!("FLOW_FILE={}", file.path().display()).parse().unwrap());
    assert_eq!(setup(CONFIG, &overrides).flows[0].size, Bytes(77));
}

#[test]
fn a_host_with_two_links_chooses_as_in_ns3() {
    let scenario = edited(|name, text| match name {
        "topology.txt" => {
            "4 2 4 2 3  0 2 100Gbps 1us 0  1 2 100Gbps 1us 0  0 3 100Gbps 2us 0  1 3 100Gbps 2us 0".into()
        }
        "flows.txt" => (0..8).fold("8".into(), |text, flow| format!("{text}\n0 1 3 100 1000 2.000{flow}")),
        _ => text,
    });
    let mut setup = scenario.unwrap().plan().setup().clone();
    setup.framing = weir_lab::Framing::Ns3;
    let plan = weir_fabric::Plan::new(setup).unwrap();
    let outcome = weir_fabric::Fabric::new(&plan).run();
    let ns = outcome.flows.iter().map(|flow| (flow.finish.unwrap() - flow.start.unwrap()).0 / 1000);
    // From ns-3. Each tells which way the packet went and which way its ACK.
    assert_eq!(ns.collect::<Vec<_>>(), [4174, 8174, 6174, 6174, 6174, 4174, 8174, 4174]);
}

#[test]
fn keys_and_units_may_be_written_as_people_do() {
    let meaning = |scenario: Result<Scenario, String>| format!("{:?}", scenario.unwrap().plan().setup());
    for (from, to) in [
        ("BUFFER_SIZE", "Buffer-Size"),
        ("TOPOLOGY_FILE", "topology_file"),
        ("HAS_WIN 0", "HAS_WIN No"),
        ("25000000000", "25GbE"),
        ("300000 2\n", "300KB 2s\n"),
        ("\n", "\r"),
    ] {
        assert_eq!(meaning(replaced(from, to)), meaning(edited(|_, text| text)), "{to}");
    }
    let changed = setup(CONFIG, &sets("buffer_size=2 SEED=5"));
    assert_eq!((changed.switch.buffer, changed.seed), (Bytes(2 << 20), 5));
}

#[test]
fn a_mistake_has_its_line_or_its_flag_and_the_nearest_key() {
    assert_refused(replaced("BUFFER_SIZE 8", "PAUSE_TIME 0"), "config.txt: line 19: PAUSE_TIME must be");
    assert_refused(replaced("1 3 4 200", "1 9 4 200"), "flows.txt: line 4: flow 2: there is no node 9");
    assert_refused(replaced("0 3 25Gbps", "0 3 25GB"), "topology.txt: line 5: \"25GB\" is not a rate: it may be bytes");
    assert_refused(load(CONFIG, &sets("PAUSE_TIME=0")), "config.txt: --set PAUSE_TIME must be");
    assert_refused(load(CONFIG, &sets("BUFER_SIZE=1")), "(did you mean \"BUFFER_SIZE\"?)");
    assert!(replaced("BUFFER", "BUFER").unwrap().warnings()[0].ends_with("(did you mean \"BUFFER_SIZE\"?)"));
}

#[test]
fn a_header_that_claims_a_billion_records_is_refused() {
    let with = |file: &str, text: &str| edited(|name, own| if name == file { text.into() } else { own });
    assert_refused(with("flows.txt", "1000000000\n"), "at most 10000000");
    assert_refused(with("topology.txt", "1000000000 1 3\n"), "at most 49151 nodes");
    assert_refused(with("topology.txt", "4 1 1000000000\n0"), "1000000000 links, but has 0");
    assert_refused(with("topology.txt", "4 1000000000 3\n0"), "ends where a switch's number is expected");
}

#[test]
fn the_forms_of_ns3_datacenter_and_astra_sim_are_read() {
    let meaning = |scenario: Result<Scenario, String>| format!("{:?}", scenario.unwrap().plan().setup());
    for (from, to) in [
        ("25Gbps", "25000000000"),
        ("25Gbps", "25000000000.0"),
        ("25000000000", "2.5e10"),
        ("500Mb/s", "500000000"),
        ("4 1 3", "4 1 1 3"),
        ("4 1 3", "4 1 1 3 100000000000 25000000000"),
        ("4 1 3\n", "4 1 3 "),
        ("HAS_WIN 0", "HAS_WIN 0 NIC_TOTAL_PAUSE_TIME 0"),
    ] {
        let changed = edited(|_, text| text.replace(from, to));
        assert!(changed.as_ref().unwrap().warnings().is_empty(), "{to}");
        assert_eq!(meaning(changed), meaning(edited(|_, text| text)), "{to}");
    }
    for never in ["SIMULATOR_STOP_TIME=4e13", "SIMULATOR_STOP_TIME=40000000000000.00", "SIMULATOR_STOP_TIME=5h"] {
        assert_eq!(setup(CONFIG, &sets(never)).stop, Setup::END_OF_TIME);
    }
    let uncontrolled = load(CONFIG, &sets("CC_MODE=12")).unwrap();
    let setup = uncontrolled.plan().setup();
    assert!(setup.control_name(setup.flows[0].control) == "none" && uncontrolled.warnings()[0].contains("ASTRA-sim"));
    assert!(load(CONFIG, &sets("CC_MODE=7 RATE_AI=50")).unwrap().warnings()[0].contains("50 bits a second"));
    assert_refused(replaced("25Gbps", "25"), "line 5: ");
}

#[test]
fn parallel_links_all_carry_traffic_in_ns3s_framing() {
    // Each link has its own delay, so a flow's time tells which way its packet and its ACK went.
    let links = [1, 10, 100, 1000].map(|us| format!("2 3 100Gbps {us}us 0")).join(" ");
    let scenario = edited(|name, text| match name {
        "topology.txt" => format!("4 2 6\n2 3\n0 2 100Gbps 1ns 0 1 3 100Gbps 1ns 0 {links}"),
        "flows.txt" => (0..200).fold("200".into(), |text, flow| format!("{text}\n0 1 3 100 100 2.{flow:06}")),
        _ => text.replace("BUFFER_SIZE 8", "BUFFER_SIZE 64"),
    });
    let mut setup = scenario.unwrap().plan().setup().clone();
    setup.framing = weir_lab::Framing::Ns3;
    let outcome = weir_fabric::Fabric::new(&weir_fabric::Plan::new(setup).unwrap()).run();
    let us = outcome.flows.iter().map(|flow| (flow.finish.unwrap() - flow.start.unwrap()).0 / 1_000_000);
    let ways: std::collections::BTreeSet<_> = us.collect();
    assert_eq!(Vec::from_iter(ways), [2, 11, 20, 101, 110, 200, 1001, 1010, 1100, 2000]);
}
