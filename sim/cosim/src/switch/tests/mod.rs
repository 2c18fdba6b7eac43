//! The switch under the checker.

mod deflection;
mod faults;
mod flow_control;
mod forwarding;
mod hosts;
mod notices;
mod random;
mod skipping;
mod soaking;
mod storage;
mod throughput;

use std::net::Ipv6Addr;
use std::sync::{Arc, Mutex};

use weir_bench::Backend;
use weir_model::frame::{Bth, Frame, Lid, Mac, Opcode, Path, Pfc, Roce, len};
use weir_model::nic::Tick;
use weir_model::switch::encc::Scale;
use weir_model::switch::{Allowance, Ecn, Port, Random, Route};
use weir_model::units::{Rate, Time};

use super::*;

const DATA: u8 = 3;
const CONTROL: u8 = 6;

/// A switch with LID n behind port n, whose pool has `pool` bytes. It does not mark.
fn star(ports: usize, pool: u64) -> Settings {
    let mut allowance = Allowance::for_link(Rate::gbps(100), Time::ns(200));
    (allowance.reserve, allowance.resume_offset) = (Bytes(1000), Bytes(1000));
    let port = |index| Port::new(Rate::gbps(100), allowance, Ecn::OFF, Random::new(1, index));
    let buffer = Bytes(pool + ports as u64 * allowance.set_aside().0);
    Settings::new((0..ports).map(port).collect(), (0..ports as u16).map(Route::Port).collect(), buffer)
}

/// Turns ENCC on for these priorities, with a round trip of so many half microseconds.
fn with_notices(mut settings: Settings, priorities: u8, step: u64) -> Settings {
    (settings.notice_priorities, settings.encc_round_trip) = (priorities, Tick(8 * step));
    for port in &mut settings.ports {
        port.scale = Scale::new(port.rate, settings.encc_round_trip, Bytes(1082));
    }
    settings
}

/// The headers of a frame whose length is `bytes` rounded up to 2 more than a multiple of 4.
fn roce(from: usize, to: usize, priority: u8, bytes: usize) -> Roce {
    let path = Path::between(Lid(from as u16), Lid(to as u16), priority << 3);
    let bth = Bth { opcode: Opcode::WRITE_MIDDLE, ..Bth::default() };
    Roce { payload_len: bytes.saturating_sub(len::ROCE_OVERHEAD) as u16, ..Roce::new(path, bth) }
}

/// A frame of exactly `bytes`, at least 60.
fn frame(from: usize, to: usize, priority: u8, bytes: usize) -> Vec<u8> {
    let mut frame = Frame::Roce(roce(from, to, priority, bytes - 3)).to_vec();
    frame.resize(bytes, 0x5a);
    frame
}

/// The same hosts over IPv6.
fn over_ipv6(mut roce: Roce) -> Roce {
    for ip in [&mut roce.path.source_ip, &mut roce.path.dest_ip] {
        *ip = Ipv6Addr::new(0xfd00, 0x1122, 0x3344, 0x5566, 0x7788, 0x99aa, 0xbbcc, Lid::of(*ip).0).into();
    }
    roce
}

/// A broadcast that asks for the address of the host `to`.
fn arp_request(from: usize, to: usize) -> Vec<u8> {
    let [from, to] = [from, to].map(|lid| Lid(lid as u16));
    let header = [8, 6, 0, 1, 8, 0, 6, 4, 0, 1];
    let (mac, addresses) = (from.mac().0, [from, to].map(|lid| lid.ip().octets()));
    [&[0xff; 6], &mac[..], &header, &mac, &addresses[0], &[0; 6], &addresses[1], &[0; 18]].concat()
}

fn global_pause(quanta: u16) -> Vec<u8> {
    let mut frame = vec![0; len::MIN_FRAME];
    Pfc::new(Mac::default(), 0, quanta).emit_global(&mut frame);
    frame
}

fn pause(priority: u8, quanta: u16) -> Vec<u8> {
    Frame::Pfc(Pfc::new(Mac::default(), priority, quanta)).to_vec()
}

