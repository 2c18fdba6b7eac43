//! A few hundred samples of a run, however long it turns out to be.

use std::cmp::Reverse;

use itertools::Itertools;
use weir_fabric::{Fabric, Plan, View};
use weir_model::units::{Bytes, Rate, Time};
use weir_report::plot::MOST_LINES;
use weir_routing::NodeId;
use weir_scenario::measure::Measure;

use super::Hop;

/// A timeline keeps up to twice this many samples. When it is full it forgets every other, and goes on at half the pace.
const SAMPLES: u64 = 150;
const SHORTEST_STEP: Time = Time::ns(20);
/// Which queue will matter is known only at the end, so each sample keeps this many of the longest.
const QUEUES: usize = 32;

/// The fabric at one instant.
#[derive(Clone, Debug)]
pub(crate) struct Moment {
    /// Since the first flow's start.
    pub time: Time,
    /// What all hosts have put on the wire.
    pub sent: Bytes,
    /// Those of [`Timeline::flows`], while they run.
    pub rates: Vec<Option<Rate>>,
    pub pause_frames: u64,
    pub drops: u64,
    pub retransmissions: u64,
    /// The longest first.
    queues: Vec<(Bytes, NodeId, u16)>,
}

impl Moment {
    pub(crate) fn longest_queue(&self) -> Bytes {
        self.queues.first().map_or(Bytes(0), |(bytes, ..)| *bytes)
    }

    /// A port's queue, unless too many others were longer.
    pub(crate) fn queue(&self, hop: Hop) -> Option<Bytes> {
        let kept = self.queues.iter().find(|(_, node, port)| (node.0, *port) == (hop.node, hop.port));
        kept.map(|(bytes, ..)| *bytes).or((self.queues.len() < QUEUES).then_some(Bytes(0)))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// The flows that are followed: the first of `measure.rates`, or else the largest.
    pub flows: Vec<usize>,
    pub moments: Vec<Moment>,
}

impl Timeline {
    pub(crate) fn new(plan: &Plan, measure: &Measure) -> Self {
        let flows = &plan.setup().flows;
        let flows = match &measure.rates[..] {
            [] => (0..flows.len())
                .k_smallest_by_key(MOST_LINES, |&flow| (Reverse(flows[flow].size), flow))
                .sorted()
                .collect(),
            chosen => chosen.iter().take(MOST_LINES).map(|&flow| flow as usize).collect(),
        };
        Self { flows, moments: Vec::new() }
    }

    pub(crate) fn watch<'f>(&'f mut self, plan: &'f Plan, measure: &Measure, fabric: Fabric<'f>) -> Fabric<'f> {
        let (topology, first_start) = (plan.topology(), plan.first_start());
        let (outputs, hosts): (Vec<_>, Vec<_>) = topology.all_ports().partition(|(node, _)| topology.is_switch(*node));
        fabric.sample(times(plan, measure.from, measure.to), move |view: &View| {
            if self.moments.len() as u64 > 2 * SAMPLES {
                self.moments = std::mem::take(&mut self.moments).into_iter().step_by(2).collect();
            }
            let queues = outputs.iter().map(|&(node, port)| (view.longest_queue(node, port), node, port));
            self.moments.push(Moment {
                time: view.now() - first_start,
                sent: Bytes(hosts.iter().map(|&(host, port)| view.sent(host, port).0).sum()),
                rates: self.flows.iter().map(|&flow| view.rate(flow)).collect(),
                pause_frames: view.counters().pause_frames,
                drops: view.counters().drops(),
                retransmissions: view.counters().retransmissions,
                queues: queues.filter(|(bytes, ..)| *bytes > Bytes(0)).k_largest(QUEUES).collect(),
            });
        })
    }
}

/// The time up to which a run goes unless it fails: its last flow's start, or its stop if it waits for none.
pub(crate) fn least_end(plan: &Plan) -> Time {
    let setup = plan.setup();
    let starts = setup.flows.iter().filter(|flow| !flow.background).map(|flow| flow.start);
    starts.max().map_or(setup.stop, |last| last.min(setup.stop))
}

/// When samples are taken. The step doubles each time that a timeline is full.
pub(crate) fn times(plan: &Plan, from: Time, to: Option<Time>) -> impl Iterator<Item = Time> + use<> {
    let last = to.unwrap_or(plan.setup().stop);
    let first_step = (least_end(plan).min(last).0.saturating_sub(from.0) / SAMPLES).max(SHORTEST_STEP.0);
    let steps = std::iter::successors(Some((0, first_step)), |&(since, step)| {
        let step = if since == 2 * SAMPLES * step { 2 * step } else { step };
        Some((since + step, step))
    });
    steps.map(move |(since, _)| from + Time(since)).take_while(move |&time| time <= last)
}

#[cfg(test)]
mod tests {
    use super::*;
    use weir_scenario::Overrides;
    use weir_scenario::Scenario;

    #[test]
    fn a_run_of_unknown_length_is_sampled_evenly_to_its_end() {
        let scenario = Scenario::load("incast".as_ref(), &Overrides::default()).unwrap();
        let (plan, measure) = (scenario.plan(), scenario.measure());
        let mut timeline = Timeline::new(plan, measure);
        let outcome = timeline.watch(plan, measure, Fabric::new(plan)).run();
        let (moments, peak) = (&timeline.moments, outcome.peak.unwrap().bytes.0);
        let step = moments.windows(2).map(|pair| pair[1].time - pair[0].time).all_equal_value().unwrap();
        assert!((150..=301).contains(&moments.len()) && outcome.end - moments.last().unwrap().time < step);
        assert!((peak * 9 / 10..=peak).contains(&moments.iter().map(|moment| moment.longest_queue().0).max().unwrap()));
        assert_eq!(outcome, Fabric::new(plan).run(), "sampling changes nothing");
    }
}
