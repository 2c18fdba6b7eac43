//! The choice of the queues' next event.

use super::{QueueEvent, Request};
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, new_block, record};
use crate::nic::Sweep;

/// The sweep gets one cycle in two to this power, if it gets no others.
const PATIENCE_BITS: usize = 6;

record! {
    /// A grant, or a flush, for a queue.
    pub(super) struct Call {
        valid: bool,
        queue: Index,
        allowance: Payload,
    }
}

new_block! {
    /// Gives each cycle to a frame, else an overdue step of the sweep, else an advance, else a flush, else a grant, else
    /// the sweep. That runs only while the buffer holds something.
    ///
    /// `request` follows by one cycle, or an `advance` by three. Only grants, flushes and the sweep start advances, and the
    /// first two wait for those under way, so their queue cannot overflow.
    pub(super) struct Arbiter(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A frame from the engine, which never waits.
        pub frame: Signal<In, Request>,
        /// A queue's next frame has been fetched.
        pub advance: Signal<In, Request>,
        /// A queue to flush. It stays until it is taken.
        pub flush: Signal<In, Call>,
        /// That flush is taken.
        pub flush_taken: Signal<Out, bool>,
        /// The pacer's grant. It stays until it is taken.
        pub grant: Signal<In, Call>,
        /// That grant is taken, if there is one.
        pub grant_taken: Signal<Out, bool>,
        /// Grants wait.
        pub hold: Signal<In, bool>,
        /// The buffer holds something.
        pub has_frames: Signal<In, bool>,
        /// The event that is chosen.
        pub request: Signal<Out, Request>,
        advances: Fifo<Request> = Fifo::build(LUT_DEPTH, 12),
        sweep: Sweep,
        waited: DFF<Bits<PATIENCE_BITS>>,
        is_sweeping: DFF<bool>,
        is_pressing: DFF<bool>,
        chosen: DFF<Request>,
        is_free: Signal<Local, bool>,
        sweeps: Signal<Local, bool>,
        last_queue: Constant<Index> = Constant::new((2 * qps - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Arbiter {
    fn update(&mut self) {
        dff_setup!(self, clock, waited, is_sweeping, is_pressing, chosen);
        clock!(self, clock, advances, sweep);
        let frame = self.frame.val();
        let flush = self.flush.val();
        let grant = self.grant.val();
        let is_pressing = self.is_pressing.q.val();

        self.request.next = self.chosen.q.val();
        self.request.next.queue = self.chosen.q.val().queue & self.last_queue.val();

        self.advances.reset.next = self.reset.val();
        self.advances.push.next = self.advance.val().valid;
        self.advances.entry.next = self.advance.val();
        self.advances.pop.next = !frame.valid && !is_pressing;
        self.is_free.next = !frame.valid && !is_pressing && !self.advances.valid.val();
        self.flush_taken.next = self.is_free.val() && flush.valid;
        self.grant_taken.next = self.is_free.val() && !flush.valid && !self.hold.val();
        self.sweeps.next = (!frame.valid && is_pressing)
            || (self.is_free.val() && self.is_sweeping.q.val() && !flush.valid && (!grant.valid || self.hold.val()));

        self.sweep.reset.next = self.reset.val();
        self.sweep.last.next = self.last_queue.val();
        self.sweep.index_bits.next = self.last_queue.val();
        self.sweep.step.next = self.sweeps.val();
        self.is_sweeping.d.next = self.has_frames.val();
        if self.sweeps.val() || !self.is_sweeping.q.val() {
            self.waited.d.next = 0.into();
            self.is_pressing.d.next = false;
        } else if self.waited.q.val().all() {
            self.is_pressing.d.next = self.advances.ready.val();
        } else {
            self.waited.d.next = self.waited.q.val() + 1;
        }

        self.chosen.d.next = self.advances.head.val();
        self.chosen.d.next.event = QueueEvent::Advance;
        if frame.valid {
            self.chosen.d.next = frame;
        } else if self.sweeps.val() {
            self.chosen.d.next.event = QueueEvent::Sweep;
            self.chosen.d.next.queue = self.sweep.index.val();
        } else if self.flush_taken.val() {
            self.chosen.d.next.event = QueueEvent::Flush;
            self.chosen.d.next.queue = flush.queue;
        } else if self.is_free.val() {
            self.chosen.d.next.event = QueueEvent::Grant;
            self.chosen.d.next.queue = grant.queue;
        }
        self.chosen.d.next.allowance = 0.into();
        if self.grant_taken.val() && grant.valid {
            self.chosen.d.next.allowance = grant.allowance;
        }
        self.chosen.d.next.valid = frame.valid
            || self.sweeps.val()
            || self.advances.valid.val()
            || flush.valid
            || (grant.valid && !self.hold.val());

        if self.reset.val() {
            self.is_sweeping.d.next = false;
            self.is_pressing.d.next = false;
            self.chosen.d.next.valid = false;
        }
    }
}
