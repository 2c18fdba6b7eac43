//! The algorithms' agents at a host's ports.

use weir_model::nic::ReportKind;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;
use weir_setup::algorithm::{AnyAlgorithm, Data, NicPort, Received, ReceiverAgent};

use super::{Context, Timer};
use crate::packet::End;
use crate::{Control, Kind, Packet, Plan};

/// The fewest responses of a READ that is announced.
const ANNOUNCED_PACKETS: u32 = 32;

pub(super) struct Agent {
    port: u16,
    control: Control,
    pub hooks: Box<dyn ReceiverAgent>,
}

/// All of a host's, by port.
pub(super) fn at(plan: &Plan, node: NodeId) -> Vec<Agent> {
    let ports = (0..).take(plan.topology().ports(node).len());
    let agent = |port, (control, algorithm): (Control, &AnyAlgorithm)| {
        Some(Agent { port, control, hooks: plan.at_site(node, port, control, |site| algorithm.receiver_agent(site))? })
    };
    ports.flat_map(|port| plan.algorithms().filter_map(move |algorithm| agent(port, algorithm))).collect()
}

impl Context<'_, '_> {
    /// Shows the agents of a port a packet that has arrived there.
    #[inline(never)]
    pub(super) fn tell_agents(&mut self, port: u16, packet: &Packet) {
        let Packet { to, opcode, psn, len, kind, detail, .. } = *packet;
        let (plan, is_marked) = (self.plan, packet.is_marked());
        self.host.last_port = port;
        self.call_port(port, |agent, port| {
            let data = || {
                let (is_own, length) = (plan.is_under(to, agent.control), if opcode.has_reth() { detail } else { 0 });
                Data { qp: plan.qp_index(to), is_own, opcode, psn, is_marked, length }
            };
            let frame = Received { len: Bytes(len.into()), data: (kind == Kind::Data).then(data) };
            agent.hooks.on_frame(&frame, port);
        });
    }

    /// Whether the mark on the packet that has just reached `end` is to draw no CNP.
    pub(super) fn withholds_mark(&self, end: End) -> bool {
        let mut agents = self.host.agents.iter().filter(|agent| agent.port == self.host.last_port);
        agents.any(|agent| agent.hooks.withholds_mark(self.plan.qp_index(end)))
    }

    /// A packet of `flow` has just arrived. The first of an announced incast names all of its flows.
    #[inline]
    pub(super) fn look_ahead(&mut self, flow: u32) {
        if !self.rest.announced.is_empty()
            && let Some(label) = self.plan.setup().flows[flow as usize].announced
        {
            for flow in self.rest.announced.remove(&(self.host.node, label)).unwrap_or_default() {
                self.expect(self.plan.source_of(flow as usize).peer(), self.host.last_port);
            }
        }
    }

    /// A QP with nothing outstanding asks for `bytes` of a READ. No window holds the responses back, so if they are many
    /// they are announced.
    #[cold]
    pub(super) fn announce_read(&mut self, flow: usize, bytes: u32) {
        let plan = self.plan;
        if bytes / plan.setup().mtu >= ANNOUNCED_PACKETS
            && let Some((node, port)) = plan.path(flow).last()
        {
            self.expect_responses(plan.requester_of(flow), plan.topology().ports(node)[usize::from(port)].peer_port);
        }
    }

    /// Announces the responses that are about to reach a requester at a port, if its algorithm hears of those.
    pub(super) fn expect_responses(&mut self, end: End, at: u16) {
        if self
            .plan
            .setup()
            .algorithm(self.plan.first_flow(end).control)
            .is_some_and(|it| it.traits.hears_announcements)
        {
            self.expect(end, at);
        }
    }

    /// Tells the NIC that data for `end` is about to arrive at a port.
    fn expect(&mut self, end: End, at: u16) {
        if self.host.is_external {
            self.report_outside(end, ReportKind::Expect, 0);
        }
        let qp = self.plan.qp_index(end);
        self.call_port(at, |agent, port| agent.hooks.on_announcement(qp, port));
    }

    /// Calls a hook of each agent at a port.
    #[inline]
    fn call_port(&mut self, at: u16, hook: impl Fn(&mut Agent, &mut NicPort)) {
        for index in 0..self.host.agents.len() {
            if self.host.agents[index].port == at {
                self.call_agent(index, &hook);
            }
        }
    }

    /// Calls a hook, and does what that asks for.
    #[inline]
    pub(super) fn call_agent(&mut self, index: usize, hook: impl FnOnce(&mut Agent, &mut NicPort)) {
        let (now, counters) = (self.host.now, &mut self.shared.records.counters);
        let mut port = NicPort { now, counts: &mut self.host.counts, timer: None, counters: &mut counters.algorithms };
        hook(&mut self.host.agents[index], &mut port);
        if let Some(due) = port.timer {
            self.host.set_timer(due.max(now + Time(1)), Timer::Agent(index as u16));
        }
        for place in 0..self.host.counts.len() {
            let (qp, count) = self.host.counts[place];
            let is_own = |end: &&End| self.plan.is_under(**end, self.host.agents[index].control);
            let Some(&end) = self.plan.ends[self.host.node.index()].get(qp as usize).filter(is_own) else { continue };
            self.shared.records.counters.counts_sent += 1;
            self.nic_control(self.plan.exit(end), Packet::of_count(end.peer(), count));
        }
        self.host.counts.clear();
    }
}
