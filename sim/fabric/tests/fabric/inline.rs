//! The model's in-line core, behind a transport that knows nothing of grants.

use weir_algorithms::{Hpcc, Timely};
use weir_fabric::{ChosenLoss, Fault, Inline, Kind, Recovery, Verb, Victim};
use weir_model::inline::{Buffer, Memory};

use super::outages::outage;
use super::*;

fn in_line(mut setup: Setup, change: impl FnOnce(&mut Inline)) -> Setup {
    change(setup.inline.insert(Inline::default()));
    setup
}

fn buffer(bytes: u64) -> Buffer {
    Buffer::new(bytes, Memory::Block).unwrap()
}

#[test]
fn an_incast_ends_as_it_does_with_grants_under_each_algorithm() {
    let cases = ["dcqcn", "encc", "dart"].into_iter().flat_map(|name| [(name, Verb::Write), (name, Verb::Read)]);
    for (name, verb) in cases.chain([("hpcc", Verb::Write), ("timely", Verb::Send)]) {
        let mut setup = incast(16, 1_000_000);
        setup.add_algorithm("hpcc", Hpcc::default());
        setup.add_algorithm("timely", Timely::default());
        let control = setup.control(name).unwrap();
        setup.flows.iter_mut().for_each(|flow| (flow.control, flow.verb) = (control, verb));
        let [grants, inline] = [setup.clone(), in_line(setup, |_| ())].map(complete);
        let peaks = [&grants, &inline].map(|outcome| outcome.peak.unwrap().bytes.0 as f64);
        let ratios = [inline.end.0 as f64 / grants.end.0 as f64, peaks[1] / peaks[0]];
        // Windows keep the queue as short, but responses have none.
        assert!(
            (ratios[0] - 1.0).abs() < 0.1 && (ratios[1] < 1.15 || verb == Verb::Read),
            "{name}, {verb:?}: {ratios:?}"
        );
        assert_eq!([inline.counters.out_of_order, inline.counters.held_too_long], [0, 0], "{name}, {verb:?}");
    }
}

#[test]
fn each_frame_is_charged_its_length_on_the_wire() {
    let mut setup = in_line(incast(1, 0), |_| ());
    let mut flow = setup.flows[0];
    (flow.size, flow.verb, flow.qp, flow.control) = (Bytes(168), Verb::Send, Some(0), Control::Fixed(Rate::gbps(1)));
    setup.flows = vec![flow; 1000];
    // 1000 frames of 250 bytes take 2 ms.
    let end = complete(setup).end;
    assert!((Time::us(1990)..Time::us(2010)).contains(&end), "{end}");
}

#[test]
fn a_window_holds_by_what_the_acks_show() {
    let mut setup = in_line(incast(1, 1_000_000), |_| ());
    (setup.flows[0].control, setup.flows[0].window) = (Control::None, Bytes(10 * 1024));
    // Ten packets in each round trip of 4.2 us.
    let end = complete(setup).end;
    assert!((Time::us(400)..Time::us(420)).contains(&end), "{end}");
}

#[test]
fn a_throttled_qp_holds_up_another_only_once_the_buffer_is_full() {
    let time_beside = |size, change: fn(&mut Inline)| {
        let mut setup = in_line(incast(1, size), change);
        let mut other = new_flow(NodeId(1), NodeId(0), Bytes(100_000));
        (setup.flows[0].control, other.start) = (Control::Fixed(Rate::gbps(5)), Time::us(100));
        setup.flows.push(other);
        complete(setup).flows[1].finish.unwrap() - other.start
    };
    let roomy = time_beside(500_000, |_| ());
    let full = time_beside(500_000, |it| it.buffer = buffer(64 << 10));
    let obeying = time_beside(500_000, |it| (it.buffer, it.obey_hold) = (buffer(64 << 10), true));
    // The engine takes its QPs in turn, so when it is stalled both go at 5 Gb/s.
    assert!(roomy.max(obeying) < Time::us(14) && full > Time::us(160), "{roomy}, {full} and {obeying}");
}

#[test]
fn no_frame_waits_beyond_the_hold_limit_and_none_times_out() {
    let mut setup = in_line(incast(1, 20 * 1024), |_| ());
    (setup.flows[0].control, setup.timeout) = (Control::Fixed(Rate::mbps(1)), Some(Time::us(500)));
    let Outcome { end, counters, .. } = complete(setup);
    assert_eq!([counters.held_too_long, counters.timeouts], [19, 0]);
    assert!((Time::us(200)..Time::us(210)).contains(&end), "{end}");
}

