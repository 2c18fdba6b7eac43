//! A limit's way into the pacer.

use super::PacerEvent;
use super::reciprocal::{Reciprocal, Update};
use crate::common::prelude::*;
use crate::common::{Delay, new_block};
use crate::nic::Limit;
use weir_law::hardware::{PACE_LEAD, Paced};

new_block! {
    /// A `limit` is `announced` after four cycles, in which turns make way for it, and `paced` comes then. Its `window`
    /// follows that by three and its `pace` by four, which is when the ledger and the meter get to it. It never stalls.
    pub(super) struct Limiter() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A QP is about to get a new limit.
        pub limit: Signal<In, Limit>,
        /// That limit.
        pub paced: Signal<In, Paced>,
        /// Bit k: one is `announced` k + 1 cycles from now.
        pub claims: Signal<Out, Bits<PACE_LEAD>>,
        /// The same, when the intake is to take it.
        pub announced: Signal<Out, Limit>,
        /// Its window.
        pub window: Signal<Out, Window>,
        /// Its pace.
        pub pace: Signal<Out, Update>,
        reciprocal: Reciprocal = Reciprocal::build(),
        coming: [DFF<Limit>; PACE_LEAD],
        taken_window: DFF<Window>,
        windows: Delay<Window> = Delay::build(2),
    }
}

#[kernel]
impl Logic for Limiter {
    fn update(&mut self) {
        dff_setup!(self, clock, taken_window);
        clock!(self, clock, reciprocal, windows);

        self.announced.next = self.limit.val();
        self.claims.next = 0.into();
        for i in 0..PACE_LEAD {
            self.claims.next = (self.claims.val() << 1).replace_bit(0, self.announced.val().valid);
            self.coming[i].clock.next = self.clock.val();
            self.coming[i].d.next = self.announced.val();
            self.announced.next = self.coming[i].q.val();
        }

        self.reciprocal.reset.next = self.reset.val();
        self.reciprocal.new_rate.next.valid = self.announced.val().valid;
        self.reciprocal.new_rate.next.qp = self.announced.val().qp;
        self.reciprocal.new_rate.next.event = PacerEvent::Rate;
        self.reciprocal.new_rate.next.rate = self.paced.val().rate;
        self.pace.next = self.reciprocal.update.val();

        if self.announced.val().valid {
            self.taken_window.d.next = self.paced.val().window;
        }
        self.windows.reset.next = false;
        self.windows.early.next = self.taken_window.q.val();
        self.window.next = self.windows.late.val();
    }
}
