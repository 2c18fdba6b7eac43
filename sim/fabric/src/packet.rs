//! A packet as the fabric carries it: header fields, and no bytes.

use weir_model::frame::{CONTROL_PRIORITY, Count, Lid, Notice, Opcode, len};
use weir_model::nic::PacedRate;
use weir_model::units::Psn;
use weir_setup::CONTROL_LANE;

use crate::Kind;
use crate::algorithm::FeedbackHandle;

/// A packet. [`Plan::emit`](crate::Plan::emit) and [`Plan::parse`](crate::Plan::parse) convert it to and from bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The end that it goes to. In PFC, its sender's LID.
    pub(crate) to: End,
    pub(crate) psn: Psn,
    /// The message's length where there is a RETH, the count of messages where there is an AETH, and a [`Pause`] in PFC.
    /// In a NAK of selective repeat, the sequence number of the packet that drew it. In a notice the load, and in a count
    /// the senders; the share of either is in `psn`.
    pub(crate) detail: u32,
    pub(crate) feedback: FeedbackHandle,
    pub(crate) len: u16,
    pub(crate) payload: u16,
    pub(crate) kind: Kind,
    pub(crate) opcode: Opcode,
    pub(crate) lane: u8,
    pub(crate) marks: u8,
    /// The flow and the offset that its payload was read from, for tests of what arrives.
    #[cfg(test)]
    pub(crate) origin: (u32, u64),
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct End(pub u32);

impl End {
    pub(crate) fn requester(connection: usize) -> Self {
        Self(2 * connection as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn connection(self) -> usize {
        self.index() / 2
    }

    /// 0 at the requester and 1 at the responder.
    pub(crate) fn side(self) -> usize {
        self.index() % 2
    }

    pub(crate) fn peer(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A switch marked the packet.
pub(crate) const CONGESTED: u8 = 1;
/// In ns-3's framing: the packet that this answers was marked.
pub(crate) const ECHO: u8 = 2;
/// The bits of `marks` from this one up count its tokens.
pub(crate) const TOKEN: u8 = 4;

/// What a PFC frame says. `named` and `paused` have a bit for each priority.
#[derive(Clone, Copy)]
pub(crate) struct Pause {
    pub named: u8,
    pub paused: u8,
    pub quanta: u16,
}

impl Packet {
    /// A packet on the control lane, with no payload.
    #[inline]
    pub(crate) const fn new(kind: Kind, to: End, opcode: Opcode, len: u16) -> Self {
        Self {
            to,
            psn: Psn::new(0),
            detail: 0,
            feedback: FeedbackHandle::NONE,
            len,
            payload: 0,
            kind,
            opcode,
            lane: CONTROL_LANE,
            marks: 0,
            #[cfg(test)]
            origin: (0, 0),
        }
    }

    pub(crate) fn pfc(source: Lid, len: u16, pause: Pause) -> Self {
        let detail = u32::from(pause.quanta) << 16 | u32::from(pause.paused) << 8 | u32::from(pause.named);
        Self { detail, ..Self::new(Kind::Pfc, End(source.0.into()), Opcode(0), len) }
    }

    pub(crate) fn pause(&self) -> Pause {
        Pause { named: self.detail as u8, paused: (self.detail >> 8) as u8, quanta: (self.detail >> 16) as u16 }
    }

    /// The notice for the sender at this end.
    pub(crate) fn of_notice(to: End, notice: Notice) -> Self {
        let (detail, psn) = (notice.load.into(), Psn::new(notice.share.0));
        Self { detail, psn, ..Self::new(Kind::Notice, to, Opcode::NOTICE, (len::ROCE_OVERHEAD + len::CNP_BODY) as u16) }
    }

    pub(crate) fn notice(&self) -> Notice {
        Notice::new(self.detail as u16, PacedRate(self.psn.value()))
    }

    /// The count for the sender at this end.
    pub(crate) fn of_count(to: End, count: Count) -> Self {
        Self {
            kind: Kind::Count,
            opcode: Opcode::COUNT,
            ..Self::of_notice(to, Notice::new(count.senders, count.share))
        }
    }

    pub(crate) fn count(&self) -> Count {
        Count::new(self.detail as u16, self.notice().share)
    }

    /// Its payload, if it is data.
    pub(crate) fn data(self) -> Option<u32> {
        (self.kind == Kind::Data).then_some(self.payload.into())
    }

    /// How many more times it may be deflected.
    pub fn tokens(&self) -> u8 {
        self.marks / TOKEN
    }

    /// What it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its priority. PFC frames have none, and give the control priority.
    pub fn priority(&self) -> u8 {
        if self.lane == CONTROL_LANE { CONTROL_PRIORITY } else { self.lane }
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
