//! The rate that a notice offers. The twin of `weir_model::nic::encc::State::offer`.

use crate::common::prelude::*;
use crate::common::{Delay, NoticeBody, Ram, WideMultiplier, new_block, record};
use crate::nic::ForQp;
use weir_model::nic::encc::BOTTLENECK_LOAD;

/// The bits of a reference times a load's reciprocal that lie below a [`Rate`], at the least load.
const PRODUCT_FRACTION: usize = 14;

record! {
    /// A QP's rate when its round began, which the notices of that round scale.
    pub(in crate::nic) struct Reference {
        valid: bool,
        qp: Qp,
        rate: Rate,
    }

    pub(super) struct Offer {
        rate: Bits<{ RATE_BITS + 1 }>,
        is_bottleneck: bool,
    }

    /// What goes along with a notice. The load is from 2^(9 + `exponent`) to twice that.
    struct Terms {
        share: Rate,
        exponent: Bits<3>,
        is_bottleneck: bool,
        reference: Rate,
    }
}

new_block! {
    /// Divides a QP's reference rate by the load, and pulls that towards the share.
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
        references: Ram<Rate, QP_BITS> = Ram::new(qps),
        /// 2^25 over each number from 1024 to 2047.
        reciprocals: SyncROM<Bits<16>, 10> = (1024..2048).map(|top: u64| bits((1 << 25) / top)).into(),
        over_load: WideMultiplier,
        bodies: Delay<NoticeBody> = Delay::build(4),
        terms: [DFF<Terms>; 8],
        load: DFF<LinkLoad>,
        top_bits: DFF<Bits<10>>,
        factor: DFF<Bits<16>>,
        scaled: DFF<Bits<{ RATE_BITS + 1 }>>,
        /// Wide enough for its sign to fill the bits that a shift brings down.
        to_share: DFF<Bits<{ RATE_BITS + 8 }>>,
        pulled: DFF<Bits<{ RATE_BITS + 1 }>>,
        offered: DFF<Offer>,
        quotient: Signal<Local, Bits<{ RATE_BITS + 1 }>>,
        doubled: Signal<Local, Bits<{ RATE_BITS + 1 }>>,
        bottleneck_load: Constant<LinkLoad> = Constant::new(BOTTLENECK_LOAD.to_bits()),
    }
}

#[kernel]
impl Logic for Offers {
    fn update(&mut self) {
        dff_setup!(self, clock, load, top_bits, factor, scaled, to_share, pulled, offered);
        clock!(self, clock, references, reciprocals, over_load, bodies);
        let notice = self.bodies.late.val();
        let reference = self.reference.val();

        self.offer.next = self.offered.q.val();
        self.references.write.next = reference.valid;
        self.references.write_address.next = reference.qp;
        self.references.write_data.next = reference.rate;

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
        self.terms[0].d.next.is_bottleneck = notice.load >= self.bottleneck_load.val();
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
        self.terms[3].d.next.reference = self.references.read_data.val();
        self.factor.d.next = self.reciprocals.data.val();

        // Stage 5 holds their product, stage 6 the distance to the share, and stage 7 the sum.
        self.over_load.a.next = self.terms[3].q.val().reference;
        self.over_load.b.next = self.factor.q.val();
        self.quotient.next = self.over_load.product.val().get_bits::<{ RATE_BITS + 1 }>(PRODUCT_FRACTION)
            >> self.terms[5].q.val().exponent;
        self.scaled.d.next = self.quotient.val();
        self.to_share.d.next = bit_cast::<{ RATE_BITS + 8 }, _>(self.terms[5].q.val().share)
            - bit_cast::<{ RATE_BITS + 8 }, _>(self.quotient.val());
        self.pulled.d.next =
            self.scaled.q.val() + bit_cast::<{ RATE_BITS + 1 }, _>(self.to_share.q.val() >> self.encc_pull_shift.val());

        self.doubled.next = bit_cast::<{ RATE_BITS + 1 }, _>(self.terms[7].q.val().reference) << 1;
        self.offered.d.next.is_bottleneck = self.terms[7].q.val().is_bottleneck;
        self.offered.d.next.rate = self.pulled.q.val();
        if self.doubled.val() < self.pulled.q.val() {
            self.offered.d.next.rate = self.doubled.val();
        } else if !self.pulled.q.val().get_bits::<{ CEILING_BITS + 1 }>(RATE_FRACTION).any() {
            self.offered.d.next.rate = LEAST_RATE.into();
        }
    }
}
