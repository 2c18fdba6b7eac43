//! Each QP's two queues. The twin of `weir_model::inline::Queue`.

use super::{Held, Outcome, QUEUED_BITS, QueueEvent, Queued, Request, STAMP_BITS, STAMP_SHIFT, Stamp};
use crate::common::prelude::*;
use crate::common::{Clear, Ram, Table, new_block, record};
use weir_model::inline::FORGIVEN_BITS;

/// From microseconds to a [`Stamp`].
const LIMIT_SHIFT: u64 = (STAMP_SHIFT - TICK_FRACTION) as u64;
/// Bytes of a queue, with a sign on top.
const SIGNED_BITS: usize = QUEUED_BITS + 1;

record! {
    /// The first frame is here, and each of the others is with the one before it.
    struct Queue {
        has_frames: bool,
        /// The first is still being fetched.
        is_advancing: bool,
        first: Held,
        last_cell: Cell,
        /// Their bytes on the wire, and the bytes that have been rung and not granted.
        queued: Queued,
        unpaid: Queued,
        /// More such bytes, whose frames were discarded.
        spare: Queued,
        /// The last frame, other than an ACK.
        has_newest: bool,
        newest: Psn,
        priority: Priority,
        /// The last frame from before the engine went back.
        has_older: bool,
        last_older: Cell,
        /// A sweep has found that the first has waited too long. The next lets it go, as one cycle is too short for both.
        is_overdue: bool,
    }

    /// An event, decoded.
    struct Decoded {
        admits: bool,
        passes: bool,
        advances: bool,
        flushes: bool,
        grants: bool,
        sweeps: bool,
        opens: bool,
        /// It advances to a frame that has waited too long.
        finds_overdue: bool,
        /// The bytes of the frame that it admits. Below 0, those of the frame that it advances to, or its grant.
        step: Bits<SIGNED_BITS>,
    }

    /// A frame that joins a queue behind another.
    struct Link {
        valid: bool,
        behind: Cell,
    }
}

new_block! {
    /// Holds frames until grants have paid for them, they are stale, or they have waited for `hold_limit`.
    ///
    /// `outcome` follows a `request` by three cycles. An event lets at most one frame go. If another is behind that, an
    /// `advance` follows in the next cycle, and must come back as a request. It never stalls.
    pub(super) struct Queues(qps: usize, cells: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The longest wait, in us.
        pub hold_limit: Signal<In, Bits<19>>,
        /// Frames that the engine goes back to repeat are stale.
        pub go_back_n: Signal<In, bool>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// The sweep is to open the windows of the QPs whose requests wait.
        pub is_jammed: Signal<In, bool>,
        /// The event to apply.
        pub request: Signal<In, Request>,
        /// What it did.
        pub outcome: Signal<Out, Outcome>,
        /// A queue's next frame.
        pub advance: Signal<Out, Request>,
        states: Table<Queue> = Table::build(2 * qps),
        successors: Ram<Held, CELL_BITS> = Ram::without_collisions(cells),
        reading: DFF<Request>,
        applying: DFF<Request>,
        decoded: DFF<Decoded>,
        done: DFF<Outcome>,
        link: DFF<Link>,
        fetches: DFF<bool>,
        fetching: DFF<bool>,
        fetching_for: DFF<Index>,
        /// A frame from then or earlier is overdue.
        overdue_by: DFF<Stamp>,
        updated: Signal<Local, Queue>,
        frame: Signal<Local, Held>,
        first: Signal<Local, Held>,
        /// What is owed for frames that have left, before a grant and after it. Each has its own sum, with the sign on top.
        debt: Signal<Local, Bits<SIGNED_BITS>>,
        owed: Signal<Local, Bits<SIGNED_BITS>>,
        cutoff: Signal<Local, Stamp>,
        /// What a queue's bytes become if the event changes them. Whether it does is known last, so that only chooses.
        unpaid_left: Signal<Local, Bits<SIGNED_BITS>>,
        spare_stepped: Signal<Local, Bits<SIGNED_BITS>>,
        spare_granted: Signal<Local, Bits<SIGNED_BITS>>,
        queued_stepped: Signal<Local, Queued>,
        queued: Signal<Local, Queued>,
        unpaid: Signal<Local, Queued>,
        spare: Signal<Local, Queued>,
        is_stale: Signal<Local, bool>,
        /// The first frame is stale and not paid for, so its bytes become spare.
        refunds: Signal<Local, bool>,
        /// A grant is for more than is unpaid.
        overpays: Signal<Local, bool>,
        is_paid: Signal<Local, bool>,
        waits: Signal<Local, bool>,
        is_charged: Signal<Local, bool>,
        has_first: Signal<Local, bool>,
        leaves: Signal<Local, bool>,
        last_cell: Constant<Cell> = Constant::new((cells - 1).to_bits()),
        no_event: Constant<Decoded> = Constant::new(Decoded::default()),
        no_request: Constant<Request> = Constant::new(Request::default()),
    }
}

