//! Released frames on their way to the link.

use super::{DROPPED, Outcome, PACED};
use crate::common::layout::length;
use crate::common::prelude::*;
use crate::common::{RoundRobin, Stored, record};

/// Enough to count a paced frame's cells.
const COUNT_BITS: usize = MAX_FRAME_BITS - CELL_SHIFT;

record! {
    /// A paced frame joins or leaves a priority's queue.
    struct Change {
        valid: bool,
        priority: Priority,
        /// Its whole cells. It counts as one more.
        cells: Bits<COUNT_BITS>,
    }
}

/// Queues each frame at its priority. It starts the control priority's first, and then those that are not paused, a frame
/// each in turn. A priority is `capped` while its paced frames fill `grant_cap`, so that they wait in their QPs' queues,
/// where a new rate still reaches them.
///
/// A `push` follows an `outcome` by one cycle, and `capped` by three. It never stalls.
#[derive(Module, Default)]
pub(super) struct Scheduler {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The cap, in cells.
    pub grant_cap: Signal<In, Bits<10>>,
    /// The priority of control frames.
    pub control_priority: Signal<In, Priority>,
    /// The priorities that are paused.
    pub paused: Signal<In, Priorities>,
    /// What a QP's queue has done.
    pub outcome: Signal<In, Outcome>,
    /// Queues `frame`.
    pub push: Signal<Out, bool>,
    /// The queue that it joins.
    pub push_priority: Signal<Out, Priority>,
    /// The frame to queue.
    pub frame: Signal<Out, Stored>,
    /// The queues that have a frame.
    pub waiting: Signal<In, Priorities>,
    /// In the cycle before, one of those was not paused.
    pub has_released: Signal<Out, bool>,
    /// One may be started.
    pub can_start: Signal<In, bool>,
    /// One is.
    pub start: Signal<Out, bool>,
    /// Of which queue.
    pub start_priority: Signal<Out, Priority>,
    /// That frame, two cycles later.
    pub started: Signal<In, Stored>,
    /// The priorities that get no grant.
    pub capped: Signal<Out, Priorities>,
    turns: RoundRobin,
    last_turn: DFF<Priority>,
    was_wanted: DFF<bool>,
    pushing: DFF<bool>,
    pushed: DFF<Stored>,
    pushed_priority: DFF<Priority>,
    starting: DFF<Change>,
    arriving: DFF<Change>,
    leaving: DFF<Change>,
    backlogs: [DFF<Cells>; PRIORITIES_BITS],
    is_capped: DFF<Priorities>,
    drops: Signal<Local, bool>,
    added: Signal<Local, Cells>,
    taken: Signal<Local, Cells>,
    adds: Signal<Local, bool>,
    reached: Signal<Local, Priorities>,
}

#[kernel]
impl Logic for Scheduler {
    fn update(&mut self) {
        dff_setup!(self, clock, last_turn, pushing, pushed, pushed_priority, starting, arriving, leaving, is_capped);
        dff_setup!(self, clock, was_wanted);
        let outcome = self.outcome.val();
        let pushed = self.pushed.q.val();
        let started = self.started.val();
        let leaving = self.leaving.q.val();
        let control = self.control_priority.val();

        self.push.next = self.pushing.q.val();
        self.push_priority.next = self.pushed_priority.q.val();
        self.frame.next = pushed;
        self.capped.next = self.is_capped.q.val();
        self.has_released.next = self.was_wanted.q.val();

        self.drops.next = outcome.discards || (outcome.passes && outcome.request.is_dropped);
        self.pushing.d.next = outcome.releases || outcome.discards || outcome.passes;
        self.pushed_priority.d.next = outcome.sent.priority;
        // No priority's pause keeps a dropped frame's cells from coming back.
        if self.drops.val() {
            self.pushed_priority.d.next = control;
        }
        self.pushed.d.next.cell = outcome.sent.cell;
        self.pushed.d.next.length = outcome.sent.wire_bytes - length::WIRE_OVERHEAD;
        self.pushed.d.next.tag =
            bits::<2>(0).replace_bit(PACED, outcome.releases).replace_bit(DROPPED, self.drops.val());

        self.turns.requests.next = self.waiting.val() & !self.paused.val();
        self.turns.last.next = self.last_turn.q.val();
        self.was_wanted.d.next = (self.waiting.val() & !self.paused.val()).any();
        self.start.next = self.can_start.val() && (self.waiting.val() & !self.paused.val()).any();
        self.start_priority.next = self.turns.pick.val();
        if self.waiting.val().get_bit(control.index()) {
            self.start_priority.next = control;
        }
        self.starting.d.next.valid = self.start.val();
        self.starting.d.next.priority = self.start_priority.val();
        if self.starting.q.val().valid && self.starting.q.val().priority != control {
            self.last_turn.d.next = self.starting.q.val().priority;
        }
        self.arriving.d.next = self.starting.q.val();
        self.leaving.d.next.valid = self.arriving.q.val().valid && started.tag.get_bit(PACED);
        self.leaving.d.next.priority = self.arriving.q.val().priority;
        self.leaving.d.next.cells = started.length.get_bits::<COUNT_BITS>(CELL_SHIFT);

        // The complement of a count is one below its negative.
        self.reached.next = 0.into();
        for i in 0..PRIORITIES_BITS {
            self.adds.next = pushed.tag.get_bit(PACED) && self.pushed_priority.q.val() == i.to_bits::<PRIORITY_BITS>();
            self.added.next = 0.into();
            if self.adds.val() {
                self.added.next = bit_cast::<CELLS_BITS, _>(pushed.length.get_bits::<COUNT_BITS>(CELL_SHIFT));
            }
            self.taken.next = 0.into();
            if leaving.valid && leaving.priority == i.to_bits::<PRIORITY_BITS>() {
                self.taken.next = !bit_cast::<CELLS_BITS, _>(leaving.cells);
            }
            self.backlogs[i].clock.next = self.clock.val();
            self.backlogs[i].d.next = self.backlogs[i].q.val() + self.taken.val() + self.added.val() + self.adds.val();
            if self.reset.val() {
                self.backlogs[i].d.next = 0.into();
            }
            self.reached.next = self
                .reached
                .val()
                .replace_bit(i, self.backlogs[i].q.val() >= bit_cast::<CELLS_BITS, _>(self.grant_cap.val()));
        }
        self.is_capped.d.next = self.reached.val();

        if self.reset.val() {
            self.last_turn.d.next = 0.into();
            self.is_capped.d.next = 0.into();
        }
    }
}
