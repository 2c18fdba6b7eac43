//! Time that passes without being simulated.

use super::NicNode;
use crate::Error;
use weir_model::units::Cycles;

/// For a core of [`skipping_design`](crate::nic::skipping_design) whose transport has nothing to send.
impl NicNode {
    /// The cycles after which the reaction point's visits to idle QPs repeat.
    pub fn sweep_period(&self) -> Cycles {
        self.checker.sweep_period()
    }

    /// How many cycles come before a timer changes a rate, if one ever will. It is 0 until the pacer has the last new
    /// rate, and while a CNP waits to be sent.
    pub fn until_next_decision(&self) -> Option<Cycles> {
        self.checker.until_next_decision(self.cycle())
    }

    /// Moves the core's time on by so many cycles before the next [`step`](Self::step), and changes nothing else.
    /// [`cycle`](Self::cycle) does not count them. Two skips must be a [sweep](Self::sweep_period) apart.
    pub fn skip(&mut self, cycles: Cycles) -> Result<(), Error> {
        let time = self.checker.skip(self.cycle(), cycles);
        Ok(self.bench.skip(0, &[time; 2])?)
    }
}
