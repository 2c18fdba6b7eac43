//! ENCC's sender: a rate and a window from switches' notices.
//!
//! A QP under ENCC is under [DCQCN](super::dcqcn) too, for the switches that send no notices, and is paced at the lower
//! of the two rates.

mod rounds;
#[cfg(test)]
mod tests;

pub use self::rounds::{LONG_HAUL_SHIFT, Progress, RoundCounter, STRIDE_BITS};
use super::{EnccSettings, PacedRate};
use crate::frame::Notice;

/// A bottleneck's notice explains the marks and losses that follow, until this many rounds have ended.
pub const EXCUSED_ROUNDS: u8 = 3;
/// The most rounds without a notice that a QP counts.
pub const MOST_QUIET: u8 = 15;
/// Below this load the share raises no rate: the switch may have raised it for flows that have yet to follow.
pub const PULLING_LOAD: u16 = Notice::FULL_LOAD / 32 * 31;
/// A long-haul QP that has over 2^this times the share of a flooded output is cut at once.
pub const EXCESS_SHIFT: usize = 3;
/// A QP with under 2^-this of its ceiling starts afresh when it hears that its bottleneck is idle. A short burst can cut it
/// so deeply that doubling would take longer than the burst.
pub const DEEP_CUT_SHIFT: usize = 2;

/// One QP's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct State {
    /// The rate that notices allow.
    pub rate: PacedRate,
    /// The rate at the start of this round. Notices scale this one, so that several do not multiply.
    pub reference: PacedRate,
    /// As [`Progress::damping`], at that time.
    damping: u8,
    ceiling: PacedRate,
    /// The rounds that have ended since the last notice.
    quiet: u8,
    excused: u8,
}

/// What one notice makes of a QP's reference rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    /// A notice of half load or less has none, and stands for silence.
    rate: Option<PacedRate>,
    is_damped: bool,
    is_bottleneck: bool,
}

impl State {
    /// A QP that has had no notice, and sends at `ceiling`.
    pub fn new(ceiling: PacedRate) -> Self {
        Self { rate: ceiling, reference: ceiling, damping: 0, ceiling, quiet: MOST_QUIET, excused: 0 }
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
    pub fn offer(&self, settings: &EnccSettings, Notice { load, share, .. }: Notice) -> Offer {
        let (reference, share) = (i64::from(self.reference.0), i64::from(share.0));
        let is_flooded = load >= Notice::DOUBLE_LOAD;
        // The load counts a queue against the fabric's round trip, which overstates it for a far longer one.
        let heeded = if self.damping > 0 { load.min(Notice::OVERLOAD) } else { load };
        let scaled = i64::from(over_load(self.reference, heeded));
        let damping = if is_flooded && share << EXCESS_SHIFT < reference { 0 } else { u32::from(self.damping) };
        let pull = match share - scaled {
            gap @ ..0 if is_flooded => gap >> damping,
            0.. if load < PULLING_LOAD => 0,
            gap => gap >> (damping + settings.encc_pull_shift),
        };
        // A hop that is not the bottleneck may have a large share, and its notice may come first.
        let rate = (reference + ((scaled - reference) >> damping) + pull).min(2 * reference);
        let rate = PacedRate(rate.max(PacedRate::mbps(1).0.into()) as u32);
        Offer {
            rate: (load > Notice::HALF_LOAD).then_some(rate),
            is_damped: self.damping > 0,
            is_bottleneck: load >= Notice::BOTTLENECK_LOAD,
        }
    }

    /// The second half.
    #[inline]
    pub fn accept(&mut self, Offer { rate, is_damped, is_bottleneck }: Offer) -> bool {
        if let Some(rate) = rate {
            (self.rate, self.quiet) = (rate.min(if self.quiet == 0 { self.rate } else { self.ceiling }), 0);
        } else if !is_damped && self.rate.0 << DEEP_CUT_SHIFT < self.ceiling.0 {
            *self = Self { excused: self.excused, ..self.restarted() };
        } else {
            self.quiet = MOST_QUIET;
        }
        if is_bottleneck {
            self.excused = EXCUSED_ROUNDS;
        }
        is_bottleneck
    }

    /// Takes what the [`RoundCounter`] says. Silence means that every hop is under half load.
    #[inline]
    pub fn advance(&mut self, settings: &EnccSettings, Progress { ends_window, ends_round, damping }: Progress) {
        // A window may be one packet, and a silence a few lost notices, so at first only whole rounds double.
        let is_silent = ends_round && u32::from(self.quiet) >= settings.encc_quiet_rounds || self.quiet == MOST_QUIET;
        let doubles = ends_window && is_silent;
        if doubles {
            self.rate = PacedRate(2 * self.rate.0).min(self.ceiling);
        }
        if doubles || ends_round {
            (self.reference, self.damping) = (self.rate, damping);
        }
        if ends_round {
            (self.quiet, self.excused) = (MOST_QUIET.min(self.quiet + 1), self.excused.saturating_sub(1));
        }
    }

    /// Whether DCQCN is to hear of a CNP or a loss.
    #[inline]
    pub fn needs_dcqcn(&self) -> bool {
        self.excused == 0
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
