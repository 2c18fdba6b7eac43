//! Verbs, shared QPs, coalesced ACKs and the retry limit.

use weir_fabric::{Failure, Kind, Verb};
use weir_model::frame::{Frame, Roce};

use super::*;

const VERBS: [Verb; 3] = [Verb::Write, Verb::Send, Verb::Read];

/// Every frame that reaches a host, as it is read back from its bytes.
fn frames(setup: Setup) -> (Vec<Roce>, Outcome) {
    let (plan, mut frames) = (Plan::new(setup).unwrap(), Vec::new());
    let observer = |_, packet: &weir_fabric::Packet| {
        let bytes = plan.frame(packet).to_vec();
        assert_eq!((plan.parse(&bytes), bytes.len()), (Ok(*packet), packet.frame_len()));
        if let Ok(Frame::Roce(roce)) = Frame::parse(&bytes) {
            frames.push(roce);
        }
    };
    let outcome = Fabric::new(&plan).observe(observer).run();
    check_complete(&plan, &outcome);
    (frames, outcome)
}

fn one(verb: Verb, size: u64) -> Setup {
    let mut setup = incast(1, size);
    setup.flows[0].verb = verb;
    setup
}

#[test]
fn messages_around_the_mtu_complete_with_every_verb() {
    for verb in VERBS {
        for (size, packets) in [(0, 1), (1, 1), (1023, 1), (1024, 1), (1025, 2), (2048, 2)] {
            let (frames, outcome) = frames(one(verb, size));
            assert_eq!(outcome.counters.data_packets, packets, "{verb:?} of {size} bytes");
            assert_eq!(frames.iter().map(|frame| u64::from(frame.payload_len)).sum::<u64>(), size);
        }
    }
}

#[test]
fn each_verb_has_its_own_opcodes_and_a_read_draws_no_ack() {
    let opcodes = |verb| frames(one(verb, 3000)).0.iter().map(|frame| frame.bth.opcode.0).collect::<Vec<_>>();
    assert_eq!(opcodes(Verb::Write), [0x06, 0x07, 0x08, 0x11, 0x11, 0x11]);
    assert_eq!(opcodes(Verb::Send), [0x00, 0x01, 0x02, 0x11, 0x11, 0x11]);
    assert_eq!(opcodes(Verb::Read), [0x0c, 0x0d, 0x0e, 0x0f]);
}

#[test]
fn a_read_takes_its_request_there_and_its_data_back() {
    // The request is 98 bytes on the wire; the response has 82 of overhead and 4 of AETH. A byte takes 80 ps.
    assert_eq!(complete(one(Verb::Read, 1000)).end, Time::us(4) + Time(2 * (98 + 1086) * 80));
}

#[test]
fn marked_read_responses_draw_cnps_that_slow_their_sender() {
    let mut setup = incast(2, 2_000_000);
    setup.flows.iter_mut().for_each(|flow| flow.verb = Verb::Read);
    mark_above(&mut setup, 20_000);
    for flow in complete(setup).flows {
        assert!(flow.marks > 0 && flow.cnps > 0 && flow.lowest_rate <= Rate::gbps(51), "{flow:?}");
    }
}

#[test]
fn the_messages_of_a_qp_share_its_sequence_numbers_and_complete_in_order() {
    let mut setup = incast(1, 2000);
    let mut flow = setup.flows.remove(0);
    flow.qp = Some(7);
    for verb in [Verb::Send, Verb::Read, Verb::Write] {
        (flow.verb, flow.from, flow.to) =
            if verb == Verb::Read { (verb, NodeId(0), NodeId(1)) } else { (verb, NodeId(1), NodeId(0)) };
        setup.flows.push(flow);
    }
    let (frames, outcome) = frames(setup);
    let requests =
        frames.iter().filter(|frame| frame.bth.ack_request).map(|frame| (frame.bth.opcode.0, frame.bth.psn.value()));
    assert_eq!(requests.collect::<Vec<_>>(), [(0x00, 0), (0x02, 1), (0x0c, 2), (0x06, 4), (0x08, 5)]);
    assert!(frames.iter().all(|frame| frame.bth.dest_qp == weir_fabric::QPN_BASE));
    assert!(outcome.flows.is_sorted_by_key(|flow| flow.finish));
    assert_eq!(frames.iter().map(|frame| frame.aeth.messages).max(), Some(3));
}

#[test]
fn a_qp_keeps_its_rate_from_one_message_to_the_next() {
    let mut setup = incast(2, 1_000_000);
    mark_above(&mut setup, 20_000);
    setup.flows[0].qp = Some(0);
    let mut later = setup.flows[0];
    (later.start, later.size) = (Time::us(250), Bytes(10_000));
    setup.flows.push(later);
    assert!(complete(setup.clone()).flows[2].lowest_rate < Rate::gbps(60));
    setup.flows[2].qp = Some(1);
    assert_eq!(complete(setup).flows[2].lowest_rate, LINK.rate);
}

#[test]
fn a_flow_that_follows_another_starts_when_that_is_complete_at_its_host() {
    let mut setup = incast(1, 1000);
    let (mut reply, mut second) = (new_flow(NodeId(0), NodeId(1), Bytes(1)), setup.flows[0]);
    (reply.after, second.after) = (Some(0), Some(0));
    setup.flows.extend([reply, second]);
    let flows = complete(setup).flows;
    assert_eq!((flows[1].start, flows[2].start), (Some(Time::us(2) + Time(2 * 1098 * 80)), flows[0].finish));
}

