//! One buffer that many queues of frames share.

use super::cell_memory::LONG_BIT;
use super::prelude::*;
use super::{CellMemory, Clearer, Fetch, Rings, Stored, Written, new_block};
use weir_model::inline::{Buffer, CELL};

new_block! {
    /// A [`CellMemory`] whose frames are read from a queue for each priority.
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
        cells: CellMemory = CellMemory::build(buffer.cells(), CELL / BEAT_BYTES, 0, buffer.memory()),
        rings: Rings<Stored> = Rings::build(buffer.cells()),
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
        dff_setup!(self, clock, popping, priority, popped, has_long);
        clock!(self, clock, clearer, cells, rings);
        let clear = self.clearer.clear.val();
        let head = self.rings.head.val();

        self.clearer.reset.next = self.reset.val();
        self.room.next = self.cells.room.val() && !clear.active;
        self.used.next = self.cells.used.val();
        self.first_cell.next = self.cells.first_cell.val();
        self.waiting.next = self.rings.filled.val();
        self.started.next = head;
        self.fetch.next = self.cells.fetch.val();
        self.data.next = self.cells.data.val();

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
        self.has_long.d.next = self.is_long.val() || (self.has_long.q.val() && !self.cells.nears_end.val());
        self.can_start.next =
            !self.popping.q.val() && !self.is_long.val() && !self.has_long.q.val() && self.cells.can_read.val();

        self.cells.reset.next = self.reset.val();
        self.cells.written.next = self.written.val();
        self.cells.read.next = self.popped.q.val();
        self.cells.frame.next = head;
        self.cells.free.next = false;
        self.cells.freed.next = 0.into();
        self.cells.ready.next = self.ready.val();

        if self.reset.val() {
            self.popping.d.next = false;
            self.popped.d.next = false;
            self.has_long.d.next = false;
        }
    }
}
