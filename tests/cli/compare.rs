//! `weir compare`, as a user calls it.

use std::fs;
use std::path::Path;

use crate::common::{text, weir};
use serde_json::Value;

fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn figure<'a>(comparison: &'a Value, algorithm: usize, name: &str) -> &'a Value {
    comparison["algorithms"][algorithm]["figures"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

/// The cells of the table's row with that label.
fn cells<'a>(table: &'a str, label: &str) -> Vec<&'a str> {
    let row = table.lines().find_map(|line| line.strip_prefix(label)).unwrap_or_else(|| panic!("{label}: {table}"));
    row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

#[test]
fn each_run_is_the_one_that_weir_run_makes_and_the_table_spans_them() {
    let (folder, flags) = (tempfile::tempdir().unwrap(), "incast --set flows.0.size=200KB");
    let output = weir(folder.path(), &format!("compare {flags} --cc none,DCQCN --seed 7 --seeds 2"));
    assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""));
    let comparison = json(folder.path().join("weir-out/compare.json"));
    let means = [7, 8].map(|seed| {
        assert!(weir(folder.path(), &format!("run {flags} --cc dcqcn --seed {seed} --out alone")).status.success());
        let flows = |run: &str| fs::read(folder.path().join(run).join("flows.csv")).unwrap();
        assert_eq!(flows("alone"), flows(&format!("weir-out/runs/dcqcn-{seed}")));
        let summary = json(folder.path().join("alone/summary.json"));
        assert_eq!(comparison["algorithms"][1]["runs"][seed - 7]["summary"], summary);
        summary["mean_fct_ns"].as_f64().unwrap()
    });
    let (mean, least, greatest) = ((means[0] + means[1]) / 2.0, means[0].min(means[1]), means[0].max(means[1]));
    assert!(least < greatest);
    let spread = serde_json::json!({ "mean": mean, "min": least, "max": greatest });
    assert_eq!(figure(&comparison, 1, "mean_fct_ns")["spread"], spread);
    let cell = format!("{:.1} ({:.1}..{:.1})", mean / 1e3, least / 1e3, greatest / 1e3);
    assert_eq!(cells(text(&output.stdout), "Mean completion (us)")[1], cell);

    let table = fs::read_to_string(folder.path().join("weir-out/compare.csv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
    let column = rows[0].iter().position(|name| *name == "mean_fct_ns").unwrap();
    assert_eq!((rows.len(), &rows[4][..4]), (5, &["1", "dcqcn", "8", "false"][..]));
    assert_eq!(rows[4][column].parse(), Ok(means[1]));
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let [one, four] = [1, 4].map(|jobs| {
        let folder = tempfile::tempdir().unwrap();
        let output = weir(folder.path(), &format!("compare leaf-spine-32 --cc dcqcn,none --seeds 2 --jobs {jobs}"));
        assert!(output.status.success(), "{output:?}");
        let files = ["compare.json", "compare.csv", "runs/none-2/flows.csv"];
        (output.stdout, files.map(|name| fs::read(folder.path().join("weir-out").join(name)).unwrap()))
    });
    assert!(one == four);
}

#[test]
fn unfinished_flows_are_shown_in_place_of_the_figures_that_they_would_flatter() {
    // At 1 Gb/s the long flow takes over 8 ms, and the short one under 0.1 ms.
    let scenario = "version = 1\nstop = '1ms'\ncc = 'fixed'\nrate = '1G'
        topology = { kind = 'star', hosts = 4, rate = '100G', delay = '1us' }
        flows = [{ from = 0, to = 1, size = '1MB' }, { from = 2, to = 3, size = '10KB' }]";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("two.toml"), scenario).unwrap();
    let output = weir(folder.path(), "compare two.toml --cc none,fixed --seeds 2");
    let (table, errors) = (text(&output.stdout), text(&output.stderr));
    assert_eq!(output.status.code(), Some(1), "{errors}");
    assert_eq!(cells(table, "FAILED runs"), ["0 of 2", "2 of 2"]);
    assert_eq!(cells(table, "Unfinished flows"), ["0", "1"]);
    assert_eq!(cells(table, "Slowdown, all sizes: mean"), ["1.00", "unfinished"]);
    assert_eq!(cells(table, "Slowdown, from 1 MB: mean"), ["1.00", "unfinished"]);
    assert!(cells(table, "Slowdown, under 100 KB: mean")[1].parse::<f64>().unwrap() > 10.0);
    assert!(errors.contains("fixed, seed 2: 1 of 2 flows did not finish") && errors.contains("flow 0, host 0 to 1"));
    let comparison = json(folder.path().join("weir-out/compare.json"));
    assert!(figure(&comparison, 1, "slowdown_p99")["spread"].is_null());
}

#[test]
fn bad_input_is_refused_before_any_run_starts() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, cause) in [
        ("", "--cc"),
        ("--cc dcqcn,reno", "no algorithm \"reno\""),
        ("--cc dcqcn,", "not the name of one algorithm"),
        ("--cc dcqcn,none,DCQCN", "twice"),
        ("--cc dcqcn,fixed", "needs `rate`"),
        ("--cc dcqcn --seeds 0", "from 1 to 1000"),
        ("--cc dcqcn --seeds 99999999999", "from 1 to 1000"),
        ("--cc dcqcn --jobs 0", "--jobs"),
        ("--cc dcqcn --rtl 0 --set topology.rate=400G", "cannot be hardware"),
    ] {
        let output = weir(folder.path(), &format!("compare incast {flags}"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(cause), "{flags}: {output:?}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}

#[test]
fn a_comparison_replaces_all_of_an_earlier_ones_files_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let runs = folder.path().join("weir-out/runs");
    assert!(weir(folder.path(), "compare demo --rtl none --cc none,dcqcn --seeds 2").status.success());
    fs::write(runs.join("none-2/notes.txt"), "").unwrap();
    assert!(weir(folder.path(), "compare demo --rtl none --cc dcqcn --seeds 1").status.success());
    let files = ["dcqcn-1/summary.json", "none-2/notes.txt", "none-2/summary.json", "none-1", "dcqcn-2"];
    assert_eq!(files.map(|name| runs.join(name).exists()), [true, true, false, false, false]);
}

#[test]
fn every_algorithm_gets_the_flows_that_the_seed_draws() {
    let scenario = "version = 1
        topology = { kind = 'star', hosts = 4, rate = '100G', delay = '1us' }
        traffic = [{ kind = 'poisson', sizes = 'storage', load = 0.3, duration = '100us' }]";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("load.toml"), scenario).unwrap();
    assert!(weir(folder.path(), "compare load.toml --cc dcqcn,hpcc --seeds 2").status.success());
    let flows = |run: &str| {
        let table = fs::read_to_string(folder.path().join("weir-out/runs").join(run).join("flows.csv")).unwrap();
        // The hosts, the size and the start.
        table.lines().map(|row| [1, 2, 5, 7].map(|at| row.split(',').nth(at).unwrap().to_owned())).collect::<Vec<_>>()
    };
    assert_eq!([flows("dcqcn-1"), flows("dcqcn-2")], [flows("hpcc-1"), flows("hpcc-2")]);
    assert_ne!(flows("dcqcn-1"), flows("dcqcn-2"));
}

#[test]
fn an_algorithm_that_no_flow_would_run_draws_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let output = weir(folder.path(), "compare demo --rtl none --cc none,hpcc --seeds 1 --set flows.0.cc=none");
    assert_eq!(text(&output.stderr), "warning: no flow runs hpcc: each names an algorithm or a rate of its own\n");
}

#[test]
fn a_deadlock_under_one_algorithm_is_shown_and_fails_the_comparison() {
    let folder = tempfile::tempdir().unwrap();
    let output = weir(folder.path(), "compare ring-deadlock --cc dcqcn,none --seeds 1");
    assert_eq!((output.status.code(), cells(text(&output.stdout), "Deadlocks")), (Some(1), vec!["0", "1"]));
    assert!(text(&output.stderr).contains("failed: none, seed 1: PFC deadlock on priority 3"), "{output:?}");
}
