//! Random loss, corruption and chosen losses.

use weir_fabric::{
    Boundary, ChosenLoss, Corruption, DropCause, External, Fault, Input, Kind, Links, Loss, Recovery, Verb, Victim,
};
use weir_model::units::Psn;

use super::*;

/// Host 1 sends to host 0 through switch 2, and never gives up.
fn pair(size: u64, faults: impl IntoIterator<Item = Fault>) -> Setup {
    let mut setup = incast(1, size);
    (setup.timeout, setup.retries, setup.initial_psn) = (Some(Time::us(20)), None, Psn::new(0xff_fffe));
    (setup.flows[0].control, setup.faults) = (Control::None, faults.into_iter().collect());
    setup
}

fn chosen(flow: usize, victim: Victim, packet: u64, times: u32) -> Fault {
    let mut chosen = ChosenLoss::new(flow, victim, packet);
    chosen.times = times;
    Fault::Chosen(chosen)
}

/// Completes a run, and also returns the packets that reached a host: each one's kind and place in its connection.
fn watch(setup: Setup) -> (Outcome, Vec<(Kind, i32)>) {
    let (first, plan, mut seen) = (setup.initial_psn, Plan::new(setup).unwrap(), Vec::new());
    let outcome = Fabric::new(&plan).observe(|_, packet| seen.push((packet.kind(), packet.psn().since(first)))).run();
    check_complete(&plan, &outcome);
    (outcome, seen)
}

fn count(seen: &[(Kind, i32)], kind: Kind) -> u64 {
    seen.iter().filter(|(other, _)| *other == kind).count() as u64
}

#[track_caller]
fn assert_binomial(lost: u64, arrived: u64, probability: f64) {
    let expected = (lost + arrived) as f64 * probability;
    let deviation = (expected * (1.0 - probability)).sqrt();
    assert!(expected > 100.0 && (lost as f64 - expected).abs() < 4.0 * deviation, "{lost} lost, not {expected}");
}

#[test]
fn each_direction_loses_its_own_share_of_the_packets() {
    for (seed, probability) in [(1, 0.002), (2, 0.01), (3, 0.1)] {
        let towards = |host, probability| Fault::Loss(Loss::new(Links::from_to(NodeId(2), NodeId(host)), probability));
        let mut setup = pair((1e5 / probability) as u64 + 20_000_000, [towards(0, probability), towards(1, 0.2)]);
        setup.seed = seed;
        let (outcome, seen) = watch(setup);
        assert_binomial(outcome.fault_losses[0], count(&seen, Kind::Data), probability);
        assert_binomial(outcome.fault_losses[1], count(&seen, Kind::Ack) + count(&seen, Kind::Nak), 0.2);
        assert_eq!(outcome.counters.dropped(DropCause::Lost), outcome.counters.drops());
    }
}

#[test]
fn loss_on_every_link_strikes_at_each_hop_and_follows_the_seed() {
    let run = |seed| {
        let mut setup = pair(10_000_000, [Fault::Loss(Loss::new(Links::ALL, 0.01))]);
        setup.seed = seed;
        complete(setup)
    };
    let outcome = run(1);
    assert_binomial(outcome.counters.drops(), outcome.counters.delivered, 1.0 - 0.99 * 0.99);
    assert!(outcome == run(1) && outcome != run(2));
}

#[test]
fn only_the_named_kinds_are_lost_and_pfc_frames_never() {
    let mut loss = Loss::new(Links::ALL, 1.0);
    loss.kinds = vec![Kind::Cnp];
    let mut setup = incast(4, 1_000_000);
    mark_above(&mut setup, 10_000);
    (setup.switch.buffer, setup.faults) = (Bytes(400_000), vec![Fault::Loss(loss)]);
    let (Outcome { counters, .. }, seen) = watch(setup);
    assert!(counters.cnps_sent > 0 && counters.pause_frames > 0);
    assert_eq!((counters.drops(), count(&seen, Kind::Cnp), counters.retransmissions), (counters.cnps_sent, 0, 0));
}

#[test]
fn a_frames_chance_of_corruption_follows_its_length() {
    // A full packet in the middle of a WRITE is 1086 bytes with its FCS, and an ACK 66.
    for (host, kinds, bytes, rate) in [(0, &[Kind::Data][..], 1086, 1e-6), (1, &[Kind::Ack, Kind::Nak], 66, 1e-4)] {
        let corruption = Corruption::new(Links::from_to(NodeId(2), NodeId(host)), rate);
        let (outcome, seen) = watch(pair(50_000_000, [Fault::Corruption(corruption)]));
        let arrived = kinds.iter().map(|&kind| count(&seen, kind)).sum();
        assert_binomial(outcome.counters.dropped(DropCause::Corrupted), arrived, 1.0 - (1.0 - rate).powi(8 * bytes));
    }
}

/// A switch that forwards every microsecond, and notes when each frame came and whether it was corrupted.
struct SlowSwitch(Time, Vec<(Time, bool)>);

impl External for SlowSwitch {
    type Error = ();

