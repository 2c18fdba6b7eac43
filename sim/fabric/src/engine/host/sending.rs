//! The transport where data is sent: posting, answering grants, and taking ACKs and responses.

use rand::Rng;
use weir_model::frame::Opcode;
use weir_model::nic::{Doorbell, Grant, Report, ReportKind};
use weir_model::units::{Bytes, Psn, Time};

use super::retransmit_timer::RetransmitTimer;
use super::source::Source;
use super::{Context, Input, NEVER, Qp, Qps, Timer};
use crate::algorithm::{Ack, FeedbackHandle, Sent};
use crate::packet::{ECHO, End, TOKEN};
use crate::transport::{ACK_BYTES, News, Refusal, Requester, Response};
use crate::{Kind, Packet, Plan};

impl Qp {
    /// Its oldest flow that is not complete, and how much of that is acknowledged.
    pub(crate) fn head(&self, plan: &Plan) -> Option<(u32, Bytes)> {
        if let Source::Requests(requester, _) = &self.source { Some(requester.head(plan)) } else { None }
    }

    /// The flow and the number of the last packet posted, unless the peer is known to have it, and the earliest time at
    /// which the QP can run out of retries.
    pub(crate) fn last_unconfirmed(&self, plan: &Plan, now: Time) -> Option<(u32, Psn, Time)> {
        let Source::Requests(requester, timer) = &self.source else { return None };
        let (flow, psn) = requester.last_unconfirmed(plan)?;
        Some((flow, psn, if requester.is_waiting() { timer.since } else { now } + timer.full))
    }
}

impl Context<'_, '_> {
    pub(super) fn start_flow(&mut self, qps: &mut Qps) {
        let flows = &self.plan.setup().flows;
        let Some(flow) = self.host.starts.pop() else { return };
        if let Some(&next) = self.host.starts.last() {
            self.host.set_timer(flows[next as usize].start, Timer::Start);
        }
        self.shared.records.note_due(&flows[flow as usize], self.host.now);
        self.release(qps, flow);
    }

    /// One of the things that a flow waits for has happened.
    pub(super) fn release(&mut self, qps: &mut Qps, flow: u32) {
        self.rest.waits[flow as usize] -= 1;
        if self.rest.waits[flow as usize] == 0 && self.shared.records.flows[flow as usize].failure.is_none() {
            let (plan, end) = (self.plan, self.plan.requester_of(flow as usize));
            let is_awaited = !plan.setup().flows[flow as usize].background;
            let source = || Source::Requests(Requester::new(plan, end), RetransmitTimer::new(plan, end, is_awaited));
            let qp = qps[end.index()].get_or_insert_with(|| self.open(end, plan.flows_of(end)[0], source()));
            while let Source::Requests(requester, _) = &mut qp.source
                && let Some(flow) = requester.accept(plan, |flow| self.rest.waits[flow as usize] == 0)
            {
                self.shared.records.note_posted(plan, flow, self.host.now);
            }
            self.post(qp);
        }
    }

    /// Releases the flows that this host posts once `done` is complete here.
    pub(super) fn release_followers(&mut self, done: u32) {
        let followers = &self.rest.followers;
        let first = followers.partition_point(|(flow, _)| *flow < done);
        for &(_, follower) in followers[first..].iter().take_while(|(flow, _)| *flow == done) {
            if self.plan.setup().flows[follower as usize].hosts()[0] == self.host.node {
                self.host.set_timer(self.host.now, Timer::Release(follower));
            }
        }
    }

    /// Rings the NIC for each message that is ready and that there is room for.
    pub(super) fn post(&mut self, qp: &mut Qp) {
        while let Source::Requests(requester, _) = &mut qp.source
            && let Some(bytes) = requester.post(self.plan)
        {
            self.ring(qp, bytes);
        }
    }

