//! A sweep's report.

use itertools::Itertools;
use weir_report::Spread;
use weir_report::page::{Finding, Page, Section};
use weir_report::plot::{Axis, Line, MOST_LINES, Plot, Point};
use weir_report::shell::command;

use super::Swept;
use crate::compare::{columns, findings};

const ROWS: usize = 500;
const COLUMNS: usize = 10;
const TICKS: usize = 7;

impl Swept<'_> {
    pub(super) fn page(&self) -> Page {
        let (sweep, mut findings) = (self.sweep, findings::of(&self.ranking, &self.sweep.criteria));
        findings.push(findings::lockstep(&self.ranking));
        findings.extend(Finding::warnings(&self.warnings()));
        let mut figures = columns::add(Section::new("Figures").text(&self.caption(ROWS)), &self.rows(ROWS), COLUMNS);
        if let Some(command) = self.closer_look() {
            figures =
                figures.text("This gives the first row's own report, with its queues and topology:").code(&command);
        }
        let mut sections = vec![figures];
        let plots: Vec<_> = self.figures_shown().iter().filter_map(|(name, label)| self.plot(name, label)).collect();
        if !plots.is_empty() {
            let text = format!(
                "Whiskers span the seeds, and failed runs leave gaps. Of more than {MOST_LINES} lines, those with the first rows are drawn."
            );
            sections.push(plots.iter().fold(Section::new("Plots").text(&text), Section::plot));
        }
        let arguments = sweep.arguments();
        let again = Section::reproduction(&command("sweep", &arguments[0], arguments[1..].into()));
        sections.push(
            again.text("What follows is its first point.").scenario(sweep.sample.resolved(), sweep.sample.is_config()),
        );
        let keys = sweep.variations.iter().flat_map(|variation| &variation.keys).map(String::as_str).chain(["seeds"]);
        let subtitle = format!("{} runs, over {}", sweep.points(), keys.format(", "));
        Page { title: format!("A sweep of {}", sweep.sample.name()), subtitle, findings, sections }
    }

    /// A figure over the last variation's steps, with a line for each combination of the others. None if it is always 0.
    fn plot(&self, name: &str, label: &str) -> Option<Plot> {
        let (last, others) = self.sweep.variations.split_last()?;
        let count = last.steps.len();
        let mut spreads = vec![None; self.sweep.combinations.len()];
        for (&number, contender) in self.numbers.iter().zip(&self.ranking).filter(|(_, it)| !it.has_failed()) {
            spreads[number] = contender.figure(name).and_then(|figure| figure.spread_in_unit());
        }
        spreads.iter().flatten().find(|spread: &&Spread| spread.max > 0.0)?;
        let line = |(family, group): (usize, usize)| {
            let steps = &self.sweep.combinations[group * count][..others.len()];
            let points = spreads[group * count..][..count].iter().enumerate().map(|(x, &y)| Point { x: x as f64, y });
            let label = if others.is_empty() { label.into() } else { self.sweep.label(steps) };
            Line { label, family, dashed: false, points: points.step_by(count.div_ceil(500)).collect() }
        };
        let groups = self.numbers.iter().map(|number| number / count).unique().take(MOST_LINES).sorted();
        let ticks = last.steps.iter().enumerate().map(|(x, values)| (x as f64, values.join(":")));
        let x = Axis { ticks: ticks.step_by(count.div_ceil(TICKS)).collect(), ..Axis::linear(&last.keys.join(":")) };
        Some(Plot::new(label, x, Axis::linear(label), groups.enumerate().map(line).collect()))
    }
}
