//! The figures of the measurement window.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_fabric::{Counters, DropCause};
use weir_model::units::{Bytes, Time};
use weir_scenario::measure::Measure;

use super::flows::Flows;
use super::window::{Window, bits_per_second};
use super::{Hop, LinkLoad, SizeClass, ns};

/// The port that was paused longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MostPaused {
    /// Which it is.
    #[serde(flatten)]
    pub hop: Hop,
    /// How long it was paused.
    pub time_ns: u64,
}

/// The figures of the measurement window. The manual's page on output defines each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the file")]
pub struct Measured {
    pub start_ns: u64,
    pub end_ns: u64,
    pub all_sizes: SizeClass,
    pub by_size: Vec<SizeClass>,
    pub goodput_bps: Option<u64>,
    pub jain_index: Option<f64>,
    pub busiest_link: Option<LinkLoad>,
    pub pause_time_ns: u64,
    pub paused_ports: usize,
    pub most_paused: Option<MostPaused>,
    pub pause_frames: u64,
    pub drops: u64,
    pub drops_by_cause: BTreeMap<String, u64>,
    pub retransmissions: u64,
    pub timeouts: u64,
}

impl Measured {
    pub(super) fn new(flows: &Flows, measure: &Measure) -> Self {
        let Window { opening, closing, .. } = &flows.window;
        let within = |total: &dyn Fn(&Counters) -> u64| total(&closing.counters) - total(&opening.counters);
        let pauses = closing
            .pauses
            .iter()
            .map(|(port, &time)| (*port, time - opening.pauses.get(port).copied().unwrap_or_default()));
        let pauses = pauses.filter(|(_, time)| *time > Time(0));
        let most_paused = pauses.clone().min_by_key(|(_, time)| Reverse(*time));
        let measured = flows.rows().filter(|row| row.measured);
        let acked = Bytes((0..closing.acked.len()).map(|flow| flows.window.acked(flow).0).sum());
        Self {
            start_ns: ns(opening.time),
            end_ns: ns(closing.time),
            all_sizes: SizeClass::of_all(measured.clone()),
            by_size: SizeClass::split(measured, &measure.sizes),
            goodput_bps: bits_per_second(acked, closing.time - opening.time),
            jain_index: jain_index(flows.rows().filter_map(|row| row.goodput_bps)),
            busiest_link: flows.window.loads(flows.plan).min_by(|a, b| b.load.total_cmp(&a.load)),
            pause_time_ns: pauses.clone().map(|(_, time)| ns(time)).sum(),
            paused_ports: pauses.count(),
            most_paused: most_paused
                .map(|((node, port), time)| MostPaused { hop: Hop::new(flows.plan, node, port), time_ns: ns(time) }),
            pause_frames: within(&|counters| counters.pause_frames),
            drops: within(&Counters::drops),
            drops_by_cause: DropCause::ALL
                .iter()
                .map(|&cause| (cause.name().into(), within(&|counters| counters.dropped(cause))))
                .collect(),
            retransmissions: within(&|counters| counters.retransmissions),
            timeouts: within(&|counters| counters.timeouts),
        }
    }
}

/// Jain's index of fairness, if any rate is above 0.
pub fn jain_index(rates: impl Iterator<Item = u64>) -> Option<f64> {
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
