//! A notice's fields, its checksum and its ICRC.

use super::{Due, Notice, Origin};
use crate::common::icrc::{self, Parities};
use crate::common::new_block;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

new_block! {
    /// Builds one notice at a time, a word of its ICRC in each cycle.
    ///
    /// A `notice` is `built` 12 cycles after it is `due`, and the next may be due in that cycle. It never stalls: one
    /// that is due sooner, or while there is no `room`, is `dropped`.
    pub(in crate::switch) struct Builder() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub control_priority: Signal<In, Bits<3>>,
        pub due: Signal<In, Due>,
        pub origin: Signal<In, Origin>,
        pub room: Signal<In, bool>,
        pub begun: Signal<Out, bool>,
        pub dropped: Signal<Out, bool>,
        pub built: Signal<Out, bool>,
        pub notice: Signal<Out, Notice>,
        draft: DFF<Notice>,
        /// Bit n is set while word n + 3 of the datagram is summed. The words before it are the same in every notice.
        word: DFF<Bits<12>>,
        busy: DFF<bool>,
        /// What the addresses and the body add to the template's ICRC.
        icrc: Parities<32> = icrc::word_step(),
        /// The IPv4 header's sum below a carry, with its bytes swapped as its terms' are.
        sum: DFF<Bits<17>>,
        /// The terms of the two sums, each 0 but in its own cycle. A flip-flop's reset input selects for nothing.
        halves: [DFF<Bits<16>>; 4],
        destination: DFF<Bits<32>>,
        parts: [DFF<Bits<32>>; 3],
        body: Signal<Local, Bits<96>>,
        addresses: Signal<Local, Bits<64>>,
        term: Signal<Local, Bits<16>>,
    }
}

impl Logic for Builder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, draft, word, busy, sum, destination);
        clock!(self, clock, icrc);
        self.built.next = self.word.q.val().get_bit(11);
        self.notice.next = self.draft.q.val();
        self.notice.next.sum = bit_cast::<16, 17>(self.sum.q.val());
        self.notice.next.icrc = self.icrc.sum.val();

        for i in 0..4 {
            self.halves[i].clock.next = self.clock.val();
            self.halves[i].d.next = 0.into();
            if self.word.q.val().get_bit(i) {
                self.halves[i].d.next = self.draft.q.val().addresses.get_bits::<16>(16 * i);
            }
        }
        self.destination.d.next = 0.into();
        if self.word.q.val().get_bit(0) {
            self.destination.d.next = self.draft.q.val().addresses.get_bits::<32>(32);
        }
        self.body.next = bit_cast::<96, 72>(self.draft.q.val().body) << 8;
        for i in 0..3 {
            self.parts[i].clock.next = self.clock.val();
            self.parts[i].d.next = 0.into();
            if self.word.q.val().get_bit(5 + i) {
                self.parts[i].d.next = self.body.val().get_bits::<32>(32 * i);
            }
        }

        self.icrc.enable.next = self.busy.q.val();
        self.icrc.terms.next = self.icrc.sum.val()
            ^ (self.destination.q.val() | self.parts[0].q.val() | self.parts[1].q.val() | self.parts[2].q.val());
        self.term.next =
            self.halves[0].q.val() | self.halves[1].q.val() | self.halves[2].q.val() | self.halves[3].q.val();
        if self.word.q.val().get_bit(0) {
            self.icrc.terms.next = self.draft.q.val().addresses.get_bits::<32>(0);
            self.term.next = self.term.val() | (bit_cast::<16, 3>(self.draft.q.val().priority) << 13);
        }
        self.sum.d.next =
            (self.sum.q.val() & 0xffff) + bit_cast::<17, 16>(self.term.val()) + self.sum.q.val().get_bit(16);
        self.word.d.next = self.word.q.val() << 1;
        if self.word.q.val().get_bit(10) {
            self.busy.d.next = false;
        }

        self.begun.next = self.due.val().valid && self.room.val() && !self.busy.q.val();
        self.dropped.next = self.due.val().valid && !self.begun.val();
        self.addresses.next = 0.into();
        if self.begun.val() {
            self.busy.d.next = true;
            self.word.d.next = 1.into();
            // The sum of the template's header.
            self.sum.d.next = 0x4dc5.into();
            self.draft.d.next.priority = self.control_priority.val();
            self.draft.d.next.link.dest_mac = self.origin.val().link.source_mac;
            self.draft.d.next.link.source_mac = self.origin.val().link.dest_mac;
            self.draft.d.next.link.tagged = self.origin.val().link.tagged;
            self.draft.d.next.link.tag =
                (self.origin.val().link.tag & 0xff0f) | (bit_cast::<16, 3>(self.control_priority.val()) << 5);
            for byte in 0..4 {
                self.addresses.next =
                    (self.addresses.val() << 8) | (self.origin.val().source.get_bits::<64>(8 * byte) & 0xff);
            }
            for byte in 0..4 {
                self.addresses.next =
                    (self.addresses.val() << 8) | (self.origin.val().destination.get_bits::<64>(8 * byte) & 0xff);
            }
            self.draft.d.next.addresses = self.addresses.val();
            self.draft.d.next.body = bit_cast::<72, 24>(
                (self.origin.val().qpn << 16) | (self.origin.val().qpn & 0xff00) | (self.origin.val().qpn >> 16),
            ) | (bit_cast::<72, 16>((self.due.val().load << 8) | (self.due.val().load >> 8))
                << 24)
                | (bit_cast::<72, 24>(
                    (self.due.val().share << 16) | (self.due.val().share & 0xff00) | (self.due.val().share >> 16),
                ) << 48);
        }

        if self.reset.val() {
            self.busy.d.next = false;
            self.word.d.next = 0.into();
        }
    }
}
