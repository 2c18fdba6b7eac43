//! Flattens a hierarchy of modules into one netlist. It works back from the outputs, so unused logic costs nothing.

mod execute;
mod link;
mod memory;
mod ports;

use rustc_hash::{FxHashMap, FxHashSet};
use verilator_bindgen::{Layout, Port};

use self::execute::{Execution, NetValues, Unset};
use self::link::{Driver, Linked};
use crate::Error;
use crate::evaluate::{Outcome, Scope};
use crate::graph::{Node, Slot, Word, ones};
use crate::netlist::{Netlist, Place, Sink, Store};
use crate::syntax::{Module, Net, NetId, Trigger};
use crate::vector::{Vector, word_widths};
use crate::waves::Item;

/// Only a module that instantiates itself nests deeper.
const MOST_LEVELS: usize = 256;

pub(crate) struct Elaborated {
    pub netlist: Netlist,
    /// Each of the layout's leads, with its counters.
    pub leads: Vec<(Port, Vec<Slot>)>,
    /// What goes into waves.
    pub signals: Vec<Item>,
}

pub(crate) fn elaborate(modules: &[Module], top: &str, layout: &Layout, has_waves: bool) -> Result<Elaborated, Error> {
    let top_module = link::find(modules, top).map_err(Error::Usage)?;
    let mut design = Elaborator { modules: &link::link(modules)?, ..Elaborator::default() };
    design.netlist.undefined.push((top.into(), "a clock is used as a value".into()));
    let elaborated = design.run(top_module, layout, has_waves);
    elaborated.map_err(|cause| Error::unsupported(design.linked(design.blamed.unwrap_or(0)).module, cause))
}

#[derive(Clone)]
enum Value {
    Unknown,
    /// It is being worked out.
    Sought,
    Known(Vector),
}

struct Instance {
    module: usize,
    /// The parent, and which of its children this is.
    parent: (usize, usize),
    children: Vec<usize>,
    values: Vec<Value>,
    initial: FxHashMap<NetId, Vector>,
}

#[derive(Default)]
struct Elaborator<'a> {
    modules: &'a [Linked<'a>],
    /// The top is first.
    instances: Vec<Instance>,
    netlist: Netlist,
    /// By instance and net.
    memories: FxHashMap<(usize, NetId), (u32, usize)>,
    /// The clocked processes that something depends on, by instance, and those of them that have yet to be run.
    clocked: FxHashSet<(usize, usize)>,
    pending: Vec<(usize, usize)>,
    /// The innermost instance in which something failed.
    blamed: Option<usize>,
}

impl<'a> Elaborator<'a> {
    fn run(&mut self, top: usize, layout: &Layout, has_waves: bool) -> Outcome<Elaborated> {
        self.instantiate(top, (0, 0), 0)?;
        self.connect(layout)?;
        let (mut leads, mut signals) = (Vec::new(), Vec::new());
        for (paths, port) in &layout.leads {
            leads.push((*port, paths.iter().map(|path| self.counter(path)).collect::<Outcome<_>>()?));
        }
        if has_waves {
            self.trace(0, &self.modules[top].module.name, &mut FxHashMap::default(), &mut signals)?;
        }
        while let Some((instance, process)) = self.pending.pop() {
            self.within(instance, |this| this.clock(instance, process))?;
        }
        Ok(Elaborated { netlist: std::mem::take(&mut self.netlist), leads, signals })
    }

    fn within<T>(&mut self, instance: usize, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        work(self).inspect_err(|_| _ = self.blamed.get_or_insert(instance))
    }

    fn linked(&self, instance: usize) -> &'a Linked<'a> {
        &self.modules[self.instances[instance].module]
    }

