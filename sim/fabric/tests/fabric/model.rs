//! Runs in which every node is the model's.

use weir_fabric::{DropCause, Framing, Headroom, Kind};
use weir_model::frame::{self, len};
use weir_model::units::Psn;

use super::*;

fn assert_near(actual: Time, expected: Time, tolerance: f64) {
    assert!((actual.0 as f64 / expected.0 as f64 - 1.0).abs() <= tolerance, "{actual} is not near {expected}");
}

#[test]
fn one_packet_takes_its_time_on_each_link_there_and_back() {
    // 1000 bytes of payload, 16 of RETH and 82 of other overhead; the ACK is 86 on the wire; a byte takes 80 ps.
    assert_eq!(complete(incast(1, 1000)).end, Time::us(4) + Time(2 * (1098 + 86) * 80));
    let mut setup = incast(1, 1000);
    setup.framing = Framing::Ns3;
    // 1048 and 60 bytes, in whole nanoseconds.
    assert_eq!(complete(setup).end, Time::ns(4000 + 2 * (83 + 4)));
}

#[test]
fn each_qp_of_a_host_keeps_its_own_fixed_rate() {
    let mut setup = incast(1, 1024 * 1000);
    setup.flows.push(setup.flows[0]);
    let rates = [Rate::gbps(1), Rate::gbps(30)];
    setup.flows.iter_mut().zip(rates).for_each(|(flow, rate)| flow.control = Control::Fixed(rate));
    for (flow, rate) in complete(setup).flows.iter().zip(rates) {
        assert_near(flow.finish.unwrap(), rate.time_for(Bytes(999 * 1106)) + Time::us(4), 0.003);
    }
}

#[test]
fn qps_of_one_host_share_its_link_evenly_and_fill_it_behind_a_slow_transport() {
    for fetch_latency in [Time(0)..=Time(0), Time::ns(500)..=Time::us(2)] {
        let mut setup = incast(1, 1024 * 1000);
        setup.flows = vec![setup.flows[0]; 8];
        setup.fetch_latency = fetch_latency;
        for flow in complete(setup).flows {
            assert_near(flow.finish.unwrap(), LINK.rate.time_for(Bytes(8000 * 1106)) + Time::us(4), 0.01);
        }
    }
}

#[test]
fn a_window_of_one_packet_sends_one_each_round_trip() {
    let mut setup = incast(1, 10 * 1024);
    setup.flows[0].window = Bytes(1024);
    assert_near(complete(setup).end, Time(10 * (4_000_000 + 2 * (1106 + 86) * 80)), 0.001);
}

#[test]
fn pfc_loses_nothing_and_keeps_the_link_full() {
    for framing in [Framing::Roce, Framing::Ns3] {
        let mut setup = incast(8, 1024 * 1000);
        setup.flows.iter_mut().for_each(|flow| flow.control = Control::None);
        (setup.switch.buffer, setup.framing) = (Bytes(1 << 20), framing);
        let outcome = complete(setup);
        assert!(outcome.counters.pause_frames > 8 && outcome.counters.drops() == 0);
        assert_near(outcome.end, LINK.rate.time_for(Bytes(8000 * (1024 + u64::from(framing.overhead())))), 0.01);
    }
}

#[test]
fn a_pause_longer_than_one_frame_can_ask_for_is_renewed() {
    let slow = Link::new(Rate::mbps(100), Time::us(1));
    let mut topology = Topology::star(1, slow).unwrap();
    let sender = topology.add(weir_routing::NodeKind::Host).unwrap();
    topology.connect(sender, NodeId(1), LINK).unwrap();
    let mut setup = setup_of(topology);
    setup.flows.push(new_flow(sender, NodeId(0), Bytes(300_000)));
    setup.switch.buffer = Bytes(100_000);
    let counters = complete(setup).counters;
    assert!(counters.pause_frames > counters.resume_frames && counters.drops() == 0, "{counters:?}");
}

#[test]
fn drops_are_counted_by_cause_and_recovered_from() {
    for (pfc, cause) in [(false, DropCause::BufferFull), (true, DropCause::HeadroomFull)] {
        let mut setup = incast(4, 300_000);
        (setup.switch.buffer, setup.switch.pfc, setup.switch.headroom) =
            (Bytes(200_000), pfc, Headroom::Fixed(Bytes(2000)));
        (setup.timeout, setup.initial_psn) = (Some(Time::us(100)), Psn::new(0xff_ff80));
        let Outcome { counters, flows, .. } = complete(setup);
        assert!(counters.drops() > 0 && counters.drops() == counters.dropped(cause));
        assert!(
            counters.out_of_order > 0 && flows.iter().map(|flow| flow.retransmissions).sum::<u64>() >= counters.drops()
        );
    }
}

#[test]
fn dcqcn_keeps_the_queue_shorter_than_no_control_does() {
    let run = |control, paper, framing| {
        let mut setup = incast(2, 4_000_000);
        setup.flows.iter_mut().for_each(|flow| flow.control = control);
        mark_above(&mut setup, 50_000);
        setup.framing = framing;
        if paper {
            setup.add_algorithm("dcqcn", Dcqcn::paper());
        }
        complete(setup)
    };
    let uncontrolled = run(Control::None, false, Framing::Roce);
    assert!(uncontrolled.flows.iter().all(|flow| flow.cnps > 0 && flow.lowest_rate == LINK.rate));
    for (paper, framing) in [(false, Framing::Roce), (true, Framing::Roce), (false, Framing::Ns3)] {
        let outcome = run(named("dcqcn"), paper, framing);
        assert!(outcome.peak.unwrap().bytes.0 * 10 < uncontrolled.peak.unwrap().bytes.0);
        assert!(outcome.flows.iter().all(|flow| flow.lowest_rate <= Rate::gbps(51)));
    }
}

#[test]
fn the_stop_time_leaves_flows_unfinished() {
    let mut setup = incast(1, 1_000_000);
    setup.stop = Time::us(20);
    let outcome = run(setup);
    assert_eq!((outcome.ending, outcome.end, outcome.flows[0].finish), (Ending::Stopped, Time::us(20), None));
}

#[test]
fn every_packet_survives_the_trip_through_bytes() {
    let mut setup = incast(5, 200_001);
    setup.flows[4].control = named("encc");
    mark_above(&mut setup, 5000);
    (setup.switch.buffer, setup.switch.headroom, setup.timeout) =
        (Bytes(200_000), Headroom::Fixed(Bytes(2000)), Some(Time::us(50)));
    let plan = Plan::new(setup).unwrap();
    let (mut kinds, mut buffer) = (Vec::new(), [0; len::MAX_FRAME]);
    let observer = |_, packet: &weir_fabric::Packet| {
        assert_eq!(plan.emit(packet, &mut buffer), packet.frame_len());
        let bytes = &buffer[..packet.frame_len()];
        assert_eq!(plan.parse(bytes), Ok(*packet));
        assert!(packet.kind() == Kind::Pfc || frame::icrc_is_valid(bytes));
        kinds.push(packet.kind());
    };
    Fabric::new(&plan).observe(observer).run();
    assert!(
        [Kind::Data, Kind::Ack, Kind::Nak, Kind::Cnp, Kind::Pfc, Kind::Notice].iter().all(|kind| kinds.contains(kind))
    );
}
