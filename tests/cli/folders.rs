//! Weir replaces only its own files, keeps runs apart, and cleans up after itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::common::{ROOT, WEIR, printed, signal, start, text, tree, wait_until, weir};

const RUN: &str = "run demo --rtl none";
const COMPARE: &str = "compare demo --rtl none --cc none --seeds 1";
const SWEEP: &str = "sweep demo --rtl none --seeds 1";
const ENDLESS: &str = "long-flows --set stop=1000s";

/// A command of each kind, a change to it, and one of its files.
const WRITERS: [(&str, &str, &str); 10] = [
    (RUN, "--seed 2", "flows.csv"),
    ("run demo --rtl none --pcap", "--seed 2", "frames.pcap"),
    (COMPARE, "--set stop=1s", "compare.csv"),
    (COMPARE, "--set stop=1s", "runs/none-1/fct.txt"),
    (SWEEP, "--seed 2", "sweep.csv"),
    ("sweep demo --slurm 2", "--seed 2", "sweep.sbatch"),
    ("study lids --quick", "--seed 2", "report.html"),
    ("study lids --quick", "--seed 2", "lids-uniform-waste.svg"),
    ("route ring.net", "--lmc 1", "guid2lid"),
    ("export --core nic --algorithms none --no-tb", "--qps 64", "weir_nic.h"),
];

fn home() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ring.net"), include_str!("../fabrics/ring.net")).unwrap();
    folder
}

fn plant(folder: &Path, name: &str, content: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

#[track_caller]
fn done(folder: &Path, command: &str) {
    printed(folder, &format!("weir {command}"));
}

#[track_caller]
fn refused(folder: &Path, command: &str, words: &str) {
    let output = weir(folder, command);
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains(words), "{command}: {output:?}");
}

#[track_caller]
fn refused_untouched(folder: &Path, command: &str, words: &str) {
    let before = tree(folder);
    refused(folder, command, words);
    assert!(tree(folder) == before, "{command}");
}

fn unfinished(folder: &Path) -> Vec<PathBuf> {
    tree(folder).into_keys().filter(|path| path.to_string_lossy().contains(".unfinished-")).collect()
}

/// A run that never ends, and does not outlive its test.
struct Endless(Option<Child>);

impl Endless {
    fn start(folder: &Path, launcher: &[&str], arguments: &str) -> Self {
        let before = unfinished(folder);
        let mut command = Command::new("env");
        command.arg("--default-signal=HUP,TERM").args(launcher).arg(WEIR).args(arguments.split_whitespace());
        let run = Self(Some(command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap()));
        let sign = if arguments.starts_with("sweep") { "folders" } else { "pfc.txt" };
        wait_until("it writes", || unfinished(folder).iter().any(|it| it.ends_with(sign) && !before.contains(it)));
        run
    }

    fn end(mut self, name: &str) -> Option<i32> {
        signal(self.0.take().unwrap(), name)
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| _ = (child.kill(), child.wait()));
    }
}

#[test]
fn every_subcommand_replaces_its_own_files_and_refuses_a_users() {
    for (command, change, name) in WRITERS {
        let (home, command) = (home(), format!("{command} --out ."));
        let (home, file) = (home.path(), plant(home.path(), name, "mine"));
        refused_untouched(home, &command, &format!("{name}, which is not from an earlier run"));
        fs::remove_file(&file).unwrap();
        let notes = ["notes.txt", "lids-notes.csv", "runs/mine-1/flows.csv"].map(|name| plant(home, name, "mine"));
        done(home, &command);
        done(home, &format!("{command} {change}"));
        assert!(notes.iter().all(|notes| notes.exists()), "{command}");

        let mut content = fs::read(&file).unwrap();
        *content.last_mut().unwrap() ^= 1;
        fs::write(&file, content).unwrap();
        refused_untouched(home, &command, &format!("{name}, which has changed since Weir wrote it"));
    }
}

#[test]
fn the_refusal_comes_before_the_run() {
    for (command, name) in [
        (format!("run {ENDLESS}"), "fct.txt"),
        (format!("run {ENDLESS} --rtl 0 --backend compiled --waves"), "waves/nic0.fst"),
        (format!("compare {ENDLESS} --cc none"), "runs/none-3/report.html"),
        (format!("compare {ENDLESS} --cc none"), "runs"),
        (format!("sweep {ENDLESS}"), "report.html"),
        (format!("sweep {ENDLESS}"), "points"),
        ("study dart --seeds 1000".into(), "dart-local.csv"),
        ("trace check --backend compiled".into(), "dart/trace.txt"),
        ("synth --core nic --algorithms none --route".into(), "design.v"),
    ] {
        let (home, out) = (home(), if command.starts_with("synth") { "" } else { "--out" });
        plant(home.path(), name, "mine");
        refused_untouched(home.path(), &format!("{command} {out} ."), name);
    }
}

