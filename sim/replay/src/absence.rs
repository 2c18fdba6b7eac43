//! Why a capture has nothing to replay.

use std::cmp::Reverse;

use itertools::Itertools;
use pcap_file::DataLink;
use weir_model::classify::{Integrity, Kind};
use weir_model::frame::{ETHERTYPE_IPV4, ETHERTYPE_IPV6, PROTOCOL_UDP, ROCE_PORT, len};
use weir_model::nic::MAX_FRAME;
use weir_report::layout;

use super::record::Record;
use super::restore::Restored;

const ETHERTYPE_ROCE_V1: u16 = 0x8915;

/// The warning for records that hold no Ethernet frame.
pub(super) fn foreign(records: &[Record]) -> Option<String> {
    let Record { link, number, bytes, .. } = records.first()?;
    let is_native =
        *link == DataLink::INFINIBAND || *link == DataLink::ERF && bytes.get(8).is_some_and(|it| it & 0x7f == 21);
    let content = if is_native { "native InfiniBand" } else { "no Ethernet frame" };
    let frames = layout::count(records.len(), "frame", "frames");
    Some(format!("{frames} left out, from frame {number} on: its link type is {link:?}, and it is {content}"))
}

/// What most of the records are, of which none is whole RoCEv2.
pub(super) fn contents<'a>(records: impl Iterator<Item = &'a Record>) -> Option<String> {
    let counts = records.filter_map(Restored::of).map(|frame| content(&frame)).counts();
    let ranked = counts.into_iter().map(|(content, count)| (Reverse(count), content)).sorted();
    let list = ranked.take(4).map(|(Reverse(count), content)| format!("{count} {content}")).join(", ");
    (!list.is_empty()).then(|| format!("it holds {list}"))
}

fn content(frame: &Restored) -> String {
    let (summary, start) = (frame.summary(), frame.ip_start());
    let byte = |at: usize| frame.bytes.get(at).copied().unwrap_or_default();
    let word = |at: usize| u16::from_be_bytes([byte(at), byte(at + 1)]);
    let (protocol, header) = match word(start - 2) {
        ETHERTYPE_IPV6 => (byte(start + 6), len::IPV6),
        _ => (byte(start + 9), 4 * usize::from(byte(start) & 0xf)),
    };
    match (summary.integrity, word(start - 2), word(start + header + 2)) {
        (Integrity::Errored, ..) => "with a wrong FCS".into(),
        (Integrity::Oversized, ..) if summary.kind == Kind::Roce => format!("longer than {MAX_FRAME} bytes"),
        (Integrity::Truncated, ..) => "shorter than their headers say".into(),
        (_, ETHERTYPE_ROCE_V1, _) => "of RoCE v1".into(),
        (_, ETHERTYPE_IPV4 | ETHERTYPE_IPV6, _) if protocol != PROTOCOL_UDP => format!("of IP protocol {protocol}"),
        (_, ETHERTYPE_IPV4, ROCE_PORT) => "with IP options or in fragments, which RoCEv2 forbids".into(),
        (_, ETHERTYPE_IPV4 | ETHERTYPE_IPV6, port) => format!("to UDP port {port} and not {ROCE_PORT}"),
        (_, ethertype, _) => format!("of EtherType {ethertype:#06x}"),
    }
}
