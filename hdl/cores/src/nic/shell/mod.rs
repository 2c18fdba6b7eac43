//! The shell around the laws of `weir-law`: each QP's limit, which is its rate and its window beside DCQCN's rate.
//!
//! ```text
//!                                      +--> hazard unit --> merger --+
//!                                      |                             v
//! frames, loads, pacer --> intake -----+---------------------------> laws --> pacer, reaction point
//!                            ^                                      ^    |
//!                            |                                      | states
//!                            +---------------- timers <------------------+
//! ```

mod hazard_unit;
mod intake;
mod merger;
mod parameters;
mod timers;

pub use hazard_unit::merging_delay;
pub(super) use parameters::ParameterFile;

use super::directory::Answer;
use super::{Excuse, ForQp, Happening, Limit, Load, ShellEvent, Sizing};
use crate::common::prelude::*;
use crate::common::{Clearer, Delay, NoticeBody, Optional, Ram, new_block, record, several};
use hazard_unit::HazardUnit;
use intake::Intake;
use merger::Merger;
use timers::Timers;
use weir_law::hardware::{Events, LANE_BITS, LawPipeline, PACE_LEAD, Paced, STATE_STAGE, Shape};
use weir_law::{Algorithms, AnyLaw, Kind, laws};

record! {
    /// The event that the shell took three cycles before.
    pub struct EventCommit {
        /// There was one.
        valid: bool,
        /// For which QP. That means nothing for a peer that is not in the directory.
        qp: Qp,
        /// The event, from 0: load, reset, timer, round, ACK, CNP, loss, count, notice.
        event: ShellEvent,
        /// There is such a QP, and its law hears the event.
        is_heard: bool,
    }

    /// What a law made of a QP's events. The pacer took that in the cycle before.
    pub struct LimitsCommit {
        /// It had events.
        valid: bool,
        /// For which QP.
        qp: Qp,
        /// They hold a load.
        loads: bool,
        /// The pacer is told.
        update: bool,
        /// DCQCN starts afresh.
        restarts_dcqcn: bool,
        /// DCQCN is not to hear of the QP's CNPs and losses.
        excused: bool,
        /// With `update`: the new rate, in 1/16 Mb/s.
        rate: Rate,
        /// And the new window, or 0 for none.
        window: Window,
    }

    /// What goes along with a QP's events.
    struct Job {
        valid: bool,
        qp: Qp,
        /// 0 for none.
        law: LawNumber,
        loads: bool,
        update: bool,
        restarts_dcqcn: bool,
    }
}

/// A bit for the number of each law that hears an event, in the order of [`ShellEvent`].
fn hearers(algorithms: &Algorithms) -> Vec<Constant<Laws>> {
    let of_kinds = Kind::ALL[1..].iter().map(|&kind| algorithms.mask_of(|law| law.hears(kind)));
    let masks = [u16::MAX, algorithms.mask_of(AnyLaw::restarts_at_reset)].into_iter().chain(of_kinds);
    masks.map(|mask| Constant::new(mask.to_bits())).collect()
}

