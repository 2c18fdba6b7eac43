//! Each QP's grants that the transport has yet to answer. The twin of `weir_model::nic::pacer::Unanswered`.

use super::ledger::Outcome;
use super::{Event, PacerEvent};
use crate::common::{Clear, Fifo, Table, new_block, record};
use crate::nic::Sizing;
use crate::nic::transmit::Handover;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// Bytes on the wire to add to one priority's total, or 0. Negative ones are inverted.
    pub(super) struct Change {
        valid: bool,
        priority: Bits<3>,
        bytes: Bits<20>,
        is_negative: bool,
    }

    /// A frame's answer to a grant.
    struct Answer {
        qp: Bits<16>,
        /// The core has such a QP.
        is_known: bool,
        allowance: Bits<13>,
    }

    /// The pacer's event, or else an `answer`.
    struct Visit {
        valid: bool,
        by_frame: bool,
        answer: Answer,
    }

    /// A visit, decoded.
    struct Orders {
        valid: bool,
        is_watched: bool,
        grants: bool,
        answers: bool,
        is_known: bool,
        flushes: bool,
        loads: bool,
        priority: Bits<3>,
        /// The bytes on the wire, inverted for an answer.
        step: Bits<20>,
    }

    struct Account {
        grants: Bits<19>,
        wire_bytes: Bits<19>,
        priority: Bits<3>,
    }
}

new_block! {
    /// Keeps what each QP has of its priority's total, so that a flush can take that back and no answer takes more.
    ///
    /// `change` and `surplus` follow `applied` by two cycles, and `announced` is the event two cycles before that. It
    /// never stalls the pacer. A `handover` waits two cycles, and then for one whose event does not concern this block;
    /// up to 15 may come after `answers_pile_up` rises.
    pub(super) struct Unanswered(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub sizing: Signal<In, Sizing>,
        pub packet_overhead: Signal<In, Bits<8>>,
        pub announced: Signal<In, Event>,
        pub applied: Signal<In, Event>,
        pub outcome: Signal<In, Outcome>,
        pub handover: Signal<In, Handover>,
        pub answers_pile_up: Signal<Out, bool>,
        pub change: Signal<Out, Change>,
        pub surplus: Signal<Out, bool>,
        pub watch_qp: Signal<In, Bits<16>>,
        pub watched: Signal<Out, Bits<19>>,
        answers: Fifo<Answer>,
        accounts: Table<Account> = Table::build(qps),
        piled_up: DFF<bool>,
        chosen: DFF<Visit>,
        reading: DFF<Visit>,
        orders: DFF<Orders>,
        changed: DFF<Change>,
        was_surplus: DFF<bool>,
        watch: DFF<Bits<19>>,
        kind: Signal<Local, PacerEvent>,
        claimed: Signal<Local, bool>,
        by_pacer: Signal<Local, bool>,
        allowance: Signal<Local, Bits<13>>,
        wire_bytes: Signal<Local, Bits<14>>,
        account: Signal<Local, Account>,
        updated: Signal<Local, Account>,
        answered: Signal<Local, bool>,
        /// It has its borrow on top.
        sum: Signal<Local, Bits<20>>,
        count_step: Signal<Local, Bits<19>>,
        empties: Signal<Local, bool>,
    }
}

