//! The second half of a request: DCQCN's cut or increase, or a step of slow restart.

use super::{Action, Decision, State};
use crate::common::prelude::*;
use crate::common::{Multiplier, WideMultiplier, new_block, record};
use crate::nic::registers::DcqcnSettings;

const STEP_SHIFT: usize = weir_model::nic::dcqcn::STEP_SHIFT;
const FALL_SHIFT: usize = weir_model::nic::dcqcn::FALL_SHIFT;
const TIMEOUT_SHARE: u64 = weir_model::nic::dcqcn::TIMEOUT_SHARE as u64;

/// A target rate with 255 hyper steps on top.
const SUM_BITS: usize = SHARE_BITS + 8 + 1;

record! {
    /// The size of the change, whichever it is.
    struct Step {
        /// The share of the rate that a cut takes, in 1/65536.
        share: Alpha,
        /// An increase adds nothing to the target while it is `recovering`, then the additive step, or `hyper` steps.
        recovering: bool,
        hyper: Bits<8>,
    }
}

new_block! {
    /// Carries out a [`Decision`]. `done` and `result` follow `decision` and `timed` by five cycles. It takes one in
    /// each cycle, and never stalls.
    pub(super) struct Rates() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Makes `result` the state of a closed QP.
        pub clear: Signal<In, bool>,
        /// DCQCN's registers.
        pub settings: Signal<In, DcqcnSettings>,
        /// What to do.
        pub decision: Signal<In, Decision>,
        /// The QP's state, with its timers moved.
        pub timed: Signal<In, State>,
        /// The decision that has been carried out.
        pub done: Signal<Out, Decision>,
        /// The QP's new state.
        pub result: Signal<Out, State>,
        /// The percentage that one cut may take, and that as a share, in 2^-22.
        deepest_percent: DFF<Bits<7>>,
        deepest: Multiplier<7, 16, 23>,
        halves_alpha: DFF<bool>,
        taken: WideMultiplier,
        hyper_step: Multiplier<8, MBPS_BITS, { MBPS_BITS + 8 }>,
        /// What a CNP leaves of 1 - alpha, in the paper's variant.
        headroom: Multiplier<ALPHA_BITS, 10, { ALPHA_BITS + 10 }>,
        decisions: [DFF<Decision>; 5],
        states: [DFF<State>; 5],
        step: DFF<Step>,
        additive_step: DFF<Mbps>,
        /// The target before it is held to its limit, and a cut's limit.
        unbounded: DFF<Bits<SUM_BITS>>,
        floor: DFF<Rate>,
        share: Signal<Local, Alpha>,
        past_timer: Signal<Local, Bits<10>>,
        past_bytes: Signal<Local, Bits<10>>,
        past_both: Signal<Local, Bits<10>>,
        limit: Signal<Local, Rate>,
        closed: Constant<State> = Constant::new(State::default()),
    }
}

