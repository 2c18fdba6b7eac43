//! What the transport's doorbells and reports do to a QP.

use super::{BLOCK, PacerCheck, Qp, TIME_AGE};
use crate::Error;
use crate::nic::check::Cycle;
use crate::nic::check::feedback::Feedback;
use crate::nic::check::merged::Input;
use weir_cores::nic::{LawEvent, PacerEvent};
use weir_law::Kind;
use weir_model::nic::{Doorbell, Gap, Report, ReportKind, Tick};

/// Something that the transport says.
#[derive(Clone, Copy, Debug)]
pub(in crate::nic) enum Said {
    Doorbell(Doorbell),
    Report(Report),
}

impl Said {
    pub(crate) fn doorbell(&self) -> Option<Doorbell> {
        if let Self::Doorbell(doorbell) = self { Some(*doorbell) } else { None }
    }

    pub(crate) fn report(&self) -> Option<Report> {
        if let Self::Report(report) = self { Some(*report) } else { None }
    }
}

impl PacerCheck {
    pub(super) fn listen(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        index: u16,
        event: PacerEvent,
    ) -> Result<(), Error> {
        let said = self.said.take(cycle, BLOCK, (index, event))?;
        let (Said::Doorbell(Doorbell { qp: named, .. }) | Said::Report(Report { qp: named, .. })) = said;
        let setup = cycle.setup;
        let qp = self.qps.get_mut(usize::from(named)).filter(|_| u32::from(named) < setup.port.qp_count);
        let expected = match (qp, said) {
            (Some(qp), Said::Doorbell(doorbell)) if qp.open => {
                qp.ledger.ring(doorbell);
                PacerEvent::Doorbell
            }
            (Some(qp), Said::Report(report)) => {
                qp.ledger.report(report);
                let round_trip = qp.advice.report(cycle, report);
                input_of(cycle, qp, report, round_trip).inspect(|&input| feedback.push_happening(named, input));
                match report.kind {
                    ReportKind::Cancel | ReportKind::Void => self.caps.answer(cycle, named, report.bytes),
                    ReportKind::Reset => self.caps.flush(cycle, named),
                    _ => {}
                }
                take_report(cycle, feedback, qp, report)
            }
            _ => {
                cycle.counters.transport_unknown_qp += 1;
                cycle.note(format_args!("refuse qp={named}"));
                PacerEvent::Refused
            }
        };
        cycle.checker.same("a doorbell or report", (named % self.qps.len() as u16, expected), (index, event))
    }
}

/// What the shell is told of a report that has ended this round trip, if anything.
fn input_of(
    cycle: &Cycle,
    qp: &Qp,
    Report { kind, bytes, response, .. }: Report,
    round_trip: Option<Tick>,
) -> Option<Input> {
    match kind {
        ReportKind::Acked if qp.tells_acks && !response => {
            Some(Input::Ack { bytes, in_flight: qp.ledger.in_flight, round_trip })
        }
        ReportKind::Rewind | ReportKind::Timeout if cycle.algorithms.hear(Kind::Loss) => {
            Some(Input::Loss { is_timeout: kind == ReportKind::Timeout })
        }
        ReportKind::Reset if cycle.algorithms.has_laws() => Some(Input::Reset),
        _ => None,
    }
}

/// Applies what a report does beyond the ledger, and returns its event.
fn take_report(cycle: &mut Cycle, feedback: &mut Feedback, qp: &mut Qp, report: Report) -> PacerEvent {
    let (settings, now) = (&qp.pacing(cycle.setup.pacer), cycle.clock.moment(cycle.now - TIME_AGE));
    if matches!(report.kind, ReportKind::Rewind | ReportKind::Timeout) && cycle.setup.lossy.roce_slow_restart_en == 1 {
        let is_fixed_timeout = report.kind == ReportKind::Timeout && cycle.setup.lossy.roce_adp_retrans_en == 0;
        feedback.push_request(cycle, report.qp, if is_fixed_timeout { LawEvent::Timeout } else { LawEvent::Loss });
    }
    let mut refund = |wire_bytes| {
        qp.schedule.age(settings, now);
        qp.schedule.refund(wire_bytes);
        qp.bytes.refund(report.bytes);
    };
    match report.kind {
        ReportKind::Acked => PacerEvent::Acked,
        ReportKind::Rewind => {
            cycle.counters.packet_seq_err += 1;
            PacerEvent::Rewind
        }
        ReportKind::Timeout => PacerEvent::Timeout,
        ReportKind::Reset => {
            qp.schedule.forget();
            (qp.bytes, qp.losses) = Default::default();
            feedback.push_request(cycle, report.qp, LawEvent::Restart);
            qp.round = qp.round.map(|_| Default::default());
            PacerEvent::Reset
        }
        ReportKind::Unused => {
            refund(report.bytes);
            PacerEvent::Unused
        }
        ReportKind::Cancel => {
            refund(report.bytes + settings.packet_overhead);
            PacerEvent::Cancel
        }
        ReportKind::Gap => {
            if qp.losses.take(Gap::of(report.bytes)) && cycle.setup.lossy.cnp_on_out_of_sequence == 1 {
                feedback.push_gap(report.qp);
            }
            cycle.counters.out_of_sequence += 1;
            cycle.note(format_args!("gap qp={}", report.qp));
            PacerEvent::Gap
        }
        ReportKind::Expect => {
            feedback.push_expected(report.qp);
            PacerEvent::Expect
        }
        _ => PacerEvent::Void,
    }
}
