//! The commands that the README, the manual and `--help` show.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::common::{ROOT, printed, shell, text};
use crate::manual::pages;

/// Commands that begin so are too slow as they stand, and get these flags too.
const SHORTENED: [(&str, &str); 1] = [("weir study", "--quick")];

/// Commands that begin so are not run here, for these reasons.
const LEFT_OUT: [(&str, &str); 16] = [
    ("cargo new aimd", "examples/aimd is that crate"),
    ("cargo add", "examples/aimd is that crate"),
    ("cargo run --release -- ", "examples/aimd runs the tutorial"),
    ("cd rtl && iverilog", "examples/aimd runs the tutorial"),
    ("cargo install", "scripts/test-install runs it"),
    ("cargo run --release -p weir-", "the examples' own tests run them"),
    ("scripts/", "they run these tests, or are their long forms"),
    ("sbatch", "slurm.rs runs it"),
    ("fusesoc", "tests/cocotb runs it"),
    ("verilator --binary", "test_benches.rs runs it"),
    ("python3 -m venv", "scripts/test-python does the same"),
    ("target/venv/", "scripts/test-python does the same"),
    ("pytest", "scripts/test-python runs it"),
    ("pip install", "only the next needs it"),
    ("weir synth --core nic --route", "it takes half an hour"),
    ("vivado", "there is no Vivado; tests/constraints.tcl runs the script against stand-ins"),
];

/// The lines of `sh` blocks, and of indented ones.
fn commands(page: &str) -> Vec<&str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("sh\n"));
    let indented = page.split("```").step_by(2).flat_map(str::lines).filter_map(|line| line.strip_prefix("    "));
    let mut lines: Vec<_> = fenced.flat_map(str::lines).chain(indented).collect();
    lines.sort_by_key(|line| line.as_ptr());
    lines
}

/// A folder with the repository's examples, and each file that a page gives as "This is `NAME`:".
fn folder_for(page: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let examples = ["tests", "examples", "scenarios", "verilog-out"].map(|name| (name, name));
    for (name, source) in
        examples.into_iter().chain([("mix", "sim/lab/tests/lab/ns3"), ("ring.net", "tests/fabrics/ring.net")])
    {
        symlink(Path::new(ROOT).join(source), folder.path().join(name)).unwrap();
    }
    for (name, rest) in page.split("This is `").skip(1).filter_map(|rest| rest.split_once("`:\n\n```")) {
        fs::write(folder.path().join(name), rest.split_once('\n').unwrap().1.split("```").next().unwrap()).unwrap();
    }
    folder
}

/// Returns what each printed.
fn run_all<'a>(source: &str, folder: &Path, lines: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let lines = lines.into_iter().filter(|line| LEFT_OUT.iter().all(|(start, _)| !line.starts_with(start)));
    let run = |line: &str| {
        let (command, remark) = line.split_once(" # ").unwrap_or((line, ""));
        let flags = SHORTENED.iter().find(|(start, flags)| command.starts_with(start) && !command.contains(flags));
        let output = shell(folder, &format!("{command} {}", flags.map_or("", |(_, flags)| flags)));
        let status = Some(remark.contains("exits with 1").into());
        assert_eq!(output.status.code(), status, "{source}: {line}\n{}", text(&output.stderr));
        assert!(!text(&output.stdout).contains("FAIL"), "{source}: {line}\n{}", text(&output.stdout));
        text(&output.stdout).to_owned()
    };
    lines.map(run).collect()
}

#[test]
#[ignore = "needs Verilator and Icarus"]
fn the_manuals_commands_run() {
    let pages = pages();
    let printed: BTreeMap<_, _> = pages
        .iter()
        .map(|(name, page)| (name.as_str(), run_all(name, folder_for(page).path(), commands(page))))
        .collect();
    assert!(printed.values().flatten().count() > 50);
    let (tutorial, printed) = (&pages["docs/tutorial.md"], printed["docs/tutorial.md"].concat());
    for shown in tutorial.split("```").filter_map(|block| block.strip_prefix("text\n")) {
        assert!(printed.contains(shown), "the tutorial shows\n{shown}\nbut its commands print\n{printed}");
    }
    for (start, _) in LEFT_OUT {
        let is_shown = pages.values().flat_map(|page| commands(page)).any(|line| line.starts_with(start));
        assert!(is_shown, "no page shows `{start}` any more");
    }
}

#[test]
#[ignore = "needs Verilator and Yosys"]
fn every_subcommands_help_has_examples_that_run() {
    let folder = folder_for("");
    let overview = printed(folder.path(), "weir --help");
    let listed = overview.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    for name in
        [""].into_iter().chain(listed.filter_map(|line| line.split_whitespace().next())).filter(|&it| it != "help")
    {
        let help = printed(folder.path(), &format!("weir {name} --help"));
        let examples = help.split("Examples:\n").nth(1).unwrap_or_default().lines().map(str::trim);
        assert!(!run_all(name, folder.path(), examples).is_empty(), "weir {name} --help has no example");
    }
}
