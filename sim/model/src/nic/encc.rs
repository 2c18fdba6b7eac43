//! ENCC's sender: a rate and a window from switches' notices.
//!
//! A QP under ENCC is under [DCQCN](super::dcqcn) too, for the switches that send no notices, and is paced at the lower
//! of the two rates.

use super::{EnccSettings, PacedRate};
use crate::frame::Notice;

/// From this load on, a notice explains the marks and losses that follow.
pub const BOTTLENECK_LOAD: u16 = Notice::FULL_LOAD / 16 * 15;
/// It does so until this many rounds have ended.
pub const EXCUSED_ROUNDS: u8 = 3;
/// The most rounds without a notice that a QP counts.
pub const MOST_QUIET: u8 = 15;

/// One QP's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct State {
    /// The rate that notices allow.
    pub rate: PacedRate,
    /// The rate at the start of this round. Notices scale this one, so that several do not multiply.
    pub reference: PacedRate,
    ceiling: PacedRate,
    /// The rounds that have ended since the last notice.
    quiet: u8,
    excused: u8,
}

/// What one notice makes of a QP's reference rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    rate: PacedRate,
    is_bottleneck: bool,
}

impl State {
    /// A QP that has had no notice, and sends at `ceiling`.
    pub fn new(ceiling: PacedRate) -> Self {
        Self { rate: ceiling, reference: ceiling, ceiling, quiet: MOST_QUIET, excused: 0 }
    }

    /// The same QP, started afresh.
    pub fn restarted(&self) -> Self {
        Self::new(self.ceiling)
    }

    /// Takes a notice. Returns whether it is from a bottleneck: DCQCN must then be restarted.
    #[inline]
    pub fn notice(&mut self, settings: &EnccSettings, notice: Notice) -> bool {
        self.accept(self.offer(settings, notice))
    }

    /// The first half of [`Self::notice`], which reads only the reference. The hardware takes some cycles over it.
    #[inline]
    pub fn offer(&self, settings: &EnccSettings, notice: Notice) -> Offer {
        let scaled = i64::from(over_load(self.reference, notice.load));
        let pulled = scaled + ((i64::from(notice.share.0) - scaled) >> settings.encc_pull_shift);
        // A hop that is not the bottleneck may have a large share, and its notice may come first.
        let rate = PacedRate(pulled as u32).max(PacedRate::mbps(1)).min(PacedRate(2 * self.reference.0));
        Offer { rate, is_bottleneck: notice.load >= BOTTLENECK_LOAD }
    }

    /// The second half.
    #[inline]
    pub fn accept(&mut self, Offer { rate, is_bottleneck }: Offer) -> bool {
        self.rate = rate.min(if std::mem::take(&mut self.quiet) == 0 { self.rate } else { self.ceiling });
        if is_bottleneck {
            self.excused = EXCUSED_ROUNDS;
        }
        is_bottleneck
    }

    /// Ends a round, when the [`RoundCounter`] says so. Silence means that every hop is under half load.
    #[inline]
    pub fn end_round(&mut self, settings: &EnccSettings) {
        if u32::from(self.quiet) >= settings.encc_quiet_rounds {
            self.rate = self.doubled(self.rate);
        }
        (self.reference, self.quiet) = (self.rate, MOST_QUIET.min(self.quiet + 1));
        self.excused = self.excused.saturating_sub(1);
    }

    /// Whether DCQCN is to hear of a CNP or a loss.
    #[inline]
    pub fn needs_dcqcn(&self) -> bool {
        self.excused == 0
    }

    fn doubled(&self, rate: PacedRate) -> PacedRate {
        PacedRate(2 * rate.0).min(self.ceiling)
    }
}

/// `rate` over a load of at least a half, by the reciprocal of the load's top eleven bits.
#[inline]
fn over_load(rate: PacedRate, load: u16) -> u32 {
    let load = u32::from(load.max(Notice::HALF_LOAD));
    let exponent = load.ilog2();
    ((u64::from(rate.0) * u64::from(reciprocal((load << 10) >> exponent))) >> (5 + exponent)) as u32
}

/// One over a number from 1024 to 2047, in 2^-25.
const fn reciprocal(top_bits: u32) -> u32 {
    (1 << 25) / top_bits
}

/// The payload that a QP has been granted in this round. A round is a window of it, so it lasts until the one before is
/// acknowledged, and does not end while the QP is idle or paused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoundCounter(u32);

impl RoundCounter {
    /// Counts a grant, and returns whether that ends the round.
    #[inline]
    pub fn count(&mut self, window: u32, allowance: u32) -> bool {
        let (counted, ends) = (self.0 + allowance, self.0 + allowance >= window);
        self.0 = if ends { 0 } else { counted };
        ends
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    const LINE: PacedRate = PacedRate::mbps(100_000);

    fn notice(load: f64, share_gbps: f64) -> Notice {
        Notice::new((load * 1024.0) as u16, PacedRate((share_gbps * 16_000.0) as u32))
    }

    #[test]
    fn a_notice_gives_the_real_laws_rate_within_a_thousandth() {
        let (settings, random) = (EnccSettings::default(), &mut rand_pcg::Pcg32::seed_from_u64(1));
        let mut state = State::new(LINE);
        for _ in 0..10_000 {
            let notice = notice(2f64.powf(random.random_range(-1.5..3.0)), 400.0 / random.random_range(1.0..200.0));
            let (before, load) = (f64::from(state.rate.0), f64::from(notice.load.max(512)) / 1024.0);
            let real = (0.75 * before / load + 0.25 * f64::from(notice.share.0)).min(2.0 * before).min(LINE.0.into());
            state.notice(&settings, notice);
            assert!((f64::from(state.rate.0) / real - 1.0).abs() < 0.001, "{before} and {notice:?}: {state:?}");
            state.end_round(&settings);
        }
    }

    #[test]
    fn the_strictest_notice_of_a_round_counts_once_in_either_order() {
        for loads in [[2.0, 0.9, 2.0], [0.9, 2.0, 0.9]] {
            let mut state = State::new(LINE);
            loads.iter().for_each(|&load| _ = state.notice(&EnccSettings::default(), notice(load, 50.0)));
            assert_eq!(state.rate, PacedRate::mbps(50_000));
        }
    }

    #[test]
    fn silence_ends_the_excuse_and_then_doubles_the_rate_in_each_round() {
        let (settings, mut state) = (EnccSettings::default(), State::new(LINE));
        assert!(state.needs_dcqcn() && state.notice(&settings, notice(8.0, 12.5)));
        let rounds = [(); 7].map(|()| {
            state.end_round(&settings);
            (state.rate.0 / 16, state.needs_dcqcn())
        });
        assert_eq!(rounds.map(|(mbps, _)| mbps), [12_500, 12_500, 12_500, 25_000, 50_000, 100_000, 100_000]);
        assert_eq!(rounds.map(|(_, needs)| needs), [false, false, true, true, true, true, true]);
    }
}
