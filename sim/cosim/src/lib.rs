//! Weir's hardware inside its fabric, checked in lockstep.

mod error;
mod hardware;
mod judge;
mod mac;
pub mod nic;
mod quanta;
#[cfg(test)]
mod soak;
pub mod switch;
pub mod tour;
pub mod trace;
mod wait;

pub use error::{Error, Mismatch};
pub use hardware::{Blueprint, Hardware, Verdict};
pub use trace::Trace;
pub use weir_bench::Backend;
