//! A rate from the law beside DCQCN to a pace and a window. The window's twin is `weir_model::nic::PacedRate::window`.

use super::PacerEvent;
use super::reciprocal::Reciprocal;
use crate::common::{Multiplier, new_block, record};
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

    pub(super) struct PacedLimit {
        valid: bool,
        qp: Bits<16>,
        mantissa: Bits<16>,
        shift: Bits<5>,
        window: Bits<24>,
        lifts_dcqcn: bool,
    }
}

new_block! {
    /// `paced` follows `limit` by four cycles. It never stalls.
    pub(super) struct Limiter() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub limit: Signal<In, Limit>,
        pub paced: Signal<Out, PacedLimit>,
        /// Bit k: `paced` is valid k cycles from now.
        pub claims: Signal<Out, Bits<4>>,
        reciprocal: Reciprocal = Reciprocal::build(),
        in_flight: Multiplier<24, 14, 38>,
        coming: DFF<Bits<4>>,
        lifting: DFF<Bits<4>>,
        windows: [DFF<Bits<24>>; 3],
    }
}

impl Logic for Limiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, coming, lifting);
        clock!(self, clock, reciprocal, in_flight);
        self.claims.next = self.coming.q.val();
        self.paced.next.valid = self.reciprocal.update.val().valid;
        self.paced.next.qp = self.reciprocal.update.val().qp;
        self.paced.next.mantissa = self.reciprocal.update.val().mantissa;
        self.paced.next.shift = self.reciprocal.update.val().shift;
        self.paced.next.window = self.windows[2].q.val();
        self.paced.next.lifts_dcqcn = self.lifting.q.val().get_bit(0);

        self.reciprocal.new_rate.next.valid = self.limit.val().valid;
        self.reciprocal.new_rate.next.qp = self.limit.val().qp;
        self.reciprocal.new_rate.next.event = PacerEvent::Rate;
        self.reciprocal.new_rate.next.rate = self.limit.val().rate;
        self.reciprocal.reset.next = self.reset.val();
        self.coming.d.next = (self.coming.q.val() >> 1).replace_bit(3, self.limit.val().valid);
        self.lifting.d.next = (self.lifting.q.val() >> 1).replace_bit(3, self.limit.val().lifts_dcqcn);

        self.in_flight.a.next = self.limit.val().rate;
        self.in_flight.b.next = self.limit.val().round_trip;
        for i in 0..3 {
            self.windows[i].clock.next = self.clock.val();
        }
        self.windows[0].d.next = self.in_flight.product.val().get_bits::<24>(11) | 1;
        if self.in_flight.product.val().get_bits::<3>(35).any() {
            self.windows[0].d.next = 0xff_ffff.into();
        }
        self.windows[1].d.next = self.windows[0].q.val();
        self.windows[2].d.next = self.windows[1].q.val();
    }
}
