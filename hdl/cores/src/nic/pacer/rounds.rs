//! The QPs' rounds. The twin of `weir_model::nic::rounds`.

use super::ledger::Outcome;
use super::quota::{QUOTA_BITS, Quota};
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};
use weir_model::nic::rounds::STRIDE_BITS;

const STRIDE: u64 = 1 << STRIDE_BITS;

record! {
    /// What is counted besides the bytes.
    struct Tally {
        was_odd: bool,
        packets: RoundPackets,
    }

    /// What an event does to that.
    struct Step {
        valid: bool,
        grants: bool,
        restarts: bool,
    }

    /// A round that a grant may have ended.
    pub(super) struct Round {
        has_ended: bool,
        is_whole: bool,
        packets: RoundPackets,
    }
}

new_block! {
    /// Finds the grants that end a QP's window, or a stride of it.
    ///
    /// `round` follows `applied` by one cycle. `upcoming` is the event one cycle before that. It never stalls.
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
        /// The QP's round.
        pub round: Signal<Out, Round>,
        granted: Quota = Quota::build(qps),
        tallies: Table<Tally> = Table::build(qps),
        step: DFF<Step>,
        is_odd: Signal<Local, bool>,
        restarts: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Rounds {
    fn update(&mut self) {
        dff_setup!(self, clock, step);
        clock!(self, clock, granted, tallies);
        let applied = self.applied.val();
        let outcome = self.outcome.val();

        self.restarts.next = applied.valid && (applied.event == PacerEvent::Reset || applied.event == PacerEvent::Load);
        self.granted.clear.next = self.clear.val();
        self.granted.upcoming.next = self.upcoming.val();
        self.granted.applied.next = applied;
        self.granted.quota.next = bit_cast::<QUOTA_BITS, _>(outcome.window);
        if !outcome.window.any() {
            self.granted.quota.next = STRIDE.into();
        }
        self.granted.effect.next.adds = outcome.granted;
        self.granted.effect.next.refunds = false;
        self.granted.effect.next.restarts = self.restarts.val();

        self.tallies.clear.next = self.clear.val();
        self.tallies.read.next = self.upcoming.val().valid;
        self.tallies.address.next = self.upcoming.val().qp;
        self.step.d.next.valid = applied.valid;
        self.step.d.next.grants = outcome.granted;
        self.step.d.next.restarts = self.restarts.val();

        let step = self.step.q.val();
        let tally = self.tallies.current.val();
        let is_whole = self.granted.reached.val();
        self.is_odd.next = self.granted.count.val().get_bit(STRIDE_BITS);
        self.round.next.has_ended = is_whole || (step.grants && self.is_odd.val() != tally.was_odd);
        self.round.next.is_whole = is_whole;
        self.round.next.packets = tally.packets + !tally.packets.all();
        self.tallies.write.next = step.valid;
        self.tallies.updated.next = tally;
        if step.grants {
            self.tallies.updated.next.was_odd = self.is_odd.val();
            self.tallies.updated.next.packets = self.round.val().packets;
        }
        if self.round.val().has_ended || step.restarts {
            self.tallies.updated.next.packets = 0.into();
        }
        if is_whole || step.restarts {
            self.tallies.updated.next.was_odd = false;
        }
    }
}
