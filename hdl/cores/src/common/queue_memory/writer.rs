//! Where each beat is stored.

use super::{BEAT_ADDRESS_BITS, BeatAddress, Link, PLACE_BITS, Place};
use crate::common::prelude::*;

/// Fills the free list's `cell`, and takes it once it is full or its frame has ended. It never stalls.
#[derive(Module, Default)]
pub(super) struct Writer {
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
}

#[kernel]
impl Logic for Writer {
    fn update(&mut self) {
        dff_setup!(self, clock, place, inside, first, finished);
        let cell = self.cell.val();
        let place = self.place.q.val();

        self.address.next = placed_at::<BEAT_ADDRESS_BITS>(cell, PLACE_BITS) | bit_cast::<BEAT_ADDRESS_BITS, _>(place);
        self.first_cell.next = self.first.q.val();
        self.link.next = self.finished.q.val();
        self.link.next.after = cell;

        self.take.next = self.valid.val() && (self.last.val() || place.all());
        self.finished.d.next.valid = self.take.val();
        if self.valid.val() {
            self.finished.d.next.cell = cell;
            self.inside.d.next = !self.last.val();
            self.place.d.next = place + 1;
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
