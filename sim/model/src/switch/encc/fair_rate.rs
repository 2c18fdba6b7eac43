//! The share that fills an output whose flows do not all use an equal one.

use super::Scale;
use crate::frame::Notice;
use crate::nic::PacedRate;

/// In a period, the rate rises by 2^-this of itself.
pub const RISE_SHIFT: usize = 5;
/// Or it falls by 2^-this.
pub const FALL_SHIFT: usize = 4;

/// A rate that rises while an output has room, and falls while it is full. Notices tell it if it exceeds an equal share.
///
/// It is a rate and not a multiple of that share, which jumps when slow flows send less than once in a period.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FairRate(PacedRate);

impl FairRate {
    /// Under this utilisation, in a load's units, no notice holds a flow back, and the rate is forgotten.
    pub const IDLE: u16 = Notice::FULL_LOAD / 4;
    /// Under this one it doubles.
    pub const SLACK: u16 = Notice::FULL_LOAD / 4 * 3;
    /// Under this one it rises.
    pub const ROOM: u16 = Notice::FULL_LOAD / 64 * 61;
    /// From this one on it falls.
    pub const BUSY: u16 = Notice::FULL_LOAD / 64 * 63;

    /// What notices tell.
    #[inline]
    pub fn share(self, equal_share: PacedRate) -> PacedRate {
        self.0.max(equal_share)
    }

    /// Takes a load. One that is doubled shows that many flows have come, for which the rate is far too high.
    #[inline]
    pub fn observe(&mut self, load: u16) {
        if load >= Notice::DOUBLE_LOAD {
            *self = Self::default();
        }
    }

    /// Ends a period, in which notices told `share`, and whose load without the queue is `utilisation`.
    pub fn end_period(&mut self, scale: &Scale, PacedRate(share): PacedRate, utilisation: u16) {
        let PacedRate(rate) = self.0;
        self.0 = PacedRate(match utilisation {
            ..Self::IDLE => 0,
            Self::IDLE..Self::SLACK => scale.rate.0.min(2 * share),
            Self::SLACK..Self::ROOM => scale.rate.0.min(share + (share >> RISE_SHIFT)),
            Self::ROOM..Self::BUSY => rate,
            Self::BUSY.. => rate - (rate >> FALL_SHIFT),
        });
    }
}
