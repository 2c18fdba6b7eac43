//! Why a run failed, with the flows and links at fault.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};
use weir_fabric::Ending;
use weir_fabric::traffic::ENDLESS;
use weir_model::units::Bytes;

use super::flows::{Row, Status};
use super::{Hop, Results, faults};

/// The most flows that a message names.
const NAMED: usize = 20;

/// Paused queues that wait for each other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deadlock {
    /// Their priority.
    pub priority: u8,
    /// Their ports. Each leads to the next one's switch, and the last to the first's.
    pub links: Vec<Hop>,
}

impl Display for Deadlock {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "PFC deadlock on priority {}: each of these links is paused until the next drains", self.priority)?;
        let mut links = self.links.iter();
        links.try_for_each(|Hop { node, port, peer }| write!(out, "\n  switch {node}, port {port} -> switch {peer}"))
    }
}

/// A flow that ended in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedFlow {
    /// Its number.
    pub flow: usize,
    /// The host that its data comes from.
    pub from: u32,
    /// The host that its data goes to.
    pub to: u32,
    /// The error.
    pub status: Status,
    /// The two nodes of the dead link that caused it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_link: Option<[u32; 2]>,
}

impl Results<'_> {
    /// The checks that failed: a mismatch, a deadlock, flows that ended in an error, and other unfinished flows. The
    /// first twenty flows of each kind are named.
    pub fn failures(&self) -> Vec<String> {
        if let Some(mismatch) = self.summary.rtl.as_ref().and_then(|rtl| rtl.mismatch.clone()) {
            return vec![mismatch];
        }
        let deadlock = self.summary.deadlock.as_ref().map(Deadlock::to_string);
        let (failed, unfinished) = (self.summary.failed, self.summary.unfinished);
        let failed = (failed > 0).then(|| self.name_flows(&self.why_failed(), |row| row.status.is_error()));
        let is_left = |row: &Row| row.is_unfinished() && !row.status.is_error();
        let left = (unfinished > 0 && self.flows.rows().any(|row| is_left(&row)))
            .then(|| self.name_flows(&format!("did not finish: {}", self.why_unfinished()), is_left));
        [deadlock, failed, left].into_iter().flatten().collect()
    }

    fn why_failed(&self) -> String {
        let setup = self.scenario.plan().setup();
        let first = self.summary.failed_flows.first().map_or(0, |failed| failed.flow);
        let timeout = self.scenario.plan().timeout(first);
        let hint =
            if self.summary.drops == 0 { "; nothing was dropped, so is transport.timeout too short?" } else { "" };
        format!("failed: their QPs timed out after {} retries of {} each{hint}", setup.retries.unwrap_or(0), timeout)
    }

    fn why_unfinished(&self) -> String {
        let (outcome, timeouts) = (self.outcome(), self.summary.timeouts);
        let first_start = self.scenario.plan().first_start();
        let losses: u64 = outcome.fault_losses.iter().sum();
        match outcome.ending {
            Ending::Deadlocked => format!("the deadlock ended the run at {}", outcome.end),
            Ending::Failed => "they wait for a flow that failed".into(),
            Ending::Stalled(time) if !outcome.cut_off.is_empty() => format!("none made progress for {time}"),
            Ending::Stalled(time) if self.summary.pause_frames > 0 => {
                format!("none made progress for {time}, as in a PFC deadlock")
            }
            Ending::Stalled(time) => {
                let faults = if losses > 0 { format!(", and faults took {losses} packets") } else { String::new() };
                let hint = if timeouts > self.summary.drops { "; is transport.timeout too short?" } else { "" };
                format!("none made progress for {time}, with {timeouts} timeouts{faults}{hint}")
            }
            _ if outcome.end < first_start => {
                format!("the run was stopped at {}, but the first starts at {first_start}", outcome.end)
            }
            _ => format!("the run was stopped at {}", outcome.end),
        }
    }

    fn name_flows(&self, what: &str, is_meant: impl Fn(&Row) -> bool) -> String {
        let count = self.flows.rows().filter(&is_meant).count();
        let mut message = format!("{count} of {} flows {what}", self.summary.flows);
        for Row { flow, from, to, acked_bytes, size_bytes, status, .. } in
            self.flows.rows().filter(is_meant).take(NAMED)
        {
            let note = match status {
                Status::Flushed => ", behind a message that failed",
                Status::NotPosted => ", as it was never posted",
                _ => "",
            };
            let size = if Bytes(size_bytes) == ENDLESS { "its endless".into() } else { size_bytes.to_string() };
            let dead_link = faults::blame(self.scenario.plan(), self.outcome(), flow).unwrap_or_default();
            message += &format!(
                "\n  flow {flow}, host {from} to {to}: {acked_bytes} of {size} bytes acknowledged{note}{dead_link}"
            );
        }
        if count > NAMED {
            message += &format!("\n  and {} more; see the status in flows.csv", count - NAMED);
        }
        message
    }
}
