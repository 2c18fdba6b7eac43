//! Cycles that pass without being simulated.

use super::NicNode;
use crate::Error;
use weir_model::units::Cycles;

impl NicNode {
    /// The cycle before which the core will decide nothing, unless it is given something. If it is busy, that is the next.
    #[inline]
    pub fn idle_until(&mut self) -> Cycles {
        let now = self.cycle();
        if self.has_taken_all() { Cycles(self.checker.idle_until(now.0)) } else { now }
    }

    /// Skips as many idle cycles as it can, but not beyond `cycle`, before which it must be given nothing. Every later
    /// decision is the same, and falls in the same cycle, as if they had been run.
    pub fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error> {
        let (now, until) = (self.cycle(), self.idle_until().min(cycle));
        let Some((cycles, gains)) = self.checker.skip(now.0, until.0) else { return Ok(()) };
        Ok(self.bench.skip(cycles, &gains)?)
    }

    /// Lets it skip more, by two promises: the transport will never send, and from `cycle` on nothing depends on the
    /// last bits of DCQCN's alpha. A later call may put that cycle off.
    pub fn only_listen(&mut self, cycle: Cycles) {
        self.checker.only_listen(cycle.0);
    }
}
