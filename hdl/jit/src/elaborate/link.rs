//! Joins modules to those that they instantiate, and finds what drives each net.

use rustc_hash::FxHashMap;

use crate::Error;
use crate::evaluate::Outcome;
use crate::syntax::{Direction, Expr, Module, NetId, Trigger};

#[derive(Clone, Copy)]
pub(super) enum Driver<'a> {
    Parent,
    /// By its place in the module, as are children.
    Process(usize),
    Child {
        child: usize,
        port: NetId,
        target: &'a Expr,
    },
}

pub(super) struct Child<'a> {
    pub module: usize,
    /// What each of its inputs is connected to.
    pub inputs: FxHashMap<NetId, &'a Expr>,
}

pub(super) struct Linked<'a> {
    pub module: &'a Module,
    /// For each net. Only a memory may have several.
    pub drivers: Vec<Vec<Driver<'a>>>,
    pub children: Vec<Child<'a>>,
}

pub(super) fn link(modules: &[Module]) -> Result<Vec<Linked<'_>>, Error> {
    let linked = |module| Linked::new(module, modules).map_err(|cause| Error::unsupported(module, cause));
    modules.iter().map(linked).collect()
}

pub(super) fn find(modules: &[Module], name: &str) -> Outcome<usize> {
    modules.iter().position(|module| module.name == name).ok_or_else(|| format!("there is no module `{name}`"))
}

impl<'a> Linked<'a> {
    fn new(module: &'a Module, modules: &[Module]) -> Outcome<Self> {
        let inputs = module.nets.iter().map(|net| net.direction == Some(Direction::Input));
        let mut drivers: Vec<_> = inputs.map(|is_input| Vec::from_iter(is_input.then_some(Driver::Parent))).collect();
        for (index, process) in module.processes.iter().enumerate() {
            process.body.for_each_target(&mut |net| {
                let is_known = matches!(drivers[net].last(), Some(Driver::Process(last)) if *last == index);
                if !is_known && !matches!(process.trigger, Trigger::Initial) {
                    drivers[net].push(Driver::Process(index));
                }
            });
        }
        let mut children = Vec::new();
        for (child, instance) in module.instances.iter().enumerate() {
            let (inner, mut inputs) = (find(modules, &instance.module)?, FxHashMap::default());
            for (name, target) in &instance.connections {
                let port = modules[inner].net(name).and_then(|port| Some((port, modules[inner].nets[port].direction?)));
                match port.ok_or_else(|| format!("`{}` has no port `{name}`", instance.module))? {
                    (port, Direction::Input) => drop(inputs.insert(port, target)),
                    (port, Direction::Output) => {
                        target.for_each_target(&mut |net| drivers[net].push(Driver::Child { child, port, target }))
                    }
                }
            }
            children.push(Child { module: inner, inputs });
        }
        let is_clocked = |driver: &Driver| matches!(driver, Driver::Process(index) if matches!(module.processes[*index].trigger, Trigger::RisingEdge(_)));
        for (net, drivers) in module.nets.iter().zip(&drivers) {
            match net.entries {
                None if drivers.len() > 1 => {
                    return Err(format!("`{}` is set in several places, if only in parts; join them in one", net.name));
                }
                Some(_) if !drivers.iter().all(is_clocked) => {
                    return Err(format!("the memory `{}` is written without a clock", net.name));
                }
                _ => {}
            }
        }
        Ok(Self { module, drivers, children })
    }
}
