//! An output's load.

use super::fair_rate::FairRate;
use super::flow_count::FlowCounter;
use super::{Reading, Steps};
use crate::common::prelude::*;
use crate::common::{Delay, Multiplier, new_block, several};
use crate::switch::records::Transfer;
use crate::switch::registers::PortRegisters;
use weir_model::frame::Notice;
use weir_model::switch::Capacity;

/// The bytes that an output sends in a step.
const SAMPLE_BITS: usize = 22;
/// Their moving average has these bits below a byte.
const AVERAGE_FRACTION: usize = 11;
const AVERAGE_BITS: usize = SAMPLE_BITS + AVERAGE_FRACTION;
/// A round trip is 2^3 steps.
const TRIP_SHIFT: usize = 3;
/// The sample less the average, with enough copies of its sign for that shift and the longest period's.
const GAP_BITS: usize = AVERAGE_BITS + TRIP_SHIFT + 7;
const QUEUE_BITS: usize = BYTES_BITS - 1;
/// The bytes that make a load, and what one DSP slice takes of them.
const DEMAND_BITS: usize = 27;
const LOW_BITS: usize = 17;
const HIGH_BITS: usize = DEMAND_BITS - LOW_BITS;
/// `encc_byte_load`, and the bits of its product that lie below a [`LinkLoad`].
const SCALE_BITS: usize = 26;
const SCALE_FRACTION: usize = 24;
const SCALED_BITS: usize = SCALE_BITS + HIGH_BITS;
/// The bit of that product that stands for twice a full load.
const FLOOD_BIT: usize = SCALE_FRACTION - LOW_BITS + Notice::DOUBLE_LOAD.ilog2() as usize;

new_block! {
    /// Measures an output's load, as `weir_model::switch::encc::Gauge` does. It never stalls, and is empty while ENCC
    /// is off.
    ///
    /// The data classes take turns, a cycle each, at one pipeline, and then the utilisation has one. A class's load
    /// follows its turn by five cycles, and is of its queue in that turn, and of the steps that had ended five cycles before.
    pub(in crate::switch) struct Gauge(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// This port's registers.
        pub settings: Signal<In, PortRegisters>,
        /// The steps in which loads are measured.
        pub steps: Signal<In, Steps>,
        /// The new flow that each input has found.
        pub finds: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The bytes on the wire of a frame that starts, or 0.
        pub sent: Signal<In, Length>,
        /// The bytes that wait in each data class.
        pub queues: Vec<Signal<In, Bytes>> = several(capacity.classes()),
        /// What this output tells all inputs of its flows.
        pub reading: Signal<Out, Reading>,
        /// The load of each of this output's data classes.
        pub loads: Vec<Signal<Out, LinkLoad>> = several(capacity.classes()),
        flow_count: FlowCounter = FlowCounter::build(capacity.ports()),
        fair_rate: FairRate,
        sending: DFF<Bits<SAMPLE_BITS>>,
        sample: DFF<Bits<SAMPLE_BITS>>,
        gap: DFF<Bits<GAP_BITS>>,
        change: DFF<Bits<AVERAGE_BITS>>,
        /// The average moves in the cycle after the level does, so that a load never mixes the old with the new.
        averages: Delay<bool> = Delay::build(6),
        average: DFF<Bits<AVERAGE_BITS>>,
        queue: DFF<Bits<QUEUE_BITS>>,
        to_drain: DFF<Bits<QUEUE_BITS>>,
        bytes: DFF<Bits<DEMAND_BITS>>,
        /// The product of `bytes`, in two parts that each fit one DSP slice.
        low: Multiplier<SCALE_BITS, LOW_BITS, { SCALE_BITS + LOW_BITS }>,
        high: Multiplier<SCALE_BITS, HIGH_BITS, SCALED_BITS>,
        turn: Delay<Class> = Delay::build(4),
        /// The loads, and then the utilisation.
        latest: Vec<DFF<LinkLoad>> = several(capacity.classes() + 1),
        halvings: Signal<Local, Bits<4>>,
        scaled: Signal<Local, Bits<SCALED_BITS>>,
        sum: Signal<Local, Bytes>,
        load: Signal<Local, LinkLoad>,
    }
}

