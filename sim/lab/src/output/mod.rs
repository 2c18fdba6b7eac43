//! A run's results, and the files that hold them.

mod capture;
mod text;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use weir_fabric::{Control, DropCause, Ending, FlowOutcome, Framing, Outcome};
use weir_model::units::Time;
use weir_routing::NodeId;

pub(crate) use self::capture::Capture;
use crate::paths::standalone_ns;
use crate::{Error, Scenario};

/// What the hardware did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rtl {
    /// The back end that ran.
    pub backend: String,
    /// The clock cycles simulated.
    pub cycles: u64,
    /// How many of its decisions were compared with the model's.
    pub checks: u64,
    /// How many differed. The first stops the run.
    pub mismatches: u64,
    /// The mismatch that stopped the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<String>,
}

/// How many times longer the completed flows took than each would alone, counting less than 1 as 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Slowdown {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
}

/// The content of `summary.json`. The manual's page on scenarios explains each field.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the file")]
pub struct Summary {
    pub version: u32,
    pub seed: u64,
    pub flows: usize,
    pub completed: usize,
    pub duration_ns: u64,
    pub mean_fct_ns: Option<f64>,
    pub slowdown: Option<Slowdown>,
    pub packets_sent: u64,
    pub packets_delivered: u64,
    pub data_packets: u64,
    pub marks: u64,
    pub cnps: u64,
    pub pause_frames: u64,
    pub drops: u64,
    pub drops_by_cause: BTreeMap<&'static str, u64>,
    pub out_of_order: u64,
    pub retransmissions: u64,
    pub timeouts: u64,
    pub peak_queue_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rtl: Option<Rtl>,
}

/// A row of `flows.csv`.
#[derive(Clone, Debug, Serialize)]
struct Row {
    flow: usize,
    from: u32,
    to: u32,
    priority: u8,
    cc: &'static str,
    size_bytes: u64,
    acked_bytes: u64,
    start_ns: u64,
    fct_ns: Option<u64>,
    standalone_ns: u64,
    slowdown: Option<f64>,
    marks: u64,
    cnps: u64,
    lowest_rate_bps: u64,
    retransmissions: u64,
    timeouts: u64,
}

/// What a run found. It prints as a report for people.
#[derive(Clone, Debug)]
pub struct Results<'a> {
    scenario: &'a Scenario,
    outcome: Outcome,
    rows: Vec<Row>,
    summary: Summary,
}

fn ns(time: Time) -> u64 {
    time.0 / 1000
}

fn row(scenario: &Scenario, index: usize, outcome: &FlowOutcome) -> Row {
    let flow = &scenario.plan().setup().flows[index];
    let (fct_ns, standalone_ns) =
        (outcome.finish.map(|finish| ns(finish - flow.start)), standalone_ns(scenario.plan(), flow));
    Row {
        flow: index,
        from: flow.from.0,
        to: flow.to.0,
        priority: flow.priority,
        cc: match flow.control {
            Control::Dcqcn => "dcqcn",
            Control::Fixed(_) => "fixed",
            _ => "none",
        },
        size_bytes: flow.size.0,
        acked_bytes: outcome.acked.0,
        start_ns: ns(flow.start),
        fct_ns,
        standalone_ns,
        slowdown: fct_ns.map(|fct| (fct as f64 / standalone_ns as f64).max(1.0)),
        marks: outcome.marks,
        cnps: outcome.cnps,
        lowest_rate_bps: outcome.lowest_rate.0,
        retransmissions: outcome.retransmissions,
        timeouts: outcome.timeouts,
    }
}

fn slowdown(rows: &[Row]) -> Option<Slowdown> {
    let mut sorted: Vec<_> = rows.iter().filter_map(|row| row.slowdown).collect();
    sorted.sort_by(f64::total_cmp);
    let percentile = |percent: usize| sorted.get(sorted.len() * percent / 100).copied();
    let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
    Some(Slowdown { mean, p50: percentile(50)?, p95: percentile(95)?, p99: percentile(99)? })
}

