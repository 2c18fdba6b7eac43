//! How fast frames pass.

use crate::rig::*;
use weir_model::frame::Opcode;
use weir_model::nic::Algorithm;
use weir_model::units::Cycles;

/// Millions of frames a second, after the first two thousand. Few QPs fill the link only once each has a backlog.
fn frame_rate(rig: &Rig) -> f64 {
    let sent = &rig.sent[2000..];
    1e6 * (sent.len() - 1) as f64 / Cycles(sent[sent.len() - 1].0 - sent[0].0).time().0 as f64
}

/// The MAC gives frames at the line rate and cannot be held up, so lockstep shows that all of those pass too.
#[test]
fn the_shortest_frames_of_many_qps_pass_at_line_rate_both_ways() {
    for (qps, is_acknowledged) in [(1024, false), (1024, true), (64, true), (16, false)] {
        let mut rig = Rig::new(&FULL, &setup(qps, Algorithm::Dcqcn, |_| ()));
        rig.round_trip = is_acknowledged.then_some(4 * US);
        for n in 0..20_000 {
            rig.send(outgoing(n % qps, SEND_ONLY, n / qps, 0));
            if !is_acknowledged {
                rig.receive(incoming(n % qps, SEND_ONLY, n / qps));
            }
        }
        rig.run(50_000);
        println!("{qps} QPs, acknowledged {is_acknowledged}: {:.2} M frames a second", frame_rate(&rig));
        // An ACK is two bytes longer than the shortest frame, so fewer of those fit the link.
        let most = if is_acknowledged { 145.3 } else { 148.8 };
        assert!(rig.sent.len() == 20_000 && frame_rate(&rig) > most, "{qps}: {}", frame_rate(&rig));
        assert_eq!(rig.node.inline_counters().unwrap().rx_unheeded, 0);
    }
}

#[test]
fn one_qp_fills_the_link_from_payloads_of_256_bytes() {
    for (payload, mtu) in [(256, 256), (256, 1024), (1024, 1024), (4096, 4096)] {
        let mut rig = Rig::new(&FULL, &setup(1, Algorithm::Dcqcn, |qp| qp.qp_mtu = mtu));
        (0..2_000_000 / u32::from(payload)).for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, payload)));
        let from = rig.now() + 10_000;
        rig.run(50_000);
        println!("{payload} bytes with an MTU of {mtu}: {:.2} Gb/s", rig.gbps(0, from));
        assert!(rig.gbps(0, from) > 99.95, "{payload} and {mtu}: {}", rig.gbps(0, from));
    }
}

#[test]
fn four_qps_fill_the_link_with_frames_of_any_length() {
    let mut rig = Rig::new(&FULL, &setup(4, Algorithm::None, |_| ()));
    let mut psns = 0..;
    for payload in (72..=1024).step_by(4).filter(|payload| payload % 64 == 8 || *payload < 140) {
        (0..1200).zip(&mut psns).for_each(|(n, psn)| rig.send(outgoing(n % 4, SEND_ONLY, psn, payload)));
        rig.sent.clear();
        while rig.sent.len() < 1200 {
            rig.run(1);
        }
        let gbps = 8e3 * 1000.0 * f64::from(payload + 82) / Cycles(rig.sent[1150].0 - rig.sent[150].0).time().0 as f64;
        assert!(gbps > 99.9, "{payload}: {gbps}");
    }
}

#[test]
fn an_engine_that_is_faster_than_the_link_does_not_fill_the_buffer() {
    let mut rig = Rig::new(&FULL, &setup(1, Algorithm::Dcqcn, |_| ()));
    (0..2000).for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024)));
    rig.run(40_000);
    assert!(rig.node.send_backlog() > 0 && rig.buffer_used() < 20_000);
}

#[test]
fn an_unthrottled_frame_gains_at_most_64_cycles_beyond_its_length() {
    let mut rig = Rig::new(&FULL, &setup(1024, Algorithm::Dcqcn, |qp| qp.qp_mtu = 4096));
    for (qp, payload) in [(0, 0), (1, 8), (700, 256), (0, 1024), (1023, 4096), (5000, 1024)] {
        let (roce, offered) = (outgoing(qp, SEND_ONLY, payload.into(), payload), rig.now());
        rig.send(roce);
        rig.run(2000);
        let gained = rig.sent.pop().unwrap().0 - offered - roce.frame_len().div_ceil(64) as u64;
        println!("QP {qp}, {payload} bytes: {gained} cycles");
        assert!(gained <= 64, "{payload}: {gained}");
    }
}

#[test]
fn a_throttled_qp_with_a_quarter_of_the_buffer_leaves_the_rest_of_the_link_to_another() {
    let mut rig = Rig::new(&FULL, &setup(2, Algorithm::Fixed, |qp| qp.qp_rate = [1000, 0][qp.qp_load as usize]));
    (0..256).for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024)));
    (0..4000).for_each(|psn| rig.send(outgoing(1, Opcode::WRITE_MIDDLE, psn, 1024)));
    let from = rig.now() + 10_000;
    rig.run(100_000);
    let [slow, fast] = [0, 1].map(|qp| rig.gbps(qp, from));
    println!("{slow:.3} and {fast:.2} Gb/s");
    assert!((0.98..1.02).contains(&slow) && fast > 0.95 * 99.0, "{slow} and {fast}");
}