    pub(super) fn ring(&mut self, qp: &mut Qp, bytes: u32) {
        let mut doorbell = Doorbell::new(self.index_on_nic(qp.end), bytes);
        doorbell.response = qp.end.side() == 1;
        if self.host.is_direct {
            self.nic_doorbell(qp, doorbell);
        } else if qp.backlog.is_some() {
            self.ring_engine(qp, doorbell);
        } else {
            self.tell(Input::Doorbell(doorbell));
        }
    }

    #[inline(always)]
    pub(super) fn report(&mut self, qp: &mut Qp, kind: ReportKind, bytes: u32) {
        if bytes == 0 {
            return;
        }
        if !self.host.is_direct {
            return self.report_indirectly(qp, kind, bytes);
        }
        let mut report = Report::new(0, kind, bytes);
        report.response = qp.end.side() == 1;
        self.nic_report(qp, report);
    }

    #[cold]
    fn report_indirectly(&mut self, qp: &mut Qp, kind: ReportKind, bytes: u32) {
        let report = self.report_of(qp.end, kind, bytes);
        if qp.backlog.is_some() {
            self.report_to_engine(qp, report);
        } else {
            self.tell(Input::Report(report));
        }
    }

    #[cold]
    pub(super) fn report_outside(&mut self, end: End, kind: ReportKind, bytes: u32) {
        self.tell(Input::Report(self.report_of(end, kind, bytes)));
    }

    fn report_of(&self, end: End, kind: ReportKind, bytes: u32) -> Report {
        let mut report = Report::new(self.index_on_nic(end), kind, bytes);
        report.response = end.side() == 1;
        report
    }

    /// Takes a grant. Its QP may have failed since.
    pub(super) fn fetch(&mut self, qp: Option<&mut Qp>, end: End, allowance: u32) {
        let (least, most) = self.plan.setup().fetch_latency.clone().into_inner();
        match qp {
            Some(qp) if most > Time(0) => {
                qp.fetched_at =
                    qp.fetched_at.max(self.host.now + Time(self.host.random.random_range(least.0..=most.0)));
                self.host.grants += 1;
                self.host.set_timer(qp.fetched_at, Timer::Fetched(self.host.grants, end, allowance));
            }
            qp => self.fetched(qp, end, allowance),
        }
    }

    pub(super) fn fetched(&mut self, qp: Option<&mut Qp>, end: End, allowance: u32) {
        let (is_void, packet) = (qp.is_none(), qp.and_then(|qp| self.answer(qp, allowance, true)));
        if !self.host.is_external {
            self.nic_fetched(end, allowance, packet);
        } else if is_void {
            self.report_outside(end, ReportKind::Void, allowance);
        } else if let Some(packet) = packet {
            let mut grant = Grant::new(self.index_on_nic(end), allowance);
            grant.response = end.side() == 1;
            self.tell(Input::Ready { packet, grant: Some(grant) });
        }
    }

