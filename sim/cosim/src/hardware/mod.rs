//! Any set of hardware NICs and switches, on one clock, inside a fabric.
//!
//! ```no_run
//! # fn example(plan: &weir_fabric::Plan) -> Result<(), weir_cosim::Error> {
//! let hardware = weir_cosim::Blueprint::new(plan, weir_cosim::Backend::detect())?.build()?;
//! let (outcome, verdict) = hardware.run(weir_fabric::Fabric::new(plan), &mut std::io::stdout())?;
//! # Ok(()) }
//! ```

mod blueprint;
mod host;
mod junction;
#[cfg(test)]
mod tests;
mod wires;

pub use blueprint::Blueprint;

use std::io::Write;

use blueprint::Core;
use host::Host;
use junction::Junction;
use weir_bench::Bench;
use weir_fabric::{Boundary, Ending, External, Fabric, Holdings, Input, Outcome, Plan};
use weir_model::units::{Bytes, Cycles, Time};
use weir_routing::NodeId;
use wires::Wires;

use crate::judge::Judge;
use crate::nic::NicNode;
use crate::switch::SwitchNode;
use crate::{Error, Mismatch, Trace};

/// How much of the trace is gathered before it is written.
const TRACE_BUFFER_BYTES: usize = 1 << 16;

/// What the checks of a run found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The cycles from the reset to the end of the flows.
    pub cycles: Cycles,
    /// The values and rules that were checked.
    pub checks: u64,
    /// What stopped the run, or was wrong at its end.
    pub mismatch: Option<Mismatch>,
}

/// The instances of a [`Blueprint`], before their reset.
pub struct Hardware<'a> {
    plan: &'a Plan,
    parts: Vec<(NodeId, Core, Bench)>,
}

impl Hardware<'_> {
    /// Configures the nodes, runs `fabric` with them, and streams their decisions to `trace`. The fabric must be of the
    /// blueprint's plan. A mismatch is no error: it ends the run, and is in the verdict.
    pub fn run(self, fabric: Fabric, trace: &mut dyn Write) -> Result<(Outcome, Verdict), Error> {
        let mut run = Run {
            nodes: Vec::new(),
            places: vec![0; self.plan.topology().nodes().len()],
            wires: Wires::new(self.plan),
            cycle: Cycles(0),
            trace: Trace::default(),
            sink: trace,
            judge: Judge::new("the fabric"),
        };
        let (outcome, result) = match run.configure(self.parts) {
            Ok(()) => fabric.run_with(&mut run),
            Err(error) => (fabric.abandon(), Err(error)),
        };
        run.store_trace()?;
        let mismatch = match result.and_then(|()| run.audit(&outcome)) {
            Ok(()) => None,
            Err(Error::Mismatch(mismatch)) => Some(*mismatch),
            Err(error) => return Err(error),
        };
        let checks = run.judge.checks + run.nodes.iter().map(|(_, node)| node.checks()).sum::<u64>();
        Ok((outcome, Verdict { cycles: run.cycle, checks, mismatch }))
    }
}

/// A core, joined to the fabric.
trait Node {
    /// The number of its next cycle.
    fn cycle(&self) -> Cycles;

    fn checks(&self) -> u64;

    fn take(&mut self, input: Input, wires: &mut Wires);

    /// Runs a cycle, and gives the fabric what comes of it.
    fn step(&mut self, fabric: &mut Boundary, wires: &mut Wires, trace: &mut Trace) -> Result<(), Error>;

    /// Runs a cycle apart from the fabric, before or after the flows.
    fn idle(&mut self) -> Result<(), Error>;

    /// The packets that it has taken from links and neither passed on nor dropped.
    fn packets_in_transit(&self) -> u64;

    /// What it holds, if it is a switch.
    fn holdings(&self, _wires: &Wires) -> Option<Holdings> {
        None
    }

    /// The longest queue of data at a port, if it is a switch.
    fn longest_queue(&self, _port: u16) -> Bytes {
        Bytes(0)
    }

