//! One node on its way through a slice, alone.
//!
//! An idle node falls behind, and catches up only when it has something to do. So which cycles it skips does not depend
//! on how time is sliced.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use weir_fabric::{Input, Plan, Transports};
use weir_model::units::{Cycles, Time};
use weir_routing::NodeId;

use super::node::{ForTransport, Node, Output, blame};
use super::threads::lock;
use super::wires::{Origin, Wires};
use crate::{Error, Trace};

const NEVER: Cycles = Cycles(u64::MAX);

/// A cycle in which a node did something, and where its lines and its outputs are.
pub(super) struct Entry {
    pub cycle: Cycles,
    pub lines: Range<usize>,
    pub outputs: Range<usize>,
}

pub(super) struct Runner<'a> {
    pub id: NodeId,
    pub name: String,
    pub node: Box<dyn Node>,
    pub wires: Wires<'a>,
    /// What it has done in this slice, and the error that stopped it.
    pub entries: Vec<Entry>,
    pub trace: Trace,
    pub outputs: Vec<Output>,
    pub failure: Option<(Cycles, Error)>,
    /// In order of the cycle in which each is due.
    inputs: VecDeque<(Cycles, Input)>,
    skips: bool,
    /// Without an input, it does nothing before this cycle.
    wake: Cycles,
    /// The next cycle before which its transport has something to do.
    transport_due: Cycles,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        origin: Origin,
        id: NodeId,
        name: String,
        node: Box<dyn Node>,
        skips: bool,
    ) -> Self {
        Self {
            id,
            name,
            wake: node.cycle(),
            node,
            wires: Wires::new(plan, origin),
            entries: Vec::new(),
            trace: Trace::part(),
            outputs: Vec::new(),
            failure: None,
            inputs: VecDeque::new(),
            skips,
            transport_due: NEVER,
        }
    }

    /// Queues what happened at `time`, for no cycle before `earliest`. A corrupted frame is announced out of turn.
    pub(super) fn expect(&mut self, time: Time, input: Input, earliest: Cycles) {
        let cycle = self.wires.origin.cycle_at(time).max(earliest);
        self.inputs.insert(self.inputs.partition_point(|(due, _)| *due <= cycle), (cycle, input));
    }

    /// The next cycle in which the core may do something, as far as it knows.
    pub(super) fn next_cycle(&self) -> Cycles {
        self.inputs.front().map_or(self.wake, |(due, _)| self.wake.min(*due))
    }

    pub(super) fn run(&mut self, slice: Range<Cycles>, transports: &Mutex<Transports>) {
        self.entries.clear();
        self.trace.clear();
        self.outputs.clear();
        if !self.wires.plan.topology().is_switch(self.id) {
            self.transport_due = slice.start;
        }
        while self.failure.is_none() {
            let cycle = self.next_cycle().min(self.transport_due);
            if cycle >= slice.end {
                break;
            } else if cycle == self.transport_due {
                self.run_transport(cycle, &mut lock(transports));
            } else if let Err(error) = self.skip_towards(cycle).and_then(|()| self.step(transports)) {
                self.failure = Some((self.node.cycle() - Cycles(1), blame(&self.name, error)));
            }
        }
    }

    /// Runs apart from the fabric up to `cycle`.
    pub(super) fn idle_to(&mut self, cycle: Cycles) -> Result<(), Error> {
        loop {
            self.skip_towards(cycle)?;
            if self.node.cycle() >= cycle {
                self.wake = self.node.cycle();
                return Ok(());
            }
            self.node.idle()?;
            self.note_wake();
        }
    }

    fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error> {
        if self.wake.min(cycle) > self.node.cycle() { self.node.skip_towards(cycle) } else { Ok(()) }
    }

    fn note_wake(&mut self) {
        self.wake = if self.skips { self.node.idle_until() } else { self.node.cycle() };
    }

    fn step(&mut self, transports: &Mutex<Transports>) -> Result<(), Error> {
        let (cycle, lines, outputs) = (self.node.cycle(), self.trace.text().len(), self.outputs.len());
        while let Some(&(_, input)) = self.inputs.front().filter(|(due, _)| *due <= cycle) {
            self.inputs.pop_front();
            self.node.take(input, &mut self.wires);
        }
        let stepped = self.node.step(&mut self.wires, &mut self.trace, &mut self.outputs);
        let (lines, outputs) = (lines..self.trace.text().len(), outputs..self.outputs.len());
        if !lines.is_empty() || !outputs.is_empty() {
            self.entries.push(Entry { cycle, lines, outputs });
        }
        let ForTransport { grant, rate, is_taken, hold } = stepped?;
        if grant.is_some() || rate.is_some() || is_taken || hold.is_some() {
            let (transports, now) = (&mut *lock(transports), self.wires.origin.time_of(cycle));
            grant.inspect(|grant| transports.grant(self.id, now, *grant));
            hold.inspect(|hold| transports.hold(self.id, now, hold.qp, hold.is_long));
            if is_taken {
                transports.frame_taken(self.id, now);
            }
            rate.inspect(|(qp, rate)| transports.note_rate(self.id, *qp, *rate));
            self.listen(transports);
            self.transport_due = self.node.cycle();
        }
        self.note_wake();
        Ok(())
    }

    fn run_transport(&mut self, cycle: Cycles, transports: &mut Transports) {
        let origin = self.wires.origin;
        self.transport_due = origin.cycle_at(transports.run(self.id, origin.time_of(cycle)));
        self.listen(transports);
    }

    /// Takes what its transport has just said.
    fn listen(&mut self, transports: &mut Transports) {
        while let Some((time, _, input)) = transports.next_input() {
            self.expect(time, input, self.node.cycle());
        }
    }
}
