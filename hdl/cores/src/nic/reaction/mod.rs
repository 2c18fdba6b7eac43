//! The reaction point: each QP's rate. Its twin is `weir_model::nic::dcqcn`.
//!
//! ```text
//! CNP, notice, load, feedback, sweep --> guard --> state RAM --> timers --> rates --> state RAM, commit
//! ```

mod guard;
mod periods;
mod rates;
mod timers;

use super::limits::{LimitsCommit, LimitsEvent};
use super::pacer::Feedback;
use super::registers::DcqcnSettings;
use super::sweep::Sweep;
use super::{ForQp, Load, Sizing};
use crate::common::{Clearer, Optional, Ram, choice, new_block, record};
use guard::Guard;
use rates::Rates;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use timers::Timers;

choice! {
    /// Why the reaction point visits a QP. Of two visits that meet, the one further down this list wins.
    pub enum LawEvent {
        /// In turn, for its timers.
        Timer,
        /// Its byte counter expired.
        Bytes,
        /// A CNP came.
        Cnp,
        /// The transport reported a rewind or a timeout, and slow restart is on.
        Loss,
        /// A bottleneck's notice came, which restarts the law.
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
    }
}

record! {
    /// What the reaction point did in the cycle before. A timer's visit shows only if something was due.
    pub struct LawCommit {
        /// It did something.
        valid: bool,
        /// To which QP.
        qp: Bits<16>,
        /// Why.
        event: LawEvent,
        /// The event gave way to another for its QP, and the fields below mean nothing.
        superseded: bool,
        /// The QP is under DCQCN, and no notice excuses it.
        dcqcn: bool,
        /// There was a cut.
        cut: bool,
        /// That cut began a slow restart.
        slow_restart: bool,
        /// The pacer is told: the rate changed, or there was a cut or a load.
        update: bool,
        /// The new rate, in 1/16 Mb/s.
        rate: Bits<24>,
        /// The new target rate.
        target_rate: Bits<24>,
        /// The new alpha, in 1/65536.
        alpha: Bits<16>,
    }

    /// One QP's rate and alpha, for software.
    pub(super) struct Watched {
        rate: Bits<24>,
        alpha: Bits<16>,
    }

    struct Visit {
        valid: bool,
        superseded: bool,
        event: LawEvent,
        qp: Bits<16>,
    }

    /// As the model's, with the QP's algorithm. `ceiling` is in Mb/s.
    struct State {
        dcqcn: bool,
        limited: bool,
        restarting: bool,
        cnp_for_alpha: bool,
        cnp_for_cut: bool,
        ceiling: Bits<20>,
        rate: Bits<24>,
        target_rate: Bits<24>,
        alpha: Bits<16>,
        timer_steps: Bits<8>,
        byte_steps: Bits<8>,
        alpha_due: Bits<24>,
        cut_due: Bits<24>,
        increase_due: Bits<24>,
    }

    struct Verdict {
        valid: bool,
        action: Action,
        raises_alpha: bool,
        /// The cut halves the rate and the target.
        slow_restart: bool,
        excused: bool,
        rate_before: Bits<24>,
    }
}

