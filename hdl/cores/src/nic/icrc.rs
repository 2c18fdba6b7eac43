//! The check of the ICRC of a received CNP, notice or count.
//!
//! A datagram that ends in its right ICRC leaves the same remainder as any other of its length. So nothing is aligned:
//! the bytes that count are summed where they lie, and each of the four layouts has its own remainder.

use crate::common::icrc::{Parities, constant, effect, variant_bits};
use crate::common::layout::{TAG, ethernet};
use crate::common::prelude::*;
use crate::common::templates::{ipv4_cnp, ipv6_cnp};
use crate::common::{Beat, new_block};
use weir_model::frame::len;

/// The frame's bytes from this one on are summed, in two halves. The receiver compares those before it.
const START: usize = 18;
const HALF: usize = 40;
const HALF_BITS: usize = 8 * HALF;
const QUARTER_BITS: usize = HALF_BITS / 4;
/// What the first beat holds of the second half.
const REST_BITS: usize = DATA_BITS - 8 * START - HALF_BITS;

/// Untagged and tagged IPv4, and then IPv6.
const LAYOUTS: usize = 4;

/// What a bit adds to the sum of its half. The last four bytes stand for themselves, which takes no parities.
fn weight(bit: usize) -> u32 {
    match bit.checked_sub(8 * (HALF - 4)) {
        Some(own_place) => 1 << own_place,
        None => effect(bit % 8, HALF - 4 - bit / 8),
    }
}

/// What a bit of the first half's sum adds to the second's.
fn carried_weight(bit: usize) -> u32 {
    effect(bit % 8, HALF - bit / 8)
}

/// A bit of one half of a good frame, if the ICRC covers it or it is the ICRC's.
fn covered(layout: usize, half: usize) -> impl Fn(usize) -> Option<bool> {
    let datagram = if layout < 2 { ipv4_cnp().to_vec() } else { ipv6_cnp().to_vec() };
    let skipped = START + half * HALF - len::ETHERNET - layout % 2 * len::VLAN;
    move |bit| {
        let (at, mask) = (skipped + bit / 8, 1 << (bit % 8));
        datagram.get(at).filter(|_| variant_bits(&datagram, at) & mask == 0).map(|byte| byte & mask != 0)
    }
}

fn masks(half: usize) -> [Constant<Bits<HALF_BITS>>; LAYOUTS] {
    std::array::from_fn(|layout| {
        let covered = covered(layout, half);
        constant(|bit| covered(bit).is_some())
    })
}

fn remainder(layout: usize) -> Constant<Crc> {
    let sum = |half| {
        let covered = covered(layout, half);
        (0..HALF_BITS).filter(|bit| covered(*bit) == Some(true)).fold(0, |sum, bit| sum ^ weight(bit))
    };
    let first = sum(0);
    let carried = (0..32).filter(|bit| first >> bit & 1 == 1).fold(0, |sum, bit| sum ^ carried_weight(bit));
    Constant::new((carried ^ sum(1)).to_bits())
}

new_block! {
    /// Checks each frame as if it had a CNP's length, which is two beats. One set of parities takes both halves.
    ///
    /// `good` follows the second `beat` by three cycles, and holds for at least two. It never stalls.
    pub(super) struct IcrcCheck() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The next beat is its frame's first.
        pub at_first: Signal<In, bool>,
        /// The next beat is its frame's second.
        pub at_second: Signal<In, bool>,
        /// The frame's ICRC is right.
        pub good: Signal<Out, bool>,
        /// Four sums are shallower than one.
        quarters: [Parities<QUARTER_BITS>; 4] =
            std::array::from_fn(|quarter| Parities::new(|bit| weight(QUARTER_BITS * quarter + bit))),
        carried: Parities<CRC_BITS> = Parities::new(carried_weight),
        /// The last six bytes of the beat before.
        rest: DFF<Bits<REST_BITS>>,
        half: DFF<Bits<HALF_BITS>>,
        /// Of the frame in `half`, and of that in the `quarters`.
        layout: DFF<Bits<2>>,
        summed_layout: DFF<Bits<2>>,
        holds_half: DFF<bool>,
        holds_second: DFF<bool>,
        summed_first: DFF<bool>,
        summed_second: DFF<bool>,
        /// A bit for each nibble of the remainder.
        wrong: DFF<Bits<8>>,
        new_layout: Signal<Local, Bits<2>>,
        mask: Signal<Local, Bits<HALF_BITS>>,
        sum: Signal<Local, Crc>,
        expected: Signal<Local, Crc>,
        error: Signal<Local, Crc>,
        wrong_nibbles: Signal<Local, Bits<8>>,
        layouts: [Constant<Bits<2>>; LAYOUTS] = std::array::from_fn(|layout| Constant::new(layout.to_bits())),
        first_masks: [Constant<Bits<HALF_BITS>>; LAYOUTS] = masks(0),
        second_masks: [Constant<Bits<HALF_BITS>>; LAYOUTS] = masks(1),
        remainders: [Constant<Crc>; LAYOUTS] = std::array::from_fn(remainder),
    }
}

