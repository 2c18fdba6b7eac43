//! A figure of a run, for a table.

/// Something that is measured of a run.
#[derive(Debug)]
pub(super) struct Measure<T> {
    /// With its unit.
    pub label: &'static str,
    pub decimals: usize,
    /// What stands in its place if a run has none.
    pub missing: &'static str,
    pub of: fn(&T) -> Option<f64>,
}

impl<T> Measure<T> {
    pub(crate) const fn new(label: &'static str, decimals: usize, of: fn(&T) -> Option<f64>) -> Self {
        Self { label, decimals, missing: "no flows", of }
    }

    pub(crate) const fn or(self, missing: &'static str) -> Self {
        Self { missing, ..self }
    }
}
