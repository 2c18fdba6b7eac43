//! From a peer, or from its own number, to a QP. The twin of `weir_model::nic::directory`.
//!
//! Both tables are a [`Lister`] with [`Bank`]s. Peers come in every second cycle at most, so one bank holds both sides.

mod bank;
mod lister;
mod numbers;
mod peer_hash;

pub use lister::DirectoryCommit;
pub(super) use numbers::{Numbered, Numbers};
pub(super) use peer_hash::PeerHash;

use super::Sizing;
use crate::common::prelude::*;
use crate::common::{Clearer, new_block, record};
use bank::Bank;
use lister::Lister;
use weir_model::nic::directory::{HASH_BITS, Keys, WAYS};

quantities! {
    /// From the top: a peer's version of IP, its address and its QP number. Or a local QP number.
    Key: KEY_BITS = 1 + IPV4_BITS + QPN_BITS;
    /// A bucket. Those of the right side follow those of the left.
    Row: ROW_BITS = HASH_BITS + 1;
    /// A bit for each slot of a bucket.
    Ways: WAYS_BITS = WAYS;
}

record! {
    pub(crate) struct Query {
        valid: bool,
        is_ipv6: bool,
        /// An IPv4 address, or the hash of an IPv6 one.
        ip: Ipv4,
        qpn: Qpn,
    }

    pub(crate) struct Answer {
        valid: bool,
        found: bool,
        qp: Qp,
    }

    /// A QP that is being loaded, and the peer that it is to be found by.
    pub(crate) struct Listing {
        qp: Qp,
        /// Otherwise its entry is only dropped.
        is_listed: bool,
        is_ipv6: bool,
        /// As in a [`Query`].
        ip: Ipv4,
        qpn: Qpn,
    }

    /// The reading of one of a key's two buckets.
    struct Probe {
        valid: bool,
        for_load: bool,
        right: bool,
        key: Key,
    }

    /// What a probe has read. The rest means something only if it is `valid`.
    struct Bucket {
        valid: bool,
        for_load: bool,
        right: bool,
        row: Row,
        free: Ways,
        has_key: bool,
        /// The key is listed, and not only reserved, for the QP `holder`.
        finds: bool,
        holder: Qp,
    }

    struct Slot {
        used: bool,
        /// It keeps its key from other QPs, but finds none.
        is_reserved: bool,
        key: Key,
        qp: StoredQp,
    }

    /// Slots of one bucket, or none.
    struct Place {
        ways: Ways,
        row: Row,
    }
}

new_block! {
    /// Reads a peer's two buckets in two cycles, and keeps each QP's entry in step with its loads.
    ///
    /// `answer` follows `query` by six cycles. It takes one in every second cycle, and never stalls. A load begins at
    /// `relist`, takes the cycles that queries leave, and has `ended` after at most 13 of those.
    pub(crate) struct Directory(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// A peer to look up.
        pub query: Signal<In, Query>,
        /// That peer's QP, if it has one.
        pub answer: Signal<Out, Answer>,
        /// The QP that software is loading.
        pub listing: Signal<In, Listing>,
        /// Drops that QP's entry, and makes a new one if it is to be listed.
        pub relist: Signal<In, bool>,
        /// That is done.
        pub ended: Signal<Out, bool>,
        /// What the directory did for a load.
        pub commit: Signal<Out, DirectoryCommit>,
        clearer: Clearer = Clearer::build(qps),
        lister: Lister = Lister::build(qps),
        peers: Bank = Bank::build(Keys::Peers, qps, 2),
        probe: DFF<Probe>,
        compared: DFF<Bucket>,
        answered: DFF<Answer>,
        /// A query is between its two reads, where neither a probe nor a write may come.
        halfway: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Directory {
    fn update(&mut self) {
        dff_setup!(self, clock, probe, compared, answered);
        clock!(self, clock, clearer, lister, peers);
        let clear = self.clearer.clear.val();
        let listing = self.listing.val();
        let probe = self.probe.q.val();
        let query = self.query.val();
        let compared = self.compared.q.val();

        self.clearer.reset.next = self.reset.val();
        self.answer.next = self.answered.q.val();
        self.ended.next = self.lister.ended.val();
        self.commit.next = self.lister.commit.val();

        self.halfway.next = probe.valid && !probe.for_load && !probe.right;
        self.lister.clear.next = clear;
        self.lister.relist.next = self.relist.val();
        self.lister.qp.next = listing.qp;
        self.lister.key.next = placed_at::<KEY_BITS>(listing.ip, QPN_BITS).replace_bit(KEY_BITS - 1, listing.is_ipv6)
            | bit_cast::<KEY_BITS, _>(listing.qpn);
        self.lister.is_listed.next = listing.is_listed;
        self.lister.is_reserved.next = false;
        self.lister.is_unchanged.next = false;
        self.lister.may_probe.next = !query.valid && !self.halfway.val();
        self.lister.may_write.next = !self.halfway.val();
        self.lister.left.next = self.peers.bucket.val();
        self.lister.right.next = self.peers.bucket.val();

        self.probe.d.next = self.lister.probe.val();
        if self.halfway.val() {
            self.probe.d.next.valid = true;
            self.probe.d.next.right = true;
            self.probe.d.next.key = probe.key;
        } else if query.valid {
            self.probe.d.next.valid = true;
            self.probe.d.next.key = placed_at::<KEY_BITS>(query.ip, QPN_BITS).replace_bit(KEY_BITS - 1, query.is_ipv6)
                | bit_cast::<KEY_BITS, _>(query.qpn);
        }
        self.peers.probe.next = probe;
        self.peers.written.next = self.lister.written.val();
        self.peers.slot.next = self.lister.slot.val();

        self.compared.d.next = self.peers.bucket.val();
        self.answered.d.next.valid = compared.valid && !compared.for_load && compared.right;
        if compared.valid && (compared.finds || !compared.right) {
            self.answered.d.next.found = compared.finds;
            self.answered.d.next.qp = compared.holder & self.sizing.val().last_qp;
        }

        if clear.active {
            self.probe.d.next.valid = false;
            self.answered.d.next.valid = false;
        }
    }
}
