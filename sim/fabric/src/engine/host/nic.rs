//! The model's NIC: it paces QPs under their algorithms, and obeys PFC. Its laws are those of `weir_model::nic`.

use weir_law::Kind;
use weir_model::frame::PRIORITIES;
use weir_model::inline::LEAST_REPORT;
use weir_model::nic::pacer::Ledger;
use weir_model::nic::timeout::RtoEstimator;
use weir_model::nic::{Doorbell, Report, ReportKind, Tick};
use weir_model::units::{Rate, Time};

use super::pacer::Pacer;
use super::source::Source;
use super::turns::{Turn, Turns};
use super::unsent::{Backlog, Held};
use super::{Context, NEVER, Port, Qps, Timer};
use crate::algorithm::{Law, Reported, SenderHandle, Throttle};
use crate::engine::arrival::{Arrival, Stamp};
use crate::engine::losses::Losses;
use crate::packet::End;
use crate::{Control, Packet, Plan, Restraint};

const LOWEST_RATE: Rate = Rate::mbps(1);

/// One host port and its scheduler.
#[repr(C)]
pub(super) struct Nic {
    pub port: Port,
    /// The first turn, as of the last [`Self::refresh`].
    turn: Turn,
    /// From when something wants the wire, and when a grant is due that needs no wire yet.
    wants_wire: Time,
    wants_grant: Time,
    /// A transport that answers at once is granted a packet when the wire is free. A slower one is granted packets
    /// ahead, up to the cap, and they wait in the port's lanes. So do an in-line core's.
    grants_ahead: bool,
    /// In bytes on the wire.
    grant_cap: u32,
    /// A bit for each lane that is at that cap.
    capped: u16,
    turns: Turns,
    /// For each lane, the bytes that are granted ahead and not yet sent.
    granted: [u32; PRIORITIES + 1],
}

impl Nic {
    pub(super) fn new(port: Port, plan: &Plan) -> Self {
        Self {
            grant_cap: plan.pacer(port.rate).grant_cap << 8,
            port,
            turn: Turn::NONE,
            wants_wire: NEVER,
            wants_grant: NEVER,
            grants_ahead: *plan.setup().fetch_latency.end() > Time(0) || plan.setup().inline.is_some(),
            capped: 0,
            turns: Turns::default(),
            granted: Default::default(),
        }
    }

    #[inline]
    pub(super) fn next_action(&self) -> Time {
        self.wants_wire.max(self.port.link.free_at).min(self.wants_grant)
    }

    /// Gives a QP another turn, or with `NEVER` none.
    #[inline(always)]
    fn move_turn(&mut self, qp: &mut Qp, time: Time) {
        self.turns.shift(qp.lane, std::mem::replace(&mut qp.turn, time), Turn::new(time, qp.end, qp.index));
        self.refresh();
    }

    fn set_capped(&mut self, lane: u8, bytes: u64) {
        self.capped = self.capped & !(1 << lane) | u16::from(bytes >= u64::from(self.grant_cap)) << lane;
        self.refresh();
    }

    /// An in-line core's cap is on the frames that wait for the link.
    pub(super) fn cap_by_lane(&mut self, lane: u8) {
        self.set_capped(lane, self.port.lanes[usize::from(lane)].bytes.0);
    }

    /// Must follow any change to the turns, the lanes or the pauses.
    #[inline]
    pub(super) fn refresh(&mut self) {
        self.turn = self.turns.first(self.port.paused | self.capped);
        (self.wants_wire, self.wants_grant) =
            if self.grants_ahead { (NEVER, self.turn.time()) } else { (self.turn.time(), NEVER) };
        if self.port.sendable() != 0 {
            self.wants_wire = Time(0);
        }
    }
}

/// What sends one end's data.
pub(in crate::engine) struct Qp {
    pub end: End,
    /// Its index on its host.
    index: u32,
    /// The flow that it last sent of.
    pub(super) flow: u32,
    pub(super) nic: u16,
    pub(super) lane: u8,
    /// The bytes that its algorithm adds to a packet.
    pub(super) header: u16,
    /// The same, unless its grants cover them, as an in-line core's do.
    unrung_header: u16,
    pub(super) sender: Option<SenderHandle>,
    /// Its algorithm is a law that hears ACKs or losses.
    hears_reports: bool,
    ledger: Ledger,
    pacer: Pacer,
    rto_estimator: RtoEstimator,
    /// When it is listed to send, or `NEVER`.
    turn: Time,
    pub throttle: Throttle,
    line_rate: Rate,
    /// The lowest rate since `flow` began.
    pub(super) lowest_rate: Rate,
    /// When the `Algorithm` timer that counts is due.
    timer_at: Time,
    pub(super) source: Source,
    /// When the last grant's data is fetched.
    pub(super) fetched_at: Time,
    /// The bytes of grants that were too small, until they are given back together.
    pub(super) scraps: u32,
    /// With an in-line core: what the engine has yet to offer, and if the core is the model's, what that holds.
    pub(super) backlog: Option<Box<Backlog>>,
    pub(super) held: Option<Box<Held>>,
}

