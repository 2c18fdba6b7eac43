//! What stock hosts send: ARP, neighbour discovery, IPv6, jumbo frames and PAUSE.

use std::net::IpAddr;

use weir_model::frame::{self, Vlan};

use super::*;

const TAG: Vlan = Vlan { priority: DATA, id: 5 };

/// A datagram that is not RoCE.
fn datagram(from: usize, destination: &str) -> Vec<u8> {
    let dest_ip: IpAddr = destination.parse().unwrap();
    let mut roce = if dest_ip.is_ipv6() { over_ipv6(roce(from, 0, 0, 70)) } else { roce(from, 0, 0, 70) };
    roce.path.dest_ip = dest_ip;
    let mut frame = Frame::Roce(roce).to_vec();
    frame[if dest_ip.is_ipv6() { 20 } else { 23 }] = 58;
    frame
}

/// The ports by which a frame from port 0 leaves.
fn ways(rig: &mut Rig, frame: &[u8]) -> Vec<usize> {
    rig.give(0, frame, 1);
    rig.run(50);
    rig.sent.drain(..).inspect(|sent| assert_eq!(sent.bytes, frame)).map(|sent| sent.port).collect()
}

#[test]
fn a_question_reaches_only_the_owner_of_its_address_and_never_its_sender() {
    let mut rig = Rig::new(&star(3, 100_000));
    for lid in 0..4 {
        let plain = arp_request(0, lid);
        let tagged = [&plain[..12], &[0x81, 0, 0, 5], &plain[12..]].concat();
        let expected = Vec::from_iter((1..3).contains(&lid).then_some(lid));
        for frame in [plain, tagged, datagram(0, &format!("ff02::1:ffcc:{lid}"))] {
            assert_eq!(ways(&mut rig, &frame), expected, "{frame:02x?}");
        }
    }
    assert_eq!(rig.drops, [Fate::Unroutable; 6]);
}

#[test]
fn no_other_multicast_is_taken_for_the_host_that_ends_alike() {
    let mut rig = Rig::new(&star(3, 100_000));
    for group in ["224.0.0.1", "239.255.0.2", "255.255.0.1", "ff02::1", "ff02::2", "ff05::1:ff00:1"] {
        assert!(ways(&mut rig, &datagram(0, group)).is_empty(), "{group}");
    }
    for (host, port) in [("223.1.0.1", 1), ("fe80::ff:fe00:2", 2), ("2001:db8::1", 1)] {
        assert_eq!(ways(&mut rig, &datagram(0, host)), [port], "{host}");
    }
}

#[test]
fn arp_passes_a_paused_queue_unmarked() {
    let mut settings = star(2, 100_000);
    (settings.pfc_priorities, settings.ports[1].ecn) = (0xff, Ecn::new(Bytes(0), Bytes(0), 1.0).unwrap());
    let mut rig = Rig::new(&settings);
    rig.give(1, &pause(0, u16::MAX), 1);
    rig.give(0, &frame(0, 1, 0, 100), 2);
    assert_eq!(ways(&mut rig, &arp_request(0, 1)), [1]);
}

#[test]
fn ipv6_is_marked_and_keeps_its_icrc() {
    let mut settings = star(2, 100_000);
    settings.ports[1].ecn = Ecn::new(Bytes(0), Bytes(0), 1.0).unwrap();
    let mut rig = Rig::new(&settings);
    rig.give(1, &pause(DATA, 100), 1);
    let mut expected = Vec::new();
    for vlan in [None, Some(TAG)] {
        for ecn in [1, 2, 3, 0].map(frame::Ecn::from_bits) {
            let mut roce = over_ipv6(Roce { ecn, ..roce(0, 1, DATA, 70) });
            roce.path.vlan = vlan;
            rig.give_roce(0, roce);
            let ecn = if ecn.is_capable() { frame::Ecn::Congested } else { ecn };
            expected.push(Frame::Roce(Roce { ecn, ..roce }).to_vec());
        }
    }
    rig.run(250);
    assert_eq!(rig.sent.iter().map(|sent| sent.bytes.clone()).collect::<Vec<_>>(), expected);
    assert_eq!(rig.counters()[1].tx_ecn_marked, 4);
}

