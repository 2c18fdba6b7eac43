//! What comparisons, sweeps and studies share: their seeds, threads and commands, and the layout of their text.

use std::fmt::{self, Formatter};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use crate::Error;
use crate::page::Finding;

const MAX_SEEDS: u64 = 1000;
/// The width of plain text, and of its headings on the left.
pub(crate) const WIDTH: usize = 120;
const INDENT: usize = 12;

/// `count` seeds, counting up.
pub(crate) fn seeds(first: u64, count: u64) -> Result<Vec<u64>, Error> {
    if !(1..=MAX_SEEDS).contains(&count) {
        return Err(Error::Input(format!("--seeds is how many seeds to run, from 1 to {MAX_SEEDS}")));
    }
    Ok((0..count).map(|later| first.wrapping_add(later)).collect())
}

/// Does `jobs` tasks at a time, or one on each core if that is 0, and gives their results in the tasks' order.
pub(crate) fn in_parallel<Task: Send, T: Send>(
    jobs: usize,
    tasks: Vec<Task>,
    work: impl Fn(Task) -> Result<T, Error> + Send + Sync,
) -> Result<Vec<T>, Error> {
    let jobs = if jobs == 0 { rayon::current_num_threads() } else { jobs };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(tasks.len()).max(1)).build();
    let pool = pool.map_err(|error| Error::Input(format!("{jobs} jobs cannot start: {error}")))?;
    // Tasks are dealt one by one, as some take far longer than others. All end, so the error is always the first's.
    let results: Vec<_> = pool.install(|| tasks.into_par_iter().with_max_len(1).map(work).collect());
    results.into_iter().collect()
}

/// Counts the tasks that have ended.
pub(crate) struct Tally {
    done: AtomicU64,
    total: u64,
    on_progress: fn(u64, u64),
}

impl Tally {
    pub fn new(total: usize, on_progress: fn(u64, u64)) -> Self {
        on_progress(0, total as u64);
        Self { done: AtomicU64::new(0), total: total as u64, on_progress }
    }

    /// Counts the task that gave `result`.
    pub fn after<T>(&self, result: T) -> T {
        (self.on_progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
        result
    }
}

/// A line for a POSIX shell. Each word stays text, whatever it holds.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./=,:%+@".contains(letter);
    let quote = |word: &str| match shlex::Quoter::new().allow_nul(true).quote(word) {
        // The quoter would not let `=` or `,` stand bare.
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.into(),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub(crate) fn command(subcommand: &str, scenario: &str, flags: Vec<String>) -> String {
    shell_line(["weir", subcommand, scenario].into_iter().chain(flags.iter().map(String::as_str)))
}

pub(crate) fn paragraph(out: &mut Formatter, heading: &str, text: &str) -> fmt::Result {
    let (first, others) = (format!("{heading:<INDENT$}"), " ".repeat(INDENT));
    let layout = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&others);
    writeln!(out, "{}", textwrap::fill(text, layout))
}

pub(crate) fn write_findings(out: &mut Formatter, findings: &[Finding]) -> fmt::Result {
    findings.iter().try_for_each(|Finding { label, text, .. }| paragraph(out, label, text))
}

/// Writes rows of equally many cells, each column as wide as its widest.
pub(crate) fn write_aligned(out: &mut Formatter, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
        writeln!(out, "{}", cells.join("   ").trim_end())
    })
}
