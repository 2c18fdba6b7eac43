//! What is measured of a run with long flows in the background and short messages over them.

use weir_fabric::Flow;
use weir_results::{Results, Summary};

use crate::evidence::Cell;
use crate::measure::Measure;
use crate::samples::Samples;

pub(super) struct Run {
    summary: Summary,
    /// The short messages' completion times in microseconds, in ascending order.
    latencies: Vec<f64>,
    /// The long flows' mean, in Gb/s.
    goodput: Option<f64>,
}

impl Run {
    pub(super) fn of(results: &Results, _: &Samples) -> Self {
        let (summary, flows) = (results.summary().clone(), &results.setup().flows);
        let is_measured = |flow: &Flow| !flow.background && flow.start.0 / 1000 >= summary.measured.start_ns;
        let short = flows.iter().zip(&results.outcome().flows).filter(|(flow, _)| is_measured(flow));
        let mut latencies: Vec<_> = short.filter_map(|(_, it)| Some((it.finish? - it.start?).0 as f64 / 1e6)).collect();
        latencies.sort_unstable_by(f64::total_cmp);
        let long = (0..flows.len()).filter(|&flow| flows[flow].background);
        let goodput = Cell::of(long.filter_map(|flow| Some(results.goodput_bps(flow)? as f64 / 1e9)).collect()).mean();
        Self { summary, latencies, goodput }
    }

    fn latency(&self, percent: usize) -> Option<f64> {
        self.latencies.get(self.latencies.len() * percent / 100).copied()
    }
}

pub(super) const MEDIAN: Measure<Run> = Measure::new("Median latency (us)", 1, |it| it.latency(50));
pub(super) const TAIL: Measure<Run> = Measure::new("p99 latency (us)", 1, |it| it.latency(99));
pub(super) const GOODPUT: Measure<Run> = Measure::new("A long flow (Gb/s)", 2, |it| it.goodput);

/// Which mechanism acted.
pub(super) const ACTIONS: [Measure<Run>; 5] = [
    Measure::new("Counts", 0, |it| Some(it.summary.counts as f64)),
    Measure::new("Marks withheld", 0, |it| Some(it.summary.marks_withheld as f64)),
    Measure::new("Deflections", 0, |it| Some(it.summary.deflections as f64)),
    Measure::new("Fallbacks", 0, |it| Some(*it.summary.counters.get("fallbacks")? as f64)),
    Measure::new("CNPs", 0, |it| Some(it.summary.cnps as f64)),
];
