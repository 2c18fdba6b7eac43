//! The files of an export.

/// Stands near the top of each file that holds no module.
pub(super) const MARK: &str = "Made by `weir export`.";

pub(super) struct File {
    /// Within the export's folder.
    pub path: String,
    pub text: String,
}
