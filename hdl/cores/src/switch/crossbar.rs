//! The frames' storage.

use super::records::{Place, Word};
use crate::common::prelude::*;
use crate::common::{Ram, new_block, several};
use weir_model::switch::Capacity;

new_block! {
    /// A store for each pair of an input and an output, so that every port can write a word and read one in each cycle.
    ///
    /// A word is in `read_words` two cycles after its read, and stays until the next one.
    ///
    /// A store's output passes the multiplexer over the inputs before it is registered.
    pub(super) struct Crossbar(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Where each input writes.
        pub writes: Vec<Signal<In, Place>> = several(capacity.ports()),
        /// The word that each input writes.
        pub write_words: Vec<Signal<In, Word>> = several(capacity.ports()),
        /// Where each output reads.
        pub reads: Vec<Signal<In, Place>> = several(capacity.ports()),
        /// The word that each output has read.
        pub read_words: Vec<Signal<Out, Word>> = several(capacity.ports()),
        /// By output, then by input.
        stores: Vec<Vec<Ram<Word, STORE_BITS>>> = (0..capacity.ports())
            .map(|_| (0..capacity.ports()).map(|_| Ram::new(capacity.store_words())).collect())
            .collect(),
        reading: Vec<DFF<Place>> = several(capacity.ports()),
        fetched: Vec<DFF<Word>> = several(capacity.ports()),
        write: Signal<Local, Place>,
        read: Signal<Local, Place>,
    }
}

#[kernel]
impl Logic for Crossbar {
    fn update(&mut self) {
        for o in 0..self.reads.len() {
            self.read.next = self.reads[o].val();
            for i in 0..self.writes.len() {
                self.write.next = self.writes[i].val();
                self.stores[o][i].clock.next = self.clock.val();
                self.stores[o][i].write.next = self.write.val().valid && self.write.val().port.index() == o;
                self.stores[o][i].write_address.next = self.write.val().address;
                self.stores[o][i].write_data.next = self.write_words[i].val();
                self.stores[o][i].read.next = self.read.val().valid && self.read.val().port.index() == i;
                self.stores[o][i].read_address.next = self.read.val().address;
            }
            self.reading[o].clock.next = self.clock.val();
            self.reading[o].d.next = self.reads[o].val();
            self.read.next = self.reading[o].q.val();
            self.fetched[o].clock.next = self.clock.val();
            self.fetched[o].d.next = self.fetched[o].q.val();
            if self.read.val().valid {
                self.fetched[o].d.next = self.stores[o][self.read.val().port.index()].read_data.val();
            }
            self.read_words[o].next = self.fetched[o].q.val();
        }
    }
}