new_block! {
    /// Takes an event in every second cycle, whatever its QP, and loses none.
    ///
    /// An event goes through the laws at once, unless its QP's last is still among them. It then waits for a fixed time,
    /// in which later events of that QP are merged into it. Waiting events take the cycles between those of new ones.
    ///
    /// `paced` follows the directory's `answer` by two or three cycles more than the laws take, and `limit` comes four
    /// cycles before it. Frames are never held up; the pacer's events and timers wait during `hold`.
    ///
    /// When a law restarts DCQCN, that rate ceases to hold as the limit takes effect, and the restart follows. A cut that
    /// was under way can hold in between, for about 25 cycles.
    pub(super) struct Shell(qps: usize, algorithms: &Algorithms, laws: &[AnyLaw], shape: Shape) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The laws' registers.
        pub parameters: Vec<Signal<In, Register>> = several(laws.iter().map(|law| law.registers().len()).sum()),
        /// How many QPs there are, and are in use.
        pub sizing: Signal<In, Sizing>,
        /// The time.
        pub now: Signal<In, Tick>,
        /// What a notice or a count says.
        pub body: Signal<In, NoticeBody>,
        /// That is a count, and not a notice.
        pub is_count: Signal<In, bool>,
        /// The QP that it is for, six cycles later.
        pub answer: Signal<In, Answer>,
        /// A CNP has come for this QP.
        pub cnp: Signal<In, ForQp>,
        /// The QP that software is loading, and its settings, which stand still until its commit.
        pub load: Signal<In, Load>,
        /// What the pacer has seen of a QP.
        pub happening: Signal<In, Happening>,
        /// That is taken.
        pub happening_taken: Signal<Out, bool>,
        /// The pacer's events and timers wait.
        pub hold: Signal<In, bool>,
        /// The event that was taken.
        pub commit_event: Signal<Out, EventCommit>,
        /// What a law made of events.
        pub commit: Signal<Out, LimitsCommit>,
        /// A QP is about to get a new limit.
        pub limit: Signal<Out, Limit>,
        /// That limit.
        pub paced: Signal<Out, Paced>,
        /// What the commit means for DCQCN.
        pub excuse: Signal<Out, Excuse>,
        clearer: Clearer = Clearer::build(qps),
        intake: Intake = Intake::build(algorithms.hear(Kind::Cnp)),
        hazard_unit: HazardUnit = HazardUnit::build(shape.latencies.state),
        merger: Merger,
        laws: LawPipeline = LawPipeline::new(laws),
        /// Each QP's law. A load gives the QP all the state that this reads, so that is not cleared.
        numbers: Ram<LawNumber, QP_BITS> = Ram::new(qps),
        states: Vec<Ram<Bits<LANE_BITS>, QP_BITS>> =
            (0..shape.state_bits.div_ceil(LANE_BITS)).map(|_| Ram::without_collisions(qps)).collect(),
        stored: Vec<DFF<Bits<LANE_BITS>>> = several(shape.state_bits.div_ceil(LANE_BITS)),
        timers: Optional<Timers> = Optional::new(algorithms.hear(Kind::Timer), Timers::build(qps)),
        tick: DFF<Tick>,
        /// The event that was taken one, two and three cycles before. It `is_heard` so far if its QP was found.
        looking: DFF<EventCommit>,
        judging: DFF<EventCommit>,
        taken: DFF<EventCommit>,
        events: DFF<Events>,
        /// The laws' first three stages.
        issued: DFF<Job>,
        reading: DFF<Job>,
        applying: DFF<Job>,
        to_state: Delay<Job> = Delay::build(shape.latencies.state - STATE_STAGE),
        to_verdict: Delay<Job> = Delay::build(shape.latencies.pace - PACE_LEAD - shape.latencies.state),
        to_pace: Delay<Job> = Delay::build(PACE_LEAD),
        committed: DFF<LimitsCommit>,
        hearers: Vec<Constant<Laws>> = hearers(algorithms),
        kind: Signal<Local, Bits<4>>,
        is_heard: Signal<Local, bool>,
        judged: Signal<Local, Job>,
    }
}

impl Shell {
    /// That of a core with these algorithms. Without a law it is for its ports alone, and any law serves.
    pub(super) fn of(qps: usize, algorithms: &Algorithms) -> Self {
        let stand_in =
            laws::built_in().iter().copied().filter(|law| law.registers().is_empty() && !algorithms.has_laws());
        let laws: Vec<_> = algorithms.laws().chain(stand_in).collect();
        Self::build(qps, algorithms, &laws, Shape::of(&laws))
    }
}

