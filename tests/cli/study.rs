//! `weir study`, as a user calls it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::common::{summary, text, weir};
use serde_json::Value;

/// What a quick study prints, and its files by name.
#[derive(PartialEq)]
struct Study {
    printed: String,
    files: BTreeMap<String, String>,
}

static LOSSY: LazyLock<Study> = LazyLock::new(|| Study::make("lossy --quick --seed 7 --jobs 3"));

impl Study {
    fn make(arguments: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let output = weir(folder.path(), &format!("study {arguments}"));
        assert!(output.status.success(), "{}", text(&output.stderr));
        let files = fs::read_dir(folder.path().join("weir-out")).unwrap().map(Result::unwrap);
        let files =
            files.map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap()));
        Self { printed: text(&output.stdout).into(), files: files.collect() }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.files["study.json"]).unwrap()
    }

    /// The value, the reason for its absence and the command that a table's file gives for a cell.
    fn cell(&self, table: &str, row: &str, column: &str) -> (Option<f64>, String, String) {
        let file = format!("{}-{table}.csv", self.json()["study"].as_str().unwrap());
        let mut sheet = csv::Reader::from_reader(self.files[&file].as_bytes());
        let line = sheet.records().map(Result::unwrap).find(|line| (&line[1], &line[2]) == (row, column)).unwrap();
        (line[4].parse().ok(), line[5].into(), line[6].into())
    }

    fn check_command(&self, table: &str, row: &str, column: &str, figure: fn(&Path) -> f64) {
        let ((value, _, command), folder) = (self.cell(table, row, column), tempfile::tempdir().unwrap());
        assert!(weir(folder.path(), command.strip_prefix("weir ").unwrap()).status.success(), "{command}");
        let (value, again) = (value.unwrap(), figure(folder.path()));
        assert!(value > 0.0 && (again / value - 1.0).abs() < 1e-12, "{command} gives {again}, not {value}");
    }
}

fn items<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().unwrap()
}

fn first_flows_gbps(folder: &Path) -> f64 {
    let mut flows = csv::Reader::from_path(folder.join("weir-out/flows.csv")).unwrap();
    let first: BTreeMap<String, String> = flows.deserialize().next().unwrap().unwrap();
    first["goodput_bps"].parse::<f64>().unwrap() / 1e9
}

#[test]
fn a_cells_command_gives_its_figure() {
    let goodput: fn(&Path) -> f64 = |folder| summary(folder)["measured"]["goodput_bps"].as_f64().unwrap() / 1e9;
    let drops = |folder: &Path| summary(folder)["drops"].as_f64().unwrap();
    let slowdown = |folder: &Path| summary(folder)["slowdown"]["mean"].as_f64().unwrap();
    let cells = [
        ("incast-goodput", "PFC, DCQCN, go-back-N", "1 MiB", goodput),
        ("incast-goodput", "Lossy, no control, selective repeat", "256 KiB", goodput),
        ("ecn-incast-goodput", "Kmin 5 KB, Kmax 20 KB", "256 KiB", goodput),
        ("features", "Lossy, without slow restart", "Drops", drops),
        ("victim-goodput", "PFC, DCQCN, go-back-N", "1 MiB", first_flows_gbps),
        ("victim-goodput", "Alone on the idle fabric", "32 MiB", first_flows_gbps),
        ("near-victim-goodput", "Lossy, DCQCN, go-back-N", "1 MiB", first_flows_gbps),
        ("websearch-slowdown", "Lossy, DCQCN, selective repeat", "256 KiB", slowdown),
    ];
    cells.into_iter().for_each(|(table, row, column, figure)| LOSSY.check_command(table, row, column, figure));
}

#[test]
fn a_cell_says_so_where_pfc_has_no_room() {
    let (value, missing, command) = LOSSY.cell("incast-goodput", "PFC, DCQCN, go-back-N", "256 KiB");
    assert_eq!((value, missing.as_str()), (None, "no room"));
    let refusal = weir(tempfile::tempdir().unwrap().path(), command.strip_prefix("weir ").unwrap());
    assert!(text(&refusal.stderr).contains("reserves and headroom"));
    assert!(LOSSY.printed.contains("no room") && LOSSY.printed.contains("Untested at 256 KiB (no room for PFC)."));
}

#[test]
fn the_overview_and_the_findings_follow_from_the_tables() {
    let value = |table, row: &str| LOSSY.cell(table, row, "1 MiB").0.unwrap();
    let pair = |table| ["Lossy", "PFC"].map(|fabric| value(table, &format!("{fabric}, DCQCN, go-back-N")));
    let ([lossy, lossless], [lossy_slowdown, lossless_slowdown]) = (pair("incast-goodput"), pair("websearch-slowdown"));
    let kept = 100.0 * lossy / lossless;
    assert_eq!(value("kept", "Incast, DCQCN, go-back-N"), kept);
    assert_eq!(value("kept", "Web search, DCQCN, go-back-N"), 100.0 * lossless_slowdown / lossy_slowdown);

    let finding = &LOSSY.json()["findings"][0];
    assert_eq!(finding["verdict"], if kept >= 95.0 { "holds" } else { "fails" });
    assert!(finding["result"].as_str().unwrap().contains(&format!("{kept:.1}% ({lossy:.1} of {lossless:.1} Gb/s)")));
}

