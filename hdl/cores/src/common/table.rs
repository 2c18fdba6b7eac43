//! State in RAM that can be updated in every cycle.

use super::prelude::*;
use super::{Ram, new_block, record};

record! {
    /// The walk over all addresses that zeroes the tables after reset.
    pub(crate) struct Clear {
        active: bool,
        address: Index,
    }
}

new_block! {
    /// Is `active` during reset, and then for one cycle at each of `depth` addresses, at most 32,768.
    ///
    /// Each large block has its own, since one walk could not reach the whole core within a cycle.
    #[module(suffix = |clearer| clearer.last.val().index() + 1)]
    pub(crate) struct Clearer(depth: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The walk.
        pub clear: Signal<Out, Clear>,
        walk: DFF<Clear>,
        /// The walk starts two steps early, so that a block's pipeline is zero by address 0.
        first: Constant<Index> = Constant::new(bits(0xfffe)),
        last: Constant<Index> = Constant::new((depth - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Clearer {
    fn update(&mut self) {
        dff_setup!(self, clock, walk);
        let walk = self.walk.q.val();

        self.clear.next.active = walk.active || self.reset.val();
        self.clear.next.address = walk.address;
        if walk.active {
            self.walk.d.next.address = walk.address + 1;
            self.walk.d.next.active = walk.address != self.last.val();
        }
        if self.reset.val() {
            self.walk.d.next.active = true;
            self.walk.d.next.address = self.first.val();
        }
    }
}

new_block! {
    /// A table whose entries are read, changed and written back at one a cycle, in any order of addresses.
    ///
    /// The entry at the `address` of a `read` in cycle t is `current` in t + 2, with all earlier writes forwarded, and
    /// a `write` in that cycle replaces it by `updated`. Without a `write`, `updated` must equal `current`. Addresses
    /// must be below `depth`. It never stalls.
    pub(crate) struct Table<T: Synth>(depth: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Fetches an entry.
        pub read: Signal<In, bool>,
        /// Which entry.
        pub address: Signal<In, Index>,
        /// The entry that was fetched two cycles before.
        pub current: Signal<Out, T>,
        /// Replaces that entry.
        pub write: Signal<In, bool>,
        /// What it becomes.
        pub updated: Signal<In, T>,
        entries: Ram<T, INDEX_BITS> = Ram::without_collisions(depth),
        fetch: DFF<Fetch>,
        entry_address: DFF<Index>,
        entry: DFF<T>,
        /// A write takes a cycle of its own, so that the way to the RAM is no part of the user's path.
        writing: DFF<bool>,
        written_address: DFF<Index>,
        written: DFF<T>,
        stored: DFF<T>,
        zero: Constant<T> = Constant::new(T::default()),
    }
}

record! {
    struct Fetch {
        valid: bool,
        address: Index,
        /// Where its newest value is: in `updated`, `written`, `stored` or the RAM. Two bits make that choice one LUT.
        is_recent: bool,
        is_newer: bool,
    }
}

#[kernel]
impl<T: Synth> Logic for Table<T> {
    fn update(&mut self) {
        dff_setup!(self, clock, fetch, entry_address, entry, writing, written_address, written, stored);
        clock!(self, clock, entries);
        let address = self.address.val();
        let clear = self.clear.val();
        let fetch = self.fetch.q.val();

        self.current.next = self.entry.q.val();
        self.entries.read.next = self.read.val();
        self.entries.read_address.next = address;
        self.entries.write.next = self.writing.q.val();
        self.entries.write_address.next = self.written_address.q.val();
        self.entries.write_data.next = self.written.q.val();
        self.writing.d.next = self.write.val() || clear.active;
        self.written_address.d.next = self.entry_address.q.val();
        self.written.d.next = self.updated.val();
        self.stored.d.next = self.written.q.val();

        self.fetch.d.next.valid = self.read.val();
        if self.read.val() {
            self.fetch.d.next.address = address;
            self.fetch.d.next.is_recent = true;
            if fetch.valid && address == fetch.address {
                self.fetch.d.next.is_newer = true;
            } else if self.write.val() && address == self.entry_address.q.val() {
                self.fetch.d.next.is_newer = false;
            } else {
                self.fetch.d.next.is_recent = false;
                self.fetch.d.next.is_newer = self.writing.q.val() && address == self.written_address.q.val();
            }
        }
        if fetch.valid {
            self.entry_address.d.next = fetch.address;
            if fetch.is_recent && fetch.is_newer {
                self.entry.d.next = self.updated.val();
            } else if fetch.is_recent {
                self.entry.d.next = self.written.q.val();
            } else if fetch.is_newer {
                self.entry.d.next = self.stored.q.val();
            } else {
                self.entry.d.next = self.entries.read_data.val();
            }
        }
        if clear.active {
            self.written_address.d.next = clear.address;
            self.written.d.next = self.zero.val();
            // That also zeroes `current`.
            self.fetch.d.next.valid = true;
            self.fetch.d.next.is_recent = true;
            self.fetch.d.next.is_newer = false;
        }
    }
}
