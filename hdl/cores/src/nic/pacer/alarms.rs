//! The tickets that sleep until their QP is due.
//!
//! The deadlines lie in rows of 32, and one row is compared with the time in each cycle. Unlike a timing wheel, this
//! has no lists to mend when a rate changes: the deadline is overwritten.

use super::ready::Ticket;
use crate::common::{Clear, Fifo, Ram, new_block, record};
use crate::nic::sweep::Sweep;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A QP's deadline, in 1/32 us. It is armed while `toggle` differs from what the scan last saw fire.
    pub(super) struct Alarm {
        valid: bool,
        qp: Bits<16>,
        priority: Bits<3>,
        toggle: bool,
        deadline: Bits<23>,
    }

    struct Deadline {
        toggle: bool,
        deadline: Bits<23>,
    }

    /// Some columns of one row.
    struct Hits {
        valid: bool,
        row: Bits<11>,
        columns: Bits<32>,
    }
}

/// A row is written back before the scan comes round to it only if there are several.
fn rows(qps: usize) -> usize {
    (qps / 32).max(8)
}

new_block! {
    /// Wakes each ticket once, within one scan of its deadline: a cycle for each 32 QPs in use, rounded up to 8.
    ///
    /// `woken` follows the scan by seven cycles, at one a cycle within a row, and holds until it is `taken`. The scan
    /// stands still while tickets pile up.
    pub(super) struct Alarms(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub last_in_use: Signal<In, Bits<16>>,
        pub now: Signal<In, Bits<36>>,
        pub alarm: Signal<In, Alarm>,
        pub woken: Signal<Out, Ticket>,
        pub taken: Signal<In, bool>,
        columns: Vec<Ram<Deadline, 11>> = (0..32).map(|_| Ram::new(rows(qps))).collect(),
        fired_toggles: Ram<Bits<32>, 11> = Ram::new(rows(qps)),
        priorities: Ram<Bits<3>, 16> = Ram::new(qps),
        scan: Sweep,
        row_bits: Constant<Bits<16>> = Constant::new((rows(qps) - 1).to_bits()),
        hits: Fifo<Hits>,
        last_row: DFF<Bits<16>>,
        present: DFF<Bits<23>>,
        write_columns: DFF<Bits<32>>,
        write_row: DFF<Bits<11>>,
        written: DFF<Deadline>,
        scanning: DFF<bool>,
        reading: DFF<Hits>,
        fired: DFF<Hits>,
        toggles: DFF<Bits<32>>,
        picking: DFF<Bits<32>>,
        picking_row: DFF<Bits<11>>,
        picked: DFF<Hits>,
        named: DFF<Ticket>,
        looked_up: DFF<Ticket>,
        offered: DFF<Ticket>,
        advance: Signal<Local, bool>,
        entry: Signal<Local, Deadline>,
        due: Signal<Local, Bits<32>>,
        rest: Signal<Local, Bits<32>>,
        column: Signal<Local, Bits<16>>,
        /// For each bit of a column's number, the columns that have it.
        has_bit: [Constant<Bits<32>>; 5] = [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000]
            .map(|columns| Constant::new(bits(columns))),
    }
}

