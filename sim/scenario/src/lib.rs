//! From a scenario's name or file, or from ns-3's files, to a plan that can run.

mod advice;
mod built_in;
mod choices;
mod file;
mod folder;
pub mod measure;
mod ns3;
mod origins;
mod registry;
mod scenario;
mod subnet;

pub use built_in::BuiltIn;
pub use choices::{Algorithm, Assignment, Placement, parse_framing};
pub use registry::Registry;
pub use scenario::{Overrides, Scenario};
pub use subnet::read_subnet;