#[kernel]
impl Logic for Shell {
    fn update(&mut self) {
        dff_setup!(self, clock, tick, looking, judging, taken, events, issued, reading, applying, committed);
        clock!(self, clock, clearer, intake, hazard_unit, merger, laws, numbers, timers, to_state, to_verdict, to_pace);
        let clear = self.clearer.clear.val();
        let load = self.load.val();
        let chosen = self.intake.chosen.val();
        let is_even = self.intake.is_even.val();
        let due = self.hazard_unit.due.val();
        let judging = self.judging.q.val();
        let issued = self.issued.q.val();
        let reading = self.reading.q.val();
        let applying = self.applying.q.val();
        let finished = self.to_state.late.val();
        let verdict = self.laws.verdict.val();
        let paced = self.laws.paced.val();
        let last = self.to_pace.late.val();
        let committed = self.committed.q.val();

        self.clearer.reset.next = self.reset.val();
        self.tick.d.next = self.now.val();
        self.intake.reset.next = clear.active;
        self.intake.last_qp.next = self.sizing.val().last_qp;
        self.intake.body.next = self.body.val();
        self.intake.is_count.next = self.is_count.val();
        self.intake.answer.next = self.answer.val();
        self.intake.cnp.next = self.cnp.val();
        self.intake.load.next.valid = load.valid;
        self.intake.load.next.qp = load.qp;
        self.intake.happening.next = self.happening.val();
        self.intake.timer.next = self.timers.due.val();
        self.intake.hold.next = self.hold.val();
        self.happening_taken.next = self.intake.happening_taken.val();

        // Find the QP's law, and whether that hears the event.
        self.numbers.read.next = chosen.valid;
        self.numbers.read_address.next = chosen.qp;
        self.numbers.write.next = chosen.valid && chosen.event == ShellEvent::Load;
        self.numbers.write_address.next = chosen.qp;
        self.numbers.write_data.next = load.setup.algorithm.law;
        self.looking.d.next = chosen;
        self.judging.d.next = self.looking.q.val();
        self.kind.next = judging.event.into();
        self.is_heard.next =
            judging.is_heard && self.hearers[self.kind.val().index()].val().get_bit(reading.law.index());
        self.taken.d.next = judging;
        self.taken.d.next.is_heard = self.is_heard.val();
        self.commit_event.next = self.taken.q.val();

        self.hazard_unit.reset.next = clear.active;
        self.hazard_unit.is_even.next = is_even;
        self.hazard_unit.qp.next = chosen.qp;
        self.hazard_unit.is_heard.next = self.is_heard.val();
        self.merger.is_even.next = is_even;
        self.merger.events.next = self.intake.events.val();
        self.merger.law.next = reading.law;
        self.merger.slot.next = self.hazard_unit.slot.val();
        self.merger.merges.next = self.hazard_unit.merges.val();
        self.merger.waits.next = self.is_heard.val() && self.hazard_unit.meets.val();

        // A new event starts before it is known to be free to, and is dropped two stages on if it is not.
        self.issued.d.next.valid = chosen.is_heard || due.valid;
        if chosen.is_heard {
            self.issued.d.next.qp = chosen.qp;
            self.events.d.next = self.intake.events.val();
        } else if due.valid {
            self.issued.d.next.qp = due.qp;
            self.issued.d.next.law = self.merger.waiting_law.val();
            self.events.d.next = self.merger.waiting.val();
        }
        self.reading.d.next = issued;
        self.reading.d.next.loads = self.events.q.val().flags.loads;
        if self.looking.q.val().is_heard {
            self.reading.d.next.law = self.numbers.read_data.val();
            if self.events.q.val().flags.loads {
                self.reading.d.next.law = load.setup.algorithm.law;
            }
        }
        self.applying.d.next = reading;
        self.applying.d.next.valid =
            reading.valid && (!is_even || (self.is_heard.val() && !self.hazard_unit.meets.val()));

        self.laws.valid.next = issued.valid;
        self.laws.now.next = self.tick.q.val();
        self.laws.events.next = self.events.q.val();
        self.laws.law.next = applying.law;
        self.laws.loaded.next.line_rate = load.setup.rate;
        self.laws.loaded.next.round_trip = load.setup.round_trip;
        self.laws.loaded.next.mtu = load.setup.mtu;
        self.laws.loaded.next.window = load.setup.window;
        for i in 0..self.parameters.len() {
            self.laws.parameters[i].next = self.parameters[i].val();
        }
        for i in 0..self.states.len() {
            self.states[i].clock.next = self.clock.val();
            self.states[i].read.next = issued.valid;
            self.states[i].read_address.next = issued.qp;
            self.stored[i].clock.next = self.clock.val();
            self.stored[i].d.next = self.states[i].read_data.val();
            self.laws.state[i].next = self.stored[i].q.val();
            self.states[i].write.next = finished.valid;
            self.states[i].write_address.next = finished.qp;
            self.states[i].write_data.next = self.laws.next_state[i].val();
        }
        self.timers.clear.next = clear;
        self.timers.sizing.next = self.sizing.val();
        self.timers.now.next = self.tick.q.val();
        self.timers.set.next.valid = finished.valid;
        self.timers.set.next.qp = finished.qp;
        self.timers.alarm.next = self.laws.alarm.val();
        self.timers.alarm.next.is_armed = self.laws.alarm.val().is_armed && finished.law.any();
        self.timers.taken.next = self.intake.timer_taken.val();

        self.to_state.reset.next = clear.active;
        self.to_state.early.next = applying;
        self.to_verdict.reset.next = clear.active;
        self.to_verdict.early.next = finished;
        self.judged.next = self.to_verdict.late.val();
        self.judged.next.update = self.judged.val().valid && self.judged.val().law.any() && verdict.update;
        self.judged.next.restarts_dcqcn = self.judged.val().update && verdict.restarts_dcqcn;
        self.limit.next.valid = self.judged.val().update;
        self.limit.next.qp = self.judged.val().qp;
        self.limit.next.lifts_dcqcn = self.judged.val().restarts_dcqcn;
        self.to_pace.reset.next = clear.active;
        self.to_pace.early.next = self.judged.val();
        self.paced.next = paced;

        self.committed.d.next.valid = last.valid;
        self.committed.d.next.qp = last.qp;
        self.committed.d.next.loads = last.valid && last.loads;
        self.committed.d.next.update = last.update;
        self.committed.d.next.restarts_dcqcn = last.restarts_dcqcn;
        self.committed.d.next.excused = last.valid && last.law.any() && paced.is_excused;
        if last.update {
            self.committed.d.next.rate = paced.rate;
            self.committed.d.next.window = paced.window;
        }
        self.commit.next = committed;
        self.excuse.next.valid = committed.valid;
        self.excuse.next.qp = committed.qp;
        self.excuse.next.excused = committed.excused;
        self.excuse.next.restarts = committed.restarts_dcqcn;

        if clear.active {
            self.numbers.write.next = true;
            self.numbers.write_address.next = clear.address;
            self.numbers.write_data.next = 0.into();
            self.looking.d.next.valid = false;
            self.looking.d.next.is_heard = false;
            self.judging.d.next.valid = false;
            self.judging.d.next.is_heard = false;
            self.taken.d.next.valid = false;
            self.taken.d.next.is_heard = false;
            self.committed.d.next.valid = false;
            self.committed.d.next.loads = false;
        }
    }
}
