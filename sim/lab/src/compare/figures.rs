//! The figures that algorithms are compared by, and their spread over the seeds.

use itertools::Itertools;
use serde::Serialize;
use weir_fabric::DropCause;
use weir_model::units::Bytes;
use weir_report::Spread;
use weir_results::{SizeClass, Slowdown, Summary};

use super::Trial;

pub(super) const GOODPUT: &str = "goodput_bps";

/// How a figure is printed and judged.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Style {
    /// Its name in a column of all figures, where it may continue the one above.
    pub label: String,
    /// Its name where it stands alone.
    pub title: String,
    /// What the value is divided by to be in the label's unit.
    pub unit: f64,
    pub decimals: usize,
    /// Whether its row is left out when it is 0 in every run.
    pub is_rare: bool,
    pub more_is_better: bool,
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
        Self::list(Some(summary), &summary.measured.by_size)
    }

    /// The names of the figures of runs whose classes of size begin at any of these edges.
    pub(super) fn names(class_edges: &[&[Bytes]]) -> Vec<String> {
        let figures = class_edges.iter().flat_map(|edges| Self::list(None, &SizeClass::empty(edges)));
        figures.map(|figure| figure.name).unique().collect()
    }

    /// Without a summary, they have no values.
    fn list(summary: Option<&Summary>, classes: &[SizeClass]) -> Vec<Self> {
        let figure = |name: &str, label: &str, (unit, decimals), value: fn(&Summary) -> Option<f64>| {
            Self::new(name, label, summary.and_then(value), unit, decimals)
        };
        let count = |name: &str, label: &str, value: &dyn Fn(&Summary) -> u64| {
            Self::new(name, label, summary.map(|it| value(it) as f64), 1.0, 0)
        };
        let all = summary.map_or_else(|| SizeClass::empty(&[])[0], |it| it.measured.all_sizes);
        let (us, gbps) = ((1e3, 1), (1e9, 2));
        let mut figures = vec![
            count("deadlock", "Deadlocks", &|it| it.deadlock.is_some().into()).rare(),
            count("unfinished", "Unfinished flows", &|it| it.unfinished as u64).rare(),
            count("failed_flows", "Flows out of retries", &|it| it.failed as u64).rare(),
            count("flows", "Flows measured", &|it| it.measured.all_sizes.flows as u64).rising(),
            figure("mean_fct_ns", "Mean completion (us)", us, |it| it.measured.all_sizes.mean_fct_ns).needing(&all),
            figure("last_completion_ns", "Last completion (us)", us, |it| Some(it.last_completion_ns? as f64))
                .unless(summary.is_some_and(|it| it.unfinished > 0)),
        ];
        figures
            .extend([&all].into_iter().chain(classes.iter().filter(|_| classes.len() > 1)).flat_map(Self::slowdowns));
        figures.extend([
            figure("goodput_bps", "Goodput (Gb/s)", gbps, |it| Some(it.measured.goodput_bps? as f64)).rising(),
            figure("jain_index", "Jain's index", (1.0, 3), |it| it.measured.jain_index).rising(),
            figure("busiest_link_load", "Busiest link (%)", (0.01, 1), |it| Some(it.measured.busiest_link?.load))
                .rising(),
            figure("pause_time_ns", "Pause time, all ports (us)", us, |it| Some(it.measured.pause_time_ns as f64)),
            count("pause_frames", "Pause frames", &|it| it.measured.pause_frames),
            count("drops", "Drops", &|it| it.measured.drops),
        ]);
        figures.extend(DropCause::ALL.iter().map(|cause| cause.name()).sorted().map(|cause| {
            let drops = |it: &Summary| it.measured.drops_by_cause.get(cause).copied().unwrap_or_default();
            let words = cause.replace('_', " ");
            count(&format!("drops_{cause}"), &format!("  {words}"), &drops).titled(format!("Drops: {words}")).rare()
        }));
        figures.extend([
            count("retransmissions", "Retransmissions", &|it| it.measured.retransmissions),
            count("timeouts", "Timeouts", &|it| it.measured.timeouts).rare(),
            figure("peak_queue_bytes", "Peak queue, whole run (KB)", (1e3, 0), |it| Some(it.peak_queue_bytes as f64))
                .titled("Peak queue (KB)".into()),
        ]);
        figures
    }

    pub(super) fn slowdown_name(statistic: &str, class: &SizeClass) -> String {
        let from = if class.from_bytes > 0 { format!("_from_{}", class.from_bytes) } else { String::new() };
        let under = class.under_bytes.map_or(String::new(), |bytes| format!("_under_{bytes}"));
        format!("slowdown_{statistic}{from}{under}")
    }

    pub(crate) fn title(&self) -> &str {
        &self.style.title
    }

    /// Its mean, with a sign that makes less better.
    pub(super) fn cost(&self) -> Option<f64> {
        self.spread.map(|spread| if self.style.more_is_better { -spread.mean } else { spread.mean })
    }

    /// Its spread, in the unit of its label.
    pub(crate) fn spread_in_unit(&self) -> Option<Spread> {
        let (Spread { mean, min, max }, unit) = (self.spread?, self.style.unit);
        Some(Spread { mean: mean / unit, min: min / unit, max: max / unit })
    }

    fn slowdowns(class: &SizeClass) -> [Self; 3] {
        let sizes =
            if (class.from_bytes, class.under_bytes) == (0, None) { String::new() } else { format!(", {class}") };
        let figure = |name: &str, label: &str, title: &str, pick: fn(Slowdown) -> f64| {
            let figure = Self::new(&Self::slowdown_name(name, class), label, class.slowdown.map(pick), 1.0, 2);
            figure.titled(format!("{title} slowdown{sizes}")).needing(class)
        };
        [
            figure("mean", &format!("Slowdown, {class}: mean"), "Mean", |slowdown| slowdown.mean),
            figure("p50", "  median", "Median", |slowdown| slowdown.p50),
            figure("p99", "  p99", "p99", |slowdown| slowdown.p99),
        ]
    }

    fn new(name: &str, label: &str, value: Option<f64>, unit: f64, decimals: usize) -> Self {
        let style =
            Style { label: label.into(), title: label.into(), unit, decimals, is_rare: false, more_is_better: false };
        Self { name: name.into(), values: vec![value], unfinished: false, spread: None, style }
    }

    fn titled(mut self, title: String) -> Self {
        self.style.title = title;
        self
    }

    fn rare(mut self) -> Self {
        self.style.is_rare = true;
        self
    }

    fn rising(mut self) -> Self {
        self.style.more_is_better = true;
        self
    }

    fn needing(self, class: &SizeClass) -> Self {
        self.unless(class.completed < class.flows)
    }

    /// The flows that did not finish are the slowest, so a figure of the others would flatter the algorithm.
    fn unless(self, unfinished: bool) -> Self {
        if unfinished { Self { values: vec![None], unfinished, ..self } } else { self }
    }
}
