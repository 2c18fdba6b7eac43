//! The choice of the pacer's next event.

use super::reciprocal::Update;
use super::{Event, PacerCommand, PacerEvent};
use crate::common::prelude::*;
use crate::common::{Fifo, LUT_DEPTH, SkidBuffer, counting, new_block, record};
use crate::nic::ports::{DoorbellPort, ReportPort};
use crate::nic::sweep::Sweep;
use crate::nic::{Limit, Sizing};

record! {
    /// A QP's turn to be granted.
    pub(super) struct Turn {
        valid: bool,
        qp: Qp,
        /// Another turn for it follows at once.
        first_of_two: bool,
    }

    /// All that the transport said in one cycle. One queue for both streams keeps their order.
    struct TransportEvents {
        report: bool,
        report_qp: Qp,
        report_bytes: Bytes,
        report_response: bool,
        report_kind: Bits<4>,
        doorbell: bool,
        doorbell_qp: Qp,
        doorbell_bytes: Bytes,
        doorbell_response: bool,
    }
}

new_block! {
    /// Gives each cycle to a limit or a turn, else a new pace, else a `command` or ageing (once in 128 cycles), else
    /// a report, else a doorbell.
    ///
    /// `event` follows a `limit` or a `turn`, which must not come together, by one cycle, and the others by three if
    /// nothing is ahead. The transport waits during `hold`. Up to 24 updates may come after `updates_pile_up` rises.
    /// With `has_bursts` of limits, as when merged events fill the cycles between new ones, more have to wait.
    pub(super) struct Intake(has_bursts: bool) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// A new limit, which never waits.
        pub limit: Signal<In, Limit>,
        /// A QP's turn to be granted, which never waits.
        pub turn: Signal<In, Turn>,
        /// A QP's new pace.
        pub update: Signal<In, Update>,
        /// New rates wait, so their sources are to stop.
        pub updates_pile_up: Signal<Out, bool>,
        /// A QP to flush or to watch. It stays until it is taken.
        pub command: Signal<In, PacerCommand>,
        /// That command is taken.
        pub command_taken: Signal<Out, bool>,
        /// Doorbells from the transport.
        pub doorbells: DoorbellPort,
        /// Reports from the transport.
        pub reports: ReportPort,
        /// Doorbells and reports wait.
        pub hold: Signal<In, bool>,
        /// The event that is chosen.
        pub event: Signal<Out, Event>,
        updates: Fifo<Update> = Fifo::build(if has_bursts { 4 * LUT_DEPTH } else { LUT_DEPTH }, 6),
        transport: SkidBuffer<TransportEvents> = SkidBuffer::build(LUT_DEPTH, 8),
        ageing: Sweep,
        piled_up: DFF<bool>,
        report_taken: DFF<bool>,
        since_ageing: DFF<Bits<8>>,
        chosen: DFF<Event>,
        claimed: Signal<Local, bool>,
        has_upkeep: Signal<Local, bool>,
        age: Signal<Local, bool>,
        listen: Signal<Local, bool>,
        report_next: Signal<Local, bool>,
    }
}

counting!(Intake: since_ageing, ageing);