    /// Answers a grant with a packet, and reports what that leaves of it. The packet is chosen only now, so that a
    /// rewind during the fetch sends nothing stale. Unless it `is_paced`, an in-line core is yet to hold it.
    #[inline(always)]
    pub(super) fn answer(&mut self, qp: &mut Qp, allowance: u32, is_paced: bool) -> Option<Packet> {
        let (now, setup) = (self.host.now, self.plan.setup());
        let mut was_idle = false;
        let segment = match &mut qp.source {
            Source::Requests(requester, timer) => {
                was_idle = !requester.is_waiting();
                if was_idle {
                    timer.since = now;
                    timer.review(requester, now);
                }
                if timer.timer_at == NEVER {
                    timer.arm(self.host, qp.end);
                }
                requester.send(self.plan, allowance)
            }
            Source::Responses(responses) => match responses.next_ack() {
                None => responses.send(self.plan, allowance),
                ack => {
                    let unused = allowance - ACK_BYTES + std::mem::take(&mut qp.scraps);
                    self.report(qp, ReportKind::Unused, unused);
                    return ack;
                }
            },
        };
        let Ok(segment) = segment.map_err(|refusal| self.refuse(qp, allowance, refusal)) else { return None };
        if segment.flow != qp.flow || qp.lowest_rate > qp.throttle.rate {
            qp.flow = segment.flow;
            self.note_rate(qp);
        }
        if segment.is_retransmission {
            self.shared.records.counters.retransmissions += 1;
            self.shared.records.flows[segment.flow as usize].retransmissions += 1;
        } else if is_paced && was_idle && segment.opcode == Opcode::READ_REQUEST {
            self.announce_read(segment.flow as usize, segment.detail);
        }
        let unused = allowance - segment.bytes() + std::mem::take(&mut qp.scraps);
        self.report(qp, ReportKind::Unused, unused);
        let feedback = if is_paced { self.consult_on_send(qp, segment.payload.into()) } else { FeedbackHandle::NONE };
        let packet = Packet::new(
            Kind::Data,
            qp.end.peer(),
            segment.opcode,
            setup.framing.frame_len(segment.opcode, segment.payload, qp.header),
        );
        #[cfg(test)]
        let packet = Packet { origin: (segment.flow, segment.offset), ..packet };
        let marks = if segment.has_tokens { setup.deflection.tokens * TOKEN } else { 0 };
        Some(Packet {
            psn: segment.psn,
            marks,
            detail: segment.detail,
            feedback,
            payload: segment.payload,
            lane: qp.lane,
            ..packet
        })
    }

    /// Tells the QP's algorithm of a data packet, and returns what that is to carry.
    #[inline(always)]
    pub(super) fn consult_on_send(&mut self, qp: &mut Qp, bytes: u32) -> FeedbackHandle {
        let (sent, mut feedback) = (Sent::new(self.host.now, Bytes(bytes.into())), FeedbackHandle::NONE);
        self.consult(qp, |law, sender, throttle| {
            let is_changed;
            (feedback, is_changed) = law.on_send(sender, &sent, throttle);
            is_changed
        });
        feedback
    }

    /// Answers a grant without a packet.
    #[cold]
    fn refuse(&mut self, qp: &mut Qp, allowance: u32, refusal: Refusal) {
        let scraps = std::mem::take(&mut qp.scraps);
        if refusal == Refusal::Needless {
            self.report(qp, ReportKind::Void, allowance);
            self.report(qp, ReportKind::Acked, allowance + scraps);
        } else if qp.fetched_at > self.host.now && scraps + allowance < self.plan.setup().mtu {
            // Given back one by one, small grants would be granted again one by one, and never add up to the packet.
            self.report(qp, ReportKind::Void, allowance);
            qp.scraps = scraps + allowance;
        } else {
            self.report(qp, ReportKind::Unused, scraps);
            self.report(qp, ReportKind::Cancel, allowance);
        }
    }

