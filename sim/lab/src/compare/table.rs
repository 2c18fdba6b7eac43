//! A comparison as a table for people.

use std::fmt::{self, Display, Formatter};

use super::{Comparison, Contender, Figure, Spread};
use crate::batch::write_aligned;

impl Display for Comparison {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "Scenario    {}", self.scenario)?;
        match self.seeds[..] {
            [first, .., last] => {
                writeln!(out, "Seeds       {first} to {last}: their mean, with (least..greatest) where they differ")?;
            }
            _ => writeln!(out, "Seed        {}", self.seeds[0])?,
        }
        writeln!(out)?;
        write_aligned(out, &self.rows())?;
        writeln!(out)
    }
}

impl Comparison {
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |label: &str, cell: &dyn Fn(&Contender) -> String| {
            [label.to_owned()].into_iter().chain(self.algorithms.iter().map(cell)).collect::<Vec<_>>()
        };
        let mut rows = vec![row("", &|contender| contender.cc.clone())];
        if self.trials().any(|(_, trial)| !trial.failures.is_empty()) {
            rows.push(row("FAILED runs", &|Contender { runs, .. }| {
                format!("{} of {}", runs.iter().filter(|trial| !trial.failures.is_empty()).count(), runs.len())
            }));
        }
        for (index, figure) in self.algorithms[0].figures.iter().enumerate() {
            if self.algorithms.iter().any(|contender| has_news(&contender.figures[index])) {
                rows.push(row(&figure.style.label, &|contender| cell(&contender.figures[index])));
            }
        }
        rows
    }
}

fn has_news(figure: &Figure) -> bool {
    figure.unfinished || figure.spread.is_some_and(|spread| spread.max > 0.0 || !figure.style.is_rare)
}

fn cell(figure: &Figure) -> String {
    let Some(Spread { mean, min, max }) = figure.spread else {
        return if figure.unfinished { "unfinished" } else { "-" }.into();
    };
    let show = |value: f64, decimals: usize| format!("{:.decimals$}", value / figure.style.unit);
    let decimals = figure.style.decimals;
    let (least, greatest) = (show(min, decimals), show(max, decimals));
    // One drop in three runs must not read as none.
    let mean_decimals = if decimals == 0 && mean < figure.style.unit { 2 } else { decimals };
    if least == greatest { least } else { format!("{} ({least}..{greatest})", show(mean, mean_decimals)) }
}
