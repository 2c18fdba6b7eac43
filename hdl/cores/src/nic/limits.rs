//! Each QP's limit: its rate under the law that runs beside DCQCN.
//!
//! ```text
//! notice or count, directory's answer --+              +-- ENCC's law --+
//! load, pacer's rounds and resets ------+--> states ---+-- Dart's law --+--> commit --> pacer, reaction point
//! ```

use super::dart::{DartLaw, DartSettings};
use super::directory::Answer;
use super::encc::{EnccLaw, EnccSettings, Rounds};
use super::{Excuse, Limit, LimitsEvent, Load, Progress, Receipt, Round, Sizing};
use crate::common::prelude::*;
use crate::common::{Clearer, Delay, NoticeBody, Optional, Table, new_block, record};
use weir_model::nic::{Algorithm, Algorithms};

const LONG_HAUL: u64 = weir_model::nic::encc::LONG_HAUL_SHIFT as u64;

record! {
    /// What became of a QP's limit in the cycle before.
    pub struct LimitsCommit {
        /// It took an event.
        valid: bool,
        /// For which QP. That means nothing for a peer that is not in the directory.
        qp: Qp,
        /// The event, from 0: notice, round, restart, load, count.
        event: LimitsEvent,
        /// There is such a QP, it is under ENCC, and the event is no count.
        encc: bool,
        /// The pacer is told: under ENCC after every such event but a round that leaves the rate alone, and under Dart
        /// after a count or a load. Without one of these two flags the rest mean nothing.
        update: bool,
        /// The notice is a bottleneck's, and restarts DCQCN.
        is_bottleneck: bool,
        /// DCQCN is not to hear of the QP's CNPs and losses.
        excused: bool,
        /// The new rate, in 1/16 Mb/s.
        rate: Rate,
    }

    struct State {
        encc: bool,
        dart: bool,
        ceiling: Ceiling,
        round_trip: RoundTrip,
        rate: Rate,
        rounds: Rounds,
    }

    struct Request {
        valid: bool,
        /// It is valid, and has a QP.
        found: bool,
        qp: Qp,
        event: LimitsEvent,
        progress: Progress,
    }
}

new_block! {
    /// Applies one event in each cycle: a notice or a count, else a load, else the pacer's `round`. It changes a QP's
    /// state within a cycle, so any event may follow any other, and none is lost.
    ///
    /// A `commit` follows the directory's `answer` by eight cycles, and `body` comes six before that answer. `limit`
    /// comes with it. Notices and counts are never held up; rounds wait during `hold`.
    ///
    /// A notice's offer is worked out in a pipeline that only reads. So if its QP's round ends, or the QP is reset or
    /// loaded, up to 8 cycles before the notice commits, the notice scales the reference rate from before that event.
    ///
    /// After a bottleneck's notice, DCQCN's rate ceases to hold as the notice takes effect, and DCQCN's restart
    /// follows. A cut that was under way can hold in between, for about 20 cycles.
    pub(super) struct Limits(qps: usize, algorithms: Algorithms) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// ENCC's settings.
        pub encc: Signal<In, EnccSettings>,
        /// Dart's settings.
        pub dart: Signal<In, DartSettings>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// What a notice or a count says.
        pub body: Signal<In, NoticeBody>,
        /// That is a count, and not a notice.
        pub is_count: Signal<In, bool>,
        /// The QP that it is for.
        pub answer: Signal<In, Answer>,
        /// The QP that software is loading, and its settings.
        pub load: Signal<In, Load>,
        /// A round's end or a reset, for the QP's limit.
        pub round: Signal<In, Round>,
        /// That round is taken.
        pub round_taken: Signal<Out, bool>,
        /// The QP in `load` is long-haul under ENCC. This follows its settings by a cycle.
        pub is_long_haul: Signal<Out, bool>,
        /// A round has more packets than this.
        pub spacing: Signal<Out, Spacing>,
        /// Rounds wait.
        pub hold: Signal<In, bool>,
        /// What became of a QP's limit.
        pub commit: Signal<Out, LimitsCommit>,
        /// The QP's new limit, for the pacer.
        pub limit: Signal<Out, Limit>,
        /// What the commit means for DCQCN.
        pub excuse: Signal<Out, Excuse>,
        /// The commit is a notice's.
        pub notice: Signal<Out, Receipt>,
        /// The commit is a count's.
        pub count: Signal<Out, Receipt>,
        clearer: Clearer = Clearer::build(qps),
        encc_law: Optional<EnccLaw> = Optional::new(algorithms.has(Algorithm::Encc), EnccLaw::build(qps)),
        dart_law: Optional<DartLaw> = Optional::new(algorithms.has(Algorithm::Dart), DartLaw::build()),
        /// A frame waits in these until it would meet its law's offer.
        answers: Delay<Answer> = Delay::build(4),
        counts: Delay<bool> = Delay::build(10),
        states: Table<State> = Table::build(qps),
        load_waits: DFF<bool>,
        chosen: DFF<Request>,
        reading: DFF<Request>,
        applying: DFF<Request>,
        committed: DFF<LimitsCommit>,
        round_trip: DFF<RoundTrip>,
        long_haul: DFF<bool>,
        updated: Signal<Local, State>,
        ceiling: Signal<Local, Rate>,
    }
}

