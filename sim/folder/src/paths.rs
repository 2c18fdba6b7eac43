//! Looking at folders.

use std::fs;
use std::path::{Component, Path};

/// The names of what a folder holds, if it exists.
pub fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// Whether a name stays within the folder that it is joined to.
pub(super) fn is_within(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}