new_block! {
    /// Visits one QP in each cycle: for a CNP, else a bottleneck's notice, else a load, else the pacer's feedback, else
    /// the next in turn.
    ///
    /// A `commit` follows a `cnp` by 16 cycles. CNPs are never held up, and a notice by one cycle at most; feedback
    /// and the sweep wait during `hold`. Without DCQCN events pass all the same, and only a load has a rate.
    pub(super) struct Reaction(qps: usize, has_dcqcn: bool) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, DcqcnSettings>,
        pub settings_written: Signal<In, bool>,
        pub sizing: Signal<In, Sizing>,
        pub now: Signal<In, Bits<24>>,
        pub cnp: Signal<In, ForQp>,
        pub limits: Signal<In, LimitsCommit>,
        pub load: Signal<In, Load>,
        pub feedback: Signal<In, Feedback>,
        pub feedback_taken: Signal<Out, bool>,
        pub hold: Signal<In, bool>,
        pub commit: Signal<Out, LawCommit>,
        pub watch_qp: Signal<In, Bits<14>>,
        pub watched: Signal<Out, Watched>,
        pub filling: Signal<Out, bool>,
        clearer: Clearer = Clearer::build(qps),
        sweep: Sweep,
        guard: Guard,
        states: Optional<Ram<State, 16>> = Optional::new(has_dcqcn, Ram::without_collisions(qps)),
        excuses: Optional<Ram<bool, 16>> = Optional::new(has_dcqcn, Ram::new(qps)),
        timers: Optional<Timers> = Optional::new(has_dcqcn, Timers::build()),
        rates: Optional<Rates> = Optional::new(has_dcqcn, Rates::build()),
        lacks_dcqcn: Constant<bool> = Constant::new(!has_dcqcn),
        notice: DFF<ForQp>,
        load_waits: DFF<bool>,
        chosen: DFF<Visit>,
        reading: DFF<Visit>,
        watching: DFF<bool>,
        watch: DFF<Watched>,
        committed: DFF<LawCommit>,
        urgent: Signal<Local, bool>,
        free: Signal<Local, bool>,
        finished: Signal<Local, Visit>,
        stands: Signal<Local, bool>,
    }
}

