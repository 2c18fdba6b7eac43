//! The operations that a law does on wires, each once and in its cheapest form.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::Location;

use crate::op::{MOST_BITS, Op, Range};

/// A multiplier takes factors of this many bits, which rust-hdl and every FPGA have.
pub(crate) const LIMB_BITS: u32 = 16;
/// The widest number whose leading one is found within a stage.
const MOST_LOG_BITS: u32 = 40;

/// An integer, or below [`Operand::LEAST`] the number of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Operand(pub i64);

impl Operand {
    pub(crate) const LEAST: i64 = -1 << MOST_BITS;
    const NONE: Self = Self(0);

    pub(crate) fn of_node(index: usize) -> Self {
        Self(i64::MIN + index as i64)
    }

    #[inline(always)]
    pub(crate) fn known(self) -> Option<i64> {
        (self.0 >= Self::LEAST).then_some(self.0)
    }

    pub(crate) fn node(self) -> Option<usize> {
        self.known().is_none().then(|| (self.0 - i64::MIN) as usize)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub operands: [Operand; 3],
    pub range: Range,
}

/// A node's operands come before it.
#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    found: HashMap<(Op, [Operand; 3]), Operand>,
    /// The place in the law's source whose operation is being added.
    place: Option<&'static Location<'static>>,
    refusal: Option<String>,
}

thread_local!(static TRACING: RefCell<Graph> = RefCell::default());

/// Runs `code`, and returns the graph of what it did on wires, unless that cannot be built.
pub(crate) fn trace<T>(code: impl FnOnce() -> T) -> Result<(T, Graph), String> {
    TRACING.take();
    let (result, mut graph) = (code(), TRACING.take());
    graph.refusal.take().map_or(Ok((result, graph)), Err)
}

/// Adds to the graph that is being traced.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn traced<T>(add: impl FnOnce(&mut Graph) -> T) -> T {
    let place = Location::caller();
    TRACING.with_borrow_mut(|graph| {
        graph.place = Some(place);
        add(graph)
    })
}

impl Graph {
    pub(crate) fn input(&mut self, number: usize, range: Range) -> Operand {
        self.push(Op::Input(number), Default::default(), range)
    }

    pub(crate) fn range(&self, operand: Operand) -> Range {
        operand.node().map_or(Range(operand.0.into(), operand.0.into()), |index| self.nodes[index].range)
    }

    /// Tells of any value whether `roots` depend on it.
    pub(crate) fn cone(&self, roots: impl IntoIterator<Item = Operand>) -> impl Fn(Operand) -> bool {
        let mut is_used = vec![false; self.nodes.len()];
        roots.into_iter().filter_map(Operand::node).for_each(|index| is_used[index] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_used[index] {
                node.operands.into_iter().filter_map(Operand::node).for_each(|index| is_used[index] = true);
            }
        }
        move |value| value.node().is_some_and(|index| is_used[index])
    }

    /// Notes a range that holds for every input, and that the operands' ranges alone do not show.
    pub(crate) fn narrow(&mut self, operand: Operand, Range(least, most): Range) -> Operand {
        let Some(range) = operand.node().map(|index| &mut self.nodes[index].range) else { return operand };
        *range = Range(range.0.max(least), range.1.min(most));
        if range.0 == range.1 { Operand(range.0 as i64) } else { operand }
    }

    pub(crate) fn add(&mut self, op: Op, operands: [Operand; 3]) -> Operand {
        let ranges = operands.map(|operand| self.range(operand));
        let range = op.range(ranges);
        if range.bits() > MOST_BITS {
            return self.refuse(op, format!("needs {} bits, and at most {MOST_BITS} fit", range.bits()));
        } else if op == Op::Log2 && ranges[0].bits() > MOST_LOG_BITS {
            let bits = ranges[0].bits();
            return self
                .refuse(op, format!("is of {bits} bits, and one or a reciprocal takes at most {MOST_LOG_BITS}"));
        } else if let [Some(a), Some(b), Some(c)] = operands.map(Operand::known) {
            return Operand(op.apply([a, b, c]));
        } else if range.0 == range.1 {
            return Operand(range.0 as i64);
        }
        match self.simpler(op, operands, ranges) {
            Some(simpler) => self.narrow(simpler, range),
            None => self.push(op, operands, range),
        }
    }

