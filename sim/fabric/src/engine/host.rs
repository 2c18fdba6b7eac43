//! Hosts: the transport of each flow, over a NIC that is either the model's or external.
//!
//! The two speak only through doorbells, grants, reports and ready packets.

use rand::Rng;
use weir_model::frame::Opcode;
use weir_model::nic::{Doorbell, Grant, Report, ReportKind};
use weir_model::units::{Psn, Time};
use weir_routing::NodeId;

use super::nic::Pacing;
use super::port::Owner;
use super::{Action, Fabric, FlowId, Input, NEVER, PortId};
use crate::packet::ECHO;
use crate::transport::{Reply, Requester, Responder};
use crate::{Control, FlowOutcome, Framing, Kind, Packet};

/// The port by which one end of a flow sends.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub port: PortId,
    is_external: bool,
}

/// Both ends of a flow.
pub(super) struct Ends {
    requester: Requester,
    responder: Responder,
    pub sender: Exit,
    pub receiver: Exit,
    /// When the sender times out, if it waits for an ACK then.
    deadline: Time,
    is_timer_running: bool,
    /// When the last grant's data is fetched.
    fetched_at: Time,
    pub outcome: FlowOutcome,
}

impl Ends {
    pub fn outcome(&self) -> FlowOutcome {
        FlowOutcome { acked: self.requester.acked(), ..self.outcome }
    }
}

