//! The switch's test vectors: frames between its ports, and then congestion at one of them.

use weir_bench::Backend;
use weir_model::frame::{Bth, Frame, Lid, Mac, Opcode, Path, Pfc, Roce, len};
use weir_model::nic::Tick;
use weir_model::switch::registers::PortCounters;
use weir_model::switch::{Allowance, CELL_WORDS, Capacity, Ecn, Port, Random, Route, Settings, WORD};
use weir_model::units::{Bytes, Rate};

use super::{Driver, Rng, TestVectors};
use crate::switch::{Event, SwitchNode, design};
use crate::{Error, Trace};

/// Each port that is used costs cycles to set up and to read, which are slow in a large switch.
const MOST_PORTS: usize = 8;
/// The most words of a class that the run fills.
const MOST_WORDS: usize = 192;
const DATA: u8 = 3;
/// It has the last class, and no PFC.
const LOSSY: u8 = 1;
const CONTROL: u8 = 6;
/// The port that is congested, and its host's LID.
const BUSY: usize = 1;

/// Records a switch of these sizes, on rust-hdl's simulator.
pub fn switch(capacity: Capacity) -> Result<TestVectors<Vec<PortCounters>>, Error> {
    let mut bench = design(capacity)?.bench(Backend::Native)?;
    bench.record();
    let settings = settings(&capacity);
    let node = SwitchNode::new("switch", bench, &capacity, &settings)?;
    let mut hosts = Hosts { node, settings, trace: Trace::default(), rng: Rng::new(), inside: 0, is_paused: false };
    hosts.exchange()?;
    hosts.congest()?;
    let counters = hosts.node.counters(&mut hosts.trace, |_| ())?;
    Ok(TestVectors { recording: hosts.node.into_bench().into_recording()?, counters })
}

/// LID n is behind port n, and the next LID behind every port but 0, as far as the table goes. The thresholds are low
/// enough for the smallest store.
fn settings(capacity: &Capacity) -> Settings {
    let (count, words) = (capacity.ports().min(MOST_PORTS), capacity.class_words(1).min(MOST_WORDS));
    let frame_words = (words / 48).max(2);
    let max_frame = Bytes((frame_words * WORD) as u64);
    // The shortest frame takes a cell. Half of what is left is for the threshold, and half for headroom.
    let cells = (words - frame_words.next_multiple_of(CELL_WORDS)) / CELL_WORDS;
    let threshold = (cells * len::MIN_FRAME / 2) as u64;
    let mut allowance = Allowance::for_link(Rate::gbps(100), Default::default());
    (allowance.reserve, allowance.headroom, allowance.shift) = (Bytes(0), Bytes(threshold), 0);
    allowance.resume_offset = Bytes(threshold / 2);

    let port = |index| {
        let rate = Rate::gbps(if index == BUSY { 40 } else { 100 });
        let ecn = Ecn::new(Bytes(threshold / 8), Bytes(threshold / 2), 0.5).expect("the curve rises");
        let mut port = Port::new(rate, allowance, ecn, Random::new(1, index));
        port.deflection_threshold = Some(Bytes(threshold / 2));
        port
    };
    let group = Route::over(&(1..count as u16).collect::<Vec<_>>());
    let routes = (0..count as u16).map(Route::Port).chain([group]).take(capacity.lids()).collect();
    let mut settings = Settings::new((0..count).map(port).collect(), routes, Bytes((count as u64 + 2) * threshold));
    (settings.max_frame, settings.mac) = (max_frame, Mac([2, 0x11, 0x22, 0x33, 0x44, 0x55]));
    settings.send_notices(1 << DATA, Tick(8));
    settings.classes[usize::from(LOSSY)] = capacity.classes() as u8;
    settings
}

struct Hosts {
    node: SwitchNode,
    settings: Settings,
    trace: Trace,
    rng: Rng,
    /// The frames, notices among them, that have yet to leave or to be dropped.
    inside: usize,
    /// The switch has paused port 0's host.
    is_paused: bool,
}

impl Driver for Hosts {
    fn step(&mut self) -> Result<(), Error> {
        self.node.step(&mut self.trace, |event| match event {
            Event::Sent { port, frame, .. } => match Frame::parse(frame) {
                Ok(Frame::Pfc(pfc)) if port == 0 => self.is_paused = pfc.pauses().any(|(_, quanta)| quanta > 0),
                Ok(Frame::Pfc(_)) => {}
                _ => self.inside -= 1,
            },
            Event::Dropped { .. } => self.inside -= 1,
            Event::Noticed { .. } => self.inside += 1,
            Event::Deflected { .. } => {}
        })
    }
}

