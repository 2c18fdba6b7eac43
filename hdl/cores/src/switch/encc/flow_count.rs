//! An output's flows, and the period over which it measures.

use super::{ELAPSED_BITS, Elapsed, Steps};
use crate::common::prelude::*;
use crate::common::{Multiplier, new_block, several};
use crate::switch::records::Transfer;
use crate::switch::registers::PortRegisters;
use crate::switch::transfer_sum::TransferSum;
use weir_model::switch::encc::{MOST_FLOWS, MOST_WEIGHT, SHORT_LEVELS, TOP_LEVEL};

quantities! {
    /// A number of flows, which stops growing at the most.
    Flows: FLOWS_BITS = clog2(MOST_FLOWS as usize);
    /// The words of their frames, which do too.
    Weight: WEIGHT_BITS = clog2(MOST_WEIGHT as usize);
}

const SHORT: u64 = SHORT_LEVELS as u64;
const SHORT_SHIFT: usize = SHORT_LEVELS as usize;
const TOP: u64 = TOP_LEVEL as u64;
/// The words of `encc_crowd` at the top level, below a borrow.
const CROWD_BITS: usize = WEIGHT_BITS + TOP_LEVEL as usize + 1;

new_block! {
    /// The flows, the level and the equal share of `weir_model::switch::encc::Gauge`. It never stalls.
    ///
    /// A flow that an input finds at the end of a period reaches the count four cycles later, so the count is closed
    /// that much later too. `level` changes six cycles after the period's last, and the share follows the count by
    /// four.
    pub(super) struct FlowCounter(ports: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// This port's registers.
        pub settings: Signal<In, PortRegisters>,
        /// The steps in which loads are measured.
        pub steps: Signal<In, Steps>,
        /// The new flow that each input has found, in class 0.
        pub finds: Vec<Signal<In, Transfer>> = several(ports),
        /// The steps since the period began.
        pub elapsed: Signal<Out, Elapsed>,
        /// The period began in this cycle.
        pub begins: Signal<Out, bool>,
        /// The link's rate over the flows.
        pub equal_share: Signal<Out, Rate>,
        /// The level.
        pub level: Signal<Out, Bits<4>>,
        /// How many times the period is doubled.
        pub doublings: Signal<Out, Bits<3>>,
        found: TransferSum = TransferSum::build(ports),
        steps_done: DFF<Elapsed>,
        /// Bit n says that a period ended n + 1 cycles ago.
        ended: DFF<Bits<5>>,
        counting: DFF<Flows>,
        counted: DFF<Flows>,
        weighing: DFF<Weight>,
        weighed: DFF<Weight>,
        crowd_words: DFF<Weight>,
        reached: DFF<Bits<4>>,
        doubled: DFF<Bits<3>>,
        crowd: DFF<Bits<CROWD_BITS>>,
        flows: DFF<Flows>,
        /// The reciprocal of each number of flows.
        reciprocals: SyncROM<Bits<18>, FLOWS_BITS> =
            (0..=u64::from(MOST_FLOWS)).map(|flows| bits(0x3_ffff / flows.max(1))).into(),
        reciprocal: DFF<Bits<18>>,
        share: Multiplier<RATE_BITS, 18, { RATE_BITS + 18 }>,
        weight: Signal<Local, Bits<{ WEIGHT_BITS + 1 }>>,
        /// `weighed`, in the units of `crowd`.
        scaled: Signal<Local, Bits<CROWD_BITS>>,
        sum: Signal<Local, Bits<{ FLOWS_BITS + 1 }>>,
    }
}

