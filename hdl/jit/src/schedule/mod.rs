//! Divides a netlist into tasks, each of which runs only in cycles in which something that it reads has changed.

mod cones;
mod group;
mod guards;
mod order;
mod share;

use rustc_hash::FxHashMap;

use self::cones::Walker;
use self::share::Wires;
use crate::Error;
use crate::graph::{Graph, Node, Slot, Word};
use crate::netlist::{Netlist, Place, Source, Store};

pub(crate) struct Task {
    /// It stores nothing while this is 0.
    pub guard: Word,
    pub stores: Vec<Store>,
    /// It is due in every cycle.
    pub reads_inputs: bool,
}

impl Task {
    fn new(stores: Vec<Store>) -> Self {
        Self { guard: Word::ONE, stores, reads_inputs: false }
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = Word> {
        self.stores.iter().flat_map(|store| store.operands()).chain([self.guard])
    }

    pub(crate) fn writes_memory(&self) -> bool {
        self.stores.first().is_some_and(|store| matches!(store.place, Place::Entry { .. }))
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    pub tasks: Vec<Task>,
    pub order: Vec<usize>,
    /// The registers that are not written in place.
    pub shadows: FxHashMap<Slot, Slot>,
    wires: Wires,
    readers: FxHashMap<Source, Vec<usize>>,
}

impl Schedule {
    pub(crate) fn new(netlist: &mut Netlist) -> Result<Self, Error> {
        let sinks = cones::needed(netlist)?;
        let mut tasks = group::tasks(netlist, sinks);
        let wires = share::share(netlist, &mut tasks);
        let mut schedule = Self { tasks, wires, ..Self::default() };
        schedule.readers = schedule.find_readers(&netlist.graph);
        order::order(netlist, &mut schedule);
        Ok(schedule)
    }

    /// A word as a task sees it: one that another task hands on is stored.
    pub(crate) fn node(&self, graph: &Graph, task: usize, word: Word) -> Node {
        match self.wires.get(&word) {
            Some(&(slot, owner)) if owner != task => Node::Stored(slot),
            _ => graph.node(word),
        }
    }

    /// The tasks that must run when a source changes.
    pub(crate) fn readers(&self, source: Source) -> &[usize] {
        self.readers.get(&source).map_or(&[], Vec::as_slice)
    }

    fn find_readers(&self, graph: &Graph) -> FxHashMap<Source, Vec<usize>> {
        let (mut readers, mut walker) = (FxHashMap::<_, Vec<_>>::default(), Walker::new(graph));
        for (index, task) in self.tasks.iter().enumerate() {
            walker.walk(graph, task.operands(), |word| {
                let node = self.node(graph, index, word);
                if let Some(readers) = node.source().map(|source| readers.entry(source).or_default()) {
                    readers.extend((readers.last() != Some(&index)).then_some(index));
                }
                !matches!(node, Node::Stored(_))
            });
        }
        readers
    }
}
