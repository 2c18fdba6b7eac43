//! Long division, a bit in each cycle.

use crate::common::prelude::*;

/// Divides `high` and `low`, as one number, by `divisor`. A quotient that does not fit is all ones.
///
/// It takes them with `start`. `quotient` is ready after a `step` for each of its bits, and stays until the next.
#[derive(Module, Default)]
pub(super) struct Divider {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Begins a division.
    pub start: Signal<In, bool>,
    /// The dividend's upper bits.
    pub high: Signal<In, Bytes>,
    /// Its lower bits.
    pub low: Signal<In, Share>,
    /// What it is divided by.
    pub divisor: Signal<In, Bytes>,
    /// Works out the next bit.
    pub step: Signal<In, bool>,
    /// The result, rounded down.
    pub quotient: Signal<Out, Share>,
    subtrahend: DFF<Bytes>,
    overflows: DFF<bool>,
    remainder: DFF<Bytes>,
    /// The dividend leaves it at the top as the quotient enters at the bottom.
    digits: DFF<Share>,
    brought_down: Signal<Local, Bits<{ BYTES_BITS + 2 }>>,
    difference: Signal<Local, Bits<{ BYTES_BITS + 2 }>>,
}

#[kernel]
impl Logic for Divider {
    fn update(&mut self) {
        dff_setup!(self, clock, subtrahend, overflows, remainder, digits);
        let digits = self.digits.q.val();

        self.quotient.next = digits;
        self.brought_down.next =
            placed_at::<{ BYTES_BITS + 2 }>(self.remainder.q.val(), 1).replace_bit(0, digits.get_bit(SHARE_BITS - 1));
        self.difference.next = self.brought_down.val() - bit_cast::<{ BYTES_BITS + 2 }, _>(self.subtrahend.q.val());
        if self.start.val() {
            self.subtrahend.d.next = self.divisor.val();
            self.overflows.d.next = self.high.val() >= self.divisor.val();
            self.remainder.d.next = self.high.val();
            self.digits.d.next = self.low.val();
        } else if self.step.val() {
            self.digits.d.next =
                (digits << 1).replace_bit(0, self.overflows.q.val() || !self.difference.val().get_bit(BYTES_BITS + 1));
            self.remainder.d.next = bit_cast::<BYTES_BITS, _>(self.difference.val());
            if self.difference.val().get_bit(BYTES_BITS + 1) {
                self.remainder.d.next = bit_cast::<BYTES_BITS, _>(self.brought_down.val());
            }
        }
    }
}
