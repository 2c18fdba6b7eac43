//! The engine's frames to their headers. The twin of `weir_model::inline::Header`.

use super::Header;
use super::intake::Taken;
use crate::common::icrc::{Parities, address_hash};
use crate::common::layout::{IP, LATE_BTH, TAG, bth, ethernet, ipv4, ipv6, length, udp, wire};
use crate::common::prelude::*;
use crate::common::{KeepCounter, OpcodeDecoder, new_block, record};
use weir_model::frame::Opcode;
use weir_model::inline::LONG_READ_BITS;
use weir_model::nic::MAX_FRAME;

/// What a tagged first beat has from its inner EtherType on, and where the IP header lies in that.
const BODY_BITS: usize = DATA_BITS - ethernet::TYPE - TAG;
const BODY_IP: usize = IP - ethernet::TYPE;
/// A BTH from its QP number on, and where its fields lie in that.
const TAIL_BITS: usize = bth::END - bth::QPN;
const ASKS: usize = bth::ACK_REQUEST - bth::QPN;
const PSN: usize = bth::PSN - bth::QPN;
/// Where a RETH's length lies in the second beat of an untagged IPv4 frame, and the byte that it ends with.
const READ_LENGTH: usize = IP + ipv4::BTH + bth::RETH_LENGTH - DATA_BITS;
const LAST_READ_BYTE: usize = READ_LENGTH / 8 + 3;
const LAST_TAGGED_READ_BYTE: usize = LAST_READ_BYTE + TAG / 8;
const LONG_READ: u64 = LONG_READ_BITS as u64;
const READ_REQUEST: u64 = Opcode::READ_REQUEST.0 as u64;
const LONGEST: u64 = MAX_FRAME as u64;

record! {
    /// What is known of the frame so far. Numbers are in the wire's byte order.
    struct Progress {
        tagged: bool,
        tag_priority: Priority,
        is_pause: bool,
        is_ipv6: bool,
        is_ip: bool,
        /// It is a whole UDP datagram over either version, to RoCE's port. One cycle is too short to tell all of that.
        is_ipv4_udp: bool,
        is_ipv6_udp: bool,
        has_roce_port: bool,
        class: Bits<8>,
        checksum: Checksum,
        ipv4: Ipv4,
        ipv6: Ipv6,
        opcode: BthOpcode,
        tail: Bits<TAIL_BITS>,
        is_long: bool,
        is_dropped: bool,
        before: Beats,
        /// The bytes of the last beat, modulo 64.
        bytes: Bits<BEAT_SHIFT>,
    }
}

new_block! {
    /// Parses a VLAN tag, IPv4 or IPv6, UDP and a BTH.
    ///
    /// `header` follows a frame's last `beat` by two cycles, or by three if that is its only one, and so comes in at most
    /// every second cycle. It never stalls.
    pub(super) struct HeaderParser() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// A beat from the engine.
        pub beat: Signal<In, Taken>,
        /// Where its frame is stored, from the cycle after the first.
        pub cell: Signal<In, Cell>,
        /// The headers of a frame that has ended.
        pub header: Signal<Out, Header>,
        keep_counter: KeepCounter,
        opcodes: OpcodeDecoder = OpcodeDecoder::build(),
        ipv6_hash: Parities<128> = address_hash(),
        progress: DFF<Progress>,
        was_only_beat: DFF<bool>,
        ended: DFF<bool>,
        decoded: DFF<Header>,
        body: Signal<Local, Bits<BODY_BITS>>,
        read_length: Signal<Local, Bytes>,
        last_byte: Signal<Local, MaxFrame>,
        least_last_byte: Signal<Local, MaxFrame>,
    }
}

