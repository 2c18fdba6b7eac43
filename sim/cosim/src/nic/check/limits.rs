//! Each QP's limit: the rate and the window that notices or counts give it.

use super::algorithms::{self, Applied, Offer, Sender, Told};
use super::feedback::Feedback;
use super::owed::{Loads, Timed};
use super::{Cycle, Of};
use crate::Error;
use crate::nic::ports::LimitsCommit;
use weir_bench::{Bench, Port};
use weir_cores::nic::LimitsEvent;
use weir_model::nic::{PacedRate, QpSettings};

/// From a notice's frame commit to the cycle in which it reads its QP's reference, and from there to its commit here.
const TO_REFERENCE: u64 = 2;
const FROM_REFERENCE: u64 = 8;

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
#[derive(Default)]
pub(super) struct Effects {
    pub limit: Option<Limit>,
    /// A QP, and whether it is excused from now on.
    pub excuse: Option<(u16, bool)>,
    pub load: Option<QpSettings>,
}

/// A notice or a count on its way.
#[derive(Clone, Copy)]
pub(super) struct Noticed {
    pub told: Told,
    pub qp: Option<u16>,
    pub last_beat: u64,
}

pub(super) struct LimitsCheck {
    commit: LimitsCommit,
    follows_notices: Port,
    /// `None` for a QP without a limit.
    qps: Vec<Option<Sender>>,
    found: Timed<Noticed>,
    offered: Timed<(Noticed, Option<Offer>)>,
    loads: Loads,
}

impl LimitsCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            commit: LimitsCommit::new(bench, "commit_limits")?,
            follows_notices: bench.port(algorithms::FOLLOWS_NOTICES)?,
            qps: Vec::new(),
            found: Timed::default(),
            offered: Timed::default(),
            loads: Loads::default(),
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, None);
    }

    pub(super) fn will_load(&mut self, qp: QpSettings) {
        self.loads.push(qp);
    }

    pub(super) fn came(&mut self, now: u64, noticed: Noticed) {
        self.found.push(now + TO_REFERENCE, noticed);
    }

    /// `pacer_is_busy` with new rates, for which rounds may have to wait.
    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        pacer_is_busy: bool,
        apply: impl FnOnce(Effects),
    ) -> Result<(), Error> {
        if !self.found.is_due(cycle.now) && !self.offered.is_due(cycle.now) && !cycle.bench.get_bit(self.commit.valid) {
            return if pacer_is_busy { Ok(()) } else { feedback.rounds_wait(cycle) };
        }
        if let Some(noticed) = self.found.due(cycle.now) {
            let offer = noticed.qp.and_then(|qp| self.qps[usize::from(qp)]?.offer(cycle, noticed.told));
            self.offered.push(cycle.now + FROM_REFERENCE, (noticed, offer));
        }
        let notice = self.offered.due(cycle.now);
        let event = cycle.event(self.commit.valid, self.commit.event)?;
        let due = notice.map(|(noticed, _)| match noticed.told {
            Told::Notice(_) => LimitsEvent::Notice,
            Told::Count(_) => LimitsEvent::Count,
        });
        if due.is_some() || matches!(event, Some(LimitsEvent::Notice | LimitsEvent::Count)) {
            cycle.checker.same("whether a notice or a count commits", due, event)?;
        } else if event.is_none() && !pacer_is_busy {
            feedback.rounds_wait(cycle)?;
        }
        event.map_or(Ok(()), |event| self.check_event(cycle, feedback, event, notice).map(apply))
    }

    #[inline(never)]
    fn check_event(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        event: LimitsEvent,
        notice: Option<(Noticed, Option<Offer>)>,
    ) -> Result<Effects, Error> {
        let (bench, commit) = (cycle.bench, &self.commit);
        let (index, mut effects, mut progress) = (cycle.qp(commit.qp, self.qps.len())?, Effects::default(), None);
        match notice {
            Some((Noticed { qp: Some(qp), .. }, _)) => {
                cycle.checker.same("the QP of a notice or a count", qp, index)?
            }
            Some(_) => {}
            None if event == LimitsEvent::Load => {
                let load = self.loads.take(cycle, index)?;
                self.qps[usize::from(index)] = Sender::of(&load, cycle.setup);
                (effects.load, effects.excuse) = (Some(load), Some((index, false)));
            }
            None => progress = feedback.take_round(cycle, index, event)?,
        }

        let qp =
            self.qps[usize::from(index)].as_mut().filter(|_| notice.is_none_or(|(noticed, _)| noticed.qp.is_some()));
        let told = notice.map(|(noticed, offer)| (noticed.told, offer));
        let applied = qp.and_then(|qp| qp.apply(cycle, index, (event, progress), told));
        let flags =
            [self.follows_notices, commit.update, commit.is_bottleneck, commit.excused].map(|port| bench.get_bit(port));
        let Some(Applied { rate, window, follows_notices, update, is_bottleneck, excused }) = applied else {
            algorithms::count_ignored(cycle, event);
            if told.is_some() {
                cycle.note(format_args!("ignore unknown-peer"));
            }
            return cycle
                .checker
                .same("the flags of an event without a QP under its law", [false; 4], flags)
                .map(|()| effects);
        };
        cycle.checker.same(Of("its limit in 1/16 Mb/s", index), rate.0.into(), bench.get(commit.rate))?;
        let subject = Of("whether it follows notices, and is updated, at a bottleneck and excused", index);
        cycle.checker.same(subject, [follows_notices, update, is_bottleneck, excused], flags)?;
        let noticed_at = notice.map(|(noticed, _)| noticed.last_beat);
        effects.limit = update.then_some(Limit { qp: index, rate, window, lifts_dcqcn: is_bottleneck, noticed_at });
        effects.excuse = Some((index, excused));
        Ok(effects)
    }
}
