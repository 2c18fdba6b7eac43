//! An output's load, and the number of its flows.

use super::STEPS;
use crate::frame::{Notice, len};
use crate::nic::{PacedRate, Tick};
use crate::switch::WORD;
use crate::units::{Bytes, Rate};

/// The most flows that an output counts.
pub const MOST_FLOWS: u16 = 4095;
/// The highest level.
pub const TOP_LEVEL: u32 = 10;
/// Up to this level, the period is one round trip.
pub const SHORT_LEVELS: u32 = 3;
/// The most words that weigh towards the level.
pub const MOST_WEIGHT: u32 = (1 << 19) - 1;
/// The most bytes that count towards a load.
const MOST_BYTES: u64 = (1 << 27) - 1;

/// What an output's gauge knows of its link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scale {
    /// The link's rate.
    pub rate: PacedRate,
    /// The load of one byte, in 2^-24 of a load's unit. The core has 26 bits for it.
    pub byte_load: u32,
    /// With more flows than this, each has under two packets in a round trip: 12 bits.
    pub crowd: u16,
    /// Those packets fill 2^this words: 3 bits.
    pub crowd_shift: u8,
}

impl Scale {
    /// That of a link whose data frames are mostly `frame` long.
    pub fn new(rate: Rate, round_trip: Tick, frame: Bytes) -> Self {
        let rate = PacedRate::of(rate);
        let capacity = (u64::from(rate.0).saturating_mul(round_trip.0) >> 11).max(8);
        let crowd = capacity / (frame.0 + len::WIRE_OVERHEAD as u64) / 2;
        let byte_load = ((u64::from(Notice::FULL_LOAD) << 24) / capacity) as u32;
        let crowd_shift = (frame.0 / WORD as u64).clamp(1, 128).ilog2() as u8;
        Self { rate, byte_load, crowd: crowd.clamp(1, MOST_FLOWS.into()) as u16, crowd_shift }
    }
}

/// One output's utilisation and flows.
///
/// Among many flows each is told seldom, and can answer only that slowly. So the *level* rises with the count, until
/// each flow has about 16 packets in 2^level round trips, and a queue is to be drained in half of that time. Both are
/// measured over a *period* of an eighth of it, which sees each flow twice, and at least a round trip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gauge {
    /// The bytes on the wire of this step.
    sending: u32,
    /// Those of a round trip, on a moving average over a period, in 1/256.
    average: u64,
    level: u32,
    /// The steps since the period began.
    elapsed: u16,
    /// The flows of this period so far, and of the last.
    counting: u16,
    counted: u16,
    /// The whole words of the frames by which this period's were counted. Many flows of short messages thus leave the
    /// level low, so that a fast flow among them is still steered quickly.
    weight: u32,
}

impl Gauge {
    /// Lets so many steps end. `ends_period` sees it before each step that does, unless it is at rest.
    pub fn advance(&mut self, scale: &Scale, steps: u64, mut ends_period: impl FnMut(&Self)) {
        for left in (1..=steps).rev() {
            if self.is_at_rest() {
                self.elapsed = ((u64::from(self.elapsed) + left) % u64::from(STEPS)) as u16;
                return;
            }
            let doublings = self.level.saturating_sub(SHORT_LEVELS);
            let is_last = u32::from(self.elapsed) + 1 == STEPS << doublings;
            if is_last {
                ends_period(self);
            }
            let sample = (i64::from(std::mem::take(&mut self.sending)) * i64::from(STEPS)) << 8;
            let change = (sample - self.average as i64) >> (STEPS.ilog2() + doublings);
            (self.average, self.elapsed) = (self.average.wrapping_add_signed(change), self.elapsed + 1);
            if is_last {
                self.end_period(scale);
            }
        }
    }

    /// Whether it has forgotten all traffic, so that steps are only counted.
    #[inline]
    pub fn is_at_rest(&self) -> bool {
        *self == Self { elapsed: self.elapsed, ..Self::default() }
    }

    fn end_period(&mut self, scale: &Scale) {
        (self.elapsed, self.counted) = (0, std::mem::take(&mut self.counting));
        let (flows, crowd) = (
            std::mem::take(&mut self.weight) << SHORT_LEVELS,
            u32::from(scale.crowd) << scale.crowd_shift << self.level,
        );
        if flows > crowd {
            self.level = TOP_LEVEL.min(self.level + 1);
        } else if 4 * flows < crowd {
            self.level = self.level.saturating_sub(1);
        }
    }

    /// A frame of any kind but PFC starts to leave.
    #[inline]
    pub fn send(&mut self, frame: Bytes) {
        self.sending += (frame.0 as usize + len::WIRE_OVERHEAD) as u32;
    }

    /// An input has found a flow that is new in this period, by this frame.
    #[inline]
    pub fn count(&mut self, frame: Bytes) {
        self.weight = MOST_WEIGHT.min(self.weight + (frame.0 / WORD as u64) as u32);
        self.counting = MOST_FLOWS.min(self.counting + 1);
    }

    /// The steps since the period began.
    #[inline]
    pub fn elapsed(&self) -> u16 {
        self.elapsed
    }

    /// The load for a packet that finds `queue` in its class.
    #[inline]
    pub fn load(&self, scale: &Scale, queue: Bytes) -> u16 {
        let bytes = MOST_BYTES.min((self.average >> 8) + (queue.0 >> self.level.saturating_sub(1)));
        ((bytes * u64::from(scale.byte_load)) >> 24).min(u16::MAX.into()) as u16
    }

    /// The link's rate over the flows of this period or the last, whichever has more.
    pub fn equal_share(&self, scale: &Scale) -> PacedRate {
        PacedRate(((u64::from(scale.rate.0) * u64::from(reciprocal(self.counting.max(self.counted)))) >> 18) as u32)
    }
}

/// One over a number of flows, in 2^-18. No flow counts as one.
const fn reciprocal(flows: u16) -> u32 {
    ((1 << 18) - 1) / if flows == 0 { 1 } else { flows as u32 }
}
