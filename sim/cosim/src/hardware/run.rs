//! The hardware nodes of a run, a slice at a time.
//!
//! A slice is the delay of the shortest link that carries traffic to or from a hardware node, less two cycles: at least one
//! cycle, and at most 8 us. It ends early at a sample, a reroute or a look for deadlock, and just before a reply or a timeout
//! that may end the last flow, so that no node runs past the end. Threads take the nodes with the most ports first. They also
//! prepare the sizes of core, load the registers and read the counters at the end.

use std::cmp::Reverse;
use std::io::Write;
use std::ops::Range;
use std::sync::Mutex;

use weir_fabric::{Boundary, Ending, External, Holdings, Outcome, Plan};
use weir_model::units::{Bytes, Cycles, Time};
use weir_routing::NodeId;

use super::Part;
use super::config::Core;
use super::host::Host;
use super::node::{Node, Output, blame};
use super::runner::Runner;
use super::switch_adapter::SwitchAdapter;
use super::threads::Threads;
use super::wires::Origin;
use crate::checker::Checker;
use crate::nic::NicNode;
use crate::switch::SwitchNode;
use crate::{Error, Trace};

/// How much of the trace is gathered before it is written.
const TRACE_BUFFER_BYTES: usize = 1 << 16;

/// A thread takes longer to wake than a node to run fewer cycles.
const SHORTEST_SHARED_SLICE: u64 = 16;

pub(super) struct Run<'a> {
    plan: &'a Plan,
    /// Those with the most ports first, so that no thread begins one when the others are nearly done.
    runners: Vec<Runner<'a>>,
    /// For each node of the fabric that is hardware, its place in `runners`, and its place in the trace.
    places: Vec<(usize, usize)>,
    threads: Threads,
    origin: Origin,
    /// The first of the next slice.
    pub cycle: Cycles,
    text: String,
    sink: &'a mut dyn Write,
    checker: Checker,
}

impl<'a> Run<'a> {
    pub(super) fn new(plan: &'a Plan, threads: Threads, sink: &'a mut dyn Write) -> Self {
        Self {
            plan,
            runners: Vec::new(),
            places: vec![(0, 0); plan.topology().nodes().len()],
            threads,
            origin: Origin::new(plan, Cycles(0)),
            cycle: Cycles(0),
            text: Trace::default().text().into(),
            sink,
            checker: Checker::new("the fabric"),
        }
    }

    /// Loads every node's registers, and lets the quicker ones wait for the slowest.
    pub(super) fn configure(&mut self, parts: Vec<Part>, skips: bool) -> Result<(), Error> {
        let (plan, mut parts) = (self.plan, Vec::from_iter(parts.into_iter().enumerate()));
        parts.sort_by_key(|(_, (id, ..))| Reverse(plan.topology().ports(*id).len()));
        parts.iter().enumerate().for_each(|(place, (rank, (id, ..)))| self.places[id.index()] = (place, *rank));
        let nodes = self.threads.map(parts, |(_, part)| configure(plan, part));
        let nodes = nodes.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.cycle = nodes.iter().map(|(.., node)| node.cycle()).max().unwrap_or_default();
        self.origin = Origin::new(plan, self.cycle);
        self.runners =
            nodes.into_iter().map(|(id, name, node)| Runner::new(plan, self.origin, id, name, node, skips)).collect();
        self.with_each_node(|_| Ok(()))
    }

    pub(super) fn audit(&mut self, outcome: &Outcome) -> Result<(), Error> {
        let (counters, held) = (&outcome.counters, self.runners.iter().map(|runner| runner.node.packets_in_transit()));
        let found = counters.delivered + counters.drops() + counters.in_flight + held.sum::<u64>();
        self.checker.cycle = self.cycle;
        self.checker.same("the packets delivered, dropped or on their way", counters.sent, found)?;
        // A run that was cut short may leave megabytes in a switch, which are not worth waiting for.
        let drain = outcome.ending == Ending::Completed;
        self.with_each_node(|node| node.audit(drain))
    }

    /// Brings each node to the present and has it do `work`. The error is that of the first in the trace's order.
    fn with_each_node(&mut self, work: impl Fn(&mut dyn Node) -> Result<(), Error> + Sync) -> Result<(), Error> {
        let (cycle, places) = (self.cycle, &self.places);
        let errors = self.threads.map(self.runners.iter_mut().collect(), |runner| {
            let error = runner.idle_to(cycle).and_then(|()| work(&mut *runner.node)).err()?;
            Some((places[runner.id.index()].1, blame(&runner.name, error)))
        });
        errors.into_iter().flatten().min_by_key(|(rank, _)| *rank).map_or(Ok(()), |(_, error)| Err(error))
    }

    pub(super) fn checks(&self) -> u64 {
        self.checker.checks + self.runners.iter().map(|runner| runner.node.checks()).sum::<u64>()
    }

    /// Completes the waves.
    pub(super) fn finish(self) -> Result<(), Error> {
        self.runners.into_iter().try_for_each(|runner| Ok(runner.node.into_bench().finish()?))
    }