#[kernel]
impl Logic for Limits {
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, applying, committed, round_trip, long_haul);
        clock!(self, clock, clearer, encc_law, dart_law, answers, counts, states);
        let answer_due = self.answers.late.val();
        let state = self.states.current.val();
        let committed = self.committed.q.val();
        let load_waits = self.load_waits.q.val();
        let load = self.load.val();
        let round = self.round.val();
        let applying = self.applying.q.val();

        self.clearer.reset.next = self.reset.val();
        self.commit.next = committed;
        self.limit.next.valid = committed.update;
        self.limit.next.qp = committed.qp;
        self.limit.next.rate = committed.rate;
        self.limit.next.round_trip = self.round_trip.q.val();
        self.limit.next.lifts_dcqcn = committed.is_bottleneck;

        self.is_long_haul.next = self.long_haul.q.val();
        self.spacing.next = self.encc.val().encc_spacing;
        self.long_haul.d.next = load.setup.round_trip >> LONG_HAUL >= self.encc.val().encc_round_trip;

        self.excuse.next.valid = committed.encc || (committed.valid && committed.event == LimitsEvent::Load);
        self.excuse.next.qp = committed.qp;
        self.excuse.next.excused = committed.excused;
        self.excuse.next.restarts = committed.is_bottleneck;
        self.notice.next.valid = committed.valid && committed.event == LimitsEvent::Notice;
        self.notice.next.obeyed = committed.encc;
        self.count.next.valid = committed.valid && committed.event == LimitsEvent::Count;
        self.count.next.obeyed = committed.update;

        // Choose.
        self.answers.reset.next = false;
        self.answers.early.next = self.answer.val();
        self.counts.reset.next = false;
        self.counts.early.next = self.is_count.val();
        self.round_taken.next = !answer_due.valid && !load_waits && !self.hold.val();
        self.load_waits.d.next = load.valid || (load_waits && answer_due.valid);
        self.chosen.d.next.valid = answer_due.valid || load_waits || (round.valid && !self.hold.val());
        self.chosen.d.next.found = load_waits || (round.valid && !self.hold.val());
        if answer_due.valid {
            self.chosen.d.next.found = answer_due.found;
            self.chosen.d.next.qp = answer_due.qp;
            self.chosen.d.next.event = LimitsEvent::Notice;
            if self.counts.late.val() {
                self.chosen.d.next.event = LimitsEvent::Count;
            }
        } else if load_waits {
            self.chosen.d.next.qp = load.qp & self.sizing.val().last_qp;
            self.chosen.d.next.event = LimitsEvent::Load;
        } else if round.valid {
            self.chosen.d.next.qp = round.qp;
            self.chosen.d.next.event = round.event;
        }
        self.chosen.d.next.progress = round.progress;
        self.states.clear.next = self.clearer.clear.val();
        self.states.read.next = self.chosen.q.val().valid;
        self.states.address.next = self.chosen.q.val().qp;
        self.reading.d.next = self.chosen.q.val();
        self.applying.d.next = self.reading.q.val();

        // Ask the laws.
        self.ceiling.next = placed_at::<RATE_BITS>(state.ceiling, RATE_FRACTION);
        self.encc_law.settings.next = self.encc.val();
        self.encc_law.body.next = self.body.val();
        self.encc_law.lookup.next.valid = self.answer.val().valid;
        self.encc_law.lookup.next.qp = self.answer.val().qp;
        self.encc_law.event.next = applying.event;
        self.encc_law.progress.next = applying.progress;
        self.encc_law.ceiling.next = self.ceiling.val();
        self.encc_law.rate.next = state.rate;
        self.encc_law.rounds.next = state.rounds;
        // Every QP with a limit has a reference, as it may come under ENCC while a notice is on its way.
        self.encc_law.committed.next.valid =
            committed.encc || (committed.update && committed.event == LimitsEvent::Load);
        self.encc_law.committed.next.qp = committed.qp;
        self.encc_law.committed_rate.next = committed.rate;
        self.dart_law.share.next = self.body.val().share;
        self.dart_law.ceiling.next = self.ceiling.val();

        // Apply.
        self.updated.next = state;
        self.committed.d.next.valid = applying.valid;
        self.committed.d.next.encc = false;
        self.committed.d.next.update = false;
        self.committed.d.next.is_bottleneck = false;
        self.committed.d.next.excused = false;
        if applying.valid {
            self.committed.d.next.qp = applying.qp;
            self.committed.d.next.event = applying.event;
        }
        if applying.found && (state.dart || applying.event != LimitsEvent::Count) {
            if state.encc || applying.event == LimitsEvent::Load {
                self.updated.next.rounds = self.encc_law.new_rounds.val();
            }
            if applying.event == LimitsEvent::Notice {
                self.updated.next.rate = self.encc_law.new_rate.val();
                self.committed.d.next.update = state.encc;
                self.committed.d.next.is_bottleneck = state.encc && self.encc_law.is_bottleneck.val();
            } else if applying.event == LimitsEvent::Round {
                self.updated.next.rate = self.encc_law.new_rate.val();
                self.committed.d.next.update = state.encc && self.encc_law.rises.val();
            } else if applying.event == LimitsEvent::Count {
                self.updated.next.rate = self.dart_law.rate.val();
                self.committed.d.next.update = true;
            } else if applying.event == LimitsEvent::Load {
                self.updated.next.encc = load.setup.algorithm.encc;
                self.updated.next.dart = load.setup.algorithm.dart;
                self.updated.next.ceiling = load.setup.rate;
                self.updated.next.round_trip = load.setup.round_trip;
                self.updated.next.rate = placed_at::<RATE_BITS>(load.setup.rate, RATE_FRACTION);
                self.committed.d.next.update = self.updated.val().encc || self.updated.val().dart;
            } else {
                self.updated.next.rate = self.ceiling.val();
                self.committed.d.next.update = state.encc;
            }
            self.committed.d.next.encc = self.updated.val().encc;
            self.committed.d.next.excused = self.updated.val().encc && self.updated.val().rounds.excused.any();
            self.committed.d.next.rate = self.updated.val().rate;
        }
        self.round_trip.d.next = self.updated.val().round_trip;
        if !self.updated.val().round_trip.any() {
            self.round_trip.d.next = self.encc.val().encc_round_trip;
            if self.updated.val().dart {
                self.round_trip.d.next = self.dart.val().dart_round_trip;
            }
        }
        self.states.write.next = applying.valid;
        self.states.updated.next = self.updated.val();

        if self.clearer.clear.val().active {
            self.load_waits.d.next = false;
            self.chosen.d.next.valid = false;
            self.chosen.d.next.found = false;
            self.reading.d.next.valid = false;
            self.reading.d.next.found = false;
            self.applying.d.next.valid = false;
            self.applying.d.next.found = false;
            self.committed.d.next.valid = false;
        }
    }
}
