//! Runs a core's soak over many seeds, and adds up what they did. The tests of each core include this file.

use std::fmt::Debug;

use rayon::prelude::*;
use weir_bench::Backend;

use super::{Error, wait};

/// The most cycles that a core may take to come to rest, or to serve what it is then given.
const PATIENCE: u64 = 100_000;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Lockstep(#[from] Error),
    #[error("mismatch: {0}")]
    Differs(String),
    #[error("hang: no {0} within {PATIENCE} cycles")]
    Hang(&'static str),
}

/// A core with its random drivers.
pub(crate) trait Soak: Sized {
    const CORE: &str;

    /// A core with random settings.
    fn new(seed: u64) -> Self;

    fn totals(&self) -> Totals;

    /// Runs a few hundred cycles of traffic, under one choice of back-pressure and register writes.
    fn spell(&mut self) -> Result<(), Fault>;

    /// Lifts all back-pressure.
    fn relent(&mut self);

    /// Requires the core to come to rest, with nothing lost and nothing stuck.
    fn recover(&mut self) -> Result<(), Fault>;

    fn step(&mut self) -> Result<(), Fault>;

    fn until(&mut self, what: &'static str, has_come: impl Fn(&Self) -> bool) -> Result<(), Fault> {
        wait::until(self, PATIENCE, Self::step, has_come)?.then_some(()).ok_or(Fault::Hang(what))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Totals {
    pub cycles: u64,
    /// Those that the core has sent.
    pub frames: u64,
    pub checks: u64,
}

pub(crate) fn same<T: PartialEq + Debug>(subject: &str, expected: T, actual: T) -> Result<(), Fault> {
    let differs = || Fault::Differs(format!("{subject}: expected {expected:?}, but the hardware gave {actual:?}"));
    if expected == actual { Ok(()) } else { Err(differs()) }
}

/// Only Verilator can count the lines that `scripts/coverage` asks for.
pub(crate) fn backend() -> Backend {
    if std::env::var_os("VERILATOR_BINDGEN_COVERAGE").is_some() { Backend::Verilator } else { Backend::Compiled }
}

/// Soaks a core briefly, or for as long as `scripts/soak` asks.
pub(crate) fn soak<S: Soak>() {
    let asked = |name, default| std::env::var(name).map_or(default, |number| number.parse().expect(name));
    let (first, count) = (asked("WEIR_SOAK_FIRST_SEED", 0), asked("WEIR_SOAK_SEEDS", 12));
    let cycles = asked("WEIR_SOAK_CYCLES", 10_000);
    let runs: Vec<_> = (first..first + count).into_par_iter().map(|seed| run::<S>(seed, cycles)).collect();

    let sum = |of: fn(Totals) -> u64| runs.iter().map(|(totals, _)| of(*totals)).sum::<u64>();
    let (cycles, frames, checks) = (sum(|run| run.cycles), sum(|run| run.frames), sum(|run| run.checks));
    let faults: Vec<_> = runs.iter().filter_map(|(_, fault)| fault.as_ref()).collect();
    let hangs = faults.iter().filter(|fault| matches!(fault, Fault::Hang(_))).count();
    let (core, mismatches) = (S::CORE, faults.len() - hangs);
    println!(
        "{core}: {count} seeds, {cycles} cycles, {frames} frames sent, {checks} checks, {mismatches} mismatches, \
         {hangs} hangs"
    );
    assert!(faults.is_empty() && frames > 0);
}

/// The totals leave out the setting up and the recovery.
fn run<S: Soak>(seed: u64, cycles: u64) -> (Totals, Option<Fault>) {
    let mut core = S::new(seed);
    let (start, mut outcome) = (core.totals(), Ok(()));
    while outcome.is_ok() && core.totals().cycles - start.cycles < cycles {
        outcome = core.spell();
    }
    let Totals { cycles, frames, checks } = core.totals();
    core.relent();
    let fault = outcome.and_then(|()| core.recover()).err();
    fault.iter().for_each(|fault| eprintln!("{}, seed {seed}: {fault}", S::CORE));
    (Totals { cycles: cycles - start.cycles, frames, checks: checks - start.checks }, fault)
}
