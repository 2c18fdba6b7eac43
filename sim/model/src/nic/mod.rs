//! The NIC's laws, in the fixed point that the hardware uses.

mod addresses;
mod algorithm;
mod change;
mod clock;
pub mod dart;
pub mod dcqcn;
pub mod directory;
pub mod notification;
pub mod pacer;
mod registers;
pub mod rounds;
pub mod timeout;
mod transport;

pub use crate::units::PacedRate;
pub use algorithm::{Algorithm, AlgorithmSettings};
pub use change::Change;
pub use clock::{Moment, Tick};
pub use registers::*;
pub use transport::{Doorbell, Gap, Grant, Report, ReportKind};

/// The most QPs that one core holds.
pub const MAX_QPS: usize = 16_384;

/// The longest frame, without FCS, that the core transmits.
pub const MAX_FRAME: usize = 4224;

/// The core's time after reset, in us: just short of where its timestamps wrap, so that every run crosses that point.
pub const RESET_TIME_US: u64 = (1 << 20) - 20;
