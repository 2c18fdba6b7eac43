//! Each QP's rate under DCQCN.

use super::feedback::Feedback;
use super::owed::{Loads, Timed};
use super::{Cycle, Of, PATIENCE};
use crate::Error;
use crate::nic::NicSetup;
use crate::nic::ports::LawCommit;
use weir_bench::Bench;
use weir_cores::nic::LawEvent;
use weir_law::AnyLaw;
use weir_model::nic::dcqcn::{CATCH_UP, Dcqcn, Event, State};
use weir_model::nic::{Algorithm, PacedRate, QpSettings, Tick};
use weir_model::units::Time;

/// From a CNP's frame commit to its commit here.
const LATENCY: u64 = 16;

/// From the cycle in which a request reads the time to its commit.
const TIME_AGE: u64 = 11;

/// From the commit of a limit to the first request's that sees its excuse, and to that of a restart which no CNP holds up.
const TO_EXCUSE: u64 = 14;
const TO_RESTART: u64 = 18;

/// Two requests for one QP meet if they are at most this many cycles apart.
pub(super) const MEETING: u64 = 13;

/// What the pacer must be told.
#[derive(Clone, Copy, Debug)]
pub(super) struct Update {
    pub qp: u16,
    pub rate: PacedRate,
    pub cut: bool,
    /// A loss has lowered the rate.
    pub is_slow_restart: bool,
    pub load: Option<QpSettings>,
}

#[derive(Clone, Default)]
struct Qp {
    dcqcn: bool,
    excused: bool,
    state: State,
    last_request: Option<(u64, LawEvent)>,
    /// The count of free cycles at which a timer was first seen to be overdue.
    overdue_since: Option<u64>,
}

pub(super) struct LawCheck {
    commit: LawCommit,
    law: Dcqcn,
    qps: Vec<Qp>,
    cnps: Timed<u16>,
    excuses: Timed<(u16, bool)>,
    restarts: Timed<u16>,
    loads: Loads,
    /// Events that gave way to a later request, which has yet to show.
    yielded: Vec<(u64, u16, LawEvent)>,
    /// The cycles that the sweep had to itself.
    free_cycles: u64,
}

impl LawCheck {
    pub(super) fn new(bench: &Bench, setup: &NicSetup) -> Result<Self, Error> {
        Ok(Self {
            commit: LawCommit::new(bench, "commit_law")?,
            law: Dcqcn::new(setup.algorithms.dcqcn),
            qps: Vec::new(),
            cnps: Timed::default(),
            excuses: Timed::default(),
            restarts: Timed::default(),
            loads: Loads::default(),
            yielded: Vec::new(),
            free_cycles: 0,
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, Qp::default());
    }

    pub(super) fn will_load(&mut self, qp: QpSettings) {
        self.loads.push(qp);
    }

    /// When a timer next changes a rate or, `with_alpha`, that.
    pub(super) fn next_timer(&self, in_use: usize, with_alpha: bool) -> Option<Tick> {
        let changes = |qp: &Qp| [qp.state.next_rate_change(), qp.state.next_alpha_change().filter(|_| with_alpha)];
        self.qps.iter().take(in_use).flat_map(changes).flatten().min()
    }

    /// The last time at which one request for each QP can make up for all that its timers have missed.
    pub(super) fn last_catch_up(&self, in_use: usize) -> Option<Tick> {
        let first = self.qps.iter().take(in_use).filter_map(|qp| self.law.next_timer(&qp.state)).min()?;
        Some(Tick(first.0 + Tick::at(Time::us(CATCH_UP as u64)).0))
    }

    pub(super) fn cnp_came(&mut self, now: u64, qp: u16) {
        self.cnps.push(now + LATENCY, qp);
    }

    pub(super) fn excuse(&mut self, now: u64, qp: u16, excused: bool) {
        self.excuses.push(now + TO_EXCUSE, (qp, excused));
    }

    /// Another law has asked for a restart.
    pub(super) fn will_restart(&mut self, now: u64, qp: u16) {
        self.restarts.push(now + TO_RESTART, qp);
    }

    /// `pacer_is_busy` with new rates, for which all but CNPs, notices and loads may have to wait. It is given
    /// its `update`, if there is one.
    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        pacer_is_busy: bool,
        update: impl FnOnce(Update),
    ) -> Result<(), Error> {
        if cycle.now.is_multiple_of(PATIENCE) {
            self.audit(cycle)?;
        }
        if let Some((qp, excused)) = self.excuses.due(cycle.now) {
            self.qps[usize::from(qp)].excused = excused;
        }
        let cnp = self.cnps.due(cycle.now);
        let restart = if cnp.is_none() { self.restarts.ripe(cycle.now) } else { None };
        let event = cycle.event(self.commit.valid, self.commit.event)?;
        let qp_of = |wanted| (event == Some(wanted)).then(|| cycle.bench.get(self.commit.qp) as u16);
        if cnp.is_some() || event == Some(LawEvent::Cnp) {
            cycle.checker.same("the QP of a CNP", cnp, qp_of(LawEvent::Cnp))?;
        } else if restart.is_some() || event == Some(LawEvent::Notice) {
            cycle.checker.same("the QP whose DCQCN a notice restarts", restart, qp_of(LawEvent::Notice))?;
        } else if !pacer_is_busy && event.is_none_or(|event| event == LawEvent::Timer) {
            self.free_cycles += 1;
            feedback.requests_wait(cycle)?;
        }
        let Some(event) = event else { return Ok(()) };
        self.check_request(cycle, feedback, event).map(|news| news.map_or((), update))
    }

