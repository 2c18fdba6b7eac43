//! Faults at work. Before a node runs a slice, they take packets off its wires, so nodes know nothing of them.
//!
//! A node takes all that arrives within its slice, so each packet is judged once, and each wire's in order. With a
//! random source for each wire, the results do not depend on how time is sliced.

use std::collections::{BTreeMap, BTreeSet};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_model::frame::Pfc;
use weir_model::units::Time;
use weir_routing::NodeId;

use super::arrival::Arrival;
use super::wires::Transmitter;
use super::{Fabric, Input, NEVER, Node, Shared};
use crate::packet::End;
use crate::{ChosenLoss, DropCause, Fault, Kind, Outage, Packet, Plan, Victim};

const FCS_BYTES: u16 = 4;

#[derive(Default)]
pub(super) struct Faults {
    /// For each node, the faulty wires that lead to it, by port. Empty if the run has no faults.
    wires: Vec<BTreeMap<u16, FaultyWire>>,
    /// For each fault, the packets that it has taken.
    pub losses: Vec<u64>,
    /// Those that are still to come.
    pub reroutes: BTreeSet<Time>,
    /// Whether external nodes' inputs have been added out of order.
    has_shown_corruption: bool,
}

struct FaultyWire {
    sender: Transmitter,
    random: Pcg32,
    /// Its faults other than chosen losses, outages first.
    faults: Vec<usize>,
    /// By the end that they go to, the packets among which some are chosen.
    streams: BTreeMap<End, Stream>,
}

/// The packets that one end of a connection sends.
#[derive(Default)]
struct Stream {
    /// The last one's place in the connection, which unlike its sequence number does not wrap.
    place: u64,
    cnps: u64,
    /// A fault, and the kind and place of its packet.
    chosen: Vec<(usize, Kind, u64)>,
}

impl Faults {
    pub(super) fn new(plan: &Plan) -> Self {
        let (setup, topology) = (plan.setup(), plan.topology());
        if setup.faults.is_empty() {
            return Self::default();
        }
        let wires = topology.nodes().map(|_| BTreeMap::new()).collect();
        let mut all =
            Self { wires, losses: vec![0; setup.faults.len()], reroutes: plan.reroutes().collect(), ..Self::default() };
        let mut faults: Vec<_> = setup.faults.iter().enumerate().collect();
        faults.sort_by_key(|(_, fault)| !matches!(fault, Fault::Outage(_)));
        for (index, fault) in faults {
            if let Fault::Chosen(chosen) = fault {
                all.choose(plan, index, chosen);
            }
            for (node, port) in fault.links().into_iter().flat_map(|links| links.receivers(topology)) {
                all.wire(plan, node, port).faults.push(index);
            }
        }
        all
    }

    fn wire(&mut self, plan: &Plan, node: NodeId, port: u16) -> &mut FaultyWire {
        let setup = plan.setup();
        self.wires[node.index()].entry(port).or_insert_with(|| FaultyWire {
            // A link is the same in both directions, and only its timing is read.
            sender: Transmitter::new(&setup.topology.ports(node)[usize::from(port)], setup.framing, 0),
            random: Pcg32::seed_from_u64(!setup.seed.rotate_left(32) ^ u64::from(node.0) << 16 ^ u64::from(port)),
            faults: Vec::new(),
            streams: BTreeMap::new(),
        })
    }

    fn choose(&mut self, plan: &Plan, index: usize, &ChosenLoss { flow, victim, packet, .. }: &ChosenLoss) {
        let (requester, source) = (plan.requester_of(flow), plan.source_of(flow));
        let (from, kind) = match victim {
            Victim::Data => (source, Kind::Data),
            Victim::Request => (requester, Kind::Data),
            Victim::Ack => (requester.peer(), Kind::Ack),
            Victim::Nak => (requester.peer(), Kind::Nak),
            Victim::Cnp => (source.peer(), Kind::Cnp),
        };
        let place = if kind == Kind::Cnp { packet } else { plan.packets_before(flow) + packet };
        let host = plan.first_flow(from).hosts()[from.side()];
        let port = plan.topology().ports(host)[usize::from(plan.exit(from))];
        let wire = self.wire(plan, port.peer, port.peer_port);
        wire.streams.entry(from.peer()).or_default().chosen.push((index, kind, place));
    }

    #[inline]
    pub(super) fn are_any(&self) -> bool {
        !self.wires.is_empty()
    }

    #[inline]
    pub(super) fn next_reroute(&self) -> Time {
        self.reroutes.first().copied().unwrap_or(NEVER)
    }
}