#[test]
fn an_ack_passes_requests_but_not_its_qps_responses() {
    // Host 0 reads from host 1 and then writes to it, and another QP of its own writes there too.
    let mut setup = in_line(incast(1, 32_000), |_| ());
    setup.flows.extend([new_flow(NodeId(0), NodeId(1), Bytes(100)); 2]);
    setup.flows[0].verb = Verb::Read;
    setup.flows[..2].iter_mut().for_each(|flow| (flow.qp, flow.control) = (Some(0), Control::Fixed(Rate::gbps(1))));
    setup.flows[2].start = Time::us(20);
    let (plan, mut replies) = (Plan::new(setup).unwrap(), Vec::new());
    let fabric = Fabric::new(&plan).observe(|_, packet| {
        if packet.kind() == Kind::Ack && packet.priority() != 6 || packet.frame_len() > 256 {
            replies.push(packet.psn().value());
        }
    });
    let outcome = fabric.run();
    assert_eq!(replies, (0..=32).collect::<Vec<_>>());
    assert!(outcome.flows[2].finish.is_some_and(|finish| finish < Time::us(25)), "{outcome:?}");
}

#[test]
fn a_loss_wastes_little_more_than_what_is_on_its_way() {
    for (verb, control) in [Verb::Write, Verb::Read]
        .map(|verb| [Control::None, Control::Fixed(Rate::gbps(10))].map(|it| (verb, it)))
        .concat()
    {
        let mut setup = incast(1, 3_000_000);
        (setup.flows[0].verb, setup.flows[0].control) = (verb, control);
        setup.faults.push(Fault::Chosen(ChosenLoss::new(0, Victim::Data, 1500)));
        let [grants, inline] = [setup.clone(), in_line(setup, |_| ())].map(complete);
        // At the line rate the meter lets 13 frames wait. At less the buffer is full, and its 800 take 43 us to discard.
        let (most_wasted, most_late) = if control == Control::None { (16, 3) } else { (2, 46) };
        let wasted = [&grants, &inline].map(|outcome| outcome.counters.out_of_order);
        assert!(wasted[1] <= wasted[0] + most_wasted, "{verb:?}, {control:?}: {wasted:?}");
        assert!(inline.end < grants.end + Time::us(most_late), "{verb:?}, {control:?}: {}", inline.end - grants.end);
    }
}

#[test]
fn selective_repeat_sends_only_the_lost_packet_again() {
    let mut setup = in_line(incast(1, 1_000_000), |_| ());
    (setup.recovery, setup.flows[0].control) = (Recovery::SelectiveRepeat, Control::Fixed(Rate::gbps(10)));
    setup.faults.push(Fault::Chosen(ChosenLoss::new(0, Victim::Data, 100)));
    let counters = complete(setup).counters;
    assert_eq!([counters.retransmissions, counters.timeouts], [1, 0]);
}

#[test]
fn its_repairs_pass_for_no_gaps() {
    let mut setup = lossy(in_line(incast(1, 5_000_000), |_| ()));
    setup.recovery = Recovery::SelectiveRepeat;
    setup.faults.extend((1..20).map(|n| Fault::Chosen(ChosenLoss::new(0, Victim::Data, 200 * n))));
    let counters = complete(setup).counters;
    assert_eq!([counters.retransmissions, counters.cnps_sent], [19, 0]);
}

#[test]
fn no_burst_of_stale_frames_overflows_a_switch_that_the_window_spares() {
    let mut setup = incast(1, 5_000_000);
    let slow = setup.topology.add(weir_routing::NodeKind::Host).unwrap();
    setup.topology.connect(slow, NodeId(2), Link::new(Rate::gbps(25), Time::us(1))).unwrap();
    (setup.flows[0].to, setup.flows[0].control, setup.flows[0].window) = (slow, Control::None, Bytes(20_000));
    (setup.switch.pfc, setup.switch.buffer) = (false, Bytes(500_000));
    setup.faults.push(Fault::Chosen(ChosenLoss::new(0, Victim::Data, 100)));
    let [grants, inline] = [setup.clone(), in_line(setup, |_| ())].map(complete);
    assert_eq!([inline.counters.drops(), inline.counters.timeouts], [1, 0]);
    assert!(inline.end < grants.end + Time::us(25), "{} and {}", inline.end, grants.end);
}

/// The switch of `lossy-incast`.
fn lossy(mut setup: Setup) -> Setup {
    (setup.switch.pfc, setup.switch.buffer) = (false, Bytes(1 << 20));
    setup.switch.marking = Marking::All(Ecn::new(Bytes(100_000), Bytes(400_000), 0.2).unwrap());
    (setup.lossy.roce_slow_restart_en, setup.lossy.cnp_on_out_of_sequence) = (1, 1);
    setup
}

#[test]
fn an_incast_without_pfc_ends_as_it_does_with_grants() {
    for verb in [Verb::Write, Verb::Read] {
        let mut setup = lossy(incast(16, 5_000_000));
        setup.flows.iter_mut().for_each(|flow| flow.verb = verb);
        let grants = complete(setup.clone()).end;
        for obey_hold in [false, true] {
            let ratio = complete(in_line(setup.clone(), |it| it.obey_hold = obey_hold)).end.0 as f64 / grants.0 as f64;
            assert!(ratio < 1.04, "{verb:?}, {obey_hold}: {ratio}");
        }
    }
}

