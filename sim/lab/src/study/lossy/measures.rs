//! What the study measures of a run.

use super::sweep::Measure;

fn gbps(bps: u64) -> f64 {
    bps as f64 / 1e9
}

pub(super) const GOODPUT: Measure = Measure {
    name: "goodput",
    label: "Goodput (Gb/s)",
    decimals: 1,
    of: |run| run.summary.measured.goodput_bps.map(gbps),
};

pub(super) const VICTIM: Measure = Measure {
    name: "goodput",
    label: "The victim's goodput (Gb/s)",
    decimals: 1,
    of: |run| run.first_flow_bps.map(gbps),
};

pub(super) const CULPRITS: Measure = Measure {
    name: "incasts",
    label: "The incasts' goodput (Gb/s)",
    decimals: 1,
    of: |run| Some(gbps(run.summary.measured.goodput_bps?.saturating_sub(run.first_flow_bps?))),
};

pub(super) const SLOWDOWN: Measure =
    Measure { name: "slowdown", label: "Mean slowdown", decimals: 2, of: |run| Some(run.summary.slowdown?.mean) };

pub(super) const SHORT_TAIL: Measure = Measure {
    name: "short-p99",
    label: "p99 slowdown of flows under 100 KB",
    decimals: 1,
    of: |run| Some(run.summary.measured.by_size[0].slowdown?.p99),
};

/// Switches drop no ACK or CNP, so every drop is of data.
pub(super) const LOSS: Measure = Measure {
    name: "loss",
    label: "Data packets dropped (%)",
    decimals: 2,
    of: |run| Some(100.0 * run.summary.drops as f64 / (run.summary.drops + run.summary.data_packets).max(1) as f64),
};

pub(super) const DROPS: Measure =
    Measure { name: "drops", label: "Drops", decimals: 0, of: |run| Some(run.summary.drops as f64) };

pub(super) const RESENT: Measure =
    Measure { name: "resent", label: "Sent again", decimals: 0, of: |run| Some(run.summary.retransmissions as f64) };

pub(super) const TIMEOUTS: Measure =
    Measure { name: "timeouts", label: "Timeouts", decimals: 0, of: |run| Some(run.summary.timeouts as f64) };
