//! Rates and windows, for an engine that knows of neither.

use crate::rig::*;
use weir_model::frame::{Count, Notice, Opcode, Path, Roce};
use weir_model::nic::{Algorithm, PacedRate};

fn fixed(mbps: u32) -> Rig {
    Rig::new(&SMALL, &setup(1, Algorithm::Fixed, |qp| qp.qp_rate = mbps))
}

/// A window of four packets, and a peer that the test plays.
fn windowed() -> Rig {
    let mut rig = Rig::new(&SMALL, &setup(1, Algorithm::None, |qp| qp.qp_window = 4096));
    rig.round_trip = None;
    rig
}

fn write(rig: &mut Rig, psns: std::ops::Range<u32>) {
    psns.for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024)));
}

#[test]
fn a_notice_or_a_count_over_ipv6_paces_its_qp() {
    let (share, own) = (PacedRate::mbps(10_000), Path::between(OWN, PEER, 24));
    let forth = Path { source_ip: OWN_IPV6, dest_ip: PEER_IPV6, ..own };
    let notice = Roce::notice(forth, PEER_QPN_BASE, 6, Notice::new(4096, share));
    let count = Roce::count(notice.path, PEER_QPN_BASE, Count::new(2, share));
    for (algorithm, told) in [(Algorithm::Encc, notice), (Algorithm::Dart, count)] {
        let setup = setup(1, algorithm, |qp| {
            qp.set_peer_address(PEER_IPV6);
            qp.qp_round_trip = 400;
        });
        let mut rig = Rig::new(&SMALL, &setup);
        rig.receive(told);
        rig.run(100);
        (0..20).for_each(|psn| rig.send(Roce { path: forth, ..outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024) }));
        rig.run(20 * US);
        assert!((rig.gbps(0, 0) / 10.0 - 1.0).abs() < 0.02, "{algorithm:?}: {}", rig.gbps(0, 0));
    }
}

#[test]
fn each_frame_is_charged_its_length_on_the_wire() {
    for payloads in [&[0][..], &[100], &[1024], &[4096], &[4, 1024, 60, 2000, 300]] {
        let mut rig = fixed(10_000);
        let lengths = (0..3000).zip(payloads.iter().cycle());
        lengths.for_each(|(psn, payload)| rig.send(outgoing(0, Opcode::WRITE_ONLY, psn, *payload)));
        rig.run(60_000);
        assert!((rig.gbps(0, 0) / 10.0 - 1.0).abs() < 0.01, "{payloads:?}: {}", rig.gbps(0, 0));
    }
}

#[test]
fn retransmissions_and_read_responses_are_paced_too() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 10_000);
    setup.inline.as_mut().unwrap().settings.go_back_n = 0;
    let mut rig = Rig::new(&SMALL, &setup);
    (0..300).for_each(|n| {
        rig.send(outgoing(0, [Opcode::WRITE_MIDDLE, Opcode::READ_RESPONSE_MIDDLE][n as usize / 50 % 2], n % 7, 1024))
    });
    rig.run(60_000);
    assert!((rig.gbps(0, 0) / 10.0 - 1.0).abs() < 0.01, "{}", rig.gbps(0, 0));
}

#[test]
fn a_cnp_halves_the_rate_and_does_not_reach_the_engine() {
    let mut rig = Rig::new(&SMALL, &setup(1, Algorithm::Dcqcn, |_| ()));
    write(&mut rig, 0..1000);
    rig.receive(Roce::cnp(Path::between(PEER, OWN, 48), QPN_BASE));
    let from = rig.now() + 10 * US;
    rig.run(50 * US);
    assert!((49.0..52.0).contains(&rig.gbps(0, from)), "{}", rig.gbps(0, from));
    assert_eq!(rig.node.inline_counters().unwrap().rx_filtered, 1);
}

#[test]
fn acks_open_the_window_by_what_they_acknowledge() {
    let mut rig = windowed();
    write(&mut rig, 0..20);
    let sent = [None, Some(1), Some(1), Some(5)].map(|acked| {
        acked.into_iter().for_each(|psn| rig.receive(incoming(0, Opcode::ACKNOWLEDGE, psn)));
        rig.run(500);
        rig.sent.len()
    });
    assert_eq!(sent, [4, 6, 6, 10]);
}

#[test]
fn a_window_holds_short_messages_to_as_many_bytes() {
    let mut rig = Rig::new(&SMALL, &setup(1, Algorithm::None, |qp| qp.qp_window = 16_384));
    rig.round_trip = Some(10 * US);
    (0..3000).for_each(|psn| rig.send(outgoing(0, SEND_ONLY, psn, 256)));
    rig.run(200 * US);
    let in_flight = 256.0 * rig.sent.len() as f64 / 20.0;
    assert!((12_000.0..18_000.0).contains(&in_flight), "{in_flight}");
}

#[test]
fn a_window_never_holds_back_the_packet_that_asks_for_an_ack() {
    let mut rig = windowed();
    for psn in 0..40 {
        let mut roce = outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024);
        roce.bth.ack_request = psn == 29;
        rig.send(roce);
    }
    rig.run(3000);
    assert_eq!(rig.sent.len(), 33);
}

