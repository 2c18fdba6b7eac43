//! Seeded random traffic, in which only the checker and the counters can object.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_bench::Stimulus;
use weir_model::frame::Vlan;
use weir_model::switch::Pool;

use super::*;

/// Mixed rates, groups and lossy and lossless classes, with so little buffer that every rule comes into play.
fn crowded(ports: usize, classes: u8, random: &mut Pcg64) -> Settings {
    let mut settings = star(ports, 4000 * ports as u64);
    for port in &mut settings.ports {
        port.rate = Rate::gbps([100, 100, 40, 25][random.random_range(0..4)]);
        port.allowance.shift = random.random_range(1..4);
        port.allowance.headroom = Bytes(random.random_range(0..3000));
        port.ecn = Ecn::new(Bytes(random.random_range(0..500)), Bytes(random.random_range(500..5000)), 0.6).unwrap();
        (port.obeys_global_pause, port.sends_global_pause) = (random.random_ratio(3, 4), random.random_ratio(1, 5));
    }
    settings.buffer = Bytes(5000 * ports as u64);

    settings.routes.extend([Route::None, Route::over(&(0..ports as u16).collect::<Vec<_>>()), Route::over(&[1, 0])]);
    settings.classes = std::array::from_fn(|priority| priority as u8 % classes + 1);
    (0..20).for_each(|_| settings.dscp_map[random.random_range(0..64)] = random.random_range(0..8));
    (settings.pfc_priorities, settings.pause_refresh, settings.ecmp_seed) = (0b0100_1010, 40, random.random());
    settings
}

fn any_frame(from: usize, lids: usize, random: &mut Pcg64) -> Vec<u8> {
    if random.random_ratio(1, 20) {
        let quanta = [(); 8].map(|()| random.random_range(0..3) * random.random_range(0..50));
        return Frame::Pfc(Pfc { enable: random.random(), quanta, ..Pfc::default() }).to_vec();
    }
    match random.random_range(0..200) {
        0..3 => return global_pause(random.random_range(0..2) * random.random_range(0..50)),
        3..6 => return arp_request(from, random.random_range(0..=lids)),
        _ => {}
    }
    let longest = if random.random_ratio(1, 100) { 4300 } else { [70, 200, 200, 1100][random.random_range(0..4)] };
    let mut roce =
        roce(from, random.random_range(0..=lids), random.random_range(0..8), random.random_range(60..longest));
    roce.ecn = weir_model::frame::Ecn::from_bits(random.random());
    // Half the frames belong to a few flows, two to a slot.
    (roce.path.source_port, roce.bth.dest_qp) =
        if random.random() { random.random() } else { (0, random.random_range(0..2) << 10) };
    (roce.bth.opcode, roce.bth.tokens) = (Opcode(random.random_range(0..0x24)), random.random_range(0..8));
    if random.random_ratio(1, 10) {
        roce.bth.opcode = [Opcode::ACKNOWLEDGE, Opcode::CNP, Opcode::NOTICE][random.random_range(0..3)];
    }
    roce.path.vlan = random.random_bool(0.3).then(|| Vlan::from_bits(random.random()));
    roce.path.dscp |= random.random_range(0..8);
    if random.random_ratio(1, 3) {
        roce = over_ipv6(roce);
        if random.random_ratio(1, 10) {
            let (scope, lid) = (0xff02 + random.random_range(0..2), Lid::of(roce.path.dest_ip).0);
            roce.path.dest_ip = Ipv6Addr::new(scope, 0, 0, 0, 0, 1, 0xff00, lid).into();
        }
    }
    let payload = if roce.path.dest_ip.is_ipv6() { 74 } else { 54 };
    let mut frame = Frame::Roce(roce).to_vec();
    frame.resize(frame.len() + random.random_range(0..4), 0);
    random.fill(&mut frame[..12]);
    random.fill(&mut frame[payload..]);
    match random.random_range(0..30) {
        0 => frame.truncate(random.random_range(0..frame.len())),
        1 | 2 => frame[random.random_range(12..60)] = random.random(),
        _ => {}
    }
    frame
}

fn small(ports: usize, classes: usize) -> Capacity {
    Capacity::default().with_ports(ports).unwrap().with_classes(classes).unwrap().with_class_words(1900).unwrap()
}

