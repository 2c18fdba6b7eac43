//! The choice of the pacer's next event.

use super::limiter::Limit;
use super::reciprocal::Update;
use super::{Errand, Event, PacerEvent};
use crate::common::{Fifo, counting, new_block, record};
use crate::nic::Sizing;
use crate::nic::ports::{DoorbellPort, ReportPort};
use crate::nic::sweep::Sweep;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

record! {
    /// A QP's turn to be granted.
    pub(super) struct Turn {
        valid: bool,
        qp: Bits<16>,
        /// Another turn for it follows at once.
        first_of_two: bool,
    }

    /// All that the transport said in one cycle. One queue for both streams keeps their order.
    struct Said {
        report: bool,
        report_qp: Bits<16>,
        report_bytes: Bits<32>,
        report_response: bool,
        report_kind: Bits<4>,
        doorbell: bool,
        doorbell_qp: Bits<16>,
        doorbell_bytes: Bits<32>,
        doorbell_response: bool,
    }
}

new_block! {
    /// Gives each cycle to a limit or a turn, else a new pace, else an `errand` or ageing (once in 128 cycles), else
    /// a report, else a doorbell.
    ///
    /// `event` follows a `limit` or a `turn`, which must not come together, by one cycle, and the others by three if
    /// nothing is ahead. The transport waits during `hold`. Up to 24 updates may come after `updates_pile_up` rises.
    pub(super) struct Intake() {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub sizing: Signal<In, Sizing>,
        pub limit: Signal<In, Limit>,
        pub turn: Signal<In, Turn>,
        pub update: Signal<In, Update>,
        pub updates_pile_up: Signal<Out, bool>,
        pub errand: Signal<In, Errand>,
        pub errand_taken: Signal<Out, bool>,
        pub doorbells: DoorbellPort,
        pub reports: ReportPort,
        pub hold: Signal<In, bool>,
        pub event: Signal<Out, Event>,
        updates: Fifo<Update>,
        transport: Fifo<Said>,
        ageing: Sweep,
        ready: DFF<bool>,
        piled_up: DFF<bool>,
        report_taken: DFF<bool>,
        since_ageing: DFF<Bits<8>>,
        chosen: DFF<Event>,
        said: Signal<Local, Said>,
        claimed: Signal<Local, bool>,
        has_chore: Signal<Local, bool>,
        age: Signal<Local, bool>,
        listen: Signal<Local, bool>,
        report_next: Signal<Local, bool>,
    }
}

