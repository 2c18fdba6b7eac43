//! The rounds of the QPs whose limit counts them. The twin of the model's `RoundCounter`.

use super::ledger::Outcome;
use super::quota::{QUOTA_BITS, Quota};
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, new_block};
use crate::nic::{LimitsEvent, Round};

new_block! {
    /// Ends a QP's round with the grant that completes a window.
    ///
    /// `round` follows `applied` by two cycles. `upcoming` is the event one cycle before that. It never stalls.
    pub(super) struct Rounds(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// The event, one cycle before it is applied.
        pub upcoming: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// What the event that is applied did to its QP's bytes.
        pub outcome: Signal<In, Outcome>,
        /// A round's end or a reset, for the QP's limit.
        pub round: Signal<Out, Round>,
        granted: Quota = Quota::build(qps),
        /// It is valid for a QP that counts rounds, and a round that may not have ended.
        counting: DFF<Round>,
        ended: DFF<Round>,
    }
}

#[kernel]
impl Logic for Rounds {
    fn update(&mut self) {
        dff_setup!(self, clock, counting, ended);
        clock!(self, clock, granted);
        let applied = self.applied.val();
        let outcome = self.outcome.val();

        self.round.next = self.ended.q.val();
        self.granted.clear.next = self.clear.val();
        self.granted.upcoming.next = self.upcoming.val();
        self.granted.applied.next = applied;
        self.granted.quota.next = bit_cast::<QUOTA_BITS, _>(outcome.window);
        self.granted.effect.next.adds = outcome.granted;
        self.granted.effect.next.refunds = false;
        self.granted.effect.next.restarts =
            applied.valid && (applied.event == PacerEvent::Reset || applied.event == PacerEvent::Load);

        self.counting.d.next.valid = applied.valid && outcome.counts_rounds;
        self.counting.d.next.qp = applied.qp;
        self.counting.d.next.event = LimitsEvent::Round;
        if applied.event == PacerEvent::Reset {
            self.counting.d.next.event = LimitsEvent::Restart;
        }
        self.ended.d.next = self.counting.q.val();
        self.ended.d.next.valid = self.counting.q.val().valid
            && (self.granted.reached.val() || self.counting.q.val().event == LimitsEvent::Restart);
    }
}
