//! The pacer: doorbells and reports in, grants out.
//!
//! ```text
//! limits --> limiter -------v
//! rates --> reciprocal --> intake --> ledger --> meter --> schedule --> alarms --+
//! doorbells, reports -------^ ^         |                      |                 |
//!                             |   feedback, rounds, grants      v                 |
//!                             +------------------------- ready queues <----------+
//! ```
//!
//! Each stage owns one table and changes an entry within a cycle, so any event may follow any other.

mod advisor;
mod alarms;
mod caps;
mod feedback;
mod intake;
mod ledger;
mod limiter;
mod meter;
mod quota;
mod ready;
mod reciprocal;
mod rounds;
mod schedule;
mod unanswered;

pub(super) use advisor::Expiry;
pub(super) use feedback::Feedback;
pub(super) use limiter::Limit;
pub(super) use rounds::Round;
pub use schedule::PacerCommit;

use super::ports::{DoorbellPort, GrantPort, ReportPort};
use super::reaction::{LawCommit, LawEvent};
use super::registers::{LossySettings, PacerSettings};
use super::transmit::Handover;
use super::{ForQp, Load, Sizing};
use crate::common::{Clearer, Fifo, Optional, choice, counting, new_block, record};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::{Algorithm, Algorithms};

choice! {
    /// Why the pacer looks at a QP.
    pub enum PacerEvent {
        /// It is due, and its priority may be granted.
        Turn,
        /// The same, and a second turn follows.
        FirstTurn,
        /// Its rate changed: DCQCN's, or its limit and window.
        Rate,
        /// Its rate was cut.
        Cut,
        /// `qp_load` was written.
        Load,
        /// In turn, to forget a packet that is long past, and to flush a QP beyond `qp_count`.
        Age,
        /// A doorbell.
        Doorbell,
        /// A doorbell or report for an unknown QP, or a report of an unknown kind.
        Refused,
        /// A report, as are the next eight: `weir_model::nic::ReportKind` says what each means.
        Acked,
        Rewind,
        Timeout,
        Reset,
        Unused,
        Cancel,
        Void,
        Gap,
        Expect,
        /// `qp_flush` was written.
        Flush,
        /// `watch_qp` was written.
        Watch,
    }
}

record! {
    struct Event {
        valid: bool,
        qp: Bits<16>,
        event: PacerEvent,
        bytes: Bits<32>,
        response: bool,
        mantissa: Bits<16>,
        shift: Bits<5>,
        /// The new rate is a [`Limit`], whose window and pace come from the limiter.
        is_limit: bool,
        lifts_dcqcn: bool,
        /// It ages a QP beyond `qp_count`, whose transport is no longer heard.
        is_dropped: bool,
    }

    /// What software asks of the pacer alone.
    pub(super) struct Errand {
        valid: bool,
        qp: Bits<16>,
        /// Otherwise it only looks at the QP, for the `watch_` registers.
        flushes: bool,
    }

    struct Grant {
        qp: Bits<16>,
        allowance: Bits<13>,
        user: Bits<10>,
    }
}

