//! The hooks of added algorithms, and what the two baselines do with them.

use std::sync::{Arc, Mutex};

use weir_algorithms::{Hpcc, Timely};
use weir_fabric::algorithm::{
    Ack, Algorithm, Delivery, Hop, NicPort, Path, Received, ReceiverAgent, ReceiverSite, Sent, Throttle,
};
use weir_fabric::{Framing, Verb};
use weir_model::frame::Count;
use weir_model::nic::PacedRate;

use super::*;

fn under(mut setup: Setup, algorithm: impl Algorithm) -> Setup {
    let control = setup.add_algorithm("added", algorithm);
    setup.flows.iter_mut().for_each(|flow| flow.control = control);
    setup
}

/// Writes down the way of each packet, and halves its rate once, by a timer.
#[derive(Clone, Debug, Default)]
struct Tracer(Arc<Mutex<Vec<String>>>);

impl Algorithm for Tracer {
    type Sender = ();
    type Receiver = u32;
    type Port = u32;
    type Feedback = String;

    fn header(&self, _: Framing) -> u16 {
        12
    }

    fn start(&self, path: &Path, throttle: &mut Throttle) {
        self.0.lock().unwrap().push(format!("round trip {}, window {}", path.round_trip.0, path.window.0));
        throttle.timer = Some(Time::ns(10));
    }

    fn on_timer(&self, _: &mut (), _: Time, throttle: &mut Throttle) {
        throttle.rate = Rate::gbps(50);
    }

    fn on_send(&self, _: &mut (), sent: &Sent, feedback: &mut String, _: &mut Throttle) {
        *feedback += &format!("sent {}", sent.now.0);
    }

    fn on_forward(&self, count: &mut u32, hop: &Hop, feedback: &mut String) {
        *count += 1;
        *feedback += &format!(", forwarded {count} at {} after {}", hop.now.0, hop.sent.0);
    }

    fn on_receive(&self, count: &mut u32, delivery: &Delivery, feedback: &mut String) {
        *count += 1;
        *feedback += &format!(", received {count} at {}", delivery.now.0);
    }

    fn on_ack(&self, _: &mut (), ack: &Ack, feedback: &String, _: &mut Throttle) {
        self.0.lock().unwrap().push(format!("{feedback}, acked {} of {} at {}", ack.acked, ack.sent, ack.now.0));
    }
}

#[test]
fn feedback_goes_from_the_sender_by_each_switch_to_the_receiver_and_back() {
    let (tracer, mut setup) = (Tracer::default(), incast(1, 2 * 940));
    // With its header a packet is 1000 bytes and takes 80 ns; an ACK takes 4 ns.
    (setup.framing, setup.mtu) = (Framing::Ns3, 940);
    complete(under(setup, tracer.clone()));
    let expected = [
        "round trip 4150000, window 51875",
        "sent 0, forwarded 1 at 1080000 after 0, received 1 at 2160000, acked 1 of 2 at 4168000",
        "sent 160000, forwarded 2 at 1240000 after 1000, received 2 at 2320000, acked 2 of 2 at 4328000",
    ];
    assert_eq!(*tracer.0.lock().unwrap(), expected);
}

#[test]
fn hpcc_holds_its_bottleneck_at_eta_with_next_to_no_queue() {
    let plan = Plan::new(under(incast(4, 5_000_000), Hpcc::default())).unwrap();
    let (mut acked, mut longest) = (Vec::new(), Bytes(0));
    let sampler = |view: &weir_fabric::View| {
        acked.push((0..4).map(|flow| view.flow(flow).acked.0).sum::<u64>());
        longest = longest.max(view.queue(NodeId(5), 0, 3).unwrap());
    };
    Fabric::new(&plan).sample((200..=1200).map(Time::us), sampler).run();
    let utilisation = (acked[1000] - acked[0]) as f64 * (1024.0 + 82.0 + 42.0) / 1024.0 / 12_500_000.0;
    assert!((0.93..0.97).contains(&utilisation) && longest < Bytes(6000), "{utilisation}, {longest}");
}

