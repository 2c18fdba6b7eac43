//! The error of whatever reads a scenario, runs it or writes its results.

use std::path::{Path, PathBuf};

/// Why a run could not be made. A run that is made and fails a check says so in its results.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario or an option is at fault.
    #[error("{0}")]
    Input(String),
    /// The hardware cannot honour a setting, or its back end failed.
    #[error(transparent)]
    Hardware(Box<dyn std::error::Error + Send + Sync>),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: std::io::Error,
    },
}

impl Error {
    /// The hardware's.
    pub fn hardware(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Hardware(Box::new(cause))
    }

    /// What makes an error of the file at `path`.
    pub fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}
