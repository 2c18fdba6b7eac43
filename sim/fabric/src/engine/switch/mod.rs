//! The model's switch: output queues over a shared buffer. Its decisions are those of `weir_model::switch`.
//!
//! Most of the time a switch is on its [`fast_path`]: its data has one priority, it holds too little for any input to reach
//! its threshold, and no pause is in force. It then keeps no accounts and no events. Otherwise it is on its [`event_path`],
//! and does everything in order of time. The results are the same either way: of the things that happen at one instant,
//! arrivals come first, by port.

mod agents;
mod burst;
mod detours;
mod event_path;
mod fast_path;
mod routes;

use std::ops::Range;

use weir_model::switch::{Ecn, Random};
use weir_model::units::{Bytes, Time};
use weir_routing::{NodeId, Table};

use self::agents::Agents;
use self::detours::Detours;
use self::event_path::EventPath;
pub(super) use self::fast_path::Routed;
use self::routes::Routes;
use super::arrival::Arrival;
use super::fifo::Fifo;
use super::port::Port;
use super::{NEVER, Shared};
use crate::packet::CONGESTED;
use crate::{Holdings, Packet, Peak, Plan, SwitchPlan};

/// Building the accounts takes a walk through the queues, so they are kept for this many slices after the last need.
const COOLING_SLICES: u32 = 32;

pub(super) struct Switch<'a> {
    plan: &'a SwitchPlan,
    pub outputs: Outputs,
    routes: Routes<'a>,
    /// The lane of all data, if there is one and the switch may take the fast path.
    pub only_lane: Option<u8>,
    /// While it holds less than this, no input can be at its threshold.
    fast_path_limit: Bytes,
    /// The data that it held at the end of its last slice.
    held: Bytes,
    longest_frame: Bytes,
    cooling: u32,
    event_path: Option<Box<EventPath<'a>>>,
}

pub(super) struct Outputs {
    node: NodeId,
    /// The number of its port 0 across the fabric.
    first_port: u32,
    pub ports: Vec<Port>,
    marking: Vec<Marking>,
    /// No port marks up to this length.
    lowest_kmin: Bytes,
    pub peak: Peak,
    /// With any of these, or with detours, it is never on the fast path.
    agents: Agents,
    detours: Option<Detours>,
}

impl Outputs {
    /// Its ports, numbered across the fabric.
    #[inline]
    fn wires(&self) -> Range<usize> {
        self.first_port as usize..self.first_port as usize + self.ports.len()
    }
}

struct Marking(Ecn, Random);

impl Marking {
    /// Marks, or not, a data packet that leaves `left` bytes in its lane.
    #[inline]
    fn apply(&mut self, left: Bytes, packet: &mut Packet) {
        // A draw below its own threshold would let other ports' curves shift its random numbers.
        if left > self.0.kmin {
            packet.marks |= u8::from(self.0.marks(left, self.1.draw())) * CONGESTED;
        }
    }
}

impl Peak {
    /// Of ports with the same peak, the lowest counts.
    #[inline]
    pub(super) fn note(&mut self, port: usize, bytes: Bytes) {
        if bytes > self.bytes || bytes == self.bytes && port < self.port.into() {
            (self.port, self.bytes) = (port as u16, bytes);
        }
    }
}

impl<'a> Switch<'a> {
    pub(super) fn new(fabric: &'a Plan, node: NodeId, plan: &'a SwitchPlan, first_port: u32, ports: Vec<Port>) -> Self {
        let shift = plan.ports.iter().filter(|port| port.is_in_use).map(|port| port.allowance.shift).max().unwrap_or(0);
        let outputs = Outputs {
            node,
            first_port,
            ports,
            marking: plan.ports.iter().map(|port| Marking(port.ecn, port.random)).collect(),
            lowest_kmin: plan.ports.iter().map(|port| port.ecn.kmin).min().unwrap_or_default(),
            peak: Peak { node, port: 0, bytes: Bytes(0) },
            agents: Agents::new(fabric, node, plan),
            detours: Detours::new(fabric, plan),
        };
        Self {
            plan,
            only_lane: fabric.only_lane.filter(|_| outputs.agents.is_empty()),
            outputs,
            routes: Routes::new(fabric, node, plan),
            fast_path_limit: Bytes(plan.pool.size.0 / ((1 << shift) + 1)),
            held: Bytes(0),
            longest_frame: fabric.longest_frame,
            cooling: 0,
            event_path: None,
        }
    }

    /// Replaces its forwarding table. Packets that are queued keep their outputs.
    pub(super) fn load(&mut self, table: Table) {
        self.routes.load(table);
    }

    /// Asks `keep` about each queued packet and its output, and frees those that it refuses. Returns whether there were any.
    pub(super) fn retain(&mut self, now: Time, mut keep: impl FnMut(u16, &Arrival) -> bool) -> bool {
        let mut refused = Vec::new();
        for (output, port) in (0..).zip(&mut self.outputs.ports) {
            refused.extend(port.extract(|queued| !keep(output, queued)));
        }
        if let Some(event_path) = &mut self.event_path {
            refused.iter().for_each(|queued| event_path.release(&self.outputs, now, queued));
        }
        !refused.is_empty()
    }

    /// What it holds, unless it is on the fast path.
    pub(super) fn holdings(&self) -> Option<Holdings> {
        Some(self.event_path.as_ref()?.holdings(&self.outputs))
    }

    /// Does all that falls before `end`, and returns when it next has something to do.
    pub(super) fn run(&mut self, shared: &mut Shared, batch: &mut Fifo, end: Time) -> Time {
        let ports = self.outputs.wires();
        if let Some(lane) = self.only_lane {
            let coming: usize = shared.wires.wires[ports.clone()].iter().map(Fifo::len).sum();
            let may_fill = self.held.0 + coming as u64 * self.longest_frame.0 >= self.fast_path_limit.0;
            let has_pauses = || self.event_path.as_ref().is_some_and(|event_path| event_path.has_pauses(&self.outputs));
            if may_fill || shared.wires.pfc_frames[self.outputs.node.index()] > 0 || has_pauses() {
                self.cooling = COOLING_SLICES;
            } else if self.cooling > 0 {
                self.cooling -= 1;
            } else {
                let next;
                (self.event_path, (next, self.held)) =
                    (None, self.outputs.run_fast(&mut self.routes, shared, lane, end));
                return next;
            }
        }
        let next_arrival = shared.wires.gather(ports, end, batch);
        let event_path = self.event_path.get_or_insert_with(|| Box::new(EventPath::new(self.plan, &self.outputs)));
        let next = event_path.run(&mut self.outputs, &mut self.routes, shared, batch.waiting(), end);
        if let Some(lane) = self.only_lane {
            self.held = Bytes(self.outputs.ports.iter().map(|port| port.lanes[usize::from(lane)].bytes.0).sum());
        }
        next.min(next_arrival)
    }
}
