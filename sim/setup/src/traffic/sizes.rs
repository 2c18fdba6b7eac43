//! Distributions of flow sizes.
//!
//! The three that are built in have the points published with the simulator of "HPCC: High Precision Congestion
//! Control" (Li et al., SIGCOMM 2019).

use rand::Rng;
use weir_input::ensure;
use weir_model::units::Bytes;

use super::Error;
use crate::Flow;

/// Shares are whole parts of this, so that percentages and fractions give the same distribution.
const WHOLE: u64 = 1_000_000_000_000;

/// A cumulative distribution of sizes, linear between its points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Each size with the share of flows up to it, from a share of 0 to the whole.
    points: Vec<(u64, u64)>,
}

impl Sizes {
    /// From sizes and the share of flows up to each. Neither may fall, and the shares end at 1 or at 100. Flows within
    /// the first share have the first size.
    pub fn new(points: &[(Bytes, f64)]) -> Result<Self, Error> {
        let (&(least, _), &(most, last)) =
            points.first().zip(points.last()).ok_or_else(|| Error("it has no sizes".into()))?;
        ensure([1.0, 100.0].iter().any(|whole| (last / whole - 1.0).abs() < 1e-6), || {
            format!("its shares end at {last}, but must be cumulative and end at 100 or at 1")
        })?;
        ensure(most <= Flow::MAX_SIZE, || "its sizes must be at most 2^50 bytes".into())?;
        ensure(most > Bytes(0), || "its sizes must not all be 0".into())?;
        let points = [&[(least, 0.0)], points].concat();
        for (&(size, share), &(next_size, next_share)) in points.iter().zip(&points[1..]) {
            ensure(size <= next_size && share <= next_share, || {
                format!("sizes and shares must ascend, but `{} {next_share}` follows `{} {share}`", next_size.0, size.0)
            })?;
        }
        let parts = |share: f64| (share / last * WHOLE as f64).round() as u64;
        Ok(Self { points: points.iter().map(|&(size, share)| (size.0, parts(share))).collect() })
    }

    /// A web search cluster: a mean of 1.7 MB.
    #[rustfmt::skip]
    pub fn web_search() -> Self {
        Self::published(&[
            (0, 0.0), (10_000, 15.0), (20_000, 20.0), (30_000, 30.0), (50_000, 40.0), (80_000, 53.0), (200_000, 60.0),
            (1_000_000, 70.0), (2_000_000, 80.0), (5_000_000, 90.0), (10_000_000, 97.0), (30_000_000, 100.0),
        ])
    }

    /// Facebook's Hadoop clusters: a mean of 120 KB, though 60% of flows are under 1 KB.
    #[rustfmt::skip]
    pub fn hadoop() -> Self {
        Self::published(&[
            (0, 0.0), (100, 1.0), (200, 2.0), (300, 5.0), (350, 15.0), (400, 20.0), (500, 30.0), (600, 40.0),
            (700, 50.0), (1000, 60.0), (2000, 67.0), (7000, 70.0), (30_000, 72.0), (50_000, 82.0), (80_000, 87.0),
            (120_000, 90.0), (300_000, 95.0), (1_000_000, 97.5), (2_000_000, 99.0), (10_000_000, 100.0),
        ])
    }

    /// Alibaba's storage system: a mean of 41 KB.
    #[rustfmt::skip]
    pub fn storage() -> Self {
        Self::published(&[
            (0, 0.0), (4000, 22.93), (8000, 69.21), (16_000, 80.61), (32_000, 90.47), (64_000, 93.53),
            (128_000, 96.77), (256_000, 97.53), (2_000_000, 100.0),
        ])
    }

    fn published(points: &[(u64, f64)]) -> Self {
        let points: Vec<_> = points.iter().map(|&(size, percent)| (Bytes(size), percent)).collect();
        Self::new(&points).expect("the published points ascend to 100")
    }

    /// The mean in bytes, before sizes are rounded down; at least 1.
    pub fn mean(&self) -> f64 {
        let steps = self.points.iter().zip(&self.points[1..]);
        let twice: u128 = steps.map(|(low, high)| u128::from(low.0 + high.0) * u128::from(high.1 - low.1)).sum();
        (twice as f64 / (2 * WHOLE) as f64).max(1.0)
    }

    /// A size, rounded down but at least 1 byte.
    pub(super) fn draw(&self, random: &mut impl Rng) -> Bytes {
        let share = random.random_range(0..WHOLE);
        let above = self.points.partition_point(|point| point.1 <= share);
        let (low, high) = (self.points[above - 1], self.points[above]);
        let beyond = u128::from(high.0 - low.0) * u128::from(share - low.1) / u128::from(high.1 - low.1);
        Bytes((low.0 + beyond as u64).max(1))
    }
}
