//! From a peer to its QP. The twin of `weir_model::nic::directory`.

use super::Sizing;
use crate::common::prelude::*;
use crate::common::{Clearer, Ram, choice, new_block, record};
use weir_model::nic::directory::{HASH_BITS, WAYS, taps};

quantities! {
    /// A peer's IPv4 address above its QP number.
    Key: KEY_BITS = IPV4_BITS + QPN_BITS;
    /// A hash above the side that it is for.
    Row: ROW_BITS = HASH_BITS + 1;
    /// A bit for each slot of a bucket.
    Ways: WAYS_BITS = WAYS;
}

choice! {
    /// What the directory did for the QP that is being loaded.
    pub enum DirectoryCommit {
        /// Nothing.
        None,
        /// It dropped the QP's entry, if there was one. Every load does that first.
        Removed,
        /// It listed the QP.
        Listed,
        /// It could not: there is no room, or another QP has the same peer.
        Overflow,
    }

    enum Step {
        Idle,
        Locate,
        Remove,
        ProbeLeft,
        ProbeRight,
        Await,
        Insert,
    }
}

record! {
    pub(crate) struct Query {
        valid: bool,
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
        ip: Ipv4,
        qpn: Qpn,
    }

    /// The reading of one of a peer's two buckets.
    struct Probe {
        valid: bool,
        for_load: bool,
        right: bool,
        peer: Key,
    }

    struct Slot {
        used: bool,
        peer: Key,
        qp: StoredQp,
    }

    /// A slot's place. `ways` has one bit set, or none for no place; bit 0 of `row` is the side.
    struct Place {
        ways: Ways,
        row: Row,
    }

    /// What the probes of a load found in one bucket.
    struct Bucket {
        row: Row,
        free: Ways,
        has_peer: bool,
    }
}

new_block! {
    /// One slot of every bucket. `used` and `holder` follow `read` by two cycles.
    struct Way(rows: usize) {
        /// The clock.
        clock: Signal<In, Clock>,
        /// Reads a slot.
        read: Signal<In, bool>,
        /// That slot's bucket.
        read_row: Signal<In, Row>,
        /// What to compare the slot with, when it is there.
        peer: Signal<In, Key>,
        /// The slot is in use.
        used: Signal<Out, bool>,
        /// It is `peer`'s.
        holds_peer: Signal<Out, bool>,
        /// Its QP.
        holder: Signal<Out, StoredQp>,
        /// Writes a slot.
        write: Signal<In, bool>,
        /// That slot's bucket.
        write_row: Signal<In, Row>,
        /// What it becomes.
        written: Signal<In, Slot>,
        slots: Ram<Slot, ROW_BITS> = Ram::new(rows),
        slot: DFF<Slot>,
    }
}

#[kernel]
impl Logic for Way {
    fn update(&mut self) {
        dff_setup!(self, clock, slot);
        clock!(self, clock, slots);
        let slot = self.slot.q.val();

        self.slots.read.next = self.read.val();
        self.slots.read_address.next = self.read_row.val();
        self.slots.write.next = self.write.val();
        self.slots.write_address.next = self.write_row.val();
        self.slots.write_data.next = self.written.val();
        self.slot.d.next = self.slots.read_data.val();
        self.used.next = slot.used;
        self.holds_peer.next = slot.used && slot.peer == self.peer.val();
        self.holder.next = slot.qp;
    }
}

