//! The cells that hold no frame.

use super::prelude::*;
use super::{Fifo, LUT_DEPTH, Ram, new_block};
use weir_model::inline::SPARE_CELLS;

/// The cells that are fetched ahead, which outlast the way from `give` to `cell`.
const AHEAD: usize = 8;

new_block! {
    /// A ring of the free cells, in the order in which they came back. Its first lap needs no RAM, so there is nothing
    /// to fill after a reset.
    ///
    /// One can be taken and one given in each cycle. `room` follows by two cycles, and from eight cycles after a reset
    /// it promises a `cell` in each of the next nine. The lowest `reserved` cells start as taken.
    pub(crate) struct FreeList(cells: usize, reserved: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// Enough cells are free.
        pub room: Signal<Out, bool>,
        /// The cells that are not.
        pub used: Signal<Out, Cells>,
        /// A free cell.
        pub cell: Signal<Out, Cell>,
        /// It is free no longer.
        pub take: Signal<In, bool>,
        /// `given` is free again.
        pub give: Signal<In, bool>,
        /// Which cell.
        pub given: Signal<In, Cell>,
        ring: Ram<Cell, CELL_BITS> = Ram::without_collisions(cells),
        ahead: Fifo<Cell> = Fifo::build(LUT_DEPTH, AHEAD),
        read_at: DFF<Cell>,
        write_at: DFF<Cell>,
        has_lapped: DFF<bool>,
        /// A cell is on its way from the ring, and is `fresh` if that is in its first lap.
        arriving: DFF<bool>,
        is_fresh: DFF<bool>,
        fresh: DFF<Cell>,
        taken: DFF<Cells>,
        has_room: DFF<bool>,
        reads: Signal<Local, bool>,
        last_cell: Constant<Cell> = Constant::new((cells - 1).to_bits()),
        first_free: Constant<Cell> = Constant::new(reserved.to_bits()),
        most_taken: Constant<Cells> = Constant::new((cells - SPARE_CELLS).to_bits()),
        count_mask: Constant<Cells> = Constant::new((2 * cells - 1).to_bits()),
    }
}

#[kernel]
impl Logic for FreeList {
    fn update(&mut self) {
        dff_setup!(self, clock, read_at, write_at, has_lapped, arriving, is_fresh, fresh, taken, has_room);
        clock!(self, clock, ring, ahead);
        let read_at = self.read_at.q.val();
        let write_at = self.write_at.q.val();
        let taken = self.taken.q.val();
        let last_cell = self.last_cell.val();

        self.room.next = self.has_room.q.val();
        self.used.next = taken;
        self.cell.next = self.ahead.head.val() & last_cell;

        self.ring.write.next = self.give.val();
        self.ring.write_address.next = write_at;
        self.ring.write_data.next = self.given.val() & last_cell;
        if self.give.val() {
            self.write_at.d.next = (write_at + 1) & last_cell;
        }

        // The cells ahead are never in the ring, so it is never full after its first lap.
        self.reads.next = self.ahead.ready.val() && (!self.has_lapped.q.val() || read_at != write_at);
        self.ring.read.next = self.reads.val();
        self.ring.read_address.next = read_at;
        self.arriving.d.next = self.reads.val();
        if self.reads.val() {
            self.is_fresh.d.next = !self.has_lapped.q.val();
            self.fresh.d.next = read_at;
            self.read_at.d.next = (read_at + 1) & last_cell;
            self.has_lapped.d.next = self.has_lapped.q.val() || read_at == last_cell;
        }
        self.ahead.reset.next = self.reset.val();
        self.ahead.push.next = self.arriving.q.val();
        self.ahead.entry.next = self.ring.read_data.val() & last_cell;
        if self.is_fresh.q.val() {
            self.ahead.entry.next = self.fresh.q.val();
        }
        self.ahead.pop.next = self.take.val();

        if self.take.val() && !self.give.val() {
            self.taken.d.next = (taken + 1) & self.count_mask.val();
        } else if self.give.val() && !self.take.val() {
            self.taken.d.next = (taken - 1) & self.count_mask.val();
        }
        self.has_room.d.next = taken <= self.most_taken.val();

        if self.reset.val() {
            self.read_at.d.next = self.first_free.val();
            self.write_at.d.next = 0.into();
            self.has_lapped.d.next = false;
            self.arriving.d.next = false;
            self.taken.d.next = bit_cast::<CELLS_BITS, _>(self.first_free.val());
        }
    }
}
