//! State in RAM that can be updated in every cycle.

use super::{Ram, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// The walk over all addresses that zeroes the tables after reset.
    pub(crate) struct Clear {
        active: bool,
        address: Bits<16>,
    }
}

new_block! {
    /// Is `active` during reset, and then for one cycle at each of `depth` addresses, at most 32,768.
    ///
    /// Each large block has its own, since one walk could not reach the whole core within a cycle.
    #[module(suffix = |clearer| clearer.last.val().index() + 1)]
    pub(crate) struct Clearer(depth: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub clear: Signal<Out, Clear>,
        walk: DFF<Clear>,
        /// The walk starts two steps early, so that a block's pipeline is zero by address 0.
        first: Constant<Bits<16>> = Constant::new(bits(0xfffe)),
        last: Constant<Bits<16>> = Constant::new((depth - 1).to_bits()),
    }
}

impl Logic for Clearer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, walk);
        self.clear.next.active = self.walk.q.val().active || self.reset.val();
        self.clear.next.address = self.walk.q.val().address;
        if self.walk.q.val().active {
            self.walk.d.next.address = self.walk.q.val().address + 1;
            self.walk.d.next.active = self.walk.q.val().address != self.last.val();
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
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub read: Signal<In, bool>,
        pub address: Signal<In, Bits<16>>,
        pub current: Signal<Out, T>,
        pub write: Signal<In, bool>,
        pub updated: Signal<In, T>,
        entries: Ram<T, 16> = Ram::without_collisions(depth),
        fetch: DFF<Fetch>,
        entry_address: DFF<Bits<16>>,
        entry: DFF<T>,
        /// A write takes a cycle of its own, so that the way to the RAM is no part of the user's path.
        writing: DFF<bool>,
        written_address: DFF<Bits<16>>,
        written: DFF<T>,
        stored: DFF<T>,
        zero: Constant<T> = Constant::new(T::default()),
    }
}

record! {
    struct Fetch {
        valid: bool,
        address: Bits<16>,
        /// Where its newest value is: in `updated`, `written`, `stored` or the RAM. Two bits make that choice one LUT.
        is_recent: bool,
        is_newer: bool,
    }
}

impl<T: Synth> Logic for Table<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fetch, entry_address, entry, writing, written_address, written, stored);
        clock!(self, clock, entries);
        self.current.next = self.entry.q.val();
        self.entries.read.next = self.read.val();
        self.entries.read_address.next = self.address.val();
        self.entries.write.next = self.writing.q.val();
        self.entries.write_address.next = self.written_address.q.val();
        self.entries.write_data.next = self.written.q.val();
        self.writing.d.next = self.write.val() || self.clear.val().active;
        self.written_address.d.next = self.entry_address.q.val();
        self.written.d.next = self.updated.val();
        self.stored.d.next = self.written.q.val();

        self.fetch.d.next.valid = self.read.val();
        if self.read.val() {
            self.fetch.d.next.address = self.address.val();
            self.fetch.d.next.is_recent = true;
            if self.fetch.q.val().valid && self.address.val() == self.fetch.q.val().address {
                self.fetch.d.next.is_newer = true;
            } else if self.write.val() && self.address.val() == self.entry_address.q.val() {
                self.fetch.d.next.is_newer = false;
            } else {
                self.fetch.d.next.is_recent = false;
                self.fetch.d.next.is_newer = self.writing.q.val() && self.address.val() == self.written_address.q.val();
            }
        }
        if self.fetch.q.val().valid {
            self.entry_address.d.next = self.fetch.q.val().address;
            if self.fetch.q.val().is_recent && self.fetch.q.val().is_newer {
                self.entry.d.next = self.updated.val();
            } else if self.fetch.q.val().is_recent {
                self.entry.d.next = self.written.q.val();
            } else if self.fetch.q.val().is_newer {
                self.entry.d.next = self.stored.q.val();
            } else {
                self.entry.d.next = self.entries.read_data.val();
            }
        }
        if self.clear.val().active {
            self.written_address.d.next = self.clear.val().address;
            self.written.d.next = self.zero.val();
            // That also zeroes `current`.
            self.fetch.d.next.valid = true;
            self.fetch.d.next.is_recent = true;
            self.fetch.d.next.is_newer = false;
        }
    }
}