impl Fabric<'_> {
    pub(super) fn add_flow(&mut self, id: FlowId) {
        let (setup, flow) = (self.setup, &self.setup.flows[id as usize]);
        let exit = |host: NodeId, peer: NodeId, packet: Packet| {
            let ports = self.plan.tables().next_hops(&setup.topology, host, peer);
            let port = setup.framing.choose(ports, &packet, host.0).expect("the plan has found a path");
            let port = self.port_id(host, port);
            Exit { port, is_external: matches!(self.ports[port as usize].owner, Owner::ExternalNic) }
        };
        let sender = exit(flow.from, flow.to, self.plan.packet(id, Kind::Data, Opcode::WRITE_ONLY, 0));
        let receiver = exit(flow.to, flow.from, self.plan.packet(id, Kind::Ack, Opcode::ACKNOWLEDGE, 0));
        let rate = if let Control::Fixed(rate) = flow.control { rate } else { self.ports[sender.port as usize].rate };
        self.pacing.push(Pacing::new(flow, setup.mtu, rate));
        self.ends.push(Ends {
            requester: Requester::new(flow.size, setup.mtu, setup.initial_psn),
            responder: Responder::new(setup.initial_psn),
            sender,
            receiver,
            deadline: NEVER,
            is_timer_running: false,
            fetched_at: Time(0),
            outcome: FlowOutcome { lowest_rate: rate, ..FlowOutcome::default() },
        });
    }

    /// Rings the NIC for each message that there is room for.
    #[inline]
    pub(super) fn post(&mut self, flow: FlowId) {
        while let Some(bytes) = self.ends[flow as usize].requester.post() {
            let sender = self.ends[flow as usize].sender;
            let doorbell = Doorbell::new(self.qp(flow), bytes);
            if sender.is_external {
                self.tell(sender, Input::Doorbell(doorbell));
            } else {
                self.nic_doorbell(flow, doorbell);
            }
        }
    }

    /// Takes a grant.
    pub(super) fn fetch(&mut self, flow: FlowId, allowance: u32) {
        let (least, most) = self.setup.fetch_latency.clone().into_inner();
        if most == Time(0) {
            return self.fetched(flow, allowance);
        }
        let ends = &mut self.ends[flow as usize];
        ends.fetched_at = ends.fetched_at.max(self.now + Time(self.random.random_range(least.0..=most.0)));
        self.calendar.push(ends.fetched_at, Action::Fetched.with(flow, allowance));
    }

    pub(super) fn fetched(&mut self, flow: FlowId, allowance: u32) {
        let (packet, sender) = (self.answer(flow, allowance), self.ends[flow as usize].sender);
        match packet {
            _ if !sender.is_external => self.nic_fetched(flow, allowance, packet),
            Some(packet) => {
                self.tell(sender, Input::Ready { packet, grant: Some(Grant::new(self.qp(flow), allowance)) })
            }
            None => {}
        }
    }

    /// Answers a grant with a packet, and reports what that leaves of it. The packet is chosen only now, so that a
    /// rewind during the fetch sends nothing stale.
    #[inline]
    pub(super) fn answer(&mut self, flow: FlowId, allowance: u32) -> Option<Packet> {
        let ends = &mut self.ends[flow as usize];
        if !ends.requester.is_waiting() {
            ends.deadline = self.now + self.setup.timeout;
        }
        let Some(segment) = ends.requester.send(allowance) else {
            self.report(flow, ReportKind::Cancel, allowance);
            return None;
        };
        ends.outcome.retransmissions += u64::from(segment.is_retransmission);
        if !std::mem::replace(&mut ends.is_timer_running, true) {
            self.calendar.push(ends.deadline, Action::Timeout.on(flow));
        }
        self.report(flow, ReportKind::Unused, segment.unused);
        let packet = self.plan.packet(flow, Kind::Data, segment.opcode, segment.payload);
        Some(Packet { psn: segment.psn, detail: segment.message_len, ..packet })
    }

    /// Takes a packet that has reached its host.
    #[inline]
    pub(super) fn receive(&mut self, packet: &Packet) {
        self.counters.delivered += 1;
        let flow = packet.flow;
        if packet.kind == Kind::Data {
            return self.respond(packet);
        }
        if packet.kind == Kind::Cnp || packet.marks & ECHO != 0 {
            let ends = &mut self.ends[flow as usize];
            ends.outcome.cnps += 1;
            if !ends.sender.is_external && ends.outcome.finish.is_none() {
                self.nic_cnp(flow);
            }
        }
        match packet.kind {
            Kind::Ack => self.acknowledged(flow, packet.psn.advanced(1), false),
            Kind::Nak => self.acknowledged(flow, packet.psn, true),
            _ => {}
        }
    }

    #[inline]
    fn respond(&mut self, data: &Packet) {
        let flow = data.flow;
        let ends = &mut self.ends[flow as usize];
        let (reply, receiver) = (ends.responder.receive(data.opcode, data.psn), ends.receiver);
        let messages = ends.responder.messages();
        ends.outcome.marks += u64::from(data.is_marked());
        self.counters.data_packets += 1;
        self.counters.out_of_order += u64::from(!matches!(reply, Reply::Ack(_)));
        let echoes = self.setup.framing == Framing::Ns3;
        if data.is_marked() && !echoes && !receiver.is_external {
            self.notify(flow, true);
        }
        let (kind, psn) = match reply {
            Reply::Ack(psn) => (Kind::Ack, psn),
            Reply::Nak(psn) => (Kind::Nak, psn),
            Reply::Silence => return,
        };
        let marks = if echoes && data.is_marked() { ECHO } else { 0 };
        let packet = Packet { psn, detail: messages, marks, ..self.plan.packet(flow, kind, Opcode::ACKNOWLEDGE, 0) };
        if receiver.is_external {
            self.tell(receiver, Input::Ready { packet, grant: None });
        } else {
            self.nic_control(receiver.port, packet);
        }
    }

    #[inline]
    fn acknowledged(&mut self, flow: FlowId, expected: Psn, is_nak: bool) {
        let ends = &mut self.ends[flow as usize];
        let Some(acked) = ends.requester.acknowledge(expected) else { return };
        let rewound = if is_nak { ends.requester.rewind() } else { 0 };
        if acked > 0 {
            ends.deadline = self.now + self.setup.timeout;
            self.last_progress = self.now;
            if ends.requester.is_done() {
                ends.outcome.finish = Some(self.now);
                self.active -= 1;
                self.end_if_complete();
            }
        }
        self.report(flow, ReportKind::Acked, acked);
        self.report(flow, ReportKind::Rewind, rewound);
        self.post(flow);
    }

    pub(super) fn check_timeout(&mut self, flow: FlowId) {
        let ends = &mut self.ends[flow as usize];
        ends.is_timer_running = ends.requester.is_waiting() && ends.deadline > self.now;
        if ends.is_timer_running {
            self.calendar.push(ends.deadline, Action::Timeout.on(flow));
        } else if ends.requester.is_waiting() {
            ends.outcome.timeouts += 1;
            let bytes = ends.requester.rewind();
            self.report(flow, ReportKind::Timeout, bytes);
        }
    }

    #[inline]
    fn report(&mut self, flow: FlowId, kind: ReportKind, bytes: u32) {
        if bytes == 0 {
            return;
        }
        let (sender, report) = (self.ends[flow as usize].sender, Report::new(self.qp(flow), kind, bytes));
        if sender.is_external {
            self.tell(sender, Input::Report(report));
        } else {
            self.nic_report(flow, report);
        }
    }

    /// The index of the sender's QP. Only external NICs read it, and theirs fit 16 bits.
    fn qp(&self, flow: FlowId) -> u16 {
        self.plan.connections[flow as usize].qps[0] as u16
    }

    fn tell(&mut self, exit: Exit, input: Input) {
        self.inputs.push_back((self.now, self.ports[exit.port as usize].node, input));
    }
}
