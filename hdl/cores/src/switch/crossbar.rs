//! The frames' storage.

use super::records::{Place, Word, block, several};
use crate::common::Ram;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::Capacity;

/// A store for each pair of an input and an output, so that every port can write a word and read one in each cycle.
///
/// A word is in `read_words` two cycles after its read, and stays until the next one.
#[derive(LogicBlock)]
pub(super) struct Crossbar {
    pub clock: Signal<In, Clock>,
    /// By input.
    pub writes: Vec<Signal<In, Place>>,
    pub write_words: Vec<Signal<In, Word>>,
    /// By output.
    pub reads: Vec<Signal<In, Place>>,
    pub read_words: Vec<Signal<Out, Word>>,
    /// By output, then by input.
    stores: Vec<Vec<Ram<Word, 19>>>,
    reading: Vec<DFF<Place>>,
    fetched: Vec<DFF<Word>>,
    write: Signal<Local, Place>,
    read: Signal<Local, Place>,
}

impl Crossbar {
    pub fn new(capacity: &Capacity) -> Self {
        let ports = capacity.ports();
        block! {
            writes: several(ports),
            write_words: several(ports),
            reads: several(ports),
            read_words: several(ports),
            stores: (0..ports).map(|_| (0..ports).map(|_| Ram::new(capacity.store_words())).collect()).collect(),
            reading: several(ports),
            fetched: several(ports),
            ..clock, write, read
        }
    }
}

impl Logic for Crossbar {
    #[hdl_gen]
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
