//! Which list an input looks at next.

use super::List;
use crate::common::prelude::*;
use crate::common::{new_block, several};
use weir_model::switch::Capacity;

new_block! {
    /// Goes round the lists that may have frames, class by class. In a cycle in which it has none to offer, a list that
    /// is `pushed` is the `candidate` in the next.
    pub(super) struct Poller(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A list that gets a frame.
        pub pushed: Signal<In, List>,
        /// The same, a cycle later.
        pub filled: Signal<In, List>,
        /// A list that was found empty, unless it is `filled`.
        pub emptied: Signal<In, List>,
        /// The list to look at.
        pub candidate: Signal<Out, List>,
        /// It has to wait.
        pub hold: Signal<In, bool>,
        /// For each class, a bit for each output whose list may have frames.
        waiting: Vec<DFF<Ports>> = several(capacity.classes() + 1),
        /// The class whose lists are offered, and those of them that are yet to be.
        class: DFF<Class>,
        rest: DFF<Ports>,
        offered: DFF<List>,
        lists: Signal<Local, Ports>,
        all_lists: Signal<Local, Ports>,
        next_lists: Signal<Local, Ports>,
        next_class: Signal<Local, Class>,
        lowest: Signal<Local, PortNumber>,
        /// The ports' numbers, highest first.
        downwards: Vec<Constant<PortNumber>> =
            (0..capacity.ports()).rev().map(|port| Constant::new(port.to_bits())).collect(),
        all_ports: Constant<Ports> = Constant::new(bits((1 << capacity.ports()) - 1)),
        last_class: Constant<Class> = Constant::new(capacity.classes().to_bits()),
    }
}

#[kernel]
impl Logic for Poller {
    fn update(&mut self) {
        dff_setup!(self, clock, class, rest, offered);
        let filled = self.filled.val();
        let emptied = self.emptied.val();
        let rest = self.rest.q.val();

        self.candidate.next = self.offered.q.val();

        self.next_class.next = self.class.q.val() + 1;
        if self.class.q.val() == self.last_class.val() {
            self.next_class.next = 0.into();
        }
        self.all_lists.next = 0.into();
        self.next_lists.next = self.waiting[0].q.val();
        for class in 0..self.waiting.len() {
            self.lists.next = self.waiting[class].q.val();
            self.all_lists.next = self.all_lists.val() | self.lists.val();
            if self.next_class.val().index() == class {
                self.next_lists.next = self.lists.val();
            }
            if emptied.valid && emptied.class.index() == class {
                self.lists.next = self.lists.val() & !(bits::<PORTS_BITS>(1) << emptied.port);
            }
            if filled.valid && filled.class.index() == class {
                self.lists.next = self.lists.val() | (bits::<PORTS_BITS>(1) << filled.port);
            }
            self.waiting[class].clock.next = self.clock.val();
            self.waiting[class].d.next = self.lists.val() & self.all_ports.val();
            if self.reset.val() {
                self.waiting[class].d.next = 0.into();
            }
        }

        self.lowest.next = 0.into();
        for i in 0..self.downwards.len() {
            if rest.get_bit(self.downwards[i].val().index()) {
                self.lowest.next = self.downwards[i].val();
            }
        }
        if !self.hold.val() || !self.offered.q.val().valid {
            self.offered.d.next = self.pushed.val();
            if rest.any() {
                self.offered.d.next.valid = true;
                self.offered.d.next.port = self.lowest.val();
                self.offered.d.next.class = self.class.q.val();
                self.rest.d.next = rest & (rest - 1) & self.all_ports.val();
            }
        }
        // An idle switch changes nothing, so that its cycles can be skipped.
        if !rest.any() && self.all_lists.val().any() {
            self.class.d.next = self.next_class.val();
            self.rest.d.next = self.next_lists.val();
        }

        if self.reset.val() {
            self.class.d.next = 0.into();
            self.rest.d.next = 0.into();
            self.offered.d.next.valid = false;
        }
    }
}
