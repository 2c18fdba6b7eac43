//! DCQCN's reaction point, in the paper's variant and in mlx5's.
//!
//! Timers are timestamps. A QP's state changes only in an update, which first applies what has fallen due.

use super::{DcqcnSettings, PacedRate, Tick};

/// The most lateness of a timer, in us, that one update makes up.
pub const CATCH_UP: usize = 255;

/// A step of slow restart adds to the rate the target, shifted right by this.
pub const STEP_SHIFT: usize = 6;

/// The same for what it takes from the target.
pub const FALL_SHIFT: usize = 8;

/// The share of the rate that a timeout takes, in 1/65536.
pub const TIMEOUT_SHARE: u32 = (1 << 16) - (1 << (16 - STEP_SHIFT));

/// So many losses between two steps show that a buffer still overflows. One may be a link's.
pub const OVERFLOW_LOSSES: u8 = 2;

/// Why a QP is updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Only to look at its timers.
    Timer,
    /// Its [`ByteCounter`] expired.
    Bytes,
    /// A CNP came for it.
    Cnp,
    /// Its transport has reported a rewind or a timeout, and slow restart is on.
    Loss,
    /// That loss is a timeout of a fixed timer.
    Timeout,
}

/// One QP's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct State {
    /// The rate that the QP is paced at.
    pub rate: PacedRate,
    /// The rate that increases head for.
    pub target_rate: PacedRate,
    /// The estimate of congestion, in 1/65536.
    pub alpha: u16,
    /// Whether the timers run: from the first CNP or timeout until the rate is back at its ceiling.
    pub limited: bool,
    /// Whether it has lost a packet while limited, and no increase has come since.
    pub restarting: bool,
    /// How many more losses before the next step halve the target; 0 if none do.
    losses_left: u8,
    ceiling: PacedRate,
    cnp_for_alpha: bool,
    cnp_for_cut: bool,
    timer_steps: u8,
    byte_steps: u8,
    alpha_due: Tick,
    cut_due: Tick,
    increase_due: Tick,
    step_due: Tick,
}

impl State {
    /// A QP that has seen no CNP, and sends at `ceiling`.
    pub fn new(ceiling: PacedRate) -> Self {
        Self { rate: ceiling, target_rate: ceiling, ceiling, ..Self::default() }
    }

    /// The same QP, started afresh.
    pub fn restarted(&self) -> Self {
        Self::new(self.ceiling)
    }

    /// When a timer next changes the rate, so that [`Dcqcn::advance`] should be called.
    pub fn next_rate_change(&self) -> Option<Tick> {
        self.limited.then(|| if self.cnp_for_cut { self.cut_due.min(self.next_rise()) } else { self.next_rise() })
    }

    /// Whether a loss `now` is a slow restart, which halves the rate at once. It is only with CNPs to bear it out: they
    /// have cut the rate far below the target, or have just cut it and the losses go on. For any but the first loss, one
    /// must be waiting for its cut too.
    pub fn restarts_at_loss(&self, now: Tick) -> bool {
        if self.is_far_below_target() {
            !self.restarting || self.cnp_for_cut && self.losses_left == 1
        } else {
            self.restarting && self.cnp_for_cut && self.timer_steps == 0 && now < self.step_due
        }
    }

    fn is_far_below_target(&self) -> bool {
        self.limited && self.rate.0 < self.target_rate.0 / 2
    }

    fn takes_steps(&self) -> bool {
        self.restarting && self.is_far_below_target()
    }

    fn next_rise(&self) -> Tick {
        if self.takes_steps() { self.step_due.min(self.increase_due) } else { self.increase_due }
    }

    /// When a timer next changes alpha, whose last bits depend on how many periods one update makes up.
    pub fn next_alpha_change(&self) -> Option<Tick> {
        (self.limited && (self.alpha > 0 || self.cnp_for_alpha)).then_some(self.alpha_due)
    }
}

/// The law, with its parameters.
#[derive(Clone, Debug)]
pub struct Dcqcn {
    settings: DcqcnSettings,
    /// The share of alpha that k periods keep, in 1/65536.
    decay: [u16; CATCH_UP + 2],
}

impl Dcqcn {
    /// The law under `settings`, which must fit their registers. A period of 0 counts as 1 us.
    pub fn new(mut settings: DcqcnSettings) -> Self {
        let DcqcnSettings { dce_tcp_rtt, rate_reduce_monitor_period, rpg_time_reset, slow_restart_period, .. } =
            &mut settings;
        for period in [dce_tcp_rtt, rate_reduce_monitor_period, rpg_time_reset, slow_restart_period] {
            *period = 1.max(*period);
        }
        let mut decay = [u16::MAX; CATCH_UP + 2];
        for periods in 1..decay.len() {
            decay[periods] = keep(decay[periods - 1], &settings);
        }
        Self { settings, decay }
    }

