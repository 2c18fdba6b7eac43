use rand::{Rng, SeedableRng};

use super::*;

const LINE: PacedRate = PacedRate::mbps(100_000);
const ROUND: Progress = Progress { ends_window: true, ends_round: true, damping: 0 };

fn notice(load: f64, share_gbps: f64) -> Notice {
    Notice::new((load * 1024.0) as u16, PacedRate((share_gbps * 16_000.0) as u32))
}

/// The law as the manual has it.
fn real(reference: f64, load: f64, share: f64, weight: f64) -> f64 {
    let scaled = reference / if weight < 1.0 { load.min(1.125) } else { load };
    let pulled = if share > scaled && load < 31.0 / 32.0 { scaled } else { (scaled + share) / 2.0 };
    let aim = if load >= 2.0 { pulled.min(share) } else { pulled };
    let weight = if load >= 2.0 && reference > 8.0 * share { 1.0 } else { weight };
    (reference + weight * (aim - reference)).min(2.0 * reference)
}

#[test]
fn a_notice_gives_the_real_laws_rate_within_a_thousandth() {
    let (settings, random) = (EnccSettings::default(), &mut rand_pcg::Pcg32::seed_from_u64(1));
    let mut state = State::new(LINE);
    for _ in 0..20_000 {
        let damping = random.random_range(-4..8i8).max(0) as u8;
        state.advance(&settings, Progress { damping, ..ROUND });
        let notice = notice(2f64.powf(random.random_range(-0.99..3.0)), 400.0 / random.random_range(1.0..200.0));
        let (before, load, weight) = (state.rate, f64::from(notice.load) / 1024.0, 0.5f64.powi(damping.into()));
        let real = real(before.0.into(), load, notice.share.0.into(), weight).min(LINE.0.into());
        state.notice(&settings, notice);
        assert!((f64::from(state.rate.0) / real - 1.0).abs() < 0.001, "{before:?} and {notice:?}: {state:?}");
    }
}

#[test]
fn the_strictest_notice_of_a_round_counts_once_in_either_order() {
    for loads in [[2.0, 0.9, 2.0], [0.9, 2.0, 0.9]] {
        let mut state = State::new(LINE);
        loads.iter().for_each(|&load| _ = state.notice(&EnccSettings::default(), notice(load, 50.0)));
        assert_eq!(state.rate, PacedRate::mbps(50_000));
    }
}

#[test]
fn silence_ends_the_excuse_and_then_doubles_the_rate_in_each_round() {
    let (settings, mut state) = (EnccSettings::default(), State::new(LINE));
    assert!(state.needs_dcqcn() && state.notice(&settings, notice(8.0, 12.5)));
    let rounds = [true, false, true, true, false, true, true, true].map(|ends_round| {
        state.advance(&settings, Progress { ends_round, ..ROUND });
        (state.rate.0 / 16, state.needs_dcqcn())
    });
    assert_eq!(rounds.map(|(mbps, _)| mbps), [12_500, 12_500, 12_500, 12_500, 12_500, 25_000, 50_000, 100_000]);
    assert_eq!(rounds.map(|(_, needs)| needs), [false, false, false, true, true, true, true, true]);
}

#[test]
fn a_notice_of_half_load_stands_for_silence_and_undoes_a_deep_cut_unless_the_qp_is_long_haul() {
    for (share, damping, at_once, after_a_window) in [(25.0, 0, 25, 50), (10.0, 0, 100, 100), (10.0, 1, 10, 20)] {
        let (settings, mut state) = (EnccSettings::default(), State::new(LINE));
        state.advance(&settings, Progress { damping, ..ROUND });
        [notice(2.0, share), notice(0.5, 1.0)].into_iter().for_each(|notice| _ = state.notice(&settings, notice));
        assert_eq!(state.rate, PacedRate::mbps(1000 * at_once));
        state.advance(&settings, Progress { ends_round: false, ..ROUND });
        assert_eq!(state.rate, PacedRate::mbps(1000 * after_a_window));
    }
}

#[test]
fn a_round_is_a_window_and_38_packets_and_for_a_long_haul_qp_at_most_a_stride() {
    let count = |round_trip, window| {
        let mut counter = RoundCounter::new(round_trip, &EnccSettings::default());
        let all: Vec<_> = (0..4096).filter_map(|_| counter.count(window, 1024)).collect();
        (all.iter().filter(|it| it.ends_window).count(), all.iter().filter(|it| it.ends_round).count(), all[0].damping)
    };
    assert_eq!([count(80, 1), count(80, 65_536), count(319, 1 << 20)], [(4096, 107, 0), (64, 64, 0), (4, 4, 0)]);
    assert_eq!([count(320, 65_536), count(320, 1 << 20)], [(64, 64, 1), (4, 32, 4)]);
}
