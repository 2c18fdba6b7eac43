//! What the pacer has to tell the reaction point, the notification point, the shell and the set of senders.

use super::Cycle;
use super::merged::Input;
use super::owed::Owed;
use crate::Error;
use weir_cores::nic::{LawEvent, ShellEvent};
use weir_model::nic::Algorithm;

const REACTION: &str = "the reaction point";
const NOTIFICATION: &str = "the notification point";
const SENDERS: &str = "the set of senders, an expected QP";
const SHELL: &str = "the shell, an event of the pacer";

/// The reaction point's requests, gaps and expected QPs wait in one queue, so each may hold the others up. The laws'
/// events have their own.
#[derive(Default)]
pub(super) struct Feedback {
    requests: Owed<(u16, LawEvent)>,
    gaps: Owed<u16>,
    expected: Owed<u16>,
    happenings: Owed<(u16, Input)>,
    last_taken: u64,
}

impl Feedback {
    pub(super) fn push_request(&mut self, cycle: &Cycle, qp: u16, event: LawEvent) {
        if cycle.algorithms.has(Algorithm::Dcqcn) {
            self.requests.push((qp, event));
        }
    }

    pub(super) fn push_gap(&mut self, qp: u16) {
        self.gaps.push(qp);
    }

    pub(super) fn push_expected(&mut self, qp: u16) {
        self.expected.push(qp);
    }

    pub(super) fn push_happening(&mut self, qp: u16, input: Input) {
        self.happenings.push((qp, input));
    }

    /// The last cycle in which something was taken, for which the pacer may have waited.
    pub(super) fn last_taken(&self) -> u64 {
        self.last_taken
    }

    pub(super) fn take_request(&mut self, cycle: &mut Cycle, qp: u16, event: LawEvent) -> Result<(), Error> {
        self.move_up(cycle.now);
        let expected = self.requests.take(cycle, REACTION, (qp, event))?;
        cycle.checker.same("the pacer's feedback", expected, (qp, event))
    }

    pub(super) fn take_gap(&mut self, cycle: &mut Cycle, qp: u16) -> Result<(), Error> {
        self.move_up(cycle.now);
        let expected = self.gaps.take(cycle, NOTIFICATION, qp)?;
        cycle.checker.same("the QP of a gap", expected, qp)
    }

    pub(super) fn take_expected(&mut self, cycle: &mut Cycle, qp: u16) -> Result<(), Error> {
        self.move_up(cycle.now);
        let expected = self.expected.take(cycle, SENDERS, qp)?;
        cycle.checker.same(SENDERS, expected, qp)
    }

    fn move_up(&mut self, now: u64) {
        self.last_taken = now;
        self.requests.excuse();
        self.gaps.excuse();
        self.expected.excuse();
    }

    pub(super) fn take_happening(&mut self, cycle: &mut Cycle, qp: u16, event: ShellEvent) -> Result<Input, Error> {
        self.last_taken = cycle.now;
        let (owed_to, input) = self.happenings.take(cycle, SHELL, (qp, event))?;
        cycle.checker.same(SHELL, owed_to, qp).map(|()| input)
    }

    /// Counts a cycle in which the shell was free.
    #[inline]
    pub(super) fn happenings_wait(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        self.happenings.wait(cycle, SHELL)
    }

    /// Counts a cycle in which the set of senders was free, and nothing held the reaction point up.
    #[inline]
    pub(super) fn expected_wait(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        self.expected.wait(cycle, SENDERS)
    }

    /// Counts a cycle in which the reaction point was free.
    #[inline]
    pub(super) fn requests_wait(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        self.requests.wait(cycle, REACTION)
    }

    /// Counts a cycle in which the notification point was free, and nothing held the reaction point up.
    #[inline]
    pub(super) fn gaps_wait(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        self.gaps.wait(cycle, "the notification point, a gap's QP")
    }
}
