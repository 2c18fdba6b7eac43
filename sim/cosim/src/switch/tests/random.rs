//! Seeded random traffic, in which only the checker and the counters judge.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use weir_bench::Stimulus;
use weir_model::frame::Vlan;

use super::*;

/// Mixed rates, groups and lossy and lossless classes, with so little buffer that every rule comes into play.
fn crowded(ports: usize, classes: u8, random: &mut Pcg64) -> Settings {
    let mut settings = star(ports, 4000 * ports as u64);
    for port in &mut settings.ports {
        port.rate = Rate::gbps([100, 100, 40, 25][random.random_range(0..4)]);
        port.allowance.shift = random.random_range(1..4);
        port.allowance.headroom = Bytes(random.random_range(0..3000));
        port.ecn = Ecn::new(Bytes(random.random_range(0..500)), Bytes(random.random_range(500..5000)), 0.6).unwrap();
    }
    settings.buffer = Bytes(5000 * ports as u64);
    settings.routes.extend([Route::None, Route::over(&(0..ports as u16).collect::<Vec<_>>()), Route::over(&[1, 0])]);
    settings.classes = std::array::from_fn(|priority| priority as u8 % classes + 1);
    (settings.pfc_priorities, settings.pause_refresh, settings.ecmp_seed) = (0b0100_1010, 40, random.random());
    settings
}

fn any_frame(from: usize, lids: usize, random: &mut Pcg64) -> Vec<u8> {
    if random.random_ratio(1, 20) {
        let quanta = [(); 8].map(|()| random.random_range(0..3) * random.random_range(0..50));
        return Frame::Pfc(Pfc { enable: random.random(), quanta, ..Pfc::default() }).to_vec();
    }
    let longest = if random.random_ratio(1, 100) { 4300 } else { [70, 200, 200, 1100][random.random_range(0..4)] };
    let mut roce =
        roce(from, random.random_range(0..=lids), random.random_range(0..8), random.random_range(60..longest));
    roce.ecn = weir_model::frame::Ecn::from_bits(random.random());
    roce.path.source_port = random.random();
    roce.path.vlan = random.random_bool(0.3).then(|| Vlan::from_bits(random.random()));
    let mut frame = Frame::Roce(roce).to_vec();
    frame.resize(frame.len() + random.random_range(0..4), 0);
    random.fill(&mut frame[50..]);
    match random.random_range(0..30) {
        0 => frame.truncate(random.random_range(0..frame.len())),
        1 | 2 => frame[random.random_range(12..40)] = random.random(),
        _ => {}
    }
    frame
}

fn soak(ports: usize, classes: u8, cycles: u64, backend: Backend, seed: u64) -> Rig {
    let random = &mut Pcg64::seed_from_u64(seed);
    let settings = crowded(ports, classes, random);
    let capacity = Capacity::default().with_ports(ports).and_then(|sized| sized.with_classes(classes.into())).unwrap();
    let mut rig = Rig::sized(&capacity.with_class_words(1900).unwrap(), &settings, backend);
    for cycle in 0..cycles {
        let busy = cycle % 1500 < 1100;
        for port in 0..ports {
            if busy && rig.node.macs[port].backlog() < 2 {
                rig.node.receive(port, &any_frame(port, settings.routes.len(), random), random.random_ratio(1, 40));
            }
        }
        rig.run(1);
    }
    while rig.sent.last().is_some_and(|sent| sent.start + 700 > rig.now()) {
        rig.run(100);
    }
    let counters = rig.counters();
    let sum = |of: fn(&PortCounters) -> u32| counters.iter().map(of).sum::<u32>();
    assert!(sum(|port| port.tx_ecn_marked) * sum(|port| port.tx_pause_ctrl_phy) * sum(|port| port.rx_discards_phy) > 0);
    rig
}

#[test]
fn random_traffic_keeps_in_lockstep() {
    soak(3, 2, 2500, Backend::Native, 1);
}

#[test]
#[ignore = "needs Verilator"]
fn random_traffic_keeps_in_lockstep_at_any_size() {
    for (ports, classes, cycles) in [(2, 7, 100_000), (4, 2, 100_000), (9, 1, 20_000)] {
        (0..4).for_each(|seed| _ = soak(ports, classes, cycles, Backend::Verilator, seed));
    }
}

#[test]
#[ignore = "needs Verilator"]
fn every_block_is_the_same_on_both_back_ends_under_random_traffic() {
    let both = soak(3, 2, 4000, Backend::Both, 2);
    assert_eq!(both.trace.text(), soak(3, 2, 4000, Backend::Native, 2).trace.text());
}

#[test]
#[ignore = "needs Verilator"]
fn every_block_is_the_same_on_both_back_ends_under_random_pins() {
    let capacity = Capacity::default().with_ports(3).and_then(|sized| sized.with_class_words(1900)).unwrap();
    Stimulus::new(3).compare(&design(capacity).unwrap(), 2000).unwrap();
}
