//! A queue of packets that lie side by side, so that a loop over them needs no wrapping, and a loop that adds some needs
//! no test for room.

use std::hint::select_unpredictable;

use weir_model::units::Time;

use super::arrival::Arrival;

#[derive(Default)]
pub(super) struct Fifo {
    slots: Vec<Arrival>,
    head: usize,
    tail: usize,
}

impl Fifo {
    #[inline]
    pub(super) fn waiting(&self) -> &[Arrival] {
        &self.slots[self.head..self.tail]
    }

    pub(super) fn waiting_mut(&mut self) -> &mut [Arrival] {
        &mut self.slots[self.head..self.tail]
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.tail - self.head
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    /// Reads the memory of the first packets, and that which the next will go to. Safe Rust has no prefetch, but loads
    /// that nothing waits for do as well.
    #[inline(always)]
    pub(super) fn fetch_head(&self) -> u64 {
        self.fetch(self.head, 6)
    }

    #[inline(always)]
    pub(super) fn fetch_tail(&self) -> u64 {
        self.fetch(self.tail, 3)
    }

    #[inline(always)]
    fn fetch(&self, from: usize, lines: usize) -> u64 {
        let Some(last) = self.slots.len().checked_sub(1) else { return 0 };
        (0..lines).fold(0, |sum, line| sum ^ self.slots[last.min(from + 2 * line)].stamp.time().0)
    }

    /// The next `count` slots, of which [`Self::add`] adds those that have been filled.
    #[inline(always)]
    pub(super) fn room(&mut self, count: usize) -> &mut [Arrival] {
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
    pub(super) fn add(&mut self, count: usize) {
        self.tail += count;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, arrival: Arrival) {
        match self.slots.get_mut(self.tail) {
            Some(slot) => *slot = arrival,
            None => self.room(1)[0] = arrival,
        }
        self.tail += 1;
    }

    /// The packets that wait, and after them one that never arrives.
    #[inline]
    pub(super) fn ended(&mut self) -> &[Arrival] {
        self.room(1)[0] = Arrival::NONE;
        &self.slots[self.head..=self.tail]
    }

    /// Asks `keep` about each packet that arrives before `end`, in order, and takes out those that it refuses.
    pub(super) fn retain_before(&mut self, end: Time, mut keep: impl FnMut(&Arrival) -> bool) {
        let (mut seen, mut kept) = (self.head, self.head);
        while seen < self.tail && self.slots[seen].stamp.time() < end {
            if keep(&self.slots[seen]) {
                self.slots[kept] = self.slots[seen];
                kept += 1;
            }
            seen += 1;
        }
        if kept < seen {
            self.slots.copy_within(self.head..kept, self.head + seen - kept);
            self.take(seen - kept);
        }
    }

    /// Gives back most of the memory of a long queue that has drained.
    #[inline]
    pub(super) fn trim(&mut self) {
        if self.slots.len() > 512 + 4 * self.tail {
            self.slots = self.slots[..self.tail].to_vec();
        }
    }

    /// Takes the first `count`. Their room is reused once that costs little beside taking them.
    #[inline]
    pub(super) fn take(&mut self, count: usize) {
        self.head += count;
        let (left, is_empty) = (self.len(), self.is_empty());
        (self.head, self.tail) =
            (select_unpredictable(is_empty, 0, self.head), select_unpredictable(is_empty, 0, self.tail));
        if self.head >= 8 + left {
            self.slots.copy_within(self.head..self.tail, 0);
            (self.head, self.tail) = (0, left);
        }
    }
}
