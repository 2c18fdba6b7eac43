//! The timeout that a QP's grants advise, and the timeouts that its transport reports.

use crate::nic::check::Cycle;
use weir_model::nic::timeout::{RtoEstimator, Timeout};
use weir_model::nic::{Grant, Report, ReportKind, Tick};

/// From the cycle in which the rto_estimator reads the time to the event's commit.
const TIME_AGE: u64 = 5;

#[derive(Clone, Default)]
pub(super) struct Advice(RtoEstimator);

impl Advice {
    /// Takes a grant, after which `in_flight` bytes are unacknowledged, and returns what it must advise.
    pub(super) fn grant(&mut self, cycle: &Cycle, grant: Grant, in_flight: u32) -> Timeout {
        let advice = self.0.advice(&cycle.setup.lossy);
        if !grant.response {
            self.0.grant(now(cycle), grant.allowance, in_flight);
        }
        advice
    }

    /// Returns the round trip that the report ends.
    pub(super) fn report(&mut self, cycle: &mut Cycle, report: Report) -> Option<Tick> {
        let settings = &cycle.setup.lossy;
        if report.kind == ReportKind::Timeout {
            let is_advised = settings.roce_adp_retrans_en == 1 && !report.response;
            let advice = if is_advised { self.0.advice(settings).0 } else { 0 };
            let is_early = is_advised && u32::from(advice) < settings.adp_retrans_max;
            cycle.counters.roce_adp_retrans += u32::from(is_early);
            cycle.counters.roce_adp_retrans_to += u32::from(is_advised && !is_early);
            cycle.counters.local_ack_timeout_err += u32::from(!is_early);
            cycle.note(format_args!("timeout qp={} advice={advice}", report.qp));
        }
        // A reset is of the whole QP.
        let counts = !report.response || report.kind == ReportKind::Reset;
        counts.then(|| self.0.report(settings, now(cycle), report.kind, report.bytes)).flatten()
    }
}

fn now(cycle: &Cycle) -> Tick {
    cycle.clock.moment(cycle.now - TIME_AGE).tick()
}
