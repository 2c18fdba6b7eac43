//! The node interface: how something outside the fabric stands for some of its hosts' NICs and switches.

use weir_model::nic::{Doorbell, Grant, Report};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;

use super::port::Owner;
use super::{Fabric, FlowId, PortId};
use crate::{DropCause, Outcome, Packet, Peak};

/// All the external nodes of a run, which share one clock. Their settings are in the [`Plan`](crate::Plan).
///
/// An external switch forwards, marks, and sends and obeys PFC. An external NIC paces QPs, makes and obeys CNPs, obeys
/// PFC and merges what the transport has ready onto its port. The transport stays the fabric's, and sees each packet as
/// it arrives.
pub trait External {
    /// What stops the run.
    type Error;

    /// When the next step is. It never decreases, and the first is best just before
    /// [`Plan::first_start`](crate::Plan::first_start).
    fn next_step(&self) -> Time;

    /// Takes that step. The fabric has done everything up to its time.
    fn step(&mut self, fabric: &mut Boundary) -> Result<(), Self::Error>;
}

/// What the fabric has for an external node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// The last bit of a packet or PFC frame has arrived.
    Arrival {
        /// The node's port.
        port: u16,
        /// What arrived.
        packet: Packet,
    },
    /// A host's transport has more to send.
    Doorbell(Doorbell),
    /// It tells what became of granted bytes.
    Report(Report),
    /// It has a packet for the wire.
    Ready {
        /// The packet.
        packet: Packet,
        /// The grant that it answers. ACKs and NAKs have none.
        grant: Option<Grant>,
    },
}

/// The fabric, as an [`External`] sees it during a step.
///
/// # Panics
/// Its methods panic on a node that is not external, and on a port or QP that the node does not have.
pub struct Boundary<'f, 'a>(&'f mut Fabric<'a>);

impl Boundary<'_, '_> {
    /// The time of this step.
    pub fn now(&self) -> Time {
        self.0.now
    }

    /// The oldest input not yet taken, with when it happened and its node.
    #[inline]
    pub fn next_input(&mut self) -> Option<(Time, NodeId, Input)> {
        self.0.inputs.pop_front()
    }

    /// Puts a packet's first bit on a port's wire at `start`, or once the packet before it is out, and returns when its
    /// own last bit will be. `start` may lie in the past, but nothing arrives before now.
    pub fn transmit(&mut self, node: NodeId, port: u16, start: Time, packet: Packet) -> Time {
        let port = self.port(node, port);
        let packet = self.0.store.add(packet);
        self.0.launch(port, start.max(self.0.ports[port as usize].free_at), packet);
        self.0.ports[port as usize].free_at
    }

    /// Lets a host's transport send a packet. With no fetch latency its answer is among the inputs at once.
    pub fn grant(&mut self, host: NodeId, grant: Grant) {
        self.0.fetch(self.flow(host, grant.qp), grant.allowance);
    }

    /// For the results: a QP is now paced at `rate`.
    pub fn note_rate(&mut self, host: NodeId, qp: u16, rate: Rate) {
        let flow = self.flow(host, qp) as usize;
        if self.0.setup.flows[flow].from == host {
            let lowest = &mut self.0.ends[flow].outcome.lowest_rate;
            *lowest = rate.min(*lowest);
        }
    }

    /// For the results: one priority of a switch's output port has, or has had, `bytes` waiting.
    pub fn note_queue(&mut self, node: NodeId, port: u16, bytes: Bytes) {
        self.port(node, port);
        if bytes > self.0.peak.bytes {
            self.0.peak = Peak { node, port, bytes };
        }
    }

    /// For the results: an external node has dropped a packet.
    pub fn note_drop(&mut self, cause: DropCause) {
        self.0.counters.drops[cause as usize] += 1;
    }

    fn port(&self, node: NodeId, port: u16) -> PortId {
        let id = self.0.port_id(node, port);
        let is_external =
            |port: &super::Port| port.node == node && matches!(port.owner, Owner::ExternalNic | Owner::ExternalSwitch);
        assert!(self.0.ports.get(id as usize).is_some_and(is_external), "port {port} of node {node} is not external");
        id
    }

    fn flow(&self, host: NodeId, qp: u16) -> FlowId {
        self.port(host, 0);
        self.0.plan.qp_flows[host.index()][usize::from(qp)]
    }
}

impl Fabric<'_> {
    /// The outcome of a run whose external nodes failed before their first step.
    pub fn abandon(self) -> Outcome {
        self.into_outcome()
    }

    /// Runs with external nodes until the flows end. A step that fails ends the run at once, with the outcome so far.
    pub fn run_with<E: External>(mut self, external: &mut E) -> (Outcome, Result<(), E::Error>) {
        loop {
            self.advance(external.next_step().max(self.now));
            if self.ending.is_some() {
                return (self.into_outcome(), Ok(()));
            }
            if let Err(error) = external.step(&mut Boundary(&mut self)) {
                return (self.into_outcome(), Err(error));
            }
        }
    }
}
