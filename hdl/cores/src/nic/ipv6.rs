//! RoCEv2 over IPv6, which the parser that the switch shares leaves alone.

use super::registers::PortSettings;
use crate::common::layout::{IP, LATE_BTH, TAG, TAGGED_IP, bth, ethernet, ipv6, length, udp, wire};
use crate::common::prelude::*;
use crate::common::{Beat, IP_END_BITS, NoticeBody, record};

/// The last byte of the UDP destination port, behind a tag.
const LAST_PORT_BYTE: usize = (TAGGED_IP + ipv6::UDP + udp::DESTINATION_PORT) / 8 + 1;

record! {
    /// What a BTH says, beside which QP it is for, and an AETH or a notice's body.
    pub(super) struct Transport {
        opcode: BthOpcode,
        psn: Psn,
        syndrome: Bits<8>,
        is_for_qp_0: bool,
        notice: NoticeBody,
    }

    /// What `weir_model::classify::classify_dual_stack` adds. The rest means something only if it `is_ipv6`.
    pub(super) struct Ipv6Summary {
        is_ipv6: bool,
        is_roce: bool,
        is_for_us: bool,
        is_marked: bool,
        has_cnp_length: bool,
        /// It has no room for a BTH and an ICRC.
        is_too_short: bool,
        /// The length that the frame must at least have.
        end: Bits<IP_END_BITS>,
        transport: Transport,
    }

    /// What the first beat says.
    struct Header {
        tagged: bool,
        is_ipv6: bool,
        is_roce: bool,
        ecn: Bits<2>,
        /// In the wire's byte order.
        payload_length: IpLength,
        /// The words of the destination that are the port's, at either place: that takes less logic than aligning them.
        plain_matches: Bits<4>,
        tagged_matches: Bits<4>,
    }
}

/// Parses IPv6 without extension headers, UDP, BTH, AETH and a notice, which span a frame's first two beats.
///
/// `summary` follows a frame's last `beat` by three cycles, as the parser's does. It never stalls.
#[derive(Module, Default)]
pub(super) struct Ipv6Parser {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The port's registers.
    pub port: Signal<In, PortSettings>,
    /// The received beat.
    pub beat: Signal<In, Beat>,
    /// The next beat is its frame's first.
    pub at_first: Signal<In, bool>,
    /// The next beat is its frame's second.
    pub at_second: Signal<In, bool>,
    /// The IPv6 headers of a received frame that has ended.
    pub summary: Signal<Out, Ipv6Summary>,
    header: DFF<Header>,
    /// In the wire's byte order.
    transport: DFF<Transport>,
    decoded: DFF<Ipv6Summary>,
    delayed: DFF<Ipv6Summary>,
    address: [Signal<Local, Bits<32>>; 4],
    plain_matches: Signal<Local, Bits<4>>,
    tagged_matches: Signal<Local, Bits<4>>,
    payload_length: Signal<Local, IpLength>,
    headers_length: Signal<Local, Bits<IP_END_BITS>>,
}

