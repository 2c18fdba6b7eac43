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

#[test]
fn a_loss_halves_rate_and_target_once_until_the_next_increase() {
    let (law, mut state) = (Dcqcn::new(DcqcnSettings::default()), State::new(PacedRate::mbps(40_000)));
    let mut update = |us, event| {
        law.apply(&mut state, Tick(0).after_us(us), event);
        (gbps(&state), state.target_rate.0 / 16_000)
    };
    assert_eq!([update(0, Event::Loss), update(100, Event::Loss)], [(20.0, 20); 2]);
    assert_eq!(update(300, Event::Timer), (20.0, 20));
    assert_eq!(update(301, Event::Loss), (10.0, 10));
}

#[test]
fn losses_leave_the_minimum_rate() {
    let law = Dcqcn::new(DcqcnSettings { rpg_min_rate: 1000, ..DcqcnSettings::default() });
    let mut state = State::new(PacedRate::mbps(40_000));
    for round in 0..20 {
        law.advance(&mut state, Tick(0).after_us(400 * round));
        law.apply(&mut state, Tick(0).after_us(400 * round), Event::Loss);
    }
    assert_eq!([state.rate, state.target_rate], [PacedRate::mbps(1000); 2]);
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
