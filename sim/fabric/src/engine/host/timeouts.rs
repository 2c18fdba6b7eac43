//! The transport's retransmission timer.

use weir_model::frame::Opcode;
use weir_model::nic::ReportKind;
use weir_model::nic::timeout::Timeout;
use weir_model::units::Time;

use super::sending::Source;
use super::{Host, NEVER, Qp, Timer, Visit};
use crate::packet::End;
use crate::{Failure, Kind, Packet, Plan};

/// A requester's timer.
pub(super) struct Patience {
    /// When it last made progress, or began to wait.
    pub since: Time,
    /// How long it waits: the setup's timeout, or what the last grant advised if that is less.
    length: Time,
    /// When the `Timeout` timer that counts is due.
    pub timer_at: Time,
    /// Whether its progress is the run's.
    pub is_awaited: bool,
    /// Timeouts of full length since the last progress.
    pub retries: u32,
}

impl Patience {
    pub fn new(plan: &Plan, is_awaited: bool) -> Self {
        Self { since: Time(0), length: plan.setup().timeout, timer_at: NEVER, is_awaited, retries: 0 }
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
        patience.length = advice.time().unwrap_or(NEVER).min(self.plan.setup().timeout);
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
        if !requester.is_waiting() {
            return;
        } else if patience.deadline() > self.host.now {
            return patience.arm(self.host, qp.end);
        }
        let ((head, acked), records) = (requester.head(self.plan), &mut self.shared.records);
        let is_full = patience.length == self.plan.setup().timeout;
        records.counters.timeouts += 1;
        records.counters.adaptive_timeouts += u64::from(!is_full);
        records.flows[head as usize].timeouts += 1;
        if !is_full || self.plan.setup().retries != Some(patience.retries) {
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
