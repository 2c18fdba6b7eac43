//! A rate from the law beside DCQCN to a pace and a window. The window's twin is `weir_model::nic::PacedRate::window`.

use super::PacerEvent;
use super::reciprocal::{Reciprocal, Update};
use crate::common::prelude::*;
use crate::common::{WideMultiplier, new_block};
use crate::nic::Limit;

/// A rate times a round trip, without this many bits, is bytes.
const WINDOW_SHIFT: usize = RATE_FRACTION + TICK_FRACTION + 3;
/// What of that product exceeds every window.
const EXCESS_BITS: usize = RATE_BITS + ROUND_TRIP_BITS - WINDOW_SHIFT - WINDOW_BITS;

new_block! {
    /// A `limit` is `announced` after four cycles, in which turns make way for it. Its `window` follows that by three
    /// and its `pace` by four, which is when the ledger and the meter get to it. It never stalls.
    pub(super) struct Limiter() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A QP's new limit.
        pub limit: Signal<In, Limit>,
        /// Bit k: one is `announced` k + 1 cycles from now.
        pub claims: Signal<Out, Bits<4>>,
        /// The same, when the intake is to take it.
        pub announced: Signal<Out, Limit>,
        /// Its window: a round trip at its rate.
        pub window: Signal<Out, Window>,
        /// Its pace.
        pub pace: Signal<Out, Update>,
        reciprocal: Reciprocal = Reciprocal::build(),
        in_flight: WideMultiplier,
        coming: [DFF<Limit>; 3],
        taken: DFF<Limit>,
        bounded: DFF<Window>,
        earlier: Signal<Local, Limit>,
    }
}

#[kernel]
impl Logic for Limiter {
    fn update(&mut self) {
        dff_setup!(self, clock, taken, bounded);
        clock!(self, clock, reciprocal, in_flight);
        let taken = self.taken.q.val();

        self.announced.next = taken;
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
        self.reciprocal.new_rate.next.valid = taken.valid;
        self.reciprocal.new_rate.next.qp = taken.qp;
        self.reciprocal.new_rate.next.event = PacerEvent::Rate;
        self.reciprocal.new_rate.next.rate = taken.rate;

        self.in_flight.a.next = taken.rate;
        self.in_flight.b.next = bit_cast::<16, _>(taken.round_trip);
        self.bounded.d.next = self.in_flight.product.val().get_bits::<WINDOW_BITS>(WINDOW_SHIFT) | 1;
        if self.in_flight.product.val().get_bits::<EXCESS_BITS>(WINDOW_SHIFT + WINDOW_BITS).any() {
            self.bounded.d.next = !bits::<WINDOW_BITS>(0);
        }
    }
}