impl Qp {
    #[inline]
    fn window(&self) -> u32 {
        let Throttle { rate, window, window_follows_rate, .. } = self.throttle;
        let window = window.0.min(u32::MAX.into()) as u32;
        if !window_follows_rate || window == 0 {
            return window;
        }
        // The division need not wait for the rate. It is a hair long, so that the line rate gives the whole window.
        ((f64::from(window) * 1.000_000_000_001 / self.line_rate.0 as i64 as f64 * rate.0 as i64 as f64) as u32).max(1)
    }

    /// What keeps it from sending at the line rate, if anything does.
    pub(in crate::engine) fn restraint(&self, now: Time, losses: &Losses) -> Option<Restraint> {
        if let Source::Requests(requester, timer) = &self.source {
            if requester.is_waiting() && timer.is_overdue(now) {
                return losses.has_any(self.end, timer.repaired, now).then_some(Restraint::Timeout);
            }
            // What an engine has sent may still wait in its in-line core, and outside the window.
            let (is_inline, window) = (self.backlog.is_some(), self.window());
            let may_be_held = is_inline && self.held.as_ref().map_or(requester.is_waiting(), |held| !held.is_empty());
            if !requester.has_unsent() && !may_be_held {
                return None;
            } else if requester.fills(if is_inline { 0 } else { window })
                || (1..=self.ledger.in_flight).contains(&window)
            {
                return Some(Restraint::Window);
            }
        }
        (self.throttle.rate < self.line_rate).then_some(Restraint::Rate)
    }

    /// Takes the rate that a QP of an external NIC is paced at.
    pub(crate) fn note_rate(&mut self, rate: Rate) -> u32 {
        self.throttle.rate = rate;
        self.flow
    }
}

impl Context<'_, '_> {
    #[cold]
    pub(super) fn open(&mut self, end: End, flow: u32, source: Source) -> Box<Qp> {
        let (plan, setup, settings) = (self.plan, self.plan.setup(), &self.plan.setup().flows[flow as usize]);
        let nic = plan.exit(end);
        let line_rate = self.host.port(nic).rate;
        let rate = if let Control::Fixed(rate) = settings.control { rate } else { line_rate };
        let throttle = Throttle::new(rate, plan.window_of(end), settings.window_follows_rate);
        let (header, is_inline) = (plan.header(settings.control), setup.inline.is_some());
        let traits = setup.algorithm(settings.control).map(|algorithm| &algorithm.traits);
        let mut ledger = Ledger::new(plan.largest_grant(settings.control), 0);
        ledger.least_window = if is_inline { LEAST_REPORT } else { 0 };
        let mut qp = Box::new(Qp {
            end,
            index: plan.qp_index(end),
            flow,
            nic,
            lane: setup.framing.lanes(settings.priority)[0],
            header,
            unrung_header: if is_inline { 0 } else { header },
            sender: None,
            hears_reports: traits.is_some_and(|it| it.law_hears(Kind::Ack) || it.law_hears(Kind::Loss)),
            ledger,
            pacer: Pacer::new(setup.framing, rate),
            rto_estimator: RtoEstimator::default(),
            turn: NEVER,
            throttle,
            line_rate,
            lowest_rate: Rate(u64::MAX),
            timer_at: NEVER,
            source,
            fetched_at: Time(0),
            scraps: 0,
            backlog: is_inline.then(|| Box::new(Backlog::new(setup.mtu))),
            held: (is_inline && !self.host.is_external).then(Box::default),
        });
        if !self.host.is_external {
            let path = plan.told_at(end, line_rate);
            qp.throttle.now = self.host.now;
            qp.sender = self.shared.laws.start(settings.control, &path, &mut qp.throttle);
            self.obey_throttle(&mut qp);
            if let Some(count) = self.rest.counts.remove(&end) {
                self.consult(&mut qp, |law, sender, throttle| law.on_count(sender, count, throttle));
            }
        }
        qp
    }

    /// Takes a QP off the NIC.
    pub(super) fn close(&mut self, qp: &mut Qp) {
        if qp.held.is_some() {
            self.flush(qp);
        }
        if qp.turn != NEVER {
            self.host.nics[usize::from(qp.nic)].move_turn(qp, NEVER);
        }
        if let Some(sender) = qp.sender {
            self.shared.laws.of_sender(sender).stop(sender);
        }
    }

