//! The `weir` command as a library, for programs that bring algorithms of their own.

mod compare;
mod doctor;
mod export;
mod flags;
mod list;
mod new;
mod replay;
mod route;
mod run;
mod signals;
mod study;
mod sweep;
mod synth;
mod terminal;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
pub use weir_lab::Registry;

use crate::terminal::Terminal;

macro_rules! examples {
    ($($line:literal),+) => {
        concat!("Examples:", $("\n  ", $line),+)
    };
}

/// Congestion control for RoCEv2 as hardware: simulate it in a fabric, export it as Verilog
#[derive(Parser)]
#[command(name = "weir", version, after_help = examples!("weir run demo", "weir new my-fabric.toml", "weir help sweep"))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    terminal: Terminal,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a commented scenario to start from
    #[command(after_help = examples!("weir new racks.toml", "weir new my-incast.toml --from incast"))]
    New(new::Args),
    /// Show the built-in scenarios, the algorithms and the studies
    #[command(after_help = examples!("weir list --json"))]
    List,
    /// Simulate a scenario, with any of its NICs and switches as hardware
    #[command(after_help = examples!("weir run incast --cc hpcc --set switch.buffer=8MiB", "weir run demo --rtl nics --pcap"))]
    Run(run::Args),
    /// Run the same flows under several algorithms and seeds, and print one table
    #[command(after_help = examples!(
        "weir compare incast --cc dcqcn,timely,hpcc --seeds 5",
        "weir compare incast --cc dcqcn,timely,hpcc --rank-by last_completion_ns --require 'drops<=0'"
    ))]
    Compare(compare::Args),
    /// Run every combination of some keys' values and seeds, into one CSV
    #[command(after_help = examples!(
        "weir sweep incast --vary cc=dcqcn,timely --vary switch.buffer=2MiB,8MiB",
        "weir sweep incast --vary switch.kmin:switch.kmax=25KB:100KB,100KB:400KB",
        "weir sweep incast --vary switch.pmax=0.01,0.2,1 --seeds 100 --slurm 10"
    ))]
    Sweep(sweep::Args),
    /// Set a paper's claim beside what Weir measures, in tables and plots
    #[command(after_help = examples!("weir study lids --quick"))]
    Study(study::Args),
    /// Write InfiniBand forwarding tables that cannot deadlock, or check any
    #[command(after_help = examples!("weir route ring.net", "weir route weir-out/subnet.topo --check weir-out/lfts.dump"))]
    Route(route::Args),
    /// Check and compare traces of the hardware's decisions
    #[command(subcommand, after_help = examples!("weir trace check demo"))]
    Trace(trace::Command),
    /// Run a capture through the hardware NIC, and print what it parses, sends and does to each QP's rate
    #[command(after_help = examples!("weir replay weir-out/frames.pcap --nic 10.0.0.2"))]
    Replay(replay::Args),
    /// Write both cores as Verilog
    #[command(after_help = examples!("weir export --core nic --qps 4096 --algorithms dcqcn --no-tb --out rtl"))]
    Export(export::Args),
    /// Synthesize the cores with Yosys, and print their area and depth of logic
    #[command(after_help = examples!("weir synth --core nic --qps 64 --algorithms none --depth-only"))]
    Synth(synth::Args),
    /// Show which outside tools were found, and how to install the rest
    #[command(after_help = examples!("weir doctor"))]
    Doctor,
    /// Print a script that completes weir's words in a shell
    #[command(after_help = examples!("source <(weir completions bash)"))]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// Does what the process's arguments ask, with the algorithms of `registry`.
///
/// The status is 0 when done, 1 if a check failed, and 2 on bad input or a missing tool.
pub fn main(registry: &Registry) -> ExitCode {
    let Cli { command, terminal } = Cli::parse();
    signals::clean_up_on_any();
    let result = match command {
        Command::New(args) => new::run(args, terminal),
        Command::List => list::run(registry, terminal),
        Command::Run(args) => run::run(args, registry, terminal),
        Command::Compare(args) => compare::run(args, registry, terminal),
        Command::Sweep(args) => sweep::run(args, registry, terminal),
        Command::Study(args) => study::run(args, registry, terminal),
        Command::Route(args) => route::run(args, terminal),
        Command::Trace(command) => trace::run(command, registry, terminal),
        Command::Replay(args) => replay::run(args, terminal),
        Command::Export(args) => export::run(args, registry, terminal),
        Command::Synth(args) => synth::run(args, registry, terminal),
        Command::Doctor => doctor::run(terminal),
        Command::Completions { shell } => complete(shell),
    };
    terminal::clear_progress();
    result.unwrap_or_else(refuse)
}

/// The same with Weir's algorithms and one more law. The status is also 2 if that cannot be built.
pub fn main_with<L: weir_law::Law>() -> ExitCode {
    Registry::default().with_law::<L>().map_or_else(|error| refuse(error.into()), |registry| main(&registry))
}

fn refuse(error: anyhow::Error) -> ExitCode {
    terminal::say("error", format_args!("{error:#}"));
    ExitCode::from(2)
}

fn complete(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "weir", &mut script);
    terminal::print(String::from_utf8(script)?).map(|()| ExitCode::SUCCESS)
}
