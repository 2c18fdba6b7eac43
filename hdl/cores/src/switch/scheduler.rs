//! Chooses what an output sends.

use super::records::{Label, Pfc, Slot};
use super::storage::Head;
use crate::common::prelude::*;
use crate::common::{new_block, record, several};
use weir_model::switch::Capacity;

record! {
    /// The frame being read.
    pub(super) struct Turn {
        /// It was chosen in the cycle before.
        fresh: bool,
        valid: bool,
        input: PortNumber,
        class: Class,
        pfc: Pfc,
        notice: bool,
        label: Label,
        first: bool,
        last: bool,
        /// The beats after this one.
        left: Beats,
    }
}

new_block! {
    /// Sends a PFC frame if one is due, else a notice, else a control frame, else a frame of each data class in turn
    /// that is not paused. While the whole link is paused, it sends only PFC frames.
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
        /// The priorities of each class.
        pub priorities: Vec<Signal<In, Priorities>> = several(capacity.classes() + 1),
        /// The priorities that the neighbour has paused.
        pub paused: Signal<In, Priorities>,
        /// The neighbour has paused the whole link.
        pub link_is_paused: Signal<In, bool>,
        /// The frame of each class that leaves next.
        pub heads: Vec<Signal<In, Head>> = several(capacity.classes() + 1),
        /// A bit for the class whose head is chosen.
        pub pops: Signal<Out, Classes>,
        /// A PFC frame that is due.
        pub pfc: Signal<In, Pfc>,
        /// That frame is chosen to be sent.
        pub pfc_taken: Signal<Out, bool>,
        /// A notice waits to be sent.
        pub notice_waiting: Signal<In, bool>,
        /// The transmitter can take a beat.
        pub room: Signal<In, bool>,
        /// The beat that is read now.
        pub slot: Signal<Out, Slot>,
        /// The frame that is being read.
        pub turn: Signal<Out, Turn>,
        blocked: Vec<DFF<bool>> = several(capacity.classes()),
        halted: DFF<bool>,
        current: DFF<Turn>,
        /// The data classes below the one served last, which go before the others.
        behind: DFF<Classes>,
        head: Signal<Local, Head>,
        final_beat: Signal<Local, Beats>,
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
        dff_setup!(self, clock, halted, current, behind);
        let pfc = self.pfc.val();

        self.turn.next = self.current.q.val();

        self.slot.next.valid = self.turn.val().valid && self.room.val();
        self.slot.next.first = self.turn.val().first;
        self.slot.next.last = self.turn.val().last;
        self.slot.next.label = self.turn.val().label;
        self.slot.next.input = self.turn.val().input;
        self.slot.next.class = self.turn.val().class;
        self.slot.next.pfc = self.turn.val().pfc;
        self.slot.next.notice = self.turn.val().notice;
        self.current.d.next.fresh = false;
        if self.slot.val().valid {
            self.current.d.next.first = false;
            self.current.d.next.last = self.turn.val().left == 1;
            self.current.d.next.left = self.turn.val().left - 1;
        }

        // `choice` has a bit for the class that would go next.
        self.ready.next = 0.into();
        self.choice.next = 0.into();
        for class in 1..self.heads.len() {
            self.blocked[class - 1].clock.next = self.clock.val();
            self.blocked[class - 1].d.next =
                self.link_is_paused.val() || (self.paused.val() & self.priorities[class].val()).any();
            self.head.next = self.heads[class].val();
            if self.head.val().valid && !self.blocked[class - 1].q.val() {
                self.ready.next = self.ready.val().replace_bit(class, true);
                self.choice.next = bits::<CLASSES_BITS>(0).replace_bit(class, true);
            }
        }
        for class in 1..self.heads.len() {
            if self.ready.val().get_bit(class) && self.behind.q.val().get_bit(class) {
                self.choice.next = bits::<CLASSES_BITS>(0).replace_bit(class, true);
            }
        }
        self.halted.d.next = self.link_is_paused.val();
        self.own.next = pfc.valid || (self.notice_waiting.val() && !self.halted.q.val());
        if self.own.val() {
            self.choice.next = 0.into();
        } else if self.heads[0].val().valid && !self.halted.q.val() {
            self.choice.next = 1.into();
        }

        self.chooses.next = self.room.val() && (!self.turn.val().valid || self.slot.val().last);
        self.pfc_taken.next = self.chooses.val() && pfc.valid;
        self.pops.next = 0.into();
        self.final_beat.next = 0.into();
        if self.chooses.val() {
            self.pops.next = self.choice.val();
            self.current.d.next.fresh = self.own.val() || self.choice.val().any();
            self.current.d.next.valid = self.own.val() || self.choice.val().any();
            self.current.d.next.pfc = pfc;
            self.current.d.next.notice = self.own.val() && !pfc.valid;
            self.current.d.next.input = 0.into();
            self.current.d.next.class = 0.into();
            self.current.d.next.first = true;
            self.current.d.next.last = pfc.valid;
            self.current.d.next.left = 1.into();
            for class in 0..self.heads.len() {
                self.head.next = self.heads[class].val();
                if self.choice.val().get_bit(class) {
                    self.current.d.next.input = self.head.val().input;
                    self.current.d.next.class = class.to_bits();
                    self.current.d.next.label = self.head.val().label;
                    self.final_beat.next = self.head.val().label.last_byte.get_bits::<BEATS_BITS>(BEAT_SHIFT);
                    self.current.d.next.last = !self.final_beat.val().any();
                    self.current.d.next.left = self.final_beat.val();
                }
            }
            for class in 1..self.heads.len() {
                if self.choice.val().get_bit(class) {
                    self.behind.d.next = bits::<CLASSES_BITS>(0).replace_bit(class, true) - 1;
                }
            }
        }

        if self.reset.val() {
            self.current.d.next.fresh = false;
            self.current.d.next.valid = false;
            self.behind.d.next = 0.into();
        }
    }
}
