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
//! let mut flow = Flow::new(NodeId(0), NodeId(1), Bytes(1_000_000));
//! flow.control = setup.add_algorithm("dcqcn", weir_algorithms::Dcqcn::default());
//! setup.flows.push(flow);
//! let outcome = Fabric::new(&Plan::new(setup)?).run();
//! assert!(outcome.flows[0].finish < Some(Time::us(100)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod engine;
mod outcome;
mod packet;
mod plan;
mod transport;
mod wire;

pub use engine::{Boundary, External, Fabric, Holdings, Input, Restraint, Transports, View};
pub use outcome::{
    ControlBytes, Counters, CutOff, Deadlock, DropCause, Ending, Failure, FlowOutcome, Outcome, Peak, PfcEvent,
    PortPause,
};
pub use packet::Packet;
pub use plan::{Error, Plan, QPN_BASE, Qp, SwitchPlan, SwitchPort};
pub use weir_setup::{
    ChosenLoss, Control, Corruption, Deflection, Fault, Flow, Framing, Headroom, IdlePath, Inline, Kind, Links, Loss,
    Marking, Outage, Recovery, RoundTrip, Setup, SwitchSetup, Verb, Victim, algorithm, traffic,
};
pub use wire::WireError;
