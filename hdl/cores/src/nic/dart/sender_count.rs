//! How many hosts are in the set, and how many QPs each has there.

use super::Request;
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};

record! {
    /// What a QP shares its receiver with. As `weir_model::nic::dart::SenderCount`.
    pub(super) struct SenderCount {
        hosts: QpCount,
        qps: QpCount,
    }
}

new_block! {
    /// Counts each QP that joins or leaves for its `peer`.
    ///
    /// `upcoming` follows a `request` by one cycle, and its `count` by three. It never stalls.
    pub(super) struct SenderCounter(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// A QP that may have joined the set or left it.
        pub request: Signal<In, Request>,
        /// Its host's index.
        pub peer: Signal<In, Qp>,
        /// The request, a cycle later.
        pub upcoming: Signal<Out, Request>,
        /// The QPs in the set, after `upcoming`.
        pub members: Signal<Out, QpCount>,
        /// What its QP shares this receiver with.
        pub count: Signal<Out, SenderCount>,
        /// The hosts in the set.
        pub in_set: Signal<Out, QpCount>,
        peers: Table<QpCount> = Table::build(qps),
        reading: DFF<Request>,
        all_qps: DFF<QpCount>,
        joins: DFF<bool>,
        leaves: DFF<bool>,
        hosts: DFF<QpCount>,
        counted: DFF<SenderCount>,
        /// 1, 0 or -1.
        step: Signal<Local, QpCount>,
        recounted: Signal<Local, SenderCount>,
        /// A mask of the bits that a count can have.
        count_bits: Constant<QpCount> = Constant::new((2 * qps - 1).to_bits()),
    }
}

#[kernel]
impl Logic for SenderCounter {
    fn update(&mut self) {
        dff_setup!(self, clock, reading, all_qps, joins, leaves, hosts, counted);
        clock!(self, clock, peers);
        let reading = self.reading.q.val();
        let request = self.request.val();
        let count_bits = self.count_bits.val();

        self.upcoming.next = reading;
        self.members.next = self.all_qps.q.val();
        self.in_set.next = self.hosts.q.val();
        self.count.next = self.counted.q.val();

        self.peers.clear.next = self.clear.val();
        self.peers.read.next = request.valid;
        self.peers.address.next = self.peer.val();
        self.reading.d.next = request;
        if request.valid && request.is_member && !request.was_member {
            self.all_qps.d.next = (self.all_qps.q.val() + 1) & count_bits;
        } else if request.valid && request.was_member && !request.is_member {
            self.all_qps.d.next = (self.all_qps.q.val() - 1) & count_bits;
        }
        self.joins.d.next = reading.valid && reading.is_member && !reading.was_member;
        self.leaves.d.next = reading.valid && reading.was_member && !reading.is_member;

        self.step.next = 0.into();
        if self.leaves.q.val() {
            self.step.next = !bits::<QP_COUNT_BITS>(0);
        } else if self.joins.q.val() {
            self.step.next = 1.into();
        }
        self.recounted.next.qps = (self.peers.current.val() + self.step.val()) & count_bits;
        self.recounted.next.hosts = self.hosts.q.val();
        // A host joins with its first QP, and leaves with its last.
        if !self.peers.current.val().get_bits::<{ QP_COUNT_BITS - 1 }>(1).any()
            && self.peers.current.val().get_bit(0) == self.leaves.q.val()
        {
            self.recounted.next.hosts = (self.hosts.q.val() + self.step.val()) & count_bits;
        }
        self.peers.write.next = self.joins.q.val() || self.leaves.q.val();
        self.peers.updated.next = self.recounted.val().qps;
        self.hosts.d.next = self.recounted.val().hosts;
        self.counted.d.next = self.recounted.val();

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.joins.d.next = false;
            self.leaves.d.next = false;
            self.hosts.d.next = 0.into();
            self.all_qps.d.next = 0.into();
        }
    }
}
