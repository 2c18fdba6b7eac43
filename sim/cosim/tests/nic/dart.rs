//! What the core does under Dart.

use crate::random::any_of;
use crate::rig::*;
use rand::{Rng, SeedableRng};
use weir_cosim::Backend;
use weir_cosim::nic::{NicNode, NicSetup};
use weir_model::frame::{Count, Frame, Notice, Opcode, Roce, Vlan};
use weir_model::nic::{Algorithm, DcqcnSettings, NicStatus, PacedRate, Report, ReportKind};
use weir_model::units::{Cycles, Time};

on_each_backend!(
    a_count_sets_the_share_and_the_window_within_40_cycles,
    counts_and_notices_reach_only_qps_of_their_own_law,
    hosts_count_once_and_are_told_when_one_leaves,
    a_dead_sender_ages_out_and_a_packet_repeats_a_count,
    only_a_long_write_is_told_at_once_a_read_after_12_packets_and_a_send_after_32,
    what_one_sender_leaves_goes_to_another,
    expected_senders_are_told_before_they_send,
    a_packet_that_is_sent_again_after_the_end_does_not_keep_its_qp,
    marks_draw_cnps_only_if_the_link_has_room,
);

fn dart(peers: &[u32]) -> NicSetup {
    let mut setup = setup(peers.len(), Algorithm::Dart, |qp| qp.qp_peer_index = peers[qp.qp_load as usize]);
    let dart = &mut setup.algorithms.dart;
    (setup.algorithms.dcqcn, dart.dart_spacing, dart.dart_linger, dart.dart_settling) =
        (DcqcnSettings::paper(), 4, 2, 4);
    setup
}

fn receive(rig: &mut Rig, frames: &[Vec<u8>], cycles: u64) {
    frames.iter().for_each(|frame| rig.node.receive(frame, false));
    rig.run(cycles);
}

/// A packet of a long message.
fn packet(opcode: Opcode, qp: u16) -> Vec<u8> {
    bytes(Roce { reth: write(qp, 1 << 20).reth, ..incoming(opcode, qp, 0) })
}

fn full_packet(qp: u16) -> Vec<u8> {
    bytes(Roce { payload_len: 1024, ..incoming(Opcode::WRITE_MIDDLE, qp, 0) })
}

/// The QP of each count on the wire, with its senders and its share in Mb/s.
fn counts(rig: &Rig) -> impl Iterator<Item = (usize, (u16, u32))> {
    rig.sent.iter().filter_map(|(_, frame)| match Frame::parse(frame) {
        Ok(Frame::Roce(Roce { bth, count, .. })) if bth.opcode == Opcode::COUNT => {
            Some(((bth.psn.value() - QPN_BASE) as usize, (count.senders, count.share.0 >> 4)))
        }
        _ => None,
    })
}

/// The last of those for each QP.
fn told(rig: &Rig) -> Vec<(u16, u32)> {
    let mut last = vec![(0, 0); rig.rates.len()];
    counts(rig).for_each(|(qp, count)| last[qp] = count);
    last
}

fn a_count_sets_the_share_and_the_window_within_40_cycles(backend: Backend) {
    let mut rig = Rig::new(backend, &dart(&[0]));
    let share = |mbps| count(0, Count::new(4, PacedRate::mbps(mbps)));
    let rates = [share(0), share(400_000), share(80_000), cnp(0), share(25_000)].map(|frame| {
        receive(&mut rig, &[frame], 70);
        rig.rates[0].0 >> 4
    });
    assert_eq!(rates, [1, 100_000, 80_000, 50_001, 25_000]);
    assert!(matches!(rig.node.slowest_notice(), Some(Cycles(38 | 39))));
    rig.node.report(Report::new(0, ReportKind::Reset, 0));
    rig.backlog(0);
    rig.run(cycles(Time::us(7)));
    assert_eq!(rig.grants_of(0).len(), 16, "5 us at 25 Gb/s are 15.3 packets");
}

