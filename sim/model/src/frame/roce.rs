//! Whole RoCEv2 frames.

use std::net::IpAddr;

use super::checksum::{icrc, refresh_ipv4_checksum};
use super::{Aeth, Bth, Count, Ecn, Error, Lid, Mac, Notice, Opcode, Reth, Vlan};
use super::{ETHERTYPE_IPV4, ETHERTYPE_IPV6, ETHERTYPE_VLAN, PROTOCOL_UDP, ROCE_PORT, TTL};
use super::{array, be16, datagram, ip_header_len, ip_start, is_ipv6, len};
use crate::units::Psn;

const DONT_FRAGMENT: u8 = 0x40;
/// From the start of the UDP header.
const EXTENSION: usize = len::UDP + len::BTH;

/// The Ethernet, IP and UDP fields that lead a frame from one host to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    /// The sender's Ethernet address.
    pub source_mac: Mac,
    /// The receiver's Ethernet address.
    pub dest_mac: Mac,
    /// The tag, if there is one.
    pub vlan: Option<Vlan>,
    /// The upper six bits of the traffic class.
    pub dscp: u8,
    /// The sender's IP address.
    pub source_ip: IpAddr,
    /// The receiver's IP address. If only one of the two is IPv6, the other is sent as an IPv4-mapped one.
    pub dest_ip: IpAddr,
    /// The UDP source port, which feeds ECMP.
    pub source_port: u16,
}

impl Path {
    /// An untagged path between two hosts, with UDP source port 0.
    pub const fn between(source: Lid, dest: Lid, dscp: u8) -> Self {
        let (source_ip, dest_ip) = (IpAddr::V4(source.ip()), IpAddr::V4(dest.ip()));
        Self { source_mac: source.mac(), dest_mac: dest.mac(), vlan: None, dscp, source_ip, dest_ip, source_port: 0 }
    }

    /// The tag's priority if there is one, else the top three bits of the DSCP.
    pub const fn priority(&self) -> u8 {
        match self.vlan {
            Some(vlan) => vlan.priority,
            None => self.dscp >> 3,
        }
    }

    const fn ethernet_len(&self) -> usize {
        len::ETHERNET + if self.vlan.is_some() { len::VLAN } else { 0 }
    }

    const fn is_ipv6(&self) -> bool {
        self.source_ip.is_ipv6() || self.dest_ip.is_ipv6()
    }

    const fn ip_header_len(&self) -> usize {
        if self.is_ipv6() { len::IPV6 } else { len::IPV4 }
    }

    /// Writes the header of a `datagram` of zeros.
    fn emit_ip_header(&self, ecn: Ecn, datagram: &mut [u8]) {
        let (class, length) = (self.dscp << 2 | ecn as u8, datagram.len() as u16);
        if let (IpAddr::V4(source), IpAddr::V4(dest)) = (self.source_ip, self.dest_ip) {
            datagram[..2].copy_from_slice(&[0x45, class]);
            datagram[2..4].copy_from_slice(&length.to_be_bytes());
            datagram[6..10].copy_from_slice(&[DONT_FRAGMENT, 0, TTL, PROTOCOL_UDP]);
            datagram[12..16].copy_from_slice(&source.octets());
            datagram[16..20].copy_from_slice(&dest.octets());
            refresh_ipv4_checksum(datagram);
        } else {
            let octets = |ip| match ip {
                IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
                IpAddr::V6(ip) => ip.octets(),
            };
            datagram[..2].copy_from_slice(&[0x60 | class >> 4, class << 4]);
            datagram[4..6].copy_from_slice(&(length - len::IPV6 as u16).to_be_bytes());
            datagram[6..8].copy_from_slice(&[PROTOCOL_UDP, TTL]);
            datagram[8..24].copy_from_slice(&octets(self.source_ip));
            datagram[24..40].copy_from_slice(&octets(self.dest_ip));
        }
    }
}

