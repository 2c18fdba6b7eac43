//! Decides when a port sends a PFC frame.

use super::records::Pfc;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Asks for a PFC frame when the priorities to pause differ from what the neighbour was told last, and again every
/// `refresh` quanta while any is paused. `pfc` follows `pausing` by one cycle; changes that undo one another while it
/// waits send nothing.
#[derive(Module, Default)]
pub(super) struct Pauser {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub refresh: Signal<In, Bits<16>>,
    pub quantum: Signal<In, bool>,
    pub pausing: Signal<In, Bits<8>>,
    pub pfc: Signal<Out, Pfc>,
    pub taken: Signal<In, bool>,
    due: DFF<Pfc>,
    told: DFF<Bits<8>>,
    quanta_left: DFF<Bits<16>>,
}

impl Logic for Pauser {
    #[hdl_gen]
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
