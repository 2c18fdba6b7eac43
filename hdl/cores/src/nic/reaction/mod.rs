//! The reaction point: each QP's rate. Its twin is `weir_model::nic::dcqcn`.
//!
//! ```text
//! CNP, notice, load, feedback, sweep --> hazard unit --> state RAM --> timers --> rates --> state RAM, commit
//! ```

mod hazard_unit;
mod periods;
mod rates;
mod timers;

use super::registers::DcqcnSettings;
use super::sweep::Sweep;
use super::{Excuse, ForQp, Load, Sizing};
use crate::common::prelude::*;
use crate::common::{Clearer, Fifo, LUT_DEPTH, Optional, Ram, choice, new_block, record};
use hazard_unit::HazardUnit;
use rates::Rates;
use timers::Timers;

choice! {
    /// Why the reaction point looks at a QP. Of two requests that meet, the one further down this list wins.
    pub enum LawEvent {
        /// In turn, for its timers.
        Timer,
        /// Its byte counter expired.
        Bytes,
        /// A CNP came.
        Cnp,
        /// The transport reported a rewind or a timeout, and slow restart is on.
        Loss,
        /// That is a timeout, and the adaptive timeout is off.
        Timeout,
        /// The QP's other law has asked for a restart, as ENCC does at a bottleneck's notice.
        Notice,
        /// The transport reset it.
        Restart,
        /// `qp_load` was written.
        Load,
    }

    enum Action {
        Keep,
        Cut,
        Increase,
        /// One of a slow restart.
        Step,
    }
}

record! {
    /// What the reaction point did in the cycle before. A timer's request shows only if something was due.
    pub struct LawCommit {
        /// It did something.
        valid: bool,
        /// To which QP.
        qp: Qp,
        /// The event, from 0: timer, bytes, CNP, loss, timeout, notice, restart, load.
        event: LawEvent,
        /// The event gave way to another for its QP, and the fields below mean nothing.
        superseded: bool,
        /// The QP is under DCQCN, and no notice excuses it.
        dcqcn: bool,
        /// There was a cut.
        cut: bool,
        /// A loss made that cut: a slow restart.
        slow_restart: bool,
        /// The pacer is told: the rate changed, or there was a cut or a load.
        update: bool,
        /// The new rate, in 1/16 Mb/s.
        rate: Rate,
        /// The new target rate.
        target_rate: Rate,
        /// The new alpha, in 1/65536.
        alpha: Alpha,
    }

    /// An event for the reaction point.
    pub(super) struct Feedback {
        valid: bool,
        qp: Qp,
        event: LawEvent,
    }

    /// One QP's rate and alpha, for software.
    pub(super) struct Watched {
        rate: Rate,
        alpha: Alpha,
    }

    struct Request {
        valid: bool,
        superseded: bool,
        event: LawEvent,
        qp: Qp,
    }

    /// As the model's, with the QP's algorithm. `ceiling` is in Mb/s.
    struct State {
        dcqcn: bool,
        limited: bool,
        restarting: bool,
        losses_left: Bits<2>,
        cnp_for_alpha: bool,
        cnp_for_cut: bool,
        ceiling: Ceiling,
        rate: Rate,
        target_rate: Rate,
        alpha: Alpha,
        timer_steps: Bits<8>,
        byte_steps: Bits<8>,
        alpha_due: Tick,
        cut_due: Tick,
        increase_due: Tick,
    }

    struct Decision {
        valid: bool,
        action: Action,
        raises_alpha: bool,
        /// The cut halves the rate, and the target too if a buffer still `overflows`.
        slow_restart: bool,
        overflows: bool,
        /// It is a timeout's, and leaves only 1/64 of the rate.
        timeout: bool,
        /// The QP has taken a step, so a cut takes at least a quarter.
        stepping: bool,
        excused: bool,
        rate_before: Rate,
    }
}