new_block! {
    /// Grants each QP's packets at its rate and within its window, in turns when the link is short.
    ///
    /// It applies one event in each cycle, and gives a grant in at most every second. A priority gets none while it is
    /// `paused` or at its cap, and none does while grants, rates, rounds or feedback pile up. A `limit` never waits,
    /// and commits after 13 cycles.
    pub(super) struct Pacer(qps: usize, algorithms: Algorithms) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, PacerSettings>,
        pub lossy: Signal<In, LossySettings>,
        pub rpg_byte_reset: Signal<In, Bits<20>>,
        pub sizing: Signal<In, Sizing>,
        pub now: Signal<In, Bits<36>>,
        pub load: Signal<In, Load>,
        pub paused: Signal<In, Bits<8>>,
        pub handover: Signal<In, Handover>,
        pub answers_pile_up: Signal<Out, bool>,
        pub surplus_answer: Signal<Out, bool>,
        pub capped: Signal<Out, Bits<8>>,
        pub errand: Signal<In, Errand>,
        pub errand_taken: Signal<Out, bool>,
        pub watch_qp: Signal<In, Bits<16>>,
        pub watched: Signal<Out, ledger::Balance>,
        pub watched_unanswered: Signal<Out, Bits<19>>,
        pub law: Signal<In, LawCommit>,
        pub limit: Signal<In, Limit>,
        pub round: Signal<Out, Round>,
        pub round_taken: Signal<In, bool>,
        pub updates_pile_up: Signal<Out, bool>,
        pub feedback: Signal<Out, Feedback>,
        pub feedback_taken: Signal<In, bool>,
        pub gap: Signal<Out, ForQp>,
        pub gap_taken: Signal<In, bool>,
        pub expected: Signal<Out, ForQp>,
        pub expected_taken: Signal<In, bool>,
        pub expiry: Signal<Out, Expiry>,
        pub doorbells: DoorbellPort,
        pub reports: ReportPort,
        pub grants: GrantPort,
        pub commit: Signal<Out, PacerCommit>,
        clearer: Clearer = Clearer::build(qps),
        time_clearer: Clearer = Clearer::build(qps),
        ticket_clearer: Clearer = Clearer::build(qps),
        reciprocal: reciprocal::Reciprocal = reciprocal::Reciprocal::build(),
        limiter: Optional<limiter::Limiter> = Optional::new(algorithms.has_limits(), limiter::Limiter::build()),
        intake: intake::Intake = intake::Intake::build(),
        ledger: ledger::Ledger = ledger::Ledger::build(qps),
        advisor: advisor::Advisor = advisor::Advisor::build(qps),
        rounds: Optional<rounds::Rounds> = Optional::new(algorithms.has(Algorithm::Encc), rounds::Rounds::build(qps)),
        informer: feedback::Informer = feedback::Informer::build(qps),
        meter: meter::Meter = meter::Meter::build(qps),
        schedule: schedule::Schedule = schedule::Schedule::build(qps),
        alarms: alarms::Alarms = alarms::Alarms::build(qps),
        ready: ready::ReadyQueues = ready::ReadyQueues::build(qps),
        unanswered: unanswered::Unanswered = unanswered::Unanswered::build(qps),
        caps: caps::Caps,
        grant_queue: Fifo<Grant>,
        /// A queue for each taker, which can then lie beside it.
        feedback_queue: Fifo<Feedback>,
        gap_queue: Fifo<Bits<16>>,
        expected_queue: Fifo<Bits<16>>,
        round_queue: Fifo<Round>,
        grant: DFF<Grant>,
        feedback_piles_up: DFF<bool>,
        allowed: DFF<Bits<8>>,
    }
}

counting!(Pacer: intake);

