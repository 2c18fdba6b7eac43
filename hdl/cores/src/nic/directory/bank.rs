//! The buckets of a hashed table.

use super::{Bucket, Key, Place, Probe, ROW_BITS, Row, Slot, Ways};
use crate::common::prelude::*;
use crate::common::{Ram, new_block};
use weir_model::nic::directory::{HASH_BITS, Keys, WAYS};

new_block! {
    /// One slot of every bucket. Its outputs follow `read` by two cycles.
    #[module(suffix = |way| way.key_mask.val().to_u64().count_ones())]
    struct Way(rows: usize, key_bits: usize) {
        /// The clock.
        clock: Signal<In, Clock>,
        /// Reads a slot.
        read: Signal<In, bool>,
        /// That slot's bucket.
        read_row: Signal<In, Row>,
        /// What to compare the slot with, when it is there.
        key: Signal<In, Key>,
        /// The slot is in use.
        used: Signal<Out, bool>,
        /// It is `key`'s.
        holds_key: Signal<Out, bool>,
        /// It is only reserved.
        is_reserved: Signal<Out, bool>,
        /// Its QP.
        holder: Signal<Out, StoredQp>,
        /// Writes a slot.
        write: Signal<In, bool>,
        /// That slot's bucket.
        write_row: Signal<In, Row>,
        /// What it becomes.
        written: Signal<In, Slot>,
        slots: Ram<Slot, ROW_BITS> = Ram::new(rows),
        slot: DFF<Slot>,
        /// Spares the RAM the bits that a short key lacks.
        key_mask: Constant<Key> = Constant::new(bits((1 << key_bits) - 1)),
    }
}

#[kernel]
impl Logic for Way {
    fn update(&mut self) {
        dff_setup!(self, clock, slot);
        clock!(self, clock, slots);
        let slot = self.slot.q.val();

        self.slots.read.next = self.read.val();
        self.slots.read_address.next = self.read_row.val();
        self.slots.write.next = self.write.val();
        self.slots.write_address.next = self.write_row.val();
        self.slots.write_data.next = self.written.val();
        self.slot.d.next = self.slots.read_data.val();
        self.used.next = slot.used;
        self.holds_key.next = slot.used && (slot.key & self.key_mask.val()) == self.key.val();
        self.is_reserved.next = slot.is_reserved;
        self.holder.next = slot.qp;
    }
}

new_block! {
    /// Holds one of a table's `sides`, or both. `bucket` follows a `probe` by two cycles, and it never stalls.
    pub(super) struct Bank(keys: Keys, qps: usize, sides: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// A bucket to read. It should come from a register.
        pub probe: Signal<In, Probe>,
        /// What that holds.
        pub bucket: Signal<Out, Bucket>,
        /// The slots to write.
        pub written: Signal<In, Place>,
        /// What they become.
        pub slot: Signal<In, Slot>,
        ways: [Way; WAYS] = std::array::from_fn(|_| Way::build(sides * qps / WAYS, keys.bits())),
        /// While the row is on its way, and while it is compared.
        fetching: DFF<Probe>,
        comparing: DFF<Probe>,
        fetched_row: DFF<Row>,
        compared_row: DFF<Row>,
        hash: Signal<Local, Bits<HASH_BITS>>,
        row: Signal<Local, Row>,
        free: Signal<Local, Ways>,
        has_key: Signal<Local, bool>,
        finds: Signal<Local, bool>,
        holders: Signal<Local, StoredQp>,
        left_taps: [Constant<Key>; HASH_BITS] = keys.taps(qps, 0).map(|taps| Constant::new(bits(taps))),
        right_taps: [Constant<Key>; HASH_BITS] = keys.taps(qps, 1).map(|taps| Constant::new(bits(taps))),
        first_right_row: Constant<Row> = Constant::new((qps / WAYS).to_bits()),
        last_qp: Constant<Qp> = Constant::new((qps - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Bank {
    fn update(&mut self) {
        dff_setup!(self, clock, fetching, comparing, fetched_row, compared_row);
        let probe = self.probe.val();
        let comparing = self.comparing.q.val();
        let written = self.written.val();

        self.hash.next = 0.into();
        if probe.valid && probe.right {
            for i in 0..HASH_BITS {
                self.hash.next = self.hash.val().replace_bit(i, (probe.key & self.right_taps[i].val()).xor());
            }
        } else if probe.valid {
            for i in 0..HASH_BITS {
                self.hash.next = self.hash.val().replace_bit(i, (probe.key & self.left_taps[i].val()).xor());
            }
        }
        self.row.next = bit_cast::<ROW_BITS, _>(self.hash.val());
        if probe.right {
            self.row.next = self.row.val() | self.first_right_row.val();
        }
        self.fetching.d.next = probe;
        self.comparing.d.next = self.fetching.q.val();
        self.fetched_row.d.next = self.row.val();
        self.compared_row.d.next = self.fetched_row.q.val();

        // At most one slot holds a key, so the holders can be ORed.
        self.free.next = 0.into();
        self.has_key.next = false;
        self.finds.next = false;
        self.holders.next = 0.into();
        for i in 0..WAYS {
            self.ways[i].clock.next = self.clock.val();
            self.ways[i].read.next = probe.valid;
            self.ways[i].read_row.next = self.row.val();
            self.ways[i].key.next = comparing.key;
            self.ways[i].write.next = written.ways.get_bit(i);
            self.ways[i].write_row.next = written.row;
            self.ways[i].written.next = self.slot.val();
            self.free.next = self.free.val().replace_bit(i, !self.ways[i].used.val());
            if comparing.valid && self.ways[i].holds_key.val() {
                self.has_key.next = true;
                self.finds.next = self.finds.val() || !self.ways[i].is_reserved.val();
                self.holders.next = self.holders.val() | self.ways[i].holder.val();
            }
        }
        self.bucket.next.valid = comparing.valid;
        self.bucket.next.for_load = comparing.for_load;
        self.bucket.next.right = comparing.right;
        self.bucket.next.row = self.compared_row.q.val();
        self.bucket.next.free = self.free.val();
        self.bucket.next.has_key = self.has_key.val();
        self.bucket.next.finds = self.finds.val();
        self.bucket.next.holder = bit_cast::<QP_BITS, _>(self.holders.val()) & self.last_qp.val();
    }
}
