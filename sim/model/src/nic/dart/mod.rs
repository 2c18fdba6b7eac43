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
pub use self::notifier::{PACKETS_PER_COUNT, READ_BONUS};
pub use self::receiver::{Peer, Receiver};
pub use self::senders::{Event, SenderCount};

/// A QP is *long-haul* if its `qp_round_trip` has this bit or a higher one, which is 64 us. DCQCN would cut it for all of
/// that time before one cut showed, so its marks draw no CNPs, and lower its share instead.
pub const LONG_HAUL_BIT: usize = 10;
/// The bit of a round trip that stands for 8 us, from which a QP's distance counts.
pub const NEAR_BIT: usize = 7;
/// A QP is *far* if its distance is not 0, and the line rate in Mb/s, doubled that often, is at least 2^this. Its window is
/// then 128 KiB or more. With less, a few packets of a burst would pass for a standing queue.
pub const FAR_RATE_BIT: usize = 17;
/// The distance at which long-haul QPs begin.
pub const LONG_HAUL_DISTANCE: u32 = (LONG_HAUL_BIT - NEAR_BIT) as u32;
/// After a yield, a ceiling first climbs by the equal share shifted right by this, and then by twice as much each time.
pub const FIRST_STEP: u32 = 3;
/// The same for a READ that has had a mark.
pub const FIRST_STEP_OF_READ: u32 = 6;
/// A QP whose equal share is 2^-this of the link or less gets no ceiling, as its window is small already.
pub const SMALL_SHARE_SHIFT: usize = 3;

/// Whether a QP with this `qp_round_trip` is [long-haul](LONG_HAUL_BIT).
#[inline]
pub fn is_long_haul(round_trip: u32) -> bool {
    round_trip >> LONG_HAUL_BIT > 0
}

/// How often 8 us doubles within this round trip.
#[inline]
fn distance(round_trip: u32) -> u32 {
    (round_trip >> NEAR_BIT).max(1).ilog2()
}
