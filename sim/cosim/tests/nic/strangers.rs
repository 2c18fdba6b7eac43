//! Only a QP's peer slows it, and only that peer's data draws a CNP.

use crate::rig::*;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use weir_cosim::Backend;
use weir_model::frame::{Count, Ecn, Lid, Notice, Opcode, Roce, Vlan};
use weir_model::nic::directory::Peer;
use weir_model::nic::{Algorithm, DcqcnSettings, PacedRate};

on_each_backend!(
    one_wrong_bit_in_the_source_makes_a_stranger,
    a_strangers_notice_or_count_is_ignored_even_with_the_peers_hash,
    a_stranger_is_none_of_darts_senders,
    a_qp_without_a_peers_address_obeys_any_cnp,
    only_a_connections_data_draws_a_cnp,
);

fn one_wrong_bit_in_the_source_makes_a_stranger(backend: Backend) {
    let mut setup = setup(2, Algorithm::Dcqcn, |_| {});
    setup.qps[1].set_peer_address(PEER_IPV6);
    (setup.algorithms.dcqcn, setup.notification.min_time_between_cnps) = (DcqcnSettings::paper(), 0);
    let (IpAddr::V6(ipv6), ipv4) = (PEER_IPV6, PEER.ip()) else { unreachable!() };
    let mut strangers: Vec<(u16, IpAddr)> = vec![(0, PEER_IPV6), (0, ipv4.to_ipv6_mapped().into()), (1, ipv4.into())];
    strangers.extend((0..32).map(|bit| (0, Ipv4Addr::from_bits(ipv4.to_bits() ^ 1 << bit).into())));
    strangers.extend((0..128).map(|bit| (1, Ipv6Addr::from_bits(ipv6.to_bits() ^ 1 << bit).into())));

    let mut rig = Rig::new(backend, &setup);
    let tags = [None, Some(Vlan::default())];
    let mut receive = |sources: &[(u16, IpAddr)]| {
        for (vlan, &(qp, source)) in tags.into_iter().flat_map(|vlan| sources.iter().map(move |it| (vlan, it))) {
            [cnp_for(qp), mark(qp)].into_iter().for_each(|roce| rig.node.receive(&from(source, vlan, roce), false));
        }
        rig.run_until_received();
        rig.run(120);
        let seen = rig.node.counters().unwrap();
        [seen.rx_not_from_peer, seen.rp_cnp_handled + seen.rp_cnp_coalesced, seen.np_cnp_sent]
    };
    assert_eq!(receive(&strangers), [4 * 163, 0, 0]);
    assert_eq!(receive(&[(0, ipv4.into()), (1, PEER_IPV6)]), [4 * 163, 4, 4]);
}

fn a_strangers_notice_or_count_is_ignored_even_with_the_peers_hash(backend: Backend) {
    // Below its first 12 bytes of 0, an address has any hash that is wanted. This one's is 10.0.0.2.
    let ipv4 = IpAddr::from(PEER.ip());
    let undo = |crc: u32, _| if crc >> 31 == 1 { (crc ^ 0xedb8_8320) << 1 | 1 } else { crc << 1 };
    let twin = Ipv6Addr::from_bits((0..32).fold(PEER.ip().to_bits(), undo).swap_bytes().into()).into();
    assert_eq!([0, 1].map(|side| Peer::at(twin, 7).hash(side)), [0, 1].map(|side| Peer::at(ipv4, 7).hash(side)));

    let IpAddr::V6(ipv6) = PEER_IPV6 else { unreachable!() };
    let mut strangers = vec![(0, twin), (0, PEER.ip().to_ipv6_mapped().into()), (1, ipv4), (2, ipv4)];
    strangers.extend((0..128).map(|bit| (1, Ipv6Addr::from_bits(ipv6.to_bits() ^ 1 << bit).into())));
    strangers.extend((0..96).map(|which| (1, same_hash(PEER_IPV6, which))));
    let (peers, share) = ([(0, ipv4), (1, PEER_IPV6), (2, twin)], PacedRate::mbps(1000));
    for algorithm in [Algorithm::Encc, Algorithm::Dart] {
        let setup = setup(3, algorithm, |qp| qp.set_peer_address(peers[qp.qp_load as usize].1));
        let mut rig = Rig::new(backend, &setup);
        let mut receive = |sources: &[(u16, IpAddr)]| {
            for &(qp, source) in sources {
                let told = match algorithm {
                    Algorithm::Encc => notice_from(&setup.qps[usize::from(qp)], Notice::new(4096, share)),
                    _ => count_for(qp, Count::new(9, share)),
                };
                for vlan in [None, Some(Vlan::default())] {
                    rig.node.receive(&from(source, vlan, told), false);
                }
            }
            rig.run_until_received();
            rig.run(90);
            let seen = rig.node.counters().unwrap();
            let ignored = seen.encc_notices_ignored + seen.dart_counts_ignored;
            (ignored, seen.encc_notices_obeyed + seen.dart_counts_obeyed, rig.rates.clone())
        };
        assert_eq!(receive(&strangers), (2 * 228, 0, vec![PacedRate(0); 3]));
        assert_eq!(receive(&peers), (2 * 228, 6, vec![share; 3]));
    }
}

fn a_stranger_is_none_of_darts_senders(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(1, Algorithm::Dart, |_| {}));
    for roce in [incoming(Opcode::WRITE_FIRST, 0, 0), mark(0), count_for(0, Count::new(9, PacedRate::mbps(1)))] {
        rig.node.receive(&from(Lid(9).ip().into(), None, roce), false);
    }
    rig.run(100);
    let (status, counters) = (rig.node.watch(0).unwrap(), rig.node.counters().unwrap());
    assert_eq!((status.dart_senders, status.dart_congestion, status.watch_effective_rate >> 4), (0, 0, 100_000));
    assert_eq!((rig.sent.len(), counters.rx_not_from_peer, counters.dart_counts_ignored), (0, 1, 1));
}

fn a_qp_without_a_peers_address_obeys_any_cnp(backend: Backend) {
    let mut rig = Rig::new(backend, &setup(1, Algorithm::Dcqcn, |qp| qp.qp_peer_ip = 0));
    rig.node.receive(&cnp(0), false);
    rig.run(40);
    assert_eq!(rig.node.counters().unwrap().rp_cnp_handled, 1);
}

fn only_a_connections_data_draws_a_cnp(backend: Backend) {
    let mut setup = setup(1, Algorithm::Dcqcn, |_| {});
    setup.notification.min_time_between_cnps = 0;
    let mut rig = Rig::new(backend, &setup);
    let mut receive = |opcodes: &mut dyn Iterator<Item = u8>| {
        for opcode in opcodes {
            rig.node.receive(&bytes(Roce { ecn: Ecn::Congested, ..incoming(Opcode(opcode), 0, 0) }), false);
        }
        rig.run_until_received();
        rig.run(200);
        rig.sent.len()
    };
    // The ACKs and atomic ACKs of RC and XRC, and all of RD and UD.
    assert_eq!(receive(&mut [0x11, 0x12, 0xb1, 0xb2].into_iter().chain(0x40..0x80)), 0);
    // RC's SEND, READ request, READ response and atomic, UC's WRITE, and XRC's SEND and READ response.
    assert_eq!(receive(&mut [0x04, 0x0c, 0x10, 0x13, 0x2a, 0xa4, 0xb0].into_iter()), 7);
}
