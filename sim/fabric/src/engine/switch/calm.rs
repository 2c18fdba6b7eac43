//! A switch whose outputs cannot affect each other. It routes all of a slice's packets, and then serves each output.

use std::hint::{black_box, select_unpredictable};

use weir_model::units::{Bytes, Time};

use super::routes::Routes;
use super::{NEVER, Outputs, Port, Shared};
use crate::algorithm::Passage;
use crate::engine::arrival::{Arrival, Stamp};
use crate::engine::fifo::Fifo;

use crate::engine::sorter::Sorter;
use crate::engine::wires::Transmitter;
use crate::packet::CONTROL_LANE;
use crate::{DropCause, Kind, Packet};

/// For each output, what has come for its data lane and for its control lane. All switches use the same, in turn.
pub(in crate::engine) type Routed = Vec<[Sorter; 2]>;

impl Outputs {
    /// Runs a slice in which all data is in `lane`. Returns when it next has something to do, and the data that it holds.
    pub(super) fn run_calmly(
        &mut self,
        routes: &mut Routes,
        shared: &mut Shared,
        lane: u8,
        end: Time,
    ) -> (Time, Bytes) {
        if shared.is_large {
            black_box(
                shared.wires.wires[self.first_port as usize..][..self.ports.len()]
                    .iter()
                    .fold(0, |sum, wire| sum ^ wire.fetch_head()),
            );
        }
        let (mut next, mut held) = (self.route(routes, shared, end), Bytes(0));
        if shared.is_large {
            self.fetch(shared, lane);
        }
        let Shared { wires, laws, passages, routed, .. } = shared;
        for (output, (port, [new_data, new_control])) in self.ports.iter_mut().zip(routed).enumerate() {
            if usize::from(port.waiting) | new_data.len() | new_control.len() == 0 {
                continue;
            }
            let [data, control] =
                port.lanes.get_disjoint_mut([lane, CONTROL_LANE].map(usize::from)).expect("data has a lane of its own");
            let (coming, present) = (data.packets.len(), data.bytes.0);
            data.bytes += new_data.empty_into(&mut data.packets);
            let has_control = usize::from(port.waiting >> CONTROL_LANE) | new_control.len() != 0;
            if has_control {
                control.bytes += new_control.empty_into(&mut control.packets);
            }
            let (wire, link) = (wires.of(port.link.wire), &mut port.link);
            let (was_idle, most) = (wire.is_empty(), (data.packets.len() + control.packets.len()).min(port.burst));
            let slots = wire.room(most);
            let mut lanes = (&mut data.packets, has_control.then_some(&mut control.packets));
            // Below these lengths, no one asks how long the queue is.
            let sent = if laws.hear_switches || data.bytes >= self.lowest_kmin.min(self.peak.bytes) {
                passages.resize(passages.len().max(most), Passage::default());
                let mut log = Passages { slots: passages, count: 0 };
                let sent = send(link, slots, &mut lanes, &mut log, end);
                let passages = &mut log.slots[..log.count];
                let longest = measure(passages, present, &data.packets.waiting()[coming..]);
                self.peak.note(output, longest);
                if longest > self.lowest_kmin {
                    for passage in passages.iter().filter(|passage| passage.queue > self.lowest_kmin.0) {
                        self.marking[output].apply(Bytes(passage.queue), &mut slots[passage.slot as usize].packet);
                    }
                }
                laws.on_forward(self.first_port as usize + output, port.rate, passages);
                sent
            } else {
                send(link, slots, &mut lanes, &mut (), end)
            };
            wire.add(sent[0].0 + sent[1].0);
            data.take(sent[0]);
            if has_control {
                control.take(sent[1]);
            }
            if was_idle && let Some(&Arrival { stamp, .. }) = wire.waiting().first() {
                wires.agenda.wake(link.peer as usize, stamp.time());
            }
            port.waiting = u16::from(data.bytes.0 > 0) << lane | u16::from(control.bytes.0 > 0) << CONTROL_LANE;
            next = next.min(select_unpredictable(port.waiting == 0, NEVER, link.free_at));
            held += data.bytes;
        }
        (next, held)
    }

    /// Asks for the memory of all busy outputs at once, one step of indirection at a time, so that the waits overlap.
    fn fetch<'a>(&'a self, shared: &'a Shared, lane: u8) {
        let busy = || {
            self.ports
                .iter()
                .zip(&shared.routed)
                .filter(|(_, [data, control])| data.len() | control.len() != 0)
                .map(|(port, _)| port)
        };
        let queues = |Port { lanes, link, .. }: &'a Port| {
            [
                &lanes[usize::from(lane)].packets,
                &lanes[usize::from(CONTROL_LANE)].packets,
                &shared.wires.wires[link.wire as usize],
            ]
        };
        black_box(busy().flat_map(queues).fold(0, |sum, queue| sum ^ queue.len()));
        black_box(busy().flat_map(queues).fold(0, |sum, queue| sum ^ queue.fetch_tail()));
    }

    /// Takes the slice's packets off the wires, and returns when the next one comes.
    #[inline(never)]
    fn route(&self, routes: &mut Routes, shared: &mut Shared, end: Time) -> Time {
        let Shared { wires, routed, records, laws, .. } = shared;
        let (mut next, too_late, routed) = (Stamp::LAST, Stamp::new(end, 0), routed.as_flattened_mut());
        for wire in &mut wires.wires[self.first_port as usize..][..self.ports.len()] {
            let mut arrivals = wire.waiting();
            while let [arrival, rest @ ..] = arrivals {
                if arrival.stamp >= too_late {
                    next = next.min(arrival.stamp);
                    break;
                }
                match routes.exit(&arrival.packet) {
                    Some(exit) => routed[exit].add(arrival, end),
                    None => records.drop(laws, &arrival.packet, DropCause::NoRoute),
                }
                arrivals = rest;
            }
            wire.take(wire.len() - arrivals.len());
        }
        if next == Stamp::LAST { NEVER } else { next.time() }
    }
}

