//! What one output sends in one slice on the fast path. Its lanes also hold the packets that have yet to arrive.

use std::hint::select_unpredictable;

use weir_model::units::{Bytes, Time};

use crate::algorithm::HopRecord;
use crate::engine::arrival::Arrival;
use crate::engine::fifo::Fifo;
use crate::engine::wires::Transmitter;
use crate::{Kind, Packet};

/// Fills `slots` from the data lane and the control lane, and returns the packets and bytes taken from each.
#[inline(always)]
pub(super) fn send(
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
pub(super) trait Log {
    #[inline(always)]
    fn add(&mut self, _packet: &Packet, _slot: usize, _now: Time, _sent: u64, _departed: u64) {}
}

impl Log for () {}

/// Keeps the data packets' hops, with the bytes departed in place of the queue.
pub(super) struct HopLog<'a> {
    /// Has room for all that can leave.
    pub slots: &'a mut [HopRecord],
    pub count: usize,
}

impl Log for HopLog<'_> {
    #[inline(always)]
    fn add(&mut self, packet: &Packet, slot: usize, now: Time, sent: u64, departed: u64) {
        // Data and ACKs alternate at random, so a branch would cost more than the write.
        self.slots[self.count] = HopRecord { feedback: packet.feedback, slot: slot as u32, now, sent, queue: departed };
        self.count += usize::from(packet.kind == Kind::Data);
    }
}

/// Fills in the queue that each hop leaves behind, given the bytes that were `present` before the packets `coming`.
/// Returns the longest.
#[inline(always)]
pub(super) fn measure(hops: &mut [HopRecord], mut present: u64, mut coming: &[Arrival]) -> Bytes {
    let mut longest = 0;
    for hop in hops {
        while let [arrival, rest @ ..] = coming
            && arrival.stamp.time() <= hop.now
        {
            (present, coming) = (present + u64::from(arrival.packet.len), rest);
        }
        hop.queue = present - hop.queue;
        longest = longest.max(hop.queue);
    }
    Bytes(longest)
}
