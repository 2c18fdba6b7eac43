//! The ways to route any topology, and to route it again when links are down.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::dependencies::Dependencies;
use crate::graph::Graph;
use crate::{NodeId, Spread, Tables, Topology};

/// How ECMP tables are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Routing {
    /// Over all paths of fewest hops if those cannot deadlock, and otherwise over the shortest up*/down* ones.
    #[default]
    DeadlockFree,
    /// Over all paths of fewest hops, even if they can deadlock.
    ShortestPaths,
}

impl Routing {
    /// Routes to every host. Only `hosts` send or receive, so the others have no effect on the routes between these.
    pub fn tables(self, topology: &Topology, spread: Spread, hosts: &[NodeId]) -> Tables {
        self.route(&Graph::new(topology, []), spread, hosts, |tables| tables)
    }

    /// The same without the links of the `dead` ports. A host with several links keeps its table of the `first` ones.
    pub fn reroute(
        self,
        topology: &Topology,
        spread: Spread,
        hosts: &[NodeId],
        first: &Tables,
        dead: impl IntoIterator<Item = (NodeId, u16)>,
    ) -> Tables {
        self.route(&Graph::new(topology, dead), spread, hosts, |mut tables| {
            topology.hosts().for_each(|host| tables.0[host.index()] = first.of(host).clone());
            tables
        })
    }

    fn route(self, graph: &Graph, spread: Spread, hosts: &[NodeId], finish: impl Fn(Tables) -> Tables) -> Tables {
        let shortest = finish(graph.shortest_paths(spread));
        if self == Self::DeadlockFree {
            let dependencies = Dependencies::new(graph.topology, &shortest, hosts, &BTreeSet::new());
            if dependencies.has_cycle() {
                return finish(graph.up_down(spread, hosts, &dependencies.is_crossed));
            }
        }
        shortest
    }
}
