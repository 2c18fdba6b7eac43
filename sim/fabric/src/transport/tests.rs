use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{Link, NodeId, Topology};

use super::*;
use crate::packet::End;
use crate::{Flow, Plan, Setup, Verb};

const LAST: Psn = Psn::new(0xff_ffff);
const END: End = End(0);

/// One connection, which host 0 posts these messages on.
fn plan(mtu: u32, messages: &[(Verb, u64)]) -> Plan {
    let mut setup = Setup::new(Topology::star(2, Link::new(Rate::gbps(100), Time::us(1))).unwrap());
    (setup.mtu, setup.initial_psn) = (mtu, LAST);
    for &(verb, size) in messages {
        let from = u32::from(verb == Verb::Read);
        let mut flow = Flow::new(NodeId(from), NodeId(1 - from), Bytes(size));
        (flow.verb, flow.qp) = (verb, Some(0));
        setup.flows.push(flow);
    }
    Plan::new(setup).unwrap()
}

fn post_all(plan: &Plan, requester: &mut Requester) -> Vec<u32> {
    while requester.accept(plan, |_| true).is_some() {}
    std::iter::from_fn(|| requester.post(plan)).collect()
}

#[test]
fn a_gap_draws_one_nak_and_a_duplicate_an_ack() {
    let plan = plan(1000, &[(Verb::Write, 10_000)]);
    let mut responder = Responder::new(&plan, END);
    let receipts = [0, 2, 3, 0, 1, 3].map(|index| responder.receive(&plan, Opcode::WRITE_MIDDLE, LAST.advanced(index)));
    let after_gap = |packet, is_first| Receipt::AfterGap { packet, is_first };
    let (part, duplicate) = (|| Receipt::Part, Receipt::Duplicate);
    assert_eq!(receipts, [part(), after_gap(2, true), after_gap(3, false), duplicate, part(), after_gap(3, true)]);
    assert_eq!(responder.expected(&plan), Psn::new(1));
}

#[test]
fn a_grant_that_a_rewind_overtakes_is_cancelled_or_partly_used() {
    let plan = plan(1000, &[(Verb::Write, 1500)]);
    let mut requester = Requester::new(&plan, END);
    assert_eq!(post_all(&plan, &mut requester), [1500]);
    requester.send(&plan, 1000).unwrap();
    assert_eq!(requester.rewind(&plan), 1000);
    assert_eq!(requester.send(&plan, 500).err(), Some(Refusal::TooSmall));
    assert!(requester.send(&plan, 1000).unwrap().is_retransmission);
    assert_eq!(requester.send(&plan, 1000).unwrap().bytes(), 500);
    assert_eq!(requester.acknowledge(&plan, LAST.advanced(2), drop), Some(1500));
    assert_eq!(requester.acknowledge(&plan, LAST.advanced(1), drop), None);
    assert!(requester.is_done());
}

#[test]
fn a_read_takes_a_sequence_number_for_each_response_and_only_its_data_completes_it() {
    let plan = plan(1000, &[(Verb::Send, 1001), (Verb::Read, 2500), (Verb::Write, 0)]);
    let (mut requester, mut done) = (Requester::new(&plan, END), Vec::new());
    assert_eq!(post_all(&plan, &mut requester), [1001, 1, 1]);
    let sent: Vec<_> = std::iter::from_fn(|| requester.send(&plan, 1000).ok())
        .map(|sent| (sent.opcode.0, sent.psn.since(LAST), sent.detail))
        .collect();
    assert_eq!(sent, [(0x00, 0, 0), (0x02, 1, 0), (0x0c, 2, 2500), (0x0a, 5, 0)]);

    // The WRITE's ACK overtakes the responses, of which the second is lost.
    assert_eq!(requester.acknowledge(&plan, LAST.advanced(6), |flow| done.push(flow)), Some(1001));
    let mut respond =
        |requester: &mut Requester, index| requester.take_response(&plan, LAST.advanced(index), |flow| done.push(flow));
    assert_eq!(respond(&mut requester, 2), Response::Next(0));
    assert_eq!(respond(&mut requester, 4), Response::AfterGap { packet: 4, is_first: true });
    assert_eq!(requester.rewind(&plan), 2);
    let again = requester.send(&plan, 2).unwrap();
    assert_eq!((again.opcode, again.psn, again.detail), (Opcode::READ_REQUEST, LAST.advanced(3), 1500));
    requester.send(&plan, 1).unwrap();
    assert_eq!(
        [2, 3, 4].map(|index| respond(&mut requester, index)),
        [Response::Stale, Response::Next(0), Response::Next(2)]
    );
    assert_eq!(done, [0, 1, 2]);
}

#[test]
fn a_repeated_request_takes_the_responses_back_over_other_messages() {
    let plan = plan(1000, &[(Verb::Read, 2500), (Verb::Write, 5000), (Verb::Read, 0)]);
    let mut responses = Responses::new(&plan, END);
    let take = |responses: &mut Responses| {
        responses.send(&plan, 1000).map(|sent| (sent.opcode.0, sent.psn.since(LAST), sent.payload)).unwrap()
    };
    assert_eq!(
        [(); 4].map(|()| take(&mut responses)),
        [(0x0d, 0, 1000), (0x0e, 1, 1000), (0x0f, 2, 500), (0x10, 8, 0)]
    );
    assert_eq!((responses.rewind(&plan, 1), responses.rewind(&plan, 8)), (1501, 0));
    assert_eq!(take(&mut responses), (0x0d, 1, 1000));
}

#[test]
fn a_huge_flow_is_rung_in_pieces_that_fit_the_nics_counters() {
    let size = (5 << 30) + 7;
    let plan = plan(4096, &[(Verb::Write, size)]);
    let (mut requester, mut responder) = (Requester::new(&plan, END), Responder::new(&plan, END));
    let (mut rung, mut announced) = (0, 0);
    while !requester.is_done() {
        rung += post_all(&plan, &mut requester).into_iter().map(u64::from).sum::<u64>();
        assert!(rung - requester.head(&plan).1.0 < 1 << 32);
        let segment = requester.send(&plan, 4096).unwrap();
        announced += u64::from(segment.detail);
        responder.receive(&plan, segment.opcode, segment.psn);
        requester.acknowledge(&plan, responder.expected(&plan), drop);
    }
    assert_eq!((rung, announced, responder.messages()), (size, size, 6));
}