    /// Its parameters.
    pub fn settings(&self) -> &DcqcnSettings {
        &self.settings
    }

    /// When the earliest of the QP's timers is due, whether or not it changes the rate.
    pub fn next_timer(&self, state: &State) -> Option<Tick> {
        let cut_due = if self.paper() { state.alpha_due } else { state.cut_due };
        state.limited.then(|| state.alpha_due.min(cut_due).min(state.next_rise()))
    }

    /// Applies all that falls due up to `now`, each rate change at its own time, as prompt updates would. Returns
    /// whether there was a cut. Call it before a [`Self::apply`] of a QP that nothing else updates.
    pub fn advance(&self, state: &mut State, now: Tick) -> bool {
        let mut cut = false;
        while let Some(due) = self.next_timer(state).filter(|due| *due <= now) {
            let reach = now.min(due.after_us(CATCH_UP as u32));
            cut |= self.apply(state, state.next_rate_change().map_or(reach, |change| change.min(reach)), Event::Timer);
        }
        cut
    }

    /// One update, as the hardware makes it: alpha's timer, then at most one cut, step or increase. Returns whether
    /// there was a cut, which restarts the QP's [`ByteCounter`].
    pub fn apply(&self, state: &mut State, now: Tick, event: Event) -> bool {
        let (cnp, timeout) = (event == Event::Cnp, event == Event::Timeout);
        let first = (cnp || timeout) && !state.limited;
        if first {
            self.engage(state, now);
        } else if state.limited {
            self.decay_alpha(state, now);
        } else {
            return false;
        }
        let restarts = event == Event::Loss && state.restarts_at_loss(now);
        let stepping = state.is_far_below_target() && state.losses_left > 0;
        if event == Event::Loss || timeout {
            (state.restarting, state.losses_left) = (true, state.losses_left.saturating_sub(1));
        }
        let cut = restarts
            | timeout
            | if self.paper() {
                cnp
            } else {
                expire(&mut state.cut_due, now, self.settings.rate_reduce_monitor_period) > 0
                    && std::mem::take(&mut state.cnp_for_cut)
            };
        if cut {
            self.cut(state, now, restarts, stepping, timeout);
        } else if event == Event::Bytes {
            state.byte_steps = state.byte_steps.saturating_add(1);
            self.increase(state);
        } else if event == Event::Timer && state.takes_steps() && state.step_due <= now {
            self.step(state, now);
        } else if event == Event::Timer && expire(&mut state.increase_due, now, self.settings.rpg_time_reset) > 0 {
            state.timer_steps = state.timer_steps.saturating_add(1);
            self.increase(state);
        }
        if cnp && self.paper() {
            state.alpha = !keep(!state.alpha, &self.settings);
            state.alpha_due = now.after_us(self.settings.dce_tcp_rtt);
        } else if cnp {
            (state.cnp_for_alpha, state.cnp_for_cut) = (!first, true);
        }
        cut
    }

    fn paper(&self) -> bool {
        self.settings.dcqcn_paper == 1
    }

    fn engage(&self, state: &mut State, now: Tick) {
        let settings = &self.settings;
        *state = State {
            limited: true,
            alpha: (settings.initial_alpha_value << 6 | 63) as u16,
            alpha_due: now.after_us(settings.dce_tcp_rtt),
            cut_due: now.after_us(settings.rate_reduce_monitor_period),
            ..state.restarted()
        };
        self.put_off_rises(state, now);
        if !self.paper() && settings.rate_to_set_on_first_cnp > 0 {
            state.rate = state.rate.min(PacedRate::mbps(settings.rate_to_set_on_first_cnp));
            state.target_rate = state.rate;
        }
    }

    /// The closed form of alpha's missed periods, of which only the first can have seen a CNP.
    fn decay_alpha(&self, state: &mut State, now: Tick) {
        let periods = expire(&mut state.alpha_due, now, self.settings.dce_tcp_rtt);
        if periods > 0 {
            let kept = ((u32::from(state.alpha) * u32::from(self.decay[periods])) >> 16) as u16;
            let gain = self.decay[periods - 1] - self.decay[periods];
            state.alpha = kept + if std::mem::take(&mut state.cnp_for_alpha) { gain } else { 0 };
        }
    }

