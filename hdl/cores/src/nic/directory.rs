//! From a peer to its QP. The twin of `weir_model::nic::directory`.

use super::registers::QpSettings;
use super::{Load, Sizing};
use crate::common::{Clearer, Ram, choice, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::directory::{HASH_BITS, WAYS, taps};

choice! {
    /// What the directory did for the QP that is being loaded.
    pub enum DirectoryCommit {
        /// Nothing.
        None,
        /// It dropped the QP's entry, if there was one. Every load does that first.
        Removed,
        /// It listed the QP, which is under ENCC or Dart.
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
    pub(super) struct Query {
        valid: bool,
        ip: Bits<32>,
        qpn: Bits<24>,
    }

    pub(super) struct Answer {
        valid: bool,
        found: bool,
        qp: Bits<16>,
    }

    /// The reading of one of a peer's two buckets.
    struct Probe {
        valid: bool,
        for_load: bool,
        right: bool,
        peer: Bits<56>,
    }

    struct Slot {
        used: bool,
        peer: Bits<56>,
        qp: Bits<14>,
    }

    /// A slot's place. `ways` has one bit set, or none for no place; bit 0 of `row` is the side.
    struct Place {
        ways: Bits<4>,
        row: Bits<13>,
    }

    /// What the probes of a load found in one bucket.
    struct Bucket {
        row: Bits<13>,
        free: Bits<4>,
        has_peer: bool,
    }
}

new_block! {
    /// One slot of every bucket. `used` and `holder` follow `read` by two cycles.
    struct Way(rows: usize) {
        clock: Signal<In, Clock>,
        read: Signal<In, bool>,
        read_row: Signal<In, Bits<13>>,
        /// What to compare the slot with, when it is there.
        peer: Signal<In, Bits<56>>,
        used: Signal<Out, bool>,
        holds_peer: Signal<Out, bool>,
        holder: Signal<Out, Bits<14>>,
        write: Signal<In, bool>,
        write_row: Signal<In, Bits<13>>,
        written: Signal<In, Slot>,
        slots: Ram<Slot, 13> = Ram::new(rows),
        slot: DFF<Slot>,
    }
}

impl Logic for Way {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, slot);
        clock!(self, clock, slots);
        self.slots.read.next = self.read.val();
        self.slots.read_address.next = self.read_row.val();
        self.slots.write.next = self.write.val();
        self.slots.write_address.next = self.write_row.val();
        self.slots.write_data.next = self.written.val();
        self.slot.d.next = self.slots.read_data.val();
        self.used.next = self.slot.q.val().used;
        self.holds_peer.next = self.slot.q.val().used && self.slot.q.val().peer == self.peer.val();
        self.holder.next = self.slot.q.val().qp;
    }
}

fn taps_of(side: usize) -> [Constant<Bits<56>>; HASH_BITS] {
    std::array::from_fn(|bit| Constant::new(bits(taps(side, bit))))
}

new_block! {
    /// Reads a peer's two buckets in two cycles, and keeps each QP's entry in step with its loads.
    ///
    /// `answer` follows `query` by six cycles. It takes one in every second cycle, and never stalls. A load begins at
    /// `relist`, takes the cycles that queries leave, and has `ended` after at most 13 of those.
    pub(super) struct Directory(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub sizing: Signal<In, Sizing>,
        pub query: Signal<In, Query>,
        pub answer: Signal<Out, Answer>,
        pub load: Signal<In, Load>,
        pub staged: Signal<In, QpSettings>,
        pub relist: Signal<In, bool>,
        pub ended: Signal<Out, bool>,
        pub commit: Signal<Out, DirectoryCommit>,
        clearer: Clearer = Clearer::build(qps),
        ways: [Way; WAYS] = std::array::from_fn(|_| Way::build(2 * qps / WAYS)),
        places: Ram<Place, 16> = Ram::new(qps),
        /// While the row is read, while it is on its way, and while it is compared.
        probes: [DFF<Probe>; 3],
        compared: DFF<Probe>,
        hits: DFF<Bits<4>>,
        holder: DFF<Bits<14>>,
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
        hash: Signal<Local, Bits<12>>,
        row: Signal<Local, Bits<13>>,
        matches: Signal<Local, Bits<4>>,
        free: Signal<Local, Bits<4>>,
        holders: Signal<Local, Bits<14>>,
        first_free: Signal<Local, Bits<4>>,
        writes: Signal<Local, bool>,
        written_ways: Signal<Local, Bits<4>>,
        written_row: Signal<Local, Bits<13>>,
        new_place: Signal<Local, Place>,
        left_taps: [Constant<Bits<56>>; HASH_BITS] = taps_of(0),
        right_taps: [Constant<Bits<56>>; HASH_BITS] = taps_of(1),
        last_row: Constant<Bits<13>> = Constant::new((2 * qps / WAYS - 1).to_bits()),
    }
}

