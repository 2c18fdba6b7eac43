//! Selective repeat for READs, at the responder: the responses that have been asked for again.

use std::collections::{BTreeSet, VecDeque};

use super::cursor::Cursor;
use crate::Plan;

/// They are sent in the order of asking, and each waits only once.
#[derive(Default)]
pub(super) struct Repeats {
    queue: VecDeque<Cursor>,
    packets: BTreeSet<u64>,
}

impl Repeats {
    /// Adds those from `next` up to `end`, which is in the same message, and returns the bytes that are new.
    pub(super) fn add(&mut self, plan: &Plan, mut next: Cursor, end: u64) -> u32 {
        let mut bytes = 0;
        while let Some((response, _)) = next.pass_message(plan, end.min(next.packet + 1)) {
            if self.packets.insert(response.packet) {
                self.queue.push_back(response);
                bytes += response.data_until(next.packet) as u32;
            }
        }
        bytes
    }

    pub(super) fn first(&self) -> Option<Cursor> {
        self.queue.front().copied()
    }

    /// The first has been sent.
    pub(super) fn pop(&mut self) {
        if let Some(response) = self.queue.pop_front() {
            self.packets.remove(&response.packet);
        }
    }
}
