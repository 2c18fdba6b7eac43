//! The core's time in each cycle, without its wrap.

use weir_model::nic::{Moment, PortSettings, RESET_TIME_US, Tick};

/// Times are in 2^-32 us.
pub(super) struct Clock {
    since: u64,
    time_then: i128,
    period: i128,
    /// The first cycle after the latest skip, and its length. Commits still ask for the times just before it.
    skipped: (u64, i128),
}

impl Clock {
    /// For a core whose first cycle after reset is `cycle`.
    pub fn new(cycle: u64) -> Self {
        let (time_then, period) = (i128::from(RESET_TIME_US) << 32, PortSettings::default().clock_period.into());
        Self { since: cycle, time_then, period, skipped: (0, 0) }
    }

    pub fn set_period(&mut self, cycle: u64, period: u32) {
        *self = Self { since: cycle, time_then: self.time(cycle), period: period.into(), ..*self };
    }

    /// Lets the time of so many `cycles` pass just before `cycle`, and returns its low bits.
    pub fn skip(&mut self, cycle: u64, cycles: u64) -> u64 {
        let length = i128::from(cycles) * self.period;
        (self.time_then, self.skipped) = (self.time_then + length, (cycle, length));
        length as u64
    }

    pub fn moment(&self, cycle: u64) -> Moment {
        Moment((self.time(cycle) >> 14) as u64)
    }

    /// The whole cycles from the start of `cycle` to that of `tick`.
    pub fn cycles_before(&self, cycle: u64, tick: Tick) -> u64 {
        (((i128::from(tick.0) << 28) - self.time(cycle)).max(0) / self.period) as u64
    }

    fn time(&self, cycle: u64) -> i128 {
        let to_come = if cycle < self.skipped.0 { self.skipped.1 } else { 0 };
        self.time_then + i128::from(cycle.wrapping_sub(self.since) as i64) * self.period - to_come
    }
}
