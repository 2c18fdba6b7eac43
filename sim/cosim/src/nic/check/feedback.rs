//! What the pacer has to tell the reaction point and the notification point.

use super::Cycle;
use super::owed::Owed;
use crate::Error;
use weir_cores::nic::LawEvent;

const REACTION: &str = "the reaction point";
const NOTIFICATION: &str = "the notification point";

/// In the core both kinds wait in one queue, so either may hold the other up.
#[derive(Default)]
pub(super) struct Feedback {
    visits: Owed<(u16, LawEvent)>,
    gaps: Owed<u16>,
    last_taken: u64,
}

impl Feedback {
    pub fn push_visit(&mut self, qp: u16, event: LawEvent) {
        self.visits.push((qp, event));
    }

    pub fn push_gap(&mut self, qp: u16) {
        self.gaps.push(qp);
    }

    /// The last cycle in which something was taken, for which the pacer may have waited.
    pub fn last_taken(&self) -> u64 {
        self.last_taken
    }

    pub fn take_visit(&mut self, cycle: &mut Cycle, qp: u16, event: LawEvent) -> Result<(), Error> {
        self.last_taken = cycle.now;
        self.gaps.excuse();
        let expected = self.visits.take(cycle, REACTION, (qp, event))?;
        cycle.judge.same("the pacer's feedback", expected, (qp, event))
    }

    pub fn take_gap(&mut self, cycle: &mut Cycle, qp: u16) -> Result<(), Error> {
        self.last_taken = cycle.now;
        self.visits.excuse();
        let expected = self.gaps.take(cycle, NOTIFICATION, qp)?;
        cycle.judge.same("the QP of a gap", expected, qp)
    }

    /// Counts a cycle in which the reaction point was free.
    #[inline]
    pub fn visits_wait(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        self.visits.wait(cycle, REACTION)
    }

    /// Counts a cycle in which the notification point was free, and nothing held the reaction point up.
    #[inline]
    pub fn gaps_wait(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        self.gaps.wait(cycle, "the notification point, a gap's QP")
    }
}
