//! What the command does when the hardware is wrong.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

/// Stands in for Verilator, and makes the NIC lose every CNP before it is built.
const VERILATOR: &str = r#"#!/bin/sh
for file in "$@"; do
  case $file in *.v) sed -i "s/assign cnp_valid = is_cnp/assign cnp_valid = 1'b0/" "$file";; esac
done
PATH=${PATH#*:} exec verilator "$@"
"#;

#[test]
#[ignore = "needs Verilator"]
fn a_mismatch_exits_with_1_and_leaves_the_results_up_to_its_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let stand_in = folder.path().join("verilator");
    fs::write(&stand_in, VERILATOR).unwrap();
    fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755)).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_weir"))
        .args(["run", "demo", "--rtl", "1", "--backend", "verilator"])
        .env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()))
        .env("VERILATOR_BINDGEN_CACHE", folder.path().join("cache"))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");

    let read = |name: &str| fs::read_to_string(folder.path().join("weir-out").join(name)).unwrap();
    let rtl = &serde_json::from_str::<serde_json::Value>(&read("summary.json")).unwrap()["rtl"];
    let mismatch = rtl["mismatch"].as_str().unwrap();
    assert!(rtl["mismatches"] == 1 && String::from_utf8_lossy(&output.stderr).contains(mismatch), "{output:?}");
    let (cycle, what) = mismatch.strip_prefix("mismatch at cycle ").unwrap().split_once(", ").unwrap();
    assert_eq!(what, "nic1, the QP of a CNP: expected Some(0), but the hardware gave None");
    let last_traced: u64 = read("trace.txt").lines().last().unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(last_traced <= cycle.parse::<u64>().unwrap());
}
