//! Which run `compare` and `sweep` call best, and the tables that show it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::common::{printed, shell, summary, text, tree};

/// A long flow and many short ones share a link. The slower the long one is paced, the better the short ones do.
const PACED: &str = "version = 1\ncc = 'none'\nswitch.buffer = '8MiB'
    topology = { kind = 'star', hosts = 5, rate = '100G', delay = '1us' }
    flows = [{ from = 1, to = 0, size = '2MB', rate = '100G' }, { from = 2, to = 0, size = '2MB', rate = '100G' }]
    traffic = [{ kind = 'poisson', size = '1KB', load = 0.05, duration = '100us' }]";
const RATES: &str = "weir sweep paced.toml --seeds 2 --vary flows.0.rate:flows.1.rate=10G:10G,30G:30G,100G:100G";
const SEVEN: &str = "weir compare leaf-spine-32 --cc none,fixed,dcqcn,encc,dart,timely,hpcc --set rate=20G --seeds 2";
const MANY_KEYS: &str = "weir sweep incast --set flows.0.size=50KB --seeds 1 --vary cc=dcqcn,hpcc \
    --vary switch.kmin:switch.kmax:switch.pmax=25KB:100KB:0.25 --vary switch.buffer=4MiB --vary transport.mtu=1024 \
    --vary dcqcn.rpg_time_reset:dcqcn.rate_reduce_monitor_period:dcqcn.initial_alpha_value=300:4:1023 \
    --rank-by slowdown_p99_under_100000 --require 'jain_index>0' --require 'retransmissions<1' --require 'pause_time<1s'";

fn home() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("paced.toml"), PACED).unwrap();
    folder
}

fn column(folder: &Path, file: &str, name: &str) -> Vec<String> {
    let rows = csv::Reader::from_path(folder.join("weir-out").join(file)).unwrap().into_deserialize();
    rows.map(|row: Result<BTreeMap<String, String>, _>| row.unwrap()[name].clone()).collect()
}

/// Of each combination of two seeds.
fn ranks(folder: &Path) -> Vec<String> {
    column(folder, "sweep.csv", "rank").into_iter().step_by(2).collect()
}

/// What follows each "best at", up to the sentence's end.
fn winners(printed: &str) -> Vec<String> {
    let flowing = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    flowing.split("best at ").skip(1).map(|rest| rest.split(". ").next().unwrap().into()).collect()
}

#[test]
fn the_last_completion_is_that_of_the_last_flow_that_is_waited_for() {
    let folder = home();
    let flags = "paced.toml --set flows.0.start=1ms --set flows.1.size=1GB --set flows.1.background=true";
    printed(folder.path(), &format!("weir run {flags}"));
    let number = |name| column(folder.path(), "flows.csv", name).into_iter().map(|cell| cell.parse::<u64>().ok());
    let ends = number("start_ns").zip(number("fct_ns")).filter_map(|(start, fct)| Some(start? + fct?));
    let last = summary(folder.path())["last_completion_ns"].as_u64().unwrap();
    assert!(last.abs_diff(ends.max().unwrap() - number("start_ns").flatten().min().unwrap()) <= 1);
    for (command, file) in [("compare", "compare.csv"), ("sweep", "sweep.csv")] {
        let table = printed(folder.path(), &format!("weir {command} {flags} --cc none --seeds 1"));
        assert!(table.contains(&format!(" {:.1}", last as f64 / 1e3)) && table.contains("Last flow"), "{table}");
        assert_eq!(column(folder.path(), file, "last_completion_ns"), [last.to_string()]);
    }
}

#[test]
fn a_run_that_leaves_most_of_the_goodput_unused_is_best_at_nothing() {
    let folder = home();
    for flags in ["", "--rank-by peak_queue_bytes", "--rank-by slowdown_p99 --gather"] {
        let table = printed(folder.path(), &format!("{RATES} {flags}"));
        assert_eq!(ranks(folder.path()), ["low_goodput", "1", "2"], "{table}");
        assert!(winners(&table).len() > 3 && winners(&table).iter().all(|it| !it.contains("=10G")), "{table}");
        assert!(table.lines().any(|line| line.starts_with("First row") && line.contains("rate=30G")), "{table}");
    }
    let tails: Vec<f64> =
        column(folder.path(), "sweep.csv", "slowdown_p99").iter().map(|it| it.parse().unwrap()).collect();
    assert!(tails[0] <= tails[2] && tails[0] < tails[4], "it would have won: {tails:?}");

    let table =
        printed(folder.path(), "weir compare incast --cc fixed,none --set rate=2G --seeds 1 --rank-by pause_frames");
    assert_eq!(column(folder.path(), "compare.csv", "rank"), ["low_goodput", "1"], "{table}");
}