#[test]
fn the_page_joins_every_file_and_the_text_has_every_command() {
    let (study, page) = (LOSSY.json(), &LOSSY.files["study.md"]);
    assert_eq!([&study["version"], &study["seeds"][0]], [1, 7]);
    assert!(page.contains(study["claim"].as_str().unwrap()) && page.contains("do not test the claim"));
    let mut expected = vec!["study.json".to_owned(), "study.md".into(), "report.html".into(), ".weir-files".into()];
    for section in items(&study, "sections") {
        for (kind, extension) in [("tables", "csv"), ("plots", "svg")] {
            for item in items(section, kind) {
                let file = format!("lossy-{}.{extension}", item["name"].as_str().unwrap());
                assert!(page.contains(&format!("]({file})")), "{file}");
                expected.push(file);
            }
        }
        let rows = items(section, "tables").iter().flat_map(|table| items(table, "rows"));
        for command in rows.filter_map(|row| row["command"].as_str()) {
            assert!([page, &LOSSY.printed].iter().all(|text| text.contains(&format!("  {command}\n"))), "{command}");
        }
    }
    expected.sort();
    assert!(LOSSY.files.keys().eq(&expected));
}

#[test]
fn the_results_are_the_same_on_any_number_of_threads() {
    assert!(Study::make("LOSSY --quick --seed 7 --jobs 1") == *LOSSY);
}

#[test]
fn without_a_known_name_the_studies_are_listed_and_bad_flags_are_refused_before_any_run() {
    let folder = tempfile::tempdir().unwrap();
    let listed = weir(folder.path(), "study");
    assert!(listed.status.success() && text(&listed.stdout).contains("  lossy            Does RoCE keep"));
    fs::write(folder.path().join("file"), "").unwrap();
    let refusals = [
        ("study lousy", "there is no study \"lousy\"; choose from\n  lossy "),
        ("study lossy --seeds 0", "from 1 to 1000"),
        ("study lossy --out file", "is a file, not a folder"),
    ];
    for (arguments, cause) in refusals {
        let output = weir(folder.path(), arguments);
        let message = text(&output.stderr);
        assert_eq!(output.status.code(), Some(2));
        assert!(message.starts_with("error: ") && message.contains(cause), "{message}");
    }
    assert!(!folder.path().join("weir-out").exists());
}

#[test]
fn uncorrected_tables_deadlock_and_forced_ones_carry_what_their_command_does() {
    let study = Study::make("updown --quick --seed 2");
    let value = |table, row| study.cell(table, row, "16 switches").0.unwrap();
    for table in ["cyclic", "deadlocks"] {
        assert_eq!([value(table, "shortest paths"), value(table, "depth-first, forced")], [100.0, 0.0]);
    }
    assert_eq!(value("cyclic", "depth-first, uncorrected"), 100.0);
    assert!(value("hops", "shortest paths") < value("hops", "best, forced"));
    assert!(value("load", "best, forced") < value("load", "breadth-first, forced"));
    assert!(value("load", "least-load, forced") <= value("load", "best, forced"));
    assert!(value("paused", "best, forced") > value("paused", "breadth-first, forced"));
    assert!(value("paused", "shortest paths") == 0.0 && value("unpaused", "shortest paths") > 0.0);
    assert_eq!(study.json()["findings"][2]["verdict"], "holds");

    for table in ["paused", "unpaused"] {
        let ((value, _, command), folder) =
            (study.cell(table, "best, forced", "8 switches"), tempfile::tempdir().unwrap());
        assert!(command.contains("topology.seed=2 "), "{command}");
        assert!(weir(folder.path(), command.strip_prefix("weir ").unwrap()).status.success(), "{command}");
        let summary = summary(folder.path());
        assert_eq!(value, summary["measured"]["goodput_bps"].as_f64().map(|bps| bps / 1e9 / 32.0), "{command}");
        assert_eq!(summary["pause_frames"] == 0, table == "unpaused");
    }
}

#[test]
fn the_packings_waste_what_arithmetic_says_and_the_findings_name_where_the_claim_fails() {
    let study = Study::make("lids --quick");
    // 256 blocks of 8 follow LID 0's, and the last has 3 to spare.
    let top = 8.0 * 257.0 - 4.0;
    let waste = study.cell("mixes-waste", "Sorted blocks", "all 5").0.unwrap();
    assert!((waste - 100.0 * (top - 5.0 * 256.0) / top).abs() < 1e-9, "{waste}");
    assert_eq!(study.cell("mixes-blocks", "Sorted blocks", "all 5").0, Some(33.0));
    let uniform =
        ["Shared windows", "Sorted blocks", "Arrival order"].map(|row| study.cell("uniform-waste", row, "1 to 8").0);
    assert!(uniform[0] < Some(1.0) && uniform[1] < Some(20.0) && uniform[2] > Some(20.0), "{uniform:?}");

    let json = study.json();
    let findings = items(&json, "findings");
    assert!(findings.iter().map(|it| &it["verdict"]).eq(["holds", "holds_in_part", "holds_in_part"]));
    assert!(findings[1]["result"].as_str().unwrap().contains("Fails for all 5 (37.6%)"));
}

