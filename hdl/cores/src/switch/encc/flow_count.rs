//! An output's flows, and the period over which it measures.

use super::{ELAPSED_BITS, Elapsed, Reading, Steps};
use crate::common::prelude::*;
use crate::common::{Multiplier, new_block, several};
use crate::switch::records::Transfer;
use crate::switch::registers::PortRegisters;
use crate::switch::transfer_sum::TransferSum;
use weir_model::switch::encc::MOST_FLOWS;

quantities! {
    /// A number of flows, which stops growing at the most.
    Flows: FLOWS_BITS = clog2(MOST_FLOWS as usize);
}

new_block! {
    /// The flows, the level and the share of `weir_model::switch::encc::Gauge`. It never stalls.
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
        /// What this output tells all inputs of its flows.
        pub reading: Signal<Out, Reading>,
        /// How many times the period is doubled.
        pub level: Signal<Out, Bits<3>>,
        found: TransferSum = TransferSum::build(ports),
        elapsed: DFF<Elapsed>,
        /// Bit n says that a period ended n + 1 cycles ago.
        ended: DFF<Bits<5>>,
        counting: DFF<Flows>,
        counted: DFF<Flows>,
        doublings: DFF<Bits<3>>,
        crowd: DFF<Bits<{ FLOWS_BITS + 8 }>>,
        flows: DFF<Flows>,
        /// The reciprocal of each number of flows.
        reciprocals: SyncROM<Bits<18>, FLOWS_BITS> =
            (0..=u64::from(MOST_FLOWS)).map(|flows| bits(0x3_ffff / flows.max(1))).into(),
        reciprocal: DFF<Bits<18>>,
        share: Multiplier<RATE_BITS, 18, { RATE_BITS + 18 }>,
        sum: Signal<Local, Bits<{ FLOWS_BITS + 1 }>>,
    }
}

#[kernel]
impl Logic for FlowCounter {
    fn update(&mut self) {
        dff_setup!(self, clock, elapsed, ended, counting, counted, doublings, crowd, flows, reciprocal);
        clock!(self, clock, found, reciprocals, share);
        let steps = self.steps.val();
        let counted = self.counted.q.val();

        self.level.next = self.doublings.q.val();
        self.reading.next.elapsed = self.elapsed.q.val();
        self.reading.next.share = self.share.product.val().get_bits::<RATE_BITS>(18);

        self.ended.d.next = self.ended.q.val() << 1;
        if steps.ends {
            self.elapsed.d.next = self.elapsed.q.val() + 1;
            if (self.elapsed.q.val() | (bits::<ELAPSED_BITS>(0x3f8) << self.level.val())).all() {
                self.elapsed.d.next = 0.into();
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
        if self.ended.q.val().get_bit(3) {
            self.counted.d.next = bit_cast::<FLOWS_BITS, _>(self.sum.val());
            self.counting.d.next = 0.into();
        }

        self.crowd.d.next = bit_cast::<{ FLOWS_BITS + 8 }, _>(self.settings.val().encc_crowd) << self.level.val();
        if self.ended.q.val().get_bit(4) {
            if (self.crowd.q.val() - bit_cast::<{ FLOWS_BITS + 8 }, _>(counted)).get_bit(FLOWS_BITS + 7) {
                if !self.level.val().all() {
                    self.doublings.d.next = self.level.val() + 1;
                }
            } else if self.level.val().any()
                && ((bit_cast::<{ FLOWS_BITS + 8 }, _>(counted) << 2) - self.crowd.q.val()).get_bit(FLOWS_BITS + 7)
            {
                self.doublings.d.next = self.level.val() - 1;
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
            self.elapsed.d.next = 0.into();
            self.ended.d.next = 0.into();
            self.counting.d.next = 0.into();
            self.counted.d.next = 0.into();
            self.doublings.d.next = 0.into();
        }
    }
}