#[test]
fn the_figure_and_the_requirements_decide_and_make_no_point_anew() {
    let folder = home();
    printed(folder.path(), RATES);
    for (flags, expected) in [
        ("--rank-by last_completion_ns", ["low_goodput", "2", "1"]),
        ("--rank-by Goodput", ["low_goodput", "2", "1"]),
        ("--rank-by goodput_bps --require 'peak_queue<=100KB'", ["low_goodput", "1", "unmet"]),
        ("--require 'drops<=0' --require 'last_completion < 400us'", ["unmet", "unmet", "1"]),
        ("--rank-by drops", ["low_goodput", "1", "1"]),
        ("--rank-by drops --require 'goodput>1Gbps'", ["1", "1", "1"]),
        ("--rank-by slowdown_mean_from_100000_under_1000000", ["low_goodput", "no_figure", "no_figure"]),
    ] {
        let table = printed(folder.path(), &format!("{RATES} {flags}"));
        assert!(ranks(folder.path()) == expected && table.contains(" 0 of 6 made now"), "{flags}: {table}");
    }
    let output = shell(folder.path(), &format!("{RATES} --require 'goodput<30G'"));
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("nothing meets goodput_bps<30G with"));
    assert_eq!(winners(text(&output.stdout)), [""; 0]);
}

#[test]
fn a_requirement_holds_under_every_seed() {
    let folder = home();
    let compare = "weir compare paced.toml --cc none --seeds 2";
    printed(folder.path(), compare);
    let flows: Vec<u64> = column(folder.path(), "compare.csv", "flows").iter().map(|it| it.parse().unwrap()).collect();
    let most = flows[0].max(flows[1]);
    let status = |bound: &str| shell(folder.path(), &format!("{compare} --require 'flows{bound}{most}'")).status.code();
    assert_eq!((flows[0] != flows[1], status("<="), status("<")), (true, Some(0), Some(1)));
}

#[test]
fn a_job_array_ranks_as_one_machine_does() {
    let folder = home();
    let sweep = format!("{RATES} --rank-by goodput --require 'peak_queue <= 100 KB'");
    printed(folder.path(), &format!("{sweep} --out alone; {sweep} --slurm 2"));
    printed(folder.path(), "for task in 1 2; do SLURM_ARRAY_TASK_ID=$task sh weir-out/sweep.sbatch; done");
    printed(folder.path(), "cmp {alone,weir-out}/sweep.csv && cmp {alone,weir-out}/report.html");
    assert_eq!(ranks(folder.path()), ["low_goodput", "1", "unmet"]);
}

#[test]
fn identical_runs_tie() {
    let folder = home();
    let table = printed(folder.path(), "weir sweep paced.toml --seeds 2 --vary description=a,b --vary stop=1s,2s");
    assert!(ranks(folder.path()) == ["1"; 4] && winners(&table).is_empty() && !table.contains("Why"), "{table}");
}

#[test]
fn an_unknown_figure_is_refused_before_any_run() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["compare incast --cc none", "sweep incast", "sweep incast --slurm 2"] {
        for flags in ["--rank-by pause_frame", "--require 'pause_frame<=0'"] {
            let output = shell(folder.path(), &format!("weir {command} {flags}"));
            assert!(output.status.code() == Some(2) && text(&output.stderr).contains("did you mean"), "{output:?}");
            assert!(tree(folder.path()).is_empty());
        }
    }
}

#[test]
fn wide_tables_fit_a_terminal() {
    let folder = home();
    for (command, word) in [(SEVEN, "hpcc"), (MANY_KEYS, "initial_alpha_value=1023")] {
        let printed = printed(folder.path(), command);
        let table = printed.split("\nFirst row").next().unwrap();
        assert!(table.contains(word) && table.lines().all(|line| line.chars().count() <= 120), "{table}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn wide_tables_fit_a_window_of_1300_pixels() {
    // The report allows no script, so a copy without that rule does the measuring.
    const PROBE: &str = "<script>document.title = 'overflow ' + [document.documentElement,
        ...document.querySelectorAll('.table')].filter(it => it.scrollWidth > it.clientWidth).length</script>";
    let folder = home();
    for command in [SEVEN, MANY_KEYS] {
        printed(folder.path(), command);
        let report = fs::read_to_string(folder.path().join("weir-out/report.html")).unwrap();
        fs::write(folder.path().join("report.html"), report.replace("Content-Security-Policy", "none") + PROBE)
            .unwrap();
        assert!(crate::report::chromium(folder.path(), 1300).contains("<title>overflow 0<"), "{command}");
    }
}
