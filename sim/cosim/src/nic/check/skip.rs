//! What the model knows of time in which the core has nothing to do.

use super::Checker;
use super::law::MEETING;
use weir_model::units::Cycles;

impl Checker {
    /// The sweep takes a QP in each cycle, and passes over one whose last visit it would meet.
    pub fn sweep_period(&self) -> Cycles {
        Cycles((MEETING + 1).next_multiple_of(self.setup.port.qp_count.max(1).into()))
    }

    pub fn until_next_decision(&self, now: Cycles) -> Option<Cycles> {
        if self.pacer.awaits_update() || !self.transmit.cnps.is_empty() {
            return Some(Cycles(0));
        }
        let states = self.law.states().take(self.setup.port.qp_count as usize);
        let due = states.filter_map(|state| state.next_rate_change()).min()?;
        Some(Cycles(self.clock.cycles_before(now.0, due)))
    }

    /// Returns the time that the cycles take, in the core's units.
    pub fn skip(&mut self, now: Cycles, cycles: Cycles) -> u64 {
        self.clock.skip(now.0, cycles.0)
    }
}
