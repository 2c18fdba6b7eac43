//! The figures that algorithms are compared by, and their spread over the seeds.

use serde::Serialize;

use super::Trial;
use crate::{SizeClass, Slowdown, Summary};

/// A figure over the seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The mean of the runs' values.
    pub mean: f64,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
}

impl Spread {
    pub(crate) fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let (min, max) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
        let mean = values.clone().sum::<f64>() / values.count() as f64;
        Some(Self { mean: mean.clamp(min, max), min, max })
    }
}

/// How a figure is printed.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Style {
    pub label: String,
    /// What the value is divided by to be in the label's unit.
    pub unit: f64,
    pub decimals: usize,
    /// Whether its row is left out when it is 0 in every run.
    pub is_rare: bool,
}

/// One figure of one algorithm.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// Its column in `compare.csv`.
    pub name: String,
    /// Its value in each run, if it has one. A figure of completion times has none if any of its flows is unfinished.
    pub values: Vec<Option<f64>>,
    /// Whether any run lacks it for that reason.
    pub unfinished: bool,
    /// Its spread over the runs that have it, unless it is `unfinished`.
    pub spread: Option<Spread>,
    #[serde(skip)]
    pub(super) style: Style,
}

impl Figure {
    /// Every figure, over at least one run.
    pub(super) fn over(trials: &[Trial]) -> Vec<Self> {
        let mut figures = Self::of(&trials[0].summary);
        for trial in &trials[1..] {
            // Runs that different releases stored need not have the same figures.
            let next = Self::of(&trial.summary);
            for figure in &mut figures {
                let next = next.iter().find(|next| next.name == figure.name);
                figure.values.push(next.and_then(|next| next.values[0]));
                figure.unfinished |= next.is_some_and(|next| next.unfinished);
            }
        }
        for figure in figures.iter_mut().filter(|figure| !figure.unfinished) {
            figure.spread = Spread::of(figure.values.iter().flatten().copied());
        }
        figures
    }

    /// Every figure of one run.
    pub(crate) fn of(summary: &Summary) -> Vec<Self> {
        let measured = &summary.measured;
        let count = |name: &str, label: &str, value: u64| Self::new(name, label, Some(value as f64), 1.0, 0);
        let mut figures = vec![
            count("deadlock", "Deadlocks", summary.deadlock.is_some().into()).rare(),
            count("unfinished", "Unfinished flows", summary.unfinished as u64).rare(),
            count("failed_flows", "Flows out of retries", summary.failed as u64).rare(),
            count("flows", "Flows measured", measured.all_sizes.flows as u64),
            Self::new("mean_fct_ns", "Mean completion (us)", measured.all_sizes.mean_fct_ns, 1e3, 1)
                .needing(&measured.all_sizes),
        ];
        let classes = measured.by_size.iter().filter(|_| measured.by_size.len() > 1);
        figures.extend([&measured.all_sizes].into_iter().chain(classes).flat_map(Self::slowdowns));
        figures.extend([
            Self::new("goodput_bps", "Goodput (Gb/s)", measured.goodput_bps.map(|bps| bps as f64), 1e9, 2),
            Self::new("jain_index", "Jain's index", measured.jain_index, 1.0, 3),
            Self::new("busiest_link_load", "Busiest link (%)", measured.busiest_link.map(|link| link.load), 0.01, 1),
            Self::new("pause_time_ns", "Pause time, all ports (us)", Some(measured.pause_time_ns as f64), 1e3, 1),
            count("pause_frames", "Pause frames", measured.pause_frames),
            count("drops", "Drops", measured.drops),
        ]);
        figures.extend(measured.drops_by_cause.iter().map(|(cause, &drops)| {
            count(&format!("drops_{cause}"), &format!("  {}", cause.replace('_', " ")), drops).rare()
        }));
        figures.extend([
            count("retransmissions", "Retransmissions", measured.retransmissions),
            count("timeouts", "Timeouts", measured.timeouts).rare(),
            Self::new("peak_queue_bytes", "Peak queue, whole run (KB)", Some(summary.peak_queue_bytes as f64), 1e3, 0),
        ]);
        figures
    }

    pub(super) fn slowdown_name(statistic: &str, class: &SizeClass) -> String {
        let from = if class.from_bytes > 0 { format!("_from_{}", class.from_bytes) } else { String::new() };
        let under = class.under_bytes.map_or(String::new(), |bytes| format!("_under_{bytes}"));
        format!("slowdown_{statistic}{from}{under}")
    }

    /// Its spread, in the unit of its label.
    pub(crate) fn spread_in_unit(&self) -> Option<Spread> {
        let (Spread { mean, min, max }, unit) = (self.spread?, self.style.unit);
        Some(Spread { mean: mean / unit, min: min / unit, max: max / unit })
    }

    fn slowdowns(class: &SizeClass) -> [Self; 3] {
        let figure = |name: &str, label: &str, pick: fn(Slowdown) -> f64| {
            Self::new(&Self::slowdown_name(name, class), label, class.slowdown.map(pick), 1.0, 2).needing(class)
        };
        [
            figure("mean", &format!("Slowdown, {class}: mean"), |slowdown| slowdown.mean),
            figure("p50", "  median", |slowdown| slowdown.p50),
            figure("p99", "  p99", |slowdown| slowdown.p99),
        ]
    }

    fn new(name: &str, label: &str, value: Option<f64>, unit: f64, decimals: usize) -> Self {
        let style = Style { label: label.into(), unit, decimals, is_rare: false };
        Self { name: name.into(), values: vec![value], unfinished: false, spread: None, style }
    }

    fn rare(mut self) -> Self {
        self.style.is_rare = true;
        self
    }

    /// The flows that did not finish are the slowest, so a figure of the others would flatter the algorithm.
    fn needing(self, class: &SizeClass) -> Self {
        if class.completed < class.flows { Self { values: vec![None], unfinished: true, ..self } } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_is_the_mean_and_the_extremes() {
        assert_eq!(Spread::of([2.0, 9.0, 1.0].into_iter()), Some(Spread { mean: 4.0, min: 1.0, max: 9.0 }));
        assert_eq!(Spread::of([0.1; 3].into_iter()), Some(Spread { mean: 0.1, min: 0.1, max: 0.1 }));
        assert_eq!(Spread::of([].into_iter()), None);
    }
}
