//! What passes between the NIC and the in-line core around it, beside the NIC's own ports.

use super::Sizing;
use super::directory::Listing;
use super::transmit::{Handover, Word};
use crate::common::prelude::*;
use crate::common::{Access, record};

record! {
    /// A good packet for a QP in use, from its peer.
    pub(crate) struct Packet {
        valid: bool,
        qp: Qp,
        opcode: BthOpcode,
        psn: Psn,
        syndrome: Bits<8>,
    }

    /// What software asks of a QP.
    pub(crate) struct QpChange {
        /// For a cycle: `qp_load` or `qp_update` was written.
        loads: bool,
        /// For a cycle: `qp_flush` was.
        only_flushes: bool,
        /// The NIC is still at work on it. The rest holds from then until the write is answered.
        is_busy: bool,
        /// The load has flushed the QP.
        flushes: bool,
        /// The QP, and its peer if it is open.
        listing: Listing,
    }

    pub(crate) struct ToWrapper {
        /// The register access that is under way.
        access: Access,
        change: QpChange,
        line_rate: Mbps,
        sizing: Sizing,
        now: Tick,
        /// The link has had the time for 64 bytes.
        quantum: bool,
        grant_cap: Bits<10>,
        control_priority: Priority,
        paused: Priorities,
        packet: Packet,
        /// The grants' answers must wait.
        answers_pile_up: bool,
        /// The wrapper's next frame will be sent.
        claim: bool,
        /// The transmit pipeline moves in this cycle.
        advance: bool,
    }

    /// The wrapper's frames stand in the place of the lanes, as one that only a PAUSE frame holds.
    pub(crate) struct FromWrapper {
        /// The addressed register, if it is the wrapper's, and whether one has taken the write.
        read_data: Register,
        taken: bool,
        /// Writes wait.
        hold: bool,
        /// The priorities that get no grant, as too much of theirs waits for the link.
        capped: Priorities,
        answer: Handover,
        /// It has a frame that is not claimed.
        waiting: bool,
        /// The next cycle is taken by the frame that was claimed last.
        continues: bool,
        /// A beat of that frame.
        fetched: Word,
    }
}