fn taps_of(side: usize) -> [Constant<Key>; HASH_BITS] {
    std::array::from_fn(|bit| Constant::new(bits(taps(side, bit))))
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
        ways: [Way; WAYS] = std::array::from_fn(|_| Way::build(2 * qps / WAYS)),
        places: Ram<Place, QP_BITS> = Ram::new(qps),
        /// While the row is read, while it is on its way, and while it is compared.
        probes: [DFF<Probe>; 3],
        compared: DFF<Probe>,
        hits: DFF<Ways>,
        holder: DFF<StoredQp>,
        answered: DFF<Answer>,
        begins: DFF<bool>,
        step: DFF<Step>,
        left: DFF<Bucket>,
        right: DFF<Bucket>,
        place: DFF<Place>,
        committed: DFF<DirectoryCommit>,
        loaded: Signal<Local, Slot>,
        /// A query is between its two reads, where neither a probe nor a write may come.
        halfway: Signal<Local, bool>,
        probes_load: Signal<Local, bool>,
        hash: Signal<Local, Bits<HASH_BITS>>,
        row: Signal<Local, Row>,
        matches: Signal<Local, Ways>,
        free: Signal<Local, Ways>,
        holders: Signal<Local, StoredQp>,
        first_free: Signal<Local, Ways>,
        writes: Signal<Local, bool>,
        written_ways: Signal<Local, Ways>,
        written_row: Signal<Local, Row>,
        new_place: Signal<Local, Place>,
        left_taps: [Constant<Key>; HASH_BITS] = taps_of(0),
        right_taps: [Constant<Key>; HASH_BITS] = taps_of(1),
        last_row: Constant<Row> = Constant::new((2 * qps / WAYS - 1).to_bits()),
    }
}

