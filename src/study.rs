//! `weir study`.

use std::process::ExitCode;

use anyhow::Context;
use weir_lab::Registry;
use weir_studies::{Study, StudyOptions};

use crate::flags::{Batch, files};
use crate::list;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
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
    #[command(flatten)]
    batch: Batch,
}

pub(crate) fn run(args: Args, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let (studies, listed) = list::studies();
    let Some(name) = &args.name else {
        return terminal.print(format_args!("Name a study:\n{studies}"), &listed).map(|()| ExitCode::SUCCESS);
    };
    let study = Study::named(name);
    let study = study.with_context(|| format!("there is no study {name:?}; choose from\n{}", studies.trim_end()))?;
    let mut options = StudyOptions::new(&args.batch.out);
    (options.quick, options.first_seed, options.seeds) = (args.quick, args.seed, args.seeds);
    (options.jobs, options.registry) = (args.batch.jobs(), registry.clone());
    options.on_runs = |scenario, runs| terminal::begin(format!("Making {runs} runs of {scenario}"));
    options.on_progress = terminal::progress;
    let report = study.run(&options)?;
    terminal.print(format_args!("{report}{}", files(&options.out)), &report).map(|()| ExitCode::SUCCESS)
}
