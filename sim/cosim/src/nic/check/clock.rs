//! The core's time in each cycle, without its wrap.

use weir_model::nic::{Moment, PortSettings, RESET_TIME_US};

/// Times are in 2^-32 us.
pub(super) struct Clock {
    since: u64,
    time_then: u64,
    period: u64,
}

impl Clock {
    /// For a core whose first cycle after reset is `cycle`.
    pub fn new(cycle: u64) -> Self {
        Self { since: cycle, time_then: RESET_TIME_US << 32, period: PortSettings::default().clock_period.into() }
    }

    pub fn set_period(&mut self, cycle: u64, period: u32) {
        *self = Self { since: cycle, time_then: self.time(cycle), period: period.into() };
    }

    pub fn moment(&self, cycle: u64) -> Moment {
        Moment(self.time(cycle) >> 14)
    }

    fn time(&self, cycle: u64) -> u64 {
        self.time_then.wrapping_add(cycle.wrapping_sub(self.since).wrapping_mul(self.period))
    }
}
