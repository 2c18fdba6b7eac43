//! The files of an export other than its modules.

use std::fs;
use std::path::{Path, PathBuf};

/// Stands near the top of each file, so that a later export can tell it from a user's file of the same name.
pub const MARK: &str = "Made by `weir export`.";

/// Every path that some export writes.
const PATHS: [&str; 7] = [
    "weir.core",
    "weir_nic.h",
    "weir_switch.h",
    "tb/weir_nic_tb.v",
    "tb/weir_nic.vectors",
    "tb/weir_switch_tb.v",
    "tb/weir_switch.vectors",
];

pub struct File {
    /// Within the export's folder.
    pub path: String,
    pub text: String,
}

/// Those that an earlier export left in `folder`.
pub fn earlier_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    PATHS
        .map(|path| folder.join(path))
        .into_iter()
        .filter(|path| fs::read_to_string(path).is_ok_and(|text| is_marked(&text)))
}

fn is_marked(text: &str) -> bool {
    text.lines().take(2).any(|line| line.contains(MARK))
}
