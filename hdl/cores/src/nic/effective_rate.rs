//! The rate that a QP is paced at, for software. The pacer itself keeps only reciprocals.

use super::reaction::LawCommit;
use super::shell::LimitsCommit;
use crate::common::prelude::*;
use crate::common::{Optional, Ram, new_block, record};

record! {
    struct Limit {
        valid: bool,
        rate: Rate,
    }
}

new_block! {
    /// Keeps the last rate that each law gave each QP, and shows the lower of those of `watch_qp`, or 0 if it is
    /// closed.
    ///
    /// `rate` follows a commit by four cycles. A load gives a QP both rates before it `is_open`, so nothing is cleared.
    pub(super) struct EffectiveRate(qps: usize, has_limits: bool) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// What the reaction point did.
        pub law: Signal<In, LawCommit>,
        /// What became of a QP's limit.
        pub limits: Signal<In, LimitsCommit>,
        /// The QP that software watches.
        pub watch_qp: Signal<In, StoredQp>,
        /// That QP is open.
        pub is_open: Signal<In, bool>,
        /// What it is paced at.
        pub rate: Signal<Out, Rate>,
        law_rates: Ram<Rate, QP_BITS> = Ram::new(qps),
        limit_rates: Optional<Ram<Limit, QP_BITS>> = Optional::new(has_limits, Ram::new(qps)),
        law_rate: DFF<Rate>,
        limit: DFF<Limit>,
        lower: DFF<Rate>,
    }
}

#[kernel]
impl Logic for EffectiveRate {
    fn update(&mut self) {
        dff_setup!(self, clock, law_rate, limit, lower);
        clock!(self, clock, law_rates, limit_rates);
        let law = self.law.val();
        let limits = self.limits.val();
        let limit = self.limit.q.val();

        self.rate.next = self.lower.q.val();

        self.law_rates.write.next = law.update;
        self.law_rates.write_address.next = law.qp;
        self.law_rates.write_data.next = law.rate;
        self.law_rates.read.next = true;
        self.law_rates.read_address.next = bit_cast::<QP_BITS, _>(self.watch_qp.val());
        self.law_rate.d.next = self.law_rates.read_data.val();

        self.limit_rates.write.next = limits.update || limits.loads;
        self.limit_rates.write_address.next = limits.qp;
        self.limit_rates.write_data.next.valid = limits.update;
        self.limit_rates.write_data.next.rate = limits.rate;
        self.limit_rates.read.next = true;
        self.limit_rates.read_address.next = bit_cast::<QP_BITS, _>(self.watch_qp.val());
        self.limit.d.next = self.limit_rates.read_data.val();

        self.lower.d.next = self.law_rate.q.val();
        if limit.valid && limit.rate < self.law_rate.q.val() {
            self.lower.d.next = limit.rate;
        }
        if !self.is_open.val() {
            self.lower.d.next = 0.into();
        }
    }
}
