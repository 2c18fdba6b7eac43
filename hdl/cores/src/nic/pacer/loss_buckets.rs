//! Which gaps count as marks. The twin of `weir_model::nic::notification::LossBucket`.

use weir_model::nic::notification::LossBucket;

use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};

const WEIGHT_SHIFT: usize = LossBucket::WEIGHT.ilog2() as usize;
const FULL: u64 = LossBucket::FULL as u64;

/// Each of a gap's two counts.
const COUNT_BITS: usize = 16;

quantities! {
    Level: LEVEL_BITS = LossBucket::FULL.count_ones() as usize;
}

record! {
    /// What an event does to a bucket.
    struct Change {
        valid: bool,
        is_gap: bool,
        empties: bool,
        drained: Level,
        added: Level,
    }
}

new_block! {
    /// Keeps each QP's leaky bucket of missing packets.
    ///
    /// `upcoming` is the event one cycle before it is `applied`, and `overflow` follows that by two. It never stalls.
    pub(super) struct LossBuckets(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The event, one cycle before it is applied.
        pub upcoming: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// The event has left its QP's bucket full.
        pub overflow: Signal<Out, bool>,
        levels: Table<Level> = Table::build(qps),
        change: DFF<Change>,
        level: DFF<Level>,
        missing: Signal<Local, Bits<COUNT_BITS>>,
        arrived: Signal<Local, Bits<COUNT_BITS>>,
        /// Each has its borrow or carry on top.
        left: Signal<Local, Bits<{ LEVEL_BITS + 1 }>>,
        sum: Signal<Local, Bits<{ LEVEL_BITS + 1 }>>,
        updated: Signal<Local, Level>,
    }
}

#[kernel]
impl Logic for LossBuckets {
    fn update(&mut self) {
        dff_setup!(self, clock, change, level);
        clock!(self, clock, levels);
        let applied = self.applied.val();
        let change = self.change.q.val();
        let level = self.levels.current.val();

        self.overflow.next = self.level.q.val().all();
        self.levels.clear.next = self.clear.val();
        self.levels.read.next = self.upcoming.val().valid;
        self.levels.address.next = self.upcoming.val().qp;

        self.missing.next = applied.bytes.get_bits::<COUNT_BITS>(COUNT_BITS);
        self.arrived.next = applied.bytes.get_bits::<COUNT_BITS>(0);
        self.change.d.next.valid = applied.valid;
        self.change.d.next.is_gap = applied.valid && applied.event == PacerEvent::Gap;
        self.change.d.next.empties =
            applied.valid && (applied.event == PacerEvent::Reset || applied.event == PacerEvent::Load);
        self.change.d.next.drained = bit_cast::<LEVEL_BITS, _>(self.arrived.val());
        if self.arrived.val().get_bits::<{ COUNT_BITS - LEVEL_BITS }>(LEVEL_BITS).any() {
            self.change.d.next.drained = FULL.into();
        }
        self.change.d.next.added =
            placed_at::<LEVEL_BITS>(self.missing.val().get_bits::<{ LEVEL_BITS - WEIGHT_SHIFT }>(0), WEIGHT_SHIFT);
        if !self.missing.val().any() || self.missing.val().get_bits::<COUNT_BITS>(LEVEL_BITS - WEIGHT_SHIFT).any() {
            self.change.d.next.added = FULL.into();
        }

        self.left.next = bit_cast::<{ LEVEL_BITS + 1 }, _>(level) - bit_cast::<{ LEVEL_BITS + 1 }, _>(change.drained);
        self.sum.next = self.left.val() + bit_cast::<{ LEVEL_BITS + 1 }, _>(change.added);
        if change.empties {
            self.updated.next = 0.into();
        } else if !change.is_gap {
            self.updated.next = level;
        } else if self.left.val().get_bit(LEVEL_BITS) {
            self.updated.next = change.added;
        } else if self.sum.val().get_bit(LEVEL_BITS) {
            self.updated.next = FULL.into();
        } else {
            self.updated.next = bit_cast::<LEVEL_BITS, _>(self.sum.val());
        }
        self.levels.write.next = change.valid;
        self.levels.updated.next = self.updated.val();
        self.level.d.next = self.updated.val();
    }
}
