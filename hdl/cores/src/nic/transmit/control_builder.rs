//! CNPs and counts, from a QP's index to beats.

use super::Word;
use crate::common::icrc::{self, Parities};
use crate::common::templates::{ipv4_cnp, ipv6_cnp};
use crate::common::{Fifo, new_block, record};
use crate::nic::ForQp;
use crate::nic::contexts::Peer;
use crate::nic::dart::Count;
use crate::nic::registers::{NotificationSettings, PortSettings};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::frame::Opcode;

/// `N` words of a template, from word `first` on.
fn words<const N: usize>(template: &[u8], first: usize) -> [Constant<Bits<32>>; N] {
    std::array::from_fn(|word| Constant::new(u32::from_be_bytes(template.as_chunks().0[first + word]).to_bits()))
}

record! {
    /// What a count says. All is 0 in a CNP.
    struct Told {
        is_count: bool,
        own_qpn: Bits<24>,
        senders: Bits<15>,
        share: Bits<21>,
    }

    /// What of the registers a frame uses, held still while it is built and sent.
    struct Own {
        ipv4: Bits<32>,
        traffic_class: Bits<8>,
        tagged: bool,
        tag: Bits<16>,
    }

    /// The word that is next: one bit of one header, or none. UDP's words run on to the ICRC.
    struct Turn {
        ipv4: Bits<5>,
        ipv6: Bits<10>,
        udp: Bits<10>,
    }
}

new_block! {
    /// Queues requests for CNPs, and builds one frame at a time: a `count`, else a CNP. It makes a word in each cycle,
    /// so the four layouts differ only in which register takes it.
    ///
    /// A request is `offered` 16 cycles later if none is ahead of it, or 21 over IPv6. From three cycles after that,
    /// `word` is its first beat until one `pop`, and its second until the next. Requests may come for eight cycles
    /// after `room` falls.
    pub(in crate::nic) struct ControlBuilder() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub port: Signal<In, PortSettings>,
        pub settings: Signal<In, NotificationSettings>,
        pub lookup: Signal<Out, ForQp>,
        /// In the cycle after a `lookup`.
        pub peer_found: Signal<In, Peer>,
        pub request: Signal<In, ForQp>,
        pub room: Signal<Out, bool>,
        pub count: Signal<In, Count>,
        pub count_taken: Signal<Out, bool>,
        /// A frame is built, and has not been `taken`.
        pub offered: Signal<Out, bool>,
        pub taken: Signal<In, bool>,
        pub word: Signal<Out, Word>,
        pub pop: Signal<In, bool>,
        requests: Fifo<Bits<16>>,
        /// What the `fields` add to the template's ICRC.
        icrc: Parities<32> = icrc::word_step(),
        has_room: DFF<bool>,
        busy: DFF<bool>,
        fetching: DFF<bool>,
        fetching_count: DFF<bool>,
        waiting: DFF<bool>,
        at_second: DFF<bool>,
        peer: DFF<Peer>,
        told: DFF<Told>,
        own: DFF<Own>,
        turn: DFF<Turn>,
        /// `fixed` and `fields` of the turn before, in the wire's byte order.
        made_fixed: DFF<Bits<32>>,
        made_fields: DFF<Bits<32>>,
        made_first: DFF<bool>,
        made_icrc: DFF<bool>,
        /// A bit for the place that takes it. All are 0 when none does.
        place: DFF<Bits<21>>,
        is_summing: DFF<bool>,
        /// The frame from byte 14 on.
        places: [DFF<Bits<32>>; 21],
        /// Its first 12 bytes.
        macs: DFF<Bits<96>>,
        /// The IPv4 checksum's sum, below a carry.
        sum: DFF<Bits<17>>,
        addend: DFF<Bits<16>>,
        sum_is_ready: DFF<bool>,
        starts: Signal<Local, bool>,
        /// How a word differs from the template's where the ICRC covers it, and the rest of it.
        fields: Signal<Local, Bits<32>>,
        fixed: Signal<Local, Bits<32>>,
        own_ipv6: [Signal<Local, Bits<32>>; 4],
        placed: Signal<Local, Bits<32>>,
        checksum: Signal<Local, Bits<32>>,
        ethertype: Signal<Local, Bits<16>>,
        /// The MAC addresses as one number, and in the wire's byte order.
        addresses: Signal<Local, Bits<96>>,
        turned: Signal<Local, Bits<96>>,
        first_beat: Signal<Local, Bits<512>>,
        ipv4_header: [Constant<Bits<32>>; 5] = words(&ipv4_cnp(), 0),
        ipv6_header: [Constant<Bits<32>>; 10] = words(&ipv6_cnp(), 0),
        ipv4_payload: [Constant<Bits<32>>; 10] = words(&ipv4_cnp(), 5),
        ipv6_payload: [Constant<Bits<32>>; 10] = words(&ipv6_cnp(), 10),
        /// The bits in which a count's opcode differs from a CNP's.
        to_count: Constant<Bits<32>> = Constant::new((u32::from(Opcode::CNP.0 ^ Opcode::COUNT.0) << 24).to_bits()),
    }
}

