//! The second half of a visit: DCQCN's cut or increase.

use super::{Action, State, Verdict};
use crate::common::{Multiplier, WideMultiplier, new_block, record};
use crate::nic::registers::DcqcnSettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// The size of the change, whichever it is.
    struct Step {
        /// The share of the rate that a cut takes, in 1/65536.
        share: Bits<16>,
        /// An increase adds nothing to the target while it is `recovering`, then the additive step, or `hyper` steps.
        recovering: bool,
        hyper: Bits<8>,
    }
}

new_block! {
    /// Carries out a [`Verdict`]. `done` and `result` follow `verdict` and `timed` by five cycles. It takes one in each
    /// cycle, and never stalls.
    pub(super) struct Rates() {
        pub clock: Signal<In, Clock>,
        /// Makes `result` the state of a closed QP.
        pub clear: Signal<In, bool>,
        pub settings: Signal<In, DcqcnSettings>,
        pub verdict: Signal<In, Verdict>,
        pub timed: Signal<In, State>,
        pub done: Signal<Out, Verdict>,
        pub result: Signal<Out, State>,
        /// The percentage that one cut may take, and that as a share, in 2^-22.
        deepest_percent: DFF<Bits<7>>,
        deepest: Multiplier<7, 16, 23>,
        halves_alpha: DFF<bool>,
        taken: WideMultiplier,
        hyper_step: Multiplier<8, 17, 25>,
        /// What a CNP leaves of 1 - alpha, in the paper's variant.
        headroom: Multiplier<16, 10, 26>,
        verdicts: [DFF<Verdict>; 5],
        states: [DFF<State>; 5],
        step: DFF<Step>,
        additive_step: DFF<Bits<17>>,
        /// The target before it is held to its limit, and a cut's limit.
        unbounded: DFF<Bits<30>>,
        floor: DFF<Bits<24>>,
        share: Signal<Local, Bits<16>>,
        past_timer: Signal<Local, Bits<10>>,
        past_bytes: Signal<Local, Bits<10>>,
        past_both: Signal<Local, Bits<10>>,
        limit: Signal<Local, Bits<24>>,
        closed: Constant<State> = Constant::new(State::default()),
    }
}

