//! The retransmission timeout that the NIC advises, from the round trips that it sees between grants and reports.

pub use super::transport::Timeout;
use super::{LossySettings, ReportKind, Tick};

/// The ticks after which the hardware's time wraps.
const WRAP: u64 = 1 << 24;

/// One QP's timeout, and the round trip that is being timed. READ responses have no part in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RtoEstimator {
    level: u8,
    /// The bytes to be acknowledged until the present round trip ends; 0 between two.
    ahead: u32,
    /// The round trip after a timeout is not timed: its ACKs may be for either copy of a packet.
    is_ambiguous: bool,
    /// No grant has followed the timed one, so bytes that are given back are from those ahead.
    is_last: bool,
    /// One that wraps is taken for a short one, which lowers the timeout by one step at most.
    started: Tick,
}

impl RtoEstimator {
    /// What a grant advises now.
    #[inline]
    pub fn advice(&self, settings: &LossySettings) -> Timeout {
        Timeout(if settings.roce_adp_retrans_en == 1 { self.bounded(settings) as u8 } else { 0 })
    }

    #[inline]
    fn bounded(&self, settings: &LossySettings) -> u32 {
        u32::from(self.level).max(settings.adp_retrans_min).min(settings.adp_retrans_max)
    }

    /// Takes a grant, after which `in_flight` bytes are unacknowledged.
    #[inline]
    pub fn grant(&mut self, now: Tick, allowance: u32, in_flight: u32) {
        // Bytes that were given back are never acknowledged, so an idle QP starts afresh.
        self.is_last = self.ahead == 0 || in_flight == allowance && !self.is_ambiguous;
        if self.is_last {
            *self = Self { ahead: in_flight, is_ambiguous: false, started: now, ..*self };
        }
    }

    /// Takes a report, and returns the round trip that it ends.
    #[inline]
    pub fn report(&mut self, settings: &LossySettings, now: Tick, kind: ReportKind, bytes: u32) -> Option<Tick> {
        match kind {
            ReportKind::Acked => {
                let is_timed = (1..=bytes).contains(&self.ahead) && !self.is_ambiguous;
                self.ahead = self.ahead.saturating_sub(bytes);
                if is_timed {
                    // Two to four times the round trip. It rises at once, and falls by halves.
                    let round_trip = Tick((now.0 - self.started.0) % WRAP);
                    self.level = (((round_trip.0 >> 4) as u16 | 1).ilog2() as u8).max(self.level.saturating_sub(1));
                    return Some(round_trip);
                }
            }
            ReportKind::Unused | ReportKind::Cancel if self.is_last => self.ahead = self.ahead.saturating_sub(bytes),
            ReportKind::Rewind => {
                // A loss shows that the timeout before it was needed, and not too short.
                let was_real = self.is_ambiguous && self.ahead > 0;
                (self.level, self.ahead) = (self.level.saturating_sub(was_real.into()), 0);
            }
            ReportKind::Timeout => {
                let level = (self.bounded(settings) + 1).min(settings.adp_retrans_max) as u8;
                *self = Self { level, ahead: bytes, is_ambiguous: true, is_last: false, ..*self };
            }
            ReportKind::Reset => *self = Self::default(),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::Time;

    fn settings() -> LossySettings {
        LossySettings { roce_adp_retrans_en: 1, adp_retrans_min: 2, adp_retrans_max: 12, ..LossySettings::default() }
    }

    /// Sends one packet at `start` us, has it acknowledged `us` later, and returns the advice.
    fn round_trip(rto_estimator: &mut RtoEstimator, start: u32, us: u32) -> u8 {
        rto_estimator.grant(Tick(0).after_us(start), 1000, 1000);
        rto_estimator.report(&settings(), Tick(0).after_us(start + us), ReportKind::Acked, 1000);
        rto_estimator.advice(&settings()).0
    }

    #[test]
    fn the_advice_is_two_to_four_round_trips_also_across_the_wrap() {
        for us in 4..8000 {
            let timeout = Timeout(round_trip(&mut RtoEstimator::default(), 65_000, us)).time().unwrap();
            assert!((Time::ns(2048 * u64::from(us))..=Time::ns(4096 * u64::from(us))).contains(&timeout), "{us} us");
        }
    }

    #[test]
    fn it_rises_at_once_and_falls_by_halves_to_the_floor() {
        let mut rto_estimator = RtoEstimator::default();
        assert_eq!(
            [1, 100, 1, 1, 20, 1, 1, 1].map(|us| round_trip(&mut rto_estimator, 0, us)),
            [2, 6, 5, 4, 4, 3, 2, 2]
        );
    }

    #[test]
    fn timeouts_double_it_up_to_the_ceiling_and_what_they_resend_is_not_timed() {
        let mut rto_estimator = RtoEstimator::default();
        for expected in (3..=12).chain([12]) {
            rto_estimator.report(&settings(), Tick(0), ReportKind::Timeout, 2000);
            assert_eq!(rto_estimator.advice(&settings()), Timeout(expected));
        }
        assert_eq!([(); 3].map(|()| round_trip(&mut rto_estimator, 0, 1)), [12, 12, 11]);
    }

    #[test]
    fn a_loss_after_a_timeout_takes_the_doubling_back() {
        let mut rto_estimator = RtoEstimator::default();
        let advice = [ReportKind::Timeout, ReportKind::Timeout, ReportKind::Rewind, ReportKind::Rewind].map(|kind| {
            rto_estimator.report(&settings(), Tick(0), kind, 2000);
            rto_estimator.advice(&settings()).0
        });
        assert_eq!(advice, [3, 4, 3, 3]);
    }

    #[test]
    fn a_round_trip_ends_with_the_packet_that_began_it() {
        let mut rto_estimator = RtoEstimator::default();
        rto_estimator.grant(Tick(0), 1000, 3000);
        rto_estimator.report(&settings(), Tick(0).after_us(1), ReportKind::Acked, 2000);
        rto_estimator.grant(Tick(0).after_us(2), 1000, 2000);
        rto_estimator.report(&settings(), Tick(0).after_us(70), ReportKind::Acked, 1000);
        assert_eq!(rto_estimator.advice(&settings()), Timeout(6));
        assert_eq!(rto_estimator.advice(&LossySettings::default()).time(), None);
    }

    #[test]
    fn a_short_packet_is_timed_though_most_of_its_grant_is_given_back() {
        let mut rto_estimator = RtoEstimator::default();
        rto_estimator.grant(Tick(0), 1024, 1024);
        rto_estimator.report(&settings(), Tick(1), ReportKind::Unused, 768);
        rto_estimator.grant(Tick(2), 1024, 1280);
        rto_estimator.report(&settings(), Tick(3), ReportKind::Unused, 768);
        assert_eq!(rto_estimator.report(&settings(), Tick(81), ReportKind::Acked, 256), Some(Tick(81)));
    }

    #[test]
    fn a_time_is_rounded_up_to_its_code() {
        let codes = [1, 8192, 8193, 10_000_000].map(|ns| Timeout::at_least(Time::ns(ns)).0);
        assert_eq!(codes, [1, 1, 2, 12]);
    }
}
