//! Only a QP's peer slows it, and only that peer's data draws a CNP.

use crate::rig::*;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use weir_cosim::Backend;
use weir_model::frame::{Count, Ecn, Lid, Opcode, Path, Roce, Vlan};
use weir_model::nic::{Algorithm, DcqcnSettings, PacedRate};

on_each_backend!(
    one_wrong_bit_in_the_source_makes_a_stranger,
    a_stranger_is_none_of_darts_senders,
    a_qp_without_a_peers_address_obeys_any_cnp,
    only_a_connections_data_draws_a_cnp,
);

fn from(source_ip: IpAddr, vlan: Option<Vlan>, roce: Roce) -> Vec<u8> {
    let dest_ip = if source_ip.is_ipv6() { OWN_IPV6 } else { OWN.ip().into() };
    bytes(Roce { path: Path { source_ip, dest_ip, vlan, ..roce.path }, ..roce })
}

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
