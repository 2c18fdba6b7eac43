//! External nodes that run ahead of the fabric, each alone, for as long as nothing else can reach them.

use weir_model::nic::Grant;
use weir_model::units::{Rate, Time};
use weir_routing::NodeId;

use super::external::hand_over;
use super::fifo::Fifo;
use super::host::Connections;
use super::sorter::LONGEST_SLICE;
use super::{Boundary, Fabric, Input, Node, Shared};
use crate::Plan;

impl<'a> Boundary<'_, 'a> {
    /// The time before which external nodes, on a clock of this `period`, can take all their steps within this one and
    /// get the same results. They must transmit each packet within a period of its last bit.
    ///
    /// It is about a link's delay away, but stops short of each sample, reroute and look for deadlock, and of the end.
    pub fn horizon(&mut self, period: Time) -> Time {
        let margin = period + period;
        let limit = (self.now + self.fabric.external_delay).min(self.next_halt() + margin);
        Time(self.fabric.earliest_end(self.now, limit).0.saturating_sub(margin.0))
    }

    /// When the fabric next has something to do. External nodes that are idle need no step before that.
    pub fn next_event(&mut self) -> Time {
        self.fabric.shared.wires.agenda.next_slice().start.min(self.next_halt())
    }

    /// A step at this time or later finds the next halt done.
    fn next_halt(&mut self) -> Time {
        let first = self.fabric.shared.wires.agenda.next_slice().start;
        Time(self.fabric.next_halt(first).0.saturating_sub(1))
    }

    /// Adds to the inputs all that links deliver to external switches up to `until`, which is before the
    /// [horizon](Self::horizon), and the corrupted frames of external hosts. Each of those hosts must then be
    /// [run](Transports::run) as far.
    pub fn run_ahead(&mut self, until: Time) {
        let (fabric, end) = (&mut *self.fabric, until + Time(1));
        let external = fabric.shared.plan.setup().external.iter().map(|node| node.index());
        if fabric.faults.are_any() {
            fabric.due.extend(external.clone());
            fabric.strike(end);
            fabric.due.clear();
        }
        for index in external {
            if let Node::ExternalSwitch(ports) = &mut fabric.nodes[index] {
                let wires = fabric.first_ports[index]..fabric.first_ports[index + 1];
                hand_over(&mut fabric.shared, NodeId(index as u32), ports, wires, &mut fabric.batch, end);
            }
        }
        fabric.order_inputs();
    }

    /// The external hosts' transports, which other threads can take turns at.
    pub fn transports(&mut self) -> Transports<'_, 'a> {
        let Fabric { nodes, first_ports, shared, connections, batch, .. } = &mut *self.fabric;
        Transports { nodes, first_ports, shared, connections, batch }
    }

    /// What is transmitted and noted from here on happened at `time`, which is before the [horizon](Self::horizon).
    pub fn pass_to(&mut self, time: Time) {
        self.now = time;
    }
}

/// The transports of the external hosts, each at a time of its own. The order in which the hosts are served has no effect.
///
/// # Panics
/// Its methods panic on a node that is not an external host, and on a QP that the node does not have.
pub struct Transports<'f, 'a> {
    nodes: &'f mut [Node<'a>],
    first_ports: &'f [usize],
    shared: &'f mut Shared<'a>,
    connections: &'f mut Connections,
    batch: &'f mut Fifo,
}

impl Transports<'_, '_> {
    /// Has a host do everything up to `now`, and returns when it next has something to do, unless it gets a grant first.
    pub fn run(&mut self, host: NodeId, now: Time) -> Time {
        let ports = self.first_ports[host.index()]..self.first_ports[host.index() + 1];
        let next = self.nodes[host.index()].external_host().run(
            self.shared,
            self.connections,
            ports,
            self.batch,
            now + Time(1),
        );
        self.shared.wires.agenda.wake(host.index(), next);
        next
    }

    /// As [`Boundary::next_input`].
    #[inline]
    pub fn next_input(&mut self) -> Option<(Time, NodeId, Input)> {
        self.shared.inputs.pop_front()
    }

    /// As [`Boundary::grant`], for a host that has done everything up to `now`.
    pub fn grant(&mut self, host: NodeId, now: Time, grant: Grant) {
        self.nodes[host.index()].external_host().grant(self.shared, self.connections, now, grant);
    }

    /// A host's in-line core has taken the last [ready](Input::Ready) frame. The next, if any, is among the inputs at once.
    pub fn frame_taken(&mut self, host: NodeId, now: Time) {
        self.nodes[host.index()].external_host().frame_taken(self.shared, self.connections, now);
    }

    /// That core asks its engine to hold a QP, or to go on.
    pub fn hold(&mut self, host: NodeId, now: Time, qp: u16, is_held: bool) {
        self.nodes[host.index()].external_host().hold(self.shared, self.connections, now, qp, is_held);
    }

    /// As [`Boundary::note_rate`].
    pub fn note_rate(&mut self, host: NodeId, qp: u16, rate: Rate) {
        if let Some(qp) = &mut self.connections.qps[self.shared.plan.ends[host.index()][usize::from(qp)].index()] {
            self.shared.records.note_rate(qp.note_rate(rate), rate);
        }
    }
}

/// The shortest delay of the links by which traffic can reach these nodes, up to the longest that they may run ahead.
pub(super) fn shortest_delay(plan: &Plan, nodes: &[NodeId]) -> Time {
    let ports = nodes
        .iter()
        .flat_map(|&node| (0..).zip(plan.topology().ports(node)).filter(move |(port, _)| plan.is_in_use(node, *port)));
    ports.map(|(_, port)| port.link.delay).fold(Time(LONGEST_SLICE.0 / 2), Time::min)
}
