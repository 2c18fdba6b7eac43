//! Topologies and forwarding tables for Weir.

mod cycle;
mod dependencies;
mod graph;
mod lids;
mod routing;
mod shapes;
mod shortest;
pub mod subnet;
mod tables;
mod topology;
mod up_down;

pub use dependencies::Transit;
pub use graph::Spread;
pub use lids::{LidError, LidMap, Packing};
pub use routing::Routing;
pub use shapes::FatTree;
pub use tables::{Table, Tables};
pub use topology::{Error, Link, NodeId, NodeKind, Port, Topology};
