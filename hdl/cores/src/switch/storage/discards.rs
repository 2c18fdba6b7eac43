//! The frames that were stored and not forwarded.

use crate::common::prelude::*;
use crate::common::{Ram, new_block, record};
use crate::switch::records::{Fate, Job};

record! {
    /// The cells of one such frame.
    pub(super) struct Discard {
        cell: Cell,
        final_beat: Beats,
    }
}

new_block! {
    /// Queues them until they are read, which frees their cells. Each has a cell, so the ring cannot overflow.
    ///
    /// A frame of one cell is freed at once if the memory can do that. Reading it takes two cycles, so at a slow clock
    /// a flood of them would leave no time for other frames.
    ///
    /// A frame is the `head` two cycles after it is `decided`, or after the `pop` before it.
    pub(super) struct Discards(cells: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A frame whose fate is settled.
        pub decided: Signal<In, Job>,
        /// The memory can free its cell.
        pub can_free: Signal<In, bool>,
        /// It is to.
        pub frees: Signal<Out, bool>,
        /// There is a head, or there will be in the next cycle.
        pub pending: Signal<Out, bool>,
        /// There is a head.
        pub valid: Signal<Out, bool>,
        /// The oldest.
        pub head: Signal<Out, Discard>,
        /// Drops the head.
        pub pop: Signal<In, bool>,
        ring: Ram<Discard, CELL_BITS> = Ram::without_collisions(cells),
        write_at: DFF<Cell>,
        read_at: DFF<Cell>,
        fetched: DFF<bool>,
        is_pending: DFF<bool>,
        is_dropped: Signal<Local, bool>,
        has_more: Signal<Local, bool>,
        last_cell: Constant<Cell> = Constant::new((cells - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Discards {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, fetched, is_pending);
        clock!(self, clock, ring);
        let decided = self.decided.val();
        let last_cell = self.last_cell.val();

        self.pending.next = self.is_pending.q.val();
        self.valid.next = self.fetched.q.val();
        self.head.next = self.ring.read_data.val();

        self.is_dropped.next = decided.valid && decided.fate != Fate::Forwarded && decided.extent.is_stored;
        self.frees.next = self.is_dropped.val() && self.can_free.val() && !(decided.extent.final_beat >> 1).any();
        self.ring.write.next = self.is_dropped.val() && !self.frees.val();
        self.ring.write_address.next = self.write_at.q.val();
        self.ring.write_data.next.cell = decided.extent.cell & last_cell;
        self.ring.write_data.next.final_beat = decided.extent.final_beat;
        if self.ring.write.val() {
            self.write_at.d.next = (self.write_at.q.val() + 1) & last_cell;
        }

        self.has_more.next = self.read_at.q.val() != self.write_at.q.val();
        self.ring.read.next = self.has_more.val() && !self.fetched.q.val();
        self.ring.read_address.next = self.read_at.q.val();
        if self.ring.read.val() {
            self.read_at.d.next = (self.read_at.q.val() + 1) & last_cell;
        }
        self.fetched.d.next = self.ring.read.val() || (self.fetched.q.val() && !self.pop.val());
        self.is_pending.d.next = self.has_more.val() || (self.fetched.q.val() && !self.pop.val());

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.fetched.d.next = false;
            self.is_pending.d.next = false;
        }
    }
}
