//! A threshold that figures must meet under every seed.

use itertools::Itertools;

use crate::evidence::{Cell, Conclusion, FLOWS_FAIL, Finding};

/// Which end of a figure's range is the worse.
#[derive(Clone, Copy, Debug)]
pub(super) enum Worse {
    Low,
    High,
}

impl Worse {
    /// Grows as a value gets worse.
    fn badness(self, value: f64) -> f64 {
        if let Self::Low = self { -value } else { value }
    }

    /// A cell's worst seed.
    fn value(self, cell: &Cell) -> Option<f64> {
        cell.spread.map(|spread| if let Self::Low = self { spread.min } else { spread.max })
    }

    /// A cell that has another's worst value under every seed.
    pub(super) fn seed(self, cell: &Cell) -> Cell {
        self.value(cell).map_or_else(|| cell.clone(), |value| Cell::of(vec![value; cell.values.len()]))
    }

    /// The cells from worst to best, by their worst seeds. Flows that fail are worst of all, and other missing cells are
    /// left out.
    pub(super) fn rank<T>(self, cells: impl Iterator<Item = (T, Cell)>) -> impl Iterator<Item = (T, Cell)> {
        let badness = move |cell: &Cell| self.value(cell).map_or(f64::INFINITY, |value| self.badness(value));
        let judged = cells.filter(|(_, cell)| cell.missing.is_none_or(|why| why == FLOWS_FAIL));
        judged.sorted_by(move |one, other| badness(&other.1).total_cmp(&badness(&one.1)))
    }

    /// Whether a cell's worst seed is no worse than `limit`, and its figure.
    pub(super) fn judge(self, cell: &Cell, limit: f64, unit: &str) -> (bool, String) {
        let decimals = usize::from(unit == "%");
        self.value(cell).map_or((false, FLOWS_FAIL.into()), |value| {
            (self.badness(value) <= self.badness(limit), format!("{value:.decimals$}{unit}"))
        })
    }

    /// Names each place that misses the limit, and the worst of those that meet it.
    pub(super) fn finding(
        self,
        statement: String,
        (limit, unit): (f64, &str),
        cells: impl Iterator<Item = (String, Cell)>,
    ) -> Finding {
        let judged = self.rank(cells).map(|(place, cell)| {
            let (holds, figure) = self.judge(&cell, limit, unit);
            (holds, format!("{place} ({figure})"))
        });
        let (held, failed): (Vec<_>, Vec<_>) = judged.partition(|(holds, _)| *holds);
        let all = held.len() + failed.len();
        let holds =
            held.first().map(|(_, worst)| format!("Holds in {} of {all} cases; the closest is {worst}.", held.len()));
        let fails = (!failed.is_empty()).then(|| format!("Fails for {}.", failed.iter().map(|it| &it.1).format("; ")));
        let verdict = Conclusion::of(held.iter().chain(&failed).map(|(holds, _)| *holds));
        Finding { statement, verdict, result: holds.into_iter().chain(fails).join(" ") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_seed_decides_and_flows_that_fail_miss_any_limit() {
        let cells = [
            Cell::of(vec![99.0, 80.0]),
            Cell::of(vec![90.0, 86.0]),
            Cell::without("cannot run"),
            Cell::without(FLOWS_FAIL),
        ];
        let judge = |worse: Worse, limit| {
            worse.finding(String::new(), (limit, "%"), "abcd".chars().map(String::from).zip(cells.clone()))
        };
        let result = "Holds in 1 of 3 cases; the closest is b (86.0%). Fails for d (flows fail); a (80.0%).";
        assert_eq!(
            (judge(Worse::Low, 85.0).verdict, &*judge(Worse::Low, 85.0).result),
            (Conclusion::HoldsInPart, result)
        );
        assert_eq!(judge(Worse::High, 89.0).result, "Fails for d (flows fail); a (99.0%); b (90.0%).");
    }
}
