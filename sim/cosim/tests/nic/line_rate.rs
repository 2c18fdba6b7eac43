//! Rates, counted in cycles.

use crate::rig::*;
use weir_cosim::Backend;
use weir_cosim::nic::{NicSetup, design, least_slack};
use weir_model::frame::{Count, Notice, Opcode, len::WIRE_OVERHEAD};
use weir_model::nic::{Algorithm, LossySettings, MAX_QPS, PacedRate};
use weir_model::units::{Cycles, Time};

on_each_backend!(
    takes_back_to_back_shortest_frames,
    obeys_back_to_back_notices,
    obeys_back_to_back_counts,
    one_qp_fills_the_link_with_256_byte_payloads
);

/// Measures with the features for lossy fabrics off, and then on. The slower back end runs only the latter.
fn with_and_without_features(backend: Backend, mut setup: NicSetup, measure: impl Fn(Rig)) {
    for lossy in [LossySettings::default(), all_features()].into_iter().skip(usize::from(backend == Backend::Native)) {
        setup.lossy = lossy;
        measure(Rig::new(backend, &setup));
    }
}

fn per_second(count: usize, cycles: u64) -> f64 {
    count as f64 * Cycles::HERTZ as f64 / cycles as f64
}

/// The rate on the wire of the frames that began after `since`, in Gb/s.
fn sent_gbps(rig: &Rig, since: u64) -> f64 {
    let frames: Vec<_> = rig.sent.iter().filter(|(start, _)| *start > since).collect();
    let bits: usize = frames[..frames.len() - 1].iter().map(|(_, frame)| 8 * (frame.len() + WIRE_OVERHEAD)).sum();
    per_second(bits, frames[frames.len() - 1].0 - frames[0].0) / 1e9
}

fn takes_back_to_back_shortest_frames(backend: Backend) {
    with_and_without_features(backend, setup(64, Algorithm::Dcqcn, |_| {}), receive_shortest_frames);
    let mut rig = Rig::new(backend, &setup(64, Algorithm::Dart, |qp| qp.qp_peer_index = qp.qp_load));
    assert!(receive_all(&mut rig, |count| marked(count % 64)) > 148.7e6);
    assert_eq!((rig.node.counters().unwrap().dart_marks_withheld, rig.decisions("join").len()), (1000, 64));
}

/// Receives 1000 frames back to back, and returns how many that is a second.
fn receive_all(rig: &mut Rig, frame: impl Fn(u16) -> Vec<u8>) -> f64 {
    let (frames, start) = (1000, rig.now());
    (0..frames).for_each(|count| rig.node.receive(&frame(count as u16), false));
    rig.run_until_received();
    let rate = per_second(frames - 1, rig.now() - 1 - start);
    println!("{:.1} M frames a second", rate / 1e6);
    rate
}

fn receive_shortest_frames(mut rig: Rig) {
    assert_eq!(marked(0).len(), 60, "64 bytes with the FCS");
    let rate = receive_all(&mut rig, |count| marked(count % 64));
    assert!(rate > 148.7e6, "{rate}");
    let counters = rig.node.counters().unwrap();
    rig.run(600);
    assert_eq!((counters.rx_frames, counters.np_ecn_marked_roce_packets), (1000, 1000));
    assert!(rig.node.counters().unwrap().np_cnp_sent >= 64);
}

/// From a frame to the pacer, for one that waits for the event before it.
const MERGED: Cycles = Cycles(54);

fn obeys_back_to_back_notices(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(8, Algorithm::Encc, |_| {}));
    (0..8).for_each(|qp| rig.backlog(qp));
    // Runs for one QP, each notice stricter than the last.
    let rate = receive_all(&mut rig, |count| notice(count / 5 % 8, Notice::new(900 + count, PacedRate::mbps(5000))));
    assert!(rate > 127.4e6, "{rate}");
    assert_eq!((rig.node.counters().unwrap().encc_notices_obeyed, rig.node.slowest_notice()), (1000, Some(MERGED)));
}

fn obeys_back_to_back_counts(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(8, Algorithm::Dart, |_| {}));
    (0..8).for_each(|qp| rig.backlog(qp));
    let rate = receive_all(&mut rig, |n| count(n / 5 % 8, Count::new(n, PacedRate::mbps(5000 + u32::from(n)))));
    assert!(rate > 127.4e6, "{rate}");
    assert_eq!((rig.node.counters().unwrap().dart_counts_obeyed, rig.node.slowest_notice()), (1000, Some(MERGED)));
}

