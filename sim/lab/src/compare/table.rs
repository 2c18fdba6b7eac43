//! A comparison as a table for people.

use std::fmt::{self, Display, Formatter};

use weir_report::Spread;
use weir_report::layout::write_findings;

use super::{Comparison, Contender, Figure, columns, findings, ranking};

impl Display for Comparison {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        // Means side by side say more than ranges in several blocks.
        let ranges = Some(' ').filter(|&gap| columns::fits(&self.rows(Some(gap))));
        writeln!(out, "Scenario    {}\n{}\n", self.scenario, self.caption(ranges.is_some()))?;
        columns::write(out, &self.rows(ranges))?;
        writeln!(out)?;
        write_findings(out, &findings::of(&self.algorithms, &self.criteria))
    }
}

pub(crate) fn seeds(seeds: &[u64]) -> String {
    match seeds {
        [first, .., last] => format!("Figures are the mean of seeds {first} to {last}."),
        _ => format!("Figures are those of seed {}.", seeds[0]),
    }
}

impl Comparison {
    pub(super) fn caption(&self, has_ranges: bool) -> String {
        seeds(&self.seeds)
            + match (self.seeds.len(), has_ranges) {
                (1, _) => "",
                (_, true) => " Brackets hold the least and the greatest.",
                (_, false) => " The report has the least and the greatest too.",
            }
    }

    /// `gap` is what stands between a mean and its range, if that is shown.
    pub(super) fn rows(&self, gap: Option<char>) -> Vec<Vec<String>> {
        let row = |label: &str, cell: &dyn Fn(&Contender) -> String| {
            [label.to_owned()].into_iter().chain(self.algorithms.iter().map(cell)).collect::<Vec<_>>()
        };
        let mut rows = vec![row("", &|contender| contender.cc.clone())];
        let measure = self.algorithms[0].figure(ranking::measure(&self.algorithms, &self.criteria));
        let heading = format!("Rank by {}", measure.map(Figure::phrase).unwrap_or_default());
        rows.push(row(&heading, &|contender| contender.rank.cell()));
        if self.algorithms.iter().any(Contender::has_failed) {
            rows.push(row("FAILED runs", &|Contender { runs, .. }| {
                format!("{} of {}", runs.iter().filter(|trial| !trial.failures.is_empty()).count(), runs.len())
            }));
        }
        for (index, figure) in self.algorithms[0].figures.iter().enumerate() {
            let is_asked_for = self.criteria.figures().any(|name| name == figure.name);
            if is_asked_for || self.algorithms.iter().any(|contender| has_news(&contender.figures[index])) {
                rows.push(row(&figure.style.label, &|contender| contender.figures[index].cell(gap)));
            }
        }
        rows
    }
}

fn has_news(figure: &Figure) -> bool {
    figure.unfinished || figure.spread.is_some_and(|spread| spread.max > 0.0 || !figure.style.is_rare)
}

impl Figure {
    /// A value in the unit of its label.
    pub(super) fn show(&self, value: f64) -> String {
        let value = value / self.style.unit;
        // One drop in three runs must not read as none.
        let decimals = if self.style.decimals == 0 && value > 0.0 && value < 1.0 { 2 } else { self.style.decimals };
        format!("{value:.decimals$}")
    }

    /// Its mean, or why it has none.
    pub(crate) fn mean_cell(&self) -> String {
        self.spread
            .map_or_else(|| if self.unfinished { "unfinished" } else { "-" }.into(), |spread| self.show(spread.mean))
    }

    /// The same, with the least and the greatest where they differ.
    fn cell(&self, gap: Option<char>) -> String {
        match self.spread.map(|Spread { min, max, .. }| [self.show(min), self.show(max)]).zip(gap) {
            Some(([least, greatest], gap)) if least != greatest => {
                format!("{}{gap}({least}..{greatest})", self.mean_cell())
            }
            _ => self.mean_cell(),
        }
    }

    /// Its title within a sentence, without its unit.
    pub(crate) fn phrase(&self) -> String {
        let title = self.title().split(" (").next().unwrap_or_default();
        let (first, rest) = title.split_at(usize::from(!title.starts_with("Jain")));
        first.to_lowercase() + rest
    }
}
