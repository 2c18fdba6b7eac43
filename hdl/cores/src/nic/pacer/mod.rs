//! The pacer: doorbells and reports in, grants out.
//!
//! ```text
//! limits --> limiter -------v
//! rates --> reciprocal --> intake --> ledger --> meter --> schedule --> alarms --+
//! doorbells, reports -------^ ^         |                      |                 |
//!                             |   feedback, happenings, grants  v                 |
//!                             +------------------------- ready queues <----------+
//! ```
//!
//! Each stage owns one table and changes an entry within a cycle, so any event may follow any other.

mod alarms;
mod backlog;
mod caps;
mod feedback;
mod happenings;
mod intake;
mod ledger;
mod limiter;
mod loss_buckets;
mod meter;
mod quota;
mod ready;
mod reciprocal;
mod rounds;
mod rto_estimator;
mod schedule;
mod unanswered;

pub(super) use rto_estimator::Expiry;
pub use schedule::PacerCommit;

use super::ports::{DoorbellPort, GrantPort, ReportPort};
use super::reaction::{Feedback, LawCommit, LawEvent};
use super::registers::{LossySettings, PacerSettings};
use super::timebase::Now;
use super::transmit::Handover;
use super::{ForQp, Happening, Limit, Load, Sizing};
use crate::common::prelude::*;
use crate::common::{Clearer, Fifo, LUT_DEPTH, Optional, choice, counting, new_block, record};
use weir_law::hardware::Paced;
use weir_law::{Algorithms, Kind};
use weir_model::inline::Attach;
use weir_model::nic::Algorithm;

/// Granting stops while this many entries wait in one of the queues that leave the pacer.
const PILE: usize = 8;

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
        qp: Qp,
        event: PacerEvent,
        bytes: Bytes,
        response: bool,
        mantissa: Mantissa,
        shift: Shift,
        /// The new rate is a [`Limit`], whose window and pace come from the limiter.
        is_limit: bool,
        lifts_dcqcn: bool,
        /// It ages a QP beyond `qp_count`, whose transport is no longer heard.
        is_dropped: bool,
    }

    /// What software asks of the pacer alone.
    pub(super) struct PacerCommand {
        valid: bool,
        qp: Qp,
        /// Otherwise it only looks at the QP, for the `watch_` registers.
        flushes: bool,
    }

    struct Grant {
        qp: Qp,
        allowance: Payload,
        user: Bits<10>,
    }
}

/// A queue to a block that the core may lack.
fn queue<T: Synth>(has_taker: bool) -> Optional<Fifo<T>> {
    Optional::new(has_taker, Fifo::build(LUT_DEPTH, PILE))
}

