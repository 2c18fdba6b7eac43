//! Sized expressions. The operands of an operator are as wide as its result, comparisons and shift counts aside, so
//! Verilog's widening rules never come into play. Every constructor folds constants.

use std::collections::BTreeSet;
use std::rc::Rc;

use num_bigint::BigUint;
use rust_hdl_core::prelude::clog2;

pub(crate) type NetId = usize;

/// A net's value after so many of its writes, counted in source order whether or not their guards hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Read {
    pub net: NetId,
    pub writes: usize,
}

impl Read {
    /// The value after all writes.
    pub(crate) fn settled(net: NetId) -> Self {
        Self { net, writes: usize::MAX }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Expr {
    pub width: usize,
    pub node: Rc<Node>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// A value, and the name that it has in the source.
    Const(BigUint, Option<String>),
    Read(Read),
    /// The bits from a fixed offset up.
    Slice(Expr, usize),
    /// The bits from a variable offset up.
    Select(Expr, Expr),
    /// Lowest bits first.
    Concat(Vec<Expr>),
    Not(Expr),
    Reduce(Op, Expr),
    Binary(Op, Expr, Expr),
    /// The condition, the value if true, and the value if false.
    Mux(Expr, Expr, Expr),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    pub(crate) fn compares(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge)
    }

    /// The result on unbounded numbers, if there is one of a sane size.
    pub(crate) fn apply(self, a: &BigUint, b: &BigUint) -> Option<BigUint> {
        Some(match self {
            Op::Add => a + b,
            Op::Sub => (a >= b).then(|| a - b)?,
            Op::Mul => a * b,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << u16::try_from(b).ok()?,
            Op::Shr => a >> u16::try_from(b).ok()?,
            Op::Eq => (a == b).into(),
            Op::Ne => (a != b).into(),
            Op::Lt => (a < b).into(),
            Op::Le => (a <= b).into(),
            Op::Gt => (a > b).into(),
            Op::Ge => (a >= b).into(),
        })
    }
}

fn ones(width: usize) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl Expr {
    pub(crate) fn new(width: usize, node: Node) -> Self {
        Self { width, node: Rc::new(node) }
    }

    /// The low `width` bits of `value`.
    pub(crate) fn constant(width: usize, value: impl Into<BigUint>) -> Self {
        Self::new(width, Node::Const(value.into() & ones(width), None))
    }

    pub(crate) fn zero(width: usize) -> Self {
        Self::constant(width, 0u8)
    }

    pub(crate) fn value(&self) -> Option<&BigUint> {
        if let Node::Const(value, _) = &*self.node { Some(value) } else { None }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.value() == Some(&BigUint::ZERO)
    }

    fn is_ones(&self) -> bool {
        self.value().is_some_and(|value| value.count_ones() == self.width as u64)
    }

    /// The value, if it is constant, capped at `limit`.
    pub(crate) fn capped(&self, limit: usize) -> Option<usize> {
        self.value().map(|value| usize::try_from(value).map_or(limit, |value| value.min(limit)))
    }

    /// An upper bound on the value.
    fn bound(&self) -> BigUint {
        match &*self.node {
            Node::Const(value, _) => value.clone(),
            Node::Concat(parts) => {
                parts.iter().rev().fold(BigUint::ZERO, |high, part| high << part.width | part.bound())
            }
            Node::Binary(Op::Add, a, b) => (a.bound() + b.bound()).min(ones(self.width)),
            Node::Binary(Op::Mul, a, b) => (a.bound() * b.bound()).min(ones(self.width)),
            _ => ones(self.width),
        }
    }

    /// Truncates, or extends with zeros.
    pub(crate) fn resize(&self, width: usize) -> Self {
        self.slice(0, width)
    }

    /// `width` bits from `low` up. Bits past the top are zero.
    pub(crate) fn slice(&self, low: usize, width: usize) -> Self {
        if low >= self.width || width == 0 {
            return Self::zero(width);
        }
        if low + width > self.width {
            return Self::concat([self.slice(low, self.width - low), Self::zero(low + width - self.width)]);
        }
        if width == self.width {
            return self.clone();
        }
        let cut = |part: &Self| part.slice(low, width);
        let opaque = || Self::new(width, Node::Slice(self.clone(), low));
        match &*self.node {
            Node::Const(value, _) => Self::constant(width, value >> low),
            Node::Slice(base, offset) => base.slice(offset + low, width),
            Node::Concat(parts) => Self::concat(placed(parts).filter_map(|(start, part)| {
                let (from, to) = (low.max(start), (low + width).min(start + part.width));
                (from < to).then(|| part.slice(from - start, to - from))
            })),
            Node::Not(inner) => cut(inner).not(),
            Node::Mux(test, yes, no) => test.mux(cut(yes), cut(no)),
            Node::Binary(op @ (Op::And | Op::Or | Op::Xor), a, b) => cut(a).binary(*op, cut(b)),
            Node::Binary(op @ (Op::Add | Op::Sub | Op::Mul), a, b) if low == 0 => cut(a).binary(*op, cut(b)),
            Node::Binary(op @ (Op::Shl | Op::Shr), a, count) => match (op, count.capped(self.width)) {
                (Op::Shr, Some(count)) => a.slice(low + count, width),
                (_, Some(count)) => cut(&Self::concat([Self::zero(count), a.clone()])),
                (Op::Shl, None) if low == 0 => cut(a).binary(Op::Shl, count.clone()),
                _ => opaque(),
            },
            _ => opaque(),
        }
    }

    /// `width` bits from a variable offset, which Rust requires to be at most `limit`.
    pub(crate) fn select(&self, offset: &Self, width: usize, limit: usize) -> Self {
        let highest = usize::try_from(offset.bound()).map_or(limit, |bound| bound.min(limit));
        if highest == 0 || offset.value().is_some() {
            return self.slice(highest, width);
        }
        let base = self.resize(self.width.max(highest + width));
        let offset = offset.resize(clog2(base.width));
        match offset.capped(limit) {
            Some(low) => self.slice(low, width),
            None => Self::new(width, Node::Select(base, offset)),
        }
    }

    pub(crate) fn replace_bit(&self, index: &Self, bit: Self) -> Self {
        if let Some(at) = index.capped(self.width - 1) {
            return Self::concat([self.slice(0, at), bit, self.slice(at + 1, self.width - at - 1)]);
        }
        let mask = Self::constant(self.width, 1u8).binary(Op::Shl, index.clone());
        bit.mux(self.clone().binary(Op::Or, mask.clone()), self.clone().binary(Op::And, mask.not()))
    }

    /// Joins parts, lowest bits first.
    pub(crate) fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut joined: Vec<Self> = Vec::new();
        for part in parts.into_iter().filter(|part| part.width > 0) {
            for piece in part.parts() {
                match joined.last_mut().and_then(|last| Some((last.merged(piece)?, last))) {
                    Some((merged, last)) => *last = merged,
                    None => joined.push(piece.clone()),
                }
            }
        }
        match joined.as_slice() {
            [only] => only.clone(),
            _ => Self::new(joined.iter().map(|part| part.width).sum(), Node::Concat(joined)),
        }
    }

