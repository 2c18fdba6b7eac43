//! Which frame an input reads next.

use super::arbiter::Arbiter;
use super::discards::Discard;
use super::{Bid, Crossing, LAST_CELL_SHIFT, List, Queued};
use crate::common::prelude::*;
use crate::common::{Fifo, new_block, record};
use crate::switch::records::{FRAME_CELLS_BITS, FrameCells, Label, WINDOW_CELL_BITS};
use weir_model::switch::{Capacity, PATIENCE};

/// The places in each output's queue of frames that may cross, and how many leave room for two more.
const DEPTH: usize = 8;
const READY_BELOW: usize = 4;
const AGE_BITS: usize = clog2(PATIENCE) + 1;

record! {
    /// A frame whose window has room for it.
    struct Ready {
        cell: Cell,
        class: Class,
        end: FrameCells,
        label: Label,
        /// It has more than one cell, which is two beats.
        is_long: bool,
    }

    /// A frame that begins to be read.
    pub(in crate::switch) struct Start {
        valid: bool,
        cell: Cell,
        final_beat: Beats,
        /// Valid unless it is a discard.
        crossing: Crossing,
        port: PortNumber,
    }
}

new_block! {
    /// The inputs' half of iSLIP: it offers its frames while it is about to be free, and accepts one grant. Discards go
    /// first, and need no output.
    ///
    /// An input and an output that are each busy most of the time might never be free together. So once the output
    /// whose turn it is has waited for `PATIENCE` cycles, the input offers to no other, and discards nothing.
    ///
    /// A frame is `started` five cycles after it is `popped`, if both ports are free.
    pub(super) struct Mover(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The outputs for which two more frames may come.
        pub room: Signal<Out, Ports>,
        /// The list that a frame has left.
        pub popped: Signal<In, List>,
        /// That frame.
        pub frame: Signal<In, Queued>,
        /// A discard waits, or is about to.
        pub discard_pending: Signal<In, bool>,
        /// One waits.
        pub discard_valid: Signal<In, bool>,
        /// That discard.
        pub discard: Signal<In, Discard>,
        /// It is taken.
        pub discards: Signal<Out, bool>,
        /// What it asks of the crossbar.
        pub bid: Signal<Out, Bid>,
        /// The outputs that grant its offers.
        pub grants: Signal<In, Ports>,
        /// The frame that the memory is to read.
        pub started: Signal<Out, Start>,
        queues: Vec<Fifo<Ready>> = (0..capacity.ports()).map(|_| Fifo::build(DEPTH, READY_BELOW)).collect(),
        arbiter: Arbiter = Arbiter::build(capacity.ports()),
        /// What was taken in the cycle before: a frame, with a bit for its output and that output's number, or a
        /// discard.
        accepted: DFF<Ports>,
        accepted_port: DFF<PortNumber>,
        discarding: DFF<bool>,
        start: DFF<Start>,
        /// The frame being read will not be done in the next cycle, and a bit for its output if so.
        is_busy: DFF<bool>,
        held: DFF<Ports>,
        /// It is busy in the next cycle too while this is 4 or more.
        left: DFF<Beats>,
        /// A discard may be taken.
        is_free: DFF<bool>,
        /// A bit for the output whose turn it is, and how long it has waited.
        turn: DFF<Ports>,
        age: DFF<Bits<AGE_BITS>>,
        entry: Signal<Local, Ready>,
        head: Signal<Local, Ready>,
        waiting: Signal<Local, Ports>,
        long: Signal<Local, Ports>,
        has_room: Signal<Local, Ports>,
        number: Signal<Local, PortNumber>,
        final_beat: Signal<Local, Beats>,
        is_overdue: Signal<Local, bool>,
        goes_on: Signal<Local, bool>,
        is_served: Signal<Local, bool>,
        last_port: Constant<Ports> = Constant::new(bits(1 << (capacity.ports() - 1))),
        all_ports: Constant<Ports> = Constant::new(bits((1 << capacity.ports()) - 1)),
    }
}

