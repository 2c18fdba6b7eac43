//! `weir export`, and the export that is committed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn export(folder: &Path, flags: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_weir")).args(["export", "--out"]).arg(folder).args(flags).output().unwrap()
}

/// Without test benches, which are slow to record.
fn exported(flags: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &[flags, &["--no-tb"]].concat());
    assert!(output.status.success(), "{output:?}");
    folder
}

/// The text of each file, by its path within `folder`.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            found.extend(files(&path).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)));
        } else {
            found.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    found
}

/// The text of the module that an instance has.
fn module_of<'a>(files: &'a BTreeMap<String, String>, instance: &str) -> &'a str {
    let mut lines = files.values().flat_map(|text| text.lines());
    let module = lines.find_map(|line| line.strip_suffix(&format!(" {instance} ("))).unwrap();
    &files[&format!("{}.v", module.trim())]
}

#[test]
fn the_committed_verilog_is_current() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &[]);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let (fresh, committed) = (files(folder.path()), files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("verilog-out")));
    let stale: BTreeSet<_> =
        fresh.keys().chain(committed.keys()).filter(|name| fresh.get(*name) != committed.get(*name)).collect();
    assert!(stale.is_empty(), "verilog-out is stale; run `cargo run -- export`: {stale:?}");
}

#[test]
fn a_large_switch_is_exported_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &["--ports", "9", "--input-buffer", "2MiB", "--core", "switch", "--no-tb"]);
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("simulation only"),
        "{output:?}"
    );
    assert!(fs::read_to_string(folder.path().join("weir_switch.v")).unwrap().contains("s_axis_rx_8_tdata"));
}

#[test]
fn an_impossible_size_or_prefix_is_refused_and_nothing_is_written() {
    for (flag, value, complaint) in [
        ("--ports", "33", "ports is 33"),
        ("--buffer", "1MB", "--buffer: a buffer holds a power of two from 32KiB to 8MiB, not 1000000 bytes"),
        ("--buffer", "16KiB", "not 16384 bytes"),
        ("--buffer", "64KiB", "--buffer is only for --core inline"),
        ("--memory", "ultra", "only for the in-line core and the switch"),
        ("--qps", "1000", "not 1000"),
        ("--algorithms", "none,dart", "none beside others"),
        ("--classes", "0", "classes is 0"),
        ("--lids", "1000", "--lids is 1000"),
        ("--lids", "131072", "--lids is 131072"),
        ("--input-buffer", "256KB", "--input-buffer is 256000 bytes"),
        ("--input-buffer", "16KiB", "--input-buffer is 16384 bytes"),
        ("--input-buffer", "64KiB", "too few to be lossless"),
        ("--input-buffer", "128KiB", "Give --input-buffer 256KiB, or --classes 1"),
        ("--input-buffer", "64MiB", "up to 32MiB"),
        ("--input-buffer", "big", "is not a size"),
        ("--prefix", "", "--prefix: a prefix is a lowercase letter"),
        ("--prefix", "2nd", "not `2nd`"),
        ("--prefix", "Left", "not `Left`"),
        ("--prefix", "a/b", "not `a/b`"),
        ("--prefix", "a_prefix_that_is_longer_than_any_need", "up to 31 more"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let output = export(folder.path(), &["--core", "nic", flag, value]);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
        assert!(files(folder.path()).is_empty());
    }
}

#[test]
fn the_switchs_sizes_reach_its_memories() {
    let flags = ["--core", "switch", "--ports", "2", "--lids", "8192", "--input-buffer", "512KiB", "--memory", "ultra"];
    let files = files(exported(&flags).path());
    assert!(module_of(&files, "u_routes").contains("words [0:8191]"));
    let store = &files["weir_ram_8192x512_ultra_no_rw_check.v"];
    assert!(store.contains("words [0:8191]") && store.contains("ram_style = \"ultra\""));
}

#[test]
fn the_in_line_cores_buffer_has_the_size_and_kind_that_are_asked_for() {
    let files = files(exported(&["--core", "inline", "--qps", "64", "--buffer", "2MiB", "--memory", "ultra"]).path());
    assert!(files["weir_ram_32768x512_ultra_no_rw_check.v"].contains("ram_style = \"ultra\""));
    assert!(files["weir_inline.h"].contains("#define WEIR_INLINE_EXPORT_BUFFER 2097152u"));
    assert!(files["weir_inline.h"].contains("#define WEIR_INLINE_HOLD_LIMIT 0x420u"));
}

#[test]
fn the_input_buffer_grows_by_itself_to_what_is_lossless() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &["--core", "switch", "--ports", "2", "--classes", "7", "--no-tb"]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("(2 ports, 1024KiB an input)"), "{output:?}");
    assert!(files(folder.path()).contains_key("weir_ram_16384x512_no_rw_check.v"));
}

#[test]
fn one_core_alone_leaves_nothing_of_the_other_and_all_of_the_users_files() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &["--core", "switch", "--ports", "2", "--register-clock"]);
    assert!(output.status.success() && folder.path().join("tb/weir_switch_tb.v").exists(), "{output:?}");
    fs::write(folder.path().join("weir_switch.h"), "/* Mine. */").unwrap();
    assert!(export(folder.path(), &["--core", "nic", "--qps", "64", "--no-tb"]).status.success());
    let mut left = files(folder.path());
    assert!(left.remove("weir_switch.h").is_some() && !folder.path().join("tb").exists());
    assert!(left.values().all(|text| !text.contains("weir_switch")), "{:?}", left.keys());
    assert!(left == files(exported(&["--core", "nic", "--qps", "64"]).path()));
}

