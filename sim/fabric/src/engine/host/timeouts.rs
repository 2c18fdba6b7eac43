//! The transport's retransmission timer.

use weir_model::frame::Opcode;
use weir_model::nic::ReportKind;
use weir_model::nic::timeout::Timeout;
use weir_model::units::Time;

use super::sending::Source;
use super::{Host, NEVER, Qp, Timer, Visit};
use crate::packet::End;
use crate::transport::Requester;
use crate::{Failure, Kind, Packet, Plan};

/// A requester's timer.
pub(super) struct Patience {
    /// When it last made progress, began to wait, or was given more time.
    pub since: Time,
    /// How long it waits: the full timeout, or what the last grant advised if that is less.
    length: Time,
    pub full: Time,
    /// When the `Timeout` timer that counts is due.
    pub timer_at: Time,
    /// Whether its progress is the run's.
    pub is_awaited: bool,
    /// Timeouts of full length since the last progress.
    pub retries: u32,
    /// When it was last given more time, and when the wait began that needed it.
    extension: (Time, Time),
    /// Every loss before this time has been made good.
    pub repaired: Time,
    /// What that becomes once so many packets are acknowledged: all that had been sent by then.
    next_repair: (Time, u64),
}

impl Patience {
    pub fn new(plan: &Plan, end: End, is_awaited: bool) -> Self {
        let full = plan.timeout_of(end);
        Self {
            since: Time(0),
            length: full,
            full,
            timer_at: NEVER,
            is_awaited,
            retries: 0,
            extension: (NEVER, NEVER),
            repaired: Time(0),
            next_repair: (Time(0), 0),
        }
    }

    /// Brings `repaired` up to date.
    pub fn review(&mut self, requester: &Requester, now: Time) {
        let (acked, sent) = (requester.progress().0, requester.furthest());
        if acked >= self.next_repair.1 {
            self.repaired = if acked >= sent { now } else { self.next_repair.0 };
            self.next_repair = (now, sent);
        }
    }

    /// Whether it has heard nothing for so long that only the timer can be expected to end the wait.
    pub fn is_overdue(&self, now: Time) -> bool {
        now.0.saturating_sub(self.since.0) > self.length.0 / 16
    }

    /// Gives it one more period, and returns how long it will then have waited in all.
    fn extend(&mut self, now: Time) -> Time {
        let began = if self.extension.0 == self.since { self.extension.1 } else { self.since };
        (self.since, self.extension) = (now, (now, began));
        self.deadline() - began
    }

    fn deadline(&self) -> Time {
        self.since + self.length
    }

    #[cold]
    pub fn arm(&mut self, host: &mut Host, end: End) {
        self.timer_at = self.deadline().max(host.now);
        host.set_timer(self.timer_at, Timer::Timeout(end));
    }
}

impl Visit<'_, '_> {
    pub(super) fn take_advice(&mut self, qp: &mut Qp, advice: Timeout) {
        let Source::Requests(_, patience) = &mut qp.source else { return };
        patience.length = advice.time().unwrap_or(NEVER).min(patience.full);
        if patience.timer_at != NEVER && patience.deadline().max(self.host.now) < patience.timer_at {
            patience.arm(self.host, qp.end);
        }
    }

    pub(super) fn check_timeout(&mut self, place: &mut Option<Box<Qp>>) {
        let Some(qp) = place.as_deref_mut() else { return };
        let Source::Requests(requester, patience) = &mut qp.source else { return };
        if patience.timer_at != self.host.now {
            return;
        }
        if let Some(psn) = requester.late_ack(self.plan).filter(|_| patience.deadline() <= self.host.now) {
            let ack = Packet { psn, ..Packet::new(Kind::Ack, qp.end, Opcode::ACKNOWLEDGE, 0) };
            self.take_reply(place, &ack);
            return self.check_timeout(place);
        }
        patience.timer_at = NEVER;
        patience.review(requester, self.host.now);
        if !requester.is_waiting() {
            return;
        } else if patience.deadline() > self.host.now {
            return patience.arm(self.host, qp.end);
        }
        let ((head, acked), records) = (requester.head(self.plan), &mut self.shared.records);
        let (setup, is_full) = (self.plan.setup(), patience.length == patience.full);
        // No fixed time outlasts every queue and pause, so a default one stands for whatever is long enough.
        let is_default = if is_full { setup.timeout.is_none() } else { setup.min_timeout.is_none() };
        let is_needless = !records.losses.has_any(qp.end, patience.repaired, self.host.now);
        if is_default && is_needless {
            records.needed_timeout = records.needed_timeout.max(Some(patience.extend(self.host.now)));
            return patience.arm(self.host, qp.end);
        }
        records.counters.timeout_wait += u128::from(patience.length.0);
        records.counters.timeouts += 1;
        records.counters.needless_timeouts += u64::from(is_needless);
        records.counters.adaptive_timeouts += u64::from(!is_full);
        records.flows[head as usize].timeouts += 1;
        if !is_full || setup.retries != Some(patience.retries) {
            patience.retries = patience.retries.wrapping_add(is_full.into());
            let bytes = requester.rewind();
            return self.report(qp, ReportKind::Timeout, bytes);
        }
        records.flows[head as usize].acked = acked;
        for &flow in self.plan.flows_of(qp.end).iter().skip_while(|&&flow| flow != head) {
            let failure = if flow == head { Failure::RetriesExceeded } else { Failure::Flushed };
            records.note_failed(self.plan, flow, failure, self.host.now);
        }
        if self.host.is_external {
            self.report_outside(qp.end, ReportKind::Reset, 0);
        }
        self.close(qp);
        *place = None;
    }
}
