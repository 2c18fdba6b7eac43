//! From frames to the addresses of their beats.

use super::{BEAT_ADDRESS_BITS, BeatAddress, Fetch, LONG_BIT, Place, Stored};
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, new_block, record};

/// The beats that a long frame has left when the next may be started.
const NEAR_END: u64 = (1 << (LONG_BIT - BEAT_SHIFT)) - 1;
const BEAT_LENGTH: u64 = BEAT_BYTES as u64;

record! {
    /// The beat that is next.
    struct Cursor {
        valid: bool,
        first: bool,
        last: bool,
        cell: Cell,
        place: Place,
        /// The beats after it.
        left: Beats,
        bytes: Bits<BEAT_SHIFT>,
        tag: Bits<2>,
    }
}

new_block! {
    /// Walks one frame after another, a beat in each cycle. A cell's link is read with its first beat, so it is there
    /// with the second.
    ///
    /// A frame's first `fetch` follows its `push` by three cycles if nothing is ahead, and none follows a cycle without
    /// `ready`.
    pub(super) struct Reader(cells: usize, cell_beats: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// Another frame may come.
        pub room: Signal<Out, bool>,
        /// `frame` is to be read.
        pub push: Signal<In, bool>,
        /// Which frame.
        pub frame: Signal<In, Stored>,
        /// Beats may be fetched.
        pub ready: Signal<In, bool>,
        /// A beat that is being read.
        pub fetch: Signal<Out, Fetch>,
        /// Where it lies.
        pub address: Signal<Out, BeatAddress>,
        /// It is the last that its cell holds.
        pub frees: Signal<Out, bool>,
        /// A frame of eight beats or more has seven left.
        pub nears_end: Signal<Out, bool>,
        /// The cell after that of the last `fetch`, from the next cycle.
        pub link: Signal<In, Cell>,
        frames: Fifo<Stored> = Fifo::build(LUT_DEPTH, 1),
        cursor: DFF<Cursor>,
        /// The cursor is valid, and the cycle before had `ready`. This reaches far, so it is a register.
        moves: DFF<bool>,
        /// The link, a cycle later, where a cell is long enough to wait for that.
        next_cell: DFF<Cell>,
        loads: Signal<Local, bool>,
        last_byte: Signal<Local, MaxFrame>,
        last_cell: Constant<Cell> = Constant::new((cells - 1).to_bits()),
        last_place: Constant<Place> = Constant::new((cell_beats - 1).to_bits()),
        place_bits: Constant<Place> = Constant::new(clog2(cell_beats).to_bits()),
    }
}

#[kernel]
impl Logic for Reader {
    fn update(&mut self) {
        dff_setup!(self, clock, cursor, moves, next_cell);
        clock!(self, clock, frames);
        let cursor = self.cursor.q.val();
        let oldest = self.frames.head.val();
        let moves = self.moves.q.val();

        self.room.next = self.frames.ready.val();
        self.fetch.next.valid = moves;
        self.fetch.next.first = cursor.first;
        self.fetch.next.last = cursor.last;
        self.fetch.next.cell = cursor.cell;
        self.fetch.next.bytes = cursor.bytes;
        self.fetch.next.tag = cursor.tag;
        self.address.next = (bit_cast::<BEAT_ADDRESS_BITS, _>(cursor.cell) << self.place_bits.val())
            | bit_cast::<BEAT_ADDRESS_BITS, _>(cursor.place);
        self.frees.next = moves && (cursor.last || cursor.place == self.last_place.val());
        // A frame just short of long begins with as many beats left.
        self.nears_end.next = moves && cursor.left == NEAR_END && !(cursor.first && cursor.bytes.any());

        self.frames.reset.next = self.reset.val();
        self.frames.push.next = self.push.val();
        self.frames.entry.next = self.frame.val();
        self.loads.next = !cursor.valid || (moves && cursor.last);
        self.moves.d.next = self.ready.val() && (self.frames.valid.val() || !self.loads.val());
        self.frames.pop.next = self.loads.val();

        self.last_byte.next = oldest.length - 1;
        if self.loads.val() {
            self.cursor.d.next.valid = self.frames.valid.val();
            self.cursor.d.next.first = true;
            self.cursor.d.next.last = oldest.length <= BEAT_LENGTH;
            self.cursor.d.next.cell = oldest.cell & self.last_cell.val();
            self.cursor.d.next.place = 0.into();
            self.cursor.d.next.left = self.last_byte.val().get_bits::<BEATS_BITS>(BEAT_SHIFT);
            self.cursor.d.next.bytes = oldest.length.get_bits::<BEAT_SHIFT>(0);
            self.cursor.d.next.tag = oldest.tag;
        } else if moves {
            self.next_cell.d.next = self.link.val();
            self.cursor.d.next.first = false;
            self.cursor.d.next.last = cursor.left == 1;
            self.cursor.d.next.place = (cursor.place + 1) & self.last_place.val();
            self.cursor.d.next.left = cursor.left - 1;
            if cursor.place == self.last_place.val() {
                self.cursor.d.next.cell = self.link.val() & self.last_cell.val();
                if self.last_place.val().all() {
                    self.cursor.d.next.cell = self.next_cell.q.val() & self.last_cell.val();
                }
            }
        }
        if self.reset.val() {
            self.cursor.d.next.valid = false;
            self.moves.d.next = false;
        }
    }
}
