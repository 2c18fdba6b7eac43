//! Adds up what all ports do to one queue in a cycle.

use super::records::Transfer;
use crate::common::{new_block, record, several};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// Some transfers, and their bytes.
    pub(super) struct Amount {
        count: Bits<6>,
        bytes: Bits<20>,
    }
}

new_block! {
    /// Sums the `transfers` that name one port and class, four ports at a time. `total` follows them by two cycles.
    pub(super) struct Tally(ports: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub port: Signal<In, Bits<5>>,
        pub class: Signal<In, Bits<3>>,
        pub transfers: Vec<Signal<In, Transfer>> = several(ports),
        pub total: Signal<Out, Amount>,
        parts: Vec<DFF<Amount>> = several(ports.div_ceil(4)),
        whole: DFF<Amount>,
        term: Signal<Local, Amount>,
        transfer: Signal<Local, Transfer>,
        sum: Signal<Local, Amount>,
        nothing: Constant<Amount> = Constant::new(Amount::default()),
    }
}

impl Logic for Tally {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, whole);
        self.total.next = self.whole.q.val();
        for i in 0..self.transfers.len() {
            if (i & 3) == 0 {
                self.sum.next = self.nothing.val();
            }
            self.transfer.next = self.transfers[i].val();
            self.term.next = self.nothing.val();
            if self.transfer.val().valid
                && self.transfer.val().port == self.port.val()
                && self.transfer.val().class == self.class.val()
            {
                self.term.next.count = 1.into();
                self.term.next.bytes = bit_cast::<20, 15>(self.transfer.val().bytes);
            }
            self.sum.next.count = self.sum.val().count + self.term.val().count;
            self.sum.next.bytes = self.sum.val().bytes + self.term.val().bytes;
            self.parts[i / 4].d.next = self.sum.val();
        }

        self.sum.next = self.nothing.val();
        for part in 0..self.parts.len() {
            self.parts[part].clock.next = self.clock.val();
            self.term.next = self.parts[part].q.val();
            self.sum.next.count = self.sum.val().count + self.term.val().count;
            self.sum.next.bytes = self.sum.val().bytes + self.term.val().bytes;
            if self.reset.val() {
                self.parts[part].d.next = self.nothing.val();
            }
        }
        self.whole.d.next = self.sum.val();
        if self.reset.val() {
            self.whole.d.next = self.nothing.val();
        }
    }
}
