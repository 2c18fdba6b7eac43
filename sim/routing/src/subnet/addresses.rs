//! Gives every switch and host LIDs of its own, keeping those that it can.

use super::{Error, Subnet};
use crate::LidError;
use crate::lids::LAST_LID;

impl Subnet {
    /// Of two ports that clash, the first keeps its LIDs. The others get the lowest aligned block that is free.
    pub(super) fn mend_lids(&mut self) -> Result<(), Error> {
        let needed = self.endpoints().map(|endpoint| endpoint.lids.len()).sum();
        let mut is_taken = vec![false; LAST_LID + 1];
        is_taken[0] = true;
        let mut take = |base: usize, count: usize| {
            let block = is_taken.get_mut(base..base + count).filter(|block| !block.contains(&true));
            block.map(|block| block.fill(true)).is_some()
        };
        let mut homeless: Vec<_> = self.switches.iter_mut().chain(&mut self.hosts).collect();
        homeless.retain(|endpoint| !take(endpoint.lids.start.into(), endpoint.lids.len()));
        self.reassigned = homeless.len();
        for endpoint in homeless {
            let count = endpoint.lids.len();
            let base = (count..=LAST_LID).step_by(count).find(|&base| take(base, count));
            let base = base.ok_or(LidError::Exhausted { needed })?;
            endpoint.lids = base as u16..(base + count) as u16;
        }
        Ok(())
    }

    /// How many switches and hosts got new LIDs, because theirs were missing or clashed.
    pub fn reassigned(&self) -> usize {
        self.reassigned
    }

    /// OpenSM's `guid2lid`, which gives every port the LIDs that the tables assume.
    pub fn guid2lid(&self) -> String {
        // OpenSM reads only the first record unless a blank line follows each.
        self.endpoints()
            .map(|it| format!("{:#018x} {:#06x} {:#06x}\n\n", it.guid, it.lids.start, it.lids.end - 1))
            .collect()
    }
}
