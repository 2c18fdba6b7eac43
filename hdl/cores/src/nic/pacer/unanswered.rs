//! Each QP's grants that the transport has yet to answer. The twin of `weir_model::nic::pacer::Unanswered`.

use super::ledger::Outcome;
use super::{Event, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Clear, Fifo, LUT_DEPTH, Table, new_block, record};
use crate::nic::Sizing;
use crate::nic::transmit::Handover;

record! {
    /// Bytes on the wire to add to one priority's total, or 0. Negative ones are inverted.
    pub(super) struct Change {
        valid: bool,
        priority: Priority,
        bytes: Bits<{ OUTSTANDING_BITS + 1 }>,
        is_negative: bool,
    }

    /// A frame's answer to a grant.
    struct Answer {
        qp: Qp,
        /// The core has such a QP.
        is_known: bool,
        allowance: Payload,
    }

    /// The pacer's event, or else an `answer`.
    struct Request {
        valid: bool,
        by_frame: bool,
        answer: Answer,
    }

    /// A request, decoded.
    struct Decoded {
        valid: bool,
        is_watched: bool,
        grants: bool,
        answers: bool,
        is_known: bool,
        flushes: bool,
        loads: bool,
        priority: Priority,
        /// The bytes on the wire, inverted for an answer.
        step: Bits<{ OUTSTANDING_BITS + 1 }>,
    }

    struct Account {
        grants: Outstanding,
        wire_bytes: Outstanding,
        priority: Priority,
    }
}

