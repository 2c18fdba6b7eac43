//! A port, as results name it.

use serde::{Deserialize, Serialize};
use weir_fabric::Plan;
use weir_routing::NodeId;

/// A port, and where it leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hop {
    /// The host or switch.
    pub node: u32,
    /// Its port, from 0.
    pub port: u16,
    /// The node at the other end.
    pub peer: u32,
}

impl Hop {
    pub(super) fn new(plan: &Plan, node: NodeId, port: u16) -> Self {
        Self { node: node.0, port, peer: plan.topology().ports(node)[usize::from(port)].peer.0 }
    }
}
