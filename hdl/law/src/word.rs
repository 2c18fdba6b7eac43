//! An integer, or a wire in its place. Each operation is the machine's own unless it meets a wire.

use std::cell::Cell;
use std::panic::Location;

use crate::graph::{Operand, traced};
use crate::op::{MOST_BITS, Op, Range};

/// A number without its binary point: an integer in the model, and a wire while hardware is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word(pub(crate) Operand);

/// A value that was too wide for its place. The hardware keeps its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a value overflows its {bits} bits at {place}; give it more or a sign, or use `saturate`")]
pub struct Overflow {
    place: &'static Location<'static>,
    bits: u32,
}

thread_local!(static OVERFLOW: Cell<Option<Overflow>> = const { Cell::new(None) });

impl Overflow {
    /// The first since the last call.
    #[inline(always)]
    pub(crate) fn take() -> Option<Self> {
        OVERFLOW.get().inspect(|_| OVERFLOW.set(None))
    }

    #[cold]
    #[track_caller]
    fn note(bits: u32) {
        OVERFLOW.set(OVERFLOW.get().or(Some(Self { place: Location::caller(), bits })));
    }
}

impl Word {
    pub(crate) const ZERO: Self = Self::new(0);

    #[inline(always)]
    pub(crate) const fn new(integer: i64) -> Self {
        Self(Operand(integer))
    }

    pub(crate) fn input(number: usize, range: Range) -> Self {
        Self(traced(|graph| graph.input(number, range)))
    }

    #[inline(always)]
    pub(crate) fn known(self) -> Option<i64> {
        self.0.known()
    }

    /// Its value, where no wire can be.
    #[inline(always)]
    pub(crate) fn integer(self) -> i64 {
        self.0.0
    }

    #[inline(always)]
    fn both(self, other: Self) -> Option<(i64, i64)> {
        self.known().zip(other.known())
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn unary(self, op: Op) -> Self {
        self.binary(op, Self::ZERO)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn binary(self, op: Op, other: Self) -> Self {
        match (self.both(other), op) {
            (Some((a, b)), Op::Mul) => Self::product(a, b),
            (Some((a, _)), Op::Shl(count)) => Self::product(a, 1 << count.min(MOST_BITS)),
            (Some((a, b)), _) => Self::new(op.apply([a, b, 0])),
            (None, _) => Self(traced(move |graph| graph.add(op, [self.0, other.0, Operand(0)]))),
        }
    }

    /// The model's paths may be longer than the hardware's, for which a law's widths are checked.
    #[inline(always)]
    #[track_caller]
    fn product(a: i64, b: i64) -> Self {
        let limit = 1 << (MOST_BITS - 1);
        match a.checked_mul(b) {
            Some(product) if (-limit..2 * limit).contains(&product) => Self::new(product),
            _ => {
                Overflow::note(MOST_BITS);
                Self::ZERO
            }
        }
    }

    #[inline(always)]
    pub(crate) fn select(self, then: Self, otherwise: Self) -> Self {
        match self.known() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Self(traced(move |graph| graph.add(Op::Select, [self.0, then.0, otherwise.0]))),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn less(self, other: Self) -> Self {
        match self.both(other) {
            Some((a, b)) => Self::new((a < b).into()),
            None => Self(traced(move |graph| graph.less(self.0, other.0))),
        }
    }

    /// The greater of two, or else the lesser.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn extreme(self, other: Self, is_greater: bool) -> Self {
        let pick = move |a: i128, b: i128| if is_greater { a.max(b) } else { a.min(b) };
        if let Some((a, b)) = self.both(other) {
            return Self::new(if is_greater { a.max(b) } else { a.min(b) });
        }
        let yields = if is_greater { self.less(other) } else { other.less(self) };
        let (a, b) = (self.range(), other.range());
        yields.select(other, self).within(Range(pick(a.0, b.0), pick(a.1, b.1)))
    }

    /// Itself, or `other` if it is 0.
    #[inline(always)]
    pub(crate) fn or(self, other: Self) -> Self {
        let either = self.unary(Op::Equal).select(other, self);
        let is_positive = self.known().is_none() && self.range().0 >= 0 && other.range().0 > 0;
        if is_positive { either.within(Range(1, i128::MAX)) } else { either }
    }

    pub(crate) fn range(self) -> Range {
        traced(move |graph| graph.range(self.0))
    }

    fn within(self, range: Range) -> Self {
        Self(traced(move |graph| graph.narrow(self.0, range)))
    }

    /// It rounds down. A count below 0 shifts left.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn shift_right(self, count: Self) -> Self {
        match count.known() {
            Some(count @ 0..) => self.unary(Op::Shr(count.min(63) as u32)),
            Some(count) => self.unary(Op::Shl(count.unsigned_abs().min(64) as u32)),
            None => Self(traced(move |graph| graph.shift_right(self.0, count.0))),
        }
    }

    /// Its low bits. To lose any others is an overflow.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn fit(self, bits: u32, is_signed: bool) -> Self {
        let low = self.unary(Op::Wrap(bits, is_signed));
        if self.known().is_some() && low != self {
            Overflow::note(bits);
        }
        low
    }
}
