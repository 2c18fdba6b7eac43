//! How many hosts are in the set, and how many QPs each has there.

use super::Visit;
use crate::common::{Clear, Table, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What a QP shares its receiver with. As `weir_model::nic::dart::Census`.
    pub(super) struct Company {
        hosts: Bits<15>,
        qps: Bits<15>,
    }
}

new_block! {
    /// Counts each QP that joins or leaves for its `peer`.
    ///
    /// `upcoming` follows a `visit` by one cycle, and its `company` by three. That is one QP of one host if it is
    /// `alone` in the cycle before. It never stalls.
    pub(super) struct Census(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub visit: Signal<In, Visit>,
        pub peer: Signal<In, Bits<16>>,
        pub alone: Signal<In, bool>,
        pub upcoming: Signal<Out, Visit>,
        /// The QPs in the set, after `upcoming`.
        pub members: Signal<Out, Bits<15>>,
        pub company: Signal<Out, Company>,
        /// The hosts in the set.
        pub in_set: Signal<Out, Bits<15>>,
        peers: Table<Bits<15>> = Table::build(qps),
        reading: DFF<Visit>,
        all_qps: DFF<Bits<15>>,
        joins: DFF<bool>,
        leaves: DFF<bool>,
        hosts: DFF<Bits<15>>,
        counted: DFF<Company>,
        /// 1, 0 or -1.
        step: Signal<Local, Bits<15>>,
        recounted: Signal<Local, Company>,
        /// A mask of the bits that a count can have.
        count_bits: Constant<Bits<15>> = Constant::new((2 * qps - 1).to_bits()),
    }
}

impl Logic for Census {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reading, all_qps, joins, leaves, hosts, counted);
        clock!(self, clock, peers);
        self.upcoming.next = self.reading.q.val();
        self.members.next = self.all_qps.q.val();
        self.in_set.next = self.hosts.q.val();
        self.company.next = self.counted.q.val();

        self.peers.clear.next = self.clear.val();
        self.peers.read.next = self.visit.val().valid;
        self.peers.address.next = self.peer.val();
        self.reading.d.next = self.visit.val();
        if self.visit.val().valid && self.visit.val().is_member && !self.visit.val().was_member {
            self.all_qps.d.next = (self.all_qps.q.val() + 1) & self.count_bits.val();
        } else if self.visit.val().valid && self.visit.val().was_member && !self.visit.val().is_member {
            self.all_qps.d.next = (self.all_qps.q.val() - 1) & self.count_bits.val();
        }
        self.joins.d.next =
            self.reading.q.val().valid && self.reading.q.val().is_member && !self.reading.q.val().was_member;
        self.leaves.d.next =
            self.reading.q.val().valid && self.reading.q.val().was_member && !self.reading.q.val().is_member;

        self.step.next = 0.into();
        if self.leaves.q.val() {
            self.step.next = 0x7fff.into();
        } else if self.joins.q.val() {
            self.step.next = 1.into();
        }
        self.recounted.next.qps = (self.peers.current.val() + self.step.val()) & self.count_bits.val();
        self.recounted.next.hosts = self.hosts.q.val();
        // A host joins with its first QP, and leaves with its last.
        if !self.peers.current.val().get_bits::<14>(1).any()
            && self.peers.current.val().get_bit(0) == self.leaves.q.val()
        {
            self.recounted.next.hosts = (self.hosts.q.val() + self.step.val()) & self.count_bits.val();
        }
        self.peers.write.next = self.joins.q.val() || self.leaves.q.val();
        self.peers.updated.next = self.recounted.val().qps;
        self.hosts.d.next = self.recounted.val().hosts;
        self.counted.d.next = self.recounted.val();
        if self.alone.val() {
            self.counted.d.next.hosts = 1.into();
            self.counted.d.next.qps = 1.into();
        }

        if self.clear.val().active {
            self.reading.d.next.valid = false;
            self.joins.d.next = false;
            self.leaves.d.next = false;
            self.hosts.d.next = 0.into();
            self.all_qps.d.next = 0.into();
        }
    }
}
