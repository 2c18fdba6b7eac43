//! The node interface, with simple external nodes that speak in wire bytes.

use weir_fabric::{Boundary, DropCause, External, Input, Kind, Packet, Verb};
use weir_model::frame::{CONTROL_DSCP, Frame, Lid, Path, Pfc, Roce};
use weir_model::nic::pacer::Ledger;
use weir_model::units::Psn;

use super::*;

const PERIOD: Time = Time::ns(10);

/// Switches that forward at once unless `drops` says otherwise, and NICs that grant without pacing.
struct Nodes<'a, D> {
    plan: &'a Plan,
    now: Time,
    steps: u64,
    drops: D,
    /// The ledger of QP 0 of hosts 0 and 1.
    ledgers: [Ledger; 2],
    /// Frames to send from a node's port at a time, the first at the end.
    script: Vec<(Time, NodeId, u16, Frame)>,
    /// When each data packet reached an external switch, and its priority.
    data: Vec<(Time, u8)>,
    fails_at: Option<Time>,
}

fn nodes<D: FnMut(&Packet) -> bool>(plan: &Plan, drops: D) -> Nodes<'_, D> {
    let ledgers = [Ledger::new(plan.setup().mtu, 0); 2];
    Nodes { plan, now: plan.first_start(), steps: 0, drops, ledgers, script: vec![], data: vec![], fails_at: None }
}

impl<D: FnMut(&Packet) -> bool> External for Nodes<'_, D> {
    type Error = Time;

    fn next_step(&self) -> Time {
        self.now
    }

    fn step(&mut self, fabric: &mut Boundary) -> Result<(), Time> {
        if self.fails_at == Some(fabric.now()) {
            return Err(fabric.now());
        }
        while let Some((_, node, port, frame)) = self.script.pop_if(|(time, ..)| *time <= self.now) {
            fabric.transmit(node, port, self.now, self.plan.parse(&frame.to_vec()).unwrap());
        }
        while let Some((time, node, input)) = fabric.next_input() {
            match input {
                Input::Arrival { packet, .. } if self.plan.switch(node).is_some() => {
                    if packet.kind() == Kind::Data {
                        self.data.push((time, packet.priority()));
                    }
                    if (self.drops)(&packet) {
                        fabric.note_drop(DropCause::Other);
                    } else {
                        let port = self.plan.table(node).route(self.plan.destination(&packet)).ports()[0];
                        fabric.transmit(node, port, time, self.plan.parse(&self.plan.frame(&packet).to_vec()).unwrap());
                    }
                }
                Input::Doorbell(doorbell) => self.ledgers[node.index()].ring(doorbell),
                Input::Report(report) => self.ledgers[node.index()].report(report),
                Input::Ready { packet, .. } => drop(fabric.transmit(node, 0, time, packet)),
                _ => {}
            }
            while let Some(grant) = self.ledgers.get_mut(node.index()).and_then(|ledger| ledger.grant(0)) {
                fabric.grant(node, grant);
            }
        }
        (self.now, self.steps) = (self.now + PERIOD, self.steps + 1);
        Ok(())
    }
}

/// Host 1 sends to host 0 through switch 2.
fn pair(size: u64, external: &[u32]) -> Setup {
    let mut setup = incast(1, size);
    setup.external = external.iter().copied().map(NodeId).collect();
    (setup.timeout, setup.initial_psn) = (Some(Time::us(20)), Psn::new(0xff_fffe));
    setup
}

fn finish<D: FnMut(&Packet) -> bool>(nodes: &mut Nodes<D>) -> Outcome {
    let (outcome, result) = Fabric::new(nodes.plan).run_with(nodes);
    assert_eq!(result, Ok(()));
    check_complete(nodes.plan, &outcome);
    outcome
}

