//! A notice's fields, its checksum and its ICRC.

use super::{ADDRESSES_BITS, BODY_BITS, Due, IPV4_DESTINATION, IPV4_SOURCE, Notice, Origin};
use crate::common::icrc::{self, Parities};
use crate::common::layout::{TAG, bth, ethernet, ipv4};
use crate::common::new_block;
use crate::common::prelude::*;
use crate::common::templates::IPV4_SUM;

/// Where the body begins in its first word.
const BODY_IN_WORD: usize = bth::PSN % 32;
/// The steps of a notice over IPv6, and the one at which a notice over IPv4 begins: their addresses end together.
const STEPS: usize = 19;
const IPV4_FIRST: usize = 7;
/// The step that sums the body's first word.
const BODY_STEP: usize = 13;

new_block! {
    /// Builds one notice at a time, a word of its ICRC in each cycle.
    ///
    /// A `notice` is `built` 12 cycles after it is `due`, or 19 over IPv6, and the next may be due in that cycle. It
    /// never stalls: one that is due sooner, or while there is no `room`, is `dropped`.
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
        /// Its destination QP.
        pub qpn: Signal<In, Qpn>,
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
        /// Bit n is clear in step n. Negated, because it resets many flip-flops, and Yosys would give each an inverter.
        /// The words before the addresses are the same in every notice, and take no step.
        other_steps: DFF<Bits<STEPS>>,
        is_first: DFF<bool>,
        busy: DFF<bool>,
        /// What the addresses and the body add to the template's ICRC.
        icrc: Parities<32> = icrc::word_step(),
        /// The IPv4 header's sum below a carry, with its bytes swapped as its terms' are.
        sum: DFF<Bits<{ CHECKSUM_BITS + 1 }>>,
        /// The terms of the two sums, each 0 but in its own cycle. A flip-flop's reset input selects for nothing.
        halves: [DFF<Checksum>; 4],
        ipv4_word: DFF<Bits<32>>,
        /// In the order in which a notice has them: the first eight, or behind a tag the last.
        ipv6_words: [DFF<Bits<32>>; 9],
        parts: [DFF<Bits<32>>; 3],
        /// The same negated steps, for the terms that only one version of IP has.
        other_ipv4_steps: DFF<Bits<4>>,
        other_ipv6_steps: DFF<Bits<9>>,
        /// The notice's IPv4 source and then its destination. For IPv6 they are 0.
        ipv4_addresses: DFF<Bits<{ 2 * IPV4_BITS }>>,
        reply: Signal<Local, Bits<{ ADDRESSES_BITS + TAG }>>,
        starts_ipv6: Signal<Local, bool>,
        word: Signal<Local, Bits<32>>,
        body: Signal<Local, Bits<96>>,
        term: Signal<Local, Checksum>,
    }
}