#[test]
fn an_ipv6_flow_draws_notices_over_ipv6() {
    for vlan in [None, Some(TAG)] {
        let mut rig = Rig::new(&with_notices(star(3, 400_000), 1 << DATA, 1));
        let mut flows = [0, 1].map(|from| over_ipv6(roce(from, 2, DATA, 1058)));
        for (from, flow) in flows.iter_mut().enumerate() {
            (flow.path.vlan, flow.bth.dest_qp) = (vlan, 0x12_3456);
            rig.give(from, &Frame::Roce(*flow).to_vec(), 40);
        }
        rig.run(2500);
        let notice = rig.sent.iter().find(|sent| sent.port == 0).unwrap();
        let Roce { path, bth, .. } = notice.roce().unwrap();
        assert_eq!((bth.opcode, bth.psn.value(), path.dest_ip), (Opcode::NOTICE, 0x12_3456, flows[0].path.source_ip));
        assert!(frame::icrc_is_valid(&notice.bytes) && notice.bytes.len() == 94 + 4 * usize::from(vlan.is_some()));
    }
}

#[test]
fn the_dscp_map_gives_untagged_frames_their_priority() {
    let mut settings = star(2, 100_000);
    (settings.dscp_map[26], settings.dscp_map[41], settings.classes[usize::from(DATA)]) = (0, DATA, 2);
    let mut rig = Rig::new(&settings);
    for dscp in [24, 26, 41, 48] {
        let mut roce = roce(0, 1, 0, 70);
        roce.path.dscp = dscp;
        [roce, over_ipv6(roce)].into_iter().for_each(|roce| rig.give_roce(0, roce));
    }
    rig.run(80);
    let classes = rig.lines("queue ").into_iter().map(|(_, line)| line.chars().last().unwrap());
    assert_eq!(classes.collect::<String>(), "22112200");
}

#[test]
fn a_pause_frame_stops_every_class_unless_the_port_ignores_it() {
    for obeys in [true, false] {
        let mut settings = star(2, 100_000);
        settings.ports[1].obeys_global_pause = obeys;
        let mut rig = Rig::new(&settings);
        rig.give(1, &global_pause(100), 1);
        [0, DATA, CONTROL].into_iter().for_each(|priority| rig.give(0, &frame(0, 1, priority, 100), 1));
        rig.run(160);
        assert_eq!(rig.sent.len(), if obeys { 0 } else { 3 });
        rig.run(40);
        assert_eq!((rig.sent.len(), rig.counters()[1].rx_pause_ctrl_phy), (3, 1));
    }
}

#[test]
fn a_port_for_a_host_without_pfc_sends_pause_frames_for_any_priority() {
    let mut settings = star(2, 9000);
    (settings.ports[0].sends_global_pause, settings.mac) = (true, Mac::default());
    let mut rig = Rig::new(&settings);
    rig.give(1, &global_pause(200), 1);
    rig.give(0, &frame(0, 1, 0, 1000), 4);
    rig.run(520);
    let told: Vec<_> = rig.sent.iter().filter(|sent| sent.port == 0).map(|sent| sent.bytes.clone()).collect();
    assert_eq!(told, [global_pause(u16::MAX), global_pause(0)]);
    assert_eq!(told[0][..18], [1, 0x80, 0xc2, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0x88, 8, 0, 1, 0xff, 0xff]);
}

#[test]
fn the_longest_frames_pass_back_to_back() {
    let mut settings = star(3, 400_000);
    settings.max_frame = Bytes(16_320);
    let mut rig = Rig::new(&settings);
    for bytes in [9018, 9216, 16_320] {
        rig.give(0, &frame(0, 1, DATA, bytes), 10);
        rig.run(Cycles::covering(Rate::gbps(100).time_for(Bytes(11 * bytes as u64))).0 + 300);
        assert_eq!(rig.sent.iter().filter(|sent| sent.bytes.len() == bytes).count(), 10, "{bytes}");
    }
}
