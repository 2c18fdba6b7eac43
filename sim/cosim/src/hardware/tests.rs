mod deflection;
#[path = "../../../fabric/tests/fabric/fixtures.rs"]
mod fixtures;
mod inline;
mod reroute;
mod slices;

use rand::{Rng, SeedableRng};
use weir_algorithms::{Dcqcn, Encc};
use weir_fabric::{Control, Ending, Flow, Inline, Kind, Marking, Setup, Verb};
use weir_model::inline::{Buffer, Memory};
use weir_model::nic::DcqcnSettings;
use weir_model::switch::Ecn;
use weir_model::units::{Bytes, Psn, Rate, Time};
use weir_routing::{Link, Topology};

use self::fixtures::{named, new_flow, setup_of};
use super::node::blame;
use super::*;
use crate::Backend;
use crate::nic::NicSetup;

/// Replaces DCQCN's parameters.
fn tune(setup: &mut Setup, mut dcqcn: Dcqcn, change: impl FnOnce(&mut DcqcnSettings)) {
    change(&mut dcqcn.reaction);
    setup.add_algorithm("dcqcn", dcqcn);
}

/// Four hosts on a switch that marks whatever has to wait. Each flow is (from, to, bytes).
fn star(flows: &[(u32, u32, u64)], hardware: &[u32]) -> Setup {
    let mut setup = setup_of(Topology::star(4, Link::new(Rate::gbps(100), Time::ns(100))).unwrap());
    setup.flows = flows.iter().map(|&(from, to, size)| new_flow(NodeId(from), NodeId(to), Bytes(size))).collect();
    setup.switch.marking = Marking::All(Ecn::new(Bytes(0), Bytes(1), 1.0).unwrap());
    setup.external = hardware.iter().copied().map(NodeId).collect();
    setup
}

/// The same behind in-line cores of the smallest buffer, less what needs grants.
fn in_line(mut setup: Setup, obey_hold: bool) -> Setup {
    let inline = setup.inline.insert(Inline::default());
    (inline.buffer, inline.obey_hold) = (Buffer::new(32 << 10, Memory::Block).unwrap(), obey_hold);
    setup.fetch_latency = Time(0)..=Time(0);
    setup
}

/// Runs a small incast on a hardware receiver, whose registers and checker are both given a wrong setting.
fn misconfigured(plant: fn(&mut NicSetup)) -> (Outcome, String, String) {
    let plan = Plan::new(star(&[(1, 0, 4000), (2, 0, 4000)], &[0])).unwrap();
    let (mut hardware, mut trace) =
        (HardwareConfig::new(&plan, Backend::Compiled).unwrap().build().unwrap(), Vec::new());
    let Core::Nic(setup) = &mut hardware.parts[0].1 else { panic!("host 0 has a NIC") };
    plant(setup);
    let (outcome, report) = hardware.run(Fabric::new(&plan), &mut trace).unwrap();
    (outcome, report.mismatch.unwrap().to_string(), String::from_utf8(trace).unwrap())
}

#[test]
fn a_frame_that_the_fabric_would_alter_stops_the_run_and_ends_the_trace() {
    let (outcome, said, trace) = misconfigured(|setup| setup.qps.iter_mut().for_each(|qp| qp.qp_peer_mac_high = 0x600));
    let cycle = trace.lines().last().and_then(|line| line.strip_suffix(" nic0 send cnp")).unwrap();
    let fault = "port 0, byte 0 of the sent frame: expected 2, but the hardware gave 6";
    assert_eq!((outcome.ending, said), (Ending::Aborted, format!("mismatch at cycle {cycle}, nic0, {fault}")));
}

#[test]
fn frames_that_a_nic_disowns_are_found_in_its_counters_at_the_end() {
    let (outcome, said, _) = misconfigured(|setup| setup.port.ip_address += 9);
    assert!(outcome.ending == Ending::Completed && said.contains("nic0, the counts of damaged and foreign"), "{said}");
}

#[test]
fn a_breach_of_axi_is_a_mismatch_of_its_node() {
    let breach = weir_bench::Error::Protocol { cycle: 7, interface: "m_axis_tx".into(), fault: "tvalid fell".into() };
    let Error::Mismatch(mismatch) = blame("nic3", breach.into()) else { panic!("it should fail the run") };
    assert!(mismatch.to_string().starts_with("mismatch at cycle 7, nic3, m_axis_tx: "));
}