new_block! {
    /// Grants each QP's packets at its rate and within its window, in turns when the link is short.
    ///
    /// It applies one event in each cycle, and gives a grant in at most every second. A priority gets none while it is
    /// `paused` or at its cap, and none does while grants, rates, happenings or feedback pile up. A `limit` never waits,
    /// and commits after 13 cycles.
    ///
    /// Limits come by a path of their own, which no queue delays. A limit that meets a grant goes first, and the grant
    /// a cycle later. The pacer keeps both laws' rates, and books at the lower.
    pub(super) struct Pacer(qps: usize, algorithms: &Algorithms, attach: Attach) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The pacer's registers.
        pub settings: Signal<In, PacerSettings>,
        /// The registers for a fabric that loses packets.
        pub lossy: Signal<In, LossySettings>,
        /// DCQCN's byte counter expires after this many times 64 bytes, or never if it is 0.
        pub rpg_byte_reset: Signal<In, Bits<20>>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Now>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// The priorities that are paused.
        pub paused: Signal<In, Priorities>,
        /// A frame from the transport has ended, and may answer a grant.
        pub handover: Signal<In, Handover>,
        /// Answers to grants wait, so frames from the transport are to stop.
        pub answers_pile_up: Signal<Out, bool>,
        /// The transport has answered a grant that it did not have.
        pub surplus_answer: Signal<Out, bool>,
        /// The priorities that are at `grant_cap`.
        pub capped: Signal<Out, Priorities>,
        /// A QP to flush or to watch. It stays until it is taken.
        pub command: Signal<In, PacerCommand>,
        /// That command is taken.
        pub command_taken: Signal<Out, bool>,
        /// The QP that software watches.
        pub watch_qp: Signal<In, Qp>,
        /// That QP's bytes.
        pub watched: Signal<Out, ledger::Balance>,
        /// Its grants that are not yet answered.
        pub watched_unanswered: Signal<Out, Outstanding>,
        /// What the reaction point did.
        pub law: Signal<In, LawCommit>,
        /// A QP is about to get a new limit, which never waits.
        pub limit: Signal<In, Limit>,
        /// That limit, four cycles later.
        pub paced: Signal<In, Paced>,
        /// What a QP's law is to hear.
        pub happening: Signal<Out, Happening>,
        /// That is taken.
        pub happening_taken: Signal<In, bool>,
        /// New rates wait, so their sources are to stop.
        pub updates_pile_up: Signal<Out, bool>,
        /// A loss, a reset or the byte counter's expiry, for the reaction point.
        pub feedback: Signal<Out, Feedback>,
        /// That feedback is taken.
        pub feedback_taken: Signal<In, bool>,
        /// A QP for which the transport reported a gap.
        pub gap: Signal<Out, ForQp>,
        /// That gap is taken.
        pub gap_taken: Signal<In, bool>,
        /// A QP to which the transport expects a message.
        pub expected: Signal<Out, ForQp>,
        /// That QP is taken.
        pub expected_taken: Signal<In, bool>,
        /// A timeout that the transport reported.
        pub expiry: Signal<Out, Expiry>,
        /// Doorbells from the transport.
        pub doorbells: DoorbellPort,
        /// Reports from the transport.
        pub reports: ReportPort,
        /// Grants to the transport.
        pub grants: GrantPort,
        /// What the pacer did.
        pub commit: Signal<Out, PacerCommit>,
        clearer: Clearer = Clearer::build(qps),
        time_clearer: Clearer = Clearer::build(qps),
        ticket_clearer: Clearer = Clearer::build(qps),
        reciprocal: reciprocal::Reciprocal = reciprocal::Reciprocal::build(),
        limiter: Optional<limiter::Limiter> = Optional::new(algorithms.has_laws(), limiter::Limiter::build()),
        intake: intake::Intake = intake::Intake::build(algorithms.has_laws() && algorithms.has(Algorithm::Dcqcn)),
        ledger: ledger::Ledger = ledger::Ledger::build(qps, attach),
        rto_estimator: rto_estimator::RtoEstimator = rto_estimator::RtoEstimator::build(qps),
        happenings: Optional<happenings::Happenings> =
            Optional::new(algorithms.has_laws(), happenings::Happenings::build(qps, algorithms)),
        feedback_unit: feedback::FeedbackUnit = feedback::FeedbackUnit::build(qps, algorithms),
        meter: meter::Meter = meter::Meter::build(qps),
        schedule: schedule::Schedule = schedule::Schedule::build(qps),
        alarms: alarms::Alarms = alarms::Alarms::build(qps),
        ready: ready::ReadyQueues = ready::ReadyQueues::build(qps),
        unanswered: unanswered::Unanswered = unanswered::Unanswered::build(qps),
        caps: caps::Caps,
        grant_queue: Fifo<Grant> = Fifo::build(LUT_DEPTH, PILE),
        /// A queue for each taker, which can then lie beside it.
        feedback_queue: Optional<Fifo<Feedback>> = queue(algorithms.has(Algorithm::Dcqcn)),
        gap_queue: Optional<Fifo<Qp>> = queue(algorithms.sends_cnps()),
        expected_queue: Optional<Fifo<Qp>> = queue(algorithms.hear(Kind::Count)),
        happening_queue: Optional<Fifo<Happening>> = queue(algorithms.has_laws()),
        backlog: Optional<backlog::Backlog> = Optional::new(algorithms.hear(Kind::Round), backlog::Backlog::build(qps)),
        has_backlog: Constant<bool> = Constant::new(algorithms.hear(Kind::Round)),
        happenings_pile_up: Signal<Local, bool>,
        grant: DFF<Grant>,
        feedback_piles_up: DFF<bool>,
        allowed: DFF<Priorities>,
    }
}

counting!(Pacer: intake);

