//! Shortest-path ECMP.

use crate::graph::{Graph, Paths};
use crate::{NodeId, Spread, Tables, Topology};

/// Each node's fewest hops to a rack.
struct Shortest(Vec<u16>);

impl Paths for Shortest {
    fn hops(&self) -> &[u16] {
        &self.0
    }

    fn allows(&self, _: NodeId, _: NodeId) -> bool {
        true
    }
}

impl Graph<'_> {
    pub(crate) fn shortest_paths(&self, spread: Spread) -> Tables {
        self.tables(spread, |neighbours| Shortest(self.hops_to(neighbours)))
    }
}

impl Tables {
    /// Routes to every host over all paths of fewest hops.
    pub fn shortest_paths(topology: &Topology, spread: Spread) -> Self {
        Graph::new(topology, []).shortest_paths(spread)
    }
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
            let tables = Graph::new(&topology, dead).shortest_paths(Spread::Ports);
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
    fn parallel_links_are_all_members_in_either_order() {
        let topology = graph(2, 4, &[(0, 2), (1, 5), (2, 3), (2, 3), (2, 4), (3, 5), (4, 5)]);
        let group =
            |spread| Tables::shortest_paths(&topology, spread).next_hops(&topology, NodeId(2), NodeId(1)).to_vec();
        assert_eq!(group(Spread::Ports), [1, 2, 3]);
        assert_eq!(group(Spread::Neighbours), [3, 2, 1]);
    }
}
