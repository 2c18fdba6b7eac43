//! Dart's apportioning: how soon senders have their shares.

use std::cell::Cell;
use std::ops::Range;

use weir_fabric::traffic::ENDLESS;
use weir_fabric::{ChosenLoss, Fault, IdlePath, Kind, Links, Loss, Outage, Packet, Recovery, Victim, View};
use weir_model::frame::Frame;

use super::*;

const PACKET: Time = Time(88_480);
const SAMPLE: Time = Time::ns(250);

/// `senders` hosts with an endless flow each to host 0.
fn endless(senders: u32, stop: Time) -> Setup {
    let mut setup = incast(senders, ENDLESS.0);
    setup.flows.iter_mut().for_each(|flow| (flow.control, flow.background) = (named("dart"), true));
    (setup.stop, setup.switch.buffer) = (stop, Bytes(256 << 20));
    setup
}

/// A flow's rate and acknowledged bytes.
type Progress = (Option<Rate>, Bytes);

/// Each flow's progress at regular times, and when its first and last packets arrived.
struct Record {
    samples: Vec<(Time, Vec<Progress>)>,
    arrivals: Vec<(Time, Time)>,
    round_trip: Time,
}

impl Record {
    fn of(setup: Setup) -> Self {
        let (plan, mut samples) = (Plan::new(setup).unwrap(), Vec::new());
        let flows = plan.setup().flows.len();
        let mut arrivals = vec![(Time(u64::MAX), Time(0)); flows];
        let observe = |time: Time, packet: &Packet| {
            if let (Kind::Data, Frame::Roce(roce)) = (packet.kind(), plan.frame(packet)) {
                let (first, last) = &mut arrivals[(roce.bth.dest_qp - weir_fabric::QPN_BASE) as usize];
                (*first, *last) = (time.min(*first), time);
            }
        };
        let sample = |view: &View| {
            samples.push((view.now(), (0..flows).map(|flow| (view.rate(flow), view.flow(flow).acked)).collect()));
        };
        Fabric::new(&plan).observe(observe).sample((0..).map(|n| Time(n * SAMPLE.0)), sample).run();
        let round_trip = IdlePath::longest(plan.topology(), plan.tables(), 1024).unwrap().round_trip;
        Self { samples, arrivals, round_trip }
    }

    /// The time from which, within a span, each of some flows is set to within 2% of one part in `parts` of the link.
    fn settles(&self, span: Range<Time>, flows: Range<usize>, parts: usize) -> Time {
        let is_right =
            |rate: Option<Rate>| rate.is_some_and(|rate| (rate.0 as f64 * parts as f64 / 1e11 - 1.0).abs() < 0.02);
        let within: Vec<_> = self.samples.iter().filter(|(time, _)| span.contains(time)).collect();
        let last_wrong =
            within.iter().rposition(|(_, all)| !all[flows.clone()].iter().all(|(rate, _)| is_right(*rate)));
        within.get(last_wrong.map_or(0, |last| last + 1)).expect("the rates never settle").0
    }

    /// A flow's rate on the wire over its last 100 packets before `end`, as a share of the link.
    fn delivered(&self, flow: usize, end: Time) -> f64 {
        let mut history =
            self.samples.iter().rev().filter(|(time, _)| *time < end).map(|(time, all)| (*time, all[flow].1));
        let last = history.clone().next().unwrap().1;
        let mut reached = |bytes| history.find(|(_, acked)| *acked < bytes).unwrap().0;
        let (end, start) = (reached(last), reached(last - Bytes(100 * 1024)));
        100.0 * PACKET.0 as f64 / (end - start).0 as f64
    }
}

#[test]
#[ignore = "is slow"]
fn from_2_to_512_senders_have_their_shares_within_two_round_trips_and_2n_packets_of_joining_and_leaving() {
    for (senders, staying) in [(2, 1), (3, 2), (16, 15), (16, 2), (47, 20), (128, 127), (512, 511), (512, 2)] {
        let packets = 400;
        let together = Time(PACKET.0 * packets * senders as u64);
        let mut setup = endless(senders as u32, together + Time::us(500));
        for (index, flow) in setup.flows.iter_mut().enumerate() {
            flow.start = Time::ns(50 * index as u64);
            flow.size = if index < staying { ENDLESS } else { Bytes(packets * 1024) };
        }
        let record = Record::of(setup);
        let joined = record.arrivals.iter().map(|(first, _)| *first).max().unwrap();
        let ends = record.arrivals[staying..].iter().map(|(_, last)| *last);
        let (first_left, left) = (ends.clone().min().unwrap(), ends.max().unwrap());
        let waits = [
            (record.settles(joined..first_left, 0..senders, senders) - joined, senders),
            (record.settles(left..Time(u64::MAX), 0..staying, staying) - left, staying),
        ];
        let delivered = (0..senders).map(|flow| (record.delivered(flow, first_left) * senders as f64 - 1.0).abs());
        let worst = delivered.fold(0.0, f64::max);
        println!("{senders} senders, then {staying}: {} and {}; delivered within {worst:.4}", waits[0].0, waits[1].0);
        assert!(waits.iter().all(|(wait, n)| wait.0 <= 2 * record.round_trip.0 + 2 * *n as u64 * PACKET.0));
        assert!(worst < 0.02);
    }
}

