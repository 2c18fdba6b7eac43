//! Whole RoCEv2 frames.

use std::net::Ipv4Addr;

use super::checksum::{icrc, refresh_ipv4_checksum};
use super::{Aeth, Bth, Count, Ecn, Error, Lid, Mac, Notice, Opcode, Reth, Vlan, array, be16, ipv4_start, len};
use super::{ETHERTYPE_IPV4, ETHERTYPE_VLAN, PROTOCOL_UDP, ROCE_PORT, TTL};

use crate::units::Psn;

const DONT_FRAGMENT: u8 = 0x40;
const BTH: usize = len::IPV4 + len::UDP;
const EXTENSION: usize = BTH + len::BTH;

/// The Ethernet, IPv4 and UDP fields that lead a frame from one host to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    /// The sender's Ethernet address.
    pub source_mac: Mac,
    /// The receiver's Ethernet address.
    pub dest_mac: Mac,
    /// The tag, if there is one.
    pub vlan: Option<Vlan>,
    /// The upper six bits of the TOS byte.
    pub dscp: u8,
    /// The sender's IP address.
    pub source_ip: Ipv4Addr,
    /// The receiver's IP address.
    pub dest_ip: Ipv4Addr,
    /// The UDP source port, which feeds ECMP.
    pub source_port: u16,
}

impl Path {
    /// An untagged path between two hosts, with UDP source port 0.
    pub const fn between(source: Lid, dest: Lid, dscp: u8) -> Self {
        let (source_mac, source_ip) = (source.mac(), source.ip());
        Self { source_mac, dest_mac: dest.mac(), vlan: None, dscp, source_ip, dest_ip: dest.ip(), source_port: 0 }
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
}

/// A RoCEv2 frame's headers. It is sent with IPv4 identification 0, DF, [`TTL`], no UDP checksum and a payload of zeros.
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

    /// The CNP that slows QP `dest_qp`, laid out as a ConnectX lays it out: its UDP source port is 0, whatever `path` says.
    pub fn cnp(path: Path, dest_qp: u32) -> Self {
        Self::new(Path { source_port: 0, ..path }, Bth { opcode: Opcode::CNP, dest_qp, ..Bth::default() })
    }

    /// What a switch sends back for a data frame on `path` to QP `dest_qp`. It has that frame's addresses reversed, and its
    /// QP number in the place of a sequence number. It goes to QP 0, which RoCE does not have, so other NICs discard it.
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
        EXTENSION + self.bth.opcode.extension_len() + usize::from(self.payload_len) + self.pad() + len::ICRC
    }

    /// Reads the headers, without looking at checksums.
    pub fn parse(frame: &[u8]) -> Result<Self, Error> {
        let start = ipv4_start(frame)?;
        let ip = &frame[start..];
        let is_fragment = be16(ip, 6) & 0x3fff != 0;
        if ip[9] != PROTOCOL_UDP || is_fragment {
            return Err(Error::NotRoce);
        }
        if be16(ip.get(..BTH).ok_or(Error::Truncated)?, len::IPV4 + 2) != ROCE_PORT {
            return Err(Error::NotRoce);
        }
        let ip = ip.get(..usize::from(be16(ip, 2))).ok_or(Error::Truncated)?;
        let (bth, pad) = Bth::parse(ip.get(BTH..EXTENSION).ok_or(Error::Truncated)?);
        let overhead = EXTENSION + bth.opcode.extension_len() + pad + len::ICRC;
        let payload_len = ip.len().checked_sub(overhead).ok_or(Error::Truncated)? as u16;
        let path = Path {
            dest_mac: Mac(array(frame, 0)),
            source_mac: Mac(array(frame, 6)),
            vlan: (start > len::ETHERNET).then(|| Vlan::from_bits(be16(frame, len::ETHERNET))),
            dscp: ip[1] >> 2,
            source_ip: array::<4>(ip, 12).into(),
            dest_ip: array::<4>(ip, 16).into(),
            source_port: be16(ip, len::IPV4),
        };
        let reth = if bth.opcode.has_reth() { Reth::parse(&ip[EXTENSION..]) } else { Reth::default() };
        let aeth = if bth.opcode.has_aeth() { Aeth::parse(&ip[EXTENSION..]) } else { Aeth::default() };
        let notice = if bth.opcode == Opcode::NOTICE { Notice::parse(&ip[EXTENSION..]) } else { Notice::default() };
        let count = if bth.opcode == Opcode::COUNT { Count::parse(&ip[EXTENSION..]) } else { Count::default() };
        Ok(Self { path, ecn: Ecn::from_bits(ip[1]), bth, reth, aeth, notice, count, payload_len })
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
        frame[start - 2..start].copy_from_slice(&ETHERTYPE_IPV4.to_be_bytes());

        let ip = &mut frame[start..][..self.datagram_len()];
        let total = ip.len() as u16;
        ip[..2].copy_from_slice(&[0x45, path.dscp << 2 | self.ecn as u8]);
        ip[2..4].copy_from_slice(&total.to_be_bytes());
        ip[6..10].copy_from_slice(&[DONT_FRAGMENT, 0, TTL, PROTOCOL_UDP]);
        ip[12..16].copy_from_slice(&path.source_ip.octets());
        ip[16..20].copy_from_slice(&path.dest_ip.octets());
        refresh_ipv4_checksum(ip);

        let udp = &mut ip[len::IPV4..];
        udp[..2].copy_from_slice(&path.source_port.to_be_bytes());
        udp[2..4].copy_from_slice(&ROCE_PORT.to_be_bytes());
        udp[4..6].copy_from_slice(&(total - len::IPV4 as u16).to_be_bytes());

        self.bth.emit(self.pad(), &mut ip[BTH..]);
        if self.bth.opcode.has_reth() {
            self.reth.emit(&mut ip[EXTENSION..]);
        } else if self.bth.opcode.has_aeth() {
            self.aeth.emit(&mut ip[EXTENSION..]);
        } else if self.bth.opcode == Opcode::NOTICE {
            self.notice.emit(&mut ip[EXTENSION..]);
        } else if self.bth.opcode == Opcode::COUNT {
            self.count.emit(&mut ip[EXTENSION..]);
        }
        let (covered, trailer) = ip.split_at_mut(ip.len() - len::ICRC);
        trailer.copy_from_slice(&icrc(covered));
        frame.len()
    }
}
