//! The files of an export other than its modules.

/// Stands near the top of each file.
pub const MARK: &str = "Made by `weir export`.";

pub struct File {
    /// Within the export's folder.
    pub path: String,
    pub text: String,
}
