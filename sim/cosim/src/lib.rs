//! Weir's hardware inside its fabric, checked in lockstep.

mod error;
mod mac;
pub mod nic;
pub mod switch;
pub mod trace;

pub use error::{Error, Mismatch};
pub use trace::Trace;
pub use weir_bench::{Backend, Waves};
