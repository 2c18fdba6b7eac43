//! A long queue for each priority, all in one RAM.

use super::prelude::*;
use super::{Clear, LutRam, Ram, new_block};

quantities! {
    /// An entry's place in its ring.
    Place: PLACE_BITS = CELL_BITS;
}

/// That above the ring's priority.
const SLOT_BITS: usize = PLACE_BITS + PRIORITY_BITS;

new_block! {
    /// Each ring has `depth` places, a power of two, and its user must never have more entries than that.
    ///
    /// `filled` follows a `push` or a `pop` by one cycle, and so does the `head` that was popped. It never stalls.
    pub(crate) struct Rings<T: Synth>(depth: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Adds `entry` to the ring of `push_priority`.
        pub push: Signal<In, bool>,
        /// Which ring that is.
        pub push_priority: Signal<In, Priority>,
        /// What is added.
        pub entry: Signal<In, T>,
        /// The rings that have an entry.
        pub filled: Signal<Out, Priorities>,
        /// Takes the oldest entry of the ring of `pop_priority`, which must have one.
        pub pop: Signal<In, bool>,
        /// Which ring that is.
        pub pop_priority: Signal<In, Priority>,
        /// The entry that was taken last.
        pub head: Signal<Out, T>,
        entries: Ram<T, SLOT_BITS> = Ram::without_collisions(PRIORITIES_BITS * depth),
        heads: LutRam<Place, PRIORITY_BITS>,
        tails: LutRam<Place, PRIORITY_BITS>,
        /// The place before each tail.
        lasts: LutRam<Place, PRIORITY_BITS>,
        has_entry: DFF<Priorities>,
        left: Signal<Local, Priorities>,
        last_place: Constant<Place> = Constant::new((depth - 1).to_bits()),
    }
}

#[kernel]
impl<T: Synth> Logic for Rings<T> {
    fn update(&mut self) {
        dff_setup!(self, clock, has_entry);
        clock!(self, clock, entries, heads, tails, lasts);
        let clear = self.clear.val();
        let push = self.push.val();
        let pushed = self.push_priority.val();
        let pop = self.pop.val();
        let popped = self.pop_priority.val();
        let head = self.heads.read_data.val();
        let tail = self.tails.read_data.val();

        self.filled.next = self.has_entry.q.val();
        self.head.next = self.entries.read_data.val();
        self.entries.write.next = push;
        self.entries.write_address.next =
            placed_at::<SLOT_BITS>(tail, PRIORITY_BITS) | bit_cast::<SLOT_BITS, _>(pushed);
        self.entries.write_data.next = self.entry.val();
        self.entries.read.next = pop;
        self.entries.read_address.next = placed_at::<SLOT_BITS>(head, PRIORITY_BITS) | bit_cast::<SLOT_BITS, _>(popped);

        self.heads.read_address.next = popped;
        self.heads.write.next = pop || clear.active;
        self.heads.write_address.next = popped;
        self.heads.write_data.next = head + 1;
        self.tails.read_address.next = pushed;
        self.tails.write.next = push || clear.active;
        self.tails.write_address.next = pushed;
        self.tails.write_data.next = tail + 1;
        self.lasts.read_address.next = popped;
        self.lasts.write.next = push;
        self.lasts.write_address.next = pushed;
        self.lasts.write_data.next = tail;

        self.left.next = self.has_entry.q.val();
        if pop && !((head ^ self.lasts.read_data.val()) & self.last_place.val()).any() {
            self.left.next = self.left.val().replace_bit(popped.index(), false);
        }
        if push {
            self.left.next = self.left.val().replace_bit(pushed.index(), true);
        }
        self.has_entry.d.next = self.left.val();

        if clear.active {
            self.heads.write_address.next = bit_cast::<PRIORITY_BITS, _>(clear.address);
            self.heads.write_data.next = 0.into();
            self.tails.write_address.next = bit_cast::<PRIORITY_BITS, _>(clear.address);
            self.tails.write_data.next = 0.into();
            self.has_entry.d.next = 0.into();
        }
    }
}