#[test]
fn timely_leaves_a_short_round_trip_alone_and_cuts_at_a_long_one() {
    assert_eq!(complete(under(incast(1, 5_000_000), Timely::default())).flows[0].lowest_rate, LINK.rate);
    let outcome = complete(under(incast(4, 20_000_000), Timely::default()));
    // Uncontrolled, the queue would grow until PFC held it at over 10 MB.
    assert!(outcome.peak.unwrap().bytes < Bytes(4_000_000) && outcome.counters.pause_frames == 0, "{outcome:?}");
    assert!(outcome.flows.iter().all(|flow| flow.lowest_rate < Rate::gbps(25) && flow.cnps == 0));
}

#[test]
fn what_an_added_algorithm_cannot_do_is_refused_by_name() {
    let refusal = |change: fn(&mut Setup)| {
        let mut setup = under(incast(1, 1000), Hpcc::default());
        change(&mut setup);
        Plan::new(setup).unwrap_err().to_string()
    };
    assert!(refusal(|setup| setup.flows[0].verb = Verb::Read).contains("added steers by ACKs"));
    assert!(refusal(|setup| setup.external = vec![NodeId(2)]).contains("added exists only in the model"));
    let mut hpcc = Hpcc::default();
    hpcc.eta = f64::NAN;
    assert!(Plan::new(under(incast(1, 1000), hpcc)).unwrap_err().to_string().starts_with("added: eta must"));
}

#[test]
fn hpcc_sees_a_bottleneck_beyond_the_fifth_switch() {
    let mut topology = Topology::unconnected(2, 8).unwrap();
    let chain = [0, 2, 3, 4, 5, 6, 7, 8, 9].map(NodeId);
    chain.windows(2).for_each(|pair| topology.connect(pair[0], pair[1], LINK).unwrap());
    topology.connect(NodeId(9), NodeId(1), Link::new(Rate::gbps(25), Time::us(1))).unwrap();
    let mut setup = setup_of(topology);
    setup.flows.push(new_flow(NodeId(0), NodeId(1), Bytes(3_000_000)));
    setup.flows[0].window = Bytes(250_000);
    assert!(complete(under(setup, Hpcc::default())).flows[0].lowest_rate < Rate::gbps(25));
}

/// Obeys the counts of its receivers. A careless one sends them for every QP, and for some that do not exist.
#[derive(Clone, Debug)]
struct Halving {
    is_careless: bool,
}

struct Halver(Rate);

impl ReceiverAgent for Halver {
    fn on_frame(&mut self, frame: &Received, port: &mut NicPort) {
        if let Some(data) = frame.data.filter(|data| data.is_own && data.is_marked) {
            port.counts.push((data.qp, Count::new(2, PacedRate::of(Rate(self.0.0 / 2)))));
            port.counters.add("halvings", 1);
        }
    }
}

struct Careless;

impl ReceiverAgent for Careless {
    fn on_frame(&mut self, _: &Received, port: &mut NicPort) {
        port.counts.extend((0..5).map(|qp| (qp, Count::new(2, PacedRate::mbps(1000)))));
    }
}

impl Algorithm for Halving {
    type Sender = ();
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    fn receiver_agent(&self, site: &ReceiverSite) -> Option<Box<dyn ReceiverAgent>> {
        let agent: Box<dyn ReceiverAgent> =
            if self.is_careless { Box::new(Careless) } else { Box::new(Halver(site.line_rate)) };
        (site.node == NodeId(0)).then_some(agent)
    }

    fn start(&self, _: &Path, _: &mut Throttle) {}

    fn on_count(&self, _: &mut (), count: Count, throttle: &mut Throttle) {
        throttle.rate = count.share.rate();
    }
}

#[test]
fn a_receivers_counts_reach_its_own_senders_alone() {
    let beside = |other: Control, is_careless| {
        let mut setup = under(incast(2, 200_000), Halving { is_careless });
        setup.flows[1].control = other;
        mark_above(&mut setup, 10_000);
        complete(setup)
    };
    let Outcome { flows, counters, .. } = beside(Control::None, false);
    assert_eq!([flows[0].lowest_rate, flows[1].lowest_rate], [Rate::gbps(50), LINK.rate]);
    assert_eq!([counters.algorithms.get("halvings"), counters.counts_sent], [flows[0].marks; 2]);
    let flows = beside(named("dart"), true).flows;
    assert!(flows[0].lowest_rate == Rate::gbps(1) && flows[1].lowest_rate > Rate::gbps(10), "{flows:?}");
}
