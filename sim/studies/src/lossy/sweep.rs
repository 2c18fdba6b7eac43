//! Cases run at each size of buffer, as tables and plots.

use std::fmt::{self, Display, Formatter};

use weir_input::Error;
use weir_model::units::Bytes;
use weir_report::plot::Plot;
use weir_results::{Results, Summary};
use weir_scenario::Scenario;

use crate::bench::{Bench, Case, Runs};
use crate::evidence::{Cell, Column, Row, Table};
use crate::lines::Rows;
use crate::measure::Measure;
use crate::samples::Samples;

/// What stands in a cell if the ports' reserves and PFC's headroom take more than the whole buffer.
pub(super) const NO_ROOM: &str = "no room";

/// A switch's buffer, in KiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Buffer(pub u64);

impl Buffer {
    fn assignment(self) -> String {
        format!("switch.buffer={self}").replace(' ', "")
    }

    fn bytes(self) -> Bytes {
        Bytes(self.0 << 10)
    }
}

impl Display for Buffer {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.0 < 1024 { write!(out, "{} KiB", self.0) } else { write!(out, "{} MiB", self.0 >> 10) }
    }
}

/// What the study keeps of a run.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub summary: Summary,
    /// The goodput of flow 0, which is the victim where there is one.
    pub first_flow_bps: Option<u64>,
}

impl Run {
    pub(super) fn of(results: &Results, _: &Samples) -> Self {
        Self { summary: results.summary().clone(), first_flow_bps: results.goodput_bps(0) }
    }
}

/// Something that is measured of a run, after its part of a file's name.
pub(super) type Named = (&'static str, Measure<Run>);

/// Labelled cases of one workload, each at every buffer that has room for it.
pub(super) struct Sweep<'a> {
    name: &'static str,
    buffers: &'a [Buffer],
    cases: Vec<(String, Case)>,
    /// By case and buffer.
    runs: Vec<Option<Runs<Run>>>,
}

impl<'a> Sweep<'a> {
    pub(super) fn run(
        bench: &Bench,
        name: &'static str,
        buffers: &'a [Buffer],
        cases: Vec<(String, Case)>,
    ) -> Result<Self, Error> {
        let mut sized = Vec::new();
        for (_, case) in &cases {
            let least = least_buffer(&bench.load(case, bench.seeds[0])?);
            sized.extend(buffers.iter().map(|size| (size.bytes() >= least).then(|| case.set(&size.assignment()))));
        }
        let mut runs = bench.run(&sized.iter().flatten().cloned().collect::<Vec<_>>(), Run::of)?.into_iter();
        Ok(Self { name, buffers, cases, runs: sized.into_iter().map(|case| case.and_then(|_| runs.next())).collect() })
    }

    /// A row for each case, and a column for each buffer.
    pub(super) fn table(&self, (name, measure): Named) -> Table {
        let cell = |runs: &Option<Runs<_>>| runs.as_ref().map_or(Cell::without(NO_ROOM), |runs| runs.measure(&measure));
        let rows = self.cases.iter().zip(self.runs.chunks(self.buffers.len())).map(|((label, case), runs)| Row {
            label: label.clone(),
            command: Some(case.to_string()),
            commands: Vec::new(),
            cells: runs.iter().map(cell).collect(),
        });
        Table {
            name: format!("{}-{name}", self.name),
            title: measure.label.into(),
            columns: columns(self.buffers, measure.decimals),
            rows: rows.collect(),
        }
    }
}

/// The most that the ports of any switch set aside.
fn least_buffer(scenario: &Scenario) -> Bytes {
    let plan = scenario.plan();
    let pools = plan.topology().switches().filter_map(|node| Some(plan.switch(node)?.pool.size));
    pools.map(|pool| plan.setup().switch.buffer - pool).max().unwrap_or_default()
}

pub(super) fn columns(buffers: &[Buffer], decimals: usize) -> Vec<Column> {
    buffers.iter().map(|buffer| Column::setting(buffer.to_string(), decimals, &buffer.assignment())).collect()
}

/// A line for each row of a table whose columns are these buffers.
pub(super) fn plot(title: &str, table: &Table, buffers: &[Buffer], rows: Rows) -> Plot {
    table.plot(title, "Buffer of each switch", buffers.iter().map(|buffer| buffer.bytes().0 as f64), rows)
}
