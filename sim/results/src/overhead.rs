//! How much of a link control packets take.

use std::collections::{BTreeMap, BTreeSet};

use weir_fabric::{ControlBytes, Outcome, Plan};
use weir_model::units::Bytes;
use weir_routing::NodeId;

/// The greatest share of a link's bytes, in both directions together, that all control packets took, and the greatest
/// that notices and counts took. Only links on a flow's path count: one that carries no data has nothing to lose.
pub(super) fn greatest_shares(plan: &Plan, outcome: &Outcome) -> [f64; 2] {
    if outcome.control.iter().all(|bytes| *bytes == ControlBytes::default()) {
        return [0.0; 2];
    }
    let link = |(node, port): (NodeId, u16)| {
        let far = plan.topology().ports(node)[usize::from(port)];
        (node, port).min((far.peer, far.peer_port))
    };
    let mut links = BTreeMap::<_, [Bytes; 3]>::new();
    for ((exit, &sent), control) in plan.topology().all_ports().zip(&outcome.sent).zip(&outcome.control) {
        let totals = links.entry(link(exit)).or_default();
        *totals = [totals[0] + sent, totals[1] + control.cnps + control.notices, totals[2] + control.notices];
    }
    let mut used = BTreeSet::new();
    used.extend((0..outcome.flows.len()).flat_map(|flow| plan.path(flow)).map(link));
    let share = |part: usize| {
        let shares = used.iter().map(|link| links[link][part].0 as f64 / links[link][0].0.max(1) as f64);
        shares.fold(0.0, f64::max)
    };
    [share(1), share(2)]
}
