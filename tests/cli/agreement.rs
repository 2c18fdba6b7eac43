//! The laws and the in-line core on hardware, against the model.

use crate::common::{summary, text, weir};

/// Three senders share one receiver, two of them from across the spines, and one flow runs against them.
const LEAF_SPINE: &str = r#"
version = 1

[topology]
kind = "leaf-spine"
leaves = 2
hosts_per_leaf = 2
spines = 2
rate = "100Gbps"
delay = "1us"

[switch]
buffer = "1MiB"

[[flows]]
from = "1-3"
to = 0
size = "1MB"

[[flows]]
from = 0
to = 3
size = "500KB"
"#;

/// A long flow fills one of two slow uplinks, and short messages cross both.
const DETOURS: &str = r#"
version = 1

[topology]
kind = "leaf-spine"
leaves = 2
hosts_per_leaf = 2
spines = 2
rate = "100Gbps"
uplink_rate = "40Gbps"
delay = "1us"

[switch]
buffer = "1MiB"

[[flows]]
from = 0
to = 2
size = "1MB"

[[traffic]]
kind = "poisson"
from = 1
to = "2-3"
size = "8KB"
load = 0.15
duration = "200us"
"#;

/// A long flow shares its receiver with two senders of 10 Gb/s.
const SLOW_SENDERS: &str = r#"
version = 1
switch = { buffer = "1MiB" }
flows = [{ from = 1, to = 0, size = "3MB" }, { from = "2-3", to = 0, size = "400KB" }]

[topology]
kind = "links"
hosts = 4
switches = 1
rate = "100Gbps"
delay = "1us"
links = [{ a = 0, b = 4 }, { a = 1, b = 4 }, { a = 2, b = 4, rate = "10Gbps" }, { a = 3, b = 4, rate = "10Gbps" }]
"#;

/// A long flow shares its receiver with small messages.
const SMALL_MESSAGES: &str = r#"
version = 1
topology = { kind = "star", hosts = 4, rate = "100Gbps", delay = "1us" }
switch = { buffer = "1MiB" }
flows = [{ from = 1, to = 0, size = "3MB" }]
traffic = [{ kind = "poisson", from = "2-3", to = 0, size = 512, load = 0.02, duration = "250us", background = true }]
"#;

/// Holds the mean completion time within `tolerance` of the model's, and returns a total of the summary over the model's.
fn compare(run: &str, rtl: &str, tolerance: f64, total: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("leaf-spine.toml"), LEAF_SPINE).unwrap();
    std::fs::write(folder.path().join("detours.toml"), DETOURS).unwrap();
    std::fs::write(folder.path().join("slow-senders.toml"), SLOW_SENDERS).unwrap();
    std::fs::write(folder.path().join("small-messages.toml"), SMALL_MESSAGES).unwrap();
    let [model, hardware] = ["none", rtl].map(|rtl| {
        let output = weir(folder.path(), &format!("run {run} --rtl {rtl} --backend compiled"));
        assert!(output.status.success(), "{}", text(&output.stderr));
        summary(folder.path())
    });
    let [time, total] =
        ["mean_fct_ns", total].map(|key| hardware[key].as_f64().unwrap() / model[key].as_f64().unwrap());
    assert!((time - 1.0).abs() < tolerance, "{time} times the model's");
    total
}

#[test]
#[ignore = "is slow"]
fn an_incast_takes_as_long_and_draws_as_many_notices_as_in_the_model() {
    let notices = compare("incast --cc encc", "all", 0.03, "notices");
    assert!((notices - 1.0).abs() < 0.1, "{notices}");
}

#[test]
fn flows_across_a_leaf_spine_take_as_long_as_in_the_model() {
    let notices = ["switches", "all"].map(|rtl| compare("leaf-spine.toml --cc encc", rtl, 0.03, "notices"));
    assert!((notices[0] - 1.0).abs() < 0.1 && notices[1] > 0.0, "{notices:?}");
}

#[test]
#[ignore = "is slow"]
fn an_incast_under_dart_takes_as_long_and_draws_as_many_counts_as_in_the_model() {
    let counts = compare("incast --cc dart", "all", 0.05, "counts");
    assert!((counts - 1.0).abs() < 0.1, "{counts}");
}