new_block! {
    /// Keeps what each QP has of its priority's total, so that a flush can take that back and no answer takes more.
    ///
    /// `change` and `surplus` follow `applied` by two cycles, and `announced` is the event two cycles before that. It
    /// never stalls the pacer. A `handover` waits two cycles, and then for one whose event does not concern this block;
    /// up to 15 may come after `answers_pile_up` rises.
    ///
    /// If reports take every cycle, the queue of handovers fills and stalls `s_axis_tx`.
    pub(super) struct Unanswered(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The bytes that a packet takes on the wire besides its payload.
        pub packet_overhead: Signal<In, Overhead>,
        /// The event, two cycles before it is applied.
        pub announced: Signal<In, Event>,
        /// The event that the ledger has applied.
        pub applied: Signal<In, Event>,
        /// What the event that is applied did to its QP's bytes.
        pub outcome: Signal<In, Outcome>,
        /// A frame from the transport has ended, and may answer a grant.
        pub handover: Signal<In, Handover>,
        /// Answers to grants wait, so frames from the transport are to stop.
        pub answers_pile_up: Signal<Out, bool>,
        /// What a priority's unanswered bytes change by.
        pub change: Signal<Out, Change>,
        /// The transport has answered a grant that it did not have.
        pub surplus: Signal<Out, bool>,
        /// The QP that software watches.
        pub watch_qp: Signal<In, Qp>,
        /// That QP's grants that are not yet answered.
        pub watched: Signal<Out, Outstanding>,
        answers: Fifo<Answer> = Fifo::build(LUT_DEPTH, 16),
        accounts: Table<Account> = Table::build(qps),
        piled_up: DFF<bool>,
        chosen: DFF<Request>,
        reading: DFF<Request>,
        decoded: DFF<Decoded>,
        changed: DFF<Change>,
        was_surplus: DFF<bool>,
        watch: DFF<Outstanding>,
        claimed: Signal<Local, bool>,
        by_pacer: Signal<Local, bool>,
        allowance: Signal<Local, Payload>,
        wire_bytes: Signal<Local, WireBytes>,
        updated: Signal<Local, Account>,
        answered: Signal<Local, bool>,
        /// It has its borrow on top.
        sum: Signal<Local, Bits<{ OUTSTANDING_BITS + 1 }>>,
        count_step: Signal<Local, Outstanding>,
        empties: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Unanswered {
    fn update(&mut self) {
        dff_setup!(self, clock, piled_up, chosen, reading, decoded, changed, was_surplus, watch);
        clock!(self, clock, answers, accounts);
        let handover = self.handover.val();
        let sizing = self.sizing.val();
        let reading = self.reading.q.val();
        let outcome = self.outcome.val();
        let applied = self.applied.val();
        let decoded = self.decoded.q.val();

        self.answers_pile_up.next = self.piled_up.q.val();
        self.change.next = self.changed.q.val();
        self.surplus.next = self.was_surplus.q.val();
        self.watched.next = self.watch.q.val();

        self.answers.reset.next = self.clear.val().active;
        self.answers.push.next = handover.valid && handover.allowance.any();
        self.answers.entry.next.qp = handover.qp & sizing.last_qp;
        self.answers.entry.next.is_known = !(handover.qp & !sizing.last_qp).any();
        self.answers.entry.next.allowance = handover.allowance;
        self.piled_up.d.next = !self.answers.ready.val();

        // Choose.
        let kind = self.announced.val().event;
        self.claimed.next = self.announced.val().valid
            && (kind == PacerEvent::Turn
                || kind == PacerEvent::FirstTurn
                || kind == PacerEvent::Cancel
                || kind == PacerEvent::Void
                || kind == PacerEvent::Reset
                || kind == PacerEvent::Load
                || kind == PacerEvent::Age
                || kind == PacerEvent::Flush
                || kind == PacerEvent::Watch);
        self.answers.pop.next = !self.claimed.val();
        self.chosen.d.next.valid = self.claimed.val() || self.answers.valid.val();
        self.chosen.d.next.by_frame = !self.claimed.val();
        self.chosen.d.next.answer = self.answers.head.val();
        if self.claimed.val() {
            self.chosen.d.next.answer.qp = self.announced.val().qp;
        }
        self.accounts.clear.next = self.clear.val();
        self.accounts.read.next = self.chosen.q.val().valid;
        self.accounts.address.next = self.chosen.q.val().answer.qp & sizing.last_qp;
        self.reading.d.next = self.chosen.q.val();

        // Decode.
        self.by_pacer.next = reading.valid && !reading.by_frame;
        self.decoded.d.next.valid = reading.valid;
        self.decoded.d.next.is_watched =
            reading.valid && !((reading.answer.qp ^ self.watch_qp.val()) & sizing.last_qp).any();
        self.decoded.d.next.grants = self.by_pacer.val() && outcome.granted;
        self.decoded.d.next.answers = reading.valid
            && (reading.by_frame || applied.event == PacerEvent::Cancel || applied.event == PacerEvent::Void);
        self.decoded.d.next.is_known = self.by_pacer.val() || reading.answer.is_known;
        self.decoded.d.next.flushes = self.by_pacer.val() && outcome.flushed;
        self.decoded.d.next.loads = self.by_pacer.val() && applied.event == PacerEvent::Load;
        self.decoded.d.next.priority = outcome.priority;
        self.allowance.next = reading.answer.allowance;
        if self.by_pacer.val() {
            self.allowance.next = bit_cast::<PAYLOAD_BITS, _>(applied.bytes);
        }
        self.wire_bytes.next = bit_cast::<WIRE_BYTES_BITS, _>(self.allowance.val())
            + bit_cast::<WIRE_BYTES_BITS, _>(self.packet_overhead.val());
        self.decoded.d.next.step = !bit_cast::<{ OUTSTANDING_BITS + 1 }, _>(self.wire_bytes.val());
        if self.by_pacer.val() && outcome.granted {
            self.decoded.d.next.step = bit_cast::<{ OUTSTANDING_BITS + 1 }, _>(self.wire_bytes.val());
        }

        // Apply. A QP's last answer takes all that is left, so a wrong allowance does no lasting harm.
        let account = self.accounts.current.val();
        self.updated.next = account;
        self.answered.next = decoded.answers && decoded.is_known && account.grants.any();
        self.sum.next = bit_cast::<{ OUTSTANDING_BITS + 1 }, _>(account.wire_bytes) + decoded.step + decoded.answers;
        self.count_step.next = 1.into();
        if decoded.answers {
            self.count_step.next = !bits::<OUTSTANDING_BITS>(0);
        }
        self.empties.next = decoded.flushes || (decoded.loads && decoded.priority != account.priority);
        self.changed.d.next.valid = decoded.grants || self.answered.val() || self.empties.val();
        self.changed.d.next.is_negative = self.answered.val() || self.empties.val();
        self.changed.d.next.bytes = 0.into();
        if decoded.grants || self.answered.val() {
            self.updated.next.grants = account.grants + self.count_step.val();
            self.updated.next.wire_bytes = bit_cast::<OUTSTANDING_BITS, _>(self.sum.val());
            self.changed.d.next.bytes = decoded.step;
        }
        if self.empties.val()
            || (self.answered.val() && (account.grants == 1 || self.sum.val().get_bit(OUTSTANDING_BITS)))
        {
            self.updated.next.wire_bytes = 0.into();
            self.changed.d.next.bytes = !bit_cast::<{ OUTSTANDING_BITS + 1 }, _>(account.wire_bytes);
        }
        if self.empties.val() {
            self.updated.next.grants = 0.into();
        }
        if decoded.loads {
            self.updated.next.priority = decoded.priority;
        }
        self.changed.d.next.priority = account.priority;
        self.accounts.write.next = decoded.valid;
        self.accounts.updated.next = self.updated.val();
        self.was_surplus.d.next = decoded.answers && !self.answered.val();
        if decoded.is_watched {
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
