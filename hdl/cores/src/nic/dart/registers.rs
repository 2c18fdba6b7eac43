//! Dart's settings and counters.

use crate::common::prelude::*;
use crate::common::{Access, File, register_file};
use crate::nic::registers::NicCounters;

weir_model::nic_dart_registers!(register_file);

/// Holds Dart's settings, and adds its events to the counters'. A core without Dart has it too.
#[derive(Module, Default)]
pub(in crate::nic) struct DartRegisters {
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
    /// Dart's registers.
    pub settings: Signal<Out, DartSettings>,
    /// The receiver has sent a count.
    pub count_sent: Signal<In, bool>,
    /// A mark has drawn no CNP, as the congestion is the receiver's own.
    pub mark_withheld: Signal<In, bool>,
    /// The congestion has just become the network's.
    pub fell_back: Signal<In, bool>,
    /// The counters' pulses without Dart's.
    pub other_events: Signal<In, NicCounters>,
    /// The same with them.
    pub events: Signal<Out, NicCounters>,
    file: File<DartSettings>,
}

#[kernel]
impl Logic for DartRegisters {
    fn update(&mut self) {
        clock!(self, clock, file);

        self.file.reset.next = self.reset.val();
        self.file.access.next = self.access.val();
        self.read_data.next = self.file.read_data.val();
        self.taken.next = self.file.taken.val();
        self.settings.next = self.file.values.val();

        self.events.next = self.other_events.val();
        self.events.next.dart_counts_sent = self.count_sent.val();
        self.events.next.dart_marks_withheld = self.mark_withheld.val();
        self.events.next.dart_fallbacks = self.fell_back.val();
    }
}
