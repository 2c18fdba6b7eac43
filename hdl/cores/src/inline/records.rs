//! What the in-line core's blocks say to one another.

use crate::common::prelude::*;
use crate::common::{choice, record};
pub(super) use weir_model::inline::STAMP_SHIFT;

quantities! {
    /// When a frame came, in 16 us.
    Stamp: STAMP_BITS = TICK_BITS - STAMP_SHIFT;
    /// A queue's bytes on the wire.
    Queued: QUEUED_BITS = 24;
}

/// The bits of a stored frame's tag: it counts against `grant_cap`, and it is read only to free its cells.
pub(super) const PACED: usize = 0;
pub(super) const DROPPED: usize = 1;

choice! {
    /// Why a queue is looked at.
    pub enum QueueEvent {
        /// In turn, for a frame that is stale or has waited for `hold_limit`.
        Sweep,
        /// A frame of its QP has come from the engine.
        Frame,
        /// The pacer has given it a grant.
        Grant,
        /// The frame after the one that it released last has been fetched.
        Advance,
        /// The pacer has flushed its QP.
        Flush,
        /// A frame of no QP has come, and no queue is looked at.
        Pass,
    }
}

record! {
    /// A frame from the engine that has ended.
    pub(super) struct Header {
        valid: bool,
        cell: Cell,
        wire_bytes: MaxFrame,
        is_dropped: bool,
        /// It is a PAUSE or PFC frame.
        is_pause: bool,
        tagged: bool,
        tag_priority: Priority,
        is_ipv6: bool,
        /// The DSCP above the ECN bits, or 0 if it is not IP.
        class: Bits<8>,
        /// It is a connection's packet. The rest means something only then.
        is_connected: bool,
        checksum: Checksum,
        ip: Ipv4,
        qpn: Qpn,
        psn: Psn,
        is_response: bool,
        is_ack: bool,
        is_repeatable: bool,
        asks: bool,
        is_long_read: bool,
    }

    /// What is kept of a frame that waits. As `weir_model::inline::Frame`.
    pub(super) struct Held {
        cell: Cell,
        wire_bytes: MaxFrame,
        priority: Priority,
        stamp: Stamp,
        psn: Psn,
        asks: bool,
        is_long_read: bool,
        is_repeatable: bool,
        goes_back: bool,
    }

    /// An event for a queue.
    pub(super) struct Request {
        valid: bool,
        event: QueueEvent,
        /// Twice its QP, and one more for responses.
        queue: Index,
        /// A grant's allowance, and otherwise 0.
        allowance: Payload,
        is_ack: bool,
        is_dropped: bool,
        /// The frame that has come or been fetched.
        frame: Held,
    }

    /// What an event has done to its queue.
    pub(super) struct Outcome {
        request: Request,
        /// A doorbell is due for the frame that has come.
        rings: bool,
        /// That frame is the first of a retransmission.
        went_back: bool,
        /// `sent` leaves the queue for the link, leaves it as stale, or passes it.
        releases: bool,
        discards: bool,
        passes: bool,
        is_overdue: bool,
        /// Its requests are no longer to count as in flight.
        opens: bool,
        sent: Held,
        queued: Queued,
    }

    /// How to change a frame's first beat.
    pub(super) struct Patch {
        applies: bool,
        tagged: bool,
        is_ipv6: bool,
        class: Bits<8>,
        checksum: Checksum,
    }

    /// What one event of a QP's requests gives the pacer to hear.
    pub(super) struct Findings {
        valid: bool,
        qp: Qp,
        /// At most one of these three.
        rewinds: bool,
        times_out: bool,
        expects: bool,
        /// The rewind is of READ responses.
        is_of_responses: bool,
        /// `bytes` are no longer in flight.
        acks: bool,
        bytes: Bytes,
    }

    /// As `weir_model::nic::Gap`.
    pub(super) struct Gap {
        valid: bool,
        qp: Qp,
        missing: Bits<16>,
        arrived: Bits<16>,
    }
}