impl Logic for Unanswered {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, piled_up, chosen, reading, orders, changed, was_surplus, watch);
        clock!(self, clock, answers, accounts);
        self.answers_pile_up.next = self.piled_up.q.val();
        self.change.next = self.changed.q.val();
        self.surplus.next = self.was_surplus.q.val();
        self.watched.next = self.watch.q.val();

        self.answers.reset.next = self.clear.val().active;
        self.answers.push.next = self.handover.val().valid && self.handover.val().allowance.any();
        self.answers.entry.next.qp = self.handover.val().qp & self.sizing.val().last_qp;
        self.answers.entry.next.is_known = !(self.handover.val().qp & !self.sizing.val().last_qp).any();
        self.answers.entry.next.allowance = self.handover.val().allowance;
        self.piled_up.d.next = self.answers.level.val() >= 16;

        // Choose.
        self.kind.next = self.announced.val().event;
        self.claimed.next = self.announced.val().valid
            && (self.kind.val() == PacerEvent::Turn
                || self.kind.val() == PacerEvent::FirstTurn
                || self.kind.val() == PacerEvent::Cancel
                || self.kind.val() == PacerEvent::Void
                || self.kind.val() == PacerEvent::Reset
                || self.kind.val() == PacerEvent::Load
                || self.kind.val() == PacerEvent::Age
                || self.kind.val() == PacerEvent::Flush
                || self.kind.val() == PacerEvent::Watch);
        self.answers.pop.next = !self.claimed.val();
        self.chosen.d.next.valid = self.claimed.val() || self.answers.valid.val();
        self.chosen.d.next.by_frame = !self.claimed.val();
        self.chosen.d.next.answer = self.answers.head.val();
        if self.claimed.val() {
            self.chosen.d.next.answer.qp = self.announced.val().qp;
        }
        self.accounts.clear.next = self.clear.val();
        self.accounts.read.next = self.chosen.q.val().valid;
        self.accounts.address.next = self.chosen.q.val().answer.qp & self.sizing.val().last_qp;
        self.reading.d.next = self.chosen.q.val();

        // Decode.
        self.by_pacer.next = self.reading.q.val().valid && !self.reading.q.val().by_frame;
        self.orders.d.next.valid = self.reading.q.val().valid;
        self.orders.d.next.is_watched = self.reading.q.val().valid
            && !((self.reading.q.val().answer.qp ^ self.watch_qp.val()) & self.sizing.val().last_qp).any();
        self.orders.d.next.grants = self.by_pacer.val() && self.outcome.val().granted;
        self.orders.d.next.answers = self.reading.q.val().valid
            && (self.reading.q.val().by_frame
                || self.applied.val().event == PacerEvent::Cancel
                || self.applied.val().event == PacerEvent::Void);
        self.orders.d.next.is_known = self.by_pacer.val() || self.reading.q.val().answer.is_known;
        self.orders.d.next.flushes = self.by_pacer.val() && self.outcome.val().flushed;
        self.orders.d.next.loads = self.by_pacer.val() && self.applied.val().event == PacerEvent::Load;
        self.orders.d.next.priority = self.outcome.val().priority;
        self.allowance.next = self.reading.q.val().answer.allowance;
        if self.by_pacer.val() {
            self.allowance.next = bit_cast::<13, 32>(self.applied.val().bytes);
        }
        self.wire_bytes.next = bit_cast::<14, 13>(self.allowance.val()) + bit_cast::<14, 8>(self.packet_overhead.val());
        self.orders.d.next.step = !bit_cast::<20, 14>(self.wire_bytes.val());
        if self.by_pacer.val() && self.outcome.val().granted {
            self.orders.d.next.step = bit_cast::<20, 14>(self.wire_bytes.val());
        }

        // Apply. A QP's last answer takes all that is left, so a wrong allowance does no lasting harm.
        self.account.next = self.accounts.current.val();
        self.updated.next = self.account.val();
        self.answered.next =
            self.orders.q.val().answers && self.orders.q.val().is_known && self.account.val().grants.any();
        self.sum.next =
            bit_cast::<20, 19>(self.account.val().wire_bytes) + self.orders.q.val().step + self.orders.q.val().answers;
        self.count_step.next = 1.into();
        if self.orders.q.val().answers {
            self.count_step.next = 0x7_ffff.into();
        }
        self.empties.next = self.orders.q.val().flushes
            || (self.orders.q.val().loads && self.orders.q.val().priority != self.account.val().priority);
        self.changed.d.next.valid = self.orders.q.val().grants || self.answered.val() || self.empties.val();
        self.changed.d.next.is_negative = self.answered.val() || self.empties.val();
        self.changed.d.next.bytes = 0.into();
        if self.orders.q.val().grants || self.answered.val() {
            self.updated.next.grants = self.account.val().grants + self.count_step.val();
            self.updated.next.wire_bytes = bit_cast::<19, 20>(self.sum.val());
            self.changed.d.next.bytes = self.orders.q.val().step;
        }
        if self.empties.val() || (self.answered.val() && (self.account.val().grants == 1 || self.sum.val().get_bit(19)))
        {
            self.updated.next.wire_bytes = 0.into();
            self.changed.d.next.bytes = !bit_cast::<20, 19>(self.account.val().wire_bytes);
        }
        if self.empties.val() {
            self.updated.next.grants = 0.into();
        }
        if self.orders.q.val().loads {
            self.updated.next.priority = self.orders.q.val().priority;
        }
        self.changed.d.next.priority = self.account.val().priority;
        self.accounts.write.next = self.orders.q.val().valid;
        self.accounts.updated.next = self.updated.val();
        self.was_surplus.d.next = self.orders.q.val().answers && !self.answered.val();
        if self.orders.q.val().is_watched {
            self.watch.d.next = self.updated.val().grants;
        }

        if self.clear.val().active {
            self.chosen.d.next.valid = false;
            self.reading.d.next.valid = false;
            self.was_surplus.d.next = false;
            self.watch.d.next = 0.into();
        }
    }
}