#[kernel]
impl Logic for Directory {
    fn update(&mut self) {
        dff_setup!(self, clock, compared, hits, holder, answered, begins, step, left, right, place, committed);
        clock!(self, clock, clearer, places);
        let step = self.step.q.val();
        let clear = self.clearer.clear.val();
        let listing = self.listing.val();
        let probe_0 = self.probes[0].q.val();
        let query = self.query.val();
        let probe_2 = self.probes[2].q.val();
        let compared = self.compared.q.val();
        let left = self.left.q.val();
        let right = self.right.q.val();
        let place = self.place.q.val();

        self.clearer.reset.next = self.reset.val();
        self.answer.next = self.answered.q.val();
        self.commit.next = self.committed.q.val();
        for i in 0..3 {
            self.probes[i].clock.next = self.clock.val();
        }
        self.loaded.next.used = step == Step::Insert && !clear.active;
        self.loaded.next.peer = placed_at::<KEY_BITS>(listing.ip, QPN_BITS) | bit_cast::<KEY_BITS, _>(listing.qpn);
        self.loaded.next.qp = bit_cast::<STORED_QP_BITS, _>(listing.qp & self.sizing.val().last_qp);

        self.halfway.next = probe_0.valid && !probe_0.for_load && !probe_0.right;
        self.probes_load.next =
            !query.valid && !self.halfway.val() && (step == Step::ProbeLeft || step == Step::ProbeRight);
        self.probes[0].d.next = probe_0;
        self.probes[0].d.next.valid = query.valid || self.halfway.val() || self.probes_load.val();
        self.probes[0].d.next.for_load = self.probes_load.val();
        self.probes[0].d.next.right = self.halfway.val() || (self.probes_load.val() && step == Step::ProbeRight);
        if !self.halfway.val() {
            self.probes[0].d.next.peer = self.loaded.val().peer;
            if query.valid {
                self.probes[0].d.next.peer =
                    placed_at::<KEY_BITS>(query.ip, QPN_BITS) | bit_cast::<KEY_BITS, _>(query.qpn);
            }
        }
        self.probes[1].d.next = probe_0;
        self.probes[2].d.next = self.probes[1].q.val();
        self.compared.d.next = probe_2;

        self.hash.next = 0.into();
        if probe_0.valid && probe_0.right {
            for i in 0..HASH_BITS {
                self.hash.next = self.hash.val().replace_bit(i, (probe_0.peer & self.right_taps[i].val()).xor());
            }
        } else if probe_0.valid {
            for i in 0..HASH_BITS {
                self.hash.next = self.hash.val().replace_bit(i, (probe_0.peer & self.left_taps[i].val()).xor());
            }
        }
        self.row.next =
            (bit_cast::<ROW_BITS, _>(self.hash.val()) << 1).replace_bit(0, probe_0.right) & self.last_row.val();

        // At most one slot holds a peer, so the holders can be ORed.
        self.matches.next = 0.into();
        self.free.next = 0.into();
        self.holders.next = 0.into();
        for i in 0..WAYS {
            self.ways[i].clock.next = self.clock.val();
            self.ways[i].read.next = probe_0.valid;
            self.ways[i].read_row.next = self.row.val();
            self.ways[i].peer.next = probe_2.peer;
            self.matches.next = self.matches.val().replace_bit(i, self.ways[i].holds_peer.val());
            self.free.next = self.free.val().replace_bit(i, !self.ways[i].used.val());
            if self.ways[i].holds_peer.val() {
                self.holders.next = self.holders.val() | self.ways[i].holder.val();
            }
        }
        self.hits.d.next = self.matches.val();
        self.holder.d.next = self.holders.val();
        self.answered.d.next.valid = compared.valid && !compared.for_load && compared.right;
        if compared.valid && (self.hits.q.val().any() || !compared.right) {
            self.answered.d.next.found = self.hits.q.val().any();
            self.answered.d.next.qp = bit_cast::<QP_BITS, _>(self.holder.q.val()) & self.sizing.val().last_qp;
        }

        if probe_0.for_load && probe_0.right {
            self.right.d.next.row = self.row.val();
        } else if probe_0.for_load {
            self.left.d.next.row = self.row.val();
        }
        if probe_2.for_load && probe_2.right {
            self.right.d.next.free = self.free.val();
            self.right.d.next.has_peer = self.matches.val().any();
        } else if probe_2.for_load {
            self.left.d.next.free = self.free.val();
            self.left.d.next.has_peer = self.matches.val().any();
        }
        self.first_free.next = left.free | right.free;
        self.first_free.next = self.first_free.val()
            & !((self.first_free.val() << 1) | (self.first_free.val() << 2) | (self.first_free.val() << 3));

        self.writes.next = !self.halfway.val() && (step == Step::Remove || step == Step::Insert);
        self.ended.next = self.writes.val() && (step == Step::Insert || !listing.is_listed);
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
                if self.probes_load.val() {
                    self.step.d.next = Step::ProbeRight;
                }
            }
            Step::ProbeRight => {
                if self.probes_load.val() {
                    self.step.d.next = Step::Await;
                }
            }
            Step::Await => {
                self.place.d.next.row = right.row;
                if (self.first_free.val() & left.free).any() {
                    self.place.d.next.row = left.row;
                }
                self.place.d.next.ways = self.first_free.val();
                if left.has_peer || right.has_peer {
                    self.place.d.next.ways = 0.into();
                }
                if compared.for_load && compared.right {
                    self.step.d.next = Step::Insert;
                }
            }
            Step::Insert => {
                if self.writes.val() && place.ways.any() {
                    self.committed.d.next = DirectoryCommit::Listed;
                } else if self.writes.val() {
                    self.committed.d.next = DirectoryCommit::Overflow;
                }
            }
        }
        if self.ended.val() {
            self.step.d.next = Step::Idle;
        }

        self.begins.d.next = self.relist.val();
        self.places.read.next = self.begins.q.val();
        self.places.read_address.next = listing.qp;
        self.places.write.next = self.writes.val() || clear.active;
        self.places.write_address.next = listing.qp;
        self.new_place.next.row = place.row & self.last_row.val();
        self.new_place.next.ways = 0.into();
        if self.loaded.val().used {
            self.new_place.next.ways = place.ways;
        }
        self.places.write_data.next = self.new_place.val();
        self.written_row.next = place.row;
        self.written_ways.next = 0.into();
        if self.writes.val() {
            self.written_ways.next = place.ways;
        }
        if clear.active {
            self.places.write_address.next = clear.address;
            self.written_row.next = bit_cast::<ROW_BITS, _>(clear.address);
            self.written_ways.next = !bits::<WAYS>(0);
            self.probes[0].d.next.valid = false;
            self.answered.d.next.valid = false;
            self.step.d.next = Step::Idle;
            self.committed.d.next = DirectoryCommit::None;
        }
        for i in 0..WAYS {
            self.ways[i].write.next = self.written_ways.val().get_bit(i);
            self.ways[i].write_row.next = self.written_row.val();
            self.ways[i].written.next = self.loaded.val();
        }
    }
}
