//! RoCEv2 over IPv6, beside IPv4.

use crate::rig::*;
use weir_cosim::Backend;
use weir_cosim::nic::NicSetup;
use weir_model::frame::{Count, Notice, Opcode, Path, Roce, Vlan};
use weir_model::nic::{Algorithm, PacedRate};
use weir_model::units::Cycles;

on_each_backend!(
    a_mark_draws_a_cnp_of_its_peers_version,
    takes_cnps_of_each_layout_at_a_beat_a_cycle,
    encc_and_dart_stand_for_dcqcn,
    each_version_is_paced_with_its_own_headers,
);

/// QPs 1 and up have an IPv6 peer.
fn dual_stack(count: usize, algorithm: Algorithm) -> NicSetup {
    let mut setup = setup(count, algorithm, |_| {});
    setup.qps[1..].iter_mut().for_each(|qp| qp.set_peer_address(PEER_IPV6));
    setup
}

fn a_mark_draws_a_cnp_of_its_peers_version(backend: Backend) {
    for vlan in [None, Some(Vlan { priority: 6, id: 0xabc })] {
        let mut setup = dual_stack(2, Algorithm::Dcqcn);
        (setup.notification.cnp_tagged, setup.notification.cnp_vlan) = (vlan.is_some().into(), 0xabc);
        let mut rig = Rig::new(backend, &setup);
        for frame in [mark(0), over_ipv6(mark(1))] {
            rig.node.receive(&bytes(Roce { path: Path { vlan, ..frame.path }, ..frame }), false);
        }
        rig.run(90);
        let back = Path { vlan, ..Path::between(OWN, PEER, 48) };
        let expected = [back, Path { source_ip: OWN_IPV6, dest_ip: PEER_IPV6, ..back }];
        let expected = [0, 1].map(|qp| bytes(Roce::cnp(expected[qp], setup.qps[qp].qp_peer_qpn)));
        assert_eq!(rig.sent.into_iter().map(|(_, frame)| frame).collect::<Vec<_>>(), expected);
    }
}

/// At 100 MHz the link is faster than the bus.
fn takes_cnps_of_each_layout_at_a_beat_a_cycle(backend: Backend) {
    // A QP's peer has the version of the layout that it gets below.
    let mut setup = setup(64, Algorithm::Dcqcn, |qp| {
        if qp.qp_load & 2 == 2 {
            qp.set_peer_address(PEER_IPV6);
        }
    });
    setup.port.clock_period = ((1u64 << 32) / 100) as u32;
    let mut rig = Rig::new(backend, &setup);
    let (start, mut beats) = (rig.now(), 0);
    // Each layout follows each, whole and damaged, and now and then a frame of one beat.
    for pair in 0..64u16 {
        for (qp, layout) in [(pair % 32, pair % 8), (32 + pair % 4 * 8 + pair / 8, pair / 8)] {
            let mut cnp = cnp_for(qp);
            cnp.path.vlan = (layout & 1 == 1).then_some(Vlan { priority: 6, id: 9 });
            let mut frame = bytes(if layout & 2 == 2 { over_ipv6(cnp) } else { cnp });
            *frame.last_mut().unwrap() ^= layout as u8 & 4;
            rig.node.receive(&frame, false);
            beats += 2;
        }
        if pair % 3 == 0 {
            rig.node.receive(&bytes(incoming(Opcode::ACKNOWLEDGE, 0, 0)), false);
            beats += 1;
        }
    }
    rig.run_until_received();
    assert_eq!(rig.now() - start, beats);
    rig.run(30);
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.rp_cnp_handled, counters.rx_icrc_errors), (64, 64));
}

fn each_version_is_paced_with_its_own_headers(backend: Backend) {
    let mut setup = dual_stack(2, Algorithm::Fixed);
    setup.qps.iter_mut().for_each(|qp| (qp.qp_rate, qp.qp_mtu) = (10_000, 100));
    let mut rig = Rig::new(backend, &setup);
    (0..2).for_each(|qp| rig.backlog(qp));
    rig.run(2500);
    for (qp, wire_bytes) in [(0, 182.0), (1, 202.0)] {
        let grants = &rig.grants_of(qp)[1..];
        let gap = Cycles(grants[40] - grants[0]).time().0 as f64 / 40.0;
        assert!((gap / (wire_bytes * 800.0) - 1.0).abs() < 0.01, "QP {qp}: {gap} ps");
    }
}

fn encc_and_dart_stand_for_dcqcn(backend: Backend) {
    for algorithm in [Algorithm::Encc, Algorithm::Dart] {
        let mut setup = dual_stack(2, algorithm);
        setup.algorithms.dcqcn.dcqcn_paper = 1;
        let mut rig = Rig::new(backend, &setup);
        let share = PacedRate::mbps(1000);
        for told in [notice_from(&setup.qps[1], Notice::new(4096, share)), count_for(1, Count::new(9, share))] {
            [told, over_ipv6(told)].into_iter().for_each(|frame| rig.node.receive(&bytes(frame), false));
        }
        rig.node.receive(&bytes(over_ipv6(mark(1))), false);
        rig.node.receive(&ipv6_cnp(1), false);
        rig.run(90);
        let counters = rig.node.counters().unwrap();
        assert_eq!((counters.encc_notices_ignored, counters.dart_counts_ignored, counters.dart_counts_sent), (1, 1, 0));
        // Alpha starts just under 1, so the cut takes just under half.
        assert_eq!((counters.np_cnp_sent, rig.rates[1]), (1, PacedRate(800_025)));
    }
}
