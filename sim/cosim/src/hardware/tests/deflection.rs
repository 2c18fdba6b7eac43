//! Hardware switches that deflect, in a fabric.

use weir_model::switch::Capacity;

use super::*;
use crate::switch;

/// Hardware leaves of two hosts and two slower uplinks, with small buffers. A long flow all but fills one uplink of
/// each, and the other QPs carry streams of short messages.
fn crowded(seed: u64, messages: usize) -> Setup {
    let random = &mut rand_pcg::Pcg32::seed_from_u64(seed);
    let (edge, uplink) = (Link::new(Rate::gbps(100), Time::ns(50)), Link::new(Rate::gbps(40), Time::ns(50)));
    let mut setup = setup_of(Topology::leaf_spine(2, 2, 2, edge, uplink).unwrap());
    setup.external = [0, 2].map(|host| setup.topology.ports(NodeId(host))[0].peer).into();
    for label in 0..200 {
        let from = label % 4;
        let mut flow = new_flow(NodeId(from), NodeId(from ^ random.random_range(2..4)), Bytes(0));
        (flow.control, flow.qp, flow.priority) = (Control::None, Some(label), if label % 7 == 0 { 4 } else { 3 });
        for _ in 0..messages {
            flow.size = Bytes(random.random_range(0..600));
            flow.start += Time::ns(random.random_range(0..20_000));
            flow.verb = if random.random() { Verb::Write } else { Verb::Send };
            setup.flows.push(flow);
        }
    }
    for from in [0, 2] {
        let mut long = new_flow(NodeId(from), NodeId(from ^ 2), Bytes(32_000 * messages as u64));
        long.control = Control::Fixed(Rate::gbps(36));
        setup.flows.push(long);
    }
    (setup.seed, setup.mtu, setup.switch.buffer) = (seed, 256, Bytes(60_000));
    let deflection = &mut setup.deflection;
    (deflection.enabled, deflection.entries) = (Some(true), [8, 1, 2][seed as usize % 3]);
    (deflection.threshold, deflection.ageing) = (Some(Bytes(random.random_range(200..2000))), Time::us(20));
    setup
}

#[test]
fn a_table_or_an_ageing_time_beyond_the_hardware_is_refused_by_name() {
    let refusal = |change: fn(&mut Setup)| {
        let mut setup = crowded(0, 1);
        change(&mut setup);
        HardwareConfig::new(&Plan::new(setup).unwrap(), Backend::Compiled).err().map(|error| error.to_string())
    };
    assert_eq!(refusal(|_| {}), None);
    assert!(refusal(|setup| setup.deflection.entries = 9).unwrap().contains("deflection.entries is 9"));
    let slow = refusal(|setup| setup.deflection.ageing = Time::us(14_000_000));
    assert!(slow.unwrap().contains("deflection.ageing, in cycles, is 4511718750"));
}

#[test]
#[ignore = "is slow"]
fn ten_thousand_deflected_messages_arrive_in_order_under_pauses() {
    let capacity = Capacity::default();
    let design = switch::design(capacity).unwrap();
    let (mut messages, mut pauses, mut checks) = (0, 0, 0);
    for seed in 0..6 {
        let plan = Plan::new(crowded(seed, 40)).unwrap();
        let parts = plan.setup().external.iter().map(|&leaf| {
            let core = Core::Switch(capacity, switch::settings_of(&plan, leaf).unwrap());
            (leaf, core, design.bench(Backend::Compiled).unwrap())
        });
        let hardware = Hardware { plan: &plan, parts: parts.collect(), threads: 1, skips: true };
        let (Outcome { ending, counters, .. }, report) =
            hardware.run(Fabric::new(&plan), &mut std::io::sink()).unwrap();
        assert_eq!((report.mismatch, ending), (None, Ending::Completed), "seed {seed}");
        assert_eq!([counters.out_of_order, counters.retransmissions, counters.drops()], [0; 3], "seed {seed}");
        // Only the first leaf of a path has a choice, so no message counts twice.
        (messages, pauses) = (messages + counters.deflections, pauses + counters.pause_frames);
        checks += report.checks;
    }
    println!("{messages} deflected messages, {pauses} pauses and {checks} checks");
    assert!(messages >= 10_000 && pauses > 100);
}
