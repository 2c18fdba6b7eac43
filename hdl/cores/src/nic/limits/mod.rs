//! Each QP's limit: its rate under the law beside DCQCN. The twin of `weir_model::nic::encc`, and of `dart::allowed`.
//!
//! ```text
//! notice or count, directory's answer --> offers --+
//! load, pacer's rounds and resets -----------------+--> states --> commit --> pacer, reaction point
//! ```
//!
//! A count is taken as a notice that offers its share and is the first of its round.

mod offers;

pub(super) use offers::Body;

use super::directory::Answer;
use super::pacer::{Limit, Round};
use super::registers::EnccSettings;
use super::{Load, Sizing};
use crate::common::{Clearer, Table, choice, new_block, record};
use offers::Offers;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::encc::{EXCUSED_ROUNDS, MOST_QUIET};
use weir_model::nic::{Algorithm, Algorithms};

choice! {
    /// Why a QP's limit is looked at.
    pub enum LimitsEvent {
        /// A notice came.
        Notice,
        /// The QP has been granted a window.
        Round,
        /// The transport reset it.
        Restart,
        /// `qp_load` was written.
        Load,
        /// A count came.
        Count,
    }
}

record! {
    /// What became of a QP's limit in the cycle before.
    pub struct LimitsCommit {
        /// It took an event.
        valid: bool,
        /// For which QP. That means nothing for a peer that is not in the directory.
        qp: Bits<16>,
        /// Which event.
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
        /// The new rate, in 1/16 Mb/s. After all but a notice it is the new reference too.
        rate: Bits<24>,
    }

    /// As the model's, with the QP's algorithm and without the reference. `ceiling` is in Mb/s.
    struct State {
        encc: bool,
        dart: bool,
        ceiling: Bits<20>,
        rate: Bits<24>,
        quiet: Bits<4>,
        excused: Bits<2>,
    }

    struct Visit {
        valid: bool,
        /// It is valid, and has a QP.
        found: bool,
        qp: Bits<16>,
        event: LimitsEvent,
    }
}

new_block! {
    /// Applies one event in each cycle: a notice or a count, else a load, else the pacer's `round`. It changes a QP's
    /// state within a cycle, so any event may follow any other, and none is lost.
    ///
    /// A `commit` follows the directory's `answer` by eight cycles, and `body` comes six before that answer. `limit`
    /// comes with it. Notices and counts are never held up; rounds wait during `hold`.
    pub(super) struct Limits(qps: usize, algorithms: Algorithms) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub settings: Signal<In, EnccSettings>,
        pub dart_round_trip: Signal<In, Bits<14>>,
        pub sizing: Signal<In, Sizing>,
        pub body: Signal<In, Body>,
        pub answer: Signal<In, Answer>,
        pub load: Signal<In, Load>,
        pub round: Signal<In, Round>,
        pub round_taken: Signal<Out, bool>,
        pub hold: Signal<In, bool>,
        pub commit: Signal<Out, LimitsCommit>,
        pub limit: Signal<Out, Limit>,
        clearer: Clearer = Clearer::build(qps),
        offers: Offers = Offers::build(qps, algorithms.has(Algorithm::Encc)),
        states: Table<State> = Table::build(qps),
        load_waits: DFF<bool>,
        chosen: DFF<Visit>,
        reading: DFF<Visit>,
        applying: DFF<Visit>,
        committed: DFF<LimitsCommit>,
        round_trip: DFF<Bits<14>>,
        notice: Signal<Local, Answer>,
        from_ceiling: Signal<Local, bool>,
        state: Signal<Local, State>,
        updated: Signal<Local, State>,
        ceiling: Signal<Local, Bits<24>>,
        /// Each has room for a borrow. They are compared as they are, so that no choice comes before an adder.
        offer: Signal<Local, Bits<26>>,
        doubled: Signal<Local, Bits<26>>,
        excused_rounds: Constant<Bits<2>> = Constant::new(EXCUSED_ROUNDS.to_bits()),
        most_quiet: Constant<Bits<4>> = Constant::new(MOST_QUIET.to_bits()),
    }
}