/// A small `variant` says which features are on.
pub(super) fn random_settings(ports: usize, classes: u8, variant: u64, random: &mut Pcg64) -> Settings {
    let mut settings = crowded(ports, classes, random);
    if variant % 2 == 1 {
        // This pool is at times above, and at times below, the margin for sparing frames. Its thresholds are as low.
        settings.buffer += Pool::MARGIN;
        settings.ports.iter_mut().for_each(|port| port.allowance.shift += 3);
    }
    if variant > 0 {
        // So short a round trip makes for many notices, and for periods of several round trips.
        settings = with_notices(settings, 0b1101_1111, variant);
        settings.ports.iter_mut().for_each(|port| port.scale.crowd_shift = random.random_range(0..3));
        settings.encc_spacing = [67, 37, 7][variant as usize % 3];
        settings.clock_hertz = if variant == 3 { 200_000_000 } else { Cycles::HERTZ };
    }
    if variant != 2 {
        for port in &mut settings.ports {
            port.deflection_threshold = Some(Bytes(random.random_range(0..500)));
        }
        (settings.deflection_entries, settings.deflection_ageing) = (random.random_range(1..4), Time::ns(900));
    }
    settings
}

/// Keeps every input's link full. Call it in each cycle.
pub(super) fn top_up(node: &mut SwitchNode, settings: &Settings, random: &mut Pcg64) {
    for port in 0..settings.ports.len() {
        if node.macs[port].backlog() < 2 {
            node.receive(port, &any_frame(port, settings.routes.len(), random), random.random_ratio(1, 40));
        }
    }
}

fn run(ports: usize, classes: u8, cycles: u64, backends: &[Backend], seed: u64) -> Rig {
    let random = &mut Pcg64::seed_from_u64(seed);
    let settings = random_settings(ports, classes, seed, random);
    let mut rig = Rig::on(backends, &small(ports, classes.into()), &settings);
    for cycle in 0..cycles {
        if cycle % 1500 < 1100 {
            top_up(&mut rig.node, &settings, random);
        }
        // One output after another stalls, so that even a quiet switch fills up.
        rig.node.macs[(cycle / 1500) as usize % ports].is_stalled = (200..800).contains(&(cycle % 1500));
        rig.run(1);
    }
    rig.node.macs.iter_mut().for_each(|mac| mac.is_stalled = false);
    rig.run(100);
    while rig.sent.last().is_some_and(|sent| sent.start + 700 > rig.now()) {
        rig.run(100);
    }
    let counters = rig.counters();
    let seen = |of: fn(&PortCounters) -> u32| counters.iter().any(|port| of(port) > 0);
    assert!(
        seen(|port| port.tx_ecn_marked) && seen(|port| port.tx_pause_ctrl_phy) && seen(|port| port.rx_discards_phy),
        "{ports} ports, seed {seed}: {counters:?}"
    );
    assert_eq!(seen(|port| port.tx_notices), seed > 0);
    assert_eq!(seen(|port| port.rx_deflected_messages), seed != 2);
    rig
}

#[test]
fn random_traffic_keeps_in_lockstep_at_any_size() {
    for (ports, classes, cycles) in [(2, 7, 100_000), (3, 2, 2500), (4, 2, 100_000), (5, 1, 50_000)] {
        let seeds = if ports == 3 { 1..2 } else { 0..4 };
        let counters = seeds.flat_map(|seed| run(ports, classes, cycles, &[Backend::Compiled], seed).counters());
        let discards: u32 = counters.map(|port| port.tx_notice_discards).sum();
        assert!(discards > 0 || ports == 3, "{ports} ports");
    }
}

#[test]
fn every_block_is_the_same_in_rust_and_compiled_under_random_pins() {
    Stimulus::new(4).compare_on(&[Backend::Native, Backend::Compiled], &shared(small(3, 2)), 300).unwrap();
}

#[test]
#[ignore = "needs Verilator"]
fn every_block_is_the_same_on_all_back_ends_under_random_traffic() {
    let all = run(3, 2, 4000, &Backend::ALL, 1);
    assert_eq!(all.trace.text(), run(3, 2, 4000, &[Backend::Compiled], 1).trace.text());
}

#[test]
#[ignore = "needs Verilator"]
fn every_block_is_the_same_on_all_back_ends_under_random_pins() {
    Stimulus::new(3).compare_on(&Backend::ALL, &shared(small(3, 2)), 2000).unwrap();
}

mod long {
    use super::*;

    #[test]
    #[ignore = "is long, and needs Verilator"]
    fn every_block_is_the_same_on_all_back_ends_as_the_stores_wrap() {
        let settings = star(3, 20_000);
        let capacity = small(3, 2);
        let mut rig = Rig::on(&Backend::ALL, &capacity, &settings);
        let frames = capacity.store_words() / 17 + 5;
        rig.give(0, &frame(0, 1, DATA, 1058), frames);
        rig.give(2, &frame(2, 0, CONTROL, 60), capacity.cells() + 5);
        rig.run(28 * frames as u64 + 100);
        assert_eq!(rig.counters().iter().map(PortCounters::drops).sum::<u64>(), 0);
    }

    #[test]
    #[ignore = "is long"]
    fn random_traffic_keeps_in_lockstep_in_the_largest_core() {
        run(32, 1, 20_000, &[Backend::Compiled], 1);
    }
}
