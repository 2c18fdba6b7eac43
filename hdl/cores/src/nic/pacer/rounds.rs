//! The rounds of QPs under ENCC. The twin of `weir_model::nic::encc::RoundCounter`.

use super::ledger::Outcome;
use super::quota::Quota;
use super::{Event, PacerEvent};
use crate::common::{Clear, new_block, record};
use crate::nic::limits::LimitsEvent;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A round's end, or a reset.
    pub(in crate::nic) struct Round {
        valid: bool,
        qp: Bits<16>,
        event: LimitsEvent,
    }
}

new_block! {
    /// Ends a QP's round with the grant that completes a window.
    ///
    /// `round` follows `applied` by two cycles. `upcoming` is the event one cycle before that. It never stalls.
    pub(super) struct Rounds(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub upcoming: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub round: Signal<Out, Round>,
        granted: Quota = Quota::build(qps),
        /// It is valid for a QP under ENCC, and a round that may not have ended.
        counting: DFF<Round>,
        ended: DFF<Round>,
    }
}

impl Logic for Rounds {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, counting, ended);
        clock!(self, clock, granted);
        self.round.next = self.ended.q.val();
        self.granted.clear.next = self.clear.val();
        self.granted.upcoming.next = self.upcoming.val();
        self.granted.applied.next = self.applied.val();
        self.granted.quota.next = bit_cast::<26, 24>(self.outcome.val().window);
        self.granted.effect.next.adds = self.outcome.val().granted;
        self.granted.effect.next.refunds = false;
        self.granted.effect.next.restarts = self.applied.val().valid
            && (self.applied.val().event == PacerEvent::Reset || self.applied.val().event == PacerEvent::Load);

        self.counting.d.next.valid = self.applied.val().valid && self.outcome.val().encc;
        self.counting.d.next.qp = self.applied.val().qp;
        self.counting.d.next.event = LimitsEvent::Round;
        if self.applied.val().event == PacerEvent::Reset {
            self.counting.d.next.event = LimitsEvent::Restart;
        }
        self.ended.d.next = self.counting.q.val();
        self.ended.d.next.valid = self.counting.q.val().valid
            && (self.granted.reached.val() || self.counting.q.val().event == LimitsEvent::Restart);
    }
}