impl Logic for Limits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, load_waits, chosen, reading, applying, committed, round_trip);
        clock!(self, clock, clearer, offers, states);
        self.clearer.reset.next = self.reset.val();
        self.commit.next = self.committed.q.val();
        self.limit.next.valid = self.committed.q.val().update;
        self.limit.next.qp = self.committed.q.val().qp;
        self.limit.next.rate = self.committed.q.val().rate;
        self.limit.next.round_trip = self.round_trip.q.val();
        self.limit.next.lifts_dcqcn = self.committed.q.val().is_bottleneck;

        self.offers.encc_pull_shift.next = self.settings.val().encc_pull_shift;
        self.offers.law.next = self.committed.q.val();
        self.offers.body.next = self.body.val();
        self.offers.answer.next = self.answer.val();

        self.notice.next = self.offers.announced.val();
        self.round_taken.next = !self.notice.val().valid && !self.load_waits.q.val() && !self.hold.val();
        self.load_waits.d.next = self.load.val().valid || (self.load_waits.q.val() && self.notice.val().valid);
        self.chosen.d.next.valid =
            self.notice.val().valid || self.load_waits.q.val() || (self.round.val().valid && !self.hold.val());
        self.chosen.d.next.found = self.load_waits.q.val() || (self.round.val().valid && !self.hold.val());
        if self.notice.val().valid {
            self.chosen.d.next.found = self.notice.val().found;
            self.chosen.d.next.qp = self.notice.val().qp;
            self.chosen.d.next.event = LimitsEvent::Notice;
            if self.offers.announces_count.val() {
                self.chosen.d.next.event = LimitsEvent::Count;
            }
        } else if self.load_waits.q.val() {
            self.chosen.d.next.qp = self.load.val().qp & self.sizing.val().last_qp;
            self.chosen.d.next.event = LimitsEvent::Load;
        } else if self.round.val().valid {
            self.chosen.d.next.qp = self.round.val().qp;
            self.chosen.d.next.event = self.round.val().event;
        }
        self.states.clear.next = self.clearer.clear.val();
        self.states.read.next = self.chosen.q.val().valid;
        self.states.address.next = self.chosen.q.val().qp;
        self.reading.d.next = self.chosen.q.val();
        self.applying.d.next = self.reading.q.val();

        self.state.next = self.states.current.val();
        self.updated.next = self.state.val();
        self.ceiling.next = bit_cast::<24, 20>(self.state.val().ceiling) << 4;
        self.from_ceiling.next = self.state.val().quiet.any() || self.state.val().dart;
        self.offer.next = bit_cast::<26, 25>(self.offers.offer.val().rate);
        self.doubled.next = bit_cast::<26, 24>(self.state.val().rate) << 1;

        self.committed.d.next.valid = self.applying.q.val().valid;
        self.committed.d.next.encc = false;
        self.committed.d.next.update = false;
        self.committed.d.next.is_bottleneck = false;
        self.committed.d.next.excused = false;
        if self.applying.q.val().valid {
            self.committed.d.next.qp = self.applying.q.val().qp;
            self.committed.d.next.event = self.applying.q.val().event;
        }
        if self.applying.q.val().found && (self.state.val().dart || self.applying.q.val().event != LimitsEvent::Count) {
            if self.applying.q.val().event == LimitsEvent::Load {
                self.updated.next.encc = self.load.val().encc;
                self.updated.next.dart = self.load.val().dart;
                self.updated.next.ceiling = self.load.val().rate;
            }
            self.committed.d.next.update = self.updated.val().encc
                || (self.updated.val().dart
                    && (self.applying.q.val().event == LimitsEvent::Load
                        || self.applying.q.val().event == LimitsEvent::Count));
            if self.applying.q.val().event == LimitsEvent::Notice || self.applying.q.val().event == LimitsEvent::Count {
                if self.from_ceiling.val() {
                    self.updated.next.rate = self.ceiling.val();
                }
                if (self.offer.val() - bit_cast::<26, 24>(self.state.val().rate)).get_bit(25)
                    || (self.from_ceiling.val()
                        && (self.offer.val() - bit_cast::<26, 24>(self.ceiling.val())).get_bit(25))
                {
                    self.updated.next.rate = bit_cast::<24, 26>(self.offer.val());
                }
                self.updated.next.quiet = 0.into();
                if self.offers.offer.val().is_bottleneck {
                    self.updated.next.excused = self.excused_rounds.val();
                    self.committed.d.next.is_bottleneck = self.state.val().encc;
                }
            } else if self.applying.q.val().event == LimitsEvent::Round {
                self.committed.d.next.update = false;
                if self.state.val().quiet >= self.settings.val().encc_quiet_rounds {
                    self.updated.next.rate = self.ceiling.val();
                    if (self.doubled.val() - bit_cast::<26, 24>(self.ceiling.val())).get_bit(25) {
                        self.updated.next.rate = bit_cast::<24, 26>(self.doubled.val());
                    }
                    self.committed.d.next.update = self.state.val().encc && self.state.val().rate != self.ceiling.val();
                }
                if self.state.val().quiet != self.most_quiet.val() {
                    self.updated.next.quiet = self.state.val().quiet + 1;
                }
                if self.state.val().excused.any() {
                    self.updated.next.excused = self.state.val().excused - 1;
                }
            } else {
                self.updated.next.rate = bit_cast::<24, 20>(self.updated.val().ceiling) << 4;
                self.updated.next.quiet = self.most_quiet.val();
                self.updated.next.excused = 0.into();
            }
            self.committed.d.next.encc = self.updated.val().encc;
            self.committed.d.next.excused = self.updated.val().encc && self.updated.val().excused.any();
            self.committed.d.next.rate = self.updated.val().rate;
        }
        self.round_trip.d.next = self.settings.val().encc_round_trip;
        if self.updated.val().dart {
            self.round_trip.d.next = self.dart_round_trip.val();
        }
        self.states.write.next = self.applying.q.val().valid;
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
