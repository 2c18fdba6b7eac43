//! The order that RC needs.

use crate::rig::*;
use weir_model::frame::{Frame, Opcode, Pfc};
use weir_model::inline::InlineQpSettings;
use weir_model::nic::Algorithm;

fn throttled() -> Rig {
    Rig::new(&SMALL, &setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 5000))
}

#[test]
fn acks_and_responses_pass_requests() {
    let mut rig = throttled();
    (0..3).for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024)));
    rig.run(200);
    rig.send(outgoing(0, Opcode::ACKNOWLEDGE, 100, 0));
    rig.send(outgoing(0, Opcode::read_response(true, true), 101, 1024));
    rig.run(3000);
    assert_eq!(rig.psns(), [0, 100, 101, 1, 2]);
}

#[test]
fn an_ack_never_passes_a_response_that_is_held() {
    let mut rig = throttled();
    (0..3).for_each(|psn| rig.send(outgoing(0, Opcode::READ_RESPONSE_MIDDLE, psn, 1024)));
    [Opcode::ACKNOWLEDGE, Opcode(0x12)]
        .into_iter()
        .zip(3..)
        .for_each(|(opcode, psn)| rig.send(outgoing(0, opcode, psn, 0)));
    rig.run(3000);
    assert_eq!(rig.psns(), [0, 1, 2, 3, 4]);
}

#[test]
fn nor_one_that_is_paused_even_if_it_has_the_control_priority() {
    let mut rig = throttled();
    let ack = |psn| {
        let mut ack = outgoing(0, Opcode::ACKNOWLEDGE, psn, 0);
        ack.path.dscp = 48;
        ack
    };
    rig.node.receive(&Frame::Pfc(Pfc::new(PEER.mac(), 3, 1000)).to_vec(), false);
    rig.run(50);
    [ack(0), outgoing(0, Opcode::read_response(true, true), 1, 64), ack(2)].into_iter().for_each(|it| rig.send(it));
    rig.run(1000);
    assert_eq!(rig.psns(), [0]);
    rig.run(2000);
    assert_eq!(rig.psns(), [0, 1, 2]);
}

#[test]
fn no_frame_passes_its_queue_while_the_qp_is_updated() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 20_000);
    let mut rig = Rig::new(&SMALL, &setup);
    (0..2000).for_each(|psn| rig.send(outgoing(0, SEND_ONLY, psn, 0)));
    for mbps in [30_000, 20_000, 20_000, 25_000] {
        setup.qps[0].qp_rate = mbps;
        rig.node.update(&setup.qps[0]).unwrap();
    }
    rig.run(25_000);
    assert_eq!(rig.psns(), (0..2000).collect::<Vec<_>>());
}

#[test]
fn frames_that_follow_a_close_do_not_pass_those_that_it_flushes() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 1);
    let mut rig = Rig::new(&SMALL, &setup);
    (0..400).for_each(|psn| rig.send(outgoing(0, SEND_ONLY, psn, 0)));
    rig.run(1000);
    setup.qps[0].qp_mtu = 0;
    rig.node.load(&setup.qps[0]).unwrap();
    rig.run(5000);
    assert_eq!(rig.psns(), (0..400).collect::<Vec<_>>());
}

#[test]
fn a_load_or_a_close_that_gives_a_sending_qp_another_priority_keeps_its_order() {
    let mut setup = setup(1, Algorithm::None, |qp| qp.qp_mtu = 0);
    let (mut rig, mut staged) = (Rig::new(&SMALL, &setup), InlineQpSettings::default());
    staged.qp_dscp = 8;
    rig.node.stage_inline(&staged).unwrap();
    (0..600).for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024)));
    for mtu in [1024, 0] {
        rig.run(5000);
        setup.qps[0].qp_mtu = mtu;
        rig.node.load(&setup.qps[0]).unwrap();
    }
    rig.run(10_000);
    let mut dscps: Vec<_> = rig.packets().map(|(_, roce)| roce.path.dscp).collect();
    dscps.dedup();
    assert_eq!((rig.psns(), dscps), ((0..600).collect(), vec![24, 8, 24]));
}

#[test]
fn a_close_is_answered_while_the_mac_takes_nothing() {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 1);
    let mut rig = Rig::new(&SMALL, &setup);
    rig.node.stall_mac(true);
    (0..20).for_each(|psn| rig.send(outgoing(0, Opcode::WRITE_MIDDLE, psn, 1024)));
    rig.run(1000);
    setup.qps[0].qp_mtu = 0;
    rig.node.load(&setup.qps[0]).unwrap();
    assert!(rig.buffer_used() > 20_000 && rig.sent.is_empty());
}

/// The frame before the jumbo frame is just short of long.
#[test]
fn no_frame_is_started_early_behind_a_long_one() {
    let mut rig = Rig::new(&SMALL, &setup(1, Algorithm::None, |_| ()));
    rig.node.stall_mac(true);
    let other = |length: usize, ethertype: [u8; 2]| [&[2; 12], &ethertype[..], &vec![0; length - 14]].concat();
    let lengths = [400, 400, 400, 400, 500, 16_000, 1000];
    lengths.into_iter().for_each(|length| rig.node.send(&other(length, [8, 6]), None, false));
    rig.run(1000);
    rig.node.stall_mac(false);
    rig.run(150);
    rig.node.send(&other(60, [0x88, 8]), None, false);
    rig.run(1000);
    assert_eq!(rig.sent[5..].iter().map(|(_, frame)| frame.len()).collect::<Vec<_>>(), [16_000, 60, 1000]);
}
