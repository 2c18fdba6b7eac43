//! A run as a few hundred intervals: what each port did in them, and which flows were under way.

use std::cmp::Reverse;

use weir_fabric::{Fabric, Plan, View};
use weir_model::units::{Bytes, Time};
use weir_routing::{Link, NodeId};
use weir_scenario::measure::Measure;

use super::timeline;

/// A link with less load than this is no bottleneck.
pub(crate) const BUSY: f64 = 0.8;
/// A load is taken over at least this long and so many frames, or single packets would decide it.
const SHORTEST: Time = Time::us(4);
const FRAMES: u64 = 16;

pub(super) type Exit = (NodeId, u16);

/// The time between two samples.
pub(super) struct Interval<'a, 'v, 'f> {
    pub plan: &'a Plan,
    /// The run at its end.
    pub view: &'a View<'v, 'f>,
    /// The flows that are under way then.
    pub running: Vec<usize>,
    before: &'a Ports,
    now: &'a Ports,
}

/// Shows `visit` each interval of the measurement window.
pub(super) fn watch<'f>(
    plan: &'f Plan,
    measure: &Measure,
    fabric: Fabric<'f>,
    mut visit: impl FnMut(&Interval) + 'f,
) -> Fabric<'f> {
    let (flows, topology) = (&plan.setup().flows, plan.topology());
    let mut later: Vec<_> = (0..flows.len() as u32).collect();
    later.sort_unstable_by_key(|&flow| Reverse((flows[flow as usize].start, flow)));
    let used = topology.all_ports().filter(|&(node, port)| plan.is_in_use(node, port));
    let frames = used.map(|(node, port)| topology.ports(node)[usize::from(port)].link.rate).min();
    let frames = frames.map(|rate| rate.time_for(Bytes(FRAMES * u64::from(plan.setup().mtu))));
    let (shortest, mut due, mut before) = (frames.unwrap_or_default().max(SHORTEST), Vec::new(), None::<Ports>);
    fabric.sample(timeline::times(plan, measure.from, measure.to), move |view: &View| {
        if before.as_ref().is_some_and(|before| view.now() < before.time + shortest) {
            return;
        }
        let begun = later.partition_point(|&flow| flows[flow as usize].start > view.now());
        due.extend(later.drain(begun..).rev().map(|flow| flow as usize));
        due.retain(|&flow| !view.has_ended(flow));
        let now = Ports::read(plan, view);
        if let Some(before) = &before {
            let running =
                due.iter().copied().filter(|&flow| view.rate(flow).is_some() || view.restraint(flow).is_some());
            visit(&Interval { plan, view, running: running.collect(), before, now: &now });
        }
        before = Some(now);
    })
}

impl Interval<'_, '_, '_> {
    pub(super) fn length(&self) -> Time {
        self.now.time - self.before.time
    }

    pub(super) fn link(&self, (node, port): Exit) -> Link {
        self.plan.topology().ports(node)[usize::from(port)].link
    }

    /// The shares of it in which a port sent, and was paused.
    pub(super) fn shares(&self, exit @ (node, port): Exit) -> [f64; 2] {
        let [before, now] = [self.before, self.now].map(|ports| ports.totals[node.index()][usize::from(port)]);
        let sending = self.link(exit).rate.time_for(Bytes(now.0.0.saturating_sub(before.0.0)));
        [sending, now.1 - before.1].map(|time| time.0 as f64 / self.length().0 as f64)
    }

    pub(super) fn is_busy(&self, exit: Exit) -> bool {
        self.shares(exit)[0] >= BUSY
    }
}

/// What each port has sent, and how long it has been paused, by node.
struct Ports {
    time: Time,
    totals: Vec<Vec<(Bytes, Time)>>,
}

impl Ports {
    fn read(plan: &Plan, view: &View) -> Self {
        let of_node = |node| {
            let ports = 0..plan.topology().ports(node).len() as u16;
            ports.map(|port| (view.sent(node, port), view.pause_time(node, port))).collect()
        };
        Self { time: view.now(), totals: plan.topology().nodes().map(of_node).collect() }
    }
}
