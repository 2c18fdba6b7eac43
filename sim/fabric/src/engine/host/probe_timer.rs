//! When selective repeat sends a tail-loss probe.

use weir_model::units::Time;

use super::NEVER;

/// It allows one probe in each wait for progress, once that is twice as long as recent ones.
pub(super) struct ProbeTimer {
    least: Time,
    length: Time,
    is_spent: bool,
}

impl ProbeTimer {
    pub(super) fn new(least: Time) -> Self {
        Self { least, length: least, is_spent: false }
    }

    /// When the probe is due, in a wait that began at `since`.
    pub(super) fn due(&self, since: Time) -> Time {
        if self.is_spent { NEVER } else { since + self.length }
    }

    pub(super) fn spend(&mut self) {
        (self.length, self.is_spent) = (self.length + self.length, true);
    }

    /// Takes a wait that has ended in progress.
    pub(super) fn learn(&mut self, wait: Time) {
        let length = (self.length - Time(self.length.0 / 8)).max(wait + wait).max(self.least);
        (self.length, self.is_spent) = (length, false);
    }
}
