//! Weir's packet-level RoCEv2 fabric.
//!
//! A [`Setup`] is checked into a [`Plan`], which a [`Fabric`] runs to an [`Outcome`]. Any hosts and switches can be left
//! to an [`External`] object, such as hardware in simulation.
//!
//! ```
//! use weir_fabric::{Fabric, Flow, Plan, Setup};
//! use weir_model::units::{Bytes, Rate, Time};
//! use weir_routing::{Link, NodeId, Topology};
//!
//! let mut setup = Setup::new(Topology::star(2, Link::new(Rate::gbps(100), Time::us(1)))?);
//! setup.flows.push(Flow::new(NodeId(0), NodeId(1), Bytes(1_000_000)));
//! let outcome = Fabric::new(&Plan::new(setup)?).run();
//! assert!(outcome.flows[0].finish < Some(Time::us(100)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod algorithm;
mod dart;
mod engine;
mod fault;
mod framing;
mod outcome;
mod packet;
mod path;
mod plan;
mod setup;
mod switch_setup;
pub mod traffic;
mod transport;
mod wire;

pub use dart::{Apportioning, Deflection};
pub use engine::{Boundary, External, Fabric, Holdings, Input, Restraint, Transports, View};
pub use fault::{ChosenLoss, Corruption, Fault, Links, Loss, Outage, Victim};
pub use framing::Framing;
pub use outcome::{
    Counters, CutOff, Deadlock, DropCause, Ending, Failure, FlowOutcome, Outcome, Peak, PfcEvent, PortPause,
};
pub use packet::{Kind, Packet};
pub use path::IdlePath;
pub use plan::{Error, Plan, QPN_BASE, Qp, SwitchPlan, SwitchPort};
pub use setup::{Control, Flow, PluginId, Recovery, RoundTrip, Setup, Verb};
pub use switch_setup::{Headroom, Marking, SwitchSetup};
pub use wire::WireError;
