//! The rounds of the QPs whose limit counts them. The twin of the model's `RoundCounter`.

use super::ledger::Outcome;
use super::quota::{QUOTA_BITS, Quota};
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};
use crate::nic::{LimitsEvent, Round};
use weir_model::nic::encc::STRIDE_BITS;

record! {
    /// What is counted besides the bytes.
    struct Tally {
        is_long_haul: bool,
        was_odd: bool,
        packets: Spacing,
    }

    /// What an event does to that.
    struct Step {
        valid: bool,
        grants: bool,
        restarts: bool,
        loads: bool,
        is_long_haul: bool,
    }
}

new_block! {
    /// Finds the grants that end a QP's window or its round.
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
        /// The QP that is being loaded is long-haul.
        pub is_long_haul: Signal<In, bool>,
        /// A round has more packets than this.
        pub spacing: Signal<In, Spacing>,
        /// A round's end or a reset, for the QP's limit.
        pub round: Signal<Out, Round>,
        granted: Quota = Quota::build(qps),
        tallies: Table<Tally> = Table::build(qps),
        step: DFF<Step>,
        /// It is valid for a QP that counts rounds, and a round that may not have ended.
        counting: DFF<Round>,
        ended: DFF<Round>,
        is_odd: Signal<Local, bool>,
        restarts: Signal<Local, bool>,
        ends_round: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Rounds {
    fn update(&mut self) {
        dff_setup!(self, clock, step, counting, ended);
        clock!(self, clock, granted, tallies);
        let applied = self.applied.val();
        let outcome = self.outcome.val();

        self.restarts.next = applied.valid && (applied.event == PacerEvent::Reset || applied.event == PacerEvent::Load);
        self.round.next = self.ended.q.val();
        self.granted.clear.next = self.clear.val();
        self.granted.upcoming.next = self.upcoming.val();
        self.granted.applied.next = applied;
        self.granted.quota.next = bit_cast::<QUOTA_BITS, _>(outcome.window);
        self.granted.effect.next.adds = outcome.granted;
        self.granted.effect.next.refunds = false;
        self.granted.effect.next.restarts = self.restarts.val();

        self.tallies.clear.next = self.clear.val();
        self.tallies.read.next = self.upcoming.val().valid;
        self.tallies.address.next = self.upcoming.val().qp;
        self.step.d.next.valid = applied.valid;
        self.step.d.next.grants = outcome.granted;
        self.step.d.next.restarts = self.restarts.val();
        self.step.d.next.loads = applied.event == PacerEvent::Load;
        self.step.d.next.is_long_haul = self.is_long_haul.val();

        self.counting.d.next.valid = applied.valid && outcome.counts_rounds;
        self.counting.d.next.qp = applied.qp;
        self.counting.d.next.event = LimitsEvent::Round;
        if applied.event == PacerEvent::Reset {
            self.counting.d.next.event = LimitsEvent::Restart;
        }
        self.counting.d.next.progress.damping = 1.into();
        for i in STRIDE_BITS..WINDOW_BITS {
            if outcome.window.get_bit(i) {
                self.counting.d.next.progress.damping = (i - STRIDE_BITS + 1).to_bits();
            }
        }

        let step = self.step.q.val();
        let tally = self.tallies.current.val();
        let ends_window = self.granted.reached.val();
        self.is_odd.next = self.granted.count.val().get_bit(STRIDE_BITS);
        self.ends_round.next = step.grants
            && tally.packets == self.spacing.val()
            && (ends_window || (tally.is_long_haul && self.is_odd.val() != tally.was_odd));
        self.tallies.write.next = step.valid;
        self.tallies.updated.next = tally;
        if step.grants {
            self.tallies.updated.next.was_odd = self.is_odd.val() && !ends_window;
            if tally.packets != self.spacing.val() {
                self.tallies.updated.next.packets = tally.packets + 1;
            }
        }
        if self.ends_round.val() || step.restarts {
            self.tallies.updated.next.packets = 0.into();
        }
        if step.restarts {
            self.tallies.updated.next.was_odd = false;
            if step.loads {
                self.tallies.updated.next.is_long_haul = step.is_long_haul;
            }
        }

        let counting = self.counting.q.val();
        self.ended.d.next = counting;
        self.ended.d.next.valid =
            counting.valid && (ends_window || self.ends_round.val() || counting.event == LimitsEvent::Restart);
        self.ended.d.next.progress.ends_window = ends_window;
        self.ended.d.next.progress.ends_round = self.ends_round.val();
        if !tally.is_long_haul {
            self.ended.d.next.progress.damping = 0.into();
        }
    }
}
