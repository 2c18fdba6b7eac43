//! `weir route`.

mod registers;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use serde_json::json;
use weir_folder::{Claim, Maker, Staging};
use weir_input::read_text;
use weir_routing::Packing;
use weir_routing::subnet::{Audit, Lfts, Order, Rule, Subnet};
use weir_scenario::read_subnet;

use crate::terminal::{self, Terminal};

/// The longest file of tables, in bytes. Weir's own for the largest subnet fits.
const MAX_TABLES: usize = 1 << 31;
const RECORDS: &str = "subnet.topo";
const FILES: [&str; 5] = ["lfts.dump", "guid2lid", "subnet.dot", RECORDS, registers::FILE];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The output of ibnetdiscover, with or without -p; a net file of ibsim; or a topology file of ns-3
    topology: PathBuf,
    /// Check these tables, from opensm-lfts.dump, dump_fts or ibroute, and write none
    #[arg(long, value_name = "LFTS", conflicts_with_all = ["out", "order", "root", "rule", "registers"])]
    check: Option<PathBuf>,
    /// The folder for lfts.dump, guid2lid, subnet.topo and subnet.dot
    #[arg(long, value_name = "DIR", default_value = "weir-out")]
    out: PathBuf,
    /// Give each host 2^N LIDs, 0 to 7
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=7))]
    lmc: Option<u8>,
    /// Rows of a host's name or port GUID and its count of LIDs; other hosts get one, or as --lmc says
    #[arg(long, value_name = "FILE")]
    lid_counts: Option<PathBuf>,
    /// Give all ports new LIDs, placed in this way [default for new LIDs: sorted-blocks]
    #[arg(long, value_name = "NAME")]
    packing: Option<PackingName>,
    /// The order of the switches, which says what is up
    #[arg(long, value_name = "NAME", default_value = "best")]
    order: OrderName,
    /// The name or GUID of the switch where the order begins [default: the lowest GUID]
    #[arg(long, value_name = "SWITCH")]
    root: Option<String>,
    /// What a switch does for packets that have begun to descend
    #[arg(long, value_name = "NAME", default_value = "forced")]
    rule: RuleName,
    #[command(flatten)]
    cores: registers::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PackingName {
    /// Aligned blocks, the largest first
    SortedBlocks,
    /// Aligned blocks, in order of GUID
    ArrivalOrder,
    /// Runs of exactly each count, which stock InfiniBand cannot use
    SharedWindows,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OrderName {
    /// Search for the one that carries the most when full links pause those that feed them
    Best,
    /// Search for the one that loads its busiest channel least
    LeastLoad,
    /// By distance from the root
    BreadthFirst,
    /// Along branches from the root
    DepthFirst,
    /// A leaf, and then from the top tier down, for fat trees
    Tiers,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RuleName {
    /// It sends them further down, which cannot deadlock
    Forced,
    /// It takes its own shortest legal path; the tables are written even if they can deadlock
    Uncorrected,
}

pub(crate) fn run(args: Args, terminal: Terminal) -> anyhow::Result<ExitCode> {
    terminal::begin("Routing");
    let mut subnet = read_subnet(&args.topology)?;
    let is_new = args.count_lids(&mut subnet)?;
    let (report, verdict) = match &args.check {
        Some(path) => args.judge(&subnet, path, is_new)?,
        None => args.route(subnet, is_new)?,
    };
    let Audit { lost_routes, lost_switch_routes, cycle, switch_cycle, mean_hops, mean_paths, max_load, .. } = &verdict;
    let json = json!({
        "sound": verdict.is_sound(), "lost_routes": lost_routes, "lost_switch_routes": lost_switch_routes,
        "cycle": cycle, "mean_hops": mean_hops, "mean_paths": mean_paths, "max_load": max_load,
        "switch_cycle": switch_cycle,
    });
    terminal.print(report, &json)?;
    Ok(ExitCode::from(u8::from(!verdict.is_sound())))
}

fn named(path: &Path) -> impl FnOnce() -> String {
    || path.display().to_string()
}

impl Args {
    /// Gives the hosts the counts that the flags ask for, and returns whether that took new LIDs.
    fn count_lids(&self, subnet: &mut Subnet) -> anyhow::Result<bool> {
        let (hosts, each) = (subnet.host_count(), self.lmc.map(|lmc| 1 << lmc));
        if self.lid_counts.is_none() && self.packing.is_none() && self.lmc.is_none_or(|lmc| subnet.try_lmc(lmc)) {
            return Ok(false);
        }
        let counts = match (&self.lid_counts, each) {
            (Some(path), _) => {
                subnet.lid_counts(&read_text(path, Subnet::MAX_TEXT)?, each.unwrap_or(1)).with_context(named(path))?
            }
            (None, Some(each)) => vec![each; hosts],
            (None, None) => subnet.lid_map().ranges()[..hosts].iter().map(|lids| lids.len()).collect(),
        };
        let packing = match self.packing {
            Some(PackingName::SortedBlocks) | None => Packing::SortedBlocks,
            Some(PackingName::ArrivalOrder) => Packing::ArrivalOrder,
            Some(PackingName::SharedWindows) => {
                terminal::say(
                    "warning",
                    "stock InfiniBand cannot use shared windows: a port's LMC covers other ports' LIDs",
                );
                Packing::SharedWindows
            }
        };
        subnet.readdress(&counts, packing).with_context(named(&self.topology))?;
        Ok(true)
    }

    fn judge(&self, subnet: &Subnet, path: &Path, is_new: bool) -> anyhow::Result<(String, Audit)> {
        if is_new {
            terminal::say(
                "note",
                "the tables are judged against the new LIDs that the flags give, not the topology's own",
            );
        }
        if let Err(cause) = subnet.verify_lids() {
            let topology = self.topology.display();
            bail!("{topology}: {cause}, so no tables can be judged; for Weir's own, use the {RECORDS} beside them");
        }
        let verdict = subnet.check(&Lfts::parse(subnet, &read_text(path, MAX_TABLES)?).with_context(named(path))?);
        Ok((report::fabric(subnet) + &report::verdict(&verdict), verdict))
    }

    fn order(&self, subnet: &Subnet) -> anyhow::Result<Order> {
        let root = self.root.as_ref().map(|root| subnet.find_switch(root.trim())).transpose().context("--root")?;
        Ok(match (self.order, root) {
            (OrderName::BreadthFirst, _) => Order::BreadthFirst(root.unwrap_or(0)),
            (OrderName::DepthFirst, _) => Order::DepthFirst(root.unwrap_or(0)),
            (_, Some(_)) => bail!("--root needs --order breadth-first or --order depth-first"),
            (OrderName::Tiers, None) => Order::Tiers,
            (OrderName::LeastLoad, None) => subnet.least_load_order(),
            (OrderName::Best, None) => subnet.best_order(),
        })
    }

    fn route(&self, mut subnet: Subnet, is_new: bool) -> anyhow::Result<(String, Audit)> {
        let inputs = [&self.topology].into_iter().chain(&self.lid_counts);
        let staging = Staging::new(&self.out, Claim::new(Maker::Route, FILES).reading(inputs))?;
        if !is_new && let count @ 1.. = subnet.mend_lids().with_context(named(&self.topology))? {
            let ports = report::counted(count, "port", "ports");
            terminal::say(
                "note",
                format!("{ports} had LIDs that were missing, clashed or were misaligned, and got new ones"),
            );
        }
        if subnet.lmc().is_none() {
            terminal::say(
                "note",
                "stock OpenSM has one LMC for the subnet, and these LIDs fit none, so it cannot load them",
            );
        }
        let rule = match self.rule {
            RuleName::Forced => Rule::Forced,
            RuleName::Uncorrected => Rule::Uncorrected,
        };
        let order = self.order(&subnet)?;
        let tables = subnet.up_down(&order, rule);
        let verdict = subnet.check(&tables);
        let files = if verdict.is_sound() || rule == Rule::Uncorrected {
            self.write(staging, &subnet, &order, rule, &tables)?;
            if !verdict.is_sound() {
                terminal::say("warning", "these tables fail the check, so load them into no real fabric");
            }
            format!("in {}", self.out.display())
        } else {
            "none, since the tables fail the check".into()
        };
        let (order, files) = (report::order(&subnet, &order), report::row("Files", files));
        Ok(([report::fabric(&subnet), order, report::verdict(&verdict), files].concat(), verdict))
    }

    fn write(&self, staging: Staging, subnet: &Subnet, order: &Order, rule: Rule, tables: &Lfts) -> anyhow::Result<()> {
        let save = |name, text: String| staging.write(name, &text);
        save("lfts.dump", tables.dump(subnet))?;
        save("guid2lid", subnet.guid2lid())?;
        save("subnet.dot", subnet.picture(order))?;
        // An earlier run's file must not stay beside these tables.
        save(RECORDS, subnet.records().unwrap_or("# No LMC gives these ports their LIDs; see guid2lid.\n".into()))?;
        if let Some(text) = self.cores.text(subnet, order, rule, tables)? {
            save(registers::FILE, text)?;
        }
        Ok(staging.publish()?)
    }
}
