//! Selective repeat, and what a NIC does about loss.

use weir_fabric::{ChosenLoss, Fault, Kind, Links, Loss, Outage, Recovery, Verb, Victim};

use super::*;

const KINDS: [Recovery; 2] = [Recovery::GoBackN, Recovery::SelectiveRepeat];

/// One flow of this many packets, at the line rate, that loses some of them.
fn losing(recovery: Recovery, packets: u64, lost: &[u64]) -> Setup {
    let mut setup = incast(1, packets * 1024);
    (setup.recovery, setup.flows[0].control) = (recovery, Control::None);
    setup.faults = lost.iter().map(|&packet| Fault::Chosen(ChosenLoss::new(0, Victim::Data, packet))).collect();
    setup
}

fn adaptive(mut setup: Setup) -> Setup {
    (setup.lossy.roce_adp_retrans_en, setup.min_timeout) = (1, Some(Time::us(64)));
    setup
}

#[test]
fn selective_repeat_resends_only_what_is_lost_and_go_back_n_a_round_trip_of_packets() {
    let [back, selective] = KINDS.map(|kind| complete(losing(kind, 1000, &[100, 101, 110, 500])).counters);
    assert_eq!((selective.retransmissions, selective.gaps, selective.duplicates, selective.timeouts), (4, 3, 0, 0));
    assert!((90..110).contains(&back.retransmissions), "{back:?}");
    assert_eq!((back.gaps, back.naks_obeyed, back.timeouts), (2, 2, 0));
}

#[test]
fn selective_repeat_finds_a_lost_retransmission_and_a_lost_tail_behind_one_without_a_timeout() {
    let mut twice = losing(Recovery::SelectiveRepeat, 1000, &[]);
    let mut loss = ChosenLoss::new(0, Victim::Data, 100);
    loss.times = 2;
    (twice.faults, twice.selective_cap) = (vec![Fault::Chosen(loss)], Some(Bytes(200_000)));
    for (setup, resent) in [(twice, 2), (losing(Recovery::SelectiveRepeat, 10, &[2, 8, 9]), 3)] {
        let counters = complete(setup).counters;
        assert_eq!((counters.retransmissions, counters.timeouts), (resent, 0));
    }
}

#[test]
fn the_default_cap_costs_a_flow_alone_nothing() {
    for (fetch_latency, ack_every) in [(0, 1), (2, 1), (0, 16)] {
        let [back, selective] = KINDS.map(|kind| {
            let mut setup = losing(kind, 2000, &[]);
            (setup.fetch_latency, setup.ack_every) = (Time::us(fetch_latency)..=Time::us(fetch_latency), ack_every);
            complete(setup).end
        });
        assert_eq!(selective, back, "{fetch_latency} us to fetch, an ACK for {ack_every}");
    }
}

#[test]
fn nothing_is_sent_beyond_the_cap_while_the_oldest_packet_is_missing() {
    let mut setup = losing(Recovery::SelectiveRepeat, 1000, &[]);
    let mut loss = ChosenLoss::new(0, Victim::Data, 0);
    loss.times = 2;
    (setup.faults, setup.selective_cap, setup.stop) =
        (vec![Fault::Chosen(loss)], Some(Bytes(20 * 1024)), Time::us(500));
    assert_eq!(run(setup).counters.out_of_order, 19);
}

#[test]
fn selective_repeat_keeps_goodput_under_random_loss_that_go_back_n_does_not() {
    let [back, selective] = KINDS.map(|kind| {
        let mut setup = adaptive(losing(kind, 20_000, &[]));
        setup.faults = vec![Fault::Loss(Loss::new(Links::from_to(NodeId(1), NodeId(2)), 0.01))];
        setup.selective_cap = Some(Bytes(200_000));
        complete(setup).end.0 as f64
    });
    let lossless = complete(losing(Recovery::GoBackN, 20_000, &[])).end.0 as f64;
    assert!(lossless / selective > 0.97 && lossless / back < 0.7, "{lossless} {selective} {back}");
}

