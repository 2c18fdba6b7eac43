//! The order in one output's window of one class.

use super::{LAST_CELL_SHIFT, OFFSET_BITS, Offset, Span, offset_mask};
use crate::common::prelude::*;
use crate::common::{Clear, LutRam, new_block, record, several};
use crate::switch::records::{FRAME_CELLS_BITS, FrameCells, Label, Transfer, WINDOW_CELL_BITS};
use crate::switch::transfer_sum::TransferSum;
use weir_model::switch::{CELL_WORDS, Capacity, WINDOW_WORDS};

record! {
    /// The frame that leaves next.
    pub(in crate::switch) struct Head {
        valid: bool,
        input: PortNumber,
        label: Label,
    }
}

new_block! {
    /// Keeps a queue's span, and finds the frame that leaves next.
    ///
    /// Each cell that is filled gets its frame's entry, whose `valid` is flipped in every lap. So an entry is new just
    /// if its cell has been filled in this lap.
    ///
    /// A frame is the `head` two cycles after its first cell `fills`, or after the `pop` before it. The tail follows an
    /// arrival by three cycles, and the limit follows `frees` by one.
    pub(super) struct Window(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The output.
        pub port: Signal<In, PortNumber>,
        /// The class.
        pub class: Signal<In, Class>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// Where the queue ends, and how much of it the window has room for.
        pub span: Signal<Out, Span>,
        /// A cell is being filled.
        pub fills: Signal<In, bool>,
        /// Its place, below its lap.
        pub filled: Signal<In, FrameCells>,
        /// Its frame.
        pub frame: Signal<In, Head>,
        /// The frame that leaves next.
        pub head: Signal<Out, Head>,
        /// Drops the head.
        pub pop: Signal<In, bool>,
        /// The oldest cell has been read.
        pub frees: Signal<In, bool>,
        arrived: TransferSum = TransferSum::build(capacity.ports()),
        bounds: DFF<Span>,
        entries: LutRam<Head, WINDOW_CELL_BITS>,
        /// The head's first cell, below its lap.
        start: DFF<FrameCells>,
        front: DFF<Head>,
        mask: Constant<Offset> = Constant::new(offset_mask(capacity)),
        cells: Constant<Offset> = Constant::new((WINDOW_WORDS / CELL_WORDS).to_bits()),
    }
}

#[kernel]
impl Logic for Window {
    fn update(&mut self) {
        dff_setup!(self, clock, bounds, start, front);
        clock!(self, clock, arrived, entries);
        let clear = self.clear.val();
        let bounds = self.bounds.q.val();
        let start = self.start.q.val();
        let front = self.front.q.val();
        let entry = self.entries.read_data.val();

        self.span.next = bounds;
        self.head.next = front;

        self.arrived.reset.next = self.reset.val();
        self.arrived.port.next = self.port.val();
        self.arrived.class.next = self.class.val();
        for input in 0..self.arrivals.len() {
            self.arrived.transfers[input].next = self.arrivals[input].val();
        }
        self.bounds.d.next.tail =
            (bounds.tail + bit_cast::<OFFSET_BITS, _>(self.arrived.total.val().cells)) & self.mask.val();
        if self.frees.val() {
            self.bounds.d.next.limit = (bounds.limit + 1) & self.mask.val();
        }

        self.entries.write.next = self.fills.val() || clear.active;
        self.entries.write_address.next = bit_cast::<WINDOW_CELL_BITS, _>(self.filled.val());
        self.entries.write_data.next = self.frame.val();
        self.entries.write_data.next.valid = !self.filled.val().get_bit(WINDOW_CELL_BITS) && !clear.active;
        if clear.active {
            self.entries.write_address.next = bit_cast::<WINDOW_CELL_BITS, _>(clear.address);
        }

        self.entries.read_address.next = bit_cast::<WINDOW_CELL_BITS, _>(start);
        if !front.valid {
            self.front.d.next = entry;
            self.front.d.next.valid = entry.valid != start.get_bit(WINDOW_CELL_BITS);
        }
        if self.pop.val() {
            self.front.d.next.valid = false;
            self.start.d.next = start
                + bit_cast::<FRAME_CELLS_BITS, _>(front.label.last_byte.get_bits::<WINDOW_CELL_BITS>(LAST_CELL_SHIFT))
                + 1;
        }

        if clear.active {
            self.bounds.d.next.tail = 0.into();
            self.bounds.d.next.limit = self.cells.val();
            self.start.d.next = 0.into();
            self.front.d.next.valid = false;
        }
    }
}