#[kernel]
impl Logic for IcrcCheck {
    fn update(&mut self) {
        dff_setup!(self, clock, rest, half, layout, summed_layout, holds_half, holds_second, wrong);
        dff_setup!(self, clock, summed_first, summed_second);
        clock!(self, clock, carried);
        let beat = self.beat.val();
        let at_first = self.at_first.val();

        self.good.next = !self.wrong.q.val().any();

        // `good` means nothing for a frame that is neither IPv4 nor IPv6.
        self.new_layout.next = 0.into();
        if beat.tagged {
            self.new_layout.next = self.layouts[1].val().replace_bit(1, beat.data.get_bit(TAG + ethernet::IS_IPV6));
        } else if beat.data.get_bit(ethernet::IS_IPV6) {
            self.new_layout.next = 2.into();
        }
        self.mask.next = 0.into();
        for i in 0..4 {
            if at_first && self.new_layout.val() == self.layouts[i].val() {
                self.mask.next = self.first_masks[i].val();
            } else if !at_first && self.layout.q.val() == self.layouts[i].val() {
                self.mask.next = self.second_masks[i].val();
            }
        }
        if beat.valid {
            self.rest.d.next = beat.data.get_bits::<REST_BITS>(DATA_BITS - REST_BITS);
            if at_first {
                self.layout.d.next = self.new_layout.val();
                self.half.d.next = beat.data.get_bits::<HALF_BITS>(8 * START) & self.mask.val();
            } else {
                self.half.d.next = (placed_at::<HALF_BITS>(beat.data, REST_BITS)
                    | bit_cast::<HALF_BITS, _>(self.rest.q.val()))
                    & self.mask.val();
            }
        }
        self.holds_half.d.next = beat.valid && ((at_first && !beat.last) || self.at_second.val());
        self.holds_second.d.next = self.at_second.val();

        self.sum.next = 0.into();
        self.expected.next = 0.into();
        for i in 0..4 {
            self.quarters[i].clock.next = self.clock.val();
            self.quarters[i].enable.next = self.holds_half.q.val();
            self.quarters[i].terms.next = self.half.q.val().get_bits::<QUARTER_BITS>(QUARTER_BITS * i);
            self.sum.next = self.sum.val() ^ self.quarters[i].sum.val();
            if self.summed_layout.q.val() == self.layouts[i].val() {
                self.expected.next = self.remainders[i].val();
            }
        }
        self.summed_layout.d.next = self.layout.q.val();
        self.summed_first.d.next = self.holds_half.q.val() && !self.holds_second.q.val();
        self.summed_second.d.next = self.holds_half.q.val() && self.holds_second.q.val();

        self.carried.enable.next = self.summed_first.q.val();
        self.carried.terms.next = self.sum.val();
        self.error.next = self.sum.val() ^ self.carried.sum.val() ^ self.expected.val();
        self.wrong_nibbles.next = 0.into();
        if self.summed_second.q.val() {
            for i in 0..8 {
                self.wrong_nibbles.next =
                    self.wrong_nibbles.val().replace_bit(i, self.error.val().get_bits::<4>(4 * i).any());
            }
            self.wrong.d.next = self.wrong_nibbles.val();
        }
    }
}