#[kernel]
impl Logic for Intake {
    fn update(&mut self) {
        dff_setup!(self, clock, piled_up, report_taken, since_ageing, chosen);
        clock!(self, clock, updates, transport, ageing);
        let sizing = self.sizing.val();
        let limit = self.limit.val();
        let turn = self.turn.val();
        let command = self.command.val();
        let since_ageing = self.since_ageing.q.val();
        let has_update = self.updates.valid.val();
        let new_pace = self.updates.head.val();

        self.event.next = self.chosen.q.val();
        self.event.next.qp = self.chosen.q.val().qp & sizing.last_qp;
        self.updates_pile_up.next = self.piled_up.q.val();
        self.doorbells.tready.next = self.transport.ready.val();
        self.reports.tready.next = self.transport.ready.val();

        self.transport.reset.next = self.reset.val();
        self.transport.push.next =
            self.transport.ready.val() && (self.doorbells.tvalid.val() || self.reports.tvalid.val());
        self.transport.entry.next.report = self.reports.tvalid.val();
        self.transport.entry.next.report_qp = self.reports.tid.val();
        self.transport.entry.next.report_bytes = self.reports.tdata.val();
        self.transport.entry.next.report_response = self.reports.tuser.val().get_bit(0);
        self.transport.entry.next.report_kind = self.reports.tuser.val().get_bits::<4>(1);
        self.transport.entry.next.doorbell = self.doorbells.tvalid.val();
        self.transport.entry.next.doorbell_qp = self.doorbells.tid.val();
        self.transport.entry.next.doorbell_bytes = self.doorbells.tdata.val();
        self.transport.entry.next.doorbell_response = self.doorbells.tuser.val();
        self.updates.reset.next = self.reset.val();
        self.updates.push.next = self.update.val().valid;
        self.updates.entry.next = self.update.val();
        self.claimed.next = limit.valid || turn.valid;
        self.updates.pop.next = !self.claimed.val();
        self.piled_up.d.next = !self.updates.ready.val();

        self.has_upkeep.next = command.valid || since_ageing.get_bit(7);
        self.command_taken.next = !self.claimed.val() && !has_update && command.valid;
        self.age.next = !self.claimed.val() && !has_update && !command.valid && since_ageing.get_bit(7);
        self.ageing.reset.next = self.reset.val();
        self.ageing.last.next = sizing.last_qp;
        self.ageing.index_bits.next = sizing.last_qp;
        self.ageing.step.next = self.age.val();
        if self.age.val() {
            self.since_ageing.d.next = 0.into();
        } else if !since_ageing.get_bit(7) {
            self.since_ageing.d.next = since_ageing + 1;
        }

        let oldest = self.transport.head.val();
        self.listen.next = self.transport.valid.val()
            && !self.hold.val()
            && !self.claimed.val()
            && !has_update
            && !self.has_upkeep.val();
        self.report_next.next = oldest.report && !self.report_taken.q.val();
        self.transport.pop.next = self.listen.val() && !(self.report_next.val() && oldest.doorbell);
        if self.listen.val() {
            self.report_taken.d.next = self.report_next.val() && oldest.doorbell;
        }

        self.chosen.d.next.valid = self.claimed.val() || has_update || self.has_upkeep.val() || self.listen.val();
        self.chosen.d.next.mantissa = new_pace.mantissa;
        self.chosen.d.next.shift = new_pace.shift;
        if self.report_next.val() {
            self.chosen.d.next.bytes = oldest.report_bytes;
            self.chosen.d.next.response = oldest.report_response;
        } else {
            self.chosen.d.next.bytes = oldest.doorbell_bytes;
            self.chosen.d.next.response = oldest.doorbell_response;
        }
        self.chosen.d.next.is_limit = limit.valid;
        self.chosen.d.next.lifts_dcqcn = limit.lifts_dcqcn;
        self.chosen.d.next.is_dropped = self.age.val() && self.ageing.index.val() >= sizing.in_use;
        if limit.valid {
            self.chosen.d.next.qp = limit.qp;
            self.chosen.d.next.event = PacerEvent::Rate;
        } else if turn.valid {
            self.chosen.d.next.qp = turn.qp;
            self.chosen.d.next.event = PacerEvent::Turn;
            if turn.first_of_two {
                self.chosen.d.next.event = PacerEvent::FirstTurn;
            }
        } else if has_update {
            self.chosen.d.next.qp = new_pace.qp;
            self.chosen.d.next.event = new_pace.event;
        } else if command.valid {
            self.chosen.d.next.qp = command.qp;
            self.chosen.d.next.event = PacerEvent::Watch;
            if command.flushes {
                self.chosen.d.next.event = PacerEvent::Flush;
            }
        } else if self.age.val() {
            self.chosen.d.next.qp = self.ageing.index.val();
            self.chosen.d.next.event = PacerEvent::Age;
        } else if self.report_next.val() {
            self.chosen.d.next.qp = oldest.report_qp;
            if oldest.report_kind == 0 {
                self.chosen.d.next.event = PacerEvent::Acked;
            } else if oldest.report_kind == 1 {
                self.chosen.d.next.event = PacerEvent::Rewind;
            } else if oldest.report_kind == 2 {
                self.chosen.d.next.event = PacerEvent::Timeout;
            } else if oldest.report_kind == 3 {
                self.chosen.d.next.event = PacerEvent::Reset;
            } else if oldest.report_kind == 4 {
                self.chosen.d.next.event = PacerEvent::Unused;
            } else if oldest.report_kind == 5 {
                self.chosen.d.next.event = PacerEvent::Cancel;
            } else if oldest.report_kind == 6 {
                self.chosen.d.next.event = PacerEvent::Void;
            } else if oldest.report_kind == 7 {
                self.chosen.d.next.event = PacerEvent::Gap;
            } else if oldest.report_kind == 8 {
                self.chosen.d.next.event = PacerEvent::Expect;
            } else {
                self.chosen.d.next.event = PacerEvent::Refused;
            }
        } else {
            self.chosen.d.next.qp = oldest.doorbell_qp;
            self.chosen.d.next.event = PacerEvent::Doorbell;
        }
        if self.listen.val()
            && ((self.report_next.val() && oldest.report_qp >= sizing.in_use)
                || (!self.report_next.val() && oldest.doorbell_qp >= sizing.in_use))
        {
            self.chosen.d.next.event = PacerEvent::Refused;
        }

        if self.reset.val() {
            self.report_taken.d.next = false;
            self.since_ageing.d.next = 0.into();
            self.chosen.d.next.valid = false;
        }
    }
}
