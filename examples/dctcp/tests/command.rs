//! The example's program, called as a user does.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const SCENARIO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bottleneck.toml");

/// Returns what it printed.
fn weir(subcommand: &str, scenario: &Path, flags: &str, out: &Path) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_weir-dctcp"));
    let output = command.arg(subcommand).arg(scenario).args(flags.split_whitespace()).arg("--out").arg(out).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn summary(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap()
}

/// The longest queue, the pauses and the duration of a run.
fn run(flags: &str) -> [u64; 3] {
    let out = tempfile::tempdir().unwrap();
    weir("run", SCENARIO.as_ref(), flags, out.path());
    ["peak_queue_bytes", "pause_frames", "duration_ns"].map(|key| summary(out.path())[key].as_u64().unwrap())
}

#[test]
fn it_keeps_the_queue_short_and_the_link_busy() {
    let ([queue, pauses, duration], [full_queue, some_pauses, shortest]) = (run(""), run("--cc none"));
    assert!(full_queue > 4_000_000 && some_pauses > 0, "{full_queue} {some_pauses}");
    assert!(queue < full_queue / 5 && pauses == 0, "{queue} {pauses}");
    assert!(duration < shortest * 11 / 10, "{duration} {shortest}");
}

#[test]
fn set_reaches_its_parameters() {
    let [queue, ..] = run("--set dctcp.min_rate=100Gbps");
    assert!(queue > 4_000_000, "{queue}");
}

#[test]
fn compare_runs_it_beside_weirs_own() {
    let out = tempfile::tempdir().unwrap();
    let printed = weir("compare", SCENARIO.as_ref(), "--cc dcqcn,dctcp,hpcc --seeds 2", out.path());
    assert!(["dcqcn", "dctcp", "hpcc"].iter().all(|name| printed.contains(name)), "{printed}");
    let table = fs::read_to_string(out.path().join("compare.csv")).unwrap();
    assert_eq!(table.lines().filter(|row| row.contains(",dctcp,")).count(), 2, "{table}");
}

#[test]
fn it_is_ns3s_cc_mode_8() {
    let folder = tempfile::tempdir().unwrap();
    let config = "TOPOLOGY_FILE t FLOW_FILE f CC_MODE 8 EWMA_GAIN 0.0625 HAS_WIN 0 L2_ACK_INTERVAL 1
        KMIN_MAP 1 25000000000 30 KMAX_MAP 1 25000000000 30 PMAX_MAP 1 25000000000 1";
    let topology = "4 1 3  3  0 3 25Gbps 1us 0  1 3 25Gbps 1us 0  2 3 25Gbps 1us 0";
    for (name, text) in [("config", config), ("t", topology), ("f", "2\n0 2 3 100 2000000 2\n1 2 3 100 2000000 2")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let queue = |flags| {
        weir("run", &folder.path().join("config"), flags, folder.path());
        summary(folder.path())["peak_queue_bytes"].as_u64().unwrap()
    };
    assert!(queue("") < 200_000 && queue("--set MIN_RATE=25Gbps") > 1_500_000);
}

#[test]
fn the_manuals_command_ranks_it_beside_dcqcn() {
    let (page, out) = (include_str!("../../../docs/own-algorithm.md"), tempfile::tempdir().unwrap());
    let command = page.lines().find_map(|line| line.strip_prefix("    cargo run --release -p weir-dctcp -- ")).unwrap();
    let [subcommand, scenario, flags] = command.splitn(3, ' ').collect::<Vec<_>>().try_into().unwrap();
    let scenario = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(scenario);
    assert!(weir(subcommand, &scenario, flags, out.path()).contains("with dctcp"));
}

#[test]
fn the_study_of_robustness_has_it_too() {
    let out = tempfile::tempdir().unwrap();
    let printed = weir("study", "robustness".as_ref(), "--quick", out.path());
    let table = fs::read_to_string(out.path().join("robustness-goodput.csv")).unwrap();
    assert!(
        printed.contains("dctcp: ") && table.lines().any(|line| line.starts_with("1,All-to-all,dctcp,1,2")),
        "{table}"
    );
}
