//! Which QPs have a message under way.

use super::{DartSettings, Request, SendersEvent, TIME_BITS, Time};
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};
use crate::nic::sweep::Sweep;
use crate::nic::{ForQp, Load, Part, Sizing};

record! {
    struct Entry {
        dart: bool,
        peer: StoredQp,
        round_trip: RoundTrip,
        is_member: bool,
        /// It stays for `dart_linger` from then, or else for `dart_ageing`. A deadline would hang on `is_repeat`.
        heard_at: Time,
        lingers: bool,
        /// Its newest packet ended a message, and was this one.
        ended: bool,
        was_response: bool,
        last_psn: Psn,
    }
}

new_block! {
    /// Takes one request in each cycle: for a `part`, else a load, else one that is `expected`, else the next in turn
    /// while the set `has_any`.
    ///
    /// `request` and its `peer` follow a `part` by four cycles. A timer's request shows only for a member. It never
    /// stalls a `part`.
    pub(super) struct SenderSet(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Dart's registers.
        pub settings: Signal<In, DartSettings>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Time>,
        /// A packet of a message has come.
        pub part: Signal<In, Part>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// A QP to which the transport expects a message.
        pub expected: Signal<In, ForQp>,
        /// That QP is taken.
        pub expected_taken: Signal<Out, bool>,
        /// The set is not empty.
        pub has_any: Signal<In, bool>,
        /// A request that has been applied.
        pub request: Signal<Out, Request>,
        /// For a load, the one that the QP had before.
        pub peer: Signal<Out, Qp>,
        sweep: Sweep,
        entries: Table<Entry> = Table::build(qps),
        /// The sweep's end does not fall while the set has members, so that one that `qp_count` drops still leaves.
        last: DFF<Qp>,
        load_waits: DFF<bool>,
        chosen: DFF<Request>,
        reading: DFF<Request>,
        applying: DFF<Request>,
        applied: DFF<Request>,
        /// The packets of `chosen`, `reading` and `applying`.
        parts: [DFF<Part>; 3],
        /// A QP that was heard then or earlier has lingered, or aged.
        lingered_by: DFF<Time>,
        aged_by: DFF<Time>,
        applied_peer: DFF<StoredQp>,
        next_top_byte: DFF<Bits<8>>,
        packet: Signal<Local, Part>,
        is_just_behind: Signal<Local, bool>,
        is_repeat: Signal<Local, bool>,
        updated: Signal<Local, Entry>,
    }
}

