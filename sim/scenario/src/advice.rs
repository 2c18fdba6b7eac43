//! Warnings of settings that can run, but work against each other.

use weir_fabric::algorithm::Traits;
use weir_fabric::{Fault, Plan};
use weir_model::switch::Ecn;
use weir_model::units::Bytes;

pub(crate) fn on(plan: &Plan) -> impl Iterator<Item = String> {
    [late_marking, short_headroom, stranded_host, idle_window]
        .into_iter()
        .filter_map(|warning| warning(plan))
        .chain(plan.advice().iter().cloned())
}

/// The warning for a switch on which one input can reach its limit before the queue that it feeds is marked.
fn late_marking(plan: &Plan) -> Option<String> {
    let needs_marks = |traits: &Traits| traits.hears_cnps && traits.fallback.is_none();
    let is_steered = |control| plan.setup().algorithm(control).is_some_and(|it| needs_marks(&it.traits));
    let flow = plan.setup().flows.iter().find(|flow| is_steered(flow.control))?;
    plan.topology().switches().find_map(|node| {
        let switch = plan.switch(node)?;
        let ports = switch.ports.iter().filter(|port| port.is_in_use);
        let limit = ports.clone().map(|port| port.limit(&switch.pool, 1)).min()?;
        let kmin = ports.filter(|port| port.ecn != Ecn::OFF).map(|port| port.ecn.kmin).max()?;
        let (what, does) = if plan.setup().switch.is_lossless(flow.priority) {
            ("PFC can fire", "pauses")
        } else {
            ("drops can begin", "drops from")
        };
        (limit <= kmin).then(|| {
            format!("{what} before ECN: switch {node} {does} an input that holds {limit}, but marks only above {kmin}")
        })
    })
}

/// The warning for a buffer that is lossless with Weir's nodes, but need not be with others.
fn short_headroom(plan: &Plan) -> Option<String> {
    let missing = |node| Some((node, plan.switch(node)?.missing_headroom)).filter(|(_, bytes)| *bytes > Bytes(0));
    let (node, bytes) = plan.topology().switches().find_map(missing)?;
    Some(format!(
        "switch {node} lacks {bytes} of headroom for peers that take as long to pause as IEEE 802.3 allows; this run's \
         are quicker, and switch.headroom = \"least\" plans only for them"
    ))
}

/// The warning for a flow whose window its algorithm replaces.
fn idle_window(plan: &Plan) -> Option<String> {
    let windowed = plan.setup().flows.iter().filter(|flow| flow.window > Bytes(0));
    let algorithm =
        windowed.filter_map(|flow| plan.setup().algorithm(flow.control)).find(|it| it.traits.sets_window)?;
    let see = algorithm.traits.window_key.map(|key| format!("; see {}.{key}", algorithm.name)).unwrap_or_default();
    Some(format!("`window` does not apply under {}, which sets its own{see}", algorithm.name))
}

/// The warning for a reroute around a link of a host that has another, to which its QPs might be expected to move.
fn stranded_host(plan: &Plan) -> Option<String> {
    let rerouted = plan.setup().faults.iter().filter_map(|fault| match fault {
        Fault::Outage(outage) => outage.reroute_after.and(outage.links.ends),
        _ => None,
    });
    let topology = plan.topology();
    let host = rerouted.flatten().find(|&node| !topology.is_switch(node) && topology.ports(node).len() > 1)?;
    Some(format!("only switches reroute: host {host} keeps each QP on its link, even while that is down"))
}
