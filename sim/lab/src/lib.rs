//! Weir's scenario files, runs and results.
//!
//! ```no_run
//! let scenario = weir_lab::Scenario::load("incast".as_ref(), &weir_lab::Overrides::default())?;
//! let results = weir_lab::run(&scenario, &weir_lab::Options::new("weir-out"))?;
//! println!("{results}");
//! # Ok::<(), weir_lab::Error>(())
//! ```

mod advice;
mod batch;
mod choices;
mod compare;
mod file;
mod hardware;
mod input;
mod layout;
mod names;
mod ns3;
mod output;
mod page;
mod plot;
mod portrait;
mod registry;
mod replay;
mod run;
mod scenario;
mod shell;
mod staging;
mod study;
mod subnet;
mod sweep;

use std::path::{Path, PathBuf};

pub use choices::{Algorithm, Assignment, Backend, Placement, parse_framing};
pub use compare::{Comparison, Contender, Contest, Criteria, Figure, Rank, Requirement, Spread, Trial, compare};
pub use file::BuiltIn;
pub use input::read_text;
pub use output::{
    Deadlock, FailedFlow, Hop, LinkLoad, Measured, MostPaused, PeakQueue, Results, Rtl, SizeClass, Slowdown, Status,
    Summary,
};
pub use registry::Registry;
pub use replay::{Replay, ReplayLog, ReplayOptions};
pub use run::{Options, check_folder, run};
pub use scenario::{Overrides, Scenario};
pub use shell::shell_line;
pub use staging::{Claim, Maker, Staging, exit_cleanly};
pub use study::{Report, Study, StudyOptions};
pub use subnet::read_subnet;
pub use sweep::{Sweep, Swept, Variation};
pub use weir_fabric::Framing;

/// Why a run could not be made. A run that is made and fails a check says so in [`Results::failures`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario or an option is at fault.
    #[error("{0}")]
    Input(String),
    /// The hardware cannot honour a setting, or its back end failed.
    #[error(transparent)]
    Hardware(#[from] weir_cosim::Error),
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
    fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}
