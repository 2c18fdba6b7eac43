//! Which of an input's frames draw a notice.

use super::{Due, Elapsed, Reading, STEP_BITS, Step, Steps};
use crate::common::prelude::*;
use crate::common::{Clear, Delay, Kind, Summary, Table, new_block, record, several};
use crate::switch::records::{Fate, Job, Transfer};
use weir_model::frame::Opcode;
use weir_model::switch::Capacity;
use weir_model::switch::encc::{CREDIT, REBATE, SLOTS};

const SPARED: u64 = REBATE as u64;
const OWED_BITS: usize = 18;
const CREDIT_BITS: usize = CREDIT.ilog2() as usize;

record! {
    /// A frame that counts if it is admitted. Its `key` is its QP, and later its slot below its tag.
    struct Flow {
        valid: bool,
        key: Bits<16>,
    }

    /// An admitted frame, and what its output says.
    struct Sample {
        valid: bool,
        port: PortNumber,
        length: Length,
        tag: Bits<6>,
        now: Step,
        elapsed: Elapsed,
        load: LinkLoad,
        share: Rate,
    }

    struct FlowSlot {
        tag: Bits<6>,
        seen: Step,
        counted: Bits<2>,
        /// The packets since the last notice, and whether the next draws one. Comparing then would take too long.
        packets: Spacing,
        is_due: bool,
        is_held: bool,
    }
}

