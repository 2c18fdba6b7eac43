//! The model of one input's memory: which beats find a cell, what each class holds, and when frames are read out.

use std::collections::VecDeque;

use weir_model::inline::SPARE_CELLS;
use weir_model::switch::{CELL_WORDS, Capacity, WINDOW_WORDS};

use super::pop_if;

/// From a frame's move to the read of its first word, and to the first admission that may use its cells.
const FETCH: u64 = 3;
const REFUND: u64 = 2;

/// How much of a frame the memory took.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub words: usize,
    pub is_whole: bool,
}

/// The cycles for which a frame of so many words holds its input and its output.
pub(super) fn crossing_cycles(words: usize) -> u64 {
    words.max(2) as u64
}

pub(super) struct Store {
    /// A frame is cut short while more cells than this are taken.
    most: usize,
    /// With the cells of the `reads`.
    taken: usize,
    /// The last cycles in which a beat took a cell, and a dropped frame gave one back.
    last_take: u64,
    last_free: u64,
    /// Of the frame that is coming in.
    extent: Extent,
    is_cut: bool,
    /// When each frame's first word is read, and its words.
    reads: VecDeque<(u64, usize)>,
    /// For each class.
    free_cells: Vec<usize>,
    refunds: VecDeque<(u64, usize, usize)>,
    /// The words of the frames that were stored and not forwarded.
    pub discards: VecDeque<usize>,
    /// Since when the first of those has waited.
    pub discard_since: u64,
    /// The first cycle in which another frame can move.
    pub free_at: u64,
}

impl Store {
    pub(super) fn new(capacity: &Capacity) -> Self {
        Self {
            most: capacity.cells() - SPARE_CELLS - capacity.lists(),
            taken: 0,
            last_take: 0,
            last_free: 0,
            extent: Extent::default(),
            is_cut: false,
            reads: VecDeque::new(),
            free_cells: (0..=capacity.classes()).map(|class| capacity.class_words(class) / CELL_WORDS).collect(),
            refunds: VecDeque::new(),
            discards: VecDeque::new(),
            discard_since: 0,
            free_at: 0,
        }
    }

    /// Takes a beat that comes `now`, and gives the extent of its frame so far.
    #[inline]
    pub(super) fn write(&mut self, now: u64, is_last: bool) -> Extent {
        let has_room = self.has_room(now);
        self.extent.is_whole = !self.is_cut && (has_room || self.extent.words > 0);
        self.extent.words += usize::from(self.extent.is_whole);
        self.is_cut |= !has_room || self.extent.words == WINDOW_WORDS;
        if self.extent.is_whole && (is_last || self.is_cut || self.extent.words.is_multiple_of(CELL_WORDS)) {
            (self.taken, self.last_take) = (self.taken + 1, now);
        }
        self.is_cut &= !is_last;
        if is_last { std::mem::take(&mut self.extent) } else { self.extent }
    }

    /// It does not yet know of the beat before, nor of the cells that this cycle frees.
    fn has_room(&mut self, now: u64) -> bool {
        while let Some((_, words)) = pop_if(&mut self.reads, |(first, words)| *first + *words as u64 <= now) {
            self.taken -= words.div_ceil(CELL_WORDS);
        }
        let read = self.reads.front().map_or(0, |(first, _)| now.saturating_sub(*first) as usize);
        self.taken + usize::from(self.last_free == now) - read / CELL_WORDS - usize::from(self.last_take + 1 == now)
            <= self.most
    }

    /// Charges a frame's cells to its class, if it is whole and they fit.
    pub(super) fn admit(&mut self, now: u64, class: usize, extent: Extent) -> Option<()> {
        while let Some((_, class, cells)) = pop_if(&mut self.refunds, |(due, ..)| *due <= now) {
            self.free_cells[class] += cells;
        }
        let left = self.free_cells[class].checked_sub(extent.words.div_ceil(CELL_WORDS));
        self.free_cells[class] = left.filter(|_| extent.is_whole)?;
        Some(())
    }

    /// A frame's fate is committed `now`, and it is not forwarded. It has to be read out all the same, unless it has one
    /// cell and no read frees another in this cycle.
    pub(super) fn drop(&mut self, now: u64, Extent { words, .. }: Extent) {
        let frees = |&(first, words): &(u64, usize)| {
            let read = (now + 1).saturating_sub(first) as usize;
            (1..=words).contains(&read) && (read == words || read.is_multiple_of(CELL_WORDS))
        };
        if (1..=CELL_WORDS).contains(&words) && !self.reads.iter().any(frees) {
            (self.taken, self.last_free) = (self.taken - 1, now);
        } else if words > 0 {
            self.discard_since = if self.discards.is_empty() { now } else { self.discard_since };
            self.discards.push_back(words);
        }
    }

    /// A frame of a class, or else a discard, begins to move.
    pub(super) fn read(&mut self, now: u64, class: Option<usize>, words: usize) {
        self.free_at = now + crossing_cycles(words);
        self.reads.push_back((now + FETCH, words));
        self.refunds.extend(class.map(|class| (now + REFUND, class, words.div_ceil(CELL_WORDS))));
    }
}
