//! ENCC's settings and counters.

use crate::common::prelude::*;
use crate::common::{Access, File, register_file};
use crate::nic::Receipt;
use crate::nic::registers::NicCounters;

weir_model::nic_encc_registers!(register_file);

/// Holds ENCC's settings, and adds its events to the counters'. A core without ENCC has it too.
#[derive(Module, Default)]
pub(in crate::nic) struct EnccRegisters {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The register access that is under way.
    pub access: Signal<In, Access>,
    /// The addressed register, or 0 if it is another block's.
    pub read_data: Signal<Out, Register>,
    /// A register has taken the write.
    pub taken: Signal<Out, bool>,
    /// ENCC's registers.
    pub settings: Signal<Out, EnccSettings>,
    /// What became of a notice.
    pub notice: Signal<In, Receipt>,
    /// The counters' pulses without ENCC's.
    pub other_events: Signal<In, NicCounters>,
    /// The same with them.
    pub events: Signal<Out, NicCounters>,
    file: File<EnccSettings>,
}

#[kernel]
impl Logic for EnccRegisters {
    fn update(&mut self) {
        clock!(self, clock, file);
        let notice = self.notice.val();

        self.file.reset.next = self.reset.val();
        self.file.access.next = self.access.val();
        self.read_data.next = self.file.read_data.val();
        self.taken.next = self.file.taken.val();
        self.settings.next = self.file.values.val();

        self.events.next = self.other_events.val();
        self.events.next.encc_notices_obeyed = notice.valid && notice.obeyed;
        self.events.next.encc_notices_ignored = notice.valid && !notice.obeyed;
    }
}
