//! When each QP may next send. The twin of `weir_model::nic::pacer::Schedule`.

use super::PacerEvent;
use super::alarms::{ALARM_BITS, ALARM_SHIFT, Alarm};
use super::meter::Metered;
use super::ready::Ticket;
use crate::common::prelude::*;
use crate::common::{Clear, Table, new_block, record};

/// The bits of a [`Moment`] from 1/256 us to 4 us, by which a QP is found to be a whole gap behind.
const NEAR_FROM: usize = MOMENT_FRACTION - 8;
const NEAR_BITS: usize = 10;
const FAR_FROM: usize = NEAR_FROM + NEAR_BITS;

record! {
    /// What the pacer did in the cycle before.
    pub struct PacerCommit {
        /// It did something.
        valid: bool,
        /// To which QP; of a refused one, only the bits that the capacity needs.
        qp: Qp,
        /// The event, from 0: turn, first turn, rate, cut, load, age, doorbell, refused, the nine kinds of report, flush,
        /// watch.
        event: PacerEvent,
        /// It gave a grant.
        granted: bool,
        /// The QP has more that it may send.
        may_send: bool,
        /// Its next packet has to wait for `due`.
        paced: bool,
        /// In 2^-18 us.
        due: Moment,
    }

    struct Booking {
        /// The last packet still bears on the next.
        paced: bool,
        start: Moment,
        due: Moment,
    }

    /// A QP that may send has exactly one ticket, which is asleep among the alarms, ready, or on its way to a turn.
    struct TicketState {
        has_ticket: bool,
        /// Flips each time that the ticket goes to sleep.
        toggle: bool,
    }
}