fn counts_and_notices_reach_only_qps_of_their_own_law(backend: Backend) {
    let mut setup = dart(&[0, 0, 0]);
    (setup.qps[1].qp_algorithm, setup.qps[2].qp_algorithm) = (Algorithm::Encc as u32, Algorithm::Dcqcn as u32);
    let (mut rig, share) = (Rig::new(backend, &setup), PacedRate::mbps(1000));
    let mut damaged = count(0, Count::new(2, share));
    damaged[59] ^= 1;
    let frames =
        [damaged, notice(0, Notice::new(4096, share)), count(1, Count::new(2, share)), count(2, Count::default())];
    receive(&mut rig, &frames, 90);
    receive(&mut rig, &[packet(Opcode::WRITE_FIRST, 1), packet(Opcode::ACKNOWLEDGE, 0), packet(Opcode(0x0c), 0)], 90);
    let counters = rig.node.counters().unwrap();
    assert_eq!([counters.rx_icrc_errors, counters.encc_notices_ignored, counters.dart_counts_ignored], [1, 1, 2]);
    assert!(rig.sent.is_empty() && rig.rates == [PacedRate(0); 3]);
}

fn hosts_count_once_and_are_told_when_one_leaves(backend: Backend) {
    let mut rig = Rig::new(backend, &dart(&[5, 5, 5, 63]));
    receive(&mut rig, &[0, 1, 2, 3].map(|qp| packet(Opcode::WRITE_FIRST, qp)), 300);
    assert_eq!(told(&rig), [(2, 16_406), (2, 16_406), (2, 16_406), (2, 49_218)]);
    receive(&mut rig, &[packet(Opcode::WRITE_LAST, 3)], 300);
    assert_eq!(told(&rig)[..3], [(1, 32_812); 3]);
    rig.node.load(&qp(1, Algorithm::Closed)).unwrap();
    receive(&mut rig, &[packet(Opcode::WRITE_LAST, 2)], 300);
    assert_eq!((told(&rig)[0], rig.node.read::<NicStatus>().unwrap().dart_senders), ((1, 100_000), 1));
}

fn a_dead_sender_ages_out_and_a_packet_repeats_a_count(backend: Backend) {
    let mut setup = dart(&[0, 1]);
    (setup.algorithms.dart.dart_ageing, setup.qps[0].qp_round_trip) = (64, 12);
    let mut rig = Rig::new(backend, &setup);
    receive(&mut rig, &[packet(Opcode::WRITE_FIRST, 1)], 0);
    receive(&mut rig, &[packet(Opcode::WRITE_FIRST, 0)], cycles(Time::ns(900)));
    (0..4).for_each(|_| receive(&mut rig, &[packet(Opcode::WRITE_MIDDLE, 0)], cycles(Time::ns(900))));
    let senders: Vec<_> = counts(&rig).filter(|(qp, _)| *qp == 0).map(|(_, (senders, _))| senders).collect();
    assert_eq!(senders, [2, 2, 2, 1], "at 0, 1.8, 3.6 and 4 us");
}

fn only_a_long_write_is_told_at_once_a_read_after_12_packets_and_a_send_after_32(backend: Backend) {
    let mut rig = Rig::new(backend, &dart(&[0; 5]));
    let mut tagged = write(1, 64_000);
    tagged.path.vlan = Some(Vlan { priority: 3, id: 7 });
    let read = incoming(Opcode::read_response(true, false), 2, 0);
    let firsts = [write(0, u32::MAX), tagged, read, write(3, 60_000), incoming(Opcode::send(true, false), 4, 0)];
    receive(&mut rig, &firsts.map(bytes), 400);
    let is_told = |rig: &Rig| told(rig).iter().map(|(senders, _)| *senders > 0).collect::<Vec<_>>();
    assert_eq!(is_told(&rig), [true, true, false, false, false]);
    let reads = [10, 1].map(|packets| {
        receive(&mut rig, &vec![packet(Opcode::READ_RESPONSE_MIDDLE, 2); packets], 200);
        is_told(&rig)[2]
    });
    assert_eq!(reads, [false, true]);
    let sends = [30, 1].map(|packets| {
        receive(&mut rig, &vec![packet(Opcode::send(false, false), 4); packets], 200);
        is_told(&rig)[4]
    });
    assert_eq!(sends, [false, true]);
}

