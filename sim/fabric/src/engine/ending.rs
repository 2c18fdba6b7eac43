//! When a run is over.

use weir_model::units::Time;

use super::ahead::shortest_delay;
use super::arrival::Arrival;
use super::fifo::Fifo;
use super::host::Qp;
use super::{Fabric, NEVER};
use crate::{Ending, Kind, Plan};

/// Looks for deadlocks and stalls at regular times.
pub(super) struct Watch {
    /// Longer than a PFC frame takes to have its effect.
    period: Time,
    next: Time,
    /// How long active flows may go without progress. Renewed pauses and timeouts would keep a run going for ever.
    timer: Time,
    has_background: bool,
    awaits_any: bool,
    /// Of the flows that the run waits for.
    last_start: Time,
    /// Once the last flow has ended: the time that the outcome gives, and when the run stops.
    closing: Option<(Time, Time)>,
}

impl Watch {
    pub(super) fn new(plan: &Plan) -> Self {
        let setup = plan.setup();
        let frame = plan.longest_frame;
        let links = plan.ports_in_use().map(|port| port.link);
        let longest_hop = links.map(|link| link.delay + link.rate.time_for(frame)).max().unwrap_or_default();
        // Advised timeouts double until they reach the full one, so together they are shorter than two of those.
        let attempts =
            u64::from(setup.retries.unwrap_or(0).max(7)) + 2 * u64::from(setup.lossy.roce_adp_retrans_en) + 2;
        let retrying = attempts.saturating_mul((plan.longest_timeout() + *setup.fetch_latency.end()).0);
        Self {
            period: Time(4 * longest_hop.0).max(Time::us(100)),
            next: Time(0),
            timer: Time(retrying.saturating_add(64 * longest_hop.0)).max(Time::us(100_000)),
            has_background: setup.flows.iter().any(|flow| flow.background),
            awaits_any: setup.flows.is_empty() || setup.flows.iter().any(|flow| !flow.background),
            last_start: setup
                .flows
                .iter()
                .filter(|flow| !flow.background)
                .map(|flow| flow.start)
                .max()
                .unwrap_or_default(),
            closing: None,
        }
    }

    /// Whether it looks for trouble by `time`.
    pub(super) fn is_due(&self, time: Time) -> bool {
        time >= self.next
    }

    /// Samples are not taken after the outcome's end.
    pub(super) fn last_sample(&self, now: Time) -> Time {
        self.closing.map_or(now, |(end, _)| end)
    }
}

impl Fabric<'_> {
    /// When [`Self::look`] must next be called, given when a node next has something to do.
    #[inline]
    pub(super) fn next_look(&mut self, first: Time) -> Time {
        let watch = &mut self.watch;
        // While no flow is under way, nothing can be stuck.
        if self.shared.records.posted == 0 && first > watch.next {
            watch.next = Time(first.0.checked_next_multiple_of(watch.period.0).unwrap_or(NEVER.0));
        }
        watch.next.min(watch.closing.map_or(NEVER, |(_, halt)| halt)).min(self.shared.plan.setup().stop + Time(1))
    }

    #[inline]
    pub(super) fn look(&mut self) {
        let (records, watch, setup) = (&self.shared.records, &mut self.watch, self.shared.plan.setup());
        if watch.closing.is_none() && watch.awaits_any && records.early + records.active == 0 {
            // Other nodes may already be a slice further. Letting all get there keeps the totals the same however time
            // was sliced. External nodes go by their own clock, and stop at once.
            let halt = if setup.external.is_empty() {
                records.last_end + self.shared.wires.agenda.reach
            } else {
                self.now.max(records.last_end + Time(1))
            };
            watch.closing = Some((if watch.has_background { halt.min(setup.stop) } else { records.last_end }, halt));
        }
        let verdict = if records.has_failure { Ending::Failed } else { Ending::Completed };
        match watch.closing {
            Some((end, halt)) if self.now >= halt || self.now > setup.stop => self.ending = Some((verdict, end)),
            _ if self.now > setup.stop => {
                self.ending = Some((if watch.awaits_any { Ending::Stopped } else { verdict }, setup.stop))
            }
            _ if watch.is_due(self.now) => self.look_for_trouble(),
            _ => {}
        }
    }

    /// A time, up to `limit`, before which the last flow cannot end. All up to `now` is done.
    pub(super) fn earliest_end(&self, now: Time, limit: Time) -> Time {
        let mut earliest = if self.watch.awaits_any { self.watch.last_start } else { NEVER };
        let mut qps = self.connections.qps.iter().flatten();
        while earliest < limit
            && let Some(qp) = qps.next()
        {
            earliest = earliest.max(self.earliest_end_of(qp, now).unwrap_or(now));
        }
        earliest.min(limit)
    }

    /// A flow that is under way ends only by a timeout, or by a reply that reaches the last packet posted.
    fn earliest_end_of(&self, qp: &Qp, now: Time) -> Option<Time> {
        let plan = self.shared.plan;
        let (flow, last, timeout) = qp.last_unconfirmed(plan, now)?;
        let (flow, host) = (&plan.setup().flows[flow as usize], plan.first_flow(qp.end).hosts()[0]);
        if flow.background {
            return None;
        }
        let wires = &self.shared.wires.wires[self.first_ports[host.index()]..self.first_ports[host.index() + 1]];
        let replies = wires.iter().flat_map(Fifo::waiting).filter(|Arrival { packet, .. }| {
            packet.to == qp.end
                && matches!(packet.kind, Kind::Ack | Kind::Nak | Kind::Data)
                && packet.psn.since(last) >= 0
        });
        let unsent = now + shortest_delay(plan, &[host]);
        Some(replies.map(|reply| reply.stamp.time()).fold(timeout.min(unsent), Time::min))
    }

    #[cold]
    fn look_for_trouble(&mut self) {
        let (records, period, timer) = (&self.shared.records, self.watch.period, self.watch.timer);
        self.watch.next = self.now + period;
        if self.watch.closing.is_some() {
            return;
        }
        if records.counters.pause_frames > 0 {
            self.deadlock = self.find_deadlock(Time(self.now.0.saturating_sub(period.0)), timer);
        }
        if self.deadlock.is_some() {
            self.ending = Some((Ending::Deadlocked, self.now));
        } else if records.active > 0
            && self.now - records.last_progress >= timer
            && self.now - timer >= self.last_repair()
        {
            self.ending = Some((Ending::Stalled(timer), self.now));
        }
    }
}