#[test]
fn a_lost_nak_costs_selective_repeat_one_packet_at_most() {
    let mut setup = adaptive(losing(Recovery::SelectiveRepeat, 20_000, &[]));
    setup.selective_cap = Some(Bytes(110_000));
    let mut loss = Loss::new(Links::ALL, 0.01);
    loss.kinds = vec![Kind::Data, Kind::Nak];
    setup.faults = vec![Fault::Loss(loss)];
    let counters = complete(setup).counters;
    assert!(counters.duplicates > 50 && counters.retransmissions <= counters.drops(), "{counters:?}");
}

#[test]
fn the_largest_cap_is_no_limit() {
    let mut setup = losing(Recovery::SelectiveRepeat, 1, &[]);
    (setup.mtu, setup.selective_cap, setup.flows[0].size) = (1, Some(Bytes(u64::MAX)), Bytes(600_000));
    complete(setup);
}

#[test]
fn the_default_floor_spares_a_flow_alone_any_timeout_on_a_long_path() {
    for delay in [1, 20, 1000] {
        let mut setup = losing(Recovery::GoBackN, 5000, &[]);
        setup.topology = Topology::star(2, Link::new(Rate::gbps(100), Time::us(delay))).unwrap();
        (setup.lossy.roce_adp_retrans_en, setup.switch.pfc, setup.switch.buffer) = (1, false, Bytes(1 << 20));
        assert_eq!(complete(setup).counters.timeouts, 0, "{delay} us");
    }
}

#[test]
fn a_response_that_comes_between_a_timeout_and_its_request_counts() {
    for sizes in [&[1][..], &[5000], &[1, 3000, 1]] {
        let mut setup = losing(Recovery::GoBackN, 0, &[]);
        setup.topology = Topology::star(2, Link::new(Rate::gbps(100), Time::us(10))).unwrap();
        let mut flow = setup.flows.remove(0);
        for &size in sizes {
            (flow.qp, flow.verb, flow.size) = (Some(0), Verb::Read, Bytes(size));
            setup.flows.push(flow);
        }
        (setup.timeout, setup.fetch_latency) = (Some(Time::us(20)), Time::us(1)..=Time::us(1));
        assert!(complete(setup).end < Time::us(45), "{sizes:?}");
    }
}

/// The same for a READ, of which responses are lost so many times each.
fn reading(recovery: Recovery, packets: u64, lost: &[(u64, u32)]) -> Setup {
    let mut setup = adaptive(losing(recovery, packets, &[]));
    setup.flows[0].verb = Verb::Read;
    for &(packet, times) in lost {
        let mut loss = ChosenLoss::new(0, Victim::Data, packet);
        loss.times = times;
        setup.faults.push(Fault::Chosen(loss));
    }
    setup
}

#[test]
fn selective_repeat_asks_again_only_for_the_responses_that_are_lost() {
    let lost = [(100, 1), (101, 1), (110, 1), (500, 1)];
    let [back, selective] = KINDS.map(|kind| complete(reading(kind, 1000, &lost)).counters);
    assert!(back.retransmissions > 80 && back.implied_naks == 2, "{back:?}");
    assert_eq!((selective.retransmissions, selective.implied_naks, selective.timeouts), (4 + 3, 3, 0));
}

#[test]
fn a_response_that_is_lost_again_is_found_by_a_later_repair_or_else_by_one_timeout() {
    let tail: Vec<_> = (990..1000).map(|packet| (packet, 1)).collect();
    for (lost, expected) in [(&[(100, 2), (500, 1)][..], (6, 0)), (&[(100, 2)], (4, 1)), (&tail, (12, 1))] {
        let counters = complete(reading(Recovery::SelectiveRepeat, 1000, lost)).counters;
        assert_eq!((counters.retransmissions, counters.timeouts), expected, "{lost:?}");
    }
}

#[test]
fn a_read_request_that_is_needlessly_sent_again_draws_no_others_after_it() {
    let mut setup = reading(Recovery::SelectiveRepeat, 16, &[]);
    setup.flows[0].qp = Some(0);
    setup.flows = setup.flows.repeat(1000);
    let mut loss = Loss::new(Links::ALL, 0.5);
    loss.kinds = vec![Kind::Nak];
    let requests = (50..1000).step_by(100).map(|flow| Fault::Chosen(ChosenLoss::new(flow, Victim::Request, 0)));
    setup.faults = requests.chain([Fault::Loss(loss)]).collect();
    let counters = complete(setup).counters;
    assert!(counters.retransmissions <= 3 * counters.drops(), "{counters:?}");
}

