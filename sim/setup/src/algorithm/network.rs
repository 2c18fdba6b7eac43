//! The fabric as an algorithm sees it before a run.

use std::any::Any;
use std::collections::BTreeSet;

use weir_model::units::{Rate, Time};
use weir_routing::Topology;

use crate::{Control, Flow, Framing};

/// A fabric and its traffic, checked and routed.
pub struct Network<'a> {
    /// The nodes and links.
    pub topology: &'a Topology,
    /// The flows under all algorithms.
    pub flows: &'a [Flow],
    /// That of this algorithm's flows.
    pub control: Control,
    /// What packets look like.
    pub framing: Framing,
    /// The most payload in a packet.
    pub mtu: u32,
    /// The rates of the hosts' links.
    pub line_rates: &'a BTreeSet<Rate>,
    /// Those of the links that carry traffic.
    pub line_rates_in_use: &'a BTreeSet<Rate>,
    /// The least [turnaround](super::Path::turnaround) of its own flows.
    pub shortest_turnaround: &'a dyn Fn() -> Time,
    /// What each of those flows is told of its path.
    pub own_paths: &'a dyn Fn() -> Vec<super::Path>,
    /// How many switches the paths of those flows have, on average.
    pub mean_switches: &'a dyn Fn() -> f64,
    /// The names of the setup's algorithms.
    pub names: &'a [String],
    /// The parameters of its [fallback](super::Algorithm::FALLBACK), if the setup has that.
    pub fallback: Option<&'a dyn Any>,
}

impl Network<'_> {
    /// The flows under this algorithm.
    pub fn own_flows(&self) -> impl Iterator<Item = &Flow> {
        self.flows.iter().filter(|flow| flow.control == self.control)
    }

    /// The name of a flow's control.
    pub fn name(&self, control: Control) -> &str {
        control.name(|id| self.names.get(id.index()).map(String::as_str))
    }

    /// The parameters of its fallback, or their defaults.
    pub fn fallback<A: Any + Clone + Default>(&self) -> A {
        self.fallback.and_then(|parameters| parameters.downcast_ref()).cloned().unwrap_or_default()
    }
}