#[test]
fn a_run_removes_what_an_earlier_one_had_besides_unless_it_has_changed() {
    let home = home();
    let own = ["rates.csv", "trace.txt", "waves/nic0.fst"].map(|name| plant(home.path(), name, "weir-trace 1\n"));
    let hardware = "--rtl 1 --backend compiled --set flows.0.size=64 --waves";
    done(home.path(), &format!("{RUN} --out . --pcap --set measure.queues=all"));
    let edited = plant(home.path(), "queues.csv", "mine");
    for _ in 0..2 {
        done(home.path(), &format!("{RUN} --out ."));
        assert!(own.iter().chain([&edited]).all(|file| file.exists()) && !home.path().join("frames.pcap").exists());
    }
    done(home.path(), &format!("run demo {hardware}"));
    done(home.path(), RUN);
    assert!(["waves", "trace.txt"].iter().all(|name| !home.path().join("weir-out").join(name).exists()));
}

#[test]
fn a_link_is_the_users_even_if_it_leads_to_the_same_bytes() {
    let home = home();
    printed(home.path(), &format!("weir {RUN} --out . && mv fct.txt kept && ln -s kept fct.txt"));
    refused_untouched(home.path(), &format!("{RUN} --out ."), "fct.txt");
}

#[test]
fn an_input_is_never_replaced() {
    for (command, name) in [(COMPARE, "compare.csv"), (SWEEP, "sweep.csv")] {
        let home = home();
        plant(home.path(), name, "from,to,size\n1,0,1KB\n");
        let command = format!("{command} --set traffic.0.kind=file --set traffic.0.path={name} --out .");
        refused_untouched(home.path(), &command, &format!("{name}, an input"));
    }
    let home = home();
    done(home.path(), "route ring.net");
    refused_untouched(home.path(), "route weir-out/subnet.topo", "subnet.topo, an input");
}

#[test]
fn a_comparison_leaves_the_runs_that_were_made_among_its_own() {
    let home = home();
    let (home, kept) = (home.path(), ["runs/buffer-4", "runs/dcqcn-1"]);
    done(home, "compare demo --rtl none --cc dcqcn,hpcc --seeds 1 --out .");
    kept.iter().for_each(|folder| done(home, &format!("{RUN} --out {folder}")));
    let before = kept.map(|folder| tree(&home.join(folder)));
    refused_untouched(home, "compare demo --rtl none --cc dcqcn --out .", "runs/dcqcn-1/");
    printed(home, "sed -i s/write/WRITE/ runs/hpcc-1/flows.csv");
    refused_untouched(home, &format!("{RUN} --out runs/hpcc-1"), "flows.csv, which has changed");
    done(home, &format!("{COMPARE} --out ."));
    assert!(kept.map(|folder| tree(&home.join(folder))) == before);
    assert_eq!(tree(&home.join("runs/hpcc-1")).into_keys().collect::<Vec<_>>(), [home.join("runs/hpcc-1/flows.csv")]);
}

#[test]
fn a_record_cannot_lead_out_of_its_folder() {
    let home = home();
    done(home.path(), RUN);
    printed(home.path(), "cp weir-out/fct.txt .; sed -i '/ fct.txt/{p;s, fct.txt, ../fct.txt,}' weir-out/.weir-files");
    done(home.path(), RUN);
    assert!(home.path().join("fct.txt").exists());
}

/// Every subcommand of Weir 0.1.0 wrote to the stored folder. Of its larger files only the beginning and the end are kept.
#[test]
fn the_first_releases_files_count_as_weirs_own_and_a_users_beside_them_do_not() {
    let copy = || {
        let home = home();
        printed(home.path(), &format!("cp -r '{ROOT}/tests/cli/stored/folder-1/.' ."));
        home
    };
    let home = copy();
    let own = ["rates.csv", "trace.txt", "runs/buffer-4/summary.json", "weir_mine.v", "lids-old.csv"];
    let own = own.map(|name| plant(home.path(), name, "weir-trace 1\n"));
    printed(home.path(), "cp -r runs/hpcc-1 runs/hpcc-2");
    for (command, _, _) in WRITERS.iter().filter(|(command, ..)| !command.contains("--pcap")) {
        done(home.path(), &format!("{command} --out ."));
    }
    let is_left =
        ["frames.pcap", "queues.csv", "runs/hpcc-1", "weir_dart_judge.v"].map(|name| home.path().join(name).exists());
    assert_eq!(is_left, [false; 4]);
    assert!(own.iter().all(|file| file.exists()) && home.path().join("runs/hpcc-2/flows.csv").exists());

    for (command, _, name) in WRITERS.iter().filter(|(command, ..)| !command.contains("--pcap")) {
        let home = copy();
        printed(home.path(), &format!("test -s {name} && echo my note >>{name}"));
        refused_untouched(home.path(), &format!("{command} --out ."), name);
    }
}

