//! What a study yields, as plain data.

use serde::Serialize;
use weir_report::Spread;
use weir_report::plot::Plot;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct Evidence {
    pub findings: Vec<Finding>,
    pub sections: Vec<Section>,
}

impl Evidence {
    pub(crate) fn section(&mut self, title: &str, method: &str, tables: Vec<Table>, plots: Vec<Plot>) {
        self.sections.push(Section { title: title.into(), method: method.into(), tables, plots });
    }
}

/// A statement that the study tested.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Finding {
    /// The statement, with its threshold.
    pub statement: String,
    pub verdict: Conclusion,
    /// The figures that decide it.
    pub result: String,
}

impl Finding {
    /// From whether a statement held in each case, and that case's figures.
    pub(crate) fn of(statement: String, cases: impl IntoIterator<Item = (bool, String)>) -> Self {
        let cases: Vec<_> = cases.into_iter().collect();
        let sentence = |(word, held)| {
            let figures: Vec<_> = cases.iter().filter(|case| case.0 == held).map(|case| case.1.as_str()).collect();
            (!figures.is_empty()).then(|| format!("{word} {}.", figures.join("; ")))
        };
        let sentences: Vec<_> = [("Holds", true), ("Fails", false)].into_iter().filter_map(sentence).collect();
        Self { statement, verdict: Conclusion::of(cases.iter().map(|case| case.0)), result: sentences.join(" ") }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Conclusion {
    Holds,
    HoldsInPart,
    Fails,
    Untested,
}

impl Conclusion {
    /// From whether a statement held in each case that could be judged.
    pub(crate) fn of(cases: impl IntoIterator<Item = bool>) -> Self {
        let cases: Vec<_> = cases.into_iter().collect();
        match (cases.contains(&true), cases.contains(&false)) {
            (true, false) => Self::Holds,
            (true, true) => Self::HoldsInPart,
            (false, true) => Self::Fails,
            (false, false) => Self::Untested,
        }
    }
}

/// One experiment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Section {
    pub title: String,
    /// What was run, and how the figures are defined.
    pub method: String,
    pub tables: Vec<Table>,
    pub plots: Vec<Plot>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Table {
    /// The stem of its file's name.
    pub name: String,
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl Table {
    /// The cells of a row that it must have.
    pub(crate) fn row(&self, label: &str) -> &[Cell] {
        &self.rows.iter().find(|row| row.label == label).expect("a study asks only for rows that it has made").cells
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Column {
    pub label: String,
    /// How many decimals are printed.
    pub decimals: usize,
    /// What it adds to a row's command.
    pub flags: Option<String>,
}

impl Column {
    /// One that adds a `--set` for each word.
    pub(crate) fn setting(label: String, decimals: usize, assignments: &str) -> Self {
        Self { label, decimals, flags: Some(format!("--set {}", assignments.replace(' ', " --set "))) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Row {
    pub label: String,
    /// The command that makes its runs, if one does, without a column's flags and the seed.
    pub command: Option<String>,
    /// In its place, if each seed draws a command of its own: those, with their seeds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    pub cells: Vec<Cell>,
}

/// What stands in a cell if a run failed. The flows that did not finish are the slowest, so a figure would flatter it.
pub(super) const FLOWS_FAIL: &str = "flows fail";

/// A figure under each seed, or why there is none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Cell {
    pub values: Vec<f64>,
    pub spread: Option<Spread>,
    pub missing: Option<&'static str>,
}

impl Cell {
    pub(crate) fn of(values: Vec<f64>) -> Self {
        if !values.iter().all(|value| value.is_finite()) {
            return Self::without("undefined");
        }
        Self { spread: Spread::of(values.iter().copied()), values, missing: None }
    }

    pub(crate) fn without(why: &'static str) -> Self {
        Self { values: Vec::new(), spread: None, missing: Some(why) }
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        self.spread.map(|spread| spread.mean)
    }

    /// Whether it has a value under every seed, and none is lower.
    pub(crate) fn is_at_least(&self, least: f64) -> bool {
        self.spread.is_some_and(|spread| spread.min >= least)
    }

    pub(crate) fn is_at_most(&self, most: f64) -> bool {
        self.spread.is_some_and(|spread| spread.max <= most)
    }

    pub(crate) fn percent_of(&self, whole: &Self) -> Self {
        self.against(whole, |part, whole| 100.0 * part / whole)
    }

    /// Joins it with a baseline, seed by seed. If both are missing, the baseline's reason is the one given.
    pub(crate) fn against(&self, baseline: &Self, join: impl Fn(f64, f64) -> f64) -> Self {
        let values = self.values.iter().zip(&baseline.values).map(|(&own, &baseline)| join(own, baseline));
        let no_baseline = baseline.missing.map(|why| if why == FLOWS_FAIL { "baseline fails" } else { why });
        no_baseline.or(self.missing).map_or_else(|| Self::of(values.collect()), Self::without)
    }

    /// Its mean, or why it has none. A mean that would read as 0, but is not, says so.
    pub(crate) fn show(&self, decimals: usize) -> String {
        let step = 0.1f64.powi(decimals as i32);
        match self.mean() {
            Some(mean) if mean > 0.0 && mean <= step / 2.0 => format!("<{step:.decimals$}"),
            Some(mean) => format!("{mean:.decimals$}"),
            None => self.missing.unwrap_or_default().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_event_does_not_read_as_none() {
        let shown = [0.0, 0.004, 0.006, 12.345_6].map(|value| Cell::of(vec![value]).show(2));
        assert_eq!(shown, ["0.00", "<0.01", "0.01", "12.35"]);
        assert_eq!(Cell::of(vec![0.0, 1.0]).show(0), "<1");
    }

    #[test]
    fn cells_are_compared_seed_by_seed() {
        let ratio = |own: &Cell, baseline: &Cell| own.against(baseline, |own, baseline| own / baseline);
        let (own, baseline) = (Cell::of(vec![1.0, 30.0]), Cell::of(vec![2.0, 10.0]));
        assert_eq!(ratio(&own, &baseline).values, [0.5, 3.0]);
        assert_eq!(ratio(&Cell::without("a"), &baseline), Cell::without("a"));
        assert_eq!(ratio(&Cell::without("a"), &Cell::without("b")), Cell::without("b"));
        assert_eq!(ratio(&own, &Cell::without(FLOWS_FAIL)), Cell::without("baseline fails"));
        assert_eq!(ratio(&Cell::of(vec![0.0]), &Cell::of(vec![0.0])), Cell::without("undefined"));
    }
}