/// A frame that left.
struct Sent {
    port: usize,
    start: u64,
    bytes: Vec<u8>,
}

impl Sent {
    fn roce(&self) -> Option<Roce> {
        Roce::parse(&self.bytes).ok()
    }

    fn pfc(&self) -> Option<Pfc> {
        if let Ok(Frame::Pfc(pfc)) = Frame::parse(&self.bytes) { Some(pfc) } else { None }
    }
}

/// Each size is exported and compiled once for all tests.
fn shared(capacity: Capacity) -> Arc<Design> {
    static DESIGNS: Mutex<Vec<(Capacity, Arc<Design>)>> = Mutex::new(Vec::new());
    let mut designs = DESIGNS.lock().unwrap();
    if designs.iter().all(|(size, _)| *size != capacity) {
        designs.push((capacity, Arc::new(design(capacity).unwrap())));
    }
    designs.iter().find(|(size, _)| *size == capacity).unwrap().1.clone()
}

/// A node, and all that it has done.
struct Rig {
    node: SwitchNode,
    trace: Trace,
    sent: Vec<Sent>,
    drops: Vec<Fate>,
}

impl Rig {
    fn new(settings: &Settings) -> Self {
        Self::sized(&settings.capacity().unwrap(), settings)
    }

    fn sized(capacity: &Capacity, settings: &Settings) -> Self {
        Self::on(&[Backend::Compiled], capacity, settings)
    }

    fn on(backends: &[Backend], capacity: &Capacity, settings: &Settings) -> Self {
        let bench = shared(*capacity).side_by_side(backends).unwrap();
        let node = SwitchNode::new("s0", bench, capacity, settings).unwrap();
        Self { node, trace: Trace::default(), sent: Vec::new(), drops: Vec::new() }
    }

    fn now(&self) -> u64 {
        self.node.cycle().0
    }

    fn give(&mut self, port: usize, frame: &[u8], copies: usize) {
        (0..copies).for_each(|_| self.node.receive(port, frame, false));
    }

    fn give_roce(&mut self, port: usize, roce: Roce) {
        self.give(port, &Frame::Roce(roce).to_vec(), 1);
    }

    fn try_run(&mut self, cycles: u64) -> Result<(), Error> {
        (0..cycles).try_for_each(|_| {
            self.node.step(&mut self.trace, |event| match event {
                Event::Sent { port, frame, start } => {
                    self.sent.push(Sent { port, start: start.0, bytes: frame.into() })
                }
                Event::Dropped { fate, .. } => self.drops.push(fate),
                Event::Noticed { .. } | Event::Deflected { .. } => {}
            })
        })
    }

    #[track_caller]
    fn run(&mut self, cycles: u64) {
        if let Err(error) = self.try_run(cycles) {
            panic!("{error}");
        }
    }

    /// The hardware's counters once it is empty, which must account for every frame.
    #[track_caller]
    fn counters(&mut self) -> Vec<PortCounters> {
        let counters = self.node.counters(&mut self.trace, |event| panic!("still busy: {event:?}")).unwrap();
        let sum = |of: fn(&PortCounters) -> u64| counters.iter().map(of).sum::<u64>();
        let came = sum(|port| (port.rx_packets_phy - port.rx_pause_ctrl_phy).into());
        let left = sum(|port| (port.tx_packets_phy - port.tx_pause_ctrl_phy - port.tx_notices).into());
        assert_eq!(came, left + sum(PortCounters::drops));
        assert_eq!(sum(|port| port.tx_packets_phy.into()), self.sent.len() as u64);
        counters
    }

    /// The cycles and the rest of the trace's lines that start with `words`.
    fn lines(&self, words: &str) -> Vec<(u64, &str)> {
        let lines = self.trace.text().lines().filter_map(|line| line.split_once(" s0 "));
        lines.filter_map(|(cycle, line)| Some((cycle.parse().unwrap(), line.strip_prefix(words)?))).collect()
    }

    /// The priority of each RoCE frame that left.
    fn priorities(&self) -> Vec<u8> {
        self.sent.iter().filter_map(Sent::roce).map(|roce| roce.path.priority()).collect()
    }
}
