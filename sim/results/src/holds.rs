//! What holds flows back while the links that they could use have room.

use std::collections::{BTreeMap, HashSet};

use weir_fabric::{Control, Fabric, Plan, Restraint};
use weir_model::units::Bytes;
use weir_routing::NodeId;
use weir_scenario::measure::Measure;

use super::Hop;
use super::interval::{self, BUSY, Exit, Interval};

/// The most flows that one sample looks at.
const FLOWS: usize = 256;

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
        interval::watch(plan, measure, fabric, |interval| self.add(interval))
    }

    fn add(&mut self, interval: &Interval) {
        let running = &interval.running;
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

impl Interval<'_, '_, '_> {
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
        let is_own_window = plan.window(index) > Bytes(0) && !flow.window_follows_rate;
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
