//! From a fabric's plan to a hardware switch's settings.

use weir_fabric::Plan;
use weir_model::frame::{PRIORITIES, len};
use weir_model::switch::{Groups, Port, Route, Settings};
use weir_model::units::Bytes;
use weir_routing::{NodeId, Table};

use crate::Error;

/// The settings under which hardware does what the fabric's own switch would do at `node`.
///
/// Each priority that a flow uses has a class to itself, and storage is sized for the flows' mean frame.
pub(crate) fn settings_of(plan: &Plan, node: NodeId) -> Result<Settings, Error> {
    let switch = plan.switch(node).ok_or_else(|| Error::Setting(format!("node {node} is not a switch")))?;
    let setup = plan.setup();
    let ports = switch.ports.iter().map(|port| Port::new(port.link.rate, port.allowance, port.ecn, port.random));
    let lids = plan.tables_of(node).flat_map(Table::entries).map(|(lid, _)| usize::from(lid.0) + 1).max();
    let routes = routes_of(plan.table(node), lids.unwrap_or(0));

    let mut settings = Settings::new(ports.collect(), routes, setup.switch.buffer);
    settings.ecmp_seed = switch.hash_seed;
    plan.algorithms().for_each(|(_, algorithm)| algorithm.program_switch(node, &mut settings));
    if plan.deflects() {
        (settings.deflection_entries, settings.deflection_ageing) = (setup.deflection.entries, setup.deflection.ageing);
        for (port, planned) in settings.ports.iter_mut().zip(&switch.ports) {
            port.deflection_threshold = Some(planned.deflection_threshold);
        }
    }
    settings.mac = plan.topology().lid(node).mac();
    let used = setup.flows.iter().fold(0, |used, flow| used | 1 << flow.priority);
    settings.pfc_priorities = used & !setup.switch.lossy_priorities;
    let used = (0..PRIORITIES).filter(|priority| used >> priority & 1 == 1);
    for (class, priority) in (1..).zip(used) {
        settings.classes[priority] = class;
    }

    let payload: u128 = setup.flows.iter().map(|flow| u128::from(flow.size.0)).sum();
    let frames: u128 = setup.flows.iter().map(|flow| u128::from(flow.packets(setup.mtu))).sum();
    let mean_payload = payload.checked_div(frames).unwrap_or(0);
    settings.dense_frame = settings.dense_frame.max(Bytes(mean_payload as u64 + len::ROCE_OVERHEAD as u64));

    let mut groups = Groups::of(&settings.routes, settings.ports.len())?;
    let mut rerouted = plan.tables_of(node).skip(1).flat_map(Table::entries);
    rerouted.try_for_each(|(lid, route)| groups.reroute(lid, route).map(drop))?;
    Ok(settings)
}

/// A table's routes, by LID, for so many `lids`.
pub(crate) fn routes_of(table: &Table, lids: usize) -> Vec<Route> {
    let mut routes = vec![Route::None; lids];
    table.entries().for_each(|(lid, route)| routes[usize::from(lid.0)] = route.clone());
    routes
}
