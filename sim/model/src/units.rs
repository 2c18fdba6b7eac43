//! Physical quantities as integers.

mod text;

use std::ops::{Add, AddAssign, Sub, SubAssign};

pub use text::ParseError;

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }
    };
}

quantity!(
    /// An instant or a duration, in picoseconds.
    Time
);
quantity!(
    /// Bits per second.
    Rate
);
quantity!(
    /// A number of bytes.
    Bytes
);
quantity!(
    /// A number of clock cycles.
    Cycles
);

impl Time {
    /// From nanoseconds.
    pub const fn ns(ns: u64) -> Self {
        Self(ns * 1_000)
    }

    /// From microseconds.
    pub const fn us(us: u64) -> Self {
        Self(us * 1_000_000)
    }
}

impl Rate {
    /// From megabits per second.
    pub const fn mbps(mbps: u64) -> Self {
        Self(mbps * 1_000_000)
    }

    /// From gigabits per second.
    pub const fn gbps(gbps: u64) -> Self {
        Self(gbps * 1_000_000_000)
    }

    /// How long `bytes` take at this rate, rounded down. The rate must not be zero.
    pub const fn time_for(self, bytes: Bytes) -> Time {
        Time((bytes.0 as u128 * 8_000_000_000_000 / self.0 as u128) as u64)
    }

    /// What it carries in `time`, rounded down.
    pub const fn bytes_in(self, time: Time) -> Bytes {
        Bytes((self.0 as u128 * time.0 as u128 / 8_000_000_000_000) as u64)
    }
}

/// A QP's rate on the wire, in 1/16 Mb/s: 24 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PacedRate(pub u32);

impl PacedRate {
    /// From megabits per second, below 2^20.
    pub const fn mbps(mbps: u32) -> Self {
        Self(mbps << 4)
    }

    /// The most that does not exceed `rate`, which is below 2^20 Mb/s.
    pub const fn of(rate: Rate) -> Self {
        Self((rate.0 / 62_500) as u32)
    }

    /// The payload that may be in flight at this rate, for a round trip of so many ticks. It is never 0, so one
    /// packet always may be.
    #[inline]
    pub fn window(self, round_trip: u32) -> u32 {
        ((u64::from(self.0) * u64::from(round_trip)) >> 11).min(u32::MAX.into()) as u32 | 1
    }

    /// In bits per second.
    pub const fn rate(self) -> Rate {
        Rate(self.0 as u64 * 62_500)
    }
}

impl Cycles {
    /// The clock of a 100G MAC, 322.265625 MHz, at which the cores are simulated.
    pub const HERTZ: u64 = 322_265_625;

    /// When this cycle falls, counted from cycle 0.
    pub const fn time(self) -> Time {
        Time(self.0 * 102_400 / 33)
    }

    /// The first cycle that falls at or after `time`.
    pub const fn covering(time: Time) -> Self {
        Self((time.0 * 33).div_ceil(102_400))
    }
}

/// A packet sequence number: 24 bits that wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Psn(u32);

impl Psn {
    /// From the low 24 bits of `value`.
    pub const fn new(value: u32) -> Self {
        Self(value & 0xff_ffff)
    }

    /// The number on the wire.
    pub const fn value(self) -> u32 {
        self.0
    }

    /// The number `packets` later.
    pub const fn advanced(self, packets: u32) -> Self {
        Self::new(self.0.wrapping_add(packets))
    }

    /// How many packets later than `other` this is; half the number space away counts as earlier.
    pub const fn since(self, other: Self) -> i32 {
        (self.0.wrapping_sub(other.0) << 8) as i32 >> 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequence_numbers_compare_across_the_wrap() {
        let last = Psn::new(0xff_ffff);
        assert_eq!(last.advanced(3).since(last), 3);
        assert_eq!(last.since(last.advanced(3)), -3);
        assert_eq!(last.advanced(1 << 23).since(last), -(1 << 23));
    }

    #[test]
    fn a_cycle_covers_its_own_time_and_no_later_one() {
        for cycle in (0..100).map(Cycles) {
            assert_eq!(Cycles::covering(cycle.time()), cycle);
            assert_eq!(Cycles::covering(cycle.time() + Time(1)), cycle + Cycles(1));
        }
    }
}