#[test]
fn a_retransmission_gets_past_a_full_window_after_a_nak_or_a_timeout() {
    for is_nak in [true, false] {
        let mut rig = windowed();
        write(&mut rig, 0..10);
        rig.run(500);
        if is_nak {
            rig.receive(nak(0, 1));
            rig.run(100);
        }
        write(&mut rig, 1..10);
        rig.run(1000);
        // A NAK lets the held frames go. Otherwise they are discarded, and a grant that comes meanwhile is outside the window.
        let (first, again) = if is_nak { (0..10, 1..5) } else { (0..4, 1..6) };
        assert_eq!(rig.psns(), first.chain(again).collect::<Vec<_>>());
        let counters = rig.node.counters().unwrap();
        assert_eq!([counters.packet_seq_err, counters.local_ack_timeout_err], [is_nak, !is_nak].map(u32::from));
    }
}

#[test]
fn an_engine_that_goes_back_soon_after_an_answer_has_not_timed_out() {
    for (us, expected) in [(1, [1, 0]), (45, [1, 0]), (65, [0, 1])] {
        let mut rig = windowed();
        write(&mut rig, 0..3);
        rig.run(500);
        rig.receive(incoming(0, Opcode::ACKNOWLEDGE, 0));
        rig.run(us * US);
        write(&mut rig, 1..3);
        rig.run(500);
        let counters = rig.node.counters().unwrap();
        assert_eq!([counters.packet_seq_err, counters.local_ack_timeout_err], expected, "{us}");
    }
}

#[test]
fn a_gap_in_what_arrives_is_reported_but_a_reads_numbers_are_none() {
    let mut rig = windowed();
    let packets = [(SEND_ONLY, 5), (Opcode::READ_REQUEST, 6), (SEND_ONLY, 40), (SEND_ONLY, 43), (SEND_ONLY, 41)];
    packets.into_iter().for_each(|(opcode, psn)| rig.receive(incoming(0, opcode, psn)));
    rig.run(100);
    assert_eq!(rig.node.counters().unwrap().out_of_sequence, 1);
}

#[test]
fn no_frame_waits_longer_than_the_hold_limit_and_the_debt_does_not_grow() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 1);
    setup.inline.as_mut().unwrap().settings.hold_limit = 64;
    let mut rig = Rig::new(&SMALL, &setup);
    for round in 0..5 {
        let offered = rig.now();
        write(&mut rig, 20 * round..20 * (round + 1));
        rig.run(80 * US);
        let waits = rig.sent.iter().skip(1.max(20 * round as usize)).map(|(at, _)| (at - offered) / US);
        assert!(rig.sent.len() == 20 * (round as usize + 1) && waits.clone().all(|us| (32..=70).contains(&us)));
    }
    assert_eq!(rig.node.inline_counters().unwrap().held_too_long, 99);
    assert!(rig.node.watch(0).unwrap().watch_backlog < 30_000);
}

#[test]
fn the_engine_hears_when_to_hold_a_qp_and_when_to_go_on() {
    let mut rig = fixed(20_000);
    write(&mut rig, 0..30);
    rig.run(6000);
    let mut levels: Vec<_> = rig.holds.iter().map(|hold| (hold.qp, hold.response, hold.is_long)).collect();
    levels.dedup();
    assert_eq!((levels[1], levels[levels.len() - 1]), ((0, false, true), (0, false, false)));
}

#[test]
fn a_full_buffer_stalls_the_engine_and_drops_nothing() {
    let mut rig = fixed(40_000);
    write(&mut rig, 0..200);
    rig.run(3000);
    assert!(rig.node.send_backlog() > 50);
    rig.run(15_000);
    assert_eq!((rig.psns(), rig.buffer_used()), ((0..200).collect(), 0));
    assert!(rig.node.inline_counters().unwrap().buffer_full_cycles > 1000);
}

#[test]
fn the_engine_fills_no_more_than_the_link_carries_in_a_64th_of_the_hold_limit() {
    for (line_rate, hold_limit, expected) in
        [(1000, 16_000, 32_768), (10_000, 16_000, 312_500), (100_000, 2048, 400_000)]
    {
        let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 1);
        (setup.port.line_rate, setup.inline.as_mut().unwrap().settings.hold_limit) = (line_rate, hold_limit);
        let mut rig = Rig::new(&FULL, &setup);
        write(&mut rig, 0..400);
        rig.run(300 * US);
        assert!(rig.buffer_used().abs_diff(expected) < 1500, "{line_rate}: {}", rig.buffer_used());
    }
}

#[test]
fn a_retransmission_gets_into_a_buffer_that_a_window_of_lost_packets_keeps_full() {
    let mut rig = windowed();
    write(&mut rig, 0..54);
    write(&mut rig, 0..1);
    let timeouts = [800, 30].map(|us| {
        rig.run(us * US);
        rig.node.counters().unwrap().local_ack_timeout_err
    });
    assert_eq!((timeouts, rig.node.inline_counters().unwrap().held_too_long), ([0, 1], 0));
}

#[test]
fn closing_a_qp_sends_what_it_holds() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 1);
    let mut rig = Rig::new(&SMALL, &setup);
    write(&mut rig, 0..20);
    rig.run(1000);
    setup.qps[0].qp_mtu = 0;
    rig.node.load(&setup.qps[0]).unwrap();
    rig.run(1000);
    assert_eq!((rig.psns(), rig.buffer_used()), ((0..20).collect(), 0));
}
