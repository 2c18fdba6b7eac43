//! Tables that are too wide for a terminal or a window.

use std::fmt::{self, Formatter};

use itertools::Itertools;
use weir_report::layout::{WIDTH, write_aligned};
use weir_report::page::Section;

/// The spaces between two columns.
const GAP: usize = 3;

/// The first column's labels are wrapped to no less than this.
const LABELS: usize = 36;

fn widths(rows: &[Vec<String>]) -> Vec<usize> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    (0..rows.first().map_or(0, Vec::len)).map(width).collect()
}

pub(super) fn fits(rows: &[Vec<String>]) -> bool {
    widths(rows).iter().map(|width| width + GAP).sum::<usize>() <= WIDTH + GAP
}

/// The labels and some of the other columns.
fn part(rows: &[Vec<String>], columns: &[usize]) -> Vec<Vec<String>> {
    rows.iter().map(|row| [&0].into_iter().chain(columns).map(|&column| row[column].clone()).collect()).collect()
}

/// Writes a table within the width of plain text. If need be it wraps the heads, then the labels, and then continues
/// below with the columns that are left.
pub(crate) fn write(out: &mut Formatter, rows: &[Vec<String>]) -> fmt::Result {
    if fits(rows) {
        return write_aligned(out, rows);
    }
    let mut narrowest = rows.to_vec();
    for head in &mut narrowest[0] {
        *head = head.split(' ').max_by_key(|word| word.chars().count()).unwrap_or_default().into();
    }
    let mut widths = widths(&narrowest);
    let figures: usize = widths[1..].iter().map(|width| width + GAP).sum();
    widths[0] = widths[0].min(WIDTH.saturating_sub(figures).max(LABELS));

    let mut columns = (1..widths.len()).peekable();
    while let Some(first) = columns.next() {
        let mut used = widths[0] + GAP + widths[first];
        let has_room = |&column: &usize| {
            used += GAP + widths[column];
            used <= WIDTH
        };
        let block = [first].into_iter().chain(columns.peeking_take_while(has_room)).collect_vec();
        let lines = |row: Vec<String>| {
            let wrap = |(cell, &column): (&String, &usize)| {
                textwrap::wrap(cell, widths[column].max(1)).into_iter().map(String::from).collect_vec()
            };
            let cells = row.iter().zip([&0].into_iter().chain(&block)).map(wrap).collect_vec();
            let height = cells.iter().map(Vec::len).max().unwrap_or_default();
            (0..height).map(move |line| cells.iter().map(|cell| cell.get(line).cloned().unwrap_or_default()).collect())
        };
        write_aligned(out, &part(rows, &block).into_iter().flat_map(lines).collect_vec())?;
        if columns.peek().is_some() {
            writeln!(out)?;
        }
    }
    Ok(())
}

/// Adds a table to a report, in equal parts if it has more than `most` columns beside its labels.
pub(crate) fn add(section: Section, rows: &[Vec<String>], most: usize) -> Section {
    let columns = (1..rows[0].len()).collect_vec();
    let each = columns.len().div_ceil(columns.len().div_ceil(most));
    columns.chunks(each).fold(section, |section, columns| section.table(part(rows, columns)))
}