fn complete(setup: Setup, backend: Backend) -> (Outcome, LockstepReport) {
    let plan = Plan::new(setup).unwrap();
    let hardware = HardwareConfig::new(&plan, backend).unwrap().build().unwrap();
    let (outcome, report) = hardware.run(Fabric::new(&plan), &mut std::io::sink()).unwrap();
    assert_eq!((&report.mismatch, outcome.ending), (&None, Ending::Completed), "seed {}", plan.setup().seed);
    (outcome, report)
}

#[test]
fn no_cycle_is_spent_waiting_for_a_late_first_flow() {
    let mut setup = star(&[(1, 0, 100)], &[1]);
    setup.flows[0].start = Time::us(2_000_000);
    let (outcome, report) = complete(setup, Backend::Compiled);
    assert!(report.cycles < Cycles(5000) && outcome.end - Time::us(2_000_000) < Time::us(1), "{report:?}");
}

#[test]
fn an_incast_under_encc_takes_as_long_on_hardware_nics_as_in_the_model() {
    let [model, hardware] = [&[][..], &[0, 1, 2, 3]].map(|nics| {
        let mut setup = star(&[(1, 0, 500_000), (2, 0, 500_000), (3, 0, 500_000)], nics);
        setup.flows.iter_mut().for_each(|flow| flow.control = named("encc"));
        let mut encc = Encc::default();
        encc.round_trip = Some(Time::us(3));
        setup.add_algorithm("encc", encc);
        let (outcome, _) = complete(setup, Backend::Compiled);
        assert!(outcome.counters.notices_sent > 20, "{:?}", outcome.counters);
        outcome.flows.iter().map(|flow| flow.finish.unwrap().0 as f64).sum::<f64>()
    });
    assert!((hardware / model - 1.0).abs() < 0.03, "{hardware} and {model}");
}

#[test]
fn a_paused_priority_holds_up_no_ack() {
    // Host 1 is paused for long stretches behind a slow crowd at host 0, and meanwhile acknowledges each packet of host 2.
    let mut flows = vec![(2, 1, 40_000), (3, 0, 2_000_000)];
    flows.extend([(1, 0, 500_000); 4]);
    let finish = |flows: &[_]| {
        let mut setup = star(flows, &[1]);
        setup.flows.iter_mut().for_each(|flow| flow.control = Control::None);
        (setup.flows[0].window, setup.flows[0].start, setup.switch.buffer) = (Bytes(1), Time::us(20), Bytes(200_000));
        setup.fetch_latency = Time::us(1)..=Time::us(1);
        let (outcome, _) = complete(setup, Backend::Compiled);
        (outcome.flows[0].finish.unwrap(), outcome.counters.pause_frames)
    };
    let ((alone, _), (crowded, pauses)) = (finish(&flows[..1]), finish(&flows));
    // Each of its 40 ACKs may wait for the data frames that the intake and the MAC have already begun.
    assert!(pauses > 10 && crowded < alone + Time::ns(40 * 150), "{alone}, then {crowded} with {pauses} pauses");
}

#[test]
fn an_ack_leaves_a_hardware_nic_after_the_responses_before_it() {
    let mut setup = star(&[(1, 0, 32_000), (0, 1, 100)], &[0, 1]);
    (setup.flows[0].verb, setup.flows[0].qp, setup.flows[1].qp) = (Verb::Read, Some(0), Some(0));
    let (plan, mut replies) = (Plan::new(setup).unwrap(), Vec::new());
    let fabric = Fabric::new(&plan).observe(|_, packet| {
        if packet.kind() == Kind::Ack || packet.kind() == Kind::Data && packet.frame_len() > 256 {
            replies.push(packet.psn().value());
        }
    });
    let hardware = HardwareConfig::new(&plan, Backend::Compiled).unwrap().build().unwrap();
    assert_eq!(hardware.run(fabric, &mut std::io::sink()).unwrap().1.mismatch, None);
    assert_eq!(replies, (0..=32).collect::<Vec<_>>());
}

