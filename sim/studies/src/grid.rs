//! Labelled cases and what was kept of their runs, as tables.

use weir_input::Error;
use weir_results::Results;

use super::bench::{Bench, Case, Runs};
use super::evidence::{Cell, Column, Row, Table};
use super::measure::Measure;
use super::samples::Samples;

/// Each of some cases, with each of some changes.
pub(super) struct Grid<T> {
    cases: Vec<(String, Case)>,
    /// Each one's label and assignments.
    changes: Vec<(String, String)>,
    /// By case and change.
    runs: Vec<Runs<T>>,
}

impl<T: Send> Grid<T> {
    pub(crate) fn run(
        bench: &Bench,
        cases: Vec<(String, Case)>,
        changes: Vec<(String, String)>,
        keep: impl Fn(&Results, &Samples) -> T + Sync,
    ) -> Result<Self, Error> {
        let all: Vec<_> = cases.iter().flat_map(|(_, case)| changes.iter().map(|(_, keys)| case.set(keys))).collect();
        Ok(Self { runs: bench.run(&all, keep)?, cases, changes })
    }

    /// The cases as they are.
    pub(crate) fn list(
        bench: &Bench,
        cases: Vec<(String, Case)>,
        keep: impl Fn(&Results, &Samples) -> T + Sync,
    ) -> Result<Self, Error> {
        Self::run(bench, cases, vec![Default::default()], keep)
    }

    /// A row for each case, and a column for each change.
    pub(crate) fn by_change(&self, name: &str, measure: &Measure<T>) -> Table {
        let columns = self.changes.iter().map(|(label, keys)| Column::setting(label.clone(), measure.decimals, keys));
        self.table(name, measure.label, columns.collect(), |runs| runs.iter().map(|it| it.measure(measure)).collect())
    }

    /// A row for each case of a [list](Self::list), and a column for each measure.
    pub(crate) fn by_measure(&self, name: &str, title: &str, measures: &[Measure<T>]) -> Table {
        let columns = measures.iter().map(|it| Column { label: it.label.into(), decimals: it.decimals, flags: None });
        self.table(name, title, columns.collect(), |runs| measures.iter().map(|it| runs[0].measure(it)).collect())
    }

    fn table(&self, name: &str, title: &str, columns: Vec<Column>, cells: impl Fn(&[Runs<T>]) -> Vec<Cell>) -> Table {
        let rows = self.cases.iter().zip(self.runs.chunks(self.changes.len()));
        let row = |((label, case), runs): (&(String, Case), _)| Row {
            label: label.clone(),
            command: Some(case.to_string()),
            commands: Vec::new(),
            cells: cells(runs),
        };
        Table { name: name.into(), title: title.into(), columns, rows: rows.map(row).collect() }
    }
}
