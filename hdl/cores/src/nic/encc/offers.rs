//! The rate that a notice offers. The twin of `weir_model::nic::encc::State::offer`.

use crate::common::prelude::*;
use crate::common::{Delay, NoticeBody, Ram, WideMultiplier, new_block, record};
use crate::nic::ForQp;
use weir_model::frame::Notice;
use weir_model::nic::encc::{EXCESS_SHIFT, PULLING_LOAD};

/// The bits of a reference times a load's reciprocal that lie below a [`Rate`], at the least load.
const PRODUCT_FRACTION: usize = 14;
/// Up to twice a rate.
const SCALED_BITS: usize = RATE_BITS + 1;
/// The difference of two of those, and the same with a copy of its sign for each bit that a shift can bring down.
const GAP_BITS: usize = SCALED_BITS + 1;
const EXTENDED_BITS: usize = GAP_BITS + 14;

const HALF_LOAD: u64 = Notice::HALF_LOAD as u64;
const BOTTLENECK_LOAD: u64 = Notice::BOTTLENECK_LOAD as u64;
const PULLS_FROM: u64 = PULLING_LOAD as u64;
const OVERLOAD: u64 = Notice::OVERLOAD as u64;
const DOUBLE_LOAD: u64 = Notice::DOUBLE_LOAD as u64;
/// An overload's exponent is 1.
const OVERLOAD_FACTOR: u64 = (1 << 25) / OVERLOAD;

record! {
    /// A QP's rate when its round began, which the notices of that round scale.
    pub(super) struct Reference {
        valid: bool,
        qp: Qp,
        rate: Rate,
        damping: Bits<3>,
    }

    struct Stored {
        rate: Rate,
        damping: Bits<3>,
        /// The damping is not 0. As a bit of its own, it leaves one LUT after the RAM.
        is_damped: bool,
    }

    pub(super) struct Offer {
        /// The load is a half or less, and the rate means nothing.
        is_silence: bool,
        /// The QP is long-haul. This means nothing at twice a full load.
        is_damped: bool,
        rate: Bits<SCALED_BITS>,
        is_bottleneck: bool,
    }

    /// What goes along with a notice. The load is from 2^(9 + `exponent`) to twice that.
    struct Terms {
        share: Rate,
        exponent: Bits<3>,
        is_silence: bool,
        is_bottleneck: bool,
        pulls_up: bool,
        is_overloaded: bool,
        is_flooded: bool,
        reference: Rate,
        damping: Bits<3>,
        /// That and `encc_pull_shift`.
        pull_shift: Bits<4>,
    }
}

new_block! {
    /// Divides a QP's reference rate by the load, pulls that towards the share, and damps the change.
    ///
    /// `body` comes six cycles before its `lookup`, and `offer` follows that by seven. It never stalls.
    pub(super) struct Offers(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// An offer moves this many halvings of the way to the share.
        pub encc_pull_shift: Signal<In, Bits<3>>,
        /// A QP's new reference rate.
        pub reference: Signal<In, Reference>,
        /// What a notice or a count says.
        pub body: Signal<In, NoticeBody>,
        /// The QP that the notice is for.
        pub lookup: Signal<In, ForQp>,
        /// What the notice offers it.
        pub offer: Signal<Out, Offer>,
        references: Ram<Stored, QP_BITS> = Ram::new(qps),
        /// 2^25 over each number from 1024 to 2047.
        reciprocals: SyncROM<Bits<16>, 10> = (1024..2048).map(|top: u64| bits((1 << 25) / top)).into(),
        over_load: WideMultiplier,
        bodies: Delay<NoticeBody> = Delay::build(4),
        terms: [DFF<Terms>; 8],
        load: DFF<LinkLoad>,
        top_bits: DFF<Bits<10>>,
        factor: DFF<Bits<16>>,
        /// From the reference to its quotient, and from that to the share.
        to_scaled: DFF<Bits<GAP_BITS>>,
        to_share: DFF<Bits<GAP_BITS>>,
        /// The offer is the sum of the first two, and may exceed the first by the third.
        scaled: DFF<Bits<SCALED_BITS>>,
        pull: DFF<Bits<GAP_BITS>>,
        most_pull: DFF<Bits<SCALED_BITS>>,
        offered: DFF<Offer>,
        quotient: Signal<Local, Bits<GAP_BITS>>,
        extended: Signal<Local, Bits<EXTENDED_BITS>>,
        pulls_down: Signal<Local, bool>,
        shift: Signal<Local, Bits<4>>,
        change: Signal<Local, Bits<SCALED_BITS>>,
        pulled: Signal<Local, Bits<GAP_BITS>>,
    }
}

