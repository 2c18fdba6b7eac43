//! The first half of a visit: DCQCN's timers, and what they call for.

use super::periods::{DecayTable, Filler, Timer};
use super::{Action, LawEvent, State, Verdict};
use crate::common::{Multiplier, new_block, record};
use crate::nic::Load;
use crate::nic::registers::DcqcnSettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    struct Findings {
        valid: bool,
        event: LawEvent,
        now: Bits<24>,
        excused: bool,
        /// A CNP for a QP under DCQCN, and a loss for one that is not yet restarting.
        cnp: bool,
        slow_restart: bool,
        /// Either starts its timers.
        first: bool,
        alpha_expired: bool,
        cut_expired: bool,
        increase_expired: bool,
        rate_before: Bits<24>,
    }

    /// The three periods, in us, with 0 taken as 1.
    struct Periods {
        alpha: Bits<17>,
        cut: Bits<17>,
        increase: Bits<17>,
    }
}

new_block! {
    /// Moves a QP's timers, decays its alpha, and decides between a cut, an increase and neither.
    ///
    /// `verdict` and `timed` follow `visiting` and `stored` by six cycles. A timer's visit that finds nothing due ends
    /// here. It takes a visit in each cycle, and never stalls.
    pub(super) struct Timers() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, DcqcnSettings>,
        pub settings_written: Signal<In, bool>,
        pub load: Signal<In, Load>,
        pub now: Signal<In, Bits<24>>,
        pub visiting: Signal<In, bool>,
        pub event: Signal<In, LawEvent>,
        pub stored: Signal<In, State>,
        /// With `stored`: CNPs and losses do not count.
        pub excused: Signal<In, bool>,
        /// The state as it was read, one cycle after `stored`.
        pub seen: Signal<Out, State>,
        pub verdict: Signal<Out, Verdict>,
        pub timed: Signal<Out, State>,
        pub filling: Signal<Out, bool>,
        filler: Filler,
        alpha_timer: Timer = Timer::build(),
        cut_timer: Timer = Timer::build(),
        increase_timer: Timer = Timer::build(),
        decay_table: DecayTable = DecayTable::build(),
        decayed: Multiplier<16, 16, 32>,
        periods: DFF<Periods>,
        findings: [DFF<Findings>; 4],
        states: [DFF<State>; 6],
        verdicts: [DFF<Verdict>; 2],
        /// Alpha's periods ended, and what they add.
        decays: DFF<bool>,
        gain: DFF<Bits<16>>,
        found: Signal<Local, Findings>,
        state: Signal<Local, State>,
        paper: Signal<Local, bool>,
        cut: Signal<Local, bool>,
    }
}

