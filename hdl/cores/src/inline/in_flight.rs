//! The bytes that the pacer takes each QP to have in flight.

use super::Findings;
use super::flight::Estimate;
use crate::common::prelude::*;
use crate::common::{Clear, Multiplier, Table, new_block, record};
use weir_model::inline::LEAST_REPORT;

const PACKETS_BITS: usize = 16;
const PRODUCT_BITS: usize = PACKETS_BITS + PAYLOAD_BITS;
const LEAST: u64 = LEAST_REPORT as u64;

record! {
    struct Job {
        findings: Findings,
        allowance: Payload,
        /// What the QP has in flight is known.
        lowers: bool,
    }
}

new_block! {
    /// Adds up each QP's grants, and reports as acked what exceeds an estimate by a kilobyte or more.
    ///
    /// `findings` follow an `estimate` by four cycles, if there are any. It never stalls.
    pub(super) struct InFlight(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// What an event says of its QP.
        pub estimate: Signal<In, Estimate>,
        /// What the pacer is to hear.
        pub findings: Signal<Out, Findings>,
        counts: Table<Bytes> = Table::build(qps),
        product: Multiplier<PACKETS_BITS, PAYLOAD_BITS, PRODUCT_BITS>,
        packets: DFF<Bits<PACKETS_BITS>>,
        mean: DFF<Payload>,
        multiplying: DFF<Job>,
        reading: DFF<Job>,
        applying: DFF<Job>,
        in_flight: DFF<Bytes>,
        /// The grant, less the estimate. Only one of them is above 0.
        step: DFF<Bits<{ BYTES_BITS + 1 }>>,
        /// That less the least report, so that one sum's sign says whether to make one.
        short_step: DFF<Bits<{ BYTES_BITS + 1 }>>,
        done: DFF<Findings>,
        excess: Signal<Local, Bits<{ BYTES_BITS + 1 }>>,
        acks: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for InFlight {
    fn update(&mut self) {
        dff_setup!(self, clock, packets, mean, multiplying, reading, applying, in_flight, step, short_step, done);
        clock!(self, clock, counts, product);
        let estimate = self.estimate.val();
        let multiplying = self.multiplying.q.val();
        let reading = self.reading.q.val();
        let applying = self.applying.q.val();
        let counted = self.counts.current.val();

        self.findings.next = self.done.q.val();

        self.multiplying.d.next.findings = estimate.findings;
        self.multiplying.d.next.allowance = estimate.allowance;
        self.multiplying.d.next.lowers = estimate.findings.valid && (estimate.is_bound || !estimate.awaits_answer);
        self.packets.d.next = estimate.packets.get_bits::<PACKETS_BITS>(0);
        if estimate.packets.get_bits::<{ PSN_BITS - PACKETS_BITS }>(PACKETS_BITS).any() {
            self.packets.d.next = !bits::<PACKETS_BITS>(0);
        }
        self.mean.d.next = 0.into();
        if estimate.is_bound && estimate.awaits_answer {
            self.mean.d.next = estimate.mean;
        }

        self.product.a.next = self.packets.q.val();
        self.product.b.next = self.mean.q.val();
        self.counts.clear.next = self.clear.val();
        self.counts.read.next = multiplying.findings.valid;
        self.counts.address.next = multiplying.findings.qp;
        self.reading.d.next = multiplying;

        self.applying.d.next = reading;
        self.in_flight.d.next = bit_cast::<BYTES_BITS, _>(self.product.product.val());
        self.step.d.next = bit_cast::<{ BYTES_BITS + 1 }, _>(reading.allowance)
            - bit_cast::<{ BYTES_BITS + 1 }, _>(self.product.product.val());
        self.short_step.d.next = (bit_cast::<{ BYTES_BITS + 1 }, _>(reading.allowance) - LEAST)
            - bit_cast::<{ BYTES_BITS + 1 }, _>(self.product.product.val());

        self.excess.next = bit_cast::<{ BYTES_BITS + 1 }, _>(counted) + self.step.q.val();
        self.acks.next = applying.lowers
            && !(bit_cast::<{ BYTES_BITS + 1 }, _>(counted) + self.short_step.q.val()).get_bit(BYTES_BITS);
        self.counts.write.next = applying.findings.valid;
        self.counts.updated.next = counted;
        if self.acks.val() {
            self.counts.updated.next = self.in_flight.q.val();
        } else if applying.findings.valid && applying.allowance.any() {
            self.counts.updated.next = bit_cast::<BYTES_BITS, _>(self.excess.val());
        }
        self.done.d.next = applying.findings;
        self.done.d.next.acks = self.acks.val();
        self.done.d.next.bytes = bit_cast::<BYTES_BITS, _>(self.excess.val());
        self.done.d.next.valid = self.acks.val()
            || (applying.findings.valid
                && (applying.findings.rewinds || applying.findings.times_out || applying.findings.expects));
    }
}
