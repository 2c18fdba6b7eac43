//! The time by which deflectors' entries age.

use super::registers::SwitchRegisters;
use crate::common::counting;
use crate::common::prelude::*;

/// Ends a period every `deflection_ageing` cycles, counted from the cycle after forwarding has started.
#[derive(Module, Default)]
pub(super) struct Ageing {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The registers that all ports share.
    pub settings: Signal<In, SwitchRegisters>,
    /// This is the last cycle of a period.
    pub period_ends: Signal<Out, bool>,
    /// The number of the next cycle in its period, from 1.
    cycle: DFF<Bits<32>>,
    ends: DFF<bool>,
}

counting!(Ageing: cycle);

#[kernel]
impl Logic for Ageing {
    fn update(&mut self) {
        dff_setup!(self, clock, cycle, ends);
        self.period_ends.next = self.ends.q.val();
        self.ends.d.next = false;
        if !self.settings.val().lid_count.any() {
            self.cycle.d.next = 1.into();
        } else if self.cycle.q.val() < self.settings.val().deflection_ageing {
            self.cycle.d.next = self.cycle.q.val() + 1;
        } else {
            self.cycle.d.next = 1.into();
            self.ends.d.next = true;
        }
    }
}
