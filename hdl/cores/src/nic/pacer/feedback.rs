//! What the pacer tells other blocks, DCQCN's byte counter among it.

use super::ledger::Outcome;
use super::loss_buckets::LossBuckets;
use super::quota::{QUOTA_BITS, Quota};
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Optional, new_block, record};
use crate::nic::reaction::{Feedback, LawEvent};
use crate::nic::registers::LossySettings;
use weir_law::Algorithms;
use weir_model::nic::Algorithm;

record! {
    struct Pending {
        feedback: bool,
        gap: bool,
        expected: bool,
        qp: Qp,
        event: LawEvent,
    }
}

new_block! {
    /// Runs each QP's byte counter, and picks out the reports that other blocks act on.
    ///
    /// `feedback` follows `applied` by two cycles. `upcoming` is the event one cycle before that. It never stalls.
    pub(super) struct FeedbackUnit(qps: usize, algorithms: &Algorithms) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// DCQCN's byte counter expires after this many times 64 bytes, or never if it is 0.
        pub rpg_byte_reset: Signal<In, Bits<20>>,
        /// The registers for a fabric that loses packets.
        pub lossy: Signal<In, LossySettings>,
        /// The event, one cycle before it is applied.
        pub upcoming: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// What the event that is applied did to its QP's bytes.
        pub outcome: Signal<In, Outcome>,
        /// A loss, a reset or the byte counter's expiry, for the reaction point.
        pub feedback: Signal<Out, Feedback>,
        /// The transport has reported a gap that counts as a mark, for the QP of `feedback`.
        pub gap: Signal<Out, bool>,
        /// The transport expects a message for the QP of `feedback`.
        pub expected: Signal<Out, bool>,
        byte_counter: Optional<Quota> = Optional::new(algorithms.has(Algorithm::Dcqcn), Quota::build(qps)),
        loss_buckets: Optional<LossBuckets> = Optional::new(algorithms.sends_cnps(), LossBuckets::build(qps)),
        counts_bytes: DFF<bool>,
        pending: DFF<Pending>,
        sent: DFF<Pending>,
    }
}

#[kernel]
impl Logic for FeedbackUnit {
    fn update(&mut self) {
        dff_setup!(self, clock, counts_bytes, pending, sent);
        clock!(self, clock, byte_counter, loss_buckets);
        let sent = self.sent.q.val();

        self.feedback.next.valid = sent.feedback;
        self.feedback.next.qp = sent.qp;
        self.feedback.next.event = sent.event;
        self.gap.next = sent.gap && self.loss_buckets.overflow.val();
        self.expected.next = sent.expected;
        let event = self.applied.val().event;

        self.byte_counter.clear.next = self.clear.val();
        self.byte_counter.upcoming.next = self.upcoming.val();
        self.byte_counter.applied.next = self.applied.val();
        self.byte_counter.quota.next = bit_cast::<QUOTA_BITS, _>(self.rpg_byte_reset.val()) << 6;
        self.byte_counter.effect.next.adds = self.outcome.val().granted;
        self.byte_counter.effect.next.refunds =
            self.applied.val().valid && (event == PacerEvent::Unused || event == PacerEvent::Cancel);
        self.byte_counter.effect.next.restarts = self.applied.val().valid
            && (event == PacerEvent::Reset || event == PacerEvent::Cut || event == PacerEvent::Load);
        self.counts_bytes.d.next = self.rpg_byte_reset.val().any();

        self.loss_buckets.clear.next = self.clear.val();
        self.loss_buckets.upcoming.next = self.upcoming.val();
        self.loss_buckets.applied.next = self.applied.val();

        self.pending.d.next.feedback = false;
        self.pending.d.next.qp = self.applied.val().qp;
        self.pending.d.next.event = LawEvent::Bytes;
        self.pending.d.next.gap =
            self.applied.val().valid && event == PacerEvent::Gap && self.lossy.val().cnp_on_out_of_sequence.any();
        self.pending.d.next.expected = self.applied.val().valid && event == PacerEvent::Expect;
        if event == PacerEvent::Reset {
            self.pending.d.next.feedback = self.applied.val().valid;
            self.pending.d.next.event = LawEvent::Restart;
        } else if event == PacerEvent::Rewind || event == PacerEvent::Timeout {
            self.pending.d.next.feedback = self.applied.val().valid && self.lossy.val().roce_slow_restart_en.any();
            self.pending.d.next.event = LawEvent::Loss;
            if event == PacerEvent::Timeout && !self.lossy.val().roce_adp_retrans_en.any() {
                self.pending.d.next.event = LawEvent::Timeout;
            }
        }

        self.sent.d.next = self.pending.q.val();
        self.sent.d.next.feedback =
            self.pending.q.val().feedback || (self.byte_counter.reached.val() && self.counts_bytes.q.val());
    }
}
