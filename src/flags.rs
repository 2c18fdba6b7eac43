//! The flags that several subcommands share.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use weir_lab::{
    Algorithm, Assignment, Backend, Criteria, Framing, Options, Overrides, Placement, Registry, Requirement,
};

use crate::terminal;

// The flags that change a scenario.
#[derive(clap::Args)]
pub(crate) struct Changes {
    /// The congestion control: none, fixed, or any algorithm that `weir list` shows
    #[arg(long, value_name = "NAME")]
    cc: Option<Algorithm>,
    #[command(flatten)]
    common: CommonChanges,
}

// Those that `compare` takes too.
#[derive(clap::Args)]
pub(crate) struct CommonChanges {
    /// The nodes that are hardware: none, all, nics, switches, or numbers such as 0,4,8-15
    #[arg(long, value_name = "NODES")]
    rtl: Option<Placement>,
    /// The packets: roce, or ns3 to compare with that simulator
    #[arg(long, value_name = "NAME", value_parser = weir_scenario::parse_framing)]
    framing: Option<Framing>,
    /// The seed of traffic, ECN marks, ECMP and fetch latencies
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Change a key of the scenario, such as switch.buffer=4MiB; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
}

impl Changes {
    pub(crate) fn overrides(&self, registry: &Registry) -> Overrides {
        let mut overrides = self.common.overrides(registry);
        overrides.cc = self.cc.clone();
        overrides
    }
}

impl CommonChanges {
    pub(crate) fn overrides(&self, registry: &Registry) -> Overrides {
        let mut overrides = Overrides::default();
        (overrides.rtl, overrides.framing) = (self.rtl.clone(), self.framing);
        (overrides.seed, overrides.set, overrides.registry) = (self.seed, self.set.clone(), registry.clone());
        overrides
    }
}

#[derive(clap::Args)]
pub(crate) struct Simulator {
    /// What simulates the hardware: auto, compiled, verilator or native
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub backend: Backend,
}

impl Simulator {
    /// Those of runs that the terminal follows.
    pub(crate) fn options(&self, out: &Path) -> Options {
        let mut options = Options::new(out);
        options.backend = self.backend;
        (options.on_compile, options.on_progress) = (terminal::announce_compilation, terminal::progress);
        options
    }
}

// The flags that say how the hardware nodes of a fabric are run.
#[derive(clap::Args)]
pub(crate) struct Cosimulation {
    #[command(flatten)]
    simulator: Simulator,
    /// How many threads share the hardware nodes of a run [default: its share of the cores]
    #[arg(long, value_name = "N", value_parser = positive)]
    threads: Option<NonZero<usize>>,
    /// Simulate the hardware's idle cycles too, which gives the same trace more slowly
    #[arg(long)]
    every_cycle: bool,
}

impl Cosimulation {
    pub(crate) fn options(&self, out: &Path) -> Options {
        let mut options = self.simulator.options(out);
        (options.threads, options.every_cycle) = (self.threads, self.every_cycle);
        options
    }
}

// The flags of many runs.
#[derive(clap::Args)]
pub(crate) struct Batch {
    /// How many runs to make at a time [default: one on each core]
    #[arg(long, value_name = "N", value_parser = positive)]
    jobs: Option<NonZero<usize>>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    pub out: PathBuf,
}

impl Batch {
    /// 0 stands for one on each core.
    pub(crate) fn jobs(&self) -> usize {
        self.jobs.map_or(0, NonZero::get)
    }
}

// The flags that say which of many runs is best.
#[derive(clap::Args)]
pub(crate) struct Ranking {
    /// The figure that decides, as the CSV file names it, such as last_completion_ns [default: slowdown_mean]
    #[arg(long, value_name = "FIGURE")]
    rank_by: Option<String>,
    /// Rank only what meets this under every seed, such as 'pause_frames<=0'; may be repeated
    #[arg(long, value_name = "BOUND")]
    require: Vec<Requirement>,
}

impl Ranking {
    pub(crate) fn criteria(self) -> Criteria {
        let mut criteria = Criteria::default();
        (criteria.rank_by, criteria.require) = (self.rank_by, self.require);
        criteria
    }
}

/// The last line of a result.
pub(crate) fn files(out: &Path) -> String {
    format!("Files       in {}; open {}\n", out.display(), out.join("report.html").display())
}

pub(crate) fn positive(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse().map_err(|_| "it must be a whole number, 1 or more")
}
