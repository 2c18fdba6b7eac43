//! Each QP's limit: the rate and the window that its law gives it. No law has a check of its own.
//!
//! From the order in which the shell takes events, this works out which wait and which merge, and runs the law on
//! integers. Each result must commit in its exact cycle.

mod sender;

use super::feedback::Feedback;
use super::merged::{Input, Merged};
use super::owed::Loads;
use super::{Cycle, Of, PATIENCE};
use crate::Error;
use crate::nic::ports::{EventCommit, LimitsCommit};
use sender::{Sender, Verdict};
use std::collections::{BTreeMap, VecDeque};
use weir_bench::Bench;
use weir_cores::nic::{ShellEvent, merging_delay};
use weir_law::hardware::{Latencies, Shape};
use weir_law::{Algorithms, AnyLaw, Kind};
use weir_model::nic::{PacedRate, PacerSettings, QpSettings, Tick};

/// From a frame's commit to that of its event, which may take one more.
const FRAME_LATENCY: u64 = 6;
/// From the cycle in which an event is chosen to its commit.
const EVENT_AGE: u64 = 3;
/// From that cycle to the commit of its result, besides the law's stages.
const SHELL_LATENCY: u64 = 2;

/// What the pacer must be told.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub qp: u16,
    pub rate: PacedRate,
    pub window: u32,
    pub lifts_dcqcn: bool,
    /// The cycle of the last beat of the notice or the count that caused it.
    pub noticed_at: Option<u64>,
}

/// What a commit means to the other blocks.
pub(super) struct Effects {
    pub qp: u16,
    pub limit: Option<Limit>,
    /// The QP is excused from now on.
    pub is_excused: bool,
    pub load: Option<QpSettings>,
}

/// A notice, a count or a CNP on its way.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub input: Input,
    pub qp: Option<u16>,
    /// Of a notice or a count.
    pub last_beat: Option<u64>,
}

#[derive(Default)]
struct Qp {
    /// As of the last load that the shell has taken.
    law: Option<AnyLaw>,
    /// As of the last that has committed.
    sender: Option<Sender>,
    /// The cycle in which its last events enter the law, and since when they have waited for that.
    issue: Option<(u64, Option<u64>)>,
    /// The count of free cycles at which its timer was first seen to be overdue.
    overdue_since: Option<u64>,
}

pub(super) struct ShellCheck {
    taken: EventCommit,
    commit: LimitsCommit,
    /// The registers of an in-line core, whose windows count bytes on the wire.
    inline: Option<PacerSettings>,
    latencies: Latencies,
    has_timers: bool,
    qps: Vec<Qp>,
    frames: VecDeque<(u64, Frame)>,
    loads: Loads,
    /// By the cycle in which they enter the law.
    issues: BTreeMap<u64, (u16, Merged)>,
    /// The cycles that timers had to themselves, and the last in which an event was taken.
    free_cycles: u64,
    last_taken: u64,
}

