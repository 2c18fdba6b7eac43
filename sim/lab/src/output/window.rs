//! What happened within the measurement window.

use std::collections::BTreeMap;

use serde::Serialize;
use weir_fabric::{DropCause, Outcome, Plan};
use weir_model::units::{Bytes, Time};

use super::flows::Flows;
use super::{Measure, SizeClass, ns};

/// The span that was measured, and what each flow gained in it.
#[derive(Clone, Debug)]
pub(super) struct Window {
    start: Time,
    end: Time,
    pub acked: Vec<Bytes>,
}

impl Window {
    pub fn whole(plan: &Plan, outcome: &Outcome) -> Self {
        let acked = outcome.flows.iter().map(|flow| flow.acked).collect();
        Self { start: plan.first_start().min(outcome.end), end: outcome.end, acked }
    }

    /// A flow's goodput over the part of the window in which it ran, if there is one.
    pub fn goodput(&self, flow: usize, start: Time, finish: Option<Time>) -> Option<u64> {
        let (start, end) = (start.max(self.start), finish.map_or(self.end, |finish| finish.min(self.end)));
        bits_per_second(self.acked[flow], Time(end.0.saturating_sub(start.0)))
    }
}

pub(super) fn bits_per_second(bytes: Bytes, time: Time) -> Option<u64> {
    (time.0 > 0).then(|| (bytes.0 as f64 * 8e12 / time.0 as f64).round() as u64)
}

/// The figures of the measurement window. The manual's page on results defines each.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the file")]
pub struct Measured {
    pub start_ns: u64,
    pub end_ns: u64,
    pub all_sizes: SizeClass,
    pub by_size: Vec<SizeClass>,
    pub goodput_bps: Option<u64>,
    pub jain_index: Option<f64>,
    pub pause_frames: u64,
    pub drops: u64,
    pub drops_by_cause: BTreeMap<&'static str, u64>,
    pub retransmissions: u64,
    pub timeouts: u64,
}

impl Measured {
    pub(super) fn new(flows: &Flows, measure: &Measure) -> Self {
        let (Window { start, end, acked }, counters) = (&flows.window, &flows.outcome.counters);
        let measured = flows.rows().filter(|row| row.measured);
        Self {
            start_ns: ns(*start),
            end_ns: ns(*end),
            all_sizes: SizeClass::of_all(measured.clone()),
            by_size: SizeClass::split(measured, &measure.sizes),
            goodput_bps: bits_per_second(Bytes(acked.iter().map(|bytes| bytes.0).sum()), *end - *start),
            jain_index: jain_index(flows.rows().filter_map(|row| row.goodput_bps)),
            pause_frames: counters.pause_frames,
            drops: counters.drops(),
            drops_by_cause: DropCause::ALL.iter().map(|&cause| (cause.name(), counters.dropped(cause))).collect(),
            retransmissions: flows.rows().map(|row| row.retransmissions).sum(),
            timeouts: flows.rows().map(|row| row.timeouts).sum(),
        }
    }
}

fn jain_index(rates: impl Iterator<Item = u64>) -> Option<f64> {
    let add = |(count, sum, squares), rate: f64| (count + 1.0, sum + rate, squares + rate * rate);
    let (count, sum, squares): (f64, f64, f64) = rates.map(|rate| rate as f64).fold((0.0, 0.0, 0.0), add);
    (sum > 0.0).then(|| (sum * sum / (count * squares)).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jains_index_runs_from_one_over_the_count_to_one() {
        let index = |rates: &[u64]| jain_index(rates.iter().copied());
        assert_eq!([index(&[7, 7, 7]), index(&[1, 3]), index(&[0, 0, 0, 9])], [Some(1.0), Some(0.8), Some(0.25)]);
        assert_eq!([index(&[]), index(&[0, 0])], [None, None]);
    }
}
