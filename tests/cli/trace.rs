//! The golden traces of whole scenarios, and `weir trace`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{summary, text, weir};
use pcap_file::pcap::PcapReader;
use tempfile::TempDir;
use weir_model::frame::{Frame, Opcode, Roce};

/// Runs a scenario on the compiled back end, and holds its trace against the snapshot.
fn golden(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name).with_extension("toml");
    if file.exists() {
        fs::copy(file, folder.path().join(name)).unwrap();
    }
    let output = weir(folder.path(), &format!("run {name} --backend compiled --pcap"));
    assert!(output.status.success() && text(&output.stdout).contains("on the compiled back end"), "{output:?}");
    let trace = fs::read_to_string(folder.path().join("weir-out/trace.txt")).unwrap();
    insta::with_settings!({ snapshot_path => "../golden", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, trace);
    });
    folder
}

fn totals<const N: usize>(folder: &TempDir, fields: [&str; N]) -> [u64; N] {
    let summary = summary(folder.path());
    fields.map(|field| summary.pointer(&format!("/{field}")).and_then(|value| value.as_u64()).unwrap())
}

#[test]
fn in_the_demo_marks_draw_cnps_and_rates_fall() {
    let folder = golden("demo");
    assert!(!totals(&folder, ["marks", "cnps", "peak_queue_bytes", "rtl/cycles", "rtl/checks"]).contains(&0));
    assert_eq!(totals(&folder, ["completed", "drops", "rtl/mismatches"]), [3, 0, 0]);
    let flows = fs::read_to_string(folder.path().join("weir-out/flows.csv")).unwrap();
    let column = flows.split(',').position(|name| name == "lowest_rate_bps").unwrap();
    let lowest = flows.lines().skip(1).map(|row| row.split(',').nth(column).unwrap().parse::<u64>().unwrap());
    assert!(lowest.max().unwrap() < 34_000_000_000);
}

#[test]
fn pauses_keep_a_small_buffer_lossless() {
    let [pauses, drops] = totals(&golden("pfc"), ["pause_frames", "drops"]);
    assert!(pauses > 0 && drops == 0);
}

#[test]
fn go_back_n_crosses_the_wrap_of_sequence_numbers() {
    let folder = golden("lossy");
    assert!(!totals(&folder, ["drops_by_cause/buffer_full", "retransmissions"]).contains(&0));
    let mut capture = PcapReader::new(fs::File::open(folder.path().join("weir-out/frames.pcap")).unwrap()).unwrap();
    let mut data = Vec::new();
    while let Some(packet) = capture.next_packet() {
        if let Ok(Frame::Roce(Roce { bth, .. })) = Frame::parse(packet.unwrap().data())
            && bth.opcode != Opcode::ACKNOWLEDGE
        {
            data.push((bth.dest_qp, bth.psn.value()));
        }
    }
    let goes_back = |(at, (qp, psn)): (_, &(u32, u32))| {
        *psn < 1 << 23 && data[at..].iter().any(|(later_qp, later_psn)| later_qp == qp && *later_psn >= 1 << 23)
    };
    assert!(data.iter().enumerate().any(goes_back));
}

#[test]
fn a_small_lossy_incast_uses_every_cure_for_loss() {
    let folder = golden("small-lossy-incast");
    let cures = ["packet_seq_err", "out_of_sequence", "roce_slow_restart_trans", "roce_adp_retrans"];
    let counters = &summary(folder.path())["nic_counters"];
    assert!(cures.iter().all(|name| counters[name].as_u64() > Some(0)), "{counters}");
    let [completed, drops, mismatches] = totals(&folder, ["completed", "drops_by_cause/buffer_full", "rtl/mismatches"]);
    assert!(completed == 3 && drops > 0 && mismatches == 0);
    let trace = fs::read_to_string(folder.path().join("weir-out/trace.txt")).unwrap();
    assert!(
        ["switch4 drop", "on=gap", "on=loss", " timeout qp=0 advice="].iter().all(|decision| trace.contains(decision))
    );
}

#[test]
fn under_dart_every_mechanism_acts() {
    let folder = golden("dart");
    assert!(!totals(&folder, ["counts", "marks_withheld", "fallbacks", "cnps", "deflections"]).contains(&0));
    let trace = fs::read_to_string(folder.path().join("weir-out/trace.txt")).unwrap();
    let decisions =
        ["nic0 join", "nic0 leave", "nic0 withhold", "nic0 congestion at=network", "nic2 count", "switch5 deflect"];
    assert!(decisions.iter().all(|decision| trace.contains(decision)));
}

#[test]
fn swift_timely_and_dctcp_each_change_their_limits() {
    let trace = fs::read_to_string(golden("laws").path().join("weir-out/trace.txt")).unwrap();
    let decisions = ["nic1 limit qp=0 on=ack", "nic2 limit qp=0 on=ack", "nic3 limit qp=0 on=cnp"];
    assert!(decisions.iter().all(|decision| trace.contains(decision)));
}

#[test]
fn in_line_cores_pace_a_write_that_goes_back_and_a_reads_responses() {
    let folder = golden("inline");
    assert!(!totals(&folder, ["notices", "retransmissions"]).contains(&0));
    let trace = fs::read_to_string(folder.path().join("weir-out/trace.txt")).unwrap();
    let released = |nic| {
        let psns = trace.lines().filter_map(|line| line.split_once(&format!("{nic} release qp=0 psn=")));
        psns.map(|(_, psn)| psn.parse().unwrap()).collect::<Vec<u32>>()
    };
    let discarded = trace.matches("nic1 discard").count() as u32;
    assert!(discarded > 0);
    assert_eq!(released("nic1"), Vec::from_iter((0..49 - discarded).chain(30..49)));
    assert_eq!(released("nic2"), Vec::from_iter(0..=40));
}

