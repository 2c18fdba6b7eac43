//! The in-line core's ports towards the engine, and what it shows of its decisions.

use super::QueueEvent;
use crate::common::prelude::*;
use crate::common::record;

/// Frames from the engine, which may have gaps.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct EnginePort {
    /// There is a beat.
    pub tvalid: Signal<In, bool>,
    /// The core takes it.
    pub tready: Signal<Out, bool>,
    /// Its bytes.
    pub tdata: Signal<In, Data>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<In, Keep>,
    /// It ends the frame.
    pub tlast: Signal<In, bool>,
    /// On the last beat: drop the frame.
    pub tuser: Signal<In, bool>,
}

/// Which queues the engine should hold, if it can. It may be left open.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct HoldPort {
    /// A queue's length may have changed.
    pub tvalid: Signal<Out, bool>,
    /// Its QP.
    pub tid: Signal<Out, Qp>,
    /// Bit 0: it is longer than `hold_threshold`. The others are 0.
    pub tdata: Signal<Out, Bits<8>>,
    /// It is that of the QP's READ responses, and not of its requests.
    pub tuser: Signal<Out, bool>,
}

record! {
    /// What a queue did in the cycle before. A sweep shows only if it let a frame go or opened a window.
    pub struct QueueCommit {
        /// It did something.
        valid: bool,
        /// Twice its QP, and one more for responses.
        queue: Index,
        /// The event, from 0: sweep, frame, grant, advance, flush, pass.
        event: QueueEvent,
        /// Its first frame went on its way to the MAC.
        released: bool,
        /// That had waited for `hold_limit`, and was not paid for.
        is_overdue: bool,
        /// Its first frame was discarded, as the engine will repeat it.
        discarded: bool,
        /// A sweep opened the QP's window, as ACKs may be stuck in the engine.
        opens: bool,
    }

    /// What was made of the packets that came back.
    pub struct FlightCommit {
        /// The oldest ACK, NAK or response that waited has been applied, after the queues' commits of four cycles ago.
        answered: bool,
        /// That of the cycle before's `commit_frame` found no room to wait.
        drops_answer: bool,
        /// The same for a gap, of four cycles before.
        drops_gap: bool,
    }

    /// One of the NIC's streams of doorbells, reports and grants.
    pub struct StreamCommit {
        /// There is a message.
        tvalid: bool,
        /// It is taken.
        tready: bool,
        /// Its QP.
        tid: Qp,
        /// Its bytes.
        tdata: Bytes,
        /// As on that port of the NIC.
        tuser: Bits<10>,
    }
}
