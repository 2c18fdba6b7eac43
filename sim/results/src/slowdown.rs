//! Completion times, over all flows and by size.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};
use weir_model::units::Bytes;

use super::flows::Row;

/// How many times longer the completed flows took than each would alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

impl Slowdown {
    fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let percentile = |percent: usize| values.get(values.len() * percent / 100).copied();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Some(Self { mean, p50: percentile(50)?, p95: percentile(95)?, p99: percentile(99)? })
    }
}

/// The flows within a range of sizes. It prints as that range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeClass {
    /// The least size in the class.
    pub from_bytes: u64,
    /// The least size beyond it, if there is one.
    pub under_bytes: Option<u64>,
    /// How many flows it has.
    pub flows: usize,
    /// How many of them completed.
    pub completed: usize,
    /// Their mean completion time, if any completed.
    pub mean_fct_ns: Option<f64>,
    /// Their slowdown, if any completed.
    pub slowdown: Option<Slowdown>,
}

impl SizeClass {
    /// One class of every size.
    pub(super) fn of_all<'a>(rows: impl Iterator<Item = Row<'a>>) -> Self {
        Self::split(rows, &[])[0]
    }

    /// The classes of a run without flows.
    pub fn empty(edges: &[Bytes]) -> Vec<Self> {
        Self::split([].into_iter(), edges)
    }

    /// A class below the first edge, and one from each edge.
    pub(super) fn split<'a>(rows: impl Iterator<Item = Row<'a>>, edges: &[Bytes]) -> Vec<Self> {
        let mut classes = vec![(0, 0.0, Vec::new()); edges.len() + 1];
        for row in rows {
            let (flows, total_ns, slowdowns) = &mut classes[edges.partition_point(|edge| edge.0 <= row.size_bytes)];
            *flows += 1;
            *total_ns += row.fct_ns.unwrap_or_default() as f64;
            slowdowns.extend(row.slowdown);
        }
        let classes = classes.into_iter().enumerate().map(|(index, (flows, total_ns, slowdowns))| Self {
            from_bytes: edges[..index].last().map_or(0, |edge| edge.0),
            under_bytes: edges.get(index).map(|edge| edge.0),
            flows,
            completed: slowdowns.len(),
            mean_fct_ns: (!slowdowns.is_empty()).then(|| total_ns / slowdowns.len() as f64),
            slowdown: Slowdown::of(slowdowns),
        });
        classes.collect()
    }
}

impl Display for SizeClass {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(&match (Bytes(self.from_bytes), self.under_bytes.map(Bytes)) {
            (Bytes(0), None) => "all sizes".into(),
            (Bytes(0), Some(under)) => format!("under {under}"),
            (from, Some(under)) => format!("{from} to {under}"),
            (from, None) => format!("from {from}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_item_at_that_share_of_the_sorted_values_counted_from_zero() {
        let slowdown = Slowdown::of((1..=200).rev().map(f64::from).collect());
        assert_eq!(slowdown, Some(Slowdown { mean: 100.5, p50: 101.0, p95: 191.0, p99: 199.0 }));
        assert_eq!(Slowdown::of(Vec::new()), None);
    }
}
