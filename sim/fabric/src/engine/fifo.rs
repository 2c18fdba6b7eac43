//! A queue whose items lie side by side, so that a loop over them needs no wrapping.

use std::hint::select_unpredictable;

pub(super) struct Fifo<T> {
    /// The first `head` have been taken.
    pub items: Vec<T>,
    pub head: usize,
}

impl<T> Default for Fifo<T> {
    fn default() -> Self {
        Self { items: Vec::new(), head: 0 }
    }
}

impl<T: Copy> Fifo<T> {
    #[inline]
    pub fn waiting(&self) -> &[T] {
        &self.items[self.head..]
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.head == self.items.len()
    }

    /// Takes all but the last `count`. Their room is reused once that costs little beside taking them.
    #[inline]
    pub fn keep_last(&mut self, count: usize) {
        let kept = select_unpredictable(count == 0, 0, self.items.len());
        self.items.truncate(kept);
        self.head = kept - count;
        if self.head >= 32 + count {
            self.items.drain(..std::mem::take(&mut self.head));
        }
    }
}