impl FaultyWire {
    /// Why a frame does not arrive intact, if it does not.
    fn strikes(&mut self, plan: &Plan, &Arrival { stamp, packet }: &Arrival, losses: &mut [u64]) -> Option<DropCause> {
        let is_pfc = packet.kind == Kind::Pfc;
        let is_in_sequence = !matches!(packet.kind, Kind::Pfc | Kind::Notice | Kind::Count);
        if is_in_sequence && self.streams.get_mut(&packet.to).is_some_and(|stream| stream.takes(plan, &packet, losses))
        {
            return Some(DropCause::Chosen);
        }
        let (index, cause) = self.faults.iter().find_map(|&index| {
            let (strikes, cause) = match &plan.setup().faults[index] {
                Fault::Outage(outage) => {
                    let start = Time(stamp.time().0.saturating_sub(self.sender.latency(packet.len).0));
                    (outage.overlaps(start, stamp.time()), DropCause::LinkDown)
                }
                Fault::Loss(loss) => {
                    (loss.kinds.contains(&packet.kind) && self.random.random_bool(loss.probability), DropCause::Lost)
                }
                Fault::Corruption(corruption) => {
                    let bits = 8.0 * f64::from(packet.len + FCS_BYTES);
                    let chance = -libm::expm1(bits * libm::log1p(-corruption.bit_error_rate));
                    (!is_pfc && self.random.random_bool(chance), DropCause::Corrupted)
                }
                Fault::Chosen(_) => return None,
            };
            strikes.then_some((index, cause))
        })?;
        losses[index] += u64::from(!is_pfc);
        Some(cause)
    }
}

impl Stream {
    /// Whether the next packet is one of the chosen.
    fn takes(&mut self, plan: &Plan, packet: &Packet, losses: &mut [u64]) -> bool {
        if packet.kind == Kind::Cnp {
            self.cnps += 1;
        } else {
            let last = plan.setup().initial_psn.advanced(self.place as u32);
            self.place = self.place.wrapping_add_signed(packet.psn.since(last).into());
        }
        let mut is_taken = false;
        for &(index, kind, place) in self.chosen.iter().filter(|(_, kind, _)| *kind == packet.kind) {
            let Fault::Chosen(chosen) = &plan.setup().faults[index] else { continue };
            let fits = if kind == Kind::Cnp { self.cnps > place } else { self.place == place };
            if fits && losses[index] < u64::from(chosen.times) {
                (losses[index], is_taken) = (losses[index] + 1, true);
            }
        }
        is_taken
    }
}

impl Fabric<'_> {
    /// Takes what is lost before `end` off the wires of the nodes that are due.
    #[inline(never)]
    pub(super) fn strike(&mut self, end: Time) {
        let Shared { plan, wires, laws, records, inputs, .. } = &mut self.shared;
        let Faults { wires: faulty, losses, has_shown_corruption, .. } = &mut self.faults;
        for &node in &self.due {
            laws.enter(node);
            let is_external = match &self.nodes[node] {
                Node::Host(host) => host.is_external,
                other => matches!(other, Node::ExternalSwitch(_)),
            };
            for (&port, wire) in &mut faulty[node] {
                wires.wires[self.first_ports[node] + usize::from(port)].retain_before(end, |arrival| {
                    let Some(cause) = wire.strikes(plan, arrival, losses) else { return true };
                    let Arrival { stamp, packet } = *arrival;
                    if packet.kind == Kind::Pfc {
                        wires.pfc_frames[node] -= 1;
                    } else {
                        records.drop(laws, arrival, cause);
                    }
                    if cause == DropCause::Corrupted && is_external {
                        inputs.push_back((stamp.time(), NodeId(node as u32), Input::Corrupted { port, packet }));
                        *has_shown_corruption = true;
                    }
                    false
                });
            }
        }
    }

    /// Moves corrupted frames to their places among the inputs that their slices added after them.
    pub(super) fn order_inputs(&mut self) {
        if std::mem::take(&mut self.faults.has_shown_corruption) {
            self.shared.inputs.make_contiguous().sort_by_key(|(time, ..)| *time);
        }
    }

    /// Whether a pause of this port may run out, because an outage has taken a renewal or will within `horizon`.
    pub(super) fn pause_may_lapse(&self, node: NodeId, port: u16, horizon: Time) -> bool {
        let Some(wire) = self.faults.wires.get(node.index()).and_then(|wires| wires.get(&port)) else { return false };
        let link = self.shared.plan.topology().ports(node)[usize::from(port)].link;
        let since = Time(self.now.0.saturating_sub((Pfc::duration(u16::MAX, link.rate) + link.delay).0));
        let until = Time(self.now.0.saturating_add(horizon.0));
        let mut faults = wire.faults.iter().map(|&index| &self.shared.plan.setup().faults[index]);
        faults.any(|fault| matches!(fault, Fault::Outage(outage) if outage.overlaps(since, until)))
    }

    /// The last time, past or future, at which a link that has gone down by now is up again or routed anew.
    pub(super) fn last_repair(&self) -> Time {
        let begun = self.shared.plan.outages().map(|(_, outage)| outage).filter(|outage| outage.down <= self.now);
        begun.flat_map(Outage::repairs).max().unwrap_or_default()
    }
}
