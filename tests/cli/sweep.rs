//! `weir sweep`, on one machine.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{printed, shell, signal, start, summary, text, tree, wait_until, weir};

const SMALL: &str = "sweep incast --set flows.0.size=100KB";

fn rows(folder: &Path) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(folder.join("weir-out/sweep.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

fn column(folder: &Path, name: &str) -> Vec<String> {
    rows(folder).iter().map(|row| row[name].clone()).collect()
}

fn points(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder.join("weir-out/points")).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
}

#[test]
fn each_row_is_the_run_of_its_command() {
    let folder = tempfile::tempdir().unwrap();
    let varied = "--vary cc=dcqcn,hpcc --vary switch.kmin:switch.kmax=5KB:20KB,1MB:2MB --seed 7 --seeds 2";
    printed(folder.path(), &format!("weir {SMALL} {varied}"));
    let rows = rows(folder.path());
    let points: Vec<_> =
        rows.iter().map(|row| ["cc", "switch.kmin", "switch.kmax", "seed"].map(|key| &*row[key]).join(" ")).collect();
    assert_eq!((points.len(), &*points[1], &*points[6]), (8, "dcqcn 5KB 20KB 8", "hpcc 1MB 2MB 7"));
    for row in &rows {
        printed(folder.path(), &row["command"]);
        assert_eq!(row["slowdown_mean"].parse().ok(), summary(folder.path())["slowdown"]["mean"].as_f64(), "{row:?}");
    }
    assert_ne!(rows[0]["slowdown_mean"], rows[2]["slowdown_mean"]);
}

#[test]
fn an_interrupted_sweep_resumes_and_loses_no_finished_point() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let sweep = "sweep incast --vary switch.buffer=2MiB,4MiB --seeds 100";
    let mut finished = Vec::new();
    for (name, status) in [("INT", Some(130)), ("KILL", None)] {
        let child = start(folder.path(), &format!("{sweep} --jobs 1"));
        wait_until("more points finished", || points(folder.path()).len() > finished.len() + 2);
        assert_eq!(signal(child, name), status);
        assert!(finished.iter().all(|point| points(folder.path()).contains(point)));
        finished = points(folder.path());
    }
    assert!(!folder.path().join("weir-out/sweep.csv").exists());
    printed(folder.path(), &format!("weir {sweep} --gather"));
    assert_eq!(column(folder.path(), "status").iter().filter(|status| *status == "ok").count(), finished.len());

    assert!(
        printed(folder.path(), &format!("weir {sweep}"))
            .contains(&format!(" {} of 200 made now", 200 - finished.len()))
    );
    printed(whole.path(), &format!("weir {sweep} --jobs 3"));
    assert!(rows(folder.path()) == rows(whole.path()));
}

#[test]
fn only_points_that_are_new_damaged_or_from_other_files_are_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = "version = 1
        topology = { kind = 'star', hosts = 4, rate = '100G', delay = '1us' }
        traffic = [{ kind = 'poisson', sizes = 'sizes.txt', load = 0.3, duration = '50us' }]";
    fs::write(folder.path().join("load.toml"), scenario).unwrap();
    fs::write(folder.path().join("sizes.txt"), "0 0\n9000 100").unwrap();
    let check = |flags: &str, made: &str| {
        let printed = printed(folder.path(), &format!("weir sweep load.toml {flags}"));
        assert!(printed.contains(&format!(" {made} made now")), "{flags}: {printed}");
    };
    check("--vary cc=none --seeds 2", "2 of 2");
    fs::write(&points(folder.path())[0], "{").unwrap();
    check("--vary cc=none --seeds 2", "1 of 2");
    check("--vary cc=none,dcqcn --seeds 3", "4 of 6");
    check("--vary stop=1s,2s --vary priority=1,2 --seeds 1 --out order", "4 of 4");
    assert!(
        printed(folder.path(), "weir sweep ./load.toml --vary priority=1,2 --vary stop=1s,2s --seeds 1 --out order")
            .contains(" 0 of 4 made")
    );

    fs::write(folder.path().join("sizes.txt"), "0 0\n5000 100").unwrap();
    let before = tree(folder.path());
    assert_eq!(weir(folder.path(), "sweep load.toml --vary cc=none,dcqcn --gather").status.code(), Some(2));
    assert!(tree(folder.path()) == before, "the earlier results are not replaced by none");
    check("--vary cc=none,dcqcn --seeds 3", "6 of 6");

    fs::write(&points(folder.path())[0], r#"{ "version": 2 }"#).unwrap();
    let output = weir(folder.path(), "sweep load.toml --vary cc=none,dcqcn");
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("its version is 2"), "{output:?}");
}

/// The sample is a deadlocked run's, with the fields that it lacked filled in.
#[test]
fn a_point_of_the_first_format_opens_whole() {
    let (folder, point) = (tempfile::tempdir().unwrap(), include_str!("stored/point-1.json"));
    fs::write(folder.path().join("ring.toml"), include_str!("stored/scenario-1.toml")).unwrap();
    fs::create_dir_all(folder.path().join("weir-out/points")).unwrap();
    fs::write(folder.path().join("weir-out/points/b7621ce6d0e16d40f2c6533811a762a8ed3486fe.json"), point).unwrap();
    assert_eq!(
        weir(folder.path(), "sweep ring.toml --vary transport.mtu=1024 --seeds 1 --gather").status.code(),
        Some(1)
    );
    let row = &rows(folder.path())[0];
    assert_eq!(["status", "deadlock", "weir"].map(|name| &*row[name]), ["failed", "1", "0.1.0"]);

    let stored = &serde_json::from_str::<serde_json::Value>(point).unwrap()["summary"];
    let read = serde_json::to_value(serde_json::from_value::<weir_lab::Summary>(stored.clone()).unwrap()).unwrap();
    stored.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&read[name], value, "{name}"));
}

