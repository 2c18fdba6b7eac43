//! RoCEv2 over IPv6, which the parser that the switch shares leaves alone.

use super::registers::PortSettings;
use crate::common::{Beat, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What a BTH and an AETH say.
    pub(super) struct Transport {
        opcode: Bits<8>,
        qpn: Bits<24>,
        psn: Bits<24>,
        syndrome: Bits<8>,
    }

    /// What `weir_model::classify::classify_dual_stack` adds. The rest means something only if it `is_ipv6`.
    pub(super) struct Ipv6Summary {
        is_ipv6: bool,
        is_roce: bool,
        is_for_us: bool,
        is_marked: bool,
        has_cnp_length: bool,
        /// It has no room for a BTH and an ICRC.
        is_stunted: bool,
        /// The length that the frame must at least have.
        end: Bits<17>,
        transport: Transport,
    }

    /// What the first beat says.
    struct Header {
        tagged: bool,
        is_ipv6: bool,
        is_roce: bool,
        ecn: Bits<2>,
        /// In the wire's byte order.
        payload_length: Bits<16>,
        /// The words of the destination that are the port's, at either place: that takes less logic than aligning them.
        plain_matches: Bits<4>,
        tagged_matches: Bits<4>,
    }
}

/// Parses IPv6 without extension headers, UDP, BTH and AETH, which span a frame's first two beats.
///
/// `summary` follows a frame's last `beat` by three cycles, as the parser's does. It never stalls.
#[derive(Module, Default)]
pub(super) struct Ipv6Parser {
    pub clock: Signal<In, Clock>,
    pub port: Signal<In, PortSettings>,
    pub beat: Signal<In, Beat>,
    /// The next beat is its frame's first, or its second.
    pub at_first: Signal<In, bool>,
    pub at_second: Signal<In, bool>,
    pub summary: Signal<Out, Ipv6Summary>,
    header: DFF<Header>,
    /// In the wire's byte order.
    transport: DFF<Transport>,
    decoded: DFF<Ipv6Summary>,
    delayed: DFF<Ipv6Summary>,
    address: [Signal<Local, Bits<32>>; 4],
    plain_matches: Signal<Local, Bits<4>>,
    tagged_matches: Signal<Local, Bits<4>>,
    payload_length: Signal<Local, Bits<16>>,
    headers_length: Signal<Local, Bits<17>>,
}

impl Logic for Ipv6Parser {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, header, transport, decoded, delayed);
        self.summary.next = self.delayed.q.val();

        self.address[0].next = self.port.val().ipv6_address_0;
        self.address[1].next = self.port.val().ipv6_address_1;
        self.address[2].next = self.port.val().ipv6_address_2;
        self.address[3].next = self.port.val().ipv6_address_3;
        self.plain_matches.next = 0.into();
        self.tagged_matches.next = 0.into();
        for i in 0..4 {
            self.address[i].next = (self.address[i].val() << 24)
                | ((self.address[i].val() & 0xff00) << 8)
                | ((self.address[i].val() >> 8) & 0xff00)
                | (self.address[i].val() >> 24);
        }
        // Constants here are in the wire's byte order, so 0xdd86 is EtherType 0x86dd.
        if self.beat.val().valid && self.at_first.val() {
            for i in 0..4 {
                self.plain_matches.next = self
                    .plain_matches
                    .val()
                    .replace_bit(i, self.beat.val().data.get_bits::<32>(304 + 32 * i) == self.address[i].val());
                self.tagged_matches.next = self
                    .tagged_matches
                    .val()
                    .replace_bit(i, self.beat.val().data.get_bits::<32>(336 + 32 * i) == self.address[i].val());
            }
            self.header.d.next.plain_matches = self.plain_matches.val();
            self.header.d.next.tagged_matches = self.tagged_matches.val();
            self.header.d.next.tagged = self.beat.val().tagged;
            self.transport.d.next.opcode = self.beat.val().data.get_bits::<8>(496);
            if self.beat.val().tagged {
                self.header.d.next.is_ipv6 = (self.beat.val().data.get_bits::<24>(128) & 0xf0_ffff) == 0x60_dd86;
                self.header.d.next.ecn = self.beat.val().data.get_bits::<2>(156);
                self.header.d.next.payload_length = self.beat.val().data.get_bits::<16>(176);
                // A frame of the least length ends before this port.
                self.header.d.next.is_roce = self.beat.val().data.get_bits::<8>(192) == 17
                    && self.beat.val().data.get_bits::<16>(480) == 0xb712
                    && self.beat.val().keep.get_bit(61);
            } else {
                self.header.d.next.is_ipv6 = (self.beat.val().data.get_bits::<24>(96) & 0xf0_ffff) == 0x60_dd86;
                self.header.d.next.ecn = self.beat.val().data.get_bits::<2>(124);
                self.header.d.next.payload_length = self.beat.val().data.get_bits::<16>(144);
                self.header.d.next.is_roce =
                    self.beat.val().data.get_bits::<8>(160) == 17 && self.beat.val().data.get_bits::<16>(448) == 0xb712;
            }
        }
        if self.beat.val().valid && self.at_second.val() {
            if self.beat.val().tagged {
                self.transport.d.next.opcode = self.beat.val().data.get_bits::<8>(16);
                self.transport.d.next.qpn = self.beat.val().data.get_bits::<24>(56);
                self.transport.d.next.psn = self.beat.val().data.get_bits::<24>(88);
                self.transport.d.next.syndrome = self.beat.val().data.get_bits::<8>(112);
            } else {
                self.transport.d.next.qpn = self.beat.val().data.get_bits::<24>(24);
                self.transport.d.next.psn = self.beat.val().data.get_bits::<24>(56);
                self.transport.d.next.syndrome = self.beat.val().data.get_bits::<8>(80);
            }
        }

        self.payload_length.next =
            (self.header.q.val().payload_length << 8) | (self.header.q.val().payload_length >> 8);
        self.headers_length.next = 54.into();
        self.decoded.d.next.is_for_us = self.header.q.val().plain_matches.all();
        if self.header.q.val().tagged {
            self.headers_length.next = 58.into();
            self.decoded.d.next.is_for_us = self.header.q.val().tagged_matches.all();
        }
        self.decoded.d.next.is_ipv6 = self.header.q.val().is_ipv6;
        self.decoded.d.next.is_roce = self.header.q.val().is_roce;
        self.decoded.d.next.is_marked = self.header.q.val().ecn.all();
        self.decoded.d.next.has_cnp_length = self.payload_length.val() == 40;
        self.decoded.d.next.is_stunted = self.header.q.val().is_roce && self.payload_length.val() < 24;
        self.decoded.d.next.end = bit_cast::<17, 16>(self.payload_length.val()) + self.headers_length.val();
        self.decoded.d.next.transport = self.transport.q.val();
        self.decoded.d.next.transport.qpn = (self.transport.q.val().qpn << 16)
            | (self.transport.q.val().qpn & 0xff00)
            | (self.transport.q.val().qpn >> 16);
        self.decoded.d.next.transport.psn = (self.transport.q.val().psn << 16)
            | (self.transport.q.val().psn & 0xff00)
            | (self.transport.q.val().psn >> 16);
        self.delayed.d.next = self.decoded.q.val();
    }
}
