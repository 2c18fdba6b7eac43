//! Links, and the packets on them.

use std::ops::Range;

use weir_model::units::{Bytes, Time};
use weir_routing::Port;

use super::NEVER;
use super::agenda::Agenda;
use super::arrival::{Arrival, Stamp};
use super::fifo::Fifo;
use super::sorter::Sorter;
use crate::{ControlBytes, Framing, Kind, Packet};

/// The sending side of a link.
#[derive(Clone, Copy)]
pub(super) struct Transmitter {
    /// When the packet last sent is wholly on the wire.
    pub free_at: Time,
    /// The bytes put on the wire so far.
    pub sent: u64,
    /// The link's delay and the peer's port. The delay is never 0, so that time passes between a cause and its effect.
    crossing: Stamp,
    /// In 2^-24 of `resolution`.
    byte_time: u64,
    /// The peer's port, numbered across the fabric, and the peer.
    pub wire: u32,
    pub peer: u32,
    resolution: u32,
    gap: u32,
}

impl Transmitter {
    pub(super) fn new(port: &Port, framing: Framing, wire: u32) -> Self {
        let (link, peer) = (port.link, port.peer.0);
        let byte_time =
            ((8_000_000_000_000 / u128::from(framing.resolution())) << 24).div_ceil(link.rate.0.into()) as u64;
        let (resolution, gap) = (framing.resolution() as u32, framing.gap() as u32);
        Self {
            free_at: Time(0),
            sent: 0,
            crossing: Stamp::new(link.delay.max(Time(1)), port.peer_port),
            byte_time,
            wire,
            peer,
            resolution,
            gap,
        }
    }

    /// From a frame's first bit leaving to its last arriving.
    pub(super) fn latency(mut self, len: u16) -> Time {
        self.occupy(Time(0), len).time()
    }

    /// How many frames of at least this length can start within `time`.
    pub(super) fn most_frames(mut self, len: u16, time: Time) -> usize {
        self.occupy(Time(0), len);
        time.0.checked_div(self.free_at.0).map_or(usize::MAX, |frames| frames as usize + 1)
    }

    /// Takes the wire for a frame from `start`, and returns when it will have arrived.
    #[inline(always)]
    pub(super) fn occupy(&mut self, start: Time, len: u16) -> Stamp {
        let bytes = u64::from(u32::from(len) + self.gap);
        self.free_at = start + Time(((bytes * self.byte_time) >> 24) * u64::from(self.resolution));
        self.sent += bytes;
        self.crossing.later(self.free_at)
    }

    /// Adds a packet that it sends to its wire's total, if that is a control packet.
    #[inline(always)]
    pub(super) fn tally(&self, totals: &mut [ControlBytes], packet: &Packet) {
        if matches!(packet.kind, Kind::Cnp | Kind::Notice | Kind::Count) {
            let ControlBytes { cnps, notices } = &mut totals[self.wire as usize];
            *if packet.kind == Kind::Cnp { cnps } else { notices } +=
                Bytes(u64::from(packet.len) + u64::from(self.gap));
        }
    }
}

pub(super) struct Wires {
    /// For each port of the fabric, what is on its way there.
    pub wires: Vec<Fifo>,
    pub agenda: Agenda,
    /// For each node, the PFC frames on their way to it.
    pub pfc_frames: Vec<u32>,
    /// For each wire.
    pub control: Vec<ControlBytes>,
    sorter: Sorter,
}

impl Wires {
    pub(super) fn new(agenda: Agenda, nodes: usize, ports: usize) -> Self {
        let wires = std::iter::repeat_with(Fifo::default).take(ports).collect();
        let control = vec![ControlBytes::default(); ports];
        Self { wires, agenda, pfc_frames: vec![0; nodes], control, sorter: Sorter::default() }
    }

    #[inline(always)]
    pub(super) fn of(&mut self, port: u32) -> &mut Fifo {
        &mut self.wires[port as usize]
    }

    /// Puts what reaches a node's `ports` before `end` into `batch`, in order, and returns when the next packet comes.
    pub(super) fn gather(&mut self, ports: Range<usize>, end: Time, batch: &mut Fifo) -> Time {
        let mut next = NEVER;
        for wire in &mut self.wires[ports] {
            let before = self.sorter.len();
            let due = wire.waiting().iter().take_while(|arrival| arrival.stamp.time() < end);
            due.for_each(|arrival| self.sorter.add(arrival, end));
            wire.take(self.sorter.len() - before);
            next = next.min(wire.waiting().first().map_or(NEVER, |arrival| arrival.stamp.time()));
        }
        batch.take(batch.len());
        self.sorter.empty_into(batch);
        next
    }

    /// Puts a packet on the wire from `start`, when the wire must be free.
    #[inline(always)]
    pub(super) fn transmit(&mut self, from: &mut Transmitter, start: Time, packet: Packet) {
        let stamp = from.occupy(start, packet.len);
        self.deliver(from, Arrival { stamp, packet });
    }

    #[inline(always)]
    pub(super) fn deliver(&mut self, from: &Transmitter, arrival: Arrival) {
        from.tally(&mut self.control, &arrival.packet);
        let wire = &mut self.wires[from.wire as usize];
        if wire.is_empty() {
            self.agenda.wake(from.peer as usize, arrival.stamp.time());
        }
        wire.push(arrival);
    }

    /// Must go with every PFC frame.
    pub(super) fn announce_pfc(&mut self, from: &Transmitter) {
        self.pfc_frames[from.peer as usize] += 1;
    }

    pub(super) fn packets(&self) -> impl Iterator<Item = &Packet> {
        self.wires.iter().flat_map(Fifo::waiting).map(|arrival| &arrival.packet)
    }
}
