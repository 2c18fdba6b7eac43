//! The threads that share a run's nodes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// The calling thread, and those that help it.
pub(super) struct Threads(Option<ThreadPool>);

impl Threads {
    pub(super) fn new(count: usize) -> Result<Self, Error> {
        let helpers = (count > 1).then(|| ThreadPoolBuilder::new().num_threads(count - 1).build());
        helpers.transpose().map(Self).map_err(|why| Error::Threads(count, why.to_string()))
    }

    /// Deals out the `tasks` in their order, to at most `most` threads.
    pub(super) fn for_each<T>(&self, most: usize, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        let Some(helpers) = self.0.as_ref().filter(|_| most > 1) else { return tasks.for_each(work) };
        let tasks = Mutex::new(tasks);
        let share = || std::iter::from_fn(|| lock(&tasks).next()).for_each(&work);
        helpers.in_place_scope(|scope| {
            (0..helpers.current_num_threads().min(most - 1)).for_each(|_| scope.spawn(|_| share()));
            share();
        });
    }

    /// What `work` makes of each task, in their order.
    pub(super) fn map<T: Send, R: Send>(&self, tasks: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        self.for_each(tasks.len(), tasks.into_iter().zip(&mut results), |(task, result)| *result = Some(work(task)));
        results.into_iter().flatten().collect()
    }
}

/// A thread's panic reaches the caller anyway, once the others are done.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