    fn declared(&self, instance: usize, net: NetId) -> &'a Net {
        &self.linked(instance).module.nets[net]
    }

    fn instantiate(&mut self, module: usize, parent: (usize, usize), level: usize) -> Outcome<usize> {
        let (linked, instance) = (&self.modules[module], self.instances.len());
        let values = vec![Value::Unknown; linked.module.nets.len()];
        self.instances.push(Instance { module, parent, children: Vec::new(), values, initial: FxHashMap::default() });
        self.within(instance, |this| {
            if level > MOST_LEVELS {
                return Err("it instantiates itself".into());
            }
            let mut execution = Execution::new(this, instance, Unset::Initial);
            let mut initial = linked.module.processes.iter().filter(|it| matches!(it.trigger, Trigger::Initial));
            initial.try_for_each(|process| execution.run(&process.body))?;
            let (values, writes) = execution.finish()?;
            this.instances[instance].initial.extend(values);
            writes.iter().try_for_each(|write| this.preset(instance, write))
        })?;
        for (index, child) in linked.children.iter().enumerate() {
            let child = self.instantiate(child.module, (instance, index), level + 1)?;
            self.instances[instance].children.push(child);
        }
        Ok(instance)
    }

    /// What no `initial` sets is 0, as under Verilator.
    fn initial(&self, instance: usize, net: NetId) -> Vector {
        let set = self.instances[instance].initial.get(&net).cloned();
        set.unwrap_or_else(|| Vector::zero(self.declared(instance, net).width))
    }

    fn undefined(&mut self, instance: usize, net: NetId, fault: &str) -> Vector {
        let (net, number) = (self.declared(instance, net), self.netlist.undefined.len() as u32);
        self.netlist.undefined.push((self.linked(instance).module.name.clone(), format!("`{}` {fault}", net.name)));
        Vector::of_words(std::iter::repeat(self.netlist.graph.add(Node::Undefined(number), u64::MAX)), net.width)
    }

    /// A net's value during a cycle.
    fn value(&mut self, instance: usize, net: NetId) -> Outcome<Vector> {
        match &self.instances[instance].values[net] {
            Value::Known(value) => return Ok(value.clone()),
            Value::Sought => {
                let name = &self.declared(instance, net).name;
                return self.within(instance, |_| {
                    Err(format!("`{name}` lies on a combinational loop of whole nets or blocks"))
                });
            }
            Value::Unknown => self.instances[instance].values[net] = Value::Sought,
        }
        for (net, value) in self.within(instance, |this| this.drive(instance, net))? {
            self.instances[instance].values[net] = Value::Known(value);
        }
        self.value(instance, net)
    }

    /// The value of a net, and of those that are set with it.
    fn drive(&mut self, instance: usize, net: NetId) -> Outcome<NetValues> {
        let (linked, width) = (self.linked(instance), self.declared(instance, net).width);
        let value = match linked.drivers[net].first() {
            None => self.initial(instance, net),
            Some(Driver::Parent) => {
                let (parent, child) = self.instances[instance].parent;
                match self.linked(parent).children[child].inputs.get(&net) {
                    Some(expr) => Execution::new(self, parent, Unset::Undefined).value(expr, width)?,
                    None => self.undefined(instance, net, "is not connected"),
                }
            }
            Some(&Driver::Child { child, port, target }) => {
                let value = self.value(self.instances[instance].children[child], port)?.resize(target.width);
                let mut execution = Execution::new(self, instance, Unset::Undefined);
                execution.assign(target, value, true)?;
                return Ok(execution.finish()?.0);
            }
            Some(&Driver::Process(index)) if matches!(linked.module.processes[index].trigger, Trigger::Change) => {
                let mut execution = Execution::new(self, instance, Unset::Undefined);
                execution.run(&linked.module.processes[index].body)?;
                return Ok(execution.finish()?.0);
            }
            Some(&Driver::Process(index)) => {
                self.will_clock(instance, index);
                self.register(self.initial(instance, net))?
            }
        };
        Ok(vec![(net, value)])
    }

    fn register(&mut self, initial: Vector) -> Outcome<Vector> {
        let mut words = initial.words(&mut self.netlist.graph);
        for (word, width) in words.iter_mut().zip(word_widths(initial.width())) {
            let value = self.netlist.graph.value(*word).ok_or("an initial value is not constant")?;
            let slot = self.netlist.add_slot(width, value & ones(width));
            *word = self.netlist.stored(slot);
        }
        Ok(Vector::of_words(words, initial.width()))
    }

    fn will_clock(&mut self, instance: usize, process: usize) {
        if self.clocked.insert((instance, process)) {
            self.pending.push((instance, process));
        }
    }

    /// Adds what a process does at the clock's edge.
    fn clock(&mut self, instance: usize, process: usize) -> Outcome<()> {
        let process = &self.linked(instance).module.processes[process];
        let mut execution = Execution::new(self, instance, Unset::Stored);
        if let Trigger::RisingEdge(clock) = &process.trigger
            && execution.holds(clock)? != Word::CLOCK
        {
            return Err("a register's clock is not that of the top".into());
        }
        execution.run(&process.body)?;
        let (values, writes) = execution.finish()?;
        writes.iter().for_each(|write| self.write(instance, write));
        for (net, next) in values {
            let (stored, graph) = (self.value(instance, net)?, &mut self.netlist.graph);
            let words = stored.words(graph).into_iter().zip(next.words(graph));
            let stores = words.map(|(stored, value)| match graph.node(stored) {
                Node::Stored(slot) => Store { place: Place::Slot(slot), value },
                _ => unreachable!("a clocked process drives registers"),
            });
            self.netlist.sinks.push(Sink { instance, is_shown: false, stores: stores.collect() });
        }
        Ok(())
    }
}