    pub(super) fn store_trace(&mut self) -> Result<(), Error> {
        let stored = self.sink.write_all(self.text.as_bytes());
        self.text.clear();
        stored.map_err(Error::Trace)
    }

    fn runner(&self, id: NodeId) -> &Runner<'a> {
        &self.runners[self.places[id.index()].0]
    }

    fn run_slice(&mut self, slice: Range<Cycles>, fabric: &mut Boundary) {
        let length = slice.end.0 - slice.start.0;
        if length > 1 {
            fabric.run_ahead(self.origin.time_of(Cycles(slice.end.0 - 1)));
        }
        while let Some((time, id, input)) = fabric.next_input() {
            self.runners[self.places[id.index()].0].expect(time, input, slice.start);
        }
        let busy = self.runners.iter().filter(|runner| runner.next_cycle() < slice.end);
        let threads = if length < SHORTEST_SHARED_SLICE { 1 } else { busy.count() };
        let transports = Mutex::new(fabric.transports());
        self.threads.for_each(threads, self.runners.iter_mut(), |runner| runner.run(slice.clone(), &transports));
    }

    /// Gives the fabric and the trace what the nodes did, in order of cycle and then of node, up to the first failure.
    fn merge(&mut self, fabric: &mut Boundary) -> Result<(), Error> {
        let rank = |runner: &Runner| self.places[runner.id.index()].1;
        let failures =
            self.runners.iter_mut().filter_map(|it| it.failure.take().map(|(at, why)| ((at, rank(it)), why)));
        let failure = failures.min_by_key(|(place, _)| *place);
        let entries =
            self.runners.iter().flat_map(|it| it.entries.iter().map(move |entry| ((entry.cycle, rank(it)), it, entry)));
        let mut entries: Vec<_> =
            entries.filter(|(place, ..)| failure.as_ref().is_none_or(|(last, _)| place <= last)).collect();
        entries.sort_unstable_by_key(|(place, ..)| *place);
        for (_, runner, entry) in entries {
            self.text += &runner.trace.text()[entry.lines.clone()];
            fabric.pass_to(self.origin.time_of(entry.cycle));
            runner.outputs[entry.outputs.clone()]
                .iter()
                .for_each(|output| tell(fabric, self.origin, runner.id, *output));
        }
        let Some(((cycle, _), error)) = failure else { return Ok(()) };
        // A node that was catching up can fail in the past.
        self.cycle = self.cycle.max(cycle);
        fabric.pass_to(self.origin.time_of(self.cycle));
        Err(error)
    }
}

impl External for Run<'_> {
    type Error = Error;

    fn next_step(&self) -> Time {
        self.origin.time_of(self.cycle)
    }

    fn step(&mut self, fabric: &mut Boundary) -> Result<(), Error> {
        let horizon = fabric.horizon(Cycles(1).time() + Time(1));
        let end = self.origin.cycle_at(horizon).max(self.cycle + Cycles(1));
        self.run_slice(self.cycle..end, fabric);
        self.merge(fabric)?;
        let next =
            self.runners.iter().map(Runner::next_cycle).fold(self.origin.cycle_at(fabric.next_event()), Cycles::min);
        self.cycle = next.max(end);
        if self.text.len() >= TRACE_BUFFER_BYTES { self.store_trace() } else { Ok(()) }
    }

    fn holdings(&self, switch: NodeId) -> Option<Holdings> {
        let Runner { node, wires, .. } = self.runner(switch);
        node.holdings(wires)
    }

    fn longest_queue(&self, switch: NodeId, port: u16) -> Bytes {
        self.runner(switch).node.longest_queue(port)
    }
}

fn configure(plan: &Plan, (id, core, bench): Part) -> Result<(NodeId, String, Box<dyn Node>), Error> {
    let name = core.name(id);
    let node: Result<Box<dyn Node>, _> = match core {
        Core::Nic(setup) => {
            NicNode::new(bench, &name, &setup).map(|nic| Box::new(Host::new(plan, id, &name, nic)) as _)
        }
        Core::Switch(capacity, settings) => SwitchNode::new(&name, bench, &capacity, &settings)
            .map(|switch| Box::new(SwitchAdapter::new(plan, id, &name, switch)) as _),
    };
    let node = node.map_err(|error| blame(&name, error))?;
    Ok((id, name, node))
}

fn tell(fabric: &mut Boundary, origin: Origin, node: NodeId, output: Output) {
    match output {
        Output::Sent { port, start, packet } => _ = fabric.transmit(node, port, origin.time_of(start), packet),
        Output::Queue { port, peak } => fabric.note_queue(node, port, peak),
        Output::Drop(cause) => fabric.note_drop(cause),
        Output::Notice => fabric.note_notice(),
        Output::Deflection => fabric.note_deflection(),
        Output::SlowRestart => fabric.note_slow_restart(),
        Output::WithheldMark => fabric.note_withheld_mark(),
        Output::Fallback => fabric.note_count("fallbacks"),
        Output::HeldTooLong => fabric.note_held_too_long(),
    }
}