#[test]
fn enccs_figures_are_those_of_their_commands_and_its_gain_is_the_largest_in_the_tables() {
    let study = Study::make("encc --quick");
    let slowdown: fn(&Path) -> f64 = |folder| summary(folder)["slowdown"]["mean"].as_f64().unwrap();
    let cells =
        [("websearch", "ENCC, no notices", "Mean", slowdown), ("disturbed", "ENCC", "Every 250 us", first_flows_gbps)];
    cells.into_iter().for_each(|(table, row, column, figure)| study.check_command(table, row, column, figure));

    let long = |row| {
        let disturbed = [250, 500, 1000, 4000].map(|us| study.cell("disturbed", row, &format!("Every {us} us")));
        disturbed.into_iter().chain([study.cell("bottlenecks", row, "The long flow (Gb/s)")]).map(|it| it.0.unwrap())
    };
    let gain = long("ENCC").zip(long("DCQCN")).map(|(own, other)| own / other).fold(0.0, f64::max);
    let finding = &study.json()["findings"][0];
    assert!(finding["result"].as_str().unwrap().contains(&format!("against DCQCN ({gain:.1} times")), "{finding}");
}

#[test]
fn darts_figures_are_those_of_their_commands_and_its_gain_is_the_largest_in_the_tables() {
    let study = Study::make("dart --quick");
    let deflections: fn(&Path) -> f64 = |folder| summary(folder)["deflections"].as_f64().unwrap();
    let fallbacks = |folder: &Path| summary(folder)["fallbacks"].as_f64().unwrap();
    let cells = [
        ("local-actions", "IOFD alone", "Deflections", deflections),
        ("spread-actions", "Dart", "Fallbacks", fallbacks),
        ("local", "DASR alone", "A long flow (Gb/s)", first_flows_gbps),
    ];
    cells.into_iter().for_each(|(table, row, column, figure)| study.check_command(table, row, column, figure));
    assert_eq!(study.cell("local-actions", "DASR alone", "Deflections").0, Some(0.0));

    let tail = |row, load| study.cell("clos-tail", row, load).0.unwrap();
    // The last of 16 messages of 8 KB waits 102 us for their payload, and its round trip takes 40 us.
    assert!((142.0..tail("DCQCN", "40%")).contains(&tail("Incasts alone", "40%")));
    let changes = ["20%", "40%"].map(|load| 100.0 * (tail("Dart", load) / tail("DCQCN", load) - 1.0));
    let (change, finding) = (changes[0].min(changes[1]), &study.json()["findings"][0]);
    assert!(finding["result"].as_str().unwrap().contains(&format!("against DCQCN ({change:+.0}%,")), "{finding}");
}

#[test]
fn robustness_opens_with_the_worst_cases_and_its_figures_are_those_of_their_commands() {
    let study = Study::make("robustness --quick --seed 5");
    let goodput: fn(&Path) -> f64 = |folder| summary(folder)["measured"]["goodput_bps"].as_f64().unwrap() / 1e9;
    let control = |folder: &Path| 100.0 * summary(folder)["control_share"].as_f64().unwrap();
    let tail = |folder: &Path| summary(folder)["measured"]["all_sizes"]["slowdown"]["p99"].as_f64().unwrap();
    let cells = [
        ("goodput", "Slow senders", "hpcc", goodput),
        ("control-bytes", "All-to-all", "encc", control),
        ("long-haul", "Local p99 slowdown without it", "dcqcn", tail),
    ];
    cells.into_iter().for_each(|(table, row, column, figure)| study.check_command(table, row, column, figure));
    assert_eq!(["dcqcn", "hpcc"].map(|it| study.cell("header", "Every situation", it).0), [Some(0.0), Some(42.0)]);
    assert_eq!(study.cell("idle", "An idle long link", "dcqcn").0, Some(0.0));
    assert_eq!(study.cell("goodput", "Incast of READs", "hpcc").1, "cannot run");

    let json = study.json();
    let (findings, sections) = (items(&json, "findings"), items(&json, "sections"));
    assert!(findings.last().unwrap()["result"].as_str().unwrap().contains("hpcc steers by ACKs"));
    let rows = items(&sections[1]["tables"][0], "rows").iter().map(|row| row["label"].as_str().unwrap());
    let scores = rows.map(|row| (study.cell("of-optimum", row, "dcqcn").0.unwrap(), row));
    let (score, worst) = scores.min_by(|one, other| one.0.total_cmp(&other.0)).unwrap();
    assert_eq!(sections[0]["tables"][0]["rows"][0]["label"], format!("dcqcn: {worst}"));
    assert!(findings[0]["result"].as_str().unwrap().contains(&format!("for dcqcn ({score:.1}%: {worst})")));
}