#[test]
fn it_warns_of_any_points_settings_and_of_a_key_without_effect() {
    let folder = tempfile::tempdir().unwrap();
    let output =
        weir(folder.path(), &format!("{SMALL} --vary hpcc.eta=0.5,0.9 --vary switch.kmin=1KB,400KB --seeds 1"));
    let warnings: Vec<_> = text(&output.stderr).lines().collect();
    assert!(warnings.len() == 2 && warnings[0] == "warning: varying hpcc.eta changed no result", "{warnings:?}");
    assert!(
        warnings[1].contains("PFC can fire before ECN") && warnings[1].ends_with("(first with eta=0.5 kmin=400KB)")
    );
    assert!(column(folder.path(), "message")[3].contains("PFC can fire before ECN"));
}

#[test]
fn the_last_share_to_end_writes_the_results() {
    let folder = tempfile::tempdir().unwrap();
    for (share, is_last) in [(3, false), (1, false), (2, true)] {
        printed(folder.path(), &format!("weir {SMALL} --seeds 7 --shard {share}/3"));
        assert_eq!(folder.path().join("weir-out/sweep.csv").exists(), is_last);
    }
    assert_eq!(column(folder.path(), "status"), ["ok"; 7]);
}

#[test]
fn points_that_fail_or_are_refused_keep_their_rows_and_are_not_ranked() {
    let folder = tempfile::tempdir().unwrap();
    let varied = "--vary switch.kmin=10KB,1MB --vary switch.kmax:stop=2MB:1s,500KB:1us --seeds 1";
    let output = weir(folder.path(), &format!("{SMALL} {varied}"));
    assert_eq!(
        (output.status.code(), column(folder.path(), "status")),
        (Some(1), ["ok", "failed", "ok", "refused"].map(String::from).into())
    );
    assert!(column(folder.path(), "message")[3].contains("must be at most kmax"));
    assert!(text(&output.stderr).contains("1 of 4 points were refused") && text(&output.stdout).contains("not ranked"));
}

#[test]
fn a_value_that_can_never_run_is_refused_before_any_run_starts() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, cause) in [
        ("--vary switch.bufer=1MB,2MB", "bufer"),
        ("--vary cc=dcqcn,reno", "reno"),
        ("--vary switch.buffer=4MiB,big", "\"big\""),
        ("--vary cc=none --vary CC=dcqcn", "twice"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary RANDOM_SEED=1,2", "--seeds"),
        (
            "--vary stop=1s,2s,3s,4s,5s,6s,7s,8s,9s,10s,11s --vary priority=0,1,2,3,4,5,6,7,8,9 --seeds 1000",
            "at most 100000",
        ),
        ("--shard 0/2", "1/N"),
    ] {
        let output = weir(folder.path(), &format!("{SMALL} {flags}"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(cause), "{flags}: {output:?}");
        assert!(tree(folder.path()).is_empty());
    }
}

#[test]
fn a_spreadsheet_takes_no_value_for_a_formula() {
    let folder = tempfile::tempdir().unwrap();
    printed(folder.path(), &format!(r#"weir {SMALL} --seeds 1 --vary 'description==1+1,@SUM(A1),-x,"a,b"'"#));
    assert_eq!(column(folder.path(), "description"), ["'=1+1", "'@SUM(A1)", "'-x", "a,b"]);
}

#[test]
fn another_builds_points_open_but_are_made_anew_before_they_are_ranked_with_this_ones() {
    let folder = tempfile::tempdir().unwrap();
    let sweep = format!("{SMALL} --vary cc=none,hpcc --seeds 1");
    let run = |line: String| shell(folder.path(), &line);
    printed(folder.path(), &format!("cp \"$(command -v weir)\" other; echo changed >>other; ./other {sweep}"));
    let (before, gathered) = (rows(folder.path()), run(format!("weir {sweep} --gather")));
    assert!(text(&gathered.stderr).contains("from another build") && rows(folder.path()) == before, "{gathered:?}");

    assert!(printed(folder.path(), &format!("weir {sweep} --shard 1/2")).contains("others are still to come"));
    let gathered = run(format!("weir {sweep} --gather"));
    assert!(
        text(&gathered.stderr).contains("1 of 2 points are not ranked") && !text(&gathered.stdout).contains("hpcc")
    );
    assert_eq!(column(folder.path(), "status"), ["ok", "outdated"]);
    assert_eq!(column(folder.path(), "slowdown_mean")[1], before[1]["slowdown_mean"]);

    for made in [" 1 of 2 made now", " 0 of 2 made now"] {
        assert!(printed(folder.path(), &format!("weir {sweep}")).contains(made) && rows(folder.path()) == before);
    }
}
