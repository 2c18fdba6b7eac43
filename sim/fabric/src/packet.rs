//! A packet as the fabric carries it: header fields, and no bytes.

use weir_model::frame::{Lid, Opcode};
use weir_model::units::Psn;

/// What a packet is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Part of a message.
    Data,
    /// Acknowledges every packet up to its sequence number.
    Ack,
    /// Asks for its sequence number, and acknowledges all before it.
    Nak,
    /// Asks the sender to slow down.
    Cnp,
    /// Pauses or resumes priorities on one link.
    Pfc,
}

/// A packet. [`Plan::emit`](crate::Plan::emit) and [`Plan::parse`](crate::Plan::parse) convert it to and from bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    pub(crate) flow: u32,
    pub(crate) psn: Psn,
    /// The message's length in its first packet, the count of messages in an ACK or NAK, and a [`Pause`] in PFC.
    pub(crate) detail: u32,
    pub(crate) source: Lid,
    pub(crate) dest: Lid,
    pub(crate) source_port: u16,
    pub(crate) dest_port: u16,
    pub(crate) len: u16,
    pub(crate) payload: u16,
    pub(crate) kind: Kind,
    pub(crate) opcode: Opcode,
    pub(crate) priority: u8,
    pub(crate) marks: u8,
}

/// A switch marked the packet.
pub(crate) const CONGESTED: u8 = 1;
/// In ns-3's framing: the packet that this answers was marked.
pub(crate) const ECHO: u8 = 2;

/// What a PFC frame says. `named` and `paused` have a bit for each priority.
#[derive(Clone, Copy)]
pub(crate) struct Pause {
    pub named: u8,
    pub paused: u8,
    pub quanta: u16,
}

impl Packet {
    pub(crate) fn new(kind: Kind, source: Lid) -> Self {
        Self {
            flow: 0,
            psn: Psn::new(0),
            detail: 0,
            source,
            dest: Lid(0),
            source_port: 0,
            dest_port: 0,
            len: 0,
            payload: 0,
            kind,
            opcode: Opcode(0),
            priority: 0,
            marks: 0,
        }
    }

    pub(crate) fn pfc(source: Lid, len: u16, pause: Pause) -> Self {
        let detail = u32::from(pause.quanta) << 16 | u32::from(pause.paused) << 8 | u32::from(pause.named);
        Self { len, detail, ..Self::new(Kind::Pfc, source) }
    }

    pub(crate) fn pause(&self) -> Pause {
        Pause { named: self.detail as u8, paused: (self.detail >> 8) as u8, quanta: (self.detail >> 16) as u16 }
    }

    /// What it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its priority. PFC frames have none, and give 0.
    pub fn priority(&self) -> u8 {
        self.priority
    }

    /// Its destination. PFC frames have none, and give LID 0.
    pub fn dest(&self) -> Lid {
        self.dest
    }

    /// Its sequence number.
    pub fn psn(&self) -> Psn {
        self.psn
    }

    /// The length of its frame, without FCS: what it takes in a buffer.
    pub fn frame_len(&self) -> usize {
        self.len.into()
    }

    /// Whether a switch has marked it.
    pub fn is_marked(&self) -> bool {
        self.marks & CONGESTED != 0
    }

    /// The same packet, marked.
    pub fn marked(self) -> Self {
        Self { marks: self.marks | CONGESTED, ..self }
    }
}
