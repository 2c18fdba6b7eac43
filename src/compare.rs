//! `weir compare`.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use weir_lab::{Backend, Contest, Options, Registry};

use crate::run::{CommonChanges, announce_compilation};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in scenario, a TOML file or an ns-3 config file
    scenario: PathBuf,
    /// The algorithms, such as dcqcn,hpcc
    #[arg(long, value_name = "NAMES", value_delimiter = ',', required = true)]
    cc: Vec<String>,
    /// How many seeds to run, counting up from --seed or the scenario's
    #[arg(long, value_name = "N", default_value_t = 3)]
    seeds: u64,
    #[command(flatten)]
    changes: CommonChanges,
    /// What simulates the hardware: auto, verilator or native
    #[arg(long, value_name = "NAME", default_value = "auto")]
    backend: Backend,
    /// How many runs to make at a time [default: one on each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    out: PathBuf,
}

pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let (mut contest, mut options) = (Contest::new(args.cc), Options::new(args.out));
    (contest.seeds, contest.jobs) = (args.seeds, args.jobs.map_or(0, NonZero::get));
    (options.backend, options.on_compile) = (args.backend, announce_compilation);

    let comparison = weir_lab::compare(&args.scenario, &args.changes.overrides(registry), &contest, &options)?;
    comparison.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    // A reader that leaves early, as `head` does, must not change the verdict.
    let _ = writeln!(std::io::stdout(), "{comparison}Files       in {}", options.out.display());
    let failures = comparison.failures();
    failures.iter().for_each(|failure| eprintln!("failed: {failure}"));
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
