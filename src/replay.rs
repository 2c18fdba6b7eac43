//! `weir replay`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use weir_model::units::{Rate, Time};
use weir_replay::{Replay, ReplayOptions};

use crate::flags::Simulator;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A pcap or pcapng file of at most 256 MiB
    capture: PathBuf,
    /// The NIC's address, once for IPv4 and once for IPv6 [default: the one that gets the most CNPs and marks]
    #[arg(long, value_name = "ADDRESS")]
    nic: Vec<IpAddr>,
    /// The NIC's link, at whose rate each QP starts
    #[arg(long, value_name = "RATE", default_value = "100Gbps")]
    line_rate: Rate,
    /// Cut longer waits between frames to this, and run on for as long after the last [default: no cuts]
    #[arg(long, value_name = "TIME")]
    max_gap: Option<Time>,
    /// Leave out the frames after this much simulated time [default: all are replayed]
    #[arg(long, value_name = "TIME")]
    max_time: Option<Time>,
    /// Simulate idle cycles too, which gives the same result more slowly
    #[arg(long)]
    every_cycle: bool,
    #[command(flatten)]
    simulator: Simulator,
}

pub(crate) fn run(args: Args, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let mut options = ReplayOptions::default();
    (options.nic, options.line_rate, options.backend) = (args.nic, args.line_rate, args.simulator.backend.resolve());
    (options.max_gap, options.max_time, options.every_cycle) = (args.max_gap, args.max_time, args.every_cycle);
    (options.on_compile, options.on_progress) = (terminal::announce_compilation, terminal::progress);

    terminal::begin("Replaying");
    let replay = Replay::load(&args.capture, options)?;
    terminal::warn(replay.warnings());
    let log = replay.run()?;
    terminal.print(&log, &log)?;
    Ok(terminal::verdict(log.mismatch().map(|mismatch| mismatch.to_string()).as_slice()))
}
