//! `weir run`, as a user calls it.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use crate::common::{summary, text, weir};

#[test]
fn what_the_hardware_cannot_honour_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, reason) in [
        ("--rtl 0 --set topology.rate=400Gbps", "node 0 cannot be hardware: the rate of port 0 is 400 Gb/s"),
        ("--rtl 4 --set topology.rate=400Gbps", "node 4 cannot be hardware: the rate of port 0 is 400 Gb/s"),
        ("--set topology.hosts=33 --set switch.buffer=32MiB", "the number of ports is 33"),
        ("--set switch.buffer=1GiB", "the buffer"),
        ("--set flows.0.count=6000", "at most 16384 QPs"),
        ("--framing ns3", "ns-3's framing"),
    ] {
        let output = weir(folder.path(), &format!("run demo {arguments}"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(reason), "{output:?}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}

/// Runs host 1 as hardware until its first frame is out, and returns the wave file and the number of cycles.
fn waves(flags: &str, extension: &str) -> (Vec<u8>, u64) {
    let folder = tempfile::tempdir().unwrap();
    let output = weir(folder.path(), &format!("run demo --rtl 1 --set flows.0.size=64 --waves {flags}"));
    assert!(output.status.success(), "{output:?}");
    let file = fs::read(folder.path().join("weir-out/waves/nic1").with_extension(extension)).unwrap();
    (file, summary(folder.path())["rtl"]["cycles"].as_u64().unwrap())
}

/// Time ascends through every cycle, only declared signals change, and the one frame leaves.
fn check_vcd((file, cycles): (Vec<u8>, u64)) {
    let (header, changes) = text(&file).split_once("$enddefinitions").unwrap();
    assert_eq!(header.matches("$scope").count(), header.matches("$upscope").count());
    let words: Vec<_> = header.split_whitespace().collect();
    let codes: HashSet<_> = words.windows(4).filter(|var| var[0] == "$var").map(|var| var[3]).collect();
    // The stream is a scope on one back end and a prefix on the other.
    let mut stream = words.windows(2).skip_while(|pair| !pair[1].starts_with("m_axis_tx"));
    let tvalid = stream.find(|pair| pair[1].ends_with("tvalid")).expect("the port is in the file")[0];
    let (mut now, mut frames) = (0, 0);
    for line in changes.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('$')) {
        if let Some(time) = line.strip_prefix('#') {
            let before = std::mem::replace(&mut now, time.parse::<u64>().unwrap());
            assert!(before <= now);
        } else {
            let (value, code) = line.split_once(' ').unwrap_or_else(|| line.split_at(1));
            assert!(codes.contains(code), "{line}");
            frames += u32::from((value, code) == ("1", tvalid));
        }
    }
    assert!(now >= cycles * 3103 && frames == 1, "{now} ps, {frames} frames");
}

#[test]
#[ignore = "is slow"]
fn rust_hdls_simulator_writes_waves_as_vcd() {
    check_vcd(waves("--backend native", "vcd"));
}

#[test]
fn the_compiled_back_end_writes_waves_as_fst_or_vcd() {
    check_vcd_and_fst("compiled");
}

#[test]
#[ignore = "needs Verilator"]
fn verilator_writes_waves_as_fst_or_vcd() {
    check_vcd_and_fst("verilator");
}

#[test]
fn waves_that_cannot_be_completed_fail_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let line = "ulimit -f 200; trap '' XFSZ; weir run demo --rtl 1 --waves --set flows.0.size=10KB";
    let output = crate::common::shell(folder.path(), line);
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("nic1.fst"), "{output:?}");
}

fn check_vcd_and_fst(backend: &str) {
    check_vcd(waves(&format!("--backend {backend} --vcd"), "vcd"));
    // An FST file is a chain of blocks, each a type and a length. The header's holds the last time once it is closed.
    let (file, cycles) = waves(&format!("--backend {backend}"), "fst");
    let number = |at: usize| u64::from_be_bytes(file[at..at + 8].try_into().unwrap());
    let starts = std::iter::successors(Some(0), |&at| (at < file.len()).then(|| at + 1 + number(at + 1) as usize));
    assert_eq!((file[0], number(1), starts.last()), (0, 329, Some(file.len())));
    assert!(number(17) >= cycles * 3103);
}

#[test]
fn unfinished_flows_are_named_and_fail_the_run_but_keep_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let output = weir(folder.path(), "run demo --rtl none --set stop=10us");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("flow 2, host 3 to 0"), "{}", text(&output.stderr));
    let summary = summary(folder.path());
    assert_eq!((summary["flows"].as_u64(), summary["completed"].as_u64()), (Some(3), Some(0)));
}

