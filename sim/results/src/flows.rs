//! What became of each flow: `flows.csv` and `fct.txt`.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use weir_fabric::traffic::ENDLESS;
use weir_fabric::{Failure, Framing, Outcome, Plan, Verb};
use weir_model::units::Bytes;
use weir_routing::NodeId;

use super::ns;
use super::window::Window;

/// How far a flow got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// To its end.
    Completed,
    /// It was under way when the run ended.
    Running,
    /// The run ended before its start, or before the flow that it waits for.
    NotPosted,
    /// It timed out more often than the retry limit allows.
    RetriesExceeded,
    /// An earlier message of its QP did.
    Flushed,
}

impl Status {
    pub(super) fn is_error(self) -> bool {
        matches!(self, Self::RetriesExceeded | Self::Flushed)
    }
}

/// A row of `flows.csv`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Row<'a> {
    pub flow: usize,
    pub from: u32,
    pub to: u32,
    pub priority: u8,
    pub cc: &'a str,
    pub size_bytes: u64,
    pub acked_bytes: u64,
    pub start_ns: u64,
    pub fct_ns: Option<u64>,
    pub standalone_ns: u64,
    pub slowdown: Option<f64>,
    pub marks: u64,
    pub cnps: u64,
    pub lowest_rate_bps: u64,
    pub retransmissions: u64,
    pub timeouts: u64,
    pub verb: &'static str,
    pub background: bool,
    pub status: Status,
    pub measured: bool,
    pub measured_bytes: u64,
    pub goodput_bps: Option<u64>,
}

impl Row<'_> {
    /// Its size in words.
    pub(crate) fn size(&self) -> String {
        if Bytes(self.size_bytes) == ENDLESS { "endless".into() } else { Bytes(self.size_bytes).to_string() }
    }

    /// A background flow need not finish.
    pub(crate) fn is_unfinished(&self) -> bool {
        self.status != Status::Completed && !self.background
    }
}

/// Makes rows as they are asked for: millions of them would take more memory than the fabric.
#[derive(Clone, Debug)]
pub(super) struct Flows<'a> {
    pub plan: &'a Plan,
    pub outcome: Outcome,
    pub window: Window,
    standalone_ns: Vec<u64>,
}

impl<'a> Flows<'a> {
    pub(crate) fn new(plan: &'a Plan, outcome: Outcome, window: Window) -> Self {
        let standalone_ns = (0..plan.setup().flows.len()).map(|flow| plan.standalone_ns(flow)).collect();
        Self { plan, outcome, window, standalone_ns }
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = Row<'a>> + Clone {
        (0..self.standalone_ns.len()).map(|index| self.row(index))
    }

    #[inline]
    pub(crate) fn row(&self, index: usize) -> Row<'a> {
        let (flow, outcome) = (&self.plan.setup().flows[index], &self.outcome.flows[index]);
        let start = outcome.start.unwrap_or(flow.start);
        let (fct_ns, standalone_ns) = (outcome.finish.map(|finish| ns(finish - start)), self.standalone_ns[index]);
        // ns-3's formula can exceed what a flow takes, and its scripts then count 1.
        let least = if self.plan.setup().framing == Framing::Ns3 { 1.0 } else { 0.0 };
        Row {
            flow: index,
            from: flow.from.0,
            to: flow.to.0,
            priority: flow.priority,
            cc: self.plan.setup().control_name(flow.control),
            size_bytes: flow.size.0,
            acked_bytes: outcome.acked.0,
            start_ns: ns(start),
            fct_ns,
            standalone_ns,
            slowdown: fct_ns.map(|fct| (fct as f64 / standalone_ns as f64).max(least)),
            marks: outcome.marks,
            cnps: outcome.cnps,
            lowest_rate_bps: outcome.lowest_rate.0,
            retransmissions: outcome.retransmissions,
            timeouts: outcome.timeouts,
            verb: match flow.verb {
                Verb::Send => "send",
                Verb::Read => "read",
                Verb::Write => "write",
            },
            background: flow.background,
            status: match outcome.failure {
                Some(Failure::Flushed) => Status::Flushed,
                Some(_) => Status::RetriesExceeded,
                None if outcome.finish.is_some() => Status::Completed,
                None if outcome.start.is_some() => Status::Running,
                None => Status::NotPosted,
            },
            measured: !flow.background && self.window.includes(start),
            measured_bytes: self.window.acked(index).0,
            goodput_bps: outcome.start.and_then(|start| self.window.goodput(index, start, outcome.finish)),
        }
    }

    pub(crate) fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        self.rows().try_for_each(|row| table.serialize(row))?;
        table.flush()
    }

    /// ns-3's format: the completed flows, in order of completion.
    pub(crate) fn write_fct(&self, out: &mut impl Write) -> io::Result<()> {
        let finishes = self.outcome.flows.iter().enumerate().filter_map(|(index, flow)| Some((flow.finish?, index)));
        let mut completed: Vec<_> = finishes.collect();
        completed.sort_unstable();
        for (_, flow) in completed {
            let Row { from, to, size_bytes, start_ns, fct_ns, standalone_ns, .. } = self.row(flow);
            let [from, to] = [from, to].map(|host| Framing::ns3_address(NodeId(host)));
            let ([source_port, dest_port], fct) = (self.plan.ns3_ports(flow), fct_ns.unwrap_or_default());
            writeln!(
                out,
                "{from:08x} {to:08x} {source_port} {dest_port} {size_bytes} {start_ns} {fct} {standalone_ns}"
            )?;
        }
        Ok(())
    }
}
