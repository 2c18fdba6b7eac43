//! What a path between two hosts allows when nothing else uses it, by ns-3's formulas and in its whole nanoseconds.

use std::collections::BTreeMap;

use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{NodeId, Tables, Topology};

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
    /// The path from one host to another, if there is one.
    pub fn between(topology: &Topology, tables: &Tables, from: NodeId, to: NodeId, mtu: u32) -> Option<Self> {
        let links = tables.path(topology, from, to)?.into_iter().map(|port| port.link);
        let bottleneck = links.clone().map(|link| link.rate).min()?;
        let ns: u64 =
            links.map(|link| 2 * (link.delay.0 / 1000) + link.rate.time_for(Bytes(mtu.into())).0 / 1000).sum();
        let window = Bytes((u128::from(ns) * u128::from(bottleneck.0) / 8_000_000_000) as u64);
        Some(Self { round_trip: Time::ns(ns), bottleneck, window })
    }

    /// The largest of each figure over all pairs of hosts, if any are connected.
    pub fn longest(topology: &Topology, tables: &Tables, mtu: u32) -> Option<Self> {
        // Hosts with the same links have the same paths, so the first and the last of a kind stand for it.
        let mut kinds = BTreeMap::<Vec<_>, [NodeId; 2]>::new();
        for host in topology.hosts() {
            let links = topology.ports(host).iter().map(|port| (port.peer, port.link.rate, port.link.delay));
            kinds.entry(links.collect()).or_insert([host; 2])[1] = host;
        }
        let pairs = kinds.values().flat_map(|[from, _]| kinds.values().map(move |[_, to]| (*from, *to)));
        pairs.filter_map(|(from, to)| Self::between(topology, tables, from, to, mtu)).reduce(|one, other| Self {
            round_trip: one.round_trip.max(other.round_trip),
            bottleneck: one.bottleneck.max(other.bottleneck),
            window: one.window.max(other.window),
        })
    }
}
