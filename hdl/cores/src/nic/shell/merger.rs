//! The events that wait for their QP, merged as `weir_law::Event` says.

use crate::common::prelude::*;
use crate::common::{LutRam, record};
use weir_law::hardware::{Events, Flags, Sums, Told};

quantities! {
    /// A place for one QP's events.
    Slot: SLOT_BITS = 5;
}

record! {
    struct Heading {
        law: LawNumber,
        flags: Flags,
    }
}

/// Each value has a memory of its own, which only its kind of event writes. Synthesis drops those that no law reads.
///
/// `events` come in an even cycle, and the other inputs two cycles later. In an odd cycle `waiting` is what lies in `slot`.
/// It never stalls.
#[derive(Module, Default)]
pub(super) struct Merger {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// This is an even cycle.
    pub is_even: Signal<In, bool>,
    /// A new event.
    pub events: Signal<In, Events>,
    /// It is to wait.
    pub waits: Signal<In, bool>,
    /// It joins those that lie in its slot.
    pub merges: Signal<In, bool>,
    /// That slot.
    pub slot: Signal<In, Slot>,
    /// Its QP's law.
    pub law: Signal<In, LawNumber>,
    /// The events in the slot.
    pub waiting: Signal<Out, Events>,
    /// Their QP's law.
    pub waiting_law: Signal<Out, LawNumber>,
    headings: LutRam<Heading, SLOT_BITS>,
    packets: LutRam<RoundPackets, SLOT_BITS>,
    windows: LutRam<Window, SLOT_BITS>,
    bytes: LutRam<Bytes, SLOT_BITS>,
    in_flight: LutRam<Bytes, SLOT_BITS>,
    round_trips: LutRam<Tick, SLOT_BITS>,
    cnps: LutRam<Bits<6>, SLOT_BITS>,
    counts: LutRam<Told, SLOT_BITS>,
    notices: LutRam<Told, SLOT_BITS>,
    coming: DFF<Events>,
    newer: DFF<Events>,
    newer_law: DFF<LawNumber>,
    /// What the newer event is merged with: 0 where there is nothing.
    older_flags: DFF<Flags>,
    older_sums: DFF<Sums>,
    older_load: DFF<LinkLoad>,
    writes: DFF<bool>,
    written_slot: DFF<Slot>,
    joins: Signal<Local, bool>,
    heading: Signal<Local, Heading>,
    all_packets: Signal<Local, Bits<10>>,
}

