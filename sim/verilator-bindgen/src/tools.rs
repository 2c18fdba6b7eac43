//! Runs the outside tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

pub(crate) const MAKE_FLAGS: [&str; 3] = ["OPT_FAST=-O2", "OPT_SLOW=-O0", "OPT_GLOBAL=-O2"];
const MAKEFILE: &str = "Vharness.mk";
/// The makefile's lists of sources: those that run in every cycle, and those that run once.
const SOURCE_LISTS: [&str; 2] = ["VM_FAST", "VM_SLOW"];
const UNIT_BYTES: u64 = 2 << 20;
const LINES_OF_OUTPUT_SHOWN: usize = 30;

/// Makes `target` in Verilator's `folder`, with `variables` overriding the makefile's.
pub(crate) fn make(folder: &Path, target: &str, variables: &[String]) -> Result<PathBuf, Error> {
    run(make_command(folder).arg(format!("-j{}", cores())).arg(target).args(MAKE_FLAGS).args(variables))?;
    Ok(folder.join(target))
}

/// Makes `target` from a few joined sources, since the compiler spends a second on the headers of each.
pub(crate) fn make_in_units(folder: &Path, target: &str) -> Result<PathBuf, Error> {
    let variables: Result<Vec<_>, _> = SOURCE_LISTS.iter().map(|list| join_sources(folder, list)).collect();
    make(folder, target, &variables?)
}

/// Deals the sources of `list` into at most one unit for each core, and returns the assignment that names the units.
fn join_sources(folder: &Path, list: &str) -> Result<String, Error> {
    let write = |name: &str, text: String| fs::write(folder.join(name), text).map_err(Error::file(folder.join(name)));
    write("list.mk", format!("list: ; @echo $({list}:=.cpp)\n"))?;
    let listed = run(make_command(folder).args(["-f", "list.mk", "list"]))?;
    let sources: Vec<_> = listed.split_whitespace().collect();
    let mut bytes = 0;
    for path in sources.iter().map(|source| folder.join(source)) {
        bytes += fs::metadata(&path).map_err(Error::file(path))?.len();
    }
    let count = cores().min(bytes.div_ceil(UNIT_BYTES) as usize);
    let units: Vec<_> = (0..count).map(|index| format!("{list}_{index}")).collect();
    for (index, unit) in units.iter().enumerate() {
        let includes = sources.iter().skip(index).step_by(count).map(|source| format!("#include \"{source}\"\n"));
        write(&format!("{unit}.cpp"), includes.collect())?;
    }
    Ok(format!("{list}={}", units.join(" ")))
}

fn make_command(folder: &Path) -> Command {
    let mut make = Command::new("make");
    make.current_dir(folder).args(["-s", "--no-print-directory", "-f", MAKEFILE]);
    make
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What `command` prints, or the end of its errors.
pub(crate) fn run(command: &mut Command) -> Result<String, Error> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let problem = match command.output() {
        Ok(output) if output.status.success() => return Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => {
            let errors = String::from_utf8_lossy(&output.stderr);
            let lines: Vec<_> = errors.lines().collect();
            format!("failed:\n{}", lines[lines.len().saturating_sub(LINES_OF_OUTPUT_SHOWN)..].join("\n"))
        }
        Err(error) => format!("cannot be run; is it installed? ({error})"),
    };
    Err(Error::Tool { tool, problem })
}
