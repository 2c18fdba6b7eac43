//! Which of an input's frames draw a notice.

use super::{Due, Reading, Steps};
use crate::common::{Clear, Kind, Summary, Table, new_block, record, several};
use crate::switch::delay::Delay;
use crate::switch::records::{Fate, Job, Transfer};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::frame::Opcode;
use weir_model::switch::Capacity;
use weir_model::switch::encc::SLOTS;

record! {
    /// A frame that counts if it is admitted. Its `key` is its QP, and later its slot below its tag.
    struct Flow {
        valid: bool,
        key: Bits<16>,
    }

    /// An admitted frame, and what its output says.
    struct Sight {
        valid: bool,
        port: Bits<5>,
        tag: Bits<6>,
        now: Bits<14>,
        elapsed: Bits<10>,
        load: Bits<16>,
        share: Bits<24>,
    }

    /// As `weir_model::switch::encc::Slot`.
    struct FlowSlot {
        tag: Bits<6>,
        seen: Bits<14>,
        told: Bits<14>,
        is_shared: bool,
    }
}

new_block! {
    /// `weir_model::switch::encc::Slot::sight`, on an input's slots.
    ///
    /// A frame's `hash` must follow its `summary` by three cycles, and `decided` by eight. Its output is read in that
    /// cycle, and `find` and `due` follow by two. It takes a frame in each cycle and never stalls.
    pub(in crate::switch) struct Watcher(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub steps: Signal<In, Steps>,
        /// Those that draw notices.
        pub priorities: Signal<In, Bits<8>>,
        pub summary: Signal<In, Summary>,
        pub hash: Signal<In, Bits<16>>,
        pub decided: Signal<In, Job>,
        /// By output.
        pub readings: Vec<Signal<In, Reading>> = several(capacity.ports()),
        /// By data class, then by output.
        pub loads: Vec<Signal<In, Bits<16>>> = several(capacity.ports() * capacity.classes()),
        /// A flow that is new in its output's period.
        pub find: Signal<Out, Transfer>,
        pub due: Signal<Out, Due>,
        hashing: Delay<Flow> = Delay::build(3),
        admitting: Delay<Flow> = Delay::build(4),
        fetching: DFF<Flow>,
        slots: Table<FlowSlot> = Table::build(SLOTS),
        sight: DFF<Sight>,
        found: DFF<Transfer>,
        told: DFF<Due>,
        /// The output below the class, for each of `loads`.
        queues: Vec<Constant<Bits<8>>> = (1..=capacity.classes())
            .flat_map(|class| (0..capacity.ports()).map(move |port| Constant::new((class << 5 | port).to_bits())))
            .collect(),
        acknowledge: Constant<Bits<8>> = Constant::new(Opcode::ACKNOWLEDGE.0.to_bits()),
        queue: Signal<Local, Bits<8>>,
        reading: Signal<Local, Reading>,
        chosen: Signal<Local, Reading>,
        term: Signal<Local, Bits<16>>,
        load: Signal<Local, Bits<16>>,
        is_first: Signal<Local, bool>,
        is_other: Signal<Local, bool>,
    }
}