#[kernel]
impl Logic for SenderSet {
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, applying, applied, lingered_by, aged_by, applied_peer);
        dff_setup!(self, clock, next_top_byte, last);
        clock!(self, clock, sweep, entries);
        let sizing = self.sizing.val();
        let part = self.part.val();
        let expected = self.expected.val();
        let load = self.load.val();
        let chosen = self.chosen.q.val();
        let applying = self.applying.q.val();

        self.request.next = self.applied.q.val();
        self.peer.next = bit_cast::<QP_BITS, _>(self.applied_peer.q.val()) & sizing.last_qp;
        self.expected_taken.next = !part.valid && !self.load_waits.q.val();
        self.sweep.reset.next = self.clear.val().active;
        self.sweep.last.next = self.last.q.val();
        if !self.has_any.val() || sizing.last_in_use > self.last.q.val() {
            self.last.d.next = sizing.last_in_use;
        }
        self.sweep.index_bits.next = sizing.last_qp;
        self.sweep.step.next = self.expected_taken.val() && !expected.valid && self.has_any.val();

        self.load_waits.d.next = load.valid || (self.load_waits.q.val() && part.valid);
        self.chosen.d.next.valid = !self.expected_taken.val() || expected.valid || self.has_any.val();
        if part.valid {
            self.chosen.d.next.qp = part.qp;
            self.chosen.d.next.event = SendersEvent::Packet;
        } else if self.load_waits.q.val() {
            self.chosen.d.next.qp = load.qp;
            self.chosen.d.next.event = SendersEvent::Load;
        } else if expected.valid {
            self.chosen.d.next.qp = expected.qp;
            self.chosen.d.next.event = SendersEvent::Expect;
        } else {
            self.chosen.d.next.qp = self.sweep.index.val();
            self.chosen.d.next.event = SendersEvent::Timer;
        }
        self.entries.clear.next = self.clear.val();
        self.entries.read.next = chosen.valid;
        self.entries.address.next = chosen.qp & sizing.last_qp;
        self.reading.d.next = chosen;
        self.reading.d.next.qp = chosen.qp & sizing.last_qp;

        self.applying.d.next.valid = false;
        if self.reading.q.val().valid {
            self.applying.d.next = self.reading.q.val();
            self.applying.d.next.now = self.now.val();
            self.lingered_by.d.next = self.now.val() - bit_cast::<TIME_BITS, _>(self.settings.val().dart_linger);
            self.aged_by.d.next = self.now.val() - bit_cast::<TIME_BITS, _>(self.settings.val().dart_ageing);
        }
        self.packet.next = part;
        for i in 0..3 {
            self.parts[i].clock.next = self.clock.val();
            self.parts[i].d.next = self.packet.val();
            self.packet.next = self.parts[i].q.val();
        }

        self.next_top_byte.d.next = self.parts[1].q.val().psn.get_bits::<8>(16) + 1;

        let entry = self.entries.current.val();
        self.updated.next = entry;
        // By less than 2^16. The top byte is compared beside the subtraction, and not after it.
        self.is_just_behind.next = entry.last_psn.get_bits::<8>(16) == self.packet.val().psn.get_bits::<8>(16);
        if (bit_cast::<17, _>(entry.last_psn & 0xffff) - bit_cast::<17, _>(self.packet.val().psn & 0xffff)).get_bit(16)
        {
            self.is_just_behind.next = entry.last_psn.get_bits::<8>(16) == self.next_top_byte.q.val();
        }
        self.is_repeat.next =
            entry.ended && entry.was_response == self.packet.val().is_response && self.is_just_behind.val();
        self.applied.d.next = applying;
        if applying.valid && applying.event == SendersEvent::Timer {
            self.updated.next.is_member = entry.is_member
                && ((entry.lingers && (self.lingered_by.q.val() - entry.heard_at).get_bit(TIME_BITS - 1))
                    || (!entry.lingers && (self.aged_by.q.val() - entry.heard_at).get_bit(TIME_BITS - 1)));
            self.applied.d.next.valid = entry.is_member;
        } else if applying.valid && applying.event == SendersEvent::Load {
            self.updated.next.dart = load.setup.algorithm.dart;
            self.updated.next.peer = load.setup.peer_index & bit_cast::<STORED_QP_BITS, _>(sizing.last_qp);
            self.updated.next.round_trip = load.setup.round_trip;
            self.updated.next.is_member = false;
            self.updated.next.ended = false;
        } else if applying.valid {
            self.updated.next.is_member = entry.dart;
            self.updated.next.heard_at = applying.now;
            self.updated.next.lingers =
                self.packet.val().valid && (self.is_repeat.val() || self.packet.val().ends_message);
            if self.packet.val().valid && !self.is_repeat.val() {
                self.updated.next.ended = self.packet.val().ends_message;
                self.updated.next.was_response = self.packet.val().is_response;
                self.updated.next.last_psn = self.packet.val().psn;
            }
        }
        self.entries.write.next = applying.valid;
        self.entries.updated.next = self.updated.val();
        self.applied.d.next.was_member = entry.is_member;
        self.applied.d.next.is_member = self.updated.val().is_member;
        self.applied.d.next.round_trip = entry.round_trip;
        self.applied_peer.d.next = entry.peer;

        if self.clear.val().active {
            self.load_waits.d.next = false;
            self.chosen.d.next.valid = false;
            self.reading.d.next.valid = false;
            self.applying.d.next.valid = false;
            self.applied.d.next.valid = false;
        }
    }
}