    pub(crate) fn parts(&self) -> &[Self] {
        if let Node::Concat(parts) = &*self.node { parts } else { std::slice::from_ref(self) }
    }

    fn merged(&self, above: &Self) -> Option<Self> {
        let width = self.width + above.width;
        match (&*self.node, &*above.node) {
            (Node::Const(low, _), Node::Const(high, _)) => Some(Self::constant(width, high << self.width | low)),
            (Node::Slice(a, low), Node::Slice(b, high)) if a == b && low + self.width == *high => {
                Some(a.slice(*low, width))
            }
            _ => None,
        }
    }

    pub(crate) fn not(&self) -> Self {
        match &*self.node {
            Node::Const(value, _) => Self::constant(self.width, value ^ ones(self.width)),
            Node::Not(inner) => inner.clone(),
            _ => Self::new(self.width, Node::Not(self.clone())),
        }
    }

    /// `And`, `Or` or `Xor` over all bits.
    pub(crate) fn reduce(self, op: Op) -> Self {
        match (self.value(), op) {
            _ if self.width == 1 => self,
            (None, _) => Self::new(1, Node::Reduce(op, self)),
            (Some(_), Op::And) => Self::constant(1, self.is_ones()),
            (Some(_), Op::Or) => Self::constant(1, !self.is_zero()),
            (Some(value), _) => Self::constant(1, value.count_ones()),
        }
    }

