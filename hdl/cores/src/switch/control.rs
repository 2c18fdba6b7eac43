//! The registers that all ports share.

use super::ageing::Ageing;
use super::records::TableWrite;
use super::registers::{SwitchRegisters, SwitchStatus};
use super::table_writer::TableWriter;
use crate::common::prelude::*;
use crate::common::{Access, AxiLite, AxiLitePort, Clear, Clearer, File, counting, new_block, several};
use weir_model::switch::{CELL_WORDS, Capacity, WINDOW_WORDS};

new_block! {
    /// Serves AXI4-Lite, and hands the ports their settings, table writes and accesses.
    ///
    /// Writes wait until `clear` has ended, so nothing is forwarded before then: `lid_count` is still 0. Once a
    /// priority draws notices they wait for `slot_clear` too.
    pub(super) struct Control(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The bus.
        pub bus: AxiLitePort,
        /// The register access that is under way.
        pub access: Signal<Out, Access>,
        /// The ports' answers, joined by OR.
        pub read_data: Signal<In, Register>,
        /// A port's register has taken the write.
        pub taken: Signal<In, bool>,
        /// The bytes of the shared pool that are in use.
        pub pool_used: Signal<In, Bytes>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<Out, Clear>,
        /// The registers that all ports share.
        pub settings: Signal<Out, SwitchRegisters>,
        /// The priorities of each class.
        pub priorities: Vec<Signal<Out, Priorities>> = several(capacity.classes() + 1),
        /// A write to the forwarding tables.
        pub table_write: Signal<Out, TableWrite>,
        /// The walk that zeroes the tables after a reset.
        pub slot_clear: Signal<In, Clear>,
        /// This is the last cycle of a period of deflection's ageing time.
        pub period_ends: Signal<Out, bool>,
        ageing: Ageing,
        server: AxiLite,
        clearer: Clearer = Clearer::build(capacity.lists().max(WINDOW_WORDS / CELL_WORDS)),
        registers: File<SwitchRegisters> = File::<SwitchRegisters>::build(&capacity.parameters()),
        status: File<SwitchStatus>,
        tables: TableWriter = TableWriter::build(capacity),
        classes: Vec<DFF<Priorities>> = several(capacity.classes() + 1),
        members: Vec<Signal<Local, Priorities>> = several(capacity.classes() + 1),
        digit: Signal<Local, Bits<4>>,
        mapped: Signal<Local, Class>,
        sizes: Constant<SwitchStatus> = Constant::new(SwitchStatus {
            identity: bits(0x5753_0001),
            port_count: capacity.ports().to_bits(),
            class_count: capacity.classes().to_bits(),
            class_words: capacity.class_words(1).to_bits(),
            lid_capacity: capacity.lids().to_bits(),
            pool_used: bits(0),
        }),
    }
}

counting!(Control: ageing);

#[kernel]
impl Logic for Control {
    fn update(&mut self) {
        clock!(self, clock, ageing, server, clearer, registers, status, tables);
        AxiLitePort::link(&mut self.bus, &mut self.server.port);
        self.clearer.reset.next = self.reset.val();
        self.clear.next = self.clearer.clear.val();
        self.server.reset.next = self.reset.val();
        self.ageing.settings.next = self.registers.values.val();
        self.period_ends.next = self.ageing.period_ends.val();
        self.server.hold.next = self.clear.val().active
            || (self.slot_clear.val().active && self.registers.values.val().notice_priorities.any());
        self.server.read_data.next =
            self.read_data.val() | self.registers.read_data.val() | self.status.read_data.val();
        self.access.next = self.server.access.val();
        self.registers.reset.next = self.reset.val();
        self.registers.access.next = self.access.val();
        self.settings.next = self.registers.values.val();
        self.status.access.next = self.access.val();
        self.status.values.next = self.sizes.val();
        self.status.values.next.pool_used = self.pool_used.val();

        self.tables.reset.next = self.reset.val();
        self.tables.access.next = self.access.val();
        self.table_write.next = self.tables.write.val();
        self.server.taken.next = self.taken.val() || self.registers.taken.val() || self.tables.taken.val();

        for class in 0..self.classes.len() {
            self.members[class].next = 0.into();
        }
        for priority in 0..PRIORITIES_BITS {
            self.digit.next = 0.into();
            for bit in 0..4 {
                self.digit.next =
                    self.digit.val().replace_bit(bit, self.settings.val().class_map.get_bit(4 * priority + bit));
            }
            self.mapped.next = 1.into();
            for class in 2..self.classes.len() {
                if self.digit.val().index() == class {
                    self.mapped.next = class.to_bits();
                }
            }
            if self.settings.val().control_priority.index() == priority {
                self.mapped.next = 0.into();
            }
            for class in 0..self.classes.len() {
                self.members[class].next =
                    self.members[class].val().replace_bit(priority, self.mapped.val().index() == class);
            }
        }
        for class in 0..self.classes.len() {
            self.classes[class].clock.next = self.clock.val();
            self.classes[class].d.next = self.members[class].val();
            self.priorities[class].next = self.classes[class].q.val();
        }
    }
}
