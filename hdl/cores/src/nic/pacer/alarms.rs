//! The tickets that sleep until their QP is due.
//!
//! The deadlines lie in rows of 32, and one row is compared with the time in each cycle. Unlike a timing wheel, this
//! has no lists to mend when a rate changes: the deadline is overwritten. Nor is any deadline too far ahead. The price
//! is the scan's time, which passes 32 cycles beyond 1024 QPs in use.

use super::ready::Ticket;
use crate::common::prelude::*;
use crate::common::{Clear, LUT_DEPTH, Ram, SkidBuffer, new_block, record};
use crate::nic::sweep::Sweep;

/// The bits of a [`Moment`] below an alarm's 1/32 us.
pub(super) const ALARM_SHIFT: usize = MOMENT_FRACTION - 5;
const COLUMN_BITS: usize = 5;

quantities! {
    /// In 1/32 us.
    AlarmTime: ALARM_BITS = MOMENT_BITS - ALARM_SHIFT;
    Row: ROW_BITS = QP_BITS - COLUMN_BITS;
    /// A bit for each QP of a row.
    Columns: COLUMNS = 1 << COLUMN_BITS;
}

record! {
    /// A QP's deadline. It is armed while `toggle` differs from what the scan last saw fire.
    pub(super) struct Alarm {
        valid: bool,
        qp: Qp,
        priority: Priority,
        toggle: bool,
        deadline: AlarmTime,
    }

    struct Deadline {
        toggle: bool,
        deadline: AlarmTime,
    }

    /// Some columns of one row.
    struct Hits {
        valid: bool,
        row: Row,
        columns: Columns,
    }
}

/// A row is written back before the scan comes round to it only if there are several.
fn rows(qps: usize) -> usize {
    (qps / COLUMNS).max(8)
}

new_block! {
    /// Wakes each ticket once, within one scan of its deadline: a cycle for each 32 QPs in use, rounded up to 8.
    ///
    /// `woken` follows the scan by seven cycles, at one a cycle within a row, and holds until it is `taken`. The scan
    /// stands still while tickets pile up.
    pub(super) struct Alarms(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The highest QP that is in use.
        pub last_in_use: Signal<In, Qp>,
        /// The time.
        pub now: Signal<In, Moment>,
        /// A QP's new deadline.
        pub alarm: Signal<In, Alarm>,
        /// A ticket whose deadline has come.
        pub woken: Signal<Out, Ticket>,
        /// That ticket is taken.
        pub taken: Signal<In, bool>,
        columns: Vec<Ram<Deadline, ROW_BITS>> = (0..COLUMNS).map(|_| Ram::new(rows(qps))).collect(),
        fired_toggles: Ram<Columns, ROW_BITS> = Ram::new(rows(qps)),
        priorities: Ram<Priority, QP_BITS> = Ram::new(qps),
        scan: Sweep,
        row_bits: Constant<Qp> = Constant::new((rows(qps) - 1).to_bits()),
        hits: SkidBuffer<Hits> = SkidBuffer::build(LUT_DEPTH, 2),
        last_row: DFF<Qp>,
        present: DFF<AlarmTime>,
        write_columns: DFF<Columns>,
        write_row: DFF<Row>,
        written: DFF<Deadline>,
        reading: DFF<Hits>,
        fired: DFF<Hits>,
        toggles: DFF<Columns>,
        picking: DFF<Columns>,
        picking_row: DFF<Row>,
        picked: DFF<Hits>,
        named: DFF<Ticket>,
        looked_up: DFF<Ticket>,
        offered: DFF<Ticket>,
        advance: Signal<Local, bool>,
        entry: Signal<Local, Deadline>,
        due: Signal<Local, Columns>,
        rest: Signal<Local, Columns>,
        column: Signal<Local, Qp>,
        /// For each bit of a column's number, the columns that have it.
        has_bit: [Constant<Columns>; COLUMN_BITS] = [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000]
            .map(|columns| Constant::new(bits(columns))),
    }
}

