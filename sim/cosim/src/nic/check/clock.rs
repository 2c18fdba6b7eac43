//! The core's time in each cycle, without its wrap.

use weir_model::nic::{Moment, PortSettings, RESET_TIME_US, Tick};

/// Times are in 2^-32 us.
pub(super) struct Clock {
    since: u64,
    time_then: i128,
    period: i128,
    /// The first cycle after the latest skip, and its length. A commit just after it has read the time before it.
    skipped: (u64, u64),
}

impl Clock {
    /// For a core whose first cycle after reset is `cycle`.
    pub(super) fn new(cycle: u64) -> Self {
        let (time_then, period) = (i128::from(RESET_TIME_US) << 32, PortSettings::default().clock_period.into());
        Self { since: cycle, time_then, period, skipped: (0, 0) }
    }

    pub(super) fn set_period(&mut self, cycle: u64, period: u32) {
        *self = Self { since: cycle, time_then: self.time(cycle), period: period.into(), ..*self };
    }

    /// Notes that so many `cycles` from `now` on are skipped, and returns the low bits of their time.
    pub(super) fn skip(&mut self, now: u64, cycles: u64) -> u64 {
        self.skipped = (now + cycles, cycles);
        (i128::from(cycles) * self.period) as u64
    }

    #[inline]
    pub(super) fn moment(&self, cycle: u64) -> Moment {
        Moment((self.time(cycle) >> 14) as u64)
    }

    /// The cycle in which `tick` begins, or 0 if that is long past.
    pub(super) fn cycle_of(&self, tick: Tick) -> u64 {
        (i128::from(self.since) + ((i128::from(tick.0) << 28) - self.time_then) / self.period).max(0) as u64
    }

    #[inline]
    fn time(&self, cycle: u64) -> i128 {
        let run = cycle.wrapping_sub(if cycle < self.skipped.0 { self.skipped.1 } else { 0 });
        self.time_then + i128::from(run.wrapping_sub(self.since) as i64) * self.period
    }
}
