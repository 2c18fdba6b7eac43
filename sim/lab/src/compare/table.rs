//! A comparison as a table for people.

use std::fmt::{self, Display, Formatter};

use super::{Comparison, Contender, Figure, Spread, findings};
use crate::layout::{write_aligned, write_findings};

impl Display for Comparison {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "Scenario    {}\n{}\n", self.scenario, self.caption())?;
        write_aligned(out, &self.rows())?;
        writeln!(out)?;
        write_findings(out, &findings::of(&self.algorithms))
    }
}

pub(crate) fn seeds(seeds: &[u64]) -> String {
    match seeds {
        [first, .., last] => format!("Figures are the mean of seeds {first} to {last}."),
        _ => format!("Figures are those of seed {}.", seeds[0]),
    }
}

impl Comparison {
    pub(super) fn caption(&self) -> String {
        seeds(&self.seeds) + if self.seeds.len() > 1 { " Brackets hold the least and the greatest." } else { "" }
    }

    pub(super) fn rows(&self) -> Vec<Vec<String>> {
        let row = |label: &str, cell: &dyn Fn(&Contender) -> String| {
            [label.to_owned()].into_iter().chain(self.algorithms.iter().map(cell)).collect::<Vec<_>>()
        };
        let mut rows = vec![row("", &|contender| contender.cc.clone())];
        if self.algorithms.iter().any(Contender::has_failed) {
            rows.push(row("FAILED runs", &|Contender { runs, .. }| {
                format!("{} of {}", runs.iter().filter(|trial| !trial.failures.is_empty()).count(), runs.len())
            }));
        }
        for (index, figure) in self.algorithms[0].figures.iter().enumerate() {
            if self.algorithms.iter().any(|contender| has_news(&contender.figures[index])) {
                rows.push(row(&figure.style.label, &|contender| contender.figures[index].cell()));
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
    fn cell(&self) -> String {
        match self.spread.map(|Spread { min, max, .. }| [self.show(min), self.show(max)]) {
            Some([least, greatest]) if least != greatest => format!("{} ({least}..{greatest})", self.mean_cell()),
            _ => self.mean_cell(),
        }
    }
}
