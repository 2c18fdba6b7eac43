//! All ports at once.

use std::ops::RangeInclusive;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

fn on_the_wire(bytes: usize) -> u64 {
    Cycles::covering(Rate::gbps(100).time_for(Bytes(bytes as u64))).0
}

/// Every port sends to the next at the line rate; the last frame must leave as promptly as the first.
fn keeps_the_line_rate(capacity: Capacity, lengths: impl IntoIterator<Item = usize>, frames: usize) {
    let ports = capacity.ports();
    let mut rig = Rig::sized(&capacity, &star(ports, 100_000));
    let mut left = 0;
    for bytes in lengths {
        let (start, wire) = (rig.now(), bytes + len::WIRE_OVERHEAD);
        (0..ports).for_each(|port| rig.give(port, &frame(port, (port + 1) % ports, DATA, bytes), frames));
        rig.run(on_the_wire(frames * wire) + bytes as u64 / 64 + 60);
        let sent = &rig.sent[left..];
        assert!(sent.len() == ports * frames && sent.iter().all(|sent| sent.bytes.len() == bytes), "{bytes} bytes");
        let latest = sent.iter().map(|sent| sent.start).max().unwrap();
        let delay = latest - (start + on_the_wire((frames - 1) * wire) + (bytes as u64 - 1) / 64);
        assert!(delay <= 45, "the last frame of {bytes} bytes took {delay} cycles");
        left = rig.sent.len();
        rig.sent.iter_mut().rev().take(ports * frames).for_each(|sent| sent.bytes = Vec::new());
        rig.trace.clear();
    }
    assert!(rig.counters().iter().all(|port| port.drops() == 0 && port.tx_pause_ctrl_phy == 0));
}

#[test]
fn the_shortest_frames_pass_at_100_gbps_on_every_port() {
    // 60 bytes are 64 with the FCS: 148.8 M frames a second. 65 need the most beats a second, and 129 the most cells.
    keeps_the_line_rate(Capacity::default(), [60, 65, 129], 30_000);
}

#[test]
fn frames_of_every_length_pass_at_100_gbps_on_every_port() {
    keeps_the_line_rate(Capacity::default(), 60..=260, 300);
    keeps_the_line_rate(Capacity::default(), (261..=1100).chain([4178]), 30);
}

/// The share of the line rate that the outputs carry, when each input's link is full of frames for random outputs. A
/// sender obeys a pause at once.
fn uniform_random(capacity: Capacity, lengths: RangeInclusive<usize>, cycles: u64) -> f64 {
    let (ports, mut random) = (capacity.ports(), Pcg64::seed_from_u64(1));
    let mut settings = star(ports, 0);
    for port in &mut settings.ports {
        (port.allowance.reserve, port.allowance.headroom) = (Bytes(40_000), Bytes(4 * *lengths.end() as u64 + 4000));
    }
    settings.max_frame = Bytes(*lengths.end() as u64);
    settings.dense_frame = Bytes(*lengths.start() as u64);
    settings.buffer = Bytes(ports as u64 * (settings.ports[0].allowance.set_aside().0 + 1000));
    settings.classes = [1; 8];
    let capacity = capacity.with_class_words(settings.capacity().unwrap().class_words(1)).unwrap();
    let mut rig = Rig::sized(&capacity, &settings);
    let (start, mut is_paused, mut carried) = (rig.now() + cycles / 4, vec![false; ports], 0);
    while rig.now() < start + cycles {
        for port in (0..ports).filter(|&port| !is_paused[port]) {
            if rig.node.macs[port].backlog() < 2 {
                let (to, bytes) = (random.random_range(0..ports), random.random_range(lengths.clone()));
                rig.give(port, &frame(port, to, DATA, bytes), 1);
            }
        }
        rig.run(1);
        rig.trace.clear();
        for sent in rig.sent.drain(..) {
            match sent.pfc() {
                Some(pfc) => is_paused[sent.port] = pfc.pauses().any(|(_, quanta)| quanta > 0),
                None if sent.start >= start => carried += sent.bytes.len() + len::WIRE_OVERHEAD,
                None => {}
            }
        }
    }
    assert_eq!(rig.drops, []);
    let share = on_the_wire(carried) as f64 / (ports as u64 * cycles) as f64;
    println!("{ports} ports, {lengths:?} bytes: {:.1}%", 100.0 * share);
    share
}

#[test]
fn uniform_random_traffic_fills_95_percent_of_every_link() {
    for lengths in [60..=60, 65..=65, 129..=129, 60..=1100, 1082..=1082, 4178..=4178] {
        let cycles = 20_000 + 30 * *lengths.end() as u64;
        assert!(uniform_random(Capacity::default(), lengths, cycles) >= 0.95);
    }
}

mod long {
    use super::*;

    fn sixteen() -> Capacity {
        Capacity::default().with_ports(16).unwrap()
    }

    #[test]
    #[ignore = "is long"]
    fn frames_of_every_length_pass_at_100_gbps_for_longer() {
        keeps_the_line_rate(Capacity::default(), (60..=1100).chain([4178]), 1000);
    }

    #[test]
    #[ignore = "is long"]
    fn sixteen_ports_keep_the_line_rate() {
        keeps_the_line_rate(sixteen(), [60, 65, 129, 1082, 4178], 1000);
        for lengths in [129..=129, 60..=1100, 1082..=1082] {
            assert!(uniform_random(sixteen(), lengths, 100_000) >= 0.95);
        }
        // One round of matching loses more among many ports, and the shortest frames leave no time to spare.
        for lengths in [60..=60, 65..=65, 4178..=4178] {
            assert!(uniform_random(sixteen(), lengths, 100_000) >= 0.8);
        }
    }
}
