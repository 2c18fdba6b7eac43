//! What any good command does.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::common::{WEIR, printed, shell, signal, start, summary, text, tree, wait_until, weir};

#[test]
fn a_new_scenario_runs_and_its_comments_show_the_defaults() {
    let folder = tempfile::tempdir().unwrap();
    printed(folder.path(), "weir new racks; weir new lossy --from Lossy_Incast");
    let original = fs::read_to_string(folder.path().join("racks.toml")).unwrap();
    let is_key = |line: &&str| line.split_whitespace().nth(1) == Some("=");
    let keys = original.lines().map(|line| line.strip_prefix("# ").filter(is_key).unwrap_or(line));
    let uncommented = keys.collect::<Vec<_>>().join("\n");
    assert!(uncommented.contains("\npmax = "));
    fs::write(folder.path().join("all.toml"), uncommented).unwrap();
    let [racks, all] = ["racks", "all"].map(|name| weir(folder.path(), &format!("run {name}.toml --json")));
    assert!(racks.status.success() && racks.stderr.is_empty() && racks == all, "{}", text(&all.stderr));

    assert_eq!(weir(folder.path(), "new racks.toml --from incast").status.code(), Some(2));
    assert_eq!(fs::read_to_string(folder.path().join("racks.toml")).unwrap(), original);
}

#[test]
fn json_is_all_that_is_printed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ring.net"), include_str!("../fabrics/ring.net")).unwrap();
    fs::write(folder.path().join("trace"), "weir-trace 1\n").unwrap();
    let json = |command: &str| {
        serde_json::from_str::<Value>(&printed(folder.path(), &format!("weir {command} --json"))).unwrap()
    };
    assert_eq!(json("run demo --rtl none --pcap"), summary(folder.path()));
    for (command, field, value) in [
        ("new", "/file", Value::from("scenario.toml")),
        ("list", "/scenarios/0/name", "demo".into()),
        ("list", "/algorithms/2", "dcqcn".into()),
        ("study", "/0/name", "lossy".into()),
        ("study lids --quick", "/study", "lids".into()),
        ("compare incast --cc none,encc --seeds 1", "/algorithms/1/cc", "encc".into()),
        ("sweep incast --vary cc=none,encc --seeds 1", "/1/cc", "encc".into()),
        ("sweep incast --slurm 5", "/tasks", 3.into()),
        ("route ring.net", "/sound", true.into()),
        ("trace diff trace trace", "/0/agree", true.into()),
        ("replay weir-out/frames.pcap --max-time 1us", "/frames/0/frame", 1.into()),
        ("export --core nic --no-tb", "/out", "verilog-out".into()),
    ] {
        assert_eq!(json(command).pointer(field), Some(&value), "{command}");
    }
}

#[test]
fn the_doctor_finds_what_is_on_the_path_and_says_how_to_get_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    printed(folder.path(), "printf '#!/bin/sh\\necho Yosys 0.99' >yosys; chmod +x yosys");
    let output = Command::new(WEIR).arg("doctor").env("PATH", folder.path()).output().unwrap();
    let line = |tool: &str| text(&output.stdout).lines().find(|line| line.contains(tool)).unwrap();
    assert!(line("yosys").starts_with("found") && line("yosys").ends_with("Yosys 0.99"));
    assert!(line("verilator").starts_with("missing") && line("verilator").ends_with("apt install verilator"));
    assert!(output.status.success() && line("The model").contains("the compiled back end"));
}

#[test]
fn bash_completes_subcommands_and_flags() {
    let folder = tempfile::tempdir().unwrap();
    let line = r#"eval "$(weir completions bash)"
        COMP_WORDS=(weir sw) COMP_CWORD=1; _weir weir sw weir; echo "${COMPREPLY[@]}"
        COMP_WORDS=(weir sweep --va) COMP_CWORD=2; _weir weir --va sweep; echo "${COMPREPLY[@]}""#;
    assert_eq!(printed(folder.path(), line), "sweep\n--vary\n");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_shows_progress_and_a_pipe_does_not() {
    let (folder, sweep) = (tempfile::tempdir().unwrap(), "weir sweep incast --seeds 40 --jobs 1");
    assert_eq!(text(&shell(folder.path(), &format!("{sweep} --out piped")).stderr), "");
    assert!(printed(folder.path(), &format!("TERM=xterm script -qec '{sweep}' /dev/null")).contains("Sweeping [="));
}

#[test]
fn ctrl_c_leaves_the_earlier_results_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let endless = "long-flows --set stop=1000s";
    for (earlier, interrupted) in [
        ("run incast --pcap".into(), format!("run {endless}")),
        ("compare incast --cc none --seeds 1".to_owned(), format!("compare {endless} --cc none")),
    ] {
        assert!(weir(folder.path(), &earlier).status.success());
        let before = tree(folder.path());
        let child = start(folder.path(), &interrupted);
        wait_until("it writes", || {
            tree(folder.path()).keys().any(|path| path.ends_with("pfc.txt") && !before.contains_key(path))
        });
        assert_eq!(signal(child, "INT"), Some(130));
        assert!(tree(folder.path()) == before, "{interrupted}");
    }
}

#[test]
fn ctrl_c_leaves_nothing_even_while_folders_are_being_made() {
    let folder = tempfile::tempdir().unwrap();
    let child = start(folder.path(), "compare incast --cc none,dcqcn,hpcc --seeds 1000 --set flows.0.size=1KB");
    wait_until("it writes", || tree(folder.path()).len() > 100);
    assert_eq!((signal(child, "INT"), tree(&folder.path().join("weir-out")).len()), (Some(130), 0));
}

#[test]
fn a_failed_write_leaves_the_earlier_results_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ring.net"), include_str!("../fabrics/ring.net")).unwrap();
    for (command, change, kib) in [
        ("run incast", "--seed 2", 8),
        ("run incast --pcap", "--seed 2", 200),
        ("compare incast --cc none --seeds 1", "--seed 2", 8),
        ("sweep incast --seeds 1", "--seed 2", 1),
        ("sweep incast --seeds 2", "--gather", 2),
        ("study lids --quick", "--seed 2", 8),
        ("route ring.net", "--lmc 4", 1),
        ("export --core nic --no-tb", "--qps 64", 8),
    ] {
        printed(folder.path(), &format!("weir {command}"));
        let before = tree(folder.path());
        // A limit on the size of files fails a write as a full disk does.
        let output = shell(folder.path(), &format!("trap '' XFSZ; ulimit -f {kib}; weir {command} {change}"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains("too large"), "{command}: {output:?}");
        assert!(tree(folder.path()) == before, "{command}");
    }
}