impl Logic for Alarms {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            last_row,
            present,
            write_columns,
            write_row,
            written,
            scanning,
            reading,
            fired,
            toggles
        );
        dff_setup!(self, clock, picking, picking_row, picked, named, looked_up, offered);
        clock!(self, clock, fired_toggles, priorities, scan, hits);
        self.woken.next = self.offered.q.val();

        self.write_columns.d.next = 0.into();
        if self.clear.val().active {
            self.write_columns.d.next = 0xffff_ffff_u64.into();
            self.write_row.d.next = bit_cast::<11, 16>(self.clear.val().address);
            self.written.d.next.toggle = false;
        } else if self.alarm.val().valid {
            self.write_columns.d.next = bits::<32>(1) << bit_cast::<5, 16>(self.alarm.val().qp);
            self.write_row.d.next = self.alarm.val().qp.get_bits::<11>(5);
            self.written.d.next.toggle = self.alarm.val().toggle;
            self.written.d.next.deadline = self.alarm.val().deadline;
        }
        self.priorities.write.next = self.alarm.val().valid;
        self.priorities.write_address.next = self.alarm.val().qp;
        self.priorities.write_data.next = self.alarm.val().priority;

        // Scan.
        self.present.d.next = self.now.val().get_bits::<23>(13);
        self.last_row.d.next = (self.last_in_use.val() >> 5) | 7;
        self.scanning.d.next = self.hits.level.val() < 2;
        self.scan.reset.next = self.clear.val().active;
        self.scan.last.next = self.last_row.q.val();
        self.scan.index_bits.next = self.row_bits.val();
        self.scan.step.next = self.scanning.q.val();
        self.reading.d.next.valid = self.scanning.q.val();
        self.reading.d.next.row = bit_cast::<11, 16>(self.scan.index.val());
        self.reading.d.next.columns = 0.into();
        self.fired_toggles.read.next = true;
        self.fired_toggles.read_address.next = bit_cast::<11, 16>(self.scan.index.val());
        self.due.next = 0.into();
        for i in 0..32 {
            self.columns[i].clock.next = self.clock.val();
            self.columns[i].write.next = self.write_columns.q.val().get_bit(i);
            self.columns[i].write_address.next = self.write_row.q.val();
            self.columns[i].write_data.next = self.written.q.val();
            self.columns[i].read.next = true;
            self.columns[i].read_address.next = bit_cast::<11, 16>(self.scan.index.val());
            self.entry.next = self.columns[i].read_data.val();
            // The sign of the difference, as a comparison, which takes a third less logic.
            self.due.next = self.due.val().replace_bit(
                i,
                self.entry.val().toggle != self.fired_toggles.read_data.val().get_bit(i)
                    && (self.present.q.val().get_bit(22) ^ self.entry.val().deadline.get_bit(22))
                        == (bit_cast::<22, 23>(self.present.q.val()) < bit_cast::<22, 23>(self.entry.val().deadline)),
            );
        }
        self.fired.d.next = self.reading.q.val();
        self.fired.d.next.columns = self.due.val();
        self.toggles.d.next = self.fired_toggles.read_data.val() ^ self.due.val();
        self.fired_toggles.write.next = self.fired.q.val().valid || self.clear.val().active;
        self.fired_toggles.write_address.next = self.fired.q.val().row;
        self.fired_toggles.write_data.next = self.toggles.q.val();
        self.hits.reset.next = self.clear.val().active;
        self.hits.push.next = self.fired.q.val().valid && self.fired.q.val().columns.any();
        self.hits.entry.next = self.fired.q.val();

        // Pick the hits one by one, lowest first.
        self.advance.next = self.taken.val() || !self.offered.q.val().valid;
        self.rest.next = self.picking.q.val() & (self.picking.q.val() - 1);
        self.hits.pop.next = !self.picking.q.val().any();
        if !self.picking.q.val().any() && self.hits.valid.val() {
            self.picking.d.next = self.hits.head.val().columns;
        } else if self.advance.val() {
            self.picking.d.next = self.rest.val();
        }
        if !self.picking.q.val().any() {
            self.picking_row.d.next = self.hits.head.val().row;
        }
        self.column.next = 0.into();
        self.priorities.read.next = self.advance.val() && self.named.q.val().valid;
        self.priorities.read_address.next = self.named.q.val().qp;
        if self.advance.val() {
            self.picked.d.next.valid = self.picking.q.val().any();
            self.picked.d.next.row = self.picking_row.q.val();
            self.picked.d.next.columns = self.picking.q.val() ^ self.rest.val();
            self.named.d.next.valid = self.picked.q.val().valid;
            if self.picked.q.val().valid {
                for i in 0..5 {
                    self.column.next =
                        self.column.val().replace_bit(i, (self.picked.q.val().columns & self.has_bit[i].val()).any());
                }
                self.named.d.next.qp = (bit_cast::<16, 11>(self.picked.q.val().row) << 5) | self.column.val();
            }
            self.looked_up.d.next = self.named.q.val();
            self.offered.d.next = self.looked_up.q.val();
            self.offered.d.next.priority = self.priorities.read_data.val();
            self.offered.d.next.twice = false;
        }

        if self.clear.val().active {
            self.fired_toggles.write_address.next = bit_cast::<11, 16>(self.clear.val().address);
            self.toggles.d.next = 0.into();
            self.scanning.d.next = false;
            self.picking.d.next = 0.into();
            self.picked.d.next.valid = false;
            self.named.d.next.valid = false;
            self.looked_up.d.next.valid = false;
            self.offered.d.next.valid = false;
        }
    }
}