#[kernel]
impl Logic for Ipv6Parser {
    fn update(&mut self) {
        dff_setup!(self, clock, header, transport, decoded, delayed);
        let port = self.port.val();
        let beat = self.beat.val();
        let header = self.header.q.val();

        self.summary.next = self.delayed.q.val();

        self.address[0].next = port.ipv6_address_0;
        self.address[1].next = port.ipv6_address_1;
        self.address[2].next = port.ipv6_address_2;
        self.address[3].next = port.ipv6_address_3;
        self.plain_matches.next = 0.into();
        self.tagged_matches.next = 0.into();
        for i in 0..4 {
            self.address[i].next = swap_bytes::<32>(self.address[i].val());
        }
        if beat.valid && self.at_first.val() {
            for i in 0..4 {
                self.plain_matches.next = self
                    .plain_matches
                    .val()
                    .replace_bit(i, beat.data.get_bits::<32>(IP + ipv6::DESTINATION + 32 * i) == self.address[i].val());
                self.tagged_matches.next = self.tagged_matches.val().replace_bit(
                    i,
                    beat.data.get_bits::<32>(TAGGED_IP + ipv6::DESTINATION + 32 * i) == self.address[i].val(),
                );
            }
            self.header.d.next.plain_matches = self.plain_matches.val();
            self.header.d.next.tagged_matches = self.tagged_matches.val();
            self.header.d.next.tagged = beat.tagged;
            self.transport.d.next.opcode = beat.data.get_bits::<OPCODE_BITS>(IP + ipv6::BTH + bth::OPCODE);
            if beat.tagged {
                self.header.d.next.is_ipv6 =
                    (beat.data.get_bits::<24>(TAG + ethernet::TYPE) & wire::VERSION_MASK) == wire::VERSION_6;
                self.header.d.next.ecn = beat.data.get_bits::<2>(TAGGED_IP + ipv6::ECN);
                self.header.d.next.payload_length =
                    beat.data.get_bits::<IP_LENGTH_BITS>(TAGGED_IP + ipv6::PAYLOAD_LENGTH);
                // A frame of the least length ends before this port.
                self.header.d.next.is_roce = beat.data.get_bits::<8>(TAGGED_IP + ipv6::NEXT_HEADER) == wire::UDP
                    && beat.data.get_bits::<16>(TAGGED_IP + ipv6::UDP + udp::DESTINATION_PORT) == wire::ROCE
                    && beat.keep.get_bit(LAST_PORT_BYTE);
            } else {
                self.header.d.next.is_ipv6 =
                    (beat.data.get_bits::<24>(ethernet::TYPE) & wire::VERSION_MASK) == wire::VERSION_6;
                self.header.d.next.ecn = beat.data.get_bits::<2>(IP + ipv6::ECN);
                self.header.d.next.payload_length = beat.data.get_bits::<IP_LENGTH_BITS>(IP + ipv6::PAYLOAD_LENGTH);
                self.header.d.next.is_roce = beat.data.get_bits::<8>(IP + ipv6::NEXT_HEADER) == wire::UDP
                    && beat.data.get_bits::<16>(IP + ipv6::UDP + udp::DESTINATION_PORT) == wire::ROCE;
            }
        }
        if beat.valid && self.at_second.val() {
            if beat.tagged {
                self.transport.d.next.opcode = beat.data.get_bits::<OPCODE_BITS>(LATE_BTH + bth::OPCODE);
                self.transport.d.next.psn = beat.data.get_bits::<PSN_BITS>(LATE_BTH + bth::PSN);
                self.transport.d.next.syndrome = beat.data.get_bits::<8>(LATE_BTH + bth::AETH_SYNDROME);
                self.transport.d.next.is_for_qp_0 = !beat.data.get_bits::<QPN_BITS>(LATE_BTH + bth::QPN).any();
                self.transport.d.next.notice.load = beat.data.get_bits::<LOAD_BITS>(LATE_BTH + bth::NOTICE_LOAD);
                self.transport.d.next.notice.share = beat.data.get_bits::<24>(LATE_BTH + bth::NOTICE_SHARE);
            } else {
                self.transport.d.next.psn = beat.data.get_bits::<PSN_BITS>(LATE_BTH + bth::PSN - TAG);
                self.transport.d.next.syndrome = beat.data.get_bits::<8>(LATE_BTH + bth::AETH_SYNDROME - TAG);
                self.transport.d.next.is_for_qp_0 = !beat.data.get_bits::<QPN_BITS>(LATE_BTH + bth::QPN - TAG).any();
                self.transport.d.next.notice.load = beat.data.get_bits::<LOAD_BITS>(LATE_BTH + bth::NOTICE_LOAD - TAG);
                self.transport.d.next.notice.share = beat.data.get_bits::<24>(LATE_BTH + bth::NOTICE_SHARE - TAG);
            }
        }

        self.payload_length.next = swap_bytes::<16>(header.payload_length);
        self.headers_length.next = (length::ETHERNET + length::IPV6).into();
        self.decoded.d.next.is_for_us = header.plain_matches.all();
        if header.tagged {
            self.headers_length.next = (length::ETHERNET + length::TAG + length::IPV6).into();
            self.decoded.d.next.is_for_us = header.tagged_matches.all();
        }
        self.decoded.d.next.is_ipv6 = header.is_ipv6;
        self.decoded.d.next.is_roce = header.is_roce;
        self.decoded.d.next.is_marked = header.ecn.all();
        self.decoded.d.next.has_cnp_length = self.payload_length.val() == length::CONTROL_UDP;
        self.decoded.d.next.is_too_short = header.is_roce && self.payload_length.val() < length::MIN_UDP;
        self.decoded.d.next.end = bit_cast::<IP_END_BITS, _>(self.payload_length.val()) + self.headers_length.val();
        self.decoded.d.next.transport = self.transport.q.val();
        self.decoded.d.next.transport.psn = swap_bytes::<24>(self.transport.q.val().psn);
        self.decoded.d.next.transport.notice.load = swap_bytes::<16>(self.transport.q.val().notice.load);
        self.decoded.d.next.transport.notice.share = swap_bytes::<24>(self.transport.q.val().notice.share);
        self.delayed.d.next = self.decoded.q.val();
    }
}
