//! Topologies and forwarding tables for Weir.

mod lids;
mod shapes;
mod shortest;
pub mod subnet;
mod tables;
mod topology;

pub use lids::{LidError, LidMap, Packing};
pub use shapes::FatTree;
pub use shortest::Spread;
pub use tables::{Table, Tables};
pub use topology::{Error, Link, NodeId, NodeKind, Port, Topology};
