//! An output's flows, and the period over which it measures.

use super::{Reading, Steps};
use crate::common::{Multiplier, new_block, several};
use crate::switch::records::Transfer;
use crate::switch::registers::PortRegisters;
use crate::switch::tally::Tally;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::encc::MOST_FLOWS;

new_block! {
    /// The flows, the level and the share of `weir_model::switch::encc::Gauge`. It never stalls.
    ///
    /// A flow that an input finds at the end of a period reaches the count four cycles later, so the count is closed
    /// that much later too. `level` changes six cycles after the period's last, and the share follows the count by
    /// four.
    pub(super) struct Census(ports: usize) {
        pub clock: Signal<In, Clock>,
        pub number: Signal<In, Bits<5>>,
        pub settings: Signal<In, PortRegisters>,
        pub steps: Signal<In, Steps>,
        /// The new flow that each input has found, in class 0.
        pub finds: Vec<Signal<In, Transfer>> = several(ports),
        pub reading: Signal<Out, Reading>,
        pub level: Signal<Out, Bits<3>>,
        found: Tally = Tally::build(ports),
        elapsed: DFF<Bits<10>>,
        /// Bit n says that a period ended n + 1 cycles ago.
        ended: DFF<Bits<5>>,
        counting: DFF<Bits<12>>,
        counted: DFF<Bits<12>>,
        doublings: DFF<Bits<3>>,
        crowd: DFF<Bits<20>>,
        flows: DFF<Bits<12>>,
        reciprocals: SyncROM<Bits<18>, 12> =
            (0..=u64::from(MOST_FLOWS)).map(|flows| bits(0x3_ffff / flows.max(1))).into(),
        reciprocal: DFF<Bits<18>>,
        share: Multiplier<24, 18, 42>,
        sum: Signal<Local, Bits<13>>,
    }
}

impl Logic for Census {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, elapsed, ended, counting, counted, doublings, crowd, flows, reciprocal);
        clock!(self, clock, found, reciprocals, share);
        self.level.next = self.doublings.q.val();
        self.reading.next.elapsed = self.elapsed.q.val();
        self.reading.next.share = self.share.product.val().get_bits::<24>(18);

        self.ended.d.next = self.ended.q.val() << 1;
        if self.steps.val().ends {
            self.elapsed.d.next = self.elapsed.q.val() + 1;
            if (self.elapsed.q.val() | (bits::<10>(0x3f8) << self.level.val())).all() {
                self.elapsed.d.next = 0.into();
                self.ended.d.next = 1.into();
            }
        }

        self.found.reset.next = self.steps.val().off;
        self.found.port.next = self.number.val();
        self.found.class.next = 0.into();
        for i in 0..self.finds.len() {
            self.found.transfers[i].next = self.finds[i].val();
        }
        self.sum.next = bit_cast::<13, 12>(self.counting.q.val()) + bit_cast::<13, 6>(self.found.total.val().count);
        if self.sum.val().get_bit(12) {
            self.sum.next = 0xfff.into();
        }
        self.counting.d.next = bit_cast::<12, 13>(self.sum.val());
        if self.ended.q.val().get_bit(3) {
            self.counted.d.next = bit_cast::<12, 13>(self.sum.val());
            self.counting.d.next = 0.into();
        }

        self.crowd.d.next = bit_cast::<20, 12>(self.settings.val().encc_crowd) << self.level.val();
        if self.ended.q.val().get_bit(4) {
            if (self.crowd.q.val() - bit_cast::<20, 12>(self.counted.q.val())).get_bit(19) {
                if !self.level.val().all() {
                    self.doublings.d.next = self.level.val() + 1;
                }
            } else if self.level.val().any()
                && ((bit_cast::<20, 12>(self.counted.q.val()) << 2) - self.crowd.q.val()).get_bit(19)
            {
                self.doublings.d.next = self.level.val() - 1;
            }
        }

        self.flows.d.next = self.counting.q.val();
        if (bit_cast::<13, 12>(self.counting.q.val()) - bit_cast::<13, 12>(self.counted.q.val())).get_bit(12) {
            self.flows.d.next = self.counted.q.val();
        }
        self.reciprocals.address.next = self.flows.q.val();
        self.reciprocal.d.next = self.reciprocals.data.val();
        self.share.a.next = self.settings.val().encc_rate;
        self.share.b.next = self.reciprocal.q.val();

        if self.steps.val().off {
            self.elapsed.d.next = 0.into();
            self.ended.d.next = 0.into();
            self.counting.d.next = 0.into();
            self.counted.d.next = 0.into();
            self.doublings.d.next = 0.into();
        }
    }
}
