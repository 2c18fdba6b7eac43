//! Dart's in-order deflection.

use super::records::{Candidates, Detour, Job};
use crate::common::prelude::*;
use crate::common::{Delay, Kind, OpcodeDecoder, Summary, new_block, record, several};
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
        lid: Lid,
        qpn: Qpn,
    }

    /// A QP whose message is on a detour.
    struct Entry {
        lid: Lid,
        qpn: Qpn,
        port: PortNumber,
    }

    /// What is looked up for a packet in the cycle before its turn.
    struct Lookahead {
        /// It is a routed part of a SEND or a WRITE.
        counts: bool,
        /// It also has a token, and is a first packet with a way round, or a later one.
        may_begin: bool,
        may_follow: bool,
        /// The entries that name its QP, live or not.
        matches: Bits<ENTRIES>,
        /// The ports whose queue of its class is long.
        long: Ports,
        /// The ports of its route whose queue is not.
        open: Ports,
    }
}

new_block! {
    /// Sends one input's messages round a long queue, in order. The twin of
    /// `weir_model::switch::deflection::Deflector`.
    ///
    /// A frame's `candidates` must follow its `summary` by five cycles, and `routed` by six. `steered` follows `routed`
    /// without a clock. It takes a frame in each cycle and never stalls.
    ///
    /// Damaged frames and those for unknown LIDs change no entry. A frame that admission then drops does, so the rest
    /// of its message still follows one path.
    pub(super) struct Deflector(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// How many entries may be used.
        pub room: Signal<In, Bits<4>>,
        /// This is the last cycle of a period of the ageing time.
        pub period_ends: Signal<In, bool>,
        /// The classes whose queues are long at each output.
        pub longs: Vec<Signal<In, Classes>> = several(capacity.ports()),
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// The ports that the frame may choose from.
        pub candidates: Signal<In, Candidates>,
        /// The frame, with the port that the hash gives.
        pub routed: Signal<In, Job>,
        /// The same, with its detour if it takes one.
        pub steered: Signal<Out, Job>,
        routing: Delay<Packet> = Delay::build(5),
        packet: DFF<Packet>,
        lookahead: DFF<Lookahead>,
        entries: [DFF<Entry>; ENTRIES],
        /// A bit for each entry: it may be used; it is not in use; it has had no packet in this period.
        usable: DFF<Bits<ENTRIES>>,
        /// Negated, because it enables many flip-flops, and Yosys would give each an inverter.
        unused: DFF<Bits<ENTRIES>>,
        idle: DFF<Bits<ENTRIES>>,
        /// The ports above the last detour's, which go before the others.
        ahead: DFF<Ports>,
        /// The ports' numbers, highest first.
        downwards: Vec<Constant<PortNumber>> =
            (0..capacity.ports()).rev().map(|port| Constant::new(port.to_bits())).collect(),
        /// A packet for a higher one has no route.
        last_lid: Constant<Lid> = Constant::new((capacity.lids() - 1).to_bits()),
        opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        entry: Signal<Local, Entry>,
        mask: Signal<Local, Bits<ENTRIES>>,
        long: Signal<Local, Ports>,
        counts: Signal<Local, bool>,
        known: Signal<Local, Bits<ENTRIES>>,
        known_port: Signal<Local, PortNumber>,
        vacant: Signal<Local, Bits<ENTRIES>>,
        turn: Signal<Local, PortNumber>,
        begins: Signal<Local, bool>,
        follows: Signal<Local, bool>,
        kept: Signal<Local, Bits<ENTRIES>>,
    }
}

