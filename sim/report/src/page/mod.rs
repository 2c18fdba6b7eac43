//! `report.html`: findings, plots and tables in one file that needs no network.

use minijinja::{Environment, context};
use serde::Serialize;

use crate::plot::Plot;

/// A page's file.
pub const FILE: &str = "report.html";
/// What a page says of runs in the model alone.
pub const NO_HARDWARE: &str = "No hardware ran: every node is the software model.";

/// The most of a user's text that a page repeats, in characters.
const MOST_TEXT: usize = 100_000;

/// A page: its findings come first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Page {
    /// Its heading.
    pub title: String,
    /// The lines under that.
    pub subtitle: String,
    /// What it says first.
    pub findings: Vec<Finding>,
    /// The rest.
    pub sections: Vec<Section>,
}

/// How a finding is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Tone {
    Plain,
    Good,
    Doubtful,
    Bad,
}

/// A sentence or two for a reader who looks no further.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Its heading.
    pub label: String,
    /// Its colour.
    pub tone: Tone,
    /// Its sentences.
    pub text: String,
}

impl Finding {
    /// One whose text is cut to fit a page.
    pub fn new(label: &str, tone: Tone, text: impl AsRef<str>) -> Self {
        Self { label: label.into(), tone, text: shortened(text.as_ref()) }
    }

    /// One for each of the first twenty.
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

/// A heading, and the blocks under it.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    title: String,
    blocks: Vec<Block>,
}

impl Section {
    /// An empty one.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// How to get a page again.
    pub fn reproduction(command: &str) -> Self {
        let version = concat!("With Weir ", env!("CARGO_PKG_VERSION"), ", this gives the same results:");
        Self::new("To reproduce").text(version).code(command)
    }

    /// Adds the text that a run was made from, which may be one of ns-3's configs.
    pub fn scenario(self, text: &str, is_config: bool) -> Self {
        let label = if is_config { "The config, which those flags change:" } else { "The scenario, as resolved:" };
        self.text(label).code(text)
    }

    /// Adds a paragraph.
    pub fn text(self, text: &str) -> Self {
        self.with(Block::Text(text.into()))
    }

    /// Adds text as it is typed.
    pub fn code(self, text: &str) -> Self {
        self.with(Block::Code(shortened(text)))
    }

    /// Adds a plot, or says that it is empty.
    pub fn plot(self, plot: &Plot) -> Self {
        if plot.is_empty() { self.text(&format!("{}: nothing to plot.", plot.title)) } else { self.svg(plot.svg()) }
    }

    /// A picture whose text is already escaped.
    pub fn svg(self, svg: String) -> Self {
        self.with(Block::Svg(svg))
    }

    /// Adds a table, whose first row has the heads.
    pub fn table(self, rows: Vec<Vec<String>>) -> Self {
        self.with(Block::Table(rows))
    }

    /// Adds a page that is folded away.
    pub fn page(self, page: Page) -> Self {
        self.with(Block::Page(page))
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl Page {
    /// The whole file.
    pub fn html(&self) -> String {
        // The template's extension turns escaping on.
        let page = Environment::new().render_named_str("page.html", include_str!("page.html"), context!(page => self));
        page.expect("the template fits any page")
    }
}

/// As much of a user's text as a page repeats.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(MOST_TEXT) {
        Some((end, _)) => format!("{}\n(and {} bytes more)", &text[..end], text.len() - end),
        None => text.into(),
    }
}
