//! Where each beat is stored.

use super::{BEAT_ADDRESS_BITS, BeatAddress, Link, Place};
use crate::common::new_block;
use crate::common::prelude::*;

new_block! {
    /// Fills the free list's `cell`, and takes it once it is full or its frame has ended. It never stalls.
    pub(super) struct Writer(cell_beats: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// There is a beat.
        pub valid: Signal<In, bool>,
        /// It ends its frame.
        pub last: Signal<In, bool>,
        /// Where it goes.
        pub address: Signal<Out, BeatAddress>,
        /// A free cell.
        pub cell: Signal<In, Cell>,
        /// That cell is taken.
        pub take: Signal<Out, bool>,
        /// The first cell of the frame that began last.
        pub first_cell: Signal<Out, Cell>,
        /// The cell that was taken in the cycle before, and the one after it.
        pub link: Signal<Out, Link>,
        place: DFF<Place>,
        inside: DFF<bool>,
        first: DFF<Cell>,
        finished: DFF<Link>,
        last_place: Constant<Place> = Constant::new((cell_beats - 1).to_bits()),
        place_bits: Constant<Place> = Constant::new(clog2(cell_beats).to_bits()),
    }
}

#[kernel]
impl Logic for Writer {
    fn update(&mut self) {
        dff_setup!(self, clock, place, inside, first, finished);
        let cell = self.cell.val();
        let place = self.place.q.val();

        self.address.next =
            (bit_cast::<BEAT_ADDRESS_BITS, _>(cell) << self.place_bits.val()) | bit_cast::<BEAT_ADDRESS_BITS, _>(place);
        self.first_cell.next = self.first.q.val();
        self.link.next = self.finished.q.val();
        self.link.next.after = cell;

        self.take.next = self.valid.val() && (self.last.val() || place == self.last_place.val());
        self.finished.d.next.valid = self.take.val();
        if self.valid.val() {
            self.finished.d.next.cell = cell;
            self.inside.d.next = !self.last.val();
            self.place.d.next = (place + 1) & self.last_place.val();
            if !self.inside.q.val() {
                self.first.d.next = cell;
            }
        }
        if (self.valid.val() && self.last.val()) || self.reset.val() {
            self.place.d.next = 0.into();
        }
        if self.reset.val() {
            self.inside.d.next = false;
        }
    }
}
