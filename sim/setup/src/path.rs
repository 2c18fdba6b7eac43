//! What a path between two hosts allows when nothing else uses it, by ns-3's formulas and in its whole nanoseconds.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{Link, NodeId, Tables, Topology};

/// An idle path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdlePath {
    /// The delays both ways, and one full payload's time on each link.
    pub round_trip: Time,
    /// The rate of its slowest link.
    pub bottleneck: Rate,
    /// The product of the two.
    pub window: Bytes,
}

impl IdlePath {
    const EMPTY: Self = Self { round_trip: Time(0), bottleneck: Rate(u64::MAX), window: Bytes(0) };

    fn extended(self, link: Link, mtu: u32) -> Self {
        self.with(link, 2 * (link.delay.0 / 1000), mtu)
    }

    fn with(self, link: Link, delay_ns: u64, mtu: u32) -> Self {
        let ns = self.round_trip.0 / 1000 + delay_ns + link.rate.time_for(Bytes(mtu.into())).0 / 1000;
        let bottleneck = self.bottleneck.min(link.rate);
        let window = Bytes((u128::from(ns) * u128::from(bottleneck.0) / 8_000_000_000) as u64);
        Self { round_trip: Time::ns(ns), bottleneck, window }
    }

    /// The path over `links`, whose way `back` has this delay.
    pub fn of(links: impl Iterator<Item = Link>, back: Time, mtu: u32) -> Self {
        let back = Self { round_trip: back, ..Self::EMPTY };
        links.fold(back, |path, link| path.with(link, link.delay.0 / 1000, mtu))
    }

    /// The path from one host to another, if there is one.
    pub fn between(topology: &Topology, tables: &Tables, from: NodeId, to: NodeId, mtu: u32) -> Option<Self> {
        let ports = tables.path(topology, from, to).filter(|ports| !ports.is_empty())?;
        Some(ports.iter().fold(Self::EMPTY, |path, port| path.extended(port.link, mtu)))
    }

    /// The largest of each figure over all pairs of hosts, if any are connected.
    pub fn longest(topology: &Topology, tables: &Tables, mtu: u32) -> Option<Self> {
        // Hosts with the same links have the same paths, so the first and the last of a kind stand for it.
        let mut kinds = BTreeMap::<Vec<_>, [NodeId; 2]>::new();
        for host in topology.hosts() {
            let links = topology.ports(host).iter().map(|port| (port.peer, port.link.rate, port.link.delay));
            kinds.entry(links.collect()).or_insert([host; 2])[1] = host;
        }
        let paths = kinds.values().flat_map(|&[_, to]| {
            let mut known = vec![None; topology.nodes().len()];
            known[to.index()] = Some(Self::EMPTY);
            let sources = kinds.values().map(|[from, _]| *from).filter(move |&from| from != to);
            sources.filter_map(move |from| Self::towards(topology, tables, from, to, mtu, &mut known))
        });
        paths.reduce(|one, other| Self {
            round_trip: one.round_trip.max(other.round_trip),
            bottleneck: one.bottleneck.max(other.bottleneck),
            window: one.window.max(other.window),
        })
    }

    /// As [`Self::between`], but it walks only as far as a node whose path is `known`, and adds those on the way.
    fn towards(
        topology: &Topology,
        tables: &Tables,
        from: NodeId,
        to: NodeId,
        mtu: u32,
        known: &mut [Option<Self>],
    ) -> Option<Self> {
        let (mut node, mut way) = (from, SmallVec::<[_; 8]>::new());
        while known[node.index()].is_none() && way.len() < known.len() {
            let port = topology.ports(node)[usize::from(*tables.next_hops(topology, node, to).first()?)];
            way.push((std::mem::replace(&mut node, port.peer), port.link));
        }
        way.into_iter().rev().try_fold(known[node.index()]?, |path, (node, link)| {
            Some(*known[node.index()].insert(path.extended(link, mtu)))
        })
    }
}

#[cfg(test)]
mod tests {
    use weir_routing::NodeKind;

    use super::*;

    #[test]
    fn the_longest_path_is_the_longest_of_all_pairs() {
        let link = |gbps, ns| Link::new(Rate::gbps(gbps), Time::ns(ns));
        let mut topology = Topology::leaf_spine(3, 2, 2, link(100, 1000), link(400, 700)).unwrap();
        let [slow, _unconnected] = [(); 2].map(|()| topology.add(NodeKind::Host).unwrap());
        topology.connect(slow, NodeId(7), link(10, 1500)).unwrap();
        let tables = Tables::shortest_paths(&topology, Default::default());
        let pairs = topology.hosts().flat_map(|from| topology.hosts().map(move |to| (from, to)));
        let paths: Vec<_> =
            pairs.filter_map(|(from, to)| IdlePath::between(&topology, &tables, from, to, 1000)).collect();
        let longest = IdlePath::longest(&topology, &tables, 1000).unwrap();
        assert_eq!(Some(longest.round_trip), paths.iter().map(|path| path.round_trip).max());
        assert_eq!(Some(longest.window), paths.iter().map(|path| path.window).max());
        assert_eq!((longest.round_trip, longest.window), (Time::ns(2 * 3900 + 800 + 80 + 40), Bytes(87_500)));
    }
}
