//! Which marks and gaps draw a CNP.

use super::feedback::Feedback;
use super::owed::{Loads, Timed};
use super::unsent::{Crowding, Notified, Unsent, control_path};
use super::{Cycle, Of, PATIENCE, is_open};
use crate::Error;
use crate::nic::ports::NotificationCommit;
use weir_bench::Bench;
use weir_cores::nic::NotificationEvent;
use weir_law::{AnyLaw, Kind};
use weir_model::frame::Roce;
use weir_model::nic::dart::is_long_haul;
use weir_model::nic::notification::Spacing;
use weir_model::nic::{QpSettings, Tick};

/// From a marked frame's commit to the notification point's.
const LATENCY: u64 = 4;

#[derive(Clone, Default)]
struct Qp {
    settings: QpSettings,
    spacing: Spacing,
    /// A gap drew the CNP that is owed.
    for_gap: bool,
    /// The count of free cycles at which its CNP was first seen to be overdue.
    overdue_since: Option<u64>,
}

pub(super) struct NotificationCheck {
    commit: NotificationCommit,
    qps: Vec<Qp>,
    /// Each with whether the congestion is in the network.
    marks: Timed<(u16, bool)>,
    loads: Loads,
    /// The cycles in which the sweep could have sent a CNP.
    free_cycles: u64,
    crowding: Crowding,
    /// The last cycle in which a mark was withheld.
    pub withheld_at: Option<u64>,
}

impl NotificationCheck {
    pub(super) fn new(bench: &Bench) -> Result<Self, Error> {
        let commit = NotificationCommit::new(bench, "commit_notification")?;
        Ok(Self {
            commit,
            qps: Vec::new(),
            marks: Timed::default(),
            loads: Loads::default(),
            free_cycles: 0,
            crowding: Crowding::default(),
            withheld_at: None,
        })
    }

    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.qps.resize(qps, Qp::default());
    }

    pub(super) fn will_load(&mut self, qp: QpSettings) {
        self.loads.push(qp);
    }

    pub(super) fn mark_came(&mut self, now: u64, qp: u16, in_network: bool) {
        self.marks.push(now + LATENCY, (qp, in_network));
    }

    /// When the first quiet time ends that is not `past`, or after which a CNP is owed. The sweep must see each end before
    /// the core's time wraps.
    pub(super) fn next_timer(&self, in_use: usize, past: Tick) -> Option<Tick> {
        let end = |Qp { spacing, .. }: &Qp| spacing.due().or(Some(spacing.quiet_until()).filter(|end| *end >= past));
        self.qps.iter().take(in_use).filter_map(end).min()
    }

    /// While `pacer_is_busy`, a gap may wait behind other feedback.
    #[inline]
    pub(super) fn check(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        pacer_is_busy: bool,
        cnps: &mut Unsent,
    ) -> Result<(), Error> {
        self.crowding.note(cycle.now, cnps.len());
        if cycle.now.is_multiple_of(4 * PATIENCE) {
            self.audit(cycle)?;
        }
        let mark = self.marks.due(cycle.now);
        if mark.is_none() && !cycle.bench.get_bit(self.commit.valid) {
            self.free_cycles += 1;
            if !pacer_is_busy {
                feedback.gaps_wait(cycle)?;
            }
            return Ok(());
        }
        self.check_commit(cycle, feedback, mark).map(|notified| cnps.extend(notified))
    }

    #[inline(never)]
    fn check_commit(
        &mut self,
        cycle: &mut Cycle,
        feedback: &mut Feedback,
        mark: Option<(u16, bool)>,
    ) -> Result<Option<Notified>, Error> {
        let bench = cycle.bench;
        let event: NotificationEvent = cycle.choice(self.commit.event)?;
        let marked = bench.get_bit(self.commit.valid) && event == NotificationEvent::Mark;
        cycle.checker.same(
            "the QP of a mark",
            mark.map(|(qp, _)| qp),
            marked.then(|| bench.get(self.commit.qp) as u16),
        )?;
        let index = cycle.qp(self.commit.qp, self.qps.len())?;
        let qp = &mut self.qps[usize::from(index)];
        let is_gap = event == NotificationEvent::Gap;
        if is_gap {
            feedback.take_gap(cycle, index)?;
        }
        if qp.spacing.due().is_none() {
            qp.for_gap = is_gap;
        }
        let room = self.crowding.room(cycle, self.commit.room, "the queue of CNPs")?;

        let law = cycle.algorithms.law_of(&qp.settings);
        let withheld = law.is_some_and(|law| law.hears(Kind::Count))
            && mark.is_some_and(|(_, in_network)| !in_network || is_long_haul(qp.settings.qp_round_trip));
        cycle.checker.same(Of("whether a mark is withheld", index), withheld, bench.get_bit(self.commit.withheld))?;
        if withheld {
            cycle.counters.dart_marks_withheld += 1;
            cycle.note(format_args!("withhold qp={index}"));
            self.withheld_at = Some(cycle.now);
        }

        let now = cycle.clock.moment(cycle.now - 1).tick();
        let send = if event == NotificationEvent::Load {
            *qp = Qp { settings: self.loads.take(cycle, index)?, ..Qp::default() };
            false
        } else {
            qp.spacing.apply(
                &cycle.setup.notification.for_qp(law.is_some_and(AnyLaw::wants_each_mark)),
                now,
                (marked && !withheld || is_gap) && is_open(&qp.settings),
                room,
            )
        };
        cycle.checker.same(Of("whether a CNP is sent", index), send, bench.get_bit(self.commit.sent))?;
        cycle.counters.np_ecn_marked_roce_packets += u32::from(marked);
        if !send {
            return Ok(None);
        }
        qp.overdue_since = None;
        cycle.counters.np_cnp_sent += 1;
        cycle.checker.same(Of("whether a gap drew the CNP", index), qp.for_gap, bench.get_bit(self.commit.for_gap))?;
        cycle.counters.roce_slow_restart_cnps += u32::from(qp.for_gap);
        cycle.note(format_args!("notify qp={index}{}", if qp.for_gap { " on=gap" } else { "" }));
        let context = &cycle.contexts[usize::from(index)];
        Ok(Some(Notified(index, Roce::cnp(control_path(cycle.setup, context), context.qp_peer_qpn))))
    }

    /// A CNP that is owed must go within one sweep of free cycles.
    #[inline(never)]
    fn audit(&mut self, cycle: &mut Cycle) -> Result<(), Error> {
        let in_use = cycle.setup.port.qp_count as usize;
        let crowded = cycle.now < self.crowding.last() + 8 * PATIENCE;
        let now = cycle.clock.moment(cycle.now).tick();
        for (index, qp) in self.qps.iter_mut().take(in_use).enumerate() {
            if crowded || qp.spacing.due().is_none_or(|due| due > now) {
                qp.overdue_since = None;
                continue;
            }
            let waited = self.free_cycles - *qp.overdue_since.get_or_insert(self.free_cycles);
            cycle.within_a_sweep(waited, Of("an owed CNP", index as u16), "it sent")?;
        }
        Ok(())
    }
}
