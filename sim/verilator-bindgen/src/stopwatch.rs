//! Estimates the time spent inside Verilated code. Reading the clock around every call would cost as much as a small
//! model's cycle, so only a sample of the calls is timed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A prime, so that the sample does not keep step with periodic traffic.
const CALLS_PER_SAMPLE: u32 = 61;

static NANOSECONDS_INSIDE: AtomicU64 = AtomicU64::new(0);

/// The time that all models of this process have spent in [`Model::step`](crate::Model::step), estimated from one call
/// in 61. A benchmark reads it before and after a run.
pub fn time_inside() -> Duration {
    Duration::from_nanos(NANOSECONDS_INSIDE.load(Ordering::Relaxed))
}

#[derive(Default)]
pub(crate) struct Stopwatch {
    calls: u32,
}

impl Stopwatch {
    #[inline]
    pub(crate) fn time<T>(&mut self, call: impl FnOnce() -> T) -> T {
        self.calls += 1;
        if self.calls < CALLS_PER_SAMPLE {
            return call();
        }
        self.calls = 0;
        let (before, start) = (Instant::now(), Instant::now());
        let result = call();
        let inside = start.elapsed().saturating_sub(start - before);
        NANOSECONDS_INSIDE.fetch_add((inside * CALLS_PER_SAMPLE).as_nanos() as u64, Ordering::Relaxed);
        result
    }
}
