//! The order in which one port's QPs send.

use weir_model::frame::PRIORITIES;
use weir_model::units::Time;

use crate::engine::NEVER;
use crate::packet::End;

/// When a QP's turn comes, its end, and its index on its host, as one number that compares quickly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn(u128);

impl Turn {
    pub(super) const NONE: Self = Self::new(NEVER, End(0), 0);

    #[inline]
    pub(super) const fn new(time: Time, end: End, index: u32) -> Self {
        Self((time.0 as u128) << 64 | (end.0 as u128) << 32 | index as u128)
    }

    #[inline]
    pub(super) fn time(self) -> Time {
        Time((self.0 >> 64) as u64)
    }

    #[inline]
    pub(super) fn end(self) -> End {
        End((self.0 >> 32) as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// For each lane, the QPs that may send, in a binary heap by their turns. QPs that are due thus go round robin.
///
/// The standard heap cannot move an entry, as a change of rate must.
#[derive(Default)]
pub(super) struct Turns {
    /// A bit for each lane that is not empty.
    listed: u16,
    lanes: [Vec<Turn>; PRIORITIES + 1],
    /// By its index, where each listed QP is in its heap.
    places: Vec<u32>,
}

impl Turns {
    /// Moves a QP's turn. `NEVER` stands for not being listed, and the two times must differ.
    #[inline(always)]
    pub(super) fn shift(&mut self, lane: u8, from: Time, mut turn: Turn) {
        let heap = &mut self.lanes[usize::from(lane)];
        let place = if from == NEVER {
            self.places.resize(self.places.len().max(turn.index() + 1), 0);
            self.listed |= 1 << lane;
            heap.push(turn);
            heap.len() - 1
        } else {
            self.places[turn.index()] as usize
        };
        if turn.time() == NEVER {
            turn = heap.pop().expect("the QP is listed");
            self.listed ^= u16::from(heap.is_empty()) << lane;
        }
        if place < heap.len() {
            settle(heap, &mut self.places, place, turn);
        }
    }

    /// The first turn of any lane that is not `closed`.
    #[inline(always)]
    pub(super) fn first(&self, closed: u16) -> Turn {
        let (mut open, mut first) = (self.listed & !closed, Turn::NONE);
        while open != 0 {
            first = first.min(self.lanes[open.trailing_zeros() as usize][0]);
            open &= open - 1;
        }
        first
    }
}

/// Puts `turn` into the heap, in place of the entry at `place`.
#[inline(always)]
fn settle(heap: &mut [Turn], places: &mut [u32], mut place: usize, turn: Turn) {
    let mut put =
        |heap: &mut [Turn], place: usize, turn: Turn| (heap[place], places[turn.index()]) = (turn, place as u32);
    while place > 0 && turn < heap[(place - 1) / 2] {
        put(heap, place, heap[(place - 1) / 2]);
        place = (place - 1) / 2;
    }
    while let Some(&left) = heap.get(2 * place + 1) {
        let right = heap.get(2 * place + 2).copied().unwrap_or(left);
        if turn < left.min(right) {
            break;
        }
        put(heap, place, left.min(right));
        place = 2 * place + 1 + usize::from(right < left);
    }
    put(heap, place, turn);
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_first_turn_is_the_earliest_of_the_open_lanes() {
        let (mut random, mut turns, mut times) = (rand_pcg::Pcg32::seed_from_u64(1), Turns::default(), [NEVER; 40]);
        for _ in 0..10_000 {
            let qp = random.random_range(0..times.len());
            let time = if random.random_ratio(1, 4) { NEVER } else { Time(random.random_range(0..50)) };
            if time != times[qp] {
                turns.shift(
                    qp as u8 % 3,
                    std::mem::replace(&mut times[qp], time),
                    Turn::new(time, End(qp as u32), qp as u32),
                );
            }
            let closed = random.random_range(0..8);
            let open = (0..).zip(times).filter(|(qp, time)| closed >> (qp % 3) & 1 == 0 && *time != NEVER);
            assert!(
                turns.first(closed) == open.map(|(qp, time)| Turn::new(time, End(qp), qp)).min().unwrap_or(Turn::NONE)
            );
        }
    }
}
