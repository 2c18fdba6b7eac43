//! The tickets that wait for the link.

use super::intake::Turn;
use crate::common::prelude::*;
use crate::common::{Clear, Rings, RoundRobin, new_block, record};

record! {
    /// A QP that is due.
    pub(super) struct Ticket {
        valid: bool,
        qp: Qp,
        priority: Priority,
        /// It is good for two turns.
        twice: bool,
    }

    struct Queued {
        qp: Qp,
        twice: bool,
    }
}

new_block! {
    /// A queue of tickets for each priority, all in one RAM. No queue can overflow, since a QP has one ticket.
    ///
    /// The `allowed` priorities give a ticket each in turn, one in two cycles. A `turn` follows its ticket by four
    /// cycles if nothing is ahead. `woken` waits while there is a `returned` ticket.
    ///
    /// No turn comes in a cycle that a limit `claims`. It takes the next, in which a second turn would have come, so
    /// only claims of two cycles in a row hold up the ticket behind it.
    pub(super) struct ReadyQueues(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// A ticket that is due at once.
        pub returned: Signal<In, Ticket>,
        /// A ticket whose deadline has come.
        pub woken: Signal<In, Ticket>,
        /// That ticket is taken.
        pub woken_taken: Signal<Out, bool>,
        /// The priorities that may be granted.
        pub allowed: Signal<In, Priorities>,
        /// Bit k is for k + 1 cycles from now.
        pub claims: Signal<In, Bits<4>>,
        /// The priorities that have a ticket.
        pub queued: Signal<Out, Priorities>,
        /// A QP's turn to be granted.
        pub turn: Signal<Out, Turn>,
        tickets: Rings<Queued> = Rings::build(qps),
        turns: RoundRobin,
        popping: DFF<bool>,
        priority: DFF<Priority>,
        popped: DFF<bool>,
        again: DFF<bool>,
        given: DFF<Turn>,
        pushed: Signal<Local, Ticket>,
        entry: Signal<Local, Queued>,
        pops: Signal<Local, bool>,
        twice: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for ReadyQueues {
    fn update(&mut self) {
        dff_setup!(self, clock, popping, priority, popped, again, given);
        clock!(self, clock, tickets);
        let has_ticket = self.tickets.filled.val();
        let popping = self.popping.q.val();
        let priority = self.priority.q.val();
        let clear = self.clear.val();
        let claims = self.claims.val();

        self.turn.next = self.given.q.val();
        self.queued.next = has_ticket;
        self.woken_taken.next = !self.returned.val().valid;
        self.pushed.next = self.woken.val();
        if self.returned.val().valid {
            self.pushed.next = self.returned.val();
        }
        self.entry.next.qp = self.pushed.val().qp;
        self.entry.next.twice = self.pushed.val().twice;
        self.tickets.clear.next = clear;
        self.tickets.push.next = self.pushed.val().valid;
        self.tickets.push_priority.next = self.pushed.val().priority;
        self.tickets.entry.next = self.entry.val();
        self.tickets.pop.next = popping;
        self.tickets.pop_priority.next = priority;

        // The cycle of a pop chooses nothing, so each choice sees the queues as they are.
        self.turns.requests.next = has_ticket & self.allowed.val();
        self.turns.last.next = priority;
        self.pops.next = !popping && (has_ticket & self.allowed.val()).any() && !claims.get_bits::<2>(2).all();
        self.popping.d.next = self.pops.val();
        if self.pops.val() {
            self.priority.d.next = self.turns.pick.val();
        }
        self.popped.d.next = popping;
        self.twice.next = self.tickets.head.val().twice && !claims.get_bits::<2>(0).any();
        self.again.d.next = self.popped.q.val() && (self.twice.val() || claims.get_bit(0));
        self.given.d.next.valid = (self.popped.q.val() && !claims.get_bit(0)) || self.again.q.val();
        self.given.d.next.qp = self.tickets.head.val().qp;
        self.given.d.next.first_of_two = self.popped.q.val() && self.twice.val();

        if clear.active {
            self.popping.d.next = false;
            self.priority.d.next = 0.into();
        }
    }
}
