//! A whole design: what it keeps, and how each cycle changes that.

use crate::graph::{Graph, Node, Slot, Word, ones};

#[derive(Default)]
pub(crate) struct Netlist {
    pub graph: Graph,
    /// The width and the initial value of each [`Slot`].
    pub slots: Vec<(usize, u64)>,
    pub memories: Vec<Memory>,
    pub sinks: Vec<Sink>,
    /// For each [`Node::Undefined`], the module and what is wrong there.
    pub undefined: Vec<(String, String)>,
}

pub(crate) struct Memory {
    /// The words of an entry.
    pub words: usize,
    pub depth: u64,
    /// Words by their offsets in bytes. The rest are 0.
    pub initial: Vec<(u64, u64)>,
}

/// A register, a memory or something that is shown, with the words that each cycle stores in it.
pub(crate) struct Sink {
    pub instance: usize,
    /// Whether it is needed even if nothing reads it.
    pub is_shown: bool,
    pub stores: Vec<Store>,
}

#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub place: Place,
    pub value: Word,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Slot(Slot),
    /// As in [`Node::Load`].
    Entry {
        memory: u32,
        word: u32,
        offset: Word,
    },
    /// A word of the ports' values.
    Port(u32),
}

/// What logic reads, and must follow when it changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Source {
    Slot(Slot),
    Memory(u32),
}

impl Memory {
    /// The offset of one more entry, which takes the writes that are not to happen. Nothing reads it.
    pub(crate) fn spare(&self) -> u64 {
        self.depth * self.entry_bytes()
    }

    pub(crate) fn entry_bytes(&self) -> u64 {
        8 * self.words as u64
    }
}

impl Store {
    pub(crate) fn operands(self) -> [Word; 2] {
        [self.value, if let Place::Entry { offset, .. } = self.place { offset } else { Word::ZERO }]
    }

    pub(crate) fn source(self) -> Option<Source> {
        match self.place {
            Place::Slot(slot) => Some(Source::Slot(slot)),
            Place::Entry { memory, .. } => Some(Source::Memory(memory)),
            Place::Port(_) => None,
        }
    }
}

impl Node {
    pub(crate) fn source(self) -> Option<Source> {
        match self {
            Self::Stored(slot) => Some(Source::Slot(slot)),
            Self::Load { memory, .. } => Some(Source::Memory(memory)),
            _ => None,
        }
    }
}

impl Netlist {
    pub(crate) fn add_slot(&mut self, width: usize, initial: u64) -> Slot {
        self.slots.push((width, initial));
        Slot(self.slots.len() as u32 - 1)
    }

    /// What a slot holds during a cycle.
    pub(crate) fn stored(&mut self, slot: Slot) -> Word {
        self.graph.add(Node::Stored(slot), ones(self.slots[slot.0 as usize].0))
    }
}
