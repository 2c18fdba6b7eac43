//! Endace's Extensible Record Format, in which capture cards and some switches wrap a frame.

use std::time::Duration;

use pcap_file::DataLink;

use super::record::Record;

/// The record of the frame or the IP packet inside, with the card's time. Nothing if it holds something else.
pub(super) fn unwrap(record: &Record) -> Option<Record> {
    let (header, mut rest) = record.bytes.split_first_chunk::<16>()?;
    // The top bit of the type, and of each extension header, says that another follows.
    let mut kind = header[8];
    while kind & 0x80 != 0 {
        (kind, rest) = (*rest.first()?, rest.get(8..)?);
    }
    let (link, bytes) = match header[8] & 0x7f {
        2 | 11 | 16 | 20 => (DataLink::ETHERNET, rest.get(2..)?),
        22 | 23 => (DataLink::RAW, rest),
        _ => return None,
    };
    // Seconds, with 32 bits of fraction.
    let stamp = u128::from(u64::from_le_bytes(*header.first_chunk()?));
    let time = Duration::from_nanos(((stamp * 1_000_000_000 + (1 << 31)) >> 32) as u64);
    let length = usize::from(u16::from_be_bytes(*header.last_chunk()?));
    Some(Record { time, link, bytes: bytes[..length.min(bytes.len())].into(), length, ..*record })
}
