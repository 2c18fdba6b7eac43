//! The transport where requests arrive, and the NIC's notification point.

use weir_law::AnyLaw;
use weir_model::frame::Opcode;
use weir_model::nic::{ReportKind, Tick};
use weir_model::units::{Bytes, Psn, Time};

use super::source::Source;
use super::{Context, Input, Qp, Qps, Timer};
use crate::algorithm::{Delivery, FeedbackHandle, Traits};
use crate::packet::{ECHO, End};
use crate::transport::{ACK_BYTES, Receipt, Responder, Responses};
use crate::{Framing, Kind, Packet, Plan, Recovery};

/// A connection's responder, and the ACK that it is holding back.
pub(super) struct Receiver {
    pub responder: Responder,
    /// Its ACKs keep their places among READs' responses, on their priority.
    carries_reads: bool,
    nic: u16,
    lane: u8,
    ack_len: u16,
    /// How many packets the ACK is for, and what it carries for them.
    held: u32,
    feedback: FeedbackHandle,
    marks: u8,
    due: Time,
}

impl Receiver {
    pub(super) fn new(plan: &Plan, end: End) -> Self {
        let (framing, flow) = (plan.setup().framing, plan.first_flow(end));
        let (header, carries_reads) = (plan.header(flow.control), plan.first_read(end).is_some());
        Self {
            responder: Responder::new(plan, end),
            carries_reads,
            nic: plan.exit(end),
            lane: framing.lanes(flow.priority)[usize::from(!carries_reads)],
            ack_len: framing.frame_len(Opcode::ACKNOWLEDGE, 0, header),
            held: 0,
            feedback: FeedbackHandle::NONE,
            marks: 0,
            due: Time(0),
        }
    }

    pub(super) fn messages(&self) -> u32 {
        self.responder.messages()
    }
}

impl Context<'_, '_> {
    #[inline(always)]
    pub(super) fn take_request(&mut self, qps: &mut Qps, packet: &Packet) {
        let (end, now, setup) = (packet.to, self.host.now, self.plan.setup());
        let receiver = &mut self.rest.receivers[end.connection()];
        let (receipt, flow) =
            (receiver.responder.receive(self.plan, packet.opcode, packet.psn), receiver.responder.flow());
        self.shared.records.counters.data_packets += u64::from(packet.opcode != Opcode::READ_REQUEST);
        if let Some(law) = self.shared.laws.of_feedback(packet.feedback) {
            let delivery = Delivery::new(now, Bytes(packet.payload.into()), packet.is_marked());
            law.on_receive(end.connection(), &delivery, packet.feedback);
            self.shared.laws.discard(std::mem::replace(&mut receiver.feedback, packet.feedback));
        }
        let has_gap = self.rest.early.get(end.index()).is_some_and(|early| !early.is_empty());
        let is_held = receipt == Receipt::Part && receiver.held + 1 < setup.ack_every && !has_gap;
        if packet.is_marked() {
            self.take_mark(end, flow);
        }
        self.look_ahead(flow);
        match receipt {
            Receipt::Part | Receipt::Whole { .. } => self.shared.records.note_delivered(now, packet),
            Receipt::Duplicate => self.shared.records.counters.duplicates += 1,
            Receipt::Read(_) if has_gap => self.respond(qps, packet, &receipt),
            Receipt::Read(_) | Receipt::Reread(_) => return self.respond(qps, packet, &receipt),
            Receipt::AfterGap { packet: number, is_first } => {
                return self.take_early_request(qps, packet, number, is_first);
            }
        }
        if receipt == (Receipt::Whole { ends_flow: true }) {
            self.release_followers(flow);
        }
        if is_held {
            self.hold_ack(end);
        } else if has_gap {
            self.close_gap(qps, end);
        } else {
            self.acknowledge(qps, end, Kind::Ack, None);
        }
    }

    /// Sends an ACK or a NAK for all that has come in order, which may name one more packet that has `arrived`.
    #[inline(always)]
    pub(super) fn acknowledge(&mut self, qps: &mut Qps, end: End, kind: Kind, arrived: Option<Psn>) {
        let receiver = &mut self.rest.receivers[end.connection()];
        let psn = receiver.responder.expected(self.plan).advanced(if kind == Kind::Ack { u32::MAX } else { 0 });
        let (feedback, marks) =
            (std::mem::replace(&mut receiver.feedback, FeedbackHandle::NONE), std::mem::take(&mut receiver.marks));
        receiver.held = 0;
        let packet = Packet::new(kind, end.peer(), Opcode::ACKNOWLEDGE, receiver.ack_len);
        let (packet, nic, carries_reads) = (
            Packet {
                psn,
                detail: arrived.map_or(receiver.messages(), Psn::value),
                feedback,
                marks,
                lane: receiver.lane,
                ..packet
            },
            receiver.nic,
            receiver.carries_reads,
        );
        if !self.host.is_external {
            self.shared.records.counters.naks_sent += u64::from(kind == Kind::Nak);
            self.shared.records.counters.cnps_sent += u64::from(marks == ECHO);
        }
        if carries_reads {
            self.queue_ack(qps, end, packet);
        } else if self.host.is_direct {
            self.nic_control(nic, packet);
        } else if self.host.engines.is_empty() {
            self.tell(Input::Ready { packet, grant: None });
        } else {
            self.offer_ack(nic, packet);
        }
    }