#[test]
fn a_read_whose_responder_is_cut_off_runs_out_of_retries() {
    let mut setup = reading(Recovery::SelectiveRepeat, 1000, &[]);
    setup.faults = vec![Fault::Outage(Outage::new(Links::ALL, Time::us(20)))];
    assert_eq!(run(setup).ending, Ending::Failed);
}

#[test]
fn the_default_cap_leaves_room_to_repair_a_loss_twice() {
    let mut setup = losing(Recovery::SelectiveRepeat, 1000, &[]);
    let mut loss = ChosenLoss::new(0, Victim::Data, 100);
    loss.times = 2;
    setup.faults = vec![Fault::Chosen(loss)];
    assert!(complete(setup).end <= complete(losing(Recovery::SelectiveRepeat, 1002, &[])).end);
}

#[test]
fn a_lost_last_packet_costs_the_advised_timeout_in_place_of_the_full_one() {
    for kind in KINDS {
        let (full, advised) = (complete(losing(kind, 10, &[9])), complete(adaptive(losing(kind, 10, &[9]))));
        assert_eq!(full.end - advised.end, Time::us(10_000) - Time::ns(65_536));
        assert_eq!(
            [full, advised].map(|run| (run.counters.timeouts, run.counters.adaptive_timeouts)),
            [(1, 0), (1, 1)]
        );
    }
}

/// With the adaptive timeout at its default floor.
fn probing(mut setup: Setup) -> Setup {
    (setup.lossy.roce_adp_retrans_en, setup.min_timeout) = (1, None);
    setup
}

#[test]
fn a_probe_finds_a_lost_tail_within_a_few_round_trips() {
    let tails = [(Victim::Data, 999..1000), (Victim::Data, 980..1000), (Victim::Ack, 999..1000)];
    let writes = tails.map(|(victim, lost)| (Verb::Write, victim, lost));
    let reads = [(Victim::Data, 999..1000), (Victim::Data, 980..1000), (Victim::Request, 0..1)];
    for (verb, victim, lost) in writes.into_iter().chain(reads.map(|(victim, lost)| (Verb::Read, victim, lost))) {
        let mut setup = probing(losing(Recovery::SelectiveRepeat, 1000, &[]));
        setup.flows[0].verb = verb;
        let lossless = complete(setup.clone());
        setup.faults = lost.clone().map(|packet| Fault::Chosen(ChosenLoss::new(0, victim, packet))).collect();
        let Outcome { end, counters, .. } = complete(setup);
        assert_eq!((lossless.counters.retransmissions, counters.timeouts), (0, 0), "{verb:?} {victim:?} {lost:?}");
        assert!(end < lossless.end + Time::us(30), "{verb:?} {victim:?} {lost:?}: {end}");
    }
}

#[test]
fn a_wait_has_one_probe_and_then_the_timeout() {
    let mut setup = probing(losing(Recovery::SelectiveRepeat, 10, &[]));
    let mut loss = ChosenLoss::new(0, Victim::Data, 9);
    loss.times = 2;
    setup.faults = vec![Fault::Chosen(loss)];
    let counters = complete(setup).counters;
    assert_eq!((counters.retransmissions, counters.timeouts), (2, 1));
}

#[test]
fn a_long_queue_draws_few_probes() {
    for verb in [Verb::Write, Verb::Read] {
        let mut setup = probing(incast(32, 500_000));
        (setup.recovery, setup.switch.pfc) = (Recovery::SelectiveRepeat, false);
        setup.flows.iter_mut().for_each(|flow| (flow.verb, flow.control) = (verb, named("dcqcn")));
        let counters = complete(setup).counters;
        assert!(counters.drops() == 0 && counters.retransmissions < counters.data_packets / 40, "{counters:?}");
    }
}

#[test]
fn the_timeout_grows_to_a_long_round_trip_and_then_fires_no_more() {
    for kind in KINDS {
        let timeouts = |packets| {
            let mut setup = adaptive(losing(kind, packets, &[]));
            setup.topology = Topology::star(2, Link::new(Rate::gbps(1), Time::us(100))).unwrap();
            complete(setup).counters.timeouts
        };
        assert!((1..=3).contains(&timeouts(100)) && timeouts(5000) == timeouts(100), "{kind:?}");
    }
}

