//! What the core did with a capture, for people.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::net::IpAddr;
use std::time::Duration;

use serde::Serialize;
use weir_cosim::nic::{Fate, Parsed};
use weir_model::classify::classify_dual_stack;
use weir_model::frame::Opcode;
use weir_model::nic::{MAX_FRAME, NicCounters, PacedRate};
use weir_report::layout::{self, write_aligned};

use super::Replay;
use super::host::{Host, some_of};
use super::record::Record;
use super::restore::Restored;

type Row = Vec<String>;

/// What the core parsed and sent in a replay, and the rates that it set. Times count from the capture's first frame.
#[derive(Serialize)]
pub struct ReplayLog<'a> {
    #[serde(skip)]
    replay: &'a Replay,
    #[serde(flatten)]
    host: &'a Host,
    frames: Vec<Frame>,
    cnps_sent: Vec<Cnp>,
    /// By the QP's number in the capture.
    rates: BTreeMap<u32, Vec<RateChange>>,
    cnps_obeyed: usize,
    marks: usize,
    backend: String,
    pub(super) cycles: u64,
    pub(super) skipped_cycles: u64,
    pub(super) checks: u64,
    pub(super) mismatch: Option<String>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Frame {
    frame: usize,
    time_ns: u64,
    bytes: usize,
    roce: Option<Roce>,
    fate: &'static str,
    changed: Vec<&'static str>,
}

#[derive(Serialize)]
struct Roce {
    source: IpAddr,
    destination: IpAddr,
    ecn: u8,
    opcode: u8,
    qp: u32,
    psn: u32,
    syndrome: Option<u8>,
}

#[derive(Serialize)]
struct Cnp {
    time_ns: u64,
    bytes: usize,
    destination: IpAddr,
    qp: u32,
}

#[derive(Clone, Serialize)]
struct RateChange {
    time_ns: u64,
    rate_bps: u64,
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

fn micros(ns: u64) -> String {
    format!("{}.{:03}", ns / 1000, ns % 1000)
}

fn qpn(number: u32) -> String {
    format!("{number:#08x}")
}

fn fate_word(fate: Fate) -> &'static str {
    match fate {
        Fate::Errored => "bad-fcs",
        Fate::Oversized => "oversized",
        Fate::Truncated => "truncated",
        Fate::NotRoce => "not-roce",
        Fate::Pause => "pause",
        Fate::UnknownDestination => "other-host",
        Fate::BadIcrc => "bad-icrc",
        Fate::UnknownQp => "unknown-qp",
        Fate::NotFromPeer => "not-from-peer",
        Fate::Cnp => "cnp",
        Fate::Marked => "marked",
        Fate::Notice => "notice",
        Fate::Count => "count",
        _ => "passed",
    }
}

impl<'a> ReplayLog<'a> {
    pub(super) fn new(replay: &'a Replay) -> Self {
        let Replay { host, options, warnings, .. } = replay;
        let backend = options.backend;
        let start = vec![RateChange { time_ns: 0, rate_bps: PacedRate::of(options.line_rate).rate().0 }];
        Self {
            replay,
            host,
            frames: Vec::new(),
            cnps_sent: Vec::new(),
            rates: host.qps.iter().map(|qp| (qp.number, start.clone())).collect(),
            cnps_obeyed: 0,
            marks: 0,
            backend: backend.to_string(),
            cycles: 0,
            skipped_cycles: 0,
            checks: 0,
            mismatch: None,
            warnings,
        }
    }

    /// Where the hardware first differed from the model, if it did.
    pub fn mismatch(&self) -> Option<&str> {
        self.mismatch.as_deref()
    }

    pub(super) fn parsed(&mut self, record: &Record, frame: &Restored, parsed: Parsed) {
        let roce = frame.roce().map(|summary| {
            let ([source, destination], Parsed { opcode, psn, .. }) = (summary.addresses(), parsed);
            let qp = self.host.number_of(parsed.qp, parsed.fate != Fate::UnknownDestination);
            let syndrome = Opcode(opcode).has_aeth().then_some(parsed.syndrome);
            Roce { source, destination, ecn: summary.ecn, opcode, qp, psn, syndrome }
        });
        self.frames.push(Frame {
            frame: record.number,
            time_ns: nanos(record.time.saturating_sub(self.replay.origin)),
            bytes: frame.bytes.len(),
            roce,
            fate: fate_word(parsed.fate),
            changed: frame.changes.iter().map(|change| change.words().0).collect(),
        });
    }

