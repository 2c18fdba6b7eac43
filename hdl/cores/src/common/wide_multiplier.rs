//! A product too wide for one 18-bit multiplier.

use super::Multiplier;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// An unsigned product, two cycles after its factors. Tools would add its two halves in the multipliers' own cycle.
#[derive(Module, Default)]
pub(crate) struct WideMultiplier {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Bits<24>>,
    pub b: Signal<In, Bits<16>>,
    pub product: Signal<Out, Bits<40>>,
    low: Multiplier<17, 16, 33>,
    high: Multiplier<7, 16, 23>,
    sum: DFF<Bits<40>>,
}

impl Logic for WideMultiplier {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sum);
        clock!(self, clock, low, high);
        self.product.next = self.sum.q.val();
        self.low.a.next = self.a.val().get_bits::<17>(0);
        self.low.b.next = self.b.val();
        self.high.a.next = self.a.val().get_bits::<7>(17);
        self.high.b.next = self.b.val();
        self.sum.d.next = (bit_cast::<40, 23>(
            self.high.product.val() + bit_cast::<23, 16>(self.low.product.val().get_bits::<16>(17)),
        ) << 17)
            | bit_cast::<40, 17>(self.low.product.val().get_bits::<17>(0));
    }
}