#[test]
#[ignore = "is slow"]
fn an_incast_under_swift_timely_or_dctcp_takes_as_long_as_in_the_model() {
    for law in ["swift", "timely", "dctcp"] {
        let last = compare(&format!("incast --cc {law}"), "nics", 0.05, "last_completion_ns");
        assert!((last - 1.0).abs() < 0.05, "{law}: {last}");
    }
}

#[test]
fn dart_fills_a_link_beside_slow_senders_and_small_messages_as_in_the_model() {
    // The cores add 0.33 us to each small message, which takes 4.1 us alone, and those make up most of that mean.
    for (name, tolerance) in [("slow-senders", 0.05), ("small-messages", 0.07)] {
        let last = compare(&format!("{name}.toml --cc dart"), "all", tolerance, "last_completion_ns");
        assert!((last - 1.0).abs() < 0.02, "{name}: {last}");
    }
}

#[test]
fn deflected_messages_take_as_long_as_in_the_model() {
    let twice = "--set flows.0.size=2MB --set traffic.0.size=16KB --set traffic.0.duration=400us";
    // The cores add 1.1 us to each message, which for those of 8 KB is 7%.
    for (changes, tolerance) in [(twice, 0.05), ("--seed 1", 0.075)] {
        let deflections = compare(&format!("detours.toml --cc dart {changes}"), "all", tolerance, "deflections");
        assert!((deflections - 1.0).abs() < 0.2, "{deflections}");
    }
}

/// Holds a run behind hardware in-line cores to the model's, and its end to that with `grants` on those nodes. Each
/// is the mean of so many `seeds`.
fn behind_in_line_cores(run: &str, grants: &str, seeds: u32) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("leaf-spine.toml"), LEAF_SPINE).unwrap();
    let [hardware, model, grants] = [("all", "inline"), ("none", "inline"), (grants, "grants")].map(|(rtl, attach)| {
        (1..=seeds).fold([0.0; 2], |[mean, last], seed| {
            let flags = format!("--rtl {rtl} --backend compiled --set nic.attach={attach} --seed {seed}");
            let output = weir(folder.path(), &format!("run {run} {flags}"));
            assert!(output.status.success(), "{}", text(&output.stderr));
            let summary = summary(folder.path());
            assert!(summary["out_of_order"] == 0 && (rtl == "none" || summary["rtl"]["mismatches"] == 0), "{summary}");
            let part = |key: &str| summary[key].as_f64().unwrap() / f64::from(seeds);
            [mean + part("mean_fct_ns"), last + part("last_completion_ns")]
        })
    });
    let said =
        format!("{run}: the mean and the last are {hardware:?}, {model:?} in the model, and {grants:?} with grants");
    println!("{said}");
    let is_near = |one: f64, other: f64, tolerance| (one / other - 1.0).abs() < tolerance;
    assert!(is_near(hardware[0], model[0], 0.05) && is_near(hardware[1], model[1], 0.05), "{said}");
    assert!(is_near(hardware[1], grants[1], 0.1), "{said}");
}

#[test]
fn flows_across_a_leaf_spine_take_as_long_behind_in_line_cores() {
    for law in ["encc", "swift", "timely", "dctcp"] {
        // One seed of TIMELY's may differ by 5% by chance.
        behind_in_line_cores(&format!("leaf-spine.toml --cc {law}"), "none", if law == "timely" { 3 } else { 1 });
    }
}

#[test]
#[ignore = "is slow"]
fn an_incast_takes_as_long_behind_in_line_cores() {
    for algorithm in ["dcqcn", "encc", "dart"] {
        behind_in_line_cores(&format!("incast --cc {algorithm}"), "all", 1);
    }
}

#[test]
fn a_run_says_when_frames_were_held_too_long() {
    let folder = tempfile::tempdir().unwrap();
    let slow = "--set nic.attach=inline --set flows.0.size=10KB --set flows.0.rate=1Mbps";
    let output = weir(folder.path(), &format!("run incast {slow}"));
    assert!(text(&output.stdout).contains("128 frames waited for nic.hold_limit"), "{output:?}");
}
