//! How soon a flow gives way to others, and how soon it takes the link back.

use weir_input::Error;
use weir_model::units::Time;
use weir_results::Results;

use super::{ENCC, Encc, long_flows};
use crate::bench::Case;
use crate::evidence::Finding;
use crate::grid::Grid;
use crate::measure::Measure;
use crate::samples::Samples;

const JOINING: [u32; 2] = [1, 15];
const START: Time = Time::us(100);
/// A flow has slowed below this rate, and has the link above it.
const MOST_OF_THE_LINK: u64 = 90_000_000_000;

/// In microseconds, from the others' start or from their end.
struct Reaction {
    slows: Option<f64>,
    shares: Option<f64>,
    recovers: Option<f64>,
}

impl Reaction {
    fn of(results: &Results, samples: &Samples) -> Self {
        let (_, others) = results.outcome().flows.split_last().expect("the endless flow is the last");
        let wait = |from: Time, is_reached: &dyn Fn(u64) -> bool| {
            let mut later = samples.samples.iter().filter(|sample| sample.time >= from);
            let reached = later.find(|sample| sample.rates[0].is_some_and(|rate| is_reached(rate.0)))?;
            Some((reached.time - from).0 as f64 / 1e6)
        };
        let near_share = 125_000_000_000 / (others.len() as u64 + 1);
        let end = others.iter().try_fold(START, |end, flow| Some(end.max(flow.finish?)));
        Self {
            slows: wait(START, &|rate| rate < MOST_OF_THE_LINK),
            shares: wait(START, &|rate| rate <= near_share),
            recovers: end.and_then(|end| wait(end, &|rate| rate >= MOST_OF_THE_LINK)),
        }
    }
}

const SLOWS: Measure<Reaction> =
    Measure::new("Until it is under 90 Gb/s (us)", 1, |it: &Reaction| it.slows).or("never");
const SHARES: Measure<Reaction> =
    Measure::new("Until it is within 1.25 times its share (us)", 1, |it: &Reaction| it.shares).or("never");
const RECOVERS: Measure<Reaction> =
    Measure::new("From their end until it is at 90 Gb/s (us)", 1, |it: &Reaction| it.recovers).or("not in the run");

impl Encc<'_> {
    pub(super) fn reaction(&mut self) -> Result<(), Error> {
        let workload = Case::new("long-flows")
            .set("flows.0.start=100us flows.0.size=2MB measure.every=200ns")
            .set(self.bench.either("stop=40ms", "stop=1ms"));
        let changes = JOINING.map(|n| (format!("{n} joining"), format!("{} measure.rates={n}", long_flows(n, 1))));
        let grid = Grid::run(self.bench, self.under_each(&workload), changes.into(), Reaction::of)?;
        let tables = [("slows", SLOWS), ("shares", SHARES), ("recovers", RECOVERS)];
        let tables = tables.map(|(name, measure)| grid.by_change(&format!("reaction-{name}"), &measure));

        let first = tables[0].columns.iter().enumerate().map(|(index, column)| {
            let own = &tables[0].row(ENCC)[index];
            let is_first = tables[0].rows.iter().all(|row| row.cells[index].mean().is_none_or(|it| own.is_at_most(it)));
            (is_first, format!("with {} ({} us)", column.label, own.show(1)))
        });
        self.evidence.findings.push(Finding::of("ENCC's sender is the first to slow down.".into(), first));
        let method = "An endless flow has a link of 100 Gb/s to itself, until others start to write 2 MB each to its \
                      receiver. The times are those of the rate that it is paced at. The idle round trip is 4.2 us.";
        self.evidence.section("Reaction time", method, tables.into(), Vec::new());
        Ok(())
    }
}