#[kernel]
impl Logic for Gauge {
    fn update(&mut self) {
        dff_setup!(self, clock, sending, sample, gap, change, average, queue, to_drain, bytes);
        clock!(self, clock, flow_count, fair_rate, averages, low, high, turn);
        let steps = self.steps.val();

        self.flow_count.number.next = self.number.val();
        self.flow_count.settings.next = self.settings.val();
        self.flow_count.steps.next = steps;
        for i in 0..self.finds.len() {
            self.flow_count.finds[i].next = self.finds[i].val();
        }
        self.reading.next.elapsed = self.flow_count.elapsed.val();
        self.reading.next.share = self.fair_rate.share.val();

        // The moving average.
        self.sending.d.next = self.sending.q.val() + bit_cast::<SAMPLE_BITS, _>(self.sent.val());
        if steps.ends {
            self.sample.d.next = self.sending.q.val() + bit_cast::<SAMPLE_BITS, _>(self.sent.val());
            self.sending.d.next = 0.into();
        }
        if !steps.off {
            self.gap.d.next = placed_at::<GAP_BITS>(self.sample.q.val(), AVERAGE_FRACTION)
                - bit_cast::<GAP_BITS, _>(self.average.q.val());
            self.change.d.next =
                (self.gap.q.val() >> self.flow_count.doublings.val()).get_bits::<AVERAGE_BITS>(TRIP_SHIFT);
        }
        self.averages.reset.next = steps.off;
        self.averages.early.next = steps.ends;
        if self.averages.late.val() {
            self.average.d.next = self.average.q.val() + self.change.q.val();
        }

        // The load of the class whose turn it is.
        self.halvings.next = 0.into();
        if self.flow_count.level.val().any() {
            self.halvings.next = self.flow_count.level.val() - 1;
        }
        self.to_drain.d.next = self.queue.q.val() >> self.halvings.val();
        self.sum.next = self.average.q.val().get_bits::<BYTES_BITS>(AVERAGE_FRACTION - TRIP_SHIFT)
            + bit_cast::<BYTES_BITS, _>(self.to_drain.q.val());
        self.bytes.d.next = bit_cast::<DEMAND_BITS, _>(self.sum.val());
        if self.sum.val().get_bits::<BYTES_BITS>(DEMAND_BITS).any() {
            self.bytes.d.next = !bits::<DEMAND_BITS>(0);
        }
        self.low.a.next = self.settings.val().encc_byte_load;
        self.low.b.next = self.bytes.q.val().get_bits::<LOW_BITS>(0);
        self.high.a.next = self.settings.val().encc_byte_load;
        self.high.b.next = self.bytes.q.val().get_bits::<HIGH_BITS>(LOW_BITS);
        self.scaled.next = self.high.product.val() + self.low.product.val().get_bits::<SCALED_BITS>(LOW_BITS);
        self.load.next = self.scaled.val().get_bits::<LOAD_BITS>(SCALE_FRACTION - LOW_BITS);
        if self.scaled.val().get_bits::<SCALED_BITS>(SCALE_FRACTION - LOW_BITS + LOAD_BITS).any() {
            self.load.next = !bits::<LOAD_BITS>(0);
        }
        self.turn.reset.next = steps.off;
        self.turn.early.next = steps.turn;
        self.queue.d.next = 0.into();
        for i in 0..self.queues.len() {
            if steps.turn.index() == i {
                self.queue.d.next = self.queues[i].val().get_bits::<QUEUE_BITS>(0);
            }
            self.loads[i].next = self.latest[i].q.val();
        }
        for i in 0..self.latest.len() {
            self.latest[i].clock.next = self.clock.val();
            self.latest[i].d.next = self.latest[i].q.val();
            if self.turn.late.val().index() == i {
                self.latest[i].d.next = self.load.val();
            }
            if steps.off {
                self.latest[i].d.next = 0.into();
            }
            // The last one stands.
            self.fair_rate.utilisation.next = self.latest[i].q.val();
        }

        self.fair_rate.off.next = steps.off;
        self.fair_rate.link_rate.next = self.settings.val().encc_rate;
        self.fair_rate.equal_share.next = self.flow_count.equal_share.val();
        self.fair_rate.flood.next = self.scaled.val().get_bits::<SCALED_BITS>(FLOOD_BIT).any();
        self.fair_rate.ended.next = self.flow_count.begins.val();

        if steps.off {
            self.sending.d.next = 0.into();
            self.average.d.next = 0.into();
        }
    }
}
