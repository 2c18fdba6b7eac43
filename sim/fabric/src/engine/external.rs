//! The node interface: how something outside the fabric stands for some of its hosts' NICs and switches.

use std::ops::Range;

use weir_model::nic::{Doorbell, Grant, Report};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;

use super::arrival::{Arrival, Stamp};
use super::fifo::Fifo;
use super::port::Port;
use super::{Fabric, Holdings, Node, Shared};
use crate::{DropCause, Kind, Outcome, Packet, Peak};

/// All the external nodes of a run, which share one clock. Their settings are in the [`Plan`](crate::Plan).
///
/// An external switch forwards, marks, and sends and obeys PFC. An external NIC paces QPs, makes and obeys CNPs, obeys
/// PFC and merges what the transport has ready onto its port. The transport stays the fabric's, and sees each packet as
/// it arrives. In front of an [in-line](crate::Inline) NIC it rings no doorbell and reports only a reset, and has one packet
/// ready at a time, until that is [taken](super::Transports::frame_taken).
pub trait External {
    /// What stops the run.
    type Error;

    /// When the next step is. It never decreases, and the first is best just before
    /// [`Plan::first_start`](crate::Plan::first_start).
    fn next_step(&self) -> Time;

    /// Takes that step. The fabric has done everything up to its time.
    fn step(&mut self, fabric: &mut Boundary) -> Result<(), Self::Error>;

    /// What one of its switches holds now. A deadlock through a switch that does not say shows only as a stall.
    fn holdings(&self, _switch: NodeId) -> Option<Holdings> {
        None
    }

    /// For samplers: the longest queue of data at a port of one of its switches.
    fn longest_queue(&self, _switch: NodeId, _port: u16) -> Bytes {
        Bytes(0)
    }
}

/// What the fabric has for an external node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// The last bit of a packet or PFC frame has arrived.
    #[non_exhaustive]
    Arrival {
        /// The node's port.
        port: u16,
        /// What arrived.
        packet: Packet,
    },
    /// The last bit of a packet has arrived, with a bad FCS. The fabric has counted it as dropped, and a host's
    /// transport does not see it.
    #[non_exhaustive]
    Corrupted {
        /// The node's port.
        port: u16,
        /// What was sent.
        packet: Packet,
    },
    /// A switch is to load [its table](crate::Plan::table_at) of this time.
    Reroute(Time),
    /// A host's transport has more to send.
    Doorbell(Doorbell),
    /// It tells what became of granted bytes.
    Report(Report),
    /// It has a packet for the wire.
    #[non_exhaustive]
    Ready {
        /// The packet.
        packet: Packet,
        /// The grant that it answers. ACKs and NAKs have none, nor has any packet for an in-line core.
        grant: Option<Grant>,
    },
}

/// The fabric, as an [`External`] sees it during a step.
///
/// # Panics
/// Sending and granting panic on a node that is not external, and all methods on a QP that the node does not have.
pub struct Boundary<'f, 'a> {
    pub(super) fabric: &'f mut Fabric<'a>,
    pub(super) now: Time,
}

impl Boundary<'_, '_> {
    /// The time of this step.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The next input, with when it happened and its node. Each node's come in order of time.
    #[inline]
    pub fn next_input(&mut self) -> Option<(Time, NodeId, Input)> {
        self.fabric.shared.inputs.pop_front()
    }

    /// Puts a packet's first bit on a port's wire at `start`, or once the packet before it is out, and returns when its
    /// own last bit will be. `start` may lie in the past, but nothing arrives before now.
    pub fn transmit(&mut self, node: NodeId, port: u16, start: Time, packet: Packet) -> Time {
        let Fabric { nodes, shared, .. } = &mut *self.fabric;
        let link = match &mut nodes[node.index()] {
            Node::ExternalSwitch(ports) => &mut ports[usize::from(port)].link,
            Node::Host(host) if host.is_external => {
                let counters = &mut shared.records.counters;
                counters.sent += u64::from(packet.kind != Kind::Pfc);
                counters.cnps_sent += u64::from(packet.kind == Kind::Cnp);
                counters.counts_sent += u64::from(packet.kind == Kind::Count);
                counters.naks_sent += u64::from(packet.kind == Kind::Nak);
                &mut host.port_mut(port).link
            }
            _ => panic!("node {node} is not external"),
        };
        if packet.kind == Kind::Pfc {
            shared.records.count_pfc(packet.pause());
            shared.wires.announce_pfc(link);
        }
        let arrival = link.occupy(start.max(link.free_at), packet.len);
        shared.wires.deliver(link, Arrival { stamp: arrival.max(Stamp::new(self.now, arrival.port())), packet });
        link.free_at
    }

