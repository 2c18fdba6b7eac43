//! Where an axis puts its values, and which it marks.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

use super::Axis;

/// The share of an axis that is left free beyond the data, so that no marker sits on the frame.
const MARGIN: f64 = 0.04;

/// An axis, fitted to its data.
#[derive(Clone, Debug)]
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    /// In decades, if the axis is logarithmic.
    span: Range<f64>,
}

impl<'a> Scale<'a> {
    pub(super) fn new(axis: &'a Axis, values: impl Iterator<Item = f64>) -> Self {
        let values = values.chain(axis.ticks.iter().map(|(value, _)| *value)).chain([0.0]);
        let places: Vec<_> = values.filter(|&value| axis.can_show(value)).map(|value| place(axis, value)).collect();
        let [least, most] = [f64::min, f64::max].map(|pick| places.iter().copied().reduce(pick).unwrap_or_default());
        let most = if most > least { most } else { least + 1.0 };
        let margin = MARGIN * (most - least);
        Self { axis, span: least - margin..most + margin }
    }

    pub(super) fn label(&self, value: f64) -> String {
        let tick = self.axis.ticks.iter().find(|(at, _)| *at == value);
        tick.map_or_else(|| plotters::data::float::pretty_print_float(value, false), |(_, name)| name.clone())
    }

    /// 1, 2 and 5 in each decade, or only 1 if those would crowd.
    fn round_logarithms(&self) -> Vec<f64> {
        let steps: &[f64] = if self.span.end - self.span.start > 3.5 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let decades = self.span.start.floor() as i32..=self.span.end.ceil() as i32;
        let values = decades.flat_map(|decade| steps.iter().map(move |step| step * 10f64.powi(decade)));
        values.filter(|value| self.span.contains(&value.log10())).collect()
    }
}

/// About `most` multiples of a round step. plotters' own can lose the last one to rounding.
fn round_numbers(range: Range<f64>, most: usize) -> Vec<f64> {
    let least_step = (range.end - range.start) / most.max(1) as f64;
    let decade = 10f64.powf(least_step.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least_step).unwrap_or(10.0) * decade;
    ((range.start / step).ceil() as i64..=(range.end / step).floor() as i64).map(|count| count as f64 * step).collect()
}

fn place(axis: &Axis, value: f64) -> f64 {
    if axis.logarithmic { value.log10() } else { value }
}

impl Ranged for Scale<'_> {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.span.clone()).map(&place(self.axis, *value).max(self.span.start), pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if !self.axis.ticks.is_empty() {
            return self.axis.ticks.iter().map(|(value, _)| *value).collect();
        }
        let round = if self.axis.logarithmic { self.round_logarithms() } else { Vec::new() };
        if round.len() < 3 { round_numbers(self.range(), hint.max_num_points()) } else { round }
    }

    fn range(&self) -> Range<f64> {
        let value = |place: f64| if self.axis.logarithmic { 10f64.powf(place) } else { place };
        value(self.span.start)..value(self.span.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: &[f64]) -> String {
        let scale = Scale::new(axis, values.iter().copied());
        scale.key_points(8).into_iter().map(|value| scale.label(value)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_linear_axis_includes_zero_and_a_logarithmic_one_leaves_it_out() {
        assert_eq!(labels(&Axis::linear(""), &[70.0, 99.0]), "0 20 40 60 80 100");
        assert_eq!(labels(&Axis::logarithmic(""), &[0.0, 0.5, 20.0]), "0.5 1 2 5 10 20");
        assert_eq!(labels(&Axis::logarithmic(""), &[0.01, 1000.0]), "0.01 0.1 1 10 100 1000");
        assert_eq!(labels(&Axis::logarithmic(""), &[2.5, 3.9]), "2.6 2.8 3 3.2 3.4 3.6 3.8");
    }

    #[test]
    fn equal_ratios_are_equally_far_apart_on_a_logarithmic_axis() {
        let axis = Axis::logarithmic("");
        let scale = Scale::new(&axis, [1.0, 100.0].into_iter());
        assert_eq!([1.0, 10.0, 100.0].map(|value| scale.map(&value, (0, 1080))), [40, 540, 1040]);
    }
}
