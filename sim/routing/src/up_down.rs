//! ECMP over the shortest paths that never go up after they have gone down, which leaves no cycle of channels.
//!
//! The rule is that of [a subnet's tables](crate::subnet::Rule::Forced), but a switch keeps every port that it allows, a
//! host may have several links, and the fabric may be in pieces.

use std::cmp::Reverse;

use crate::graph::{Graph, Paths, UNREACHED};
use crate::{NodeId, Spread, Tables};

/// The ports that the search for a root may look at, summed over its racks and candidates.
const EFFORT: usize = 20_000_000;
const MOST_ROOTS: usize = 64;

/// An order of the switches. A channel to an earlier one goes up.
struct Order {
    switches: Vec<NodeId>,
    /// Each node's place, if it is in the order.
    ranks: Vec<Option<u16>>,
}

/// The legal paths to one rack.
struct Legal<'a> {
    order: &'a Order,
    hops: Vec<u16>,
    /// A route comes down into it, so its own must go down too.
    is_forced: Vec<bool>,
}

impl Paths for Legal<'_> {
    fn hops(&self) -> &[u16] {
        &self.hops
    }

    fn allows(&self, switch: NodeId, peer: NodeId) -> bool {
        if self.order.descends(switch, peer) { self.is_forced[peer.index()] } else { !self.is_forced[switch.index()] }
    }
}

impl Order {
    fn new(graph: &Graph) -> Self {
        Self { switches: Vec::new(), ranks: vec![None; graph.topology.nodes().len()] }
    }

    fn descends(&self, switch: NodeId, peer: NodeId) -> bool {
        self.ranks[peer.index()] > self.ranks[switch.index()]
    }

    /// Appends the `wanted` switches breadth first: from those that it has, and then from each root that is left out.
    fn extend(&mut self, graph: &Graph, mut roots: impl Iterator<Item = NodeId>, wanted: impl Fn(NodeId) -> bool) {
        let mut done = 0;
        loop {
            let is_new = |node: &NodeId| wanted(*node) && self.ranks[node.index()].is_none();
            let mut level: Vec<_> = match &self.switches[done..] {
                [] => roots.find(is_new).into_iter().collect(),
                last => last.iter().flat_map(|&switch| graph.peers(switch)).copied().filter(is_new).collect(),
            };
            if level.is_empty() && done == self.switches.len() {
                return;
            }
            level.sort_unstable();
            level.dedup();
            done = self.switches.len();
            for switch in level {
                self.ranks[switch.index()] = Some(self.switches.len() as u16);
                self.switches.push(switch);
            }
        }
    }

    fn paths(&self, graph: &Graph, homes: &[NodeId]) -> Legal<'_> {
        let (mut hops, mut is_forced) = (vec![UNREACHED; self.ranks.len()], vec![false; self.ranks.len()]);
        homes.iter().filter(|home| self.ranks[home.index()].is_some()).for_each(|home| hops[home.index()] = 0);
        let shorten = |hops: &mut [u16], switch: NodeId, downwards| {
            let peers = graph.peers(switch).iter().filter(|&&peer| self.descends(switch, peer) == downwards);
            hops[switch.index()] =
                peers.map(|peer| hops[peer.index()].saturating_add(1)).fold(hops[switch.index()], u16::min);
        };
        self.switches.iter().rev().for_each(|&switch| shorten(&mut hops, switch, true));
        for &switch in &self.switches {
            // Earlier switches have their last word by now, and later ones still have their ways down.
            if !is_forced[switch.index()] {
                shorten(&mut hops, switch, false);
            }
            for peer in graph.peers(switch).iter().filter(|&&peer| self.descends(switch, peer)) {
                is_forced[peer.index()] |= hops[peer.index()].checked_add(1) == Some(hops[switch.index()]);
            }
        }
        Legal { order: self, hops, is_forced }
    }

    /// The flows on the busiest channel over its rate, if each host sends to every other and each group divides evenly.
    fn max_load(&self, graph: &Graph, hosts: &[NodeId]) -> f64 {
        let mut senders = vec![0.0; self.ranks.len()];
        for peers in hosts.iter().map(|&host| graph.peers(host)) {
            peers.iter().for_each(|peer| senders[peer.index()] += 1.0 / peers.len() as f64);
        }
        let mut loads: Vec<_> = self.switches.iter().map(|&switch| vec![0.0; graph.peers(switch).len()]).collect();
        for (homes, rack) in graph.racks(hosts.iter().copied()) {
            let (paths, mut flows) = (self.paths(graph, homes), senders.clone());
            let mut switches: Vec<_> = self.switches.iter().copied().zip(&mut loads).collect();
            switches.sort_by_key(|(switch, _)| Reverse(paths.hops[switch.index()]));
            for (switch, loads) in switches {
                let is_next = |peer: &NodeId| {
                    paths.hops[peer.index()].checked_add(1) == Some(paths.hops[switch.index()])
                        && paths.allows(switch, *peer)
                };
                let share = flows[switch.index()] / graph.peers(switch).iter().copied().filter(is_next).count() as f64;
                for (peer, load) in graph.peers(switch).iter().zip(loads).filter(|(peer, _)| is_next(peer)) {
                    flows[peer.index()] += share;
                    *load += share * rack.len() as f64;
                }
            }
        }
        let ports = self.switches.iter().flat_map(|&switch| graph.topology.ports(switch));
        ports.zip(loads.concat()).map(|(port, load)| load / port.link.rate.0 as f64).fold(0.0, f64::max)
    }
}

impl Graph<'_> {
    /// Tables under the breadth-first order that suits traffic among `hosts` best. The switches that their shortest paths
    /// do not cross come last, where no path between the others can take them, so they have no say in any of those.
    pub(crate) fn up_down(&self, spread: Spread, hosts: &[NodeId], is_crossed: &[bool]) -> Tables {
        let is_crossed = |node: NodeId| is_crossed[node.index()];
        let links = |switch| self.peers(switch).iter().filter(|&&peer| peer != switch && is_crossed(peer)).count();
        let racks = self.racks(hosts.iter().copied());
        let mut has_hosts = vec![false; self.topology.nodes().len()];
        racks.keys().copied().flatten().for_each(|switch| has_hosts[switch.index()] = true);
        // From a leaf that has all its links, every shortest path of a fat tree is legal.
        let mut roots: Vec<_> = self.topology.switches().filter(|&switch| is_crossed(switch)).collect();
        roots.sort_by_cached_key(|&switch| Reverse((has_hosts[switch.index()], links(switch))));
        let work = racks.len() * roots.iter().map(|&switch| links(switch)).sum::<usize>();
        let orders = roots.iter().take((EFFORT / work.max(1)).clamp(1, MOST_ROOTS)).map(|root| {
            let mut order = Order::new(self);
            order.extend(self, [root].into_iter().chain(&roots).copied(), is_crossed);
            (order.max_load(self, hosts), order)
        });
        let best = orders.min_by(|one, other| one.0.total_cmp(&other.0));
        let mut order = best.map_or_else(|| Order::new(self), |(_, order)| order);
        order.extend(self, self.topology.switches(), |node| self.topology.is_switch(node));
        self.tables(spread, |homes| order.paths(self, homes))
    }
}
