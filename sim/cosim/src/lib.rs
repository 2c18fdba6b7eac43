//! Weir's hardware inside its fabric, checked in lockstep.

#[allow(dead_code)]
mod error;
#[allow(dead_code)]
mod mac;
pub mod nic;
pub mod switch;
#[allow(dead_code)]
pub mod trace;

pub use error::{Error, Mismatch};
pub use trace::Trace;
pub use weir_bench::{Backend, Waves};