/// QP 0 sends at half the line rate, and QP 1 at a twentieth of that.
fn what_one_sender_leaves_goes_to_another(backend: Backend) {
    let mut setup = dart(&[0, 1]);
    setup.algorithms.dart.dart_round_trip = 16;
    let mut rig = Rig::new(backend, &setup);
    receive(&mut rig, &[0, 1].map(|qp| packet(Opcode::WRITE_FIRST, qp)), 0);
    (1..=22).for_each(|n| receive(&mut rig, &[full_packet(u16::from(n == 20))], 57));
    let [(2, fast), (2, slow)] = told(&rig)[..] else { panic!("{:?}", told(&rig)) };
    assert!((90_000..97_000).contains(&fast) && (8000..9500).contains(&slow), "{fast} and {slow}");
}

/// Lockstep checks each count, so this only has to reach every rule.
#[test]
fn lockstep_holds_for_senders_of_every_pace() {
    let (mut raised, mut capped) = (0, 0);
    for seed in 0..8 {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(seed);
        let mut setup = dart(&[0, 1, 2, 2]);
        setup.qps.iter_mut().for_each(|qp| qp.qp_round_trip = any_of(random, &[0, 1, 8, 30]));
        (setup.port.line_rate, setup.algorithms.dart.dart_round_trip) = (any_of(random, &[25_000, 100_000]), 16);
        let mut rig = Rig::new(Backend::Compiled, &setup);
        for phase in 0..20 {
            let qps: Vec<u16> = (0..random.random_range(1..8)).map(|_| random.random_range(0..4)).collect();
            let gap = any_of(random, &[20, 28, 32, 60, 120]);
            for n in 0..60 {
                let (qp, read) = (any_of(random, &qps), Opcode::read_response(true, false));
                let opcodes = [Opcode::WRITE_FIRST, Opcode::WRITE_LAST, read, Opcode::WRITE_MIDDLE];
                let mut roce = incoming(opcodes[random.random_range(0..20).min(3)], qp, 60 * phase + n);
                (roce.payload_len, roce.reth.length) = (1024, 1 << random.random_range(12..21));
                receive(&mut rig, &[bytes(roce)], gap);
            }
            rig.node.report(Report::new(random.random_range(0..8), ReportKind::Expect, 0));
        }
        let line_rate = setup.port.line_rate;
        for (_, (senders, mbps)) in counts(&rig) {
            raised += usize::from(mbps * u32::from(senders) > line_rate);
            capped += usize::from(mbps * u32::from(senders) < line_rate / 3);
        }
    }
    assert!(raised > 20 && capped > 20, "{raised} and {capped}");
}

/// The responses come at about the share, or well off it, and now and then marked. Lockstep checks each count.
#[test]
fn lockstep_holds_for_reads_at_every_distance() {
    for (round_trip, measurements) in [(16, 200), (300, 40), (1024, 30), (2048, 12)] {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(round_trip.into());
        let mut setup = dart(&[0]);
        setup.qps[0].qp_round_trip = round_trip;
        let mut rig = Rig::new(Backend::Compiled, &setup);
        receive(&mut rig, &[packet(Opcode::WRITE_FIRST, 0)], 200);
        for _ in 0..measurements {
            let mbps = f64::from(told(&rig)[0].1) * any_of(random, &[1.0, 1.0, 1.0, 1.01, 0.99, 0.96, 1.2, 0.3]);
            let (gap, counts_before) = (cycles(Time::ns((1106.0 * 8e3 / mbps) as u64)), counts(&rig).count());
            let mut roce = Roce { payload_len: 1024, ..incoming(Opcode::READ_RESPONSE_MIDDLE, 0, 0) };
            if random.random_ratio(1, 6) {
                roce.path = mark(0).path;
            }
            while counts(&rig).count() == counts_before {
                receive(&mut rig, &[bytes(roce)], gap);
            }
        }
        let shares: Vec<_> = counts(&rig).map(|(_, (_, mbps))| mbps).collect();
        assert!(shares.windows(2).any(|it| it[1] < it[0]) && shares.windows(2).any(|it| it[1] > it[0]), "{shares:?}");
    }
}

fn expected_senders_are_told_before_they_send(backend: Backend) {
    let mut rig = Rig::new(backend, &dart(&[0, 1, 2]));
    (0..3).for_each(|qp| rig.node.report(Report::new(qp, ReportKind::Expect, 0)));
    rig.run(300);
    assert_eq!(told(&rig), [(3, 32_812); 3]);
}

