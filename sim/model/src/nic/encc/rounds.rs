//! A QP's windows and rounds. They are counted in grants, so neither ends while the QP is idle or paused.

use crate::nic::EnccSettings;

/// A QP is *long-haul* if its round trip is at least 2^this times the fabric's.
pub const LONG_HAUL_SHIFT: usize = 2;
/// Such a QP may also end a round after each 2^this bytes. Over a whole window, the lowest offer would be that of the
/// worst burst among many.
pub const STRIDE_BITS: usize = 17;

/// What a grant has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// A window of bytes, which lasts until the one before is acknowledged.
    pub ends_window: bool,
    /// A round.
    pub ends_round: bool,
    /// The next round goes 2^-this of the way to its offer, so that all those of a window go about half of it. It is 0
    /// unless the QP is long-haul.
    pub damping: u8,
}

/// What a QP has been granted in this window and in this round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoundCounter {
    is_long_haul: bool,
    /// A round has more packets than this, so that each busy hop is heard in it.
    spacing: u8,
    bytes: u32,
    /// Whether the last grant began in an odd stride of the window.
    was_odd: bool,
    /// It stops one short of a round.
    packets: u8,
}

impl RoundCounter {
    /// That of a QP with this round trip.
    pub fn new(round_trip: u32, settings: &EnccSettings) -> Self {
        let is_long_haul = round_trip >> LONG_HAUL_SHIFT >= settings.encc_round_trip;
        Self { is_long_haul, spacing: settings.encc_spacing as u8, ..Self::default() }
    }

    /// The same QP's, started afresh.
    pub fn restarted(&self) -> Self {
        Self { is_long_haul: self.is_long_haul, spacing: self.spacing, ..Self::default() }
    }

    /// Counts a grant.
    #[inline]
    pub fn count(&mut self, window: u32, allowance: u32) -> Option<Progress> {
        let (counted, is_odd) = (self.bytes.saturating_add(allowance), self.bytes >> STRIDE_BITS & 1 == 1);
        let ends_window = counted >= window;
        let is_enough = self.packets == self.spacing;
        let ends_round = is_enough && (ends_window || self.is_long_haul && is_odd != self.was_odd);
        (self.bytes, self.was_odd) = if ends_window { (0, false) } else { (counted, is_odd) };
        self.packets = if ends_round { 0 } else { self.packets + u8::from(!is_enough) };
        (ends_window || ends_round).then(|| {
            let damping = if self.is_long_haul { (window >> STRIDE_BITS).max(1).ilog2() as u8 + 1 } else { 0 };
            Progress { ends_window, ends_round, damping }
        })
    }
}
