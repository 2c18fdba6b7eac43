//! What becomes of the held frames when the engine goes back.

use crate::rig::*;
use std::ops::Range;
use weir_model::frame::Opcode;
use weir_model::nic::Algorithm;

const WRITE: Opcode = Opcode::WRITE_MIDDLE;
const FIRST: Opcode = Opcode::read_response(true, false);
const MIDDLE: Opcode = Opcode::READ_RESPONSE_MIDDLE;
const LAST: Opcode = Opcode::read_response(false, true);

/// A QP that sends a full frame in 570 cycles.
fn throttled(go_back_n: u32) -> Rig {
    let mut setup = setup(1, Algorithm::Fixed, |qp| qp.qp_rate = 5000);
    setup.inline.as_mut().unwrap().settings.go_back_n = go_back_n;
    let mut rig = Rig::new(&SMALL, &setup);
    rig.round_trip = None;
    rig
}

fn send(rig: &mut Rig, opcode: Opcode, psns: Range<u32>) {
    let payload = if opcode == Opcode::ACKNOWLEDGE { 0 } else { 1024 };
    psns.for_each(|psn| rig.send(outgoing(0, opcode, psn, payload)));
}

/// What leaves if the engine sends `before`, and then `after` once two frames have left.
fn sent(go_back_n: u32, before: &[(Opcode, Range<u32>)], after: &[(Opcode, Range<u32>)]) -> Vec<u32> {
    let mut rig = throttled(go_back_n);
    let offered = before.iter().chain(after).map(|(_, psns)| psns.len()).sum::<usize>();
    before.iter().for_each(|(opcode, psns)| send(&mut rig, *opcode, psns.clone()));
    rig.run(700);
    assert_eq!(rig.sent.len(), 2);
    after.iter().for_each(|(opcode, psns)| send(&mut rig, *opcode, psns.clone()));
    rig.run(10_000);
    let discarded = rig.node.inline_counters().unwrap().stale_discarded as usize;
    assert_eq!((rig.sent.len() + discarded, rig.buffer_used()), (offered, 0));
    rig.psns()
}

#[test]
fn requests_that_the_engine_will_repeat_are_discarded() {
    assert_eq!(sent(1, &[(WRITE, 0..6)], &[(WRITE, 1..6)]), [0, 1, 1, 2, 3, 4, 5]);
    assert_eq!(sent(1, &[(WRITE, 0..6)], &[(WRITE, 1..4), (WRITE, 0..6)]), [0, 1, 0, 1, 2, 3, 4, 5]);
}

#[test]
fn so_are_those_that_it_skips_since_the_peer_has_them() {
    assert_eq!(sent(1, &[(WRITE, 0..6)], &[(WRITE, 4..6)]), [0, 1, 4, 5]);
}

#[test]
fn those_of_uc_or_of_selective_repeat_are_not() {
    assert_eq!(sent(1, &[(UC_SEND_ONLY, 0..5)], &[(UC_SEND_ONLY, 1..2)]), [0, 1, 2, 3, 4, 1]);
    assert_eq!(sent(0, &[(WRITE, 0..5)], &[(WRITE, 1..2)]), [0, 1, 2, 3, 4, 1]);
}

#[test]
fn a_repeated_read_discards_its_own_responses_but_no_ack() {
    let before = [(FIRST, 0..1), (MIDDLE, 1..4), (LAST, 4..5), (Opcode::ACKNOWLEDGE, 5..6)];
    for opcode in [FIRST, MIDDLE] {
        assert_eq!(sent(1, &before, &[(opcode, 1..2), (MIDDLE, 2..4), (LAST, 4..5)]), [0, 1, 5, 1, 2, 3, 4]);
    }
}

#[test]
fn it_discards_those_of_later_reads_too() {
    let two_reads = [(FIRST, 0..1), (LAST, 1..2), (FIRST, 2..3), (LAST, 3..4)];
    assert_eq!(sent(1, &two_reads, &two_reads), [0, 1, 0, 1, 2, 3]);
}

#[test]
fn discarded_frames_cost_the_qp_no_rate_and_leave_it_no_credit() {
    let mut rig = throttled(1);
    send(&mut rig, WRITE, 0..40);
    rig.run(1300);
    send(&mut rig, WRITE, 1..45);
    rig.run(30_000);
    assert_eq!(rig.psns(), (0..3).chain(1..45).collect::<Vec<_>>());
    assert!((rig.gbps(0, 0) / 5.0 - 1.0).abs() < 0.01, "{}", rig.gbps(0, 0));
    assert_eq!(rig.node.watch(0).unwrap().watch_backlog, 0);
}