#[test]
fn bad_input_exits_with_2_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for arguments in
        ["absent.toml", "incast --cc reno", "incast --set seed", "incast --framing ns3 --pcap", "incast --waves"]
    {
        let output = weir(folder.path(), &format!("run {arguments}"));
        assert!(output.status.code() == Some(2) && text(&output.stderr).starts_with("error: "), "{arguments}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs tshark and scapy"]
fn others_decode_and_verify_every_frame_of_the_model() {
    check_capture("--rtl none");
}

#[test]
#[ignore = "needs tshark and scapy"]
fn others_decode_and_verify_every_frame_of_the_hardware() {
    check_capture("--rtl all --backend compiled");
}

/// Prints how many frames of a capture have the ICRC that scapy computes.
const COUNT_GOOD_ICRCS: &str = "
from scapy.contrib.roce import BTH
from scapy.layers.l2 import Ether
from scapy.utils import RawPcapReader
frames = [(data, Ether(data)) for data, _ in RawPcapReader('weir-out/frames.pcap')]
print(sum(BTH in frame and frame[BTH].compute_icrc(b'') == data[-4:] for data, frame in frames))
";

fn check_capture(nodes: &str) {
    let folder = tempfile::tempdir().unwrap();
    assert!(weir(folder.path(), &format!("run demo {nodes} --pcap --set switch.buffer=300KB")).status.success());
    let count = |filter: &str| {
        let arguments = ["-r", "weir-out/frames.pcap", "-o", "ip.check_checksum:TRUE", "-Y", filter];
        let output = Command::new("tshark").args(arguments).current_dir(&folder).output().expect("tshark runs");
        assert!(output.status.success(), "{}", text(&output.stderr));
        Some(text(&output.stdout).lines().count() as u64)
    };
    let summary = summary(folder.path());
    assert_eq!(
        count("infiniband.bth && ip.checksum.status == 1 && !_ws.malformed"),
        summary["packets_delivered"].as_u64()
    );
    assert_eq!(count("ip.dsfield.ecn == 3"), summary["marks"].as_u64());
    assert!(count("macc.cbfc.pause_time.c3 == 65535") > Some(0));
    assert!(count("infiniband.bth.opcode == 0x81") > Some(0));
    let scapy = Command::new("/usr/bin/python3").args(["-c", COUNT_GOOD_ICRCS]).current_dir(&folder).output().unwrap();
    assert_eq!(text(&scapy.stdout).trim().parse().ok(), summary["packets_delivered"].as_u64(), "{scapy:?}");
}

#[test]
fn the_example_victim_is_stalled_by_pauses_and_spared_by_dcqcn() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("victim.toml"), include_str!("../../scenarios/victim.toml")).unwrap();
    let victims_time = |cc: &str| -> u64 {
        assert!(weir(folder.path(), &format!("run victim.toml --cc {cc}")).status.success());
        let flows = fs::read_to_string(folder.path().join("weir-out/flows.csv")).unwrap();
        flows.lines().last().unwrap().split(',').nth(8).unwrap().parse().unwrap()
    };
    assert!(victims_time("none") > 3 * victims_time("dcqcn"));
}

#[test]
fn a_run_does_not_replace_its_own_input() {
    let (folder, flows) = (tempfile::tempdir().unwrap(), "from,to,size\n1,0,1KB\n");
    fs::write(folder.path().join("flows.csv"), flows).unwrap();
    let output = weir(folder.path(), "run incast --set traffic.0.kind=file --set traffic.0.path=flows.csv --out .");
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("would replace flows.csv"), "{output:?}");
    assert_eq!(fs::read_to_string(folder.path().join("flows.csv")).unwrap(), flows);
}

#[test]
fn a_message_names_the_one_thing_that_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("taken"), "").unwrap();
    for (flags, status, message) in [
        ("--rtl none --out taken", 2, "is a file, not a folder"),
        ("--set flows.0.size=1.5", 2, "no whole number of bytes"),
        ("--set switch.kmin=2MB", 2, "kmin (2 MB) must be at most kmax"),
        ("--set nic.pacer_slack=1", 2, "pacer_slack is 1"),
        ("--rtl none --set topology.rate=1Mbps --set transport.timeout=10ms --cc none", 1, "transport.timeout"),
    ] {
        let output = weir(folder.path(), &format!("run demo {flags}"));
        assert!(output.status.code() == Some(status) && text(&output.stderr).contains(message), "{flags}: {output:?}");
    }
}
