//! What comparisons and studies share: their seeds, their threads and the layout of their tables.

use std::fmt::{self, Formatter};

use rayon::prelude::*;

use crate::Error;

const MAX_SEEDS: u64 = 1000;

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
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(tasks.len())).build();
    let pool = pool.map_err(|error| Error::Input(format!("{jobs} jobs cannot start: {error}")))?;
    // Tasks are dealt one by one, as some take far longer than others. All end, so the error is always the first's.
    let results: Vec<_> = pool.install(|| tasks.into_par_iter().with_max_len(1).map(work).collect());
    results.into_iter().collect()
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
