//! The peer that a notice or a count names.

use super::contexts::IPV4_ON_WIRE;
use super::directory::Query;
use super::source_check::Source;
use crate::common::icrc::{Parities, address_hash};
use crate::common::layout::{IP, LATE_BTH, TAG, TAGGED_IP, bth, ethernet, ipv4, ipv6};
use crate::common::prelude::*;
use crate::common::{Beat, new_block};
use weir_model::frame::Opcode;

const NOTICE: u64 = Opcode::NOTICE.0 as u64;
const COUNT: u64 = Opcode::COUNT.0 as u64;

new_block! {
    /// Asks the directory about each frame that has such an opcode and more than one beat. It does not wait to learn
    /// whether the frame is good, which leaves the time to check an IPv6 source in full.
    ///
    /// `query` follows the last `beat` by one cycle, so never in two cycles in a row. It never stalls.
    pub(super) struct NoticeParser() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The next beat is its frame's first.
        pub at_first: Signal<In, bool>,
        /// The next beat is its frame's second.
        pub at_second: Signal<In, bool>,
        /// The frame's source, from the cycle after its first beat.
        pub source: Signal<In, Source>,
        /// That source, and the QP number in the place of the sequence number.
        pub query: Signal<Out, Query>,
        ipv6_hash: Parities<128> = address_hash(),
        opcode: DFF<BthOpcode>,
        /// In the wire's byte order.
        qpn: DFF<Qpn>,
        asks: DFF<bool>,
        known_opcode: Signal<Local, BthOpcode>,
    }
}

#[kernel]
impl Logic for NoticeParser {
    fn update(&mut self) {
        dff_setup!(self, clock, opcode, qpn, asks);
        clock!(self, clock, ipv6_hash);
        let beat = self.beat.val();
        let source = self.source.val();

        self.query.next.valid = self.asks.q.val();
        self.query.next.is_ipv6 = source.is_ipv6;
        self.query.next.ip = swap_bytes::<32>(source.ip.get_bits::<IPV4_BITS>(IPV4_ON_WIRE));
        if source.is_ipv6 {
            self.query.next.ip = self.ipv6_hash.sum.val();
        }
        self.query.next.qpn = swap_bytes::<24>(self.qpn.q.val());
        self.ipv6_hash.enable.next = beat.valid && self.at_second.val() && source.is_ipv6;
        self.ipv6_hash.terms.next = source.ip;

        self.known_opcode.next = self.opcode.q.val();
        if beat.valid && self.at_second.val() && source.is_ipv6 {
            self.qpn.d.next = beat.data.get_bits::<QPN_BITS>(LATE_BTH + bth::PSN - TAG);
            if beat.tagged {
                self.qpn.d.next = beat.data.get_bits::<QPN_BITS>(LATE_BTH + bth::PSN);
                self.known_opcode.next = beat.data.get_bits::<OPCODE_BITS>(LATE_BTH + bth::OPCODE);
            }
        }
        self.opcode.d.next = self.known_opcode.val();
        if beat.valid && self.at_first.val() && beat.tagged {
            self.opcode.d.next = beat.data.get_bits::<OPCODE_BITS>(TAGGED_IP + ipv4::BTH + bth::OPCODE);
            self.qpn.d.next = beat.data.get_bits::<QPN_BITS>(TAGGED_IP + ipv4::BTH + bth::PSN);
        } else if beat.valid && self.at_first.val() {
            self.opcode.d.next = beat.data.get_bits::<OPCODE_BITS>(IP + ipv4::BTH + bth::OPCODE);
            self.qpn.d.next = beat.data.get_bits::<QPN_BITS>(IP + ipv4::BTH + bth::PSN);
            if beat.data.get_bit(ethernet::IS_IPV6) {
                self.opcode.d.next = beat.data.get_bits::<OPCODE_BITS>(IP + ipv6::BTH + bth::OPCODE);
            }
        }
        self.asks.d.next = beat.valid
            && beat.last
            && !self.at_first.val()
            && (self.known_opcode.val() == NOTICE || self.known_opcode.val() == COUNT);
    }
}
