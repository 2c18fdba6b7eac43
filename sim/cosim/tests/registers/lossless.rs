//! A switch that has only its routes loses no frame of priority 3, however slowly the standard lets its peer stop.

use weir_bench::{AxiLite, Backend, Bench, FrameSource};
use weir_cosim::switch::{Fate, design};
use weir_model::frame::{Bth, Frame, Lid, Opcode, Path, Roce, len};
use weir_model::switch::{Capacity, Route, forwarding_writes};

const LONGEST: usize = 4224;
/// In cycles, from the choice of a PFC frame: its way out of the core, the longest frame ahead of it, a microsecond
/// in the MAC and the cable, and the peer's 394 quanta.
const STOPPING: u64 = 14 + 110 + 322 + 650;

/// The peer of port 0, which sends at 100 Gb/s. No other port's MAC takes a beat.
struct Peer {
    bench: Bench,
    frames: FrameSource,
    /// When the wire is free, in 1/1280 of a cycle. A byte takes 33 of those.
    free_at: u64,
    paused_at: Option<u64>,
    fates: Vec<u64>,
}

impl Peer {
    fn new(capacity: Capacity) -> Self {
        let mut bench = design(capacity).unwrap().bench(Backend::Compiled).unwrap();
        let mut bus = AxiLite::new(&bench, "s_axil").unwrap();
        let routes: Vec<_> = (0..capacity.ports() as u16).map(Route::Port).collect();
        for (address, value) in forwarding_writes(&routes, &capacity).unwrap() {
            bus.write(&mut bench, address, value).unwrap();
        }
        bench.set_bit(bench.port("m_axis_tx_0_tready").unwrap(), true);
        let frames = FrameSource::new(&bench, "s_axis_rx_0").unwrap();
        Self { free_at: bench.cycles() * 1280, bench, frames, paused_at: None, fates: Vec::new() }
    }

    fn send(&mut self, port: usize, priority: u8, bytes: usize) {
        let path = Path::between(Lid(0), Lid(port as u16), priority << 3);
        let roce = Roce { payload_len: 4, ..Roce::new(path, Bth { opcode: Opcode::WRITE_MIDDLE, ..Bth::default() }) };
        let mut frame = Frame::Roce(roce).to_vec();
        frame.resize(bytes, 0);
        self.frames.push(&frame);
        self.free_at += 33 * (bytes + len::WIRE_OVERHEAD) as u64;
        self.run_until(self.free_at / 1280);
    }

    fn run_until(&mut self, cycle: u64) {
        let [has_fate, fate, sends, pauses] = ["rx_valid", "rx_fate", "tx_valid", "tx_pause"]
            .map(|name| self.bench.port(&format!("commit_0_{name}")).unwrap());
        while self.bench.cycles() < cycle {
            self.frames.drive(&mut self.bench);
            self.bench.tick().unwrap();
            self.frames.sample(&self.bench);
            self.fates.extend(self.bench.get_bit(has_fate).then(|| self.bench.get(fate)));
            if self.bench.get_bit(sends) && self.bench.get_bit(pauses) {
                self.paused_at.get_or_insert(self.bench.cycles());
            }
        }
    }
}

/// Every other output begins a long frame and stalls. Then frames of `bytes` come until the peer must stop.
fn is_lossless(capacity: Capacity, priority: u8, bytes: usize) -> bool {
    let mut peer = Peer::new(capacity);
    (1..capacity.ports()).for_each(|port| peer.send(port, priority, LONGEST));
    while peer.paused_at.is_none_or(|paused_at| peer.bench.cycles() < paused_at + STOPPING) {
        assert!(peer.bench.cycles() < 5000, "no pause comes");
        peer.send(1, priority, bytes);
    }
    peer.send(1, priority, LONGEST);
    peer.run_until(peer.bench.cycles() + 20);
    peer.fates.len() > capacity.ports() && peer.fates.iter().all(|&fate| fate == Fate::Forwarded as u64)
}

/// The smallest switch that may be exported.
fn least(ports: usize, classes: usize) -> Capacity {
    let sizes = Capacity::default().with_ports(ports).unwrap().with_classes(classes).unwrap();
    sizes.with_class_words(sizes.lossless_words()).unwrap()
}

#[test]
fn the_default_switch_is_lossless_for_frames_of_any_length() {
    for bytes in [62, 129, 1082, 9216] {
        assert!(is_lossless(Capacity::default(), 3, bytes), "{bytes}");
    }
}

#[test]
fn so_are_the_smallest_of_other_sizes() {
    // Eight ports with one class have the least storage to spare, and that class is lossless for every priority.
    for (capacity, priority, bytes) in [(least(8, 1), 0, 129), (least(2, 5), 3, 129), (least(2, 1), 3, LONGEST)] {
        assert!(is_lossless(capacity, priority, bytes), "{capacity:?}");
    }
}

#[test]
fn one_that_is_refused_would_lose_frames() {
    let capacity = least(2, 2).with_store_words(2048).unwrap();
    assert!(!capacity.is_lossless_at_reset() && !is_lossless(capacity, 3, 129));
}
