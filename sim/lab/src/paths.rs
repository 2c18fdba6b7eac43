//! What a path allows when nothing else uses it.

use weir_fabric::{Flow, IdlePath, Plan};

/// How long a flow would take alone, by ns-3's formula and in its whole nanoseconds.
pub(crate) fn standalone_ns(plan: &Plan, flow: &Flow) -> u64 {
    let setup = plan.setup();
    let path = IdlePath::between(plan.topology(), plan.tables(), flow.from, flow.to, setup.mtu);
    let path = path.expect("the plan has found a path");
    let bytes = flow.size.0 + flow.packets(setup.mtu) * u64::from(setup.framing.overhead());
    let sending = u128::from(bytes) * 8_000_000_000 / u128::from(path.bottleneck.0);
    (path.round_trip.0 / 1000).saturating_add(sending.try_into().unwrap_or(u64::MAX)).max(1)
}
