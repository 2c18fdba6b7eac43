//! One buffer that many queues of frames share.
//!
//! ```text
//! beats --> writer --> cells, and the links between them --> reader --> beats
//!             ^ |                                             ^  |
//!             | +--> the frame's first cell ... its user --> rings
//!             +---------------------- free list <----------------+
//! ```
//!
//! A frame lies in a chain of cells of four beats each. Its user keeps the first cell's number for as long as it likes,
//! and then queues the frame to be read, which frees the cells.

mod free_list;
mod reader;
mod writer;

use super::prelude::*;
use super::{Clearer, Ram, Rings, new_block, record};
use free_list::FreeList;
use reader::Reader;
use weir_model::inline::{Buffer, CELL};
use writer::Writer;

quantities! {
    /// A beat's place in its cell.
    Place: PLACE_BITS = CELL_SHIFT - BEAT_SHIFT;
    /// That below the cell's number.
    BeatAddress: BEAT_ADDRESS_BITS = CELL_BITS + PLACE_BITS;
}

/// A frame with this bit of its length, or a higher one, takes longer to read than the next does to start.
const LONG_BIT: usize = 9;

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
    /// Stores frames, and reads them back from a queue for each priority. It takes a beat and gives one in each cycle.
    ///
    /// Up to eight beats may be `written` after `room` falls. A frame is `waiting` from the cycle after its `push`, and
    /// its first `fetch` follows a `start` by five cycles if nothing is ahead. `data` follows a `fetch` by three. Only
    /// `ready` stalls it, and then by a cycle later. Starts run ahead of the fetches by less than 2 KiB and a frame.
    pub(crate) struct QueueMemory(buffer: Buffer) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// More beats may come.
        pub room: Signal<Out, bool>,
        /// The cells that hold frames.
        pub used: Signal<Out, Cells>,
        /// A beat to store.
        pub written: Signal<In, Written>,
        /// The first cell of the frame that began last, from the cycle after its first beat.
        pub first_cell: Signal<Out, Cell>,
        /// Queues `frame`, whose last beat came at least two cycles ago.
        pub push: Signal<In, bool>,
        /// The queue that it joins.
        pub push_priority: Signal<In, Priority>,
        /// The frame to queue.
        pub frame: Signal<In, Stored>,
        /// The queues that have a frame. It is up to date whenever one `can_start`.
        pub waiting: Signal<Out, Priorities>,
        /// A frame may be started, which is so in at most every second cycle.
        pub can_start: Signal<Out, bool>,
        /// Reads the oldest frame of a queue that is `waiting`.
        pub start: Signal<In, bool>,
        /// Which queue.
        pub start_priority: Signal<In, Priority>,
        /// That frame, from two cycles later.
        pub started: Signal<Out, Stored>,
        /// Beats may be fetched.
        pub ready: Signal<In, bool>,
        /// A beat that is being read.
        pub fetch: Signal<Out, Fetch>,
        /// That beat.
        pub data: Signal<Out, Data>,
        clearer: Clearer = Clearer::build(64),
        free_list: FreeList = FreeList::build(buffer.cells()),
        writer: Writer,
        reader: Reader = Reader::build(buffer.cells()),
        rings: Rings<Stored> = Rings::build(buffer.cells()),
        links: Ram<Cell, CELL_BITS> = Ram::without_collisions(buffer.cells()),
        beats: Ram<Data, BEAT_ADDRESS_BITS> =
            Ram::without_collisions(buffer.cells() * CELL / BEAT_BYTES).in_memory(buffer.memory()),
        /// The RAM is as wide as a die, so each of its inputs comes from a register, and two follow its output.
        storing: DFF<Written>,
        write_address: DFF<BeatAddress>,
        fetched: DFF<Data>,
        delivered: DFF<Data>,
        was_fetching: DFF<Bits<2>>,
        popping: DFF<bool>,
        priority: DFF<Priority>,
        popped: DFF<bool>,
        /// A long frame has been started, and is not yet nearly read.
        has_long: DFF<bool>,
        is_long: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for QueueMemory {
    fn update(&mut self) {
        dff_setup!(self, clock, storing, write_address, fetched, delivered, was_fetching, popping, priority, popped);
        dff_setup!(self, clock, has_long);
        clock!(self, clock, clearer, free_list, writer, reader, rings, links, beats);
        let clear = self.clearer.clear.val();
        let written = self.written.val();
        let link = self.writer.link.val();
        let fetch = self.reader.fetch.val();
        let head = self.rings.head.val();

        self.clearer.reset.next = self.reset.val();
        self.room.next = self.free_list.room.val() && !clear.active;
        self.used.next = self.free_list.used.val();
        self.first_cell.next = self.writer.first_cell.val();
        self.waiting.next = self.rings.filled.val();
        self.started.next = head;
        self.fetch.next = fetch;
        self.data.next = self.delivered.q.val();

        self.free_list.reset.next = self.reset.val();
        self.free_list.take.next = self.writer.take.val();
        self.free_list.give.next = self.reader.frees.val();
        self.free_list.given.next = fetch.cell;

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

        self.rings.clear.next = clear;
        self.rings.push.next = self.push.val();
        self.rings.push_priority.next = self.push_priority.val();
        self.rings.entry.next = self.frame.val();
        self.rings.pop.next = self.popping.q.val();
        self.rings.pop_priority.next = self.priority.q.val();
        self.popping.d.next = self.start.val();
        self.priority.d.next = self.start_priority.val();
        self.popped.d.next = self.popping.q.val();

        // A frame that has been started can no longer be paused, so few are started ahead.
        self.is_long.next =
            self.popped.q.val() && head.length.get_bits::<{ MAX_FRAME_BITS - LONG_BIT }>(LONG_BIT).any();
        self.has_long.d.next = self.is_long.val() || (self.has_long.q.val() && !self.reader.nears_end.val());
        self.can_start.next =
            !self.popping.q.val() && !self.is_long.val() && !self.has_long.q.val() && self.reader.room.val();

        self.reader.reset.next = self.reset.val();
        self.reader.push.next = self.popped.q.val();
        self.reader.frame.next = head;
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

        if self.reset.val() {
            self.popping.d.next = false;
            self.popped.d.next = false;
            self.has_long.d.next = false;
        }
    }
}