new_block! {
    /// Takes one request in each cycle: for a CNP, else another law's restart, else a load, else the pacer's feedback,
    /// else the next in turn.
    ///
    /// A `commit` follows a `cnp` by 16 cycles. CNPs are never held up, and a restart only by them; feedback
    /// and the sweep wait during `hold`. Without DCQCN only loads and CNPs come, and only a load has a rate.
    ///
    /// The pacer's feedback is taken within 64 cycles in which this block is free, once the feedback before it is. A
    /// timer that falls due is seen within `qp_count` + 64 cycles that no CNP, notice or new rate takes. A request that
    /// is under way during a write to a DCQCN register may see a mix of old and new values.
    pub(super) struct Reaction(qps: usize, has_dcqcn: bool, has_cnps: bool) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// DCQCN's registers.
        pub settings: Signal<In, DcqcnSettings>,
        /// One of those is being written.
        pub settings_written: Signal<In, bool>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// A CNP has come for this QP.
        pub cnp: Signal<In, ForQp>,
        /// What a limit means for its QP here.
        pub excuse: Signal<In, Excuse>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// A loss, a reset or the byte counter's expiry, for the reaction point.
        pub feedback: Signal<In, Feedback>,
        /// That feedback is taken.
        pub feedback_taken: Signal<Out, bool>,
        /// Feedback and the sweep wait.
        pub hold: Signal<In, bool>,
        /// What the reaction point did.
        pub commit: Signal<Out, LawCommit>,
        /// The QP that software watches.
        pub watch_qp: Signal<In, StoredQp>,
        /// That QP's rate and alpha.
        pub watched: Signal<Out, Watched>,
        /// The timers' tables are being filled, and no timer expires.
        pub filling: Signal<Out, bool>,
        clearer: Clearer = Clearer::build(qps),
        sweep: Sweep,
        hazard_unit: HazardUnit,
        states: Optional<Ram<State, QP_BITS>> = Optional::new(has_dcqcn, Ram::without_collisions(qps)),
        excuses: Optional<Ram<bool, QP_BITS>> = Optional::new(has_dcqcn, Ram::new(qps)),
        timers: Optional<Timers> = Optional::new(has_dcqcn, Timers::build()),
        rates: Optional<Rates> = Optional::new(has_dcqcn, Rates::build()),
        lacks_dcqcn: Constant<bool> = Constant::new(!has_dcqcn),
        /// Loads come one at a time, so only other events meet.
        has_meetings: Constant<bool> = Constant::new(has_cnps),
        /// Restarts and CNPs each come in every second cycle at most, but restarts may bunch for as long as a merge waits.
        restarts: Fifo<Qp> = Fifo::build(LUT_DEPTH, 1),
        load_waits: DFF<bool>,
        chosen: DFF<Request>,
        reading: DFF<Request>,
        watching: DFF<bool>,
        watch: DFF<Watched>,
        committed: DFF<LawCommit>,
        urgent: Signal<Local, bool>,
        free: Signal<Local, bool>,
        has_lost: Signal<Local, bool>,
        stands: Signal<Local, bool>,
    }
}

