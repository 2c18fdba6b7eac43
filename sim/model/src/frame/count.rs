//! A count: what a receiver tells each QP that sends to it.

use super::Notice;
use crate::units::PacedRate;

/// It is laid out as a [`Notice`], with the senders in the place of the load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// The hosts that send to the receiver.
    pub senders: u16,
    /// The rate that this QP may have.
    pub share: PacedRate,
}

impl Count {
    /// A count of these values. A share has 24 bits.
    pub const fn new(senders: u16, share: PacedRate) -> Self {
        Self { senders, share }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Self {
        let Notice { load, share } = Notice::parse(bytes);
        Self::new(load, share)
    }

    pub(super) fn emit(&self, bytes: &mut [u8]) {
        Notice::new(self.senders, self.share).emit(bytes);
    }
}
