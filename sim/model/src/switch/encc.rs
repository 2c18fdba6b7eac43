//! ENCC in a switch: each output's load and flows, and which packets draw a notice.
//!
//! Time passes in *steps*, [`STEPS`] to the fabric's round trip. Each output has a [`Gauge`], and each input [`SLOTS`]
//! [`Slot`]s for the flows that come in by it.

use crate::frame::{Notice, len};
use crate::nic::{PacedRate, Tick};
use crate::units::{Bytes, Rate};

/// The steps of a round trip.
pub const STEPS: u32 = 8;
/// The slots of an input.
pub const SLOTS: usize = 1024;
/// The bits of a step's number that a slot keeps.
const STAMP_BITS: u32 = 14;
/// The number of the first step, which is as far as can be from that in an empty slot.
pub const FIRST_STEP: u64 = 1 << (STAMP_BITS - 1);
/// The most flows that an output counts.
pub const MOST_FLOWS: u16 = 4095;
/// The most doublings of the time over which an output measures.
pub const TOP_LEVEL: u32 = 7;
/// The most bytes that count towards a load.
const MOST_BYTES: u64 = (1 << 27) - 1;

/// From this load on a queue is growing, and a flow is told in every step.
const OVERLOAD: u16 = Notice::FULL_LOAD / 8 * 9;

/// The core begins no notice at a port where this many wait.
pub const MOST_WAITING: usize = 8;

/// What an output's gauge knows of its link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scale {
    /// The link's rate.
    pub rate: PacedRate,
    /// The load of one byte, in 2^-24 of a load's unit: 24 bits.
    pub byte_load: u32,
    /// With more flows than this, each has under two packets in a round trip: 12 bits.
    pub crowd: u16,
}

impl Scale {
    /// The least that a link must carry in a round trip.
    pub const LEAST_CAPACITY: Bytes = Bytes(2048);

    /// That of a link whose data frames are mostly `frame` long.
    pub fn new(rate: Rate, round_trip: Tick, frame: Bytes) -> Self {
        let rate = PacedRate::of(rate);
        let capacity = (u64::from(rate.0).saturating_mul(round_trip.0) >> 11).max(Self::LEAST_CAPACITY.0);
        let crowd = capacity / (frame.0 + len::WIRE_OVERHEAD as u64) / 2;
        let byte_load = ((u64::from(Notice::FULL_LOAD) << 24) / capacity) as u32;
        Self { rate, byte_load, crowd: crowd.clamp(1, MOST_FLOWS.into()) as u16 }
    }
}

/// One output's utilisation and flows.
///
/// It measures over a *period* of 2^level round trips. Among many flows each sends less than once in a round trip, and
/// can answer only that slowly. So the level rises with the count, until a period sees each flow twice.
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
}

impl Gauge {
    /// Lets so many steps end.
    pub fn advance(&mut self, scale: &Scale, steps: u64) {
        for left in (1..=steps).rev() {
            if self.is_at_rest() {
                self.elapsed = ((u64::from(self.elapsed) + left) % u64::from(STEPS)) as u16;
                return;
            }
            self.step(scale);
        }
    }

    /// Whether it has forgotten all traffic, so that steps are only counted.
    #[inline]
    pub fn is_at_rest(&self) -> bool {
        *self == Self { elapsed: self.elapsed, ..Self::default() }
    }

    fn step(&mut self, scale: &Scale) {
        let sample = (i64::from(std::mem::take(&mut self.sending)) * i64::from(STEPS)) << 8;
        self.average = self.average.wrapping_add_signed((sample - self.average as i64) >> (STEPS.ilog2() + self.level));
        self.elapsed += 1;
        if u32::from(self.elapsed) == STEPS << self.level {
            (self.elapsed, self.counted) = (0, std::mem::take(&mut self.counting));
            let (flows, crowd) = (u32::from(self.counted), u32::from(scale.crowd) << self.level);
            if flows > crowd {
                self.level = TOP_LEVEL.min(self.level + 1);
            } else if 4 * flows < crowd {
                self.level = self.level.saturating_sub(1);
            }
        }
    }

    /// A frame of any kind but PFC starts to leave.
    #[inline]
    pub fn send(&mut self, frame: Bytes) {
        self.sending += (frame.0 as usize + len::WIRE_OVERHEAD) as u32;
    }

    /// A [`Slot`] has found a flow that is new in this period.
    #[inline]
    pub fn count(&mut self) {
        self.counting = MOST_FLOWS.min(self.counting + 1);
    }

    /// The steps since the period began.
    #[inline]
    pub fn elapsed(&self) -> u16 {
        self.elapsed
    }

    /// The load for a packet that finds `queue` in its class. A queue is to be drained in half a period, or a round
    /// trip.
    #[inline]
    pub fn load(&self, scale: &Scale, queue: Bytes) -> u16 {
        let bytes = MOST_BYTES.min((self.average >> 8) + (queue.0 >> self.level.saturating_sub(1)));
        ((bytes * u64::from(scale.byte_load)) >> 24).min(u16::MAX.into()) as u16
    }

    /// The link's rate over the flows of this period or the last, whichever has more.
    pub fn share(&self, scale: &Scale) -> PacedRate {
        PacedRate(((u64::from(scale.rate.0) * u64::from(reciprocal(self.counting.max(self.counted)))) >> 18) as u32)
    }
}

