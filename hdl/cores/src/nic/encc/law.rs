//! What notices and rounds do to a QP's rate. The twin of `weir_model::nic::encc::State`.

use super::offers::Offers;
use super::registers::EnccSettings;
use crate::common::prelude::*;
use crate::common::{NoticeBody, new_block, record};
use crate::nic::{ForQp, LimitsEvent, Progress};
use weir_model::nic::encc::{DEEP_CUT_SHIFT, EXCUSED_ROUNDS, MOST_QUIET};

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
const CUT_BITS: usize = RATE_BITS + DEEP_CUT_SHIFT + 1;

new_block! {
    /// A notice lowers the rate to its offer, or the ceiling if it is its round's first. Silence doubles it.
    ///
    /// A notice's `body` comes six cycles before its `lookup`, and its `event` seven after that. The outputs follow
    /// `event` and the QP's state without a clock. It never stalls.
    pub(in crate::nic) struct EnccLaw(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// ENCC's registers.
        pub settings: Signal<In, EnccSettings>,
        /// The QP of the `event` of the cycle before, if its reference is to be kept.
        pub committed: Signal<In, ForQp>,
        /// The rate that it then had.
        pub committed_rate: Signal<In, Rate>,
        /// What a notice or a count says.
        pub body: Signal<In, NoticeBody>,
        /// The QP that the notice is for.
        pub lookup: Signal<In, ForQp>,
        /// The event that is applied.
        pub event: Signal<In, LimitsEvent>,
        /// What has ended, if that is a round.
        pub progress: Signal<In, Progress>,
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
        /// Whether the last event made its rate the reference, and with what damping.
        moved: DFF<bool>,
        damping: DFF<Bits<3>>,
        /// These are compared as they are, so that no choice comes before an adder.
        offered: Signal<Local, Bits<WIDE_BITS>>,
        doubled: Signal<Local, Bits<WIDE_BITS>>,
        wide_ceiling: Signal<Local, Bits<WIDE_BITS>>,
        doubles: Signal<Local, bool>,
        excused_rounds: Constant<Bits<2>> = Constant::new(EXCUSED_ROUNDS.to_bits()),
        most_quiet: Constant<Bits<4>> = Constant::new(MOST_QUIET.to_bits()),
    }
}

#[kernel]
impl Logic for EnccLaw {
    fn update(&mut self) {
        dff_setup!(self, clock, moved, damping);
        clock!(self, clock, offers);
        let offer = self.offers.offer.val();
        let rate = self.rate.val();
        let ceiling = self.ceiling.val();
        let rounds = self.rounds.val();
        let progress = self.progress.val();

        self.offers.encc_pull_shift.next = self.settings.val().encc_pull_shift;
        self.offers.reference.next.valid = self.committed.val().valid && self.moved.q.val();
        self.offers.reference.next.qp = self.committed.val().qp;
        self.offers.reference.next.rate = self.committed_rate.val();
        self.offers.reference.next.damping = self.damping.q.val();
        self.offers.body.next = self.body.val();
        self.offers.lookup.next = self.lookup.val();
        self.is_bottleneck.next = offer.is_bottleneck;

        self.offered.next = bit_cast::<WIDE_BITS, _>(offer.rate);
        self.doubled.next = bit_cast::<WIDE_BITS, _>(rate) << 1;
        self.wide_ceiling.next = bit_cast::<WIDE_BITS, _>(ceiling);
        self.doubles.next = progress.ends_window
            && ((progress.ends_round && rounds.quiet >= self.settings.val().encc_quiet_rounds)
                || rounds.quiet == self.most_quiet.val());
        self.rises.next = self.doubles.val() && rate != ceiling;

        self.new_rate.next = rate;
        self.new_rounds.next = rounds;
        self.moved.d.next = false;
        self.damping.d.next = 0.into();
        if self.event.val() == LimitsEvent::Notice && offer.is_silence {
            if !offer.is_damped
                && (placed_at::<CUT_BITS>(rate, DEEP_CUT_SHIFT) - bit_cast::<CUT_BITS, _>(ceiling))
                    .get_bit(CUT_BITS - 1)
            {
                self.new_rate.next = ceiling;
                self.moved.d.next = true;
            }
            self.new_rounds.next.quiet = self.most_quiet.val();
        } else if self.event.val() == LimitsEvent::Notice {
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
            if self.doubles.val() {
                self.new_rate.next = ceiling;
                if (self.doubled.val() - self.wide_ceiling.val()).get_bit(WIDE_BITS - 1) {
                    self.new_rate.next = bit_cast::<RATE_BITS, _>(self.doubled.val());
                }
            }
            self.moved.d.next = self.doubles.val() || progress.ends_round;
            self.damping.d.next = progress.damping;
            if progress.ends_round && rounds.quiet != self.most_quiet.val() {
                self.new_rounds.next.quiet = rounds.quiet + 1;
            }
            if progress.ends_round && rounds.excused.any() {
                self.new_rounds.next.excused = rounds.excused - 1;
            }
        } else {
            self.moved.d.next = true;
            self.new_rounds.next.quiet = self.most_quiet.val();
            self.new_rounds.next.excused = 0.into();
        }
    }
}
