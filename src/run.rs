//! `weir run`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use weir_lab::{Algorithm, Assignment, Backend, Framing, Options, Overrides, Placement, Registry, Scenario};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in scenario (such as demo, incast or websearch-32), a TOML file or an ns-3 config file
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// What simulates the hardware: auto, verilator or native
    #[arg(long, value_name = "NAME", default_value = "auto")]
    backend: Backend,
    /// Write frames.pcap: every frame, as the hosts receive it
    #[arg(long)]
    pcap: bool,
    /// Write each hardware node's signals to waves/: FST under Verilator, and otherwise VCD
    #[arg(long)]
    waves: bool,
    /// Write those waves as VCD under Verilator too
    #[arg(long, requires = "waves")]
    vcd: bool,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    out: PathBuf,
}

// The flags that change a scenario.
#[derive(clap::Args)]
pub struct Changes {
    /// The congestion control: none, fixed, dcqcn, encc, dart, timely, hpcc or another registered name
    #[arg(long, value_name = "NAME")]
    cc: Option<Algorithm>,
    #[command(flatten)]
    common: CommonChanges,
}

// Those that `compare` takes too.
#[derive(clap::Args)]
pub struct CommonChanges {
    /// The nodes that are hardware: none, all, nics, switches, or numbers such as 0,4,8-15
    #[arg(long, value_name = "NODES")]
    rtl: Option<Placement>,
    /// The packets: roce, or ns3 to compare with that simulator
    #[arg(long, value_name = "NAME", value_parser = weir_lab::parse_framing)]
    framing: Option<Framing>,
    /// The seed of traffic, ECN marks, ECMP and fetch latencies
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Change a key of the scenario, such as switch.buffer=4MiB; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
}

impl Changes {
    pub fn overrides(&self, registry: &Registry) -> Overrides {
        let mut overrides = self.common.overrides(registry);
        overrides.cc = self.cc.clone();
        overrides
    }
}

impl CommonChanges {
    pub fn overrides(&self, registry: &Registry) -> Overrides {
        let mut overrides = Overrides::default();
        (overrides.rtl, overrides.framing) = (self.rtl.clone(), self.framing);
        (overrides.seed, overrides.set, overrides.registry) = (self.seed, self.set.clone(), registry.clone());
        overrides
    }
}

pub fn run(args: Args, registry: &Registry) -> anyhow::Result<ExitCode> {
    let mut options = Options::new(args.out);
    (options.backend, options.pcap, options.waves) = (args.backend, args.pcap, args.waves);
    (options.vcd, options.on_compile) = (args.vcd, announce_compilation);

    let scenario = Scenario::load(&args.scenario, &args.changes.overrides(registry))?;
    scenario.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    let results = weir_lab::run(&scenario, &options)?;
    results.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    // A reader that leaves early, as `head` does, must not change the verdict.
    let _ = writeln!(std::io::stdout(), "{results}Files       in {}", options.out.display());
    let failures = results.failures();
    failures.iter().for_each(|failure| eprintln!("failed: {failure}"));
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn announce_compilation(core: &str) {
    eprintln!("note: Verilator is compiling {core}, which can take minutes; later runs use its cache");
}
