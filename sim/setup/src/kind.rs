//! The kinds of packet.

/// What a packet is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Part of a message, or the request for a READ.
    Data,
    /// Acknowledges every packet up to its sequence number.
    Ack,
    /// Asks for its sequence number, and acknowledges all before it.
    Nak,
    /// Asks the sender to slow down.
    Cnp,
    /// Pauses or resumes priorities on one link.
    Pfc,
    /// A control packet that an algorithm sends from a switch.
    Notice,
    /// A control packet that an algorithm sends from a receiver.
    Count,
}