#[kernel]
impl Logic for Mover {
    fn update(&mut self) {
        dff_setup!(self, clock, accepted, accepted_port, discarding, start, is_busy, held, left, is_free, turn, age);
        clock!(self, clock, arbiter);
        let popped = self.popped.val();
        let frame = self.frame.val();
        let discard = self.discard.val();
        let grants = self.grants.val();
        let accepted = self.accepted.q.val();
        let turn = self.turn.q.val();

        self.started.next = self.start.q.val();
        self.is_overdue.next = self.age.q.val().get_bit(AGE_BITS - 1);

        self.entry.next.cell = frame.cell;
        self.entry.next.class = popped.class;
        self.entry.next.end = bit_cast::<FRAME_CELLS_BITS, _>(frame.end);
        self.entry.next.label = frame.label;
        self.entry.next.is_long = frame.label.last_byte.get_bits::<WINDOW_CELL_BITS>(LAST_CELL_SHIFT).any();

        // A frame leaves its queue a cycle after it is accepted, which keeps that out of the arbiter's path.
        self.waiting.next = 0.into();
        self.long.next = 0.into();
        self.has_room.next = 0.into();
        self.number.next = 0.into();
        for o in 0..self.queues.len() {
            self.queues[o].clock.next = self.clock.val();
            self.queues[o].reset.next = self.reset.val();
            self.queues[o].push.next = popped.valid && popped.port.index() == o;
            self.queues[o].entry.next = self.entry.val();
            self.queues[o].pop.next = accepted.get_bit(o);
            self.head.next = self.queues[o].head.val();
            self.waiting.next = self.waiting.val().replace_bit(o, self.queues[o].valid.val());
            if accepted.get_bit(o) {
                self.waiting.next = self.waiting.val().replace_bit(o, self.queues[o].level.val().any());
            }
            self.long.next = self.long.val().replace_bit(o, self.head.val().is_long);
            self.has_room.next = self.has_room.val().replace_bit(o, self.queues[o].ready.val());
            if self.arbiter.pick.val().get_bit(o) {
                self.number.next = self.number.val() | o.to_bits::<PORT_BITS>();
            }
        }
        self.room.next = self.has_room.val();

        // An input that has a grant accepts one, so it offers nothing.
        self.bid.next.offers = self.waiting.val();
        if self.is_overdue.val() {
            self.bid.next.offers = self.waiting.val() & turn;
        }
        if self.is_busy.q.val() || grants.any() || (self.discard_pending.val() && !self.is_overdue.val()) {
            self.bid.next.offers = 0.into();
        }
        self.arbiter.reset.next = self.reset.val();
        self.arbiter.requests.next = grants;
        self.arbiter.serves.next = accepted.any();
        self.arbiter.served.next = accepted;
        self.bid.next.accepts = self.arbiter.pick.val();
        self.bid.next.holds = self.held.q.val();
        self.discards.next =
            self.discard_valid.val() && self.is_free.q.val() && !grants.any() && !self.is_overdue.val();
        self.accepted.d.next = self.arbiter.pick.val();
        self.accepted_port.d.next = self.number.val();
        self.discarding.d.next = self.discards.val();
        self.is_free.d.next = !self.is_busy.q.val() && !grants.any() && !self.discards.val();

        self.head.next = self.queues[self.accepted_port.q.val().index()].head.val();
        self.start.d.next.valid = accepted.any() || self.discarding.q.val();
        self.start.d.next.cell = self.head.val().cell;
        self.final_beat.next = self.head.val().label.last_byte.get_bits::<BEATS_BITS>(BEAT_SHIFT);
        if self.discarding.q.val() {
            self.start.d.next.cell = discard.cell;
            self.final_beat.next = discard.final_beat;
        }
        self.start.d.next.final_beat = self.final_beat.val();
        self.start.d.next.crossing.valid = accepted.any();
        self.start.d.next.crossing.input = 0.into();
        self.start.d.next.crossing.class = self.head.val().class;
        self.start.d.next.crossing.end = self.head.val().end;
        self.start.d.next.crossing.label = self.head.val().label;
        self.start.d.next.port = self.accepted_port.q.val();

        if accepted.any() || self.discarding.q.val() {
            self.left.d.next = self.final_beat.val();
            self.goes_on.next = (self.final_beat.val() >> 2).any() || (self.final_beat.val() & 3) == 3;
        } else {
            self.goes_on.next = self.is_busy.q.val() && (self.left.q.val() >> 2).any();
            if self.is_busy.q.val() {
                self.left.d.next = self.left.q.val() - 1;
            }
        }
        self.held.d.next = self.arbiter.pick.val() & self.long.val();
        self.is_busy.d.next = self.goes_on.val()
            || (self.arbiter.pick.val() & self.long.val()).any()
            || (self.discards.val() && (discard.final_beat >> 1).any());
        if self.goes_on.val() {
            self.held.d.next = self.held.q.val();
        }

        self.is_served.next = !(self.waiting.val() & turn & !accepted).any();
        if self.is_served.val() {
            self.age.d.next = 0.into();
        } else if !self.is_overdue.val() {
            self.age.d.next = self.age.q.val() + 1;
        }
        // An idle switch changes nothing, so that its cycles can be skipped.
        if self.is_served.val() && self.waiting.val().any() {
            self.turn.d.next = (turn << 1).replace_bit(0, (turn & self.last_port.val()).any()) & self.all_ports.val();
        }

        if self.reset.val() {
            self.accepted.d.next = 0.into();
            self.discarding.d.next = false;
            self.start.d.next.valid = false;
            self.start.d.next.crossing.valid = false;
            self.is_busy.d.next = false;
            self.held.d.next = 0.into();
            self.turn.d.next = 1.into();
            self.age.d.next = 0.into();
        }
    }
}
