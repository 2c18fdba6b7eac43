//! A walk round a table.

use crate::common::counting;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Counts from 0 to `last` and round again, one `step` at a time.
#[derive(Module, Default)]
pub(super) struct Sweep {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub last: Signal<In, Bits<16>>,
    /// A mask that covers `last`.
    pub index_bits: Signal<In, Bits<16>>,
    pub step: Signal<In, bool>,
    pub index: Signal<Out, Bits<16>>,
    at: DFF<Bits<16>>,
}

counting!(Sweep: at);

impl Logic for Sweep {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, at);
        self.index.next = self.at.q.val();
        if self.step.val() {
            self.at.d.next = (self.at.q.val() + 1) & self.index_bits.val();
        }
        if self.reset.val() || (self.step.val() && self.at.q.val() >= self.last.val()) {
            self.at.d.next = 0.into();
        }
    }
}
