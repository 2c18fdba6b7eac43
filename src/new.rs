//! `weir new`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde_json::json;
use weir_report::shell::shell_line;
use weir_scenario::BuiltIn;

use crate::terminal::Terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file to write, which must not exist
    #[arg(default_value = "scenario.toml")]
    file: PathBuf,
    /// Copy this built-in scenario instead
    #[arg(long, value_name = "NAME", value_parser = BuiltIn::named)]
    from: Option<BuiltIn>,
}

pub(crate) fn run(Args { mut file, from }: Args, terminal: Terminal) -> anyhow::Result<ExitCode> {
    let text = from.map_or(include_str!("new.toml"), |scenario| scenario.text);
    // Without one, its name could be a built-in scenario's.
    if file.extension().is_none() {
        file.set_extension("toml");
    }
    let name = file.to_string_lossy();
    ensure!(!file.exists(), "{name} exists already; name another file");
    let written = File::create_new(&file).with_context(|| name.to_string())?.write_all(text.as_bytes());
    written.inspect_err(|_| _ = fs::remove_file(&file)).with_context(|| name.to_string())?;
    let next = shell_line(["weir", "run", &name]);
    terminal.print(format_args!("Wrote {name}. Edit it, and then:\n  {next}\n"), &json!({ "file": name }))?;
    Ok(ExitCode::SUCCESS)
}
