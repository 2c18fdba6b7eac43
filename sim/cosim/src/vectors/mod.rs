//! Test vectors for an export's benches: a short seeded run through what each core does, in lockstep with the model.
//!
//! A run suits any size of its core. It waits for what it expects, and knows no latency.

mod inline;
mod nic;
mod switch;

pub use inline::inline;
pub use nic::nic;
pub use switch::switch;

use weir_bench::Recording;
use weir_model::frame::{Frame, Roce, len};
use weir_model::switch::Random;

use crate::{Error, wait};

/// The most cycles that a run waits for one thing.
const PATIENCE: u64 = 4000;

/// A finished run.
#[non_exhaustive]
pub struct TestVectors<C> {
    /// The core's ports in each cycle.
    pub recording: Recording,
    /// The core's counters at the end.
    pub counters: C,
}

trait Driver: Sized {
    fn step(&mut self) -> Result<(), Error>;

    fn until(&mut self, what: &'static str, has_come: impl Fn(&Self) -> bool) -> Result<(), Error> {
        wait::until(self, PATIENCE, Self::step, has_come)?.then_some(()).ok_or(Error::Stalled(what))
    }
}

struct Rng(Random);

impl Rng {
    fn new() -> Self {
        Self(Random::new(1, 0))
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.0.draw() >> 8) as usize % limit
    }

    /// A data frame whose payload is random, so that every bit of a beat is tried. No core reads its stale ICRC.
    fn filled(&mut self, roce: Roce) -> Vec<u8> {
        let mut frame = Frame::Roce(roce).to_vec();
        let payload = frame.iter_mut().rev().skip(len::ICRC).take(roce.payload_len.into());
        payload.for_each(|byte| *byte = self.below(256) as u8);
        frame
    }
}
