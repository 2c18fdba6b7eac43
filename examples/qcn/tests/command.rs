//! The example's program, called as a user does.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// What `weir run` printed, and its summary.
fn run(arguments: &str) -> (String, Value) {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_weir-qcn"));
    let output = command.args(arguments.split(' ')).arg("--out").arg(out.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let summary = serde_json::from_slice(&fs::read(out.path().join("summary.json")).unwrap()).unwrap();
    (String::from_utf8(output.stdout).unwrap(), summary)
}

#[test]
fn its_switchs_notices_keep_the_queue_short_with_no_mark() {
    let page = include_str!("../../../docs/own-algorithm.md");
    let command = page.lines().find_map(|line| line.strip_prefix("    cargo run --release -p weir-qcn -- ")).unwrap();
    let ((printed, qcn), (_, none)) = (run(command), run(&command.replace("--cc qcn", "--cc none")));
    let [notices, samples, packets, marks, peak] =
        ["notices", "qcn_samples", "data_packets", "marks", "peak_queue_bytes"].map(|key| qcn[key].as_u64().unwrap());
    assert!(marks == 0 && (10..=samples).contains(&notices) && samples.abs_diff(packets / 32) < 20, "{qcn}");
    assert!(10 * peak < none["peak_queue_bytes"].as_u64().unwrap(), "{peak}");
    assert!(printed.contains(&format!("qcn_samples: {samples}")), "{printed}");
    assert_eq!([&none["notices"], &none["qcn_samples"]], [0, 0]);
}

#[test]
fn its_switch_tells_its_own_packets_from_those_of_other_algorithms() {
    let other = r#"{from=1,to=0,size="100KB",cc="none"}"#;
    let (_, summary) = run(&format!("run demo --rtl none --cc qcn --set qcn.sample_every=1 --set flows.1={other}"));
    let [samples, packets] = ["qcn_samples", "data_packets"].map(|key| summary[key].as_u64().unwrap());
    assert!(0 < samples && samples < packets, "{summary}");
}
