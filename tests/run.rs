//! `weir run` on the model, as a user calls it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn weir(folder: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_weir")).args(arguments.split_whitespace()).current_dir(folder).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn summary(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(folder.join("weir-out/summary.json")).unwrap()).unwrap()
}

#[test]
fn the_manuals_scenario_and_commands_run() {
    let (folder, manual) = (tempfile::tempdir().unwrap(), include_str!("../docs/scenarios.md"));
    let scenario = manual.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    fs::write(folder.path().join("racks.toml"), scenario).unwrap();
    let commands: Vec<_> = manual.lines().filter_map(|line| line.strip_prefix("    weir ")).collect();
    assert!(!commands.is_empty());
    for command in commands {
        let output = weir(folder.path(), command);
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""), "weir {command}");
    }
}

#[test]
fn unfinished_flows_are_named_and_fail_the_run_but_keep_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let output = weir(folder.path(), "run demo --rtl none --set stop=10us");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("flow 2, host 3 to 0"), "{}", text(&output.stderr));
    let summary = summary(folder.path());
    assert_eq!((summary["flows"].as_u64(), summary["completed"].as_u64()), (Some(3), Some(0)));
}

#[test]
fn bad_input_exits_with_2_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in
        ["absent.toml", "incast --cc reno", "incast --set seed", "incast --framing ns3 --pcap", "incast --waves"]
    {
        let output = weir(folder.path(), &format!("run {arguments}"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).starts_with("error: "), "{arguments}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs tshark"]
fn tshark_decodes_every_captured_frame() {
    let folder = tempfile::tempdir().unwrap();
    assert!(weir(folder.path(), "run demo --rtl none --pcap --set switch.buffer=300KB").status.success());
    let count = |filter: &str| {
        let arguments = ["-r", "weir-out/frames.pcap", "-o", "ip.check_checksum:TRUE", "-Y", filter];
        let output = Command::new("tshark").args(arguments).current_dir(&folder).output().expect("tshark runs");
        assert!(output.status.success(), "{}", text(&output.stderr));
        Some(text(&output.stdout).lines().count() as u64)
    };
    let summary = summary(folder.path());
    assert_eq!(
        count("infiniband.bth && ip.checksum.status == 1 && !_ws.malformed"),
        summary["packets_delivered"].as_u64()
    );
    assert_eq!(count("ip.dsfield.ecn == 3"), summary["marks"].as_u64());
    assert!(count("macc.cbfc.pause_time.c3 == 65535") > Some(0));
}
