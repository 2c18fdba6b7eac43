//! The mean and the extremes of a figure.

use serde::Serialize;

/// A figure over the seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The mean of the runs' values.
    pub mean: f64,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
}

impl Spread {
    /// That of these values, if there are any.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let (min, max) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
        let mean = values.clone().sum::<f64>() / values.count() as f64;
        Some(Self { mean: mean.clamp(min, max), min, max })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_is_the_mean_and_the_extremes() {
        assert_eq!(Spread::of([2.0, 9.0, 1.0].into_iter()), Some(Spread { mean: 4.0, min: 1.0, max: 9.0 }));
        assert_eq!(Spread::of([0.1; 3].into_iter()), Some(Spread { mean: 0.1, min: 0.1, max: 0.1 }));
        assert_eq!(Spread::of([].into_iter()), None);
    }
}
