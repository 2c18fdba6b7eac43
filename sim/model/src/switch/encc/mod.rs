//! ENCC in a switch: each output's load and share, and which packets draw a notice.
//!
//! Time passes in *steps*, [`STEPS`] to the fabric's round trip. Each output has a [`Gauge`] and a [`FairRate`], and each
//! input a [`FlowTable`] for the flows that come in by it.

mod fair_rate;
mod flow_table;
mod gauge;
#[cfg(test)]
mod tests;

pub use self::fair_rate::{FALL_SHIFT, FairRate, RISE_SHIFT};
pub use self::flow_table::{CREDIT, FIRST_STEP, FlowTable, REBATE, SLOTS, Sighting};
pub use self::gauge::{Gauge, MOST_FLOWS, MOST_WEIGHT, SHORT_LEVELS, Scale, TOP_LEVEL};

/// The steps of a round trip.
pub const STEPS: u32 = 8;

/// The core begins no notice at a port where this many wait.
pub const MOST_WAITING: usize = 8;
