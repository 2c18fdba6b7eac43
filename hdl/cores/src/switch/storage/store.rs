//! One input's frames. It only wires.

use super::discards::Discards;
use super::intake::Intake;
use super::lists::Lists;
use super::mover::{Mover, Start};
use super::stamper::Stamper;
use super::{Bid, Span};
use crate::common::prelude::*;
use crate::common::{Beat, CellMemory, Clear, new_block, several};
use crate::switch::records::{Extent, Job, Transfer};
use weir_model::switch::{CELL_WORDS, Capacity};

new_block! {
    /// Keeps each received frame until it has crossed to its output, or is known to be dropped.
    ///
    /// `extent` follows a last `beat` by three cycles. If nothing else waits, a frame is `started` 11 cycles after it is
    /// `decided`. Its first `word` follows that by six, and the others without a gap.
    pub(in crate::switch) struct Store(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// Where the summary's frame lies.
        pub extent: Signal<Out, Extent>,
        /// A frame whose fate is settled.
        pub decided: Signal<In, Job>,
        /// It is valid and forwarded.
        pub forwards: Signal<In, bool>,
        /// The frame that this input has queued.
        pub arrival: Signal<Out, Transfer>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// Every queue's span: by class, then by output.
        pub spans: Vec<Vec<Signal<In, Span>>> = (0..=capacity.classes()).map(|_| several(capacity.ports())).collect(),
        /// What it asks of the crossbar.
        pub bid: Signal<Out, Bid>,
        /// The outputs that grant its offers.
        pub grants: Signal<In, Ports>,
        /// A frame that begins to be read.
        pub started: Signal<Out, Start>,
        /// A word of that.
        pub word: Signal<Out, Data>,
        /// The cells that hold frames.
        pub used: Signal<Out, Cells>,
        intake: Intake = Intake::build(),
        memory: CellMemory = CellMemory::build(capacity.cells(), CELL_WORDS, capacity.lists(), capacity.memory()),
        stamper: Stamper = Stamper::build(capacity),
        lists: Lists = Lists::build(capacity),
        discards: Discards = Discards::build(capacity.cells()),
        mover: Mover = Mover::build(capacity),
        withheld: Constant<Cells> = Constant::new(capacity.lists().to_bits()),
    }
}

#[kernel]
impl Logic for Store {
    fn update(&mut self) {
        clock!(self, clock, intake, memory, stamper, lists, discards, mover);
        let start = self.mover.started.val();

        for port in 0..self.arrivals.len() {
            self.stamper.arrivals[port].next = self.arrivals[port].val();
            for class in 0..self.spans.len() {
                self.stamper.spans[class][port].next = self.spans[class][port].val();
                self.lists.spans[class][port].next = self.spans[class][port].val();
            }
        }

        self.intake.reset.next = self.reset.val();
        self.intake.beat.next = self.beat.val();
        self.intake.room.next = self.memory.room.val() && !self.clear.val().active;
        self.intake.first_cell.next = self.memory.first_cell.val();
        self.extent.next = self.intake.extent.val();

        self.memory.reset.next = self.reset.val();
        self.memory.written.next = self.intake.written.val();
        self.memory.read.next = start.valid;
        self.memory.frame.next.cell = start.cell;
        // Any length in the last beat will do.
        self.memory.frame.next.length = placed_at::<MAX_FRAME_BITS>(start.final_beat, BEAT_SHIFT) | 1;
        self.memory.frame.next.tag = 0.into();
        self.memory.ready.next = true;
        self.memory.free.next = self.discards.frees.val();
        self.memory.freed.next = self.decided.val().extent.cell;
        self.word.next = self.memory.data.val();
        self.used.next = self.memory.used.val() - self.withheld.val();

        self.stamper.reset.next = self.reset.val();
        self.stamper.number.next = self.number.val();
        self.stamper.decided.next = self.decided.val();
        self.stamper.forwards.next = self.forwards.val();
        self.arrival.next = self.stamper.arrival.val();

        self.lists.reset.next = self.reset.val();
        self.lists.clear.next = self.clear.val();
        self.lists.pushed.next = self.stamper.list.val();
        self.lists.frame.next = self.stamper.frame.val();
        self.lists.room.next = self.mover.room.val();

        self.discards.reset.next = self.reset.val();
        self.discards.decided.next = self.decided.val();
        self.discards.can_free.next = self.memory.can_free.val();
        self.discards.pop.next = self.mover.discards.val();

        self.mover.reset.next = self.reset.val();
        self.mover.popped.next = self.lists.popped.val();
        self.mover.frame.next = self.lists.first.val();
        self.mover.discard_pending.next = self.discards.pending.val();
        self.mover.discard_valid.next = self.discards.valid.val();
        self.mover.discard.next = self.discards.head.val();
        self.mover.grants.next = self.grants.val();
        self.bid.next = self.mover.bid.val();
        self.started.next = start;
    }
}
