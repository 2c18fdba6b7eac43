//! `weir export`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use weir_cores::nic::{DEFAULT_QPS, Nic};
use weir_cores::switch::Switch;
use weir_export::Export;
use weir_model::nic;
use weir_model::registers::c_header;
use weir_model::switch::{Capacity, registers as switch};

pub const NIC: &str = "weir_nic";
pub const SWITCH: &str = "weir_switch";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sizes: Sizes,
    /// The folder for the Verilog and the C headers. Modules that an earlier export left there are replaced
    #[arg(long, value_name = "DIR", default_value = "verilog-out")]
    out: PathBuf,
}

#[derive(clap::Args)]
pub struct Sizes {
    /// The QPs of the NIC core: a power of two
    #[arg(long, value_name = "N", default_value_t = DEFAULT_QPS)]
    pub qps: usize,
    /// The ports of the switch core, 2 to 32
    #[arg(long, value_name = "N", default_value_t = Capacity::default().ports())]
    pub ports: usize,
}

impl Sizes {
    /// Both cores, at these sizes.
    pub fn export(&self) -> anyhow::Result<Export> {
        let capacity = Capacity::default().with_ports(self.ports)?;
        let mut export = Export::new();
        export.add(NIC, &Nic::new(self.qps)?)?;
        export.add(SWITCH, &Switch::new(&capacity))?;
        if capacity.is_for_simulation_only() {
            eprintln!("warning: a switch of {} ports outgrows real FPGAs, so it is for simulation only", self.ports);
        }
        Ok(export)
    }
}

fn switch_header() -> String {
    let tables = [
        ("port_base", switch::PORT_BASE, "The address of port 0's registers."),
        ("port_stride", switch::PORT_STRIDE, "The distance from one port's registers to the next's."),
        ("member_base", switch::MEMBER_BASE, "The address of the ECMP groups' members, a word each."),
        ("group_base", switch::GROUP_BASE, "The address of the groups' sets of ports, a word for each first member."),
        ("route_base", switch::ROUTE_BASE, "The address of the forwarding table, a word for each LID."),
    ];
    c_header(SWITCH, &tables, switch::registers()) + "\n" + &c_header("weir_switch_port", &[], switch::port_registers())
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut files = args.sizes.export()?.write(&args.out)?;
    for (core, header) in [(NIC, c_header(NIC, &[], nic::registers())), (SWITCH, switch_header())] {
        let file = args.out.join(core).with_extension("h");
        std::fs::write(&file, header).with_context(|| file.display().to_string())?;
        files.push(file);
    }
    let Sizes { qps, ports } = args.sizes;
    let (count, folder) = (files.len(), args.out.display());
    let _ = writeln!(std::io::stdout(), "{NIC} ({qps} QPs) and {SWITCH} ({ports} ports): {count} files in {folder}");
    Ok(ExitCode::SUCCESS)
}
