//! A design's logic as operations on 64-bit words. Equal operations are one node, and constants are folded.

use rustc_hash::FxHashMap;

/// A node of a [`Graph`]. Its operands have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Word(pub u32);

impl Word {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(1);
    /// The design's one clock, which has no value.
    pub(crate) const CLOCK: Self = Self(2);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Up to 64 bits that are kept from one cycle to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Slot(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(u64),
    /// Something without a value, and the number of the reason. It is an error only if something depends on it.
    Undefined(u32),
    /// A word of the ports' values.
    Input(u32),
    Stored(Slot),
    /// A word of a memory's entry, which begins `offset` bytes into the memory.
    Load {
        memory: u32,
        word: u32,
        offset: Word,
    },
    Binary(Op, Word, Word),
    CountOnes(Word),
    /// A condition of 0 or 1, the value if 1, and the value if 0.
    Select(Word, Word, Word),
}

/// Comparisons are unsigned, and give 0 or 1. Shift counts are taken modulo 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "only tests name them, to plant a fault")]
pub enum Op {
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
    Ge,
}

impl Op {
    fn apply(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << (b % 64),
            Self::Shr => a >> (b % 64),
            Self::Eq => (a == b).into(),
            Self::Ne => (a != b).into(),
            Self::Lt => (a < b).into(),
            Self::Ge => (a >= b).into(),
        }
    }

    fn opposite(self) -> Option<Self> {
        match self {
            Self::Eq => Some(Self::Ne),
            Self::Ne => Some(Self::Eq),
            Self::Lt => Some(Self::Ge),
            Self::Ge => Some(Self::Lt),
            _ => None,
        }
    }
}

impl Node {
    pub(crate) fn operands(self) -> impl DoubleEndedIterator<Item = Word> {
        let (operands, count) = match self {
            Self::Load { offset: a, .. } | Self::CountOnes(a) => ([a; 3], 1),
            Self::Binary(_, a, b) => ([a, b, b], 2),
            Self::Select(a, b, c) => ([a, b, c], 3),
            _ => ([Word::ZERO; 3], 0),
        };
        operands.into_iter().take(count)
    }
}

/// A mask of the low `width` bits.
pub(crate) fn ones(width: usize) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

/// How many bits `value` takes.
pub(crate) fn length(value: u64) -> usize {
    64 - value.leading_zeros() as usize
}

pub(crate) struct Graph {
    /// Each node, and the bits that may be set in its value.
    nodes: Vec<(Node, u64)>,
    words: FxHashMap<Node, Word>,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self { nodes: Vec::new(), words: FxHashMap::default() };
        let first = [graph.constant(0), graph.constant(1), graph.add(Node::Undefined(0), 1)];
        debug_assert_eq!(first, [Word::ZERO, Word::ONE, Word::CLOCK]);
        graph
    }
}

impl Graph {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn node(&self, word: Word) -> Node {
        self.nodes[word.index()].0
    }

    /// The bits that may be set in a word, which is also a bound on its value.
    pub(crate) fn mask(&self, word: Word) -> u64 {
        self.nodes[word.index()].1
    }

    pub(crate) fn value(&self, word: Word) -> Option<u64> {
        if let Node::Constant(value) = self.node(word) { Some(value) } else { None }
    }

    pub(crate) fn add(&mut self, node: Node, mask: u64) -> Word {
        if mask == 0 && !self.nodes.is_empty() {
            return Word::ZERO;
        }
        *self.words.entry(node).or_insert_with(|| {
            self.nodes.push((node, mask));
            Word(self.nodes.len() as u32 - 1)
        })
    }

    pub(crate) fn constant(&mut self, value: u64) -> Word {
        self.add(Node::Constant(value), value)
    }

