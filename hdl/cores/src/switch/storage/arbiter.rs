//! Turns among the ports.

use crate::common::prelude::*;
use crate::common::{new_block, several};

new_block! {
    /// Picks the lowest request above the port that was served last, or else the lowest of all, without a clock.
    pub(super) struct Arbiter(ports: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A bit for each port that wants a turn.
        pub requests: Signal<In, Ports>,
        /// A bit for the one whose turn is next.
        pub pick: Signal<Out, Ports>,
        /// A port has been `served`, which counts from the next cycle.
        pub serves: Signal<In, bool>,
        /// A bit for that port.
        pub served: Signal<In, Ports>,
        /// For each port, whether it is above the one that was served last.
        ahead: Vec<DFF<bool>> = several(ports),
        early: Signal<Local, Ports>,
        first_early: Signal<Local, Ports>,
        first: Signal<Local, Ports>,
        below: Signal<Local, Ports>,
    }
}

#[kernel]
impl Logic for Arbiter {
    fn update(&mut self) {
        let requests = self.requests.val();

        self.early.next = 0.into();
        self.first_early.next = 0.into();
        self.first.next = 0.into();
        self.below.next = 0.into();
        for i in 0..self.ahead.len() {
            self.first.next =
                self.first.val().replace_bit(i, requests.get_bit(i) && !(requests & self.below.val()).any());
            self.first_early.next = self
                .first_early
                .val()
                .replace_bit(i, requests.get_bit(i) && self.ahead[i].q.val() && !self.early.val().any());
            self.early.next = self.early.val().replace_bit(i, requests.get_bit(i) && self.ahead[i].q.val());

            self.ahead[i].clock.next = self.clock.val();
            self.ahead[i].d.next = self.ahead[i].q.val();
            if self.serves.val() {
                self.ahead[i].d.next = (self.served.val() & self.below.val()).any();
            }
            if self.reset.val() {
                self.ahead[i].d.next = false;
            }
            self.below.next = self.below.val().replace_bit(i, true);
        }
        self.pick.next = self.first.val();
        if self.early.val().any() {
            self.pick.next = self.first_early.val();
        }
    }
}