    pub(crate) fn mux(&self, yes: Self, no: Self) -> Self {
        match self.value() {
            Some(_) if self.is_zero() => no,
            None if yes != no => Self::new(yes.width, Node::Mux(self.clone(), yes, no)),
            _ => yes,
        }
    }

    pub(crate) fn binary(self, op: Op, other: Self) -> Self {
        let (a, b) = (self, other);
        let width = if op.compares() { 1 } else { a.width };
        if matches!(op, Op::Shl | Op::Shr) && b.capped(width) == Some(width) {
            return Self::zero(width);
        }
        if let (Some(x), Some(y)) = (a.value(), b.value()) {
            let borrow = BigUint::from(op == Op::Sub) << width;
            if let Some(value) = op.apply(&(x + borrow), y) {
                return Self::constant(width, value);
            }
        }
        if let Some(wiring) = a.as_wiring(op, &b) {
            return wiring;
        }
        let power_of_two = |factor: &Self| factor.value().filter(|value| value.count_ones() == 1)?.trailing_zeros();
        match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr if b.is_zero() => a,
            Op::Add | Op::Or | Op::Xor if a.is_zero() => b,
            Op::And | Op::Mul | Op::Shl | Op::Shr if a.is_zero() || b.is_zero() => Self::zero(width),
            Op::And | Op::Or if a.is_ones() || b.is_ones() => {
                if a.is_ones() == (op == Op::Or) {
                    a
                } else {
                    b
                }
            }
            // Verilator warns of comparisons that the operands' range decides.
            Op::Lt | Op::Ge if b.is_zero() || a.is_ones() => Self::constant(1, op == Op::Ge),
            Op::Gt | Op::Le if a.is_zero() || b.is_ones() => Self::constant(1, op == Op::Le),
            Op::Mul if a.value().is_some() => b.binary(op, a),
            _ => match power_of_two(&b).filter(|_| op == Op::Mul) {
                Some(shift) => Self::concat([Self::zero(shift as usize), a]).resize(width),
                None => Self::new(width, Node::Binary(op, a, b)),
            },
        }
    }

    /// rust-hdl has no concatenation, so kernels shift fields into place and `|` them. This finds the concatenation,
    /// which is easier to read and faster to simulate.
    fn as_wiring(&self, op: Op, other: &Self) -> Option<Self> {
        match op {
            Op::Shl if self.parts().len() > 1 || self.width > 64 => {
                Some(Self::concat([Self::zero(other.capped(self.width)?), self.clone()]).resize(self.width))
            }
            Op::Shr if self.width > 64 => Some(self.slice(other.capped(self.width)?, self.width)),
            Op::Or => {
                let starts = placed(self.parts()).chain(placed(other.parts())).map(|(start, _)| start);
                let edges = Vec::from_iter(starts.chain([self.width]).collect::<BTreeSet<_>>());
                let pieces = edges.windows(2).map(|edge| {
                    let [a, b] = [self, other].map(|side| side.slice(edge[0], edge[1] - edge[0]));
                    if a.is_zero() { Some(b) } else { b.is_zero().then_some(a) }
                });
                pieces.collect::<Option<Vec<_>>>().map(Self::concat)
            }
            _ => None,
        }
    }

    /// The same node over operands that `change` has replaced.
    pub(crate) fn map(&self, change: &mut impl FnMut(&Self) -> Self) -> Self {
        let node = match &*self.node {
            Node::Const(..) | Node::Read(_) => return self.clone(),
            Node::Slice(base, low) => Node::Slice(change(base), *low),
            Node::Select(base, offset) => Node::Select(change(base), change(offset)),
            Node::Concat(parts) => Node::Concat(parts.iter().map(change).collect()),
            Node::Not(inner) => Node::Not(change(inner)),
            Node::Reduce(op, inner) => Node::Reduce(*op, change(inner)),
            Node::Binary(op, a, b) => Node::Binary(*op, change(a), change(b)),
            Node::Mux(test, yes, no) => Node::Mux(change(test), change(yes), change(no)),
        };
        Self::new(self.width, node)
    }

    pub(crate) fn for_each_read(&self, visit: &mut impl FnMut(Read)) {
        match &*self.node {
            Node::Const(..) => {}
            Node::Read(read) => visit(*read),
            Node::Slice(a, _) | Node::Not(a) | Node::Reduce(_, a) => a.for_each_read(visit),
            Node::Select(a, b) | Node::Binary(_, a, b) => [a, b].iter().for_each(|part| part.for_each_read(visit)),
            Node::Mux(a, b, c) => [a, b, c].iter().for_each(|part| part.for_each_read(visit)),
            Node::Concat(parts) => parts.iter().for_each(|part| part.for_each_read(visit)),
        }
    }
}