    pub(super) fn nic_doorbell(&mut self, qp: &mut Qp, doorbell: Doorbell) {
        qp.ledger.ring(doorbell);
        self.wake(qp);
    }

    #[inline(always)]
    pub(super) fn nic_report(&mut self, qp: &mut Qp, report: Report) {
        qp.ledger.report(report);
        if qp.hears_reports {
            self.tell_law(qp, report);
        } else if self.host.lossy.roce_adp_retrans_en == 1 && !report.response {
            qp.rto_estimator.report(&self.host.lossy, Tick::at(self.host.now), report.kind, report.bytes);
        }
        match report.kind {
            ReportKind::Unused => qp.pacer.refund(report.bytes),
            ReportKind::Cancel => {
                qp.pacer.refund(report.bytes + u32::from(qp.header) + self.plan.setup().pacer.packet_overhead)
            }
            ReportKind::Rewind | ReportKind::Timeout => return self.restart(qp, report.kind),
            _ => return self.wake(qp),
        }
        self.list(qp);
    }

    /// Times the QP's round trips, and passes ACKs and losses on to its law.
    #[inline(never)]
    fn tell_law(&mut self, qp: &mut Qp, Report { kind, bytes, response, .. }: Report) {
        let (now, in_flight) = (self.host.now, qp.ledger.in_flight);
        let round_trip =
            if response { None } else { qp.rto_estimator.report(&self.host.lossy, Tick::at(now), kind, bytes) };
        if matches!((kind, response), (ReportKind::Acked, false) | (ReportKind::Rewind | ReportKind::Timeout, _)) {
            let report = Reported { now, kind, bytes, in_flight, round_trip };
            self.consult(qp, |law, sender, throttle| law.on_report(sender, &report, throttle));
        }
    }

    #[cold]
    fn restart(&mut self, qp: &mut Qp, loss: ReportKind) {
        if self.host.lossy.roce_slow_restart_en == 1 {
            let now = self.host.now;
            let before = qp.throttle.rate;
            if loss == ReportKind::Timeout && self.host.lossy.roce_adp_retrans_en == 0 {
                self.consult(qp, |law, sender, throttle| law.on_timeout(sender, now, throttle));
            } else {
                self.consult(qp, |law, sender, throttle| law.on_loss(sender, now, throttle));
            }
            self.shared.records.counters.slow_restarts += u64::from(qp.throttle.rate < before);
        }
        self.wake(qp);
    }

    /// Lists a QP that had nothing that it might send, if it now has.
    #[inline(always)]
    fn wake(&mut self, qp: &mut Qp) {
        if qp.turn == NEVER && qp.ledger.may_send() {
            qp.pacer.resume(&self.host.pacing, self.host.now);
            self.list(qp);
        }
    }

    /// Enters, moves or removes the QP's turn. One that is due keeps its place.
    #[inline(always)]
    fn list(&mut self, qp: &mut Qp) {
        let due = if qp.ledger.may_send() { qp.pacer.due() } else { NEVER };
        let (nic, turn) = (&mut self.host.nics[usize::from(qp.nic)], due.max(self.host.now));
        if qp.turn.max(due) <= self.host.now || turn == qp.turn {
            return;
        }
        nic.move_turn(qp, turn);
    }

    /// Calls a hook of the QP's algorithm, if it has one, and obeys the result.
    #[inline(always)]
    pub(super) fn consult(
        &mut self,
        qp: &mut Qp,
        hook: impl FnOnce(&mut dyn Law, SenderHandle, &mut Throttle) -> bool,
    ) {
        qp.throttle.now = self.host.now;
        if qp.sender.is_some_and(|sender| hook(self.shared.laws.of_sender(sender), sender, &mut qp.throttle)) {
            self.obey_throttle(qp);
        }
    }

    fn obey_throttle(&mut self, qp: &mut Qp) {
        let rate = qp.throttle.rate.max(LOWEST_RATE).min(qp.line_rate);
        qp.throttle.rate = rate;
        qp.pacer.set_rate(rate);
        qp.ledger.window = qp.window();
        if rate < qp.lowest_rate {
            self.note_rate(qp);
        }
        self.arm(qp);
        if qp.turn == NEVER { self.wake(qp) } else { self.list(qp) }
    }

    pub(super) fn note_rate(&mut self, qp: &mut Qp) {
        qp.lowest_rate = qp.throttle.rate;
        self.shared.records.note_rate(qp.flow, qp.lowest_rate);
    }

