//! Blocks that use every construct the export supports, held to the same values on every back end.

mod axi;
mod constructs;
mod expressions;
mod faults;
mod netlists;

use std::process::Command;

use weir_bench::Design;

/// Requires the design's Verilog to pass Verilator's full lint, Icarus as Verilog-2005, and Yosys's checks.
fn assert_lint_free(design: &Design, top: &str) {
    let folder = tempfile::tempdir().unwrap();
    let files = design.export().write(folder.path()).unwrap();
    let yosys = format!("hierarchy -check -top {top}; proc; check -assert; select -assert-none t:$dlatch");
    let checks: [&[&str]; 3] = [
        &["verilator", "--lint-only", "-Wall", "--top-module", top],
        &["iverilog", "-g2005", "-t", "null", "-s", top],
        &["yosys", "-q", "-p", &yosys],
    ];
    for check in checks {
        let output = Command::new(check[0]).args(&check[1..]).args(&files).output().unwrap();
        assert!(output.status.success(), "{}: {}", check[0], String::from_utf8_lossy(&output.stderr));
    }
}
