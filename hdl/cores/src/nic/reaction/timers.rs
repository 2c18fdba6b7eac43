//! The first half of a request: DCQCN's timers, and what they call for.

use super::periods::{DecayTable, Filler, Timer};
use super::{Action, Decision, LawEvent, State};
use crate::common::prelude::*;
use crate::common::{Multiplier, new_block, record};
use crate::nic::Load;
use crate::nic::registers::DcqcnSettings;

const OVERFLOW_LOSSES: u64 = weir_model::nic::dcqcn::OVERFLOW_LOSSES as u64;

record! {
    struct Findings {
        valid: bool,
        event: LawEvent,
        now: Tick,
        excused: bool,
        /// A CNP or a timeout for a QP under DCQCN, and another loss for one that is limited.
        cnp: bool,
        timeout: bool,
        loss: bool,
        /// The CNP or the timeout starts its timers.
        first: bool,
        /// Its rate is under half of its target.
        is_far_below: bool,
        /// The loss cuts the rate.
        slow_restart: bool,
        step_expired: bool,
        alpha_expired: bool,
        cut_expired: bool,
        increase_expired: bool,
        rate_before: Rate,
    }

    /// The three periods, in us, with 0 taken as 1.
    struct Periods {
        alpha: Microseconds,
        cut: Microseconds,
        increase: Microseconds,
    }
}