impl Hosts {
    /// Each port sends in each kind of class. One frame is flagged, and one has no route.
    fn exchange(&mut self) -> Result<(), Error> {
        let lids = self.settings.routes.len();
        for port in 0..self.settings.ports.len() {
            for (turn, priority) in [DATA, LOSSY, CONTROL].into_iter().enumerate() {
                let roce = self.packet(port, (port + 1 + turn) % lids, priority);
                self.give(port, roce, false);
            }
        }
        for (lid, flagged) in [(BUSY, true), (lids, false)] {
            let roce = self.packet(0, lid, DATA);
            self.give(0, roce, flagged);
        }
        self.drain()
    }

    /// The busy port's host pauses it, and port 0 sends until it is paused in turn. Messages go round the long queue,
    /// which then leaves with marks.
    fn congest(&mut self) -> Result<(), Error> {
        self.pause(u16::MAX);
        for _ in 0..MOST_WORDS {
            if self.is_paused {
                break;
            }
            let roce = self.packet(0, BUSY, DATA);
            self.give(0, roce, false);
            // One frame at a time, so that the headroom suffices.
            let next = self.node.cycle().0 + self.settings.max_frame.0 / 32;
            self.until("the next frame's turn", |hosts| hosts.node.cycle().0 >= next)?;
        }
        let ports = self.settings.ports.len();
        if self.settings.routes.len() > ports {
            for dest_qp in 0..6 {
                let mut roce = Roce { payload_len: 4, ..self.packet(BUSY, ports, DATA) };
                for is_first in [true, false] {
                    roce.bth = Bth { opcode: Opcode::send(is_first, !is_first), dest_qp, tokens: 2, ..roce.bth };
                    self.give(BUSY, roce, false);
                }
            }
        }
        self.pause(0);
        self.drain()
    }

    fn packet(&mut self, from: usize, to: usize, priority: u8) -> Roce {
        let mut path = Path::between(Lid(from as u16), Lid(to as u16), priority << 3);
        path.source_port = self.rng.below(1 << 16) as u16;
        let payload_len = 4 + self.rng.below(self.settings.max_frame.0 as usize - len::ROCE_OVERHEAD - 8) as u16;
        Roce { payload_len, ..Roce::new(path, Bth { opcode: Opcode::WRITE_MIDDLE, ..Bth::default() }) }
    }

    fn give(&mut self, port: usize, roce: Roce, flagged: bool) {
        self.node.receive(port, &self.rng.filled(roce), flagged);
        self.inside += 1;
    }

    fn pause(&mut self, quanta: u16) {
        self.node.receive(BUSY, &Frame::Pfc(Pfc::new(Lid(BUSY as u16).mac(), DATA, quanta)).to_vec(), false);
    }

    fn drain(&mut self) -> Result<(), Error> {
        self.until("the switch's frames", |hosts| hosts.inside == 0 && !hosts.is_paused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(counters: &[PortCounters], of: fn(&PortCounters) -> u32) -> u32 {
        counters.iter().map(of).sum()
    }

    #[test]
    fn the_vectors_meet_marks_pauses_notices_and_detours() {
        let seen = switch(Capacity::default()).unwrap().counters;
        assert!(seen.iter().all(|port| port.tx_packets_phy > 0), "{seen:?}");
        assert!(seen[BUSY].tx_ecn_marked > 0 && seen[0].tx_pause_ctrl_phy >= 2 && seen[0].tx_notices > 0, "{seen:?}");
        assert!(total(&seen, |port| port.rx_deflected_packets) >= 2, "{seen:?}");
        assert_eq!(total(&seen, |port| port.drops() as u32), 2, "{seen:?}");
    }

    #[test]
    fn the_smallest_store_and_table_are_recorded_too() {
        let capacity = Capacity::default().with_ports(2).and_then(|sizes| sizes.with_classes(7)?.with_lids(2));
        let seen = switch(capacity.unwrap().with_store_words(512).unwrap()).unwrap().counters;
        assert!(seen[BUSY].tx_ecn_marked > 0 && seen[0].tx_pause_ctrl_phy >= 2, "{seen:?}");
    }

    #[test]
    fn the_settings_fit_every_size() {
        for ports in 2..=32 {
            for (classes, words) in (1..=7).flat_map(|classes| (9..=19).map(move |power| (classes, 1 << power))) {
                let capacity = Capacity::default().with_ports(ports).and_then(|sizes| sizes.with_classes(classes));
                let capacity = capacity.unwrap().with_store_words(words).unwrap();
                assert!(settings(&capacity).writes(&capacity).is_ok(), "{capacity:?}");
            }
        }
    }
}
