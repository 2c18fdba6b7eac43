//! Plain text: headed paragraphs and tables.

use std::fmt::{self, Formatter};

use crate::page::Finding;

/// The width of plain text, and of its headings on the left.
pub const WIDTH: usize = 120;
const INDENT: usize = 12;

/// A number with its noun.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Writes a text beside its heading, wrapped.
pub fn paragraph(out: &mut Formatter, heading: &str, text: &str) -> fmt::Result {
    let (first, others) = (format!("{heading:<INDENT$}"), " ".repeat(INDENT));
    let layout = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&others);
    writeln!(out, "{}", textwrap::fill(text, layout))
}

/// Writes each as a paragraph.
pub fn write_findings(out: &mut Formatter, findings: &[Finding]) -> fmt::Result {
    findings.iter().try_for_each(|Finding { label, text, .. }| paragraph(out, label, text))
}

/// Writes rows of equally many cells, each column as wide as its widest.
pub fn write_aligned(out: &mut Formatter, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
        writeln!(out, "{}", cells.join("   ").trim_end())
    })
}
