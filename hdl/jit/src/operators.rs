//! Verilog's operators on vectors of any width, made of operations on words. Operands are equally wide, but for counts.

use crate::graph::{Graph, Op, Word, length, ones};
use crate::vector::{Vector, Words, word_widths};

impl Graph {
    fn pairs(&mut self, a: &Vector, b: &Vector) -> impl Iterator<Item = (Word, Word)> + use<> {
        a.words(self).into_iter().zip(b.words(self))
    }

    fn fold(&mut self, op: Op, words: Words) -> Word {
        words.into_iter().fold(Word::ZERO, |all, word| self.binary(op, all, word))
    }

    /// `And`, `Or` or `Xor`.
    pub(crate) fn bitwise(&mut self, op: Op, a: &Vector, b: &Vector) -> Vector {
        Vector::of_words(self.pairs(a, b).map(|(a, b)| self.binary(op, a, b)), a.width())
    }

    pub(crate) fn invert(&mut self, a: &Vector) -> Vector {
        let words = a.words(self).into_iter().zip(word_widths(a.width()));
        Vector::of_words(words.map(|(word, width)| self.with_constant(Op::Xor, word, ones(width))), a.width())
    }

    pub(crate) fn choose(&mut self, test: Word, yes: &Vector, no: &Vector) -> Vector {
        match test {
            Word::ZERO => no.clone(),
            _ if test == Word::ONE || yes == no => yes.clone(),
            _ => Vector::of_words(self.pairs(yes, no).map(|(yes, no)| self.select(test, yes, no)), yes.width()),
        }
    }

    pub(crate) fn any(&mut self, a: &Vector) -> Word {
        let words = a.words(self);
        let all = self.fold(Op::Or, words);
        self.binary(Op::Ne, all, Word::ZERO)
    }

    pub(crate) fn is_odd(&mut self, a: &Vector) -> Word {
        let words = a.words(self);
        let all = self.fold(Op::Xor, words);
        self.parity(all)
    }

    pub(crate) fn equal(&mut self, a: &Vector, b: &Vector) -> Word {
        self.pairs(a, b).fold(Word::ONE, |so_far, (a, b)| {
            let equal = self.binary(Op::Eq, a, b);
            self.binary(Op::And, so_far, equal)
        })
    }

    pub(crate) fn less(&mut self, a: &Vector, b: &Vector) -> Word {
        let decided = self.pairs(a, b).fold(None, |below, (a, b)| {
            let less = self.binary(Op::Lt, a, b);
            Some(below.map_or(less, |below| {
                let equal = self.binary(Op::Eq, a, b);
                self.select(equal, below, less)
            }))
        });
        decided.unwrap_or(Word::ZERO)
    }

    /// `Add` or `Sub`.
    pub(crate) fn sum(&mut self, op: Op, a: &Vector, b: &Vector) -> Vector {
        let mut carry = Word::ZERO;
        let words = self.pairs(a, b).map(|(a, b)| {
            let plain = self.binary(op, a, b);
            let total = self.binary(op, plain, carry);
            let steps = if op == Op::Add { [(plain, a), (total, carry)] } else { [(a, b), (plain, carry)] };
            let wrapped = steps.into_iter().map(|(a, b)| self.binary(Op::Lt, a, b)).collect();
            carry = self.fold(Op::Or, wrapped);
            total
        });
        Vector::of_words(words, a.width())
    }

    pub(crate) fn product(&mut self, a: &Vector, b: &Vector) -> Vector {
        let width = a.width();
        // Products of half words lose nothing.
        let digit = if width <= 64 { 64 } else { 32 };
        let mut total = Vector::zero(width);
        for low in (0..width).step_by(digit) {
            for at in (low..width).step_by(digit) {
                let (x, y) = (a.slice(low, digit).words(self)[0], b.slice(at - low, digit).words(self)[0]);
                let partial = Vector::of_words([self.binary(Op::Mul, x, y)], 64);
                total = self.sum(Op::Add, &total, &Vector::zero(width).replace(at, &partial));
            }
        }
        total
    }

    /// `whole` with `part` in place of the bits from `offset` up.
    pub(crate) fn insert(&mut self, whole: &Vector, offset: &Vector, part: &Vector) -> Vector {
        if let Some(low) = offset.offset(self) {
            return whole.replace(low, part);
        }
        let mask = self.invert(&Vector::zero(part.width()));
        let [mask, part] = [&mask, part].map(|bits| self.shift(Op::Shl, &bits.slice(0, whole.width()), offset));
        let others = self.invert(&mask);
        let kept = self.bitwise(Op::And, whole, &others);
        self.bitwise(Op::Or, &kept, &part)
    }

    /// `Shl` or `Shr`.
    pub(crate) fn shift(&mut self, op: Op, a: &Vector, count: &Vector) -> Vector {
        let width = a.width();
        let by = |a: &Vector, count: usize| match op {
            Op::Shl => Vector::zero(a.width()).replace(count, a),
            _ => a.slice(count, a.width()),
        };
        if let Some(count) = count.offset(self) {
            return by(a, count);
        }
        // Whole words move first and the furthest first, so that a narrow part of the result needs few of the steps.
        let count_bits = length(width as u64 - 1).max(6);
        let moved = (6..count_bits).rev().fold(a.slice(0, width.next_multiple_of(64)), |moved, bit| {
            let is_set = self.any(&count.slice(bit, 1));
            self.choose(is_set, &by(&moved, 1 << bit), &moved)
        });
        let (back, rest) = (if op == Op::Shl { Op::Shr } else { Op::Shl }, count.slice(0, 6).words(self)[0]);
        let complement = self.with_constant(Op::Xor, rest, 63);
        let words = self.pairs(&moved, &by(&moved, 64)).map(|(word, neighbour)| {
            // In two steps, since a shift by 64 is none.
            let neighbour = self.binary(back, neighbour, Word::ONE);
            let (own, spilt) = (self.binary(op, word, rest), self.binary(back, neighbour, complement));
            self.binary(Op::Or, own, spilt)
        });
        let shifted = Vector::of_words(words, width);
        let is_too_far = self.any(&count.slice(count_bits, count.width().saturating_sub(count_bits)));
        self.choose(is_too_far, &Vector::zero(width), &shifted)
    }
}
