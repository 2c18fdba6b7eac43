//! What the model knows of cycles in which the core has nothing to do.
//!
//! An idle core only counts time and sweeps its tables, in a pattern that repeats. Whole repeats are skipped by adding to
//! the counters, up to just before the first timer that matters.
//!
//! The NIC is simulated:
//! - while it holds a frame, or has a QP that may send or may be paused, and for about 110 cycles and one for each QP after that;
//! - around each change of a rate, end of a CNP's quiet time, timer of a law or the set of senders, and ageing of a QP that has sent;
//! - in each of DCQCN's alpha periods until alpha is 0, and then every 255 us until the rate has recovered.
//!
//! The pattern is 56 cycles long with one QP, and at most eight times the QPs plus 104 with up to 256. Up to that many cycles
//! of each wait are simulated.

use super::law::MEETING;
use super::{Lockstep, PATIENCE};
use crate::quanta::phase_gain;

/// The registers that [`Lockstep::skip`] gives a gain for.
pub(in crate::nic) const COUNTERS: [&str; 5] = [
    "u_timebase.elapsed",
    "u_pacer_timebase.elapsed",
    "u_pause_timers.phase",
    "u_pacer.u_intake.since_ageing",
    "u_pacer.u_intake.u_ageing.at",
];

/// Longer than any pipeline between the time and a commit.
const MARGIN: u64 = 32;

#[derive(Default)]
pub(super) struct Skips {
    /// The last cycle in which the core was given something, or had something to do.
    pub last_event: u64,
    /// No skip begins before this cycle.
    next_try: u64,
    /// For a core that only listens, the cycle up to which alpha must be exact.
    listening: Option<u64>,
}

impl Lockstep {
    pub(crate) fn only_listen(&mut self, exact_until: u64) {
        self.skips.listening = self.skips.listening.max(Some(exact_until));
    }

    #[inline]
    pub(crate) fn idle_until(&mut self, now: u64) -> u64 {
        if now < self.skips.next_try.max(self.skips.last_event + self.settling()) || !self.pacer.ageing.is_resting(now)
        {
            return now;
        }
        let wake = self.next_timer(now).saturating_sub(MARGIN);
        if wake >= now + self.period() {
            return wake;
        }
        // Asking takes as long as there are QPs, and so does a sweep of many.
        self.skips.next_try = wake.max(now + self.sweep() / 2);
        now
    }

    /// Passes over what it can of the idle cycles from `now` to `until`. Returns how many, and the counters' gains.
    pub(crate) fn skip(&mut self, now: u64, until: u64) -> Option<(u64, [u64; COUNTERS.len()])> {
        let period = self.period();
        let lengths = (1..=until.saturating_sub(now) / period).rev().map(|periods| periods * period);
        self.skips.next_try = self.skips.next_try.max(until);
        let cycles = lengths.into_iter().find(|cycles| self.pacer.ageing.would_rest(now + cycles))?;
        // The clock remembers only one skip.
        self.skips.next_try = until.max(now + cycles + MARGIN);
        let (time, port) = (self.clock.skip(now, cycles), &self.setup.port);
        let [since_ageing, aged] = self.pacer.ageing.skip(now, cycles);
        Some((
            cycles,
            [time, time, phase_gain(port.line_rate.into(), port.clock_period.into(), cycles), since_ageing, aged],
        ))
    }

    /// The first cycle in which time alone gives the core something to do.
    fn next_timer(&self, now: u64) -> u64 {
        let (clock, in_use) = (&self.clock, self.setup.port.qp_count as usize);
        // What a timer sets off may not show in any commit, and lasts no longer than this.
        let settled = clock.moment(now.saturating_sub(self.settling()));
        let is_alpha_exact = self.skips.listening.is_none_or(|until| now < until);
        let timers = [
            self.law.next_timer(in_use, is_alpha_exact).map(|tick| clock.cycle_of(tick)),
            self.law.last_catch_up(in_use).map(|tick| clock.cycle_of(tick).saturating_sub(self.sweep())),
            self.shell.next_timer(in_use).map(|tick| clock.cycle_of(tick)),
            self.notification.next_timer(in_use, settled.tick()).map(|tick| clock.cycle_of(tick)),
            self.receiver.next_timer(&self.setup.algorithms).map(|tick| clock.cycle_of(tick)),
            self.pacer.next_due(in_use, settled).map(|due| clock.cycle_of(due.tick())),
            self.pacer.next_ageing(in_use),
        ];
        timers.into_iter().flatten().min().unwrap_or(u64::MAX)
    }

    /// After an event, the core is back in its pattern within so many cycles, or else a check has failed.
    #[inline]
    fn settling(&self) -> u64 {
        u64::from(self.setup.port.qp_count) + MEETING + PATIENCE + MARGIN
    }

    /// The reaction point takes a QP in each cycle, and passes over one whose last request it would meet. The other
    /// sweeps fit in this one.
    fn sweep(&self) -> u64 {
        (MEETING + 1).next_multiple_of(self.setup.port.qp_count.max(1).into())
    }

    /// The cycles after which both the sweeps and the scan of the pacer's deadlines repeat. They are even, for the shell.
    fn period(&self) -> u64 {
        let rows = u64::from(self.setup.port.qp_count.max(1)).div_ceil(32).next_multiple_of(8);
        let (sweep, scan) = (self.sweep(), if self.skips.listening.is_some() { 2 } else { rows });
        (1..scan).map(|sweeps| sweeps * sweep).find(|cycles| cycles.is_multiple_of(scan)).unwrap_or(sweep * scan)
    }
}
