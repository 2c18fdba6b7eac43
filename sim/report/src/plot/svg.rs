//! Draws a plot. No font is read: the viewer sets the text, so the legend has a strip of its own under the axes.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::scale::Scale;
use super::{Line, MOST_LINES, Plot};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Pixel = (i32, i32);

const WIDTH: u32 = 860;
const CHART_HEIGHT: u32 = 440;
const LEGEND_ROW: u32 = 22;
const FONT: &str = "sans-serif";

/// Okabe and Ito's colours, which stay apart under each kind of colour blindness, without the faint yellow.
const COLOURS: [RGBColor; MOST_LINES] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// The corners of a square, a triangle, a diamond and a triangle on its tip.
const MARKERS: [&[Pixel]; 4] = [
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -6), (5, 4), (-5, 4)],
    &[(0, -6), (5, 0), (0, 6), (-5, 0)],
    &[(0, 6), (5, -4), (-5, -4)],
];

/// A line with more points than this has no markers.
const MOST_MARKERS: usize = 40;

/// How a line or a level is drawn.
#[derive(Clone, Copy)]
struct Pen {
    stroke: ShapeStyle,
    /// The lengths of a dash and of a gap.
    dashes: Option<(u32, u32)>,
    marker: Option<&'static [Pixel]>,
}

impl Pen {
    fn of(line: &Line) -> Self {
        Self {
            stroke: COLOURS[line.family % COLOURS.len()].stroke_width(2),
            dashes: line.dashed.then_some((7, 5)),
            marker: (line.points.len() <= MOST_MARKERS).then_some(MARKERS[line.family % MARKERS.len()]),
        }
    }

    fn of_level(index: usize) -> Self {
        let colour = [6, 2, 3, 1, 5][index % 5];
        Self { stroke: COLOURS[colour].stroke_width(2), dashes: Some((2 + 4 * index as u32, 4)), marker: None }
    }

    fn join(self, area: &Area, pixels: Vec<Pixel>) -> Drawn {
        match self.dashes {
            Some((dash, gap)) => area.draw(&plotters::element::DashedPathElement::new(pixels, dash, gap, self.stroke)),
            None => area.draw(&PathElement::new(pixels, self.stroke)),
        }
    }

    fn mark(self, area: &Area, (x, y): Pixel) -> Drawn {
        let Some(marker) = self.marker else { return Ok(()) };
        let corners = marker.iter().map(|(right, down)| (x + right, y + down));
        let fill = if self.dashes.is_some() { WHITE.to_rgba() } else { self.stroke.color };
        area.draw(&Polygon::new(corners.clone().collect::<Vec<_>>(), fill))?;
        let outline: Vec<_> = corners.cycle().take(marker.len() + 1).collect();
        area.draw(&PathElement::new(outline, self.stroke.stroke_width(1)))
    }
}

impl Plot {
    /// A whole SVG document, which can also stand inside HTML.
    pub fn svg(&self) -> String {
        let mut svg = String::new();
        let rows = (self.lines.len() + self.levels.len()).div_ceil(2) as u32;
        let size = (WIDTH, CHART_HEIGHT + (rows + 1) * LEGEND_ROW);
        self.draw(SVGBackend::with_string(&mut svg, size).into_drawing_area()).expect("a string can be written to");
        svg
    }

    fn draw(&self, page: Area) -> Drawn {
        page.fill(&WHITE)?;
        let (chart, legend) = page.split_vertically(CHART_HEIGHT);
        self.draw_chart(&chart)?;
        self.draw_legend(&legend)?;
        page.present()
    }

    fn draw_chart(&self, area: &Area) -> Drawn {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let extremes = points().filter_map(|point| point.y).flat_map(|y| [y.min, y.mean, y.max]);
        let x = Scale::new(&self.x, points().map(|point| point.x));
        let y = Scale::new(&self.y, extremes.chain(self.levels.iter().map(|level| level.y)));
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, (FONT, 21))
            .margin(14)
            .margin_right(30)
            .x_label_area_size(52)
            .y_label_area_size(72)
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .x_desc(&self.x.label)
            .y_desc(&self.y.label)
            .x_label_formatter(&|value| x.label(*value))
            .y_label_formatter(&|value| y.label(*value))
            .label_style((FONT, 16))
            .axis_desc_style((FONT, 18))
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .draw()?;

