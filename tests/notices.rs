//! ENCC on hardware, against the model.

mod common;

use common::{summary, text, weir};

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

/// Holds the mean completion time within 3% of the model's, and returns the notices over the model's.
fn compare(scenario: &str, rtl: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("leaf-spine.toml"), LEAF_SPINE).unwrap();
    let [model, hardware] = ["none", rtl].map(|rtl| {
        let output = weir(folder.path(), &format!("run {scenario} --cc encc --rtl {rtl} --backend verilator"));
        assert!(output.status.success(), "{}", text(&output.stderr));
        summary(folder.path())
    });
    let [time, notices] =
        ["mean_fct_ns", "notices"].map(|key| hardware[key].as_f64().unwrap() / model[key].as_f64().unwrap());
    assert!((time - 1.0).abs() < 0.03, "{time} times the model's");
    notices
}

#[test]
#[ignore = "needs Verilator"]
fn an_incast_takes_as_long_and_draws_as_many_notices_as_in_the_model() {
    let notices = compare("incast", "all");
    assert!((notices - 1.0).abs() < 0.1, "{notices}");
}

#[test]
#[ignore = "needs Verilator"]
fn flows_across_a_leaf_spine_take_as_long_as_in_the_model() {
    let notices = ["switches", "all"].map(|rtl| compare("leaf-spine.toml", rtl));
    assert!((notices[0] - 1.0).abs() < 0.1 && notices[1] > 0.0, "{notices:?}");
}
