//! The IPv4 checksum and the invariant CRC.

use super::{Ecn, be16, ipv4_start, len};

const TOS: usize = 1;
const CHECKSUM: usize = 10;
const HEADERS: usize = len::IPV4 + len::UDP + len::BTH;

/// The checksum that belongs in an IPv4 header, whatever its checksum field holds now.
pub fn ipv4_checksum(header: &[u8]) -> u16 {
    let words = (0..len::IPV4).step_by(2).filter(|&at| at != CHECKSUM);
    let sum: u32 = words.map(|at| u32::from(be16(header, at))).sum();
    let sum = (sum & 0xffff) + (sum >> 16);
    !((sum + (sum >> 16)) as u16)
}

pub(super) fn refresh_ipv4_checksum(header: &mut [u8]) {
    let checksum = ipv4_checksum(header);
    header[CHECKSUM..][..2].copy_from_slice(&checksum.to_be_bytes());
}

/// Whether the frame is IPv4 and carries the checksum that a fresh computation gives.
pub fn ipv4_checksum_is_valid(frame: &[u8]) -> bool {
    ipv4_start(frame).is_ok_and(|ip| ipv4_checksum(&frame[ip..]) == be16(frame, ip + CHECKSUM))
}

/// Marks an ECN-capable IPv4 frame as having met congestion, and tells whether it was one. Its ICRC stays right.
pub fn mark_congestion(frame: &mut [u8]) -> bool {
    match ipv4_start(frame) {
        Ok(ip) if Ecn::from_bits(frame[ip + TOS]).is_capable() => {
            frame[ip + TOS] |= Ecn::Congested as u8;
            refresh_ipv4_checksum(&mut frame[ip..]);
            true
        }
        _ => false,
    }
}

/// The ICRC of an IPv4 datagram that ends just before it.
pub(super) fn icrc(datagram: &[u8]) -> [u8; len::ICRC] {
    // Eight bytes of ones stand for InfiniBand's local route header; ones also replace each field that a hop may change.
    let mut masked = [0xff; 8 + HEADERS];
    masked[8..].copy_from_slice(&datagram[..HEADERS]);
    for at in [TOS, 8, CHECKSUM, CHECKSUM + 1, len::IPV4 + 6, len::IPV4 + 7, len::IPV4 + len::UDP + 4] {
        masked[8 + at] = 0xff;
    }
    let mut crc = crc32fast::Hasher::new();
    crc.update(&masked);
    crc.update(&datagram[HEADERS..]);
    crc.finalize().to_le_bytes()
}

/// Whether a RoCEv2 frame carries the right ICRC, at the place that its IPv4 length gives.
pub fn icrc_is_valid(frame: &[u8]) -> bool {
    let datagram = ipv4_start(frame).ok().and_then(|ip| frame[ip..].get(..usize::from(be16(frame, ip + 2))));
    datagram
        .and_then(<[u8]>::split_last_chunk)
        .is_some_and(|(covered, stored)| covered.len() >= HEADERS && icrc(covered) == *stored)
}