impl<'a> Results<'a> {
    pub(crate) fn new(scenario: &'a Scenario, outcome: Outcome, rtl: Option<Rtl>) -> Self {
        let rows: Vec<_> = outcome.flows.iter().enumerate().map(|(index, flow)| row(scenario, index, flow)).collect();
        let total = |field: fn(&Row) -> u64| rows.iter().map(field).sum();
        let (counters, completed) = (&outcome.counters, rows.iter().filter(|row| row.fct_ns.is_some()).count());
        let all_fcts: f64 = rows.iter().filter_map(|row| row.fct_ns).map(|fct| fct as f64).sum();
        let summary = Summary {
            version: 1,
            seed: scenario.plan().setup().seed,
            flows: rows.len(),
            completed,
            duration_ns: ns(outcome.end).saturating_sub(ns(scenario.plan().first_start())),
            mean_fct_ns: (completed > 0).then(|| all_fcts / completed as f64),
            slowdown: slowdown(&rows),
            packets_sent: counters.sent,
            packets_delivered: counters.delivered,
            data_packets: counters.data_packets,
            marks: total(|row| row.marks),
            cnps: counters.cnps_sent,
            pause_frames: counters.pause_frames,
            drops: counters.drops(),
            drops_by_cause: DropCause::ALL.iter().map(|&cause| (cause.name(), counters.dropped(cause))).collect(),
            out_of_order: counters.out_of_order,
            retransmissions: total(|row| row.retransmissions),
            timeouts: total(|row| row.timeouts),
            peak_queue_bytes: outcome.peak.map_or(0, |peak| peak.bytes.0),
            rtl,
        };
        Self { scenario, outcome, rows, summary }
    }

    /// The totals.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The fabric's own record.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The checks that failed: a mismatch, or unfinished flows, the first twenty by name.
    pub fn failures(&self) -> Vec<String> {
        if let Some(mismatch) = self.summary.rtl.as_ref().and_then(|rtl| rtl.mismatch.clone()) {
            return vec![mismatch];
        }
        let why = match self.outcome.ending {
            Ending::Completed => return Vec::new(),
            Ending::Stalled(time) if self.summary.pause_frames == 0 && self.summary.timeouts > 0 => {
                format!(
                    "none made progress for {time}, with {} timeouts; is transport.timeout too short?",
                    self.summary.timeouts
                )
            }
            Ending::Stalled(time) => format!("none made progress for {time}, as in a PFC deadlock"),
            _ => format!("the run was stopped at {}", self.outcome.end),
        };
        let unfinished = self.summary.flows - self.summary.completed;
        let mut message = format!("{unfinished} of {} flows did not finish: {why}", self.summary.flows);
        for Row { flow, from, to, acked_bytes, size_bytes, .. } in
            self.rows.iter().filter(|row| row.fct_ns.is_none()).take(20)
        {
            message +=
                &format!("\n  flow {flow}, host {from} to {to}: {acked_bytes} of {size_bytes} bytes acknowledged");
        }
        if unfinished > 20 {
            message += &format!("\n  and {} more, which have no fct_ns in flows.csv", unfinished - 20);
        }
        vec![message]
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<(), Error> {
        write_file(&folder.join("summary.json"), |out| {
            serde_json::to_writer_pretty(&mut *out, &self.summary)?;
            writeln!(out)
        })?;
        write_file(&folder.join("flows.csv"), |out| {
            let mut table = csv::Writer::from_writer(out);
            self.rows.iter().try_for_each(|row| table.serialize(row))?;
            table.flush()
        })?;
        write_file(&folder.join("fct.txt"), |out| self.write_fct(out))
    }

    /// ns-3's format: the completed flows, in order of completion.
    fn write_fct(&self, out: &mut impl Write) -> io::Result<()> {
        let plan = self.scenario.plan();
        let mut completed: Vec<_> = self.rows.iter().filter_map(|row| Some((row, row.fct_ns?))).collect();
        completed.sort_by_key(|(row, _)| self.outcome.flows[row.flow].finish);
        for (&Row { flow, from, to, size_bytes, start_ns, standalone_ns, .. }, fct) in completed {
            let [from, to] = [from, to].map(|host| Framing::ns3_address(NodeId(host)));
            let [source_port, dest_port] = plan.ns3_ports(flow);
            writeln!(
                out,
                "{from:08x} {to:08x} {source_port} {dest_port} {size_bytes} {start_ns} {fct} {standalone_ns}"
            )?;
        }
        Ok(())
    }
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
    let mut file = BufWriter::new(File::create(path).map_err(Error::file(path))?);
    write(&mut file).and_then(|()| file.flush()).map_err(Error::file(path))
}
