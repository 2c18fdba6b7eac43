//! A short queue.

use super::prelude::*;
use super::{LutRam, new_block};

/// Enough for the deepest queue, of 256 entries.
const PLACE_BITS: usize = 8;

/// The depth that costs no more LUTs than any less would.
pub(crate) const LUT_DEPTH: usize = 32;

new_block! {
    /// A queue in LUT RAM, behind a register that holds its head. Its depth is a power of two.
    ///
    /// An entry pushed in cycle t is the `head` from t + 2, and one can be pushed and one popped in each cycle. It
    /// refuses no `push`: its writer must stop before the places that are left when `ready` falls are used up.
    pub(crate) struct Fifo<T: Synth>(depth: usize, ready_below: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// Adds `entry` to the queue.
        pub push: Signal<In, bool>,
        /// What is added.
        pub entry: Signal<In, T>,
        /// Fewer entries than the threshold are behind the head.
        pub ready: Signal<Out, bool>,
        /// How many are.
        pub level: Signal<Out, Bits<{ PLACE_BITS + 1 }>>,
        /// There is a head.
        pub valid: Signal<Out, bool>,
        /// The oldest entry.
        pub head: Signal<Out, T>,
        /// Drops the head, if there is one.
        pub pop: Signal<In, bool>,
        entries: LutRam<T, PLACE_BITS> = LutRam::new(depth),
        write_at: DFF<Bits<PLACE_BITS>>,
        read_at: DFF<Bits<PLACE_BITS>>,
        count: DFF<Bits<{ PLACE_BITS + 1 }>>,
        front: DFF<T>,
        filled: DFF<bool>,
        advance: Signal<Local, bool>,
        /// The bits of `count` that this depth needs.
        level_mask: Constant<Bits<{ PLACE_BITS + 1 }>> = Constant::new((2 * depth - 1).to_bits()),
        threshold: Constant<Bits<{ PLACE_BITS + 1 }>> = Constant::new(ready_below.to_bits()),
    }
}

#[kernel]
impl<T: Synth> Logic for Fifo<T> {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, count, front, filled);
        clock!(self, clock, entries);
        let push = self.push.val();

        self.valid.next = self.filled.q.val();
        self.head.next = self.front.q.val();
        self.level.next = self.count.q.val() & self.level_mask.val();
        self.ready.next = self.level.val() < self.threshold.val();
        self.entries.write.next = push;
        self.entries.write_address.next = self.write_at.q.val();
        self.entries.write_data.next = self.entry.val();
        self.entries.read_address.next = self.read_at.q.val();

        self.advance.next = self.level.val().any() && (self.pop.val() || !self.filled.q.val());
        self.filled.d.next = self.level.val().any() || (self.filled.q.val() && !self.pop.val());
        if self.advance.val() {
            self.front.d.next = self.entries.read_data.val();
            self.read_at.d.next = self.read_at.q.val() + 1;
        }
        if push {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        if push && !self.advance.val() {
            self.count.d.next = self.level.val() + 1;
        } else if self.advance.val() && !push {
            self.count.d.next = self.level.val() - 1;
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.count.d.next = 0.into();
            self.filled.d.next = false;
        }
    }
}
