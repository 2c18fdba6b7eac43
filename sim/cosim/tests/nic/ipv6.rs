//! RoCEv2 over IPv6, beside IPv4.

use crate::rig::*;
use rand::Rng;
use std::collections::BTreeMap;
use weir_cosim::Backend;
use weir_cosim::nic::NicSetup;
use weir_model::frame::{Count, Notice, Opcode, Path, Roce, Vlan};
use weir_model::nic::{Algorithm, PacedRate, QpSettings};
use weir_model::units::Cycles;

on_each_backend!(
    a_mark_draws_a_cnp_of_its_peers_version,
    takes_cnps_of_each_layout_at_a_beat_a_cycle,
    each_version_is_paced_with_its_own_headers,
    notices_and_counts_reach_the_qp_of_their_version_as_soon,
    darts_receiver_counts_and_tells_senders_of_both_versions,
    an_update_moves_a_qp_to_another_ipv6_peer,
    cnps_and_updates_get_through_back_to_back_notices,
);

const TAGS: [Option<Vlan>; 2] = [None, Some(Vlan { priority: 6, id: 0xabc })];

/// QPs 1 and up have an IPv6 peer.
fn dual_stack(count: usize, algorithm: Algorithm) -> NicSetup {
    let mut setup = setup(count, algorithm, |_| {});
    setup.qps[1..].iter_mut().for_each(|qp| qp.set_peer_address(PEER_IPV6));
    setup
}

fn a_mark_draws_a_cnp_of_its_peers_version(backend: Backend) {
    for vlan in TAGS {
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

/// What the law of a QP takes for a share of so many Mb/s.
fn telling(qp: &QpSettings, vlan: Option<Vlan>, mbps: u32) -> Vec<u8> {
    let share = PacedRate::mbps(mbps);
    let roce = match qp.algorithm() {
        Algorithm::Encc => notice_from(qp, Notice::new(4096, share)),
        _ => Roce::count(Path::between(PEER, OWN, 48), qp.qp_peer_qpn, Count::new(9, share)),
    };
    from(qp.peer_address(), vlan, roce)
}

fn notices_and_counts_reach_the_qp_of_their_version_as_soon(backend: Backend) {
    for (algorithm, vlan) in [Algorithm::Encc, Algorithm::Dart].into_iter().flat_map(|it| TAGS.map(|vlan| (it, vlan))) {
        let mut setup = dual_stack(2, algorithm);
        setup.qps[1].qp_peer_qpn = setup.qps[0].qp_peer_qpn;
        let mut rig = Rig::new(backend, &setup);
        let frames = [telling(&setup.qps[0], vlan, 25_000), telling(&setup.qps[1], vlan, 7001)];
        assert_eq!(frames[1].len(), if vlan.is_some() { 98 } else { 94 });
        frames.iter().for_each(|frame| rig.node.receive(frame, false));
        rig.run(90);
        assert_eq!(rig.rates, [25_000, 7001].map(PacedRate::mbps));
        assert!(matches!(rig.node.slowest_notice(), Some(Cycles(38 | 39))), "{:?}", rig.node.slowest_notice());
    }
}

fn darts_receiver_counts_and_tells_senders_of_both_versions(backend: Backend) {
    for vlan in TAGS {
        let mut setup = dual_stack(3, Algorithm::Dart);
        setup.qps[1..].iter_mut().for_each(|qp| qp.qp_peer_index = 1);
        (setup.notification.cnp_tagged, setup.notification.cnp_vlan) = (vlan.is_some().into(), 0xabc);
        (setup.algorithms.dart.dart_spacing, setup.algorithms.dart.dart_settling) = (4, 4);
        let mut rig = Rig::new(backend, &setup);
        // The last is too short a message to earn a count.
        for (qp, length) in [(0, 1 << 20), (1, 64_000), (2, 60_000)] {
            rig.node.receive(&from(setup.qps[usize::from(qp)].peer_address(), vlan, write(qp, length)), false);
        }
        rig.run(400);
        assert_eq!(rig.node.watch(0).unwrap().dart_senders, 2);
        let back = Path { vlan, ..Path::between(OWN, PEER, 48) };
        let paths = [back, Path { source_ip: OWN_IPV6, dest_ip: PEER_IPV6, ..back }];
        let told = rig.sent.iter().map(|(_, frame)| {
            let Roce { bth, count, .. } = Roce::parse(frame).unwrap();
            let qp = bth.psn.value() - QPN_BASE;
            assert_eq!(*frame, bytes(Roce::count(paths[qp.min(1) as usize], QPN_BASE + qp, count)));
            (qp, count.senders)
        });
        assert_eq!(told.collect::<BTreeMap<_, _>>(), [(0, 2), (1, 2)].into());
    }
}

fn an_update_moves_a_qp_to_another_ipv6_peer(backend: Backend) {
    let setup = dual_stack(2, Algorithm::Dart);
    let (mut rig, mut old) = (Rig::new(backend, &setup), setup.qps[1]);
    for (address, mbps) in [(same_hash(PEER_IPV6, 40), 1000), ("2001:db8::7".parse().unwrap(), 2000)] {
        let mut new = old;
        new.set_peer_address(address);
        rig.node.update(&new).unwrap();
        // Lockstep says for each of these whether it is still in time.
        (0..100).for_each(|_| rig.node.receive(&telling(&old, None, 9000), false));
        rig.run(400);
        for frame in [telling(&new, None, mbps), telling(&old, None, 9000)] {
            rig.node.receive(&frame, false);
            rig.run(70);
        }
        assert_eq!(rig.rates[1], PacedRate::mbps(mbps));
        old = new;
    }
}

/// The check of a source, the control builder and the loader read one table. At 100 MHz no cycle parts the frames.
fn cnps_and_updates_get_through_back_to_back_notices(backend: Backend) {
    let mut setup = dual_stack(4, Algorithm::Encc);
    (setup.port.clock_period, setup.notification.min_time_between_cnps) = (((1u64 << 32) / 100) as u32, 0);
    (setup.qps[2].qp_algorithm, setup.qps[3].qp_algorithm) = (Algorithm::Dcqcn as u32, Algorithm::Fixed as u32);
    let (mut rig, mut notices) = (Rig::new(backend, &setup), 0);
    let cycles = if backend == Backend::Native { 2000 } else { 400_000 };
    for cycle in 0..cycles {
        if cycle % 200 == 0 {
            // Every second update restarts the law, so a comparison that is not made shows.
            setup.qps[3].qp_window = cycle / 400;
            rig.node.update(&setup.qps[3]).unwrap();
        }
        while rig.node.receive_backlog() < 2 {
            let frame = match rig.random.random_range(0..20) {
                0 => marked(0),
                1 => bytes(over_ipv6(mark(2))),
                2..10 => bytes(incoming(Opcode::ACKNOWLEDGE, 0, 0)),
                other => {
                    notices += 1;
                    telling(&setup.qps[1], TAGS[other % 2], 5000)
                }
            };
            rig.node.receive(&frame, false);
        }
        rig.step();
    }
    rig.run(1000);
    assert!(rig.node.has_taken_all());
    let counters = rig.node.counters().unwrap();
    assert_eq!((counters.encc_notices_obeyed, counters.np_cnp_sent), (notices, rig.sent.len() as u32));
    assert!(counters.np_cnp_sent > cycles / 40, "{counters:?}");
}
