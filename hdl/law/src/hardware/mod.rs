//! Laws as a rust-hdl block, for the NIC's shell.
//!
//! ```text
//! code --> survey of each law --> circuit of all --> netlist in stages --> block
//! ```

mod block;
mod circuit;
mod netlist;
mod ports;
mod verilog;

pub use block::LawPipeline;
pub use netlist::{Latencies, PACE_LEAD, Shape};
pub use ports::{Alarm, Events, Flags, LANE_BITS, Loaded, Paced, STATE_STAGE, Sums, Told, Verdict};
