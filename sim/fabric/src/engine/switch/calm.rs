//! A switch whose outputs cannot affect each other. It routes all of a slice's packets, and then serves each output.

use std::hint::select_unpredictable;

use weir_model::frame::Opcode;
use weir_model::units::{Bytes, Time};

use super::routes::Routes;
use super::{Marking, NEVER, Outputs, Shared};
use crate::algorithm::{Note, Passages};
use crate::engine::arrival::{Arrival, Stamp, append_in_order};
use crate::engine::port::Lane;
use crate::engine::wires::Transmitter;
use crate::packet::{CONTROL_LANE, End};
use crate::{DropCause, Kind, Packet};

/// For each output, what has come for its data lane and for its control lane. All switches use the same, in turn.
pub(in crate::engine) type Routed = Vec<[Vec<Arrival>; 2]>;

impl Outputs {
    /// Runs a slice in which all data is in `lane`. Returns when it next has something to do, and the data that it holds.
    pub(super) fn run_calmly(
        &mut self,
        routes: &mut Routes,
        shared: &mut Shared,
        lane: u8,
        end: Time,
    ) -> (Time, Bytes) {
        let (mut next, mut held) = (self.route(routes, shared, end), Bytes(0));
        let Shared { wires, laws, passages, routed, .. } = shared;
        for (output, (port, [new_data, new_control])) in self.ports.iter_mut().zip(routed).enumerate() {
            if usize::from(port.waiting) | new_data.len() | new_control.len() == 0 {
                continue;
            }
            let [data, control] =
                port.lanes.get_disjoint_mut([lane, CONTROL_LANE].map(usize::from)).expect("data has a lane of its own");
            // Below these lengths, no one asks how long the queue is.
            let at_most = data.bytes + Bytes(new_data.len() as u64 * self.longest_frame.0);
            let is_measured = laws.hear_switches || at_most >= self.lowest_kmin.min(self.peak.bytes);
            let (coming, present, marking) = (data.packets.items.len(), data.bytes.0, &mut self.marking[output]);
            let mut gauge = Gauge { coming, present, longest: 0, kmin: self.lowest_kmin.0, marking, passages };
            data.append(new_data, end);
            let (wire, link) = (wires.of(port.link.wire), &mut port.link);
            let was_idle = wire.is_empty();
            if usize::from(port.waiting >> CONTROL_LANE) | new_control.len() == 0 {
                let serve = if is_measured { serve_data::<true> } else { serve_data::<false> };
                serve(link, &mut wire.items, data, &mut gauge, end);
            } else {
                control.append(new_control, end);
                let serve = if is_measured { serve_both::<true> } else { serve_both::<false> };
                serve(link, &mut wire.items, [data, control], &mut gauge, end);
            }
            if was_idle && let Some(&Arrival { stamp, .. }) = wire.waiting().first() {
                wires.agenda.wake(link.peer as usize, stamp.time());
            }
            if is_measured {
                self.peak.note(output, Bytes(gauge.longest));
                passages.flush(laws, self.first_port as usize + output, port.rate);
            }
            port.waiting = u16::from(data.bytes.0 > 0) << lane | u16::from(control.bytes.0 > 0) << CONTROL_LANE;
            next = next.min(select_unpredictable(port.waiting == 0, NEVER, link.free_at));
            held += data.bytes;
        }
        (next, held)
    }

    /// Takes the slice's packets off the wires, and returns when the next one comes.
    #[inline(never)]
    fn route(&self, routes: &mut Routes, shared: &mut Shared, end: Time) -> Time {
        let Shared { wires, routed, records, laws, .. } = shared;
        let (mut next, end, routed) = (Stamp::LAST, Stamp::new(end, 0), routed.as_flattened_mut());
        for wire in &mut wires.wires[self.first_port as usize..][..self.ports.len()] {
            let mut arrivals = wire.waiting();
            while let [arrival, rest @ ..] = arrivals {
                if arrival.stamp >= end {
                    next = next.min(arrival.stamp);
                    break;
                }
                match routes.output(&arrival.packet) {
                    Some(output) => routed[2 * output + usize::from(arrival.packet.lane / CONTROL_LANE)]
                        .extend_from_slice(std::slice::from_ref(arrival)),
                    None => records.drop(laws, &arrival.packet, DropCause::NoRoute),
                }
                arrivals = rest;
            }
            wire.keep_last(arrivals.len());
        }
        if next == Stamp::LAST { NEVER } else { next.time() }
    }
}

