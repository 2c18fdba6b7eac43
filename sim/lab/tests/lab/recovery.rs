//! The `recovery` keys, and the counters of loss.

use weir_fabric::Recovery;

use super::*;

fn features(scenario: &str, changes: &str) -> [u32; 3] {
    let lossy = setup(scenario, &sets(changes)).lossy;
    [lossy.roce_slow_restart_en, lossy.cnp_on_out_of_sequence, lossy.roce_adp_retrans_en]
}

#[test]
fn the_features_follow_pfc_and_each_can_be_switched() {
    assert_eq!(features("incast", ""), [0; 3]);
    assert_eq!(features("lossy-incast", ""), [1; 3]);
    for (index, key) in ["slow_restart", "cnp_on_gap", "adaptive_timeout"].into_iter().enumerate() {
        let only = |value: u32| std::array::from_fn(|place| if place == index { value } else { 1 - value });
        assert_eq!(features("incast", &format!("recovery.{key}=true")), only(1));
        assert_eq!(features("lossy-incast", &format!("recovery.{key}=false")), only(0));
    }
}

#[test]
fn timeouts_are_rounded_up_to_what_the_nic_can_advise() {
    let changes = "recovery.kind=Selective_Repeat recovery.cap=64KiB recovery.min_timeout=100us transport.timeout=1ms";
    let scenario = load("lossy-incast", &sets(changes)).unwrap();
    let (&Setup { recovery, selective_cap, .. }, lossy) = (scenario.plan().setup(), scenario.plan().lossy(NodeId(1)));
    assert_eq!((recovery, selective_cap), (Recovery::SelectiveRepeat, Some(Bytes(65_536))));
    assert_eq!((lossy.adp_retrans_min, lossy.adp_retrans_max), (5, 8));
}

#[test]
fn the_timeouts_floor_covers_two_round_trips_and_the_wait_in_half_a_buffer() {
    let floor = |changes| load("lossy-incast", &sets(changes)).unwrap().plan().lossy(NodeId(1)).adp_retrans_min;
    assert_eq!(["switch.buffer=256KiB", "switch.buffer=32MiB", "topology.rate=25G"].map(floor), [4, 9, 6]);
    assert_eq!(floor("topology.delay=100us"), 8);
}

#[test]
fn a_key_without_effect_draws_a_warning_and_a_wrong_one_is_refused() {
    for (changes, warning) in [
        ("recovery.cap=50KB", "only to selective repeat"),
        ("recovery.min_timeout=1ms recovery.adaptive_timeout=false", "needs recovery.adaptive_timeout"),
        ("recovery.min_timeout=9ms", "no less than transport.timeout"),
        ("recovery.slow_restart=true cc=none", "on those under dcqcn, encc, dart"),
    ] {
        let warnings = load("lossy-incast", &sets(changes)).unwrap().warnings().to_vec();
        assert!(warnings.len() == 1 && warnings[0].contains(warning), "{warnings:?}");
    }
    assert_refused(load("incast", &sets("recovery.kind=sack")), "go-back-n, selective-repeat");
    assert_refused(load("incast", &sets("recovery.kind=selective-repeat recovery.cap=0")), "cap must not be 0");
}

#[test]
fn the_summary_counts_losses_under_mlx5s_names() {
    let scenario = load("lossy-incast", &sets("flows.0.size=200KB")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let results = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap();
    let (summary, count) = (results.summary(), |name| results.summary().nic_counters[name]);
    assert!(count("out_of_sequence") > 0 && count("roce_slow_restart_trans") >= 16);
    assert_eq!(count("packet_seq_err"), count("out_of_sequence"));
    assert_eq!(count("roce_adp_retrans") + count("local_ack_timeout_err"), summary.timeouts);
    assert!(results.to_string().contains("go-back-N, slow restart, a CNP on a gap, a timeout that adapts"));
}
