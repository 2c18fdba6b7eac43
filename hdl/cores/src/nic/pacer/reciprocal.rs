//! A rate to its pace. The twin of `weir_model::nic::pacer::Pace::of`.

use super::PacerEvent;
use crate::common::prelude::*;
use crate::common::{new_block, record};

/// The bits below a rate's leading one that are looked up.
const TOP_BITS: usize = 10;

/// A rate without a bit from this one up has the longest shift.
const LOWEST_TOP: usize = RATE_FRACTION + 1;

record! {
    pub(super) struct NewRate {
        valid: bool,
        qp: Qp,
        event: PacerEvent,
        rate: Rate,
    }

    /// A QP's new pace: a gap is bytes x `mantissa` x 2^(`shift` - 14).
    pub(super) struct Update {
        valid: bool,
        qp: Qp,
        event: PacerEvent,
        mantissa: Mantissa,
        shift: Shift,
    }
}

new_block! {
    /// Normalises a rate and looks its top ten bits up. `update` follows `new_rate` by four cycles; it never stalls.
    pub(super) struct Reciprocal() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A QP's new rate.
        pub new_rate: Signal<In, NewRate>,
        /// Its pace.
        pub update: Signal<Out, Update>,
        /// The reciprocal of a rate's top bits.
        mantissas: SyncROM<Mantissa, TOP_BITS> =
            (1025..=2048).map(|top: u64| bits((1 << 26) / top)).into(),
        measured: DFF<Update>,
        normalised: DFF<Update>,
        looking: DFF<Update>,
        found: DFF<Update>,
        rate: DFF<Rate>,
        top_bits: DFF<Bits<TOP_BITS>>,
    }
}

#[kernel]
impl Logic for Reciprocal {
    fn update(&mut self) {
        dff_setup!(self, clock, measured, normalised, looking, found, rate, top_bits);
        clock!(self, clock, mantissas);
        let new_rate = self.new_rate.val();

        self.update.next = self.found.q.val();

        self.measured.d.next.valid = new_rate.valid;
        if new_rate.valid {
            self.measured.d.next.qp = new_rate.qp;
            self.measured.d.next.event = new_rate.event;
            self.measured.d.next.shift = (CEILING_BITS - 1).to_bits();
            for i in LOWEST_TOP..RATE_BITS {
                if new_rate.rate.get_bit(i) {
                    self.measured.d.next.shift = (RATE_BITS - 1 - i).to_bits();
                }
            }
            self.rate.d.next = new_rate.rate;
            if !new_rate.rate.get_bits::<CEILING_BITS>(RATE_FRACTION).any() {
                self.rate.d.next = LEAST_RATE.into();
            }
        }

        self.normalised.d.next = self.measured.q.val();
        if self.measured.q.val().valid {
            self.top_bits.d.next =
                (self.rate.q.val() << self.measured.q.val().shift).get_bits::<TOP_BITS>(RATE_BITS - 1 - TOP_BITS);
        }
        self.mantissas.address.next = self.top_bits.q.val();
        self.looking.d.next = self.normalised.q.val();
        self.found.d.next = self.looking.q.val();
        self.found.d.next.mantissa = self.mantissas.data.val();

        if self.reset.val() {
            self.measured.d.next.valid = false;
            self.normalised.d.next.valid = false;
            self.looking.d.next.valid = false;
            self.found.d.next.valid = false;
        }
    }
}
