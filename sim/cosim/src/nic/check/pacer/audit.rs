//! That no QP waits longer for its grant than it should.

use super::PacerCheck;
use crate::Error;
use crate::nic::check::pauses::Pauses;
use crate::nic::check::{Cycle, Of, PATIENCE};
use weir_model::frame::PRIORITIES;

impl PacerCheck {
    /// A QP that is due must be granted at once by an idle pacer, and within its round by a busy one.
    pub(super) fn audit(&mut self, cycle: &mut Cycle, pauses: &Pauses, last_feedback: u64) -> Result<(), Error> {
        let in_use = u64::from(cycle.setup.port.qp_count);
        // Beyond 1024 QPs, the scan of the deadlines takes longer than the bound allows for.
        let bound = PATIENCE + in_use.div_ceil(32).next_multiple_of(8).saturating_sub(32);
        let Some(long_ago) = cycle.now.checked_sub(bound) else { return Ok(()) };
        let (then, is_idle) = (cycle.clock.moment(long_ago), self.last_excuse.max(last_feedback) < long_ago);
        for (index, qp) in self.qps.iter_mut().take(in_use as usize).enumerate() {
            if !qp.may_send() || qp.schedule.due() > then || qp.last_change > long_ago {
                (qp.overdue_since, qp.free_since) = (None, None);
                continue;
            }
            let subject = Of("a grant", index as u16);
            let is_free =
                pauses.last_possible(qp.priority).max(self.caps.last_reached(qp.priority, cycle.now)) < long_ago;
            cycle.checker.holds(!(is_idle && is_free), subject, format_args!("one within {bound} cycles"), "none")?;
            let grants = self.grants[usize::from(qp.priority)];
            let passed_by = grants - *qp.overdue_since.get_or_insert(grants);
            cycle.checker.holds(passed_by <= 2 * in_use + PATIENCE, subject, "one in its round", "none")?;
            let all = self.grants.iter().sum();
            qp.free_since = is_free.then(|| qp.free_since.unwrap_or(all));
            let most = PRIORITIES as u64 * (2 * in_use + PATIENCE);
            cycle.checker.holds(
                all - qp.free_since.unwrap_or(all) <= most,
                subject,
                "a turn for its priority",
                "none",
            )?;
        }
        Ok(())
    }
}
