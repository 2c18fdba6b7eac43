//! The changes that loads make to a hashed table.

use super::{Bucket, Key, Place, Probe, ROW_BITS, Row, Slot, Ways};
use crate::common::prelude::*;
use crate::common::{Clear, Ram, choice, new_block};
use weir_model::nic::directory::WAYS;

choice! {
    /// What a directory did for the QP that is being loaded.
    pub enum DirectoryCommit {
        /// Nothing.
        None,
        /// It dropped the QP's entry, if there was one. Every change begins so.
        Removed,
        /// It listed the QP.
        Listed,
        /// It could not: there is no room, or another QP has the same peer or number.
        Overflow,
    }

    enum Step {
        Idle,
        Locate,
        Remove,
        ProbeLeft,
        ProbeRight,
        Await,
        Choose,
        Insert,
    }
}

new_block! {
    /// Drops a QP's entry at `relist`, and makes a new one in the emptier of its key's two buckets.
    ///
    /// It has `ended` after at most 13 cycles in which it may probe and write. Its inputs stand still until then.
    pub(super) struct Lister(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// Begins a change.
        pub relist: Signal<In, bool>,
        /// The QP that software is loading.
        pub qp: Signal<In, Qp>,
        /// What it is to be found by.
        pub key: Signal<In, Key>,
        /// Otherwise its entry is only dropped.
        pub is_listed: Signal<In, bool>,
        /// Its entry only keeps the key from other QPs.
        pub is_reserved: Signal<In, bool>,
        /// An entry that it has is right, and stays.
        pub is_unchanged: Signal<In, bool>,
        /// The change is done.
        pub ended: Signal<Out, bool>,
        /// What it did.
        pub commit: Signal<Out, DirectoryCommit>,
        /// No query needs the next cycle's read.
        pub may_probe: Signal<In, bool>,
        /// A bucket to read, only if so.
        pub probe: Signal<Out, Probe>,
        /// What the bank of the left side has read.
        pub left: Signal<In, Bucket>,
        /// What that of the right side has.
        pub right: Signal<In, Bucket>,
        /// No query would see half of a change.
        pub may_write: Signal<In, bool>,
        /// The slots to write.
        pub written: Signal<Out, Place>,
        /// What they become.
        pub slot: Signal<Out, Slot>,
        places: Ram<Place, QP_BITS> = Ram::new(qps),
        begins: DFF<bool>,
        step: DFF<Step>,
        left_bucket: DFF<Bucket>,
        right_bucket: DFF<Bucket>,
        place: DFF<Place>,
        committed: DFF<DirectoryCommit>,
        first_free: Signal<Local, Ways>,
        probes: Signal<Local, bool>,
        stays: Signal<Local, bool>,
        writes: Signal<Local, bool>,
        ends: Signal<Local, bool>,
        last_row: Constant<Row> = Constant::new((2 * qps / WAYS - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Lister {
    fn update(&mut self) {
        dff_setup!(self, clock, begins, step, left_bucket, right_bucket, place, committed);
        clock!(self, clock, places);
        let step = self.step.q.val();
        let clear = self.clear.val();
        let left = self.left_bucket.q.val();
        let right = self.right_bucket.q.val();
        let place = self.place.q.val();
        let qp = self.qp.val();

        self.commit.next = self.committed.q.val();
        self.slot.next.used = step == Step::Insert && !clear.active;
        self.slot.next.is_reserved = self.is_reserved.val();
        self.slot.next.key = self.key.val();
        self.slot.next.qp = bit_cast::<STORED_QP_BITS, _>(qp);

        self.probes.next = self.may_probe.val() && (step == Step::ProbeLeft || step == Step::ProbeRight);
        self.probe.next.valid = self.probes.val();
        self.probe.next.for_load = self.probes.val();
        self.probe.next.right = self.probes.val() && step == Step::ProbeRight;
        self.probe.next.key = self.key.val();
        if self.left.val().for_load && !self.left.val().right {
            self.left_bucket.d.next = self.left.val();
        }
        if self.right.val().for_load && self.right.val().right {
            self.right_bucket.d.next = self.right.val();
        }
        self.first_free.next = left.free | right.free;
        self.first_free.next = self.first_free.val()
            & !((self.first_free.val() << 1) | (self.first_free.val() << 2) | (self.first_free.val() << 3));

        self.stays.next = step == Step::Remove && self.is_unchanged.val() && place.ways.any();
        self.writes.next = self.may_write.val() && !self.stays.val() && (step == Step::Remove || step == Step::Insert);
        self.ends.next = self.stays.val() || (self.writes.val() && (step == Step::Insert || !self.is_listed.val()));
        self.ended.next = self.ends.val();
        self.committed.d.next = DirectoryCommit::None;
        match step {
            Step::Idle => {
                if self.begins.q.val() {
                    self.step.d.next = Step::Locate;
                }
            }
            Step::Locate => {
                self.place.d.next = self.places.read_data.val();
                self.step.d.next = Step::Remove;
            }
            Step::Remove => {
                if self.writes.val() {
                    self.committed.d.next = DirectoryCommit::Removed;
                    self.step.d.next = Step::ProbeLeft;
                }
            }
            Step::ProbeLeft => {
                if self.probes.val() {
                    self.step.d.next = Step::ProbeRight;
                }
            }
            Step::ProbeRight => {
                if self.probes.val() {
                    self.step.d.next = Step::Await;
                }
            }
            Step::Await => {
                if self.right.val().for_load && self.right.val().right {
                    self.step.d.next = Step::Choose;
                }
            }
            Step::Choose => {
                self.place.d.next.row = right.row;
                if (self.first_free.val() & left.free).any() {
                    self.place.d.next.row = left.row;
                }
                self.place.d.next.ways = self.first_free.val();
                if left.has_key || right.has_key {
                    self.place.d.next.ways = 0.into();
                }
                self.step.d.next = Step::Insert;
            }
            Step::Insert => {
                if self.writes.val() && place.ways.any() {
                    self.committed.d.next = DirectoryCommit::Listed;
                } else if self.writes.val() {
                    self.committed.d.next = DirectoryCommit::Overflow;
                }
            }
        }
        if self.ends.val() {
            self.step.d.next = Step::Idle;
        }

        self.begins.d.next = self.relist.val();
        self.places.read.next = self.begins.q.val();
        self.places.read_address.next = qp;
        self.places.write.next = self.writes.val() || clear.active;
        self.places.write_address.next = qp;
        self.places.write_data.next.row = place.row & self.last_row.val();
        self.places.write_data.next.ways = 0.into();
        if step == Step::Insert && !clear.active {
            self.places.write_data.next.ways = place.ways;
        }
        self.written.next.row = place.row;
        self.written.next.ways = 0.into();
        if self.writes.val() {
            self.written.next.ways = place.ways;
        }
        if clear.active {
            self.places.write_address.next = clear.address;
            self.written.next.row = bit_cast::<ROW_BITS, _>(clear.address);
            self.written.next.ways = !bits::<WAYS>(0);
            self.step.d.next = Step::Idle;
            self.committed.d.next = DirectoryCommit::None;
        }
    }
}
