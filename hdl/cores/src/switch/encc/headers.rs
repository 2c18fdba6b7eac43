//! Keeps a frame's addresses until it is known whether it draws a notice.

use super::{Link, Origin};
use crate::common::layout::ethernet;
use crate::common::prelude::*;
use crate::common::{Beat, Delay, Ram, Summary, new_block};

new_block! {
    /// A ring with an entry for each frame, in block RAM: a delay line this wide would take 200 LUTs.
    ///
    /// A frame's `origin` follows `decided` by two cycles. It takes a frame in each cycle and never stalls.
    pub(in crate::switch) struct Headers() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The received beat.
        pub beat: Signal<In, Beat>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// The fate of the oldest frame is settled.
        pub decided: Signal<In, bool>,
        /// The addresses of the frame that may draw a notice.
        pub origin: Signal<Out, Origin>,
        inside: DFF<bool>,
        link: DFF<Link>,
        /// It meets the summary.
        parsing: Delay<Link> = Delay::build(2),
        ring: Ram<Origin, 9> = Ram::new(512),
        /// At most nine frames lie between the two.
        write_at: DFF<Bits<4>>,
        read_at: DFF<Bits<4>>,
        reads: DFF<bool>,
    }
}

#[kernel]
impl Logic for Headers {
    fn update(&mut self) {
        dff_setup!(self, clock, inside, link, write_at, read_at, reads);
        clock!(self, clock, parsing, ring);
        let beat = self.beat.val();
        let summary = self.summary.val();

        if beat.valid {
            self.inside.d.next = !beat.last;
            if !self.inside.q.val() {
                self.link.d.next.dest_mac = beat.data.get_bits::<MAC_BITS>(ethernet::DESTINATION);
                self.link.d.next.source_mac = beat.data.get_bits::<MAC_BITS>(ethernet::SOURCE);
                self.link.d.next.tagged = beat.tagged;
                self.link.d.next.tag = beat.data.get_bits::<16>(ethernet::TAG_CONTROL);
            }
        }
        self.parsing.reset.next = false;
        self.parsing.early.next = self.link.q.val();

        self.ring.write.next = summary.valid;
        self.ring.write_address.next = bit_cast::<9, _>(self.write_at.q.val());
        self.ring.write_data.next.link = self.parsing.late.val();
        self.ring.write_data.next.source = summary.source;
        self.ring.write_data.next.destination = summary.destination;
        self.ring.write_data.next.qpn = summary.qpn;
        if summary.valid {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }

        self.reads.d.next = self.decided.val();
        self.ring.read.next = self.reads.q.val();
        self.ring.read_address.next = bit_cast::<9, _>(self.read_at.q.val());
        self.origin.next = self.ring.read_data.val();
        if self.reads.q.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }

        if self.reset.val() {
            self.inside.d.next = false;
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.reads.d.next = false;
        }
    }
}
