//! Memories. Every offset that is made here lies within its memory, which the generated code relies on.

use super::Elaborator;
use super::execute::Write;
use super::link::Driver;
use crate::evaluate::Outcome;
use crate::graph::{Node, Op, Word, ones};
use crate::netlist::{Memory, Place, Sink, Store};
use crate::syntax::NetId;
use crate::vector::{Vector, word_widths};

impl Elaborator<'_> {
    /// The memory's number, and that of its sink.
    fn memory(&mut self, instance: usize, net: NetId) -> (u32, usize) {
        if let Some(&known) = self.memories.get(&(instance, net)) {
            return known;
        }
        let (declared, numbers) =
            (self.declared(instance, net), (self.netlist.memories.len() as u32, self.netlist.sinks.len()));
        let depth = declared.entries.map_or(0, |(_, depth)| depth);
        self.netlist.memories.push(Memory { words: declared.width.div_ceil(64), depth, initial: Vec::new() });
        self.netlist.sinks.push(Sink { instance, is_shown: false, stores: Vec::new() });
        self.memories.insert((instance, net), numbers);
        for driver in &self.linked(instance).drivers[net] {
            if let Driver::Process(process) = driver {
                self.will_clock(instance, *process);
            }
        }
        numbers
    }

    /// Whether there is an entry at `address`, and its offset if so.
    fn locate(&mut self, memory: u32, address: &Vector) -> (Word, Word) {
        let (graph, memory) = (&mut self.netlist.graph, &self.netlist.memories[memory as usize]);
        let address = address.clone().resize(address.width().max(64));
        let depth = Vector::constant(graph, &memory.depth.into(), address.width());
        let index = address.words(graph)[0];
        (graph.less(&address, &depth), graph.with_constant(Op::Mul, index, memory.entry_bytes()))
    }

    /// An entry that does not exist is 0.
    pub(super) fn load(&mut self, instance: usize, net: NetId, address: &Vector) -> Vector {
        let ((memory, _), width) = (self.memory(instance, net), self.declared(instance, net).width);
        let (exists, offset) = self.locate(memory, address);
        let graph = &mut self.netlist.graph;
        let offset = graph.select(exists, offset, Word::ZERO);
        let words = (0..).zip(word_widths(width)).map(|(word, width)| {
            let loaded = graph.add(Node::Load { memory, word, offset }, ones(width));
            graph.select(exists, loaded, Word::ZERO)
        });
        Vector::of_words(words, width)
    }

    /// What a write stores, and in which sink.
    fn stores(&mut self, instance: usize, write: &Write) -> (usize, Vec<Store>) {
        let (memory, sink) = self.memory(instance, write.memory);
        let (exists, offset) = self.locate(memory, &write.address);
        let graph = &mut self.netlist.graph;
        let (happens, spare) = (
            graph.binary(Op::And, exists, write.enable),
            graph.constant(self.netlist.memories[memory as usize].spare()),
        );
        let offset = graph.select(happens, offset, spare);
        let words = (0..).zip(write.value.words(graph));
        (sink, words.map(|(word, value)| Store { place: Place::Entry { memory, word, offset }, value }).collect())
    }

    pub(super) fn write(&mut self, instance: usize, write: &Write) {
        let (sink, stores) = self.stores(instance, write);
        self.netlist.sinks[sink].stores.extend(stores);
    }

    pub(super) fn preset(&mut self, instance: usize, write: &Write) -> Outcome<()> {
        for store in self.stores(instance, write).1 {
            let [value, offset] = store.operands().map(|word| self.netlist.graph.value(word));
            let (Place::Entry { memory, word, .. }, Some(offset), Some(value)) = (store.place, offset, value) else {
                return Err("an initial value is not constant".into());
            };
            self.netlist.memories[memory as usize].initial.push((offset + 8 * u64::from(word), value));
        }
        Ok(())
    }
}
