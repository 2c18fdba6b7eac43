//! Bad input is counted, changes no rate, and never wedges the core.

use crate::rig::*;
use weir_cosim::Backend;
use weir_model::frame::{Count, Lid, Notice, Opcode, Path, Roce, Vlan};
use weir_model::nic::{Algorithm, DcqcnSettings, Doorbell, NicCounters, PacedRate};

on_each_backend!(
    each_bad_frame_is_counted_and_changes_no_rate,
    each_bad_ipv6_frame_is_counted_and_changes_no_rate,
    each_bad_notice_is_counted_and_changes_no_rate,
    any_flipped_bit_under_the_icrc_voids_a_cnp,
    any_flipped_bit_under_the_icrc_voids_an_ipv6_cnp,
    any_flipped_bit_under_the_icrc_voids_a_notice,
    any_flipped_bit_under_the_icrc_voids_a_count,
    any_flipped_bit_under_the_icrc_voids_an_ipv6_notice_or_count,
    a_bad_frame_from_the_transport_loses_only_itself,
    a_reset_in_mid_frame_does_no_harm,
);

/// Under the paper's variant any CNP that counts cuts the rate at once.
fn touchy(backend: Backend) -> Rig {
    touchy_under(backend, Algorithm::Encc)
}

fn touchy_under(backend: Backend, algorithm: Algorithm) -> Rig {
    let mut setup = setup(2, algorithm, |qp| qp.qp_algorithm *= 1 - qp.qp_load);
    setup.algorithms.dcqcn = DcqcnSettings::paper();
    Rig::new(backend, &setup)
}

fn cuts(rig: &Rig) -> usize {
    ["rate qp=0", "notice qp=0", "count qp=0"].map(|line| rig.trace.text().matches(line).count()).iter().sum()
}

/// It is no bottleneck's, so DCQCN has no part in it.
const MILD: Notice = Notice::new(900, PacedRate(0));

type Counter = fn(&NicCounters) -> u32;

/// Each case is a frame, whether the MAC flags it, and where it must count.
fn count_each(rig: &mut Rig, cases: &[(Vec<u8>, bool, Counter)]) {
    let mut before = NicCounters::default();
    for (case, (frame, flagged, counter)) in cases.iter().enumerate() {
        rig.node.receive(frame, *flagged);
        rig.run(frame.len() as u64 / 32 + 30);
        let after = rig.node.counters().unwrap();
        assert_eq!((counter(&after) - counter(&before), cuts(rig)), (1, 0), "case {case}");
        before = after;
    }
}

fn each_bad_frame_is_counted_and_changes_no_rate(backend: Backend) {
    let changed = |at: usize, value| {
        let mut frame = cnp(0);
        frame[at] = value;
        frame
    };
    let cases: [(Vec<u8>, bool, Counter); 13] = [
        (cnp(0), true, |counters| counters.rx_errored),
        (cnp(0)[..73].to_vec(), false, |counters| counters.rx_truncated),
        (cnp(0)[..1].to_vec(), false, |counters| counters.rx_truncated),
        (pfc(3, 9)[..59].to_vec(), false, |counters| counters.rx_truncated),
        ([cnp(0), vec![0; 4151]].concat(), false, |counters| counters.rx_oversized),
        ([cnp(0), vec![0; 16_384]].concat(), false, |counters| counters.rx_oversized),
        (changed(13, 6), false, |counters| counters.rx_not_roce),
        (changed(14, 0x46), false, |counters| counters.rx_not_roce),
        (changed(37, 0), false, |counters| counters.rx_not_roce),
        (changed(73, 0), false, |counters| counters.rx_icrc_errors),
        (cnp(2), false, |counters| counters.rx_unknown_qp),
        (cnp(1), false, |counters| counters.rp_cnp_ignored),
        (bytes(Roce::cnp(Path::between(PEER, Lid(9), 48), QPN_BASE)), false, |counters| {
            counters.rx_unknown_destination
        }),
    ];
    let mut rig = touchy(backend);
    count_each(&mut rig, &cases);
    [1, 2, 0xffff].iter().for_each(|qp| rig.node.ring(Doorbell::new(*qp, 100)));
    rig.node.receive(&cnp(0), false);
    rig.run(40);
    assert_eq!((rig.node.counters().unwrap().transport_unknown_qp, rig.grants.len(), cuts(&rig)), (3, 0, 1));
}