counting!(Intake: since_ageing, ageing);

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, ready, piled_up, report_taken, since_ageing, chosen);
        clock!(self, clock, updates, transport, ageing);
        self.event.next = self.chosen.q.val();
        self.event.next.qp = self.chosen.q.val().qp & self.sizing.val().last_qp;
        self.updates_pile_up.next = self.piled_up.q.val();
        self.doorbells.tready.next = self.ready.q.val();
        self.reports.tready.next = self.ready.q.val();

        self.transport.reset.next = self.reset.val();
        self.transport.push.next = self.ready.q.val() && (self.doorbells.tvalid.val() || self.reports.tvalid.val());
        self.transport.entry.next.report = self.reports.tvalid.val();
        self.transport.entry.next.report_qp = self.reports.tid.val();
        self.transport.entry.next.report_bytes = self.reports.tdata.val();
        self.transport.entry.next.report_response = self.reports.tuser.val().get_bit(0);
        self.transport.entry.next.report_kind = self.reports.tuser.val().get_bits::<4>(1);
        self.transport.entry.next.doorbell = self.doorbells.tvalid.val();
        self.transport.entry.next.doorbell_qp = self.doorbells.tid.val();
        self.transport.entry.next.doorbell_bytes = self.doorbells.tdata.val();
        self.transport.entry.next.doorbell_response = self.doorbells.tuser.val();
        self.ready.d.next = self.transport.level.val() < 8;
        self.updates.reset.next = self.reset.val();
        self.updates.push.next = self.update.val().valid;
        self.updates.entry.next = self.update.val();
        self.claimed.next = self.limit.val().valid || self.turn.val().valid;
        self.updates.pop.next = !self.claimed.val();
        self.piled_up.d.next = self.updates.level.val() >= 6;

        self.has_chore.next = self.errand.val().valid || self.since_ageing.q.val().get_bit(7);
        self.errand_taken.next = !self.claimed.val() && !self.updates.valid.val() && self.errand.val().valid;
        self.age.next = !self.claimed.val()
            && !self.updates.valid.val()
            && !self.errand.val().valid
            && self.since_ageing.q.val().get_bit(7);
        self.ageing.reset.next = self.reset.val();
        self.ageing.last.next = self.sizing.val().last_qp;
        self.ageing.index_bits.next = self.sizing.val().last_qp;
        self.ageing.step.next = self.age.val();
        if self.age.val() {
            self.since_ageing.d.next = 0.into();
        } else if !self.since_ageing.q.val().get_bit(7) {
            self.since_ageing.d.next = self.since_ageing.q.val() + 1;
        }

        self.said.next = self.transport.head.val();
        self.listen.next = self.transport.valid.val()
            && !self.hold.val()
            && !self.claimed.val()
            && !self.updates.valid.val()
            && !self.has_chore.val();
        self.report_next.next = self.said.val().report && !self.report_taken.q.val();
        self.transport.pop.next = self.listen.val() && !(self.report_next.val() && self.said.val().doorbell);
        if self.listen.val() {
            self.report_taken.d.next = self.report_next.val() && self.said.val().doorbell;
        }

        self.chosen.d.next.valid =
            self.claimed.val() || self.updates.valid.val() || self.has_chore.val() || self.listen.val();
        self.chosen.d.next.mantissa = self.updates.head.val().mantissa;
        self.chosen.d.next.shift = self.updates.head.val().shift;
        if self.report_next.val() {
            self.chosen.d.next.bytes = self.said.val().report_bytes;
            self.chosen.d.next.response = self.said.val().report_response;
        } else {
            self.chosen.d.next.bytes = self.said.val().doorbell_bytes;
            self.chosen.d.next.response = self.said.val().doorbell_response;
        }
        self.chosen.d.next.is_limit = self.limit.val().valid;
        self.chosen.d.next.lifts_dcqcn = self.limit.val().lifts_dcqcn;
        self.chosen.d.next.is_dropped = self.age.val() && self.ageing.index.val() >= self.sizing.val().in_use;
        if self.limit.val().valid {
            self.chosen.d.next.qp = self.limit.val().qp;
            self.chosen.d.next.event = PacerEvent::Rate;
        } else if self.turn.val().valid {
            self.chosen.d.next.qp = self.turn.val().qp;
            self.chosen.d.next.event = PacerEvent::Turn;
            if self.turn.val().first_of_two {
                self.chosen.d.next.event = PacerEvent::FirstTurn;
            }
        } else if self.updates.valid.val() {
            self.chosen.d.next.qp = self.updates.head.val().qp;
            self.chosen.d.next.event = self.updates.head.val().event;
        } else if self.errand.val().valid {
            self.chosen.d.next.qp = self.errand.val().qp;
            self.chosen.d.next.event = PacerEvent::Watch;
            if self.errand.val().flushes {
                self.chosen.d.next.event = PacerEvent::Flush;
            }
        } else if self.age.val() {
            self.chosen.d.next.qp = self.ageing.index.val();
            self.chosen.d.next.event = PacerEvent::Age;
        } else if self.report_next.val() {
            self.chosen.d.next.qp = self.said.val().report_qp;
            if self.said.val().report_kind == 0 {
                self.chosen.d.next.event = PacerEvent::Acked;
            } else if self.said.val().report_kind == 1 {
                self.chosen.d.next.event = PacerEvent::Rewind;
            } else if self.said.val().report_kind == 2 {
                self.chosen.d.next.event = PacerEvent::Timeout;
            } else if self.said.val().report_kind == 3 {
                self.chosen.d.next.event = PacerEvent::Reset;
            } else if self.said.val().report_kind == 4 {
                self.chosen.d.next.event = PacerEvent::Unused;
            } else if self.said.val().report_kind == 5 {
                self.chosen.d.next.event = PacerEvent::Cancel;
            } else if self.said.val().report_kind == 6 {
                self.chosen.d.next.event = PacerEvent::Void;
            } else if self.said.val().report_kind == 7 {
                self.chosen.d.next.event = PacerEvent::Gap;
            } else if self.said.val().report_kind == 8 {
                self.chosen.d.next.event = PacerEvent::Expect;
            } else {
                self.chosen.d.next.event = PacerEvent::Refused;
            }
        } else {
            self.chosen.d.next.qp = self.said.val().doorbell_qp;
            self.chosen.d.next.event = PacerEvent::Doorbell;
        }
        if self.listen.val()
            && ((self.report_next.val() && self.said.val().report_qp >= self.sizing.val().in_use)
                || (!self.report_next.val() && self.said.val().doorbell_qp >= self.sizing.val().in_use))
        {
            self.chosen.d.next.event = PacerEvent::Refused;
        }

        if self.reset.val() {
            self.ready.d.next = false;
            self.report_taken.d.next = false;
            self.since_ageing.d.next = 0.into();
            self.chosen.d.next.valid = false;
        }
    }
}
