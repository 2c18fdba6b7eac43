//! What the core reads in a frame, and what it changes there.

use super::{InlineSettings, OWN_DSCP};
use crate::classify::{Kind, classify_dual_stack};
use crate::frame::{ETHERTYPE_IPV4, ETHERTYPE_IPV6, ETHERTYPE_MAC_CONTROL, Opcode, len};
use crate::nic::MAX_FRAME;
use crate::nic::directory::Peer;
use crate::units::Psn;

/// A READ of 2^this bytes or more is announced to Dart's receiver.
pub const LONG_READ_BITS: usize = 17;

/// What a connection's packet is to the order that RC needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Part of a SEND or a WRITE, or a request for a READ or an atomic operation.
    Request,
    /// A READ's response.
    Response,
    /// An ACK, a NAK or an atomic ACK.
    Ack,
}

impl Class {
    /// That of an opcode, unless it is a datagram's or a CNP's.
    pub fn of(Opcode(opcode): Opcode) -> Option<Self> {
        match (opcode >> 5, opcode & 31) {
            (0 | 5, 13..=16) => Some(Self::Response),
            (0 | 5, 17 | 18) => Some(Self::Ack),
            (0 | 1 | 5, _) => Some(Self::Request),
            _ => None,
        }
    }
}

/// The headers of a connection's packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Where it goes.
    pub peer: Peer,
    /// What it is.
    pub opcode: Opcode,
    /// Which of its QP's queues it belongs in.
    pub class: Class,
    /// Its sequence number.
    pub psn: Psn,
    /// The peer must answer it: it is a reliable request that asks for an ACK, or for a READ or an atomic operation.
    pub asks: bool,
    /// It asks for a [long](LONG_READ_BITS) READ, over IPv4 and RC.
    pub is_long_read: bool,
}

impl Header {
    /// Those of a frame, unless it is other traffic.
    pub fn of(frame: &[u8]) -> Option<Self> {
        let summary = classify_dual_stack(frame, false, MAX_FRAME);
        let bth = ip_start(summary.tagged) + if summary.ipv6.is_some() { len::IPV6 } else { len::IPV4 } + len::UDP;
        if summary.kind != Kind::Roce || !(bth + len::BTH + len::ICRC..=MAX_FRAME).contains(&frame.len()) {
            return None;
        }
        let opcode = Opcode(summary.opcode);
        let class = Class::of(opcode)?;
        let is_fetch = matches!(opcode.0 & 31, 12 | 19 | 20);
        let length = frame[bth + len::BTH..].get(12..16).and_then(|field| field.try_into().ok());
        Some(Self {
            peer: Peer::at(summary.addresses()[1], summary.qpn),
            opcode,
            class,
            psn: Psn::new(summary.psn),
            asks: class == Class::Request && is_reliable(opcode) && (is_fetch || frame[bth + 8] >> 7 == 1),
            is_long_read: opcode == Opcode::READ_REQUEST
                && summary.ipv6.is_none()
                && length.is_some_and(|field| u32::from_be_bytes(field) >> LONG_READ_BITS > 0),
        })
    }

    /// Whether an engine that goes back past it sends it again. That leaves out ACKs and UC's packets.
    pub fn is_repeatable(&self) -> bool {
        self.class != Class::Ack && is_reliable(self.opcode)
    }

    /// The priority that any frame of at least 20 bytes is sent at: its tag's, or else the top three bits of its DSCP,
    /// or else 0. A pause from the engine has none, and goes with the control frames.
    pub fn priority(frame: &[u8]) -> Option<u8> {
        let (summary, ip) = (classify_dual_stack(frame, false, MAX_FRAME), &frame[len::ETHERNET..]);
        match u16::from_be_bytes([frame[12], frame[13]]) {
            _ if summary.tagged => Some(summary.priority),
            ETHERTYPE_IPV4 => Some(ip[1] >> 5),
            ETHERTYPE_IPV6 => Some(ip[0] >> 1 & 7),
            ETHERTYPE_MAC_CONTROL => None,
            _ => Some(0),
        }
    }
}

/// Whether a connection's opcode is RC's or XRC's, and not UC's.
fn is_reliable(Opcode(opcode): Opcode) -> bool {
    opcode >> 5 != 1
}

fn ip_start(is_tagged: bool) -> usize {
    len::ETHERNET + if is_tagged { len::VLAN } else { 0 }
}

/// Sets ECT and the DSCP in a frame that has a [`Header`], and whose QP has this `qp_dscp`. The ICRC covers neither.
pub fn mark(frame: &mut [u8], settings: &InlineSettings, qp_dscp: u32) {
    let marked = |old: u8| {
        let dscp = if qp_dscp == OWN_DSCP { old >> 2 } else { qp_dscp as u8 };
        dscp << 2 | if old & 3 == 0 { 2 * settings.set_ect as u8 } else { old & 3 }
    };
    let summary = classify_dual_stack(frame, false, MAX_FRAME);
    let ip = &mut frame[ip_start(summary.tagged)..];
    if summary.ipv6.is_some() {
        let class = marked(ip[0] << 4 | ip[1] >> 4);
        (ip[0], ip[1]) = (0x60 | class >> 4, class << 4 | ip[1] & 15);
    } else {
        let (old, new) = (ip[1], marked(ip[1]));
        if new != old {
            // As in RFC 1624, so a wrong checksum stays wrong.
            let terms = [!u16::from_be_bytes([ip[10], ip[11]]), !u16::from(old), new.into()];
            let sum = (terms.map(u32::from).iter().sum::<u32>() - 1) % 0xffff + 1;
            ([ip[10], ip[11]], ip[1]) = ((!(sum as u16)).to_be_bytes(), new);
        }
    }
}

/// Whether a received frame is one that `filter_feedback` keeps from the engine.
pub fn is_feedback(frame: &[u8]) -> bool {
    let summary = classify_dual_stack(frame, false, MAX_FRAME);
    let is_feedback = [Opcode::CNP, Opcode::NOTICE, Opcode::COUNT].contains(&Opcode(summary.opcode));
    summary.kind == Kind::Roce && is_feedback && frame.len() > 64
}