impl Logic for Pacer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, grant, feedback_piles_up, allowed);
        clock!(
            self,
            clock,
            clearer,
            reciprocal,
            intake,
            ledger,
            advisor,
            meter,
            schedule,
            alarms,
            ready,
            unanswered,
            caps,
            grant_queue,
            feedback_queue
        );

        clock!(
            self,
            clock,
            time_clearer,
            ticket_clearer,
            limiter,
            informer,
            rounds,
            gap_queue,
            expected_queue,
            round_queue
        );
        self.clearer.reset.next = self.reset.val();
        self.time_clearer.reset.next = self.reset.val();
        self.ticket_clearer.reset.next = self.reset.val();
        self.commit.next = self.schedule.commit.val();
        self.updates_pile_up.next = self.intake.updates_pile_up.val();

        self.reciprocal.reset.next = self.clearer.clear.val().active;
        self.reciprocal.new_rate.next.valid = self.law.val().update;
        self.reciprocal.new_rate.next.qp = self.law.val().qp;
        self.reciprocal.new_rate.next.rate = self.law.val().rate;
        if self.law.val().event == LawEvent::Load {
            self.reciprocal.new_rate.next.event = PacerEvent::Load;
        } else if self.law.val().cut {
            self.reciprocal.new_rate.next.event = PacerEvent::Cut;
        } else {
            self.reciprocal.new_rate.next.event = PacerEvent::Rate;
        }

        self.limiter.reset.next = self.clearer.clear.val().active;
        self.limiter.limit.next = self.limit.val();

        self.intake.reset.next = self.clearer.clear.val().active;
        self.intake.sizing.next = self.sizing.val();
        self.intake.limit.next = self.limiter.announced.val();
        self.intake.turn.next = self.ready.turn.val();
        self.intake.update.next = self.reciprocal.update.val();
        self.intake.errand.next = self.errand.val();
        self.errand_taken.next = self.intake.errand_taken.val();
        self.intake.hold.next = self.feedback_piles_up.q.val();
        DoorbellPort::link(&mut self.doorbells, &mut self.intake.doorbells);
        ReportPort::link(&mut self.reports, &mut self.intake.reports);

        self.ledger.clear.next = self.clearer.clear.val();
        self.ledger.load.next = self.load.val();
        self.ledger.event.next = self.intake.event.val();
        self.ledger.window.next = self.limiter.window.val();
        self.ledger.watch_qp.next = self.watch_qp.val() & self.sizing.val().last_qp;
        self.watched.next = self.ledger.watched.val();

        self.advisor.clear.next = self.clearer.clear.val();
        self.advisor.settings.next = self.lossy.val();
        self.advisor.now.next = self.now.val().get_bits::<16>(18);
        self.advisor.announced.next = self.ledger.announced.val();
        self.advisor.upcoming.next = self.ledger.upcoming.val();
        self.advisor.applied.next = self.ledger.applied.val();
        self.advisor.outcome.next = self.ledger.outcome.val();
        self.expiry.next = self.advisor.expiry.val();

        self.rounds.clear.next = self.clearer.clear.val();
        self.rounds.upcoming.next = self.ledger.upcoming.val();
        self.rounds.applied.next = self.ledger.applied.val();
        self.rounds.outcome.next = self.ledger.outcome.val();

        self.informer.clear.next = self.clearer.clear.val();
        self.informer.lossy.next = self.lossy.val();
        self.informer.rpg_byte_reset.next = self.rpg_byte_reset.val();
        self.informer.upcoming.next = self.ledger.upcoming.val();
        self.informer.applied.next = self.ledger.applied.val();
        self.informer.outcome.next = self.ledger.outcome.val();

        self.meter.clear.next = self.time_clearer.clear.val();
        self.meter.load.next = self.load.val();
        self.meter.settings.next = self.settings.val();
        self.meter.limit_pace.next = self.limiter.pace.val();
        self.meter.announced.next = self.ledger.announced.val();
        self.meter.imminent.next = self.ledger.upcoming.val();
        self.meter.applied.next = self.ledger.applied.val();
        self.meter.outcome.next = self.ledger.outcome.val();

        self.schedule.clear.next = self.time_clearer.clear.val();
        self.schedule.pacer_slack.next = self.settings.val().pacer_slack;
        self.schedule.now.next = self.now.val();
        self.schedule.announced.next = self.meter.sized.val();
        self.schedule.upcoming.next = self.meter.upcoming.val();
        self.schedule.timed.next = self.meter.timed.val();
        self.schedule.gap.next = self.meter.gap.val();
        self.schedule.queued.next = self.ready.queued.val();

        self.alarms.clear.next = self.ticket_clearer.clear.val();
        self.alarms.last_in_use.next = self.sizing.val().last_in_use;
        self.alarms.now.next = self.now.val();
        self.alarms.alarm.next = self.schedule.alarm.val();
        self.alarms.taken.next = self.ready.woken_taken.val();

        self.ready.clear.next = self.ticket_clearer.clear.val();
        self.ready.returned.next = self.schedule.ticket.val();
        self.ready.woken.next = self.alarms.woken.val();
        self.ready.claims.next = self.limiter.claims.val();
        self.ready.allowed.next = self.allowed.q.val();

        self.unanswered.clear.next = self.clearer.clear.val();
        self.unanswered.sizing.next = self.sizing.val();
        self.unanswered.packet_overhead.next = self.settings.val().packet_overhead;
        self.unanswered.announced.next = self.ledger.announced.val();
        self.unanswered.applied.next = self.ledger.applied.val();
        self.unanswered.outcome.next = self.ledger.outcome.val();
        self.unanswered.handover.next = self.handover.val();
        self.unanswered.watch_qp.next = self.watch_qp.val();
        self.answers_pile_up.next = self.unanswered.answers_pile_up.val();
        self.surplus_answer.next = self.unanswered.surplus.val();
        self.watched_unanswered.next = self.unanswered.watched.val();

        self.caps.clear.next = self.time_clearer.clear.val();
        self.caps.grant_cap.next = self.settings.val().grant_cap;
        self.caps.change.next = self.unanswered.change.val();
        self.capped.next = !self.caps.under_cap.val();
        self.allowed.d.next = self.caps.under_cap.val() & !self.paused.val();
        if self.grant_queue.level.val() >= 8 || self.feedback_piles_up.q.val() || self.intake.updates_pile_up.val() {
            self.allowed.d.next = 0.into();
        }

        self.grant.d.next.qp = self.ledger.applied.val().qp;
        self.grant.d.next.allowance = bit_cast::<13, 32>(self.ledger.applied.val().bytes);
        self.grant.d.next.user = (bit_cast::<10, 3>(self.ledger.outcome.val().priority) << 1)
            .replace_bit(0, self.ledger.applied.val().response)
            .replace_bit(4, self.ledger.outcome.val().epoch);
        self.grant_queue.reset.next = self.clearer.clear.val().active;
        self.grant_queue.push.next = self.meter.sized.val().granted;
        self.grant_queue.entry.next = self.grant.q.val();
        self.grant_queue.entry.next.user =
            self.grant.q.val().user | (bit_cast::<10, 5>(self.advisor.advice.val()) << 5);
        self.grant_queue.pop.next = self.grants.tready.val();
        self.grants.tvalid.next = self.grant_queue.valid.val();
        self.grants.tid.next = self.grant_queue.head.val().qp;
        self.grants.tdata.next = bit_cast::<16, 13>(self.grant_queue.head.val().allowance);
        self.grants.tuser.next = self.grant_queue.head.val().user;

        self.feedback_queue.reset.next = self.clearer.clear.val().active;
        self.feedback_queue.push.next = self.informer.feedback.val().valid;
        self.feedback_queue.entry.next = self.informer.feedback.val();
        self.feedback_queue.pop.next = self.feedback_taken.val();
        self.feedback.next = self.feedback_queue.head.val();
        self.feedback.next.valid = self.feedback_queue.valid.val();

        self.gap_queue.reset.next = self.clearer.clear.val().active;
        self.gap_queue.push.next = self.informer.gap.val();
        self.gap_queue.entry.next = self.informer.feedback.val().qp;
        self.gap_queue.pop.next = self.gap_taken.val();
        self.gap.next.valid = self.gap_queue.valid.val();
        self.gap.next.qp = self.gap_queue.head.val();

        self.expected_queue.reset.next = self.clearer.clear.val().active;
        self.expected_queue.push.next = self.informer.expected.val();
        self.expected_queue.entry.next = self.informer.feedback.val().qp;
        self.expected_queue.pop.next = self.expected_taken.val();
        self.expected.next.valid = self.expected_queue.valid.val();
        self.expected.next.qp = self.expected_queue.head.val();

        self.round_queue.reset.next = self.clearer.clear.val().active;
        self.round_queue.push.next = self.rounds.round.val().valid;
        self.round_queue.entry.next = self.rounds.round.val();
        self.round_queue.pop.next = self.round_taken.val();
        self.round.next = self.round_queue.head.val();
        self.round.next.valid = self.round_queue.valid.val();
        self.feedback_piles_up.d.next = self.feedback_queue.level.val() >= 8
            || self.gap_queue.level.val() >= 8
            || self.expected_queue.level.val() >= 8
            || self.round_queue.level.val() >= 8;
    }
}