#[kernel]
impl Logic for Queues {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, applying, decoded, done, link, fetches, fetching, fetching_for, overdue_by);
        clock!(self, clock, states, successors);
        let request = self.request.val();
        let reading = self.reading.q.val();
        let applying = self.applying.q.val();
        let decoded = self.decoded.q.val();
        let done = self.done.q.val();
        let queue = self.states.current.val();
        let last_cell = self.last_cell.val();

        self.outcome.next = done;
        self.advance.next = self.no_request.val();
        self.advance.next.valid = self.fetching.q.val();
        self.advance.next.queue = self.fetching_for.q.val();
        self.advance.next.frame = self.successors.read_data.val();
        self.advance.next.frame.cell = self.successors.read_data.val().cell & last_cell;
        self.cutoff.next = self.now.val().get_bits::<STAMP_BITS>(STAMP_SHIFT)
            - bit_cast::<STAMP_BITS, _>(self.hold_limit.val() >> LIMIT_SHIFT);
        self.overdue_by.d.next = self.cutoff.val();

        self.states.clear.next = self.clear.val();
        self.states.read.next = request.valid;
        self.states.address.next = request.queue;
        self.reading.d.next = request;
        self.applying.d.next = reading;
        self.decoded.d.next.admits = reading.event == QueueEvent::Frame;
        self.decoded.d.next.passes = reading.event == QueueEvent::Pass;
        self.decoded.d.next.advances = reading.event == QueueEvent::Advance;
        self.decoded.d.next.flushes = reading.event == QueueEvent::Flush;
        self.decoded.d.next.grants = reading.event == QueueEvent::Grant;
        self.decoded.d.next.sweeps = reading.event == QueueEvent::Sweep;
        self.decoded.d.next.finds_overdue =
            reading.event == QueueEvent::Advance && !(self.cutoff.val() - reading.frame.stamp).get_bit(STAMP_BITS - 1);
        if reading.event == QueueEvent::Frame {
            self.decoded.d.next.step = bit_cast::<SIGNED_BITS, _>(reading.frame.wire_bytes);
        } else if reading.event == QueueEvent::Advance {
            self.decoded.d.next.step = bits::<SIGNED_BITS>(0) - bit_cast::<SIGNED_BITS, _>(reading.frame.wire_bytes);
        } else {
            self.decoded.d.next.step = bits::<SIGNED_BITS>(0) - bit_cast::<SIGNED_BITS, _>(reading.allowance);
        }
        self.decoded.d.next.opens =
            reading.event == QueueEvent::Sweep && !reading.queue.get_bit(0) && self.is_jammed.val();
        if !reading.valid {
            self.decoded.d.next = self.no_event.val();
        }

        // Admit.
        self.updated.next = queue;
        self.frame.next = applying.frame;
        self.frame.next.goes_back =
            queue.has_newest && !applying.is_ack && !(queue.newest - applying.frame.psn).get_bit(PSN_BITS - 1);
        if decoded.admits && applying.is_ack && queue.has_newest {
            self.frame.next.priority = queue.priority;
        }
        self.debt.next = bit_cast::<SIGNED_BITS, _>(queue.unpaid) - bit_cast::<SIGNED_BITS, _>(queue.queued);
        self.waits.next = decoded.admits && (queue.has_frames || !applying.is_ack);
        self.is_charged.next = self.waits.val()
            && (self.debt.val().get_bit(QUEUED_BITS)
                || !self.debt.val().get_bits::<{ QUEUED_BITS - FORGIVEN_BITS }>(FORGIVEN_BITS).any());
        if decoded.admits && !applying.is_ack {
            self.updated.next.has_newest = true;
            self.updated.next.newest = applying.frame.psn;
            self.updated.next.priority = applying.frame.priority;
        }
        self.queued_stepped.next = queue.queued + bit_cast::<QUEUED_BITS, _>(decoded.step);
        if self.waits.val() {
            self.updated.next.has_frames = true;
            self.updated.next.last_cell = applying.frame.cell & last_cell;
            self.updated.next.queued = self.queued_stepped.val();
        }
        self.first.next = queue.first;
        if decoded.advances {
            self.first.next = applying.frame;
            self.updated.next.is_advancing = false;
        }
        self.updated.next.first = self.first.val();
        if decoded.admits && !queue.has_frames {
            self.updated.next.first = self.frame.val();
        }
        self.updated.next.first.cell = self.updated.val().first.cell & last_cell;

        // Go back.
        if decoded.admits && self.frame.val().goes_back && self.go_back_n.val() {
            self.updated.next.has_older = queue.has_frames;
            self.updated.next.last_older = queue.last_cell;
        }
        self.updated.next.last_older = self.updated.val().last_older & last_cell;
        self.has_first.next = queue.has_frames && (!queue.is_advancing || decoded.advances);
        self.is_stale.next = queue.has_older && self.first.val().is_repeatable;

        // Pay.
        self.unpaid_left.next = bit_cast::<SIGNED_BITS, _>(queue.unpaid) + decoded.step;
        self.spare_stepped.next = bit_cast::<SIGNED_BITS, _>(queue.spare) - decoded.step;
        self.spare_granted.next =
            bit_cast::<SIGNED_BITS, _>(queue.spare) + bit_cast::<SIGNED_BITS, _>(queue.unpaid) + decoded.step;
        self.unpaid.next = bit_cast::<QUEUED_BITS, _>(self.unpaid_left.val());
        self.spare.next = bit_cast::<QUEUED_BITS, _>(self.spare_stepped.val());
        if decoded.sweeps {
            self.unpaid.next = queue.unpaid - bit_cast::<QUEUED_BITS, _>(queue.first.wire_bytes);
            self.spare.next = queue.spare + bit_cast::<QUEUED_BITS, _>(queue.first.wire_bytes);
        }
        if decoded.grants {
            self.spare.next = bit_cast::<QUEUED_BITS, _>(self.spare_granted.val());
        }
        self.refunds.next = (decoded.sweeps || decoded.advances)
            && self.has_first.val()
            && self.is_stale.val()
            && !self.debt.val().get_bit(QUEUED_BITS);
        self.overpays.next = decoded.grants && self.unpaid_left.val().get_bit(QUEUED_BITS);
        if decoded.flushes || self.overpays.val() {
            self.updated.next.unpaid = 0.into();
        } else if self.is_charged.val() || self.refunds.val() || decoded.grants {
            self.updated.next.unpaid = self.unpaid.val();
        }
        if decoded.flushes || (decoded.grants && self.spare_granted.val().get_bit(QUEUED_BITS)) {
            self.updated.next.spare = 0.into();
        } else if (self.is_charged.val() && !self.spare_stepped.val().get_bit(QUEUED_BITS))
            || self.refunds.val()
            || self.overpays.val()
        {
            self.updated.next.spare = self.spare.val();
        }
        if decoded.flushes {
            self.updated.next.has_newest = false;
        }

        // Release.
        self.owed.next = bit_cast::<SIGNED_BITS, _>(queue.unpaid)
            - (bit_cast::<SIGNED_BITS, _>(queue.queued) + bit_cast::<SIGNED_BITS, _>(applying.allowance));
        self.is_paid.next =
            decoded.flushes || ((decoded.grants || decoded.advances) && self.owed.val().get_bit(QUEUED_BITS));
        self.leaves.next = self.has_first.val()
            && (self.is_paid.val()
                || ((decoded.sweeps || decoded.advances) && self.is_stale.val())
                || decoded.finds_overdue
                || (decoded.sweeps && queue.is_overdue));
        if decoded.sweeps {
            self.updated.next.is_overdue = !(self.overdue_by.q.val() - queue.first.stamp).get_bit(STAMP_BITS - 1);
        } else if decoded.advances || (decoded.admits && !queue.has_frames) {
            self.updated.next.is_overdue = false;
        }
        self.queued.next = queue.queued - bit_cast::<QUEUED_BITS, _>(queue.first.wire_bytes);
        if decoded.advances {
            self.queued.next = self.queued_stepped.val();
        }
        if self.leaves.val() {
            self.updated.next.has_older = queue.has_older && self.first.val().cell != queue.last_older;
            self.updated.next.queued = self.queued.val();
            self.updated.next.has_frames = self.first.val().cell != queue.last_cell;
            self.updated.next.is_advancing = self.first.val().cell != queue.last_cell;
        }
        self.states.write.next = applying.valid;
        self.states.updated.next = self.updated.val();

        self.done.d.next.request = applying;
        self.done.d.next.rings = self.is_charged.val() && self.spare_stepped.val().get_bit(QUEUED_BITS);
        self.done.d.next.went_back = decoded.admits && self.frame.val().goes_back;
        self.done.d.next.releases = self.leaves.val() && !self.is_stale.val();
        self.done.d.next.discards = self.leaves.val() && self.is_stale.val();
        self.done.d.next.passes = decoded.passes || (decoded.admits && !self.waits.val());
        self.done.d.next.is_overdue = self.leaves.val() && !self.is_stale.val() && !self.is_paid.val();
        self.done.d.next.opens = decoded.opens && queue.has_frames;
        self.done.d.next.queued = self.updated.val().queued;
        self.done.d.next.sent = self.first.val();
        if decoded.admits || decoded.passes {
            self.done.d.next.sent = self.frame.val();
        }
        self.link.d.next.valid = self.waits.val() && queue.has_frames;
        self.link.d.next.behind = queue.last_cell;
        self.fetches.d.next = self.leaves.val() && self.first.val().cell != queue.last_cell;

        self.successors.write.next = self.link.q.val().valid;
        self.successors.write_address.next = self.link.q.val().behind;
        self.successors.write_data.next = done.sent;
        self.successors.read.next = self.fetches.q.val();
        self.successors.read_address.next = done.sent.cell;
        self.fetching.d.next = self.fetches.q.val();
        self.fetching_for.d.next = done.request.queue;

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.applying.d.next.valid = false;
            self.decoded.d.next = self.no_event.val();
            self.done.d.next.request.valid = false;
            self.fetching.d.next = false;
        }
    }
}