    #[inline(never)]
    fn check_request(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        event: LawEvent,
    ) -> Result<Option<Update>, Error> {
        let (bench, commit) = (cycle.bench, &self.commit);
        let index = cycle.qp(commit.qp, self.qps.len())?;
        let qp = &mut self.qps[usize::from(index)];
        if matches!(event, LawEvent::Bytes | LawEvent::Loss | LawEvent::Timeout | LawEvent::Restart) {
            feedback.take_request(cycle, index, event)?;
        }
        if bench.get_bit(commit.superseded) {
            if !qp.last_request.is_some_and(|(then, earlier)| cycle.now <= then + MEETING && earlier >= event) {
                self.yielded.push((cycle.now, index, event));
            }
            if event == LawEvent::Cnp {
                cycle.counters.rp_cnp_coalesced += 1;
                cycle.note(format_args!("coalesce qp={index}"));
            }
            return Ok(None);
        }
        self.yielded.retain(|(_, qp, loser)| !(*qp == index && event > *loser));
        (qp.last_request, qp.overdue_since) = (Some((cycle.now, event)), None);

        let now = cycle.clock.moment(cycle.now - TIME_AGE).tick();
        let (before, mut load) = (qp.state, None);
        let (cause, cut) = match event {
            LawEvent::Load => {
                let settings = load.insert(self.loads.take(cycle, index)?);
                qp.load(cycle, settings);
                ("load", false)
            }
            LawEvent::Restart | LawEvent::Notice => {
                qp.state = qp.state.restarted();
                (if event == LawEvent::Notice { "notice" } else { "reset" }, false)
            }
            LawEvent::Cnp if qp.hears() => {
                cycle.counters.rp_cnp_handled += 1;
                ("cnp", self.law.apply(&mut qp.state, now, Event::Cnp))
            }
            LawEvent::Cnp => {
                cycle.counters.rp_cnp_ignored += 1;
                ("cnp", false)
            }
            LawEvent::Loss if qp.hears() => {
                cycle.counters.roce_slow_restart += 1;
                ("loss", self.law.apply(&mut qp.state, now, Event::Loss))
            }
            LawEvent::Timeout if qp.hears() => {
                cycle.counters.roce_slow_restart += 1;
                ("timeout", self.law.apply(&mut qp.state, now, Event::Timeout))
            }
            LawEvent::Loss | LawEvent::Timeout => ("loss", false),
            LawEvent::Bytes => ("bytes", self.law.apply(&mut qp.state, now, Event::Bytes)),
            _ => ("timer", self.law.apply(&mut qp.state, now, Event::Timer)),
        };

        let State { rate, target_rate, alpha, .. } = qp.state;
        let slow_restart =
            qp.hears() && (event == LawEvent::Timeout || event == LawEvent::Loss && before.restarts_at_loss(now));
        cycle.counters.roce_slow_restart_trans += u32::from(slow_restart);
        let update = rate != before.rate || cut || load.is_some();
        let has_dcqcn = cycle.algorithms.has(Algorithm::Dcqcn);
        if has_dcqcn || update {
            cycle.checker.same(Of("rate in 1/16 Mb/s", index), rate.0.into(), bench.get(commit.rate))?;
        }
        if has_dcqcn {
            cycle.checker.same(
                Of("target rate in 1/16 Mb/s", index),
                target_rate.0.into(),
                bench.get(commit.target_rate),
            )?;
            cycle.checker.same(Of("alpha", index), alpha.into(), bench.get(commit.alpha))?;
        }
        let flags = [commit.dcqcn, commit.cut, commit.update].map(|port| bench.get_bit(port));
        cycle.checker.same(
            Of("whether it is under DCQCN, cut and updated", index),
            [qp.hears(), cut, update],
            flags,
        )?;
        cycle.checker.same(
            Of("whether a loss cuts its rate", index),
            slow_restart,
            bench.get_bit(commit.slow_restart),
        )?;
        if update || matches!(event, LawEvent::Cnp | LawEvent::Loss | LawEvent::Timeout) {
            let (mbps, target) = (rate.0 >> 4, target_rate.0 >> 4);
            cycle.note(format_args!("rate qp={index} on={cause} mbps={mbps} target={target} alpha={alpha}"));
        }
        let is_slow_restart = slow_restart && rate < before.rate;
        Ok(update.then_some(Update { qp: index, rate, cut, is_slow_restart, load }))
    }

    /// An event may only give way to a request that shows, and a due timer must be served within a sweep.
    #[inline(never)]
    fn audit(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        if let Some(&(then, qp, event)) = self.yielded.first() {
            let expected = format_args!("{event:?} of cycle {then} applied");
            cycle.checker.holds(cycle.now <= then + 3 * MEETING, Of("an event", qp), expected, "it up for no other")?;
        }
        let in_use = cycle.setup.port.qp_count as usize;
        let now = cycle.clock.moment(cycle.now).tick();
        for (index, qp) in self.qps.iter_mut().take(in_use).enumerate() {
            if self.law.next_timer(&qp.state).is_some_and(|due| due <= now) {
                let waited = self.free_cycles - *qp.overdue_since.get_or_insert(self.free_cycles);
                cycle.within_a_sweep(waited, Of("a due timer", index as u16), "a request")?;
            }
        }
        Ok(())
    }
}

impl Qp {
    fn load(&mut self, cycle: &Cycle, settings: &QpSettings) {
        self.state = State::new(settings.ceiling(&cycle.setup.port));
        let is_beside = cycle.algorithms.law_of(settings).is_some_and(AnyLaw::is_beside_dcqcn);
        self.dcqcn = cycle.algorithms.has(Algorithm::Dcqcn) && (settings.algorithm() == Algorithm::Dcqcn || is_beside);
    }

    /// Whether CNPs and losses count.
    fn hears(&self) -> bool {
        self.dcqcn && !self.excused
    }
}