#[test]
fn any_set_of_nodes_can_be_external_and_is_stepped_only_while_flows_run() {
    let (start, model) = (Time::us(2_000_000), complete(pair(20_000, &[])).end);
    for external in [&[0][..], &[1], &[2], &[0, 1], &[0, 1, 2]] {
        let mut setup = pair(20_000, external);
        setup.flows[0].start = start;
        let plan = Plan::new(setup).unwrap();
        let mut nodes = nodes(&plan, |_| false);
        assert_eq!(finish(&mut nodes).end, start + model, "{external:?}");
        assert_eq!(nodes.steps, model.0.div_ceil(PERIOD.0));
    }
}

#[test]
fn losing_any_one_or_two_packets_acks_or_naks_still_completes_the_message() {
    let mut naks_lost = 0;
    for (external, verb) in
        [&[2][..], &[0, 1, 2]].into_iter().flat_map(|nodes| [(nodes, Verb::Write), (nodes, Verb::Read)])
    {
        for (first, second) in (0..10).flat_map(|first| (first..20).map(move |second| (first, second))) {
            let mut setup = pair(4500, external);
            setup.flows[0].verb = verb;
            setup.fetch_latency = Time(0)..=Time::us(first % 2 * 3);
            let (plan, mut seen) = (Plan::new(setup).unwrap(), 0..);
            let mut nodes = nodes(&plan, |packet| {
                let lose = [first, second].contains(&seen.next().unwrap());
                naks_lost += u32::from(lose && packet.kind() == Kind::Nak);
                lose
            });
            let drops = finish(&mut nodes).counters.drops();
            // A WRITE is ten packets with its ACKs, and a READ six.
            assert!(drops > 0 || verb == Verb::Read && first >= 6);
            assert!(nodes.ledgers.iter().all(|ledger| ledger.backlog == 0));
        }
    }
    assert!(naks_lost > 0);
}

#[test]
fn a_pause_holds_exactly_its_priority_until_it_expires_is_renewed_or_is_lifted() {
    let pfc = |us, quanta| (Time::us(us), NodeId(2), 1, Frame::Pfc(Pfc::new(Lid(3).mac(), 3, quanta)));
    // 1000 quanta last 5.12 us.
    for (script, ns) in
        [(vec![pfc(2, 1000)], 5120), (vec![pfc(6, 1000), pfc(2, 1000)], 9120), (vec![pfc(5, 0), pfc(2, 1000)], 3000)]
    {
        let mut setup = pair(200_000, &[2]);
        setup.flows = vec![setup.flows[0]; 5];
        setup.flows[3].priority = 4;
        let plan = Plan::new(setup).unwrap();
        let mut nodes = Nodes { script, ..nodes(&plan, |_| false) };
        finish(&mut nodes);
        let longest_gap = |priority| {
            let times: Vec<_> = nodes.data.iter().filter(|data| data.1 == priority).map(|data| data.0).collect();
            times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
        };
        assert!((Time::ns(ns)..Time::ns(ns + 300)).contains(&longest_gap(3)), "{}", longest_gap(3));
        assert!(longest_gap(4) < Time::ns(500));
    }
}

#[test]
fn a_cnp_from_an_external_nic_slows_the_models_qp() {
    let plan = Plan::new(pair(200_000, &[0])).unwrap();
    let qp = plan.qps(NodeId(0)).next().unwrap();
    let cnp = Frame::Roce(Roce::cnp(Path::between(Lid(1), qp.peer, CONTROL_DSCP), qp.peer_qpn));
    let outcome = finish(&mut Nodes { script: vec![(Time::us(1), NodeId(0), 0, cnp)], ..nodes(&plan, |_| false) });
    assert_eq!((outcome.counters.cnps_sent, outcome.flows[0].cnps), (1, 1));
    assert!((Rate::gbps(50)..Rate::gbps(52)).contains(&outcome.flows[0].lowest_rate));
}

#[test]
fn an_error_stops_the_run_at_once() {
    let plan = Plan::new(pair(1_000_000, &[2])).unwrap();
    let mut nodes = Nodes { fails_at: Some(Time::us(3)), ..nodes(&plan, |_| false) };
    let (outcome, result) = Fabric::new(&plan).run_with(&mut nodes);
    assert_eq!((result, outcome.ending, nodes.steps), (Err(Time::us(3)), Ending::Aborted, 300));
}
