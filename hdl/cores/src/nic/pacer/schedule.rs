//! When each QP may next send. The twin of `weir_model::nic::pacer::Schedule`.

use super::PacerEvent;
use super::alarms::Alarm;
use super::meter::Metered;
use super::ready::Ticket;
use crate::common::{Clear, Table, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// What the pacer did in the cycle before.
    pub struct PacerCommit {
        /// It did something.
        valid: bool,
        /// To which QP; of a refused one, only the bits that the capacity needs.
        qp: Bits<16>,
        /// Why.
        event: PacerEvent,
        /// It gave a grant.
        granted: bool,
        /// The QP has more that it may send.
        may_send: bool,
        /// Its next packet has to wait for `due`.
        paced: bool,
        /// In 2^-18 us.
        due: Bits<36>,
    }

    struct Booking {
        /// The last packet still bears on the next.
        paced: bool,
        start: Bits<36>,
        due: Bits<36>,
    }

    /// A QP that may send has exactly one ticket, which is asleep among the alarms, ready, or on its way to a turn.
    struct Whereabouts {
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
    pub(super) struct Schedule(qps: usize) {
        pub clock: Signal<In, Clock>,
        pub clear: Signal<In, Clear>,
        pub pacer_slack: Signal<In, Bits<10>>,
        pub now: Signal<In, Bits<36>>,
        pub announced: Signal<In, Metered>,
        pub upcoming: Signal<In, Metered>,
        pub timed: Signal<In, Metered>,
        pub gap: Signal<In, Bits<36>>,
        /// The priorities in which a QP is ready.
        pub queued: Signal<In, Bits<8>>,
        pub ticket: Signal<Out, Ticket>,
        pub alarm: Signal<Out, Alarm>,
        pub commit: Signal<Out, PacerCommit>,
        bookings: Table<Booking> = Table::build(qps),
        whereabouts: Table<Whereabouts> = Table::build(qps),
        present: DFF<Bits<36>>,
        earliest: DFF<Bits<36>>,
        ages: DFF<bool>,
        forgets: DFF<bool>,
        booked: DFF<Metered>,
        booking: DFF<Booking>,
        booked_gap: DFF<Bits<36>>,
        readied: DFF<Ticket>,
        set: DFF<Alarm>,
        committed: DFF<PacerCommit>,
        last: Signal<Local, Booking>,
        updated: Signal<Local, Booking>,
        overdue: Signal<Local, bool>,
        base: Signal<Local, Bits<36>>,
        step: Signal<Local, Bits<36>>,
        anew: Signal<Local, Bits<36>>,
        late: Signal<Local, Bits<36>>,
        holds_ticket: Signal<Local, bool>,
        is_due: Signal<Local, bool>,
        toggle: Signal<Local, bool>,
    }
}

impl Logic for Schedule {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, present, earliest, ages, forgets, booked, booking, booked_gap, readied, set, committed);
        clock!(self, clock, bookings, whereabouts);
        self.ticket.next = self.readied.q.val();
        self.alarm.next = self.set.q.val();
        self.commit.next = self.committed.q.val();
        if self.upcoming.val().valid {
            self.present.d.next = self.now.val();
            self.earliest.d.next = self.now.val() - (bit_cast::<36, 10>(self.pacer_slack.val()) << 14);
        }

        self.ages.d.next =
            self.upcoming.val().refunds || (self.upcoming.val().valid && self.upcoming.val().event == PacerEvent::Age);
        self.forgets.d.next = self.upcoming.val().valid
            && (self.upcoming.val().event == PacerEvent::Reset || self.upcoming.val().event == PacerEvent::Load);

        self.bookings.clear.next = self.clear.val();
        self.bookings.read.next = self.announced.val().valid;
        self.bookings.address.next = self.announced.val().qp;
        self.bookings.write.next = self.timed.val().valid;
        self.last.next = self.bookings.current.val();
        self.updated.next = self.last.val();
        self.overdue.next = (self.last.val().due - self.earliest.q.val()).get_bit(35);
        self.base.next = self.last.val().due;
        if self.timed.val().rebooks {
            self.base.next = self.last.val().start;
        }
        self.step.next = self.gap.val();
        if self.timed.val().refunds {
            self.step.next = !self.gap.val();
        }
        self.anew.next = self.present.q.val();
        if self.last.val().paced {
            self.anew.next = self.earliest.q.val();
        }
        self.updated.next.due = self.base.val() + self.step.val() + self.timed.val().refunds;
        if self.timed.val().granted && (!self.last.val().paced || self.overdue.val()) {
            self.updated.next.start = self.anew.val();
            self.updated.next.due = self.anew.val() + self.gap.val();
        } else if self.timed.val().granted {
            self.updated.next.start = self.last.val().due;
        }
        self.updated.next.paced = self.timed.val().granted
            || (self.last.val().paced && !self.forgets.q.val() && !(self.ages.q.val() && self.overdue.val()));
        self.booked.d.next = self.timed.val();
        self.booking.d.next = self.updated.val();
        self.booked_gap.d.next = self.gap.val();
        self.bookings.updated.next = self.updated.val();

        self.whereabouts.clear.next = self.clear.val();
        self.whereabouts.read.next = self.upcoming.val().valid;
        self.whereabouts.address.next = self.upcoming.val().qp;
        self.whereabouts.write.next = self.booked.q.val().valid;
        self.whereabouts.updated.next = self.whereabouts.current.val();
        self.holds_ticket.next =
            self.whereabouts.current.val().has_ticket && self.booked.q.val().event != PacerEvent::Turn;
        self.toggle.next = self.whereabouts.current.val().toggle;
        self.late.next = self.now.val() - self.booking.q.val().due;
        self.is_due.next = false;
        self.readied.d.next.valid = false;
        self.set.d.next.valid = false;
        if self.booked.q.val().valid && self.booked.q.val().event != PacerEvent::Refused {
            self.is_due.next = !self.booking.q.val().paced || !self.late.val().get_bit(35);
            if self.booked.q.val().may_send && !self.holds_ticket.val() {
                self.readied.d.next.valid = self.is_due.val();
                self.toggle.next = self.whereabouts.current.val().toggle == self.is_due.val();
            }
            self.whereabouts.updated.next.has_ticket = self.holds_ticket.val() || self.booked.q.val().may_send;
            self.whereabouts.updated.next.toggle = self.toggle.val();

            // A ticket takes longer to come round than a short packet to leave, so a lone QP that is behind gets two
            // turns. That takes a gap under 4 us, and it may miss a lateness beyond that.
            self.readied.d.next.qp = self.booked.q.val().qp;
            self.readied.d.next.priority = self.booked.q.val().priority;
            self.readied.d.next.twice = self.booked.q.val().granted
                && self.booked.q.val().whole
                && !self.queued.val().get_bit(self.booked.q.val().priority.index())
                && !self.booked_gap.q.val().get_bits::<16>(20).any()
                && (self.booked_gap.q.val().get_bits::<11>(10)
                    - bit_cast::<11, 10>(self.late.val().get_bits::<10>(10)))
                .get_bit(10);

            // Every event moves the alarm; only a flip of the toggle arms it.
            self.set.d.next.valid = true;
            self.set.d.next.qp = self.booked.q.val().qp;
            self.set.d.next.priority = self.booked.q.val().priority;
            self.set.d.next.toggle = self.toggle.val();
            self.set.d.next.deadline = self.now.val().get_bits::<23>(13);
            if self.booking.q.val().paced {
                self.set.d.next.deadline = self.booking.q.val().due.get_bits::<23>(13);
            }
        }

        self.committed.d.next.valid = self.booked.q.val().valid;
        self.committed.d.next.qp = self.booked.q.val().qp;
        self.committed.d.next.event = self.booked.q.val().event;
        self.committed.d.next.granted = self.booked.q.val().granted;
        self.committed.d.next.may_send = self.booked.q.val().may_send;
        self.committed.d.next.paced = self.booking.q.val().paced;
        self.committed.d.next.due = self.booking.q.val().due;
        if self.clear.val().active {
            self.booked.d.next.valid = false;
            self.committed.d.next.valid = false;
        }
    }
}
