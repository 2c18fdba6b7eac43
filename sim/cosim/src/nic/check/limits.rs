//! Each QP's limit: its rate under ENCC or Dart.

use super::feedback::Feedback;
use super::owed::{Loads, Timed};
use super::{Cycle, Of, is_limited, is_under};
use crate::Error;
use crate::nic::ports::LimitsCommit;
use weir_bench::Bench;
use weir_cores::nic::LimitsEvent;
use weir_model::frame::{Count, Notice};
use weir_model::nic::encc::{Offer, State};
use weir_model::nic::{Algorithm, PacedRate, QpSettings, dart};

/// From a notice's frame commit to the cycle in which it reads its QP's reference, and from there to its commit here.
const TO_REFERENCE: u64 = 5;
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

#[derive(Clone, Copy)]
pub(super) enum Told {
    Notice(Notice),
    Count(Count),
}

/// A notice or a count on its way.
#[derive(Clone, Copy)]
pub(super) struct Noticed {
    pub told: Told,
    pub qp: Option<u16>,
    pub last_beat: u64,
}

#[derive(Clone, Copy)]
struct Qp {
    /// Under Dart it stays as it was loaded, with the QP's highest rate.
    state: State,
    is_dart: bool,
}

pub(super) struct LimitsCheck {
    commit: LimitsCommit,
    /// `None` for a QP without a limit.
    qps: Vec<Option<Qp>>,
    found: Timed<Noticed>,
    offered: Timed<(Noticed, Option<Offer>)>,
    loads: Loads,
}

impl LimitsCheck {
    pub fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            commit: LimitsCommit::new(bench, "commit_limits")?,
            qps: Vec::new(),
            found: Timed::default(),
            offered: Timed::default(),
            loads: Loads::default(),
        })
    }

    pub fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, None);
    }

    pub fn will_load(&mut self, qp: QpSettings) {
        self.loads.push(qp);
    }

    pub fn came(&mut self, now: u64, noticed: Noticed) {
        self.found.push(now + TO_REFERENCE, noticed);
    }

    /// `pacer_is_busy` with new rates, for which rounds may have to wait.
    #[inline]
    pub fn check(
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
            let offer = match (noticed.told, noticed.qp.and_then(|qp| self.qps[usize::from(qp)])) {
                (Told::Notice(notice), Some(qp)) => Some(qp.state.offer(&cycle.setup.algorithms.encc, notice)),
                _ => None,
            };
            self.offered.push(cycle.now + FROM_REFERENCE, (noticed, offer));
        }
        let notice = self.offered.due(cycle.now);
        let event = cycle.event(self.commit.valid, self.commit.event)?;
        let due = notice.map(|(noticed, _)| match noticed.told {
            Told::Notice(_) => LimitsEvent::Notice,
            Told::Count(_) => LimitsEvent::Count,
        });
        if due.is_some() || matches!(event, Some(LimitsEvent::Notice | LimitsEvent::Count)) {
            cycle.judge.same("whether a notice or a count commits", due, event)?;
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
        let (index, mut effects) = (cycle.qp(commit.qp, self.qps.len())?, Effects::default());
        match notice {
            Some((Noticed { qp: Some(qp), .. }, _)) => cycle.judge.same("the QP of a notice or a count", qp, index)?,
            Some(_) => {}
            None if event == LimitsEvent::Load => {
                let load = self.loads.take(cycle, index)?;
                self.qps[usize::from(index)] = is_limited(&load).then(|| Qp {
                    state: State::new(load.ceiling(&cycle.setup.port)),
                    is_dart: is_under(Algorithm::Dart, &load),
                });
                (effects.load, effects.excuse) = (Some(load), Some((index, false)));
            }
            None => feedback.take_round(cycle, index, event)?,
        }

        let qp =
            self.qps[usize::from(index)].as_mut().filter(|_| notice.is_none_or(|(noticed, _)| noticed.qp.is_some()));
        let told = notice.map(|(noticed, offer)| (noticed.told, offer));
        let applied = match (qp, told) {
            (Some(Qp { state, is_dart: true }), Some((Told::Count(count), _))) => {
                Some(share(cycle, index, state.rate, Some(count)))
            }
            (Some(Qp { state, is_dart: true }), None) if event == LimitsEvent::Load => {
                Some(share(cycle, index, state.rate, None))
            }
            (Some(Qp { state, is_dart: false }), Some((Told::Notice(notice), Some(offer)))) => {
                Some(steer(cycle, index, state, event, Some((notice, offer))))
            }
            (Some(Qp { state, is_dart: false }), None) => Some(steer(cycle, index, state, event, None)),
            _ => None,
        };
        let flags = [commit.encc, commit.update, commit.is_bottleneck, commit.excused].map(|port| bench.get_bit(port));
        let Some(Applied { rate, window, encc, update, is_bottleneck, excused }) = applied else {
            cycle.counters.encc_notices_ignored += u32::from(event == LimitsEvent::Notice);
            cycle.counters.dart_counts_ignored += u32::from(event == LimitsEvent::Count);
            if told.is_some() {
                cycle.note(format_args!("ignore unknown-peer"));
            }
            return cycle
                .judge
                .same("the flags of an event without a QP under its law", [false; 4], flags)
                .map(|()| effects);
        };
        cycle.judge.same(Of("its limit in 1/16 Mb/s", index), rate.0.into(), bench.get(commit.rate))?;
        let subject = Of("whether it is under ENCC, updated, at a bottleneck and excused", index);
        cycle.judge.same(subject, [encc, update, is_bottleneck, excused], flags)?;
        let noticed_at = notice.map(|(noticed, _)| noticed.last_beat);
        effects.limit = update.then_some(Limit { qp: index, rate, window, lifts_dcqcn: is_bottleneck, noticed_at });
        effects.excuse = Some((index, excused));
        Ok(effects)
    }
}

