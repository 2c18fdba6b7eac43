//! The search for the laws' timers that have run out.

use crate::common::prelude::*;
use crate::common::{Clear, Fifo, LUT_DEPTH, Ram, new_block};
use crate::nic::{ForQp, Sizing, Sweep};
use weir_law::hardware::Alarm;

new_block! {
    /// Keeps a copy of each QP's timer, and looks at one in each cycle unless those that it has found pile up.
    ///
    /// A QP may be found again before its event is through, so the laws' pipeline checks the time once more.
    pub(super) struct Timers(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// A QP whose events are through.
        pub set: Signal<In, ForQp>,
        /// Its timer.
        pub alarm: Signal<In, Alarm>,
        /// A QP whose timer has run out.
        pub due: Signal<Out, ForQp>,
        /// That is taken.
        pub taken: Signal<In, bool>,
        sweep: Sweep,
        alarms: Ram<Alarm, QP_BITS> = Ram::new(qps),
        found: Fifo<Qp> = Fifo::build(LUT_DEPTH, 2),
        reading: DFF<ForQp>,
        comparing: DFF<ForQp>,
        seen: DFF<Alarm>,
        compared: DFF<ForQp>,
    }
}

#[kernel]
impl Logic for Timers {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, comparing, seen, compared);
        clock!(self, clock, sweep, alarms, found);
        let clear = self.clear.val();
        let seen = self.seen.q.val();

        self.alarms.write.next = self.set.val().valid || clear.active;
        self.alarms.write_address.next = self.set.val().qp;
        self.alarms.write_data.next = self.alarm.val();
        self.alarms.write_data.next.is_armed = self.alarm.val().is_armed && !clear.active;
        if clear.active {
            self.alarms.write_address.next = clear.address;
        }

        self.sweep.reset.next = clear.active;
        self.sweep.last.next = self.sizing.val().last_in_use;
        self.sweep.index_bits.next = self.sizing.val().last_qp;
        self.sweep.step.next = self.found.ready.val();
        self.alarms.read.next = true;
        self.alarms.read_address.next = self.sweep.index.val();
        self.reading.d.next.valid = self.found.ready.val() && !clear.active;
        self.reading.d.next.qp = self.sweep.index.val();
        self.comparing.d.next = self.reading.q.val();
        self.seen.d.next = self.alarms.read_data.val();
        self.compared.d.next.qp = self.comparing.q.val().qp;
        self.compared.d.next.valid =
            self.comparing.q.val().valid && seen.is_armed && !(self.now.val() - seen.due).get_bit(TICK_BITS - 1);

        self.found.reset.next = clear.active;
        self.found.push.next = self.compared.q.val().valid;
        self.found.entry.next = self.compared.q.val().qp;
        self.found.pop.next = self.taken.val();
        self.due.next.valid = self.found.valid.val();
        self.due.next.qp = self.found.head.val();
    }
}
