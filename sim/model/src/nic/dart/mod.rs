//! Dart's direct apportioning: a receiver counts its senders, and tells each QP its share.
//!
//! A QP under Dart is under [DCQCN](super::dcqcn) too, and is paced at the lower of that rate and its share. Its window
//! is a round trip at its share. The receiver's [`Classifier`] says which marks DCQCN is to hear of.

mod classifier;
mod notifier;
mod receiver;
mod senders;
mod shares;

pub use self::classifier::{Classifier, Congestion};
pub use self::notifier::PACKETS_PER_COUNT;
pub use self::receiver::{Peer, Receiver};
pub use self::senders::{Event, SenderCount};
use super::PacedRate;
use crate::frame::Count;

/// The rate that a count allows a QP whose highest is `ceiling`.
#[inline]
pub fn allowed(count: Count, ceiling: PacedRate) -> PacedRate {
    count.share.max(PacedRate::mbps(1)).min(ceiling)
}
