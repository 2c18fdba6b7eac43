//! The sending side of a port: its lanes, whose turn it is, and obeying PFC.

use std::hint::select_unpredictable;

use weir_model::frame::{PRIORITIES, Pfc};
use weir_model::units::{Bytes, Rate, Time};
use weir_setup::CONTROL_LANE;

use super::NEVER;
use super::arrival::Arrival;
use super::fifo::Fifo;
use super::wires::Transmitter;
use crate::packet::Pause;

#[derive(Default)]
pub(super) struct Lane {
    pub packets: Fifo,
    pub bytes: Bytes,
}

impl Lane {
    /// Takes so many packets, of so many bytes.
    #[inline(always)]
    pub(super) fn take(&mut self, (count, bytes): (usize, Bytes)) {
        self.packets.take(count);
        self.packets.trim();
        self.bytes -= bytes;
    }
}

/// The fields are laid out in this order, so that a packet that does not wait touches few cache lines.
#[repr(C)]
pub(super) struct Port {
    pub link: Transmitter,
    pub rate: Rate,
    /// The most packets that it can start in a slice.
    pub burst: usize,
    /// A bit for each lane that is not empty.
    pub waiting: u16,
    /// A bit for each lane that the peer has paused.
    pub paused: u16,
    last_served: u8,
    pub lanes: [Lane; PRIORITIES + 1],
    paused_until: [Time; PRIORITIES],
    /// The time that it was paused before the last PFC frame, and when that came.
    pause_time: Time,
    last_pfc: Time,
}

impl Port {
    pub(super) fn new(link: Transmitter, rate: Rate, burst: usize) -> Self {
        Self {
            link,
            rate,
            burst,
            waiting: 0,
            paused: 0,
            last_served: 0,
            lanes: Default::default(),
            paused_until: Default::default(),
            pause_time: Time(0),
            last_pfc: Time(0),
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, arrival: &Arrival) {
        let lane = &mut self.lanes[usize::from(arrival.packet.lane)];
        lane.bytes += Bytes(arrival.packet.len.into());
        lane.packets.push(*arrival);
        self.waiting |= 1 << arrival.packet.lane;
    }

    /// Takes the `chosen` packets out of the priorities' lanes.
    pub(super) fn extract(&mut self, mut chosen: impl FnMut(&Arrival) -> bool) -> Vec<Arrival> {
        let mut taken = Vec::new();
        for (index, Lane { packets, bytes }) in self.lanes[..PRIORITIES].iter_mut().enumerate() {
            packets.retain_before(NEVER, |queued| {
                let is_chosen = chosen(queued);
                if is_chosen {
                    *bytes -= Bytes(queued.packet.len.into());
                    taken.push(*queued);
                }
                !is_chosen
            });
            self.waiting &= !(u16::from(packets.is_empty()) << index);
        }
        taken
    }

    /// The lanes that wait and may go.
    #[inline]
    pub(super) fn sendable(&self) -> u16 {
        self.waiting & !self.paused
    }

    /// Takes a packet of the control lane, or else of the next sendable priority in turn, of which there must be one.
    /// Also returns the bytes left in its lane.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> (Arrival, Bytes) {
        let sendable = self.sendable();
        let next = self.last_served + 1;
        let in_turn = (next + (sendable as u8).rotate_right(next.into()).trailing_zeros() as u8) % 8;
        let index = select_unpredictable(sendable >> CONTROL_LANE != 0, CONTROL_LANE, in_turn);
        self.note_turn(index);
        let lane = &mut self.lanes[usize::from(index)];
        let queued = lane.packets.waiting()[0];
        lane.take((1, Bytes(queued.packet.len.into())));
        self.waiting ^= u16::from(lane.packets.is_empty()) << index;
        (queued, lane.bytes)
    }

    /// A lane has sent a packet.
    #[inline]
    pub(super) fn note_turn(&mut self, lane: u8) {
        self.last_served = select_unpredictable(lane == CONTROL_LANE, self.last_served, lane);
    }

    /// Takes a PFC frame, and returns when its pauses run out. A new time replaces the running one, so a resume is a
    /// pause of no time.
    pub(super) fn obey(&mut self, now: Time, pause: Pause) -> Option<Time> {
        (self.pause_time, self.last_pfc) = (self.pause_time(now), now);
        let end = now + Pfc::duration(pause.quanta, self.rate);
        for priority in (0..PRIORITIES).filter(|priority| pause.named >> priority & 1 != 0) {
            self.paused_until[priority] = if pause.paused >> priority & 1 != 0 { end } else { now };
        }
        self.end_pauses(now);
        (pause.paused != 0).then_some(end)
    }

    pub(super) fn end_pauses(&mut self, now: Time) {
        self.paused = self.paused_until.iter().rfold(0, |paused, &end| paused << 1 | u16::from(end > now));
    }

    /// How long it has had any priority paused.
    pub(super) fn pause_time(&self, now: Time) -> Time {
        let end = self.paused_until.into_iter().fold(self.last_pfc, Time::max);
        self.pause_time + (end.min(now).max(self.last_pfc) - self.last_pfc)
    }
}
