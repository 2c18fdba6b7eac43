//! The operations on integers that a law comes down to.

/// A value has at most this many bits, sign included.
pub(crate) const MOST_BITS: u32 = 62;

/// An operation on up to three operands, `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The input of this number.
    Input(usize),
    Add,
    Sub,
    Mul,
    Shl(u32),
    /// It rounds down.
    Shr(u32),
    /// So many low bits, with or without a sign.
    Wrap(u32, bool),
    /// `a` above so many bits, which `b` fills.
    Join(u32),
    IsNegative,
    Equal,
    Not,
    And,
    Or,
    /// `b` if `a`, and otherwise `c`.
    Select,
    /// The place of the leading one, or 0.
    Log2,
    Lookup(&'static [u16]),
}

/// The least and the greatest that a value can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range(pub i128, pub i128);

impl Range {
    pub(crate) const BIT: Self = Self(0, 1);

    /// All that so many bits hold.
    #[inline(always)]
    pub(crate) const fn of(bits: u32, is_signed: bool) -> Self {
        if is_signed { Self(-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { Self(0, (1 << bits) - 1) }
    }

    pub(crate) fn is_signed(self) -> bool {
        self.0 < 0
    }

    /// The fewest bits that hold it.
    pub(crate) fn bits(self) -> u32 {
        let magnitude = i128::BITS - self.1.max(!self.0).leading_zeros();
        (magnitude + u32::from(self.is_signed())).max(1)
    }

    pub(crate) fn covers(self, other: Self) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

impl Op {
    #[inline(always)]
    pub(crate) fn apply(self, [a, b, c]: [i64; 3]) -> i64 {
        match self {
            Self::Input(_) => unreachable!("an input has no operands"),
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Shl(count) => a << count,
            Self::Shr(count) => a >> count.min(63),
            Self::Wrap(bits, true) => a << (64 - bits) >> (64 - bits),
            Self::Wrap(bits, false) => a & !(-1 << bits),
            Self::Join(bits) => a << bits | b,
            Self::IsNegative => (a < 0).into(),
            Self::Equal => (a == b).into(),
            Self::Not => a ^ 1,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Select => [c, b][(a & 1) as usize],
            Self::Log2 => a.max(1).ilog2().into(),
            Self::Lookup(table) => table.get(a as usize).copied().unwrap_or_default().into(),
        }
    }

    /// The range of its result.
    pub(crate) fn range(self, [a, b, c]: [Range; 3]) -> Range {
        let rising = |of: &dyn Fn(i128) -> i128| Range(of(a.0), of(a.1));
        match self {
            Self::Input(_) => unreachable!("an input has a range of its own"),
            Self::Add => Range(a.0 + b.0, a.1 + b.1),
            Self::Sub => Range(a.0 - b.1, a.1 - b.0),
            Self::Mul => {
                let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
                corners.into_iter().fold(Range(corners[0], corners[0]), |all, it| all.hull(Range(it, it)))
            }
            Self::Shl(count) => rising(&|a| a << count.min(64)),
            Self::Shr(count) => rising(&|a| a >> count.min(63)),
            Self::Wrap(bits, is_signed) => Range::of(bits, is_signed),
            Self::Join(bits) => Range((a.0 << bits) + b.0, (a.1 << bits) + b.1),
            Self::IsNegative => Range((a.1 < 0).into(), (a.0 < 0).into()),
            Self::Equal => Range(0, (a.0 <= b.1 && b.0 <= a.1).into()),
            Self::Not => Range::BIT,
            Self::And => Range(0, a.1.min(b.1)),
            Self::Or => Range(a.0.max(b.0), 1),
            Self::Select => b.hull(c),
            Self::Log2 => rising(&|a| a.max(1).ilog2().into()),
            Self::Lookup(table) => {
                let entries = || table.iter().map(|&entry| entry.into());
                Range(entries().min().unwrap_or_default(), entries().max().unwrap_or_default())
            }
        }
    }

    /// What refusals and the Verilog call its result.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Input(_) => "input",
            Self::Add => "sum",
            Self::Sub => "difference",
            Self::Mul => "product",
            Self::Shl(_) | Self::Shr(_) => "shift",
            Self::Wrap(..) | Self::Join(_) => "bits",
            Self::IsNegative | Self::Equal => "comparison",
            Self::Not | Self::And | Self::Or => "condition",
            Self::Select => "choice",
            Self::Log2 => "logarithm",
            Self::Lookup(_) => "entry",
        }
    }
}
