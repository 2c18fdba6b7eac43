//! Cycles that pass without being simulated.
//!
//! An empty switch only counts: the steps of its gauges, the periods by which detours age, and each port's quanta.
//!
//! It is simulated while it holds a frame or a pause, until its gauges' averages have decayed to 0, and at the ends of the two
//! ageing periods after a detour. A switch that sends notices skips whole round trips.

use weir_model::switch::Capacity;
use weir_model::units::{Cycles, Rate};

use super::SwitchNode;
use crate::Error;
use crate::quanta::phase_gain;

/// Longer than any pipeline, or any history that the model keeps.
const SETTLING: u64 = 32;

/// The registers that count.
pub(super) fn counters(capacity: &Capacity) -> Vec<String> {
    let shared = ["u_stepper.phase", "u_stepper.time_now", "u_control.u_ageing.cycle"].map(String::from);
    shared.into_iter().chain((0..capacity.ports()).map(|port| format!("u_ports_{port}.u_timers.phase"))).collect()
}

#[derive(Default)]
pub(super) struct Skips {
    /// The model has been found idle, and has been given no frame since.
    pub is_idle: bool,
    /// No skip begins before this cycle.
    next_try: u64,
}

impl SwitchNode {
    /// The cycle before which the core will decide nothing, unless it is given a frame. If it is busy, that is the next.
    #[inline]
    pub fn idle_until(&mut self) -> Cycles {
        let (now, lockstep) = (self.cycle().0, &self.lockstep);
        if now < self.skips.next_try {
            return Cycles(now);
        }
        if !self.skips.is_idle {
            self.skips = Skips { is_idle: lockstep.is_idle(now) && self.reroutes.is_done(), next_try: now + SETTLING };
            return Cycles(now);
        }
        let can_begin = lockstep.notifier.as_ref().is_none_or(|notifier| notifier.can_skip_from(now));
        let ageing = lockstep.deflection.as_ref().and_then(|deflection| deflection.next_ageing(now - SETTLING));
        Cycles(if can_begin { ageing.map_or(u64::MAX, |cycle| now.max(cycle.saturating_sub(SETTLING))) } else { now })
    }

    /// Skips as many idle cycles as it can, but not beyond `cycle`, before which it must be given nothing. Every later
    /// decision is the same, and falls in the same cycle, as if they had been run.
    pub fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error> {
        let (now, until) = (self.cycle().0, self.idle_until().min(cycle).0);
        // The last cycles are run, so that the pipelines hold what follows from the counters.
        let (most, lockstep) = (until.saturating_sub(now + SETTLING), &self.lockstep);
        self.skips.next_try = self.skips.next_try.max(until);
        let (cycles, [phase, steps]) =
            lockstep.notifier.as_ref().map_or((most, [0; 2]), |notifier| notifier.skip(most));
        if cycles == 0 {
            return Ok(());
        }
        let ageing = lockstep.deflection.as_ref().map_or(0, |deflection| deflection.gain(now, cycles));
        let (ports, period) = (lockstep.settings.ports.iter(), lockstep.settings.clock_period());
        let quanta = ports.map(|port| phase_gain(port.rate.0 / Rate::mbps(1).0, period, cycles));
        let mut gains: Vec<_> = [phase, steps, ageing].into_iter().chain(quanta).collect();
        gains.resize(self.counters, 0);
        Ok(self.bench.skip(cycles, &gains)?)
    }
}
