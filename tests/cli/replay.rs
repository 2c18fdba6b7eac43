//! `weir replay`, on captures that are written here.

mod gaps;
mod mirrors;

use std::fs;
use std::net::IpAddr;
use std::time::Duration;

use crate::common::{text, weir};
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapTsResolution, PcapWriter};
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::{InterfaceDescriptionBlock, InterfaceDescriptionOption};
use pcap_file::{DataLink, Endianness};
use weir_model::frame::{Bth, Ecn, Frame, Lid, Opcode, Path, Roce};
use weir_model::units::Psn;

const PAGE: &str = include_str!("../../docs/replay.md");

/// A frame's time in microseconds, its captured bytes, and its length.
type Record = (u64, Vec<u8>, usize);

fn roce(from: u16, to: u16, opcode: Opcode, dest_qp: u32, psn: u32) -> Roce {
    Roce::new(Path::between(Lid(from), Lid(to), 24), Bth { opcode, dest_qp, psn: Psn::new(psn), ..Bth::default() })
}

fn at(micros: u64, roce: Roce) -> Record {
    (micros, Frame::Roce(roce).to_vec(), roce.frame_len())
}

/// Host 1's QP 0x118 is connected to host 2's 0x31, and is sent a CNP and a mark.
fn conversation() -> Vec<Record> {
    vec![
        at(0, Roce { payload_len: 1024, ..roce(1, 2, Opcode::WRITE_ONLY, 0x31, 7) }),
        at(1, roce(2, 1, Opcode::ACKNOWLEDGE, 0x118, 7)),
        at(2, roce(2, 1, Opcode::CNP, 0x118, 0)),
        at(3, Roce { ecn: Ecn::Congested, payload_len: 256, ..roce(2, 1, Opcode::WRITE_ONLY, 0x118, 90) }),
    ]
}

fn time(micros: u64) -> Duration {
    Duration::from_secs(1_700_000_000) + Duration::from_micros(micros)
}

fn pcap_with(header: PcapHeader, records: &[Record]) -> Vec<u8> {
    let mut writer = PcapWriter::with_header(Vec::new(), header).unwrap();
    for (micros, bytes, length) in records {
        writer.write_packet(&PcapPacket::new(time(*micros), *length as u32, bytes).unwrap()).unwrap();
    }
    writer.into_inner()
}

fn pcap(records: &[Record]) -> Vec<u8> {
    pcap_with(PcapHeader::default(), records)
}

fn on_link(datalink: DataLink, records: &[Record]) -> Vec<u8> {
    pcap_with(PcapHeader { datalink, ..PcapHeader::default() }, records)
}

fn pcapng(options: Vec<InterfaceDescriptionOption>, records: &[Record]) -> Vec<u8> {
    let mut writer = PcapNgWriter::new(Vec::new()).unwrap();
    writer.write_pcapng_block(InterfaceDescriptionBlock { linktype: DataLink::ETHERNET, snaplen: 0, options }).unwrap();
    for (micros, bytes, length) in records {
        let (timestamp, original_len, data) = (time(*micros), *length as u32, bytes.into());
        writer.write_pcapng_block(EnhancedPacketBlock { timestamp, original_len, data, ..Default::default() }).unwrap();
    }
    writer.into_inner()
}

/// The status, the output and the warnings.
fn call(file: &[u8], flags: &str) -> (Option<i32>, String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("capture"), file).unwrap();
    let output = weir(folder.path(), &format!("replay capture {flags}"));
    (output.status.code(), text(&output.stdout).into(), text(&output.stderr).into())
}

/// Five microseconds are enough for a cut, and soon over on the back end that needs only Rust.
fn replay(file: &[u8], flags: &str) -> (String, String) {
    let (status, out, warnings) = call(file, &format!("--backend compiled --max-gap 5us {flags}"));
    assert_eq!(status, Some(0), "{warnings}");
    (out, warnings)
}

