//! A notice's fields, its checksum and its ICRC.

use super::{BODY_BITS, Due, Notice, Origin};
use crate::common::icrc::{self, Parities};
use crate::common::layout::{bth, ethernet, ipv4};
use crate::common::new_block;
use crate::common::prelude::*;
use crate::common::templates::IPV4_SUM;

/// Where the body begins in its first word.
const BODY_IN_WORD: usize = bth::PSN % 32;

new_block! {
    /// Builds one notice at a time, a word of its ICRC in each cycle.
    ///
    /// A `notice` is `built` 12 cycles after it is `due`, and the next may be due in that cycle. It never stalls: one
    /// that is due sooner, or while there is no `room`, is `dropped`.
    pub(in crate::switch) struct NoticeBuilder() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The priority of ACKs, CNPs and other control frames.
        pub control_priority: Signal<In, Priority>,
        /// A notice that the law calls for.
        pub due: Signal<In, Due>,
        /// The addresses of the frame that may draw a notice.
        pub origin: Signal<In, Origin>,
        /// The outbox can take another.
        pub room: Signal<In, bool>,
        /// The notice that is due will be built.
        pub begun: Signal<Out, bool>,
        /// It will not.
        pub dropped: Signal<Out, bool>,
        /// A notice is finished.
        pub built: Signal<Out, bool>,
        /// That notice.
        pub notice: Signal<Out, Notice>,
        draft: DFF<Notice>,
        /// Bit n is set while word n + 3 of the datagram is summed. The words before it are the same in every notice.
        word: DFF<Bits<12>>,
        busy: DFF<bool>,
        /// What the addresses and the body add to the template's ICRC.
        icrc: Parities<32> = icrc::word_step(),
        /// The IPv4 header's sum below a carry, with its bytes swapped as its terms' are.
        sum: DFF<Bits<{ CHECKSUM_BITS + 1 }>>,
        /// The terms of the two sums, each 0 but in its own cycle. A flip-flop's reset input selects for nothing.
        halves: [DFF<Checksum>; 4],
        destination: DFF<Ipv4>,
        parts: [DFF<Bits<32>>; 3],
        body: Signal<Local, Bits<96>>,
        term: Signal<Local, Checksum>,
    }
}

#[kernel]
impl Logic for NoticeBuilder {
    fn update(&mut self) {
        dff_setup!(self, clock, draft, word, busy, sum, destination);
        clock!(self, clock, icrc);
        let word = self.word.q.val();
        let draft = self.draft.q.val();
        let due = self.due.val();
        let origin = self.origin.val();

        self.built.next = word.get_bit(11);
        self.notice.next = draft;
        self.notice.next.sum = bit_cast::<16, _>(self.sum.q.val());
        self.notice.next.icrc = self.icrc.sum.val();

        for i in 0..4 {
            self.halves[i].clock.next = self.clock.val();
            self.halves[i].d.next = 0.into();
            if word.get_bit(i) {
                self.halves[i].d.next = draft.addresses.get_bits::<16>(16 * i);
            }
        }
        self.destination.d.next = 0.into();
        if word.get_bit(0) {
            self.destination.d.next = draft.addresses.get_bits::<IPV4_BITS>(IPV4_BITS);
        }
        self.body.next = placed_at::<96>(draft.body, BODY_IN_WORD);
        for i in 0..3 {
            self.parts[i].clock.next = self.clock.val();
            self.parts[i].d.next = 0.into();
            if word.get_bit(5 + i) {
                self.parts[i].d.next = self.body.val().get_bits::<32>(32 * i);
            }
        }

        self.icrc.enable.next = self.busy.q.val();
        self.icrc.terms.next = self.icrc.sum.val()
            ^ (self.destination.q.val() | self.parts[0].q.val() | self.parts[1].q.val() | self.parts[2].q.val());
        self.term.next =
            self.halves[0].q.val() | self.halves[1].q.val() | self.halves[2].q.val() | self.halves[3].q.val();
        if word.get_bit(0) {
            self.icrc.terms.next = draft.addresses.get_bits::<IPV4_BITS>(0);
            self.term.next = self.term.val() | placed_at::<CHECKSUM_BITS>(draft.priority, ipv4::PRIORITY);
        }
        self.sum.d.next =
            (self.sum.q.val() & 0xffff) + bit_cast::<17, _>(self.term.val()) + self.sum.q.val().get_bit(16);
        self.word.d.next = word << 1;
        if word.get_bit(10) {
            self.busy.d.next = false;
        }

        self.begun.next = due.valid && self.room.val() && !self.busy.q.val();
        self.dropped.next = due.valid && !self.begun.val();
        if self.begun.val() {
            self.busy.d.next = true;
            self.word.d.next = 1.into();
            self.sum.d.next = bit_cast::<17, _>(swap_bytes::<16>(IPV4_SUM.to_bits::<16>()));
            self.draft.d.next.priority = self.control_priority.val();
            self.draft.d.next.link.dest_mac = origin.link.source_mac;
            self.draft.d.next.link.source_mac = origin.link.dest_mac;
            self.draft.d.next.link.tagged = origin.link.tagged;
            self.draft.d.next.link.tag = (origin.link.tag & 0xff0f)
                | placed_at::<16>(self.control_priority.val(), ethernet::TAG_PRIORITY - ethernet::TAG_CONTROL);
            self.draft.d.next.addresses = placed_at::<64>(swap_bytes::<32>(origin.destination), 0)
                | placed_at::<64>(swap_bytes::<32>(origin.source), IPV4_BITS);
            self.draft.d.next.body = placed_at::<BODY_BITS>(swap_bytes::<24>(origin.qpn), 0)
                | placed_at::<BODY_BITS>(swap_bytes::<16>(due.load), bth::NOTICE_LOAD - bth::PSN)
                | placed_at::<BODY_BITS>(swap_bytes::<24>(due.share), bth::NOTICE_SHARE - bth::PSN);
        }

        if self.reset.val() {
            self.busy.d.next = false;
            self.word.d.next = 0.into();
        }
    }
}
