//! A notice: what a switch tells a sender of the output that its packet is queued for.

use super::{be16, be32};
use crate::units::PacedRate;

/// The start of a notice's 16 bytes of body: the load in two bytes, one that is reserved, and the share in three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// What the output has sent in a round trip plus its queue, over what it can send in one, in 1/1024.
    pub load: u16,
    /// The rate that is fair for one of the output's flows.
    pub share: PacedRate,
}

impl Notice {
    /// Up to this load an output is silent, but for one notice to each flow that it has held back.
    pub const HALF_LOAD: u16 = Self::FULL_LOAD / 2;
    /// From this load on, an output is the bottleneck of its flows.
    pub const BOTTLENECK_LOAD: u16 = Self::FULL_LOAD / 16 * 15;
    /// The load of an output that is always busy, and has no queue.
    pub const FULL_LOAD: u16 = 1024;
    /// From this load on, a queue is growing.
    pub const OVERLOAD: u16 = Self::FULL_LOAD / 8 * 9;
    /// From this load on, no flow may have more than an equal share.
    pub const DOUBLE_LOAD: u16 = 2 * Self::FULL_LOAD;
    /// `encc_spacing` on paths of up to five switches: the packets of a flow that draw one notice. It is prime, so that
    /// flows which take turns in one slot are all told.
    pub const SPACING: u8 = 37;

    /// A notice of these values. A share has 24 bits.
    pub const fn new(load: u16, share: PacedRate) -> Self {
        Self { load, share }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Self {
        Self::new(be16(bytes, 0), PacedRate(be32(bytes, 2) & 0xff_ffff))
    }

    pub(super) fn emit(&self, bytes: &mut [u8]) {
        bytes[..2].copy_from_slice(&self.load.to_be_bytes());
        bytes[2..6].copy_from_slice(&(self.share.0 & 0xff_ffff).to_be_bytes());
    }
}