impl Logic for ControlBuilder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, has_room, busy, fetching, fetching_count, waiting, at_second, peer, told, own);
        dff_setup!(self, clock, turn, made_fixed, made_fields, made_first, made_icrc, place, is_summing, sum, addend);
        dff_setup!(self, clock, sum_is_ready, macs);
        clock!(self, clock, requests, icrc);
        self.room.next = self.has_room.q.val();
        self.offered.next = self.waiting.q.val();
        self.count_taken.next = self.fetching_count.q.val();

        // Choose.
        self.requests.reset.next = self.reset.val();
        self.requests.push.next = self.request.val().valid;
        self.requests.entry.next = self.request.val().qp;
        self.requests.pop.next = !self.busy.q.val() && !self.count.val().valid;
        self.has_room.d.next = self.requests.level.val() < 24;
        self.starts.next = !self.busy.q.val() && (self.requests.valid.val() || self.count.val().valid);
        self.lookup.next.valid = self.starts.val();
        self.lookup.next.qp = self.requests.head.val();
        if self.count.val().valid {
            self.lookup.next.qp = self.count.val().qp;
        }
        self.fetching.d.next = self.starts.val();
        self.fetching_count.d.next = !self.busy.q.val() && self.count.val().valid;
        self.busy.d.next = self.starts.val() || (self.busy.q.val() && !(self.at_second.q.val() && self.pop.val()));

        // Fetch.
        self.addresses.next = 0.into();
        self.turned.next = 0.into();
        self.turn.d.next.ipv4 =
            (self.turn.q.val().ipv4 << 1).replace_bit(0, self.fetching.q.val() && !self.peer_found.val().is_ipv6);
        self.turn.d.next.ipv6 =
            (self.turn.q.val().ipv6 << 1).replace_bit(0, self.fetching.q.val() && self.peer_found.val().is_ipv6);
        self.turn.d.next.udp = (self.turn.q.val().udp << 1)
            .replace_bit(0, self.turn.q.val().ipv4.get_bit(4) || self.turn.q.val().ipv6.get_bit(9));
        if self.fetching.q.val() {
            self.peer.d.next = self.peer_found.val();
            self.told.d.next.is_count = self.fetching_count.q.val();
            self.told.d.next.own_qpn = 0.into();
            self.told.d.next.senders = 0.into();
            self.told.d.next.share = 0.into();
            if self.fetching_count.q.val() {
                self.told.d.next.own_qpn = self.port.val().qpn_base + bit_cast::<24, 16>(self.count.val().qp);
                self.told.d.next.senders = self.count.val().senders;
                self.told.d.next.share = self.count.val().share;
            }
            self.addresses.next = (bit_cast::<96, 48>(self.peer_found.val().mac) << 48)
                | (bit_cast::<96, 16>(self.port.val().mac_high) << 32)
                | bit_cast::<96, 32>(self.port.val().mac_low);
            for i in 0..12 {
                self.turned.next = (self.turned.val() << 8) | ((self.addresses.val() >> (8 * i)) & 0xff);
            }
            self.macs.d.next = self.turned.val();
            self.own.d.next.ipv4 = self.port.val().ip_address;
            self.own.d.next.traffic_class = (bit_cast::<8, 6>(self.settings.val().cnp_dscp) << 2) | 2;
            self.own.d.next.tagged = self.settings.val().cnp_tagged.any();
            self.own.d.next.tag = (bit_cast::<16, 3>(self.settings.val().cnp_802p_prio) << 13)
                | bit_cast::<16, 12>(self.settings.val().cnp_vlan);
        }

        // Make a word.
        self.fixed.next = 0.into();
        for i in 0..5 {
            if self.turn.q.val().ipv4.get_bit(i) {
                self.fixed.next = self.fixed.val() | self.ipv4_header[i].val();
            }
        }
        for i in 0..10 {
            if self.turn.q.val().ipv6.get_bit(i) {
                self.fixed.next = self.fixed.val() | self.ipv6_header[i].val();
            }
            if self.turn.q.val().udp.get_bit(i) && self.peer.q.val().is_ipv6 {
                self.fixed.next = self.fixed.val() | self.ipv6_payload[i].val();
            } else if self.turn.q.val().udp.get_bit(i) {
                self.fixed.next = self.fixed.val() | self.ipv4_payload[i].val();
            }
        }
        if self.turn.q.val().ipv4.get_bit(0) {
            self.fixed.next = self.fixed.val() | (bit_cast::<32, 8>(self.own.q.val().traffic_class) << 16);
        }
        if self.turn.q.val().ipv6.get_bit(0) {
            self.fixed.next = self.fixed.val() | (bit_cast::<32, 8>(self.own.q.val().traffic_class) << 20);
        }
        if self.turn.q.val().udp.get_bit(3) && self.told.q.val().is_count {
            // It has no BECN.
            self.fixed.next = self.fixed.val().replace_bit(30, false);
        }

        self.own_ipv6[0].next = self.port.val().ipv6_address_0;
        self.own_ipv6[1].next = self.port.val().ipv6_address_1;
        self.own_ipv6[2].next = self.port.val().ipv6_address_2;
        self.own_ipv6[3].next = self.port.val().ipv6_address_3;
        self.fields.next = 0.into();
        for i in 0..4 {
            if self.turn.q.val().ipv6.get_bit(2 + i) {
                self.fields.next = self.fields.val() | self.own_ipv6[i].val();
            }
            if self.turn.q.val().ipv6.get_bit(9 - i) {
                self.fields.next = self.fields.val() | self.peer.q.val().ip.get_bits::<32>(32 * i);
            }
        }
        if self.turn.q.val().ipv4.get_bit(3) {
            self.fields.next = self.fields.val() | self.own.q.val().ipv4;
        }
        if self.turn.q.val().ipv4.get_bit(4) {
            self.fields.next = self.fields.val() | self.peer.q.val().ip.get_bits::<32>(64);
        }
        if self.turn.q.val().udp.get_bit(2) && self.told.q.val().is_count {
            self.fields.next = self.fields.val() | self.to_count.val();
        }
        // A count goes to QP 0, and has the QP's own number as its sequence number.
        if self.turn.q.val().udp.get_bit(3) && !self.told.q.val().is_count {
            self.fields.next = self.fields.val() | bit_cast::<32, 24>(self.peer.q.val().qpn);
        }
        if self.turn.q.val().udp.get_bit(4) {
            self.fields.next = self.fields.val() | bit_cast::<32, 24>(self.told.q.val().own_qpn);
        }
        if self.turn.q.val().udp.get_bit(5) {
            self.fields.next = self.fields.val()
                | (bit_cast::<32, 15>(self.told.q.val().senders) << 16)
                | (bit_cast::<32, 21>(self.told.q.val().share) >> 16);
        }
        if self.turn.q.val().udp.get_bit(6) {
            self.fields.next = self.fields.val() | (bit_cast::<32, 21>(self.told.q.val().share) << 16);
        }
        self.made_fixed.d.next = (self.fixed.val() << 24)
            | ((self.fixed.val() & 0xff00) << 8)
            | ((self.fixed.val() >> 8) & 0xff00)
            | (self.fixed.val() >> 24);
        self.made_fields.d.next = (self.fields.val() << 24)
            | ((self.fields.val() & 0xff00) << 8)
            | ((self.fields.val() >> 8) & 0xff00)
            | (self.fields.val() >> 24);
        self.made_first.d.next = self.turn.q.val().ipv4.get_bit(0) || self.turn.q.val().ipv6.get_bit(0);
        self.made_icrc.d.next = self.turn.q.val().udp.get_bit(9);
        self.is_summing.d.next = self.fetching.q.val() || (self.is_summing.q.val() && !self.made_icrc.q.val());
        self.place.d.next = self.place.q.val() << 1;
        if self.made_icrc.q.val() {
            self.place.d.next = 0.into();
        } else if self.turn.q.val().ipv4.get_bit(0) || self.turn.q.val().ipv6.get_bit(0) {
            self.place.d.next = 1.into();
            if self.own.q.val().tagged {
                self.place.d.next = 2.into();
            }
        }

        // Sum.
        self.icrc.enable.next = self.is_summing.q.val();
        self.icrc.terms.next = self.icrc.sum.val() ^ self.made_fields.q.val();
        if self.made_first.q.val() {
            self.icrc.terms.next = 0.into();
        }
        self.sum.d.next =
            (self.sum.q.val() & 0xffff) + bit_cast::<17, 16>(self.addend.q.val()) + self.sum.q.val().get_bit(16);
        if self.fetching.q.val() {
            // The sum of the template's header.
            self.sum.d.next = 0xc54d.into();
        }
        self.addend.d.next = 0.into();
        if self.turn.q.val().ipv4.get_bit(0) {
            self.addend.d.next = bit_cast::<16, 8>(self.own.q.val().traffic_class);
        } else if self.turn.q.val().ipv4.get_bit(1) {
            self.addend.d.next = self.own.q.val().ipv4.get_bits::<16>(0);
        } else if self.turn.q.val().ipv4.get_bit(2) {
            self.addend.d.next = self.own.q.val().ipv4.get_bits::<16>(16);
        } else if self.turn.q.val().ipv4.get_bit(3) {
            self.addend.d.next = self.peer.q.val().ip.get_bits::<16>(64);
        } else if self.turn.q.val().ipv4.get_bit(4) {
            self.addend.d.next = self.peer.q.val().ip.get_bits::<16>(80);
        }
        self.sum_is_ready.d.next = self.turn.q.val().udp.get_bit(5) && !self.peer.q.val().is_ipv6;

        // Place.
        self.placed.next = self.made_fixed.q.val() ^ self.made_fields.q.val();
        if self.made_icrc.q.val() {
            self.placed.next = self.made_fixed.q.val() ^ self.icrc.sum.val();
        }
        for i in 0..21 {
            self.places[i].clock.next = self.clock.val();
            self.places[i].d.next = self.places[i].q.val();
            if self.place.q.val().get_bit(i) {
                self.places[i].d.next = self.placed.val();
            }
        }
        self.ethertype.next = 0x0008.into();
        if self.peer.q.val().is_ipv6 {
            self.ethertype.next = 0xdd86.into();
        }
        if self.own.q.val().tagged {
            self.places[0].d.next = (bit_cast::<32, 16>(self.ethertype.val()) << 16)
                | bit_cast::<32, 16>((self.own.q.val().tag << 8) | (self.own.q.val().tag >> 8));
            self.ethertype.next = 0x0081.into();
        }
        self.checksum.next = (bit_cast::<32, 8>(!self.sum.q.val().get_bits::<8>(0)) << 24)
            | (bit_cast::<32, 8>(!self.sum.q.val().get_bits::<8>(8)) << 16);
        if self.sum_is_ready.q.val() && self.own.q.val().tagged {
            self.places[3].d.next = (self.places[3].q.val() & 0xffff) | self.checksum.val();
        } else if self.sum_is_ready.q.val() {
            self.places[2].d.next = (self.places[2].q.val() & 0xffff) | self.checksum.val();
        }

        // Send.
        self.waiting.d.next = self.turn.q.val().udp.get_bit(6) || (self.waiting.q.val() && !self.taken.val());
        if self.pop.val() {
            self.at_second.d.next = !self.at_second.q.val();
        }
        self.word.next.last = self.at_second.q.val();
        self.word.next.keep = 0xffff_ffff_ffff_ffff_u64.into();
        self.first_beat.next = bit_cast::<512, 96>(self.macs.q.val())
            | (bit_cast::<512, 16>(self.ethertype.val()) << 96)
            | (bit_cast::<512, 32>(self.places[0].q.val()) << 112)
            | (bit_cast::<512, 32>(self.places[1].q.val()) << 144)
            | (bit_cast::<512, 32>(self.places[2].q.val()) << 176)
            | (bit_cast::<512, 32>(self.places[3].q.val()) << 208)
            | (bit_cast::<512, 32>(self.places[4].q.val()) << 240)
            | (bit_cast::<512, 32>(self.places[5].q.val()) << 272)
            | (bit_cast::<512, 32>(self.places[6].q.val()) << 304)
            | (bit_cast::<512, 32>(self.places[7].q.val()) << 336)
            | (bit_cast::<512, 32>(self.places[8].q.val()) << 368)
            | (bit_cast::<512, 32>(self.places[9].q.val()) << 400)
            | (bit_cast::<512, 32>(self.places[10].q.val()) << 432)
            | (bit_cast::<512, 32>(self.places[11].q.val()) << 464)
            | (bit_cast::<512, 32>(self.places[12].q.val()) << 496);
        self.word.next.data = self.first_beat.val();
        if self.at_second.q.val() {
            // The bytes that are not kept stay as they were, which takes no logic.
            self.word.next.data = ((self.first_beat.val() >> 272) << 272)
                | bit_cast::<512, 32>(self.places[12].q.val() >> 16)
                | (bit_cast::<512, 32>(self.places[13].q.val()) << 16)
                | (bit_cast::<512, 32>(self.places[14].q.val()) << 48)
                | (bit_cast::<512, 32>(self.places[15].q.val()) << 80)
                | (bit_cast::<512, 32>(self.places[16].q.val()) << 112)
                | (bit_cast::<512, 32>(self.places[17].q.val()) << 144)
                | (bit_cast::<512, 32>(self.places[18].q.val()) << 176)
                | (bit_cast::<512, 32>(self.places[19].q.val()) << 208)
                | (bit_cast::<512, 32>(self.places[20].q.val()) << 240);
            if self.peer.q.val().is_ipv6 && self.own.q.val().tagged {
                self.word.next.keep = 0x3_ffff_ffff_u64.into();
            } else if self.peer.q.val().is_ipv6 {
                self.word.next.keep = 0x3fff_ffff.into();
            } else if self.own.q.val().tagged {
                self.word.next.keep = 0x3fff.into();
            } else {
                self.word.next.keep = 0x3ff.into();
            }
        }

        if self.reset.val() {
            self.busy.d.next = false;
            self.fetching.d.next = false;
            self.fetching_count.d.next = false;
            self.turn.d.next.ipv4 = 0.into();
            self.turn.d.next.ipv6 = 0.into();
            self.turn.d.next.udp = 0.into();
            self.waiting.d.next = false;
            self.at_second.d.next = false;
        }
    }
}
