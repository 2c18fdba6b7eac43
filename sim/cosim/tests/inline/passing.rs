//! What is changed in a frame, and what passes untouched.

use crate::rig::*;
use weir_cosim::Backend;
use weir_cosim::vectors;
use weir_law::Algorithms;
use weir_model::frame::{Ecn, Frame, Opcode, Path, Pfc, Roce, Vlan, icrc_is_valid, ipv4_checksum_is_valid};
use weir_model::inline::{Buffer, Memory};
use weir_model::nic::Algorithm;

#[test]
fn ect_and_the_dscp_are_set_in_every_layout_and_both_checksums_hold() {
    let mut setup = setup(2, Algorithm::Dcqcn, |_| ());
    setup.qps[1].set_peer_address(PEER_IPV6);
    setup.inline.as_mut().unwrap().qp.qp_dscp = 26;
    let (mut rig, mut expected) = (Rig::new(&SMALL, &setup), Vec::new());
    for n in 0..256u32 {
        let mut roce = outgoing(n % 2, SEND_ONLY, n, n as u16);
        if n % 2 == 1 {
            (roce.path.source_ip, roce.path.dest_ip) = (OWN_IPV6, PEER_IPV6);
        }
        roce.path.vlan = (n % 4 >= 2).then_some(Vlan { priority: 3, id: 9 });
        (roce.path.dscp, roce.ecn) = ((n * 37 % 64) as u8, Ecn::from_bits(n as u8 >> 2));
        rig.send(roce);
        rig.run(100);
        roce.path.dscp = 26;
        expected.push(Roce { ecn: if roce.ecn.is_capable() { roce.ecn } else { Ecn::from_bits(2) }, ..roce });
    }
    assert_eq!(rig.packets().map(|(_, roce)| roce).collect::<Vec<_>>(), expected);
    assert!(rig.sent.iter().all(|(_, frame)| icrc_is_valid(frame)));
    assert!(rig.sent.iter().step_by(2).all(|(_, frame)| ipv4_checksum_is_valid(frame)));
}

fn other_traffic_passes_untouched_is_counted_and_obeys_pauses(backend: Backend) {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 1);
    setup.inline.as_mut().unwrap().qp.qp_dscp = 26;
    let mut rig = Rig::on(&SMALL, backend, &setup).unwrap();
    let plain = |qp, opcode| {
        let roce = Roce { ecn: Ecn::from_bits(0), ..outgoing(qp, opcode, 0, 100) };
        bytes(Roce { path: Path { dscp: 0, ..roce.path }, ..roce })
    };
    let (mut jumbo, mut datagram) = (plain(0, SEND_ONLY), plain(0, SEND_ONLY));
    jumbo.resize(9014, 7);
    datagram[42] = 0x64;
    let frames = [vec![0xff; 60], jumbo, datagram, plain(9, SEND_ONLY), vec![1; 16_320]];
    rig.node.receive(&Frame::Pfc(Pfc::new(PEER.mac(), 0, 500)).to_vec(), false);
    frames.iter().for_each(|frame| rig.node.send(frame, None, false));
    [(16_321, false), (40_000, false), (500, true)]
        .into_iter()
        .for_each(|(it, is_bad)| rig.node.send(&vec![2; it], None, is_bad));
    rig.run(800);
    assert!(rig.sent.is_empty());
    rig.run(1500);
    assert!(rig.sent.iter().map(|(_, frame)| frame).eq(&frames));
    let counters = rig.node.inline_counters().unwrap();
    assert_eq!([counters.engine_other, counters.engine_unknown_qp, counters.engine_dropped], [4, 1, 3]);
    assert_eq!(rig.buffer_used(), 0);
}

#[test]
fn other_traffic_passes_when_compiled() {
    other_traffic_passes_untouched_is_counted_and_obeys_pauses(Backend::Compiled);
}

mod long {
    use super::*;

    #[test]
    #[ignore = "is long, and needs Verilator"]
    fn other_traffic_passes_on_the_references() {
        [Backend::Verilator, Backend::Native]
            .into_iter()
            .for_each(other_traffic_passes_untouched_is_counted_and_obeys_pauses);
    }
}

#[test]
fn feedback_reaches_an_engine_that_wants_it() {
    let mut setup = setup(1, Algorithm::Dcqcn, |_| ());
    setup.inline.as_mut().unwrap().settings.filter_feedback = 0;
    let mut rig = Rig::new(&SMALL, &setup);
    [Roce::cnp(Path::between(PEER, OWN, 48), QPN_BASE), incoming(0, Opcode::ACKNOWLEDGE, 0)]
        .into_iter()
        .for_each(|it| rig.receive(it));
    rig.run(100);
    assert_eq!((rig.node.inline_counters().unwrap().rx_filtered, rig.node.counters().unwrap().rp_cnp_handled), (0, 1));
}

#[test]
fn the_test_vectors_reach_every_kind_of_frame_in_the_smallest_core() {
    let buffer = Buffer::new(32 << 10, Memory::Ultra).unwrap();
    let counters = vectors::inline(64, Algorithms::of([]), buffer).unwrap().counters;
    assert_eq!(
        [counters.engine_frames, counters.engine_unknown_qp, counters.engine_dropped, counters.rx_filtered],
        [10, 1, 1, 1]
    );
    assert!(counters.stale_discarded > 0);
}

#[test]
fn the_hosts_of_neighbouring_ipv6_subnets_are_told_apart() {
    let address = |qp: u32| std::net::Ipv6Addr::new(0xfd00, 0, 0, 1 + qp as u16 / 4, 0, 0, 0, 1 + qp as u16 % 4).into();
    let setup = setup(12, Algorithm::Dcqcn, |qp| {
        qp.qp_peer_qpn = PEER_QPN_BASE;
        qp.set_peer_address(address(qp.qp_load));
    });
    let mut rig = Rig::new(&SMALL, &setup);
    rig.round_trip = None;
    for qp in 0..16 {
        let mut roce = outgoing(0, SEND_ONLY, 0, 100);
        (roce.path.source_ip, roce.path.dest_ip) = (OWN_IPV6, address(qp));
        rig.send(roce);
    }
    rig.run(1000);
    let counters = rig.node.inline_counters().unwrap();
    assert_eq!([counters.lookup_overflows, counters.engine_unknown_qp, rig.sent.len() as u32], [0, 4, 16]);
}