    /// Back into the file's order.
    pub(super) fn sort_frames(&mut self) {
        self.frames.sort_by_key(|frame| frame.frame);
    }

    pub(super) fn sent(&mut self, time: Duration, frame: &[u8]) {
        let cnp = classify_dual_stack(frame, false, MAX_FRAME);
        self.cnps_sent.push(Cnp {
            time_ns: nanos(time),
            bytes: frame.len(),
            destination: cnp.addresses()[1],
            qp: cnp.qpn,
        });
    }

    pub(super) fn paced(&mut self, time: Duration, index: u16, rate: PacedRate) {
        let history = self.rates.entry(self.host.number_of(index.into(), true)).or_default();
        if history.last().is_none_or(|last| last.rate_bps != rate.rate().0) {
            history.push(RateChange { time_ns: nanos(time), rate_bps: rate.rate().0 });
        }
    }

    pub(super) fn counted(&mut self, counters: NicCounters) {
        self.cnps_obeyed = (counters.rp_cnp_handled + counters.rp_cnp_coalesced) as usize;
        self.marks = counters.np_ecn_marked_roce_packets as usize;
    }
}

impl Frame {
    fn row(&self) -> Row {
        let none = || "-".to_string();
        let mut row = vec![self.frame.to_string(), micros(self.time_ns), self.bytes.to_string()];
        if let Some(Roce { source, destination, ecn, opcode, qp, psn, syndrome }) = self.roce {
            row.extend([source.to_string(), destination.to_string(), ecn.to_string(), format!("{opcode:#04x}")]);
            row.extend([qpn(qp), psn.to_string(), syndrome.map_or_else(none, |syndrome| format!("{syndrome:#04x}"))]);
        } else {
            row.extend([(); 7].map(|()| none()));
        }
        row.extend([self.fate.into(), if self.changed.is_empty() { none() } else { self.changed.join(",") }]);
        row
    }
}

fn table(out: &mut Formatter, title: &str, heads: &str, rows: impl IntoIterator<Item = Row>) -> fmt::Result {
    let rows: Vec<Row> = [heads.split(' ').map(String::from).collect()].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return writeln!(out, "\n{title}: none");
    }
    writeln!(out, "\n{title}")?;
    write_aligned(out, &rows)
}

impl Display for ReplayLog<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Replay { host, options, .. } = self.replay;
        let backend = options.backend;
        let addresses: Vec<_> = host.addresses.iter().map(IpAddr::to_string).collect();
        let why = if options.nic.is_empty() { ", which gets the most CNPs and marks, or else frames" } else { "" };
        writeln!(out, "NIC         {}{why}", addresses.join(" and "))?;
        if !host.others.is_empty() {
            writeln!(out, "Others      {}; --nic chooses one", some_of(&host.others))?;
        }
        let peer_qpn = |number: Option<u32>| number.map_or("unknown".into(), qpn);
        let qps = host.qps.iter().map(|qp| vec![qpn(qp.number), qp.peer.to_string(), peer_qpn(qp.peer_qpn)]);
        table(out, "QPs", "qp peer peer_qp", qps)?;
        let heads = "frame time_us bytes source destination ecn opcode qp psn syndrome fate changed";
        table(out, "Frames", heads, self.frames.iter().map(Frame::row))?;
        let cnp =
            |cnp: &Cnp| vec![micros(cnp.time_ns), cnp.bytes.to_string(), cnp.destination.to_string(), qpn(cnp.qp)];
        table(out, "CNPs sent", "time_us bytes destination qp", self.cnps_sent.iter().map(cnp))?;
        let rates = self.rates.iter().flat_map(|(number, history)| {
            history.iter().map(|it| vec![qpn(*number), micros(it.time_ns), format!("{:.1}", it.rate_bps as f64 / 1e6)])
        });
        table(out, "Rates", "qp time_us mbps", rates)?;

        let (frames, cnps) =
            (layout::count(self.frames.len(), "frame", "frames"), layout::count(self.cnps_obeyed, "CNP", "CNPs"));
        let (marks, sent) =
            (layout::count(self.marks, "mark", "marks"), layout::count(self.cnps_sent.len(), "CNP", "CNPs"));
        writeln!(out, "\nReplayed    {frames}: {cnps} obeyed, {marks}, {sent} sent")?;
        let verdict = if self.mismatch.is_some() { "a mismatch" } else { "no mismatch" };
        let Self { cycles, skipped_cycles, checks, .. } = self;
        writeln!(
            out,
            "Hardware    {cycles} cycles on {backend}, {skipped_cycles} idle ones skipped, {checks} checks, {verdict}"
        )
    }
}