/// One over a number of flows, in 2^-18. No flow counts as one.
const fn reciprocal(flows: u16) -> u32 {
    ((1 << 18) - 1) / if flows == 0 { 1 } else { flows as u32 }
}

/// A flow's slot, and the tag that tells it from others there, from its [ECMP hash](super::ecmp_hash) and its QP.
#[inline]
pub fn place(hash: u16, dest_qp: u32) -> (usize, u8) {
    let mixed = usize::from(hash ^ dest_qp as u16);
    (mixed % SLOTS, (mixed / SLOTS) as u8)
}

/// What an input remembers of the flow that last had this place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    tag: u8,
    /// The steps of its last packet and of its last notice.
    seen: u16,
    told: u16,
    /// Whether a second flow has been counted here in this period.
    is_shared: bool,
}

/// What follows from a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    /// Its output must [count](Gauge::count) a flow.
    pub is_new: bool,
    /// Its sender gets a notice.
    pub is_told: bool,
}

impl Slot {
    /// Takes a packet that is admitted in the step `now`, to an output with that [`Gauge::elapsed`] and
    /// [`Gauge::load`].
    ///
    /// A flow is told once in a round trip, or under overload once in a step. Flows that share a slot are told whenever
    /// they alternate: silence would mean an idle path to them.
    #[inline]
    pub fn sight(&mut self, tag: u8, now: u64, elapsed: u16, load: u16) -> Sighting {
        const MASK: u16 = (1 << STAMP_BITS) - 1;
        let now = now as u16 & MASK;
        let age = |stamp: u16| now.wrapping_sub(stamp) & MASK;
        let (is_first, is_other) = (age(self.seen) > elapsed, tag != self.tag);
        let is_new = is_first || is_other && !self.is_shared;
        let spacing = if load >= OVERLOAD { 1 } else { STEPS };
        let is_told = load > Notice::HALF_LOAD && (is_other || u32::from(age(self.told)) >= spacing);
        let told = if is_told { now } else { self.told };
        *self = Self { tag, seen: now, told, is_shared: !is_first && (self.is_shared || is_other) };
        Sighting { is_new, is_told }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 100 Gb/s and 5 us: 62,500 bytes in a round trip, and 7 frames in a step.
    fn scale() -> Scale {
        Scale::new(Rate::gbps(100), Tick(80), Bytes(1082))
    }

    /// A gauge after `flows` have taken turns, with so many frames in each step. Also gives the notices of the last
    /// 800.
    fn carry(flows: usize, frames: usize) -> (Gauge, usize) {
        let (mut gauge, mut slots, mut notices) = (Gauge::default(), vec![Slot::default(); flows], 0);
        for step in 0..4000 {
            for frame in step * frames..(step + 1) * frames {
                let load = gauge.load(&scale(), Bytes(0));
                let sighting = slots[frame % flows].sight(1, FIRST_STEP + step as u64, gauge.elapsed(), load);
                notices += usize::from(sighting.is_told && step >= 3200);
                sighting.is_new.then(|| gauge.count());
                gauge.send(Bytes(1082));
            }
            gauge.advance(&scale(), 1);
        }
        (gauge, notices)
    }

    #[test]
    fn load_and_share_are_within_a_hundredth_of_their_real_values() {
        for (flows, frames, queue) in [(1, 7, 0), (2, 3, 10_000), (16, 7, 800_000), (100, 7, 0), (1000, 7, 0)] {
            let (gauge, _) = carry(flows, frames);
            let load = f64::from(gauge.load(&scale(), Bytes(queue))) / f64::from(Notice::FULL_LOAD);
            assert!(
                (load * 62_500.0 / (8.0 * 1106.0 * frames as f64 + queue as f64) - 1.0).abs() < 0.01,
                "{flows}: {load}"
            );
            assert!((gauge.share(&scale()).rate().0 as f64 * flows as f64 / 1e11 - 1.0).abs() < 0.01, "{flows}");
        }
    }

    #[test]
    fn a_flow_is_told_once_in_a_round_trip_and_only_above_half_load() {
        assert_eq!([carry(1, 7).1, carry(7, 7).1, carry(1, 3).1], [100, 700, 0]);
    }

    #[test]
    fn under_overload_it_is_told_once_in_a_step() {
        let notices = |load| {
            let mut slot = Slot::default();
            (0..32).filter(|frame| slot.sight(0, FIRST_STEP + frame / 2, 0, load).is_told).count()
        };
        assert_eq!([notices(1151), notices(1152)], [2, 16]);
    }

    #[test]
    fn two_flows_in_one_slot_are_both_counted_once_and_both_told() {
        let mut slot = Slot::default();
        let sightings = [1, 1, 2, 1, 2].map(|tag| slot.sight(tag, FIRST_STEP, 0, Notice::FULL_LOAD));
        assert_eq!(sightings.map(|it| it.is_new), [true, false, true, false, false]);
        assert_eq!(sightings.map(|it| it.is_told), [true, false, true, true, true]);
    }

    #[test]
    fn a_long_rest_is_the_same_in_one_call_as_step_by_step() {
        let (mut whole, _) = carry(300, 7);
        let mut stepped = whole;
        whole.advance(&scale(), 10_003);
        (0..10_003).for_each(|_| stepped.step(&scale()));
        assert_eq!((whole, whole.level, whole.load(&scale(), Bytes(0))), (stepped, 0, 0));
    }
}
