//! A product too wide for one 18-bit multiplier.

use super::Multiplier;
use super::prelude::*;

/// What one multiplier takes of the rate, and the rest of it.
const LOW_BITS: usize = 17;
const HIGH_BITS: usize = RATE_BITS - LOW_BITS;

/// A rate times 16 bits, two cycles after its factors. Tools would add its two halves in the multipliers' own cycle.
#[derive(Module, Default)]
pub(crate) struct WideMultiplier {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// One factor.
    pub a: Signal<In, Rate>,
    /// The other factor.
    pub b: Signal<In, Bits<16>>,
    /// Their product.
    pub product: Signal<Out, Bits<{ RATE_BITS + 16 }>>,
    low: Multiplier<LOW_BITS, 16, { LOW_BITS + 16 }>,
    high: Multiplier<HIGH_BITS, 16, { HIGH_BITS + 16 }>,
    sum: DFF<Bits<{ RATE_BITS + 16 }>>,
}

#[kernel]
impl Logic for WideMultiplier {
    fn update(&mut self) {
        dff_setup!(self, clock, sum);
        clock!(self, clock, low, high);
        self.product.next = self.sum.q.val();
        self.low.a.next = self.a.val().get_bits::<LOW_BITS>(0);
        self.low.b.next = self.b.val();
        self.high.a.next = self.a.val().get_bits::<HIGH_BITS>(LOW_BITS);
        self.high.b.next = self.b.val();
        self.sum.d.next = placed_at::<{ RATE_BITS + 16 }>(
            self.high.product.val()
                + bit_cast::<{ HIGH_BITS + 16 }, _>(self.low.product.val().get_bits::<16>(LOW_BITS)),
            LOW_BITS,
        ) | bit_cast::<{ RATE_BITS + 16 }, _>(self.low.product.val().get_bits::<LOW_BITS>(0));
    }
}
