//! What `weir route` prints.

use std::fmt::Display;

use weir_routing::subnet::{Audit, Order, Subnet};

pub(super) fn row(label: &str, text: impl Display) -> String {
    format!("{label:<12}{text}\n")
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub(super) fn fabric(subnet: &Subnet) -> String {
    let map = subnet.lid_map();
    let switches = counted(subnet.switch_count(), "switch", "switches");
    let (hosts, blocks) =
        (counted(subnet.host_count(), "host", "hosts"), counted(map.table_blocks(), "block", "blocks"));
    let lmc = subnet.lmc().map_or("no common LMC".into(), |lmc| format!("LMC {lmc}"));
    let lids =
        format!("up to {}, {lmc}, {:.1}% fragmentation, {blocks} a table", map.top(), 100.0 * map.fragmentation());
    row("Fabric", format!("{switches}, {hosts}")) + &row("LIDs", lids)
}

pub(super) fn order(subnet: &Subnet, order: &Order) -> String {
    let from = |kind, root| {
        let (name, guid) = subnet.switch(root);
        format!("{kind} from {name:?}, GUID {guid:#018x}")
    };
    let text = match order {
        Order::BreadthFirst(root) => from("breadth-first", *root),
        Order::DepthFirst(root) => from("depth-first", *root),
        Order::Tuned { switches, .. } => from("tuned for back-pressure,", switches[0]),
        other => format!("{other:?}").to_lowercase(),
    };
    row("Order", text)
}

pub(super) fn verdict(verdict: &Audit) -> String {
    let Audit { lost_routes, cycle, mean_hops, max_load, mean_paths, lost_switch_routes, switch_cycle, .. } = verdict;
    let deadlock = match (&cycle[..], &switch_cycle[..]) {
        ([], []) => "impossible",
        ([], _) => "possible only with traffic to or from switches: each of these waits for the next",
        _ => "possible: each of these waits for the next",
    };
    [
        row("Routes", format!("{lost_routes} lost between hosts, {lost_switch_routes} to or from switches")),
        row("Deadlock", deadlock),
        cycle.iter().chain(switch_cycle).map(|(switch, port)| row("", format!("{switch:?}, port {port}"))).collect(),
        row("Hops", format!("{mean_hops:.3} between switches, on average")),
        row("Paths", format!("{mean_paths:.3} distinct ones to a host's LIDs, on average")),
        row("Load", format!("{} of hosts on the busiest channel", counted(*max_load as usize, "pair", "pairs"))),
    ]
    .concat()
}
