//! A rate to its pace. The twin of `weir_model::nic::pacer::Pace::of`.

use super::PacerEvent;
use crate::common::{new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    pub(super) struct NewRate {
        valid: bool,
        qp: Bits<16>,
        event: PacerEvent,
        rate: Bits<24>,
    }

    /// A QP's new pace: a gap is bytes x `mantissa` x 2^(`shift` - 14).
    pub(super) struct Update {
        valid: bool,
        qp: Bits<16>,
        event: PacerEvent,
        mantissa: Bits<16>,
        shift: Bits<5>,
    }
}

new_block! {
    /// Normalises a rate and looks its top ten bits up. `update` follows `new_rate` by four cycles; it never stalls.
    pub(super) struct Reciprocal() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub new_rate: Signal<In, NewRate>,
        pub update: Signal<Out, Update>,
        mantissas: SyncROM<Bits<16>, 10> = (1025..=2048).map(|top: u64| bits((1 << 26) / top)).into(),
        measured: DFF<Update>,
        normalised: DFF<Update>,
        looking: DFF<Update>,
        found: DFF<Update>,
        rate: DFF<Bits<24>>,
        top_bits: DFF<Bits<10>>,
    }
}

impl Logic for Reciprocal {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, measured, normalised, looking, found, rate, top_bits);
        clock!(self, clock, mantissas);
        self.update.next = self.found.q.val();

        self.measured.d.next.valid = self.new_rate.val().valid;
        if self.new_rate.val().valid {
            self.measured.d.next.qp = self.new_rate.val().qp;
            self.measured.d.next.event = self.new_rate.val().event;
            self.measured.d.next.shift = 19.into();
            for i in 5..24 {
                if self.new_rate.val().rate.get_bit(i) {
                    self.measured.d.next.shift = (23 - i).to_bits();
                }
            }
            self.rate.d.next = self.new_rate.val().rate;
            if (self.new_rate.val().rate & 0xff_fff0) == 0 {
                self.rate.d.next = 16.into();
            }
        }

        self.normalised.d.next = self.measured.q.val();
        if self.measured.q.val().valid {
            self.top_bits.d.next = (self.rate.q.val() << self.measured.q.val().shift).get_bits::<10>(13);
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
