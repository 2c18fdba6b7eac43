//! Matches inputs to outputs, and carries frames between them.

use super::arbiter::Arbiter;
use super::{Bid, Crossing};
use crate::common::prelude::*;
use crate::common::{Delay, new_block, record, several};

record! {
    /// A grant that was accepted.
    struct Match {
        valid: bool,
        input: PortNumber,
    }
}

new_block! {
    /// The outputs' half of iSLIP with one iteration, for whole frames: a free output grants one of its offers, and
    /// moves its turn on only if the input accepts. No clock divides time into slots, so a frame takes as many cycles
    /// as it has beats, and at least two.
    ///
    /// A grant follows its offer by a cycle, and is accepted or lost in that one. `started` must follow that by two,
    /// and `coming` follows it by three. A word is at its output a cycle after its `sources` name it.
    pub(in crate::switch) struct Crossbar(ports: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// What each input asks for.
        pub bids: Vec<Signal<In, Bid>> = several(ports),
        /// For each input, a bit for each output that grants its offer.
        pub grants: Vec<Signal<Out, Ports>> = several(ports),
        /// The frame that each input has begun to read.
        pub started: Vec<Signal<In, Crossing>> = several(ports),
        /// The frame that is on its way to each output.
        pub coming: Vec<Signal<Out, Crossing>> = several(ports),
        /// The word that each input has read.
        pub words_in: Vec<Signal<In, Data>> = several(ports),
        /// The input whose word each output takes.
        pub sources: Vec<Signal<In, PortNumber>> = several(ports),
        /// Those words.
        pub words_out: Vec<Signal<Out, Data>> = several(ports),
        arbiters: Vec<Arbiter> = (0..ports).map(|_| Arbiter::build(ports)).collect(),
        /// For each output, a bit for the input that it grants.
        granted: Vec<DFF<Ports>> = several(ports),
        matches: Vec<Delay<Match>> = (0..ports).map(|_| Delay::build(2)).collect(),
        crossing: Vec<DFF<Crossing>> = several(ports),
        words: Vec<DFF<Data>> = several(ports),
        bid: Signal<Local, Bid>,
        offers: Signal<Local, Ports>,
        is_accepted: Signal<Local, bool>,
        is_held: Signal<Local, bool>,
        partner: Signal<Local, PortNumber>,
        column: Signal<Local, Ports>,
        frame: Signal<Local, Crossing>,
        matched: Signal<Local, Match>,
    }
}

#[kernel]
impl Logic for Crossbar {
    fn update(&mut self) {
        for o in 0..self.arbiters.len() {
            self.offers.next = 0.into();
            self.is_accepted.next = false;
            self.is_held.next = false;
            self.partner.next = 0.into();
            self.column.next = 0.into();
            for i in 0..self.bids.len() {
                self.bid.next = self.bids[i].val();
                self.offers.next = self.offers.val().replace_bit(i, self.bid.val().offers.get_bit(o));
                self.is_accepted.next = self.is_accepted.val() || self.bid.val().accepts.get_bit(o);
                self.is_held.next = self.is_held.val() || self.bid.val().holds.get_bit(o);
                if self.granted[o].q.val().get_bit(i) {
                    self.partner.next = self.partner.val() | i.to_bits::<PORT_BITS>();
                }
                self.column.next = self.column.val().replace_bit(i, self.granted[i].q.val().get_bit(o));
            }
            self.grants[o].next = self.column.val();

            self.arbiters[o].clock.next = self.clock.val();
            self.arbiters[o].reset.next = self.reset.val();
            self.arbiters[o].requests.next = self.offers.val();
            self.arbiters[o].serves.next = self.is_accepted.val();
            self.arbiters[o].served.next = self.granted[o].q.val();
            self.granted[o].clock.next = self.clock.val();
            self.granted[o].d.next = self.arbiters[o].pick.val();
            if self.granted[o].q.val().any() || self.is_held.val() || self.reset.val() {
                self.granted[o].d.next = 0.into();
            }
            self.matches[o].clock.next = self.clock.val();
            self.matches[o].reset.next = self.reset.val();
            self.matched.next.valid = self.is_accepted.val();
            self.matched.next.input = self.partner.val();
            self.matches[o].early.next = self.matched.val();

            self.matched.next = self.matches[o].late.val();
            self.frame.next = self.started[self.matched.val().input.index()].val();
            self.frame.next.valid = self.matched.val().valid && !self.reset.val();
            self.frame.next.input = self.matched.val().input;
            self.crossing[o].clock.next = self.clock.val();
            self.crossing[o].d.next = self.frame.val();
            self.coming[o].next = self.crossing[o].q.val();

            self.words[o].clock.next = self.clock.val();
            self.words[o].d.next = self.words_in[self.sources[o].val().index()].val();
            self.words_out[o].next = self.words[o].q.val();
        }
    }
}
