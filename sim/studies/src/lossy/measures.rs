//! What the study measures of a run.

use super::sweep::Named;
use crate::measure::Measure;

fn gbps(bps: u64) -> f64 {
    bps as f64 / 1e9
}

pub(super) const GOODPUT: Named =
    ("goodput", Measure::new("Goodput (Gb/s)", 1, |run| run.summary.measured.goodput_bps.map(gbps)));

pub(super) const VICTIM: Named =
    ("goodput", Measure::new("The victim's goodput (Gb/s)", 1, |run| run.first_flow_bps.map(gbps)));

pub(super) const CULPRITS: Named = (
    "incasts",
    Measure::new("The incasts' goodput (Gb/s)", 1, |run| {
        Some(gbps(run.summary.measured.goodput_bps?.saturating_sub(run.first_flow_bps?)))
    }),
);

pub(super) const SLOWDOWN: Named =
    ("slowdown", Measure::new("Mean slowdown", 2, |run| Some(run.summary.slowdown?.mean)));

pub(super) const SHORT_TAIL: Named = (
    "short-p99",
    Measure::new("p99 slowdown of flows under 100 KB", 1, |run| Some(run.summary.measured.by_size[0].slowdown?.p99)),
);

/// Switches drop no ACK or CNP, so every drop is of data.
pub(super) const LOSS: Named = (
    "loss",
    Measure::new("Data packets dropped (%)", 2, |run| {
        Some(100.0 * run.summary.drops as f64 / (run.summary.drops + run.summary.data_packets).max(1) as f64)
    }),
);

pub(super) const DROPS: Named = ("drops", Measure::new("Drops", 0, |run| Some(run.summary.drops as f64)));

pub(super) const RESENT: Named =
    ("resent", Measure::new("Sent again", 0, |run| Some(run.summary.retransmissions as f64)));

pub(super) const TIMEOUTS: Named = ("timeouts", Measure::new("Timeouts", 0, |run| Some(run.summary.timeouts as f64)));