    /// Checks its counters. With `drain`, it first runs until it holds no frame, and every frame must be accounted for.
    fn audit(&mut self, drain: bool) -> Result<(), Error>;
}

struct Run<'a> {
    nodes: Vec<(String, Box<dyn Node>)>,
    /// For each node of the fabric that is hardware, its place in `nodes`.
    places: Vec<usize>,
    wires: Wires<'a>,
    cycle: Cycles,
    trace: Trace,
    sink: &'a mut dyn Write,
    judge: Judge,
}

impl Run<'_> {
    /// Loads every node's registers, and lets the quicker ones wait for the slowest.
    fn configure(&mut self, parts: Vec<(NodeId, Core, Bench)>) -> Result<(), Error> {
        for (id, core, bench) in parts {
            let (name, plan) = (core.name(id), self.wires.plan);
            let node: Result<Box<dyn Node>, _> = match core {
                Core::Nic(setup) => {
                    NicNode::new(bench, &name, &setup).map(|nic| Box::new(Host::new(plan, id, &name, nic)) as _)
                }
                Core::Switch(capacity, settings) => SwitchNode::new(&name, bench, &capacity, &settings)
                    .map(|switch| Box::new(Junction::new(plan, id, &name, switch)) as _),
            };
            let node = node.map_err(|error| blame(&name, error))?;
            self.cycle = self.cycle.max(node.cycle());
            self.places[id.index()] = self.nodes.len();
            self.nodes.push((name, node));
        }
        for (name, node) in &mut self.nodes {
            while node.cycle() < self.cycle {
                node.idle().map_err(|error| blame(name, error))?;
            }
        }
        self.wires.start_at(self.cycle);
        Ok(())
    }

    fn audit(&mut self, outcome: &Outcome) -> Result<(), Error> {
        let (counters, held) = (&outcome.counters, self.nodes.iter().map(|(_, node)| node.packets_in_transit()));
        let found = counters.delivered + counters.drops() + counters.in_flight + held.sum::<u64>();
        self.judge.cycle = self.cycle;
        self.judge.same("the packets delivered, dropped or on their way", counters.sent, found)?;
        // A run that was cut short may leave megabytes in a switch, which are not worth waiting for.
        let drain = outcome.ending == Ending::Completed;
        self.nodes.iter_mut().try_for_each(|(name, node)| node.audit(drain).map_err(|error| blame(name, error)))
    }

    fn store_trace(&mut self) -> Result<(), Error> {
        let stored = self.sink.write_all(self.trace.text().as_bytes());
        self.trace.clear();
        stored.map_err(Error::Trace)
    }
}

impl External for Run<'_> {
    type Error = Error;

    fn next_step(&self) -> Time {
        self.wires.time_of(self.cycle)
    }

    fn step(&mut self, fabric: &mut Boundary) -> Result<(), Error> {
        while let Some((_, id, input)) = fabric.next_input() {
            self.nodes[self.places[id.index()]].1.take(input, &mut self.wires);
        }
        for (name, node) in &mut self.nodes {
            node.step(fabric, &mut self.wires, &mut self.trace).map_err(|error| blame(name, error))?;
        }
        self.cycle.0 += 1;
        if self.trace.text().len() >= TRACE_BUFFER_BYTES { self.store_trace() } else { Ok(()) }
    }

    fn holdings(&self, switch: NodeId) -> Option<Holdings> {
        self.nodes[self.places[switch.index()]].1.holdings(&self.wires)
    }

    fn longest_queue(&self, switch: NodeId, port: u16) -> Bytes {
        self.nodes[self.places[switch.index()]].1.longest_queue(port)
    }
}

/// Makes a breach of AXI a mismatch of the node that committed it.
#[cold]
fn blame(node: &str, error: Error) -> Error {
    let Error::Bench(weir_bench::Error::Protocol { cycle, interface, fault }) = error else { return error };
    Judge { cycle: Cycles(cycle), ..Judge::new(node) }.mismatch(
        interface,
        "AXI's rules to hold",
        format!("a breach: {fault}"),
    )
}