impl Logic for Timers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, periods, decays, gain);
        clock!(self, clock, filler, alpha_timer, cut_timer, increase_timer, decay_table, decayed);
        for i in 0..4 {
            self.findings[i].clock.next = self.clock.val();
            self.findings[i].d.next = self.findings[i].q.val();
        }
        for i in 0..6 {
            self.states[i].clock.next = self.clock.val();
            self.states[i].d.next = self.states[i].q.val();
        }
        for i in 0..2 {
            self.verdicts[i].clock.next = self.clock.val();
            self.verdicts[i].d.next = self.verdicts[i].q.val();
        }
        self.seen.next = self.states[0].q.val();
        self.verdict.next = self.verdicts[1].q.val();
        self.timed.next = self.states[5].q.val();
        self.filling.next = self.filler.fill.val().active;
        self.paper.next = self.settings.val().dcqcn_paper.any();

        self.periods.d.next.alpha = self.settings.val().dce_tcp_rtt;
        self.periods.d.next.cut = self.settings.val().rate_reduce_monitor_period;
        self.periods.d.next.increase = self.settings.val().rpg_time_reset;
        self.filler.restart.next = self.reset.val() || self.settings_written.val();
        self.alpha_timer.fill.next = self.filler.fill.val();
        self.alpha_timer.period.next = self.periods.q.val().alpha;
        self.cut_timer.fill.next = self.filler.fill.val();
        self.cut_timer.period.next = self.periods.q.val().cut;
        self.increase_timer.fill.next = self.filler.fill.val();
        self.increase_timer.period.next = self.periods.q.val().increase;
        self.decay_table.fill.next = self.filler.fill.val();
        self.decay_table.period_ends.next = self.alpha_timer.period_ends.val();
        self.decay_table.dce_tcp_g.next = self.settings.val().dce_tcp_g;

        // Stage 0 holds the state as it was read.
        self.findings[0].d.next.valid = self.visiting.val();
        if self.visiting.val() {
            self.findings[0].d.next.event = self.event.val();
            self.findings[0].d.next.excused = self.excused.val();
            self.states[0].d.next = self.stored.val();
        }

        // Stage 1 holds each timer's lateness.
        self.alpha_timer.check.next = self.findings[0].q.val().valid && self.states[0].q.val().limited;
        self.alpha_timer.now.next = self.now.val();
        self.alpha_timer.due.next = self.states[0].q.val().alpha_due;
        self.cut_timer.check.next =
            self.findings[0].q.val().valid && self.states[0].q.val().limited && !self.paper.val();
        self.cut_timer.now.next = self.now.val();
        self.cut_timer.due.next = self.states[0].q.val().cut_due;
        self.increase_timer.check.next = self.findings[0].q.val().valid && self.states[0].q.val().limited;
        self.increase_timer.now.next = self.now.val();
        self.increase_timer.due.next = self.states[0].q.val().increase_due;
        self.findings[1].d.next.valid = false;
        if self.findings[0].q.val().valid
            && (self.states[0].q.val().limited || self.findings[0].q.val().event != LawEvent::Timer)
        {
            self.findings[1].d.next = self.findings[0].q.val();
            self.findings[1].d.next.now = self.now.val();
            self.findings[1].d.next.rate_before = self.states[0].q.val().rate;
            self.findings[1].d.next.cnp = self.findings[0].q.val().event == LawEvent::Cnp
                && self.states[0].q.val().dcqcn
                && !self.findings[0].q.val().excused;
            self.findings[1].d.next.slow_restart = self.findings[0].q.val().event == LawEvent::Loss
                && self.states[0].q.val().dcqcn
                && !self.findings[0].q.val().excused
                && !self.states[0].q.val().restarting;
            self.states[1].d.next = self.states[0].q.val();
            if self.findings[0].q.val().event == LawEvent::Load {
                self.states[1].d.next.dcqcn = self.load.val().dcqcn;
                self.states[1].d.next.ceiling = self.load.val().rate;
            }
            if self.findings[0].q.val().event == LawEvent::Load
                || self.findings[0].q.val().event == LawEvent::Restart
                || self.findings[0].q.val().event == LawEvent::Notice
            {
                self.states[1].d.next.limited = false;
                self.states[1].d.next.restarting = false;
                self.states[1].d.next.alpha = 0.into();
            }
        }

        // Stage 2 waits for the tables, and a QP that is not limited starts afresh.
        self.decay_table.read.next = self.alpha_timer.expired.val();
        self.decay_table.lateness.next = self.alpha_timer.lateness.val();
        self.findings[2].d.next.valid = false;
        if self.findings[1].q.val().valid
            && (self.findings[1].q.val().event != LawEvent::Timer
                || self.alpha_timer.expired.val()
                || self.cut_timer.expired.val()
                || self.increase_timer.expired.val())
        {
            self.findings[2].d.next = self.findings[1].q.val();
            self.findings[2].d.next.first = (self.findings[1].q.val().cnp || self.findings[1].q.val().slow_restart)
                && !self.states[1].q.val().limited;
            self.findings[2].d.next.alpha_expired = self.alpha_timer.expired.val() && self.states[1].q.val().limited;
            self.findings[2].d.next.cut_expired = self.cut_timer.expired.val() && self.states[1].q.val().limited;
            self.findings[2].d.next.increase_expired =
                self.increase_timer.expired.val() && self.findings[1].q.val().event == LawEvent::Timer;
            self.states[2].d.next = self.states[1].q.val();
            if !self.states[1].q.val().limited {
                self.states[2].d.next.rate = bit_cast::<24, 20>(self.states[1].q.val().ceiling) << 4;
                self.states[2].d.next.target_rate = bit_cast::<24, 20>(self.states[1].q.val().ceiling) << 4;
                self.states[2].d.next.cnp_for_alpha = false;
                self.states[2].d.next.cnp_for_cut = false;
                self.states[2].d.next.timer_steps = 0.into();
                self.states[2].d.next.byte_steps = 0.into();
            }
        }

        // Stage 3 has the tables' answers beside it, and the state at a first CNP or loss.
        self.findings[3].d.next.valid = false;
        if self.findings[2].q.val().valid {
            self.findings[3].d.next = self.findings[2].q.val();
            self.states[3].d.next = self.states[2].q.val();
            if self.findings[2].q.val().first {
                self.states[3].d.next.limited = true;
                self.states[3].d.next.alpha = (bit_cast::<16, 10>(self.settings.val().initial_alpha_value) << 6) | 63;
                if !self.paper.val()
                    && self.settings.val().rate_to_set_on_first_cnp.any()
                    && bit_cast::<20, 17>(self.settings.val().rate_to_set_on_first_cnp) < self.states[2].q.val().ceiling
                {
                    self.states[3].d.next.rate = bit_cast::<24, 17>(self.settings.val().rate_to_set_on_first_cnp) << 4;
                    self.states[3].d.next.target_rate =
                        bit_cast::<24, 17>(self.settings.val().rate_to_set_on_first_cnp) << 4;
                }
            }
        }

        // Stage 4 holds the decision and the timers' next times.
        self.found.next = self.findings[3].q.val();
        self.state.next = self.states[3].q.val();
        self.cut.next = self.found.val().slow_restart
            || (self.paper.val() && self.found.val().cnp)
            || (self.found.val().cut_expired && self.state.val().cnp_for_cut);
        self.decayed.a.next = self.state.val().alpha;
        self.decayed.b.next = self.decay_table.decay.val().kept;
        self.verdicts[0].d.next.valid = self.found.val().valid;
        if self.found.val().valid {
            self.verdicts[0].d.next.excused = self.found.val().excused;
            self.verdicts[0].d.next.rate_before = self.found.val().rate_before;
            self.verdicts[0].d.next.raises_alpha = self.paper.val() && self.found.val().cnp;
            self.verdicts[0].d.next.slow_restart = self.found.val().slow_restart;
            self.verdicts[0].d.next.action = Action::Keep;
            self.states[4].d.next = self.state.val();
            self.decays.d.next = self.found.val().alpha_expired;
            self.gain.d.next = 0.into();
            if self.state.val().cnp_for_alpha {
                self.gain.d.next = self.decay_table.decay.val().gain;
            }

            if self.found.val().first || (self.paper.val() && self.found.val().cnp) {
                self.states[4].d.next.alpha_due =
                    self.found.val().now + (bit_cast::<24, 17>(self.periods.q.val().alpha) << 4);
            } else if self.found.val().alpha_expired {
                self.states[4].d.next.alpha_due =
                    self.state.val().alpha_due + (bit_cast::<24, 17>(self.alpha_timer.advance.val()) << 4);
            }
            if self.found.val().first {
                self.states[4].d.next.cut_due =
                    self.found.val().now + (bit_cast::<24, 17>(self.periods.q.val().cut) << 4);
            } else if self.found.val().cut_expired {
                self.states[4].d.next.cut_due =
                    self.state.val().cut_due + (bit_cast::<24, 17>(self.cut_timer.advance.val()) << 4);
            }
            if self.found.val().first || self.cut.val() {
                self.states[4].d.next.increase_due =
                    self.found.val().now + (bit_cast::<24, 17>(self.periods.q.val().increase) << 4);
            } else if self.found.val().increase_expired {
                self.states[4].d.next.increase_due =
                    self.state.val().increase_due + (bit_cast::<24, 17>(self.increase_timer.advance.val()) << 4);
            }

            if self.found.val().cnp && !self.paper.val() {
                self.states[4].d.next.cnp_for_alpha = !self.found.val().first;
                self.states[4].d.next.cnp_for_cut = true;
            } else {
                self.states[4].d.next.cnp_for_alpha = self.state.val().cnp_for_alpha && !self.found.val().alpha_expired;
                self.states[4].d.next.cnp_for_cut = self.state.val().cnp_for_cut && !self.found.val().cut_expired;
            }

            if self.cut.val() {
                self.verdicts[0].d.next.action = Action::Cut;
                self.states[4].d.next.restarting = self.state.val().restarting || self.found.val().slow_restart;
                self.states[4].d.next.timer_steps = 0.into();
                self.states[4].d.next.byte_steps = 0.into();
                if self.paper.val()
                    || self.settings.val().clamp_tgt_rate.any()
                    || self.state.val().byte_steps.any()
                    || (self.state.val().timer_steps.any() && self.settings.val().clamp_tgt_rate_after_time_inc.any())
                {
                    self.states[4].d.next.target_rate = self.state.val().rate;
                }
            } else if self.found.val().event == LawEvent::Bytes && self.state.val().limited {
                self.verdicts[0].d.next.action = Action::Increase;
                self.states[4].d.next.byte_steps = self.state.val().byte_steps + !self.state.val().byte_steps.all();
            } else if self.found.val().increase_expired {
                self.verdicts[0].d.next.action = Action::Increase;
                self.states[4].d.next.timer_steps = self.state.val().timer_steps + !self.state.val().timer_steps.all();
            }
        }

        // Stage 5 holds the decayed alpha.
        self.verdicts[1].d.next.valid = false;
        if self.verdicts[0].q.val().valid {
            self.verdicts[1].d.next = self.verdicts[0].q.val();
            self.states[5].d.next = self.states[4].q.val();
            if self.decays.q.val() {
                self.states[5].d.next.alpha = self.decayed.product.val().get_bits::<16>(16) + self.gain.q.val();
            }
        }
    }
}