/// Each part of a concatenation with the offset of its lowest bit.
pub(crate) fn placed(parts: &[Expr]) -> impl Iterator<Item = (usize, &Expr)> {
    parts.iter().scan(0, |next, part| Some((std::mem::replace(next, *next + part.width), part)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const OPS: [Op; 14] = {
        use Op::*;
        [Add, Sub, Mul, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge]
    };

    fn mask(width: usize) -> u128 {
        u128::MAX >> (128 - width)
    }

    fn operate(op: Op, a: u128, b: u128) -> u128 {
        match op {
            Op::Shl | Op::Shr if b >= 128 => 0,
            Op::Shl => a << b,
            Op::Sub => a.wrapping_sub(b),
            _ => (op.apply(&a.into(), &b.into()).unwrap() & ones(128)).try_into().unwrap(),
        }
    }

    /// Evaluates as Verilog would, and checks that no operand would be widened.
    fn evaluate(expr: &Expr, inputs: &[u128]) -> u128 {
        let of = |operand: &Expr| evaluate(operand, inputs);
        let value = match &*expr.node {
            Node::Const(value, _) => value.try_into().unwrap(),
            Node::Read(read) => inputs[read.net],
            Node::Slice(base, low) => of(base) >> low,
            Node::Concat(parts) => placed(parts).map(|(low, part)| of(part) << low).sum(),
            Node::Not(inner) => !of(inner),
            Node::Mux(test, yes, no) => of(if of(test) == 1 { yes } else { no }),
            Node::Binary(op, a, b) => {
                assert!(a.width == b.width || matches!(op, Op::Shl | Op::Shr));
                assert_eq!(expr.width, if op.compares() { 1 } else { a.width });
                operate(*op, of(a), of(b))
            }
            Node::Select(..) | Node::Reduce(..) => unreachable!("not generated"),
        };
        value & mask(expr.width)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// Each step combines two earlier expressions, and the same two numbers beside them.
        #[test]
        fn simplifying_keeps_the_value(
            inputs: [u128; 3],
            steps in prop::collection::vec((0..20_usize, any::<[prop::sample::Index; 2]>(), 1..100_usize), 1..30),
        ) {
            let read = |(net, width)| (Expr::new(width, Node::Read(Read::settled(net))), inputs[net] & mask(width));
            let mut built: Vec<_> = [1, 8, 70].into_iter().enumerate().map(read).collect();
            built.extend([0, 1, 4, 255, mask(70)].map(|value| (Expr::constant(70, value), value)));
            for (step, picks, size) in steps {
                let [(a, x), (b, y)] = picks.map(|pick| pick.get(&built).clone());
                let (b, y) = (b.resize(a.width), y & mask(a.width));
                let (expr, value) = match step {
                    14 => (a.not(), !x),
                    15 => (a.resize(size), x),
                    16 => (a.slice(size % 11, size), x >> (size % 11)),
                    17 => (b.resize(1).mux(a, b), if y & 1 == 1 { x } else { y }),
                    18 => (a.binary(Op::Shl, Expr::constant(8, size % 40)), x << (size % 40)),
                    19 => (a.binary(Op::Shr, Expr::constant(8, size % 40)), x >> (size % 40)),
                    _ => (a.binary(OPS[step], b), operate(OPS[step], x, y)),
                };
                let value = value & mask(expr.width);
                prop_assert_eq!(evaluate(&expr, &inputs), value);
                built.push((expr, value));
            }
        }
    }
}