#[test]
fn two_runs_cannot_write_to_one_folder() {
    let home = home();
    let home = home.path();
    let first = Endless::start(home, &[], &format!("run {ENDLESS} --out runs/none-1"));
    for (command, ..) in WRITERS {
        refused(home, &format!("{command} --out ./runs/../runs/none-1"), "another run is writing to");
    }
    refused(home, &format!("{COMPARE} --out ."), "another run is writing to ./runs/none-1");
    done(home, "compare demo --rtl none --cc hpcc --seeds 1 --out .");
    first.end("TERM");

    let first = Endless::start(home, &[], &format!("compare {ENDLESS} --cc none --jobs 1 --out ."));
    for folder in [".", "runs/none-2", "runs/hpcc-1"] {
        refused(home, &format!("{RUN} --out {folder}"), "another run is writing to");
    }
    done(home, &format!("{RUN} --out runs/buffer-4"));
    first.end("TERM");
    assert_eq!(unfinished(home), [""; 0].map(PathBuf::from));
}

#[test]
fn of_runs_that_start_together_the_folder_has_ones_files() {
    let home = home();
    let runs = [1, 2, 3, 4].map(|count| start(home.path(), &format!("run incast --set flows.0.from=1-{count}")));
    let statuses = runs.map(|mut run| run.wait().unwrap().code());
    assert!(statuses.contains(&Some(0)) && statuses.iter().all(|it| matches!(it, Some(0 | 2))), "{statuses:?}");
    let together = tree(home.path());
    let count = crate::common::summary(home.path())["flows"].clone();
    printed(home.path(), &format!("rm -r weir-out; weir run incast --set flows.0.from=1-{count}"));
    assert!(tree(home.path()) == together);
}

#[test]
fn only_the_shares_of_one_sweep_share_a_folder() {
    let home = home();
    let sweep = "sweep long-flows --vary stop=1000s,10us --seeds 1";
    let first = Endless::start(home.path(), &[], &format!("{sweep} --shard 1/2"));
    done(home.path(), &format!("{sweep} --shard 2/2"));
    assert_ne!(weir(home.path(), &format!("{sweep} --gather")).status.code(), Some(2));
    [SWEEP, RUN].iter().for_each(|other| refused(home.path(), other, "another run is writing to"));
    first.end("TERM");

    let sweep = "sweep demo --rtl none --seeds 24";
    let shares: Vec<_> = (1..=12).map(|it| start(home.path(), &format!("{sweep} --shard {it}/12 --out all"))).collect();
    shares.into_iter().for_each(|mut share| assert!(share.wait().unwrap().success()));
    done(home.path(), &format!("{sweep} --out alone"));
    let [all, alone] = ["all", "alone"].map(|name| {
        let files = tree(&home.path().join(name)).into_iter();
        files.map(|(path, content)| (path.file_name().unwrap().to_owned(), content)).collect::<BTreeMap<_, _>>()
    });
    assert!(all == alone, "{:?}", all.keys());
}

#[test]
fn a_time_limit_or_a_hang_up_leaves_the_earlier_results_and_nothing_else() {
    let home = home();
    done(home.path(), RUN);
    let before = tree(home.path());
    for command in ["run", "sweep --jobs 1"] {
        for (name, status) in [("TERM", 143), ("HUP", 129)] {
            assert_eq!(Endless::start(home.path(), &[], &format!("{command} {ENDLESS}")).end(name), Some(status));
            assert!(tree(home.path()) == before, "{command}, {name}");
        }
    }
}

#[test]
fn a_run_under_nohup_survives_a_hang_up() {
    let home = home();
    let run = Endless::start(home.path(), &["nohup"], &format!("run {ENDLESS}"));
    printed(home.path(), &format!("kill -HUP {}", run.0.as_ref().unwrap().id()));
    refused(home.path(), RUN, "another run is writing to");
    assert_eq!(run.end("TERM"), Some(143));
}

#[test]
fn the_next_run_clears_what_a_killed_one_left() {
    let home = home();
    assert_eq!(Endless::start(home.path(), &[], &format!("run {ENDLESS}")).end("KILL"), None);
    plant(home.path(), "weir-out/.unfinished-a1B2c3/frames.pcap", "from Weir 0.1.0");
    let own = plant(home.path(), "weir-out/.unfinished-thesis/draft.txt", "mine");
    done(home.path(), "route ring.net");
    assert_eq!(unfinished(home.path()), [own.parent().unwrap(), &own]);
}

#[test]
fn a_file_that_comes_in_the_way_during_a_run_costs_neither_it_nor_the_results() {
    use weir_folder::{Claim, Maker, Staging};
    let home = home();
    let staging = Staging::new(home.path(), Claim::new(Maker::Run, ["flows.csv"])).unwrap();
    staging.write("flows.csv", "results").unwrap();
    let own = plant(home.path(), "flows.csv", "mine");
    let error = staging.publish().unwrap_err().to_string();
    let kept = Path::new(error.rsplit_once("files are in ").unwrap().1).join("flows.csv");
    assert_eq!([own, kept].map(|file| fs::read_to_string(file).unwrap()), ["mine", "results"]);
}
