//! Weir's hardware inside its fabric, checked in lockstep.

mod checker;
mod error;
mod hardware;
mod mac;
pub mod nic;
mod quanta;
#[cfg(test)]
mod soak;
pub mod switch;
pub mod trace;
pub mod vectors;
mod wait;

pub use error::{Error, Mismatch};
pub use hardware::{Hardware, HardwareConfig, LockstepReport};
pub use trace::Trace;
pub use weir_bench::Backend;
