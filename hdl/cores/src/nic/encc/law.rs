//! What notices and rounds do to a QP's rate. The twin of `weir_model::nic::encc::State`.

use super::offers::{Offers, Reference};
use super::registers::EnccSettings;
use crate::common::prelude::*;
use crate::common::{NoticeBody, new_block, record};
use crate::nic::{ForQp, LimitsEvent};
use weir_model::nic::encc::{EXCUSED_ROUNDS, MOST_QUIET};

record! {
    /// What ENCC keeps for a QP besides its rate.
    pub(in crate::nic) struct Rounds {
        /// Those that have ended since the last notice.
        quiet: Bits<4>,
        /// Those for which a bottleneck's notice still excuses the QP from DCQCN.
        excused: Bits<2>,
    }
}

/// Twice a rate, and a borrow.
const WIDE_BITS: usize = RATE_BITS + 2;

new_block! {
    /// A notice lowers the rate to its offer, or the ceiling if it is its round's first. Quiet rounds double the rate.
    ///
    /// A notice's `body` comes six cycles before its `lookup`, and its `event` seven after that. The outputs follow
    /// `event` and the QP's state without a clock. It never stalls.
    pub(in crate::nic) struct EnccLaw(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// ENCC's registers.
        pub settings: Signal<In, EnccSettings>,
        /// A QP's new reference rate.
        pub reference: Signal<In, Reference>,
        /// What a notice or a count says.
        pub body: Signal<In, NoticeBody>,
        /// The QP that the notice is for.
        pub lookup: Signal<In, ForQp>,
        /// The event that is applied.
        pub event: Signal<In, LimitsEvent>,
        /// Its QP's highest rate.
        pub ceiling: Signal<In, Rate>,
        /// The QP's rate before it.
        pub rate: Signal<In, Rate>,
        /// The QP's rounds before it.
        pub rounds: Signal<In, Rounds>,
        /// The rate after a notice or a round.
        pub new_rate: Signal<Out, Rate>,
        /// The rounds after any event.
        pub new_rounds: Signal<Out, Rounds>,
        /// A round would raise the rate.
        pub rises: Signal<Out, bool>,
        /// The notice is a bottleneck's.
        pub is_bottleneck: Signal<Out, bool>,
        offers: Offers = Offers::build(qps),
        /// These are compared as they are, so that no choice comes before an adder.
        offered: Signal<Local, Bits<WIDE_BITS>>,
        doubled: Signal<Local, Bits<WIDE_BITS>>,
        wide_ceiling: Signal<Local, Bits<WIDE_BITS>>,
        is_quiet: Signal<Local, bool>,
        excused_rounds: Constant<Bits<2>> = Constant::new(EXCUSED_ROUNDS.to_bits()),
        most_quiet: Constant<Bits<4>> = Constant::new(MOST_QUIET.to_bits()),
    }
}

#[kernel]
impl Logic for EnccLaw {
    fn update(&mut self) {
        clock!(self, clock, offers);
        let offer = self.offers.offer.val();
        let rate = self.rate.val();
        let ceiling = self.ceiling.val();
        let rounds = self.rounds.val();

        self.offers.encc_pull_shift.next = self.settings.val().encc_pull_shift;
        self.offers.reference.next = self.reference.val();
        self.offers.body.next = self.body.val();
        self.offers.lookup.next = self.lookup.val();
        self.is_bottleneck.next = offer.is_bottleneck;

        self.offered.next = bit_cast::<WIDE_BITS, _>(offer.rate);
        self.doubled.next = bit_cast::<WIDE_BITS, _>(rate) << 1;
        self.wide_ceiling.next = bit_cast::<WIDE_BITS, _>(ceiling);
        self.is_quiet.next = rounds.quiet >= self.settings.val().encc_quiet_rounds;
        self.rises.next = self.is_quiet.val() && rate != ceiling;

        self.new_rate.next = rate;
        self.new_rounds.next = rounds;
        if self.event.val() == LimitsEvent::Notice {
            if rounds.quiet.any() {
                self.new_rate.next = ceiling;
            }
            if (self.offered.val() - bit_cast::<WIDE_BITS, _>(rate)).get_bit(WIDE_BITS - 1)
                || (rounds.quiet.any() && (self.offered.val() - self.wide_ceiling.val()).get_bit(WIDE_BITS - 1))
            {
                self.new_rate.next = bit_cast::<RATE_BITS, _>(self.offered.val());
            }
            self.new_rounds.next.quiet = 0.into();
            if offer.is_bottleneck {
                self.new_rounds.next.excused = self.excused_rounds.val();
            }
        } else if self.event.val() == LimitsEvent::Round {
            if self.is_quiet.val() {
                self.new_rate.next = ceiling;
                if (self.doubled.val() - self.wide_ceiling.val()).get_bit(WIDE_BITS - 1) {
                    self.new_rate.next = bit_cast::<RATE_BITS, _>(self.doubled.val());
                }
            }
            if rounds.quiet != self.most_quiet.val() {
                self.new_rounds.next.quiet = rounds.quiet + 1;
            }
            if rounds.excused.any() {
                self.new_rounds.next.excused = rounds.excused - 1;
            }
        } else {
            self.new_rounds.next.quiet = self.most_quiet.val();
            self.new_rounds.next.excused = 0.into();
        }
    }
}
