//! The register writes that load a forwarding table and its ECMP groups.

use std::collections::HashMap;

use super::capacity::within;
use super::registers::{GROUP_BASE, MEMBER_BASE, MEMBERS, ROUTE_BASE, SwitchRegisters};
use super::{Capacity, Refusal, Route};
use crate::registers::Group;

/// The writes that load only the forwarding table, by LID, and then start forwarding. Other registers keep their
/// values.
pub fn forwarding_writes(routes: &[Route], capacity: &Capacity) -> Result<Vec<(u32, u32)>, Refusal> {
    let lids = within("the number of LIDs", routes.len() as u64, 0..=capacity.lids() as u64)?;
    let mut writes = table_writes(routes, capacity.ports())?;
    let start = SwitchRegisters::REGISTERS.iter().find(|register| register.name == "lid_count");
    writes.extend(start.map(|register| (register.offset, lids as u32)));
    Ok(writes)
}

pub(super) fn table_writes(routes: &[Route], port_count: usize) -> Result<Vec<(u32, u32)>, Refusal> {
    let (mut writes, mut groups, mut members, mut sets) = (Vec::new(), HashMap::new(), Vec::new(), Vec::new());
    for (lid, route) in (0..).zip(routes) {
        let ports = route.ports();
        let count = within(format_args!("the size of LID {lid}'s group"), ports.len() as u64, 0..=63)? as u32;
        for &port in ports {
            within(format_args!("LID {lid}'s port"), port.into(), 0..=port_count.saturating_sub(1) as u64)?;
        }
        let first = match ports {
            [] => 0,
            [port] => u32::from(*port),
            _ => *groups.entry(ports).or_insert_with(|| {
                let first = members.len() as u32;
                members.extend(ports);
                sets.push((GROUP_BASE + 4 * first, ports.iter().fold(0, |set, port| set | 1 << port)));
                first
            }),
        };
        writes.push((ROUTE_BASE + 4 * lid, count << 16 | first));
    }
    within("the number of members in distinct ECMP groups", members.len() as u64, 0..=MEMBERS as u64)?;
    writes.extend((0..).zip(members).map(|(index, port): (u32, u16)| (MEMBER_BASE + 4 * index, port.into())));
    writes.extend(sets);
    Ok(writes)
}
