//! Each of Weir's laws against its real-number form, as the manual has it.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use weir_law::laws::{Dart, Dctcp, Encc, Swift, Timely};
use weir_law::{Event, Fields, Law, Path, Sender};
use weir_model::frame::{Count, Notice};
use weir_model::nic::rounds::Round;
use weir_model::nic::{PacedRate, Tick};

const LINE: f64 = 100_000.0;
const MTU: f64 = 1024.0;

/// A QP at 100 Gb/s with the default parameters, whose idle round trip is so many us.
fn started<L: Law>(round_trip: f64) -> Sender<L> {
    let registers: Vec<_> = L::fields().iter().map(|field| field.reset() as u32).collect();
    let mut sender = Sender::new(&registers, Path::new(rate(LINE), ticks(round_trip), MTU as u32));
    sender.on(Event::Start);
    sender
}

fn rate(mbps: f64) -> PacedRate {
    PacedRate((mbps * 16.0) as u32)
}

fn ticks(us: f64) -> Tick {
    Tick((us * 16.0) as u64)
}

fn mbps<L: Law>(sender: &mut Sender<L>) -> f64 {
    assert_eq!(sender.overflow(), None);
    f64::from(sender.pace().rate.0) / 16.0
}

/// The value of a field of its state.
fn field<L: Law>(sender: &Sender<L>, name: &str) -> f64 {
    let mut fields = L::State::fields().into_iter().zip(sender.state());
    fields.find(|(field, _)| field.name == name).map(|(field, integer)| field.decode(integer)).unwrap()
}

#[track_caller]
fn assert_near(found: f64, real: f64, share: f64) {
    assert!((found / real - 1.0).abs() <= share, "{found} for {real}");
}

fn notice(load: f64, share_gbps: f64) -> Event {
    Notice::new((load * 1024.0) as u16, rate(share_gbps * 1000.0)).into()
}

/// A whole window, which ends one of ENCC's rounds or is too short to.
fn window(ends_round: bool) -> Event {
    Round { packets: if ends_round { 38 } else { 0 }, window: 1, is_whole: true }.into()
}

#[test]
fn encc_gives_the_real_laws_rate_within_a_thousandth() {
    let random = &mut Pcg32::seed_from_u64(1);
    let mut senders = [5.0, 20.0].map(started::<Encc>);
    for _ in 0..20_000 {
        let damping = random.random_range(-4..8i32).max(0);
        let (sender, weight) = (&mut senders[usize::from(damping > 0)], 0.5f64.powi(damping));
        sender.on(Round { packets: 38, window: 1 << (16 + damping), is_whole: true }.into());
        let load = (2f64.powf(random.random_range(-0.99..3.0)) * 1024.0).floor() / 1024.0;
        let (share, reference) = (400_000.0 / random.random_range(1.0..200.0), mbps(sender));
        let scaled = reference / if weight < 1.0 { load.min(1.125) } else { load };
        let pulled = if share > scaled && load < 31.0 / 32.0 { scaled } else { (scaled + share) / 2.0 };
        let aim = if load >= 2.0 { pulled.min(share) } else { pulled };
        let weight = if load >= 2.0 && reference > 8.0 * share { 1.0 } else { weight };
        sender.on(notice(load, share / 1000.0));
        assert_near(mbps(sender), (reference + weight * (aim - reference)).min(2.0 * reference).min(LINE), 0.001);
    }
}

#[test]
fn the_strictest_notice_of_a_round_counts_once_in_either_order() {
    for loads in [[2.0, 0.9, 2.0], [0.9, 2.0, 0.9]] {
        let mut sender = started::<Encc>(5.0);
        loads.iter().for_each(|&load| _ = sender.on(notice(load, 50.0)));
        assert_eq!(mbps(&mut sender), 50_000.0);
    }
}

#[test]
fn silence_ends_the_excuse_and_then_doubles_the_rate_in_each_round() {
    let mut sender = started::<Encc>(5.0);
    assert!(!sender.pace().is_excused && sender.on(notice(8.0, 12.5)).restarts_dcqcn);
    let rounds = [true, false, true, true, false, true, true, true].map(|ends_round| {
        sender.on(window(ends_round));
        (mbps(&mut sender) as u32, sender.pace().is_excused)
    });
    assert_eq!(rounds.map(|(mbps, _)| mbps), [12_500, 12_500, 12_500, 12_500, 12_500, 25_000, 50_000, 100_000]);
    assert_eq!(rounds.map(|(_, is_excused)| is_excused), [true, true, true, false, false, false, false, false]);
}

