//! A control frame's datagram, a word at a time.

use super::{Contents, IPV4_WORDS, IPV6_WORDS, Turn, UDP_WORDS};
use crate::common::icrc::{self, Parities};
use crate::common::layout::{bth, ipv4, ipv6};
use crate::common::new_block;
use crate::common::prelude::*;
use crate::common::templates::{ipv4_cnp, ipv6_cnp};
use crate::nic::contexts::IPV4_IN_PEER;
use crate::nic::registers::PortSettings;
use weir_model::frame::Opcode;

/// The word of its IP header that holds each field.
const IPV4_SOURCE: usize = ipv4::SOURCE / 32;
const IPV4_DESTINATION: usize = ipv4::DESTINATION / 32;
const IPV6_SOURCE: usize = ipv6::SOURCE / 32;

/// The word from the UDP header on that holds a field of the BTH, or of what follows it.
const fn udp_word(field: usize) -> usize {
    (ipv4::BTH - ipv4::UDP + field) / 32
}
const OPCODE: usize = udp_word(bth::OPCODE);
const QPN: usize = udp_word(bth::QPN);
const PSN: usize = udp_word(bth::PSN);
const BODY: usize = udp_word(bth::END);
const ICRC: usize = udp_word(bth::CONTROL_ICRC);
/// Its bit in the word of the QP number.
const BECN: usize = 30;

/// `N` words of a template, from word `first` on.
fn words<const N: usize>(template: &[u8], first: usize) -> [Constant<Bits<32>>; N] {
    std::array::from_fn(|word| Constant::new(u32::from_be_bytes(template.as_chunks().0[first + word]).to_bits()))
}

new_block! {
    /// Makes a word in each cycle, from the IP header to the ICRC: a template's, with the frame's own fields in it.
    ///
    /// The first `turn` follows `start` by one cycle, and each `word` its turn by one. It never stalls.
    pub(super) struct WordMaker() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The port's registers.
        pub port: Signal<In, PortSettings>,
        /// A frame's `contents` are there from the next cycle.
        pub start: Signal<In, bool>,
        /// With `start`: it goes over IPv6.
        pub is_ipv6: Signal<In, bool>,
        /// What the frame says.
        pub contents: Signal<In, Contents>,
        /// The word that is being made.
        pub turn: Signal<Out, Turn>,
        /// That is the first.
        pub begins: Signal<Out, bool>,
        /// The word of the turn before, in the wire's byte order.
        pub word: Signal<Out, Bits<32>>,
        /// That is the last, which is the ICRC.
        pub ends: Signal<Out, bool>,
        /// What the `fields` add to the template's ICRC.
        icrc: Parities<32> = icrc::word_step(),
        making: DFF<Turn>,
        /// `fixed` and `fields` of the turn before, in the wire's byte order.
        made_fixed: DFF<Bits<32>>,
        made_fields: DFF<Bits<32>>,
        made_first: DFF<bool>,
        made_icrc: DFF<bool>,
        is_summing: DFF<bool>,
        /// How a word differs from the template's where the ICRC covers it, and the rest of it.
        fields: Signal<Local, Bits<32>>,
        fixed: Signal<Local, Bits<32>>,
        own_ipv6: [Signal<Local, Bits<32>>; 4],
        ipv4_header: [Constant<Bits<32>>; IPV4_WORDS] = words(&ipv4_cnp(), 0),
        ipv6_header: [Constant<Bits<32>>; IPV6_WORDS] = words(&ipv6_cnp(), 0),
        ipv4_payload: [Constant<Bits<32>>; UDP_WORDS] = words(&ipv4_cnp(), IPV4_WORDS),
        ipv6_payload: [Constant<Bits<32>>; UDP_WORDS] = words(&ipv6_cnp(), IPV6_WORDS),
        /// The bits in which a count's opcode differs from a CNP's.
        to_count: Constant<Bits<32>> = Constant::new((u32::from(Opcode::CNP.0 ^ Opcode::COUNT.0) << 24).to_bits()),
    }
}

