//! The rate that a QP is paced at, for software. The pacer itself keeps only reciprocals.

use super::limits::{LimitsCommit, LimitsEvent};
use super::reaction::LawCommit;
use crate::common::{Optional, Ram, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Limit {
        valid: bool,
        rate: Bits<24>,
    }
}

new_block! {
    /// Keeps the last rate that each law gave each QP, and shows the lower of those of `watch_qp`, or 0 if it is closed.
    ///
    /// `rate` follows a commit by four cycles. A load gives a QP both rates before it `is_open`, so nothing is cleared.
    pub(super) struct EffectiveRate(qps: usize, has_limits: bool) {
        pub clock: Signal<In, Clock>,
        pub law: Signal<In, LawCommit>,
        pub limits: Signal<In, LimitsCommit>,
        pub watch_qp: Signal<In, Bits<14>>,
        pub is_open: Signal<In, bool>,
        pub rate: Signal<Out, Bits<24>>,
        law_rates: Ram<Bits<24>, 16> = Ram::new(qps),
        limit_rates: Optional<Ram<Limit, 16>> = Optional::new(has_limits, Ram::new(qps)),
        law_rate: DFF<Bits<24>>,
        limit: DFF<Limit>,
        lower: DFF<Bits<24>>,
    }
}

impl Logic for EffectiveRate {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, law_rate, limit, lower);
        clock!(self, clock, law_rates, limit_rates);
        self.rate.next = self.lower.q.val();

        self.law_rates.write.next = self.law.val().update;
        self.law_rates.write_address.next = self.law.val().qp;
        self.law_rates.write_data.next = self.law.val().rate;
        self.law_rates.read.next = true;
        self.law_rates.read_address.next = bit_cast::<16, 14>(self.watch_qp.val());
        self.law_rate.d.next = self.law_rates.read_data.val();

        self.limit_rates.write.next =
            self.limits.val().update || (self.limits.val().valid && self.limits.val().event == LimitsEvent::Load);
        self.limit_rates.write_address.next = self.limits.val().qp;
        self.limit_rates.write_data.next.valid = self.limits.val().update;
        self.limit_rates.write_data.next.rate = self.limits.val().rate;
        self.limit_rates.read.next = true;
        self.limit_rates.read_address.next = bit_cast::<16, 14>(self.watch_qp.val());
        self.limit.d.next = self.limit_rates.read_data.val();

        self.lower.d.next = self.law_rate.q.val();
        if self.limit.q.val().valid && self.limit.q.val().rate < self.law_rate.q.val() {
            self.lower.d.next = self.limit.q.val().rate;
        }
        if !self.is_open.val() {
            self.lower.d.next = 0.into();
        }
    }
}
