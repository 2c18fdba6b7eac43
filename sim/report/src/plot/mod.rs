//! Line plots, as plain data and as SVG.

mod scale;
mod svg;

use serde::Serialize;

use crate::Spread;

/// More lines than this share colours.
pub const MOST_LINES: usize = 7;

/// Lines over two axes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plot {
    /// The stem of its file's name.
    pub name: String,
    /// Its heading.
    pub title: String,
    /// The axis across.
    pub x: Axis,
    /// The axis up.
    pub y: Axis,
    /// What it shows.
    pub lines: Vec<Line>,
    /// What is drawn across it.
    pub levels: Vec<Level>,
}

impl Plot {
    /// One that has no file of its own, and no levels.
    pub fn new(title: &str, x: Axis, y: Axis, lines: Vec<Line>) -> Self {
        Self { name: String::new(), title: title.into(), x, y, lines, levels: Vec::new() }
    }

    /// Whether it has no point.
    pub fn is_empty(&self) -> bool {
        self.lines.iter().flat_map(|line| &line.points).all(|point| point.y.is_none())
    }
}

/// An axis spans what is drawn against it. A linear one includes 0, and a logarithmic one leaves out all up to 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    /// Whether equal steps are equal factors.
    pub logarithmic: bool,
    /// The values that are marked, and their names. If there are none, round numbers are.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// A linear one.
    pub fn linear(label: &str) -> Self {
        Self { label: label.into(), logarithmic: false, ticks: Vec::new() }
    }

    /// A logarithmic one.
    pub fn logarithmic(label: &str) -> Self {
        Self { logarithmic: true, ..Self::linear(label) }
    }

    fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.logarithmic)
    }
}

/// One series.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    /// Its name in the legend.
    pub label: String,
    /// Lines of one family have the same colour and marker.
    pub family: usize,
    /// A dashed line also has hollow markers.
    pub dashed: bool,
    /// In order of x.
    pub points: Vec<Point>,
}

impl Line {
    /// A solid one without whiskers.
    pub fn through(label: &str, family: usize, points: &[(f64, Option<f64>)]) -> Self {
        let points = points.iter().map(|&(x, y)| Point { x, y: Spread::of(y.into_iter()) }).collect();
        Self { label: label.into(), family, dashed: false, points }
    }
}

/// A point of a line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    /// Where it is.
    pub x: f64,
    /// The line goes through the mean, and a whisker spans the extremes. It breaks at a point that has none.
    pub y: Option<Spread>,
}

/// A value of y that is drawn across the plot, such as a threshold.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Level {
    /// Its name in the legend.
    pub label: String,
    /// The value.
    pub y: f64,
}
