//! `weir route`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use weir_routing::subnet::{Lfts, Rule, Subnet, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// The output of ibnetdiscover
    topology: PathBuf,
    /// Check these tables, from opensm-lfts.dump or dump_fts, and write none
    #[arg(long, value_name = "LFTS", conflicts_with = "out")]
    check: Option<PathBuf>,
    /// The folder for lfts.dump and guid2lid
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    out: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut subnet = Subnet::parse(&read(&args.topology)?).with_context(|| args.topology.display().to_string())?;
    if let count @ 1.. = subnet.mend_lids()? {
        eprintln!("note: {count} ports had no LIDs of their own, and got new ones");
    }
    let (verdict, files) = match &args.check {
        Some(path) => {
            (subnet.check(&Lfts::parse(&subnet, &read(path)?).with_context(|| path.display().to_string())?), None)
        }
        None => {
            let (_, tables, verdict) = subnet.route(Rule::Forced);
            (verdict, Some([("lfts.dump", tables.dump(&subnet)), ("guid2lid", subnet.guid2lid())]))
        }
    };
    let mut report = describe(&verdict);
    if let Some(files) = files.filter(|_| verdict.is_sound()) {
        fs::create_dir_all(&args.out).with_context(|| args.out.display().to_string())?;
        for (name, text) in files {
            let path = args.out.join(name);
            fs::write(&path, text).with_context(|| path.display().to_string())?;
        }
        report += &format!("Files       in {}\n", args.out.display());
    }
    // A reader that leaves early, as `head` does, is no error.
    let _ = write!(std::io::stdout(), "{report}");
    Ok(ExitCode::from(u8::from(!verdict.is_sound())))
}

fn read(path: &Path) -> anyhow::Result<String> {
    fs::read_to_string(path).with_context(|| path.display().to_string())
}

fn describe(Verdict { lost_routes, cycle, mean_hops, max_load, .. }: &Verdict) -> String {
    let channels: Vec<_> =
        cycle.iter().map(|(switch, port)| format!("\n            {switch:?}, port {port}")).collect();
    let deadlock = if cycle.is_empty() { "impossible" } else { "possible: each of these waits for the next" };
    format!(
        "Routes      {lost_routes} lost\nDeadlock    {deadlock}{}\nHops        {mean_hops:.3} between switches, on average\n\
         Load        {max_load} pairs of hosts on the busiest channel\n",
        channels.concat()
    )
}
