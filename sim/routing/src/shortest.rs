//! Shortest-path ECMP.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use crate::tables::TableBuilder;
use crate::{NodeId, Tables, Topology};

/// What the members of an ECMP group are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spread {
    /// Every port on a shortest path, in ascending order.
    #[default]
    Ports,
    /// As in ns-3's RDMA simulator: the last port to each such neighbour, the highest node first.
    Neighbours,
}

impl Tables {
    /// Routes to every host over all paths of fewest hops.
    pub fn shortest_paths(topology: &Topology, spread: Spread) -> Self {
        Self::shortest_paths_without(topology, spread, [])
    }

    /// The same over what is left when the links of the `dead` ports are taken out. Ports keep their numbers.
    pub fn shortest_paths_without(
        topology: &Topology,
        spread: Spread,
        dead: impl IntoIterator<Item = (NodeId, u16)>,
    ) -> Self {
        let mut tables: Vec<_> = topology.nodes().map(|_| TableBuilder::default()).collect();
        let chooses = |&node: &NodeId| topology.is_switch(node) || topology.ports(node).len() > 1;
        let choosers: Vec<_> = topology.nodes().filter(chooses).collect();
        // Every search reads all of these, so they are packed close.
        let mut peers: Vec<Vec<_>> =
            topology.nodes().map(|node| topology.ports(node).iter().map(|port| port.peer).collect()).collect();
        // A dead link's ports lead back to their own nodes, which no shortest path does.
        for (node, index) in dead {
            let port = topology.ports(node)[usize::from(index)];
            peers[node.index()][usize::from(index)] = node;
            peers[port.peer.index()][usize::from(port.peer_port)] = port.peer;
        }

        // Hosts with the same neighbours share every route but the last hop, so one search serves a whole rack.
        let mut racks = BTreeMap::<&[NodeId], Vec<NodeId>>::new();
        for host in topology.hosts() {
            racks.entry(&peers[host.index()]).or_default().push(host);
        }
        let mut ports = Vec::new();
        for (neighbours, hosts) in racks {
            let hops = hops_to(topology, &peers, neighbours);
            for &node in &choosers {
                let (table, peers) = (&mut tables[node.index()], &peers[node.index()]);
                if neighbours.contains(&node) {
                    for &host in hosts.iter().filter(|&&host| host != node) {
                        table.set(topology.lids(host), ports_to(peers, spread, |peer| peer == host, &mut ports));
                    }
                    continue;
                }
                let least = match hops[node.index()] {
                    UNREACHED => peers.iter().map(|peer| hops[peer.index()]).min().unwrap_or(UNREACHED),
                    own => own - 1,
                };
                if least != UNREACHED {
                    let ports = ports_to(peers, spread, |peer| hops[peer.index()] == least, &mut ports);
                    table.set(hosts.iter().flat_map(|&host| topology.lids(host)), ports);
                }
            }
        }
        Self(tables.into_iter().map(TableBuilder::finish).collect())
    }
}

/// The distance of a host, and of a switch that no path leads from.
const UNREACHED: u16 = u16::MAX;

/// Each switch's distance from the nearest switch among `targets`.
fn hops_to(topology: &Topology, peers: &[Vec<NodeId>], targets: &[NodeId]) -> Vec<u16> {
    let mut hops = vec![UNREACHED; peers.len()];
    let mut frontier = VecDeque::from([(targets, 0)]);
    while let Some((nodes, distance)) = frontier.pop_front() {
        for &node in nodes {
            if hops[node.index()] == UNREACHED && topology.is_switch(node) {
                hops[node.index()] = distance;
                frontier.push_back((&peers[node.index()], distance + 1));
            }
        }
    }
    hops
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
        ports.dedup_by_key(|port| peer(*port));
    }
    ports
}

#[cfg(test)]
mod tests {
    use weir_model::switch::Route;
    use weir_model::units::{Rate, Time};

    use super::*;
    use crate::Link;

    const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));

    fn graph(hosts: u32, switches: u32, links: &[(u32, u32)]) -> Topology {
        let mut topology = Topology::unconnected(hosts, switches).unwrap();
        links.iter().for_each(|&(a, b)| topology.connect(NodeId(a), NodeId(b), LINK).unwrap());
        topology
    }

    fn hops(topology: &Topology, from: u32, to: u32) -> Option<usize> {
        Tables::shortest_paths(topology, Spread::Ports).path(topology, NodeId(from), NodeId(to)).map(|path| path.len())
    }

    #[test]
    fn a_leaf_spreads_over_every_spine_and_keeps_local_traffic_local() {
        let topology = Topology::leaf_spine(2, 2, 3, LINK, LINK).unwrap();
        let tables = Tables::shortest_paths(&topology, Spread::Ports);
        let routes: Vec<_> = tables.of(NodeId(4)).entries().map(|(lid, route)| (lid.0, route.clone())).collect();
        let up = Route::Group(vec![2, 3, 4]);
        assert_eq!(routes, [(1, Route::Port(0)), (2, Route::Port(1)), (3, up.clone()), (4, up)]);
    }

    #[test]
    fn a_ring_is_crossed_the_short_way() {
        let topology = graph(2, 5, &[(0, 2), (1, 5), (2, 3), (3, 4), (4, 5), (5, 6), (6, 2)]);
        assert_eq!(hops(&topology, 0, 1), Some(4));
    }

    #[test]
    fn a_host_with_two_links_uses_both_but_forwards_nothing() {
        let topology = graph(4, 2, &[(0, 4), (0, 5), (1, 4), (1, 5), (2, 4), (3, 5)]);
        let tables = Tables::shortest_paths(&topology, Spread::Ports);
        assert_eq!(tables.next_hops(&topology, NodeId(0), NodeId(1)), [0, 1]);
        assert_eq!(tables.next_hops(&topology, NodeId(0), NodeId(3)), [1]);
        assert_eq!(hops(&topology, 2, 3), None);
    }

    #[test]
    fn a_dead_link_is_avoided_both_ways_and_ports_keep_their_numbers() {
        let topology = graph(2, 3, &[(0, 2), (1, 3), (2, 3), (2, 4), (4, 3)]);
        let routes = |dead: &[(u32, u16)]| {
            let dead = dead.iter().map(|&(node, port)| (NodeId(node), port));
            let tables = Tables::shortest_paths_without(&topology, Spread::Ports, dead);
            [(2, 1), (3, 0)].map(|(node, to)| tables.next_hops(&topology, NodeId(node), NodeId(to)).to_vec())
        };
        assert_eq!(routes(&[]), [[1], [1]]);
        assert_eq!(routes(&[(2, 1)]), [[2], [2]]);
        assert_eq!(routes(&[(2, 1), (4, 0)]), [[]; 2]);
        assert_eq!(routes(&[(1, 0)]), [vec![], vec![1]]);
    }

    #[test]
    fn two_hosts_need_no_switch() {
        let topology = graph(3, 0, &[(0, 1)]);
        assert_eq!((hops(&topology, 0, 1), hops(&topology, 0, 2), hops(&topology, 2, 0)), (Some(1), None, None));
    }

    #[test]
    fn parallel_links_count_once_when_spreading_over_neighbours() {
        let topology = graph(2, 4, &[(0, 2), (1, 5), (2, 3), (2, 3), (2, 4), (3, 5), (4, 5)]);
        let group =
            |spread| Tables::shortest_paths(&topology, spread).next_hops(&topology, NodeId(2), NodeId(1)).to_vec();
        assert_eq!(group(Spread::Ports), [1, 2, 3]);
        assert_eq!(group(Spread::Neighbours), [3, 2]);
    }
}