/// A RoCEv2 frame's headers. It is sent with [`TTL`], no UDP checksum and a payload of zeros; over IPv4 with
/// identification 0 and DF, and over IPv6 with flow label 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roce {
    /// Addresses and priority.
    pub path: Path,
    /// The congestion bits.
    pub ecn: Ecn,
    /// The base transport header.
    pub bth: Bth,
    /// On the wire only if the opcode has one.
    pub reth: Reth,
    /// On the wire only if the opcode has one.
    pub aeth: Aeth,
    /// On the wire only in a notice.
    pub notice: Notice,
    /// On the wire only in a count.
    pub count: Count,
    /// Payload bytes, without padding.
    pub payload_len: u16,
}

impl Roce {
    /// An ECN-capable frame with no payload and extended headers of zeros.
    pub fn new(path: Path, bth: Bth) -> Self {
        Self {
            path,
            ecn: Ecn::Capable0,
            bth,
            reth: Reth::default(),
            aeth: Aeth::default(),
            notice: Notice::default(),
            count: Count::default(),
            payload_len: 0,
        }
    }

    /// The CNP that slows QP `dest_qp`, laid out as a ConnectX lays it out: its UDP source port is 0, whatever `path`
    /// says.
    pub fn cnp(path: Path, dest_qp: u32) -> Self {
        Self::new(Path { source_port: 0, ..path }, Bth { opcode: Opcode::CNP, dest_qp, ..Bth::default() })
    }

    /// What a switch sends back for a data frame on `path` to QP `dest_qp`. It has that frame's addresses reversed, and
    /// its QP number in the place of a sequence number. It goes to QP 0, which RoCE does not have, so other NICs
    /// discard it.
    pub fn notice(path: Path, dest_qp: u32, control_priority: u8, notice: Notice) -> Self {
        let back = Path {
            source_mac: path.dest_mac,
            dest_mac: path.source_mac,
            vlan: path.vlan.map(|vlan| Vlan { priority: control_priority, ..vlan }),
            dscp: control_priority << 3,
            source_ip: path.dest_ip,
            dest_ip: path.source_ip,
            source_port: 0,
        };
        let bth = Bth { opcode: Opcode::NOTICE, psn: Psn::new(dest_qp), ..Bth::default() };
        Self { ecn: Ecn::NotCapable, notice, ..Self::new(back, bth) }
    }

    /// What a receiver sends the peer of its QP `own_qp`. It is addressed as a [notice](Self::notice) is.
    pub fn count(path: Path, own_qp: u32, count: Count) -> Self {
        let bth = Bth { opcode: Opcode::COUNT, psn: Psn::new(own_qp), ..Bth::default() };
        Self { count, ..Self::new(Path { source_port: 0, ..path }, bth) }
    }

    /// The length of the frame, without FCS.
    pub fn frame_len(&self) -> usize {
        (self.path.ethernet_len() + self.datagram_len()).max(len::MIN_FRAME)
    }

    fn pad(&self) -> usize {
        usize::from(self.payload_len.wrapping_neg() % 4)
    }

    fn datagram_len(&self) -> usize {
        let headers = self.path.ip_header_len() + EXTENSION + self.bth.opcode.extension_len();
        headers + usize::from(self.payload_len) + self.pad() + len::ICRC
    }

