//! From a count of senders to its share. The twin of `weir_model::nic::dart::SenderCount::count`.

use super::SendersCommit;
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, Multiplier, choice, new_block, record};
use crate::nic::Count;

const LAST_STEP: u64 = SHARE_BITS as u64 - 1;
/// Hosts times QPs.
const PRODUCT_BITS: usize = 2 * QP_COUNT_BITS;

record! {
    struct Division {
        qp: Qp,
        hosts: QpCount,
        qps: QpCount,
    }
}

choice! {
    enum Step {
        Multiply,
        Begin,
        Divide,
        Offer,
    }
}

new_block! {
    /// Queues the counts that are `decided`, and divides the line rate for one at a time, a bit in each cycle.
    ///
    /// `count` follows by 25 cycles if none is ahead of it, and stays until it is `taken`; the next follows that by 24.
    /// Counts may come for eight cycles after `room` falls.
    ///
    /// The queue has room while it holds fewer than 24. A count that finds it full stays due.
    pub(super) struct Shares() {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The line rate, in Mb/s.
        pub line_rate: Signal<In, Mbps>,
        /// Senders that share leave 2^-n of the line rate, for queues to drain.
        pub dart_drain_shift: Signal<In, Bits<5>>,
        /// A count to queue, if it is `sent`.
        pub decided: Signal<In, SendersCommit>,
        /// The queue has room.
        pub room: Signal<Out, bool>,
        /// A count with its share.
        pub count: Signal<Out, Count>,
        /// That count is taken.
        pub taken: Signal<In, bool>,
        requests: Fifo<Division> = Fifo::build(LUT_DEPTH, LUT_DEPTH - 8),
        all_qps: Multiplier<QP_COUNT_BITS, QP_COUNT_BITS, PRODUCT_BITS>,
        has_room: DFF<bool>,
        step: DFF<Step>,
        spare: DFF<Share>,
        /// Its top bit stands for all that exceed the dividend.
        divisor: DFF<Bits<{ SHARE_BITS + 1 }>>,
        /// The dividend leaves it at the top as the quotient enters at the bottom.
        quotient: DFF<Share>,
        remainder: DFF<Share>,
        bits_done: DFF<Bits<5>>,
        whole: Signal<Local, Share>,
        brought_down: Signal<Local, Share>,
        less_divisor: Signal<Local, Bits<{ SHARE_BITS + 2 }>>,
    }
}

#[kernel]
impl Logic for Shares {
    fn update(&mut self) {
        dff_setup!(self, clock, has_room, step, spare, divisor, quotient, remainder, bits_done);
        clock!(self, clock, requests, all_qps);
        let oldest = self.requests.head.val();
        let decided = self.decided.val();

        self.room.next = self.has_room.q.val();
        self.count.next.valid = self.step.q.val() == Step::Offer;
        self.count.next.qp = oldest.qp;
        self.count.next.senders = oldest.hosts;
        self.count.next.share = self.quotient.q.val();

        self.requests.reset.next = self.reset.val();
        self.requests.push.next = decided.sent;
        self.requests.entry.next.qp = decided.qp;
        self.requests.entry.next.hosts = decided.hosts;
        self.requests.entry.next.qps = decided.qps;
        self.requests.pop.next = self.taken.val();
        self.has_room.d.next = self.requests.ready.val();
        self.all_qps.a.next = oldest.hosts;
        self.all_qps.b.next = oldest.qps;

        self.whole.next = placed_at::<SHARE_BITS>(self.line_rate.val(), RATE_FRACTION);
        self.brought_down.next =
            (self.remainder.q.val() << 1).replace_bit(0, self.quotient.q.val().get_bit(SHARE_BITS - 1));
        self.less_divisor.next = bit_cast::<{ SHARE_BITS + 2 }, _>(self.brought_down.val())
            - bit_cast::<{ SHARE_BITS + 2 }, _>(self.divisor.q.val());
        match self.step.q.val() {
            Step::Multiply => {
                if self.requests.valid.val() {
                    self.spare.d.next = self.whole.val() >> self.dart_drain_shift.val();
                    if oldest.hosts == 1 && oldest.qps == 1 {
                        self.spare.d.next = 0.into();
                    }
                    self.step.d.next = Step::Begin;
                }
            }
            Step::Begin => {
                self.divisor.d.next = bit_cast::<{ SHARE_BITS + 1 }, _>(self.all_qps.product.val()).replace_bit(
                    SHARE_BITS,
                    self.all_qps.product.val().get_bits::<{ PRODUCT_BITS - SHARE_BITS }>(SHARE_BITS).any(),
                );
                self.quotient.d.next = self.whole.val() - self.spare.q.val();
                self.remainder.d.next = 0.into();
                self.bits_done.d.next = 0.into();
                self.step.d.next = Step::Divide;
            }
            Step::Divide => {
                self.quotient.d.next =
                    (self.quotient.q.val() << 1).replace_bit(0, !self.less_divisor.val().get_bit(SHARE_BITS + 1));
                self.remainder.d.next = bit_cast::<SHARE_BITS, _>(self.less_divisor.val());
                if self.less_divisor.val().get_bit(SHARE_BITS + 1) {
                    self.remainder.d.next = self.brought_down.val();
                }
                self.bits_done.d.next = self.bits_done.q.val() + 1;
                if self.bits_done.q.val() == LAST_STEP {
                    self.step.d.next = Step::Offer;
                }
            }
            Step::Offer => {}
        }
        if self.taken.val() || self.reset.val() {
            self.step.d.next = Step::Multiply;
        }
    }
}