#[kernel]
impl Logic for Offers {
    fn update(&mut self) {
        dff_setup!(self, clock, load, top_bits, factor, to_scaled, to_share, scaled, pull, most_pull, offered);
        clock!(self, clock, references, reciprocals, over_load, bodies);
        let notice = self.bodies.late.val();
        let reference = self.reference.val();

        self.offer.next = self.offered.q.val();
        self.references.write.next = reference.valid;
        self.references.write_address.next = reference.qp;
        self.references.write_data.next.rate = reference.rate;
        self.references.write_data.next.damping = reference.damping;
        self.references.write_data.next.is_damped = reference.damping.any();

        self.bodies.reset.next = false;
        self.bodies.early.next = self.body.val();
        self.terms[0].clock.next = self.clock.val();
        self.terms[0].d.next = self.terms[0].q.val();
        for i in 1..8 {
            self.terms[i].clock.next = self.clock.val();
            self.terms[i].d.next = self.terms[i - 1].q.val();
        }

        // Stages 0 to 3 find the load's reciprocal, and the QP's reference.
        self.terms[0].d.next.share = notice.share;
        self.terms[0].d.next.is_silence = notice.load <= HALF_LOAD;
        self.terms[0].d.next.is_bottleneck = notice.load >= BOTTLENECK_LOAD;
        self.terms[0].d.next.pulls_up = notice.load >= PULLS_FROM;
        self.terms[0].d.next.is_overloaded = notice.load >= OVERLOAD;
        self.terms[0].d.next.is_flooded = notice.load >= DOUBLE_LOAD;
        self.terms[0].d.next.exponent = 0.into();
        self.load.d.next = 0.into();
        for i in 9..LOAD_BITS {
            if notice.load.get_bit(i) {
                self.terms[0].d.next.exponent = (i - 9).to_bits();
                self.load.d.next = notice.load;
            }
        }
        self.top_bits.d.next = bit_cast::<10, _>(
            (bit_cast::<{ LOAD_BITS + 1 }, _>(self.load.q.val()) << 1) >> self.terms[0].q.val().exponent,
        );
        self.reciprocals.address.next = self.top_bits.q.val();
        self.references.read.next = self.lookup.val().valid;
        self.references.read_address.next = self.lookup.val().qp;
        let stored = self.references.read_data.val();
        self.terms[3].d.next.reference = stored.rate;
        self.terms[3].d.next.damping = stored.damping;
        self.factor.d.next = self.reciprocals.data.val();
        if stored.is_damped && self.terms[2].q.val().is_overloaded {
            self.factor.d.next = OVERLOAD_FACTOR.into();
            self.terms[3].d.next.exponent = 1.into();
        }

        // Stages 4 and 5 multiply, and settle the shifts.
        let third = self.terms[3].q.val();
        self.over_load.a.next = third.reference;
        self.over_load.b.next = self.factor.q.val();
        if third.is_flooded
            && placed_at::<{ RATE_BITS + EXCESS_SHIFT }>(third.share, EXCESS_SHIFT)
                < bit_cast::<{ RATE_BITS + EXCESS_SHIFT }, _>(third.reference)
        {
            self.terms[4].d.next.damping = 0.into();
        }
        self.terms[5].d.next.pull_shift =
            bit_cast::<4, _>(self.terms[4].q.val().damping) + bit_cast::<4, _>(self.encc_pull_shift.val());

        // Stage 6 holds the two distances.
        let fifth = self.terms[5].q.val();
        self.quotient.next = bit_cast::<GAP_BITS, _>(
            self.over_load.product.val().get_bits::<SCALED_BITS>(PRODUCT_FRACTION) >> fifth.exponent,
        );
        self.to_scaled.d.next = self.quotient.val() - bit_cast::<GAP_BITS, _>(fifth.reference);
        self.to_share.d.next = bit_cast::<GAP_BITS, _>(fifth.share) - self.quotient.val();

        // Stage 7 holds what is taken of them.
        let sixth = self.terms[6].q.val();
        self.extended.next = bit_cast::<EXTENDED_BITS, _>(self.to_scaled.q.val());
        if self.to_scaled.q.val().get_bit(GAP_BITS - 1) {
            self.extended.next = self.extended.val() | placed_at::<EXTENDED_BITS>(!bits::<14>(0), GAP_BITS);
        }
        self.change.next = bit_cast::<SCALED_BITS, _>(self.extended.val() >> sixth.damping);
        self.scaled.d.next = bit_cast::<SCALED_BITS, _>(sixth.reference) + self.change.val();
        self.most_pull.d.next = bit_cast::<SCALED_BITS, _>(sixth.reference) - self.change.val();

        self.pulls_down.next = self.to_share.q.val().get_bit(GAP_BITS - 1);
        self.extended.next = bit_cast::<EXTENDED_BITS, _>(self.to_share.q.val());
        self.shift.next = sixth.pull_shift;
        if self.pulls_down.val() {
            self.extended.next = self.extended.val() | placed_at::<EXTENDED_BITS>(!bits::<14>(0), GAP_BITS);
            if sixth.is_flooded {
                self.shift.next = bit_cast::<4, _>(sixth.damping);
            }
        }
        self.pull.d.next = 0.into();
        if self.pulls_down.val() || sixth.pulls_up {
            self.pull.d.next = bit_cast::<GAP_BITS, _>(self.extended.val() >> self.shift.val());
        }

        let last = self.terms[7].q.val();
        let pull = self.pull.q.val();
        self.pulled.next = bit_cast::<GAP_BITS, _>(self.scaled.q.val()) + pull;
        self.offered.d.next.is_silence = last.is_silence;
        self.offered.d.next.is_damped = last.damping.any();
        self.offered.d.next.is_bottleneck = last.is_bottleneck;
        self.offered.d.next.rate = bit_cast::<SCALED_BITS, _>(self.pulled.val());
        if !pull.get_bit(GAP_BITS - 1) && self.most_pull.q.val() < bit_cast::<SCALED_BITS, _>(pull) {
            self.offered.d.next.rate = placed_at::<SCALED_BITS>(last.reference, 1);
        } else if self.pulled.val().get_bit(GAP_BITS - 1)
            || !self.pulled.val().get_bits::<{ CEILING_BITS + 1 }>(RATE_FRACTION).any()
        {
            self.offered.d.next.rate = LEAST_RATE.into();
        }
    }
}
