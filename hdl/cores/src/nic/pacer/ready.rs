//! The tickets that wait for the link.

use super::intake::Turn;
use crate::common::{Ram, RoundRobin, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A QP that is due.
    pub(super) struct Ticket {
        valid: bool,
        qp: Bits<16>,
        priority: Bits<3>,
        /// It is good for two turns.
        twice: bool,
    }

    struct Queued {
        qp: Bits<16>,
        twice: bool,
    }
}

new_block! {
    /// A queue of tickets for each priority, all in one RAM. No queue can overflow, since a QP has one ticket.
    ///
    /// The `allowed` priorities give a ticket each in turn, one in two cycles. A `turn` follows its ticket by three
    /// cycles if nothing is ahead. `woken` waits while there is a `returned` ticket.
    pub(super) struct ReadyQueues(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub returned: Signal<In, Ticket>,
        pub woken: Signal<In, Ticket>,
        pub woken_taken: Signal<Out, bool>,
        pub allowed: Signal<In, Bits<8>>,
        /// The priorities that had a ticket in the cycle before.
        pub queued: Signal<Out, Bits<8>>,
        pub turn: Signal<Out, Turn>,
        tickets: Ram<Queued, 18> = Ram::new(8 * qps),
        turns: RoundRobin,
        /// Each steps by 8, so that the priority fills the low bits of an address.
        heads: [DFF<Bits<18>>; 8],
        tails: [DFF<Bits<18>>; 8],
        had_ticket: DFF<Bits<8>>,
        popping: DFF<bool>,
        priority: DFF<Bits<3>>,
        popped: DFF<bool>,
        again: DFF<bool>,
        pushed: Signal<Local, Ticket>,
        entry: Signal<Local, Queued>,
        has_ticket: Signal<Local, Bits<8>>,
        /// One bit more than a queue's length needs, to tell full from empty.
        pointer_bits: Constant<Bits<18>> = Constant::new((16 * qps - 8).to_bits()),
    }
}

impl Logic for ReadyQueues {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, had_ticket, popping, priority, popped, again);
        clock!(self, clock, tickets);
        self.queued.next = self.had_ticket.q.val();
        self.woken_taken.next = !self.returned.val().valid;
        self.pushed.next = self.woken.val();
        if self.returned.val().valid {
            self.pushed.next = self.returned.val();
        }
        self.tickets.write.next = self.pushed.val().valid;
        self.entry.next.qp = self.pushed.val().qp;
        self.entry.next.twice = self.pushed.val().twice;
        self.tickets.write_data.next = self.entry.val();
        self.tickets.read.next = self.popping.q.val();

        self.tickets.write_address.next = 0.into();
        self.tickets.read_address.next = 0.into();
        self.has_ticket.next = 0.into();
        for i in 0..8 {
            self.heads[i].clock.next = self.clock.val();
            self.heads[i].d.next = self.heads[i].q.val();
            self.tails[i].clock.next = self.clock.val();
            self.tails[i].d.next = self.tails[i].q.val();
            self.has_ticket.next = self.has_ticket.val().replace_bit(i, self.heads[i].q.val() != self.tails[i].q.val());
            if self.pushed.val().priority == i.to_bits::<3>() {
                self.tickets.write_address.next = self.tails[i].q.val() | i.to_bits::<18>();
                if self.pushed.val().valid {
                    self.tails[i].d.next = (self.tails[i].q.val() + 8) & self.pointer_bits.val();
                }
            }
            if self.priority.q.val() == i.to_bits::<3>() {
                self.tickets.read_address.next = self.heads[i].q.val() | i.to_bits::<18>();
                if self.popping.q.val() {
                    self.heads[i].d.next = (self.heads[i].q.val() + 8) & self.pointer_bits.val();
                }
            }
            if self.reset.val() {
                self.heads[i].d.next = 0.into();
                self.tails[i].d.next = 0.into();
            }
        }
        self.had_ticket.d.next = self.has_ticket.val();

        // The cycle of a pop chooses nothing, so each choice sees the heads as they are.
        self.turns.requests.next = self.has_ticket.val() & self.allowed.val();
        self.turns.last.next = self.priority.q.val();
        self.popping.d.next = !self.popping.q.val() && (self.has_ticket.val() & self.allowed.val()).any();
        if !self.popping.q.val() && (self.has_ticket.val() & self.allowed.val()).any() {
            self.priority.d.next = self.turns.pick.val();
        }
        self.popped.d.next = self.popping.q.val();
        self.again.d.next = self.popped.q.val() && self.tickets.read_data.val().twice;
        self.turn.next.valid = self.popped.q.val() || self.again.q.val();
        self.turn.next.qp = self.tickets.read_data.val().qp;
        self.turn.next.first_of_two = self.popped.q.val() && self.tickets.read_data.val().twice;

        if self.reset.val() {
            self.popping.d.next = false;
            self.priority.d.next = 0.into();
        }
    }
}
