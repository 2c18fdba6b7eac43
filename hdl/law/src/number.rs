//! The numbers that a law computes with.

use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Not, Shl, Shr, Sub};

use crate::op::{Op, Range};
use crate::word::Word;

/// A constant that is no whole number keeps this many significant bits, which one multiplier takes.
const CONSTANT_BITS: i64 = 16;

/// A fixed-point number with a sign. A sum, a difference or a product is exact, and as wide as it needs to be.
///
/// Integers and floats serve as constants. A float is rounded away from 0 to 16 significant bits. `>>` and `<<` take
/// any number as their count, and `>>` drops the bits that it shifts out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Num {
    pub(crate) word: Word,
    /// The bits below the binary point.
    pub(crate) fraction: u32,
}

/// A condition. No `if` can test it, since hardware takes both ways: use [`Bit::select`] or [`Qp::when`](crate::Qp::when).
#[derive(Clone, Copy, Debug, Default)]
pub struct Bit(pub(crate) Word);

/// How a stored number is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// All of its bits.
    pub bits: u32,
    /// Those below the binary point.
    pub fraction: u32,
    /// What it counts.
    pub unit: Unit,
}

/// What a stored number counts, which is how a scenario spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Nothing in particular.
    Plain,
    /// The same, in two's complement.
    Signed,
    /// Mb/s.
    Rate,
    /// Microseconds.
    Time,
    /// Bytes.
    Bytes,
    /// It is true or false.
    Flag,
}

impl Format {
    #[inline(always)]
    pub(crate) fn is_signed(self) -> bool {
        self.unit == Unit::Signed
    }

    #[inline(always)]
    pub(crate) fn range(self) -> Range {
        Range::of(self.bits, self.is_signed())
    }
}

/// A type with a stated width, which a parameter or a QP's state can have.
pub trait Stored: Copy + Default {
    /// Its layout.
    const FORMAT: Format;

    #[doc(hidden)]
    fn word(&mut self) -> &mut Word;

    /// The nearest to a constant.
    #[inline(always)]
    fn nearest(constant: f64) -> Self {
        holding(Word::new((constant * (1u64 << Self::FORMAT.fraction) as f64).round() as i64))
    }
}

#[inline(always)]
fn holding<T: Stored>(word: Word) -> T {
    let mut stored = T::default();
    *stored.word() = word;
    stored
}

impl Num {
    #[inline(always)]
    pub(crate) const fn new(word: Word, fraction: u32) -> Self {
        Self { word, fraction }
    }

    /// Its word with so many bits below the point, rounded down.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn at(self, fraction: u32) -> Word {
        self.word.shift_right(Word::new(i64::from(self.fraction) - i64::from(fraction)))
    }

    /// Both words at the finer of the two fractions, and that.
    #[inline(always)]
    #[track_caller]
    fn aligned(self, other: impl Into<Self>) -> (Word, Word, u32) {
        let other = other.into();
        let fraction = self.fraction.max(other.fraction);
        (self.at(fraction), other.at(fraction), fraction)
    }

    #[inline(always)]
    #[track_caller]
    fn product(self, other: Self) -> Self {
        Self::new(self.word.binary(Op::Mul, other.word), self.fraction + other.fraction)
    }

    #[inline(always)]
    #[track_caller]
    fn sum(self, op: Op, other: impl Into<Self>) -> Self {
        let (a, b, fraction) = self.aligned(other);
        Self::new(a.binary(op, b), fraction)
    }
}

/// What a [`Num`] and every stored number can do, besides `+`, `-`, `*`, `<<` and `>>`.
pub trait Number: Copy + Into<Num> {
    /// Whether it is less.
    #[inline(always)]
    #[track_caller]
    fn lt(self, other: impl Into<Num>) -> Bit {
        let (a, b, _) = self.into().aligned(other);
        Bit(a.less(b))
    }

    /// Whether it is greater.
    #[inline(always)]
    #[track_caller]
    fn gt(self, other: impl Into<Num>) -> Bit {
        other.into().lt(self)
    }

    /// Whether it is less or equal.
    #[inline(always)]
    #[track_caller]
    fn le(self, other: impl Into<Num>) -> Bit {
        !self.gt(other)
    }

    /// Whether it is greater or equal.
    #[inline(always)]
    #[track_caller]
    fn ge(self, other: impl Into<Num>) -> Bit {
        !self.lt(other)
    }

