//! `weir sweep`.

mod slurm;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use serde_json::json;
use weir_lab::{Registry, Sweep, Variation};
use weir_report::shell::shell_line;

use crate::flags::{Batch, Changes, Ranking, Simulator, files, positive};
use crate::terminal::{self, Terminal};

/// The most failed points that are named.
const NAMED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A built-in scenario, a TOML file or an ns-3 config file
    scenario: PathBuf,
    /// A key and its values; or keys that change together, as KEY:KEY=A:A,B:B. May be repeated
    #[arg(long, value_name = "KEY=A,B,..")]
    vary: Vec<Variation>,
    /// How many seeds to run, counting up from --seed or the scenario's
    #[arg(long, value_name = "N", default_value_t = 3)]
    seeds: u64,
    #[command(flatten)]
    ranking: Ranking,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    simulator: Simulator,
    #[command(flatten)]
    batch: Batch,
    /// Run nothing, but write sweep.sbatch: a Slurm job array of this many tasks
    #[arg(long, value_name = "TASKS", value_parser = positive, conflicts_with_all = ["shard", "gather", "jobs"])]
    slurm: Option<NonZero<usize>>,
    /// Make only the Ith of N shares of the points, from 1. The last to end writes the results
    #[arg(long, value_name = "I/N", conflicts_with = "gather")]
    shard: Option<Shard>,
    /// Run nothing, but write the results of the points that are finished
    #[arg(long)]
    gather: bool,
}

#[derive(Clone, Copy)]
struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(number, count)| (number.trim().parse(), count.trim().parse())) {
            Some((Ok(number @ 1..), Ok(count))) if number <= count => Ok(Self { number, count }),
            _ => Err("write a share from 1/N to N/N, as in 2/8"),
        }
    }
}

pub(crate) fn run(args: Args, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    terminal::begin("Sweeping");
    let (overrides, options) = (args.changes.overrides(registry), args.simulator.options(&args.batch.out));
    let sweep =
        Sweep::new(&args.scenario, &overrides, args.vary, args.seeds, &options)?.ranked(&args.ranking.criteria())?;
    let points = sweep.points();
    if let Some(tasks) = args.slurm {
        let tasks = tasks.get().min(points);
        let script = slurm::write(&sweep, tasks, &options)?;
        let submit = shell_line(["sbatch", &script.to_string_lossy()]);
        let text = format!(
            "Wrote a job array of size {tasks}. Submit it, with any flags that your cluster needs:\n  {submit}\n"
        );
        terminal.print(text, &json!({ "script": script.to_string_lossy(), "points": points, "tasks": tasks }))?;
        return Ok(ExitCode::SUCCESS);
    }

    let Shard { number, count } = args.shard.unwrap_or(Shard { number: 1, count: 1 });
    let made = if args.gather { 0 } else { sweep.run(args.batch.jobs(), |point| point % count == number - 1)? };
    if args.shard.is_some() && !sweep.is_complete()? {
        let text = format!(
            "Share {number} of {count} is done, with {made} of {points} runs made now; others are still to come\n"
        );
        terminal.print(text, &json!({ "made": made, "points": points }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let swept = sweep.gather()?;
    swept.write()?;
    terminal::warn(&swept.warnings());
    terminal.print(format_args!("{swept}Runs        {made} of {points} made now\n{}", files(&options.out)), &swept)?;
    let mut failures = swept.failures();
    if let more @ 1.. = failures.len().saturating_sub(NAMED) {
        failures.splice(NAMED.., [format!("and {more} more; see the status in sweep.csv")]);
    }
    failures
        .extend((swept.pending() > 0 && !args.gather).then(|| "a file changed during the sweep; run it again".into()));
    Ok(terminal::verdict(&failures))
}
