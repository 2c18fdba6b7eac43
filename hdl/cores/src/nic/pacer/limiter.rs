//! A rate from the law beside DCQCN to a pace and a window. The window's twin is `weir_model::nic::PacedRate::window`.

use super::PacerEvent;
use super::reciprocal::{Reciprocal, Update};
use crate::common::{WideMultiplier, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// The most that a QP may send, whatever DCQCN allows. Its window is a round trip at that rate.
    pub(in crate::nic) struct Limit {
        valid: bool,
        qp: Bits<16>,
        rate: Bits<24>,
        /// In 1/16 us.
        round_trip: Bits<14>,
        /// DCQCN is being restarted, so its rate holds no longer.
        lifts_dcqcn: bool,
    }
}

new_block! {
    /// A `limit` is `announced` after four cycles, in which turns make way for it. Its `window` follows that by three
    /// and its `pace` by four, which is when the ledger and the meter get to it. It never stalls.
    pub(super) struct Limiter() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub limit: Signal<In, Limit>,
        /// Bit k: one is `announced` k + 1 cycles from now.
        pub claims: Signal<Out, Bits<4>>,
        pub announced: Signal<Out, Limit>,
        pub window: Signal<Out, Bits<24>>,
        pub pace: Signal<Out, Update>,
        reciprocal: Reciprocal = Reciprocal::build(),
        in_flight: WideMultiplier,
        coming: [DFF<Limit>; 3],
        taken: DFF<Limit>,
        bounded: DFF<Bits<24>>,
        earlier: Signal<Local, Limit>,
    }
}

impl Logic for Limiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taken, bounded);
        clock!(self, clock, reciprocal, in_flight);
        self.announced.next = self.taken.q.val();
        self.window.next = self.bounded.q.val();
        self.pace.next = self.reciprocal.update.val();
        self.earlier.next = self.limit.val();
        self.claims.next = 0.into();
        for i in 0..3 {
            self.claims.next = (self.claims.val() << 1).replace_bit(0, self.earlier.val().valid);
            self.coming[i].clock.next = self.clock.val();
            self.coming[i].d.next = self.earlier.val();
            self.earlier.next = self.coming[i].q.val();
        }
        self.claims.next = (self.claims.val() << 1).replace_bit(0, self.earlier.val().valid);
        self.taken.d.next = self.earlier.val();

        self.reciprocal.reset.next = self.reset.val();
        self.reciprocal.new_rate.next.valid = self.taken.q.val().valid;
        self.reciprocal.new_rate.next.qp = self.taken.q.val().qp;
        self.reciprocal.new_rate.next.event = PacerEvent::Rate;
        self.reciprocal.new_rate.next.rate = self.taken.q.val().rate;

        self.in_flight.a.next = self.taken.q.val().rate;
        self.in_flight.b.next = bit_cast::<16, 14>(self.taken.q.val().round_trip);
        self.bounded.d.next = self.in_flight.product.val().get_bits::<24>(11) | 1;
        if self.in_flight.product.val().get_bits::<3>(35).any() {
            self.bounded.d.next = 0xff_ffff.into();
        }
    }
}
