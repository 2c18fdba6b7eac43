//! Control frames from the IP header to the ICRC, with 0 for their traffic class, checksums, addresses, QP and body.

use super::icrc;
use super::layout::length;
use weir_model::frame::{Opcode, PROTOCOL_UDP, ROCE_PORT, TTL};

/// The bytes from the UDP header to the ICRC's end.
const UDP_LEN: u8 = length::CONTROL_UDP as u8;

const IPV4: &[u8] = &[0x45, 0, 0, 20 + UDP_LEN, 0, 0, 0x40, 0, TTL, PROTOCOL_UDP];
const IPV6: &[u8] = &[0x60, 0, 0, 0, 0, UDP_LEN, PROTOCOL_UDP, TTL];

/// The sum of the IPv4 header's half-words, which is too small to carry.
pub(crate) const IPV4_SUM: u16 = {
    let (mut sum, mut at) = (0, 0);
    while at < IPV4.len() {
        sum += u16::from_be_bytes([IPV4[at], IPV4[at + 1]]);
        at += 2;
    }
    sum
};

fn without_icrc<const N: usize>(ip_header: &[u8], opcode: Opcode) -> [u8; N] {
    let [port_high, port_low] = ROCE_PORT.to_be_bytes();
    let becn = if opcode == Opcode::CNP { 0x40 } else { 0 };
    let udp_and_bth = [0, 0, port_high, port_low, 0, UDP_LEN, 0, 0, opcode.0, 0, 0xff, 0xff, becn];
    let mut datagram = [0; N];
    datagram[..ip_header.len()].copy_from_slice(ip_header);
    datagram[N - usize::from(UDP_LEN)..][..udp_and_bth.len()].copy_from_slice(&udp_and_bth);
    datagram
}

fn cnp<const N: usize>(ip_header: &[u8]) -> [u8; N] {
    let mut datagram = without_icrc(ip_header, Opcode::CNP);
    let icrc = icrc::of(datagram);
    datagram[N - 4..].copy_from_slice(&icrc.to_le_bytes());
    datagram
}

pub(crate) fn ipv4_cnp() -> [u8; 60] {
    cnp(IPV4)
}

pub(crate) fn ipv6_cnp() -> [u8; 80] {
    cnp(IPV6)
}

/// Their ICRCs are 0 too.
pub(crate) fn ipv4_notice() -> [u8; 60] {
    without_icrc(IPV4, Opcode::NOTICE)
}

pub(crate) fn ipv6_notice() -> [u8; 80] {
    without_icrc(IPV6, Opcode::NOTICE)
}