fn column<'a>(out: &'a str, title: &str, head: &str) -> Vec<&'a str> {
    let mut lines = out.lines().skip_while(|line| *line != title).skip(1).take_while(|line| !line.is_empty());
    let place = lines.next().expect(out).split_whitespace().position(|it| it == head).unwrap();
    lines.map(|line| line.split_whitespace().nth(place).unwrap()).collect()
}

/// All but the last line, whose figures change with the core.
fn findings(out: &str) -> &str {
    out.split("Hardware").next().unwrap()
}

fn each(change: impl Fn(&mut Vec<u8>)) -> Vec<Record> {
    let changed = |(micros, mut bytes, _): Record| {
        change(&mut bytes);
        (micros, bytes.clone(), bytes.len())
    };
    conversation().into_iter().map(changed).collect()
}

#[test]
fn a_cnp_cuts_its_qps_rate_and_a_mark_draws_one_in_each_format() {
    let (out, warnings) = replay(&pcap(&conversation()), "");
    assert_eq!((column(&out, "Frames", "fate"), &*warnings), (vec!["other-host", "passed", "cnp", "marked"], ""));
    assert_eq!(column(&out, "Frames", "qp"), ["0x000031", "0x000118", "0x000118", "0x000118"]);
    assert_eq!(column(&out, "CNPs sent", "qp"), ["0x000031"]);
    let rates: Vec<f64> = column(&out, "Rates", "mbps").iter().map(|rate| rate.parse().unwrap()).collect();
    assert!(matches!(rates[..], [100_000.0, 50_000.0..52_000.0]), "{out}");
    // The page shows this run; the times of events are the core's to change.
    let (shown, tables) = (PAGE.split("```text\n").nth(1).unwrap(), out.split("CNPs sent").next().unwrap());
    assert!(shown.starts_with(tables), "docs/replay.md should show:\n{out}");

    let (endianness, ts_resolution) = (Endianness::Big, PcapTsResolution::NanoSecond);
    let unusual = PcapHeader { endianness, ts_resolution, ..PcapHeader::default() };
    for file in [pcap_with(unusual, &conversation()), pcapng(Vec::new(), &conversation())] {
        assert_eq!(replay(&file, ""), (out.clone(), String::new()));
    }
}

#[test]
fn datagrams_acks_and_strangers_draw_no_cnp_and_a_global_pause_is_known() {
    let marked = |from, opcode| at(2, Roce { ecn: Ecn::Congested, ..roce(from, 1, Opcode(opcode), 0x118, 7) });
    let pause = [&[1, 0x80, 0xc2, 0, 0, 1], &Lid(2).mac().0[..], &[0x88, 0x08, 0, 1, 0, 9], &[0; 42]].concat();
    // After the peer's ACK: a datagram, an atomic ACK, XRC's ACK, and a stranger's WRITE and CNP.
    let mut records = conversation()[..2].to_vec();
    records.extend([marked(3, 0x64), marked(2, 0x12), marked(2, 0xb1), marked(3, 0x0a)]);
    records.extend([at(2, roce(3, 1, Opcode::CNP, 0x118, 0)), (3, pause, 60)]);
    let (out, _) = replay(&pcap(&records), "");
    let fates = ["passed", "passed", "passed", "not-from-peer", "not-from-peer", "pause"];
    assert_eq!(column(&out, "Frames", "fate")[2..], fates);
    assert_eq!(column(&out, "Rates", "mbps").len(), 1, "{out}");
    assert!(out.contains("CNPs sent: none"), "{out}");
}