    fn refuse(&mut self, op: Op, why: String) -> Operand {
        let place = self.place.map(Location::to_string).unwrap_or_default();
        let advice = "narrow an operand with `floor` or `min`";
        self.refusal.get_or_insert(format!("the {} at {place} {why}; {advice}", op.name()));
        Operand::NONE
    }

    fn push(&mut self, op: Op, operands: [Operand; 3], range: Range) -> Operand {
        *self.found.entry((op, operands)).or_insert_with(|| {
            self.nodes.push(Node { op, operands, range });
            Operand::of_node(self.nodes.len() - 1)
        })
    }

    fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.add(op, [a, Operand::NONE, Operand::NONE])
    }

    fn binary(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.add(op, [a, b, Operand::NONE])
    }

    /// The operation that gives a wire, and its operands.
    fn source(&self, operand: Operand) -> Option<(Op, [Operand; 3])> {
        operand.node().map(|index| (self.nodes[index].op, self.nodes[index].operands))
    }

    /// Another way to the same value, in fewer or cheaper operations.
    fn simpler(&mut self, op: Op, [a, b, c]: [Operand; 3], [of_a, of_b, of_c]: [Range; 3]) -> Option<Operand> {
        let commutes = matches!(op, Op::Add | Op::Mul | Op::Equal | Op::And | Op::Or);
        Some(match (op, self.source(a), b.known()) {
            (_, None, None) if commutes => self.binary(op, b, a),
            (Op::Add | Op::Or, _, Some(0)) | (Op::Mul | Op::And, _, Some(1)) | (Op::Shl(0) | Op::Shr(0), ..) => a,
            (Op::Add, Some((Op::Add, [inner, first, _])), Some(second)) if first.known().is_some() => {
                self.binary(Op::Add, inner, Operand(first.0 + second))
            }
            (Op::Sub, _, Some(constant)) => self.binary(Op::Add, a, Operand(-constant)),
            (Op::Sub | Op::Equal, ..) if a == b => Operand((op == Op::Equal).into()),
            (Op::And | Op::Or, ..) if a == b => a,
            (Op::Mul, ..) => return self.multiply([a, b], [of_a, of_b]),
            (Op::Shr(right), Some((Op::Shl(left), [inner, ..])), _) => {
                self.unary(if left > right { Op::Shl(left - right) } else { Op::Shr(right - left) }, inner)
            }
            (Op::Wrap(bits, is_signed), ..) if Range::of(bits, is_signed).covers(of_a) => a,
            (Op::Not, Some((Op::Not, [inner, ..])), _) => inner,
            (Op::Log2, ..) if of_a.0 > 1 => {
                let least = of_a.0.ilog2();
                let top = self.unary(Op::Shr(least), a);
                let rest = self.unary(Op::Log2, top);
                self.binary(Op::Add, rest, Operand(least.into()))
            }
            (Op::Select, None, _) => [c, b][a.0 as usize],
            (Op::Select, ..) if b == c => b,
            (Op::Select, _, Some(1)) if Range::BIT.covers(of_c) => self.binary(Op::Or, a, c),
            (Op::Select, ..) if c == Operand(0) && Range::BIT.covers(of_b) => self.binary(Op::And, a, b),
            // One condition more is cheaper than one multiplexer more.
            (Op::Select, ..) => match self.source(b)? {
                (Op::Select, [inner, then, otherwise]) if otherwise == c => {
                    let both = self.binary(Op::And, a, inner);
                    self.add(Op::Select, [both, then, c])
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// A product in terms of shifts, sums and unsigned limbs, unless it is one of two such limbs.
    fn multiply(&mut self, [a, b]: [Operand; 2], [of_a, of_b]: [Range; 2]) -> Option<Operand> {
        for (a, b, range) in [(a, b, of_a), (b, a, of_b)] {
            let zeros = match self.source(a) {
                Some((Op::Shl(count), _)) => count,
                Some(_) => 0,
                None => a.0.trailing_zeros(),
            };
            if zeros > 0 {
                let odd = self.unary(Op::Shr(zeros), a);
                let product = self.binary(Op::Mul, odd, b);
                return Some(self.unary(Op::Shl(zeros), product));
            } else if range == Range::BIT {
                return Some(self.add(Op::Select, [a, b, Operand(0)]));
            }
        }
        for (a, b, range) in [(b, a, of_b), (a, b, of_a)] {
            if a.known().is_some_and(|constant| constant < 0) {
                let product = self.binary(Op::Mul, b, Operand(-a.0));
                return Some(self.binary(Op::Sub, Operand(0), product));
            } else if range.is_signed() {
                let (sign, low) = (self.unary(Op::IsNegative, a), self.unary(Op::Wrap(range.bits() - 1, false), a));
                let (product, excess) = (self.binary(Op::Mul, low, b), self.binary(Op::Mul, sign, b));
                let excess = self.unary(Op::Shl(range.bits() - 1), excess);
                return Some(self.binary(Op::Sub, product, excess));
            }
            let cut = if a.known().is_some_and(|constant| constant.count_ones() == 2) { 1 } else { LIMB_BITS };
            if range.bits() > cut {
                let (low, high) = (self.unary(Op::Wrap(cut, false), a), self.unary(Op::Shr(cut), a));
                let (low, high) = (self.binary(Op::Mul, low, b), self.binary(Op::Mul, high, b));
                let (carried, kept) = (self.unary(Op::Shr(cut), low), self.unary(Op::Wrap(cut, false), low));
                let sum = self.binary(Op::Add, high, carried);
                return Some(self.binary(Op::Join(cut), sum, kept));
            }
        }
        None
    }

    /// Whether `a` is less than `b`: a difference's sign, over no more bits than matter.
    pub(crate) fn less(&mut self, a: Operand, b: Operand) -> Operand {
        match (a.known(), b.known()) {
            (Some(constant), None) => {
                let is_at_most = self.less(b, Operand(constant + 1));
                self.unary(Op::Not, is_at_most)
            }
            (_, Some(constant)) if constant != 0 && constant % 2 == 0 => {
                let zeros = constant.trailing_zeros();
                let top = self.unary(Op::Shr(zeros), a);
                self.less(top, Operand(constant >> zeros))
            }
            (_, Some(1)) if !self.range(a).is_signed() => self.binary(Op::Equal, a, Operand(0)),
            _ => {
                let difference = self.binary(Op::Sub, a, b);
                self.unary(Op::IsNegative, difference)
            }
        }
    }

    /// `a` over two to the power `count`, rounded down: a multiplexer for each bit of the count that varies.
    pub(crate) fn shift_right(&mut self, a: Operand, count: Operand) -> Operand {
        let Range(least, most) = self.range(count);
        let fixed = least.unsigned_abs().min(64) as u32;
        let mut shifted = self.unary(if least < 0 { Op::Shl(fixed) } else { Op::Shr(fixed) }, a);
        let rest = self.binary(Op::Sub, count, Operand(least as i64));
        for bit in (0..Range(0, most - least).bits()).rev() {
            let above = self.unary(Op::Shr(bit), rest);
            let (is_set, further) =
                (self.unary(Op::Wrap(1, false), above), self.unary(Op::Shr(1 << bit.min(6)), shifted));
            shifted = self.add(Op::Select, [is_set, further, shifted]);
        }
        shifted
    }
}
