//! The hardware's decisions as text: after a line with the format's version, `CYCLE NODE DECISION` in order of cycles.

mod compare;

pub use compare::{Comparison, Difference, ReadError, Reader};

use std::fmt::{self, Write};
use weir_model::units::Cycles;

const FORMAT: &str = "weir-trace";
const VERSION: u32 = 1;

/// A trace that is being written.
#[derive(Debug)]
pub struct Trace {
    text: String,
}

impl Default for Trace {
    fn default() -> Self {
        Self { text: format!("{FORMAT} {VERSION}\n") }
    }
}

impl Trace {
    /// A part of one, without the first line.
    pub(crate) const fn part() -> Self {
        Self { text: String::new() }
    }

    pub(crate) fn line(&mut self, cycle: Cycles, node: &str, decision: fmt::Arguments) {
        let _ = writeln!(self.text, "{} {node} {decision}", cycle.0);
    }

    /// What has been written since the last [`clear`](Self::clear).
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Forgets the text, once it has been stored.
    pub fn clear(&mut self) {
        self.text.clear();
    }
}