impl ShellCheck {
    pub(super) fn new(bench: &Bench, inline: Option<PacerSettings>) -> Result<Self, Error> {
        Ok(Self {
            taken: EventCommit::new(bench, "commit_event")?,
            commit: LimitsCommit::new(bench, "commit_limits")?,
            inline,
            latencies: Latencies::default(),
            has_timers: false,
            qps: Vec::new(),
            frames: VecDeque::new(),
            loads: Loads::default(),
            issues: BTreeMap::new(),
            free_cycles: 0,
            last_taken: 0,
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize, algorithms: &Algorithms) {
        self.qps.resize_with(qps, Qp::default);
        self.has_timers = algorithms.hear(Kind::Timer);
        if algorithms.has_laws() {
            self.latencies = Shape::of(&algorithms.laws().collect::<Vec<_>>()).latencies;
        }
    }

    pub(super) fn will_load(&mut self, qp: QpSettings) {
        self.loads.push(qp);
    }

    pub(super) fn came(&mut self, now: u64, frame: Frame) {
        self.frames.push_back((now + FRAME_LATENCY, frame));
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.issues.is_empty()
    }

    pub(super) fn next_timer(&self, in_use: usize) -> Option<Tick> {
        self.qps.iter().take(if self.has_timers { in_use } else { 0 }).filter_map(|qp| qp.sender.as_ref()?.timer).min()
    }

    /// `pacer_is_busy` with new rates, for which its events and the timers may have to wait.
    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        pacer_is_busy: bool,
        apply: impl FnOnce(Effects),
    ) -> Result<(), Error> {
        if let Some(event) = cycle.event(self.taken.valid, self.taken.event)? {
            self.take(cycle, feedback, event)?;
        } else if let Some((_, frame)) = self.frames.front().filter(|(due, _)| *due < cycle.now) {
            return Err(cycle.checker.mismatch("the shell", format_args!("{:?}", frame.input), "nothing"));
        } else if !pacer_is_busy {
            self.free_cycles += u64::from(cycle.now > self.last_taken + 1);
            feedback.happenings_wait(cycle)?;
        }
        if self.has_timers && cycle.now.is_multiple_of(PATIENCE) {
            self.audit(cycle)?;
        }
        let latency = self.latencies.pace as u64 + SHELL_LATENCY;
        match self
            .issues
            .first_entry()
            .filter(|first| first.key() + latency == cycle.now)
            .map(|first| first.remove_entry())
        {
            Some((issued, (index, events))) => self.commit(cycle, issued, index, &events).map(apply),
            None if cycle.bench.get_bit(self.commit.valid) => Err(cycle.checker.mismatch("a law", "no result", "one")),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn take(&mut self, cycle: &mut Cycle, feedback: &mut Feedback, event: ShellEvent) -> Result<(), Error> {
        let (index, mut load) = (cycle.qp(self.taken.qp, self.qps.len())?, None);
        self.last_taken = cycle.now;
        let is_due = self.frames.front().is_some_and(|(due, _)| *due <= cycle.now);
        let due = is_due.then(|| self.frames.pop_front()).flatten().map(|(_, frame)| frame);
        let own = |input| Frame { input, qp: Some(index), last_beat: None };
        let Frame { input, qp, last_beat } = match (due, event) {
            (Some(frame), _) => frame,
            (None, ShellEvent::Load) => {
                load = Some(self.loads.take(cycle, index)?);
                own(Input::Reset)
            }
            (None, ShellEvent::Timer) => own(Input::Timer),
            (None, _) => own(feedback.take_happening(cycle, index, event)?),
        };
        let expected = if load.is_some() { ShellEvent::Load as usize } else { input.kind() as usize + 1 };
        cycle.checker.same("the shell's event and its QP", (expected, qp.unwrap_or(index)), (event as usize, index))?;

        let place = &mut self.qps[usize::from(index)];
        match (&load, input) {
            (Some(load), _) => place.law = cycle.algorithms.law_of(load),
            (None, Input::Timer) => place.overdue_since = None,
            _ => {}
        }
        let hears =
            |law: AnyLaw| if let Input::Reset = input { law.restarts_at_reset() } else { law.hears(input.kind()) };
        let is_heard = load.is_some() || qp.and(place.law).is_some_and(hears);
        cycle.checker.same(
            Of("whether its law hears an event", index),
            is_heard,
            cycle.bench.get_bit(self.taken.is_heard),
        )?;
        let counters = &mut *cycle.counters;
        match (input, is_heard) {
            (Input::Notice(_), true) => counters.encc_notices_obeyed += 1,
            (Input::Notice(_), false) => counters.encc_notices_ignored += 1,
            (Input::Count(_), true) => counters.dart_counts_obeyed += 1,
            (Input::Count(_), false) => counters.dart_counts_ignored += 1,
            _ => {}
        }
        if !is_heard {
            last_beat.inspect(|_| cycle.note(format_args!("ignore unknown-peer")));
            return Ok(());
        }

        let (chosen, stages) = (cycle.now - EVENT_AGE, self.latencies.state);
        let (delay, open) = merging_delay(stages);
        let (issue, _) = *place.issue.insert(match place.issue {
            Some(waiting @ (_, Some(since))) if chosen <= since + open as u64 => waiting,
            Some((last, _)) if chosen <= last + stages as u64 => (chosen + delay as u64, Some(chosen)),
            _ => (chosen, None),
        });
        let (_, events) = self.issues.entry(issue).or_insert((index, Merged::default()));
        events.add(input);
        (events.load, events.noticed_at) = (load.or(events.load), events.noticed_at.or(last_beat));
        Ok(())
    }

    #[inline(never)]
    fn commit(&mut self, cycle: &mut Cycle, issued: u64, index: u16, events: &Merged) -> Result<Effects, Error> {
        let (bench, commit, qp) = (cycle.bench, &self.commit, &mut self.qps[usize::from(index)]);
        let shown = bench.get_bit(commit.valid).then(|| bench.get(commit.qp) as u16);
        cycle.checker.same("the QP of a law's result", Some(index), shown)?;
        if let Some(load) = &events.load {
            let overhead = self
                .inline
                .map_or(0, |it| if load.qp_ipv6 == 1 { it.packet_overhead_ipv6 } else { it.packet_overhead });
            qp.sender = cycle.algorithms.law_of(load).map(|law| Sender::new(cycle, law, load, overhead));
        }
        let now = cycle.clock.moment(issued).tick();
        let Verdict { update, restarts_dcqcn } =
            qp.sender.as_mut().map(|sender| sender.apply(cycle, index, events, now)).unwrap_or_default();
        if let Some(overflow) = qp.sender.as_ref().and_then(|it| it.sender.overflow()) {
            return Err(Error::Setting(format!("in the law of QP {index}, {overflow}")));
        }
        let paced = qp.sender.as_ref().map(|sender| sender.paced).unwrap_or_default();
        if update && bench.get_bit(commit.update) {
            let (subject, shown) = (Of("its limit in 1/16 Mb/s and its window", index), [commit.rate, commit.window]);
            cycle.checker.same(subject, [paced.rate.0, paced.window], shown.map(|port| bench.get(port) as u32))?;
        }
        let subject = Of("whether it is loaded, is updated, restarts DCQCN and is excused", index);
        let flags =
            [commit.loads, commit.update, commit.restarts_dcqcn, commit.excused].map(|port| bench.get_bit(port));
        cycle.checker.same(subject, [events.load.is_some(), update, restarts_dcqcn, paced.is_excused], flags)?;
        let (rate, window, noticed_at) = (paced.rate, paced.window, events.noticed_at);
        let limit = update.then_some(Limit { qp: index, rate, window, lifts_dcqcn: restarts_dcqcn, noticed_at });
        Ok(Effects { qp: index, limit, is_excused: paced.is_excused, load: events.load })
    }

    /// A timer that has run out must be found within a sweep.
    #[inline(never)]
    fn audit(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        let now = cycle.clock.moment(cycle.now).tick();
        for (index, qp) in (0..).zip(&mut self.qps).take(cycle.setup.port.qp_count as usize) {
            let is_settled = qp.issue.is_none_or(|(issued, _)| !self.issues.contains_key(&issued));
            if !qp.sender.as_ref().and_then(|sender| sender.timer).is_some_and(|due| is_settled && due <= now) {
                qp.overdue_since = None;
                continue;
            }
            let waited = self.free_cycles - *qp.overdue_since.get_or_insert(self.free_cycles);
            cycle.within_a_sweep(waited, Of("its law's timer", index), "an event")?;
        }
        Ok(())
    }
}