#[test]
fn each_change_to_a_frame_is_named() {
    let with_fcs = each(|bytes| bytes.extend(crc32fast::hash(bytes).to_le_bytes()));
    let cooked = each(|bytes| *bytes = [&[0, 0, 0, 1, 0, 6], &bytes[6..12], &[0, 0], &bytes[12..]].concat());
    let mut snapped = conversation();
    snapped.iter_mut().for_each(|(_, bytes, _)| bytes.truncate(96));
    for (file, word, changed) in [
        (pcap(&with_fcs), "fcs", 4),
        (on_link(DataLink::LINUX_SLL, &cooked), "framed", 4),
        (pcap(&snapped), "filled", 2),
    ] {
        let (out, warnings) = replay(&file, "");
        assert_eq!(column(&out, "Frames", "fate"), ["other-host", "passed", "cnp", "marked"], "{word}");
        assert_eq!(column(&out, "Frames", "bytes"), ["1098", "62", "74", "330"], "{word}");
        assert_eq!(column(&out, "Frames", "changed").iter().filter(|it| **it == word).count(), changed);
        assert!(warnings.starts_with(&format!("warning: {changed} frames marked `{word}`: ")), "{warnings}");
    }
}

#[test]
fn a_frame_with_a_wrong_fcs_or_without_its_headers_is_not_acted_on() {
    let mut records = each(|bytes| bytes.extend(crc32fast::hash(bytes).to_le_bytes()));
    records[2].1[75] ^= 1;
    records[3].1.truncate(48);
    let (out, _) = replay(&pcapng(vec![InterfaceDescriptionOption::IfFcsLen(4)], &records), "--nic 10.0.0.1");
    assert_eq!(column(&out, "Frames", "fate"), ["other-host", "passed", "bad-fcs", "truncated"]);
    assert_eq!(column(&out, "Rates", "mbps"), ["100000.0"]);
}

#[test]
fn scattered_qps_of_both_versions_are_paired_and_renumbered() {
    let ipv6 = |lid: IpAddr| format!("fd00::{}", Lid::of(lid).0).parse().unwrap();
    let over_ipv6 = |roce: Roce| Roce {
        path: Path { source_ip: ipv6(roce.path.source_ip), dest_ip: ipv6(roce.path.dest_ip), ..roce.path },
        ..roce
    };
    let marked = |qp, psn| Roce { ecn: Ecn::Congested, ..roce(2, 1, Opcode::WRITE_ONLY, qp, psn) };
    let mut records = vec![
        at(0, marked(0x11, 100)),
        at(0, marked(0x80_0000, 200)),
        at(0, roce(1, 2, Opcode::ACKNOWLEDGE, 0x42, 200)),
        at(1, over_ipv6(roce(2, 1, Opcode::CNP, 0xde_aded, 0))),
        at(1, over_ipv6(marked(0xde_aded, 5))),
        at(1, roce(2, 1, Opcode::CNP, 0x11, 0)),
    ];
    records[5].1[73] ^= 1;
    let (out, warnings) = replay(&pcap(&records), "");
    assert!(out.starts_with("NIC         10.0.0.1 and fd00::1, ") && warnings.contains("5 frames marked `renumbered`"));
    assert_eq!(column(&out, "QPs", "peer_qp"), ["unknown", "0x000042", "unknown"]);
    assert_eq!(column(&out, "Frames", "qp"), ["0x000011", "0x800000", "0x000042", "0xdeaded", "0xdeaded", "0x000011"]);
    assert_eq!(column(&out, "Frames", "fate"), ["marked", "marked", "other-host", "cnp", "marked", "bad-icrc"]);
    assert_eq!(column(&out, "CNPs sent", "destination"), ["10.0.0.2", "10.0.0.2", "fd00::2"]);
    assert_eq!(column(&out, "Rates", "qp"), ["0x000011", "0x800000", "0xdeaded", "0xdeaded"]);
}