#[kernel]
impl Logic for Pacer {
    fn update(&mut self) {
        dff_setup!(self, clock, grant, feedback_piles_up, allowed);
        clock!(
            self,
            clock,
            clearer,
            reciprocal,
            intake,
            ledger,
            rto_estimator,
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
            feedback_unit,
            happenings,
            gap_queue,
            expected_queue,
            backlog,
            happening_queue
        );
        let clear = self.clearer.clear.val();
        let law = self.law.val();
        let sizing = self.sizing.val();
        let upcoming = self.ledger.upcoming.val();
        let applied = self.ledger.applied.val();
        let outcome = self.ledger.outcome.val();
        let settings = self.settings.val();
        let next_grant = self.grant_queue.head.val();
        let feedback = self.feedback_unit.feedback.val();

        self.clearer.reset.next = self.reset.val();
        self.time_clearer.reset.next = self.reset.val();
        self.ticket_clearer.reset.next = self.reset.val();
        self.commit.next = self.schedule.commit.val();
        self.updates_pile_up.next = self.intake.updates_pile_up.val();

        self.reciprocal.reset.next = clear.active;
        self.reciprocal.new_rate.next.valid = law.update;
        self.reciprocal.new_rate.next.qp = law.qp;
        self.reciprocal.new_rate.next.rate = law.rate;
        if law.event == LawEvent::Load {
            self.reciprocal.new_rate.next.event = PacerEvent::Load;
        } else if law.cut {
            self.reciprocal.new_rate.next.event = PacerEvent::Cut;
        } else {
            self.reciprocal.new_rate.next.event = PacerEvent::Rate;
        }

        self.limiter.reset.next = clear.active;
        self.limiter.limit.next = self.limit.val();
        self.limiter.paced.next = self.paced.val();

        self.intake.reset.next = clear.active;
        self.intake.sizing.next = sizing;
        self.intake.limit.next = self.limiter.announced.val();
        self.intake.turn.next = self.ready.turn.val();
        self.intake.update.next = self.reciprocal.update.val();
        self.intake.command.next = self.command.val();
        self.command_taken.next = self.intake.command_taken.val();
        self.intake.hold.next = self.feedback_piles_up.q.val();
        DoorbellPort::link(&mut self.doorbells, &mut self.intake.doorbells);
        ReportPort::link(&mut self.reports, &mut self.intake.reports);

        self.ledger.clear.next = clear;
        self.ledger.load.next = self.load.val();
        self.ledger.event.next = self.intake.event.val();
        self.ledger.window.next = self.limiter.window.val();
        self.ledger.watch_qp.next = self.watch_qp.val() & sizing.last_qp;
        self.watched.next = self.ledger.watched.val();

        self.rto_estimator.clear.next = clear;
        self.rto_estimator.settings.next = self.lossy.val();
        self.rto_estimator.now.next = self.now.val().tick;
        self.rto_estimator.announced.next = self.ledger.announced.val();
        self.rto_estimator.upcoming.next = upcoming;
        self.rto_estimator.applied.next = applied;
        self.rto_estimator.outcome.next = outcome;
        self.expiry.next = self.rto_estimator.expiry.val();

        self.happenings.clear.next = clear;
        self.happenings.upcoming.next = upcoming;
        self.happenings.applied.next = applied;
        self.happenings.outcome.next = outcome;
        self.happenings.timing.next = self.rto_estimator.timing.val();

        self.feedback_unit.clear.next = clear;
        self.feedback_unit.lossy.next = self.lossy.val();
        self.feedback_unit.rpg_byte_reset.next = self.rpg_byte_reset.val();
        self.feedback_unit.upcoming.next = upcoming;
        self.feedback_unit.applied.next = applied;
        self.feedback_unit.outcome.next = outcome;

        self.meter.clear.next = self.time_clearer.clear.val();
        self.meter.load.next = self.load.val();
        self.meter.settings.next = settings;
        self.meter.limit_pace.next = self.limiter.pace.val();
        self.meter.announced.next = self.ledger.announced.val();
        self.meter.imminent.next = upcoming;
        self.meter.applied.next = applied;
        self.meter.outcome.next = outcome;

        self.schedule.clear.next = self.time_clearer.clear.val();
        self.schedule.pacer_slack.next = settings.pacer_slack;
        self.schedule.now.next = self.now.val().moment;
        self.schedule.announced.next = self.meter.sized.val();
        self.schedule.upcoming.next = self.meter.upcoming.val();
        self.schedule.timed.next = self.meter.timed.val();
        self.schedule.gap.next = self.meter.gap.val();
        self.schedule.queued.next = self.ready.queued.val();

        self.alarms.clear.next = self.ticket_clearer.clear.val();
        self.alarms.last_in_use.next = sizing.last_in_use;
        self.alarms.now.next = self.now.val().moment;
        self.alarms.alarm.next = self.schedule.alarm.val();
        self.alarms.taken.next = self.ready.woken_taken.val();

        self.ready.clear.next = self.ticket_clearer.clear.val();
        self.ready.returned.next = self.schedule.ticket.val();
        self.ready.woken.next = self.alarms.woken.val();
        self.ready.claims.next = self.limiter.claims.val();
        self.ready.allowed.next = self.allowed.q.val();

        self.unanswered.clear.next = clear;
        self.unanswered.sizing.next = sizing;
        self.unanswered.packet_overhead.next = settings.packet_overhead;
        self.unanswered.announced.next = self.ledger.announced.val();
        self.unanswered.applied.next = applied;
        self.unanswered.outcome.next = outcome;
        self.unanswered.handover.next = self.handover.val();
        self.unanswered.watch_qp.next = self.watch_qp.val();
        self.answers_pile_up.next = self.unanswered.answers_pile_up.val();
        self.surplus_answer.next = self.unanswered.surplus.val();
        self.watched_unanswered.next = self.unanswered.watched.val();

        self.caps.clear.next = self.time_clearer.clear.val();
        self.caps.grant_cap.next = settings.grant_cap;
        self.caps.change.next = self.unanswered.change.val();
        self.capped.next = !self.caps.under_cap.val();
        self.allowed.d.next = self.caps.under_cap.val() & !self.paused.val();
        if !self.grant_queue.ready.val() || self.feedback_piles_up.q.val() || self.intake.updates_pile_up.val() {
            self.allowed.d.next = 0.into();
        }

        self.grant.d.next.qp = applied.qp;
        self.grant.d.next.allowance = bit_cast::<PAYLOAD_BITS, _>(applied.bytes);
        self.grant.d.next.user =
            (bit_cast::<10, _>(outcome.priority) << 1).replace_bit(0, applied.response).replace_bit(4, outcome.epoch);
        self.grant_queue.reset.next = clear.active;
        self.grant_queue.push.next = self.meter.sized.val().granted;
        self.grant_queue.entry.next = self.grant.q.val();
        self.grant_queue.entry.next.user =
            self.grant.q.val().user | (bit_cast::<10, _>(self.rto_estimator.advice.val()) << 5);
        self.grant_queue.pop.next = self.grants.tready.val();
        self.grants.tvalid.next = self.grant_queue.valid.val();
        self.grants.tid.next = next_grant.qp;
        self.grants.tdata.next = bit_cast::<16, _>(next_grant.allowance);
        self.grants.tuser.next = next_grant.user;

        self.feedback_queue.reset.next = clear.active;
        self.feedback_queue.push.next = feedback.valid;
        self.feedback_queue.entry.next = feedback;
        self.feedback_queue.pop.next = self.feedback_taken.val();
        self.feedback.next = self.feedback_queue.head.val();
        self.feedback.next.valid = self.feedback_queue.valid.val();

        self.gap_queue.reset.next = clear.active;
        self.gap_queue.push.next = self.feedback_unit.gap.val();
        self.gap_queue.entry.next = feedback.qp;
        self.gap_queue.pop.next = self.gap_taken.val();
        self.gap.next.valid = self.gap_queue.valid.val();
        self.gap.next.qp = self.gap_queue.head.val();

        self.expected_queue.reset.next = clear.active;
        self.expected_queue.push.next = self.feedback_unit.expected.val();
        self.expected_queue.entry.next = feedback.qp;
        self.expected_queue.pop.next = self.expected_taken.val();
        self.expected.next.valid = self.expected_queue.valid.val();
        self.expected.next.qp = self.expected_queue.head.val();

        self.happening_queue.reset.next = clear.active;
        self.happening_queue.push.next = self.happenings.happening.val().valid;
        self.happening_queue.entry.next = self.happenings.happening.val();
        self.happenings_pile_up.next = self.happening_queue.valid.val() && !self.happening_queue.ready.val();
        self.backlog.reset.next = clear.active;
        self.backlog.happening.next = self.happenings.happening.val();
        self.backlog.room.next = self.happening_queue.ready.val();
        if self.has_backlog.val() {
            self.happening_queue.push.next = self.backlog.passed.val().valid;
            self.happening_queue.entry.next = self.backlog.passed.val();
            self.happenings_pile_up.next = self.backlog.piles_up.val();
        }
        self.happening_queue.pop.next = self.happening_taken.val();
        self.happening.next = self.happening_queue.head.val();
        self.happening.next.valid = self.happening_queue.valid.val();
        self.feedback_piles_up.d.next = (self.feedback_queue.valid.val() && !self.feedback_queue.ready.val())
            || (self.gap_queue.valid.val() && !self.gap_queue.ready.val())
            || (self.expected_queue.valid.val() && !self.expected_queue.ready.val())
            || self.happenings_pile_up.val();
    }
}
