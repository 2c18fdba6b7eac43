//! Division, as a multiplication by an entry of a table and a shift.

use crate::number::{Bit, Num, Number};
use crate::op::Op;
use crate::word::Word;

/// The bits of a table's index.
pub(crate) const INDEX_BITS: u32 = 10;
/// An entry is a number up to 1, with this many bits below the point.
const ENTRY_FRACTION: u32 = 15;
/// A quotient has this many more bits below the point than what was divided.
const MORE_FRACTION: u32 = 12;

type Table = [u16; 1 << INDEX_BITS];

/// One over each number from 1 to 2.
static RECIPROCALS: Table = {
    let (mut table, mut index) = ([0; _], 0);
    while index < table.len() {
        table[index] = ((1 << (ENTRY_FRACTION + INDEX_BITS)) / (table.len() + index)) as u16;
        index += 1;
    }
    table
};

/// One over the root of each number from 1 to 4, which is the index with two bits above the point.
static ROOTS: Table = {
    let (mut table, mut index) = ([1 << ENTRY_FRACTION; _], 1 << (INDEX_BITS - 2));
    while index < table.len() {
        table[index] = ((1u64 << (2 * ENTRY_FRACTION + INDEX_BITS - 2)) / index as u64).isqrt() as u16;
        index += 1;
    }
    table
};

/// One over a number, within 0.1%, or over its root, within 0.2%. A number of 0 or less counts as its smallest step.
#[derive(Clone, Copy, Debug)]
pub struct Reciprocal {
    entry: Word,
    /// The entry is over two to this power.
    exponent: Word,
}

impl Reciprocal {
    /// One over `divisor`.
    #[inline(always)]
    #[track_caller]
    pub fn of(divisor: impl Into<Num>) -> Self {
        let divisor = divisor.into().max(0);
        let exponent = divisor.log2();
        Self::from_table(&RECIPROCALS, divisor, exponent - INDEX_BITS as i32, exponent)
    }

    /// One over the square root of `divisor`.
    #[inline(always)]
    #[track_caller]
    pub fn of_root(divisor: impl Into<Num>) -> Self {
        let divisor = divisor.into().max(0);
        let exponent = divisor.log2() >> 1;
        Self::from_table(&ROOTS, divisor, 2 * exponent - (INDEX_BITS - 2) as i32, exponent)
    }

    /// The index is the low bits of `divisor` over two to the power `shift`.
    #[inline(always)]
    #[track_caller]
    fn from_table(table: &'static Table, divisor: Num, shift: Num, exponent: Num) -> Self {
        let top = divisor.word.shift_right((shift + divisor.fraction as i32).word);
        Self { entry: top.unary(Op::Wrap(INDEX_BITS, false)).unary(Op::Lookup(table)), exponent: exponent.word }
    }

    /// Itself, or `other` if `condition` holds. Choosing here, and not between divisors, lets a lookup start sooner.
    #[inline(always)]
    pub fn unless(self, Bit(condition): Bit, other: Self) -> Self {
        Self {
            entry: condition.select(other.entry, self.entry),
            exponent: condition.select(other.exponent, self.exponent),
        }
    }

    /// `dividend` times this, with 12 more bits below the point than `dividend` has.
    #[inline(always)]
    #[track_caller]
    pub fn times(self, dividend: impl Into<Num>) -> Num {
        let Num { word, fraction } = dividend.into();
        let shift = self.exponent.binary(Op::Add, Word::new((ENTRY_FRACTION - MORE_FRACTION).into()));
        Num::new(word.binary(Op::Mul, self.entry).shift_right(shift), fraction + MORE_FRACTION)
    }
}
