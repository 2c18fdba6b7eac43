//! Keeps a frame's addresses until it is known whether it draws a notice.

use super::{ADDRESSES_BITS, Link, Origin};
use crate::common::layout::{ethernet, ipv6};
use crate::common::prelude::*;
use crate::common::{Beat, Datagram, Delay, LutRam, Summary, new_block};

/// At most 13 frames lie between the ring's two ends.
const PLACE_BITS: usize = 4;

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
        /// The start of that frame's datagram.
        pub datagram: Signal<In, Datagram>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// The fate of the oldest frame is settled.
        pub decided: Signal<In, bool>,
        /// The addresses of the frame that may draw a notice.
        pub origin: Signal<Out, Origin>,
        /// Its destination QP.
        pub qpn: Signal<Out, Qpn>,
        link: DFF<Link>,
        ring: LutRam<Origin, PLACE_BITS>,
        write_at: DFF<Bits<PLACE_BITS>>,
        read_at: DFF<Bits<PLACE_BITS>>,
        reads: Delay<bool> = Delay::build(2),
        qpns: Delay<Qpn> = Delay::build(10),
    }
}

#[kernel]
impl Logic for Headers {
    fn update(&mut self) {
        dff_setup!(self, clock, link, write_at, read_at);
        clock!(self, clock, ring, reads, qpns);
        let beat = self.beat.val();
        let datagram = self.datagram.val();

        if self.is_first.val() {
            self.link.d.next.dest_mac = beat.data.get_bits::<MAC_BITS>(ethernet::DESTINATION);
            self.link.d.next.source_mac = beat.data.get_bits::<MAC_BITS>(ethernet::SOURCE);
            self.link.d.next.tagged = beat.tagged;
            self.link.d.next.tag = beat.data.get_bits::<16>(ethernet::TAG_CONTROL);
        }

        self.ring.write.next = datagram.ended;
        self.ring.write_address.next = self.write_at.q.val();
        self.ring.write_data.next.addresses = datagram.head.get_bits::<ADDRESSES_BITS>(ipv6::SOURCE);
        self.ring.write_data.next.link = self.link.q.val();
        self.ring.write_data.next.is_ipv6 = datagram.is_ipv6;
        if datagram.ended {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }

        self.reads.reset.next = self.reset.val();
        self.reads.early.next = self.decided.val();
        self.ring.read_address.next = self.read_at.q.val();
        self.origin.next = self.ring.read_data.val();
        if self.reads.late.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }

        self.qpns.reset.next = false;
        self.qpns.early.next = self.summary.val().qpn;
        self.qpn.next = self.qpns.late.val();

        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
        }
    }
}
