//! Any set of hardware NICs and switches, on one clock, inside a fabric.
//!
//! ```no_run
//! # fn example(plan: &weir_fabric::Plan) -> Result<(), weir_cosim::Error> {
//! let hardware = weir_cosim::HardwareConfig::new(plan, weir_cosim::Backend::Compiled)?.build()?;
//! let (outcome, report) = hardware.run(weir_fabric::Fabric::new(plan), &mut std::io::stdout())?;
//! # Ok(()) }
//! ```

mod config;
mod host;
mod node;
mod run;
mod runner;
mod switch_adapter;
#[cfg(test)]
mod tests;
mod threads;
mod wires;

pub use config::HardwareConfig;

use std::io::Write;

use config::Core;
use run::Run;
use threads::Threads;
use weir_bench::Bench;
use weir_fabric::{Fabric, Outcome, Plan};
use weir_model::units::Cycles;
use weir_routing::NodeId;

use crate::{Error, Mismatch};

type Part = (NodeId, Core, Bench);

/// What the checks of a run found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LockstepReport {
    /// The cycles from the reset to the end of the flows, with those that were skipped.
    pub cycles: Cycles,
    /// The values and rules that were checked.
    pub checks: u64,
    /// What stopped the run, or was wrong at its end.
    pub mismatch: Option<Mismatch>,
}

/// The instances of a [`HardwareConfig`], before their reset.
pub struct Hardware<'a> {
    plan: &'a Plan,
    parts: Vec<Part>,
    threads: usize,
    skips: bool,
}

impl Hardware<'_> {
    /// Configures the nodes, runs `fabric` with them, and streams their decisions to `trace`. The fabric must be of the
    /// config's plan. A mismatch is no error: it ends the run, and is in the report.
    pub fn run(self, fabric: Fabric, trace: &mut dyn Write) -> Result<(Outcome, LockstepReport), Error> {
        let mut run = Run::new(self.plan, Threads::new(self.threads.min(self.parts.len()))?, trace);
        let (outcome, result) = match run.configure(self.parts, self.skips) {
            Ok(()) => fabric.run_with(&mut run),
            Err(error) => (fabric.abandon(), Err(error)),
        };
        run.store_trace()?;
        let mismatch = match result.and_then(|()| run.audit(&outcome)) {
            Ok(()) => None,
            Err(Error::Mismatch(mismatch)) => Some(*mismatch),
            Err(error) => return Err(error),
        };
        let report = LockstepReport { cycles: run.cycle, checks: run.checks(), mismatch };
        run.finish().map(|()| (outcome, report))
    }
}
