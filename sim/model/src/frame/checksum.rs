//! The IPv4 checksum and the invariant CRC.

use super::{be16, datagram, ip_header_len, ip_start, is_ipv6, len};

const TOS: usize = 1;
const CHECKSUM: usize = 10;
const UDP_AND_BTH: usize = len::UDP + len::BTH;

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
    ip_start(frame).map(|start| &frame[start..]).is_ok_and(|ip| !is_ipv6(ip) && ipv4_checksum(ip) == be16(ip, CHECKSUM))
}

/// The ICRC of a datagram that ends just before it.
pub fn icrc(datagram: &[u8]) -> [u8; len::ICRC] {
    let udp = ip_header_len(datagram);
    let (headers, rest) = datagram.split_at(udp + UDP_AND_BTH);
    let masked = &mut [0; len::IPV6 + UDP_AND_BTH][..headers.len()];
    masked.copy_from_slice(headers);
    // Ones replace each field that a hop may change.
    let variant = if is_ipv6(datagram) {
        masked[0] |= 0x0f;
        [1, 2, 3, 7]
    } else {
        [TOS, 8, CHECKSUM, CHECKSUM + 1]
    };
    variant.into_iter().chain([udp + 6, udp + 7, udp + len::UDP + 4]).for_each(|at| masked[at] = 0xff);
    let mut crc = crc32fast::Hasher::new();
    // These stand for InfiniBand's local route header.
    crc.update(&[0xff; 8]);
    crc.update(masked);
    crc.update(rest);
    crc.finalize().to_le_bytes()
}

/// Whether a RoCEv2 frame carries the right ICRC, at the place that its IP header gives.
pub fn icrc_is_valid(frame: &[u8]) -> bool {
    let Ok(ip) = ip_start(frame).map(|start| &frame[start..]) else { return false };
    let parts = datagram(ip).ok().and_then(<[u8]>::split_last_chunk);
    parts.is_some_and(|(covered, stored)| covered.len() >= ip_header_len(ip) + UDP_AND_BTH && icrc(covered) == *stored)
}
