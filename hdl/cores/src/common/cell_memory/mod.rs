//! A buffer that holds each frame in a chain of cells.
//!
//! ```text
//! beats --> writer --> cells, and the links between them --> reader --> beats
//!             ^ |                                             ^  |
//!             | +--> the frame's first cell ... its user -----+  |
//!             +---------------------- free list <----------------+
//! ```
//!
//! Its user keeps the first cell's number for as long as it likes, and then has the frame read, which frees the cells.

mod reader;
mod writer;

use super::prelude::*;
use super::{FreeList, Ram, new_block, record};
use reader::Reader;
use weir_model::inline::Memory;
use writer::Writer;

quantities! {
    /// A beat's place in its cell, which has two or four.
    Place: PLACE_BITS = 2;
    /// That below the cell's number.
    BeatAddress: BEAT_ADDRESS_BITS = CELL_BITS + PLACE_BITS;
}

/// A frame with this bit of its length, or a higher one, takes longer to read than the next does to start.
pub(super) const LONG_BIT: usize = 9;

record! {
    /// A beat to store.
    pub(crate) struct Written {
        valid: bool,
        last: bool,
        data: Data,
    }

    /// A frame that has been written whole.
    pub(crate) struct Stored {
        cell: Cell,
        /// It must end in the last beat that was written.
        length: MaxFrame,
        /// For the user.
        tag: Bits<2>,
    }

    /// A beat that is being read.
    pub(crate) struct Fetch {
        valid: bool,
        first: bool,
        last: bool,
        cell: Cell,
        /// In a last beat, its bytes modulo 64.
        bytes: Bits<BEAT_SHIFT>,
        tag: Bits<2>,
    }

    /// A cell that has been read or written, and the one that follows it.
    struct Link {
        valid: bool,
        cell: Cell,
        after: Cell,
    }
}

new_block! {
    /// Stores frames in `cells` of `cell_beats` each, of which it never uses `withheld`. It takes a beat and gives one
    /// in each cycle.
    ///
    /// Up to eight beats may be `written` after `room` falls, and none in the eight cycles after a reset. A frame's
    /// first `fetch` follows its `read` by three cycles if nothing is ahead, and `data` follows a `fetch` by three.
    /// Only `ready` stalls it, and then by a cycle later.
    pub(crate) struct CellMemory(cells: usize, cell_beats: usize, withheld: usize, memory: Memory) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// More beats may come.
        pub room: Signal<Out, bool>,
        /// The cells that are not free.
        pub used: Signal<Out, Cells>,
        /// A beat to store.
        pub written: Signal<In, Written>,
        /// The first cell of the frame that began last, from the cycle after its first beat.
        pub first_cell: Signal<Out, Cell>,
        /// No frame waits behind the one that is read next.
        pub can_read: Signal<Out, bool>,
        /// Reads `frame`, whose last beat came at least two cycles ago, once those before it are read.
        pub read: Signal<In, bool>,
        /// Which frame.
        pub frame: Signal<In, Stored>,
        /// Beats may be fetched.
        pub ready: Signal<In, bool>,
        /// A beat that is being read.
        pub fetch: Signal<Out, Fetch>,
        /// A frame of eight beats or more has seven left.
        pub nears_end: Signal<Out, bool>,
        /// A frame of one cell can be freed in this cycle without being read.
        pub can_free: Signal<Out, bool>,
        /// Does so.
        pub free: Signal<In, bool>,
        /// Its cell.
        pub freed: Signal<In, Cell>,
        /// The beat that was fetched.
        pub data: Signal<Out, Data>,
        free_list: FreeList = FreeList::build(cells, withheld),
        writer: Writer = Writer::build(cell_beats),
        reader: Reader = Reader::build(cells, cell_beats),
        links: Ram<Cell, CELL_BITS> = Ram::without_collisions(cells),
        beats: Ram<Data, BEAT_ADDRESS_BITS> = Ram::without_collisions(cells * cell_beats).in_memory(memory),
        /// The RAM is as wide as a die, so each of its inputs comes from a register, and two follow its output.
        storing: DFF<Written>,
        write_address: DFF<BeatAddress>,
        fetched: DFF<Data>,
        delivered: DFF<Data>,
        was_fetching: DFF<Bits<2>>,
    }
}

#[kernel]
impl Logic for CellMemory {
    fn update(&mut self) {
        dff_setup!(self, clock, storing, write_address, fetched, delivered, was_fetching);
        clock!(self, clock, free_list, writer, reader, links, beats);
        let written = self.written.val();
        let link = self.writer.link.val();
        let fetch = self.reader.fetch.val();

        self.room.next = self.free_list.room.val();
        self.used.next = self.free_list.used.val();
        self.first_cell.next = self.writer.first_cell.val();
        self.can_read.next = self.reader.room.val();
        self.fetch.next = fetch;
        self.nears_end.next = self.reader.nears_end.val();
        self.data.next = self.delivered.q.val();

        self.free_list.reset.next = self.reset.val();
        self.free_list.take.next = self.writer.take.val();
        self.can_free.next = !self.reader.frees.val();
        self.free_list.give.next = self.reader.frees.val() || self.free.val();
        self.free_list.given.next = fetch.cell;
        if self.free.val() {
            self.free_list.given.next = self.freed.val();
        }

        self.writer.reset.next = self.reset.val();
        self.writer.valid.next = written.valid;
        self.writer.last.next = written.last;
        self.writer.cell.next = self.free_list.cell.val();
        self.links.write.next = link.valid;
        self.links.write_address.next = link.cell;
        self.links.write_data.next = link.after;
        self.storing.d.next = written;
        self.write_address.d.next = self.writer.address.val();
        self.beats.write.next = self.storing.q.val().valid;
        self.beats.write_address.next = self.write_address.q.val();
        self.beats.write_data.next = self.storing.q.val().data;

        self.reader.reset.next = self.reset.val();
        self.reader.push.next = self.read.val();
        self.reader.frame.next = self.frame.val();
        self.reader.ready.next = self.ready.val();
        self.reader.link.next = self.links.read_data.val();
        self.links.read.next = fetch.valid;
        self.links.read_address.next = fetch.cell;
        self.beats.read.next = fetch.valid;
        self.beats.read_address.next = self.reader.address.val();
        self.was_fetching.d.next = (self.was_fetching.q.val() << 1).replace_bit(0, fetch.valid);
        if self.was_fetching.q.val().get_bit(0) {
            self.fetched.d.next = self.beats.read_data.val();
        }
        if self.was_fetching.q.val().get_bit(1) {
            self.delivered.d.next = self.fetched.q.val();
        }
    }
}
