//! The register writes that load a forwarding table and its ECMP groups.

use std::collections::HashMap;

use super::capacity::within;
use super::registers::{GROUP_BASE, MEMBER_BASE, MEMBERS, ROUTE_BASE, SwitchRegisters};
use super::{Capacity, Refusal, Route};
use crate::frame::Lid;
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

pub(super) fn table_writes(routes: &[Route], ports: usize) -> Result<Vec<(u32, u32)>, Refusal> {
    let mut groups = Groups::new(ports);
    let entries =
        (0..=u16::MAX).zip(routes).map(|(lid, route)| groups.entry(Lid(lid), route)).collect::<Result<Vec<_>, _>>()?;
    Ok([entries, groups.members, groups.sets].concat())
}

/// The ECMP groups that a switch holds. A group never changes or moves, so that one write changes a route while frames
/// flow.
#[derive(Clone, Debug)]
pub struct Groups {
    ports: usize,
    /// Each group's first member.
    places: HashMap<Vec<u16>, u32>,
    /// The writes that load them.
    members: Vec<(u32, u32)>,
    sets: Vec<(u32, u32)>,
}

impl Groups {
    fn new(ports: usize) -> Self {
        Self { ports, places: HashMap::new(), members: Vec::new(), sets: Vec::new() }
    }

    /// Those of a switch of so many `ports` that has been loaded with these `routes`, by LID.
    pub fn of(routes: &[Route], ports: usize) -> Result<Self, Refusal> {
        let mut groups = Self::new(ports);
        (0..=u16::MAX).zip(routes).try_for_each(|(lid, route)| groups.entry(Lid(lid), route).map(drop))?;
        Ok(groups)
    }

    /// The writes that give a LID another route. Only the last changes where any frame goes.
    pub fn reroute(&mut self, lid: Lid, route: &Route) -> Result<Vec<(u32, u32)>, Refusal> {
        let (members, sets) = (self.members.len(), self.sets.len());
        let entry = self.entry(lid, route)?;
        Ok([&self.members[members..], &self.sets[sets..], &[entry]].concat())
    }

    /// The write of a route, whose group is added if it is new.
    fn entry(&mut self, lid: Lid, route: &Route) -> Result<(u32, u32), Refusal> {
        let ports = route.ports();
        let count = within(format_args!("the size of LID {lid}'s group"), ports.len() as u64, 0..=63)? as u32;
        for &port in ports {
            within(format_args!("LID {lid}'s port"), port.into(), 0..=self.ports.saturating_sub(1) as u64)?;
        }
        let first = match ports {
            [] => 0,
            [port] => u32::from(*port),
            _ => self.places.get(ports).copied().map_or_else(|| self.add(ports), Ok)?,
        };
        Ok((ROUTE_BASE + 4 * u32::from(lid.0), count << 16 | first))
    }

    fn add(&mut self, ports: &[u16]) -> Result<u32, Refusal> {
        let first = self.members.len() as u32;
        let members = self.members.len() + ports.len();
        within("the number of members in distinct ECMP groups", members as u64, 0..=MEMBERS as u64)?;
        self.members.extend((first..).zip(ports).map(|(index, &port)| (MEMBER_BASE + 4 * index, port.into())));
        self.sets.push((GROUP_BASE + 4 * first, ports.iter().fold(0, |set, port| set | 1 << port)));
        self.places.insert(ports.into(), first);
        Ok(first)
    }
}
