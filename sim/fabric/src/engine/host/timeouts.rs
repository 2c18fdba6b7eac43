//! What the transport does when its retransmission timer runs out.

use weir_model::frame::Opcode;
use weir_model::nic::ReportKind;
use weir_model::nic::timeout::Timeout;

use super::source::Source;
use super::{Context, NEVER, Qp};
use crate::{Failure, Kind, Packet};

impl Context<'_, '_> {
    pub(super) fn take_advice(&mut self, qp: &mut Qp, advice: Timeout) {
        let Source::Requests(_, timer) = &mut qp.source else { return };
        timer.length = advice.time().unwrap_or(NEVER).min(timer.full);
        timer.hasten(self.host, qp.end);
    }

    pub(super) fn check_timeout(&mut self, place: &mut Option<Box<Qp>>) {
        let Some(qp) = place.as_deref_mut() else { return };
        let Source::Requests(requester, timer) = &mut qp.source else { return };
        if timer.timer_at != self.host.now {
            return;
        }
        if let Some(psn) = requester.late_ack(self.plan).filter(|_| timer.deadline() <= self.host.now) {
            let ack = Packet { psn, ..Packet::new(Kind::Ack, qp.end, Opcode::ACKNOWLEDGE, 0) };
            self.take_reply(place, &ack);
            return self.check_timeout(place);
        }
        timer.timer_at = NEVER;
        timer.review(requester, self.host.now);
        if !requester.is_waiting() {
            return;
        }
        let is_probe_due = timer.take_probe(self.host.now);
        if timer.deadline() > self.host.now {
            timer.arm(self.host, qp.end);
            if is_probe_due {
                // Nothing is known to be lost, so the NIC neither slows down nor lengthens its advice.
                let bytes = requester.probe(self.plan);
                self.report(qp, ReportKind::Unused, bytes);
                self.post(qp);
            }
            return;
        }
        let ((head, acked), records) = (requester.head(self.plan), &mut self.shared.records);
        let (setup, is_full) = (self.plan.setup(), timer.length == timer.full);
        // No fixed time outlasts every queue and pause, so a default one stands for whatever is long enough.
        let is_default = if is_full { setup.timeout.is_none() } else { setup.min_timeout.is_none() };
        let is_needless = !records.losses.has_any(qp.end, timer.repaired, self.host.now);
        if is_default && is_needless {
            records.needed_timeout = records.needed_timeout.max(Some(timer.extend(self.host.now)));
            return timer.arm(self.host, qp.end);
        }
        records.counters.timeout_wait += u128::from(timer.length.0);
        records.counters.timeouts += 1;
        records.counters.needless_timeouts += u64::from(is_needless);
        records.counters.adaptive_timeouts += u64::from(!is_full);
        records.flows[head as usize].timeouts += 1;
        if !is_full || setup.retries != Some(timer.retries) {
            timer.retries = timer.retries.wrapping_add(is_full.into());
            let bytes = requester.rewind(self.plan);
            self.report(qp, ReportKind::Timeout, bytes);
            return self.post(qp);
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