#[kernel]
impl Logic for Deflector {
    fn update(&mut self) {
        dff_setup!(self, clock, packet, lookahead, usable, unused, idle, ahead);
        clock!(self, clock, routing);
        let summary = self.summary.val();
        let opcode = self.opcodes.sets.val();
        let next_packet = self.routing.late.val();
        let packet = self.packet.q.val();
        let unused = self.unused.q.val();
        let candidates = self.candidates.val();
        let lookahead = self.lookahead.q.val();

        self.opcodes.opcode.next = summary.opcode;
        self.routing.reset.next = self.reset.val();
        self.routing.early.next.is_part = summary.kind == Kind::Roce && opcode.is_part && !opcode.is_response;
        self.routing.early.next.starts = opcode.starts;
        self.routing.early.next.ends = opcode.ends;
        self.routing.early.next.has_tokens = summary.tokens.any();
        self.routing.early.next.lid = bit_cast::<LID_BITS, _>(summary.destination) & self.last_lid.val();
        self.routing.early.next.qpn = summary.qpn;

        // Look ahead. An entry that is not live takes the QP of the packet ahead, in case that one claims it.
        self.packet.d.next = next_packet;
        self.mask.next = 0.into();
        if next_packet.lid == packet.lid && next_packet.qpn == packet.qpn {
            self.mask.next = unused;
        }
        for i in 0..self.entries.len() {
            self.entry.next = self.entries[i].q.val();
            if !unused.get_bit(i) && next_packet.lid == self.entry.val().lid && next_packet.qpn == self.entry.val().qpn
            {
                self.mask.next = self.mask.val().replace_bit(i, true);
            }
        }
        self.lookahead.d.next.matches = self.mask.val();
        self.long.next = 0.into();
        for port in 0..self.longs.len() {
            self.long.next =
                self.long.val().replace_bit(port, self.longs[port].val().get_bit(candidates.class.index()));
        }
        self.lookahead.d.next.long = self.long.val();
        self.lookahead.d.next.open = candidates.ports & !self.long.val();
        self.counts.next = candidates.valid && next_packet.is_part;
        self.lookahead.d.next.counts = self.counts.val();
        self.lookahead.d.next.may_begin = self.counts.val()
            && next_packet.has_tokens
            && next_packet.starts
            && (candidates.ports & !self.long.val()).any();
        self.lookahead.d.next.may_follow = self.counts.val() && next_packet.has_tokens && !next_packet.starts;
        for i in 0..self.entries.len() {
            self.mask.next = self.mask.val().replace_bit(i, self.room.val() > i.to_bits::<4>());
        }
        self.usable.d.next = self.mask.val();

        // Find its entry or a vacant one, and the port whose turn it is.
        self.known.next = lookahead.matches & !unused;
        self.known_port.next = 0.into();
        self.vacant.next = 0.into();
        for i in 0..self.entries.len() {
            self.entry.next = self.entries[i].q.val();
            if self.known.val().get_bit(i) {
                self.known_port.next = self.known_port.val() | self.entry.val().port;
            }
            if self.usable.q.val().get_bit(i) && unused.get_bit(i) {
                self.vacant.next = bits::<ENTRIES>(0).replace_bit(i, true);
            }
        }
        self.turn.next = 0.into();
        for i in 0..self.downwards.len() {
            if lookahead.open.get_bit(self.downwards[i].val().index()) {
                self.turn.next = self.downwards[i].val();
            }
        }
        for i in 0..self.downwards.len() {
            if (lookahead.open & self.ahead.q.val()).get_bit(self.downwards[i].val().index()) {
                self.turn.next = self.downwards[i].val();
            }
        }

        // Decide.
        self.begins.next = lookahead.may_begin
            && lookahead.long.get_bit(self.routed.val().port.index())
            && (packet.ends || (self.known.val() | (self.usable.q.val() & unused)).any());
        self.follows.next = lookahead.may_follow && self.known.val().any();
        self.steered.next = self.routed.val();
        if self.begins.val() {
            self.steered.next.detour = Detour::Begun;
            self.steered.next.port = self.turn.val();
            self.ahead.d.next = !bits::<PORTS_BITS>(1) << self.turn.val();
        } else if self.follows.val() {
            self.steered.next.detour = Detour::Followed;
            self.steered.next.port = self.known_port.val();
        }

        // A packet ends its QP's entry, unless it is deflected and more are to come.
        self.kept.next = 0.into();
        if (self.begins.val() || self.follows.val()) && !packet.ends {
            self.kept.next = self.vacant.val();
            if self.known.val().any() {
                self.kept.next = self.known.val();
            }
        }
        self.mask.next = !unused;
        if lookahead.counts {
            self.mask.next = self.mask.val() & !self.known.val();
        }
        self.idle.d.next = self.idle.q.val() & !self.kept.val();
        if self.period_ends.val() {
            self.mask.next = self.mask.val() & !self.idle.q.val();
            self.idle.d.next = !bits::<ENTRIES>(0);
        }
        self.unused.d.next = !(self.mask.val() | self.kept.val());
        for i in 0..self.entries.len() {
            self.entry.next = self.entries[i].q.val();
            if unused.get_bit(i) {
                self.entry.next.lid = packet.lid;
                self.entry.next.qpn = packet.qpn;
            }
            if self.begins.val() && (self.known.val() | unused).get_bit(i) {
                self.entry.next.port = self.turn.val();
            }
            self.entries[i].clock.next = self.clock.val();
            self.entries[i].d.next = self.entry.val();
        }

        if self.reset.val() {
            self.lookahead.d.next.may_begin = false;
            self.unused.d.next = !bits::<ENTRIES>(0);
            self.ahead.d.next = !bits::<PORTS_BITS>(1);
        }
    }
}
