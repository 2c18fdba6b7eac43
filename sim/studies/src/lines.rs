//! A table as a plot.

use weir_report::plot::{Axis, Line, Plot, Point};

use super::evidence::Table;

/// How a table's rows belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rows {
    Apart,
    /// Two by two, of which the first is dashed.
    Paired,
}

impl Table {
    /// A line for each row. The columns stand at `places` on a logarithmic axis named `x`.
    pub(super) fn plot(&self, title: &str, x: &str, places: impl Iterator<Item = f64> + Clone, rows: Rows) -> Plot {
        let lines = self.rows.iter().enumerate().map(|(index, row)| Line {
            label: row.label.clone(),
            family: if rows == Rows::Paired { index / 2 } else { index },
            dashed: rows == Rows::Paired && index % 2 == 0,
            points: places.clone().zip(&row.cells).map(|(x, cell)| Point { x, y: cell.spread }).collect(),
        });
        let ticks = places.clone().zip(self.columns.iter().map(|column| column.label.clone())).collect();
        Plot {
            name: self.name.clone(),
            title: title.into(),
            x: Axis { ticks, ..Axis::logarithmic(x) },
            y: Axis::linear(&self.title),
            lines: lines.collect(),
            levels: Vec::new(),
        }
    }
}
