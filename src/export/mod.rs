//! `weir export`.

mod folder;
mod fusesoc;
mod header;
mod sizes;
mod test_benches;

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use weir_cores::common::AxiLiteCrossing;
use weir_export::Export;
use weir_lab::{Claim, Maker, Staging};

use crate::terminal::{self, Terminal};

pub use sizes::{Core, Sizes};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sizes: Sizes,
    /// Add the tops weir_nic_cdc and weir_switch_cdc, whose registers have a clock and a reset of their own
    #[arg(long)]
    register_clock: bool,
    /// Leave out the test benches, which take most of the time
    #[arg(long)]
    no_tb: bool,
    /// The folder for the export. Files that an earlier export left there are replaced, unless they have been edited
    #[arg(long, value_name = "DIR", default_value = "verilog-out")]
    out: PathBuf,
}

impl Args {
    /// The module that a design instantiates.
    fn outermost(&self, core: Core) -> String {
        format!("{}{}", core.top(), if self.register_clock { "_cdc" } else { "" })
    }

    fn modules(&self) -> anyhow::Result<Export> {
        let mut export = Export::new();
        let tops = self.sizes.add_cores(&mut export)?;
        if self.register_clock {
            let crossing = export.add("weir_axil_crossing", &AxiLiteCrossing::default())?;
            for (core, top) in self.sizes.cores().zip(&tops) {
                export.add_wrapper(&self.outermost(core), (&crossing, "m_axil_"), (top, "s_axil_"))?;
            }
        }
        Ok(export)
    }
}

pub fn run(args: Args, terminal: Terminal) -> anyhow::Result<ExitCode> {
    terminal::begin("Exporting");
    let (sizes, export) = (&args.sizes, args.modules()?);
    let staging = Staging::new(&args.out, Claim::new(Maker::Export, [""; 0]))?;
    let mut files = vec![fusesoc::core_file(&args, &export)];
    for core in sizes.cores() {
        files.push(match core {
            Core::Nic => header::nic(sizes.qps, sizes.algorithms()),
            Core::Switch => header::switch(&sizes.capacity()?),
        });
    }
    let mut count = export.write(staging.path())?.len();
    // Checked by their content, so that a merge of two exports in version control does not stand in the way of the next.
    let mut add = |files: Vec<folder::File>| {
        count += files.len();
        files.iter().try_for_each(|file| staging.write(&file.path, &file.text))?;
        staging.check()
    };
    add(files)?;
    if !args.no_tb {
        add(test_benches::record(sizes)?)?;
    }
    staging.publish()?;
    let (cores, out) = (sizes.summary(), args.out.to_string_lossy());
    terminal.print(
        format_args!("{cores}: {count} files in {out}\n"),
        &json!({ "cores": cores, "files": count, "out": out }),
    )?;
    Ok(ExitCode::SUCCESS)
}
