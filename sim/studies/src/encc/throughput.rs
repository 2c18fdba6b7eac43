//! Long flows that cross several bottlenecks, or that incasts disturb, and the largest gain among them.

use weir_input::Error;
use weir_results::Results;

use super::{ENCC, Encc};
use crate::bench::Case;
use crate::evidence::{Cell, Finding, Table};
use crate::grid::Grid;
use crate::lines::Rows;
use crate::measure::Measure;
use crate::samples::Samples;

const PAPERS_GAIN: f64 = 16.6;
const PERIODS_US: [u32; 4] = [250, 500, 1000, 4000];

/// Flow 0 is the long one.
struct Run {
    /// In Gb/s.
    long: Option<f64>,
    all: Option<f64>,
    peak_kb: f64,
    /// Of the flows that ended, in microseconds.
    mean_completion: Option<f64>,
}

impl Run {
    fn of(results: &Results, _: &Samples) -> Self {
        let (gbps, summary) = (|bps: Option<u64>| Some(bps? as f64 / 1e9), results.summary());
        let times = results.outcome().flows.iter().filter_map(|flow| Some((flow.finish? - flow.start?).0 as f64 / 1e6));
        Self {
            long: gbps(results.goodput_bps(0)),
            all: gbps(summary.measured.goodput_bps),
            peak_kb: summary.peak_queue_bytes as f64 / 1e3,
            mean_completion: Cell::of(times.collect()).mean(),
        }
    }
}

const LONG: Measure<Run> = Measure::new("The long flow (Gb/s)", 1, |it| it.long);
const CROSSING: Measure<Run> = Measure::new("Each other (Gb/s)", 1, |it| Some((it.all? - it.long?) / 4.0));
const PEAK: Measure<Run> = Measure::new("Peak queue (KB)", 0, |it| Some(it.peak_kb));
const COMPLETION: Measure<Run> = Measure::new("Mean completion of the incasts' flows (us)", 0, |it| it.mean_completion);

/// ENCC's figure over each baseline's, in the first `columns`, with where that is.
fn gains<'a>(table: &'a Table, columns: usize, place: &'a str) -> impl Iterator<Item = (&'a str, f64, String)> {
    table.rows.iter().filter(|row| row.label != ENCC).flat_map(move |row| {
        (0..columns).filter_map(move |column| {
            let gain = table.row(ENCC)[column].mean()? / row.cells[column].mean()?;
            Some((row.label.as_str(), gain, format!("{place}{}", table.columns[column].label.to_lowercase())))
        })
    })
}

impl Encc<'_> {
    pub(super) fn throughput(&mut self) -> Result<(), Error> {
        let (in_a_row, disturbed) = (self.bottlenecks()?, self.disturbed()?);
        let in_a_row = gains(&in_a_row, 1, "").map(|(label, gain, _)| (label, gain, "over four bottlenecks".into()));
        let gains: Vec<_> = in_a_row.chain(gains(&disturbed, PERIODS_US.len(), "under incasts ")).collect();
        let largest = self.algorithms.iter().filter_map(|(baseline, _)| {
            let (_, gain, place) = gains.iter().filter(|it| it.0 == *baseline).max_by(|a, b| a.1.total_cmp(&b.1))?;
            Some((*gain >= PAPERS_GAIN, format!("against {baseline} ({gain:.1} times, {place})")))
        });
        let statement = format!("At best, ENCC gives a long flow {PAPERS_GAIN} times a baseline's throughput.");
        self.evidence.findings.insert(0, Finding::of(statement, largest));
        Ok(())
    }

    fn bottlenecks(&mut self) -> Result<Table, Error> {
        let workload = Case::new("parking-lot").set(self.bench.either("", "measure.from=200us stop=400us"));
        let grid = Grid::list(self.bench, self.under_each(&workload), Run::of)?;
        let table = grid.by_measure("bottlenecks", "Four bottlenecks in a row", &[LONG, CROSSING, PEAK]);
        let method = "One endless flow crosses four links, and shares each with another. Goodput is over the second \
                      half of the run. Max-min fairness would give every flow 46.3 Gb/s.";
        self.evidence.section("Bottlenecks in a row", method, vec![table.clone()], Vec::new());
        Ok(table)
    }

    fn disturbed(&mut self) -> Result<Table, Error> {
        let workload = Case::new("disturbed").set(self.bench.either("", "stop=1ms"));
        let change =
            |us| (format!("Every {us} us"), format!("traffic.0.period={us}us traffic.0.rounds={}", 20_000 / us));
        let grid = Grid::run(self.bench, self.under_each(&workload), PERIODS_US.map(change).into(), Run::of)?;
        let (long, incasts) = (grid.by_change("disturbed", &LONG), grid.by_change("disturbing", &COMPLETION));
        let periods = PERIODS_US.into_iter().map(f64::from);
        let plots = vec![long.plot("A long flow that incasts disturb", "Incasts", periods, Rows::Apart)];
        let method = "An endless flow's receiver also gets repeated incasts of 16 times 128 KB, on new QPs. One takes \
                      177 us of the link.";
        self.evidence.section("A disturbed flow", method, vec![long.clone(), incasts], plots);
        Ok(long)
    }
}
