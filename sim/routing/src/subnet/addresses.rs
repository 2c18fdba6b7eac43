//! Gives every switch and host LIDs of its own, keeping those that it can.

use std::ops::Range;

use super::{Error, Subnet};
use crate::lids::MOST_LMC;
use crate::{LidMap, Packing};

impl Subnet {
    /// The most entries in all tables together: the switches times the highest LID.
    const MAX_ENTRIES: usize = 1 << 25;

    /// The LIDs as they are: those of the hosts and then of the switches, each in order of GUID.
    pub fn lid_map(&self) -> LidMap {
        LidMap(self.endpoints().map(|endpoint| endpoint.lids.clone()).collect())
    }

    /// Gives new LIDs to the ports whose own are missing, clash or are misaligned, and returns how many those are. Of two
    /// that clash, the first in [`Self::lid_map`] keeps its own. A host that has none yet takes the others' LMC.
    pub fn mend_lids(&mut self) -> Result<usize, Error> {
        let old = self.lid_map();
        let mut wanted = old.clone();
        let hosts = &mut wanted.0[..self.hosts.len()];
        let count = hosts.iter().filter(|lids| lids.start != 0).map(|lids| lids.end - lids.start).max().unwrap_or(1);
        hosts.iter_mut().filter(|lids| **lids == (0..1)).for_each(|lids| lids.end = count);
        let new = wanted.mended()?;
        self.assign(&new)?;
        Ok(old.ranges().iter().zip(new.ranges()).filter(|(old, new)| old != new).count())
    }

    /// Gives new LIDs to all: one to each switch, and to each host its count. Hosts are in order of GUID, and come first in
    /// the map.
    pub fn readdress(&mut self, host_counts: &[usize], packing: Packing) -> Result<LidMap, Error> {
        if host_counts.len() != self.hosts.len() {
            return Err(Error::Counts { counts: host_counts.len(), hosts: self.hosts.len() });
        }
        let map = LidMap::new(&[host_counts, &vec![1; self.switches.len()]].concat(), packing)?;
        self.assign(&map)?;
        Ok(map)
    }

    /// Gives every host this LMC if all ports can keep their base LIDs under it, and returns whether they could.
    pub fn try_lmc(&mut self, lmc: u8) -> bool {
        let mut map = self.lid_map();
        map.0[..self.hosts.len()].iter_mut().for_each(|lids| lids.end = lids.start + (1 << lmc.min(MOST_LMC)));
        lmc <= MOST_LMC && map.mended().is_ok_and(|mended| mended == map) && self.assign(&map).is_ok()
    }

    /// Gives the hosts the largest LMC that their base LIDs leave room for, as a subnet manager spaces them only for
    /// that. A handful may be spaced so by chance.
    pub(super) fn infer_lmc(&mut self) {
        const FEWEST_HOSTS: usize = 4;
        let bases: Vec<_> = self.hosts.iter().map(|host| host.lids.start).filter(|&base| base != 0).collect();
        let aligned = bases.iter().map(|base| base.trailing_zeros()).fold(MOST_LMC.into(), u32::min);
        let is_free = |size: u16, lid: u16| bases.iter().all(|&base| !(base..base + size).contains(&lid));
        let has_room = |&size: &u16| self.switches.iter().all(|switch| is_free(size, switch.lids.start));
        let size = (1..=aligned).rev().map(|lmc| 1 << lmc).find(has_room).filter(|_| bases.len() >= FEWEST_HOSTS);
        self.hosts.iter_mut().for_each(|host| host.lids.end = host.lids.start + size.unwrap_or(1));
    }

    /// The LMC that all hosts have, if there is one. Stock OpenSM can load no other subnet.
    pub fn lmc(&self) -> Option<u8> {
        let lmc = self.hosts.first().map_or(Some(0), |host| lmc(&host.lids))?;
        self.hosts.iter().all(|host| self::lmc(&host.lids) == Some(lmc)).then_some(lmc)
    }

    /// Whether each host has LIDs that are its alone. Otherwise no tables can be judged.
    pub fn verify_lids(&self) -> Result<(), Error> {
        if let Some(host) = self.hosts.iter().find(|host| host.lids.start == 0) {
            return Err(Error::NoLid(host.name.clone()));
        }
        let map = self.lid_map();
        self.admit(&map)?;
        let mut owners = vec![None; usize::from(map.top()) + 1];
        for (place, endpoint) in self.endpoints().enumerate().filter(|(_, it)| it.lids.start != 0) {
            for lid in endpoint.lids.clone() {
                match owners[usize::from(lid)] {
                    Some(owner) => return Err(Error::Clash(lid, String::clone(owner), endpoint.name.clone())),
                    None if place < self.hosts.len() => owners[usize::from(lid)] = Some(&endpoint.name),
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// OpenSM's `guid2lid`, which gives every port the LIDs that the tables assume.
    pub fn guid2lid(&self) -> String {
        // OpenSM reads only the first record unless a blank line follows each.
        self.endpoints()
            .map(|it| format!("{:#018x} {:#06x} {:#06x}\n\n", it.guid, it.lids.start, it.lids.end - 1))
            .collect()
    }

    /// Refuses LIDs that would make the tables too large.
    fn admit(&self, map: &LidMap) -> Result<(), Error> {
        let (count, most) = (self.switches.len() * usize::from(map.top()), Self::MAX_ENTRIES);
        let what = "entries of tables (switches times the highest LID)";
        if count > most { Err(Error::Limit { what, count, most }) } else { Ok(()) }
    }

    fn assign(&mut self, map: &LidMap) -> Result<(), Error> {
        self.admit(map)?;
        for (endpoint, lids) in self.hosts.iter_mut().chain(&mut self.switches).zip(map.ranges()) {
            endpoint.lids = lids.clone();
        }
        Ok(())
    }
}

/// The LMC under which a port has exactly these LIDs.
pub(super) fn lmc(lids: &Range<u16>) -> Option<u8> {
    let count = lids.len();
    (count.is_power_of_two() && usize::from(lids.start) % count == 0).then(|| count.ilog2() as u8)
}
