//! What is measured of a run in a situation.

use weir_fabric::FlowOutcome;
use weir_model::units::Time;
use weir_results::{Results, Summary, jain_index};

use super::optimum::Optimum;
use crate::measure::Measure;
use crate::samples::Samples;

pub(super) struct Run {
    summary: Summary,
    /// In bits per second.
    optimum: f64,
    /// Each long flow's goodput over its goodput in the optimum, by its number.
    shares: Vec<(usize, f64)>,
    wait: Option<Time>,
    header: u16,
    pub finishes: Vec<Option<Time>>,
}

impl Run {
    pub(super) fn of(results: &Results, samples: &Samples, optimum: &Optimum) -> Self {
        let share = |&(flow, fair): &(usize, f64)| {
            let FlowOutcome { start, finish, acked, .. } = results.outcome().flows[flow];
            let whole = finish.zip(start).map(|(finish, start)| 8e12 * acked.0 as f64 / (finish - start).0 as f64);
            Some((flow, whole.or_else(|| Some(results.goodput_bps(flow)? as f64))? / fair))
        };
        let headers = results.scenario().plan().algorithms().map(|(_, it)| it.header(results.setup().framing));
        Self {
            summary: results.summary().clone(),
            optimum: optimum.goodput,
            shares: optimum.shares.iter().filter_map(share).collect(),
            wait: samples.percentile(99, |sample| sample.wait),
            header: headers.max().unwrap_or(0),
            finishes: results.outcome().flows.iter().map(|flow| flow.finish).collect(),
        }
    }

    pub(super) fn has_fallen_back(&self) -> bool {
        self.summary.counters.get("fallbacks").is_some_and(|&times| times > 0)
    }

    fn goodput(&self) -> Option<f64> {
        Some(self.summary.measured.goodput_bps? as f64)
    }

    fn fairness(&self) -> Option<f64> {
        jain_index(self.shares.iter().map(|(_, share)| (share * 1e9) as u64)).filter(|_| self.shares.len() > 1)
    }

    fn percent_of_data(&self, packets: u64) -> Option<f64> {
        Some(100.0 * packets as f64 / self.summary.data_packets as f64)
    }
}

pub(super) const GOODPUT: Measure<Run> = Measure::new("Goodput (Gb/s)", 1, |it| Some(it.goodput()? / 1e9));
pub(super) const OF_OPTIMUM: Measure<Run> =
    Measure::new("Goodput (% of the optimum)", 1, |it| Some(100.0 * it.goodput()? / it.optimum));

pub(super) const FAIRNESS: Measure<Run> = Measure::new("Fairness (Jain's index)", 3, Run::fairness).or("no rivals");
pub(super) const WORST_OFF: Measure<Run> =
    Measure::new("The worst-off long flow (% of its fair share)", 0, |it: &Run| {
        it.shares.iter().map(|(_, share)| 100.0 * share).reduce(f64::min)
    });
pub(super) const FIRST_FLOW: Measure<Run> = Measure::new("The long-haul flow (% of its path)", 1, |it| {
    it.shares.iter().find(|(flow, _)| *flow == 0).map(|(_, share)| 100.0 * share)
});

pub(super) const TAIL: Measure<Run> =
    Measure::new("p99 slowdown", 2, |it: &Run| Some(it.summary.measured.all_sizes.slowdown?.p99)).or("endless");
pub(super) const WAIT: Measure<Run> =
    Measure::new("p99 of the longest queue (us)", 1, |it| Some(it.wait?.0 as f64 / 1e6));

pub(super) const CONTROL_PACKETS: Measure<Run> =
    Measure::new("CNPs, notices and counts (% of the data packets)", 1, |it| {
        it.percent_of_data(it.summary.cnps + it.summary.notices + it.summary.counts)
    });
pub(super) const CONTROL_BYTES: Measure<Run> =
    Measure::new("CNPs, notices and counts (greatest % of a link's bytes)", 1, |it| {
        Some(100.0 * it.summary.control_share)
    });
pub(super) const NOTICE_PACKETS: Measure<Run> = Measure::new("Notices and counts (% of the data packets)", 1, |it| {
    it.percent_of_data(it.summary.notices + it.summary.counts)
});
pub(super) const NOTICE_BYTES: Measure<Run> =
    Measure::new("Notices and counts (greatest % of a link's bytes)", 1, |it| Some(100.0 * it.summary.notice_share));
pub(super) const HEADER: Measure<Run> =
    Measure::new("Bytes added to each data packet and ACK", 0, |it| Some(it.header.into()));