    /// Lets a host's transport send a packet. With no fetch latency its answer is among the inputs at once.
    pub fn grant(&mut self, host: NodeId, grant: Grant) {
        let now = self.now;
        self.transports().grant(host, now, grant);
    }

    /// For the results: a QP is now paced at `rate`.
    pub fn note_rate(&mut self, host: NodeId, qp: u16, rate: Rate) {
        self.transports().note_rate(host, qp, rate);
    }

    /// For the results: slow restart has lowered a QP's rate.
    pub fn note_slow_restart(&mut self) {
        self.fabric.shared.records.counters.slow_restarts += 1;
    }

    /// For the results: an in-line core has sent a frame because it had waited for `hold_limit`.
    pub fn note_held_too_long(&mut self) {
        self.fabric.shared.records.counters.held_too_long += 1;
    }

    /// For the results: one priority of a switch's output port has, or has had, `bytes` waiting.
    pub fn note_queue(&mut self, node: NodeId, port: u16, bytes: Bytes) {
        if self.fabric.external_peak.is_none_or(|peak| bytes > peak.bytes) {
            self.fabric.external_peak = Some(Peak { node, port, bytes });
        }
    }

    /// For the results: an external switch has made a notice. It then counts as sent.
    pub fn note_notice(&mut self) {
        self.fabric.shared.records.count_notice();
    }

    /// For the results: an external switch has deflected a message.
    pub fn note_deflection(&mut self) {
        self.fabric.shared.records.counters.deflections += 1;
    }

    /// For the results: an external NIC has taken a mark for its own congestion, and sent no CNP.
    pub fn note_withheld_mark(&mut self) {
        self.fabric.shared.records.counters.marks_withheld += 1;
    }

    /// For the results: one more for one of the algorithms' own counters.
    pub fn note_count(&mut self, counter: &'static str) {
        self.fabric.shared.records.counters.algorithms.add(counter, 1);
    }

    /// For the results: an external node has dropped a packet.
    pub fn note_drop(&mut self, cause: DropCause) {
        self.fabric.shared.records.counters.drops[cause as usize] += 1;
        self.fabric.shared.records.losses.note(None, self.now);
    }
}

/// Passes what reaches an external switch before `end` on to it, and returns when the next packet comes. Its pauses are
/// followed here too, for the results.
pub(super) fn hand_over(
    shared: &mut Shared,
    node: NodeId,
    ports: &mut [Port],
    wires: Range<usize>,
    batch: &mut Fifo,
    end: Time,
) -> Time {
    let next = shared.wires.gather(wires, end, batch);
    for &Arrival { stamp, packet } in batch.waiting() {
        let (now, port) = (stamp.time(), stamp.port());
        if packet.kind == Kind::Pfc {
            shared.records.obey(now, node, port, &mut ports[usize::from(port)], packet.pause());
        }
        shared.inputs.push_back((now, node, Input::Arrival { port, packet }));
    }
    next
}

impl Fabric<'_> {
    /// The outcome of a run whose external nodes failed before their first step.
    pub fn abandon(self) -> Outcome {
        self.into_outcome()
    }

    /// Runs with external nodes until the flows end. A step that fails ends the run at once, with the outcome so far.
    pub fn run_with<E: External>(mut self, external: &mut E) -> (Outcome, Result<(), E::Error>) {
        let plan = self.shared.plan;
        let switches = plan.setup().external.iter().copied().filter(|&node| plan.topology().is_switch(node));
        loop {
            let now = external.next_step();
            if self.watch.is_due(now + Time(1)) {
                self.external_holdings =
                    switches.clone().filter_map(|node| Some((node, external.holdings(node)?))).collect();
            }
            if self.next_sample() <= now + Time(1) {
                let ports = switches
                    .clone()
                    .flat_map(|node| (0..plan.topology().ports(node).len() as u16).map(move |port| (node, port)));
                self.external_queues =
                    ports.map(|(node, port)| ((node, port), external.longest_queue(node, port))).collect();
            }
            self.advance(now + Time(1));
            self.order_inputs();
            if self.ending.is_some() {
                return (self.into_outcome(), Ok(()));
            }
            let mut boundary = Boundary { fabric: &mut self, now };
            if let Err(error) = external.step(&mut boundary) {
                self.now = boundary.now;
                self.tell_observers();
                return (self.into_outcome(), Err(error));
            }
        }
    }
}