#[inline(always)]
fn send(
    link: &mut Transmitter,
    slots: &mut [Arrival],
    lanes: &mut (&mut Fifo, Option<&mut Fifo>),
    log: &mut impl Log,
    end: Time,
) -> [(usize, Bytes); 2] {
    match lanes {
        (data, None) => [send_data(link, slots, data.waiting(), log, end), (0, Bytes(0))],
        (data, Some(control)) => send_both(link, slots, [data.ended(), control.ended()], log, end),
    }
}

/// Sends all that starts before `end`, each packet at the later of its arrival and the wire's being free. Returns how
/// many packets it has put in `slots`, and their bytes.
#[inline(never)]
fn send_data(
    from: &mut Transmitter,
    slots: &mut [Arrival],
    data: &[Arrival],
    log: &mut impl Log,
    end: Time,
) -> (usize, Bytes) {
    let (mut link, mut count, mut bytes) = (*from, 0, 0);
    for (slot, leaving) in slots.iter_mut().zip(data) {
        let start = leaving.stamp.time().max(link.free_at);
        if start >= end {
            break;
        }
        bytes += u64::from(leaving.packet.len);
        log.add(&leaving.packet, count, start, link.sent, bytes);
        *slot = Arrival { stamp: link.occupy(start, leaving.packet.len), ..*leaving };
        count += 1;
    }
    (from.free_at, from.sent) = (link.free_at, link.sent);
    (count, Bytes(bytes))
}

/// The same for each of two lanes, of which the control lane goes first. Both end as [`Fifo::ended`] says.
#[inline(never)]
fn send_both(
    from: &mut Transmitter,
    slots: &mut [Arrival],
    [data, control]: [&[Arrival]; 2],
    log: &mut impl Log,
    end: Time,
) -> [(usize, Bytes); 2] {
    let (mut link, mut count, mut control_count, mut bytes, mut all_bytes) = (*from, 0, 0, 0, 0);
    for slot in slots {
        let [data_start, control_start] =
            [&data[count], &control[control_count]].map(|next| next.stamp.time().max(link.free_at));
        let (is_control, start) = (control_start <= data_start, data_start.min(control_start));
        if start >= end {
            break;
        }
        let leaving = select_unpredictable(is_control, &control[control_count], &data[count]);
        all_bytes += u64::from(leaving.packet.len);
        bytes += select_unpredictable(is_control, 0, leaving.packet.len.into());
        log.add(&leaving.packet, count + control_count, start, link.sent, bytes);
        *slot = Arrival { stamp: link.occupy(start, leaving.packet.len), ..*leaving };
        (count, control_count) = (count + usize::from(!is_control), control_count + usize::from(is_control));
    }
    (from.free_at, from.sent) = (link.free_at, link.sent);
    [(count, Bytes(bytes)), (control_count, Bytes(all_bytes - bytes))]
}

/// Hears of each packet that leaves: its slot, when it starts, what the port has sent before it, and the bytes that have
/// left the data lane with it.
trait Log {
    #[inline(always)]
    fn add(&mut self, _packet: &Packet, _slot: usize, _now: Time, _sent: u64, _departed: u64) {}
}

impl Log for () {}

/// Keeps the data packets' passages, with the bytes departed in place of the queue.
struct Passages<'a> {
    /// Has room for all that can leave.
    slots: &'a mut [Passage],
    count: usize,
}

impl Log for Passages<'_> {
    #[inline(always)]
    fn add(&mut self, packet: &Packet, slot: usize, now: Time, sent: u64, departed: u64) {
        // Data and ACKs alternate at random, so a branch would cost more than the write.
        self.slots[self.count] = Passage { note: packet.note, slot: slot as u32, now, sent, queue: departed };
        self.count += usize::from(packet.kind == Kind::Data);
    }
}

/// Fills in the queue that each passage leaves behind, given the bytes that were `present` before the packets `coming`.
/// Returns the longest.
#[inline(always)]
fn measure(passages: &mut [Passage], mut present: u64, mut coming: &[Arrival]) -> Bytes {
    let mut longest = 0;
    for passage in passages {
        while let [arrival, rest @ ..] = coming
            && arrival.stamp.time() <= passage.now
        {
            (present, coming) = (present + u64::from(arrival.packet.len), rest);
        }
        passage.queue = present - passage.queue;
        longest = longest.max(passage.queue);
    }
    Bytes(longest)
}