#[test]
fn so_does_one_of_many_reads_on_each_qp() {
    let mut setup = lossy(incast(16, 64_000));
    setup.flows.iter_mut().for_each(|flow| (flow.verb, flow.qp) = (Verb::Read, Some(0)));
    setup.flows = vec![setup.flows; 78].concat();
    let [grants, inline] = [setup.clone(), in_line(setup, |_| ())].map(|setup| complete(setup).end.0 as f64);
    assert!(inline / grants < 1.05, "{}", inline / grants);
}

#[test]
fn the_default_hold_limit_leaves_a_hundred_senders_their_shares() {
    let mut setup = incast(100, 1_000_000);
    setup.flows.iter_mut().for_each(|flow| flow.control = named("dart"));
    let [grants, inline] = [setup.clone(), in_line(setup, |_| ())].map(|setup| complete(setup).counters);
    assert_eq!([inline.held_too_long, inline.pause_frames], [0, grants.pause_frames]);
}

#[test]
fn so_it_does_on_slow_links() {
    for gbps in [1, 10] {
        let mut setup = incast(32, 2_000_000);
        setup.topology = Topology::star(33, Link::new(Rate::gbps(gbps), Time::us(1))).unwrap();
        setup.flows.iter_mut().for_each(|flow| flow.control = named("dart"));
        let [grants, inline] = [setup.clone(), in_line(setup, |_| ())].map(|setup| complete(setup).counters);
        assert_eq!([inline.held_too_long, inline.pause_frames], [0, grants.pause_frames], "{gbps}");
    }
}

#[test]
fn qps_that_time_out_together_do_so_only_once() {
    for name in ["dcqcn", "encc", "dart"] {
        let mut setup = lossy(in_line(setup_of(Topology::leaf_spine(2, 4, 2, LINK, LINK).unwrap()), |_| ()));
        setup.flows = (0..16).map(|n| new_flow(NodeId(n / 4), NodeId(4 + n % 4), Bytes(1_000_000))).collect();
        setup.flows.iter_mut().for_each(|flow| flow.control = named(name));
        setup.faults.push(outage([8, 10], 50, None, Some(20)));
        let Outcome { end, counters, .. } = complete(setup);
        // The timeout is 10 ms.
        assert!(counters.timeouts > 0 && counters.held_too_long == 0 && end < Time::us(12_000), "{name}: {end}");
    }
}

#[test]
fn a_read_that_is_asked_for_again_is_no_timeout_and_slows_nothing() {
    let mut setup = lossy(in_line(incast(1, 1_000_000), |_| ()));
    setup.flows.push(new_flow(NodeId(0), NodeId(1), Bytes(1_000_000)));
    setup.flows[0].verb = Verb::Read;
    setup.faults.push(Fault::Chosen(ChosenLoss::new(0, Victim::Data, 500)));
    let counters = complete(setup).counters;
    assert!(counters.retransmissions > 0 && counters.slow_restarts == 0, "{counters:?}");
}

#[test]
fn a_nak_slows_a_qp_that_marks_are_cutting_and_an_overflows_gaps_draw_cnps() {
    let counters = |slow_restart, cnp_on_gap| {
        let mut setup = in_line(incast(8, 2_000_000), |_| ());
        (setup.switch.pfc, setup.switch.buffer, setup.timeout) = (false, Bytes(500_000), Some(Time::us(5000)));
        (setup.lossy.roce_slow_restart_en, setup.lossy.cnp_on_out_of_sequence) = (slow_restart, cnp_on_gap);
        mark_above(&mut setup, if slow_restart == 1 { 50_000 } else { 10_000_000 });
        let Counters { slow_restarts, cnps_sent, .. } = complete(setup).counters;
        [slow_restarts > 0, cnps_sent > 0]
    };
    assert_eq!([counters(0, 0), counters(0, 1), counters(1, 0)], [[false, false], [false, true], [true, true]]);
}

#[test]
fn round_trips_have_the_cores_of_both_hosts() {
    let turnaround = |setup| Plan::new(setup).unwrap().told(0).turnaround;
    let mut setup = incast(1, 1000);
    setup.flows[0].control = named("dart");
    assert_eq!((turnaround(in_line(setup.clone(), |_| ())) - turnaround(setup)).0 / 1000, 347);
}

#[test]
fn two_hosts_with_full_buffers_do_not_wait_for_each_others_acks() {
    let mut setup = in_line(incast(1, 5_000_000), |inline| inline.buffer = buffer(64 << 10));
    (setup.flows[0].control, setup.flows[0].window) = (Control::Fixed(Rate::gbps(50)), Bytes(8192));
    let mut back = setup.flows[0];
    (back.from, back.to) = (back.to, back.from);
    setup.flows.push(back);
    let outcome = complete(setup);
    assert!(outcome.counters.held_too_long == 0 && outcome.end < Time::us(4200), "{}", outcome.end);
}
