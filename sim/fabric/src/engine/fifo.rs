//! A queue of packets that lie side by side, so that a loop over them needs no wrapping, and a loop that adds some needs
//! no test for room.

use std::hint::select_unpredictable;

use super::arrival::Arrival;

#[derive(Default)]
pub(super) struct Fifo {
    slots: Vec<Arrival>,
    head: usize,
    tail: usize,
}

impl Fifo {
    #[inline]
    pub fn waiting(&self) -> &[Arrival] {
        &self.slots[self.head..self.tail]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    /// The next `count` slots, of which [`Self::add`] adds those that have been filled.
    #[inline(always)]
    pub fn room(&mut self, count: usize) -> &mut [Arrival] {
        if self.tail + count > self.slots.len() {
            self.grow(count);
        }
        &mut self.slots[self.tail..][..count]
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.slots.resize(self.tail + count + self.tail / 4, Arrival::NONE);
    }

    #[inline]
    pub fn add(&mut self, count: usize) {
        self.tail += count;
    }

    #[inline(always)]
    pub fn push(&mut self, arrival: Arrival) {
        match self.slots.get_mut(self.tail) {
            Some(slot) => *slot = arrival,
            None => self.room(1)[0] = arrival,
        }
        self.tail += 1;
    }

    /// The packets that wait, and after them one that never arrives.
    #[inline]
    pub fn ended(&mut self) -> &[Arrival] {
        self.room(1)[0] = Arrival::NONE;
        &self.slots[self.head..=self.tail]
    }

    /// Takes the first `count`. Their room is reused once that costs little beside taking them.
    #[inline]
    pub fn take(&mut self, count: usize) {
        self.head += count;
        let (left, is_empty) = (self.len(), self.is_empty());
        (self.head, self.tail) =
            (select_unpredictable(is_empty, 0, self.head), select_unpredictable(is_empty, 0, self.tail));
        if self.head >= 32 + left {
            self.slots.copy_within(self.head..self.tail, 0);
            (self.head, self.tail) = (0, left);
        }
    }
}
