use rand::{Rng, SeedableRng};

use super::*;
use crate::frame::Notice;
use crate::nic::{PacedRate, Tick};
use crate::units::{Bytes, Rate};

/// 100 Gb/s and 5 us: 62,500 bytes in a round trip, and 7 frames in a step.
fn scale() -> Scale {
    Scale::new(Rate::gbps(100), Tick(80), Bytes(1082))
}

/// A gauge after `flows` have taken turns, with so many frames in each step. Also gives the notices of the last 3700.
fn carry(flows: u32, frames: u32) -> (Gauge, usize) {
    let (mut gauge, mut table, mut notices) = (Gauge::default(), FlowTable::new(Notice::SPACING), 0);
    for step in 0..8000 {
        for frame in step * frames..(step + 1) * frames {
            let (now, load) = (FIRST_STEP + u64::from(step), gauge.load(&scale(), Bytes(0)));
            let sighting = table.sight(1024, frame % flows, now, gauge.elapsed(), load);
            notices += usize::from(sighting.is_told && step >= 4300);
            sighting.is_new.then(|| gauge.count(Bytes(1082)));
            gauge.send(Bytes(1082));
        }
        gauge.advance(&scale(), 1, |_| {});
    }
    (gauge, notices)
}

#[test]
fn load_and_share_are_within_a_hundredth_of_their_real_values() {
    // The last number is the round trips in which the queue is to be drained.
    for (flows, frames, queue, drain) in [(1, 7, 0, 1), (2, 3, 10_000, 1), (16, 7, 800_000, 4), (1000, 7, 800_000, 256)]
    {
        let (gauge, _) = carry(flows, frames);
        let load = f64::from(gauge.load(&scale(), Bytes(queue))) / f64::from(Notice::FULL_LOAD);
        let real = (8.0 * 1106.0 * f64::from(frames) + queue as f64 / f64::from(drain)) / 62_500.0;
        assert!((load / real - 1.0).abs() < 0.01, "{flows}: {load}");
        assert!((gauge.equal_share(&scale()).rate().0 as f64 * f64::from(flows) / 1e11 - 1.0).abs() < 0.01, "{flows}");
    }
}

#[test]
fn many_flows_of_short_frames_leave_a_queue_its_weight() {
    let mut gauge = Gauge::default();
    for _ in 0..100 {
        (0..20).for_each(|_| gauge.count(Bytes(126)));
        gauge.advance(&scale(), STEPS.into(), |_| {});
    }
    assert_eq!(gauge.load(&scale(), Bytes(62_500)), Notice::FULL_LOAD - 1);
}

#[test]
fn a_flow_is_told_once_in_37_packets_and_only_above_half_load() {
    assert_eq!([carry(1, 7).1, carry(7, 7).1, carry(100, 7).1, carry(1, 3).1], [700, 700, 700, 0]);
}

/// Which of these packets of one flow draw a notice. Each is in the step of half its number.
fn told(loads: impl IntoIterator<Item = u16>) -> Vec<u64> {
    let mut table = FlowTable::new(Notice::SPACING);
    let is_told = |&(packet, load): &(u64, u16)| table.sight(0, 0, FIRST_STEP + packet / 2, 0, load).is_told;
    (0..).zip(loads).filter(is_told).map(|(packet, _)| packet).collect()
}

#[test]
fn under_overload_it_is_told_in_each_step_while_the_credit_lasts() {
    assert_eq!(told([1151; 80]), [36, 73]);
    assert_eq!(told([1152; 80]), [0, 2, 4, 6, 8, 10, 12, 14, 16, 34, 66]);
}

#[test]
fn only_a_flow_that_was_held_back_hears_that_the_output_is_idle() {
    assert_eq!([959, 960].map(|load| told([load; 37].into_iter().chain([512; 80]))), [vec![36], vec![36, 37]]);
}

#[test]
fn no_traffic_draws_more_than_its_packets_pay_for() {
    let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
    for flows in [1, 30, 1024, 100_000] {
        let (mut table, mut notices) = (FlowTable::new(Notice::SPACING), 0);
        for packet in 1..300_000 {
            let load = [0, 600, 1000, 5000][if flows == 30 { 3 } else { random.random_range(0..4) }];
            notices += u64::from(table.sight(0, random.random_range(0..flows), packet / 3, 0, load).is_told);
            assert!(notices <= packet / 32 + 17 + u64::from(flows.min(1024)), "{flows}: {notices} of {packet}");
        }
    }
}

#[test]
fn a_flow_counts_from_its_second_packet_and_two_in_one_slot_count_once_each() {
    let new = |tags: [u16; 5]| {
        let mut table = FlowTable::new(Notice::SPACING);
        tags.map(|tag| table.sight(tag << 10, 0, FIRST_STEP, 0, 0).is_new)
    };
    assert_eq!(new([1, 1, 1, 2, 1]), [false, true, false, true, false]);
    assert_eq!(new([1, 2, 1, 2, 1]), [false, true, true, false, false]);
}

#[test]
fn flows_that_take_turns_in_one_slot_are_all_told() {
    for flows in 2..=16 {
        let (mut table, mut told) = (FlowTable::new(Notice::SPACING), vec![0; flows]);
        for flow in (0..flows).cycle().take(37 * flows) {
            told[flow] += usize::from(table.sight((flow << 10) as u16, 0, FIRST_STEP, 0, 1024).is_told);
        }
        assert_eq!(told, vec![1; flows]);
    }
}

#[test]
fn the_fair_rate_hands_one_flow_what_the_others_leave() {
    for others in [0.1, 0.3, 0.4, 0.7] {
        let (mut fair, equal) = (FairRate::default(), PacedRate::mbps(20_000));
        let utilisation = |fair: FairRate| (others + fair.share(equal).rate().0 as f64 / 1e11).min(1.0);
        (0..100).for_each(|_| fair.end_period(&scale(), fair.share(equal), (1024.0 * utilisation(fair)) as u16));
        assert!((0.95..0.985).contains(&utilisation(fair)), "{others}: {fair:?}");
        fair.observe(Notice::DOUBLE_LOAD);
        assert_eq!(fair.share(equal), equal);
    }
}

#[test]
fn a_long_rest_is_the_same_in_one_call_as_step_by_step() {
    let (mut whole, _) = carry(300, 7);
    let mut stepped = whole;
    whole.advance(&scale(), 10_003, |_| {});
    (0..10_003).for_each(|_| stepped.advance(&scale(), 1, |_| {}));
    assert!(whole == stepped && whole.is_at_rest());
}
