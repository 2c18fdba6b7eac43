//! Poisson arrivals with the sizes of real clusters.

use weir_input::Error;
use weir_results::Summary;

use super::{DCQCN, ENCC, Encc, HPCC, SILENT};
use crate::bench::Case;
use crate::evidence::{Finding, Table};
use crate::grid::Grid;
use crate::measure::Measure;

const MEASURES: [Measure<Summary>; 4] = [
    Measure::new("Mean", 3, |it| Some(it.slowdown?.mean)),
    Measure::new("p99 under 100 KB", 2, |it| Some(it.measured.by_size[0].slowdown?.p99)),
    Measure::new("Mean from 1 MB", 2, |it| Some(it.measured.by_size[2].slowdown?.mean)),
    Measure::new("Notices (% of data packets)", 1, |it| Some(100.0 * it.notices as f64 / it.data_packets as f64)),
];

/// Whether one row's mean over the seeds is at most so many percent of another's, in each of some columns.
fn within(table: &Table, [own, other]: [&str; 2], columns: &[usize], most: f64) -> Vec<(bool, String)> {
    let case = |&column: &usize| {
        let [own, other] = [own, other].map(|row| &table.row(row)[column]);
        let (percent, seeds) = (100.0 * own.mean()? / other.mean()?, own.percent_of(other).spread?);
        let label = table.columns[column].label.replace("Mean", "mean");
        Some((
            percent <= most,
            format!("for the {label} ({percent:.1}%; by seed {:.0} to {:.0})", seeds.min, seeds.max),
        ))
    };
    columns.iter().filter_map(case).collect()
}

impl Encc<'_> {
    pub(super) fn web_search(&mut self) -> Result<(), Error> {
        let workload = Case::new("websearch-32").set(self.bench.either("", "traffic.0.duration=100us"));
        let method = "Poisson arrivals at 50% load for 10 ms, on a leaf-spine of 32 hosts. A flow's slowdown is its \
                      completion time over what it would take alone.";
        self.load("Web search", method, self.under_each_and_silent(&workload, "32-43"), 100.0)
    }

    pub(super) fn hadoop(&mut self) -> Result<(), Error> {
        let workload = Case::new("hadoop-320").set(self.bench.either("", "traffic.0.duration=10us"));
        let method = "Poisson arrivals at 30% load for 2 ms, on a fat tree of 320 hosts.";
        self.load("Hadoop", method, self.under_each_and_silent(&workload, "320-375"), 105.0)
    }

    fn load(&mut self, title: &str, method: &str, cases: Vec<(String, Case)>, of_hpcc: f64) -> Result<(), Error> {
        let grid = Grid::list(self.bench, cases, |results, _| results.summary().clone())?;
        let table = grid.by_measure(&title.to_lowercase().replace(' ', ""), "Slowdown", &MEASURES);
        let findings = [
            (format!("ENCC's slowdown is at most {of_hpcc}% of HPCC's"), [ENCC, HPCC], &[0, 1, 2][..], of_hpcc),
            ("ENCC's slowdown is at most a third of DCQCN's".into(), [ENCC, DCQCN], &[1], 100.0 / 3.0),
            ("without notices, it is at most 110% of DCQCN's".into(), [SILENT, DCQCN], &[0, 1, 2], 110.0),
        ];
        for (claim, rows, columns, most) in findings {
            self.evidence.findings.push(Finding::of(format!("{title}: {claim}."), within(&table, rows, columns, most)));
        }
        self.evidence.section(title, method, vec![table], Vec::new());
        Ok(())
    }
}
