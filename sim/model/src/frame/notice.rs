//! A notice: what a switch tells a sender of the output that its packet is queued for.

use super::{be16, be32};
use crate::units::PacedRate;

/// The start of a notice's 16 bytes of body: the load in two bytes, one that is reserved, and the share in three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notice {
    /// What the output has sent in a round trip plus its queue, over what it can send in one, in 1/1024.
    pub load: u16,
    /// The output's rate over its flows.
    pub share: PacedRate,
}

impl Notice {
    /// The load of an output that is always busy, and has no queue.
    pub(crate) const FULL_LOAD: u16 = 1024;
    /// No notice is sent up to this load.
    pub(crate) const HALF_LOAD: u16 = Self::FULL_LOAD / 2;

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
