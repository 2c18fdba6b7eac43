//! The rate that a notice or a count offers. The twin of `weir_model::nic::encc::State::offer`.

use super::{LimitsCommit, LimitsEvent};
use crate::common::{Optional, Ram, WideMultiplier, new_block, record};
use crate::nic::directory::Answer;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::encc::BOTTLENECK_LOAD;

record! {
    /// Of a notice, or of a count.
    pub(in crate::nic) struct Body {
        is_count: bool,
        load: Bits<16>,
        share: Bits<24>,
    }

    pub(super) struct Offer {
        rate: Bits<25>,
        is_bottleneck: bool,
    }

    /// What goes along with a notice. The load is from 2^(9 + `exponent`) to twice that.
    struct Terms {
        valid: bool,
        found: bool,
        is_count: bool,
        qp: Bits<16>,
        share: Bits<24>,
        exponent: Bits<3>,
        is_bottleneck: bool,
        reference: Bits<24>,
    }
}

new_block! {
    /// Divides a QP's reference rate by the load, and pulls that towards the share. It takes each reference from `law`.
    /// A count offers its share.
    ///
    /// `body` comes six cycles before the directory's `answer`. `announced` follows that by four cycles, and `offer` by
    /// seven. It never stalls.
    pub(super) struct Offers(qps: usize, has_encc: bool) {
        pub clock: Signal<In, Clock>,
        pub encc_pull_shift: Signal<In, Bits<3>>,
        pub law: Signal<In, LimitsCommit>,
        pub body: Signal<In, Body>,
        pub answer: Signal<In, Answer>,
        pub announced: Signal<Out, Answer>,
        pub announces_count: Signal<Out, bool>,
        pub offer: Signal<Out, Offer>,
        references: Optional<Ram<Bits<24>, 16>> = Optional::new(has_encc, Ram::new(qps)),
        reciprocals: Optional<SyncROM<Bits<16>, 10>> =
            Optional::new(has_encc, (1024..2048).map(|top: u64| bits((1 << 25) / top)).into()),
        over_load: Optional<WideMultiplier> = Optional::new(has_encc, WideMultiplier::default()),
        bodies: [DFF<Body>; 4],
        terms: [DFF<Terms>; 8],
        load: DFF<Bits<16>>,
        top_bits: DFF<Bits<10>>,
        factor: DFF<Bits<16>>,
        scaled: DFF<Bits<25>>,
        /// Wide enough for its sign to fill the bits that a shift brings down.
        to_share: DFF<Bits<32>>,
        pulled: DFF<Bits<25>>,
        offered: DFF<Offer>,
        told: Signal<Local, Body>,
        quotient: Signal<Local, Bits<25>>,
        doubled: Signal<Local, Bits<25>>,
        bottleneck_load: Constant<Bits<16>> = Constant::new(BOTTLENECK_LOAD.to_bits()),
    }
}

impl Logic for Offers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, load, top_bits, factor, scaled, to_share, pulled, offered);
        clock!(self, clock, references, reciprocals, over_load);
        self.announced.next.valid = self.terms[5].q.val().valid;
        self.announced.next.found = self.terms[5].q.val().found;
        self.announced.next.qp = self.terms[5].q.val().qp;
        self.announces_count.next = self.terms[5].q.val().is_count;
        self.offer.next = self.offered.q.val();
        // A QP under Dart has one too, as it may come under ENCC while a notice is here.
        self.references.write.next = (self.law.val().encc && self.law.val().event != LimitsEvent::Notice)
            || (self.law.val().update && self.law.val().event == LimitsEvent::Load);
        self.references.write_address.next = self.law.val().qp;
        self.references.write_data.next = self.law.val().rate;

        self.told.next = self.body.val();
        for i in 0..4 {
            self.bodies[i].clock.next = self.clock.val();
            self.bodies[i].d.next = self.told.val();
            self.told.next = self.bodies[i].q.val();
        }
        self.terms[0].clock.next = self.clock.val();
        self.terms[0].d.next = self.terms[0].q.val();
        for i in 1..8 {
            self.terms[i].clock.next = self.clock.val();
            self.terms[i].d.next = self.terms[i - 1].q.val();
        }

        // Stages 0 to 3 find the load's reciprocal, and the QP's reference.
        self.terms[0].d.next.is_count = self.told.val().is_count;
        self.terms[0].d.next.share = self.told.val().share;
        self.terms[0].d.next.is_bottleneck = self.told.val().load >= self.bottleneck_load.val();
        self.terms[0].d.next.exponent = 0.into();
        self.load.d.next = 0.into();
        for i in 9..16 {
            if self.told.val().load.get_bit(i) {
                self.terms[0].d.next.exponent = (i - 9).to_bits();
                self.load.d.next = self.told.val().load;
            }
        }
        self.top_bits.d.next =
            bit_cast::<10, 17>((bit_cast::<17, 16>(self.load.q.val()) << 1) >> self.terms[0].q.val().exponent);
        self.reciprocals.address.next = self.top_bits.q.val();
        self.references.read.next = self.answer.val().valid;
        self.references.read_address.next = self.answer.val().qp;
        self.terms[2].d.next.valid = self.answer.val().valid;
        self.terms[2].d.next.found = self.answer.val().found;
        self.terms[2].d.next.qp = self.answer.val().qp;
        self.terms[3].d.next.reference = self.references.read_data.val();
        self.factor.d.next = self.reciprocals.data.val();

        // Stage 5 holds their product, stage 6 the distance to the share, and stage 7 the sum.
        self.over_load.a.next = self.terms[3].q.val().reference;
        self.over_load.b.next = self.factor.q.val();
        self.quotient.next = self.over_load.product.val().get_bits::<25>(14) >> self.terms[5].q.val().exponent;
        self.scaled.d.next = self.quotient.val();
        self.to_share.d.next =
            bit_cast::<32, 24>(self.terms[5].q.val().share) - bit_cast::<32, 25>(self.quotient.val());
        if self.terms[5].q.val().is_count {
            self.scaled.d.next = bit_cast::<25, 24>(self.terms[5].q.val().share);
            self.to_share.d.next = 0.into();
        }
        self.pulled.d.next =
            self.scaled.q.val() + bit_cast::<25, 32>(self.to_share.q.val() >> self.encc_pull_shift.val());

        self.doubled.next = bit_cast::<25, 24>(self.terms[7].q.val().reference) << 1;
        self.offered.d.next.is_bottleneck = self.terms[7].q.val().is_bottleneck;
        self.offered.d.next.rate = self.pulled.q.val();
        if !self.terms[7].q.val().is_count && self.doubled.val() < self.pulled.q.val() {
            self.offered.d.next.rate = self.doubled.val();
        } else if !self.pulled.q.val().get_bits::<21>(4).any() {
            self.offered.d.next.rate = 16.into();
        }
    }
}