fn each_bad_ipv6_frame_is_counted_and_changes_no_rate(backend: Backend) {
    let changed = |at: usize, value| {
        let mut frame = ipv6_cnp(0);
        frame[at] = value;
        frame
    };
    let cases: [(Vec<u8>, bool, Counter); 12] = [
        (ipv6_cnp(0), true, |counters| counters.rx_errored),
        (ipv6_cnp(0)[..93].to_vec(), false, |counters| counters.rx_truncated),
        (ipv6_cnp(0)[..64].to_vec(), false, |counters| counters.rx_truncated),
        (changed(19, 23), false, |counters| counters.rx_truncated),
        ([ipv6_cnp(0), vec![0; 4131]].concat(), false, |counters| counters.rx_oversized),
        (changed(14, 0x4c), false, |counters| counters.rx_not_roce),
        // A hop-by-hop header follows.
        (changed(20, 0), false, |counters| counters.rx_not_roce),
        (changed(57, 0), false, |counters| counters.rx_not_roce),
        (changed(19, 36), false, |counters| counters.rx_icrc_errors),
        (changed(80, 1), false, |counters| counters.rx_icrc_errors),
        (changed(38, 0), false, |counters| counters.rx_unknown_destination),
        (ipv6_cnp(2), false, |counters| counters.rx_unknown_qp),
    ];
    count_each(&mut touchy(backend), &cases);
}

fn each_bad_notice_is_counted_and_changes_no_rate(backend: Backend) {
    let good = notice_from(&qp(0, Algorithm::Encc), MILD);
    let changed = |change: fn(&mut Roce)| {
        let mut roce = good;
        change(&mut roce);
        bytes(roce)
    };
    let cases: [(Vec<u8>, bool, Counter); 8] = [
        (bytes(good), true, |counters| counters.rx_errored),
        (bytes(good)[..73].to_vec(), false, |counters| counters.rx_truncated),
        ([&bytes(good)[..70], &[0; 4]].concat(), false, |counters| counters.rx_icrc_errors),
        (changed(|roce| roce.payload_len = 4), false, |counters| counters.rx_icrc_errors),
        (changed(|roce| roce.path.dest_ip = Lid(9).ip().into()), false, |counters| counters.rx_unknown_destination),
        (changed(|roce| roce.path.source_ip = Lid(9).ip().into()), false, |counters| counters.encc_notices_ignored),
        (notice(1, MILD), false, |counters| counters.encc_notices_ignored),
        // With a QP, the opcode is some other maker's.
        (changed(|roce| roce.bth.dest_qp = QPN_BASE), false, |counters| counters.rx_frames),
    ];
    let mut rig = touchy(backend);
    count_each(&mut rig, &cases);
    rig.node.receive(&changed(|roce| roce.path.vlan = Some(Vlan { priority: 6, id: 9 })), false);
    rig.run(40);
    assert_eq!((rig.node.counters().unwrap().encc_notices_obeyed, cuts(&rig)), (1, 1));
}

fn any_flipped_bit_under_the_icrc_voids_a_cnp(backend: Backend) {
    flip_each_bit(touchy(backend), &cnp(0));
}

fn any_flipped_bit_under_the_icrc_voids_an_ipv6_cnp(backend: Backend) {
    flip_each_bit_over_ipv6(backend, Algorithm::Dcqcn, cnp_for(0));
}

fn any_flipped_bit_under_the_icrc_voids_an_ipv6_notice_or_count(backend: Backend) {
    flip_each_bit_over_ipv6(backend, Algorithm::Encc, notice_from(&qp(0, Algorithm::Encc), MILD));
    flip_each_bit_over_ipv6(backend, Algorithm::Dart, count_for(0, Count::new(2, PacedRate::mbps(9000))));
}

