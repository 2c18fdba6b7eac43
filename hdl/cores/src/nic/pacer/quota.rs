//! A count of each QP's granted bytes, up to a quota.

use super::Event;
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};

/// The largest quota is DCQCN's `rpg_byte_reset`, which counts 64 bytes in 20 bits.
pub(super) const QUOTA_BITS: usize = 26;

record! {
    /// What an event does to a count.
    pub(super) struct Effect {
        adds: bool,
        refunds: bool,
        restarts: bool,
    }
}

new_block! {
    /// A count restarts with the bytes that take it to the `quota`, and never falls below 0.
    ///
    /// `upcoming` is the event one cycle before it is `applied`, and `reached` follows that by one. It never stalls.
    pub(super) struct Quota(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The event, one cycle before it is applied.
        pub upcoming: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// What that does to its QP's count.
        pub effect: Signal<In, Effect>,
        /// The bytes at which the count restarts.
        pub quota: Signal<In, Bits<QUOTA_BITS>>,
        /// The count has reached them.
        pub reached: Signal<Out, bool>,
        /// The count before the event, in the same cycle.
        pub count: Signal<Out, Bits<QUOTA_BITS>>,
        counts: Table<Bits<QUOTA_BITS>> = Table::build(qps),
        counting: DFF<bool>,
        decoded: DFF<Effect>,
        /// Both are signed. Working them out ahead leaves one adder on each path from a count to the next.
        step: DFF<WireBytes>,
        enough: DFF<Bits<{ QUOTA_BITS + 1 }>>,
        bytes: Signal<Local, WireBytes>,
        sum: Signal<Local, Bits<{ QUOTA_BITS + 1 }>>,
    }
}

#[kernel]
impl Logic for Quota {
    fn update(&mut self) {
        dff_setup!(self, clock, counting, decoded, step, enough);
        clock!(self, clock, counts);
        self.counts.clear.next = self.clear.val();
        self.counts.read.next = self.upcoming.val().valid;
        self.counts.address.next = self.upcoming.val().qp;

        self.bytes.next = bit_cast::<WIRE_BYTES_BITS, _>(self.applied.val().bytes & PAYLOAD_MASK);
        self.counting.d.next = self.applied.val().valid;
        self.decoded.d.next = self.effect.val();
        self.enough.d.next =
            bit_cast::<{ QUOTA_BITS + 1 }, _>(self.quota.val()) - bit_cast::<{ QUOTA_BITS + 1 }, _>(self.bytes.val());
        self.step.d.next = 0.into();
        if self.effect.val().adds {
            self.step.d.next = self.bytes.val();
        } else if self.effect.val().refunds {
            self.step.d.next = 0 - self.bytes.val();
        }

        self.sum.next = bit_cast::<{ QUOTA_BITS + 1 }, _>(self.step.q.val());
        if self.step.q.val().get_bit(WIRE_BYTES_BITS - 1) {
            self.sum.next = self.sum.val() | placed_at::<{ QUOTA_BITS + 1 }>(!bits::<QUOTA_BITS>(0), WIRE_BYTES_BITS);
        }
        self.sum.next = self.sum.val() + bit_cast::<{ QUOTA_BITS + 1 }, _>(self.counts.current.val());
        self.reached.next = self.decoded.q.val().adds
            && (self.enough.q.val().get_bit(QUOTA_BITS)
                || !(bit_cast::<{ QUOTA_BITS + 1 }, _>(self.counts.current.val()) - self.enough.q.val())
                    .get_bit(QUOTA_BITS));
        self.count.next = self.counts.current.val();
        self.counts.write.next = self.counting.q.val();
        self.counts.updated.next = bit_cast::<QUOTA_BITS, _>(self.sum.val());
        if self.reached.val() || self.decoded.q.val().restarts || self.sum.val().get_bit(QUOTA_BITS) {
            self.counts.updated.next = 0.into();
        }
    }
}