new_block! {
    /// Finds an input's new flows, and the frames that draw a notice. The twin of `weir_model::switch::encc::FlowTable`.
    ///
    /// A frame's `hash` must follow its `summary` by three cycles, and `decided` by eight. Its output is read in that
    /// cycle, and `find` and `due` follow by two. It takes a frame in each cycle and never stalls.
    pub(in crate::switch) struct FlowTable(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The steps in which loads are measured.
        pub steps: Signal<In, Steps>,
        /// The priorities that draw notices.
        pub priorities: Signal<In, Priorities>,
        /// The packets of a flow that draw one notice.
        pub spacing: Signal<In, Spacing>,
        /// The headers of a received frame that has ended.
        pub summary: Signal<In, Summary>,
        /// That frame's ECMP hash.
        pub hash: Signal<In, Bits<16>>,
        /// A frame whose fate is settled.
        pub decided: Signal<In, Job>,
        /// What each output tells of its flows.
        pub readings: Vec<Signal<In, Reading>> = several(capacity.ports()),
        /// Every output's loads: by data class, then by output.
        pub loads: Vec<Vec<Signal<In, LinkLoad>>> = (0..capacity.classes()).map(|_| several(capacity.ports())).collect(),
        /// A flow that is new in its output's period. Its `bytes` are the frame's whole words.
        pub find: Signal<Out, Transfer>,
        /// A notice that the law calls for.
        pub due: Signal<Out, Due>,
        hashing: Delay<Flow> = Delay::build(3),
        admitting: Delay<Flow> = Delay::build(4),
        fetching: DFF<Flow>,
        slots: Table<FlowSlot> = Table::build(SLOTS),
        sample: DFF<Sample>,
        found: DFF<Transfer>,
        told: DFF<Due>,
        /// The packets that have yet to pay for notices.
        owed: DFF<Bits<OWED_BITS>>,
        /// A slot's count a packet before it is due, and what a notice costs.
        before_due: DFF<Spacing>,
        cost: DFF<Spacing>,
        acknowledge: Constant<BthOpcode> = Constant::new(Opcode::ACKNOWLEDGE.0.to_bits()),
        reading: Signal<Local, Reading>,
        is_first: Signal<Local, bool>,
        is_busy: Signal<Local, bool>,
        is_bottleneck: Signal<Local, bool>,
        is_overloaded: Signal<Local, bool>,
        /// What is owed once this packet has paid. Both outcomes start from it, so that no adder follows the choice.
        paid: Signal<Local, Bits<OWED_BITS>>,
        is_told: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for FlowTable {
    fn update(&mut self) {
        dff_setup!(self, clock, fetching, sample, found, told, owed, before_due, cost);
        clock!(self, clock, hashing, admitting, slots);
        let steps = self.steps.val();
        let summary = self.summary.val();
        let fetching = self.fetching.q.val();
        let decided = self.decided.val();
        let sample = self.sample.q.val();
        let slot = self.slots.current.val();

        self.find.next = self.found.q.val();
        self.due.next = self.told.q.val();
        self.before_due.d.next = self.spacing.val() - 2;
        self.cost.d.next = self.spacing.val() - SPARED;

        // Find the slot. CNPs and notices have opcodes from 0x80.
        self.hashing.reset.next = steps.off;
        self.hashing.early.next.key = bit_cast::<16, _>(summary.qpn);
        self.hashing.early.next.valid = summary.valid
            && summary.kind == Kind::Roce
            && self.priorities.val().get_bit(summary.priority.index())
            && !summary.opcode.get_bit(7)
            && summary.opcode != self.acknowledge.val();
        self.admitting.reset.next = steps.off;
        self.admitting.early.next.valid = self.hashing.late.val().valid;
        self.admitting.early.next.key = self.hashing.late.val().key ^ self.hash.val();
        self.slots.clear.next = self.clear.val();
        self.slots.read.next = self.admitting.late.val().valid;
        self.slots.address.next = self.admitting.late.val().key & 0x3ff;
        self.fetching.d.next = self.admitting.late.val();

        // Read the output.
        self.sample.d.next.valid =
            fetching.valid && decided.valid && decided.fate == Fate::Forwarded && decided.class.any();
        self.reading.next = self.readings[decided.port.index()].val();
        if fetching.valid {
            self.sample.d.next.load = self.loads[0][decided.port.index()].val();
            for class in 1..self.loads.len() {
                if decided.class.index() == class + 1 {
                    self.sample.d.next.load = self.loads[class][decided.port.index()].val();
                }
            }
            self.sample.d.next.port = decided.port;
            self.sample.d.next.length = decided.length;
            self.sample.d.next.tag = fetching.key.get_bits::<6>(10);
            self.sample.d.next.now = steps.now;
            self.sample.d.next.elapsed = self.reading.val().elapsed;
            self.sample.d.next.share = self.reading.val().share;
        }

        // Decide.
        self.slots.write.next = sample.valid;
        self.slots.updated.next = slot;
        self.found.d.next.valid = false;
        self.found.d.next.port = sample.port;
        self.found.d.next.class = 0.into();
        self.found.d.next.bytes = sample.length.get_bits::<LENGTH_BITS>(BEAT_SHIFT);
        self.found.d.next.cells = 0.into();
        self.told.d.next.load = sample.load;
        self.told.d.next.share = sample.share;
        self.is_first.next = (bit_cast::<{ STEP_BITS + 1 }, _>(sample.elapsed)
            - bit_cast::<{ STEP_BITS + 1 }, _>(sample.now - slot.seen))
        .get_bit(STEP_BITS);
        if sample.valid {
            self.slots.updated.next.tag = sample.tag;
            self.slots.updated.next.seen = sample.now;
            if self.is_first.val() {
                self.found.d.next.valid = sample.tag == slot.tag;
                self.slots.updated.next.counted = bits::<2>(0).replace_bit(0, sample.tag == slot.tag);
            } else if !slot.counted.any() || (sample.tag != slot.tag && !slot.counted.get_bit(1)) {
                self.found.d.next.valid = true;
                self.slots.updated.next.counted = slot.counted + 1;
            }
        }

        // Over 512, from 960 and from 1152. Written out in bits, they take no adder.
        self.is_busy.next = (sample.load >> 10).any() || (sample.load.get_bit(9) && (sample.load & 0x1ff).any());
        self.is_bottleneck.next = (sample.load >> 10).any() || sample.load.get_bits::<4>(6).all();
        self.is_overloaded.next = (sample.load >> 11).any() || (sample.load.get_bit(10) && (sample.load & 0x380).any());
        let owed = self.owed.q.val();
        self.is_told.next = sample.valid
            && ((self.is_busy.val() && slot.is_due)
                || (self.is_overloaded.val()
                    && sample.now != slot.seen
                    && !owed.get_bits::<OWED_BITS>(CREDIT_BITS).any())
                || (!self.is_busy.val() && slot.is_held && !owed.get_bits::<OWED_BITS>(CREDIT_BITS + 1).any()));
        self.told.d.next.valid = self.is_told.val();
        self.paid.next = owed - 1;
        if self.is_told.val() {
            self.slots.updated.next.packets = 0.into();
            self.slots.updated.next.is_due = false;
            self.slots.updated.next.is_held = self.is_bottleneck.val() || (self.is_busy.val() && slot.is_held);
            self.owed.d.next = self.paid.val() + bit_cast::<OWED_BITS, _>(self.cost.q.val());
        } else if sample.valid {
            if !slot.is_due {
                self.slots.updated.next.packets = slot.packets + 1;
                self.slots.updated.next.is_due = slot.packets == self.before_due.q.val();
            }
            if owed.any() {
                self.owed.d.next = self.paid.val();
            }
        }

        if self.clear.val().active {
            self.owed.d.next = 0.into();
        }
        if self.clear.val().active || steps.off {
            self.fetching.d.next.valid = false;
            self.sample.d.next.valid = false;
            self.told.d.next.valid = false;
        }
    }
}