fn one_qp_fills_the_link_with_256_byte_payloads(backend: Backend) {
    let length = if backend == Backend::Native { 5000 } else { 200_000 };
    let setup = setup(1, Algorithm::Dcqcn, |qp| qp.qp_mtu = 256);
    with_and_without_features(backend, setup, |rig| fill_the_link(rig, length));
}

fn fill_the_link(mut rig: Rig, length: u64) {
    rig.latency = cycles(Time::ns(500))..=cycles(Time::us(2));
    let start = rig.now();
    rig.backlog(0);
    for _ in 0..length {
        let sent = rig.sent.len();
        rig.step();
        if rig.sent.len() > sent {
            rig.ack(0, 256);
        }
    }
    let gbps = sent_gbps(&rig, start + cycles(Time::us(5)));
    println!("{gbps:.2} Gb/s");
    assert!(gbps > 99.5, "{gbps}");
}

/// 1024 QPs under DCQCN, whose floor of `mbps` the CNPs have brought them to.
fn grants_under_a_flood(mbps: u32) {
    let mut setup = setup(1024, Algorithm::Dcqcn, |qp| qp.qp_mtu = 2);
    (
        setup.algorithms.dcqcn.rpg_min_rate,
        setup.algorithms.dcqcn.rate_to_set_on_first_cnp,
        setup.pacer.packet_overhead,
    ) = (mbps, mbps, 84);
    with_and_without_features(Backend::Compiled, setup, |rig| flood(rig, mbps));
}

/// The grants from a cycle on, and the furthest that one of 1024 QPs is from its share of them.
fn shares(rig: &Rig, since: u64) -> (usize, f64) {
    let mut counts = [0; 1024];
    rig.grants.iter().filter(|(cycle, _)| *cycle >= since).for_each(|(_, grant)| counts[usize::from(grant.qp)] += 1);
    let total: usize = counts.iter().sum();
    (total, counts.iter().map(|count| (*count as f64 * 1024.0 / total as f64 - 1.0).abs()).fold(0.0, f64::max))
}

fn flood(mut rig: Rig, mbps: u32) {
    rig.latency = cycles(Time::ns(500))..=cycles(Time::us(2));
    (0..1024).for_each(|qp| rig.backlog(qp));
    while rig.node.report_backlog() > 0 {
        rig.step();
    }
    let (settled, length) = (rig.now() + 20_000, 600_000);
    let (mut frames, mut most_waiting) = (0u32, 0);
    while rig.now() < settled + length {
        if rig.node.receive_backlog() < 2 {
            let qp = (frames / 2 * 389 % 1024) as u16;
            if frames.is_multiple_of(2) {
                rig.node.receive(&cnp(qp), false);
            } else {
                rig.node.receive(&bytes(incoming(Opcode::ACKNOWLEDGE, qp, frames)), false);
                rig.ack(qp, 2);
            }
            frames += 1;
        }
        rig.step();
        most_waiting = most_waiting.max(rig.node.report_backlog());
    }
    println!("at most {most_waiting} reports waited");
    assert!(most_waiting < 1024, "the reports keep up");

    let (total, worst) = shares(&rig, settled);
    let (rate, received) = (per_second(total, length), per_second(frames as usize, length + 20_000));
    println!(
        "floor {mbps}: {:.1} M grants and {:.1} M frames a second, shares within {:.2}%",
        rate / 1e6,
        received / 1e6,
        worst * 100.0
    );
    assert!(rate >= 100e6 && received > 135e6 && worst < 0.01);
    let counters = rig.node.counters().unwrap();
    assert!(counters.rp_cnp_handled + 2 >= frames / 2);
}

#[test]
fn a_thousand_qps_share_the_link_under_a_flood_of_acks_and_cnps() {
    grants_under_a_flood(1000);
}

#[test]
fn a_thousand_qps_are_each_paced_under_a_flood_of_acks_and_cnps() {
    grants_under_a_flood(90);
}