    /// Reads the headers, without looking at checksums.
    pub fn parse(frame: &[u8]) -> Result<Self, Error> {
        let start = ip_start(frame)?;
        let (ip, udp_start) = (&frame[start..], ip_header_len(&frame[start..]));
        let (is_whole_udp, class, source_ip, dest_ip) = if is_ipv6(ip) {
            (ip[6] == PROTOCOL_UDP, (be16(ip, 0) >> 4) as u8, array::<16>(ip, 8).into(), array::<16>(ip, 24).into())
        } else {
            let is_fragment = be16(ip, 6) & 0x3fff != 0;
            (ip[9] == PROTOCOL_UDP && !is_fragment, ip[1], array::<4>(ip, 12).into(), array::<4>(ip, 16).into())
        };
        if !is_whole_udp || be16(ip.get(udp_start..udp_start + len::UDP).ok_or(Error::Truncated)?, 2) != ROCE_PORT {
            return Err(Error::NotRoce);
        }
        let udp = datagram(ip)?.get(udp_start..).ok_or(Error::Truncated)?;
        let (bth, pad) = Bth::parse(udp.get(len::UDP..EXTENSION).ok_or(Error::Truncated)?);
        let overhead = EXTENSION + bth.opcode.extension_len() + pad + len::ICRC;
        let payload_len = udp.len().checked_sub(overhead).ok_or(Error::Truncated)? as u16;
        let path = Path {
            dest_mac: Mac(array(frame, 0)),
            source_mac: Mac(array(frame, 6)),
            vlan: (start > len::ETHERNET).then(|| Vlan::from_bits(be16(frame, len::ETHERNET))),
            dscp: class >> 2,
            source_ip,
            dest_ip,
            source_port: be16(udp, 0),
        };
        let reth = if bth.opcode.has_reth() { Reth::parse(&udp[EXTENSION..]) } else { Reth::default() };
        let aeth = if bth.opcode.has_aeth() { Aeth::parse(&udp[EXTENSION..]) } else { Aeth::default() };
        let notice = if bth.opcode == Opcode::NOTICE { Notice::parse(&udp[EXTENSION..]) } else { Notice::default() };
        let count = if bth.opcode == Opcode::COUNT { Count::parse(&udp[EXTENSION..]) } else { Count::default() };
        Ok(Self { path, ecn: Ecn::from_bits(class), bth, reth, aeth, notice, count, payload_len })
    }

    /// Writes the frame at the start of `buffer` and returns its length.
    ///
    /// # Panics
    /// If `buffer` is shorter than [`Self::frame_len`].
    pub fn emit(&self, buffer: &mut [u8]) -> usize {
        let (path, frame) = (&self.path, &mut buffer[..self.frame_len()]);
        frame.fill(0);
        frame[..6].copy_from_slice(&path.dest_mac.0);
        frame[6..12].copy_from_slice(&path.source_mac.0);
        if let Some(vlan) = path.vlan {
            frame[12..14].copy_from_slice(&ETHERTYPE_VLAN.to_be_bytes());
            frame[14..16].copy_from_slice(&vlan.bits().to_be_bytes());
        }
        let start = path.ethernet_len();
        let ethertype = if path.is_ipv6() { ETHERTYPE_IPV6 } else { ETHERTYPE_IPV4 };
        frame[start - 2..start].copy_from_slice(&ethertype.to_be_bytes());

        let ip = &mut frame[start..][..self.datagram_len()];
        path.emit_ip_header(self.ecn, ip);
        let udp = &mut ip[path.ip_header_len()..];
        let length = udp.len() as u16;
        udp[..2].copy_from_slice(&path.source_port.to_be_bytes());
        udp[2..4].copy_from_slice(&ROCE_PORT.to_be_bytes());
        udp[4..6].copy_from_slice(&length.to_be_bytes());

        self.bth.emit(self.pad(), &mut udp[len::UDP..]);
        if self.bth.opcode.has_reth() {
            self.reth.emit(&mut udp[EXTENSION..]);
        } else if self.bth.opcode.has_aeth() {
            self.aeth.emit(&mut udp[EXTENSION..]);
        } else if self.bth.opcode == Opcode::NOTICE {
            self.notice.emit(&mut udp[EXTENSION..]);
        } else if self.bth.opcode == Opcode::COUNT {
            self.count.emit(&mut udp[EXTENSION..]);
        }
        let (covered, trailer) = ip.split_at_mut(ip.len() - len::ICRC);
        trailer.copy_from_slice(&icrc(covered));
        frame.len()
    }
}
