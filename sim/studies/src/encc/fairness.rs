//! How soon flows share a link equally again, after one joins or leaves.

use std::ops::Range;

use weir_input::Error;
use weir_model::units::Time;
use weir_results::{Results, jain_index};

use super::{ENCC, Encc, ROUND_TRIP, long_flows};
use crate::bench::Case;
use crate::evidence::Finding;
use crate::grid::Grid;
use crate::measure::Measure;
use crate::samples::{Sample, Samples};

const FAIR: f64 = 0.98;
/// In round trips, each of which has a sample.
const WINDOW: usize = 5;
const LONG_WINDOW: usize = 100;
const SOON: f64 = 30.0;
/// Among more flows, a window has so few packets of each that one more or less decides the index.
const FEW: u32 = 16;

struct Fairness {
    /// Round trips until the flows are fair for good.
    after_joining: Option<f64>,
    after_leaving: Option<f64>,
    /// The index over the long window that follows the joining by [`SOON`].
    index: Option<f64>,
}

fn index(window: &[Sample], flows: Range<usize>) -> Option<f64> {
    let (first, last) = (window.first()?, window.last()?);
    jain_index(flows.map(|flow| (last.acked[flow] - first.acked[flow]).0))
}

/// The round trips until the end of the first window from which all are fair, if a long window's worth of them are.
fn settling(samples: &[Sample], flows: Range<usize>) -> Option<f64> {
    let is_unfair = |window: &[Sample]| index(window, flows.clone()) <= Some(FAIR);
    let first_fair = samples.windows(WINDOW + 1).rposition(is_unfair).map_or(0, |last| last + 1);
    (first_fair + LONG_WINDOW < samples.len()).then_some((first_fair + WINDOW + 1) as f64)
}

impl Fairness {
    fn of(results: &Results, Samples { samples, .. }: &Samples) -> Self {
        let flows = &results.outcome().flows;
        let from = |time: Option<Time>| samples.partition_point(|sample| time.is_none_or(|time| sample.time < time));
        let (joins, leaves) = (from(flows[0].start), from(flows[0].finish));
        let (together, long) = (&samples[joins..leaves], SOON as usize..=SOON as usize + LONG_WINDOW);
        Self {
            after_joining: settling(together, 0..flows.len()),
            after_leaving: settling(&samples[leaves..], 1..flows.len()),
            index: together.get(long).and_then(|window| index(window, 0..flows.len())),
        }
    }
}

const JOINING: Measure<Fairness> =
    Measure::new("Round trips until fair, after one joins", 0, |it: &Fairness| it.after_joining).or("not in the run");
const LEAVING: Measure<Fairness> =
    Measure::new("Round trips until fair, after it leaves", 0, |it: &Fairness| it.after_leaving).or("not in the run");
const INDEX: Measure<Fairness> =
    Measure::new("Jain's index from 30 to 130 round trips after one joins", 3, |it: &Fairness| it.index)
        .or("it has left");

impl Encc<'_> {
    /// With each of these numbers of flows before the joining.
    pub(super) fn fairness(&mut self, counts: &[u32]) -> Result<(), Error> {
        let (keys, kb) = self.bench.either(("", 50_000), ("flows.0.start=1ms stop=3ms", 10_000));
        let workload = Case::new("long-flows").set(&format!("measure.rates=all measure.every={ROUND_TRIP} {keys}"));
        let change = |&n: &u32| (format!("{n} + 1"), format!("{} flows.0.size={}KB", long_flows(1, n), kb / (n + 1)));
        let grid =
            Grid::run(self.bench, self.under_each(&workload), counts.iter().map(change).collect(), Fairness::of)?;
        let tables = [("joining", JOINING), ("leaving", LEAVING), ("index", INDEX)];
        let tables = tables.map(|(name, measure)| grid.by_change(&format!("fair-{name}"), &measure));

        for (event, table) in ["joins", "leaves"].iter().zip(&tables) {
            let cells = counts.iter().zip(table.row(ENCC)).filter(|(count, _)| **count <= FEW);
            let cases = cells.map(|(count, cell)| (cell.is_at_most(SOON), format!("for {count} ({})", cell.show(0))));
            let statement = format!("After a flow {event}, up to {FEW} others are fair within {SOON} round trips.");
            self.evidence.findings.push(Finding::of(statement, cases));
        }
        let method = "Endless flows share a link, and another joins them for what would be 4 ms at its share. They are \
                      fair from the end of the first window of 5 round trips after which Jain's index of goodput \
                      stays above 0.98 in every such window. A window holds 237 packets, so among 64 flows the index \
                      can barely be that high, and among 256 it cannot.";
        self.evidence.section("Joining and leaving", method, tables.into(), Vec::new());
        Ok(())
    }
}