#[test]
fn time_is_bounded_and_a_cut_file_is_replayed_as_far_as_it_goes() {
    let mut records = conversation();
    records.extend(conversation());
    records.iter_mut().zip([0, 60_000_000, 5, 60_000_001]).for_each(|(record, micros)| record.0 = micros);
    records[4..].iter_mut().for_each(|record| record.0 += 90_000_000);
    let file = pcap(&records);
    let (out, warnings) = replay(&file[..file.len() - 1], "--max-time 8us --nic 10.0.0.2");
    assert_eq!(column(&out, "Frames", "fate"), ["passed", "other-host", "other-host", "other-host"]);
    assert_eq!(column(&out, "Frames", "time_us"), ["0.000", "60000000.000", "5.000", "60000001.000"]);
    for warning in
        ["middle of frame 8", "3 frames left out, from frame 5", "1 gap cut to 5 us", "1 frame stamped before"]
    {
        assert!(warnings.contains(warning), "{warnings}");
    }
}

#[test]
fn frames_for_the_management_qps_are_explained() {
    let records = [at(0, roce(2, 1, Opcode::WRITE_ONLY, 0, 7)), at(1, roce(2, 1, Opcode::CNP, 0, 0))];
    let (out, warnings) = replay(&pcap(&records), "");
    assert!(out.contains("QPs: none") && warnings.contains("no QP is found: the NIC gets 2 frames for QP 0 or 1"));
}

#[test]
fn a_qps_peer_is_the_host_that_is_connected_to_it() {
    let mut records = vec![at(0, roce(9, 1, Opcode::CNP, 0x118, 0)); 4];
    records.extend(conversation());
    let (out, warnings) = replay(&pcap(&records), "");
    assert_eq!(column(&out, "QPs", "peer"), ["10.0.0.2"]);
    assert!(warnings.contains("4 CNPs or marks from another host than the QP's peer, first from 10.0.0.9"));
}

#[test]
fn what_cannot_be_replayed_is_refused_by_name() {
    let good = pcap(&conversation());
    for (file, flags, reason) in [
        (Vec::new(), "", "it is empty"),
        (b"frame,time\n1,0.0\n2,0.1\n3,0.2\n".to_vec(), "", "no header of a pcap or pcapng file"),
        (good[..10].to_vec(), "", "no header of a pcap or pcapng file"),
        (vec![0x1f, 0x8b, 8], "", "gunzip"),
        (vec![0x28, 0xb5, 0x2f, 0xfd], "", "unzstd"),
        (vec![0x04, 0x22, 0x4d, 0x18], "", "unlz4"),
        (pcap(&[]), "", "it has 0 Ethernet frames"),
        (pcap(&each(|bytes| bytes[37] = 0)), "", "no whole one of RoCEv2; it holds 4 to UDP port 4608 and not 4791"),
        (pcap(&each(|bytes| bytes[12..14].copy_from_slice(&[0x89, 0x15]))), "", "it holds 4 of RoCE v1"),
        (on_link(DataLink::INFINIBAND, &conversation()), "", "4 frames left out, from frame 1 on"),
        (on_link(DataLink::ERF, &conversation()), "", "its link type is ERF"),
        (good.clone(), "--nic 10.0.0.9", "no RoCEv2 frame goes to 10.0.0.9; some go to 10.0.0.1, 10.0.0.2"),
        (good.clone(), "--nic 10.0.0.1 --nic 10.0.0.2", "one IPv4 and one IPv6 address"),
        (good.clone(), "--line-rate 400Gbps", "--line-rate is 400 Gb/s"),
        (good, "--max-gap 2h", "at most an hour"),
    ] {
        let (status, _, errors) = call(&file, flags);
        assert!(status == Some(2) && errors.contains(reason), "{reason}: {errors}");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("huge")).unwrap().set_len(1 << 30).unwrap();
    assert!(text(&weir(folder.path(), "replay huge").stderr).contains("larger than 256 MiB"));
}

#[test]
#[ignore = "needs Verilator"]
fn all_back_ends_agree() {
    let file = pcap(&conversation());
    for backend in ["verilator", "native"] {
        assert_eq!(
            findings(&call(&file, &format!("--backend {backend} --max-gap 5us")).1),
            findings(&replay(&file, "").0)
        );
    }
}