#[kernel]
impl Logic for Alarms {
    fn update(&mut self) {
        dff_setup!(self, clock, last_row, present, write_columns, write_row, written, reading, fired, toggles);
        dff_setup!(self, clock, picking, picking_row, picked, named, looked_up, offered);
        clock!(self, clock, fired_toggles, priorities, scan, hits);
        let clear = self.clear.val();
        let alarm = self.alarm.val();
        let fired = self.fired.q.val();
        let picking = self.picking.q.val();
        let picked = self.picked.q.val();

        self.woken.next = self.offered.q.val();

        self.write_columns.d.next = 0.into();
        if clear.active {
            self.write_columns.d.next = !bits::<COLUMNS>(0);
            self.write_row.d.next = bit_cast::<ROW_BITS, _>(clear.address);
            self.written.d.next.toggle = false;
        } else if alarm.valid {
            self.write_columns.d.next = bits::<COLUMNS>(1) << bit_cast::<COLUMN_BITS, _>(alarm.qp);
            self.write_row.d.next = alarm.qp.get_bits::<ROW_BITS>(COLUMN_BITS);
            self.written.d.next.toggle = alarm.toggle;
            self.written.d.next.deadline = alarm.deadline;
        }
        self.priorities.write.next = alarm.valid;
        self.priorities.write_address.next = alarm.qp;
        self.priorities.write_data.next = alarm.priority;

        // Scan.
        self.present.d.next = self.now.val().get_bits::<ALARM_BITS>(ALARM_SHIFT);
        self.last_row.d.next = self.last_in_use.val().get_bits::<QP_BITS>(COLUMN_BITS) | 7;
        self.scan.reset.next = clear.active;
        self.scan.last.next = self.last_row.q.val();
        self.scan.index_bits.next = self.row_bits.val();
        self.scan.step.next = self.hits.ready.val();
        self.reading.d.next.valid = self.hits.ready.val();
        self.reading.d.next.row = bit_cast::<ROW_BITS, _>(self.scan.index.val());
        self.reading.d.next.columns = 0.into();
        self.fired_toggles.read.next = true;
        self.fired_toggles.read_address.next = bit_cast::<ROW_BITS, _>(self.scan.index.val());
        self.due.next = 0.into();
        for i in 0..COLUMNS {
            self.columns[i].clock.next = self.clock.val();
            self.columns[i].write.next = self.write_columns.q.val().get_bit(i);
            self.columns[i].write_address.next = self.write_row.q.val();
            self.columns[i].write_data.next = self.written.q.val();
            self.columns[i].read.next = true;
            self.columns[i].read_address.next = bit_cast::<ROW_BITS, _>(self.scan.index.val());
            self.entry.next = self.columns[i].read_data.val();
            // The sign of the difference, as a comparison, which takes a third less logic.
            self.due.next = self.due.val().replace_bit(
                i,
                self.entry.val().toggle != self.fired_toggles.read_data.val().get_bit(i)
                    && (self.present.q.val().get_bit(ALARM_BITS - 1)
                        ^ self.entry.val().deadline.get_bit(ALARM_BITS - 1))
                        == (bit_cast::<{ ALARM_BITS - 1 }, _>(self.present.q.val())
                            < bit_cast::<{ ALARM_BITS - 1 }, _>(self.entry.val().deadline)),
            );
        }
        self.fired.d.next = self.reading.q.val();
        self.fired.d.next.columns = self.due.val();
        self.toggles.d.next = self.fired_toggles.read_data.val() ^ self.due.val();
        self.fired_toggles.write.next = fired.valid || clear.active;
        self.fired_toggles.write_address.next = fired.row;
        self.fired_toggles.write_data.next = self.toggles.q.val();
        self.hits.reset.next = clear.active;
        self.hits.push.next = fired.valid && fired.columns.any();
        self.hits.entry.next = fired;

        // Pick the hits one by one, lowest first.
        self.advance.next = self.taken.val() || !self.offered.q.val().valid;
        self.rest.next = picking & (picking - 1);
        self.hits.pop.next = !picking.any();
        if !picking.any() && self.hits.valid.val() {
            self.picking.d.next = self.hits.head.val().columns;
        } else if self.advance.val() {
            self.picking.d.next = self.rest.val();
        }
        if !picking.any() {
            self.picking_row.d.next = self.hits.head.val().row;
        }
        self.column.next = 0.into();
        self.priorities.read.next = self.advance.val() && self.named.q.val().valid;
        self.priorities.read_address.next = self.named.q.val().qp;
        if self.advance.val() {
            self.picked.d.next.valid = picking.any();
            self.picked.d.next.row = self.picking_row.q.val();
            self.picked.d.next.columns = picking ^ self.rest.val();
            self.named.d.next.valid = picked.valid;
            if picked.valid {
                for i in 0..COLUMN_BITS {
                    self.column.next = self.column.val().replace_bit(i, (picked.columns & self.has_bit[i].val()).any());
                }
                self.named.d.next.qp = placed_at::<QP_BITS>(picked.row, COLUMN_BITS) | self.column.val();
            }
            self.looked_up.d.next = self.named.q.val();
            self.offered.d.next = self.looked_up.q.val();
            self.offered.d.next.priority = self.priorities.read_data.val();
            self.offered.d.next.twice = false;
        }

        if clear.active {
            self.fired_toggles.write_address.next = bit_cast::<ROW_BITS, _>(clear.address);
            self.toggles.d.next = 0.into();
            self.picking.d.next = 0.into();
            self.picked.d.next.valid = false;
            self.named.d.next.valid = false;
            self.looked_up.d.next.valid = false;
            self.offered.d.next.valid = false;
        }
    }
}
