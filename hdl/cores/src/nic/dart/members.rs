//! Which QPs have a message under way.

use super::{SendersEvent, Visit};
use crate::common::{Clear, Table, new_block, record};
use crate::nic::registers::DartSettings;
use crate::nic::sweep::Sweep;
use crate::nic::{ForQp, Load, Sizing};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A packet of a SEND, a WRITE or a READ's response.
    pub(in crate::nic) struct Part {
        valid: bool,
        qp: Bits<16>,
        ends_message: bool,
        is_response: bool,
        psn: Bits<24>,
    }

    struct Entry {
        dart: bool,
        peer: Bits<14>,
        is_member: bool,
        /// It stays for `dart_linger` from then, or else for `dart_ageing`. A deadline would hang on `is_repeat`.
        heard_at: Bits<21>,
        lingers: bool,
        /// Its newest packet ended a message, and was this one.
        ended: bool,
        was_response: bool,
        last_psn: Bits<24>,
    }
}

new_block! {
    /// Visits one QP in each cycle: for a `part`, else a load, else one that is `expected`, else the next in turn while
    /// the set `has_any`.
    ///
    /// `visit` and its `peer` follow a `part` by four cycles. A timer's visit shows only for a member. It never
    /// stalls a `part`.
    pub(super) struct Members(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub settings: Signal<In, DartSettings>,
        pub sizing: Signal<In, Sizing>,
        pub now: Signal<In, Bits<21>>,
        pub part: Signal<In, Part>,
        pub load: Signal<In, Load>,
        pub expected: Signal<In, ForQp>,
        pub expected_taken: Signal<Out, bool>,
        pub has_any: Signal<In, bool>,
        pub visit: Signal<Out, Visit>,
        /// For a load, the one that the QP had before.
        pub peer: Signal<Out, Bits<16>>,
        sweep: Sweep,
        entries: Table<Entry> = Table::build(qps),
        /// The sweep's end does not fall while the set has members, so that one that `qp_count` drops still leaves.
        last: DFF<Bits<16>>,
        load_waits: DFF<bool>,
        chosen: DFF<Visit>,
        reading: DFF<Visit>,
        applying: DFF<Visit>,
        applied: DFF<Visit>,
        /// The packets of `chosen`, `reading` and `applying`.
        parts: [DFF<Part>; 3],
        /// A QP that was heard then or earlier has lingered, or aged.
        lingered_by: DFF<Bits<21>>,
        aged_by: DFF<Bits<21>>,
        applied_peer: DFF<Bits<14>>,
        next_top_byte: DFF<Bits<8>>,
        packet: Signal<Local, Part>,
        is_just_behind: Signal<Local, bool>,
        is_repeat: Signal<Local, bool>,
        entry: Signal<Local, Entry>,
        updated: Signal<Local, Entry>,
    }
}

