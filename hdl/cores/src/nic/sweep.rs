//! A walk round a table.

use crate::common::counting;
use crate::common::prelude::*;

/// Counts from 0 to `last` and round again, one `step` at a time.
#[derive(Module, Default)]
pub(crate) struct Sweep {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The highest index.
    pub last: Signal<In, Index>,
    /// A mask that covers `last`.
    pub index_bits: Signal<In, Index>,
    /// Moves on.
    pub step: Signal<In, bool>,
    /// Where it stands.
    pub index: Signal<Out, Index>,
    at: DFF<Index>,
}

counting!(Sweep: at);

#[kernel]
impl Logic for Sweep {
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
