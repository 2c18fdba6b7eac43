//! Faults, from the command line.

use std::fs;

use crate::common::{summary, text, weir};
use tempfile::TempDir;

const PAGE: &str = include_str!("../../docs/faults.md");

/// A folder with the manual's scenario.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let scenario = PAGE.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    fs::write(folder.path().join("faulty.toml"), scenario).unwrap();
    folder
}

#[test]
fn the_manuals_commands_complete_and_list_faults_that_all_take_packets() {
    let (folder, commands) = (folder(), PAGE.lines().filter_map(|line| line.strip_prefix("    weir ")));
    assert!(commands.clone().count() > 0);
    for command in commands {
        let output = weir(folder.path(), command);
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""), "weir {command}");
        for losses in summary(folder.path())["fault_losses"].as_array().unwrap() {
            assert!(*losses != 0 && text(&output.stdout).contains(&format!(": {losses} lost\n")), "weir {command}");
        }
    }
}

#[test]
fn a_dead_link_with_no_way_round_exits_with_1_and_is_named() {
    let folder = folder();
    for (retries, ending) in [("unlimited", "stalled"), ("7", "failed")] {
        let command = format!("run faulty.toml --set faults.2.link=5-3 --set transport.retries={retries}");
        let output = weir(folder.path(), &command);
        let said = text(&output.stderr);
        assert_eq!((output.status.code(), summary(folder.path())["ending"].as_str()), (Some(1), Some(ending)));
        assert_eq!(said.matches("the link between 5 and 3 on its path went down at 50 us").count(), 2, "{said}");
        assert!(said.contains("2 of 4 flows") && !said.contains("deadlock") && !said.contains("too short"), "{said}");
    }
    assert_eq!(summary(folder.path())["failed_flows"][0]["dead_link"], serde_json::json!([5, 3]));
}

/// Runs the demo with corruption on these hardware nodes, and checks that they saw each corrupted frame of `link`.
fn corrupt(link: &str, arguments: &str) {
    let folder = tempfile::tempdir().unwrap();
    let fault = format!("--set faults.0.kind=corruption --set faults.0.link={link} --set faults.0.bit_error_rate=2e-5");
    let output = weir(
        folder.path(),
        &format!("run demo {fault} --set transport.retries=unlimited --set transport.timeout=10us {arguments}"),
    );
    assert!(output.status.success(), "{output:?}");
    let (summary, trace) =
        (summary(folder.path()), fs::read_to_string(folder.path().join("weir-out/trace.txt")).unwrap());
    let (corrupted, flagged) = (
        summary["drops_by_cause"]["corrupted"].as_u64().unwrap(),
        trace.to_lowercase().matches("errored").count() as u64,
    );
    // The trace ends with the last flow, when a frame may have just arrived.
    assert!(flagged > 0 && (flagged..=flagged + 1).contains(&corrupted), "{corrupted} corrupted, {flagged} flagged");
    assert_eq!((&summary["drops"], &summary["rtl"]["mismatches"]), (&corrupted.into(), &0.into()));
}

#[test]
fn a_hardware_nic_receives_corrupted_frames_flagged() {
    corrupt("4->0", "--rtl 0 --backend compiled --set flows.0.size=6KB");
}

#[test]
fn every_hardware_node_receives_corrupted_frames_flagged() {
    for seed in 1..4 {
        corrupt("all", &format!("--backend compiled --seed {seed}"));
    }
}

#[test]
fn hardware_nodes_outlast_an_outage_or_report_a_dead_link() {
    let folder = tempfile::tempdir().unwrap();
    let command = "run demo --backend compiled --set transport.timeout=20us --set faults.0.kind=link-down \
                   --set faults.0.link=1-4 --set faults.0.at=3us";
    for (repair, status) in [("--set faults.0.until=10us", 0), ("--set transport.retries=1", 1)] {
        let output = weir(folder.path(), &format!("{command} {repair}"));
        let summary = summary(folder.path());
        assert!(output.status.code() == Some(status) && summary["rtl"]["mismatches"] == 0, "{output:?}");
        assert!(summary["drops_by_cause"]["link_down"] != 0 && summary["failed"] == status, "{summary}");
    }
}