#[kernel]
impl Logic for Reaction {
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, watching, watch, committed);
        clock!(self, clock, clearer, restarts, sweep, hazard_unit, states, excuses, timers, rates);
        let excuse = self.excuse.val();
        let cnp = self.cnp.val();
        let load_waits = self.load_waits.q.val();
        let clear = self.clearer.clear.val();
        let sizing = self.sizing.val();
        let feedback = self.feedback.val();
        let load = self.load.val();
        let admitted = self.hazard_unit.admitted.val();
        let reading = self.reading.q.val();
        let done = self.rates.done.val();
        let result = self.rates.result.val();

        self.clearer.reset.next = self.reset.val();
        self.commit.next = self.committed.q.val();
        self.watched.next = self.watch.q.val();
        self.filling.next = self.timers.filling.val();

        self.restarts.reset.next = clear.active;
        self.restarts.push.next = excuse.restarts;
        self.restarts.entry.next = excuse.qp;
        self.restarts.pop.next = !cnp.valid;
        self.urgent.next = cnp.valid || self.restarts.valid.val();
        self.free.next = !self.urgent.val() && !load_waits && !self.hold.val();
        self.feedback_taken.next = self.free.val();
        self.sweep.reset.next = clear.active;
        self.sweep.last.next = sizing.last_in_use;
        self.sweep.index_bits.next = sizing.last_qp;
        self.sweep.step.next = !self.lacks_dcqcn.val() && self.free.val() && !feedback.valid;
        self.load_waits.d.next = load.valid || (load_waits && self.urgent.val());
        self.chosen.d.next.valid = self.urgent.val() || load_waits || !self.hold.val();
        self.chosen.d.next.superseded = false;
        if cnp.valid {
            self.chosen.d.next.qp = cnp.qp;
            self.chosen.d.next.event = LawEvent::Cnp;
        } else if self.restarts.valid.val() {
            self.chosen.d.next.qp = self.restarts.head.val();
            self.chosen.d.next.event = LawEvent::Notice;
        } else if load_waits {
            self.chosen.d.next.qp = load.qp;
            self.chosen.d.next.event = LawEvent::Load;
        } else if feedback.valid {
            self.chosen.d.next.qp = feedback.qp;
            self.chosen.d.next.event = feedback.event;
        } else {
            self.chosen.d.next.qp = self.sweep.index.val();
            self.chosen.d.next.event = LawEvent::Timer;
        }

        self.hazard_unit.reset.next = clear.active;
        self.hazard_unit.chosen.next = self.chosen.q.val();
        self.hazard_unit.chosen.next.qp = self.chosen.q.val().qp & sizing.last_qp;
        self.states.read.next = admitted.valid && !admitted.superseded;
        self.states.read_address.next = admitted.qp;
        self.reading.d.next = admitted;
        self.excuses.read.next = admitted.valid;
        self.excuses.read_address.next = admitted.qp;
        self.excuses.write.next = clear.active || excuse.valid;
        self.excuses.write_address.next = excuse.qp;
        self.excuses.write_data.next = excuse.excused && !clear.active;

        self.timers.reset.next = self.reset.val();
        self.timers.settings.next = self.settings.val();
        self.timers.settings_written.next = self.settings_written.val();
        self.timers.load.next = load;
        self.timers.now.next = self.now.val();
        self.timers.requested.next = reading.valid && !reading.superseded;
        self.timers.event.next = reading.event;
        self.timers.stored.next = self.states.read_data.val();
        self.timers.excused.next = self.excuses.read_data.val();
        self.rates.clear.next = clear.active;
        self.rates.settings.next = self.settings.val();
        self.rates.decision.next = self.timers.decision.val();
        self.rates.timed.next = self.timers.timed.val();

        self.watching.d.next =
            reading.valid && !reading.superseded && reading.qp == bit_cast::<QP_BITS, _>(self.watch_qp.val());
        if self.watching.q.val() {
            self.watch.d.next.rate = self.timers.seen.val().rate;
            self.watch.d.next.alpha = self.timers.seen.val().alpha;
        }

        let finished = self.hazard_unit.finished.val();
        self.has_lost.next = self.has_meetings.val() && finished.superseded;
        self.stands.next = finished.valid
            && !self.has_lost.val()
            && (done.valid || (self.lacks_dcqcn.val() && finished.event != LawEvent::Timer));
        self.states.write.next = self.stands.val() || clear.active;
        self.states.write_address.next = finished.qp;
        self.states.write_data.next = result;
        self.committed.d.next.valid = self.stands.val() || (finished.valid && finished.event != LawEvent::Timer);
        self.committed.d.next.qp = finished.qp;
        self.committed.d.next.event = finished.event;
        self.committed.d.next.superseded = self.has_lost.val();
        self.committed.d.next.update = false;
        if self.stands.val() {
            self.committed.d.next.dcqcn = result.dcqcn && !done.excused;
            self.committed.d.next.cut = done.action == Action::Cut;
            self.committed.d.next.slow_restart = done.slow_restart;
            self.committed.d.next.update =
                result.rate != done.rate_before || done.action == Action::Cut || finished.event == LawEvent::Load;
            self.committed.d.next.rate = result.rate;
            self.committed.d.next.target_rate = result.target_rate;
            self.committed.d.next.alpha = result.alpha;
        }
        if self.lacks_dcqcn.val() {
            self.committed.d.next.rate = placed_at::<RATE_BITS>(load.setup.rate, RATE_FRACTION);
        }

        if clear.active {
            self.states.write_address.next = clear.address;
            self.excuses.write_address.next = clear.address;
            self.load_waits.d.next = false;
            self.chosen.d.next.valid = false;
            self.watch.d.next.rate = 0.into();
            self.watch.d.next.alpha = 0.into();
            self.committed.d.next.valid = false;
            self.committed.d.next.update = false;
        }
    }
}
