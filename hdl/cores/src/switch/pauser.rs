//! Decides when a port sends a PFC frame.

use super::records::Pfc;
use crate::common::prelude::*;

/// Asks for a PFC frame when the priorities to pause differ from what the neighbour was told last, and again every
/// `refresh` quanta while any is paused. `pfc` follows `pausing` by one cycle; changes that undo one another while it
/// waits send nothing.
#[derive(Module, Default)]
pub(super) struct Pauser {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The quanta after which a pause is repeated.
    pub refresh: Signal<In, Quanta>,
    /// High for one cycle in each pause quantum.
    pub quantum: Signal<In, bool>,
    /// The priorities that the neighbour should pause.
    pub pausing: Signal<In, Priorities>,
    /// A PFC frame that is due.
    pub pfc: Signal<Out, Pfc>,
    /// That frame is chosen to be sent.
    pub taken: Signal<In, bool>,
    due: DFF<Pfc>,
    told: DFF<Priorities>,
    quanta_left: DFF<Quanta>,
}

#[kernel]
impl Logic for Pauser {
    fn update(&mut self) {
        dff_setup!(self, clock, due, told, quanta_left);
        self.pfc.next = self.due.q.val();
        self.due.d.next.valid =
            self.pausing.val() != self.told.q.val() || (self.told.q.val().any() && !self.quanta_left.q.val().any());
        self.due.d.next.named = self.pausing.val() | self.told.q.val();
        self.due.d.next.paused = self.pausing.val();
        if self.quantum.val() && self.quanta_left.q.val().any() {
            self.quanta_left.d.next = self.quanta_left.q.val() - 1;
        }
        if self.taken.val() {
            self.due.d.next.valid = false;
            self.told.d.next = self.due.q.val().paused;
            self.quanta_left.d.next = self.refresh.val();
        }
        if self.reset.val() {
            self.due.d.next.valid = false;
            self.told.d.next = 0.into();
        }
    }
}
