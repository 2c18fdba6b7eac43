//! Cycles that pass without being simulated.

use super::NicNode;
use crate::Error;
use weir_model::units::Cycles;

impl NicNode {
    /// The cycle before which the core will decide nothing, unless it is given something. If it is busy, that is the next.
    #[inline]
    pub fn idle_until(&mut self) -> Cycles {
        let now = self.cycle();
        if self.has_taken_all() { Cycles(self.lockstep.idle_until(now.0)) } else { now }
    }

    /// Skips as many idle cycles as it can, but not beyond `cycle`, before which it must be given nothing. Every later
    /// decision is the same, and falls in the same cycle, as if they had been run.
    pub fn skip_towards(&mut self, cycle: Cycles) -> Result<(), Error> {
        let (now, until) = (self.cycle(), self.idle_until().min(cycle));
        let Some((cycles, gains)) = self.lockstep.skip(now.0, until.0) else { return Ok(()) };
        Ok(self.bench.skip(cycles, &gains)?)
    }

    /// Lets it skip more, by two promises: the transport will never send, and from `cycle` on nothing depends on the
    /// last bits of DCQCN's alpha. A later call may put that cycle off.
    pub fn only_listen(&mut self, cycle: Cycles) {
        self.lockstep.only_listen(cycle.0);
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use weir_model::frame::{Frame, Mac, Pfc};
    use weir_model::nic::{Algorithm, Doorbell, QpSettings, Report, ReportKind};

    use super::*;
    use crate::nic::{NicSetup, design};
    use crate::{Backend, Trace};

    /// Returns the trace, and the cycles that were run.
    fn sparse_traffic(qps: u32, skips: bool) -> (String, u64) {
        let mut setup = NicSetup::default();
        (setup.port.qp_count, setup.port.line_rate) = (qps, 10_000);
        for index in 0..qps {
            let mut qp = QpSettings::default();
            (qp.qp_load, qp.qp_algorithm, qp.qp_rate) = (index, Algorithm::Fixed as u32, 1000);
            setup.qps.push(qp);
        }
        let bench = design(512).unwrap().bench(Backend::Compiled).unwrap();
        let (mut node, mut trace) = (NicNode::new(bench, "nic", &setup).unwrap(), Trace::default());
        let (mut random, mut run) = (rand_pcg::Pcg32::seed_from_u64(qps.into()), 0);
        for _ in 0..10 {
            // The first grant shows the quanta's phase, the next the scan's, and the gap among the refusals the ageing's.
            let pause = Pfc::new(Mac::default(), setup.qps[0].qp_priority as u8, random.random_range(20..40));
            node.receive(&Frame::Pfc(pause).to_vec(), false);
            (0..130).for_each(|_| node.ring(Doorbell::new(qps as u16, 1)));
            node.ring(Doorbell::new(random.random_range(0..qps) as u16, 3000));
            let end = node.cycle() + Cycles(random.random_range(20_000..60_000));
            while node.cycle() < end {
                if let Some(grant) = node.step(&mut trace).unwrap().grant {
                    node.report(Report::new(grant.qp, ReportKind::Void, grant.allowance));
                }
                if skips {
                    node.skip_towards(end).unwrap();
                }
                run += 1;
            }
        }
        (trace.text().into(), run)
    }

    #[test]
    fn pauses_ageing_and_alarms_fall_as_if_every_cycle_were_run() {
        for qps in [1, 13, 300] {
            let [(expected, all), (found, run)] = [false, true].map(|skips| sparse_traffic(qps, skips));
            assert_eq!(expected.lines().zip(found.lines()).find(|(a, b)| a != b), None, "{qps} QPs");
            assert!(expected == found && found.matches("grant").count() == 30 && run < all / 3, "{run} of {all}");
        }
    }
}