/// Its trace is too long to store, so the snapshot has a checksum of each stretch. All its losses are in this time.
#[test]
fn the_whole_lossy_incast_keeps_its_trace_for_a_millisecond() {
    let folder = tempfile::tempdir().unwrap();
    let steps = "--set dcqcn.rpg_ai_rate=5 --set dcqcn.rpg_hai_rate=50";
    let output = weir(folder.path(), &format!("run lossy-incast --rtl all --backend compiled --set stop=1ms {steps}"));
    assert_eq!(summary(folder.path())["ending"], "stopped", "{output:?}");
    let [drops, mismatches] = totals(&folder, ["drops_by_cause/buffer_full", "rtl/mismatches"]);
    assert!(drops > 1500 && mismatches == 0);
    let trace = fs::read_to_string(folder.path().join("weir-out/trace.txt")).unwrap();
    let lines: Vec<_> = trace.split_inclusive('\n').collect();
    let digest = |stretch: &[&str]| format!("{:08x} from {}", crc32fast::hash(stretch.concat().as_bytes()), stretch[0]);
    insta::assert_snapshot!("lossy-incast", lines.chunks(1000).map(digest).collect::<String>());
}

#[test]
fn lockstep_holds_under_selective_repeat() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("small"), include_str!("../golden/small-lossy-incast.toml")).unwrap();
    for verb in ["write", "read"] {
        let changes = "--set recovery.kind=selective-repeat --set recovery.cap=100KB --set flows.0.size=500KB";
        let output = weir(folder.path(), &format!("run small --backend compiled {changes} --set verb={verb}"));
        assert!(output.status.success(), "{output:?}");
        let [completed, resent, mismatches] = totals(&folder, ["completed", "retransmissions", "rtl/mismatches"]);
        assert!(completed == 3 && resent > 0 && mismatches == 0);
    }
}

#[test]
fn hardware_and_model_nodes_share_a_leaf_spine() {
    assert!(!totals(&golden("mixed"), ["marks", "cnps"]).contains(&0));
}

#[test]
fn notices_slow_two_flows_before_any_mark() {
    let [notices, marks, peak] = totals(&golden("encc"), ["notices", "marks", "peak_queue_bytes"]);
    // The second flow adds at most its window, of 1.5 us. That counts payload: 1024 bytes of each frame's 1082.
    assert!(notices > 10 && marks == 0 && peak * 1024 / 1082 < 18_750, "{notices} notices, and a queue of {peak}");
}

/// Without a name, every golden trace.
fn gives_the_golden_trace(name: Option<&str>, backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let output = weir(folder.path(), &format!("trace check {} --backend {backend} --out new", name.unwrap_or("")));
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
    let goldens = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden")).unwrap();
    let is_meant =
        |file: &PathBuf| file.extension().unwrap() == "snap" && name.is_none_or(|it| file.file_stem().unwrap() == it);
    let snapshots: Vec<_> = goldens.map(|entry| entry.unwrap().path()).filter(is_meant).collect();
    assert!(!snapshots.is_empty());
    for snapshot in snapshots {
        let new = folder.path().join("new").join(snapshot.file_stem().unwrap()).join("trace.txt");
        let (new, stored) = (fs::read_to_string(new).unwrap(), fs::read_to_string(&snapshot).unwrap());
        assert!(stored.ends_with(&format!("---\n{new}")), "{snapshot:?}");
    }
}

#[test]
#[ignore = "needs Verilator"]
fn the_other_back_ends_give_one_golden_trace_byte_for_byte() {
    gives_the_golden_trace(Some("lossy"), "verilator");
    gives_the_golden_trace(Some("lossy"), "native");
}

mod long {
    #[test]
    #[ignore = "needs Verilator"]
    fn verilator_gives_every_golden_trace() {
        super::gives_the_golden_trace(None, "verilator");
    }

    #[test]
    #[ignore = "is long"]
    fn rust_hdls_simulator_gives_every_golden_trace() {
        super::gives_the_golden_trace(None, "native");
    }
}

#[test]
fn a_users_own_trace_is_checked_against_its_scenario() {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), "demo --rtl 1 --set flows.0.size=64 --backend compiled");
    let status = |arguments: &str| weir(folder.path(), arguments).status.code();
    assert_eq!(status(&format!("run {scenario} --out demo")), Some(0));
    let check = format!("trace check {scenario} --against demo/trace.txt");
    assert_eq!(status(&format!("{check} --out .")), Some(2), "the stored trace is not overwritten");
    assert_eq!(status(&check), Some(0));
    assert_eq!(status(&format!("{check} --set flows.0.size=68")), Some(1));
}

#[test]
fn diff_exits_with_0_if_traces_agree_1_if_they_part_and_2_on_anything_else() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [
        ("a", "weir-trace 1\n7 nic0 send cnp\n"),
        ("windows", "\u{feff}weir-trace 1\r\n7 nic0 send cnp\r\n"),
        ("late", "weir-trace 1\n8 nic0 send cnp\n"),
        ("newer", "weir-trace 2\n"),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    for (arguments, status, said) in [
        ("diff a windows", 0, "agree"),
        ("diff a late", 1, "part at cycle 7"),
        ("diff a newer", 2, "version 2"),
        ("diff absent a", 2, "absent"),
        ("check incast", 2, "no golden trace"),
        ("check incast --against a", 2, "no hardware"),
    ] {
        let output = weir(folder.path(), &format!("trace {arguments}"));
        let printed = text(if status == 2 { &output.stderr } else { &output.stdout });
        assert!(output.status.code() == Some(status) && printed.contains(said), "{arguments}: {output:?}");
    }
}
