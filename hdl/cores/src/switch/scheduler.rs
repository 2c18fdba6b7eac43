//! Chooses what an output sends, and reads it from the stores.

use super::cursors::Cursors;
use super::order_queue::{Head, OrderQueue};
use super::records::{Pfc, Place, Slot, Transfer};
use crate::common::prelude::*;
use crate::common::{Clear, new_block, record, several};
use weir_model::switch::Capacity;

record! {
    /// The frame being read. Its length comes with its first word, two cycles after the read, so the order queue says
    /// whether it ends before then.
    pub(super) struct Turn {
        /// It was chosen in the cycle before.
        fresh: bool,
        valid: bool,
        input: PortNumber,
        class: Class,
        pfc: Pfc,
        notice: bool,
        beat: Beats,
        first: bool,
        two_beats: bool,
        known_last: bool,
        length_known: bool,
    }
}

new_block! {
    /// Sends a PFC frame if one is due, else a notice, else a control frame, else a frame of each data class in turn
    /// that is not paused.
    ///
    /// While there is `room` it gives a `slot` in each cycle, and chooses the next frame during the last slot of the
    /// one before. One class can start a frame in every second cycle.
    ///
    /// A control frame, a notice or a PFC frame waits for the frame that is being read, and for at most 8 beats that
    /// are already under way.
    pub(super) struct Scheduler(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Priorities>> = several(capacity.classes() + 1),
        /// The priorities that the neighbour has paused.
        pub paused: Signal<In, Priorities>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// A PFC frame that is due.
        pub pfc: Signal<In, Pfc>,
        /// That frame is chosen to be sent.
        pub pfc_taken: Signal<Out, bool>,
        /// A notice waits to be sent.
        pub notice_waiting: Signal<In, bool>,
        /// The transmitter can take a beat.
        pub room: Signal<In, bool>,
        /// From the word read last.
        pub final_beat: Signal<In, Beats>,
        /// Where to read a word.
        pub read: Signal<Out, Place>,
        /// The beat that is read now.
        pub slot: Signal<Out, Slot>,
        /// The frame that is being read.
        pub turn: Signal<Out, Turn>,
        queues: Vec<OrderQueue> = (0..=capacity.classes())
            .map(|class| OrderQueue::build(capacity.ports(), capacity.region(class).len()))
            .collect(),
        blocked: Vec<DFF<bool>> = several(capacity.classes()),
        cursors: Cursors = Cursors::build(capacity),
        current: DFF<Turn>,
        /// The data classes below the one served last, which go before the others.
        behind: DFF<Classes>,
        head: Signal<Local, Head>,
        ready: Signal<Local, Classes>,
        choice: Signal<Local, Classes>,
        chooses: Signal<Local, bool>,
        /// A frame that the port makes itself goes next.
        own: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Scheduler {
    fn update(&mut self) {
        dff_setup!(self, clock, current, behind);
        clock!(self, clock, cursors);
        let pfc = self.pfc.val();

        self.turn.next = self.current.q.val();

        self.slot.next.valid = self.turn.val().valid && self.room.val();
        self.slot.next.first = self.turn.val().first;
        self.slot.next.last = self.turn.val().known_last
            || (self.turn.val().length_known && self.turn.val().beat == self.final_beat.val());
        self.slot.next.input = self.turn.val().input;
        self.slot.next.class = self.turn.val().class;
        self.slot.next.pfc = self.turn.val().pfc;
        self.slot.next.notice = self.turn.val().notice;
        self.read.next.valid = self.slot.val().valid && !self.turn.val().pfc.valid && !self.turn.val().notice;
        self.read.next.port = self.turn.val().input;
        self.read.next.address = self.cursors.address.val();
        self.cursors.clear.next = self.clear.val();
        self.cursors.port.next = self.turn.val().input;
        self.cursors.class.next = self.turn.val().class;
        self.cursors.advance.next = self.read.val().valid;
        self.current.d.next.fresh = false;
        if self.slot.val().valid {
            self.current.d.next.beat = self.turn.val().beat + 1;
            self.current.d.next.first = false;
            self.current.d.next.known_last = self.turn.val().two_beats;
            self.current.d.next.length_known = !self.turn.val().first;
        }

        // `choice` has a bit for the class that would go next.
        self.ready.next = 0.into();
        self.choice.next = 0.into();
        for class in 1..self.queues.len() {
            self.blocked[class - 1].clock.next = self.clock.val();
            self.blocked[class - 1].d.next = (self.paused.val() & self.priorities[class].val()).any();
            self.head.next = self.queues[class].head.val();
            if self.head.val().valid && !self.blocked[class - 1].q.val() {
                self.ready.next = self.ready.val().replace_bit(class, true);
                self.choice.next = bits::<CLASSES_BITS>(0).replace_bit(class, true);
            }
        }
        for class in 1..self.queues.len() {
            if self.ready.val().get_bit(class) && self.behind.q.val().get_bit(class) {
                self.choice.next = bits::<CLASSES_BITS>(0).replace_bit(class, true);
            }
        }
        self.own.next = pfc.valid || self.notice_waiting.val();
        if self.own.val() {
            self.choice.next = 0.into();
        } else if self.queues[0].head.val().valid {
            self.choice.next = 1.into();
        }

        self.chooses.next = self.room.val() && (!self.turn.val().valid || self.slot.val().last);
        self.pfc_taken.next = self.chooses.val() && pfc.valid;
        if self.chooses.val() {
            self.current.d.next.fresh = self.own.val() || self.choice.val().any();
            self.current.d.next.valid = self.own.val() || self.choice.val().any();
            self.current.d.next.pfc = pfc;
            self.current.d.next.notice = self.notice_waiting.val() && !pfc.valid;
            self.current.d.next.input = 0.into();
            self.current.d.next.class = 0.into();
            self.current.d.next.beat = 0.into();
            self.current.d.next.first = true;
            self.current.d.next.two_beats = !pfc.valid;
            self.current.d.next.known_last = pfc.valid;
            self.current.d.next.length_known = false;
            for class in 0..self.queues.len() {
                self.head.next = self.queues[class].head.val();
                if self.choice.val().get_bit(class) {
                    self.current.d.next.input = self.head.val().input;
                    self.current.d.next.class = class.to_bits();
                    self.current.d.next.two_beats = self.head.val().beats == 2;
                    self.current.d.next.known_last = self.head.val().beats == 1;
                }
            }
            for class in 1..self.queues.len() {
                if self.choice.val().get_bit(class) {
                    self.behind.d.next = bits::<CLASSES_BITS>(0).replace_bit(class, true) - 1;
                }
            }
        }

        for class in 0..self.queues.len() {
            self.queues[class].clock.next = self.clock.val();
            self.queues[class].reset.next = self.reset.val();
            self.queues[class].port.next = self.number.val();
            self.queues[class].class.next = class.to_bits();
            self.queues[class].pop.next = self.chooses.val() && self.choice.val().get_bit(class);
            for i in 0..self.arrivals.len() {
                self.queues[class].arrivals[i].next = self.arrivals[i].val();
            }
        }
        if self.reset.val() {
            self.current.d.next.fresh = false;
            self.current.d.next.valid = false;
            self.behind.d.next = 0.into();
        }
    }
}
