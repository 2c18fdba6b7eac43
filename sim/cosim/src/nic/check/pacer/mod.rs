//! Each QP's bytes and schedule, and the grants that follow from them.

mod advice;
mod ageing;
mod audit;
mod caps;
mod grants;
mod reports;

use super::feedback::Feedback;
use super::law::Update;
use super::merged::Input;
use super::owed::{Owed, Timed};
use super::pauses::Pauses;
use super::shell::Limit;
use super::{Cycle, Of, PATIENCE, is_open};
use crate::Error;
use crate::checker::Checker;
use crate::nic::Step;
use crate::nic::ports::PacerCommit;
use advice::Advice;
use ageing::Ageing;
use caps::Caps;
use grants::GrantPort;
pub(in crate::nic) use reports::Said;
use std::collections::VecDeque;
use weir_bench::Bench;
use weir_cores::nic::{LawEvent, PacerEvent};
use weir_law::Kind;
use weir_model::frame::PRIORITIES;
use weir_model::inline::LEAST_REPORT;
use weir_model::nic::dcqcn::ByteCounter;
use weir_model::nic::notification::LossBucket;
use weir_model::nic::pacer::{Ledger, Schedule};
use weir_model::nic::rounds::RoundCounter;
use weir_model::nic::{Grant, Moment, PacedRate, PacerSettings};

/// From the cycles in which an event reads the time, and in which a grant shows on an idle port, to its commit.
const TIME_AGE: u64 = 3;
const GRANT_AGE: u64 = 2;

/// How many cycles after a commit a ticket may still be woken for the deadline that the commit replaced.
const WAKE_RACE: u64 = 14;

/// From a limit's own commit to its commit here.
const LIMIT_LATENCY: u64 = 8;

const BLOCK: &str = "the pacer";

#[derive(Clone, Default)]
struct Qp {
    open: bool,
    ipv6: bool,
    priority: u8,
    ledger: Ledger,
    schedule: Schedule,
    /// The rates of DCQCN and of the law beside it, of which the lower holds.
    rate: Option<PacedRate>,
    limit: Option<PacedRate>,
    bytes: ByteCounter,
    losses: LossBucket,
    /// Only a QP whose law hears rounds has one.
    round: Option<RoundCounter>,
    tells_acks: bool,
    advice: Advice,
    /// Its next packet has been due, so a later cut need not hold it back.
    cleared: bool,
    /// The packet after that was due too, at its last grant.
    second_cleared: bool,
    last_change: u64,
    /// The count of its priority's grants at which it was first seen to be overdue.
    overdue_since: Option<u64>,
    /// The same for all priorities' grants, while nothing has held its own.
    free_since: Option<u64>,
}

impl Qp {
    fn may_send(&self) -> bool {
        self.open && self.ledger.may_send()
    }

    /// The pacer's settings, with the overhead of this QP's version of IP.
    fn pacing(&self, mut settings: PacerSettings) -> PacerSettings {
        if self.ipv6 {
            settings.packet_overhead = settings.packet_overhead_ipv6;
        }
        settings
    }

    fn lower_rate(&self) -> Option<PacedRate> {
        self.rate.into_iter().chain(self.limit).min()
    }

    /// Must follow each change of either rate, and returns the one that holds.
    fn settle(&mut self) -> PacedRate {
        let rate = self.lower_rate().expect("a law has just given a rate");
        self.schedule.set_rate(rate);
        rate
    }
}

pub(super) struct PacerCheck {
    /// The most cycles that a notice has taken, from its last beat to its commit here.
    pub slowest_notice: Option<u64>,
    pub ageing: Ageing,
    commit: PacerCommit,
    port: GrantPort,
    caps: Caps,
    /// The registers of an in-line core, whose pacer itself adds no overhead and has no cap.
    inline: Option<PacerSettings>,
    qps: Vec<Qp>,
    said: Owed<Said>,
    updates: Owed<Update>,
    /// Whether each load to come flushes its QP.
    loads: VecDeque<bool>,
    flushes: VecDeque<u16>,
    limits: Timed<Limit>,
    grants: [u64; PRIORITIES],
    deaf_cycles: u64,
    last_update: u64,
    /// The last cycle in which the pacer gave a turn, or had a reason not to.
    last_excuse: u64,
    /// The last commit that was no ageing.
    last_event: u64,
    next_audit: u64,
}

