//! What the outside sees of a design, and sets in it.

use rustc_hash::FxHashMap;
use verilator_bindgen::{Layout, Port};

use super::{Elaborator, Value};
use crate::evaluate::Outcome;
use crate::graph::{Node, Slot, Word, ones};
use crate::netlist::{Place, Sink, Store};
use crate::syntax::{Direction, NetId};
use crate::vector::{Vector, word_widths};
use crate::waves::Item;

impl Elaborator<'_> {
    /// The net at a path such as `u_fifo.level`.
    fn find(&self, path: &str) -> Outcome<(usize, NetId)> {
        let mut names = path.split('.');
        let last = names.next_back().unwrap_or_default();
        let found = names.try_fold(0, |parent, name| {
            let child = self.linked(parent).module.instances.iter().position(|child| child.name == name)?;
            Some(self.instances[parent].children[child])
        });
        let found = found.and_then(|instance| Some((instance, self.linked(instance).module.net(last)?)));
        let found = found.filter(|&(instance, net)| self.declared(instance, net).entries.is_none());
        found.ok_or_else(|| format!("there is no signal `{path}`"))
    }

    pub(super) fn connect(&mut self, layout: &Layout) -> Outcome<()> {
        let mut given: FxHashMap<_, _> = layout.clocks.iter().map(|name| (name, Vector::bit(Word::CLOCK))).collect();
        for (name, port) in &layout.inputs {
            let words = port.words().zip(word_widths(port.width()));
            let words = words.map(|(word, width)| self.netlist.graph.add(Node::Input(word as u32), ones(width)));
            given.insert(name, Vector::of_words(words, port.width()));
        }
        let nets = self.linked(0).module.nets.iter().enumerate();
        for (index, net) in nets.filter(|(_, net)| net.direction == Some(Direction::Input)) {
            let value = given.remove(&net.name).ok_or_else(|| format!("the layout omits `{}`", net.name))?;
            self.instances[0].values[index] = Value::Known(value.resize(net.width));
        }
        if let Some(name) = given.keys().min() {
            return Err(format!("there is no input `{name}`"));
        }
        layout.outputs.iter().chain(&layout.probes).try_for_each(|(path, port)| self.show(path, *port))
    }

    fn show(&mut self, path: &str, port: Port) -> Outcome<()> {
        let (instance, net) = self.find(path)?;
        let words = self.value(instance, net)?.resize(port.width()).words(&mut self.netlist.graph);
        if words.contains(&Word::CLOCK) {
            return Err(format!("the output `{path}` is a clock"));
        }
        let stores = port.words().zip(words).map(|(word, value)| Store { place: Place::Port(word as u32), value });
        self.netlist.sinks.push(Sink { instance, is_shown: true, stores: stores.collect() });
        Ok(())
    }

    /// The slot of a register that is to be added to.
    pub(super) fn counter(&mut self, path: &str) -> Outcome<Slot> {
        let (instance, net) = self.find(path)?;
        let words = self.value(instance, net)?.words(&mut self.netlist.graph);
        match self.netlist.graph.node(words[0]) {
            Node::Stored(slot) if words.len() == 1 => Ok(slot),
            _ => Err(format!("`{path}` is no register of at most 64 bits")),
        }
    }

    /// Lists every signal in and below an instance, and has each word of theirs kept in a slot.
    pub(super) fn trace(
        &mut self,
        instance: usize,
        name: &str,
        kept: &mut FxHashMap<Word, Slot>,
        items: &mut Vec<Item>,
    ) -> Outcome<()> {
        let module = self.linked(instance).module;
        items.push(Item::Enter(name.into()));
        for (index, net) in module.nets.iter().enumerate().filter(|(_, net)| net.entries.is_none()) {
            let (words, mut stores) = (self.value(instance, index)?.words(&mut self.netlist.graph), Vec::new());
            let slots = words.into_iter().filter(|word| *word != Word::CLOCK).map(|value| {
                *kept.entry(value).or_insert_with(|| {
                    let slot = self.netlist.add_slot(64, 0);
                    stores.push(Store { place: Place::Slot(slot), value });
                    slot
                })
            });
            items.push(Item::Signal { name: net.name.clone(), width: net.width, slots: slots.collect() });
            self.netlist.sinks.push(Sink { instance, is_shown: true, stores });
        }
        for (child, declared) in module.instances.iter().enumerate() {
            self.trace(self.instances[instance].children[child], &declared.name, kept, items)?;
        }
        items.push(Item::Leave);
        Ok(())
    }
}
