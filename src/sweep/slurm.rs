//! A sweep as a Slurm job array.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use weir_lab::{Options, Sweep};
use weir_report::shell::shell_line;

use crate::terminal;

const FILE: &str = "sweep.sbatch";
const USUAL_LIMIT: usize = 1000;

/// Writes the script, and returns its path. No `#SBATCH` line holds a user's text, for Slurm has no way to quote it.
pub(super) fn write(sweep: &Sweep, tasks: usize, options: &Options) -> anyhow::Result<PathBuf> {
    if tasks > USUAL_LIMIT {
        terminal::say(
            "warning",
            format!("Slurm refuses more than {USUAL_LIMIT} tasks, unless its MaxArraySize is raised"),
        );
    }
    let text = |path: &Path| path.to_str().map(String::from).with_context(|| format!("{path:?} is not UTF-8"));
    let backend = format!("--backend={}", options.backend);
    let own = [text(&env::current_exe()?)?, "sweep".into(), format!("--out={}", text(&options.out)?), backend];
    let (folder, command) =
        (shell_line([text(&env::current_dir()?)?]), shell_line(own.into_iter().chain(sweep.arguments())));
    let script = format!(
        r#"#!/bin/sh
#SBATCH --job-name=weir-sweep
#SBATCH --array=1-{tasks}
#SBATCH --cpus-per-task=1
# Each task makes its share of the points, and the last to end writes sweep.csv. Submit it again to resume.
cd {folder} || exit 2
exec {command} --shard "$SLURM_ARRAY_TASK_ID/{tasks}" --jobs "${{SLURM_CPUS_PER_TASK:-1}}"
"#
    );
    let staging = sweep.stage(&[FILE])?;
    staging.write(FILE, &script)?;
    staging.publish()?;
    Ok(options.out.join(FILE))
}
