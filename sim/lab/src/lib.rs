//! Runs scenarios: one, several algorithms side by side, or a sweep of keys.
//!
//! ```no_run
//! let scenario = weir_lab::Scenario::load("incast".as_ref(), &weir_lab::Overrides::default())?;
//! let results = weir_lab::run(&scenario, &weir_lab::Options::new("weir-out"))?;
//! println!("{results}");
//! # Ok::<(), weir_lab::Error>(())
//! ```

mod backend;
pub mod batch;
mod compare;
mod hardware;
mod options;
mod run;
mod sweep;

pub use backend::Backend;
pub use compare::{Comparison, Contender, Contest, Criteria, Figure, Rank, Requirement, Trial, compare};
pub use options::Options;
pub use run::{check_folder, run};
pub use sweep::{Sweep, Swept, Variation};
pub use weir_fabric::Framing;
pub use weir_input::Error;
pub use weir_results::{Results, Summary};
pub use weir_scenario::{Algorithm, Assignment, Overrides, Placement, Registry, Scenario};
