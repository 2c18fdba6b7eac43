//! The packets on the links, and the order in which a node takes those that reach it.

use std::collections::VecDeque;
use std::ops::Range;

use weir_model::units::Time;
use weir_routing::Link;

use super::NEVER;
use super::agenda::Agenda;
use crate::{Framing, Packet};

/// A slice of time is never longer, so that a time within it fits a [`Batch`]'s keys.
pub(super) const LONGEST_SLICE: Time = Time(1 << 24);

/// The sending side of a link.
pub(super) struct Transmitter {
    /// When the packet last sent is wholly on the wire.
    pub free_at: Time,
    /// The bytes put on the wire so far.
    pub sent: u64,
    /// Never 0, so that time passes between any cause and its effect at another node.
    delay: Time,
    /// In 2^-24 of `resolution`.
    byte_time: u64,
    /// The peer's port, numbered across the fabric, and the peer.
    wire: u32,
    peer: u32,
    resolution: u16,
    gap: u16,
}

impl Transmitter {
    pub fn new(link: Link, framing: Framing, wire: u32, peer: u32) -> Self {
        let byte_time =
            ((8_000_000_000_000 / u128::from(framing.resolution())) << 24).div_ceil(link.rate.0.into()) as u64;
        let (resolution, gap) = (framing.resolution() as u16, framing.gap() as u16);
        Self { free_at: Time(0), sent: 0, delay: link.delay.max(Time(1)), byte_time, wire, peer, resolution, gap }
    }

    /// From a frame's first bit leaving to its last arriving.
    pub fn latency(&self, len: u16) -> Time {
        self.duration(len) + self.delay
    }

    #[inline]
    fn duration(&self, len: u16) -> Time {
        Time(((u64::from(len + self.gap) * self.byte_time) >> 24) * u64::from(self.resolution))
    }

    /// Takes the wire for a frame from `start`, and returns when it will have arrived.
    #[inline]
    pub fn occupy(&mut self, start: Time, len: u16) -> Time {
        self.free_at = start + self.duration(len);
        self.sent += u64::from(len + self.gap);
        self.free_at + self.delay
    }
}

/// For each port of the fabric, what is on its way there and when it arrives.
pub(super) struct Wires {
    wires: Vec<VecDeque<(Time, Packet)>>,
    pub agenda: Agenda,
}

impl Wires {
    pub fn new(nodes: usize, ports: usize) -> Self {
        Self { wires: vec![VecDeque::new(); ports], agenda: Agenda::new(nodes) }
    }

    /// Puts a packet on the wire from `start`, when the wire must be free.
    #[inline(always)]
    pub fn transmit(&mut self, from: &mut Transmitter, start: Time, packet: Packet) {
        let arrival = from.occupy(start, packet.len);
        self.deliver(from, arrival, packet);
    }

    #[inline(always)]
    pub fn deliver(&mut self, from: &Transmitter, arrival: Time, packet: Packet) {
        let wire = &mut self.wires[from.wire as usize];
        if wire.is_empty() {
            self.agenda.wake(from.peer as usize, arrival);
        }
        wire.push_back((arrival, packet));
    }

    /// Moves what reaches a node's `ports` within `slice` into `batch`, and returns when the next packet comes.
    pub fn gather(&mut self, ports: Range<usize>, slice: &Range<Time>, batch: &mut Batch) -> Time {
        let mut next = NEVER;
        batch.clear(slice.start);
        for (port, wire) in (0..).zip(&mut self.wires[ports.clone()]) {
            while let Some(&(time, packet)) = wire.front() {
                if time >= slice.end {
                    next = next.min(time);
                    break;
                }
                batch.push(time, port, packet);
                wire.pop_front();
            }
        }
        if ports.len() > 1 {
            batch.keys.sort_unstable();
        }
        next
    }

    pub fn packets(&self) -> impl Iterator<Item = &Packet> {
        self.wires.iter().flatten().map(|(_, packet)| packet)
    }
}

/// What reaches one node in one slice of time, by time and then by port.
#[derive(Default)]
pub(super) struct Batch {
    start: Time,
    packets: Vec<Packet>,
    /// From the top: 24 bits of time since the start, 30 of the place in `packets`, and 10 of the port.
    keys: Vec<u64>,
}

impl Batch {
    fn clear(&mut self, start: Time) {
        self.start = start;
        self.packets.clear();
        self.keys.clear();
    }

    #[inline]
    fn push(&mut self, time: Time, port: u64, packet: Packet) {
        self.keys.push((time - self.start).0 << 40 | (self.packets.len() as u64) << 10 | port);
        self.packets.push(packet);
    }

    /// The packets, in no order.
    pub fn packets(&self) -> &[Packet] {
        &self.packets
    }

    #[inline]
    pub fn arrivals(&self) -> impl Iterator<Item = (Time, u16, &Packet)> {
        let packet = |key: u64| &self.packets[(key >> 10) as usize % (1 << 30)];
        self.keys.iter().map(move |&key| (self.start + Time(key >> 40), key as u16 % (1 << 10), packet(key)))
    }
}

const _: () = assert!(weir_routing::Topology::MAX_PORTS <= 1 << 10);
