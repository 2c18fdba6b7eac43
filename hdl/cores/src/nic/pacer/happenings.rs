//! What the pacer tells the laws.

use super::ledger::Outcome;
use super::rounds::Rounds;
use super::rto_estimator::Timing;
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Optional, new_block};
use crate::nic::{Happening, ShellEvent};
use weir_law::{Algorithms, Kind};

new_block! {
    /// Picks out rounds and ACKs for the QPs whose laws hear them, and the losses and resets of all.
    ///
    /// `happening` follows `applied` by two cycles. `upcoming` is the event one cycle before that. It never stalls.
    pub(super) struct Happenings(qps: usize, algorithms: &Algorithms) {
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
        /// The round trip that it ended, a cycle later.
        pub timing: Signal<In, Timing>,
        /// What a law is to hear.
        pub happening: Signal<Out, Happening>,
        rounds: Optional<Rounds> = Optional::new(algorithms.hear(Kind::Round), Rounds::build(qps)),
        /// A round is valid here whether or not it has ended.
        seen: DFF<Happening>,
        told: DFF<Happening>,
        tells_rounds: Constant<bool> = Constant::new(algorithms.hear(Kind::Round)),
        tells_acks: Constant<bool> = Constant::new(algorithms.hear(Kind::Ack)),
        tells_losses: Constant<bool> = Constant::new(algorithms.hear(Kind::Loss)),
    }
}

#[kernel]
impl Logic for Happenings {
    fn update(&mut self) {
        dff_setup!(self, clock, seen, told);
        clock!(self, clock, rounds);
        let applied = self.applied.val();
        let outcome = self.outcome.val();
        let round = self.rounds.round.val();
        let seen = self.seen.q.val();

        self.happening.next = self.told.q.val();
        self.rounds.clear.next = self.clear.val();
        self.rounds.upcoming.next = self.upcoming.val();
        self.rounds.applied.next = applied;
        self.rounds.outcome.next = outcome;

        self.seen.d.next.qp = applied.qp;
        self.seen.d.next.condition = applied.event == PacerEvent::Timeout;
        self.seen.d.next.valid = applied.valid;
        if applied.event == PacerEvent::Reset {
            self.seen.d.next.event = ShellEvent::Reset;
        } else if self.tells_losses.val()
            && (applied.event == PacerEvent::Rewind || applied.event == PacerEvent::Timeout)
        {
            self.seen.d.next.event = ShellEvent::Loss;
        } else if self.tells_acks.val() && applied.event == PacerEvent::Acked {
            self.seen.d.next.valid = applied.valid && outcome.tells_acks && !applied.response;
            self.seen.d.next.event = ShellEvent::Ack;
        } else {
            self.seen.d.next.valid = applied.valid && outcome.counts_rounds;
            self.seen.d.next.event = ShellEvent::Round;
        }

        self.told.d.next = seen;
        self.told.d.next.packets = round.packets;
        if self.tells_rounds.val() {
            self.seen.d.next.window = outcome.window;
        }
        if self.tells_acks.val() {
            self.seen.d.next.bytes = applied.bytes;
            self.seen.d.next.in_flight = outcome.in_flight;
            self.told.d.next.round_trip = self.timing.val().round_trip;
        }
        if seen.event == ShellEvent::Round {
            self.told.d.next.valid = seen.valid && round.has_ended;
            self.told.d.next.condition = round.is_whole;
        } else if seen.event == ShellEvent::Ack {
            self.told.d.next.condition = self.timing.val().is_timed;
        }
    }
}
