//! Where each flow was written, for the message if it cannot be carried.

use std::path::PathBuf;

use weir_fabric::Flow;
use weir_input::Mistake;

/// The flows of a file, and the line of each.
#[derive(Default)]
pub(crate) struct Listing {
    pub flows: Vec<Flow>,
    pub lines: Vec<u32>,
}

impl Listing {
    pub(crate) fn push(&mut self, flow: Flow, line: usize) {
        self.flows.push(flow);
        self.lines.push(line as u32);
    }
}

/// Where the flows from `first` on were written.
pub(crate) struct Origin {
    pub first: usize,
    /// The scenario's table, unless they are those of ns-3's config.
    pub key: Option<String>,
    pub file: Option<(PathBuf, Vec<u32>)>,
}

impl Origin {
    /// A mistake in one of the flows that these, in order, have made.
    pub(crate) fn blame(origins: &[Self], flow: usize, why: String) -> Mistake {
        match origins.iter().rfind(|origin| origin.first <= flow) {
            Some(Self { first, file: Some((path, lines)), .. }) => {
                format!("{}: line {}: {why}", path.display(), lines[flow - first]).into()
            }
            origin => Mistake { key: origin.and_then(|origin| origin.key.clone()), why },
        }
    }
}