    /// Whether it is equal.
    #[inline(always)]
    #[track_caller]
    fn equals(self, other: impl Into<Num>) -> Bit {
        let (a, b, _) = self.into().aligned(other);
        Bit(a.binary(Op::Equal, b))
    }

    /// The lesser.
    #[inline(always)]
    #[track_caller]
    fn min(self, other: impl Into<Num>) -> Num {
        let (a, b, fraction) = self.into().aligned(other);
        Num::new(a.extreme(b, false), fraction)
    }

    /// The greater.
    #[inline(always)]
    #[track_caller]
    fn max(self, other: impl Into<Num>) -> Num {
        let (a, b, fraction) = self.into().aligned(other);
        Num::new(a.extreme(b, true), fraction)
    }

    /// Itself, or `other` if it is 0.
    #[inline(always)]
    #[track_caller]
    fn or(self, other: impl Into<Num>) -> Num {
        let (a, b, fraction) = self.into().aligned(other);
        Num::new(a.or(b), fraction)
    }

    /// Rounded down to so many bits below the binary point.
    #[inline(always)]
    #[track_caller]
    fn floor(self, fraction: u32) -> Num {
        Num::new(self.into().at(fraction), fraction)
    }

    /// Its binary logarithm, rounded down. 0 and less count as its smallest step.
    #[inline(always)]
    #[track_caller]
    fn log2(self) -> Num {
        let Num { word, fraction } = self.into();
        Num::new(word.extreme(Word::ZERO, true).unary(Op::Log2), 0) - fraction as i32
    }

    /// Rounded down to a stored type, and held within what that can hold.
    #[inline(always)]
    #[track_caller]
    fn saturate<T: Stored>(self) -> T {
        let (word, Range(least, most)) = (self.into().at(T::FORMAT.fraction), T::FORMAT.range());
        holding(word.extreme(Word::new(least as i64), true).extreme(Word::new(most as i64), false))
    }

    /// The same for a value that always fits, which takes no logic. The model reports one that does not.
    #[inline(always)]
    #[track_caller]
    fn fit<T: Stored>(self) -> T {
        holding(self.into().at(T::FORMAT.fraction).fit(T::FORMAT.bits, T::FORMAT.is_signed()))
    }

    /// The same for a value that is meant to lose its high bits.
    #[inline(always)]
    #[track_caller]
    fn wrap<T: Stored>(self) -> T {
        holding(self.into().at(T::FORMAT.fraction).unary(Op::Wrap(T::FORMAT.bits, T::FORMAT.is_signed())))
    }
}

impl Number for Num {}

impl From<i32> for Num {
    #[inline(always)]
    fn from(constant: i32) -> Self {
        Self::new(Word::new(constant.into()), 0)
    }
}

impl From<f64> for Num {
    #[inline(always)]
    fn from(constant: f64) -> Self {
        let exponent = (constant.to_bits() >> 52 & 0x7ff) as i64 - 1023;
        let fraction = (CONSTANT_BITS - 1 - exponent).clamp(0, 40) as u32;
        let magnitude = (constant.abs() * (1u64 << fraction) as f64).ceil().min(2f64.powi(60));
        let word = magnitude.copysign(constant) as i64;
        let zeros = word.trailing_zeros().min(fraction);
        Self::new(Word::new(word >> zeros), fraction - zeros)
    }
}

impl<T: Stored> From<T> for Num {
    #[inline(always)]
    fn from(mut stored: T) -> Self {
        Self::new(*stored.word(), T::FORMAT.fraction)
    }
}

