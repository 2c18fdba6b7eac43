//! Where one algorithm starves another that shares its priority.
//!
//! In each interval, every QP's goodput is set against its max-min fair rate among the QPs under way. That rate allows
//! for slow links, fixed rates and bottlenecks elsewhere. A shortfall is put down to the busy link of the QP's path that
//! has the longest queue, and compared with what the other algorithms' QPs get there.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use weir_fabric::{Control, Fabric, Flow, Plan, Restraint, Verb};
use weir_model::units::Bytes;
use weir_scenario::measure::Measure;

use super::interval::{self, Exit, Interval};
use super::{Hop, max_min_rates};

/// The starved get less than this much of their fair rates, and the rivals so many times as much of theirs.
const STARVED: f64 = 0.5;
const DISPARITY: f64 = 3.0;
/// A QP whose messages take fewer idle round trips than this at its fair rate is bound by latency, not by its share.
const LARGE: f64 = 20.0;
/// Algorithms need this many round trips together to settle.
const SETTLED: f64 = 50.0;

/// One algorithm's flows got far less than another's, on a link and a priority that they shared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Starvation {
    /// The algorithm that was starved.
    pub cc: String,
    /// The one that took its share.
    pub rival: String,
    /// Their priority.
    pub priority: u8,
    /// The link. If there are several, the one on which the most goodput was lost.
    #[serde(flatten)]
    pub hop: Hop,
    /// How long they shared it while it was busy.
    pub time_ns: u64,
    /// The mean goodput of a starved QP in that time.
    pub goodput_bps: u64,
    /// What it would have been under max-min fairness.
    pub fair_bps: u64,
    /// That of a rival QP.
    pub rival_goodput_bps: u64,
}

/// Means over an algorithm's QPs on a link, in bits per second and in seconds, or their integrals over time.
#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    goodput: f64,
    fair: f64,
    round_trip: f64,
}

impl Usage {
    fn add(&mut self, other: Self, weight: f64) {
        self.goodput += weight * other.goodput;
        self.fair += weight * other.fair;
        self.round_trip += weight * other.round_trip;
    }

    fn mean(all: &[Self]) -> Self {
        let mut mean = Self::default();
        all.iter().for_each(|usage| mean.add(*usage, 1.0 / all.len() as f64));
        mean
    }
}

/// The time in which one algorithm was limited by a link that another used, and the integrals of both.
#[derive(Clone, Copy, Debug, Default)]
struct Contest {
    time: f64,
    own: Usage,
    rival: Usage,
}

/// The messages of a QP that were under way at an interval's start, and what they had had acknowledged.
#[derive(Debug)]
struct Backlog {
    flows: Vec<usize>,
    acked: Bytes,
}

#[derive(Debug, Default)]
pub(super) struct Contests<'a> {
    backlogs: Vec<Backlog>,
    /// By priority, algorithm, rival and link.
    totals: BTreeMap<(u8, &'a str, &'a str, Exit), Contest>,
}

