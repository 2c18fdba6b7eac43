//! Keeps a frame's addresses until it is known whether it draws a notice.

use super::{Link, Origin};
use crate::common::{Beat, Ram, Summary, new_block};
use crate::switch::delay::Delay;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

new_block! {
    /// A ring with an entry for each frame, in block RAM: a delay line this wide would take 200 LUTs.
    ///
    /// A frame's `origin` follows `decided` by two cycles. It takes a frame in each cycle and never stalls.
    pub(in crate::switch) struct Headers() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub beat: Signal<In, Beat>,
        pub summary: Signal<In, Summary>,
        /// The fate of the oldest frame is settled.
        pub decided: Signal<In, bool>,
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

impl Logic for Headers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, inside, link, write_at, read_at, reads);
        clock!(self, clock, parsing, ring);
        if self.beat.val().valid {
            self.inside.d.next = !self.beat.val().last;
            if !self.inside.q.val() {
                self.link.d.next.dest_mac = self.beat.val().data.get_bits::<48>(0);
                self.link.d.next.source_mac = self.beat.val().data.get_bits::<48>(48);
                self.link.d.next.tagged = self.beat.val().tagged;
                self.link.d.next.tag = self.beat.val().data.get_bits::<16>(112);
            }
        }
        self.parsing.reset.next = false;
        self.parsing.early.next = self.link.q.val();

        self.ring.write.next = self.summary.val().valid;
        self.ring.write_address.next = bit_cast::<9, 4>(self.write_at.q.val());
        self.ring.write_data.next.link = self.parsing.late.val();
        self.ring.write_data.next.source = self.summary.val().source;
        self.ring.write_data.next.destination = self.summary.val().destination;
        self.ring.write_data.next.qpn = self.summary.val().qpn;
        if self.summary.val().valid {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }

        self.reads.d.next = self.decided.val();
        self.ring.read.next = self.reads.q.val();
        self.ring.read_address.next = bit_cast::<9, 4>(self.read_at.q.val());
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
