//! Frames as a switch's mirror, a tunnel or a capture card wraps them.

use std::process::Command;

use super::*;

const MACS: [u8; 12] = [2, 0, 0, 0, 1, 2, 2, 0, 0, 0, 1, 1];
const GRE: u8 = 47;

fn ipv4(protocol: u8, payload: &[u8]) -> Vec<u8> {
    let [high, low] = (20 + payload.len() as u16).to_be_bytes();
    let header = [8, 0, 0x45, 0, high, low, 0, 0, 0, 0, 64, protocol, 0, 0, 192, 0, 2, 1, 192, 0, 2, 2];
    [&MACS[..], &header, payload].concat()
}

fn ipv6(protocol: u8, payload: &[u8]) -> Vec<u8> {
    let [high, low] = (payload.len() as u16).to_be_bytes();
    [&MACS[..], &[0x86, 0xdd, 0x60, 0, 0, 0, high, low, protocol, 64], &[0xfd; 32], payload].concat()
}

fn udp(port: u16, header: &[u8], inner: &[u8]) -> Vec<u8> {
    let words = [50_000, port, (8 + header.len() + inner.len()) as u16, 0].map(u16::to_be_bytes);
    ipv4(17, &[words.as_flattened(), header, inner].concat())
}

fn gre(header: &[u8], inner: &[u8]) -> Vec<u8> {
    ipv4(GRE, &[header, inner].concat())
}

fn erspan2(frame: &[u8]) -> Vec<u8> {
    gre(&[0x10, 0, 0x88, 0xbe, 0, 0, 0, 1, 0x10, 0, 0, 1, 0, 0, 0, 0], frame)
}

/// `last` ends its header, and says whether a subheader follows.
fn erspan3(last: &[u8], frame: &[u8]) -> Vec<u8> {
    gre(&[&[0x10, 0, 0x22, 0xeb, 0, 0, 0, 1, 0x20, 0, 0, 1, 0, 0, 0, 0, 0, 0], last].concat(), frame)
}

fn vxlan(frame: &[u8]) -> Vec<u8> {
    udp(4789, &[8, 0, 0, 0, 0, 0, 1, 0], frame)
}

fn tagged(tag: &[u8], frame: &[u8]) -> Vec<u8> {
    [&frame[..12], tag, &frame[12..]].concat()
}

fn with_fcs(frame: &[u8]) -> Vec<u8> {
    [frame, &crc32fast::hash(frame).to_le_bytes()].concat()
}

type Wrap = fn(&[u8]) -> Vec<u8>;

/// Each of these is read by tshark too.
const WRAPPINGS: &[Wrap] = &[
    |frame| gre(&[0, 0, 0x88, 0xbe], frame),
    erspan2,
    |frame| with_fcs(&erspan2(&with_fcs(frame))),
    |frame| erspan2(&frame[..frame.len().min(70)]),
    |frame| erspan2(&vxlan(frame)),
    |frame| tagged(&[0x81, 0, 0, 9], &erspan2(frame)),
    |frame| erspan3(&[0, 0], frame),
    |frame| erspan3(&[0, 1, 4, 0, 0, 0, 0, 0, 0, 0], frame),
    |frame| gre(&[0x20, 0, 0x65, 0x58, 0, 0, 1, 0], frame),
    |frame| gre(&[0, 0, 8, 0], &frame[14..]),
    |frame| ipv6(GRE, &[&[0, 0, 0x65, 0x58], frame].concat()),
    |frame| ipv6(143, frame),
    |frame| ipv4(4, &frame[14..]),
    vxlan,
    |frame| udp(4790, &[12, 0, 0, 1, 0, 0, 1, 0], &frame[14..]),
    |frame| udp(6081, &[1, 0, 0x65, 0x58, 0, 0, 1, 0, 1, 2, 3, 0], frame),
    |frame| udp(37008, &[1, 0, 0, 1, 0, 10, 1, 7, 1], frame),
    |frame| udp(4754, &[0, 0, 0x65, 0x58], frame),
    |frame| [&MACS[..], &[0x88, 0x47, 0, 1, 0, 64, 0, 2, 1, 64], &frame[14..]].concat(),
    |frame| tagged(&[0x89, 0x26, 0, 1, 0, 2], frame),
    |frame| tagged(&[0x89, 0x3f, 0, 1, 0, 2, 0, 0], frame),
    |frame| tagged(&[0xd2, 0x8b, 0, 1, 0, 0x10, 0, 0, 0, 1, 0, 0, 0, 2], frame),
];

/// The conversation's CNP and its marked packet, under each wrapping in turn.
fn wrapped() -> Vec<Record> {
    let frames = WRAPPINGS.iter().flat_map(|wrap| conversation().into_iter().skip(2).map(|record| wrap(&record.1)));
    frames.map(|bytes| (0, bytes.clone(), bytes.len())).collect()
}

#[test]
fn each_wrapping_gives_the_frame_inside() {
    let (out, warnings) = replay(&pcap(&wrapped()), "");
    for (head, pair) in [("fate", ["cnp", "marked"]), ("bytes", ["74", "330"]), ("source", ["10.0.0.2"; 2])] {
        assert_eq!(column(&out, "Frames", head), pair.repeat(WRAPPINGS.len()), "{out}");
    }
    assert!(warnings.contains(&format!("{} frames marked `unwrapped`", 2 * WRAPPINGS.len())), "{warnings}");
}

#[test]
#[ignore = "needs tshark"]
fn tshark_finds_the_same_frames() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, pcap(&wrapped())).unwrap();
    let fields = ["-T", "fields", "-e", "infiniband.bth.opcode", "-e", "infiniband.bth.destqp", "-r"];
    let output = Command::new("tshark").args(fields).arg(file.path()).output().unwrap();
    assert_eq!(text(&output.stdout), "129\t0x000118\n10\t0x000118\n".repeat(WRAPPINGS.len()));
}

#[test]
fn a_remote_span_and_a_mirror_that_cuts_its_frames_are_read() {
    let mirrored = each(|bytes| {
        *bytes = tagged(&[0x88, 0xa8, 0, 99, 0x81, 0, 0, 7], bytes);
        bytes.truncate(128);
    });
    let (out, _) = replay(&pcap(&mirrored), "");
    assert_eq!(column(&out, "Frames", "bytes"), ["1102", "66", "78", "334"]);
    for cut in [
        each(|bytes| bytes.truncate(64)),
        each(|bytes| *bytes = gre(&[0, 0, 0x89, 0x49], &[&[0; 22], &bytes[..]].concat())),
    ] {
        let (out, _) = replay(&pcap(&cut), "");
        assert_eq!(column(&out, "Frames", "fate"), ["other-host", "passed", "cnp", "marked"]);
    }
}

#[test]
fn erf_records_have_their_own_times_and_lengths() {
    let erf = |(micros, frame, length): Record| {
        let (stamp, [high, low]) = ((micros << 32) / 1_000_000, (length as u16).to_be_bytes());
        let header = [0x82, 4, 0, 0, 0, 0, high, low, 0x10, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let bytes = [&stamp.to_le_bytes()[..], &header, &frame, &[0; 4]].concat();
        (0, bytes.clone(), bytes.len())
    };
    let records: Vec<_> = conversation().into_iter().map(erf).collect();
    assert_eq!(replay(&on_link(DataLink::ERF, &records), ""), replay(&pcap(&conversation()), ""));
}
