use super::*;
use rand::{Rng, SeedableRng};

fn gbps(state: &State) -> f64 {
    state.rate.rate().0 as f64 / 1e9
}

/// Each change of the rate after one CNP at time 0, as (us, Gb/s to two places).
fn after_one_cnp(settings: DcqcnSettings, until_us: u32) -> Vec<(u32, f64)> {
    let (law, mut state) = (Dcqcn::new(settings), State::new(PacedRate::mbps(40_000)));
    let mut changes = Vec::new();
    for us in 0..until_us {
        let before = state.rate;
        law.apply(&mut state, Tick(0).after_us(us), if us == 0 { Event::Cnp } else { Event::Timer });
        if state.rate != before {
            changes.push((us, (gbps(&state) * 100.0).round() / 100.0));
        }
    }
    changes
}

#[test]
fn one_cnp_gives_the_papers_sequence() {
    let expected = [(0, 20.0), (55, 30.0), (110, 35.0), (165, 37.5), (220, 38.75)];
    assert_eq!(after_one_cnp(DcqcnSettings::paper(), 250), expected);
}

#[test]
fn one_cnp_gives_mlx5s_sequence() {
    // The cut comes a period later, when alpha has decayed four times: 40 x (1 - (1019/1024)^4 / 2).
    assert_eq!(after_one_cnp(DcqcnSettings::default(), 1000), [(4, 20.39), (304, 30.2), (604, 35.1), (904, 37.55)]);
}

#[test]
fn the_limiter_is_released_at_the_ceiling() {
    let (law, mut state) = (Dcqcn::new(DcqcnSettings::default()), State::new(PacedRate::mbps(40_000)));
    law.apply(&mut state, Tick(0), Event::Cnp);
    assert!(law.advance(&mut state, Tick(0).after_us(10_000)));
    assert_eq!((state.rate, state.next_rate_change()), (PacedRate::mbps(40_000), None));
}

/// Has each event at its microsecond, and returns the rate and the target after each, in Mb/s of 64,000.
fn after<const N: usize>(events: [(u32, Event); N]) -> [(u32, u32); N] {
    // Alpha stays at 1, so each CNP takes half.
    let law = Dcqcn::new(DcqcnSettings { dce_tcp_rtt: 100_000, ..DcqcnSettings::default() });
    let mut state = State::new(PacedRate::mbps(64_000));
    events.map(|(us, event)| {
        law.advance(&mut state, Tick(0).after_us(us));
        law.apply(&mut state, Tick(0).after_us(us), event);
        (state.rate.0 >> 4, state.target_rate.0 >> 4)
    })
}

#[test]
fn losses_that_no_cnp_bears_out_change_no_rate() {
    use Event::{Cnp, Loss, Timer};
    assert_eq!(after([(0, Loss), (1, Loss), (2, Loss)]), [(64_000, 64_000); 3]);
    let rates = after([(0, Cnp), (5, Loss), (50, Loss), (51, Loss), (304, Timer), (305, Loss), (306, Loss)]);
    assert_eq!(rates.map(|(rate, _)| rate), [64_000, 32_001, 32_001, 32_001, 48_000, 48_000, 48_000]);
}

#[test]
fn a_second_loss_just_after_a_cut_halves_the_rate_if_a_cnp_waits() {
    use Event::{Cnp, Loss};
    let rates = after([(0, Cnp), (5, Loss), (16, Loss), (17, Cnp), (18, Loss)]);
    assert_eq!([rates[2], rates[4]], [(32_001, 64_000), (16_000, 64_000)]);
}

#[test]
fn after_deep_cuts_a_loss_brings_steps_and_two_between_steps_halve_the_target_if_a_cnp_waits() {
    use Event::{Cnp, Loss, Timer};
    let (first, stepped, halved) = ((8000, 64_000), (9000, 63_750), (4500, 31_875));
    let unconfirmed = after([(0, Cnp), (5, Cnp), (10, Loss), (11, Loss), (26, Timer), (27, Loss), (28, Loss)]);
    assert_eq!(unconfirmed[2..], [first, first, stepped, stepped, stepped]);
    let confirmed = after([(0, Cnp), (5, Cnp), (10, Loss), (28, Cnp), (29, Loss), (30, Loss), (31, Loss)]);
    assert_eq!(confirmed[2..], [first, stepped, stepped, halved, halved]);
}

