//! The reliable connection: SEND, WRITE and READ, with cumulative ACKs, NAKs, and go-back-N or selective repeat.
//!
//! It knows nothing of rates or of time, so the same code serves the model's NIC and an external one. Packets are
//! counted from the start of the connection, a READ by its responses; only the wire has sequence numbers that wrap.
//! Byte counts are the NIC's, in which an empty message, a READ's request and an ACK among responses are one byte each.

mod cursor;
mod gaps;
mod holes;
mod repeats;
mod requester;
mod responder;
mod scoreboard;
mod selective;
#[cfg(test)]
mod tests;

use weir_model::frame::Opcode;
use weir_model::units::Psn;

pub(crate) use self::requester::{Requester, Response};
pub(crate) use self::responder::{ACK_BYTES, Receipt, Responder, Responses};

/// A packet that answers a grant.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub flow: u32,
    pub opcode: Opcode,
    pub psn: Psn,
    pub payload: u16,
    /// The length that its RETH gives, the count of messages in its AETH, or 0.
    pub detail: u32,
    pub is_retransmission: bool,
    /// Whether switches may deflect it.
    pub has_tokens: bool,
    /// Where in its flow its payload is read from.
    #[cfg(test)]
    pub offset: u64,
}

impl Segment {
    /// Its size in the NIC's count.
    #[inline]
    pub(crate) fn bytes(&self) -> u32 {
        self.payload.max(1).into()
    }

    /// Itself, if a grant allows it.
    fn within(self, allowance: u32) -> Result<Self, Refusal> {
        if self.bytes() <= allowance { Ok(self) } else { Err(Refusal::TooSmall) }
    }
}

/// What a reply shows under selective repeat.
#[derive(Default)]
pub(crate) struct News {
    /// The bytes that have left the fabric.
    pub arrived: u32,
    /// Those found lost.
    pub lost: u32,
    /// Whether a packet has arrived that was not known to.
    pub is_progress: bool,
}

/// Why a grant gets no packet.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The next packet is larger than the allowance.
    TooSmall,
    /// All is sent: what the grant was for has been acknowledged after all.
    Needless,
}
