//! `weir study`.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use weir_lab::{Registry, Study, StudyOptions};

#[derive(clap::Args)]
pub struct Args {
    /// The study, such as lossy; without one, they are listed
    name: Option<String>,
    /// Make fewer and shorter runs, to try the study out
    #[arg(long)]
    quick: bool,
    /// How many seeds to run, counting up from --seed [default: the study's own, or 1 with --quick]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many runs to make at a time [default: one on each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    out: PathBuf,
}

pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let text = match &args.name {
        None => format!("Name a study:\n{}", list()),
        Some(name) => {
            let study = Study::named(name);
            let study = study.ok_or_else(|| anyhow::anyhow!("there is no study {name:?}; choose from\n{}", list()))?;
            let mut options = StudyOptions::new(&args.out);
            (options.quick, options.first_seed, options.seeds) = (args.quick, args.seed, args.seeds);
            (options.jobs, options.registry) = (args.jobs.map_or(0, NonZero::get), registry.clone());
            options.on_runs = |scenario, runs| eprintln!("note: making {runs} runs of {scenario}");
            format!("{}Files       in {}; study.md joins them", study.run(&options)?, args.out.display())
        }
    };
    // A reader that leaves early, as `head` does, is no error.
    let _ = writeln!(std::io::stdout(), "{text}");
    Ok(ExitCode::SUCCESS)
}

fn list() -> String {
    let lines: Vec<_> = Study::all().map(|study| format!("  {:<10}{}", study.name(), study.question())).collect();
    lines.join("\n")
}