fn a_packet_that_is_sent_again_after_the_end_does_not_keep_its_qp(backend: Backend) {
    let mut rig = Rig::new(backend, &dart(&[0]));
    let (middle, response) = (Opcode::WRITE_MIDDLE, Opcode::read_response(false, false));
    let senders = [(Opcode::WRITE_LAST, 1), (middle, 0xff_ffff), (middle, 2), (Opcode::WRITE_LAST, 3), (response, 2)]
        .map(|(opcode, psn)| {
            receive(&mut rig, &[bytes(incoming(opcode, 0, psn))], 100);
            rig.node.read::<NicStatus>().unwrap().dart_senders
        });
    assert_eq!(senders, [0, 0, 1, 0, 1]);
}

fn marks_draw_cnps_only_if_the_link_has_room(backend: Backend) {
    let mut setup = dart(&[0, 1]);
    setup.algorithms.dart.dart_hold = 30;
    let mut rig = Rig::new(backend, &setup);
    let marked = |qp| bytes(Roce { payload_len: 1024, ..mark(qp) });
    receive(&mut rig, &[0, 1].map(|qp| packet(Opcode::WRITE_FIRST, qp)), 0);
    receive(&mut rig, &(0..40).map(|n| marked(n % 2)).collect::<Vec<_>>(), 40 * 28);
    assert_eq!((rig.decisions("notify").len(), told(&rig)), (0, vec![(2, 49_218); 2]));
    (0..20).for_each(|n| receive(&mut rig, &[marked(n % 2)], 50));
    rig.run(900);
    assert_eq!((rig.decisions("notify").len(), told(&rig)), (2, vec![(2, 49_218); 2]));
    assert_eq!(rig.decisions("congestion"), ["at=receiver", "at=network", "at=none"]);
    let counters = rig.node.counters().unwrap();
    assert!(counters.dart_marks_withheld >= 40 && counters.dart_fallbacks == 1, "{counters:?}");
}

/// It sends at 29.5 Gb/s whatever it is told, and only its first measurement has marks. Each ceiling stands for two.
#[test]
fn a_long_haul_qps_marks_lower_its_share_and_draw_no_cnp() {
    let mut setup = dart(&[0]);
    setup.qps[0].qp_round_trip = 1024;
    let mut rig = Rig::new(Backend::Compiled, &setup);
    receive(&mut rig, &[packet(Opcode::WRITE_FIRST, 0)], 0);
    let marked = bytes(Roce { payload_len: 1024, ..mark(0) });
    (0..2600).for_each(|n| receive(&mut rig, &[if n < 100 { marked.clone() } else { full_packet(0) }], 96));
    let gbps: Vec<_> = counts(&rig).map(|(_, (_, mbps))| mbps / 1000).collect();
    assert_eq!((rig.decisions("notify").len(), gbps), (0, vec![100, 27, 27, 42, 42, 27, 27]));
}

/// Two packets of 1024 bytes take 177 ns. The 7 us are for `dart_spacing`, `dart_linger` and a sweep of all 1024 QPs.
#[test]
fn up_to_1024_hosts_are_told_within_two_packet_times_each() {
    for hosts in [2, 3, 16, 100, 512, 1024] {
        let mut setup = setup(hosts, Algorithm::Dart, |qp| qp.qp_peer_index = qp.qp_load);
        setup.port.qp_count = 1024;
        let mut rig = Rig::new(Backend::Compiled, &setup);
        for (opcode, from, left) in [(Opcode::WRITE_FIRST, 0, hosts), (Opcode::WRITE_LAST, hosts / 2, hosts / 2)] {
            (from..hosts).for_each(|qp| rig.node.receive(&packet(opcode, qp as u16), false));
            rig.run_until_received();
            let seen = rig.now();
            rig.run(cycles(Time::ns(7000 + 177 * hosts as u64)));
            let mbps = if left == 1 { 100_000 } else { 100_000 * 63 / 64 / left as u32 };
            assert_eq!(told(&rig)[..left], vec![(left as u16, mbps); left]);
            println!("{left} of {hosts}: {}", Cycles(rig.sent.last().unwrap().0.saturating_sub(seen)).time());
        }
    }
}

#[test]
fn a_peer_index_beyond_the_core_is_refused_by_name() {
    let refusal = NicNode::new(DESIGN.bench(Backend::Compiled).unwrap(), "nic", &dart(&[0, 1024])).err().unwrap();
    assert_eq!(refusal.to_string(), "qp_peer_index of QP 1 is 1024, but must be below 1024");
}
