//! `weir replay`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use weir_lab::{Replay, ReplayOptions};
use weir_model::units::{Rate, Time};

use crate::flags::Simulator;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A pcap or pcapng file of at most 256 MiB
    capture: PathBuf,
    /// The NIC's address, once for IPv4 and once for IPv6 [default: the one that gets the most CNPs and marks]
    #[arg(long, value_name = "ADDRESS")]
    nic: Vec<IpAddr>,
    /// The NIC's link, at whose rate each QP starts
    #[arg(long, value_name = "RATE", default_value = "100Gbps")]
    line_rate: Rate,
    /// Cut longer waits between frames to this, and run on for as long after the last
    #[arg(long, value_name = "TIME", default_value = "100us")]
    max_gap: Time,
    /// Leave out the frames after this much simulated time [default: 100ms, or 1ms on the native back end]
    #[arg(long, value_name = "TIME")]
    max_time: Option<Time>,
    #[command(flatten)]
    simulator: Simulator,
}

pub fn run(args: Args, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let mut options = ReplayOptions::default();
    (options.nic, options.line_rate, options.backend) = (args.nic, args.line_rate, args.simulator.backend);
    (options.max_gap, options.max_time) = (args.max_gap, args.max_time);
    (options.on_compile, options.on_progress) = (terminal::announce_compilation, terminal::progress);

    terminal::begin("Replaying");
    let replay = Replay::load(&args.capture, options)?;
    terminal::warn(replay.warnings());
    let log = replay.run()?;
    terminal.print(&log, &log)?;
    Ok(terminal::verdict(log.mismatch().map(|mismatch| mismatch.to_string()).as_slice()))
}