#[test]
fn a_notice_of_half_load_stands_for_silence_and_undoes_a_deep_cut_unless_the_qp_is_long_haul() {
    for (share, round_trip, at_once, after_a_window) in
        [(25.0, 5.0, 25, 50), (10.0, 5.0, 100, 100), (10.0, 20.0, 10, 20)]
    {
        let mut sender = started::<Encc>(round_trip);
        [window(true), notice(2.0, share), notice(0.5, 1.0)].into_iter().for_each(|event| _ = sender.on(event));
        assert_eq!(mbps(&mut sender), f64::from(1000 * at_once));
        sender.on(window(false));
        assert_eq!(mbps(&mut sender), f64::from(1000 * after_a_window));
    }
}

#[test]
fn enccs_round_is_a_window_and_38_packets_and_for_a_long_haul_qp_at_most_a_stride() {
    let count = |round_trip, window| {
        let (mut sender, mut counter) = (started::<Encc>(round_trip), weir_model::nic::rounds::RoundCounter::default());
        let ends_round = |round: &Round| (sender.on((*round).into()), field(&sender, "packets") == 0.0).1;
        let rounds = (0..4096).filter_map(|_| counter.count(window, 1024)).filter(ends_round).count();
        (rounds, field(&sender, "damping") as u8)
    };
    assert_eq!([count(5.0, 1), count(5.0, 65_536), count(19.95, 1 << 20)], [(107, 0), (64, 0), (4, 0)]);
    assert_eq!([count(20.0, 65_536), count(20.0, 1 << 20)], [(64, 1), (32, 4)]);
}

#[test]
fn dart_takes_its_share_and_a_round_trip_at_that() {
    let (mut sender, random) = (started::<Dart>(12.5), &mut Pcg32::seed_from_u64(2));
    for _ in 0..2000 {
        let share = (2f64.powf(random.random_range(-4.0..20.0)) * 16.0).floor() / 16.0;
        sender.on(Count::new(2, rate(share)).into());
        let real = share.clamp(1.0, LINE);
        assert_eq!(mbps(&mut sender), real);
        assert!((f64::from(sender.pace().window) - real * 12.5 / 8.0).abs() <= 1.0, "{share}");
    }
}

#[test]
fn timely_gives_the_real_laws_rate_within_half_a_percent() {
    let random = &mut Pcg32::seed_from_u64(3);
    for idle in [5.0, 400.0] {
        let (mut sender, t_low) = (started::<Timely>(idle), f64::max(50.0, idle * 9.0 / 8.0));
        let (mut previous, mut difference, mut increases) = (t_low, 0.0, 0);
        sender.on(Event::ack(1, 0, Some(ticks(previous))));
        for _ in 0..20_000 {
            let step = 2f64.powf(random.random_range(-0.06..0.06));
            let sample = if random.random_ratio(1, 40) {
                t_low * 2f64.powf(random.random_range(-1.0..5.0))
            } else {
                previous * step
            };
            let (sample, before) = ((sample * 16.0).floor() / 16.0, mbps(&mut sender));
            difference += 0.875 * (sample - std::mem::replace(&mut previous, sample) - difference);
            let excess = if sample > 10.0 * t_low { 1.0 - 10.0 * t_low / sample } else { difference / (0.4 * t_low) };
            [None, Some(ticks(sample))].into_iter().for_each(|sample| _ = sender.on(Event::ack(1, 0, sample)));
            // Rounding decides on which side of 0 a gradient of next to nothing falls.
            let rises = sample < t_low
                || if difference.abs() < 0.01 { field(&sender, "increases") > 0.0 } else { excess <= 0.0 };
            let step = LINE * if increases >= 5 { 0.005 } else { 0.001 };
            let real = if rises { LINE.min(before + step) } else { (before * (1.0 - 0.8 * excess)).max(LINE / 100.0) };
            increases = if rises { increases + 1 } else { 0 };
            assert!((mbps(&mut sender) - real).abs() <= 0.005 * before, "{} for {real}", mbps(&mut sender));
        }
    }
}

