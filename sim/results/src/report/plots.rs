//! A run's plots, and those of several runs together.

use itertools::Itertools;
use weir_model::units::{Bytes, Time};
use weir_report::plot::{Axis, Level, Line, Plot};

use crate::{Moment, Results, Timeline};

const TIME: &str = "Time since the first flow's start (us)";
/// A class of sizes spans a factor of two, and more if it would have fewer flows than this, or an eighth of all.
const LEAST_CLASS: usize = 100;
/// Throughput is averaged over at least this long and three samples, or single packets would show.
const SMOOTHING: Time = Time::us(2);

type Curve = Vec<(f64, Option<f64>)>;

fn us(time: Time) -> f64 {
    time.0 as f64 / 1e6
}

fn kb(bytes: Bytes) -> f64 {
    bytes.0 as f64 / 1e3
}

fn over_time(timeline: &Timeline, value: impl Fn(&Moment) -> Option<f64>) -> Curve {
    timeline.moments.iter().map(|moment| (us(moment.time), value(moment))).collect()
}

/// What runs of the same flows are compared by.
#[derive(Clone, Debug)]
pub struct Curves {
    /// The size of all flows, if they have one. Slowdown is then over its percentiles, and not over sizes.
    only_size: Option<Bytes>,
    median: Curve,
    tail: Curve,
    longest_queue: Curve,
    throughput: Curve,
}

impl Curves {
    pub(super) fn new(results: &Results, timeline: &Timeline) -> Self {
        let flows: Vec<_> = results.measured_flows().sorted_unstable_by_key(|(size, _)| *size).collect();
        let only_size = flows.iter().map(|(size, _)| *size).all_equal_value().ok();
        let (median, tail) = if only_size.is_some() { (Vec::new(), by_rank(&flows)) } else { by_size(&flows) };
        let step = timeline.moments.iter().next_tuple().map_or(SMOOTHING, |(first, second)| second.time - first.time);
        let steps = timeline.moments.iter().step_by(SMOOTHING.0.div_ceil(step.0).clamp(3, 30) as usize).tuple_windows();
        let gbps =
            |from: &Moment, to: &Moment| 8e3 * (to.sent.0 as f64 - from.sent.0 as f64) / (to.time - from.time).0 as f64;
        Self {
            only_size,
            median,
            tail,
            longest_queue: over_time(timeline, |moment| Some(kb(moment.longest_queue()))),
            throughput: steps.map(|(from, to)| ((us(from.time) + us(to.time)) / 2.0, Some(gbps(from, to)))).collect(),
        }
    }

    pub(super) fn slowdown_plot(&self) -> Plot {
        match self.only_size {
            Some(_) => Self::slowdowns(&[("Flows that completed", self)]),
            None => {
                let mut plot = Self::slowdowns(&[("99th percentile", self)]);
                plot.lines.push(Line::through("Median", 1, &self.median));
                Plot { title: "Slowdown by flow size".into(), ..plot }
            }
        }
    }

    /// Some runs' slowdowns by size, each under its label.
    pub fn slowdowns(runs: &[(&str, &Self)]) -> Plot {
        let (title, x) = match runs[0].1.only_size {
            Some(size) => (format!("Slowdown of the flows, all of {size}"), Axis::linear("Share of the flows (%)")),
            None => ("Slowdown by flow size: 99th percentile".into(), Axis::logarithmic("Flow size (KB)")),
        };
        let y = if runs[0].1.only_size.is_some() { Axis::linear } else { Axis::logarithmic };
        Plot::new(&title, x, y("Slowdown"), lines(runs, |curves| &curves.tail))
    }

    /// The same for their longest queues over time.
    pub fn queues(runs: &[(&str, &Self)]) -> Plot {
        let lines = lines(runs, |curves| &curves.longest_queue);
        Plot::new("The longest queue in the fabric", Axis::linear(TIME), Axis::linear("Queue (KB)"), lines)
    }

    /// The same for what their hosts sent.
    pub fn throughputs(runs: &[(&str, &Self)]) -> Plot {
        let lines = lines(runs, |curves| &curves.throughput);
        Plot::new("What all hosts send", Axis::linear(TIME), Axis::linear("On the wire (Gb/s)"), lines)
    }
}

fn lines(runs: &[(&str, &Curves)], curve: fn(&Curves) -> &Curve) -> Vec<Line> {
    runs.iter().enumerate().map(|(index, (label, curves))| Line::through(label, index, curve(curves))).collect()
}

/// A flow that did not complete is slower than any that did.
fn ranked(flows: &[(Bytes, Option<f64>)]) -> Vec<Option<f64>> {
    let slowdowns = flows.iter().map(|(_, slowdown)| slowdown.unwrap_or(f64::INFINITY));
    slowdowns.sorted_unstable_by(f64::total_cmp).map(|slowdown| slowdown.is_finite().then_some(slowdown)).collect()
}

