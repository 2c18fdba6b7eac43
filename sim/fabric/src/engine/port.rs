//! The sending side of a port: its lanes, whose turn it is, and obeying PFC.

use std::collections::VecDeque;

use weir_model::frame::{PRIORITIES, Pfc};
use weir_model::units::{Bytes, Rate, Time};

use super::wires::Transmitter;
use crate::Packet;
use crate::packet::{CONTROL_LANE, Pause};

/// A packet that waits, and in a switch the port that it came by.
#[derive(Clone, Copy)]
pub(super) struct Queued {
    pub packet: Packet,
    pub ingress: u16,
}

#[derive(Default)]
pub(super) struct Lane {
    pub packets: VecDeque<Queued>,
    pub bytes: Bytes,
}

/// The fields are laid out in this order, so that a packet that does not wait touches one cache line.
#[repr(C, align(64))]
pub(super) struct Port {
    pub link: Transmitter,
    pub rate: Rate,
    /// A bit for each lane that is not empty.
    pub waiting: u16,
    /// A bit for each lane that the peer has paused.
    pub paused: u16,
    last_served: u8,
    /// The bytes in all lanes.
    pub queued: Bytes,
    pub lanes: [Lane; PRIORITIES + 1],
    paused_until: [Time; PRIORITIES],
    /// The time that it was paused before the last PFC frame, and when that came.
    pause_time: Time,
    last_pfc: Time,
}

impl Port {
    pub fn new(link: Transmitter, rate: Rate) -> Self {
        Self {
            link,
            rate,
            waiting: 0,
            paused: 0,
            last_served: 0,
            queued: Bytes(0),
            lanes: Default::default(),
            paused_until: Default::default(),
            pause_time: Time(0),
            last_pfc: Time(0),
        }
    }

    /// Returns the bytes now in the packet's lane.
    #[inline(always)]
    pub fn push(&mut self, packet: Packet, ingress: u16) -> Bytes {
        let lane = &mut self.lanes[usize::from(packet.lane)];
        lane.packets.push_back(Queued { packet, ingress });
        lane.bytes += Bytes(packet.len.into());
        self.queued += Bytes(packet.len.into());
        self.waiting |= 1 << packet.lane;
        lane.bytes
    }

    /// The lanes that wait and may go.
    #[inline]
    pub fn sendable(&self) -> u16 {
        self.waiting & !self.paused
    }

    /// Takes a packet of the control lane, or else of the next sendable priority in turn, of which there must be one.
    /// Also returns the bytes left in its lane.
    #[inline(always)]
    pub fn pop(&mut self) -> (Queued, Bytes) {
        let sendable = self.sendable();
        let next = self.last_served + 1;
        let in_turn = (next + (sendable as u8).rotate_right(next.into()).trailing_zeros() as u8) % 8;
        let is_control = sendable >> CONTROL_LANE != 0;
        let index = std::hint::select_unpredictable(is_control, CONTROL_LANE, in_turn);
        self.last_served = std::hint::select_unpredictable(is_control, self.last_served, in_turn);
        let lane = &mut self.lanes[usize::from(index)];
        let queued = lane.packets.pop_front().expect("a sendable lane has a packet");
        lane.bytes -= Bytes(queued.packet.len.into());
        self.queued -= Bytes(queued.packet.len.into());
        self.waiting ^= u16::from(lane.packets.is_empty()) << index;
        (queued, lane.bytes)
    }

    /// Takes a PFC frame, and returns when its pauses run out. A new time replaces the running one, so a resume is a
    /// pause of no time.
    pub fn obey(&mut self, now: Time, pause: Pause) -> Option<Time> {
        (self.pause_time, self.last_pfc) = (self.pause_time(now), now);
        let end = now + Pfc::duration(pause.quanta, self.rate);
        for priority in (0..PRIORITIES).filter(|priority| pause.named >> priority & 1 != 0) {
            self.paused_until[priority] = if pause.paused >> priority & 1 != 0 { end } else { now };
        }
        self.end_pauses(now);
        (pause.paused != 0).then_some(end)
    }

    pub fn end_pauses(&mut self, now: Time) {
        self.paused = self.paused_until.iter().rfold(0, |paused, &end| paused << 1 | u16::from(end > now));
    }

    /// How long it has had any priority paused.
    pub fn pause_time(&self, now: Time) -> Time {
        let end = self.paused_until.into_iter().fold(self.last_pfc, Time::max);
        self.pause_time + (end.min(now).max(self.last_pfc) - self.last_pfc)
    }
}