    #[inline]
    fn arm(&mut self, qp: &mut Qp) {
        if let Some(due) = qp.throttle.timer.filter(|due| *due < qp.timer_at) {
            qp.timer_at = due.max(self.host.now + Time(1));
            self.host.set_timer(qp.timer_at, Timer::Algorithm(qp.end));
        }
    }

    pub(super) fn algorithm_timer(&mut self, qp: &mut Qp) {
        let now = self.host.now;
        if qp.timer_at == now {
            qp.timer_at = NEVER;
            if qp.throttle.timer.take_if(|due| *due <= now).is_some() {
                self.consult(qp, |law, sender, throttle| law.on_timer(sender, now, throttle));
            }
            self.arm(qp);
        }
    }

    /// Does what [`Nic::next_action`] has announced.
    #[inline(always)]
    pub(super) fn serve(&mut self, qps: &mut Qps, index: u16) {
        let (now, nic) = (self.host.now, &mut self.host.nics[usize::from(index)]);
        if nic.port.sendable() != 0 && nic.port.link.free_at <= now {
            return self.send_queued(index);
        }
        let qp = qps[nic.turn.end().index()].as_deref_mut().expect("a listed QP is open");
        let allowance = qp.ledger.grant(0).expect("a listed QP may send").allowance;
        qp.pacer.book(&self.host.pacing, now, allowance + u32::from(qp.unrung_header));

        // Its next turn is later than now, and so behind every QP that is already due.
        let turn = if qp.ledger.may_send() { qp.pacer.due().max(now + Time(1)) } else { NEVER };
        nic.move_turn(qp, turn);
        let (grants_ahead, lossy) = (nic.grants_ahead, &self.host.lossy);
        if (lossy.roce_adp_retrans_en == 1 || qp.hears_reports) && qp.end.side() == 0 {
            let advice = qp.rto_estimator.advice(lossy);
            qp.rto_estimator.grant(Tick::at(now), allowance, qp.ledger.in_flight);
            self.take_advice(qp, advice);
        }
        if grants_ahead {
            if qp.held.is_some() {
                return self.pay(qp, allowance);
            }
            self.count_granted(index, qp.lane, Some(allowance), None);
            let end = qp.end;
            self.fetch(Some(qp), end, allowance);
        } else if let Some(packet) = self.answer(qp, allowance, true) {
            self.launch(index, packet);
        }
    }

    fn send_queued(&mut self, index: u16) {
        let packet = self.host.port_mut(index).pop().0.packet;
        if self.host.is_direct {
            self.count_granted(index, packet.lane, None, packet.data());
        } else {
            self.free_cells(index, &packet);
        }
        self.launch(index, packet);
    }

    /// Takes the answer to a grant that was given ahead of the wire.
    pub(super) fn nic_fetched(&mut self, end: End, allowance: u32, packet: Option<Packet>) {
        let (index, lane) =
            (self.plan.exit(end), self.plan.setup().framing.lanes(self.plan.first_flow(end).priority)[0]);
        if let Some(packet) = packet {
            self.host.port_mut(index).push(&Arrival { stamp: Stamp::LAST, packet });
        }
        self.count_granted(index, lane, packet.and_then(Packet::data), Some(allowance));
    }

    /// Adds one payload to what is granted ahead, and takes another off.
    fn count_granted(&mut self, index: u16, lane: u8, added: Option<u32>, removed: Option<u32>) {
        let (nic, settings) = (&mut self.host.nics[usize::from(index)], &self.plan.setup().pacer);
        let on_wire = |payload: Option<u32>| payload.map_or(0, |payload| payload + settings.packet_overhead);
        let granted = &mut nic.granted[usize::from(lane)];
        *granted = *granted + on_wire(added) - on_wire(removed);
        let bytes = *granted;
        nic.set_capped(lane, bytes.into());
    }

    /// Sends an ACK, a NAK or a CNP. Nothing goes before those, so they need no queue unless a pause holds them.
    #[inline(always)]
    pub(super) fn nic_control(&mut self, index: u16, packet: Packet) {
        let port = self.host.port_mut(index);
        if (port.paused | port.waiting) >> packet.lane & 1 != 0 && self.plan.setup().acks_pause {
            port.push(&Arrival { stamp: Stamp::LAST, packet });
        } else {
            self.launch(index, packet);
        }
    }

    /// Puts a packet on the wire as soon as that is free.
    #[inline(always)]
    fn launch(&mut self, index: u16, packet: Packet) {
        let (now, link) = (self.host.now, &mut self.host.nics[usize::from(index)].port.link);
        self.shared.records.counters.sent += 1;
        self.shared.wires.transmit(link, now.max(link.free_at), packet);
    }
}