    /// A cut that `restarts` the QP takes half of the rate, and half of the target too if the QP is `stepping`: its rate
    /// is low, and it has taken a step and lost little since. Any other cut then takes at least a quarter, because alpha
    /// decays between steps and its cuts would not check them. A `timeout` leaves as much as a step adds, because the rate
    /// has risen untested all through the wait.
    fn cut(&self, state: &mut State, now: Tick, restarts: bool, stepping: bool, timeout: bool) {
        let settings = &self.settings;
        let increased = state.byte_steps > 0 || state.timer_steps > 0 && settings.clamp_tgt_rate_after_time_inc == 1;
        if increased || (self.paper() || settings.clamp_tgt_rate == 1) && !state.restarting {
            state.target_rate = state.rate;
        }
        // 41943 / 64 is a hundredth of 65535.94.
        let deepest = (100u32.saturating_sub(settings.rpg_min_dec_fac) * 41_943) >> 6;
        let by_alpha = deepest.min(u32::from(state.alpha) >> u32::from(settings.rpg_gd > 10));
        let share = match (timeout, restarts) {
            (true, _) => TIMEOUT_SHARE,
            (_, true) => 1 << 15,
            _ => by_alpha.max(u32::from(stepping) << 14),
        };
        let left = state.rate.0 - ((u64::from(state.rate.0) * u64::from(share)) >> 16) as u32;
        let floor = PacedRate::mbps(settings.rpg_min_rate).min(state.rate);
        state.rate = PacedRate(left).max(floor);
        if restarts && stepping {
            state.target_rate = PacedRate(state.target_rate.0 / 2).max(floor);
        }
        (state.timer_steps, state.byte_steps) = (0, 0);
        self.put_off_rises(state, now);
    }

    /// The rate and the target move towards each other. Waiting for an increase would leave the link idle, since what
    /// was lost is in no queue, and that jump would overflow the buffer again. The target's fall ends the steps, which
    /// would otherwise starve the QPs that lost nothing.
    fn step(&self, state: &mut State, now: Tick) {
        let target = state.target_rate.0;
        (state.rate.0, state.target_rate.0) = (state.rate.0 + (target >> STEP_SHIFT), target - (target >> FALL_SHIFT));
        state.losses_left = OVERFLOW_LOSSES;
        self.put_off_rises(state, now);
    }

    fn put_off_rises(&self, state: &mut State, now: Tick) {
        state.increase_due = now.after_us(self.settings.rpg_time_reset);
        state.step_due = now.after_us(self.settings.slow_restart_period);
    }

    fn increase(&self, state: &mut State) {
        let DcqcnSettings { rpg_threshold, rpg_ai_rate, rpg_hai_rate, .. } = self.settings;
        let (timer, bytes) = (u32::from(state.timer_steps), u32::from(state.byte_steps));
        let (recovering, hyper_steps) = if self.paper() {
            (timer.max(bytes) <= rpg_threshold, timer.min(bytes).saturating_sub(rpg_threshold))
        } else {
            (timer + bytes <= rpg_threshold, u32::from(timer + bytes > rpg_threshold + 1))
        };
        let step = match (recovering, hyper_steps) {
            (true, _) => 0,
            (false, 0) => rpg_ai_rate,
            (false, steps) => steps * rpg_hai_rate,
        };
        state.target_rate = PacedRate(state.target_rate.0 + (step << 4)).min(state.ceiling);
        state.rate = PacedRate((state.rate.0 + state.target_rate.0).div_ceil(2));
        state.limited = state.rate != state.ceiling || state.cnp_for_cut;
        (state.restarting, state.losses_left) = (false, 0);
    }
}

/// What one period keeps of `alpha`.
fn keep(alpha: u16, settings: &DcqcnSettings) -> u16 {
    ((u32::from(alpha) * settings.dce_tcp_g) >> 10) as u16
}

/// Moves a periodic timer past `now`, or as far as one update can, and returns the periods that ended.
fn expire(due: &mut Tick, now: Tick, period: u32) -> usize {
    let Some(late) = now.0.checked_sub(due.0) else { return 0 };
    let periods = (late >> 4).min(CATCH_UP as u64) as u32 / period + 1;
    *due = due.after_us(periods * period);
    periods as usize
}

/// The payload that a QP has been granted, and has not given back, since its last cut or [`Event::Bytes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteCounter(u32);

impl ByteCounter {
    /// Takes back bytes of a grant that were not sent.
    pub fn refund(&mut self, bytes: u32) {
        self.0 = self.0.saturating_sub(bytes);
    }

    /// Counts a grant, and returns whether the counter expired.
    #[inline]
    pub fn count(&mut self, settings: &DcqcnSettings, allowance: u32) -> bool {
        self.0 += allowance;
        let expired = self.0 >> 6 >= settings.rpg_byte_reset;
        if expired {
            self.0 = 0;
        }
        expired && settings.rpg_byte_reset > 0
    }
}

#[cfg(test)]
mod tests;
