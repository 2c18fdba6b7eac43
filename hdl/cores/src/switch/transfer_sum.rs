//! Adds up what all ports do to one queue in a cycle.

use super::records::{FRAME_CELLS_BITS, Transfer};
use crate::common::prelude::*;
use crate::common::{new_block, record, several};

record! {
    /// Some transfers, and their bytes and cells.
    pub(super) struct Amount {
        count: Bits<{ PORT_BITS + 1 }>,
        bytes: Bits<{ LENGTH_BITS + PORT_BITS }>,
        cells: Bits<{ FRAME_CELLS_BITS + PORT_BITS }>,
    }
}

new_block! {
    /// Sums the `transfers` that name one port and class, four ports at a time. `total` follows them by two cycles.
    pub(super) struct TransferSum(ports: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The port.
        pub port: Signal<In, PortNumber>,
        /// The class.
        pub class: Signal<In, Class>,
        /// What each port does in this cycle.
        pub transfers: Vec<Signal<In, Transfer>> = several(ports),
        /// Those that count.
        pub total: Signal<Out, Amount>,
        parts: Vec<DFF<Amount>> = several(ports.div_ceil(4)),
        whole: DFF<Amount>,
        term: Signal<Local, Amount>,
        transfer: Signal<Local, Transfer>,
        sum: Signal<Local, Amount>,
        nothing: Constant<Amount> = Constant::new(Amount::default()),
    }
}

#[kernel]
impl Logic for TransferSum {
    fn update(&mut self) {
        dff_setup!(self, clock, whole);
        let nothing = self.nothing.val();

        self.total.next = self.whole.q.val();
        for i in 0..self.transfers.len() {
            if (i & 3) == 0 {
                self.sum.next = nothing;
            }
            self.transfer.next = self.transfers[i].val();
            self.term.next = nothing;
            if self.transfer.val().valid
                && self.transfer.val().port == self.port.val()
                && self.transfer.val().class == self.class.val()
            {
                self.term.next.count = 1.into();
                self.term.next.bytes = bit_cast::<{ LENGTH_BITS + PORT_BITS }, _>(self.transfer.val().bytes);
                self.term.next.cells = bit_cast::<{ FRAME_CELLS_BITS + PORT_BITS }, _>(self.transfer.val().cells);
            }
            self.sum.next.count = self.sum.val().count + self.term.val().count;
            self.sum.next.bytes = self.sum.val().bytes + self.term.val().bytes;
            self.sum.next.cells = self.sum.val().cells + self.term.val().cells;
            self.parts[i / 4].d.next = self.sum.val();
        }

        self.sum.next = nothing;
        for part in 0..self.parts.len() {
            self.parts[part].clock.next = self.clock.val();
            self.term.next = self.parts[part].q.val();
            self.sum.next.count = self.sum.val().count + self.term.val().count;
            self.sum.next.bytes = self.sum.val().bytes + self.term.val().bytes;
            self.sum.next.cells = self.sum.val().cells + self.term.val().cells;
            if self.reset.val() {
                self.parts[part].d.next = nothing;
            }
        }
        self.whole.d.next = self.sum.val();
        if self.reset.val() {
            self.whole.d.next = nothing;
        }
    }
}