impl Logic for Rates {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, deepest_percent, halves_alpha, step, additive_step, unbounded, floor);
        clock!(self, clock, deepest, taken, hyper_step, headroom);
        self.done.next = self.verdicts[4].q.val();
        self.result.next = self.states[4].q.val();
        if self.verdicts[4].q.val().valid
            && self.verdicts[4].q.val().action == Action::Increase
            && self.states[4].q.val().rate.get_bits::<20>(4) == self.states[4].q.val().ceiling
        {
            self.result.next.limited = self.states[4].q.val().cnp_for_cut;
        }
        for i in 0..5 {
            self.verdicts[i].clock.next = self.clock.val();
            self.states[i].clock.next = self.clock.val();
            self.states[i].d.next = self.states[i].q.val();
        }
        self.verdicts[0].d.next = self.verdict.val();
        for i in 1..5 {
            self.verdicts[i].d.next = self.verdicts[i - 1].q.val();
        }

        self.deepest_percent.d.next = 100 - self.settings.val().rpg_min_dec_fac;
        self.halves_alpha.d.next = self.settings.val().rpg_gd > 10;
        self.deepest.a.next = self.deepest_percent.q.val();
        self.deepest.b.next = 41_943.into();

        // Stage 0 holds the factors. Each `past` is a count of steps less the threshold and one more.
        self.share.next = self.timed.val().alpha;
        self.past_timer.next =
            bit_cast::<10, 8>(self.timed.val().timer_steps) + !bit_cast::<10, 5>(self.settings.val().rpg_threshold);
        self.past_bytes.next =
            bit_cast::<10, 8>(self.timed.val().byte_steps) + !bit_cast::<10, 5>(self.settings.val().rpg_threshold);
        self.past_both.next = bit_cast::<10, 8>(self.timed.val().timer_steps)
            + bit_cast::<10, 8>(self.timed.val().byte_steps)
            + !bit_cast::<10, 5>(self.settings.val().rpg_threshold);
        if self.verdict.val().valid {
            self.states[0].d.next = self.timed.val();
            if self.halves_alpha.q.val() {
                self.share.next = self.timed.val().alpha >> 1;
            }
            self.step.d.next.share = self.share.val();
            if (self.deepest.product.val().get_bits::<17>(6) - bit_cast::<17, 16>(self.share.val())).get_bit(16) {
                self.step.d.next.share = self.deepest.product.val().get_bits::<16>(6);
            }
            if self.verdict.val().slow_restart {
                self.step.d.next.share = 0x8000.into();
            }
            self.step.d.next.hyper = 0.into();
            if self.settings.val().dcqcn_paper.any() {
                self.step.d.next.recovering = self.past_timer.val().get_bit(9) && self.past_bytes.val().get_bit(9);
                if self.past_timer.val().get_bit(9) || self.past_bytes.val().get_bit(9) {
                    self.step.d.next.hyper = 0.into();
                } else if self.timed.val().timer_steps < self.timed.val().byte_steps {
                    self.step.d.next.hyper = bit_cast::<8, 10>(self.past_timer.val()) + 1;
                } else {
                    self.step.d.next.hyper = bit_cast::<8, 10>(self.past_bytes.val()) + 1;
                }
            } else {
                self.step.d.next.recovering = self.past_both.val().get_bit(9);
                if !self.past_both.val().get_bit(9) && self.past_both.val().any() {
                    self.step.d.next.hyper = 1.into();
                }
            }
        }

        // Stage 1 holds the products, but for a cut's.
        if self.verdicts[0].q.val().valid {
            self.states[1].d.next = self.states[0].q.val();
        }
        self.taken.a.next = self.states[0].q.val().rate;
        self.taken.b.next = self.step.q.val().share;
        self.hyper_step.a.next = self.step.q.val().hyper;
        self.hyper_step.b.next = self.settings.val().rpg_hai_rate;
        self.headroom.a.next = !self.states[0].q.val().alpha;
        self.headroom.b.next = self.settings.val().dce_tcp_g;
        self.additive_step.d.next = 0.into();
        if !self.step.q.val().recovering && !self.step.q.val().hyper.any() {
            self.additive_step.d.next = self.settings.val().rpg_ai_rate;
        }

        // Stage 2 holds an increase's sum, and a cut's product.
        if self.verdicts[1].q.val().valid {
            self.states[2].d.next = self.states[1].q.val();
            if self.verdicts[1].q.val().raises_alpha {
                self.states[2].d.next.alpha = !self.headroom.product.val().get_bits::<16>(10);
            }
            self.unbounded.d.next = bit_cast::<30, 24>(self.states[1].q.val().target_rate)
                + ((bit_cast::<30, 25>(self.hyper_step.product.val())
                    | bit_cast::<30, 17>(self.additive_step.q.val()))
                    << 4);
        }

        // Stage 3 holds that sum within its limit, or a cut's difference.
        self.limit.next = bit_cast::<24, 17>(self.settings.val().rpg_min_rate) << 4;
        if self.verdicts[2].q.val().valid {
            self.states[3].d.next = self.states[2].q.val();
            self.floor.d.next = self.limit.val();
            if self.states[2].q.val().rate < self.limit.val() {
                self.floor.d.next = self.states[2].q.val().rate;
            }
            if self.verdicts[2].q.val().action == Action::Cut {
                self.states[3].d.next.rate = self.states[2].q.val().rate - self.taken.product.val().get_bits::<24>(16);
                if self.verdicts[2].q.val().slow_restart {
                    self.states[3].d.next.target_rate = self.states[2].q.val().target_rate >> 1;
                }
            } else if self.verdicts[2].q.val().action == Action::Increase {
                self.states[3].d.next.target_rate = bit_cast::<24, 20>(self.states[2].q.val().ceiling) << 4;
                if self.unbounded.q.val().get_bits::<26>(4) < bit_cast::<26, 20>(self.states[2].q.val().ceiling) {
                    self.states[3].d.next.target_rate = bit_cast::<24, 30>(self.unbounded.q.val());
                }
            }
        }

        // Stage 4 holds a cut within its limit, or an increase's rate, halfway to the target.
        if self.verdicts[3].q.val().valid {
            self.states[4].d.next = self.states[3].q.val();
            if self.verdicts[3].q.val().action == Action::Cut && self.states[3].q.val().rate < self.floor.q.val() {
                self.states[4].d.next.rate = self.floor.q.val();
            } else if self.verdicts[3].q.val().action == Action::Increase {
                self.states[4].d.next.restarting = false;
                // a - !b is a + b + 1, in one adder.
                self.states[4].d.next.rate = (bit_cast::<25, 24>(self.states[3].q.val().rate)
                    - !bit_cast::<25, 24>(self.states[3].q.val().target_rate))
                .get_bits::<24>(1);
            }
            if self.verdicts[3].q.val().slow_restart && self.states[3].q.val().target_rate < self.floor.q.val() {
                self.states[4].d.next.target_rate = self.floor.q.val();
            }
        }
        if self.clear.val() {
            self.states[4].d.next = self.closed.val();
        }
    }
}
