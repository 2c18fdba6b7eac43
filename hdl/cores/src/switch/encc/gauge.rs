//! An output's load.

use super::census::Census;
use super::{Reading, Steps};
use crate::common::{Multiplier, new_block, several};
use crate::switch::delay::Delay;
use crate::switch::records::Transfer;
use crate::switch::registers::PortRegisters;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::switch::{Capacity, WORD};

new_block! {
    /// `weir_model::switch::encc::Gauge`. It never stalls, and is empty while ENCC is off.
    ///
    /// The data classes take turns, a cycle each, at one pipeline. A class's load follows its turn by five cycles, and
    /// is of its queue in that turn, and of the steps that had ended five cycles before.
    pub(in crate::switch) struct Gauge(capacity: &Capacity) {
        pub clock: Signal<In, Clock>,
        pub number: Signal<In, Bits<5>>,
        pub settings: Signal<In, PortRegisters>,
        pub steps: Signal<In, Steps>,
        /// The new flow that each input has found.
        pub finds: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// The bytes on the wire of a frame that starts, or 0.
        pub sent: Signal<In, Bits<15>>,
        /// The bytes that wait in each data class.
        pub queues: Vec<Signal<In, Bits<32>>> = several(capacity.classes()),
        pub reading: Signal<Out, Reading>,
        pub loads: Vec<Signal<Out, Bits<16>>> = several(capacity.classes()),
        census: Census = Census::build(capacity.ports()),
        sending: DFF<Bits<22>>,
        sample: DFF<Bits<22>>,
        /// The sample less the average, with enough copies of its sign for any shift.
        gap: DFF<Bits<43>>,
        change: DFF<Bits<33>>,
        /// The average moves in the cycle after the level does, so that a load never mixes the old with the new.
        averages: Delay<bool> = Delay::build(6),
        average: DFF<Bits<33>>,
        queue: DFF<Bits<31>>,
        to_drain: DFF<Bits<31>>,
        bytes: DFF<Bits<27>>,
        /// The product of `bytes`, in two parts that each fit one DSP slice.
        low: Multiplier<24, 17, 41>,
        high: Multiplier<24, 10, 34>,
        turn: Delay<Bits<3>> = Delay::build(4),
        latest: Vec<DFF<Bits<16>>> = several(capacity.classes()),
        /// The bits that a queue's length can have.
        used_bits: Constant<Bits<31>> =
            Constant::new(((capacity.ports() * capacity.store_words() * WORD).next_power_of_two() - 1).to_bits()),
        halvings: Signal<Local, Bits<3>>,
        scaled: Signal<Local, Bits<34>>,
        sum: Signal<Local, Bits<32>>,
        load: Signal<Local, Bits<16>>,
    }
}

impl Logic for Gauge {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sending, sample, gap, change, average, queue, to_drain, bytes);
        clock!(self, clock, census, averages, low, high, turn);
        self.census.number.next = self.number.val();
        self.census.settings.next = self.settings.val();
        self.census.steps.next = self.steps.val();
        for i in 0..self.finds.len() {
            self.census.finds[i].next = self.finds[i].val();
        }
        self.reading.next = self.census.reading.val();

        // The moving average.
        self.sending.d.next = self.sending.q.val() + bit_cast::<22, 15>(self.sent.val());
        if self.steps.val().ends {
            self.sample.d.next = self.sending.q.val() + bit_cast::<22, 15>(self.sent.val());
            self.sending.d.next = 0.into();
        }
        if !self.steps.val().off {
            self.gap.d.next =
                (bit_cast::<43, 22>(self.sample.q.val()) << 11) - bit_cast::<43, 33>(self.average.q.val());
            self.change.d.next = (self.gap.q.val() >> self.census.level.val()).get_bits::<33>(3);
        }
        self.averages.reset.next = self.steps.val().off;
        self.averages.early.next = self.steps.val().ends;
        if self.averages.late.val() {
            self.average.d.next = self.average.q.val() + self.change.q.val();
        }

        // The load of the class whose turn it is.
        self.halvings.next = 0.into();
        if self.census.level.val().any() {
            self.halvings.next = self.census.level.val() - 1;
        }
        self.to_drain.d.next = self.queue.q.val() >> self.halvings.val();
        self.sum.next =
            bit_cast::<32, 25>(self.average.q.val().get_bits::<25>(8)) + bit_cast::<32, 31>(self.to_drain.q.val());
        self.bytes.d.next = bit_cast::<27, 32>(self.sum.val());
        if self.sum.val().get_bits::<5>(27).any() {
            self.bytes.d.next = 0x7ff_ffff.into();
        }
        self.low.a.next = self.settings.val().encc_byte_load;
        self.low.b.next = self.bytes.q.val().get_bits::<17>(0);
        self.high.a.next = self.settings.val().encc_byte_load;
        self.high.b.next = self.bytes.q.val().get_bits::<10>(17);
        self.scaled.next = self.high.product.val() + self.low.product.val().get_bits::<34>(17);
        self.load.next = self.scaled.val().get_bits::<16>(7);
        if self.scaled.val().get_bits::<11>(23).any() {
            self.load.next = 0xffff.into();
        }
        self.turn.reset.next = self.steps.val().off;
        self.turn.early.next = self.steps.val().turn;
        for i in 0..self.latest.len() {
            if self.steps.val().turn.index() == i {
                self.queue.d.next = self.queues[i].val().get_bits::<31>(0) & self.used_bits.val();
            }
            self.latest[i].clock.next = self.clock.val();
            self.latest[i].d.next = self.latest[i].q.val();
            if self.turn.late.val().index() == i {
                self.latest[i].d.next = self.load.val();
            }
            if self.steps.val().off {
                self.latest[i].d.next = 0.into();
            }
            self.loads[i].next = self.latest[i].q.val();
        }

        if self.steps.val().off {
            self.sending.d.next = 0.into();
            self.average.d.next = 0.into();
        }
    }
}
