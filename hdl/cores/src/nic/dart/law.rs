//! What a count does to its sender's rate. The twin of `weir_model::nic::dart::allowed`.

use crate::common::prelude::*;
use crate::common::{Delay, new_block};

new_block! {
    /// A QP's rate is the share that it was told last, between 1 Mb/s and its ceiling.
    ///
    /// `rate` follows `share` by 13 cycles, in which the QP is looked up, and `ceiling` without a clock.
    pub(in crate::nic) struct DartLaw() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// What a count says.
        pub share: Signal<In, Rate>,
        /// Its QP's highest rate.
        pub ceiling: Signal<In, Rate>,
        /// The QP's new rate.
        pub rate: Signal<Out, Rate>,
        shares: Delay<Rate> = Delay::build(12),
        offer: DFF<Rate>,
    }
}

#[kernel]
impl Logic for DartLaw {
    fn update(&mut self) {
        dff_setup!(self, clock, offer);
        clock!(self, clock, shares);
        self.shares.reset.next = false;
        self.shares.early.next = self.share.val();
        self.offer.d.next = self.shares.late.val();
        if !self.shares.late.val().get_bits::<CEILING_BITS>(RATE_FRACTION).any() {
            self.offer.d.next = LEAST_RATE.into();
        }
        self.rate.next = self.ceiling.val();
        if self.offer.q.val() < self.ceiling.val() {
            self.rate.next = self.offer.q.val();
        }
    }
}
