//! Time as the NIC counts them. Binary fractions of a microsecond make the laws independent of the clock.

use crate::units::Time;

/// An instant or a duration in the pacer, in 2^-18 us (3.8 ps). The hardware keeps the low 36 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub u64);

impl Moment {
    /// The last moment at or before `time`.
    #[inline]
    pub const fn at(time: Time) -> Self {
        Self(time.0 / 15_625 * 4096 + time.0 % 15_625 * 4096 / 15_625)
    }

    /// The first picosecond that [`Self::at`] takes to this moment.
    #[inline]
    pub const fn time(self) -> Time {
        Time(self.0 / 4096 * 15_625 + (self.0 % 4096 * 15_625).div_ceil(4096))
    }

    /// The tick that it falls in.
    pub const fn tick(self) -> Tick {
        Tick(self.0 >> 14)
    }
}

/// An instant for the timers, in 1/16 us. The hardware keeps the low 24 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

impl Tick {
    /// The tick that `time` falls in.
    pub const fn at(time: Time) -> Self {
        Self(time.0 / 62_500)
    }

    /// The fewest ticks that last `time`.
    pub const fn at_least(time: Time) -> Self {
        Self(time.0.div_ceil(62_500))
    }

    /// When it begins.
    pub const fn time(self) -> Time {
        Time(self.0 * 62_500)
    }

    /// The tick so many later.
    pub(crate) const fn after(self, ticks: u32) -> Self {
        Self(self.0 + ticks as u64)
    }

    /// The tick `us` microseconds later.
    pub const fn after_us(self, us: u32) -> Self {
        Self(self.0 + 16 * us as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_survives_the_trip_through_picoseconds() {
        for moment in (0..10_000).chain(1 << 58..(1 << 58) + 10_000).map(Moment) {
            assert_eq!(Moment::at(moment.time()), moment);
            assert_eq!(moment.tick(), Tick::at(moment.time()));
        }
    }
}
