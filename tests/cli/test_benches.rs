//! The export's self-checking test benches, on Icarus and on Verilator.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// An export's bench for one core, compiled.
struct Bench {
    folder: TempDir,
    vectors: PathBuf,
}

impl Bench {
    /// Compiles the export with each module's text as `edit` leaves it.
    fn new(export: &Path, top: &str, edit: impl Fn(&str) -> String) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let files = fs::read_dir(export).unwrap().map(|entry| entry.unwrap().path());
        let modules = files.filter(|file| file.extension().is_some_and(|extension| extension == "v"));
        let verilog: String = modules.map(|file| edit(&fs::read_to_string(file).unwrap())).collect();
        fs::write(folder.path().join("cores.v"), verilog).unwrap();
        let mut iverilog = Command::new("iverilog");
        iverilog.args(["-g2005", "-s", &format!("{top}_tb"), "cores.v"]).arg(export.join(format!("tb/{top}_tb.v")));
        let output = iverilog.current_dir(&folder).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        Self { folder, vectors: export.join(format!("tb/{top}.vectors")) }
    }

    /// Its first line, which must agree with its status.
    fn verdict(&self) -> String {
        let vectors = format!("+vectors={}", self.vectors.display());
        let output = Command::new("vvp").args(["-n", "a.out", &vectors]).current_dir(&self.folder).output().unwrap();
        let verdict = String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().to_string();
        assert_eq!(output.status.success(), verdict.starts_with("PASS"), "{output:?}");
        verdict
    }
}

fn committed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("verilog-out")
}

fn assert_both_pass(export: &Path) {
    for top in ["weir_nic", "weir_switch"] {
        let verdict = Bench::new(export, top, str::to_owned).verdict();
        assert!(verdict.starts_with(&format!("PASS: {top}, ")), "{verdict}");
    }
}

#[test]
#[ignore = "needs Icarus"]
fn the_committed_cores_pass() {
    assert_both_pass(&committed());
}

#[test]
fn the_committed_benches_and_vectors_are_under_300_kb() {
    let files = fs::read_dir(committed().join("tb")).unwrap();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!((1..300_000).contains(&bytes), "{bytes} bytes");
}

/// One core is enough, as both benches come from one template.
#[test]
#[ignore = "needs Verilator"]
fn the_bench_passes_on_verilator_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut verilator = Command::new("verilator");
    verilator.args(["--binary", "-y", ".", "tb/weir_nic_tb.v", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--Mdir"]);
    let output = verilator.arg(folder.path()).current_dir(committed()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let output = Command::new(folder.path().join("Vweir_nic_tb")).current_dir(committed().join("tb")).output().unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"PASS: weir_nic, "), "{output:?}");
}

#[test]
#[ignore = "needs Icarus and Verilator"]
fn the_in_line_core_passes_and_is_clean_in_verilator() {
    let folder = tempfile::tempdir().unwrap();
    let mut weir = Command::new(env!("CARGO_BIN_EXE_weir"));
    weir.args(["export", "--core", "inline", "--qps", "64", "--buffer", "32KiB", "--register-clock", "--out"]);
    assert!(weir.arg(folder.path()).status().unwrap().success());
    let verdict = Bench::new(folder.path(), "weir_inline", str::to_owned).verdict();
    assert!(verdict.starts_with("PASS: weir_inline, "), "{verdict}");
    let mut lint = Command::new("verilator");
    let linted =
        lint.args(["--lint-only", "-Wall", "-y", ".", "weir_inline_cdc.v"]).current_dir(&folder).output().unwrap();
    assert!(linted.status.success(), "{linted:?}");
}

#[test]
#[ignore = "needs Icarus"]
fn cores_of_other_sizes_pass() {
    let folder = tempfile::tempdir().unwrap();
    let sizes = ["--qps", "64", "--ports", "3", "--classes", "1", "--lids", "2", "--input-buffer", "128KiB"];
    let mut weir = Command::new(env!("CARGO_BIN_EXE_weir"));
    let output = weir
        .arg("export")
        .args(sizes)
        .args(["--algorithms", "Dart,encc", "--out"])
        .arg(folder.path())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("64 QPs, algorithms encc,dart"), "{output:?}");
    assert!(
        !folder.path().join("weir_nic_reaction_decay_table.v").exists()
            && committed().join("weir_nic_reaction_decay_table.v").exists()
    );
    assert_both_pass(folder.path());
}

#[test]
#[ignore = "needs Icarus"]
fn a_planted_fault_is_found_at_its_port() {
    for (top, sound, faulty, port) in [
        ("weir_nic", "product <= a * b;", "product <= a * b / 2;", "commit_"),
        ("weir_switch", "patch_checksum, 192'd0}", "208'd0}", "m_axis_tx_1_tdata is "),
    ] {
        let verdict = Bench::new(&committed(), top, |module| module.replace(sound, faulty)).verdict();
        assert!(verdict.starts_with("FAIL: cycle ") && verdict.contains(&format!(": {port}")), "{verdict}");
    }
}

#[test]
#[ignore = "needs Icarus"]
fn vectors_that_are_missing_or_cut_short_fail() {
    let mut bench = Bench::new(&committed(), "weir_nic", str::to_owned);
    let beginning: String = fs::read_to_string(&bench.vectors).unwrap().split_inclusive('\n').take(5).collect();
    bench.vectors = bench.folder.path().join("short.vectors");
    assert!(bench.verdict().contains("short.vectors is missing"));
    fs::write(&bench.vectors, beginning).unwrap();
    assert!(bench.verdict().contains("cut short"));
}

#[test]
#[ignore = "needs Icarus"]
fn two_prefixed_exports_of_different_sizes_pass_in_one_design() {
    let home = tempfile::tempdir().unwrap();
    let run = |line| crate::common::printed(home.path(), line);
    run("weir export --prefix left --qps 64 --ports 2 --single-file --no-commit-ports --register-clock --out left");
    run("weir export --prefix right --qps 128 --ports 3 --classes 1 --no-tb --out right");
    // With no top named, every module that nothing instantiates is one.
    run("iverilog -g2005 -t null left/left.v right/*.v");
    for top in ["left_nic", "left_switch"] {
        let verdict = Bench::new(&home.path().join("left"), top, str::to_owned).verdict();
        assert!(verdict.starts_with(&format!("PASS: {top}, ")), "{verdict}");
    }
}

#[test]
#[ignore = "needs Verilator"]
fn a_single_file_without_commit_ports_is_clean_in_verilator() {
    let home = tempfile::tempdir().unwrap();
    let line = "weir export --qps 64 --ports 2 --single-file --no-commit-ports --no-tb --out . && \
                for top in weir_nic weir_switch; do verilator --lint-only -Wall --top-module $top weir.v || exit; done";
    crate::common::printed(home.path(), line);
}