#[test]
fn a_cut_between_steps_takes_a_quarter_however_low_alpha_is() {
    let law = Dcqcn::new(DcqcnSettings { initial_alpha_value: 100, ..DcqcnSettings::default() });
    let kept = |losses_left| {
        let mut state = State::new(PacedRate::mbps(64_000));
        law.apply(&mut state, Tick(0), Event::Cnp);
        (state.rate, state.restarting, state.losses_left) = (PacedRate::mbps(1000), true, losses_left);
        law.advance(&mut state, Tick(0).after_us(4));
        state.rate.0 >> 4
    };
    assert_eq!([0, OVERFLOW_LOSSES].map(kept), [951, 750]);
}

#[test]
fn the_steps_end_at_half_of_the_target_and_increases_take_over() {
    use Event::{Cnp, Loss, Timer};
    let [.., stepped, waited, increased] =
        after([(0, Cnp), (5, Cnp), (10, Loss), (378, Timer), (677, Timer), (678, Timer)]);
    assert_eq!([stepped, waited, increased], [(30_038, 58_491), (30_038, 58_491), (44_264, 58_491)]);
}

#[test]
fn a_timeout_leaves_one_step_whether_or_not_cnps_came_before() {
    use Event::{Cnp, Timeout, Timer};
    let expected = [(1000, 64_000), (2000, 63_750)];
    assert_eq!(after([(0, Timeout), (16, Timer)]), expected);
    assert_eq!(after([(0, Cnp), (10_000, Timeout), (10_016, Timer)])[1..], expected);
}

#[test]
fn losses_leave_the_minimum_rate() {
    let law = Dcqcn::new(DcqcnSettings { rpg_min_rate: 1000, ..DcqcnSettings::default() });
    let mut state = State::new(PacedRate::mbps(40_000));
    for us in 0..2000 {
        law.advance(&mut state, Tick(0).after_us(us));
        let event = if us < 10 || state.losses_left == OVERFLOW_LOSSES && !state.cnp_for_cut {
            Event::Cnp
        } else {
            Event::Loss
        };
        law.apply(&mut state, Tick(0).after_us(us), event);
        assert!(PacedRate::mbps(1000) <= state.rate && state.rate <= state.target_rate);
    }
    assert!(state.target_rate <= PacedRate::mbps(2100), "{state:?}");
}

#[test]
fn slow_restart_follows_its_real_number_form() {
    for seed in 0..40 {
        // Alpha stays at 1, and nothing increases the rate but the steps.
        let settings = DcqcnSettings { dce_tcp_rtt: 100_000, rpg_time_reset: 100_000, ..DcqcnSettings::default() };
        let (law, mut state) = (Dcqcn::new(settings), State::new(PacedRate::mbps(40_000)));
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        let (mut rate, mut target, mut changed, mut has_lost, mut losses_since_step) = (40.0, 40.0, 0, false, 2);
        for us in 0..600 {
            let is_deep = |rate: f64, target: f64| rate < target / 2.0;
            if us % 40 == 4 || us == 8 {
                (rate, changed) = (rate * 32_769.0 / 65_536.0, us);
            } else if has_lost && is_deep(rate, target) && us == changed + 16 {
                (rate, target, changed, losses_since_step) = (rate + target / 64.0, target * 255.0 / 256.0, us, 0);
            }
            let (is_cnp, now) = (us % 40 == 0 || us == 5, Tick(0).after_us(us));
            law.advance(&mut state, now);
            if is_cnp {
                law.apply(&mut state, now, Event::Cnp);
            } else if random.random_ratio(1, 10) {
                law.apply(&mut state, now, Event::Loss);
                losses_since_step += 1;
                match (is_deep(rate, target), std::mem::replace(&mut has_lost, true)) {
                    (true, false) => (rate, changed) = (rate / 2.0, us),
                    _ if us % 40 > 3 && !(6..8).contains(&us) => {}
                    (true, true) if losses_since_step == 2 => (rate, target, changed) = (rate / 2.0, target / 2.0, us),
                    (false, true) if us < changed + 16 => (rate, changed) = (rate / 2.0, us),
                    _ => {}
                }
            }
            assert!((gbps(&state) / rate - 1.0).abs() < 0.01, "seed {seed}, {us} us: {state:?}, {rate}");
        }
    }
}

