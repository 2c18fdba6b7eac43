//! `weir export`.

mod driver;
mod folder;
mod fusesoc;
mod header;
mod options;
mod sizes;
mod test_benches;

use std::process::ExitCode;

use serde_json::json;
use weir_folder::{Claim, Maker, Staging};
use weir_lab::Registry;

use crate::terminal::{self, Terminal};

pub(crate) use options::Args;
pub(crate) use sizes::{Core, Sizes};

pub(crate) fn run(mut args: Args, registry: &Registry, terminal: Terminal) -> anyhow::Result<ExitCode> {
    args.sizes.find_algorithms(registry)?;
    terminal::begin("Exporting");
    let (sizes, (export, tops)) = (&args.sizes, args.modules()?);
    let staging = Staging::new(&args.out, Claim::new(Maker::Export, [""; 0]))?;
    let mut files = args.verilog_files(&export);
    files.push(fusesoc::core_file(&args, &export, &files));
    for (core, top) in sizes.cores().zip(&tops) {
        files.push(match core {
            Core::Nic => header::nic(&top.name, sizes.qps, sizes.algorithms()),
            Core::Inline => header::inline(&top.name, sizes.qps, sizes.algorithms(), sizes.buffer()?),
            Core::Switch => header::switch(&top.name, &sizes.capacity()?),
        }?);
        files.extend(driver::files(core, &top.name, sizes)?);
    }
    let mut count = 0;
    // Checked by their content, so that a merge of two exports in version control does not stand in the way of the next.
    let mut add = |files: Vec<folder::File>| {
        count += files.len();
        files.iter().try_for_each(|file| staging.write(&file.path, &file.text))?;
        staging.check()
    };
    add(files)?;
    if !args.no_tb {
        add(test_benches::record(sizes, &tops)?)?;
    }
    staging.publish()?;
    let (cores, out) = (sizes.summary(&export), args.out.to_string_lossy());
    terminal.print(
        format_args!("{cores}: {count} files in {out}\n"),
        &json!({ "cores": cores, "files": count, "out": out }),
    )?;
    Ok(ExitCode::SUCCESS)
}
