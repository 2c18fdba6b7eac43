//! A QP's rounds. They are counted in grants, so none ends while the QP is idle or paused.

/// A round ends with each window of bytes, and within a longer window after each 2^this.
pub const STRIDE_BITS: usize = 17;
/// The most packets that a round counts.
pub const MOST_PACKETS: u16 = 511;

/// A round that a grant has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Round {
    /// Its grants.
    pub packets: u16,
    /// The QP's window, or 0 for none.
    pub window: u32,
    /// It has ended the window too.
    pub is_whole: bool,
}

/// What a QP has been granted in this window and in this round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoundCounter {
    bytes: u32,
    /// Whether the last grant began in an odd stride of the window.
    was_odd: bool,
    packets: u16,
}

impl RoundCounter {
    /// Counts a grant. Without a window, a stride stands for one.
    #[inline]
    pub fn count(&mut self, window: u32, allowance: u32) -> Option<Round> {
        let (bytes, is_odd) = (self.bytes.saturating_add(allowance), self.bytes >> STRIDE_BITS & 1 == 1);
        let is_whole = bytes >= if window == 0 { 1 << STRIDE_BITS } else { window };
        let (ends, packets) = (is_whole || is_odd != self.was_odd, MOST_PACKETS.min(self.packets + 1));
        *self = if is_whole {
            Self::default()
        } else {
            Self { bytes, was_odd: is_odd, packets: packets * u16::from(!ends) }
        };
        ends.then_some(Round { packets, window, is_whole })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_is_a_window_and_at_most_a_stride() {
        let count = |window| {
            let mut counter = RoundCounter::default();
            let all: Vec<_> = (0..4096).filter_map(|_| counter.count(window, 1024)).collect();
            (all.len(), all.iter().filter(|it| it.is_whole).count(), all.iter().map(|it| it.packets).sum::<u16>())
        };
        assert_eq!(
            [1, 65_536, 1 << 20, 0].map(count),
            [(4096, 4096, 4096), (64, 64, 4096), (32, 4, 4096), (32, 32, 4096)]
        );
    }
}