new_block! {
    /// Moves a QP's timers, decays its alpha, and decides between a cut, a step, an increase and none.
    ///
    /// `decision` and `timed` follow `requested` and `stored` by six cycles. A timer's request that finds nothing due
    /// ends here. It takes a request in each cycle, and never stalls.
    pub(super) struct Timers() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// DCQCN's registers.
        pub settings: Signal<In, DcqcnSettings>,
        /// One of those is being written.
        pub settings_written: Signal<In, bool>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// There is a request.
        pub requested: Signal<In, bool>,
        /// Its event.
        pub event: Signal<In, LawEvent>,
        /// Its QP's state.
        pub stored: Signal<In, State>,
        /// With `stored`: CNPs and losses do not count.
        pub excused: Signal<In, bool>,
        /// The state as it was read, one cycle after `stored`.
        pub seen: Signal<Out, State>,
        /// What the timers and the event call for.
        pub decision: Signal<Out, Decision>,
        /// The QP's state, with its timers moved.
        pub timed: Signal<Out, State>,
        /// The timers' tables are being filled, and no timer expires.
        pub filling: Signal<Out, bool>,
        filler: Filler,
        alpha_timer: Timer = Timer::build(),
        cut_timer: Timer = Timer::build(),
        increase_timer: Timer = Timer::build(),
        decay_table: DecayTable = DecayTable::build(),
        decayed: Multiplier<ALPHA_BITS, ALPHA_BITS, { 2 * ALPHA_BITS }>,
        periods: DFF<Periods>,
        /// A step is due so long before the increase, since the same events put off both. It needs no timestamp.
        step_lead: DFF<Tick>,
        step_lateness: DFF<Tick>,
        findings: [DFF<Findings>; 4],
        states: [DFF<State>; 6],
        decisions: [DFF<Decision>; 2],
        /// Alpha's periods ended, and what they add.
        decays: DFF<bool>,
        gain: DFF<Alpha>,
        paper: Signal<Local, bool>,
        step_expired: Signal<Local, bool>,
        cut: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Timers {
    fn update(&mut self) {
        dff_setup!(self, clock, periods, step_lead, step_lateness, decays, gain);
        clock!(self, clock, filler, alpha_timer, cut_timer, increase_timer, decay_table, decayed);
        let state_0 = self.states[0].q.val();
        let fill = self.filler.fill.val();
        let settings = self.settings.val();
        let periods = self.periods.q.val();
        let findings_0 = self.findings[0].q.val();
        let now = self.now.val();
        let findings_1 = self.findings[1].q.val();
        let state_1 = self.states[1].q.val();

        for i in 0..4 {
            self.findings[i].clock.next = self.clock.val();
            self.findings[i].d.next = self.findings[i].q.val();
        }
        for i in 0..6 {
            self.states[i].clock.next = self.clock.val();
            self.states[i].d.next = self.states[i].q.val();
        }
        for i in 0..2 {
            self.decisions[i].clock.next = self.clock.val();
            self.decisions[i].d.next = self.decisions[i].q.val();
        }
        self.seen.next = state_0;
        self.decision.next = self.decisions[1].q.val();
        self.timed.next = self.states[5].q.val();
        self.filling.next = fill.active;
        self.paper.next = settings.dcqcn_paper.any();

        self.periods.d.next.alpha = settings.dce_tcp_rtt;
        self.periods.d.next.cut = settings.rate_reduce_monitor_period;
        self.periods.d.next.increase = settings.rpg_time_reset;
        self.step_lead.d.next = placed_at::<TICK_BITS>(settings.rpg_time_reset, TICK_FRACTION)
            - placed_at::<TICK_BITS>(settings.slow_restart_period, TICK_FRACTION);
        self.filler.restart.next = self.reset.val() || self.settings_written.val();
        self.alpha_timer.fill.next = fill;
        self.alpha_timer.period.next = periods.alpha;
        self.cut_timer.fill.next = fill;
        self.cut_timer.period.next = periods.cut;
        self.increase_timer.fill.next = fill;
        self.increase_timer.period.next = periods.increase;
        self.decay_table.fill.next = fill;
        self.decay_table.period_ends.next = self.alpha_timer.period_ends.val();
        self.decay_table.dce_tcp_g.next = settings.dce_tcp_g;

        // Stage 0 holds the state as it was read.
        self.findings[0].d.next.valid = self.requested.val();
        if self.requested.val() {
            self.findings[0].d.next.event = self.event.val();
            self.findings[0].d.next.excused = self.excused.val();
            self.states[0].d.next = self.stored.val();
        }

        // Stage 1 holds each timer's lateness.
        self.alpha_timer.check.next = findings_0.valid && state_0.limited;
        self.alpha_timer.now.next = now;
        self.alpha_timer.due.next = state_0.alpha_due;
        self.cut_timer.check.next = findings_0.valid && state_0.limited && !self.paper.val();
        self.cut_timer.now.next = now;
        self.cut_timer.due.next = state_0.cut_due;
        self.increase_timer.check.next = findings_0.valid && state_0.limited;
        self.increase_timer.now.next = now;
        self.increase_timer.due.next = state_0.increase_due;
        self.findings[1].d.next.valid = false;
        if findings_0.valid && (state_0.limited || findings_0.event != LawEvent::Timer) {
            self.findings[1].d.next = findings_0;
            self.findings[1].d.next.now = now;
            self.findings[1].d.next.rate_before = state_0.rate;
            self.findings[1].d.next.cnp = findings_0.event == LawEvent::Cnp && state_0.dcqcn && !findings_0.excused;
            self.findings[1].d.next.timeout =
                findings_0.event == LawEvent::Timeout && state_0.dcqcn && !findings_0.excused;
            self.findings[1].d.next.loss = findings_0.event == LawEvent::Loss && state_0.limited && !findings_0.excused;
            self.findings[1].d.next.is_far_below = state_0.rate < (state_0.target_rate >> 1);
            self.step_lateness.d.next = now + self.step_lead.q.val() - state_0.increase_due;
            self.states[1].d.next = state_0;
            if findings_0.event == LawEvent::Load {
                self.states[1].d.next.dcqcn = self.load.val().setup.algorithm.dcqcn;
                self.states[1].d.next.ceiling = self.load.val().setup.rate;
            }
            if findings_0.event == LawEvent::Load
                || findings_0.event == LawEvent::Restart
                || findings_0.event == LawEvent::Notice
            {
                self.states[1].d.next.limited = false;
                self.states[1].d.next.restarting = false;
                self.states[1].d.next.losses_left = 0.into();
                self.states[1].d.next.alpha = 0.into();
            }
        }

        // Stage 2 waits for the tables, and a QP that is not limited starts afresh.
        self.decay_table.read.next = self.alpha_timer.expired.val();
        self.decay_table.lateness.next = self.alpha_timer.lateness.val();
        self.step_expired.next = findings_1.event == LawEvent::Timer
            && state_1.restarting
            && findings_1.is_far_below
            && !self.step_lateness.q.val().get_bit(TICK_BITS - 1)
            && !fill.active;
        self.findings[2].d.next.valid = false;
        if findings_1.valid
            && (findings_1.event != LawEvent::Timer
                || self.alpha_timer.expired.val()
                || self.cut_timer.expired.val()
                || self.increase_timer.expired.val()
                || self.step_expired.val())
        {
            self.findings[2].d.next = findings_1;
            self.findings[2].d.next.first = (findings_1.cnp || findings_1.timeout) && !state_1.limited;
            if findings_1.is_far_below {
                self.findings[2].d.next.slow_restart =
                    findings_1.loss && (!state_1.restarting || (state_1.cnp_for_cut && state_1.losses_left == 1));
            } else {
                self.findings[2].d.next.slow_restart = findings_1.loss
                    && state_1.cnp_for_cut
                    && state_1.restarting
                    && !state_1.timer_steps.any()
                    && self.step_lateness.q.val().get_bit(TICK_BITS - 1);
            }
            self.findings[2].d.next.step_expired = self.step_expired.val();
            self.findings[2].d.next.alpha_expired = self.alpha_timer.expired.val() && state_1.limited;
            self.findings[2].d.next.cut_expired = self.cut_timer.expired.val() && state_1.limited;
            self.findings[2].d.next.increase_expired =
                self.increase_timer.expired.val() && findings_1.event == LawEvent::Timer;
            self.states[2].d.next = state_1;
            if !state_1.limited {
                self.states[2].d.next.rate = placed_at::<RATE_BITS>(state_1.ceiling, RATE_FRACTION);
                self.states[2].d.next.target_rate = placed_at::<RATE_BITS>(state_1.ceiling, RATE_FRACTION);
                self.states[2].d.next.cnp_for_alpha = false;
                self.states[2].d.next.cnp_for_cut = false;
                self.states[2].d.next.timer_steps = 0.into();
                self.states[2].d.next.byte_steps = 0.into();
            }
        }

        // Stage 3 has the tables' answers beside it, and the state at a first CNP.
        self.findings[3].d.next.valid = false;
        if self.findings[2].q.val().valid {
            self.findings[3].d.next = self.findings[2].q.val();
            self.states[3].d.next = self.states[2].q.val();
            if self.findings[2].q.val().first {
                self.states[3].d.next.limited = true;
                self.states[3].d.next.alpha = (bit_cast::<ALPHA_BITS, _>(settings.initial_alpha_value) << 6) | 63;
                if !self.paper.val()
                    && settings.rate_to_set_on_first_cnp.any()
                    && bit_cast::<CEILING_BITS, _>(settings.rate_to_set_on_first_cnp) < self.states[2].q.val().ceiling
                {
                    self.states[3].d.next.rate =
                        placed_at::<RATE_BITS>(settings.rate_to_set_on_first_cnp, RATE_FRACTION);
                    self.states[3].d.next.target_rate =
                        placed_at::<RATE_BITS>(settings.rate_to_set_on_first_cnp, RATE_FRACTION);
                }
            }
        }

        // Stage 4 holds the decision and the timers' next times.
        let found = self.findings[3].q.val();
        let state = self.states[3].q.val();
        self.cut.next = found.slow_restart
            || found.timeout
            || (self.paper.val() && found.cnp)
            || (found.cut_expired && state.cnp_for_cut);
        self.decayed.a.next = state.alpha;
        self.decayed.b.next = self.decay_table.decay.val().kept;
        self.decisions[0].d.next.valid = found.valid;
        if found.valid {
            self.decisions[0].d.next.excused = found.excused;
            self.decisions[0].d.next.rate_before = found.rate_before;
            self.decisions[0].d.next.raises_alpha = self.paper.val() && found.cnp;
            self.decisions[0].d.next.slow_restart = found.slow_restart || found.timeout;
            self.decisions[0].d.next.timeout = found.timeout;
            self.decisions[0].d.next.overflows = found.slow_restart && state.restarting && found.is_far_below;
            self.decisions[0].d.next.stepping = found.is_far_below && state.losses_left.any();
            self.decisions[0].d.next.action = Action::Keep;
            self.states[4].d.next = state;
            self.decays.d.next = found.alpha_expired;
            self.gain.d.next = 0.into();
            if state.cnp_for_alpha {
                self.gain.d.next = self.decay_table.decay.val().gain;
            }

            if found.first || (self.paper.val() && found.cnp) {
                self.states[4].d.next.alpha_due = found.now + placed_at::<TICK_BITS>(periods.alpha, TICK_FRACTION);
            } else if found.alpha_expired {
                self.states[4].d.next.alpha_due =
                    state.alpha_due + placed_at::<TICK_BITS>(self.alpha_timer.advance.val(), TICK_FRACTION);
            }
            if found.first {
                self.states[4].d.next.cut_due = found.now + placed_at::<TICK_BITS>(periods.cut, TICK_FRACTION);
            } else if found.cut_expired {
                self.states[4].d.next.cut_due =
                    state.cut_due + placed_at::<TICK_BITS>(self.cut_timer.advance.val(), TICK_FRACTION);
            }
            if found.first || found.step_expired || self.cut.val() {
                self.states[4].d.next.increase_due =
                    found.now + placed_at::<TICK_BITS>(periods.increase, TICK_FRACTION);
            } else if found.increase_expired {
                self.states[4].d.next.increase_due =
                    state.increase_due + placed_at::<TICK_BITS>(self.increase_timer.advance.val(), TICK_FRACTION);
            }

            if found.cnp && !self.paper.val() {
                self.states[4].d.next.cnp_for_alpha = !found.first;
                self.states[4].d.next.cnp_for_cut = true;
            } else {
                self.states[4].d.next.cnp_for_alpha = state.cnp_for_alpha && !found.alpha_expired;
                self.states[4].d.next.cnp_for_cut = state.cnp_for_cut && !found.cut_expired;
            }

            if found.loss || found.timeout {
                self.states[4].d.next.restarting = true;
            }
            if (found.loss || found.timeout) && state.losses_left.any() {
                self.states[4].d.next.losses_left = state.losses_left - 1;
            }

            if self.cut.val() {
                self.decisions[0].d.next.action = Action::Cut;
                self.states[4].d.next.timer_steps = 0.into();
                self.states[4].d.next.byte_steps = 0.into();
                if ((self.paper.val() || settings.clamp_tgt_rate.any())
                    && !state.restarting
                    && !found.loss
                    && !found.timeout)
                    || state.byte_steps.any()
                    || (state.timer_steps.any() && settings.clamp_tgt_rate_after_time_inc.any())
                {
                    self.states[4].d.next.target_rate = state.rate;
                }
            } else if found.event == LawEvent::Bytes && state.limited {
                self.decisions[0].d.next.action = Action::Increase;
                self.states[4].d.next.byte_steps = state.byte_steps + !state.byte_steps.all();
            } else if found.step_expired {
                self.decisions[0].d.next.action = Action::Step;
                self.states[4].d.next.losses_left = OVERFLOW_LOSSES.into();
            } else if found.increase_expired {
                self.decisions[0].d.next.action = Action::Increase;
                self.states[4].d.next.timer_steps = state.timer_steps + !state.timer_steps.all();
            }
        }

        // Stage 5 holds the decayed alpha.
        self.decisions[1].d.next.valid = false;
        if self.decisions[0].q.val().valid {
            self.decisions[1].d.next = self.decisions[0].q.val();
            self.states[5].d.next = self.states[4].q.val();
            if self.decays.q.val() {
                self.states[5].d.next.alpha =
                    self.decayed.product.val().get_bits::<ALPHA_BITS>(ALPHA_BITS) + self.gain.q.val();
            }
        }
    }
}
