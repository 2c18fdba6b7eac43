//! What a block has yet to commit, in order.

use super::{Cycle, PATIENCE};
use crate::Error;
use std::collections::VecDeque;
use std::fmt::Debug;
use weir_model::nic::QpSettings;

/// Events that wait for a block's free cycles.
pub(super) struct Owed<T> {
    events: VecDeque<T>,
    /// The cycles in which the block could have taken the first, and did not.
    passed_over: u64,
}

impl<T> Default for Owed<T> {
    fn default() -> Self {
        Self { events: VecDeque::new(), passed_over: 0 }
    }
}

impl<T: Debug> Owed<T> {
    pub(super) fn push(&mut self, event: T) {
        self.events.push_back(event);
    }

    pub(super) fn len(&self) -> usize {
        self.events.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// The event that the hardware says it has just committed as `committed`.
    pub(super) fn take(&mut self, cycle: &Cycle, block: &str, committed: impl Debug) -> Result<T, Error> {
        self.passed_over = 0;
        self.events
            .pop_front()
            .ok_or_else(|| cycle.checker.mismatch(block, "no such event", format_args!("{committed:?}")))
    }

    /// Something else has had to go first.
    pub(super) fn excuse(&mut self) {
        self.passed_over = 0;
    }

    /// So many of the last cycles were not free after all.
    pub(super) fn excuse_cycles(&mut self, cycles: u64) {
        self.passed_over = self.passed_over.saturating_sub(cycles);
    }

    /// Counts a cycle in which the block was free.
    #[inline]
    pub(super) fn wait(&mut self, cycle: &mut Cycle, block: &str) -> Result<(), Error> {
        if self.is_empty() { Ok(()) } else { self.pass_over(cycle, block) }
    }

    #[inline(never)]
    fn pass_over(&mut self, cycle: &mut Cycle, block: &str) -> Result<(), Error> {
        let first = &self.events[0];
        self.passed_over += 1;
        let expected = format_args!("{first:?} within {PATIENCE} cycles");
        cycle.checker.holds(self.passed_over <= PATIENCE, block, expected, "nothing")
    }
}

/// Events whose commit has a fixed latency.
pub(super) struct Timed<T>(VecDeque<(u64, T)>);

impl<T> Default for Timed<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Timed<T> {
    pub(super) fn push(&mut self, cycle: u64, event: T) {
        self.0.push_back((cycle, event));
    }

    /// The events that are due by `last`.
    pub(super) fn until(&self, last: u64) -> impl Iterator<Item = &T> {
        self.0.iter().take_while(move |(cycle, _)| *cycle <= last).map(|(_, event)| event)
    }

    /// The first event, once its cycle has come or passed.
    #[inline]
    pub(super) fn ripe(&mut self, now: u64) -> Option<T> {
        self.0.front().filter(|(cycle, _)| *cycle <= now)?;
        self.0.pop_front().map(|(_, event)| event)
    }

    #[inline]
    pub(super) fn is_due(&self, now: u64) -> bool {
        self.0.front().is_some_and(|(cycle, _)| *cycle == now)
    }

    /// The event that must commit in this cycle.
    #[inline]
    pub(super) fn due(&mut self, now: u64) -> Option<T> {
        if self.is_due(now) { self.0.pop_front().map(|(_, event)| event) } else { None }
    }
}

/// The QPs that software has loaded.
#[derive(Default)]
pub(super) struct Loads(VecDeque<QpSettings>);

impl Loads {
    pub(super) fn push(&mut self, qp: QpSettings) {
        self.0.push_back(qp);
    }

    /// The next, which the hardware says is of the QP `index`.
    pub(super) fn take(&mut self, cycle: &mut Cycle, index: u16) -> Result<QpSettings, Error> {
        let load = self.0.pop_front();
        cycle.checker.same("the QP of a load", load.map(|load| load.qp_load), Some(index.into()))?;
        Ok(load.expect("the check has found one"))
    }
}