    /// Takes anything but a request: an ACK, a NAK, a CNP, a notice, a count or a READ's response.
    #[inline(always)]
    pub(super) fn take_reply(&mut self, place: &mut Option<Box<Qp>>, packet: &Packet) {
        if (packet.kind != Kind::Ack) | (packet.marks != 0) {
            self.take_signals(place.as_deref_mut(), packet);
        }
        let (plan, now) = (self.plan, self.host.now);
        let Some(qp) = place.as_deref_mut() else { return self.shared.laws.discard(packet.feedback) };
        let is_signal = matches!(packet.kind, Kind::Cnp | Kind::Notice | Kind::Count);
        let (Source::Requests(requester, timer), false) = (&mut qp.source, is_signal) else { return };
        let (before, expected) = (requester.progress().0, packet.psn.advanced((packet.kind == Kind::Ack).into()));
        let Some(mut bytes) = requester.acknowledge(plan, expected, |flow| self.complete(flow)) else {
            return self.shared.laws.discard(packet.feedback);
        };
        let (news, mut goes_back) = (requester.acknowledge_selectively(plan, packet), packet.kind == Kind::Nak);
        if packet.kind == Kind::Data {
            match requester.take_response(plan, packet.psn, |flow| self.complete(flow)) {
                Response::Next(requests) => {
                    bytes += requests;
                    self.shared.records.note_delivered(now, packet);
                    self.deliver_responses(requester, packet.to);
                }
                Response::Stale => {}
                Response::AfterGap { packet: number, is_first } => {
                    self.take_early_response(requester, packet, number, is_first);
                    goes_back = is_first;
                }
            }
        }
        let (acked, sent) = requester.progress();
        let rewound;
        (bytes, rewound) = match news {
            Some(News { arrived, lost, is_progress }) => {
                if is_progress {
                    timer.restart(self.host, qp.end);
                }
                (arrived, lost)
            }
            None => (bytes, if goes_back { requester.rewind(plan) } else { 0 }),
        };
        if rewound > 0 {
            let counters = &mut self.shared.records.counters;
            *if packet.kind == Kind::Nak { &mut counters.naks_obeyed } else { &mut counters.implied_naks } += 1;
        }
        if acked > before {
            (timer.since, timer.retries) = (now, 0);
            if timer.is_awaited {
                self.shared.records.last_progress = self.shared.records.last_progress.max(now);
            }
        }
        let (may_post, is_done) = (requester.may_post(), requester.is_done());
        if packet.feedback != FeedbackHandle::NONE {
            let sent = qp.held.as_ref().map_or(sent, |held| held.sent(plan, acked));
            self.consult(qp, |law, sender, throttle| {
                law.on_ack(sender, &Ack::new(now, acked, sent), packet.feedback, throttle)
            });
        }
        self.report(qp, ReportKind::Acked, bytes);
        self.report(qp, ReportKind::Rewind, rewound);
        if may_post {
            self.post(qp);
        } else if is_done && qp.held.as_ref().is_none_or(|held| held.is_empty()) {
            self.close(qp);
            *place = None;
        }
    }

    /// The congestion that a reply shows: it is or echoes a notification, or is a response that was marked.
    #[inline(never)]
    fn take_signals(&mut self, qp: Option<&mut Qp>, packet: &Packet) {
        let last_flow = || *self.plan.flows_of(packet.to).last().expect("a connection has a flow");
        if packet.kind == Kind::Data {
            let flow = qp.and_then(|qp| qp.head(self.plan)).map_or_else(last_flow, |(flow, _)| flow);
            self.shared.records.counters.data_packets += 1;
            if packet.is_marked() {
                self.take_mark(packet.to, flow);
            }
            self.look_ahead(flow);
        } else if packet.kind == Kind::Count {
            match qp {
                Some(qp) => self.consult(qp, |law, sender, throttle| law.on_count(sender, packet.count(), throttle)),
                None if self.shared.records.flows[last_flow() as usize].finish.is_some() => {}
                None => _ = self.rest.counts.insert(packet.to, packet.count()),
            }
        } else if packet.kind == Kind::Notice {
            qp.into_iter().for_each(|qp| {
                self.consult(qp, |law, sender, throttle| law.on_notice(sender, packet.notice(), throttle))
            });
        } else if packet.kind == Kind::Cnp || packet.marks & ECHO != 0 {
            self.shared.records.flows[qp.as_ref().map_or_else(last_flow, |qp| qp.flow) as usize].cnps += 1;
            let now = self.host.now;
            if let Some(qp) = qp {
                self.consult(qp, |law, sender, throttle| law.on_cnp(sender, now, throttle));
            }
        }
    }

    #[cold]
    pub(super) fn complete(&mut self, flow: u32) {
        self.shared.records.note_finished(self.plan, flow, self.host.now);
        self.release_followers(flow);
    }
}