#[kernel]
impl Logic for NoticeBuilder {
    fn update(&mut self) {
        dff_setup!(self, clock, draft, other_steps, is_first, busy, sum, ipv4_addresses, ipv4_word);
        dff_setup!(self, clock, other_ipv4_steps, other_ipv6_steps);
        clock!(self, clock, icrc);
        let other_steps = self.other_steps.q.val();
        let other_ipv4_steps = self.other_ipv4_steps.q.val();
        let other_ipv6_steps = self.other_ipv6_steps.q.val();
        let ipv4_addresses = self.ipv4_addresses.q.val();
        let draft = self.draft.q.val();
        let due = self.due.val();
        let origin = self.origin.val();

        self.built.next = !other_steps.get_bit(STEPS - 1);
        self.notice.next = draft;
        self.notice.next.sum = bit_cast::<16, _>(self.sum.q.val());
        self.notice.next.icrc = self.icrc.sum.val();

        for i in 0..4 {
            self.halves[i].clock.next = self.clock.val();
            self.halves[i].d.next = ipv4_addresses.get_bits::<16>(16 * i);
            if other_ipv4_steps.get_bit(i) {
                self.halves[i].d.next = 0.into();
            }
        }
        self.ipv4_word.d.next = ipv4_addresses.get_bits::<IPV4_BITS>(IPV4_BITS);
        if other_ipv4_steps.get_bit(0) {
            self.ipv4_word.d.next = 0.into();
        }
        self.word.next = self.ipv4_word.q.val();
        self.reply.next =
            placed_at::<{ ADDRESSES_BITS + TAG }>(draft.origin.addresses.get_bits::<IPV6_BITS>(IPV6_BITS), 0)
                | placed_at::<{ ADDRESSES_BITS + TAG }>(
                    draft.origin.addresses.get_bits::<{ IPV6_BITS + TAG }>(0),
                    IPV6_BITS,
                );
        for i in 0..9 {
            self.ipv6_words[i].clock.next = self.clock.val();
            self.ipv6_words[i].d.next = self.reply.val().get_bits::<32>(32 * i);
            if other_ipv6_steps.get_bit(i) {
                self.ipv6_words[i].d.next = 0.into();
            }
            self.word.next = self.word.val() | self.ipv6_words[i].q.val();
        }
        self.body.next = placed_at::<96>(draft.body, BODY_IN_WORD);
        for i in 0..3 {
            self.parts[i].clock.next = self.clock.val();
            self.parts[i].d.next = self.body.val().get_bits::<32>(32 * i);
            if other_steps.get_bit(BODY_STEP - 1 + i) {
                self.parts[i].d.next = 0.into();
            }
            self.word.next = self.word.val() | self.parts[i].q.val();
        }

        self.icrc.enable.next = self.busy.q.val();
        self.icrc.terms.next = self.icrc.sum.val() ^ self.word.val();
        self.term.next =
            self.halves[0].q.val() | self.halves[1].q.val() | self.halves[2].q.val() | self.halves[3].q.val();
        if self.is_first.q.val() {
            self.icrc.terms.next = ipv4_addresses.get_bits::<IPV4_BITS>(0);
            self.term.next = self.term.val() | placed_at::<CHECKSUM_BITS>(draft.priority, ipv4::PRIORITY);
        }
        self.sum.d.next =
            (self.sum.q.val() & 0xffff) + bit_cast::<17, _>(self.term.val()) + self.sum.q.val().get_bit(16);
        if !other_steps.get_bit(STEPS - 2) {
            self.busy.d.next = false;
        }

        self.begun.next = due.valid && self.room.val() && !self.busy.q.val();
        self.dropped.next = due.valid && !self.begun.val();
        self.starts_ipv6.next = self.begun.val() && origin.is_ipv6;
        self.is_first.d.next = self.begun.val();
        self.other_steps.d.next = (other_steps << 1)
            .replace_bit(0, !self.starts_ipv6.val())
            .replace_bit(IPV4_FIRST, other_steps.get_bit(IPV4_FIRST - 1) && (!self.begun.val() || origin.is_ipv6));
        self.other_ipv4_steps.d.next = (other_ipv4_steps << 1).replace_bit(0, !self.begun.val() || origin.is_ipv6);
        self.other_ipv6_steps.d.next = (other_ipv6_steps << 1)
            .replace_bit(0, !self.starts_ipv6.val() || origin.link.tagged)
            .replace_bit(1, other_ipv6_steps.get_bit(0) && !(self.starts_ipv6.val() && origin.link.tagged))
            .replace_bit(8, other_ipv6_steps.get_bit(7) || !draft.origin.link.tagged);
        if self.begun.val() {
            self.busy.d.next = true;
            self.sum.d.next = bit_cast::<17, _>(swap_bytes::<16>(IPV4_SUM.to_bits::<16>()));
            self.ipv4_addresses.d.next = placed_at::<64>(origin.addresses.get_bits::<IPV4_BITS>(IPV4_DESTINATION), 0)
                | placed_at::<64>(origin.addresses.get_bits::<IPV4_BITS>(IPV4_SOURCE), IPV4_BITS);
            if origin.link.tagged {
                self.ipv4_addresses.d.next =
                    placed_at::<64>(origin.addresses.get_bits::<IPV4_BITS>(TAG + IPV4_DESTINATION), 0)
                        | placed_at::<64>(origin.addresses.get_bits::<IPV4_BITS>(TAG + IPV4_SOURCE), IPV4_BITS);
            }
            self.draft.d.next.priority = self.control_priority.val();
            self.draft.d.next.origin = origin;
            self.draft.d.next.origin.link.tag = (origin.link.tag & 0xff0f)
                | placed_at::<16>(self.control_priority.val(), ethernet::TAG_PRIORITY - ethernet::TAG_CONTROL);
            self.draft.d.next.body = placed_at::<BODY_BITS>(swap_bytes::<24>(self.qpn.val()), 0)
                | placed_at::<BODY_BITS>(swap_bytes::<16>(due.load), bth::NOTICE_LOAD - bth::PSN)
                | placed_at::<BODY_BITS>(swap_bytes::<24>(due.share), bth::NOTICE_SHARE - bth::PSN);
        }
        if self.starts_ipv6.val() {
            self.ipv4_addresses.d.next = 0.into();
        }

        if self.reset.val() {
            self.busy.d.next = false;
            self.other_steps.d.next = !bits::<STEPS>(0);
            self.other_ipv4_steps.d.next = !bits::<4>(0);
            self.other_ipv6_steps.d.next = !bits::<9>(0);
        }
    }
}
