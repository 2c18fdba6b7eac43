//! What both cores make of a received frame. The cores' `Parser` gives the same.

use std::net::{IpAddr, Ipv6Addr};

use crate::frame::len::{self, MIN_FRAME};
use crate::frame::{Bth, ETHERTYPE_IPV4, ETHERTYPE_IPV6, ETHERTYPE_MAC_CONTROL, ETHERTYPE_VLAN};
use crate::frame::{Mac, Notice, PROTOCOL_UDP, Pfc, ROCE_PORT};

/// Whether a frame may be acted on. The first cause that applies is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Integrity {
    /// It is whole.
    #[default]
    Good = 0,
    /// The MAC flagged it.
    Errored = 1,
    /// It is longer than the limit.
    Oversized = 2,
    /// It is under 60 bytes, shorter than its IP header says, or RoCEv2 with no room for a BTH and an ICRC.
    Truncated = 3,
}

/// What a frame carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// None of the below; IPv4 with options too.
    #[default]
    Other = 0,
    /// An untagged PFC frame.
    Pause = 1,
    /// IPv4 without options, or IPv6 for those who know it.
    Ip = 2,
    /// Of that, whole UDP datagrams to port 4791.
    Roce = 3,
    /// For a switch: ARP for IPv4.
    Arp = 4,
}

/// A frame's headers. Each field is what stands at its place, so it has a meaning only in a good frame of a kind that
/// has the field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Whether it may be acted on.
    pub integrity: Integrity,
    /// What it carries.
    pub kind: Kind,
    /// It has a VLAN tag.
    pub tagged: bool,
    /// The tag's priority, or else the top three bits of the DSCP.
    pub priority: u8,
    /// The two ECN bits.
    pub ecn: u8,
    /// The IPv4 total length, or the IPv6 payload length.
    pub ip_length: u16,
    /// The IPv4 source.
    pub source: u32,
    /// The IPv4 destination.
    pub destination: u32,
    /// The source and the destination of an IPv6 frame.
    pub ipv6: Option<[Ipv6Addr; 2]>,
    /// The UDP source port.
    pub source_port: u16,
    /// The BTH's opcode.
    pub opcode: u8,
    /// The BTH's [tokens](crate::frame::Bth::tokens).
    pub tokens: u8,
    /// The BTH's destination QP.
    pub qpn: u32,
    /// The BTH's sequence number.
    pub psn: u32,
    /// The AETH's syndrome.
    pub syndrome: u8,
    /// A notice's body.
    pub notice: Notice,
    /// A PFC frame's time for each priority that it names.
    pub quanta: [Option<u16>; 8],
}

impl Summary {
    /// The source and the destination, of either version.
    pub fn addresses(&self) -> [IpAddr; 2] {
        let ipv4 = [self.source, self.destination].map(|address| IpAddr::V4(address.into()));
        self.ipv6.map_or(ipv4, |addresses| addresses.map(IpAddr::V6))
    }

    /// Whether its IP header gives a CNP's length, which is a notice's and a count's too.
    pub fn has_cnp_length(&self) -> bool {
        let header = if self.ipv6.is_some() { 0 } else { len::IPV4 };
        usize::from(self.ip_length) == header + len::UDP + len::BTH + len::CNP_BODY + len::ICRC
    }

    /// The fields from the UDP header on, which the two versions of IP share.
    fn of_transport(udp: &[u8]) -> Self {
        let bth = &udp[len::UDP..];
        Self {
            source_port: number(&udp[..2]) as u16,
            opcode: bth[0],
            tokens: bth[4] & Bth::MOST_TOKENS,
            qpn: number(&bth[5..8]),
            psn: number(&bth[9..12]),
            syndrome: bth[len::BTH],
            ..Self::default()
        }
    }
}

/// The start of `frame`, with zeros where it has ended.
pub(crate) fn head<const N: usize>(frame: &[u8]) -> [u8; N] {
    let (mut head, taken) = ([0; N], frame.len().min(N));
    head[..taken].copy_from_slice(&frame[..taken]);
    head
}

fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte))
}