/// Implements the operators with this type on their left, and with a constant on the left of it.
macro_rules! operators {
    ([$($generics:tt)*] $kind:ty) => {
        operators!(@one [$($generics)*] $kind, Add add, |a, b| a.sum(Op::Add, b));
        operators!(@one [$($generics)*] $kind, Sub sub, |a, b| a.sum(Op::Sub, b));
        operators!(@one [$($generics)*] $kind, Mul mul, |a, b| a.product(b));
        operators!(@one [$($generics)*] $kind, Shr shr, |a, b| Num::new(a.word.shift_right(b.at(0)), a.fraction));
        operators!(@one [$($generics)*] $kind, Shl shl, |a, b| {
            Num::new(a.word.shift_right(Word::ZERO.binary(Op::Sub, b.at(0))), a.fraction)
        });

        impl<$($generics)*> Neg for $kind {
            type Output = Num;

            #[inline(always)]
            #[track_caller]
            fn neg(self) -> Num {
                0 - self
            }
        }
    };
    (@one [$($generics:tt)*] $kind:ty, $trait:ident $method:ident, |$a:ident, $b:ident| $result:expr) => {
        operators!(@impl [$($generics)* Other: Into<Num>] $kind, Other, $trait $method, |$a, $b| $result);
        operators!(@impl [$($generics)*] i32, $kind, $trait $method, |$a, $b| $result);
        operators!(@impl [$($generics)*] f64, $kind, $trait $method, |$a, $b| $result);
    };
    (@impl [$($generics:tt)*] $left:ty, $right:ty, $trait:ident $method:ident, |$a:ident, $b:ident| $result:expr) => {
        impl<$($generics)*> $trait<$right> for $left {
            type Output = Num;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: $right) -> Num {
                let ($a, $b): (Num, Num) = (self.into(), other.into());
                $result
            }
        }
    };
}

/// A stored number, with `WHOLE` bits above the binary point and `FRACTION` below. The prelude has names for them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fixed<const WHOLE: u32, const FRACTION: u32, const UNIT: u8>(Word);

impl<const WHOLE: u32, const FRACTION: u32, const UNIT: u8> Stored for Fixed<WHOLE, FRACTION, UNIT> {
    const FORMAT: Format = {
        assert!(0 < WHOLE + FRACTION && WHOLE + FRACTION <= 48, "a stored number has 1 to 48 bits");
        let unit = [Unit::Plain, Unit::Signed, Unit::Rate, Unit::Time, Unit::Bytes][UNIT as usize];
        Format { bits: WHOLE + FRACTION, fraction: FRACTION, unit }
    };

    #[inline(always)]
    fn word(&mut self) -> &mut Word {
        &mut self.0
    }
}

impl<const WHOLE: u32, const FRACTION: u32, const UNIT: u8> Number for Fixed<WHOLE, FRACTION, UNIT> {}

operators!([] Num);
operators!([const WHOLE: u32, const FRACTION: u32, const UNIT: u8,] Fixed<WHOLE, FRACTION, UNIT>);

/// A number from 0, with `WHOLE` bits above the binary point and `FRACTION` below.
pub type Unsigned<const WHOLE: u32, const FRACTION: u32 = 0> = Fixed<WHOLE, FRACTION, { Unit::Plain as u8 }>;
/// The same with a sign, which is one of the `WHOLE` bits.
pub type Signed<const WHOLE: u32, const FRACTION: u32 = 0> = Fixed<WHOLE, FRACTION, { Unit::Signed as u8 }>;
/// From 0 to under 2, in steps of 2^-15.
pub type Fraction = Unsigned<1, 15>;
/// Mb/s, up to a terabit, in sixteenths.
pub type Rate = Fixed<20, 4, { Unit::Rate as u8 }>;
/// Microseconds, up to a second, in sixteenths.
pub type Time = Fixed<20, 4, { Unit::Time as u8 }>;
/// The same up to a millisecond, as `qp_round_trip`.
pub type RoundTrip = Fixed<10, 4, { Unit::Time as u8 }>;
/// Bytes, up to 16 MiB, as a window.
pub type Bytes = Fixed<24, 0, { Unit::Bytes as u8 }>;

impl Bit {
    /// It holds.
    pub const TRUE: Self = Self(Word::new(1));
    /// It does not.
    pub const FALSE: Self = Self(Word::ZERO);

    /// `then` if it holds, and else `otherwise`.
    #[inline(always)]
    #[track_caller]
    pub fn select(self, then: impl Into<Num>, otherwise: impl Into<Num>) -> Num {
        let (then, otherwise, fraction) = then.into().aligned(otherwise);
        Num::new(self.0.select(then, otherwise), fraction)
    }
}

impl Stored for Bit {
    const FORMAT: Format = Format { bits: 1, fraction: 0, unit: Unit::Flag };

    #[inline(always)]
    fn word(&mut self) -> &mut Word {
        &mut self.0
    }
}

impl From<bool> for Bit {
    #[inline(always)]
    fn from(holds: bool) -> Self {
        Self(Word::new(holds.into()))
    }
}

impl Not for Bit {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0.unary(Op::Not))
    }
}

impl BitAnd for Bit {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0.binary(Op::And, other.0))
    }
}

impl BitOr for Bit {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0.binary(Op::Or, other.0))
    }
}
