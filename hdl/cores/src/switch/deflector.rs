//! Dart's in-order deflection.

use super::delay::Delay;
use super::records::{Detour, Job, Prospect};
use crate::common::opcodes::{FIRSTS, LASTS, PARTS, RESPONSES};
use crate::common::{Kind, Summary, new_block, record, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::Capacity;
use weir_model::switch::deflection::ENTRIES;

record! {
    /// What the law needs of a frame's headers.
    struct Packet {
        /// It is part of a SEND or a WRITE.
        is_part: bool,
        starts: bool,
        ends: bool,
        has_tokens: bool,
        lid: Bits<16>,
        qpn: Bits<24>,
    }

    /// A QP whose message is on a detour.
    struct Entry {
        lid: Bits<16>,
        qpn: Bits<24>,
        port: Bits<5>,
    }

    /// What is looked up for a packet in the cycle before its turn.
    struct Survey {
        /// It is a routed part of a SEND or a WRITE.
        counts: bool,
        /// It also has a token, and is a first packet with a way round, or a later one.
        may_begin: bool,
        may_follow: bool,
        /// The entries that name its QP, live or not.
        matches: Bits<ENTRIES>,
        /// The ports whose queue of its class is long.
        long: Bits<32>,
        /// The ports of its route whose queue is not.
        open: Bits<32>,
    }
}

new_block! {
    /// `weir_model::switch::deflection::Deflector`, for one input.
    ///
    /// A frame's `prospect` must follow its `summary` by five cycles, and `routed` by six. `steered` follows `routed`
    /// without a clock. It takes a frame in each cycle and never stalls.
    pub(super) struct Deflector(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        /// How many entries may be used.
        pub room: Signal<In, Bits<4>>,
        /// This is the last cycle of a period of the ageing time.
        pub period_ends: Signal<In, bool>,
        /// The classes whose queues are long at each output.
        pub longs: Vec<Signal<In, Bits<8>>> = several(capacity.ports()),
        pub summary: Signal<In, Summary>,
        pub prospect: Signal<In, Prospect>,
        pub routed: Signal<In, Job>,
        pub steered: Signal<Out, Job>,
        routing: Delay<Packet> = Delay::build(5),
        packet: DFF<Packet>,
        survey: DFF<Survey>,
        entries: [DFF<Entry>; ENTRIES],
        /// A bit for each entry: it may be used; it is in use; it has had no packet in this period.
        usable: DFF<Bits<ENTRIES>>,
        live: DFF<Bits<ENTRIES>>,
        idle: DFF<Bits<ENTRIES>>,
        /// The ports above the last detour's, which go before the others.
        ahead: DFF<Bits<32>>,
        /// The ports' numbers, highest first.
        downwards: Vec<Constant<Bits<5>>> =
            (0..capacity.ports()).rev().map(|port| Constant::new(port.to_bits())).collect(),
        /// A READ's responses are no part of a message here.
        parts: Constant<Bits<32>> = Constant::new((PARTS & !RESPONSES).to_bits()),
        firsts: Constant<Bits<32>> = Constant::new((FIRSTS & !RESPONSES).to_bits()),
        lasts: Constant<Bits<32>> = Constant::new((LASTS & !RESPONSES).to_bits()),
        opcode: Signal<Local, Bits<5>>,
        entry: Signal<Local, Entry>,
        mask: Signal<Local, Bits<ENTRIES>>,
        long: Signal<Local, Bits<32>>,
        counts: Signal<Local, bool>,
        known: Signal<Local, Bits<ENTRIES>>,
        known_port: Signal<Local, Bits<5>>,
        vacant: Signal<Local, Bits<ENTRIES>>,
        turn: Signal<Local, Bits<5>>,
        begins: Signal<Local, bool>,
        follows: Signal<Local, bool>,
        kept: Signal<Local, Bits<ENTRIES>>,
    }
}

impl Logic for Deflector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, packet, survey, usable, live, idle, ahead);
        clock!(self, clock, routing);
        self.opcode.next = bit_cast::<5, 8>(self.summary.val().opcode);
        self.routing.reset.next = false;
        self.routing.early.next.is_part = self.summary.val().kind == Kind::Roce
            && !(self.summary.val().opcode >> 5).any()
            && self.parts.val().get_bit(self.opcode.val().index());
        self.routing.early.next.starts = self.firsts.val().get_bit(self.opcode.val().index());
        self.routing.early.next.ends = self.lasts.val().get_bit(self.opcode.val().index());
        self.routing.early.next.has_tokens = self.summary.val().tokens.any();
        self.routing.early.next.lid = bit_cast::<16, 32>(self.summary.val().destination);
        self.routing.early.next.qpn = self.summary.val().qpn;

        // Survey. An entry that is not live takes the QP of the packet ahead, in case that one claims it.
        self.packet.d.next = self.routing.late.val();
        self.mask.next = 0.into();
        if self.routing.late.val().lid == self.packet.q.val().lid
            && self.routing.late.val().qpn == self.packet.q.val().qpn
        {
            self.mask.next = !self.live.q.val();
        }
        for i in 0..self.entries.len() {
            self.entry.next = self.entries[i].q.val();
            if self.live.q.val().get_bit(i)
                && self.routing.late.val().lid == self.entry.val().lid
                && self.routing.late.val().qpn == self.entry.val().qpn
            {
                self.mask.next = self.mask.val().replace_bit(i, true);
            }
        }
        self.survey.d.next.matches = self.mask.val();
        self.long.next = 0.into();
        for port in 0..self.longs.len() {
            self.long.next =
                self.long.val().replace_bit(port, self.longs[port].val().get_bit(self.prospect.val().class.index()));
        }
        self.survey.d.next.long = self.long.val();
        self.survey.d.next.open = self.prospect.val().ports & !self.long.val();
        self.counts.next = self.prospect.val().valid && self.routing.late.val().is_part;
        self.survey.d.next.counts = self.counts.val();
        self.survey.d.next.may_begin = self.counts.val()
            && self.routing.late.val().has_tokens
            && self.routing.late.val().starts
            && (self.prospect.val().ports & !self.long.val()).any();
        self.survey.d.next.may_follow =
            self.counts.val() && self.routing.late.val().has_tokens && !self.routing.late.val().starts;
        for i in 0..self.entries.len() {
            self.mask.next = self.mask.val().replace_bit(i, self.room.val() > i.to_bits::<4>());
        }
        self.usable.d.next = self.mask.val();

        // Find its entry or a vacant one, and the port whose turn it is.
        self.known.next = self.survey.q.val().matches & self.live.q.val();
        self.known_port.next = 0.into();
        self.vacant.next = 0.into();
        for i in 0..self.entries.len() {
            self.entry.next = self.entries[i].q.val();
            if self.known.val().get_bit(i) {
                self.known_port.next = self.known_port.val() | self.entry.val().port;
            }
            if self.usable.q.val().get_bit(i) && !self.live.q.val().get_bit(i) {
                self.vacant.next = bits::<ENTRIES>(0).replace_bit(i, true);
            }
        }
        self.turn.next = 0.into();
        for i in 0..self.downwards.len() {
            if self.survey.q.val().open.get_bit(self.downwards[i].val().index()) {
                self.turn.next = self.downwards[i].val();
            }
        }
        for i in 0..self.downwards.len() {
            if (self.survey.q.val().open & self.ahead.q.val()).get_bit(self.downwards[i].val().index()) {
                self.turn.next = self.downwards[i].val();
            }
        }

        // Decide.
        self.begins.next = self.survey.q.val().may_begin
            && self.survey.q.val().long.get_bit(self.routed.val().port.index())
            && (self.packet.q.val().ends || (self.known.val() | (self.usable.q.val() & !self.live.q.val())).any());
        self.follows.next = self.survey.q.val().may_follow && self.known.val().any();
        self.steered.next = self.routed.val();
        if self.begins.val() {
            self.steered.next.detour = Detour::Begun;
            self.steered.next.port = self.turn.val();
            self.ahead.d.next = !bits::<32>(1) << self.turn.val();
        } else if self.follows.val() {
            self.steered.next.detour = Detour::Followed;
            self.steered.next.port = self.known_port.val();
        }

        // A packet ends its QP's entry, unless it is deflected and more are to come.
        self.kept.next = 0.into();
        if (self.begins.val() || self.follows.val()) && !self.packet.q.val().ends {
            self.kept.next = self.vacant.val();
            if self.known.val().any() {
                self.kept.next = self.known.val();
            }
        }
        self.mask.next = self.live.q.val();
        if self.survey.q.val().counts {
            self.mask.next = self.mask.val() & !self.known.val();
        }
        self.idle.d.next = self.idle.q.val() & !self.kept.val();
        if self.period_ends.val() {
            self.mask.next = self.mask.val() & !self.idle.q.val();
            self.idle.d.next = !bits::<ENTRIES>(0);
        }
        self.live.d.next = self.mask.val() | self.kept.val();
        for i in 0..self.entries.len() {
            self.entry.next = self.entries[i].q.val();
            if !self.live.q.val().get_bit(i) {
                self.entry.next.lid = self.packet.q.val().lid;
                self.entry.next.qpn = self.packet.q.val().qpn;
            }
            if self.begins.val() && (self.known.val() | !self.live.q.val()).get_bit(i) {
                self.entry.next.port = self.turn.val();
            }
            self.entries[i].clock.next = self.clock.val();
            self.entries[i].d.next = self.entry.val();
        }

        if self.reset.val() {
            self.survey.d.next.may_begin = false;
            self.live.d.next = 0.into();
            self.ahead.d.next = !bits::<32>(1);
        }
    }
}
