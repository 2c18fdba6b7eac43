//! `weir trace`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use serde::Serialize;
use weir_cosim::trace::{Comparison, Reader};
use weir_lab::{Options, Registry, Scenario};

use crate::flags::{Changes, Cosimulation};
use crate::terminal::{self, Terminal};

/// A scenario and the trace that it must give.
struct Golden {
    name: &'static str,
    /// Its TOML, unless it is built in.
    scenario: Option<&'static str>,
    snapshot: &'static str,
}

macro_rules! golden {
    ($name:literal) => {
        golden!($name, Some(include_str!(concat!("../tests/golden/", $name, ".toml"))))
    };
    ($name:literal, $scenario:expr) => {
        Golden { name: $name, scenario: $scenario, snapshot: include_str!(concat!("../tests/golden/", $name, ".snap")) }
    };
}

const GOLDEN: [Golden; 9] = [
    golden!("demo", None),
    golden!("pfc"),
    golden!("lossy"),
    golden!("small-lossy-incast"),
    golden!("mixed"),
    golden!("encc"),
    golden!("dart"),
    golden!("inline"),
    golden!("laws"),
];

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Rerun Weir's golden traces, or a scenario against a trace of your own
    Check(Check),
    /// Show the first cycle at which two traces part
    Diff {
        /// A trace.txt
        a: PathBuf,
        /// Another
        b: PathBuf,
    },
}

#[derive(clap::Args)]
pub(crate) struct Check {
    /// One golden trace, such as demo, rather than all; with --against, any scenario
    scenario: Option<PathBuf>,
    /// The stored trace that the scenario must give
    #[arg(long, value_name = "TRACE", requires = "scenario")]
    against: Option<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    cosimulation: Cosimulation,
    /// Keep the new runs' files, in a folder for each under DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// How two traces compare.
#[derive(Serialize)]
struct Agreement {
    agree: bool,
    /// For people.
    message: String,
}

impl Agreement {
    fn new(subject: &str, comparison: &Comparison) -> Self {
        match comparison {
            Comparison::Same { decisions } => {
                Self { agree: true, message: format!("{subject}all {decisions} decisions agree") }
            }
            Comparison::Different(difference) => Self { agree: false, message: format!("{subject}{difference}") },
        }
    }
}

pub(crate) fn run(command: Command, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let agreements = match command {
        Command::Check(check) => check.run(registry)?,
        Command::Diff { a, b } => vec![Agreement::new("", &Reader::open(&a)?.compare(Reader::open(&b)?)?)],
    };
    terminal
        .print(agreements.iter().map(|agreement| agreement.message.clone() + "\n").collect::<String>(), &agreements)?;
    Ok(ExitCode::from(u8::from(agreements.iter().any(|agreement| !agreement.agree))))
}

impl Check {
    fn run(&self, registry: &Registry) -> anyhow::Result<Vec<Agreement>> {
        let overrides = self.changes.overrides(registry);
        if let (Some(source), Some(stored)) = (&self.scenario, &self.against) {
            return Ok(vec![self.rerun(&Scenario::load(source, &overrides)?, Reader::open(stored)?)?]);
        }
        let is_chosen = |golden: &&Golden| self.scenario.as_ref().is_none_or(|name| name.as_os_str() == golden.name);
        let chosen: Vec<_> = GOLDEN.iter().filter(is_chosen).collect();
        if let (Some(name), []) = (&self.scenario, chosen.as_slice()) {
            let names = GOLDEN.map(|golden| golden.name).join(", ");
            bail!("{} has no golden trace; choose from {names}, or name your own with --against", name.display());
        }
        let load = |Golden { name, scenario, .. }: &&Golden| match scenario {
            Some(text) => Scenario::parse(name.as_ref(), text, &overrides),
            None => Scenario::load(name.as_ref(), &overrides),
        };
        let scenarios: Vec<_> = chosen.iter().map(load).collect::<Result<_, _>>()?;
        if let Some(out) = &self.out {
            scenarios.iter().try_for_each(|scenario| weir_lab::check_folder(scenario, &self.options(scenario, out)))?;
        }
        let agreements = chosen.iter().zip(&scenarios).map(|(golden, scenario)| {
            // A snapshot's text follows a header between two lines of dashes.
            let trace = golden.snapshot.splitn(3, "---").last().unwrap_or_default().trim_start();
            self.rerun(scenario, Reader::new("the golden trace", trace.as_bytes())?)
        });
        agreements.collect()
    }

    fn options(&self, scenario: &Scenario, out: &Path) -> Options {
        let mut options =
            self.cosimulation.options(&out.join(Path::new(scenario.name()).file_stem().unwrap_or_default()));
        options.inputs.extend(self.against.clone());
        options
    }

    fn rerun(&self, scenario: &Scenario, stored: Reader) -> anyhow::Result<Agreement> {
        let name = scenario.name();
        ensure!(
            !scenario.plan().setup().external.is_empty(),
            "{name} has no hardware to trace; choose some with --rtl"
        );
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let options = self.options(scenario, self.out.as_deref().unwrap_or(scratch.path()));
        let path = options.out.join("trace.txt");

        terminal::begin(format!("Running {name}"));
        let rtl = weir_lab::run(scenario, &options)?.summary().rtl.clone().unwrap_or_default();
        if let Some(mismatch) = &rtl.mismatch {
            terminal::say("failed", format_args!("{name}: {mismatch}"));
        }
        let comparison = stored.compare(Reader::open(&path)?.called("the new run"))?;
        let agreement = Agreement::new(&format!("{name}, on the {} back end: ", rtl.backend), &comparison);
        Ok(Agreement { agree: agreement.agree && rtl.mismatch.is_none(), ..agreement })
    }
}