impl<'a> Contests<'a> {
    /// Takes no samples unless some priority has two algorithms.
    pub(super) fn watch<'f>(&'f mut self, plan: &'a Plan, measure: &Measure, fabric: Fabric<'f>) -> Fabric<'f> {
        let (setup, mut first) = (plan.setup(), BTreeMap::new());
        let mut names = setup.flows.iter().map(|flow| (flow.priority, setup.control_name(flow.control)));
        if names.all(|(priority, name)| *first.entry(priority).or_insert(name) == name) {
            return fabric;
        }
        let links = setup.faults.iter().filter_map(|fault| fault.links().filter(|links| links.ends.is_some()));
        let ends = links.flat_map(|links| links.receivers(plan.topology()));
        let faulty = ends.map(|(node, port)| plan.topology().ports(node)[usize::from(port)]);
        let faulty = faulty.map(|far| (far.peer, far.peer_port)).collect();
        interval::watch(plan, measure, fabric, move |interval| {
            self.add(plan, interval, &faulty);
            self.backlogs = backlogs(interval);
        })
    }

    fn add(&mut self, plan: &'a Plan, interval: &Interval, faulty: &BTreeSet<Exit>) {
        let (setup, time) = (plan.setup(), interval.length().0 as f64 / 1e12);
        self.backlogs.retain(|backlog| !backlog.flows.iter().all(|&flow| interval.view.has_ended(flow)));
        let paths: Vec<Vec<_>> = self.backlogs.iter().map(|backlog| plan.path(backlog.flows[0]).collect()).collect();
        let fair_rates = fair_goodputs(interval, &self.backlogs, &paths);

        // By link and priority, and by algorithm: the QPs that cross the link, and those that it limits.
        let mut users = BTreeMap::<_, BTreeMap<_, [Vec<Usage>; 2]>>::new();
        for ((backlog, path), fair) in self.backlogs.iter().zip(&paths).zip(fair_rates) {
            let flow = &setup.flows[backlog.flows[0]];
            let round_trip = 2.0 * path.iter().map(|&exit| interval.link(exit).delay.0 as f64 / 1e12).sum::<f64>();
            let size: f64 = backlog.flows.iter().map(|&flow| 8.0 * setup.flows[flow].size.0 as f64).sum();
            if size < LARGE * round_trip * fair {
                continue;
            }
            let goodput = 8.0 * acked(interval, &backlog.flows).0.saturating_sub(backlog.acked.0) as f64 / time;
            let is_excused =
                is_self_limited(interval, backlog.flows[0]) || path.iter().any(|exit| faulty.contains(exit));
            let busy = path.iter().copied().filter(|&exit| interval.is_busy(exit));
            let wait = |&exit: &Exit| interval.link(exit).rate.time_for(interval.view.longest_queue(exit.0, exit.1));
            let bottleneck = busy.clone().max_by_key(wait).filter(|_| !is_excused);
            for exit in busy {
                let algorithms = users.entry((exit, flow.priority)).or_default();
                let [crossing, limited] = algorithms.entry(setup.control_name(flow.control)).or_default();
                let usage = Usage { goodput, fair, round_trip };
                crossing.push(usage);
                limited.extend((bottleneck == Some(exit)).then_some(usage));
            }
        }
        for (&(exit, priority), algorithms) in &users {
            for ((own, [_, limited]), (rival, [crossing, _])) in algorithms.iter().cartesian_product(algorithms) {
                if own != rival && !limited.is_empty() {
                    let contest = self.totals.entry((priority, own, rival, exit)).or_default();
                    contest.time += time;
                    contest.own.add(Usage::mean(limited), time);
                    contest.rival.add(Usage::mean(crossing), time);
                }
            }
        }
    }

    /// One for each priority and pair of algorithms.
    pub(super) fn starvations(&self, plan: &Plan) -> Vec<Starvation> {
        let starved = self.totals.iter().filter(|(_, Contest { time, own, rival })| {
            let (own_part, rivals_part) = (own.goodput / own.fair, rival.goodput / rival.fair);
            let is_settled = *time >= SETTLED * own.round_trip / time;
            is_settled && own_part < STARVED && rivals_part > (DISPARITY * own_part).max(1.0)
        });
        let loss = |contest: &Contest| contest.own.fair - contest.own.goodput;
        let pairs = starved.chunk_by(|((priority, own, rival, _), _)| (*priority, *own, *rival));
        let worst = pairs.into_iter().filter_map(|(_, links)| links.max_by(|a, b| loss(a.1).total_cmp(&loss(b.1))));
        let starvations = worst.map(|(&(priority, cc, rival, (node, port)), contest)| Starvation {
            cc: cc.into(),
            rival: rival.into(),
            priority,
            hop: Hop::new(plan, node, port),
            time_ns: (contest.time * 1e9).round() as u64,
            goodput_bps: (contest.own.goodput / contest.time) as u64,
            fair_bps: (contest.own.fair / contest.time) as u64,
            rival_goodput_bps: (contest.rival.goodput / contest.time) as u64,
        });
        starvations.collect()
    }
}

fn acked(interval: &Interval, flows: &[usize]) -> Bytes {
    Bytes(flows.iter().map(|&flow| interval.view.flow(flow).acked.0).sum())
}

/// Those at the interval's end.
fn backlogs(interval: &Interval) -> Vec<Backlog> {
    let mut qps = BTreeMap::<_, Vec<_>>::new();
    for &index in &interval.running {
        let Flow { from, to, qp, verb, .. } = interval.plan.setup().flows[index];
        qps.entry((from, to, verb == Verb::Read, qp.ok_or(index))).or_default().push(index);
    }
    qps.into_values().map(|flows| Backlog { acked: acked(interval, &flows), flows }).collect()
}

/// Whether a fixed rate or a window of the scenario's holds a flow back, whatever its rivals do.
fn is_self_limited(interval: &Interval, index: usize) -> bool {
    let (setup, restraint) = (interval.plan.setup(), interval.view.restraint(index));
    let Flow { control, window, window_follows_rate, .. } = setup.flows[index];
    let is_replaced = setup.algorithm(control).is_some_and(|it| it.traits.sets_window);
    let has_window = window > Bytes(0) && !window_follows_rate && !is_replaced;
    matches!(control, Control::Fixed(_)) || has_window && restraint == Some(Restraint::Window)
}

/// Each QP's, under max-min fairness.
fn fair_goodputs(interval: &Interval, backlogs: &[Backlog], paths: &[Vec<Exit>]) -> Vec<f64> {
    let setup = interval.plan.setup();
    let exits: Vec<_> = paths.iter().flatten().copied().unique().collect();
    let numbers: HashMap<_, usize> = exits.iter().zip(0..).collect();
    let paths: Vec<Vec<_>> = paths.iter().map(|path| path.iter().map(|exit| numbers[exit]).collect()).collect();
    let limits = backlogs.iter().map(|backlog| match setup.flows[backlog.flows[0]].control {
        Control::Fixed(rate) => rate.0 as f64,
        _ => f64::INFINITY,
    });
    let capacities: Vec<_> = exits.iter().map(|&exit| interval.link(exit).rate.0 as f64).collect();
    let rates = max_min_rates(&capacities, &paths.iter().map(Vec::as_slice).zip(limits).collect::<Vec<_>>());
    let payload = f64::from(setup.mtu) / f64::from(setup.mtu + setup.framing.overhead());
    rates.into_iter().map(|rate| rate * payload).collect()
}
