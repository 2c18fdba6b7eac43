//! What comparisons, sweeps and studies share: their seeds and their threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use weir_input::Error;

const MAX_SEEDS: u64 = 1000;

/// `count` seeds, counting up.
pub fn seeds(first: u64, count: u64) -> Result<Vec<u64>, Error> {
    if !(1..=MAX_SEEDS).contains(&count) {
        return Err(Error::Input(format!("--seeds is how many seeds to run, from 1 to {MAX_SEEDS}")));
    }
    Ok((0..count).map(|later| first.wrapping_add(later)).collect())
}

/// Does `jobs` tasks at a time, or one on each core if that is 0, and gives their results in the tasks' order.
pub fn in_parallel<Task: Send, T: Send>(
    jobs: usize,
    tasks: Vec<Task>,
    work: impl Fn(Task) -> Result<T, Error> + Send + Sync,
) -> Result<Vec<T>, Error> {
    let jobs = if jobs == 0 { rayon::current_num_threads() } else { jobs };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(tasks.len()).max(1)).build();
    let pool = pool.map_err(|error| Error::Input(format!("{jobs} jobs cannot start: {error}")))?;
    // Tasks are dealt one by one, as some take far longer than others. None starts after an error.
    pool.install(|| tasks.into_par_iter().with_max_len(1).map(work).collect())
}

/// The cores that the caller has to itself: all, unless it is one of several tasks at a time.
pub(crate) fn share_of_cores() -> NonZero<usize> {
    let jobs = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    NonZero::new(cores / jobs).unwrap_or(NonZero::<usize>::MIN)
}

/// Counts the tasks that have ended.
pub struct Progress {
    done: AtomicU64,
    total: u64,
    on_progress: fn(u64, u64),
}

impl Progress {
    /// One with no task done yet.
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