#[kernel]
impl Logic for Rates {
    fn update(&mut self) {
        dff_setup!(self, clock, deepest_percent, halves_alpha, step, additive_step, unbounded, floor);
        clock!(self, clock, deepest, taken, hyper_step, headroom);
        let state_4 = self.states[4].q.val();
        let settings = self.settings.val();
        let timed = self.timed.val();
        let step = self.step.q.val();
        let decision_2 = self.decisions[2].q.val();
        let state_2 = self.states[2].q.val();
        let decision_3 = self.decisions[3].q.val();
        let state_3 = self.states[3].q.val();
        let floor = self.floor.q.val();

        self.done.next = self.decisions[4].q.val();
        self.result.next = state_4;
        if self.decisions[4].q.val().valid
            && self.decisions[4].q.val().action == Action::Increase
            && state_4.rate.get_bits::<CEILING_BITS>(RATE_FRACTION) == state_4.ceiling
        {
            self.result.next.limited = state_4.cnp_for_cut;
        }
        for i in 0..5 {
            self.decisions[i].clock.next = self.clock.val();
            self.states[i].clock.next = self.clock.val();
            self.states[i].d.next = self.states[i].q.val();
        }
        self.decisions[0].d.next = self.decision.val();
        for i in 1..5 {
            self.decisions[i].d.next = self.decisions[i - 1].q.val();
        }

        self.deepest_percent.d.next = 100 - settings.rpg_min_dec_fac;
        self.halves_alpha.d.next = settings.rpg_gd > 10;
        self.deepest.a.next = self.deepest_percent.q.val();
        self.deepest.b.next = 41_943.into();

        // Stage 0 holds the factors. Each `past` is a count of steps less the threshold and one more.
        self.share.next = timed.alpha;
        self.past_timer.next = bit_cast::<10, _>(timed.timer_steps) + !bit_cast::<10, _>(settings.rpg_threshold);
        self.past_bytes.next = bit_cast::<10, _>(timed.byte_steps) + !bit_cast::<10, _>(settings.rpg_threshold);
        self.past_both.next = bit_cast::<10, _>(timed.timer_steps)
            + bit_cast::<10, _>(timed.byte_steps)
            + !bit_cast::<10, _>(settings.rpg_threshold);
        if self.decision.val().valid {
            self.states[0].d.next = timed;
            if self.halves_alpha.q.val() {
                self.share.next = timed.alpha >> 1;
            }
            self.step.d.next.share = self.share.val();
            if (self.deepest.product.val().get_bits::<{ ALPHA_BITS + 1 }>(6)
                - bit_cast::<{ ALPHA_BITS + 1 }, _>(self.share.val()))
            .get_bit(ALPHA_BITS)
            {
                self.step.d.next.share = self.deepest.product.val().get_bits::<ALPHA_BITS>(6);
            }
            if self.decision.val().timeout {
                self.step.d.next.share = TIMEOUT_SHARE.into();
            } else if self.decision.val().slow_restart {
                self.step.d.next.share = 0x8000.into();
            } else if self.decision.val().stepping
                && (!self.share.val().get_bits::<2>(ALPHA_BITS - 2).any()
                    || !self.deepest.product.val().get_bits::<3>(6 + ALPHA_BITS - 2).any())
            {
                self.step.d.next.share = 0x4000.into();
            }
            self.step.d.next.hyper = 0.into();
            if settings.dcqcn_paper.any() {
                self.step.d.next.recovering = self.past_timer.val().get_bit(9) && self.past_bytes.val().get_bit(9);
                if self.past_timer.val().get_bit(9) || self.past_bytes.val().get_bit(9) {
                    self.step.d.next.hyper = 0.into();
                } else if timed.timer_steps < timed.byte_steps {
                    self.step.d.next.hyper = bit_cast::<8, _>(self.past_timer.val()) + 1;
                } else {
                    self.step.d.next.hyper = bit_cast::<8, _>(self.past_bytes.val()) + 1;
                }
            } else {
                self.step.d.next.recovering = self.past_both.val().get_bit(9);
                if !self.past_both.val().get_bit(9) && self.past_both.val().any() {
                    self.step.d.next.hyper = 1.into();
                }
            }
        }

        // Stage 1 holds the products, but for a cut's, and the result of a slow restart's step.
        let state_0 = self.states[0].q.val();
        if self.decisions[0].q.val().valid {
            self.states[1].d.next = state_0;
            if self.decisions[0].q.val().action == Action::Step {
                self.states[1].d.next.rate = state_0.rate + state_0.target_rate.get_bits::<RATE_BITS>(STEP_SHIFT);
                self.states[1].d.next.target_rate =
                    state_0.target_rate - state_0.target_rate.get_bits::<RATE_BITS>(FALL_SHIFT);
            }
        }
        self.taken.a.next = state_0.rate;
        self.taken.b.next = step.share;
        self.hyper_step.a.next = step.hyper;
        self.hyper_step.b.next = settings.rpg_hai_rate;
        self.headroom.a.next = !state_0.alpha;
        self.headroom.b.next = settings.dce_tcp_g;
        self.additive_step.d.next = 0.into();
        if !step.recovering && !step.hyper.any() {
            self.additive_step.d.next = settings.rpg_ai_rate;
        }

        // Stage 2 holds an increase's sum, and a cut's product.
        if self.decisions[1].q.val().valid {
            self.states[2].d.next = self.states[1].q.val();
            if self.decisions[1].q.val().raises_alpha {
                self.states[2].d.next.alpha = !self.headroom.product.val().get_bits::<ALPHA_BITS>(10);
            }
            self.unbounded.d.next = bit_cast::<SUM_BITS, _>(self.states[1].q.val().target_rate)
                + placed_at::<SUM_BITS>(
                    self.hyper_step.product.val() | bit_cast::<{ MBPS_BITS + 8 }, _>(self.additive_step.q.val()),
                    RATE_FRACTION,
                );
        }

        // Stage 3 holds that sum within its limit, or a cut's difference.
        self.limit.next = placed_at::<RATE_BITS>(settings.rpg_min_rate, RATE_FRACTION);
        if decision_2.valid {
            self.states[3].d.next = state_2;
            self.floor.d.next = self.limit.val();
            if state_2.rate < self.limit.val() {
                self.floor.d.next = state_2.rate;
            }
            if decision_2.action == Action::Cut {
                self.states[3].d.next.rate = state_2.rate - self.taken.product.val().get_bits::<RATE_BITS>(ALPHA_BITS);
                if decision_2.overflows {
                    self.states[3].d.next.target_rate = state_2.target_rate >> 1;
                }
            } else if decision_2.action == Action::Increase {
                self.states[3].d.next.target_rate = placed_at::<RATE_BITS>(state_2.ceiling, RATE_FRACTION);
                if self.unbounded.q.val().get_bits::<{ SUM_BITS - RATE_FRACTION }>(RATE_FRACTION)
                    < bit_cast::<{ SUM_BITS - RATE_FRACTION }, _>(state_2.ceiling)
                {
                    self.states[3].d.next.target_rate = bit_cast::<RATE_BITS, _>(self.unbounded.q.val());
                }
            }
        }

        // Stage 4 holds a cut within its limit, or an increase's rate, halfway to the target.
        if decision_3.valid {
            self.states[4].d.next = state_3;
            if decision_3.action == Action::Cut && state_3.rate < floor {
                self.states[4].d.next.rate = floor;
            } else if decision_3.action == Action::Increase {
                self.states[4].d.next.restarting = false;
                self.states[4].d.next.losses_left = 0.into();
                // a - !b is a + b + 1, in one adder.
                self.states[4].d.next.rate = (bit_cast::<{ RATE_BITS + 1 }, _>(state_3.rate)
                    - !bit_cast::<{ RATE_BITS + 1 }, _>(state_3.target_rate))
                .get_bits::<RATE_BITS>(1);
            }
            if decision_3.overflows && state_3.target_rate < floor {
                self.states[4].d.next.target_rate = floor;
            }
        }
        if self.clear.val() {
            self.states[4].d.next = self.closed.val();
        }
    }
}