fn flip_each_bit_over_ipv6(backend: Backend, algorithm: Algorithm, roce: Roce) {
    for vlan in [None, Some(Vlan::default())] {
        let frame = from(PEER_IPV6, vlan, roce);
        // Of byte 0, the low half is the traffic class's.
        let is_outside = |bit: usize| bit < 4 || [1, 2, 3, 7, 46, 47, 52].contains(&(bit / 8));
        let (mut rig, mut qp) = (touchy(backend), qp(0, algorithm));
        qp.set_peer_address(PEER_IPV6);
        rig.node.load(&qp).unwrap();
        rig.run(120);
        rig.trace.clear();
        flip_each_bit_from(frame.len() - 80, is_outside, rig, &frame);
    }
}

fn any_flipped_bit_under_the_icrc_voids_a_notice(backend: Backend) {
    flip_each_bit(touchy(backend), &notice(0, MILD));
}

fn any_flipped_bit_under_the_icrc_voids_a_count(backend: Backend) {
    flip_each_bit(touchy_under(backend, Algorithm::Dart), &count(0, Count::new(2, PacedRate::mbps(9000))));
}

fn flip_each_bit(rig: Rig, intact: &[u8]) {
    flip_each_bit_from(14, |bit| [1, 8, 10, 11, 26, 27, 32].contains(&(bit / 8)), rig, intact);
}

/// Bits count from the IP header, which is at byte `start`.
fn flip_each_bit_from(start: usize, is_outside: impl Fn(usize) -> bool, mut rig: Rig, intact: &[u8]) {
    let flipped = |bit: usize| {
        let mut frame = intact.to_vec();
        frame[start + bit / 8] ^= 1 << (bit % 8);
        frame
    };
    let (outside, inside): (Vec<_>, Vec<_>) = (0..8 * (intact.len() - start)).partition(|bit| is_outside(*bit));
    inside.iter().for_each(|bit| rig.node.receive(&flipped(*bit), false));
    rig.run(inside.len() as u64 * 13 / 4 + 30);
    assert_eq!((rig.node.receive_backlog(), cuts(&rig)), (0, 0));
    let of_each_byte: Vec<_> = outside.into_iter().filter(|bit| bit % 8 == 0).collect();
    for bit in &of_each_byte {
        rig.node.receive(&flipped(*bit), false);
        rig.run(50);
    }
    assert_eq!(cuts(&rig), of_each_byte.len());
}

fn a_bad_frame_from_the_transport_loses_only_itself(backend: Backend) {
    let mut rig = touchy(backend);
    for (length, flagged) in [(4224, false), (4225, false), (200, true), (58, false), (9000, false), (65, false)] {
        rig.node.send(&vec![length as u8; length], None, flagged);
    }
    rig.run(450);
    assert_eq!(rig.sent.iter().map(|(_, frame)| frame.len()).collect::<Vec<_>>(), [4224, 60, 65]);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.tx_oversized, counters.tx_errored, counters.tx_frames), (2, 1, 3));
}

fn a_reset_in_mid_frame_does_no_harm(backend: Backend) {
    let setup = setup(2, Algorithm::Dcqcn, |qp| qp.qp_mtu = 4096);
    let mut rig = Rig::new(backend, &setup);
    for cycles_before_reset in [120, 131] {
        (0..2).for_each(|qp| rig.backlog(qp));
        for frame in [cnp(0), pfc(2, 0xffff), marked(1)] {
            rig.node.receive(&frame, false);
        }
        (0..2).for_each(|_| {
            rig.node.receive(&bytes(Roce { payload_len: 4096, ..incoming(Opcode::WRITE_MIDDLE, 0, 0) }), false)
        });
        rig.run(cycles_before_reset);
        assert!(
            rig.node.receive_backlog() == 1 && rig.grants.len() >= 2 && rig.sent.len() == 1,
            "both ports are in mid-frame"
        );

        rig = Rig::on(rig.node.into_bench(), &setup).unwrap();
        assert_eq!(rig.node.counters().unwrap(), NicCounters::default());
    }
    // The MAC goes on with the frame that the reset cut.
    rig.node.receive(&[0x81; 1500], false);
    rig.node.ring(Doorbell::new(1, 100));
    rig.run(60);
    assert_eq!(rig.sent.iter().map(|(_, frame)| frame.len()).collect::<Vec<_>>(), [158]);
    assert_eq!(rig.node.counters().unwrap().rx_not_roce, 1);
}