#[kernel]
impl Logic for FlowCounter {
    fn update(&mut self) {
        dff_setup!(self, clock, steps_done, ended, counting, counted, reached, doubled, crowd, flows, reciprocal);
        dff_setup!(self, clock, weighing, weighed, crowd_words);
        clock!(self, clock, found, reciprocals, share);
        let steps = self.steps.val();
        let counted = self.counted.q.val();
        let level = self.reached.q.val();
        let doublings = self.doubled.q.val();

        self.level.next = level;
        self.doublings.next = doublings;
        self.elapsed.next = self.steps_done.q.val();
        self.begins.next = self.ended.q.val().get_bit(0);
        self.equal_share.next = self.share.product.val().get_bits::<RATE_BITS>(18);

        self.ended.d.next = self.ended.q.val() << 1;
        if steps.ends {
            self.steps_done.d.next = self.steps_done.q.val() + 1;
            if (self.steps_done.q.val() | (bits::<ELAPSED_BITS>(0x3f8) << doublings)).all() {
                self.steps_done.d.next = 0.into();
                self.ended.d.next = 1.into();
            }
        }

        self.found.reset.next = steps.off;
        self.found.port.next = self.number.val();
        self.found.class.next = 0.into();
        for i in 0..self.finds.len() {
            self.found.transfers[i].next = self.finds[i].val();
        }
        self.sum.next = bit_cast::<{ FLOWS_BITS + 1 }, _>(self.counting.q.val())
            + bit_cast::<{ FLOWS_BITS + 1 }, _>(self.found.total.val().count);
        if self.sum.val().get_bit(FLOWS_BITS) {
            self.sum.next = MOST_FLOWS.to_bits();
        }
        self.counting.d.next = bit_cast::<FLOWS_BITS, _>(self.sum.val());
        self.weight.next = bit_cast::<{ WEIGHT_BITS + 1 }, _>(self.weighing.q.val())
            + bit_cast::<{ WEIGHT_BITS + 1 }, _>(self.found.total.val().bytes);
        if self.weight.val().get_bit(WEIGHT_BITS) {
            self.weight.next = MOST_WEIGHT.to_bits();
        }
        self.weighing.d.next = bit_cast::<WEIGHT_BITS, _>(self.weight.val());
        if self.ended.q.val().get_bit(3) {
            self.weighed.d.next = bit_cast::<WEIGHT_BITS, _>(self.weight.val());
            self.weighing.d.next = 0.into();
            self.counted.d.next = bit_cast::<FLOWS_BITS, _>(self.sum.val());
            self.counting.d.next = 0.into();
        }

        let crowd = self.crowd.q.val();
        self.scaled.next = placed_at::<CROWD_BITS>(self.weighed.q.val(), SHORT_SHIFT);
        self.crowd_words.d.next =
            bit_cast::<WEIGHT_BITS, _>(self.settings.val().encc_crowd) << self.settings.val().encc_crowd_shift;
        self.crowd.d.next = bit_cast::<CROWD_BITS, _>(self.crowd_words.q.val()) << level;
        if self.ended.q.val().get_bit(4) {
            if (crowd - self.scaled.val()).get_bit(CROWD_BITS - 1) {
                if level != TOP {
                    self.reached.d.next = level + 1;
                    if level == SHORT || doublings.any() {
                        self.doubled.d.next = doublings + 1;
                    }
                }
            } else if level.any() && ((self.scaled.val() << 2) - crowd).get_bit(CROWD_BITS - 1) {
                self.reached.d.next = level - 1;
                if doublings.any() {
                    self.doubled.d.next = doublings - 1;
                }
            }
        }

        self.flows.d.next = self.counting.q.val();
        if (bit_cast::<{ FLOWS_BITS + 1 }, _>(self.counting.q.val()) - bit_cast::<{ FLOWS_BITS + 1 }, _>(counted))
            .get_bit(FLOWS_BITS)
        {
            self.flows.d.next = counted;
        }
        self.reciprocals.address.next = self.flows.q.val();
        self.reciprocal.d.next = self.reciprocals.data.val();
        self.share.a.next = self.settings.val().encc_rate;
        self.share.b.next = self.reciprocal.q.val();

        if steps.off {
            self.steps_done.d.next = 0.into();
            self.ended.d.next = 0.into();
            self.counting.d.next = 0.into();
            self.counted.d.next = 0.into();
            self.weighing.d.next = 0.into();
            self.reached.d.next = 0.into();
            self.doubled.d.next = 0.into();
        }
    }
}