        let pixel = |x: f64, y: f64| chart.backend_coord(&(x, y));
        for (index, level) in self.levels.iter().enumerate().filter(|(_, level)| self.y.can_show(level.y)) {
            Pen::of_level(index).join(area, vec![pixel(x.range().start, level.y), pixel(x.range().end, level.y)])?;
        }
        // Where lines coincide, the first is on top.
        for line in self.lines.iter().rev() {
            let pen = Pen::of(line);
            let shown = line.points.iter().map(|point| {
                point.y.filter(|y| self.x.can_show(point.x) && self.y.can_show(y.mean)).map(|y| (point.x, y))
            });
            for stretch in shown.collect::<Vec<_>>().split(Option::is_none).filter(|stretch| !stretch.is_empty()) {
                pen.join(area, stretch.iter().flatten().map(|(x, y)| pixel(*x, y.mean)).collect())?;
                for &(x, y) in stretch.iter().flatten() {
                    if y.min < y.max {
                        area.draw(&PathElement::new([pixel(x, y.min), pixel(x, y.max)], pen.stroke.stroke_width(1)))?;
                    }
                    pen.mark(area, pixel(x, y.mean))?;
                }
            }
        }
        Ok(())
    }

    fn draw_legend(&self, area: &Area) -> Drawn {
        let lines = self.lines.iter().map(|line| (&line.label, Pen::of(line)));
        let levels = self.levels.iter().enumerate().map(|(index, level)| (&level.label, Pen::of_level(index)));
        let font = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
        for (index, (label, pen)) in (0..).zip(lines.chain(levels)) {
            let (x, y) = (86 + index % 2 * 380, (index / 2 * 2 + 1) * LEGEND_ROW as i32 / 2);
            pen.join(area, vec![(x, y), (x + 44, y)])?;
            pen.mark(area, (x + 22, y))?;
            area.draw_text(label, &font, (x + 52, y))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Axis, Point};
    use super::*;
    use crate::Spread;

    fn plot(label: &str, y: Axis, values: &[Option<f64>]) -> String {
        let points = (1..).zip(values).map(|(x, y)| Point { x: x.into(), y: Spread::of(y.iter().copied()) }).collect();
        let lines = vec![Line { label: label.into(), family: 0, dashed: false, points }];
        Plot { name: "a".into(), title: label.into(), x: Axis::linear("Time (us)"), y, lines, levels: Vec::new() }.svg()
    }

    /// How many points each stretch of the line has, without the legend's.
    fn stretches(svg: &str) -> Vec<usize> {
        let lines = svg.lines().filter(|line| line.contains(r##"stroke="#0072B2" stroke-width="2""##));
        let mut counts: Vec<_> = lines.map(|line| line.matches(',').count()).collect();
        counts.pop();
        counts
    }

    #[test]
    fn a_line_breaks_where_it_has_no_value_that_the_axis_can_show() {
        let values = [Some(1.0), Some(2.0), None, Some(3.0), Some(0.0), Some(4.0), Some(f64::INFINITY)];
        assert_eq!(stretches(&plot("", Axis::linear(""), &values)), [2, 3]);
        assert_eq!(stretches(&plot("", Axis::logarithmic(""), &values)), [2, 1, 1]);
    }

    #[test]
    fn a_plot_of_nothing_or_of_one_value_still_has_its_axes() {
        for values in [&[][..], &[None], &[Some(0.0)], &[Some(7.0), Some(7.0)]] {
            for axis in [Axis::linear("Rate (Gb/s)"), Axis::logarithmic("Rate (Gb/s)")] {
                let svg = plot("", axis, values);
                assert!(svg.contains("Rate (Gb/s)") && svg.contains("Time (us)") && svg.ends_with("</svg>\n"));
            }
        }
    }

    #[test]
    fn labels_stay_text() {
        let svg = plot("<b> & c", Axis::linear("<b>"), &[Some(1.0)]);
        assert!(svg.contains("&lt;b&gt; &amp; c") && !svg.contains("<b>"));
    }
}