impl PacerCheck {
    pub(super) fn new(bench: &Bench, inline: Option<PacerSettings>) -> Result<Self, Error> {
        let mut caps = Caps::default();
        caps.port = inline.map(|_| bench.port("commit_capped")).transpose()?;
        Ok(Self {
            slowest_notice: None,
            ageing: Ageing::default(),
            commit: PacerCommit::new(bench, "commit_pacer")?,
            port: GrantPort::new(bench, if inline.is_some() { "commit_grant" } else { "m_axis_grant" })?,
            caps,
            inline,
            qps: Vec::new(),
            said: Owed::default(),
            updates: Owed::default(),
            loads: VecDeque::new(),
            flushes: VecDeque::new(),
            limits: Timed::default(),
            grants: [0; PRIORITIES],
            deaf_cycles: 0,
            last_update: 0,
            last_excuse: 0,
            last_event: 0,
            next_audit: 0,
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, Qp::default());
        self.caps.set_capacity(qps);
        self.ageing.capacity = qps as u64;
    }

    pub(super) fn priority(&self, qp: u16) -> u8 {
        self.qps[usize::from(qp) % self.qps.len()].priority
    }

    pub(super) fn heard(&mut self, said: Said) {
        self.said.push(said);
        self.deaf_cycles = 0;
    }

    /// The core did not take a doorbell or report, which it may refuse only while others wait.
    pub(super) fn refused_to_hear(&mut self, checker: &mut Checker) -> Result<(), Error> {
        self.deaf_cycles = if self.said.is_empty() { self.deaf_cycles + 1 } else { 0 };
        checker.holds(self.deaf_cycles <= PATIENCE, "a doorbell or report", "it taken", "a stall")
    }

    pub(super) fn will_update(&mut self, update: Update) {
        self.updates.push(update);
    }

    #[inline]
    pub(super) fn is_busy(&self, now: u64) -> bool {
        self.last_event == now || !self.updates.is_empty()
    }

    /// When the first QP is due that may send, or that may still have a ticket asleep because its time is not `past`.
    pub(super) fn next_due(&self, in_use: usize, past: Moment) -> Option<Moment> {
        let waiting = self.qps.iter().take(in_use).filter(|qp| qp.may_send() || qp.schedule.due() >= past);
        waiting.map(|qp| qp.schedule.due()).min()
    }

    /// The cycle of the first ageing that may forget a packet.
    pub(super) fn next_ageing(&self, in_use: usize) -> Option<u64> {
        let paced = (0..).zip(&self.qps).take(in_use).filter(|(_, qp)| qp.schedule.due() != Moment(0));
        paced.map(|(index, _)| self.ageing.next_of(index)).min()
    }

    pub(super) fn will_load(&mut self, flushes: bool) {
        self.loads.push_back(flushes);
    }

    pub(super) fn will_flush(&mut self, qp: u16) {
        self.flushes.push_back(qp);
    }

    /// What the registers from `watch_backlog` to `watch_effective_rate` must show of a QP.
    pub(super) fn watched(&self, index: u16) -> [u32; 6] {
        let qp = &self.qps[usize::from(index)];
        let (Ledger { backlog, responses, in_flight, window, .. }, rate) = (qp.ledger, qp.lower_rate());
        let rate = rate.filter(|_| qp.open).unwrap_or_default();
        [backlog, responses, in_flight, window, self.caps.unanswered(index), rate.0]
    }

    pub(super) fn answers_pile_up(&self) -> bool {
        self.caps.answers_pile_up()
    }

    pub(super) fn will_limit(&mut self, now: u64, limit: Limit) {
        self.limits.push(now + LIMIT_LATENCY, limit);
    }

    /// Whether it has just taken a new rate, so that more may have piled up.
    pub(super) fn took_update(&self, now: u64) -> bool {
        now <= self.last_update + 4
    }

    /// Takes the cells that each priority of an in-line core has waiting for the link.
    pub(super) fn follow_caps(&mut self, cycle: &mut Cycle, backlogs: [usize; PRIORITIES]) -> Result<(), Error> {
        self.inline.map_or(Ok(()), |settings| self.caps.follow(cycle, settings.grant_cap as usize, backlogs))
    }

    /// A frame has answered a grant.
    pub(super) fn answered(&mut self, now: u64, grant: Grant) {
        self.caps.frame_came(now, grant);
    }

    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        pauses: &Pauses,
        feedback: &mut Feedback,
        intake_is_stalled: bool,
    ) -> Result<Step<'static>, Error> {
        let (limit, mut decided) = (self.limits.due(cycle.now), Step::default());
        let event = cycle.event(self.commit.valid, self.commit.event)?;
        if !event.is_some_and(concerns_grants) {
            self.caps.serve_frame(cycle);
        }
        if event.is_some() {
            self.check_commit(cycle, pauses, feedback, limit, &mut decided)?;
        } else if let Some(limit) = limit {
            return Err(cycle.checker.mismatch(Of("its limit and window", limit.qp), "them in the pacer", "nothing"));
        } else {
            self.updates.wait(cycle, BLOCK)?;
            if cycle.now > feedback.last_taken() + PATIENCE / 4 {
                self.said.wait(cycle, BLOCK)?;
            }
        }
        if intake_is_stalled || self.port.is_held_up(cycle.bench) {
            self.last_excuse = cycle.now;
        }
        if cycle.now >= self.next_audit {
            self.next_audit = (cycle.now + 1).next_multiple_of(u64::from(cycle.setup.port.qp_count / 8).max(8));
            self.audit(cycle, pauses, feedback.last_taken())?;
        }
        Ok(Step { grant: self.port.check(cycle)?, ..decided })
    }

    #[inline(never)]
    fn check_commit(
        &mut self,
        cycle: &mut Cycle,
        pauses: &Pauses,
        feedback: &mut Feedback,
        limit: Option<Limit>,
        decided: &mut Step,
    ) -> Result<(), Error> {
        let bench = cycle.bench;
        let event: PacerEvent = cycle.choice(self.commit.event)?;
        let index = bench.get(self.commit.qp) as u16;
        match event {
            PacerEvent::Age => self.ageing.last = (cycle.now, index.into()),
            _ => self.last_event = cycle.now,
        }
        // The core ages its QPs while the size of its tables is still being read.
        if event == PacerEvent::Age && self.qps.is_empty() {
            return Ok(());
        }
        let now = cycle.clock.moment(cycle.now - TIME_AGE);
        if let Some(qp) = self.qps.get_mut(usize::from(index)) {
            qp.cleared |= qp.schedule.due() <= cycle.clock.moment(cycle.now + WAKE_RACE);
        }
        let could_send = self.qps.get(usize::from(index)).is_some_and(Qp::may_send);
        let mut granted = false;
        match (event, limit) {
            (_, Some(limit)) => decided.rate = Some((index, self.limit(cycle, index, event, limit)?)),
            (PacerEvent::Turn | PacerEvent::FirstTurn, _) => granted = self.turn(cycle, pauses, feedback, event)?,
            (PacerEvent::Rate | PacerEvent::Cut | PacerEvent::Load, _) => {
                *decided = self.update(cycle, index, event)?
            }
            (PacerEvent::Age, _) => {
                cycle.qp(self.commit.qp, self.qps.len())?;
                self.qps[usize::from(index)].schedule.age(&cycle.setup.pacer, now);
                if u32::from(index) >= cycle.setup.port.qp_count {
                    self.flush(cycle, index);
                }
            }
            (PacerEvent::Watch, _) => cycle.qp(self.commit.qp, self.qps.len()).map(drop)?,
            (PacerEvent::Flush, _) => {
                cycle.checker.same("the QP of a flush", self.flushes.pop_front(), Some(index))?;
                cycle.note(format_args!("flush qp={index}"));
                self.flush(cycle, index);
            }
            _ => self.listen(cycle, feedback, index, event)?,
        }
        if event == PacerEvent::Refused {
            return Ok(());
        }

        let qp = &mut self.qps[usize::from(index)];
        let moved = {
            use PacerEvent::*;
            !matches!(event, Age | Watch | Doorbell | Acked | Gap | Expect)
        };
        if moved || !could_send {
            qp.last_change = cycle.now;
        }
        let flags = [self.commit.granted, self.commit.may_send].map(|port| bench.get_bit(port));
        cycle.checker.same(Of("whether it is granted and has more", index), [granted, qp.may_send()], flags)?;
        let due = Some(qp.schedule.due()).filter(|due| *due != Moment(0)).map(|due| due.0 % (1 << 36));
        let actual = bench.get_bit(self.commit.paced).then(|| bench.get(self.commit.due));
        cycle.checker.same(Of("next packet's time in 2^-18 us", index), due, actual)
    }

    fn turn(
        &mut self,
        cycle: &mut Cycle,
        pauses: &Pauses,
        feedback: &mut Feedback,
        event: PacerEvent,
    ) -> Result<bool, Error> {
        let index = cycle.qp(self.commit.qp, self.qps.len())?;
        let (qp, setup) = (&mut self.qps[usize::from(index)], cycle.setup);
        self.last_excuse = cycle.now;
        let Some(mut grant) = qp.open.then(|| qp.ledger.grant(index)).flatten() else { return Ok(false) };
        let (subject, priority) = (Of("a grant", index), qp.priority);
        cycle.checker.holds(qp.cleared, subject, "none before it is due", "one")?;
        cycle.checker.holds(
            !pauses.forbids_grant(priority, cycle.now - GRANT_AGE),
            subject,
            "none in a pause",
            "one",
        )?;
        cycle.checker.holds(!self.caps.forbids(priority, cycle.now), subject, "none over the cap", "one")?;

        let now = cycle.clock.moment(cycle.now - TIME_AGE);
        let pacing = qp.pacing(setup.pacer);
        qp.schedule.book(&pacing, now, grant.allowance);
        let mut further = qp.schedule;
        further.book(&pacing, now, grant.allowance);
        qp.cleared = event == PacerEvent::FirstTurn && qp.second_cleared;
        qp.second_cleared = further.due() <= cycle.clock.moment(cycle.now);
        (qp.overdue_since, qp.free_since) = (None, None);
        if qp.bytes.count(&setup.algorithms.dcqcn, grant.allowance) {
            feedback.push_request(cycle, index, LawEvent::Bytes);
        }
        if let Some(round) = qp.round.as_mut().and_then(|counter| counter.count(qp.ledger.window, grant.allowance)) {
            feedback.push_happening(index, Input::Round(round));
        }
        self.caps.grant(cycle, grant);
        self.grants[usize::from(priority)] += 1;
        grant.timeout = qp.advice.grant(cycle, grant, qp.ledger.in_flight);
        self.port.expect(grant, priority);
        cycle.counters.grants += 1;
        match grant.timeout.0 {
            0 => cycle.note(format_args!("grant qp={index} bytes={}", grant.allowance)),
            advice => cycle.note(format_args!("grant qp={index} bytes={} advice={advice}", grant.allowance)),
        }
        Ok(true)
    }

    fn flush(&mut self, cycle: &Cycle, index: u16) {
        self.qps[usize::from(index)].ledger.flush();
        self.caps.flush(cycle, index);
    }

    /// Returns the rate that holds.
    fn limit(&mut self, cycle: &mut Cycle, index: u16, event: PacerEvent, limit: Limit) -> Result<PacedRate, Error> {
        let subject = Of("its limit and window", limit.qp);
        cycle.checker.same(subject, (limit.qp, PacerEvent::Rate), (index, event))?;
        self.slowest_notice = self.slowest_notice.max(limit.noticed_at.map(|then| cycle.now - then));
        self.last_excuse = cycle.now;
        if !self.updates.is_empty() {
            self.last_update = cycle.now;
        }
        let qp = &mut self.qps[usize::from(index)];
        (qp.limit, qp.ledger.window) = (Some(limit.rate), limit.window);
        qp.rate = qp.rate.filter(|_| !limit.lifts_dcqcn);
        Ok(qp.settle())
    }

    fn update(&mut self, cycle: &mut Cycle, index: u16, event: PacerEvent) -> Result<Step<'static>, Error> {
        let update = self.updates.take(cycle, BLOCK, (index, event))?;
        let expected = match update {
            Update { load: Some(_), .. } => PacerEvent::Load,
            Update { cut: true, .. } => PacerEvent::Cut,
            _ => PacerEvent::Rate,
        };
        cycle.checker.same("a new rate", (update.qp, expected), (index, event))?;
        (self.last_update, self.last_excuse) = (cycle.now, cycle.now);
        if update.load.is_some() && self.loads.pop_front().expect("the reaction point has had this load") {
            self.flush(cycle, index);
        }
        let qp = &mut self.qps[usize::from(index)];
        let before = qp.lower_rate();
        if event != PacerEvent::Rate {
            qp.bytes = ByteCounter::default();
        }
        if let Some(load) = update.load {
            (qp.advice, qp.losses) = Default::default();
            qp.schedule.forget();
            (qp.open, qp.ipv6, qp.priority) = (is_open(&load), load.qp_ipv6 == 1, load.qp_priority as u8);
            self.caps.set_priority(cycle, index, qp.priority);
            (qp.ledger.mtu, qp.round) =
                (load.qp_mtu, cycle.algorithms.tells(&load, Kind::Round).then(Default::default));
            qp.tells_acks = cycle.algorithms.tells(&load, Kind::Ack);
            if let Some(settings) = self.inline {
                qp.ledger.mtu += qp.pacing(settings).packet_overhead;
                qp.ledger.least_window = LEAST_REPORT;
            }
            if cycle.algorithms.law_of(&load).is_some() {
                cycle.checker.holds(qp.limit.is_some(), Of("a load", index), "a limit before it", "none")?;
            } else {
                (qp.limit, qp.ledger.window) = (None, load.qp_window);
            }
        }
        qp.rate = Some(update.rate);
        let rate = qp.settle();
        let is_slow_restart = update.is_slow_restart && Some(rate) < before;
        Ok(Step { rate: Some((index, rate)), is_slow_restart, ..Step::default() })
    }
}

/// Whether an event takes the cycle of the table of unanswered grants.
fn concerns_grants(event: PacerEvent) -> bool {
    use PacerEvent::*;
    matches!(event, Turn | FirstTurn | Cancel | Void | Reset | Load | Age | Flush | Watch)
}
