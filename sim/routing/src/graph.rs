//! The links of a topology that work, and ECMP tables over them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use crate::tables::TableBuilder;
use crate::{NodeId, Tables, Topology};

/// The distance of a host, and of a switch that no path leads from.
pub(crate) const UNREACHED: u16 = u16::MAX;

/// What the members of an ECMP group are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spread {
    /// Every port on a shortest path, in ascending order.
    #[default]
    Ports,
    /// The same ports in the order of ns-3's RDMA simulator: by neighbour, the highest node first.
    Neighbours,
}

/// The paths to one rack.
pub(crate) trait Paths {
    /// Each node's distance from the rack's switches.
    fn hops(&self) -> &[u16];

    /// Whether a switch may send to a peer that is one hop nearer.
    fn allows(&self, switch: NodeId, peer: NodeId) -> bool;
}

pub(crate) struct Graph<'a> {
    pub topology: &'a Topology,
    /// Every search reads all of these, so they are packed close. A dead link's ports lead back to their own nodes,
    /// which no path does.
    peers: Vec<Vec<NodeId>>,
}

impl<'a> Graph<'a> {
    /// What is left when the links of the `dead` ports are taken out. Ports keep their numbers.
    pub(crate) fn new(topology: &'a Topology, dead: impl IntoIterator<Item = (NodeId, u16)>) -> Self {
        let mut peers: Vec<Vec<_>> =
            topology.nodes().map(|node| topology.ports(node).iter().map(|port| port.peer).collect()).collect();
        for (node, index) in dead {
            let port = topology.ports(node)[usize::from(index)];
            peers[node.index()][usize::from(index)] = node;
            peers[port.peer.index()][usize::from(port.peer_port)] = port.peer;
        }
        Self { topology, peers }
    }

    /// Where each of a node's ports leads.
    pub(crate) fn peers(&self, node: NodeId) -> &[NodeId] {
        &self.peers[node.index()]
    }

    /// Hosts by their neighbours. Those of one such rack share every route but the last hop, so one search serves all.
    pub(crate) fn racks(&self, hosts: impl IntoIterator<Item = NodeId>) -> BTreeMap<&[NodeId], Vec<NodeId>> {
        let mut racks = BTreeMap::<_, Vec<_>>::new();
        hosts.into_iter().for_each(|host| racks.entry(self.peers(host)).or_default().push(host));
        racks
    }

    /// Each switch's distance from the nearest switch among `targets`.
    pub(crate) fn hops_to(&self, targets: &[NodeId]) -> Vec<u16> {
        let mut hops = vec![UNREACHED; self.peers.len()];
        let mut frontier = VecDeque::from([(targets, 0)]);
        while let Some((nodes, distance)) = frontier.pop_front() {
            for &node in nodes {
                if hops[node.index()] == UNREACHED && self.topology.is_switch(node) {
                    hops[node.index()] = distance;
                    frontier.push_back((self.peers(node), distance + 1));
                }
            }
        }
        hops
    }

    /// Routes to every host over all the paths that `search` finds to its neighbours.
    pub(crate) fn tables<P: Paths>(&self, spread: Spread, search: impl Fn(&[NodeId]) -> P) -> Tables {
        let topology = self.topology;
        let mut tables: Vec<_> = topology.nodes().map(|_| TableBuilder::default()).collect();
        let (choosers, mut ports) = (Vec::from_iter(topology.choosers()), Vec::new());
        for (neighbours, hosts) in self.racks(topology.hosts()) {
            let paths = search(neighbours);
            let hops = paths.hops();
            for &node in &choosers {
                let (table, peers) = (&mut tables[node.index()], self.peers(node));
                if neighbours.contains(&node) {
                    for &host in hosts.iter().filter(|&&host| host != node) {
                        table.set(topology.lids(host), ports_to(peers, spread, |peer| peer == host, &mut ports));
                    }
                    continue;
                }
                let is_host = !topology.is_switch(node);
                let least = match hops[node.index()] {
                    _ if is_host => peers.iter().map(|peer| hops[peer.index()]).min().unwrap_or(UNREACHED),
                    UNREACHED => UNREACHED,
                    own => own - 1,
                };
                if least != UNREACHED {
                    let is_next = |peer: NodeId| hops[peer.index()] == least && (is_host || paths.allows(node, peer));
                    let ports = ports_to(peers, spread, is_next, &mut ports);
                    table.set(hosts.iter().flat_map(|&host| topology.lids(host)), ports);
                }
            }
        }
        Tables(tables.into_iter().map(TableBuilder::finish).collect())
    }
}

/// Fills `ports` with those that lead to the wanted ones among a node's peers.
fn ports_to<'a>(
    peers: &[NodeId],
    spread: Spread,
    wanted: impl Fn(NodeId) -> bool,
    ports: &'a mut Vec<u16>,
) -> &'a [u16] {
    let peer = |port: u16| peers[usize::from(port)];
    ports.clear();
    ports.extend((0..).zip(peers).filter(|(_, peer)| wanted(**peer)).map(|(port, _)| port));
    if spread == Spread::Neighbours {
        ports.sort_by_key(|&port| Reverse((peer(port), port)));
    }
    ports
}
