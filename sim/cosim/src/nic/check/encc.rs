//! Each QP's rate under ENCC.

use super::feedback::Feedback;
use super::owed::Timed;
use super::{Cycle, Of, ceiling, is_encc};
use crate::Error;
use crate::nic::ports::EnccCommit;
use std::collections::VecDeque;
use weir_bench::Bench;
use weir_cores::nic::EnccEvent;
use weir_model::frame::Notice;
use weir_model::nic::encc::{Offer, State};
use weir_model::nic::{PacedRate, QpSettings};

/// From a notice's frame commit to the cycle in which it reads its QP's reference, and from there to its commit here.
const TO_REFERENCE: u64 = 5;
const FROM_REFERENCE: u64 = 7;

/// What the pacer must be told.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub qp: u16,
    pub rate: PacedRate,
    pub window: u32,
    pub lifts_dcqcn: bool,
    /// The cycle of the last beat of the notice that caused it.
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

/// A notice on its way.
#[derive(Clone, Copy)]
pub(super) struct Noticed {
    pub notice: Notice,
    pub qp: Option<u16>,
    pub last_beat: u64,
}

pub(super) struct EnccCheck {
    commit: EnccCommit,
    /// `None` for a QP that is not under ENCC.
    qps: Vec<Option<State>>,
    found: Timed<Noticed>,
    offered: Timed<(Noticed, Option<Offer>)>,
    loads: VecDeque<QpSettings>,
}

impl EnccCheck {
    pub fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            commit: EnccCommit::new(bench, "commit_encc")?,
            qps: Vec::new(),
            found: Timed::default(),
            offered: Timed::default(),
            loads: VecDeque::new(),
        })
    }

    pub fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, None);
    }

    pub fn will_load(&mut self, qp: QpSettings) {
        self.loads.push_back(qp);
    }

    pub fn notice_came(&mut self, now: u64, noticed: Noticed) {
        self.found.push(now + TO_REFERENCE, noticed);
    }

    /// `pacer_is_busy` with new rates, for which rounds may have to wait.
    #[inline]
    pub fn check(&mut self, cycle: &mut Cycle, feedback: &mut Feedback, pacer_is_busy: bool) -> Result<Effects, Error> {
        if let Some(noticed) = self.found.due(cycle.now) {
            let state = noticed.qp.and_then(|qp| self.qps[usize::from(qp)]);
            let offer = state.map(|state| state.offer(&cycle.setup.encc, noticed.notice));
            self.offered.push(cycle.now + FROM_REFERENCE, (noticed, offer));
        }
        let notice = self.offered.due(cycle.now);
        let event = if cycle.bench.get_bit(self.commit.valid) { Some(cycle.choice(self.commit.event)?) } else { None };
        if notice.is_some() || event == Some(EnccEvent::Notice) {
            cycle.judge.same("whether a notice commits", notice.is_some(), event == Some(EnccEvent::Notice))?;
        } else if event.is_none() && !pacer_is_busy {
            feedback.rounds_wait(cycle)?;
        }
        event.map_or(Ok(Effects::default()), |event| self.check_event(cycle, feedback, event, notice))
    }

    fn check_event(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        event: EnccEvent,
        notice: Option<(Noticed, Option<Offer>)>,
    ) -> Result<Effects, Error> {
        let (bench, commit, settings) = (cycle.bench, &self.commit, &cycle.setup.encc);
        let flags = [commit.encc, commit.update, commit.is_bottleneck, commit.excused].map(|port| bench.get_bit(port));
        let (index, mut effects) = (cycle.qp(commit.qp, self.qps.len())?, Effects::default());
        match notice {
            Some((Noticed { qp: Some(qp), .. }, _)) => cycle.judge.same("the QP of a notice", qp, index)?,
            Some(_) => {}
            None if event == EnccEvent::Load => {
                let load = self.loads.pop_front();
                cycle.judge.same("the QP of a load", load.map(|load| load.qp_load), Some(index.into()))?;
                self.qps[usize::from(index)] = load.filter(is_encc).map(|load| State::new(ceiling(cycle.setup, &load)));
                (effects.load, effects.excuse) = (load, Some((index, false)));
            }
            None => feedback.take_round(cycle, index, event)?,
        }

        let has_qp = notice.is_none_or(|(_, offer)| offer.is_some());
        let Some(state) = self.qps[usize::from(index)].as_mut().filter(|_| has_qp) else {
            if notice.is_some() {
                cycle.counters.encc_notices_ignored += 1;
                cycle.note(format_args!("ignore unknown-peer"));
            }
            return cycle
                .judge
                .same("the flags of an event without a QP under ENCC", [false; 4], flags)
                .map(|()| effects);
        };
        let (before, mut is_bottleneck) = (state.rate, false);
        match (event, notice) {
            (_, Some((_, Some(offer)))) => is_bottleneck = state.accept(offer),
            (EnccEvent::Round, _) => state.end_round(settings),
            _ => *state = state.restarted(),
        }

        let (rate, window, excused) = (state.rate, state.window(settings), !state.needs_dcqcn());
        let update = event != EnccEvent::Round || rate != before;
        cycle.judge.same(Of("ENCC's rate in 1/16 Mb/s", index), rate.0.into(), bench.get(commit.rate))?;
        let subject = Of("whether it is under ENCC, updated, at a bottleneck and excused", index);
        cycle.judge.same(subject, [true, update, is_bottleneck, excused], flags)?;
        let mbps = rate.0 >> 4;
        if let Some((Noticed { notice: Notice { load, share, .. }, .. }, _)) = notice {
            cycle.counters.encc_notices_obeyed += 1;
            let share = share.0 >> 4;
            cycle.note(format_args!("notice qp={index} load={load} share={share} mbps={mbps} window={window}"));
        } else if rate != before {
            let cause = if event == EnccEvent::Round { "round" } else { "reset" };
            cycle.note(format_args!("limit qp={index} on={cause} mbps={mbps} window={window}"));
        }
        let noticed_at = notice.map(|(noticed, _)| noticed.last_beat);
        effects.limit = update.then_some(Limit { qp: index, rate, window, lifts_dcqcn: is_bottleneck, noticed_at });
        effects.excuse = Some((index, excused));
        Ok(effects)
    }
}
