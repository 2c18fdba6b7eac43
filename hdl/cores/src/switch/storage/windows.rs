//! The frames that an output sends next.

use super::window::{Head, Window};
use super::{Crossing, LAST_CELL_SHIFT, Span};
use crate::common::prelude::*;
use crate::common::{Clear, Delay, Ram, new_block, record, several};
use crate::switch::records::{FRAME_CELLS_BITS, Slot, Transfer, WINDOW_CELL_BITS};
use weir_model::switch::{Capacity, WINDOW_WORDS};

quantities! {
    /// A word's place in a window, below its lap.
    Place: PLACE_BITS = FRAME_CELLS_BITS + 1;
    /// Its class above that place, without the lap.
    WordAddress: WORD_ADDRESS_BITS = CLASS_BITS + FRAME_CELLS_BITS;
}

record! {
    /// The word that is written two cycles later.
    struct Filling {
        frame: Head,
        class: Class,
        place: Place,
        /// The words after it.
        left: Beats,
    }

    struct Write {
        valid: bool,
        address: WordAddress,
    }
}

new_block! {
    /// A window of `WINDOW_WORDS` for each class, all in one RAM.
    ///
    /// A frame's first `word_in` must follow `coming` by six cycles, and the others without a gap. It is a head in that
    /// cycle already, since it is never read faster than it comes. `word_out` follows a `slot` by two cycles.
    pub(in crate::switch) struct Windows(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The span of each class.
        pub spans: Vec<Signal<Out, Span>> = several(capacity.classes() + 1),
        /// A frame that is on its way.
        pub coming: Signal<In, Crossing>,
        /// The input whose word is to come in the next cycle.
        pub source: Signal<Out, PortNumber>,
        /// That word.
        pub word_in: Signal<In, Data>,
        /// The frame of each class that leaves next.
        pub heads: Vec<Signal<Out, Head>> = several(capacity.classes() + 1),
        /// The classes whose heads are dropped.
        pub pops: Signal<In, Classes>,
        /// The beat that is read now.
        pub slot: Signal<In, Slot>,
        /// Its word, if it is a stored frame's, and otherwise zeros.
        pub word_out: Signal<Out, Data>,
        windows: Vec<Window> = (0..=capacity.classes()).map(|_| Window::build(capacity)).collect(),
        words: Ram<Data, WORD_ADDRESS_BITS> = Ram::without_collisions((capacity.classes() + 1) * WINDOW_WORDS),
        approaching: Delay<Crossing> = Delay::build(3),
        filling: DFF<Filling>,
        sender: DFF<PortNumber>,
        writes: Delay<Write> = Delay::build(2),
        /// The next slot is the second word of its cell.
        is_second: DFF<bool>,
        /// Negated, because it resets many flip-flops, and Yosys would give each an inverter.
        was_idle: DFF<bool>,
        fetched: DFF<Data>,
        reads: Signal<Local, bool>,
        span: Signal<Local, Span>,
    }
}

#[kernel]
impl Logic for Windows {
    fn update(&mut self) {
        dff_setup!(self, clock, filling, sender, is_second, was_idle, fetched);
        clock!(self, clock, words, approaching, writes);
        let near = self.approaching.late.val();
        let filling = self.filling.q.val();
        let write = self.writes.late.val();
        let slot = self.slot.val();

        self.source.next = self.sender.q.val();
        self.word_out.next = self.fetched.q.val();

        self.approaching.reset.next = self.reset.val();
        self.approaching.early.next = self.coming.val();
        if near.valid {
            self.filling.d.next.frame.valid = true;
            self.filling.d.next.frame.input = near.input;
            self.filling.d.next.frame.label = near.label;
            self.filling.d.next.class = near.class;
            // Adding the complement of the last cell's number takes off the number of cells.
            self.filling.d.next.place = placed_at::<PLACE_BITS>(
                near.end
                    + !bit_cast::<FRAME_CELLS_BITS, _>(
                        near.label.last_byte.get_bits::<WINDOW_CELL_BITS>(LAST_CELL_SHIFT),
                    ),
                1,
            );
            self.filling.d.next.left = near.label.last_byte.get_bits::<BEATS_BITS>(BEAT_SHIFT);
        } else if filling.frame.valid {
            self.filling.d.next.frame.valid = filling.left.any();
            self.filling.d.next.place = filling.place + 1;
            self.filling.d.next.left = filling.left - 1;
        }
        self.sender.d.next = filling.frame.input;
        self.writes.reset.next = false;
        self.writes.early.next.valid = filling.frame.valid;
        self.writes.early.next.address = placed_at::<WORD_ADDRESS_BITS>(filling.class, FRAME_CELLS_BITS)
            | bit_cast::<WORD_ADDRESS_BITS, _>(filling.place.get_bits::<FRAME_CELLS_BITS>(0));
        self.words.write.next = write.valid;
        self.words.write_address.next = write.address;
        self.words.write_data.next = self.word_in.val();

        self.reads.next = slot.valid && !slot.pfc.valid && !slot.notice;
        if self.reads.val() {
            self.is_second.d.next = !self.is_second.q.val() && !slot.last;
        }
        for class in 0..self.windows.len() {
            self.windows[class].clock.next = self.clock.val();
            self.windows[class].reset.next = self.reset.val();
            self.windows[class].clear.next = self.clear.val();
            self.windows[class].port.next = self.number.val();
            self.windows[class].class.next = class.to_bits();
            for port in 0..self.arrivals.len() {
                self.windows[class].arrivals[port].next = self.arrivals[port].val();
            }
            self.spans[class].next = self.windows[class].span.val();
            self.windows[class].fills.next = filling.frame.valid && filling.class.index() == class;
            self.windows[class].filled.next = filling.place.get_bits::<FRAME_CELLS_BITS>(1);
            self.windows[class].frame.next = filling.frame;
            self.heads[class].next = self.windows[class].head.val();
            self.windows[class].pop.next = self.pops.val().get_bit(class);
            self.windows[class].frees.next =
                self.reads.val() && slot.class.index() == class && (self.is_second.q.val() || slot.last);
        }

        // The limit is a whole window ahead of the oldest cell, and so has its place.
        self.span.next = self.windows[slot.class.index()].span.val();
        self.words.read.next = self.reads.val();
        self.words.read_address.next = (placed_at::<WORD_ADDRESS_BITS>(slot.class, FRAME_CELLS_BITS)
            | placed_at::<WORD_ADDRESS_BITS>(self.span.val().limit.get_bits::<WINDOW_CELL_BITS>(0), 1))
        .replace_bit(0, self.is_second.q.val());
        self.was_idle.d.next = !self.reads.val();
        self.fetched.d.next = self.words.read_data.val();
        if self.was_idle.q.val() {
            self.fetched.d.next = 0.into();
        }

        if self.reset.val() {
            self.filling.d.next.frame.valid = false;
            self.is_second.d.next = false;
        }
    }
}