#[test]
fn advised_timeouts_use_up_no_retries() {
    for kind in KINDS {
        let mut setup = adaptive(losing(kind, 10, &[]));
        setup.faults = vec![Fault::Outage(Outage::new(Links::ALL, Time(0)))];
        let Outcome { ending, counters, .. } = run(setup);
        assert_eq!((ending, counters.adaptive_timeouts, counters.timeouts), (Ending::Failed, 8, 8 + 8));
    }
}

#[test]
fn only_an_overflows_gaps_draw_cnps_and_only_those_let_a_loss_restart_a_flow() {
    let (burst, apart): (Vec<_>, Vec<_>) = ((100..300).step_by(2).collect(), (100..4000).step_by(200).collect());
    for (kind, verb) in KINDS.into_iter().flat_map(|kind| [(kind, Verb::Write), (kind, Verb::Read)]) {
        let run = |lost: &[u64], slow_restart, cnp| {
            let mut setup = adaptive(losing(kind, 4000, lost));
            (setup.flows[0].control, setup.flows[0].verb) = (named("dcqcn"), verb);
            (setup.lossy.roce_slow_restart_en, setup.lossy.cnp_on_out_of_sequence) = (slow_restart, cnp);
            let Outcome { flows, counters, .. } = complete(setup);
            [flows[0].lowest_rate < Rate::gbps(100), counters.cnps_sent > 0, counters.slow_restarts > 0]
        };
        assert_eq!([run(&apart, 1, 1), run(&burst, 1, 0)], [[false; 3]; 2], "{kind:?} {verb:?}");
        assert_eq!([run(&burst, 0, 1), run(&burst, 1, 1)], [[true, true, false], [true; 3]], "{kind:?} {verb:?}");
    }
}

#[test]
fn the_numbers_that_other_messages_take_make_no_gap_longer() {
    for kind in KINDS {
        let mut setup = adaptive(losing(kind, 0, &[]));
        let write = setup.flows.remove(0);
        let mut read = write;
        (read.from, read.to, read.verb) = (write.to, write.from, Verb::Read);
        for mut flow in [write, read].repeat(200) {
            (flow.qp, flow.control, flow.size) = (Some(0), named("dcqcn"), Bytes(30_000));
            setup.flows.push(flow);
        }
        (setup.faults, setup.lossy.cnp_on_out_of_sequence) = (vec![Fault::Loss(Loss::new(Links::ALL, 0.001))], 1);
        let counters = complete(setup).counters;
        assert!(counters.gaps > 10 && counters.cnps_sent == 0, "{kind:?}: {counters:?}");
    }
}

#[test]
fn a_window_of_the_buffers_share_prevents_an_incasts_losses() {
    let drops = |window| {
        let mut setup = incast(16, 500_000);
        (setup.switch.pfc, setup.switch.buffer) = (false, Bytes(1 << 20));
        setup.flows.iter_mut().for_each(|flow| (flow.control, flow.window) = (Control::None, Bytes(window)));
        complete(adaptive(setup)).counters.drops()
    };
    assert!(drops(0) > 0 && drops(40_000) == 0);
}

/// Grants that are fetched together split the backlog at other places than the messages do.
#[test]
fn messages_of_any_sizes_share_a_qp_when_every_fetch_takes_equally_long() {
    for (kind, verb) in KINDS.into_iter().flat_map(|kind| [(kind, Verb::Write), (kind, Verb::Read)]) {
        for sizes in [&[500, 1024][..], &[1, 1, 1023, 700, 2000, 30, 1024], &[300; 40]] {
            let mut setup = losing(kind, 0, &[]);
            let mut flow = setup.flows.remove(0);
            for &size in sizes {
                (flow.qp, flow.verb, flow.size) = (Some(0), verb, Bytes(size));
                setup.flows.push(flow);
            }
            (setup.fetch_latency, setup.stop) = (Time::us(1)..=Time::us(1), Time::us(100));
            complete(setup);
        }
    }
}
