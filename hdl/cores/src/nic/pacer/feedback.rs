//! What the pacer tells other blocks, DCQCN's byte counter among it.

use super::ledger::Outcome;
use super::quota::Quota;
use super::{Event, PacerEvent};
use crate::common::{Clear, new_block, record};
use crate::nic::reaction::LawEvent;
use crate::nic::registers::LossySettings;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// An event for the reaction point.
    pub(in crate::nic) struct Feedback {
        valid: bool,
        qp: Bits<16>,
        event: LawEvent,
    }

    struct News {
        feedback: bool,
        gap: bool,
        expected: bool,
        qp: Bits<16>,
        event: LawEvent,
    }
}

new_block! {
    /// Runs each QP's byte counter, and picks out the reports that other blocks act on.
    ///
    /// `feedback` follows `applied` by two cycles. `upcoming` is the event one cycle before that. It never stalls.
    pub(super) struct Informer(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub rpg_byte_reset: Signal<In, Bits<20>>,
        pub lossy: Signal<In, LossySettings>,
        pub upcoming: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub feedback: Signal<Out, Feedback>,
        /// For the notification point, and for Dart. Their QP is that of `feedback`.
        pub gap: Signal<Out, bool>,
        pub expected: Signal<Out, bool>,
        byte_counter: Quota = Quota::build(qps),
        counts_bytes: DFF<bool>,
        news: DFF<News>,
        told: DFF<News>,
        event: Signal<Local, PacerEvent>,
    }
}

impl Logic for Informer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, counts_bytes, news, told);
        clock!(self, clock, byte_counter);
        self.feedback.next.valid = self.told.q.val().feedback;
        self.feedback.next.qp = self.told.q.val().qp;
        self.feedback.next.event = self.told.q.val().event;
        self.gap.next = self.told.q.val().gap;
        self.expected.next = self.told.q.val().expected;
        self.event.next = self.applied.val().event;

        self.byte_counter.clear.next = self.clear.val();
        self.byte_counter.upcoming.next = self.upcoming.val();
        self.byte_counter.applied.next = self.applied.val();
        self.byte_counter.quota.next = bit_cast::<26, 20>(self.rpg_byte_reset.val()) << 6;
        self.byte_counter.effect.next.adds = self.outcome.val().granted;
        self.byte_counter.effect.next.refunds = self.applied.val().valid
            && (self.event.val() == PacerEvent::Unused || self.event.val() == PacerEvent::Cancel);
        self.byte_counter.effect.next.restarts = self.applied.val().valid
            && (self.event.val() == PacerEvent::Reset
                || self.event.val() == PacerEvent::Cut
                || self.event.val() == PacerEvent::Load);
        self.counts_bytes.d.next = self.rpg_byte_reset.val().any();

        self.news.d.next.feedback = false;
        self.news.d.next.qp = self.applied.val().qp;
        self.news.d.next.event = LawEvent::Bytes;
        self.news.d.next.gap = self.applied.val().valid
            && self.event.val() == PacerEvent::Gap
            && self.lossy.val().cnp_on_out_of_sequence.any();
        self.news.d.next.expected = self.applied.val().valid && self.event.val() == PacerEvent::Expect;
        if self.event.val() == PacerEvent::Reset {
            self.news.d.next.feedback = self.applied.val().valid;
            self.news.d.next.event = LawEvent::Restart;
        } else if self.event.val() == PacerEvent::Rewind || self.event.val() == PacerEvent::Timeout {
            self.news.d.next.feedback = self.applied.val().valid && self.lossy.val().roce_slow_restart_en.any();
            self.news.d.next.event = LawEvent::Loss;
        }

        self.told.d.next = self.news.q.val();
        self.told.d.next.feedback =
            self.news.q.val().feedback || (self.byte_counter.reached.val() && self.counts_bytes.q.val());
    }
}