/// The published forms, in real numbers, stepped each microsecond.
#[derive(Default)]
struct Published {
    rate: f64,
    target: f64,
    alpha: f64,
    stage: u32,
    flags: (bool, bool),
    last_cut: u32,
}

impl Published {
    fn raise(&mut self, step_mbps: u32) {
        self.target = 40f64.min(self.target + f64::from(step_mbps) / 1000.0);
        self.rate = (self.rate + self.target) / 2.0;
        self.stage += 1;
    }

    fn cut(&mut self, us: u32) {
        self.rate = 0.001f64.max(self.rate * (1.0 - self.alpha / 2.0));
        (self.stage, self.last_cut) = (0, us);
    }

    fn paper(&mut self, us: u32, cnp: bool) {
        let g = 1.0 / 256.0;
        if us > 0 && (us - self.last_cut).is_multiple_of(55) {
            self.alpha *= 1.0 - g;
            self.raise(if self.stage < 5 { 0 } else { 40 });
        }
        if cnp {
            self.target = self.rate;
            self.cut(us);
            self.alpha = (1.0 - g) * self.alpha + g;
        }
    }

    fn mlx5(&mut self, us: u32, cnp: bool) {
        let g = 5.0 / 1024.0;
        if us > 0 {
            self.alpha = (1.0 - g) * self.alpha + if std::mem::take(&mut self.flags.0) { g } else { 0.0 };
        }
        if us > 0 && us.is_multiple_of(4) && std::mem::take(&mut self.flags.1) {
            if self.stage > 0 {
                self.target = self.rate;
            }
            self.cut(us);
        } else if us > 0 && (us - self.last_cut).is_multiple_of(300) {
            self.raise([0, 5, 50][self.stage.min(2) as usize]);
        }
        if cnp {
            self.flags = (us > 0, true);
        }
    }
}

#[test]
fn both_variants_follow_their_real_number_forms() {
    for seed in 0..40 {
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        let paper = seed % 2 == 0;
        let law = Dcqcn::new(if paper { DcqcnSettings::paper() } else { DcqcnSettings::default() });
        let mut state = State::new(PacedRate::mbps(40_000));
        let mut real = Published { rate: 40.0, target: 40.0, alpha: 1.0, ..Published::default() };
        for us in 0..3000 {
            let cnp = us % 700 == 0 || random.random_ratio(1, 400);
            let now = Tick(0).after_us(us);
            if paper {
                real.paper(us, cnp)
            } else {
                real.mlx5(us, cnp)
            }
            if cnp || us % 100 == 0 {
                law.advance(&mut state, now);
                law.apply(&mut state, now, if cnp { Event::Cnp } else { Event::Timer });
                assert!(
                    (gbps(&state) / real.rate - 1.0).abs() < 0.01,
                    "seed {seed}, {us} us: {state:?}, {}",
                    real.rate
                );
            }
        }
    }
}

#[test]
fn the_papers_hyper_increase_needs_both_counters_and_grows() {
    let (law, mut state) = (Dcqcn::new(DcqcnSettings::paper()), State::new(PacedRate::mbps(40_000)));
    for _ in 0..3 {
        law.apply(&mut state, Tick(0), Event::Cnp);
    }
    law.advance(&mut state, Tick(0).after_us(55 * 7));
    let steps = (0..7).map(|_| {
        let before = state.target_rate.0;
        law.apply(&mut state, Tick(0).after_us(55 * 7), Event::Bytes);
        (state.target_rate.0 - before) >> 4
    });
    assert_eq!(steps.collect::<Vec<_>>(), [40, 40, 40, 40, 40, 400, 800]);
}

#[test]
fn the_byte_counter_expires_each_period_unless_it_is_off() {
    let expiries = |rpg_byte_reset| {
        let (settings, mut counter) = (DcqcnSettings { rpg_byte_reset, ..Default::default() }, ByteCounter::default());
        (0..12).filter(|_| counter.count(&settings, 1024)).count()
    };
    assert_eq!((expiries(64), expiries(0)), (3, 0));
}

#[test]
fn the_byte_counter_leaves_out_unused_allowance() {
    let (settings, mut counter) = (DcqcnSettings { rpg_byte_reset: 128, ..Default::default() }, ByteCounter::default());
    let mut sends_64_bytes = || {
        let expired = counter.count(&settings, 4096);
        counter.refund(4096 - 64);
        expired
    };
    assert_eq!((0..100).position(|_| sends_64_bytes()), Some(64));
}