#[test]
fn a_host_with_ten_qps_gets_what_a_host_with_one_does() {
    let mut setup = endless(2, Time::us(2000));
    setup.flows.extend([setup.flows[1]; 9]);
    let outcome = run(setup);
    let (one, ten) = (outcome.flows[0].acked.0, outcome.flows[1..].iter().map(|flow| flow.acked.0).sum::<u64>());
    println!("one QP: {one} bytes; ten: {ten}");
    assert!(one > 11_000_000 && (ten as f64 / one as f64 - 1.0).abs() < 0.01);
}

#[test]
fn a_dead_sender_stops_counting_once_it_has_aged() {
    let (mut setup, ageing) = (endless(3, Time::us(600)), Time::us(200));
    let mut dart = Dart::default();
    dart.ageing = Some(ageing);
    setup.add_algorithm("dart", dart);
    setup.faults.push(Fault::Outage(Outage::new(Links::between(NodeId(3), NodeId(4)), Time::us(100))));
    let record = Record::of(setup);
    let died = record.arrivals[2].1;
    let wait = record.settles(died..Time(u64::MAX), 0..2, 2) - died;
    println!("the others have their shares {wait} after its last packet");
    assert!((ageing..ageing + record.round_trip).contains(&wait));
}

#[test]
fn lost_counts_are_made_up_for() {
    let settled = |seed| {
        let mut setup = endless(16, Time::us(1000));
        let mut loss = Loss::new(Links::ALL, 0.2);
        loss.kinds = vec![Kind::Count];
        (setup.faults, setup.seed) = (vec![Fault::Loss(loss)], seed);
        Record::of(setup).settles(Time(0)..Time(u64::MAX), 0..16, 16)
    };
    let slowest = (0..10).map(settled).max().unwrap();
    assert!((Time::us(30)..Time::us(500)).contains(&slowest), "{slowest}");
}

#[test]
fn a_lost_packet_of_a_short_message_does_not_slow_the_others() {
    for (recovery, packet) in
        [Recovery::SelectiveRepeat, Recovery::GoBackN].into_iter().flat_map(|it| [(it, 0), (it, 3)])
    {
        let mut setup = endless(2, Time::us(500));
        (setup.flows[1].size, setup.recovery) = (Bytes(8000), recovery);
        setup.faults.push(Fault::Chosen(ChosenLoss::new(1, Victim::Data, packet)));
        let outcome = run(setup);
        assert!(outcome.flows[1].finish.is_some() && outcome.flows[0].acked > Bytes(5_500_000), "{outcome:?}");
    }
}

#[test]
fn senders_that_come_and_go_among_hundreds_of_qps_leave_the_link_to_data() {
    let mut setup = endless(32, Time::us(2000));
    let long = setup.flows.clone();
    (setup.flows, setup.seed) = (long[..16].repeat(32), 1);
    for (n, flow) in (0..1500).zip(long[16..].iter().cycle()) {
        let mut short = *flow;
        (short.size, short.start) = (Bytes(1000), Time::ns(1300 * n + n * n % 1100));
        setup.flows.push(short);
    }
    let outcome = run(setup);
    let (counts, packets) = (outcome.counters.counts_sent, Time::us(2000).0 / PACKET.0);
    let acked: u64 = outcome.flows.iter().map(|flow| flow.acked.0).sum();
    assert!(counts < 2 * packets && acked > 1024 * packets * 95 / 100, "{counts} counts and {acked} bytes");
}

#[test]
fn a_message_whose_path_has_no_fork_gets_no_tokens() {
    let mut setup = incast(2, 3000);
    setup.deflection.enabled = Some(true);
    assert!(!Plan::new(setup).unwrap().deflects());
}

#[test]
fn counts_and_tokens_survive_the_trip_through_bytes() {
    let mut setup = incast(2, 3000);
    setup.flows.push(new_flow(NodeId(1), NodeId(2), Bytes(300_000)));
    setup.topology = Topology::leaf_spine(3, 1, 2, LINK, LINK).unwrap();
    setup.flows.iter_mut().for_each(|flow| flow.control = named("dart"));
    let (plan, seen) = (Plan::new(setup).unwrap(), Cell::new([0; 2]));
    let observe = |_, packet: &Packet| {
        let bytes = plan.frame(packet).to_vec();
        assert!(plan.parse(&bytes) == Ok(*packet) && weir_model::frame::icrc_is_valid(&bytes));
        seen.update(|[counts, tokens]| [counts + u8::from(packet.kind() == Kind::Count), tokens + packet.tokens()]);
    };
    Fabric::new(&plan).observe(observe).run();
    assert!(seen.get()[0] >= 2 && seen.get()[1] == 6 * 4, "{seen:?}");
}
