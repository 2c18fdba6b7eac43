//! Keeps a frame's addresses until it is known whether it draws a notice.

use super::{ADDRESSES_BITS, Origin};
use crate::common::layout::{IP, TAG, ethernet, ipv6};
use crate::common::prelude::*;
use crate::common::{Beat, Delay, LutRam, Ram, Summary, new_block};
use weir_model::inline::Memory;

/// At most 14 frames lie between the ring's two ends.
const PLACE_BITS: usize = 4;
/// Where the addresses lie without a tag.
const ADDRESSES: usize = IP + ipv6::SOURCE;
/// So many of their bits fill three block RAMs, which spares 120 LUTs.
const LOW_BITS: usize = 216;

new_block! {
    /// A ring with an entry for each frame.
    ///
    /// A frame's `origin` and `qpn` follow `decided` by two cycles. It takes a frame in each cycle and never stalls.
    pub(in crate::switch) struct Headers() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// It is its frame's first.
        pub is_first: Signal<In, bool>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// The fate of the oldest frame is settled.
        pub decided: Signal<In, bool>,
        /// The addresses of the frame that may draw a notice.
        pub origin: Signal<Out, Origin>,
        /// Its destination QP.
        pub qpn: Signal<Out, Qpn>,
        ring: LutRam<Origin, PLACE_BITS>,
        /// The ring has zeros in their place.
        low_bits: Ram<Bits<LOW_BITS>, PLACE_BITS> = Ram::without_collisions(1 << PLACE_BITS).in_memory(Memory::Block),
        addresses: Signal<Local, Bits<ADDRESSES_BITS>>,
        write_at: DFF<Bits<PLACE_BITS>>,
        read_at: DFF<Bits<PLACE_BITS>>,
        /// Block RAM is read a cycle before the ring.
        reads: DFF<bool>,
        was_read_at: DFF<Bits<PLACE_BITS>>,
        qpns: Delay<Qpn> = Delay::build(10),
    }
}

#[kernel]
impl Logic for Headers {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, reads, was_read_at);
        clock!(self, clock, ring, low_bits, qpns);
        let beat = self.beat.val();

        self.ring.write.next = self.is_first.val();
        self.ring.write_address.next = self.write_at.q.val();
        self.ring.write_data.next.link.dest_mac = beat.data.get_bits::<MAC_BITS>(ethernet::DESTINATION);
        self.ring.write_data.next.link.source_mac = beat.data.get_bits::<MAC_BITS>(ethernet::SOURCE);
        self.ring.write_data.next.link.tagged = beat.tagged;
        self.ring.write_data.next.link.tag = beat.data.get_bits::<16>(ethernet::TAG_CONTROL);
        self.ring.write_data.next.is_ipv6 = beat.data.get_bit(ethernet::IS_IPV6);
        self.addresses.next = beat.data.get_bits::<ADDRESSES_BITS>(ADDRESSES);
        if beat.tagged {
            self.ring.write_data.next.is_ipv6 = beat.data.get_bit(TAG + ethernet::IS_IPV6);
            self.addresses.next =
                placed_at::<ADDRESSES_BITS>(beat.data.get_bits::<{ ADDRESSES_BITS - TAG }>(ADDRESSES + TAG), TAG)
                    | placed_at::<ADDRESSES_BITS>(beat.data.get_bits::<TAG>(ADDRESSES + ADDRESSES_BITS), 0);
        }
        self.ring.write_data.next.addresses = placed_at::<ADDRESSES_BITS>(
            self.addresses.val().get_bits::<{ ADDRESSES_BITS - LOW_BITS }>(LOW_BITS),
            LOW_BITS,
        );
        self.low_bits.write.next = self.is_first.val();
        self.low_bits.write_address.next = self.write_at.q.val();
        self.low_bits.write_data.next = self.addresses.val().get_bits::<LOW_BITS>(0);
        if self.is_first.val() {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }

        self.reads.d.next = self.decided.val();
        self.low_bits.read.next = self.reads.q.val();
        self.low_bits.read_address.next = self.read_at.q.val();
        self.was_read_at.d.next = self.read_at.q.val();
        self.ring.read_address.next = self.was_read_at.q.val();
        self.origin.next = self.ring.read_data.val();
        self.origin.next.addresses = placed_at::<ADDRESSES_BITS>(
            self.ring.read_data.val().addresses.get_bits::<{ ADDRESSES_BITS - LOW_BITS }>(LOW_BITS),
            LOW_BITS,
        ) | placed_at::<ADDRESSES_BITS>(self.low_bits.read_data.val(), 0);
        if self.reads.q.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }

        self.qpns.reset.next = self.reset.val();
        self.qpns.early.next = self.summary.val().qpn;
        self.qpn.next = self.qpns.late.val();

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.reads.d.next = false;
        }
    }
}