impl Logic for Reaction {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, notice, load_waits, chosen, reading, watching, watch, committed);
        clock!(self, clock, clearer, sweep, guard, states, excuses, timers, rates);
        self.clearer.reset.next = self.reset.val();
        self.commit.next = self.committed.q.val();
        self.watched.next = self.watch.q.val();
        self.filling.next = self.timers.filling.val();

        // CNPs take two beats, as notices do, so a notice that gives way to one is gone before the next.
        self.notice.d.next.valid =
            self.limits.val().is_bottleneck || (self.notice.q.val().valid && self.cnp.val().valid);
        if self.limits.val().is_bottleneck {
            self.notice.d.next.qp = self.limits.val().qp;
        }
        self.urgent.next = self.cnp.val().valid || self.notice.q.val().valid;
        self.free.next = !self.urgent.val() && !self.load_waits.q.val() && !self.hold.val();
        self.feedback_taken.next = self.free.val();
        self.sweep.reset.next = self.clearer.clear.val().active;
        self.sweep.last.next = self.sizing.val().last_in_use;
        self.sweep.index_bits.next = self.sizing.val().last_qp;
        self.sweep.step.next = self.free.val() && !self.feedback.val().valid;
        self.load_waits.d.next = self.load.val().valid || (self.load_waits.q.val() && self.urgent.val());
        self.chosen.d.next.valid = self.urgent.val() || self.load_waits.q.val() || !self.hold.val();
        self.chosen.d.next.superseded = false;
        if self.cnp.val().valid {
            self.chosen.d.next.qp = self.cnp.val().qp;
            self.chosen.d.next.event = LawEvent::Cnp;
        } else if self.notice.q.val().valid {
            self.chosen.d.next.qp = self.notice.q.val().qp;
            self.chosen.d.next.event = LawEvent::Notice;
        } else if self.load_waits.q.val() {
            self.chosen.d.next.qp = self.load.val().qp;
            self.chosen.d.next.event = LawEvent::Load;
        } else if self.feedback.val().valid {
            self.chosen.d.next.qp = self.feedback.val().qp;
            self.chosen.d.next.event = self.feedback.val().event;
        } else {
            self.chosen.d.next.qp = self.sweep.index.val();
            self.chosen.d.next.event = LawEvent::Timer;
        }

        self.guard.reset.next = self.clearer.clear.val().active;
        self.guard.chosen.next = self.chosen.q.val();
        self.guard.chosen.next.qp = self.chosen.q.val().qp & self.sizing.val().last_qp;
        self.states.read.next = self.guard.admitted.val().valid && !self.guard.admitted.val().superseded;
        self.states.read_address.next = self.guard.admitted.val().qp;
        self.reading.d.next = self.guard.admitted.val();
        self.excuses.read.next = self.guard.admitted.val().valid;
        self.excuses.read_address.next = self.guard.admitted.val().qp;
        self.excuses.write.next = self.clearer.clear.val().active
            || self.limits.val().encc
            || (self.limits.val().valid && self.limits.val().event == LimitsEvent::Load);
        self.excuses.write_address.next = self.limits.val().qp;
        self.excuses.write_data.next = self.limits.val().excused && !self.clearer.clear.val().active;

        self.timers.reset.next = self.reset.val();
        self.timers.settings.next = self.settings.val();
        self.timers.settings_written.next = self.settings_written.val();
        self.timers.load.next = self.load.val();
        self.timers.now.next = self.now.val();
        self.timers.visiting.next = self.reading.q.val().valid && !self.reading.q.val().superseded;
        self.timers.event.next = self.reading.q.val().event;
        self.timers.stored.next = self.states.read_data.val();
        self.timers.excused.next = self.excuses.read_data.val();
        self.rates.clear.next = self.clearer.clear.val().active;
        self.rates.settings.next = self.settings.val();
        self.rates.verdict.next = self.timers.verdict.val();
        self.rates.timed.next = self.timers.timed.val();

        self.watching.d.next = self.reading.q.val().valid
            && !self.reading.q.val().superseded
            && self.reading.q.val().qp == bit_cast::<16, 14>(self.watch_qp.val());
        if self.watching.q.val() {
            self.watch.d.next.rate = self.timers.seen.val().rate;
            self.watch.d.next.alpha = self.timers.seen.val().alpha;
        }

        self.finished.next = self.guard.finished.val();
        self.stands.next = self.finished.val().valid
            && !self.finished.val().superseded
            && (self.rates.done.val().valid
                || (self.lacks_dcqcn.val() && self.finished.val().event != LawEvent::Timer));
        self.states.write.next = self.stands.val() || self.clearer.clear.val().active;
        self.states.write_address.next = self.finished.val().qp;
        self.states.write_data.next = self.rates.result.val();
        self.committed.d.next.valid =
            self.stands.val() || (self.finished.val().valid && self.finished.val().event != LawEvent::Timer);
        self.committed.d.next.qp = self.finished.val().qp;
        self.committed.d.next.event = self.finished.val().event;
        self.committed.d.next.superseded = self.finished.val().superseded;
        self.committed.d.next.update = false;
        if self.stands.val() {
            self.committed.d.next.dcqcn = self.rates.result.val().dcqcn && !self.rates.done.val().excused;
            self.committed.d.next.cut = self.rates.done.val().action == Action::Cut;
            self.committed.d.next.slow_restart = self.rates.done.val().slow_restart;
            self.committed.d.next.update = self.rates.result.val().rate != self.rates.done.val().rate_before
                || self.rates.done.val().action == Action::Cut
                || self.finished.val().event == LawEvent::Load;
            self.committed.d.next.rate = self.rates.result.val().rate;
            self.committed.d.next.target_rate = self.rates.result.val().target_rate;
            self.committed.d.next.alpha = self.rates.result.val().alpha;
        }
        if self.lacks_dcqcn.val() {
            self.committed.d.next.rate = bit_cast::<24, 20>(self.load.val().rate) << 4;
        }

        if self.clearer.clear.val().active {
            self.states.write_address.next = self.clearer.clear.val().address;
            self.excuses.write_address.next = self.clearer.clear.val().address;
            self.notice.d.next.valid = false;
            self.load_waits.d.next = false;
            self.chosen.d.next.valid = false;
            self.watch.d.next.rate = 0.into();
            self.watch.d.next.alpha = 0.into();
            self.committed.d.next.valid = false;
            self.committed.d.next.update = false;
        }
    }
}
