//! The model of one output's queue of one class: its frames in order of arrival, its length, and its window.

use std::collections::VecDeque;

use weir_model::switch::{CELL_WORDS, WINDOW_WORDS};
use weir_model::units::Bytes;

use super::input::Held;
use super::pop_if;

/// From a frame's arrival to its move, at the least. One that follows no other to its output takes a cycle more.
const MOVE: u64 = 10;
/// From that to the first choice that can take it.
const CROSS: u64 = 7;
/// Between two choices of one class.
const REFILL: u64 = 2;
/// From a change in a queue's length to the first admission that sees it, to that of the first frame whose detour does,
/// and to the first turn of a gauge.
pub(super) const LENGTH_AGE: u64 = 5;
pub(super) const DEFLECTING_LENGTH_AGE: u64 = 6;
pub(super) const GAUGED_LENGTH_AGE: u64 = 3;

struct Queued {
    frame: Held,
    /// The cells of all frames so far, with its own.
    end: usize,
    /// The first cycle in which it can be chosen, once it has moved.
    ready: Option<u64>,
}

#[derive(Default)]
pub(super) struct Queue {
    frames: VecDeque<Queued>,
    /// The cells that have been queued, and those that have been read from the window.
    tail: usize,
    freed: usize,
    refilled: u64,
    bytes: Bytes,
    /// Its last few lengths, and the cycle in which each came about.
    recent: VecDeque<(u64, Bytes)>,
    /// The priorities that pause it.
    pub pausable: u8,
    /// How often in a row another data class was chosen while this one was ready.
    pub passed_over: usize,
    /// How long its first frame has been free to move, and for how many of the last cycles in a row nothing held it.
    pub waited: u64,
    pub unhindered: u64,
}

impl Queue {
    pub(super) fn new(pausable: u8) -> Self {
        Self { pausable, ..Self::default() }
    }

    pub(super) fn bytes(&self) -> Bytes {
        self.bytes
    }

    pub(super) fn frames(&self) -> impl Iterator<Item = &Held> {
        self.frames.iter().map(|queued| &queued.frame)
    }

    /// Its length as it is seen `now`, when changes take `age` cycles to show.
    pub(super) fn known_length(&self, now: u64, age: u64) -> Bytes {
        self.recent.iter().rfind(|(since, _)| since + age <= now).map_or(Bytes(0), |(_, bytes)| *bytes)
    }

    pub(super) fn push(&mut self, frame: Held) {
        self.set_bytes(frame.cycle, self.bytes + frame.len());
        self.tail += frame.words().div_ceil(CELL_WORDS);
        self.frames.push_back(Queued { frame, end: self.tail, ready: None });
    }

    fn limit(&self) -> usize {
        self.freed + WINDOW_WORDS / CELL_WORDS
    }

    /// The input of the first frame, if that has yet to move and the window has room for it.
    #[inline]
    pub(super) fn awaited(&self) -> Option<usize> {
        let first = self.frames.front().filter(|first| first.ready.is_none() && first.end <= self.limit())?;
        Some(first.frame.input)
    }

    /// Moves an input's oldest frame to the window and gives its words, unless it is too early or there is no room.
    pub(super) fn fetch(&mut self, now: u64, input: usize) -> Option<usize> {
        let limit = self.limit();
        let mut fitting = self.frames.iter_mut().take_while(|queued| queued.end <= limit);
        let oldest = fitting.find(|queued| queued.ready.is_none() && queued.frame.input == input);
        let queued = oldest.filter(|queued| now >= queued.frame.cycle + MOVE)?;
        queued.ready = Some(now + CROSS);
        Some(queued.frame.words())
    }

    /// Whether its first frame can be chosen now.
    #[inline]
    pub(super) fn is_ready(&self, now: u64) -> bool {
        self.frames.front().and_then(|first| first.ready).is_some_and(|ready| now >= ready.max(self.refilled))
    }

    /// The first frame, which was chosen in the cycle `chosen`, if it came from `input`.
    pub(super) fn pop(&mut self, chosen: u64, input: usize) -> Option<Held> {
        self.refilled = chosen + REFILL;
        pop_if(&mut self.frames, |first| first.frame.input == input).map(|first| first.frame)
    }

    /// The first word of a frame of `bytes` is read.
    pub(super) fn begin(&mut self, now: u64, bytes: Bytes) {
        self.set_bytes(now, self.bytes - bytes);
    }

    /// The last word of a cell is read.
    pub(super) fn free_cell(&mut self) {
        self.freed += 1;
    }

    fn set_bytes(&mut self, now: u64, bytes: Bytes) {
        while self.recent.get(1).is_some_and(|(since, _)| since + DEFLECTING_LENGTH_AGE <= now) {
            self.recent.pop_front();
        }
        self.recent.push_back((now, bytes));
        self.bytes = bytes;
    }
}
