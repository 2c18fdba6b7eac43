//! Ctrl-C, a scheduler's time limit and a closed terminal: each ends the process with nothing left half written.

use crate::terminal;

const SIGINT: i32 = 2;

/// A program that has a handler of its own keeps it.
pub(crate) fn clean_up_on_any() {
    let _ = ctrlc::set_handler(|| exit(SIGINT));
    #[cfg(unix)]
    unix::watch();
}

/// With the status that a shell gives a process that the signal has killed.
fn exit(signal: i32) -> ! {
    terminal::clear_progress();
    weir_folder::exit_cleanly(128 + signal)
}

#[cfg(unix)]
mod unix {
    use signal_hook::consts::{SIGHUP, SIGTERM};
    use signal_hook::iterator::Signals;

    pub(super) fn watch() {
        // Where the system does not tell, a hang-up is left alone: `nohup` may be ignoring it.
        let taken = ignored_or_caught().unwrap_or(1 << (SIGHUP - 1));
        if let Ok(mut signals) = Signals::new([SIGTERM, SIGHUP].into_iter().filter(|it| taken >> (it - 1) & 1 == 0)) {
            std::thread::spawn(move || signals.forever().next().map(super::exit));
        }
    }

    /// A bit for each signal, from 1.
    fn ignored_or_caught() -> Option<u128> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask =
            |name| u128::from_str_radix(status.lines().find_map(|line| line.strip_prefix(name))?.trim(), 16).ok();
        Some(mask("SigIgn:")? | mask("SigCgt:")?)
    }
}
