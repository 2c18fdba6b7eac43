//! Stores frames as they come, before their fate is known.

use crate::common::prelude::*;
use crate::common::{Beat, Delay, Written, new_block};
use crate::switch::records::Extent;

new_block! {
    /// Writes each `beat` to the memory. A frame is cut short at a beat that finds no `room`, or at its 256th, and is
    /// not stored at all if that is its first.
    ///
    /// `extent` follows a last `beat` by three cycles, to meet the parser's summary. It never stalls.
    pub(super) struct Intake() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The memory has cells to spare.
        pub room: Signal<In, bool>,
        /// A beat to store.
        pub written: Signal<Out, Written>,
        /// The first cell of the frame that began last.
        pub first_cell: Signal<In, Cell>,
        /// Where the summary's frame lies.
        pub extent: Signal<Out, Extent>,
        inside: DFF<bool>,
        /// Its `cell` is not used.
        stored: DFF<Extent>,
        /// The rest of the frame is not stored.
        is_cut: DFF<bool>,
        parsing: Delay<Extent> = Delay::build(2),
        stores: Signal<Local, bool>,
    }
}

/// The number of the beat before the last that is stored.
const BEFORE_LONGEST: u64 = (1 << BEATS_BITS) - 2;

#[kernel]
impl Logic for Intake {
    fn update(&mut self) {
        dff_setup!(self, clock, inside, stored, is_cut);
        clock!(self, clock, parsing);
        let beat = self.beat.val();
        let inside = self.inside.q.val();
        let stored = self.stored.q.val();

        self.stores.next = beat.valid && !self.is_cut.q.val() && (inside || self.room.val());
        self.written.next.valid = self.stores.val();
        self.written.next.last = beat.last || !self.room.val() || (inside && stored.final_beat == BEFORE_LONGEST);
        self.written.next.data = beat.data;
        if self.stores.val() {
            self.stored.d.next.final_beat = stored.final_beat + 1;
        }
        if beat.valid {
            self.inside.d.next = !beat.last;
            self.is_cut.d.next = !beat.last && (!self.stores.val() || self.written.val().last);
            self.stored.d.next.is_whole = self.stores.val();
            if !inside {
                self.stored.d.next.is_stored = self.room.val();
                self.stored.d.next.final_beat = 0.into();
            }
        }

        self.parsing.reset.next = false;
        self.parsing.early.next = stored;
        self.parsing.early.next.cell = self.first_cell.val();
        self.extent.next = self.parsing.late.val();

        if self.reset.val() {
            self.inside.d.next = false;
            self.is_cut.d.next = false;
        }
    }
}
