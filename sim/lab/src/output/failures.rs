//! Why a run failed, with the flows and links at fault.

use weir_fabric::Ending;

use super::Results;
use super::flows::Row;

impl Results<'_> {
    /// The checks that failed: a mismatch, or unfinished flows, the first twenty by name.
    pub fn failures(&self) -> Vec<String> {
        if let Some(mismatch) = self.summary.rtl.as_ref().and_then(|rtl| rtl.mismatch.clone()) {
            return vec![mismatch];
        }
        let why = match self.outcome().ending {
            Ending::Completed => return Vec::new(),
            Ending::Failed => "a QP ran out of retries; is transport.timeout too short?".into(),
            Ending::Deadlocked => "PFC has deadlocked".into(),
            Ending::Stalled(time) if self.summary.pause_frames == 0 && self.summary.timeouts > 0 => {
                format!(
                    "none made progress for {time}, with {} timeouts; is transport.timeout too short?",
                    self.summary.timeouts
                )
            }
            Ending::Stalled(time) => format!("none made progress for {time}, as in a PFC deadlock"),
            _ => format!("the run was stopped at {}", self.outcome().end),
        };
        let unfinished = self.summary.flows - self.summary.completed;
        let mut message = format!("{unfinished} of {} flows did not finish: {why}", self.summary.flows);
        for Row { flow, from, to, acked_bytes, size_bytes, .. } in
            self.flows.rows().filter(|row| row.fct_ns.is_none()).take(20)
        {
            message +=
                &format!("\n  flow {flow}, host {from} to {to}: {acked_bytes} of {size_bytes} bytes acknowledged");
        }
        if unfinished > 20 {
            message += &format!("\n  and {} more, which have no fct_ns in flows.csv", unfinished - 20);
        }
        vec![message]
    }
}