#[test]
fn the_headers_compile_together_and_give_the_manuals_numbers() {
    let folder = exported(&["--qps", "64", "--ports", "3", "--classes", "1", "--lids", "16"]);
    let facts = [
        "WEIR_NIC_RPG_TIME_RESET == 0x104 && WEIR_NIC_EXPORT_QPS == 64",
        "WEIR_NIC_ALGORITHM_CLOSED == 0 && WEIR_NIC_ALGORITHM_DCQCN == 3 && WEIR_NIC_ALGORITHM_DART == 5",
        "WEIR_NIC_REPORT_ACKED == 0 && WEIR_NIC_REPORT_UNUSED == 4 && WEIR_NIC_REPORT_EXPECT == 8",
        "WEIR_SWITCH_PORT_COUNT == 4 && WEIR_SWITCH_HEADROOM(1 + 1) == 0x120c && WEIR_SWITCH_ROUTE(3) == 0x4000c",
        "WEIR_SWITCH_MEMBER(1) == 0x4004 && WEIR_SWITCH_GROUP(2) == 0x5008",
        "WEIR_SWITCH_EXPORT_PORTS == 3 && WEIR_SWITCH_EXPORT_CLASSES == 1 && WEIR_SWITCH_EXPORT_LIDS == 16",
        "WEIR_SWITCH_EXPORT_CLASS_WORDS == 4096 - 256",
        "WEIR_SWITCH_LID_COUNT_MOST == 16 && WEIR_SWITCH_LINE_RATE_LEAST == 1000 && WEIR_NIC_CNP_VLAN_MOST == 4095",
        "WEIR_SWITCH_CLASS_MAP_RESET_VALUE == 0x11111111 && WEIR_SWITCH_ECN_KMAX_RESET_VALUE > 50000",
    ];
    let mut source = "#include \"weir_nic.h\"\n#include \"weir_switch.h\"\n".repeat(2);
    source.extend(facts.map(|fact| format!("extern char holds[{fact} ? 1 : -1];\n")));
    fs::write(folder.path().join("facts.c"), source).unwrap();
    let flags = ["-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "facts.c"];
    let output = Command::new("cc").args(flags).current_dir(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_modules_name_does_not_depend_on_the_other_core() {
    let committed = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("verilog-out"));
    let alone = files(exported(&["--core", "switch"]).path());
    let own: Vec<_> = alone.keys().filter(|name| name.starts_with("weir_switch")).collect();
    assert!(own.len() > 20 && own.iter().all(|name| committed.contains_key(*name)), "{own:?}");
}

#[test]
fn a_block_that_is_left_out_is_a_stub_that_says_so() {
    let files = files(exported(&["--core", "nic", "--qps", "64", "--algorithms", "none"]).path());
    assert!(files["weir_nic_directory_stub.v"].contains("// Stands in for a block that this export leaves out."));
    assert!(!files.contains_key("weir_nic_directory.v"));
}

#[test]
fn a_prefix_replaces_weir_in_every_name() {
    let folder = tempfile::tempdir().unwrap();
    let output = export(folder.path(), &["--prefix", "left_", "--qps", "64", "--ports", "2", "--register-clock"]);
    assert!(output.stdout.starts_with(b"left_nic (64 QPs) and left_switch (2 ports)"), "{output:?}");
    let mut files = files(folder.path());
    files.remove(".weir-files");
    for (path, text) in &files {
        assert!(path.trim_start_matches("tb/").starts_with("left"), "{path}");
        let mut code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        assert_eq!(code.find(|line| line.to_lowercase().contains("weir_")), None, "{path}");
    }
    assert!(files["left.core"].contains("name: ::left:") && files["left.core"].contains("toplevel: left_nic_cdc"));
    assert!(files["left_nic.h"].contains("#define LEFT_NIC_EXPORT_QPS 64u"));
}

#[test]
fn a_single_file_takes_the_place_of_the_modules_files_and_not_of_a_users() {
    let sizes = ["--core", "nic", "--qps", "64"];
    let folder = exported(&sizes);
    let apart = files(folder.path());
    fs::write(folder.path().join("weir_mine.v"), "module weir_mine;\nendmodule\n").unwrap();
    assert!(export(folder.path(), &[&sizes[..], &["--single-file", "--no-tb"]].concat()).status.success());
    let joined = files(folder.path());
    let names = [".weir-files", "weir.core", "weir.v", "weir_mine.v", "weir_nic.h"];
    assert_eq!(Vec::from_iter(joined.keys()), [&names[..], &["weir_nic_driver.c", "weir_nic_driver.h"]].concat());
    for module in apart.keys().filter_map(|name| name.strip_suffix(".v")) {
        assert_eq!(joined["weir.v"].matches(&format!("\nmodule {module} (")).count(), 1, "{module}");
    }
    assert!(joined["weir.core"].contains("files:\n      - weir.v\n\n"));
}

#[test]
fn no_commit_ports_leaves_out_those_and_no_others() {
    let sizes = ["--qps", "64", "--ports", "2", "--register-clock"];
    let [with, without] =
        [&[][..], &["--no-commit-ports"]].map(|flag| files(exported(&[&sizes, flag].concat()).path()));
    let ports = |text: &str| -> Vec<String> {
        let declarations =
            text.lines().filter(|line| line.starts_with("    input ") || line.starts_with("    output "));
        declarations.map(|line| line.trim_end_matches(',').into()).collect()
    };
    for top in ["weir_nic.v", "weir_switch.v", "weir_nic_cdc.v", "weir_switch_cdc.v"] {
        let (commits, others): (Vec<_>, Vec<_>) =
            ports(&with[top]).into_iter().partition(|port| port.contains(" commit_"));
        assert!(!commits.is_empty());
        assert_eq!(ports(&without[top]), others);
    }
}
