//! What every subcommand prints: results on standard output, and all else on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// It is drawn only on a terminal.
static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::no_length);

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Terminal {
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

impl Terminal {
    /// Prints a result in the form that was asked for.
    pub(crate) fn print(self, text: impl Display, json: &impl Serialize) -> anyhow::Result<()> {
        if self.json { print(format_args!("{}\n", serde_json::to_string_pretty(json)?)) } else { print(text) }
    }
}

pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    clear_progress();
    let mut out = BufWriter::new(io::stdout());
    match write!(out, "{text}").and_then(|()| out.flush()) {
        // A reader that leaves early, as `head` does, must not change the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

pub(crate) fn say(kind: &str, text: impl Display) {
    BAR.suspend(|| _ = writeln!(io::stderr(), "{kind}: {text}"));
}

pub(crate) fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| say("warning", warning));
}

/// Prints the checks that failed, and gives the exit status.
pub(crate) fn verdict(failures: &[String]) -> ExitCode {
    failures.iter().for_each(|failure| say("failed", failure));
    ExitCode::from(u8::from(!failures.is_empty()))
}

pub(crate) fn announce_compilation(core: &str) {
    say("note", format_args!("Verilator is compiling {core}, which can take minutes; later runs use its cache"));
}

/// Shows that work goes on, until its result is printed.
pub(crate) fn begin(work: impl Into<String>) {
    set_style("{spinner} {msg}, {elapsed}");
    BAR.set_message(work.into());
    BAR.reset();
    BAR.unset_length();
    BAR.enable_steady_tick(Duration::from_millis(200));
}

/// Shows how far that work is.
pub(crate) fn progress(done: u64, total: u64) {
    if BAR.length() != Some(total) {
        BAR.set_length(total);
        set_style("{msg} [{bar:30}] {percent}%, {elapsed}");
    }
    BAR.set_position(done);
}

pub(crate) fn clear_progress() {
    BAR.finish_and_clear();
}

fn set_style(template: &str) {
    BAR.set_style(ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> "));
}