/// Each notice is a bottleneck's, and takes its QP to `mbps`. The transport acknowledges 16 packets at a time.
#[test]
fn a_thousand_qps_are_granted_under_a_flood_of_notices() {
    for (mbps, least) in [(1000, 140e6), (90, 133.9e6)] {
        let mut setup = setup(1024, Algorithm::Encc, |qp| qp.qp_mtu = 2);
        setup.pacer.packet_overhead = 84;
        setup.algorithms.laws.insert("encc_pull_shift", 0);
        let mut rig = Rig::new(Backend::Compiled, &setup);
        rig.latency = cycles(Time::ns(500))..=cycles(Time::us(2));
        (0..1024).for_each(|qp| rig.backlog(qp));
        let (settled, length) = (rig.now() + 20_000, 600_000);
        let (mut notices, mut unacknowledged) = (0u32, [0; 1024]);
        while rig.now() < settled + length {
            if rig.node.receive_backlog() < 2 {
                rig.node
                    .receive(&notice((notices * 389 % 1024) as u16, Notice::new(1024, PacedRate::mbps(mbps))), false);
                notices += 1;
            }
            let granted = rig.grants.len();
            rig.step();
            if let Some(&(_, grant)) = rig.grants.get(granted) {
                let bytes = &mut unacknowledged[usize::from(grant.qp)];
                *bytes += grant.allowance;
                if *bytes == 32 {
                    rig.ack(grant.qp, std::mem::take(bytes));
                }
            }
        }
        let (total, worst) = shares(&rig, settled);
        let (rate, received) = (per_second(total, length), per_second(notices as usize, length + 20_000));
        let slowest = rig.node.slowest_notice().unwrap().0;
        println!(
            "share {mbps}: {:.1} M grants and {:.1} M notices a second, shares within {:.2}%, at most {slowest} cycles",
            rate / 1e6,
            received / 1e6,
            worst * 100.0
        );
        assert!(rate >= least && received > 127.4e6 && worst < 0.01);
        rig.run(40);
        assert_eq!(rig.node.counters().unwrap().encc_notices_obeyed, notices);
    }
}

#[test]
fn paced_rates_are_within_a_percent() {
    for (mbps, mtu) in [
        (10, 256),
        (97, 1024),
        (1000, 4096),
        (9973, 256),
        (25_000, 1024),
        (61_803, 256),
        (99_000, 4096),
        (100_000, 1024),
    ] {
        let setup = setup(1024, Algorithm::Fixed, |qp| (qp.qp_rate, qp.qp_mtu) = (mbps, mtu));
        with_and_without_features(Backend::Compiled, setup, |mut rig| {
            let start = rig.now();
            rig.backlog(1023);
            while rig.sent.len() < 5 || rig.now() < start + 100_000 {
                rig.step();
            }
            let error = sent_gbps(&rig, start) * 1000.0 / f64::from(mbps) - 1.0;
            println!("{mbps} Mb/s: {:+.3}%", error * 100.0);
            assert!(error.abs() < 0.01);
        });
    }
}

#[test]
fn the_least_slack_keeps_the_rate_in_the_largest_core() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 50_000);
    (setup.port.qp_count, setup.pacer.pacer_slack) = (MAX_QPS as u32, least_slack(MAX_QPS));
    let mut rig = Rig::on(design(MAX_QPS).unwrap().bench(Backend::Compiled).unwrap(), &setup).unwrap();
    rig.backlog(0);
    rig.run(300_000);
    assert!((sent_gbps(&rig, 0) / 50.0 - 1.0).abs() < 0.01);
}

#[test]
fn a_fast_qp_keeps_its_rate_among_slow_ones_at_250_mhz() {
    let mut setup =
        setup(1024, Algorithm::Fixed, |qp| (qp.qp_rate, qp.qp_mtu) = (if qp.qp_load == 500 { 15_000 } else { 8 }, 256));
    (setup.port.clock_period, setup.port.line_rate) = (((1u64 << 32) / 250) as u32, 25_000);

    let mut rig = Rig::new(Backend::Compiled, &setup);
    for qp in 0..1024 {
        rig.backlog(qp);
        rig.run(82);
    }
    rig.run(900_000);
    for (qp, mbps) in [(500, 15_000.0), (0, 8.0), (1023, 8.0)] {
        let grants = rig.grants_of(qp);
        let later = &grants[grants.len() / 2..];
        let measured = (later.len() - 1) as f64 * 338.0 * 8.0 * 250.0 / (later[later.len() - 1] - later[0]) as f64;
        assert!((measured / mbps - 1.0).abs() < 0.01, "QP {qp}: {measured}");
    }
}