#[test]
fn a_hardware_switch_pauses_only_the_priorities_that_have_pfc() {
    let mut setup = star(&[(1, 0, 300_000), (2, 0, 300_000)], &[4]);
    setup.flows.iter_mut().for_each(|flow| flow.control = Control::None);
    (setup.flows[1].priority, setup.switch.lossy_priorities) = (0, 1);
    (setup.switch.buffer, setup.timeout) = (Bytes(200_000), Some(Time::us(30)));
    let (outcome, _) = complete(setup, Backend::Compiled);
    let resent = [0, 1].map(|flow| outcome.flows[flow].retransmissions > 0);
    assert!(outcome.counters.pause_frames > 0 && resent == [false, true], "{outcome:?}");
}

#[test]
fn a_qp_that_fails_with_grants_outstanding_is_reset_and_its_neighbour_goes_on() {
    let mut setup = star(&[(1, 0, 1_000_000), (1, 2, 100_000)], &[1]);
    // The first flow's ACKs would come too late, and the second starts as it fails.
    let far = setup.topology.add(weir_routing::NodeKind::Host).unwrap();
    setup.topology.connect(far, NodeId(4), Link::new(Rate::gbps(100), Time::us(100))).unwrap();
    (setup.flows[0].to, setup.flows[1].start) = (far, Time::us(20));
    (setup.timeout, setup.retries, setup.fetch_latency) = (Some(Time::us(10)), Some(1), Time::us(1)..=Time::us(1));
    let plan = Plan::new(setup).unwrap();
    let hardware = HardwareConfig::new(&plan, Backend::Compiled).unwrap().build().unwrap();
    let (outcome, report) = hardware.run(Fabric::new(&plan), &mut std::io::sink()).unwrap();
    assert_eq!((report.mismatch, outcome.ending), (None, Ending::Failed));
    assert!(outcome.flows[0].failure.is_some() && outcome.flows[1].finish < Some(Time::us(40)), "{outcome:?}");
    assert!(outcome.flows[1].finish.is_some());
}

/// Random traffic on random hardware nodes.
fn random_setup(seed: u64) -> Setup {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let hardware: Vec<_> = (0..4).filter(|_| random.random_bool(0.7)).collect();
    let mut setup = star(&[], &hardware);
    for _ in 0..random.random_range(1..30) {
        let (from, step) = (random.random_range(0..4), random.random_range(1..4));
        let size = random.random_range(0..40_000) >> random.random_range(0..8);
        let mut flow = new_flow(NodeId(from), NodeId((from + step) % 4), Bytes(size));
        (flow.start, flow.priority) = (Time::ns(random.random_range(0..5000)), random.random_range(2..5));
        flow.control = [Control::None, named("dcqcn"), named("encc"), named("dart"), Control::Fixed(Rate::gbps(7))]
            [random.random_range(0..5)];
        flow.window = Bytes(random.random_range(0..2) * random.random_range(1..20_000));
        flow.qp = Some(setup.flows.len() as u32);
        let (poster, peer) = (flow.from, flow.to);
        for _ in 0..random.random_range(1..4) {
            flow.verb = [Verb::Write, Verb::Send, Verb::Read][random.random_range(0..3)];
            (flow.from, flow.to) = if flow.verb == Verb::Read { (peer, poster) } else { (poster, peer) };
            setup.flows.push(flow);
            flow.size = Bytes(flow.size.0 / 3);
        }
    }
    (setup.retries, setup.ack_every) = (None, random.random_range(1..4));
    let variant = if random.random() { Dcqcn::paper() } else { Dcqcn::default() };
    tune(&mut setup, variant, |it| (it.rpg_time_reset, it.rpg_min_rate) = (5, 5000));
    setup.notification.min_time_between_cnps = 1;
    (setup.seed, setup.mtu, setup.timeout) = (seed, 1 << random.random_range(7..=12), Some(Time::us(30)));
    (setup.switch.pfc, setup.switch.buffer) = (random.random(), Bytes(200_000));
    setup.fetch_latency = Time(0)..=Time::us(random.random_range(0..3));
    setup.initial_psn = Psn::new(0xff_fffc);
    setup
}

#[test]
fn random_traffic_on_random_hardware_nodes_completes_without_a_mismatch() {
    for seed in 0..40 {
        complete(random_setup(seed), Backend::Compiled);
    }
}
