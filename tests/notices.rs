//! ENCC with hardware switches, against the model's.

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

fn hardware_switches_do_as_the_models(scenario: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("leaf-spine.toml"), LEAF_SPINE).unwrap();
    let [model, hardware] = ["none", "switches"].map(|rtl| {
        let output = weir(folder.path(), &format!("run {scenario} --cc encc --rtl {rtl} --backend verilator"));
        assert!(output.status.success(), "{}", text(&output.stderr));
        let flows = std::fs::read_to_string(folder.path().join("weir-out/flows.csv")).unwrap();
        let column = flows.split(',').position(|name| name == "fct_ns").unwrap();
        let times = flows.lines().skip(1).map(|row| row.split(',').nth(column).unwrap().parse::<f64>().unwrap());
        (times.sum::<f64>(), summary(folder.path())["notices"].as_f64().unwrap())
    });
    assert!((hardware.0 / model.0 - 1.0).abs() < 0.03, "the times' sums are {} and {} ns", model.0, hardware.0);
    assert!((hardware.1 / model.1 - 1.0).abs() < 0.1, "{} and {} notices", model.1, hardware.1);
}

#[test]
#[ignore = "needs Verilator"]
fn an_incast_takes_as_long_as_in_the_model() {
    hardware_switches_do_as_the_models("incast");
}

#[test]
#[ignore = "needs Verilator"]
fn flows_across_a_leaf_spine_take_as_long_as_in_the_model() {
    hardware_switches_do_as_the_models("leaf-spine.toml");
}
