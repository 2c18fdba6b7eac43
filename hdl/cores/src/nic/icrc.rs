//! The check of the ICRC of a received CNP, notice or count.

use crate::common::icrc::{Datagram, Parities, VARIANT, constant, effect, of};
use crate::common::{Beat, new_block};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Half of a datagram's bytes after its length and before its ICRC.
const HALF: usize = 26;

/// The bytes that the receiver compares with these values anyway, and that so need no parities.
fn checked_elsewhere() -> Datagram {
    let mut datagram = [0; 60];
    for (byte, value) in [(0, 0x45), (3, 60), (9, 17), (22, 0x12), (23, 0xb7)] {
        datagram[byte] = value;
    }
    datagram
}

/// The bits that the parities take of the half from byte `start`.
fn taken(start: usize) -> Constant<Bits<208>> {
    constant(|bit| !VARIANT.contains(&(start + bit / 8)) && checked_elsewhere()[start + bit / 8] == 0)
}

/// The parities of `N` bits of a half, from its byte `start`.
fn part<const N: usize>(start: usize) -> Parities<N> {
    Parities::new(|bit| effect(bit % 8, HALF - start - bit / 8))
}

new_block! {
    /// Checks the ICRC of each frame whose opcode may be a CNP's, a notice's or a count's: they differ in four bits.
    /// Each has two beats, so one set of parities takes bytes 4 to 29 of its datagram, and then bytes 30 to 55.
    ///
    /// `good` follows the second `beat` by three cycles, and holds for two. It never stalls.
    pub(super) struct IcrcCheck() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub beat: Signal<In, Beat>,
        pub good: Signal<Out, bool>,
        /// Three sums are shallower than one, and the first half's enters only the smallest.
        early: Parities<32> = part(0),
        middle: Parities<88> = part(4),
        late: Parities<88> = part(15),
        inside: DFF<bool>,
        awaits_second: DFF<bool>,
        /// The first beat from byte 44 on.
        rest: DFF<Bits<160>>,
        half: DFF<Bits<208>>,
        icrc: DFF<Bits<32>>,
        /// Which half is in `half`: bit 0 for the first, bit 1 for the second.
        holding: DFF<Bits<2>>,
        summed_both: DFF<bool>,
        matches: DFF<bool>,
        sum: Signal<Local, Bits<32>>,
        first_taken: Constant<Bits<208>> = taken(4),
        second_taken: Constant<Bits<208>> = taken(4 + HALF),
        of_the_rest: Constant<Bits<32>> = Constant::new(of(checked_elsewhere()).to_bits()),
    }
}

impl Logic for IcrcCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, inside, awaits_second, rest, half, icrc, holding, summed_both, matches);
        clock!(self, clock, early, middle, late);
        self.good.next = self.matches.q.val();

        self.holding.d.next = 0.into();
        if self.beat.val().valid {
            self.inside.d.next = !self.beat.val().last;
            self.awaits_second.d.next = false;
            if self.awaits_second.q.val() {
                self.holding.d.next = 2.into();
            } else if !self.inside.q.val()
                && !self.beat.val().last
                && ((self.beat.val().tagged && (self.beat.val().data.get_bits::<8>(368) & 0x9c) == 0x80)
                    || (!self.beat.val().tagged && (self.beat.val().data.get_bits::<8>(336) & 0x9c) == 0x80))
            {
                self.awaits_second.d.next = true;
                self.holding.d.next = 1.into();
            }
        }
        if self.beat.val().valid && !self.inside.q.val() {
            self.rest.d.next = self.beat.val().data.get_bits::<160>(352);
            self.half.d.next = self.beat.val().data.get_bits::<208>(144) & self.first_taken.val();
            if self.beat.val().tagged {
                self.half.d.next = self.beat.val().data.get_bits::<208>(176) & self.first_taken.val();
            }
        } else if self.beat.val().valid && self.awaits_second.q.val() {
            self.half.d.next = ((self.beat.val().data.get_bits::<208>(0) << 160)
                | bit_cast::<208, 160>(self.rest.q.val()))
                & self.second_taken.val();
            self.icrc.d.next = self.beat.val().data.get_bits::<32>(48);
            if self.beat.val().tagged {
                self.half.d.next = ((self.beat.val().data.get_bits::<208>(0) << 128)
                    | bit_cast::<208, 160>(self.rest.q.val() >> 32))
                    & self.second_taken.val();
                self.icrc.d.next = self.beat.val().data.get_bits::<32>(80);
            }
        }

        self.sum.next = self.early.sum.val() ^ self.middle.sum.val() ^ self.late.sum.val();
        self.early.enable.next = self.holding.q.val().any();
        self.early.terms.next = self.half.q.val().get_bits::<32>(0);
        if self.holding.q.val().get_bit(1) {
            self.early.terms.next = self.half.q.val().get_bits::<32>(0) ^ self.sum.val();
        }
        self.middle.enable.next = self.holding.q.val().any();
        self.middle.terms.next = self.half.q.val().get_bits::<88>(32);
        self.late.enable.next = self.holding.q.val().any();
        self.late.terms.next = self.half.q.val().get_bits::<88>(120);
        self.summed_both.d.next = self.holding.q.val().get_bit(1);
        if self.summed_both.q.val() {
            self.matches.d.next = (self.sum.val() ^ self.of_the_rest.val()) == self.icrc.q.val();
        }
        if self.reset.val() {
            self.inside.d.next = false;
            self.awaits_second.d.next = false;
        }
    }
}