new_block! {
    /// Books each packet's time, and sends the QP's ticket to the ready queues or to sleep.
    ///
    /// `commit`, `ticket` and `alarm` follow `timed` by two cycles. `announced` and `upcoming` are the event two cycles
    /// and one before that. It never stalls.
    ///
    /// A packet is booked from when it was due, to 3.8 ps, so waiting for the link costs no rate up to `pacer_slack`.
    pub(super) struct Schedule(qps: usize) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// The walk that zeroes the tables after a reset.
        pub clear: Signal<In, Clear>,
        /// How far a QP may catch up, in 1/16 us.
        pub pacer_slack: Signal<In, Bits<10>>,
        /// The time.
        pub now: Signal<In, Moment>,
        /// The event, two cycles before it is timed.
        pub announced: Signal<In, Metered>,
        /// The event, one cycle before it is timed.
        pub upcoming: Signal<In, Metered>,
        /// The event to book.
        pub timed: Signal<In, Metered>,
        /// The time that its bytes take.
        pub gap: Signal<In, Moment>,
        /// The priorities in which a QP is ready.
        pub queued: Signal<In, Priorities>,
        /// A ticket that is due at once.
        pub ticket: Signal<Out, Ticket>,
        /// A QP's new deadline.
        pub alarm: Signal<Out, Alarm>,
        /// What the pacer did.
        pub commit: Signal<Out, PacerCommit>,
        bookings: Table<Booking> = Table::build(qps),
        ticket_states: Table<TicketState> = Table::build(qps),
        present: DFF<Moment>,
        earliest: DFF<Moment>,
        ages: DFF<bool>,
        forgets: DFF<bool>,
        booked: DFF<Metered>,
        booking: DFF<Booking>,
        booked_gap: DFF<Moment>,
        readied: DFF<Ticket>,
        set: DFF<Alarm>,
        committed: DFF<PacerCommit>,
        updated: Signal<Local, Booking>,
        overdue: Signal<Local, bool>,
        base: Signal<Local, Moment>,
        step: Signal<Local, Moment>,
        anew: Signal<Local, Moment>,
        late: Signal<Local, Moment>,
        holds_ticket: Signal<Local, bool>,
        is_due: Signal<Local, bool>,
        toggle: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Schedule {
    fn update(&mut self) {
        dff_setup!(self, clock, present, earliest, ages, forgets, booked, booking, booked_gap, readied, set, committed);
        clock!(self, clock, bookings, ticket_states);
        let upcoming = self.upcoming.val();
        let now = self.now.val();
        let timed = self.timed.val();
        let gap = self.gap.val();
        let booked = self.booked.q.val();
        let ticket_state = self.ticket_states.current.val();
        let booking = self.booking.q.val();

        self.ticket.next = self.readied.q.val();
        self.alarm.next = self.set.q.val();
        self.commit.next = self.committed.q.val();
        if upcoming.valid {
            self.present.d.next = now;
            self.earliest.d.next =
                now - placed_at::<MOMENT_BITS>(self.pacer_slack.val(), MOMENT_FRACTION - TICK_FRACTION);
        }

        self.ages.d.next = upcoming.refunds || (upcoming.valid && upcoming.event == PacerEvent::Age);
        self.forgets.d.next =
            upcoming.valid && (upcoming.event == PacerEvent::Reset || upcoming.event == PacerEvent::Load);

        self.bookings.clear.next = self.clear.val();
        self.bookings.read.next = self.announced.val().valid;
        self.bookings.address.next = self.announced.val().qp;
        self.bookings.write.next = timed.valid;
        let last = self.bookings.current.val();
        self.updated.next = last;
        self.overdue.next = (last.due - self.earliest.q.val()).get_bit(MOMENT_BITS - 1);
        self.base.next = last.due;
        if timed.rebooks {
            self.base.next = last.start;
        }
        self.step.next = gap;
        if timed.refunds {
            self.step.next = !gap;
        }
        self.anew.next = self.present.q.val();
        if last.paced {
            self.anew.next = self.earliest.q.val();
        }
        self.updated.next.due = self.base.val() + self.step.val() + timed.refunds;
        if timed.granted && (!last.paced || self.overdue.val()) {
            self.updated.next.start = self.anew.val();
            self.updated.next.due = self.anew.val() + gap;
        } else if timed.granted {
            self.updated.next.start = last.due;
        }
        self.updated.next.paced =
            timed.granted || (last.paced && !self.forgets.q.val() && !(self.ages.q.val() && self.overdue.val()));
        self.booked.d.next = timed;
        self.booking.d.next = self.updated.val();
        self.booked_gap.d.next = gap;
        self.bookings.updated.next = self.updated.val();

        self.ticket_states.clear.next = self.clear.val();
        self.ticket_states.read.next = upcoming.valid;
        self.ticket_states.address.next = upcoming.qp;
        self.ticket_states.write.next = booked.valid;
        self.ticket_states.updated.next = ticket_state;
        self.holds_ticket.next = ticket_state.has_ticket && booked.event != PacerEvent::Turn;
        self.toggle.next = ticket_state.toggle;
        self.late.next = now - booking.due;
        self.is_due.next = false;
        self.readied.d.next.valid = false;
        self.set.d.next.valid = false;
        if booked.valid && booked.event != PacerEvent::Refused {
            self.is_due.next = !booking.paced || !self.late.val().get_bit(MOMENT_BITS - 1);
            if booked.may_send && !self.holds_ticket.val() {
                self.readied.d.next.valid = self.is_due.val();
                self.toggle.next = ticket_state.toggle == self.is_due.val();
            }
            self.ticket_states.updated.next.has_ticket = self.holds_ticket.val() || booked.may_send;
            self.ticket_states.updated.next.toggle = self.toggle.val();

            // A ticket takes longer to come round than a short packet to leave, so a lone QP that is behind gets two
            // turns. That takes a gap under 4 us, and it may miss a lateness beyond that.
            self.readied.d.next.qp = booked.qp;
            self.readied.d.next.priority = booked.priority;
            self.readied.d.next.twice = booked.granted
                && booked.whole
                && !self.queued.val().get_bit(booked.priority.index())
                && !self.booked_gap.q.val().get_bits::<MOMENT_BITS>(FAR_FROM).any()
                && (self.booked_gap.q.val().get_bits::<{ NEAR_BITS + 1 }>(NEAR_FROM)
                    - bit_cast::<{ NEAR_BITS + 1 }, _>(self.late.val().get_bits::<NEAR_BITS>(NEAR_FROM)))
                .get_bit(NEAR_BITS);

            // Every event moves the alarm; only a flip of the toggle arms it.
            self.set.d.next.valid = true;
            self.set.d.next.qp = booked.qp;
            self.set.d.next.priority = booked.priority;
            self.set.d.next.toggle = self.toggle.val();
            self.set.d.next.deadline = now.get_bits::<ALARM_BITS>(ALARM_SHIFT);
            if booking.paced {
                self.set.d.next.deadline = booking.due.get_bits::<ALARM_BITS>(ALARM_SHIFT);
            }
        }

        self.committed.d.next.valid = booked.valid;
        self.committed.d.next.qp = booked.qp;
        self.committed.d.next.event = booked.event;
        self.committed.d.next.granted = booked.granted;
        self.committed.d.next.may_send = booked.may_send;
        self.committed.d.next.paced = booking.paced;
        self.committed.d.next.due = booking.due;
        if self.clear.val().active {
            self.booked.d.next.valid = false;
            self.committed.d.next.valid = false;
        }
    }
}