impl Lane {
    #[inline(always)]
    fn append(&mut self, arrivals: &mut Vec<Arrival>, end: Time) {
        self.bytes.0 += arrivals.iter().map(|arrival| u64::from(arrival.packet.len)).sum::<u64>();
        append_in_order(&mut self.packets.items, arrivals, end);
        arrivals.clear();
    }
}

/// Follows the length of a data lane, which also holds packets that have yet to arrive, and acts on it.
struct Gauge<'a> {
    /// The first packet that has not arrived, and the bytes that wait before it.
    coming: usize,
    present: u64,
    longest: u64,
    kmin: u64,
    marking: &'a mut Marking,
    passages: &'a mut Passages,
}

impl Gauge<'_> {
    /// Packet `index` of the lane starts to leave, after `sent` bytes.
    #[inline(always)]
    fn depart(&mut self, packets: &mut [Arrival], index: usize, start: Time, sent: u64) {
        let arrived = Stamp::new(start + Time(1), 0);
        while let Some(arrival) = packets.get(self.coming).filter(|arrival| arrival.stamp < arrived) {
            (self.coming, self.present) = (self.coming + 1, self.present + u64::from(arrival.packet.len));
        }
        let packet = &mut packets[index].packet;
        self.present -= u64::from(packet.len);
        self.longest = self.longest.max(self.present);
        if self.present > self.kmin && packet.kind == Kind::Data {
            self.marking.apply(Bytes(self.present), packet);
        }
        self.passages.add(
            (packet.note != Note::NONE) & (packet.kind == Kind::Data),
            packet.note,
            start,
            sent,
            self.present,
        );
    }
}

/// Sends all that starts before `end`, each packet at the later of its arrival and the wire's being free.
#[inline(never)]
fn serve_data<const IS_MEASURED: bool>(
    from: &mut Transmitter,
    wire: &mut Vec<Arrival>,
    data: &mut Lane,
    gauge: &mut Gauge,
    end: Time,
) {
    let (mut link, first, packets) = (*from, data.packets.head, &mut data.packets.items[..]);
    let (mut index, mut bytes) = (first, 0);
    while let Some(Arrival { stamp, packet: Packet { len, .. } }) = packets.get(index).copied() {
        let start = stamp.time().max(link.free_at);
        if start >= end {
            break;
        }
        if IS_MEASURED {
            gauge.depart(packets, index, start, link.sent);
        }
        packets[index].stamp = link.occupy(start, len);
        (index, bytes) = (index + 1, bytes + u64::from(len));
    }
    wire.extend_from_slice(&packets[first..index]);
    (from.free_at, from.sent) = (link.free_at, link.sent);
    data.bytes.0 -= bytes;
    data.packets.keep_last(data.packets.items.len() - index);
}

/// The same, with the control lane going first.
#[inline(never)]
fn serve_both<const IS_MEASURED: bool>(
    from: &mut Transmitter,
    wire: &mut Vec<Arrival>,
    mut lanes: [&mut Lane; 2],
    gauge: &mut Gauge,
    end: Time,
) {
    const END_OF_LANE: Arrival = Arrival { stamp: Stamp::LAST, packet: Packet::new(Kind::Pfc, End(0), Opcode(0), 0) };
    let (mut link, [mut next_data, mut next_control]) = (*from, lanes.each_ref().map(|lane| lane.packets.head));
    let (mut bytes, mut control_bytes) = (0, 0);
    let [data, control] = lanes.each_mut().map(|lane| {
        lane.packets.items.push(END_OF_LANE);
        &mut lane.packets.items[..]
    });
    loop {
        let ready = data[next_data].stamp.time().max(link.free_at);
        let control_ready = control[next_control].stamp.time().max(link.free_at);
        let (is_control, start) = (control_ready <= ready, ready.min(control_ready));
        if start >= end {
            break;
        }
        if IS_MEASURED && !is_control {
            gauge.depart(data, next_data, start, link.sent);
        }
        let packet = &select_unpredictable(is_control, &control[next_control], &data[next_data]).packet;
        wire.push(Arrival { stamp: link.occupy(start, packet.len), packet: *packet });
        bytes += u64::from(packet.len);
        control_bytes += select_unpredictable(is_control, packet.len.into(), 0);
        (next_control, next_data) = (next_control + usize::from(is_control), next_data + usize::from(!is_control));
    }
    (from.free_at, from.sent) = (link.free_at, link.sent);
    for (lane, (next, bytes)) in
        lanes.into_iter().zip([(next_data, bytes - control_bytes), (next_control, control_bytes)])
    {
        lane.packets.items.pop();
        lane.packets.keep_last(lane.packets.items.len() - next);
        lane.bytes.0 -= bytes;
    }
}
