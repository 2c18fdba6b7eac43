//! The state of a run, as samplers and the outcome see it.

use weir_model::frame::PRIORITIES;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;

use super::port::Port;
use super::switch::Outputs;
use super::{Fabric, Node};
use crate::packet::End;
use crate::{Counters, Ending, FlowOutcome, Kind, Outcome, PortPause};

/// What keeps a QP that has work from sending at its line rate, pauses aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restraint {
    /// It is paced at less.
    Rate,
    /// Its window, or selective repeat's cap, is full.
    Window,
    /// It has lost a packet, and waits for its timer.
    Timeout,
}

/// A run that has done everything before one instant.
///
/// # Panics
/// Its methods panic on a flow, node, port or priority that the fabric does not have.
pub struct View<'f, 'a> {
    pub(super) fabric: &'f Fabric<'a>,
    pub(super) now: Time,
}

impl View<'_, '_> {
    /// That instant.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The totals so far. Packets in flight are counted only at the end.
    pub fn counters(&self) -> &Counters {
        &self.fabric.shared.records.counters
    }

    /// What has become of a flow so far.
    pub fn flow(&self, flow: usize) -> FlowOutcome {
        let Fabric { shared, connections, .. } = self.fabric;
        let outcome = shared.records.flows[flow];
        let qp = connections.qps[shared.plan.requester_of(flow).index()].as_ref();
        match qp.and_then(|qp| qp.head(shared.plan)) {
            Some((head, acked)) if head as usize == flow => FlowOutcome { acked, ..outcome },
            _ => outcome,
        }
    }

    /// The rate of the QP that sends a flow's data, from when the flow is posted until it ends.
    pub fn rate(&self, flow: usize) -> Option<Rate> {
        let Fabric { shared, connections, .. } = self.fabric;
        let FlowOutcome { start: Some(_), finish: None, failure: None, .. } = shared.records.flows[flow] else {
            return None;
        };
        connections.qps[shared.plan.source_of(flow).index()].as_ref().map(|qp| qp.throttle.rate)
    }

    /// Whether a flow has completed or failed.
    pub fn has_ended(&self, flow: usize) -> bool {
        let FlowOutcome { finish, failure, .. } = self.fabric.shared.records.flows[flow];
        finish.is_some() || failure.is_some()
    }

    /// What holds back the QP that sends a flow's data.
    pub fn restraint(&self, flow: usize) -> Option<Restraint> {
        let Fabric { shared, connections, .. } = self.fabric;
        let of = |end: End| connections.qps[end.index()].as_ref()?.restraint(self.now, &shared.records.losses);
        let (requester, source) = (shared.plan.requester_of(flow), shared.plan.source_of(flow));
        of(requester).filter(|restraint| *restraint == Restraint::Timeout).or_else(|| of(source))
    }

    /// How long a port has had any priority paused so far.
    pub fn pause_time(&self, node: NodeId, port: u16) -> Time {
        self.fabric.nodes[node.index()].port(port).pause_time(self.now)
    }

    /// The bytes of one priority that wait for a port of one of the model's switches. ACKs and CNPs that go first are
    /// not among them.
    pub fn queue(&self, node: NodeId, port: u16, priority: u8) -> Option<Bytes> {
        let lane = self.fabric.shared.plan.setup().framing.lanes(priority)[0];
        let Node::Switch(switch) = &self.fabric.nodes[node.index()] else { return None };
        Some(switch.outputs.ports[usize::from(port)].lanes[usize::from(lane)].bytes)
    }

    /// The longest queue of data at a port of a switch, or 0 at a host's. An external switch's is as of its last step.
    pub fn longest_queue(&self, node: NodeId, port: u16) -> Bytes {
        let Node::Switch(switch) = &self.fabric.nodes[node.index()] else {
            return self.fabric.external_queues.get(&(node, port)).copied().unwrap_or_default();
        };
        let lanes = switch.only_lane.map_or(0..PRIORITIES, |lane| lane.into()..usize::from(lane) + 1);
        switch.outputs.ports[usize::from(port)].lanes[lanes].iter().map(|lane| lane.bytes).max().unwrap_or_default()
    }

    /// The bytes that a port has put on the wire so far, with headers and the gaps between frames.
    pub fn sent(&self, node: NodeId, port: u16) -> Bytes {
        let Port { link, rate, .. } = self.fabric.nodes[node.index()].port(port);
        let to_go = rate.bytes_in(Time(link.free_at.0.saturating_sub(self.now.0)));
        Bytes(link.sent.saturating_sub(to_go.0))
    }

    /// Every port that has been paused, and for how long so far.
    pub fn pauses(&self) -> Vec<PortPause> {
        let pause = |(node, port): (NodeId, u16)| PortPause { node, port, time: self.pause_time(node, port) };
        self.fabric.shared.plan.topology().all_ports().map(pause).filter(|pause| pause.time > Time(0)).collect()
    }
}

impl Fabric<'_> {
    pub(super) fn into_outcome(mut self) -> Outcome {
        let (plan, view) = (self.shared.plan, View { fabric: &self, now: self.now });
        let switches = || {
            self.nodes
                .iter()
                .filter_map(|node| if let Node::Switch(switch) = node { Some(&switch.outputs) } else { None })
        };
        let lanes = switches().flat_map(|outputs| &outputs.ports).flat_map(|port| &port.lanes);
        let untaken = self.shared.inputs.iter().filter_map(|(_, node, input)| match input {
            super::Input::Arrival { packet, .. } if plan.topology().is_switch(*node) => Some(packet),
            _ => None,
        });
        let travelling = self.shared.wires.packets().chain(untaken).filter(|packet| packet.kind != Kind::Pfc);
        let in_flight = (travelling.count() + lanes.map(|lane| lane.packets.len()).sum::<usize>()) as u64;
        let peak_of = |outputs: &Outputs| {
            let mut peak = outputs.peak;
            for (index, port) in outputs.ports.iter().enumerate() {
                port.lanes[..PRIORITIES].iter().for_each(|lane| peak.note(index, lane.bytes));
            }
            peak
        };
        let peaks = switches().map(peak_of).chain(self.external_peak).filter(|peak| peak.bytes > Bytes(0));
        let (peak, pauses) = (peaks.min_by_key(|peak| std::cmp::Reverse(peak.bytes)), view.pauses());

        let sent = plan.topology().all_ports().map(|(node, port)| view.sent(node, port)).collect();
        let wire = |(node, port): (NodeId, u16)| self.nodes[node.index()].port(port).link.wire as usize;
        let control = plan.topology().all_ports().map(|exit| self.shared.wires.control[wire(exit)]).collect();

        let records = &mut self.shared.records;
        for (flow, acked) in self.connections.qps.iter().flatten().filter_map(|qp| qp.head(plan)) {
            records.flows[flow as usize].acked = acked;
        }
        let (ending, end) = self.ending.unwrap_or((Ending::Aborted, self.now));
        let counters = Counters { in_flight, ..records.counters.clone() };
        let under_way = records
            .flows
            .iter()
            .enumerate()
            .filter(|(_, flow)| flow.start.is_some() && flow.finish.is_none() && flow.failure.is_none());
        let cut_off = plan.cut_off(under_way.map(|(flow, _)| (flow, end)).chain(records.gave_up.drain(..)));
        Outcome {
            cut_off,
            needed_timeout: records.needed_timeout,
            ending,
            end,
            flows: std::mem::take(&mut records.flows),
            counters,
            peak,
            pauses,
            sent,
            control,
            deadlock: self.deadlock,
            fault_losses: self.faults.losses,
            algorithm_fault: self.shared.laws.fault(),
        }
    }
}