#[test]
fn acks_are_coalesced_up_to_the_end_of_a_message_or_the_delay() {
    let acks = |ack_every, window| {
        let mut setup = incast(1, 100 * 1024);
        (setup.ack_every, setup.ack_delay, setup.flows[0].window) = (ack_every, Time::us(20), Bytes(window));
        let (frames, outcome) = frames(setup);
        assert_eq!(outcome.counters.timeouts, 0);
        (frames.iter().filter(|frame| !frame.bth.ack_request).count(), outcome.end)
    };
    let (each, eighth) = (acks(1, 0), acks(8, 0));
    assert_eq!((each.0, eighth), (100, (13, each.1)));
    // A window of four packets never makes eight, so all ACKs but the last wait for the delay.
    let (count, end) = acks(8, 4096);
    assert!(count == 25 && (Time::us(24 * 24)..Time::us(25 * 25)).contains(&end), "{count} ACKs by {end}");
}

#[test]
fn a_qp_that_runs_out_of_retries_fails_its_flows_and_no_others() {
    // The ACK takes 2 ms, so each attempt times out.
    let mut topology = Topology::star(2, LINK).unwrap();
    let far = topology.add(weir_routing::NodeKind::Host).unwrap();
    topology.connect(far, NodeId(2), Link::new(LINK.rate, Time::us(1000))).unwrap();
    let mut setup = setup_of(topology);
    let (mut doomed, mut dependent) = (new_flow(NodeId(0), far, Bytes(1)), new_flow(NodeId(0), NodeId(1), Bytes(1)));
    (doomed.qp, dependent.after) = (Some(0), Some(0));
    setup.flows = vec![doomed, doomed, dependent, new_flow(NodeId(0), NodeId(1), Bytes(1))];
    (setup.timeout, setup.retries) = (Some(Time::us(100)), Some(3));

    let outcome = run(setup.clone());
    assert_eq!((outcome.ending, outcome.end, outcome.counters.timeouts), (Ending::Failed, Time::us(400), 4));
    let fates: Vec<_> =
        outcome.flows.iter().map(|flow| (flow.failure, flow.start.is_some(), flow.finish.is_some())).collect();
    assert_eq!(
        fates,
        [
            (Some(Failure::RetriesExceeded), true, false),
            (Some(Failure::Flushed), true, false),
            (None, false, false),
            (None, true, true)
        ]
    );
    setup.retries = None;
    complete(setup);
}

#[test]
fn a_run_does_not_wait_for_background_flows() {
    let mut setup = incast(2, 100_000);
    (setup.flows[0].background, setup.flows[0].size, setup.flows[0].control) = (true, Bytes(1 << 40), Control::None);
    let (plan, mut data) = (Plan::new(setup.clone()).unwrap(), 0);
    let outcome = Fabric::new(&plan).observe(|_, packet| data += u64::from(packet.kind() == Kind::Data)).run();
    assert!(outcome.ending == Ending::Completed && outcome.end < Time::us(25) && data > 200, "{outcome:?}");
    assert!(outcome.flows[0].finish.is_none() && outcome.flows[0].acked > Bytes(100_000));

    setup.flows.pop();
    assert!(Plan::new(setup.clone()).unwrap_err().to_string().contains("stop time"));
    setup.stop = Time::us(50);
    let outcome = run(setup);
    assert_eq!((outcome.ending, outcome.end), (Ending::Completed, Time::us(50)));
}

#[test]
fn flows_that_cannot_be_ordered_or_share_a_qp_are_refused() {
    let refusal = |change: fn(&mut [Flow])| {
        let mut setup = incast(2, 1000);
        setup.flows.push(setup.flows[0]);
        change(&mut setup.flows);
        Plan::new(setup).unwrap_err().to_string()
    };
    assert!(refusal(|flows| flows[0].after = Some(2)).contains("listed earlier"));
    assert!(refusal(|flows| flows[1].after = Some(0)).contains("neither posts nor receives"));
    assert!(refusal(|flows| (flows[0].background, flows[2].after) = (true, Some(0))).contains("background"));
    assert!(
        refusal(|flows| (flows[0].qp, flows[2].qp, flows[2].priority) = (Some(1), Some(1), 4))
            .contains("shares a QP with flow 0")
    );
}

#[test]
fn a_message_is_posted_at_its_time_however_much_its_qp_has_before_it() {
    // Each is more than the NIC is told of at once.
    let mut setup = incast(1, 300_000);
    (setup.mtu, setup.flows[0].qp, setup.stop) = (1, Some(0), Time::us(10));
    setup.flows = vec![setup.flows[0]; 3];
    let outcome = run(setup);
    assert!(outcome.flows.iter().all(|flow| flow.start == Some(Time(0))));
}

#[test]
fn an_ack_that_comes_after_the_timeout_still_counts() {
    let mut setup = incast(1, 10_000);
    (setup.timeout, setup.flows[0].control) = (Some(Time::us(3)), Control::Fixed(Rate::gbps(1)));
    assert_eq!(complete(setup).counters.timeouts, 10);
}

#[test]
fn background_flows_do_not_hide_a_stall() {
    // The second flow's copies fill a slow link for longer than the run's patience, and the third waits behind them.
    let mut setup = incast(1, 1 << 40);
    (setup.flows[0].background, setup.flows[0].control) = (true, Control::Fixed(Rate::mbps(10)));
    let far = setup.topology.add(weir_routing::NodeKind::Host).unwrap();
    setup.topology.connect(far, NodeId(2), Link::new(Rate::mbps(1), Time::us(1))).unwrap();
    setup.flows.extend([new_flow(NodeId(1), far, Bytes(1024)); 2]);
    (setup.timeout, setup.retries, setup.flows[2].start) = (Some(Time::us(10)), None, Time::us(1000));
    assert!(matches!(run(setup).ending, Ending::Stalled(_)));
}
