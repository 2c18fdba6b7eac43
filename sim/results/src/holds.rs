//! What holds flows back while the links that they could use have room.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use weir_fabric::{Control, Fabric, Plan, Restraint, View};
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;
use weir_scenario::measure::Measure;

use super::{Hop, timeline};

/// A link with less load than this is no bottleneck.
pub(crate) const BUSY: f64 = 0.8;
/// The most flows that one sample looks at.
const FLOWS: usize = 256;
/// A load is taken over at least this long and so many frames, or single packets would decide it.
const SHORTEST: Time = Time::us(4);
const FRAMES: u64 = 16;

/// Why a flow leaves room unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    /// Its algorithm has cut its rate or its window, and not yet raised them.
    Law,
    FixedRate,
    Window,
    Pauses,
    Timeouts,
    /// It shares a full link with others, and another of its equal paths has room.
    Collision,
}

/// How much of the flows' time one cause took.
#[derive(Clone, Debug, Default)]
pub(super) struct Held {
    /// In picoseconds of the run, each shared among the flows that were under way.
    pub time: f64,
    /// The same by flow, with the link at fault if there is one.
    pub cases: BTreeMap<(usize, Option<Hop>), f64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Holds {
    /// The time in which any flow was under way.
    pub(super) time: f64,
    pub(super) causes: BTreeMap<Hold, Held>,
}

impl Holds {
    pub(crate) fn watch<'f>(&'f mut self, plan: &'f Plan, measure: &Measure, fabric: Fabric<'f>) -> Fabric<'f> {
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
                self.add(&Interval { plan, view, before, now: &now }, &running.collect::<Vec<_>>());
            }
            before = Some(now);
        })
    }

    fn add(&mut self, interval: &Interval, running: &[usize]) {
        let chosen: Vec<_> = running.iter().copied().step_by(running.len().div_ceil(FLOWS).max(1)).collect();
        let mut sharers = BTreeMap::<_, usize>::new();
        for exit in chosen.iter().flat_map(|&flow| interval.plan.path(flow)) {
            // Of many flows, those that are left out are taken to share the link.
            *sharers.entry(exit).or_insert(usize::from(chosen.len() < running.len())) += 1;
        }
        for &flow in &chosen {
            let time = interval.length().0 as f64 / chosen.len() as f64;
            self.time += time;
            if let Some((hold, hop)) = interval.hold(flow, |exit| sharers[&exit] > 1) {
                let held = self.causes.entry(hold).or_default();
                held.time += time;
                *held.cases.entry((flow, hop)).or_default() += time;
            }
        }
    }
}

type Exit = (NodeId, u16);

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

/// The time between two samples.
struct Interval<'a, 'v, 'f> {
    plan: &'a Plan,
    view: &'a View<'v, 'f>,
    before: &'a Ports,
    now: &'a Ports,
}

impl Interval<'_, '_, '_> {
    fn length(&self) -> Time {
        self.now.time - self.before.time
    }

    /// The shares of it in which a port sent, and was paused.
    fn shares(&self, (node, port): Exit) -> [f64; 2] {
        let [before, now] = [self.before, self.now].map(|ports| ports.totals[node.index()][usize::from(port)]);
        let rate = self.plan.topology().ports(node)[usize::from(port)].link.rate;
        let sending = rate.time_for(Bytes(now.0.0.saturating_sub(before.0.0)));
        [sending, now.1 - before.1].map(|time| time.0 as f64 / self.length().0 as f64)
    }

    fn is_busy(&self, exit: Exit) -> bool {
        self.shares(exit)[0] >= BUSY
    }

    fn hold(&self, index: usize, is_shared: impl Fn(Exit) -> bool) -> Option<(Hold, Option<Hop>)> {
        let (plan, flow) = (self.plan, &self.plan.setup().flows[index]);
        let at = |hold, (node, port): Exit| (hold, Some(Hop::new(plan, node, port)));
        if let Some(full) = plan.path(index).find(|&exit| self.is_busy(exit)) {
            return (is_shared(full) && self.has_free_path(flow.from, flow.to)).then(|| at(Hold::Collision, full));
        }
        let is_paused = |&exit: &Exit| self.shares(exit)[1] > 1.0 - BUSY;
        if let Some(paused) =
            plan.path(index).filter(is_paused).last().filter(|_| plan.setup().switch.is_lossless(flow.priority))
        {
            return Some(at(Hold::Pauses, paused));
        }
        let is_cut = self.view.rate(index).is_some_and(|rate| (rate.0 as f64) < BUSY * plan.line_rate(index).0 as f64);
        let is_own_window = flow.window > Bytes(0) && !flow.window_follows_rate;
        let hold = match (self.view.restraint(index)?, flow.control) {
            (Restraint::Timeout, _) => Hold::Timeouts,
            (Restraint::Rate, Control::Fixed(_)) => Hold::FixedRate,
            (Restraint::Window, Control::Fixed(_)) => Hold::Window,
            (Restraint::Window, _) if is_own_window || !is_cut => Hold::Window,
            _ => Hold::Law,
        };
        Some((hold, None))
    }

    /// Whether the tables allow a path on which no link is busy.
    fn has_free_path(&self, from: NodeId, to: NodeId) -> bool {
        let (topology, mut seen, mut pending) = (self.plan.topology(), HashSet::new(), vec![from]);
        while let Some(node) = pending.pop() {
            if node == to {
                return true;
            }
            let free =
                self.plan.tables().next_hops(topology, node, to).iter().filter(|&&port| !self.is_busy((node, port)));
            pending.extend(
                free.map(|&port| topology.ports(node)[usize::from(port)].peer).filter(|&peer| seen.insert(peer)),
            );
        }
        false
    }
}