fn by_rank(flows: &[(Bytes, Option<f64>)]) -> Curve {
    let ranked = ranked(flows);
    let ranks = (0..ranked.len()).rev().step_by(ranked.len().div_ceil(200)).rev();
    ranks.map(|rank| (100.0 * (rank + 1) as f64 / ranked.len() as f64, ranked[rank])).collect()
}

/// The median and the 99th percentile of each class, at its median size. Flows of one size share a class.
fn by_size(flows: &[(Bytes, Option<f64>)]) -> (Curve, Curve) {
    let mut rest = flows;
    let classes = std::iter::from_fn(|| {
        let (least, _) = *rest.get(LEAST_CLASS.min(flows.len() / 8)).or(rest.last())?;
        let largest = least.0.max(rest[0].0.0.saturating_mul(2));
        let class = rest.split_off(..rest.partition_point(|(size, _)| size.0 <= largest))?;
        let (size, class) = (kb(class[class.len() / 2].0), ranked(class));
        let point = |percent: usize| (size, class[class.len() * percent / 100]);
        Some((point(50), point(99)))
    });
    classes.unzip()
}

pub(super) fn rates(results: &Results, timeline: &Timeline) -> Plot {
    let line = |(index, &number): (usize, &usize)| {
        let flow = &results.setup().flows[number];
        let label = format!("Flow {number}, host {} to {}", flow.from, flow.to);
        Line::through(&label, index, &over_time(timeline, |moment| Some(moment.rates[index]?.0 as f64 / 1e9)))
    };
    let title = match (timeline.flows.len(), results.summary().flows) {
        (shown, all) if shown < all => format!("The rates of {shown} of the {all} flows"),
        _ => "The flows' rates".into(),
    };
    let lines = timeline.flows.iter().enumerate().map(line).collect();
    Plot::new(&title, Axis::linear(TIME), Axis::linear("Paced rate (Gb/s)"), lines)
}

/// The queue that grew longest, against the thresholds there.
pub(super) fn queue(results: &Results, timeline: &Timeline) -> Option<Plot> {
    let peak = results.summary().peak_queue?;
    let fastest = Some(peak.greatest_input_limit_bytes).filter(|&most| most > peak.input_limit_bytes);
    let limit = results.at_limit(["PFC", "Drops"]);
    let thresholds = [
        ("ECN's Kmin".into(), peak.kmin_bytes),
        ("ECN's Kmax".into(), peak.kmax_bytes),
        (format!("{limit}, from one input"), Some(peak.input_limit_bytes)),
        (format!("{limit}, from all inputs"), Some(peak.all_inputs_limit_bytes)),
        (format!("{limit}, from the fastest input"), fastest),
    ];
    let level = |(name, bytes): (String, Option<u64>)| {
        bytes.map(Bytes).map(|bytes| Level { label: format!("{name}: {bytes}"), y: kb(bytes) })
    };
    let levels: Vec<_> = thresholds.into_iter().filter_map(level).collect();

    // Thresholds far above the queue would flatten it on a linear axis.
    let is_far = levels.iter().any(|level| level.y > 6.0 * kb(Bytes(results.summary().peak_queue_bytes)));
    let (y, floor) =
        if is_far { (Axis::logarithmic("Queue (KB, at least 1)"), 1.0) } else { (Axis::linear("Queue (KB)"), 0.0) };
    let own = over_time(timeline, |moment| Some(kb(moment.queue(peak.hop)?).max(floor)));
    let longest = over_time(timeline, |moment| Some(kb(moment.longest_queue()).max(floor)));
    let mut lines = vec![Line::through(&format!("From {}", results.link(peak.hop)), 0, &own)];
    lines.extend((longest != own).then(|| Line::through("The longest in the fabric", 4, &longest)));
    Some(Plot { levels, ..Plot::new("The queue that grew longest", Axis::linear(TIME), y, lines) })
}

pub(super) fn losses(timeline: &Timeline) -> Plot {
    let line = |label, family, count: fn(&Moment) -> u64| {
        Line::through(label, family, &over_time(timeline, |moment| Some(count(moment) as f64)))
    };
    let lines = vec![
        line("Pause frames", 0, |moment| moment.pause_frames),
        line("Drops", 1, |moment| moment.drops),
        line("Packets sent again", 2, |moment| moment.retransmissions),
    ];
    Plot::new("Pauses and drops so far", Axis::linear(TIME), Axis::linear("Count"), lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flows_of_one_size_share_a_class_and_an_unfinished_one_leaves_a_gap() {
        let short = (1..=100).map(|slowdown| (Bytes(1000), Some(f64::from(slowdown))));
        let flows: Vec<_> =
            short.chain([(Bytes(5000), Some(2.0)), (Bytes(8000), None), (Bytes(9000), Some(3.0))]).collect();
        let (median, tail) = by_size(&flows);
        assert_eq!(median, [(1.0, Some(51.0)), (8.0, Some(3.0))]);
        assert_eq!(tail, [(1.0, Some(100.0)), (8.0, None)]);
    }
}
