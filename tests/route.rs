//! `weir route`, as a user calls it.

#[allow(dead_code, reason = "routing writes no summary")]
mod common;

use std::fs;

use common::{text, weir};

/// Two switches with a host each, the second of which has no LID yet.
const TOPOLOGY: &str = r#"
Switch 8 "S-0000000000000010" # "left" base port 0 lid 1 lmc 0
[2] "S-0000000000000020"[3] # "right" lid 2 4xSDR
Switch 8 "S-0000000000000020" # "right" base port 0 lid 2 lmc 0
[3] "S-0000000000000010"[2] # "left" lid 1 4xSDR
Ca 1 "H-0000000000000100" # "one"
[1](101) "S-0000000000000010"[1] # lid 4 lmc 1 "left" lid 1 4xSDR
Ca 1 "H-0000000000000200" # "two"
[1](201) "S-0000000000000020"[5] # lid 65535 lmc 1 "right" lid 2 4xSDR
"#;

#[test]
fn the_manuals_commands_write_tables_that_pass_and_broken_ones_fail() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("topology.txt"), TOPOLOGY).unwrap();
    let commands: Vec<_> =
        include_str!("../docs/routing.md").lines().filter_map(|line| line.strip_prefix("    weir ")).collect();
    for command in &commands {
        let output = weir(folder.path(), command);
        assert!(output.status.success() && text(&output.stderr).contains("got new ones"), "{output:?}");
    }
    let read = |name| fs::read_to_string(folder.path().join("tables").join(name)).unwrap();
    assert!(read("guid2lid").starts_with("0x0000000000000101 0x0004 0x0005\n\n0x0000000000000201 0x0006 0x0007\n\n"));
    fs::write(folder.path().join("tables/lfts.dump"), read("lfts.dump").replace("0x0007 005\n", "")).unwrap();
    let output = weir(folder.path(), commands[1]);
    assert!(output.status.code() == Some(1) && text(&output.stdout).contains("1 lost"), "{output:?}");
    assert_eq!(weir(folder.path(), "route tables/guid2lid").status.code(), Some(2));
}