#[kernel]
impl Logic for WordMaker {
    fn update(&mut self) {
        dff_setup!(self, clock, making, made_fixed, made_fields, made_first, made_icrc, is_summing);
        clock!(self, clock, icrc);
        let turn = self.making.q.val();
        let contents = self.contents.val();
        let port = self.port.val();

        self.turn.next = turn;
        self.begins.next = turn.ipv4.get_bit(0) || turn.ipv6.get_bit(0);
        self.ends.next = self.made_icrc.q.val();
        self.word.next = self.made_fixed.q.val() ^ self.made_fields.q.val();
        if self.made_icrc.q.val() {
            self.word.next = self.made_fixed.q.val() ^ self.icrc.sum.val();
        }

        self.making.d.next.ipv4 = (turn.ipv4 << 1).replace_bit(0, self.start.val() && !self.is_ipv6.val());
        self.making.d.next.ipv6 = (turn.ipv6 << 1).replace_bit(0, self.start.val() && self.is_ipv6.val());
        self.making.d.next.udp =
            (turn.udp << 1).replace_bit(0, turn.ipv4.get_bit(IPV4_WORDS - 1) || turn.ipv6.get_bit(IPV6_WORDS - 1));

        // The template, and what the ICRC does not cover.
        self.fixed.next = 0.into();
        for i in 0..IPV4_WORDS {
            if turn.ipv4.get_bit(i) {
                self.fixed.next = self.fixed.val() | self.ipv4_header[i].val();
            }
        }
        for i in 0..IPV6_WORDS {
            if turn.ipv6.get_bit(i) {
                self.fixed.next = self.fixed.val() | self.ipv6_header[i].val();
            }
        }
        for i in 0..UDP_WORDS {
            if turn.udp.get_bit(i) && contents.peer.is_ipv6 {
                self.fixed.next = self.fixed.val() | self.ipv6_payload[i].val();
            } else if turn.udp.get_bit(i) {
                self.fixed.next = self.fixed.val() | self.ipv4_payload[i].val();
            }
        }
        if turn.ipv4.get_bit(0) {
            self.fixed.next = self.fixed.val() | placed_at::<32>(contents.traffic_class, 16);
        }
        if turn.ipv6.get_bit(0) {
            self.fixed.next = self.fixed.val() | placed_at::<32>(contents.traffic_class, 20);
        }
        if turn.udp.get_bit(QPN) && contents.is_count {
            self.fixed.next = self.fixed.val().replace_bit(BECN, false);
        }

        // The addresses.
        self.own_ipv6[0].next = port.ipv6_address_0;
        self.own_ipv6[1].next = port.ipv6_address_1;
        self.own_ipv6[2].next = port.ipv6_address_2;
        self.own_ipv6[3].next = port.ipv6_address_3;
        self.fields.next = 0.into();
        for i in 0..4 {
            if turn.ipv6.get_bit(IPV6_SOURCE + i) {
                self.fields.next = self.fields.val() | self.own_ipv6[i].val();
            }
            if turn.ipv6.get_bit(IPV6_WORDS - 1 - i) {
                self.fields.next = self.fields.val() | contents.peer.ip.get_bits::<32>(32 * i);
            }
        }
        if turn.ipv4.get_bit(IPV4_SOURCE) {
            self.fields.next = self.fields.val() | contents.own_ipv4;
        }
        if turn.ipv4.get_bit(IPV4_DESTINATION) {
            self.fields.next = self.fields.val() | contents.peer.ip.get_bits::<IPV4_BITS>(IPV4_IN_PEER);
        }

        // A count goes to QP 0, and has the QP's own number as its sequence number.
        if turn.udp.get_bit(OPCODE) && contents.is_count {
            self.fields.next = self.fields.val() | self.to_count.val();
        }
        if turn.udp.get_bit(QPN) && !contents.is_count {
            self.fields.next = self.fields.val() | bit_cast::<32, _>(contents.peer.qpn);
        }
        if turn.udp.get_bit(PSN) {
            self.fields.next = self.fields.val() | bit_cast::<32, _>(contents.own_qpn);
        }
        if turn.udp.get_bit(BODY) {
            self.fields.next =
                self.fields.val() | placed_at::<32>(contents.senders, 16) | contents.share.get_bits::<32>(16);
        }
        if turn.udp.get_bit(BODY + 1) {
            self.fields.next = self.fields.val() | placed_at::<32>(contents.share, 16);
        }
        self.made_fixed.d.next = swap_bytes::<32>(self.fixed.val());
        self.made_fields.d.next = swap_bytes::<32>(self.fields.val());
        self.made_first.d.next = self.begins.val();
        self.made_icrc.d.next = turn.udp.get_bit(ICRC);

        self.is_summing.d.next = self.start.val() || (self.is_summing.q.val() && !self.made_icrc.q.val());
        self.icrc.enable.next = self.is_summing.q.val();
        self.icrc.terms.next = self.icrc.sum.val() ^ self.made_fields.q.val();
        if self.made_first.q.val() {
            self.icrc.terms.next = 0.into();
        }

        if self.reset.val() {
            self.making.d.next.ipv4 = 0.into();
            self.making.d.next.ipv6 = 0.into();
            self.making.d.next.udp = 0.into();
        }
    }
}
