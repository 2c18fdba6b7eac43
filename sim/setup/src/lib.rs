//! What a run of the fabric is made from: a [`Setup`], with its flows, faults and algorithms.
//!
//! `weir-fabric` runs it, and has all that users need of this crate under its own name.

pub mod algorithm;
mod deflection;
mod fault;
mod flow;
mod framing;
mod inline;
mod kind;
mod path;
mod setup;
mod switch;
pub mod traffic;

pub use deflection::Deflection;
pub use fault::{ChosenLoss, Corruption, Fault, Links, Loss, Outage, Victim};
pub use flow::{AlgorithmId, Control, Flow, Verb};
pub use framing::{Addresses, CONTROL_LANE, Framing};
pub use inline::Inline;
pub use kind::Kind;
pub use path::IdlePath;
pub use setup::{Recovery, RoundTrip, Setup};
pub use switch::{Headroom, Marking, SwitchSetup};