/// What a law has made of an event, under the names of the commit port.
struct Applied {
    rate: PacedRate,
    window: u32,
    encc: bool,
    update: bool,
    is_bottleneck: bool,
    excused: bool,
}

/// Dart's part, for a count or else a load.
fn share(cycle: &mut Cycle, index: u16, ceiling: PacedRate, count: Option<Count>) -> Applied {
    let rate = count.map_or(ceiling, |count| dart::allowed(count, ceiling));
    let window = rate.window(cycle.setup.algorithms.dart.dart_round_trip);
    if let Some(Count { senders, .. }) = count {
        cycle.counters.dart_counts_obeyed += 1;
        cycle.note(format_args!("count qp={index} senders={senders} mbps={} window={window}", rate.0 >> 4));
    }
    Applied { rate, window, encc: false, update: true, is_bottleneck: false, excused: false }
}

/// ENCC's part.
fn steer(
    cycle: &mut Cycle,
    index: u16,
    state: &mut State,
    event: LimitsEvent,
    notice: Option<(Notice, Offer)>,
) -> Applied {
    let (settings, before, mut is_bottleneck) = (&cycle.setup.algorithms.encc, state.rate, false);
    match notice {
        Some((_, offer)) => is_bottleneck = state.accept(offer),
        None if event == LimitsEvent::Round => state.end_round(settings),
        None => *state = state.restarted(),
    }
    let (rate, mbps, window) = (state.rate, state.rate.0 >> 4, state.window(settings));
    if let Some((Notice { load, share, .. }, _)) = notice {
        cycle.counters.encc_notices_obeyed += 1;
        let share = share.0 >> 4;
        cycle.note(format_args!("notice qp={index} load={load} share={share} mbps={mbps} window={window}"));
    } else if rate != before {
        let cause = if event == LimitsEvent::Round { "round" } else { "reset" };
        cycle.note(format_args!("limit qp={index} on={cause} mbps={mbps} window={window}"));
    }
    let update = event != LimitsEvent::Round || rate != before;
    Applied { rate, window, encc: true, update, is_bottleneck, excused: !state.needs_dcqcn() }
}