impl Logic for Watcher {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fetching, sight, found, told);
        clock!(self, clock, hashing, admitting, slots);
        self.find.next = self.found.q.val();
        self.due.next = self.told.q.val();

        // Find the slot. CNPs and notices have opcodes from 0x80.
        self.hashing.reset.next = self.steps.val().off;
        self.hashing.early.next.key = bit_cast::<16, 24>(self.summary.val().qpn);
        self.hashing.early.next.valid = self.summary.val().valid
            && self.summary.val().kind == Kind::Roce
            && self.priorities.val().get_bit(self.summary.val().priority.index())
            && !self.summary.val().opcode.get_bit(7)
            && self.summary.val().opcode != self.acknowledge.val();
        self.admitting.reset.next = self.steps.val().off;
        self.admitting.early.next.valid = self.hashing.late.val().valid;
        self.admitting.early.next.key = self.hashing.late.val().key ^ self.hash.val();
        self.slots.clear.next = self.clear.val();
        self.slots.read.next = self.admitting.late.val().valid;
        self.slots.address.next = self.admitting.late.val().key & 0x3ff;
        self.fetching.d.next = self.admitting.late.val();

        // Read the output. Selecting by OR makes a tree, where a chain of multiplexers would grow with the ports.
        self.sight.d.next.valid = self.fetching.q.val().valid
            && self.decided.val().valid
            && self.decided.val().fate == Fate::Forwarded
            && self.decided.val().class.any();
        self.reading.next = self.readings[0].val();
        self.chosen.next.elapsed = 0.into();
        self.chosen.next.share = 0.into();
        self.load.next = 0.into();
        self.term.next = 0.into();
        self.queue.next = (bit_cast::<8, 3>(self.decided.val().class) << 5) | bit_cast::<8, 5>(self.decided.val().port);
        if self.fetching.q.val().valid {
            for i in 0..self.readings.len() {
                self.reading.next = self.readings[i].val();
                if self.decided.val().port.index() != i {
                    self.reading.next.elapsed = 0.into();
                    self.reading.next.share = 0.into();
                }
                self.chosen.next.elapsed = self.chosen.val().elapsed | self.reading.val().elapsed;
                self.chosen.next.share = self.chosen.val().share | self.reading.val().share;
            }
            for i in 0..self.loads.len() {
                self.term.next = 0.into();
                if self.queue.val() == self.queues[i].val() {
                    self.term.next = self.loads[i].val();
                }
                self.load.next = self.load.val() | self.term.val();
            }
            self.sight.d.next.load = self.load.val();
            self.sight.d.next.port = self.decided.val().port;
            self.sight.d.next.tag = self.fetching.q.val().key.get_bits::<6>(10);
            self.sight.d.next.now = self.steps.val().now;
            self.sight.d.next.elapsed = self.chosen.val().elapsed;
            self.sight.d.next.share = self.chosen.val().share;
        }

        // Decide.
        self.slots.write.next = self.sight.q.val().valid;
        self.slots.updated.next = self.slots.current.val();
        self.found.d.next.valid = false;
        self.found.d.next.port = self.sight.q.val().port;
        self.found.d.next.class = 0.into();
        self.found.d.next.bytes = 0.into();
        self.found.d.next.beats = 0.into();
        self.told.d.next.valid = false;
        self.told.d.next.load = self.sight.q.val().load;
        self.told.d.next.share = self.sight.q.val().share;
        self.is_first.next = (bit_cast::<15, 10>(self.sight.q.val().elapsed)
            - bit_cast::<15, 14>(self.sight.q.val().now - self.slots.current.val().seen))
        .get_bit(14);
        self.is_other.next = self.sight.q.val().tag != self.slots.current.val().tag;
        if self.sight.q.val().valid {
            self.found.d.next.valid =
                self.is_first.val() || (self.is_other.val() && !self.slots.current.val().is_shared);
            self.slots.updated.next.tag = self.sight.q.val().tag;
            self.slots.updated.next.seen = self.sight.q.val().now;
            self.slots.updated.next.is_shared =
                !self.is_first.val() && (self.is_other.val() || self.slots.current.val().is_shared);
            // Over half load, 512, and a round trip, 8 steps, since the last notice. From 1152, one step is enough.
            if (((self.sight.q.val().load >> 10).any()
                || (self.sight.q.val().load.get_bit(9) && (self.sight.q.val().load & 0x1ff).any()))
                && (self.is_other.val() || ((self.sight.q.val().now - self.slots.current.val().told) >> 3).any()))
                || (((self.sight.q.val().load >> 11).any()
                    || (self.sight.q.val().load.get_bit(10) && (self.sight.q.val().load & 0x380).any()))
                    && self.sight.q.val().now != self.slots.current.val().told)
            {
                self.told.d.next.valid = true;
                self.slots.updated.next.told = self.sight.q.val().now;
            }
        }

        if self.clear.val().active || self.steps.val().off {
            self.fetching.d.next.valid = false;
            self.sight.d.next.valid = false;
            self.told.d.next.valid = false;
        }
    }
}
