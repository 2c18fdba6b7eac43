//! The registers that the in-line core has beside the NIC's.

use crate::common::prelude::*;
use crate::common::{Access, File, register_file};

weir_model::inline_status_registers!(register_file);
weir_model::inline_setting_registers!(register_file);
weir_model::inline_qp_registers!(register_file);
weir_model::inline_counter_registers!(register_file);

/// Holds them, behind the NIC's AXI4-Lite port.
#[derive(Module, Default)]
pub(super) struct Registers {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Synchronous and active high.
    pub reset: Signal<In, bool>,
    /// The register access that is under way.
    pub access: Signal<In, Access>,
    /// The addressed register, or 0 if it is the NIC's.
    pub read_data: Signal<Out, Register>,
    /// A register has taken the write.
    pub taken: Signal<Out, bool>,
    /// What the status registers read.
    pub status: Signal<In, InlineStatus>,
    /// A pulse for each counter that goes up.
    pub events: Signal<In, InlineCounters>,
    /// The settings.
    pub settings: Signal<Out, InlineSettings>,
    /// Those that are staged for the next load.
    pub staged: Signal<Out, InlineQpSettings>,
    status_file: File<InlineStatus>,
    setting_file: File<InlineSettings>,
    qp_file: File<InlineQpSettings>,
    counter_file: File<InlineCounters>,
}

#[kernel]
impl Logic for Registers {
    fn update(&mut self) {
        clock!(self, clock, status_file, setting_file, qp_file, counter_file);
        let access = self.access.val();

        self.read_data.next = self.status_file.read_data.val()
            | self.setting_file.read_data.val()
            | self.qp_file.read_data.val()
            | self.counter_file.read_data.val();
        self.taken.next = self.setting_file.taken.val() || self.qp_file.taken.val();
        self.settings.next = self.setting_file.values.val();
        self.staged.next = self.qp_file.values.val();

        self.status_file.access.next = access;
        self.status_file.values.next = self.status.val();
        self.setting_file.reset.next = self.reset.val();
        self.setting_file.access.next = access;
        self.qp_file.reset.next = self.reset.val();
        self.qp_file.access.next = access;
        self.counter_file.reset.next = self.reset.val();
        self.counter_file.access.next = access;
        self.counter_file.events.next = self.events.val();
    }
}
