//! Values of any width, as runs of bits taken from words. Slicing and joining them makes no operation.

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::graph::{Graph, Op, Word, ones};

/// Lowest word first.
pub(crate) type Words = SmallVec<[Word; 8]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Run {
    word: Word,
    low: u8,
    width: u8,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Vector {
    /// Lowest bits first.
    runs: SmallVec<[Run; 2]>,
    width: usize,
}

/// The width of each word of a value.
pub(crate) fn word_widths(width: usize) -> impl Iterator<Item = usize> {
    (0..width).step_by(64).map(move |low| (width - low).min(64))
}

impl Vector {
    /// The low `width` bits of `words`, with zeros above them.
    pub(crate) fn of_words(words: impl IntoIterator<Item = Word>, width: usize) -> Self {
        let words = words.into_iter().chain(std::iter::repeat(Word::ZERO));
        let runs = word_widths(width).zip(words).map(|(width, word)| Run { word, low: 0, width: width as u8 });
        Self { runs: runs.collect(), width }
    }

    pub(crate) fn zero(width: usize) -> Self {
        Self::of_words([], width)
    }

    pub(crate) fn bit(word: Word) -> Self {
        Self::of_words([word], 1)
    }

    pub(crate) fn constant(graph: &mut Graph, value: &BigUint, width: usize) -> Self {
        Self::of_words(value.iter_u64_digits().map(|digit| graph.constant(digit)), width)
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// Puts `high` above these bits.
    pub(crate) fn append(&mut self, high: &Self) {
        high.runs.iter().for_each(|&run| self.push(run));
    }

    fn push(&mut self, run: Run) {
        self.width += usize::from(run.width);
        match self.runs.last_mut() {
            Some(last) if last.word == run.word && last.low + last.width == run.low => last.width += run.width,
            _ => self.runs.push(run),
        }
    }

    /// Each run, with the offset of its lowest bit.
    fn placed(&self) -> impl Iterator<Item = (usize, Run)> {
        self.runs.iter().scan(0, |next, &run| Some((std::mem::replace(next, *next + usize::from(run.width)), run)))
    }

    /// `width` bits from `low` up. Bits past the top are zero.
    pub(crate) fn slice(&self, low: usize, width: usize) -> Self {
        let (mut slice, end) = (Self::default(), low.saturating_add(width));
        for (start, run) in self.placed().take_while(|(start, _)| *start < end) {
            let (from, to) = (low.max(start), end.min(start + usize::from(run.width)));
            if from < to {
                slice.push(Run { word: run.word, low: run.low + (from - start) as u8, width: (to - from) as u8 });
            }
        }
        slice.append(&Self::zero(width - slice.width));
        slice
    }

    /// Truncates, or extends with zeros.
    pub(crate) fn resize(self, width: usize) -> Self {
        if width == self.width { self } else { self.slice(0, width) }
    }

    /// The same with `part` in place of the bits from `low` up, as far as it fits.
    pub(crate) fn replace(&self, low: usize, part: &Self) -> Self {
        let (mut joined, end) = (self.slice(0, low.min(self.width)), low.saturating_add(part.width));
        joined.append(part);
        joined.append(&self.slice(end, self.width.saturating_sub(end)));
        joined.resize(self.width)
    }

    /// Assembles the bits in words, with zeros above the top.
    pub(crate) fn words(&self, graph: &mut Graph) -> Words {
        (0..self.width).step_by(64).map(|low| self.slice(low, (self.width - low).min(64)).word(graph)).collect()
    }

    /// For at most 64 bits.
    fn word(&self, graph: &mut Graph) -> Word {
        // Runs of one word that move equally far share their mask and shift.
        let mut moves = SmallVec::<[(Word, isize, u64); 4]>::new();
        for (start, run) in self.placed() {
            let (left, mask) = (start as isize - isize::from(run.low), ones(run.width.into()) << start);
            match moves.iter_mut().find(|other| (other.0, other.1) == (run.word, left)) {
                Some(other) => other.2 |= mask,
                None => moves.push((run.word, left, mask)),
            }
        }
        // Constants are joined first, which makes them one.
        moves.sort_by_key(|(word, ..)| graph.value(*word).is_none());
        moves.into_iter().fold(Word::ZERO, |joined, (word, left, mask)| {
            let distance = left.unsigned_abs() as u64;
            let moved = if left > 0 {
                let kept = graph.with_constant(Op::And, word, mask >> distance);
                graph.with_constant(Op::Shl, kept, distance)
            } else {
                let moved = graph.with_constant(Op::Shr, word, distance);
                graph.with_constant(Op::And, moved, mask)
            };
            graph.binary(Op::Or, joined, moved)
        })
    }

    /// The value, if it is constant.
    pub(crate) fn value(&self, graph: &Graph) -> Option<BigUint> {
        self.runs.iter().try_rfold(BigUint::ZERO, |high, run| {
            Some(high << run.width | BigUint::from(graph.value(run.word)? >> run.low & ones(run.width.into())))
        })
    }

    /// The same as an offset. One that no value can reach stands for all that are larger.
    pub(crate) fn offset(&self, graph: &Graph) -> Option<usize> {
        self.value(graph).map(|value| usize::try_from(value).unwrap_or(usize::MAX))
    }
}