impl Logic for Members {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, applying, applied, lingered_by, aged_by, applied_peer);
        dff_setup!(self, clock, next_top_byte, last);
        clock!(self, clock, sweep, entries);
        self.visit.next = self.applied.q.val();
        self.peer.next = bit_cast::<16, 14>(self.applied_peer.q.val()) & self.sizing.val().last_qp;
        self.expected_taken.next = !self.part.val().valid && !self.load_waits.q.val();
        self.sweep.reset.next = self.clear.val().active;
        self.sweep.last.next = self.last.q.val();
        if !self.has_any.val() || self.sizing.val().last_in_use > self.last.q.val() {
            self.last.d.next = self.sizing.val().last_in_use;
        }
        self.sweep.index_bits.next = self.sizing.val().last_qp;
        self.sweep.step.next = self.expected_taken.val() && !self.expected.val().valid && self.has_any.val();

        self.load_waits.d.next = self.load.val().valid || (self.load_waits.q.val() && self.part.val().valid);
        self.chosen.d.next.valid = !self.expected_taken.val() || self.expected.val().valid || self.has_any.val();
        if self.part.val().valid {
            self.chosen.d.next.qp = self.part.val().qp;
            self.chosen.d.next.event = SendersEvent::Packet;
        } else if self.load_waits.q.val() {
            self.chosen.d.next.qp = self.load.val().qp;
            self.chosen.d.next.event = SendersEvent::Load;
        } else if self.expected.val().valid {
            self.chosen.d.next.qp = self.expected.val().qp;
            self.chosen.d.next.event = SendersEvent::Expect;
        } else {
            self.chosen.d.next.qp = self.sweep.index.val();
            self.chosen.d.next.event = SendersEvent::Timer;
        }
        self.entries.clear.next = self.clear.val();
        self.entries.read.next = self.chosen.q.val().valid;
        self.entries.address.next = self.chosen.q.val().qp & self.sizing.val().last_qp;
        self.reading.d.next = self.chosen.q.val();
        self.reading.d.next.qp = self.chosen.q.val().qp & self.sizing.val().last_qp;

        self.applying.d.next.valid = false;
        if self.reading.q.val().valid {
            self.applying.d.next = self.reading.q.val();
            self.applying.d.next.now = self.now.val();
            self.lingered_by.d.next = self.now.val() - bit_cast::<21, 19>(self.settings.val().dart_linger);
            self.aged_by.d.next = self.now.val() - bit_cast::<21, 19>(self.settings.val().dart_ageing);
        }
        self.packet.next = self.part.val();
        for i in 0..3 {
            self.parts[i].clock.next = self.clock.val();
            self.parts[i].d.next = self.packet.val();
            self.packet.next = self.parts[i].q.val();
        }

        self.next_top_byte.d.next = self.parts[1].q.val().psn.get_bits::<8>(16) + 1;

        self.entry.next = self.entries.current.val();
        self.updated.next = self.entry.val();
        // By less than 2^16. The top byte is compared beside the subtraction, and not after it.
        self.is_just_behind.next =
            self.entry.val().last_psn.get_bits::<8>(16) == self.packet.val().psn.get_bits::<8>(16);
        if (bit_cast::<17, 24>(self.entry.val().last_psn & 0xffff) - bit_cast::<17, 24>(self.packet.val().psn & 0xffff))
            .get_bit(16)
        {
            self.is_just_behind.next = self.entry.val().last_psn.get_bits::<8>(16) == self.next_top_byte.q.val();
        }
        self.is_repeat.next = self.entry.val().ended
            && self.entry.val().was_response == self.packet.val().is_response
            && self.is_just_behind.val();
        self.applied.d.next = self.applying.q.val();
        if self.applying.q.val().valid && self.applying.q.val().event == SendersEvent::Timer {
            self.updated.next.is_member = self.entry.val().is_member
                && ((self.entry.val().lingers && (self.lingered_by.q.val() - self.entry.val().heard_at).get_bit(20))
                    || (!self.entry.val().lingers && (self.aged_by.q.val() - self.entry.val().heard_at).get_bit(20)));
            self.applied.d.next.valid = self.entry.val().is_member;
        } else if self.applying.q.val().valid && self.applying.q.val().event == SendersEvent::Load {
            self.updated.next.dart = self.load.val().dart;
            self.updated.next.peer = self.load.val().peer_index & bit_cast::<14, 16>(self.sizing.val().last_qp);
            self.updated.next.is_member = false;
            self.updated.next.ended = false;
        } else if self.applying.q.val().valid {
            self.updated.next.is_member = self.entry.val().dart;
            self.updated.next.heard_at = self.applying.q.val().now;
            self.updated.next.lingers =
                self.packet.val().valid && (self.is_repeat.val() || self.packet.val().ends_message);
            if self.packet.val().valid && !self.is_repeat.val() {
                self.updated.next.ended = self.packet.val().ends_message;
                self.updated.next.was_response = self.packet.val().is_response;
                self.updated.next.last_psn = self.packet.val().psn;
            }
        }
        self.entries.write.next = self.applying.q.val().valid;
        self.entries.updated.next = self.updated.val();
        self.applied.d.next.was_member = self.entry.val().is_member;
        self.applied.d.next.is_member = self.updated.val().is_member;
        self.applied_peer.d.next = self.entry.val().peer;

        if self.clear.val().active {
            self.load_waits.d.next = false;
            self.chosen.d.next.valid = false;
            self.reading.d.next.valid = false;
            self.applying.d.next.valid = false;
            self.applied.d.next.valid = false;
        }
    }
}
