//! The marking decision.

use super::records::Transfer;
use super::registers::PortRegisters;
use super::transfer_sum::{Amount, TransferSum};
use crate::common::prelude::*;
use crate::common::{Multiplier, new_block, record, several};
use weir_model::switch::{Capacity, WORD};

record! {
    /// A draw, a cycle after it is taken.
    struct Draw {
        valid: bool,
        under_pmax: bool,
    }

    /// What the frame's queue is compared with.
    struct Test {
        under_pmax: bool,
        point: Bytes,
        class: Class,
    }
}

new_block! {
    /// Keeps the length of each of an output's data queues, and marks by it as `weir_model::switch::Ecn` does.
    ///
    /// A data frame `draws` in one cycle, is the `departure` in the next, and `marks` answers in the one after, from
    /// the queue that it leaves behind. That holds every arrival up to the cycle before the draw. It never stalls.
    pub(super) struct Ecn(capacity: &Capacity) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// This port's number.
        pub number: Signal<In, PortNumber>,
        /// This port's registers.
        pub settings: Signal<In, PortRegisters>,
        /// The frame that each input has queued.
        pub arrivals: Vec<Signal<In, Transfer>> = several(capacity.ports()),
        /// A data frame is about to leave, and takes a random number.
        pub draws: Signal<In, bool>,
        /// The frame that this output has begun to send.
        pub departure: Signal<In, Transfer>,
        /// That frame is to be marked.
        pub marks: Signal<Out, bool>,
        /// A bit for each data class whose queue was under the reserve a cycle before.
        pub short: Signal<Out, Classes>,
        /// And for each whose queue was above the threshold for deflection.
        pub long: Signal<Out, Classes>,
        /// The bytes that wait in each data class.
        pub lengths: Vec<Signal<Out, Bytes>> = several(capacity.classes()),
        short_queues: DFF<Classes>,
        under_reserve: Signal<Local, Classes>,
        reserve: Signal<Local, Bytes>,
        long_queues: DFF<Classes>,
        over_threshold: Signal<Local, Classes>,
        threshold: Signal<Local, Bytes>,
        arrived: Vec<TransferSum> = (0..capacity.classes()).map(|_| TransferSum::build(capacity.ports())).collect(),
        queued: Vec<DFF<Bytes>> = several(capacity.classes()),
        /// The bits that a queue's length can have.
        used_bits: Constant<Bytes> =
            Constant::new(((capacity.ports() * capacity.store_words() * WORD).next_power_of_two() - 1).to_bits()),
        seed: DFF<Bits<32>>,
        reseeds: DFF<bool>,
        random: DFF<Bits<32>>,
        span: DFF<Bits<30>>,
        scaled: Multiplier<30, 16, 46>,
        draw: DFF<Draw>,
        test: DFF<Test>,
        mixed: Signal<Local, Bits<32>>,
        joining: Signal<Local, Amount>,
        leaving: Signal<Local, Bytes>,
        queue: Signal<Local, Bytes>,
    }
}

#[kernel]
impl Logic for Ecn {
    fn update(&mut self) {
        dff_setup!(self, clock, seed, reseeds, random, span, draw, test, short_queues, long_queues);
        clock!(self, clock, scaled);
        let settings = self.settings.val();
        let departure = self.departure.val();
        let test = self.test.q.val();

        self.span.d.next = settings.ecn_kmax - settings.ecn_kmin;
        self.scaled.a.next = self.span.q.val();
        self.scaled.b.next = bit_cast::<16, _>(self.random.q.val());

        self.draw.d.next.valid = self.draws.val();
        self.mixed.next = self.random.q.val();
        if self.draws.val() {
            self.draw.d.next.under_pmax = (bit_cast::<18, _>(self.random.q.val().get_bits::<16>(16))
                - bit_cast::<18, _>(settings.ecn_pmax))
            .get_bit(17);
            self.mixed.next = self.mixed.val() ^ (self.mixed.val() << 13);
            self.mixed.next = self.mixed.val() ^ (self.mixed.val() >> 17);
            self.random.d.next = self.mixed.val() ^ (self.mixed.val() << 5);
        }
        self.seed.d.next = settings.ecn_seed;
        self.reseeds.d.next = self.reset.val() || self.seed.q.val() != settings.ecn_seed;
        if self.reseeds.q.val() {
            self.random.d.next = self.seed.q.val();
        }

        if self.draw.q.val().valid {
            self.test.d.next.under_pmax = self.draw.q.val().under_pmax;
            self.test.d.next.class = departure.class - 1;
            self.test.d.next.point = bit_cast::<BYTES_BITS, _>(settings.ecn_kmin)
                + bit_cast::<BYTES_BITS, _>(self.scaled.product.val().get_bits::<30>(16));
        }

        self.queue.next = self.queued[0].q.val();
        self.under_reserve.next = 0.into();
        self.reserve.next = bit_cast::<BYTES_BITS, _>(settings.reserve);
        self.over_threshold.next = 0.into();
        self.threshold.next = bit_cast::<BYTES_BITS, _>(settings.deflection_threshold);
        for i in 0..self.queued.len() {
            self.arrived[i].clock.next = self.clock.val();
            self.arrived[i].reset.next = self.reset.val();
            self.arrived[i].port.next = self.number.val();
            self.arrived[i].class.next = (i + 1).to_bits();
            for port in 0..self.arrivals.len() {
                self.arrived[i].transfers[port].next = self.arrivals[port].val();
            }
            self.joining.next = self.arrived[i].total.val();
            self.leaving.next = 0.into();
            if departure.valid && departure.class.index() == i + 1 {
                self.leaving.next = bit_cast::<BYTES_BITS, _>(departure.bytes);
            }
            self.lengths[i].next = self.queued[i].q.val();
            self.queued[i].clock.next = self.clock.val();
            self.queued[i].d.next = (self.queued[i].q.val() + bit_cast::<BYTES_BITS, _>(self.joining.val().bytes)
                - self.leaving.val())
                & self.used_bits.val();
            if self.reset.val() {
                self.queued[i].d.next = 0.into();
            }
            if test.class.index() == i {
                self.queue.next = self.queued[i].q.val();
            }
            if self.queued[i].q.val() < self.reserve.val() {
                self.under_reserve.next = self.under_reserve.val().replace_bit(i + 1, true);
            }
            if self.queued[i].q.val() > self.threshold.val() {
                self.over_threshold.next = self.over_threshold.val().replace_bit(i + 1, true);
            }
        }
        self.short_queues.d.next = self.under_reserve.val();
        self.short.next = self.short_queues.q.val();
        self.long_queues.d.next = self.over_threshold.val();
        self.long.next = self.long_queues.q.val();
        self.marks.next = (bit_cast::<BYTES_BITS, _>(settings.ecn_kmax) - self.queue.val()).get_bit(BYTES_BITS - 1)
            || (test.under_pmax && (test.point - self.queue.val()).get_bit(BYTES_BITS - 1));
    }
}
