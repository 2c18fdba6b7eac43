//! Gives every switch and host LIDs of its own, keeping those that it can.

use super::{Error, Subnet};
use crate::lids::LAST_LID;
use crate::{LidError, LidMap, Packing};

impl Subnet {
    /// Of two ports that clash, the first keeps its LIDs. The others get the lowest aligned block that is free.
    /// Returns how many those are.
    pub fn mend_lids(&mut self) -> Result<usize, Error> {
        let needed = self.endpoints().map(|endpoint| endpoint.lids.len()).sum();
        let mut is_taken = vec![false; LAST_LID + 1];
        is_taken[0] = true;
        let mut take = |base: usize, count: usize| {
            let block = is_taken.get_mut(base..base + count).filter(|block| !block.contains(&true));
            block.map(|block| block.fill(true)).is_some()
        };
        let mut homeless: Vec<_> = self.switches.iter_mut().chain(&mut self.hosts).collect();
        homeless.retain(|endpoint| !take(endpoint.lids.start.into(), endpoint.lids.len()));
        let reassigned = homeless.len();
        for endpoint in homeless {
            let count = endpoint.lids.len();
            let base = (count..=LAST_LID).step_by(count).find(|&base| take(base, count));
            let base = base.ok_or(LidError::Exhausted { needed })?;
            endpoint.lids = base as u16..(base + count) as u16;
        }
        Ok(reassigned)
    }

    /// Gives new LIDs to all: one to each switch, and to each host its count. Hosts are in order of GUID, and come first in
    /// the map.
    pub fn readdress(&mut self, host_counts: &[usize], packing: Packing) -> Result<LidMap, Error> {
        if host_counts.len() != self.hosts.len() {
            return Err(Error::Counts { counts: host_counts.len(), hosts: self.hosts.len() });
        }
        let map = LidMap::new(&[host_counts, &vec![1; self.switches.len()]].concat(), packing)?;
        for (endpoint, lids) in self.hosts.iter_mut().chain(&mut self.switches).zip(map.ranges()) {
            endpoint.lids = lids.clone();
        }
        Ok(map)
    }

    /// OpenSM's `guid2lid`, which gives every port the LIDs that the tables assume.
    pub fn guid2lid(&self) -> String {
        // OpenSM reads only the first record unless a blank line follows each.
        self.endpoints()
            .map(|it| format!("{:#018x} {:#06x} {:#06x}\n\n", it.guid, it.lids.start, it.lids.end - 1))
            .collect()
    }
}
