//! The reliable connection: SEND, WRITE and READ, with cumulative ACKs, NAKs, and go-back-N or selective repeat.
//!
//! It knows nothing of rates or of time, so the same code serves the model's NIC and an external one. Packets are
//! counted from the start of the connection, a READ by its responses; only the wire has sequence numbers that wrap.
//! Byte counts are the NIC's, in which an empty message, a READ's request and an ACK among responses are one byte each.

mod cursor;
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
}

/// Why a grant gets no packet.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The next packet is larger than the allowance.
    TooSmall,
    /// All is sent: what the grant was for has been acknowledged after all.
    Needless,
}