    #[cold]
    fn queue_ack(&mut self, qps: &mut Qps, end: End, ack: Packet) {
        let qp = self.responding(qps, end);
        if let Source::Responses(responses) = &mut qp.source
            && responses.queue(ack)
        {
            self.ring(qp, ACK_BYTES);
        }
    }

    /// What sends the responses of a connection that carries READs.
    fn responding<'q>(&mut self, qps: &'q mut Qps, end: End) -> &'q mut Qp {
        let plan = self.plan;
        qps[end.index()].get_or_insert_with(|| {
            let flow = plan.first_read(end).expect("the connection carries a READ");
            self.open(end, flow, Source::Responses(Responses::new(plan, end)))
        })
    }

    fn hold_ack(&mut self, end: End) {
        let receiver = &mut self.rest.receivers[end.connection()];
        receiver.held += 1;
        if receiver.held == 1 {
            receiver.due = self.host.now + self.plan.setup().ack_delay;
            self.host.set_timer(receiver.due, Timer::Ack(end));
        }
    }

    pub(super) fn check_held_ack(&mut self, qps: &mut Qps, end: End) {
        let receiver = &self.rest.receivers[end.connection()];
        if receiver.held > 0 && receiver.due == self.host.now {
            self.acknowledge(qps, end, Kind::Ack, None);
        }
    }

    /// Gives the NIC the data that a READ asks for.
    #[cold]
    pub(super) fn respond(&mut self, qps: &mut Qps, request: &Packet, receipt: &Receipt) {
        let (plan, end, qp) = (self.plan, request.to, self.responding(qps, request.to));
        match (receipt, &mut qp.source) {
            (&Receipt::Read(bytes), Source::Responses(responses)) => {
                responses.asked = self.rest.receivers[end.connection()].responder.packets();
                self.ring(qp, bytes);
            }
            (&Receipt::Reread(packet), Source::Responses(responses)) => {
                self.shared.records.counters.duplicates += 1;
                let bytes = match plan.setup().recovery {
                    Recovery::GoBackN => responses.rewind(plan, packet),
                    _ => responses.repeat(plan, packet, request.detail),
                };
                self.report(qp, ReportKind::Rewind, bytes);
            }
            _ => unreachable!("only READs draw responses, and only at a responder"),
        }
    }

    /// A marked packet of `flow` has reached `end`.
    #[inline(never)]
    pub(super) fn take_mark(&mut self, end: End, flow: u32) {
        self.shared.records.flows[flow as usize].marks += 1;
        if self.withholds_mark(end) {
            self.shared.records.counters.marks_withheld += 1;
        } else if !self.host.is_external {
            self.signal_congestion(end, flow);
        }
    }

    pub(super) fn signal_congestion(&mut self, end: End, flow: u32) {
        let setup = self.plan.setup();
        // A core that sends CNPs for one algorithm does so under every law.
        let draws_cnps = |traits: Traits| traits.hears_cnps || (traits.law.is_some() && self.plan.hears_cnps());
        if setup.algorithm(setup.flows[flow as usize].control).is_some_and(|it| !draws_cnps(it.traits)) {
            return;
        }
        // ns-3 has no READ, and so no ACK that could echo a response's mark.
        if setup.framing == Framing::Ns3 && end.side() == 1 {
            self.rest.receivers[end.connection()].marks = ECHO;
        } else {
            self.notify(end, true);
        }
    }

    /// Sends the CNP that a mark draws, now or when the quiet time ends.
    pub(super) fn notify(&mut self, end: End, marked: bool) {
        let (setup, spacing) = (self.plan.setup(), &mut self.rest.spacings[end.index()]);
        let was_owed = spacing.due().is_some();
        let law = setup.algorithm(self.plan.first_flow(end).control).and_then(|algorithm| algorithm.traits.law);
        let settings = setup.notification.for_qp(law.is_some_and(AnyLaw::wants_each_mark));
        if spacing.apply(&settings, Tick::at(self.host.now), marked, true) {
            self.shared.records.counters.cnps_sent += 1;
            self.nic_control(
                self.plan.exit(end),
                Packet::new(Kind::Cnp, end.peer(), Opcode::CNP, setup.framing.frame_len(Opcode::CNP, 0, 0)),
            );
        } else if let (false, Some(due)) = (was_owed, spacing.due()) {
            self.host.set_timer(due.time(), Timer::Cnp(end));
        }
    }
}