#[test]
fn timely_halves_its_rate_at_a_timeout_and_at_a_nak_behind_a_queue() {
    let mut sender = started::<Timely>(5.0);
    let rates = [(6.0, false), (11.0, false), (6.0, true)].map(|(sample, is_timeout)| {
        sender.on(Event::ack(1, 0, Some(ticks(sample))));
        let before = mbps(&mut sender);
        sender.on(Event::Loss { is_timeout: is_timeout.into() });
        (100.0 * mbps(&mut sender) / before).round()
    });
    assert_eq!(rates, [100.0, 50.0, 50.0]);
}

#[test]
fn dctcp_follows_the_real_alpha_and_cuts_once_in_a_round_trip() {
    let (mut sender, random) = (started::<Dctcp>(8.0), &mut Pcg32::seed_from_u64(4));
    let mut alpha = 1.0;
    sender.on(Event::ack(0, 1, None));
    for round in 0..5000 {
        let (packets, before) = (random.random_range(1..=60u8), mbps(&mut sender));
        let marks = if random.random_ratio(1 + round / 1000, 6) { random.random_range(1..=packets) } else { 0 };
        (0..marks).for_each(|_| _ = sender.on(Event::cnps(1)));
        sender.on(Event::ack(u32::from(packets) * MTU as u32, 1, Some(ticks(8.0))));
        let real = if marks > 0 { (before * (1.0 - alpha / 2.0)).max(LINE / 1000.0) } else { LINE.min(before + MTU) };
        alpha += (f64::from(marks) / f64::from(packets) - alpha) / 16.0;
        assert!((field(&sender, "alpha") - alpha).abs() < 0.001, "{sender:?} for {alpha}");
        assert_near(mbps(&mut sender), real, 0.002);
        assert!((f64::from(sender.pace().window) - mbps(&mut sender)).abs() <= 1.0, "8 us at a Mb/s are a byte");
    }
}

#[test]
fn swift_gives_the_real_laws_window_and_paces_one_below_a_packet() {
    let (mut sender, random) = (started::<Swift>(5.0), &mut Pcg32::seed_from_u64(5));
    let (scale, mut paced) = (100.0 / (1.0 / 0.1f64.sqrt() - 1.0 / 16.0), 0);
    for round in 0..20_000 {
        let before = field(&sender, "window");
        let target = 25.0 + (scale / (before / 1024.0).sqrt() - scale / 16.0).clamp(0.0, 100.0);
        // Long calms and long storms take the window through its whole range.
        let is_over = random.random_bool(if round % 2000 < 1000 { 0.003 } else { 0.9 });
        let delay =
            (target * if is_over { random.random_range(1.04..4.0) } else { random.random_range(0.2..0.96) }).round();
        sender.on(Event::ack(1 << 24, 0, Some(ticks(delay))));
        let cut = (before * (1.0 - (0.8 * (delay - target) / delay).min(0.5))).max(10.0);
        let real = if is_over {
            cut
        } else if before < 250_000.0 {
            before + MTU
        } else {
            before
        };
        let found = field(&sender, "window");
        assert!((found - real).abs() <= 1.0 + 0.02 * before * f64::from(is_over), "{found} for {real} from {before}");
        let real = if found < MTU { (8.0 * found / delay).max(1.0) } else { LINE };
        assert!((mbps(&mut sender) - real).abs() <= 0.0625 + 0.002 * real, "{} for {real}", mbps(&mut sender));
        paced += u32::from(found < MTU);
    }
    assert!(paced > 1000, "{paced}");
}

#[test]
fn swift_halves_its_window_once_for_naks_and_at_each_timeout_and_then_grows_without_a_sample() {
    let mut sender = started::<Swift>(5.0);
    let windows = [false, false, true, true, true].map(|is_timeout| {
        sender.on(Event::Loss { is_timeout: is_timeout.into() });
        field(&sender, "window") as u32
    });
    assert_eq!(windows, [31_250, 31_250, 15_625, 7812, 3906]);
    sender.on(Event::ack(1, 0, Some(ticks(1000.0))));
    sender.on(Event::Loss { is_timeout: true.into() });
    sender.on(Event::ack(MTU as u32, 0, None));
    assert_eq!(field(&sender, "window"), 976.0 + MTU);
}