#[kernel]
impl Logic for Merger {
    fn update(&mut self) {
        dff_setup!(self, clock, coming, newer, newer_law, older_flags, older_sums, older_load, writes, written_slot);
        clock!(self, clock, headings, packets, windows, bytes, in_flight, round_trips, cnps, counts, notices);
        let slot = self.slot.val();
        let stored = self.headings.read_data.val().flags;
        let newer = self.newer.q.val();
        let new = self.newer.q.val().flags;
        let old = self.older_flags.q.val();
        let sums = self.older_sums.q.val();
        let writes = self.writes.q.val();
        let written_slot = self.written_slot.q.val();

        self.headings.read_address.next = slot;
        self.packets.read_address.next = slot;
        self.windows.read_address.next = slot;
        self.bytes.read_address.next = slot;
        self.in_flight.read_address.next = slot;
        self.round_trips.read_address.next = slot;
        self.cnps.read_address.next = slot;
        self.counts.read_address.next = slot;
        self.notices.read_address.next = slot;
        self.waiting_law.next = self.headings.read_data.val().law;
        self.waiting.next.flags = stored;
        self.waiting.next.sums.packets = self.packets.read_data.val();
        self.waiting.next.sums.bytes = self.bytes.read_data.val();
        self.waiting.next.sums.cnps = self.cnps.read_data.val();
        self.waiting.next.window = self.windows.read_data.val();
        self.waiting.next.in_flight = self.in_flight.read_data.val();
        self.waiting.next.round_trip = self.round_trips.read_data.val();
        self.waiting.next.count = self.counts.read_data.val();
        self.waiting.next.notice = self.notices.read_data.val();

        // Read.
        if self.is_even.val() {
            self.coming.d.next = self.events.val();
            self.newer.d.next = self.coming.q.val();
        }
        self.newer_law.d.next = self.law.val();
        self.writes.d.next = self.waits.val();
        self.written_slot.d.next = slot;
        self.joins.next = self.merges.val() && !self.coming.q.val().flags.start;
        self.older_flags.d.next.loads = self.merges.val() && stored.loads;
        self.older_flags.d.next.start = self.joins.val() && stored.start;
        self.older_flags.d.next.timer = self.joins.val() && stored.timer;
        self.older_flags.d.next.round = self.joins.val() && stored.round;
        self.older_flags.d.next.is_whole = self.joins.val() && stored.is_whole;
        self.older_flags.d.next.ack = self.joins.val() && stored.ack;
        self.older_flags.d.next.is_timed = self.joins.val() && stored.is_timed;
        self.older_flags.d.next.cnp = self.joins.val() && stored.cnp;
        self.older_flags.d.next.loss = self.joins.val() && stored.loss;
        self.older_flags.d.next.is_timeout = self.joins.val() && stored.is_timeout;
        self.older_flags.d.next.count = self.joins.val() && stored.count;
        self.older_flags.d.next.notice = self.joins.val() && stored.notice;
        self.older_sums.d.next = self.waiting.val().sums;
        if !(self.merges.val() && stored.round) {
            self.older_sums.d.next.packets = 0.into();
        }
        if !(self.merges.val() && stored.ack) {
            self.older_sums.d.next.bytes = 0.into();
        }
        if !(self.merges.val() && stored.cnp) {
            self.older_sums.d.next.cnps = 0.into();
        }
        self.older_load.d.next = self.notices.read_data.val().number;

        // Write.
        self.heading.next.law = self.newer_law.q.val();
        self.heading.next.flags.loads = old.loads || new.loads;
        self.heading.next.flags.start = old.start || new.start;
        self.heading.next.flags.timer = old.timer || new.timer;
        self.heading.next.flags.round = old.round || new.round;
        self.heading.next.flags.is_whole = old.is_whole || new.is_whole;
        self.heading.next.flags.ack = old.ack || new.ack;
        self.heading.next.flags.is_timed = old.is_timed || new.is_timed;
        self.heading.next.flags.cnp = old.cnp || new.cnp;
        self.heading.next.flags.loss = old.loss || new.loss;
        self.heading.next.flags.is_timeout = old.is_timeout || new.is_timeout;
        self.heading.next.flags.count = old.count || new.count;
        self.heading.next.flags.notice = old.notice || new.notice;
        self.headings.write.next = writes;
        self.headings.write_address.next = written_slot;
        self.headings.write_data.next = self.heading.val();

        self.all_packets.next = bit_cast::<10, _>(sums.packets) + bit_cast::<10, _>(newer.sums.packets);
        self.packets.write.next = writes && new.round;
        self.packets.write_address.next = written_slot;
        self.packets.write_data.next = bit_cast::<9, _>(self.all_packets.val());
        if self.all_packets.val().get_bit(9) {
            self.packets.write_data.next = !bits::<9>(0);
        }
        self.windows.write.next = writes && new.round;
        self.windows.write_address.next = written_slot;
        self.windows.write_data.next = newer.window;

        self.bytes.write.next = writes && new.ack;
        self.bytes.write_address.next = written_slot;
        self.bytes.write_data.next = sums.bytes + newer.sums.bytes;
        self.in_flight.write.next = writes && new.ack;
        self.in_flight.write_address.next = written_slot;
        self.in_flight.write_data.next = newer.in_flight;
        self.round_trips.write.next = writes && new.is_timed;
        self.round_trips.write_address.next = written_slot;
        self.round_trips.write_data.next = newer.round_trip;

        self.cnps.write.next = writes && new.cnp;
        self.cnps.write_address.next = written_slot;
        self.cnps.write_data.next = sums.cnps + newer.sums.cnps;
        self.counts.write.next = writes && new.count;
        self.counts.write_address.next = written_slot;
        self.counts.write_data.next = newer.count;
        self.notices.write.next =
            writes && new.notice && (!old.notice || newer.notice.number >= self.older_load.q.val());
        self.notices.write_address.next = written_slot;
        self.notices.write_data.next = newer.notice;
    }
}
