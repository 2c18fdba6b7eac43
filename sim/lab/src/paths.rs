//! What a path between two hosts allows when nothing else uses it, by ns-3's formulas and in its whole nanoseconds.

use weir_fabric::{Flow, Plan};
use weir_model::units::{Bytes, Rate};
use weir_routing::{NodeId, Tables, Topology};

pub(crate) struct IdlePath {
    /// The delays both ways, and one full payload's time on each link.
    round_trip_ns: u64,
    bottleneck: Rate,
}

impl IdlePath {
    pub fn between(topology: &Topology, tables: &Tables, from: NodeId, to: NodeId, mtu: u32) -> Option<Self> {
        let links = tables.path(topology, from, to)?.into_iter().map(|port| port.link);
        Some(Self {
            bottleneck: links.clone().map(|link| link.rate).min()?,
            round_trip_ns: links
                .map(|link| 2 * (link.delay.0 / 1000) + link.rate.time_for(Bytes(mtu.into())).0 / 1000)
                .sum(),
        })
    }

    /// The bandwidth-delay product.
    pub fn window(&self) -> Bytes {
        Bytes((u128::from(self.round_trip_ns) * u128::from(self.bottleneck.0) / 8_000_000_000) as u64)
    }
}

/// How long a flow would take alone.
pub(crate) fn standalone_ns(plan: &Plan, flow: &Flow) -> u64 {
    let setup = plan.setup();
    let path = IdlePath::between(plan.topology(), plan.tables(), flow.from, flow.to, setup.mtu);
    let path = path.expect("the plan has found a path");
    let bytes = flow.size.0 + flow.size.0.div_ceil(setup.mtu.into()).max(1) * u64::from(setup.framing.overhead());
    let sending = u128::from(bytes) * 8_000_000_000 / u128::from(path.bottleneck.0);
    path.round_trip_ns.saturating_add(sending.try_into().unwrap_or(u64::MAX)).max(1)
}
