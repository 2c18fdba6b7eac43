//! The order that RC needs.

use crate::rig::*;
use weir_model::frame::{Frame, Opcode, Pfc};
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
