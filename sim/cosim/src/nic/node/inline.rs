//! What only an in-line core does.

use super::NicNode;
use crate::Error;
use weir_model::inline::{InlineCounters, InlineQpSettings};
use weir_model::registers::Group;

impl NicNode {
    /// Queues the writes that give these settings to the QPs that are loaded or updated from now on.
    pub fn stage_inline(&mut self, qp: &InlineQpSettings) -> Result<(), Error> {
        qp.writes()?.into_iter().for_each(|(address, value)| self.registers.queue_write(address, value));
        Ok(())
    }

    /// The frames from the engine that the core has yet to take in full.
    pub fn send_backlog(&self) -> usize {
        self.frames.len()
    }

    /// The frames that it has sent so far because of `hold_limit`.
    pub(crate) fn held_too_long(&self) -> u32 {
        self.lockstep.inline.as_ref().map_or(0, |inline| inline.counters.held_too_long)
    }

    /// Those that it has discarded as stale.
    pub(crate) fn stale_discarded(&self) -> u32 {
        self.lockstep.inline.as_ref().map_or(0, |inline| inline.counters.stale_discarded)
    }

    /// Reads its own counters and checks them against the model's, once it has received all that is queued. What it sends
    /// meanwhile is checked and dropped.
    pub fn inline_counters(&mut self) -> Result<InlineCounters, Error> {
        let modelled = |node: &Self| node.lockstep.inline.as_ref().map(|it| it.counters).unwrap_or_default();
        while self.receive_backlog() > 0 {
            self.idle(1)?;
        }
        let mut least = modelled(self);
        least.buffer_full_cycles = 0;
        self.idle(16)?;
        let counters = self.read::<InlineCounters>()?;
        self.idle(16)?;
        let bounds = least.values().into_iter().zip(modelled(self).values());
        for ((register, value), (least, most)) in InlineCounters::REGISTERS.iter().zip(counters.values()).zip(bounds) {
            self.lockstep.checker.holds((least..=most).contains(&value), register.name, most, value)?;
        }
        Ok(counters)
    }
}
