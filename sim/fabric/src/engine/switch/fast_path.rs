//! The fast path, for a switch whose outputs cannot affect each other. It routes all of a slice's packets, and then
//! serves each output.

use std::hint::{black_box, select_unpredictable};

use weir_model::units::{Bytes, Time};
use weir_setup::CONTROL_LANE;

use super::burst::{HopLog, measure, send};
use super::routes::Routes;
use super::{NEVER, Outputs, Port, Shared};
use crate::DropCause;
use crate::algorithm::HopRecord;
use crate::engine::arrival::{Arrival, Stamp};
use crate::engine::sorter::Sorter;

/// For each output, what has come for its data lane and for its control lane. All switches use the same, in turn.
pub(in crate::engine) type Routed = Vec<[Sorter; 2]>;

impl Outputs {
    /// Runs a slice in which all data is in `lane`. Returns when it next has something to do, and the data that it holds.
    pub(super) fn run_fast(&mut self, routes: &mut Routes, shared: &mut Shared, lane: u8, end: Time) -> (Time, Bytes) {
        if shared.is_large {
            black_box(shared.wires.wires[self.wires()].iter().fold(0, |sum, wire| sum ^ wire.fetch_head()));
        }
        let (mut next, mut held) = (self.route(routes, shared, end), Bytes(0));
        if shared.is_large {
            self.fetch_outputs(shared, lane);
        }
        let Shared { wires, laws, hops, routed, .. } = shared;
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
            let (wire, link) = (&mut wires.wires[port.link.wire as usize], &mut port.link);
            let (was_idle, most) = (wire.is_empty(), (data.packets.len() + control.packets.len()).min(port.burst));
            let slots = wire.room(most);
            let mut lanes = (&mut data.packets, has_control.then_some(&mut control.packets));
            // Below these lengths, no one asks how long the queue is.
            let sent = if laws.hear_switches() || data.bytes >= self.lowest_kmin.min(self.peak.bytes) {
                hops.resize(hops.len().max(most), HopRecord::default());
                let mut log = HopLog { slots: hops, count: 0 };
                let sent = send(link, slots, &mut lanes, &mut log, end);
                let hops = &mut log.slots[..log.count];
                let longest = measure(hops, present, &data.packets.waiting()[coming..]);
                self.peak.note(output, longest);
                if longest > self.lowest_kmin {
                    for hop in hops.iter().filter(|hop| hop.queue > self.lowest_kmin.0) {
                        self.marking[output].apply(Bytes(hop.queue), &mut slots[hop.slot as usize].packet);
                    }
                }
                laws.on_forward(self.first_port as usize + output, port.rate, hops);
                sent
            } else {
                send(link, slots, &mut lanes, &mut (), end)
            };
            wire.add(sent[0].0 + sent[1].0);
            data.take(sent[0]);
            if has_control {
                control.packets.waiting()[..sent[1].0].iter().for_each(|it| link.tally(&mut wires.control, &it.packet));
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
    fn fetch_outputs<'a>(&'a self, shared: &'a Shared, lane: u8) {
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
        for wire in &mut wires.wires[self.wires()] {
            let mut arrivals = wire.waiting();
            while let [arrival, rest @ ..] = arrivals {
                if arrival.stamp >= too_late {
                    next = next.min(arrival.stamp);
                    break;
                }
                match routes.exit(&arrival.packet) {
                    Some(exit) => routed[exit].add(arrival, end),
                    None => records.drop(laws, arrival, DropCause::NoRoute),
                }
                arrivals = rest;
            }
            wire.take(wire.len() - arrivals.len());
        }
        if next == Stamp::LAST { NEVER } else { next.time() }
    }
}
