//! A long queue in front of a short one.

use crate::common::prelude::*;
use crate::common::{LUT_DEPTH, Ram, new_block};
use crate::nic::Happening;

new_block! {
    /// Holds a happening for each of `qps` QPs, since QPs that began together end their rounds together.
    ///
    /// One is `passed` on two cycles after it came, if there is `room`. It refuses none: its writer must stop within
    /// 30 cycles after it `piles_up`.
    pub(super) struct Backlog(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// What a law is to hear.
        pub happening: Signal<In, Happening>,
        /// Two more can be passed on.
        pub room: Signal<In, bool>,
        /// The oldest.
        pub passed: Signal<Out, Happening>,
        /// It is nearly full.
        pub piles_up: Signal<Out, bool>,
        entries: Ram<Happening, QP_BITS> = Ram::without_collisions(qps),
        write_at: DFF<Qp>,
        read_at: DFF<Qp>,
        level: DFF<Qp>,
        has_read: DFF<bool>,
        reads: Signal<Local, bool>,
        threshold: Constant<Qp> = Constant::new((qps - LUT_DEPTH).to_bits()),
    }
}

#[kernel]
impl Logic for Backlog {
    fn update(&mut self) {
        dff_setup!(self, clock, write_at, read_at, level, has_read);
        clock!(self, clock, entries);
        let happening = self.happening.val();
        let level = self.level.q.val();

        self.piles_up.next = level >= self.threshold.val();
        self.passed.next = self.entries.read_data.val();
        self.passed.next.valid = self.has_read.q.val();
        self.reads.next = level.any() && self.room.val();
        self.has_read.d.next = self.reads.val();
        self.entries.write.next = happening.valid;
        self.entries.write_address.next = self.write_at.q.val();
        self.entries.write_data.next = happening;
        self.entries.read.next = self.reads.val();
        self.entries.read_address.next = self.read_at.q.val();

        if happening.valid {
            self.write_at.d.next = self.write_at.q.val() + 1;
        }
        if self.reads.val() {
            self.read_at.d.next = self.read_at.q.val() + 1;
        }
        if happening.valid && !self.reads.val() {
            self.level.d.next = level + 1;
        } else if self.reads.val() && !happening.valid {
            self.level.d.next = level - 1;
        }
        if self.reset.val() {
            self.write_at.d.next = 0.into();
            self.read_at.d.next = 0.into();
            self.level.d.next = 0.into();
            self.has_read.d.next = false;
        }
    }
}