impl Logic for Directory {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, compared, hits, holder, answered, begins, step, left, right, place, committed);
        clock!(self, clock, clearer, places);
        self.clearer.reset.next = self.reset.val();
        self.answer.next = self.answered.q.val();
        self.commit.next = self.committed.q.val();
        for i in 0..3 {
            self.probes[i].clock.next = self.clock.val();
        }
        self.loaded.next.used = self.step.q.val() == Step::Insert && !self.clearer.clear.val().active;
        self.loaded.next.peer = (bit_cast::<56, 32>(self.staged.val().qp_peer_ip) << 24)
            | bit_cast::<56, 24>(self.staged.val().qp_peer_qpn);
        self.loaded.next.qp = bit_cast::<14, 16>(self.load.val().qp & self.sizing.val().last_qp);

        self.halfway.next =
            self.probes[0].q.val().valid && !self.probes[0].q.val().for_load && !self.probes[0].q.val().right;
        self.probes_load.next = !self.query.val().valid
            && !self.halfway.val()
            && (self.step.q.val() == Step::ProbeLeft || self.step.q.val() == Step::ProbeRight);
        self.probes[0].d.next = self.probes[0].q.val();
        self.probes[0].d.next.valid = self.query.val().valid || self.halfway.val() || self.probes_load.val();
        self.probes[0].d.next.for_load = self.probes_load.val();
        self.probes[0].d.next.right =
            self.halfway.val() || (self.probes_load.val() && self.step.q.val() == Step::ProbeRight);
        if !self.halfway.val() {
            self.probes[0].d.next.peer = self.loaded.val().peer;
            if self.query.val().valid {
                self.probes[0].d.next.peer =
                    (bit_cast::<56, 32>(self.query.val().ip) << 24) | bit_cast::<56, 24>(self.query.val().qpn);
            }
        }
        self.probes[1].d.next = self.probes[0].q.val();
        self.probes[2].d.next = self.probes[1].q.val();
        self.compared.d.next = self.probes[2].q.val();

        self.hash.next = 0.into();
        if self.probes[0].q.val().valid && self.probes[0].q.val().right {
            for i in 0..HASH_BITS {
                self.hash.next =
                    self.hash.val().replace_bit(i, (self.probes[0].q.val().peer & self.right_taps[i].val()).xor());
            }
        } else if self.probes[0].q.val().valid {
            for i in 0..HASH_BITS {
                self.hash.next =
                    self.hash.val().replace_bit(i, (self.probes[0].q.val().peer & self.left_taps[i].val()).xor());
            }
        }
        self.row.next = (bit_cast::<13, 12>(self.hash.val()) << 1).replace_bit(0, self.probes[0].q.val().right)
            & self.last_row.val();

        // At most one slot holds a peer, so the holders can be ORed.
        self.matches.next = 0.into();
        self.free.next = 0.into();
        self.holders.next = 0.into();
        for i in 0..WAYS {
            self.ways[i].clock.next = self.clock.val();
            self.ways[i].read.next = self.probes[0].q.val().valid;
            self.ways[i].read_row.next = self.row.val();
            self.ways[i].peer.next = self.probes[2].q.val().peer;
            self.matches.next = self.matches.val().replace_bit(i, self.ways[i].holds_peer.val());
            self.free.next = self.free.val().replace_bit(i, !self.ways[i].used.val());
            if self.ways[i].holds_peer.val() {
                self.holders.next = self.holders.val() | self.ways[i].holder.val();
            }
        }
        self.hits.d.next = self.matches.val();
        self.holder.d.next = self.holders.val();
        self.answered.d.next.valid =
            self.compared.q.val().valid && !self.compared.q.val().for_load && self.compared.q.val().right;
        if self.compared.q.val().valid && (self.hits.q.val().any() || !self.compared.q.val().right) {
            self.answered.d.next.found = self.hits.q.val().any();
            self.answered.d.next.qp = bit_cast::<16, 14>(self.holder.q.val()) & self.sizing.val().last_qp;
        }

        if self.probes[0].q.val().for_load && self.probes[0].q.val().right {
            self.right.d.next.row = self.row.val();
        } else if self.probes[0].q.val().for_load {
            self.left.d.next.row = self.row.val();
        }
        if self.probes[2].q.val().for_load && self.probes[2].q.val().right {
            self.right.d.next.free = self.free.val();
            self.right.d.next.has_peer = self.matches.val().any();
        } else if self.probes[2].q.val().for_load {
            self.left.d.next.free = self.free.val();
            self.left.d.next.has_peer = self.matches.val().any();
        }
        self.first_free.next = self.left.q.val().free | self.right.q.val().free;
        self.first_free.next = self.first_free.val()
            & !((self.first_free.val() << 1) | (self.first_free.val() << 2) | (self.first_free.val() << 3));

        self.writes.next =
            !self.halfway.val() && (self.step.q.val() == Step::Remove || self.step.q.val() == Step::Insert);
        self.ended.next = self.writes.val() && (self.step.q.val() == Step::Insert || !self.load.val().limited);
        self.committed.d.next = DirectoryCommit::None;
        match self.step.q.val() {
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
                self.place.d.next.row = self.right.q.val().row;
                if (self.first_free.val() & self.left.q.val().free).any() {
                    self.place.d.next.row = self.left.q.val().row;
                }
                self.place.d.next.ways = self.first_free.val();
                if self.left.q.val().has_peer || self.right.q.val().has_peer {
                    self.place.d.next.ways = 0.into();
                }
                if self.compared.q.val().for_load && self.compared.q.val().right {
                    self.step.d.next = Step::Insert;
                }
            }
            Step::Insert => {
                if self.writes.val() && self.place.q.val().ways.any() {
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
        self.places.read_address.next = self.load.val().qp;
        self.places.write.next = self.writes.val() || self.clearer.clear.val().active;
        self.places.write_address.next = self.load.val().qp;
        self.new_place.next.row = self.place.q.val().row & self.last_row.val();
        self.new_place.next.ways = 0.into();
        if self.loaded.val().used {
            self.new_place.next.ways = self.place.q.val().ways;
        }
        self.places.write_data.next = self.new_place.val();
        self.written_row.next = self.place.q.val().row;
        self.written_ways.next = 0.into();
        if self.writes.val() {
            self.written_ways.next = self.place.q.val().ways;
        }
        if self.clearer.clear.val().active {
            self.places.write_address.next = self.clearer.clear.val().address;
            self.written_row.next = bit_cast::<13, 16>(self.clearer.clear.val().address);
            self.written_ways.next = 15.into();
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
