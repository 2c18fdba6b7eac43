//! `weir run`.

use std::path::PathBuf;
use std::process::ExitCode;

use weir_lab::{Registry, Scenario};

use crate::flags::{Changes, Cosimulation, files};
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A built-in scenario (see `weir list`), a TOML file or an ns-3 config file
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    cosimulation: Cosimulation,
    /// Write frames.pcap: every frame, as the hosts receive it
    #[arg(long)]
    pcap: bool,
    /// Write each hardware node's signals to waves/: FST, or VCD on the native back end
    #[arg(long)]
    waves: bool,
    /// Write those waves as VCD, and not as FST
    #[arg(long, requires = "waves")]
    vcd: bool,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    out: PathBuf,
}

pub(crate) fn run(args: Args, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let mut options = args.cosimulation.options(&args.out);
    (options.pcap, options.waves, options.vcd) = (args.pcap, args.waves, args.vcd);

    terminal::begin("Running");
    let scenario = Scenario::load(&args.scenario, &args.changes.overrides(registry))?;
    terminal::warn(scenario.warnings());
    let results = weir_lab::run(&scenario, &options)?;
    terminal::warn(results.warnings());
    terminal.print(format_args!("{results}{}", files(&args.out)), results.summary())?;
    Ok(terminal::verdict(&results.failures()))
}