    fn next_step(&self) -> Time {
        self.0
    }

    fn step(&mut self, fabric: &mut Boundary) -> Result<(), ()> {
        while let Some((time, node, input)) = fabric.next_input() {
            self.1.push((time, matches!(input, Input::Corrupted { .. })));
            if let Input::Arrival { port, packet, .. } = input {
                fabric.transmit(node, 1 - port, time, packet);
            }
        }
        self.0 += Time::us(1);
        Ok(())
    }
}

#[test]
fn an_external_node_gets_corrupted_frames_in_order_among_the_others() {
    let mut setup = pair(500_000, [Fault::Corruption(Corruption::new(Links::from_to(NodeId(1), NodeId(2)), 5e-6))]);
    setup.external = vec![NodeId(2)];
    let (plan, mut switch) = (Plan::new(setup).unwrap(), SlowSwitch(Time(0), Vec::new()));
    let (outcome, _) = Fabric::new(&plan).run_with(&mut switch);
    check_complete(&plan, &outcome);
    let corrupted = switch.1.iter().filter(|(_, is_corrupted)| *is_corrupted).count() as u64;
    assert!(corrupted > 10 && switch.1.is_sorted_by_key(|(time, _)| *time));
    assert_eq!((outcome.counters.drops(), outcome.counters.dropped(DropCause::Corrupted)), (corrupted, corrupted));
}

#[test]
fn losing_each_packet_of_a_message_in_turn_or_its_ack_or_nak_still_completes_it() {
    let recoveries = |verb| [(verb, Recovery::GoBackN), (verb, Recovery::SelectiveRepeat)];
    for (verb, recovery) in [Verb::Write, Verb::Send, Verb::Read].into_iter().flat_map(recoveries) {
        for (packet, times) in (0..5).flat_map(|packet| [(packet, 1), (packet, 3)]) {
            let lose = |victim, times| chosen(0, victim, packet, times);
            let mut cases = vec![vec![lose(Victim::Data, times)]];
            match (verb, packet) {
                (Verb::Read, 0) => cases.push(vec![lose(Victim::Request, times)]),
                (Verb::Read, _) => cases.push(vec![lose(Victim::Data, 1), lose(Victim::Request, times)]),
                // No packet follows the last to draw a NAK, and only the last one's ACK is ever needed again.
                (_, 4) => cases.push(vec![lose(Victim::Ack, times)]),
                _ => cases.extend([vec![lose(Victim::Ack, 1)], vec![lose(Victim::Data, times), lose(Victim::Nak, 1)]]),
            }
            for faults in cases {
                let times = |fault: &Fault| if let Fault::Chosen(chosen) = fault { chosen.times.into() } else { 0 };
                let (expected, mut setup): (Vec<u64>, _) = (faults.iter().map(times).collect(), pair(4500, faults));
                (setup.flows[0].verb, setup.recovery) = (verb, recovery);
                let outcome = complete(setup);
                assert_eq!(outcome.fault_losses, expected, "{verb:?}, {recovery:?}, packet {packet}");
                assert_eq!(outcome.counters.dropped(DropCause::Chosen), expected.iter().sum::<u64>());
            }
        }
    }
}

#[test]
fn a_packet_is_numbered_within_its_flow_among_the_messages_of_a_qp() {
    let first_seen = |victim, kind| {
        let mut setup = pair(3000, [chosen(1, victim, 1, 1)]);
        setup.flows[0].qp = Some(0);
        setup.flows.push(setup.flows[0]);
        let seen = watch(setup).1.into_iter().filter(|(other, _)| *other == kind);
        seen.map(|(_, place)| place).take(5).collect::<Vec<_>>()
    };
    assert_eq!(first_seen(Victim::Data, Kind::Data), [0, 1, 2, 3, 5]);
    assert_eq!(first_seen(Victim::Ack, Kind::Ack), [0, 1, 2, 3, 5]);
}

#[test]
fn a_packet_is_told_from_an_earlier_one_with_its_sequence_number() {
    let packets = (1 << 24) + 10;
    let mut setup = pair(packets, [chosen(0, Victim::Data, packets - 1, 1)]);
    (setup.mtu, setup.ack_every) = (1, 100);
    let Counters { retransmissions, timeouts, naks_sent, .. } = complete(setup).counters;
    assert_eq!((retransmissions, timeouts, naks_sent), (1, 1, 0));
}

#[test]
fn chosen_cnps_are_those_of_one_qp_and_a_loss_that_cannot_happen_counts_nothing() {
    let mut setup = incast(2, 1_000_000);
    mark_above(&mut setup, 1000);
    setup.faults = vec![chosen(1, Victim::Cnp, 1, 2), chosen(0, Victim::Nak, 7, 1), chosen(0, Victim::Cnp, 1000, 1)];
    let Outcome { fault_losses, flows, counters, .. } = complete(setup);
    assert_eq!((fault_losses, flows[0].cnps + flows[1].cnps + 2), (vec![2, 0, 0], counters.cnps_sent));
}