#[kernel]
impl Logic for HeaderParser {
    fn update(&mut self) {
        dff_setup!(self, clock, progress, was_only_beat, ended, decoded);
        clock!(self, clock, ipv6_hash);
        let beat = self.beat.val();
        let progress = self.progress.q.val();
        let opcode = self.opcodes.sets.val();

        self.header.next = self.decoded.q.val();

        // Gather.
        self.body.next = beat.data.get_bits::<BODY_BITS>(ethernet::TYPE);
        self.read_length.next = beat.data.get_bits::<BYTES_BITS>(READ_LENGTH);
        if beat.tagged {
            self.body.next = beat.data.get_bits::<BODY_BITS>(ethernet::TYPE + TAG);
            self.read_length.next = beat.data.get_bits::<BYTES_BITS>(READ_LENGTH + TAG);
        }
        self.ipv6_hash.terms.next = progress.ipv6;
        self.ipv6_hash.enable.next = beat.valid && beat.second;
        if beat.valid && beat.first {
            self.progress.d.next.tagged = beat.tagged;
            self.progress.d.next.tag_priority = beat.data.get_bits::<PRIORITY_BITS>(ethernet::TAG_PRIORITY);
            self.progress.d.next.is_pause = beat.data.get_bits::<16>(ethernet::TYPE) == wire::TYPE_MAC_CONTROL;
            self.progress.d.next.checksum = self.body.val().get_bits::<CHECKSUM_BITS>(BODY_IP + ipv4::CHECKSUM);
            self.progress.d.next.tail = self.body.val().get_bits::<TAIL_BITS>(BODY_IP + ipv4::BTH + bth::QPN);
            self.progress.d.next.is_long = false;
            self.progress.d.next.is_ipv6 = self.body.val().get_bit(ethernet::IS_IPV6 - ethernet::TYPE);
            self.progress.d.next.is_ip = self.body.val().get_bits::<16>(0) == wire::TYPE_IPV4
                || self.body.val().get_bits::<16>(0) == wire::TYPE_IPV6;
            self.progress.d.next.is_ipv4_udp = self.body.val().get_bits::<24>(0) == wire::PLAIN_IPV4
                && (self.body.val().get_bits::<16>(BODY_IP + ipv4::FRAGMENT) & wire::FRAGMENT_MASK) == 0
                && self.body.val().get_bits::<8>(BODY_IP + ipv4::PROTOCOL) == wire::UDP;
            self.progress.d.next.is_ipv6_udp = (self.body.val().get_bits::<24>(0) & wire::VERSION_MASK)
                == wire::VERSION_6
                && self.body.val().get_bits::<8>(BODY_IP + ipv6::NEXT_HEADER) == wire::UDP;
            self.progress.d.next.ipv4 = self.body.val().get_bits::<IPV4_BITS>(BODY_IP + ipv4::DESTINATION);
            self.progress.d.next.ipv6 = self.body.val().get_bits::<IPV6_BITS>(BODY_IP + ipv6::DESTINATION);
            if self.body.val().get_bit(ethernet::IS_IPV6 - ethernet::TYPE) {
                self.progress.d.next.has_roce_port =
                    self.body.val().get_bits::<16>(BODY_IP + ipv6::UDP + udp::DESTINATION_PORT) == wire::ROCE;
                self.progress.d.next.class =
                    placed_at::<8>(self.body.val().get_bits::<4>(BODY_IP + ipv6::CLASS_HIGH), 4)
                        | bit_cast::<8, _>(self.body.val().get_bits::<4>(BODY_IP + ipv6::CLASS_LOW));
                self.progress.d.next.opcode = beat.data.get_bits::<OPCODE_BITS>(IP + ipv6::BTH + bth::OPCODE);
            } else {
                self.progress.d.next.has_roce_port =
                    self.body.val().get_bits::<16>(BODY_IP + ipv4::UDP + udp::DESTINATION_PORT) == wire::ROCE;
                self.progress.d.next.class = self.body.val().get_bits::<8>(BODY_IP + ipv4::TOS);
                self.progress.d.next.opcode =
                    self.body.val().get_bits::<OPCODE_BITS>(BODY_IP + ipv4::BTH + bth::OPCODE);
            }
        } else if beat.valid && beat.second && !progress.is_ipv6 {
            self.progress.d.next.is_long = (swap_bytes::<32>(self.read_length.val()) >> LONG_READ).any()
                && (beat.keep.get_bit(LAST_TAGGED_READ_BYTE) || (!beat.tagged && beat.keep.get_bit(LAST_READ_BYTE)));
        } else if beat.valid && beat.second && beat.tagged {
            self.progress.d.next.opcode = beat.data.get_bits::<OPCODE_BITS>(LATE_BTH + bth::OPCODE);
            self.progress.d.next.tail = beat.data.get_bits::<TAIL_BITS>(LATE_BTH + bth::QPN);
        } else if beat.valid && beat.second {
            self.progress.d.next.tail = beat.data.get_bits::<TAIL_BITS>(LATE_BTH + bth::QPN - TAG);
        }
        self.keep_counter.keep.next = beat.keep;
        if beat.valid {
            self.progress.d.next.is_dropped = beat.is_dropped;
            self.progress.d.next.before = beat.before;
            self.progress.d.next.bytes = self.keep_counter.count.val().get_bits::<BEAT_SHIFT>(0);
        }
        self.was_only_beat.d.next = beat.valid && beat.first && beat.last;
        self.ended.d.next = self.was_only_beat.q.val() || (beat.valid && beat.last && !beat.first);

        // Decode. Whatever `tkeep` was, the length ends in the last beat.
        self.opcodes.opcode.next = progress.opcode;
        self.last_byte.next = placed_at::<MAX_FRAME_BITS>(progress.before, BEAT_SHIFT)
            | bit_cast::<MAX_FRAME_BITS, _>(progress.bytes - 1);
        if progress.is_ipv6 && progress.tagged {
            self.least_last_byte.next = (length::ETHERNET + length::TAG + length::IPV6 + length::MIN_UDP - 1).into();
        } else if progress.is_ipv6 {
            self.least_last_byte.next = (length::ETHERNET + length::IPV6 + length::MIN_UDP - 1).into();
        } else if progress.tagged {
            self.least_last_byte.next = (length::ETHERNET + length::TAG + length::IPV4 + length::MIN_UDP - 1).into();
        } else {
            self.least_last_byte.next = (length::ETHERNET + length::IPV4 + length::MIN_UDP - 1).into();
        }
        self.decoded.d.next.valid = self.ended.q.val();
        if self.ended.q.val() {
            self.decoded.d.next.cell = self.cell.val();
            self.decoded.d.next.wire_bytes = self.last_byte.val() + (length::WIRE_OVERHEAD + 1);
            if !progress.before.any() && progress.bytes.any() && progress.bytes < length::MIN_FRAME {
                self.decoded.d.next.wire_bytes = (length::MIN_FRAME + length::WIRE_OVERHEAD).into();
            }
            self.decoded.d.next.is_dropped = progress.is_dropped;
            self.decoded.d.next.is_pause = progress.is_pause;
            self.decoded.d.next.tagged = progress.tagged;
            self.decoded.d.next.tag_priority = progress.tag_priority;
            self.decoded.d.next.is_ipv6 = progress.is_ipv6;
            self.decoded.d.next.class = 0.into();
            if progress.is_ip {
                self.decoded.d.next.class = progress.class;
            }
            self.decoded.d.next.is_connected = (progress.is_ipv4_udp || progress.is_ipv6_udp)
                && progress.has_roce_port
                && opcode.is_connected
                && !progress.is_dropped
                && self.last_byte.val() >= self.least_last_byte.val()
                && self.last_byte.val() < LONGEST;
            self.decoded.d.next.checksum = swap_bytes::<16>(progress.checksum);
            self.decoded.d.next.ip = swap_bytes::<32>(progress.ipv4);
            if progress.is_ipv6 {
                self.decoded.d.next.ip = self.ipv6_hash.sum.val();
            }
            self.decoded.d.next.qpn = swap_bytes::<24>(progress.tail.get_bits::<QPN_BITS>(0));
            self.decoded.d.next.psn = swap_bytes::<24>(progress.tail.get_bits::<PSN_BITS>(PSN));
            self.decoded.d.next.is_response = opcode.is_reliable && (opcode.is_response || opcode.is_ack);
            self.decoded.d.next.is_ack = opcode.is_reliable && opcode.is_ack;
            self.decoded.d.next.is_repeatable = opcode.is_reliable && !opcode.is_ack;
            self.decoded.d.next.asks = opcode.is_reliable && (opcode.is_fetch || progress.tail.get_bit(ASKS));
            self.decoded.d.next.is_long_read = progress.is_long && progress.opcode == READ_REQUEST;
        }

        if self.reset.val() {
            self.was_only_beat.d.next = false;
            self.ended.d.next = false;
            self.decoded.d.next.valid = false;
        }
    }
}
