//! From a received frame's QP number to its QP.

use super::{Bank, Bucket, DirectoryCommit, KEY_BITS, Lister, Probe, Query, Row};
use crate::common::prelude::*;
use crate::common::{Clear, new_block, record};
use crate::nic::Load;
use weir_model::nic::directory::{Keys, WAYS};

record! {
    pub(in crate::nic) struct Numbered {
        /// A QP has that number for its own.
        is_listed: bool,
        /// That QP, or else the number less `qpn_base`.
        qp: Qpn,
    }
}

new_block! {
    /// Lists each open QP under its `qp_local_qpn`. One without reserves `qpn_base` plus its index, so that no two
    /// QPs come to share a number.
    ///
    /// `answer` follows `query` by four cycles. It takes one in each cycle, and never stalls. A load begins at `store`,
    /// and takes the cycles that queries leave.
    pub(in crate::nic) struct Numbers(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The number of the QP with index 0.
        pub qpn_base: Signal<In, Qpn>,
        /// A number to look up. Its address is not used.
        pub query: Signal<In, Query>,
        /// That number's QP.
        pub answer: Signal<Out, Numbered>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// Its `qp_local_qpn`.
        pub local_qpn: Signal<In, Qpn>,
        /// It had the same before.
        pub is_same: Signal<In, bool>,
        /// It takes those now.
        pub store: Signal<In, bool>,
        /// That is done.
        pub ended: Signal<Out, bool>,
        /// What the table did for a load.
        pub commit: Signal<Out, DirectoryCommit>,
        lister: Lister = Lister::build(qps),
        left_numbers: Bank = Bank::build(Keys::Numbers, qps, 1),
        right_numbers: Bank = Bank::build(Keys::Numbers, qps, 1),
        loaded: DFF<Qpn>,
        has_own: DFF<bool>,
        probe: DFF<Probe>,
        left: DFF<Bucket>,
        right: DFF<Bucket>,
        /// The number less `qpn_base`, while the buckets are on their way, while they are compared, and after that.
        fetching: DFF<Qpn>,
        comparing: DFF<Qpn>,
        offset: DFF<Qpn>,
        first_right_row: Constant<Row> = Constant::new((qps / WAYS).to_bits()),
    }
}

#[kernel]
impl Logic for Numbers {
    fn update(&mut self) {
        dff_setup!(self, clock, loaded, has_own, probe, left, right, fetching, comparing, offset);
        clock!(self, clock, lister, left_numbers, right_numbers);
        let load = self.load.val();
        let query = self.query.val();
        let probe = self.probe.q.val();
        let left = self.left.q.val();
        let right = self.right.q.val();
        let written = self.lister.written.val();

        self.ended.next = self.lister.ended.val();
        self.commit.next = self.lister.commit.val();
        self.answer.next.is_listed = left.finds || right.finds;
        self.answer.next.qp = self.offset.q.val();
        if left.finds || right.finds {
            self.answer.next.qp = bit_cast::<QPN_BITS, _>(left.holder | right.holder);
        }

        self.has_own.d.next = load.setup.algorithm.open && self.local_qpn.val().any();
        self.loaded.d.next = self.qpn_base.val() + bit_cast::<QPN_BITS, _>(load.qp);
        if self.has_own.q.val() {
            self.loaded.d.next = self.local_qpn.val();
        }
        self.lister.clear.next = self.clear.val();
        self.lister.relist.next = self.store.val();
        self.lister.qp.next = load.qp;
        self.lister.key.next = bit_cast::<KEY_BITS, _>(self.loaded.q.val());
        self.lister.is_listed.next = load.setup.algorithm.open;
        self.lister.is_reserved.next = !self.has_own.q.val();
        // So a QP that keeps its number misses no frame.
        self.lister.is_unchanged.next = self.has_own.q.val() && self.is_same.val();
        self.lister.may_probe.next = !query.valid;
        self.lister.may_write.next = true;
        self.lister.left.next = self.left_numbers.bucket.val();
        self.lister.right.next = self.right_numbers.bucket.val();

        self.probe.d.next = self.lister.probe.val();
        if query.valid {
            self.probe.d.next.valid = true;
            self.probe.d.next.key = bit_cast::<KEY_BITS, _>(query.qpn);
        }
        if self.clear.val().active {
            self.probe.d.next.valid = false;
        }
        self.left_numbers.probe.next = probe;
        self.left_numbers.probe.next.right = false;
        self.left_numbers.probe.next.for_load = probe.for_load && !probe.right;
        self.right_numbers.probe.next = probe;
        self.right_numbers.probe.next.right = true;
        self.right_numbers.probe.next.for_load = probe.for_load && probe.right;
        self.left_numbers.slot.next = self.lister.slot.val();
        self.right_numbers.slot.next = self.lister.slot.val();
        self.left_numbers.written.next = written;
        self.right_numbers.written.next = written;
        if (written.row & self.first_right_row.val()).any() {
            self.left_numbers.written.next.ways = 0.into();
        } else {
            self.right_numbers.written.next.ways = 0.into();
        }

        self.left.d.next = self.left_numbers.bucket.val();
        self.right.d.next = self.right_numbers.bucket.val();
        self.fetching.d.next = bit_cast::<QPN_BITS, _>(probe.key) - self.qpn_base.val();
        self.comparing.d.next = self.fetching.q.val();
        self.offset.d.next = self.comparing.q.val();
    }
}
