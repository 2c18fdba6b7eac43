//! `report.html`: findings, plots and tables in one file that needs no network.

use minijinja::{Environment, context};
use serde::Serialize;

use crate::plot::Plot;
use crate::{Scenario, ns3};

pub(crate) const FILE: &str = "report.html";
pub(crate) const NO_HARDWARE: &str = "No hardware ran: every node is the software model.";

/// The most of a user's text that a page repeats, in characters.
const MOST_TEXT: usize = 100_000;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Page {
    pub title: String,
    pub subtitle: String,
    pub findings: Vec<Finding>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tone {
    Plain,
    Good,
    Doubtful,
    Bad,
}

/// A sentence or two for a reader who looks no further.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub label: String,
    pub tone: Tone,
    pub text: String,
}

impl Finding {
    pub fn new(label: &str, tone: Tone, text: impl AsRef<str>) -> Self {
        Self { label: label.into(), tone, text: shortened(text.as_ref()) }
    }

    pub fn warnings<'a>(warnings: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = Self> {
        warnings.into_iter().take(20).map(|warning| Self::new("Warning", Tone::Doubtful, warning))
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum Block {
    Text(String),
    Code(String),
    /// The one thing that is not escaped.
    Svg(String),
    /// The first row has the heads. A cell's later lines are in small print.
    Table(Vec<Vec<String>>),
    /// One that is folded away.
    Page(Page),
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Section {
    title: String,
    blocks: Vec<Block>,
}

impl Section {
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// How to get a page again.
    pub fn reproduction(command: &str) -> Self {
        let version = concat!("With Weir ", env!("CARGO_PKG_VERSION"), ", this gives the same results:");
        Self::new("To reproduce").text(version).code(command)
    }

    pub fn scenario(self, scenario: &Scenario) -> Self {
        let is_config = ns3::is_config(scenario.resolved());
        let label = if is_config { "The config, which those flags change:" } else { "The scenario, as resolved:" };
        self.text(label).code(scenario.resolved())
    }

    pub fn text(self, text: &str) -> Self {
        self.with(Block::Text(text.into()))
    }

    pub fn code(self, text: &str) -> Self {
        self.with(Block::Code(shortened(text)))
    }

    pub fn plot(self, plot: &Plot) -> Self {
        if plot.is_empty() { self.text(&format!("{}: nothing to plot.", plot.title)) } else { self.svg(plot.svg()) }
    }

    /// A picture whose text is already escaped.
    pub fn svg(self, svg: String) -> Self {
        self.with(Block::Svg(svg))
    }

    pub fn table(self, rows: Vec<Vec<String>>) -> Self {
        self.with(Block::Table(rows))
    }

    pub fn page(self, page: Page) -> Self {
        self.with(Block::Page(page))
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl Page {
    pub fn html(&self) -> String {
        // The template's extension turns escaping on.
        let page = Environment::new().render_named_str("page.html", include_str!("page.html"), context!(page => self));
        page.expect("the template fits any page")
    }
}

pub(crate) fn shortened(text: &str) -> String {
    match text.char_indices().nth(MOST_TEXT) {
        Some((end, _)) => format!("{}\n(and {} bytes more)", &text[..end], text.len() - end),
        None => text.into(),
    }
}
