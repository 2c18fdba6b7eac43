//! Bounds on a figure, and the buffers at which they hold.

use super::sweep::{Buffer, NO_ROOM};
use crate::evidence::{Cell, Conclusion, FLOWS_FAIL, Finding};

/// What a percentage must be.
#[derive(Clone, Copy, Debug)]
pub(super) enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

impl Bound {
    /// Whether the mean over the seeds is within it, if the cell can tell. Flows that fail meet no bound.
    fn is_met(self, cell: &Cell) -> Option<bool> {
        match (self, cell.mean()) {
            (Self::AtLeast(least), Some(mean)) => Some(mean >= least),
            (Self::AtMost(most), Some(mean)) => Some(mean <= most),
            (_, None) => (cell.missing == Some(FLOWS_FAIL)).then_some(false),
        }
    }
}

/// Tests "`subject` at least N% `whole`" at each buffer, and tells where it holds and where it stops.
pub(super) fn check(subject: &str, bound: Bound, whole: &str, buffers: &[Buffer], percents: &[Cell]) -> Finding {
    let cases: Vec<_> = buffers.iter().zip(percents).map(|(size, cell)| (size, cell, bound.is_met(cell))).collect();
    let stretches = cases.chunk_by(|a, b| (a.2, a.1.missing) == (b.2, b.1.missing)).map(|stretch| {
        let ((first, cell, is_met), (last, ..)) = (stretch[0], stretch[stretch.len() - 1]);
        let place = if first == last { format!("at {first}") } else { format!("from {first} to {last}") };
        let figures = match cell.missing {
            Some(NO_ROOM) => "no room for PFC".into(),
            Some(why) => why.into(),
            None => range(stretch.iter().filter_map(|(_, cell, _)| cell.mean())),
        };
        format!("{} {place} ({figures}).", is_met.map_or("Untested", |is_met| if is_met { "Holds" } else { "Fails" }))
    });
    let statement = match bound {
        Bound::AtLeast(least) => format!("{subject} at least {least}% {whole}."),
        Bound::AtMost(most) => format!("{subject} at most {most}% {whole}."),
    };
    let verdict = Conclusion::of(cases.iter().filter_map(|(.., is_met)| *is_met));
    Finding { statement, verdict, result: stretches.collect::<Vec<_>>().join(" ") }
}

fn range(percents: impl Iterator<Item = f64> + Clone) -> String {
    let [least, most] = [f64::min, f64::max].map(|pick| Cell::of(percents.clone().reduce(pick).into_iter().collect()));
    let (least, most) = (least.show(1), most.show(1));
    if least == most { format!("{least}%") } else { format!("{least}% to {most}%") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(bound: Bound, cells: &[Cell]) -> Finding {
        check("It keeps", bound, "of all", &[256, 512, 1024, 2048, 4096].map(Buffer), cells)
    }

    fn mean(percent: f64) -> Cell {
        Cell::of(vec![percent - 1.0, percent + 1.0])
    }

    #[test]
    fn a_finding_names_the_buffers_at_which_it_stops_holding() {
        let cells = [Cell::without(NO_ROOM), Cell::without(FLOWS_FAIL), mean(94.5), mean(120.0), mean(95.0)];
        let Finding { statement, verdict, result } = finding(Bound::AtLeast(95.0), &cells);
        assert_eq!((statement.as_str(), verdict), ("It keeps at least 95% of all.", Conclusion::HoldsInPart));
        let expected = "Untested at 256 KiB (no room for PFC). Fails at 512 KiB (flows fail). Fails at 1 MiB (94.5%). \
                        Holds from 2 MiB to 4 MiB (95.0% to 120.0%).";
        assert_eq!(result, expected);
    }

    #[test]
    fn the_verdict_follows_the_figures_that_there_are() {
        let cells = [Cell::without(NO_ROOM), mean(40.0), mean(50.0)];
        let bounds = [Bound::AtMost(50.0), Bound::AtMost(45.0), Bound::AtLeast(51.0)];
        let verdicts = bounds.map(|bound| finding(bound, &cells).verdict);
        assert_eq!(verdicts, [Conclusion::Holds, Conclusion::HoldsInPart, Conclusion::Fails]);
        assert_eq!(finding(bounds[0], &cells[..1]).verdict, Conclusion::Untested);
    }
}
