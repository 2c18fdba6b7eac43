//! The order in which one port's QPs send.

use std::collections::VecDeque;

use weir_model::frame::PRIORITIES;
use weir_model::units::Time;

use crate::engine::NEVER;
use crate::packet::End;

/// For each lane, the QPs that may send, by when their turn comes. QPs that are due thus go round robin.
#[derive(Default)]
pub(super) struct Turns {
    /// A bit for each lane that is not empty.
    listed: u16,
    lanes: [VecDeque<(Time, End)>; PRIORITIES + 1],
}

impl Turns {
    #[inline]
    pub fn insert(&mut self, lane: u8, turn: (Time, End)) {
        let turns = &mut self.lanes[usize::from(lane)];
        if turns.back().is_none_or(|last| *last < turn) {
            turns.push_back(turn);
        } else {
            turns.insert(turns.partition_point(|other| *other < turn), turn);
        }
        self.listed |= 1 << lane;
    }

    #[inline]
    pub fn remove(&mut self, lane: u8, turn: (Time, End)) {
        let turns = &mut self.lanes[usize::from(lane)];
        if turns.front() == Some(&turn) {
            turns.pop_front();
        } else {
            turns.remove(turns.partition_point(|other| *other < turn));
        }
        self.listed ^= u16::from(turns.is_empty()) << lane;
    }

    /// The first turn of any lane that is not `closed`, or one that never comes.
    #[inline]
    pub fn first(&self, closed: u16) -> (Time, End) {
        let (mut open, mut first) = (self.listed & !closed, (NEVER, End(0)));
        while open != 0 {
            first = first.min(self.lanes[open.trailing_zeros() as usize][0]);
            open &= open - 1;
        }
        first
    }
}
