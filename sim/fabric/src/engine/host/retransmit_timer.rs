//! A requester's retransmission timer.

use weir_model::units::Time;

use super::probe_timer::ProbeTimer;
use super::{Host, NEVER, Timer};
use crate::Plan;
use crate::packet::End;
use crate::transport::Requester;

/// A requester's timer.
pub(super) struct RetransmitTimer {
    /// When it last made progress, began to wait, or was given more time.
    pub since: Time,
    /// How long it waits: the full timeout, or what the last grant advised if that is less.
    pub length: Time,
    pub full: Time,
    /// When the `Timeout` timer that counts is due.
    pub timer_at: Time,
    /// Whether its progress is the run's.
    pub is_awaited: bool,
    /// Timeouts of full length since the last progress.
    pub retries: u32,
    /// When it was last given more time, and when the wait began that needed it.
    extension: (Time, Time),
    /// Every loss before this time has been made good.
    pub repaired: Time,
    /// What that becomes once so many packets are acknowledged: all that had been sent by then.
    next_repair: (Time, u64),
    probe: Option<Box<ProbeTimer>>,
}

impl RetransmitTimer {
    pub(super) fn new(plan: &Plan, end: End, is_awaited: bool) -> Self {
        let full = plan.timeout_of(end);
        Self {
            since: Time(0),
            length: full,
            full,
            timer_at: NEVER,
            is_awaited,
            retries: 0,
            extension: (NEVER, NEVER),
            repaired: Time(0),
            next_repair: (Time(0), 0),
            probe: plan.probe_wait_of(end).map(|least| Box::new(ProbeTimer::new(least))),
        }
    }

    /// Brings `repaired` up to date.
    pub(super) fn review(&mut self, requester: &Requester, now: Time) {
        let (acked, sent) = (requester.progress().0, requester.furthest());
        if acked >= self.next_repair.1 {
            self.repaired = if acked >= sent { now } else { self.next_repair.0 };
            self.next_repair = (now, sent);
        }
    }

    /// Whether it has heard nothing for so long that only the timer can be expected to end the wait.
    pub(super) fn is_overdue(&self, now: Time) -> bool {
        now.0.saturating_sub(self.since.0) > self.length.0 / 16
    }

    /// Gives it one more period, and returns how long it will then have waited in all.
    pub(super) fn extend(&mut self, now: Time) -> Time {
        let began = if self.extension.0 == self.since { self.extension.1 } else { self.since };
        (self.since, self.extension) = (now, (now, began));
        self.deadline() - began
    }

    pub(super) fn deadline(&self) -> Time {
        self.since + self.length
    }

    /// When a probe or the timeout is due.
    fn next_due(&self) -> Time {
        self.probe.as_ref().map_or(NEVER, |probe| probe.due(self.since)).min(self.deadline())
    }

    /// Whether it is time for a probe, which it then takes as sent.
    pub(super) fn take_probe(&mut self, now: Time) -> bool {
        self.probe.as_mut().filter(|probe| probe.due(self.since) <= now).map(|probe| probe.spend()).is_some()
    }

    /// Under selective repeat, begins a new wait because a packet has arrived that was not known to.
    pub(super) fn restart(&mut self, host: &mut Host, end: End) {
        let wait = host.now - std::mem::replace(&mut self.since, host.now);
        if let Some(probe) = &mut self.probe {
            probe.learn(wait);
            self.hasten(host, end);
        }
    }

    /// Sets it anew if it runs, and is now due sooner.
    pub(super) fn hasten(&mut self, host: &mut Host, end: End) {
        if self.timer_at != NEVER && self.next_due().max(host.now) < self.timer_at {
            self.arm(host, end);
        }
    }

    #[cold]
    pub(super) fn arm(&mut self, host: &mut Host, end: End) {
        self.timer_at = self.next_due().max(host.now);
        host.set_timer(self.timer_at, Timer::Timeout(end));
    }
}
