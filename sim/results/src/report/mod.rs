//! One run, as its report shows it.

mod findings;
mod map;
mod plots;

use weir_report::layout::count;
use weir_report::page::{Page, Section, shortened};
use weir_report::shell::command;

pub use self::plots::Curves;
use crate::{Results, Timeline};

/// A run's page, and the curves that a comparison sets beside other runs'.
#[derive(Clone, Debug)]
pub struct RunReport {
    /// The page.
    pub page: Page,
    /// The curves.
    pub curves: Curves,
}

impl RunReport {
    pub(crate) fn new(results: &Results, timeline: &Timeline) -> Self {
        let (scenario, curves) = (results.scenario(), Curves::new(results, timeline));
        let mut queues = Section::new("Queues");
        if let Some(plot) = plots::queue(results, timeline) {
            queues = queues.plot(&plot).text(
                "ECN marks by the length of this queue. PFC, or without it the dropping, goes by what each input of \
                 the switch holds. Its levels are those of one input that fills this queue alone, and the most that \
                 all others can hold together, with their headroom.",
            );
        }
        let sections = vec![
            Section::new("Slowdown")
                .text("A flow's slowdown is its completion time over what it would take alone.")
                .plot(&curves.slowdown_plot())
                .table(results.size_table()),
            Section::new("Rates")
                .plot(&plots::rates(results, timeline))
                .plot(&Curves::throughputs(&[("All hosts", &curves)])),
            queues,
            Section::new("Pauses and drops").plot(&plots::losses(timeline)),
            map::section(results),
            Section::reproduction(&command("run", scenario.name(), scenario.overrides().flags()))
                .scenario(scenario.resolved(), scenario.is_config()),
        ];
        let flows = count(results.summary().flows, "flow", "flows");
        let subtitle = format!("{}\n{flows}, {}", shortened(scenario.description()), results.fabric());
        let (title, subtitle) = (scenario.name().into(), subtitle.trim_start().into());
        Self { page: Page { title, subtitle, findings: findings::of(results), sections }, curves }
    }
}
