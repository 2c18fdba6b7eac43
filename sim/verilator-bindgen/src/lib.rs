//! Builds a Verilog top with Verilator and binds its ports.
//!
//! List the ports in a [`Layout`], build a [`Library`] once, and make any number of [`Model`]s from it. Ports live in
//! [`Values`], plain memory that a [`Port`] handle indexes, and one call of [`Model::step`] runs one clock cycle.
//!
//! ```no_run
//! use verilator_bindgen::{Build, Layout};
//!
//! let mut layout = Layout::new();
//! layout.clock("clock");
//! let (d, q) = (layout.input("d", 8), layout.output("q", 8));
//! let source = "module delay(input clock, input [7:0] d, output reg [7:0] q); always @(posedge clock) q <= d; endmodule";
//! let mut model = Build::new("delay", &layout).source(source).load()?.model(None)?;
//! let mut values = layout.values();
//! values.set(d, 7);
//! model.step(false, &mut values)?;
//! model.step(true, &mut values)?;
//! assert_eq!(values.get(q), 7);
//! # Ok::<(), verilator_bindgen::Error>(())
//! ```

mod build;
mod cache;
#[allow(unsafe_code)]
mod model;
mod ports;
mod shim;
mod stopwatch;
mod tools;

use std::path::PathBuf;

pub use build::{Build, WaveFormat, verilator_version};
pub use model::{Library, Model};
pub use ports::{Layout, Port, Values};
pub use stopwatch::time_inside;

/// Why a model could not be built or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool is missing or failed.
    #[error("{tool} {problem}")]
    Tool {
        /// The program's name.
        tool: String,
        /// What happened, with the end of its output.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The built library could not be loaded.
    #[error("cannot load the Verilated model: {0}")]
    Load(String),
    /// The caller asked for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// The model stopped, as it does on a combinational loop or `$stop`.
    #[error("the Verilated model stopped: {0}")]
    Stopped(String),
}

impl Error {
    fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

/// The folder that an environment variable names, unless it is unset or empty.
fn folder_from(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}
