//! The tutorial of docs/own-law.md, followed step by step.

use std::fs;
use std::process::Command;

const PAGE: &str = include_str!("../../../docs/own-law.md");
const SOURCE: &str = include_str!("../src/main.rs");

#[test]
fn the_page_has_this_crates_source_and_its_dependencies() {
    assert!(PAGE.contains(&format!("```rust\n{SOURCE}```")) && SOURCE.lines().count() < 60);
    let (_, rest) = include_str!("../Cargo.toml").split_once("[dependencies]\n").unwrap();
    let needed: Vec<_> = rest.lines().map_while(|line| line.strip_suffix(".workspace = true")).collect();
    let added = PAGE.lines().filter_map(|line| line.strip_prefix("    cargo add ")?.split(' ').next());
    assert_eq!(added.collect::<Vec<_>>(), needed);
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn the_pages_commands_lead_to_verilog_that_passes_its_bench() {
    let (folder, mut printed) = (tempfile::tempdir().unwrap(), String::new());
    let (_, steps) = PAGE.split_once("## Run it").unwrap();
    for line in steps.lines().filter_map(|line| line.strip_prefix("    ")) {
        let line = line.replace("cargo run --release --", env!("CARGO_BIN_EXE_weir-aimd"));
        let output = Command::new("sh").args(["-c", &line]).current_dir(folder.path()).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        printed += &String::from_utf8(output.stdout).unwrap();
    }
    for said in ["with aimd", "aimd: ", " 0 mismatches", "decisions agree", "Law aimd", "PASS"] {
        assert!(printed.contains(said), "{said}: {printed}");
    }
    let read = |path| fs::read_to_string(folder.path().join(path)).unwrap();
    // Each of three QPs is cut by a quarter, and again only once its timer has run out.
    let cuts = ["on=cnp mbps=75000 window", "on=cnp mbps=56250 window"];
    assert_eq!(cuts.map(|cut| read("golden/trace.txt").matches(cut).count()), [3, 3]);
    assert!(read("rtl/weir_nic.h").contains("#define WEIR_NIC_AIMD_KEEP_RESET_VALUE 24576u"));
    assert!(read("rtl-inline/weir_inline.h").contains("#define WEIR_INLINE_ALGORITHM_AIMD 9u"));
}
