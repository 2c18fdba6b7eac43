//! The options of `weir export`, and the Verilog that they ask for.

use std::path::PathBuf;

use anyhow::Context;
use weir_cores::common::AxiLiteCrossing;
use weir_export::{Export, Top};

use super::folder::File;
use super::sizes::Sizes;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) sizes: Sizes,
    /// Add a top such as weir_nic_cdc for each core, whose registers have a clock and a reset of their own
    #[arg(long)]
    register_clock: bool,
    /// What the names of modules, files and macros begin with, so that two exports can share a design
    #[arg(long, value_name = "P", default_value = "weir")]
    prefix: String,
    /// Write all modules to one file, named after the prefix
    #[arg(long)]
    single_file: bool,
    /// Leave out the commit ports, which only lockstep and traces read
    #[arg(long)]
    no_commit_ports: bool,
    /// Leave out the test benches, which take most of the time
    #[arg(long)]
    pub(super) no_tb: bool,
    /// The folder for the export. Files that an earlier export left there are replaced, unless they have been edited
    #[arg(long, value_name = "DIR", default_value = "verilog-out")]
    pub(super) out: PathBuf,
}

impl Args {
    /// The module that a design instantiates for the core `top`.
    pub(super) fn outermost(&self, top: &str) -> String {
        format!("{top}{}", if self.register_clock { "_cdc" } else { "" })
    }

    /// The export, and the top of each core that is asked for.
    pub(super) fn modules(&self) -> anyhow::Result<(Export, Vec<Top>)> {
        let mut export = Export::with_prefix(&self.prefix).context("--prefix")?;
        let tops = self.sizes.add_cores(&mut export, |output| self.no_commit_ports && output.starts_with("commit"))?;
        if self.register_clock {
            let crossing = export.add(&format!("{}_axil_crossing", export.prefix()), &AxiLiteCrossing::default())?;
            for top in &tops {
                export.add_wrapper(&self.outermost(&top.name), (&crossing, "m_axil_"), (top, "s_axil_"))?;
            }
        }
        Ok((export, tops))
    }

    pub(super) fn verilog_files(&self, export: &Export) -> Vec<File> {
        let file = |stem: &str, text| File { path: format!("{stem}.v"), text };
        if self.single_file {
            return vec![file(export.prefix(), export.single_file())];
        }
        export.modules().iter().map(|module| file(&module.name, module.text.clone())).collect()
    }
}
