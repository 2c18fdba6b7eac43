//! `weir export`, and the export that is committed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn export(folder: &Path, flags: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_weir")).args(["export", "--out"]).arg(folder).args(flags).output().unwrap()
}

fn modules(folder: &Path) -> BTreeMap<OsString, String> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let verilog = files.filter(|file| file.extension().is_some_and(|extension| extension == "v" || extension == "h"));
    verilog.map(|file| (file.file_name().unwrap().into(), fs::read_to_string(&file).unwrap())).collect()
}

#[test]
fn the_committed_verilog_is_current() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &[]);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let (fresh, committed) =
        (modules(folder.path()), modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("verilog-out")));
    let stale: BTreeSet<_> =
        fresh.keys().chain(committed.keys()).filter(|name| fresh.get(*name) != committed.get(*name)).collect();
    assert!(stale.is_empty(), "verilog-out is stale; run `cargo run -- export`: {stale:?}");
}

#[test]
fn a_large_switch_is_exported_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &["--ports", "9", "--qps", "64"]);
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("simulation only"),
        "{output:?}"
    );
    assert!(fs::read_to_string(folder.path().join("weir_switch.v")).unwrap().contains("s_axis_rx_8_tdata"));
}

#[test]
fn an_impossible_size_is_refused_and_nothing_is_written() {
    for flags in [["--ports", "33"], ["--qps", "1000"]] {
        let folder = tempfile::tempdir().unwrap();
        let output = export(folder.path(), &flags);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(flags[1]), "{output:?}");
        assert!(modules(folder.path()).is_empty());
    }
}