    pub(crate) fn with_constant(&mut self, op: Op, a: Word, b: u64) -> Word {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub(crate) fn binary(&mut self, op: Op, a: Word, b: Word) -> Word {
        let commutes = !matches!(op, Op::Sub | Op::Shl | Op::Shr | Op::Lt | Op::Ge);
        let rank = |word| (self.value(word).is_some(), word);
        let (a, b) = if commutes && rank(a) > rank(b) { (b, a) } else { (a, b) };
        if let Some(simpler) = self.simplify(op, a, b) {
            return simpler;
        }
        let (x, y) = (self.mask(a), self.mask(b));
        let mask = match op {
            Op::Add => ones(length(x.saturating_add(y))),
            Op::Mul => ones(length(x.saturating_mul(y))),
            Op::And => x & y,
            Op::Or | Op::Xor => x | y,
            Op::Shl | Op::Shr if self.value(b).is_some() => op.apply(x, y),
            Op::Shr => ones(length(x)),
            Op::Shl => ones(length(x) + y.min(64) as usize),
            Op::Sub => u64::MAX,
            Op::Eq | Op::Ne | Op::Lt | Op::Ge => 1,
        };
        self.add(Node::Binary(op, a, b), mask)
    }

    fn simplify(&mut self, op: Op, a: Word, b: Word) -> Option<Word> {
        let Some(k) = self.value(b) else {
            return match op {
                Op::And | Op::Or if a == b => Some(a),
                Op::Sub | Op::Xor | Op::Ne | Op::Lt if a == b => Some(Word::ZERO),
                Op::Eq | Op::Ge if a == b => Some(Word::ONE),
                Op::Shl | Op::Shr if a == Word::ZERO => Some(a),
                _ => None,
            };
        };
        let mask = self.mask(a);
        Some(match (op, self.node(a)) {
            (_, Node::Constant(value)) => self.constant(op.apply(value, k)),
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, _) if k == 0 => a,
            (Op::And, _) if mask & !k == 0 => a,
            (Op::Or, _) if mask & !k == 0 => b,
            (Op::Mul, _) if k.is_power_of_two() => self.with_constant(Op::Shl, a, k.trailing_zeros().into()),
            (Op::Eq | Op::Ne, _) if k & !mask != 0 => self.constant(op.apply(0, k)),
            (Op::Eq | Op::Ne, _) if mask == 1 => self.with_constant(Op::Xor, a, op.apply(0, k)),
            (Op::Lt | Op::Ge, _) if k > mask || k == 0 => self.constant(op.apply(0, k)),
            (Op::And | Op::Xor, Node::Binary(inner, x, y)) if inner == op && self.value(y).is_some() => {
                let both = self.binary(op, y, b);
                self.binary(op, x, both)
            }
            (Op::Xor, Node::Binary(inner, x, y)) if k == 1 => self.binary(inner.opposite()?, x, y),
            _ => return None,
        })
    }

    /// The opposite of a word that is 0 or 1.
    pub(crate) fn not(&mut self, bit: Word) -> Word {
        self.binary(Op::Xor, bit, Word::ONE)
    }

    pub(crate) fn parity(&mut self, word: Word) -> Word {
        let count = match self.value(word) {
            Some(value) => self.constant(value.count_ones().into()),
            None => self.add(Node::CountOnes(word), 127),
        };
        self.binary(Op::And, count, Word::ONE)
    }

    pub(crate) fn select(&mut self, test: Word, yes: Word, no: Word) -> Word {
        let mask = self.mask(yes) | self.mask(no);
        match (self.node(test), self.node(yes), self.node(no)) {
            (Node::Constant(0), ..) => no,
            (Node::Constant(_), ..) => yes,
            _ if yes == no => yes,
            (Node::Binary(Op::Xor, opposite, Word::ONE), ..) => self.select(opposite, no, yes),
            (_, Node::Select(same, yes, _), _) if same == test => self.select(test, yes, no),
            (_, _, Node::Select(same, _, no)) if same == test => self.select(test, yes, no),
            _ if mask == 1 && yes == Word::ONE => self.binary(Op::Or, test, no),
            _ if mask == 1 && no == Word::ZERO => self.binary(Op::And, test, yes),
            _ => self.add(Node::Select(test, yes, no), mask),
        }
    }
}
