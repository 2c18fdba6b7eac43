//! `weir compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use weir_lab::{Contest, Registry};

use crate::flags::{Batch, CommonChanges, Cosimulation, Ranking, files};
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A built-in scenario, a TOML file or an ns-3 config file
    scenario: PathBuf,
    /// The algorithms, such as dcqcn,hpcc
    #[arg(long, value_name = "NAMES", value_delimiter = ',', required = true)]
    cc: Vec<String>,
    /// How many seeds to run, counting up from --seed or the scenario's
    #[arg(long, value_name = "N", default_value_t = 3)]
    seeds: u64,
    #[command(flatten)]
    ranking: Ranking,
    #[command(flatten)]
    changes: CommonChanges,
    #[command(flatten)]
    cosimulation: Cosimulation,
    #[command(flatten)]
    batch: Batch,
}

pub(crate) fn run(args: Args, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let (mut contest, options) = (Contest::new(args.cc), args.cosimulation.options(&args.batch.out));
    (contest.seeds, contest.jobs, contest.criteria) = (args.seeds, args.batch.jobs(), args.ranking.criteria());

    terminal::begin("Comparing");
    let comparison = weir_lab::compare(&args.scenario, &args.changes.overrides(registry), &contest, &options)?;
    terminal::warn(&comparison.warnings);
    terminal.print(format_args!("{comparison}{}", files(&options.out)), &comparison)?;
    Ok(terminal::verdict(&comparison.failures()))
}