/// The quanta of a PAUSE frame (IEEE 802.3, annex 31B), which goes to the reserved address or to the port's `own`.
pub fn global_pause(frame: &[u8], own: Mac) -> Option<u16> {
    let head = head::<18>(frame);
    let is_for_port = [Pfc::DESTINATION, own].iter().any(|address| head[..6] == address.0);
    let is_pause =
        head[12..14] == ETHERTYPE_MAC_CONTROL.to_be_bytes() && head[14..16] == Pfc::GLOBAL_OPCODE.to_be_bytes();
    (is_for_port && is_pause).then(|| number(&head[16..]) as u16)
}

/// As [`classify`], for a NIC: that also knows IPv6 without extension headers.
pub fn classify_dual_stack(frame: &[u8], flagged: bool, max_frame: usize) -> Summary {
    let summary = classify(frame, flagged, max_frame);
    let (start, beats) = (if summary.tagged { 18 } else { 14 }, head::<84>(frame));
    let body = &beats[start..];
    if beats[start - 2..start] != ETHERTYPE_IPV6.to_be_bytes() || body[0] >> 4 != 6 {
        return summary;
    }
    let field = |at: usize, bytes: usize| number(&body[at..at + bytes]);
    let kind = if body[6] == PROTOCOL_UDP && field(42, 2) == u32::from(ROCE_PORT) { Kind::Roce } else { Kind::Ip };
    let (class, payload) = ((field(0, 2) >> 4) as u8, field(4, 2) as usize);
    let cut_short = frame.len() < start + len::IPV6 + payload || kind == Kind::Roce && payload < 24;
    Summary {
        integrity: if summary.integrity == Integrity::Good && cut_short {
            Integrity::Truncated
        } else {
            summary.integrity
        },
        kind,
        tagged: summary.tagged,
        priority: if summary.tagged { summary.priority } else { class >> 5 },
        ecn: class & 3,
        ip_length: payload as u16,
        ipv6: Some([8, 24].map(|at| head::<16>(&body[at..]).into())),
        notice: Notice::parse(&body[len::IPV6 + len::UDP + len::BTH..]),
        ..Summary::of_transport(&body[len::IPV6..])
    }
}

/// Classifies `frame`, which has no FCS and which the MAC may have `flagged` as bad.
pub fn classify(frame: &[u8], flagged: bool, max_frame: usize) -> Summary {
    let beat = head::<64>(frame);
    let tagged = beat[12..14] == ETHERTYPE_VLAN.to_be_bytes();
    let start = if tagged { 18 } else { 14 };
    let (ethertype, body) = (&beat[start - 2..start], &beat[start..]);
    let field = |at: usize, bytes: usize| number(&body[at..at + bytes]);

    let kind = if ethertype == ETHERTYPE_IPV4.to_be_bytes() && body[0] == 0x45 {
        let whole = field(6, 2) & 0x3fff == 0;
        if whole && body[9] == PROTOCOL_UDP && field(22, 2) == u32::from(ROCE_PORT) { Kind::Roce } else { Kind::Ip }
    } else if beat[..6] == Pfc::DESTINATION.0
        && beat[12..14] == ETHERTYPE_MAC_CONTROL.to_be_bytes()
        && beat[14..16] == Pfc::OPCODE.to_be_bytes()
    {
        Kind::Pause
    } else {
        Kind::Other
    };
    let ip_length = field(2, 2) as usize;
    let cut_short = matches!(kind, Kind::Ip | Kind::Roce) && frame.len() < start + ip_length;
    let integrity = if flagged {
        Integrity::Errored
    } else if frame.len() > max_frame {
        Integrity::Oversized
    } else if frame.len() < MIN_FRAME || cut_short || kind == Kind::Roce && ip_length < 44 {
        Integrity::Truncated
    } else {
        Integrity::Good
    };
    let named = |priority: usize| kind == Kind::Pause && body[3] >> priority & 1 == 1;
    Summary {
        integrity,
        kind,
        tagged,
        priority: if tagged { beat[14] } else { body[1] } >> 5,
        ecn: body[1] & 3,
        ip_length: ip_length as u16,
        source: field(12, 4),
        destination: field(16, 4),
        notice: Notice::parse(&body[40..]),
        quanta: std::array::from_fn(|priority| named(priority).then(|| field(4 + 2 * priority, 2) as u16)),
        ..Summary::of_transport(&body[len::IPV4..])
    }
}
