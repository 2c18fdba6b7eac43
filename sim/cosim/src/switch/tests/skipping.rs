//! Skipped cycles leave the switch's counters where they would have been.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::deflection::{FIRST, LAST, packet, spread};
use super::*;

impl Rig {
    /// Lets so many cycles pass, and returns how many of them were skipped.
    fn wait(&mut self, cycles: u64, skips: bool) -> u64 {
        let (end, mut run) = (self.now() + cycles, 0);
        while self.now() < end {
            if skips {
                self.node.skip_towards(Cycles(end)).unwrap();
            }
            self.run(1);
            run += 1;
        }
        cycles - run
    }
}

/// Detours that may age before their last packet, behind pauses that run out. Returns the cycles that were skipped too.
fn sparse_traffic(settings: &Settings, seed: u64, skips: bool) -> (Rig, u64) {
    let (mut rig, random) = (Rig::new(settings), &mut Pcg64::seed_from_u64(seed));
    let mut skipped = 0;
    for qp in 0..30 {
        rig.give(1, &pause(DATA, random.random_range(100..200)), 1);
        rig.give(0, &frame(0, 1, DATA, 1000), random.random_range(1..6));
        rig.give_roce(0, packet(qp, FIRST, 1));
        skipped += rig.wait(random.random_range(1000..5000), skips);
        rig.give_roce(0, packet(qp, LAST, 1));
        skipped += rig.wait(random.random_range(1000..25_000), skips);
    }
    (rig, skipped)
}

#[test]
fn pauses_detours_and_notices_fall_as_if_every_cycle_were_run() {
    // At the shortest step, the run wraps ENCC's time stamps.
    for (seed, priorities) in [(0, 0), (1, 1 << DATA)] {
        let mut settings = with_notices(spread(3, 100), priorities, 1);
        (settings.deflection_ageing, settings.ports[2].rate) = (Time::us(6), Rate::gbps(25));
        let [(every, _), (skipping, skipped)] = [false, true].map(|skips| sparse_traffic(&settings, seed, skips));
        assert_eq!(every.trace.text(), skipping.trace.text());
        assert!(skipped > skipping.now() / 2, "{skipped} of {}", skipping.now());
        let [begun, followed, notices] = ["deflect", "follow", "notice"].map(|verb| skipping.lines(verb).len());
        assert!(
            (5..begun - 5).contains(&followed) && (notices > 0) == (priorities != 0),
            "{begun} {followed} {notices}"
        );
    }
}

#[test]
fn a_flow_that_returns_as_its_time_stamp_wraps_counts_as_just_told() {
    // 2^14 steps of 1/16 us.
    const WRAP: u64 = 330_000;
    let told = |gap| {
        let mut rig = Rig::new(&with_notices(spread(3, 100), 1 << DATA, 1));
        for _ in 0..2 {
            rig.give(1, &pause(DATA, 200), 1);
            rig.give(0, &frame(0, 1, DATA, 1000), 8);
            rig.give_roce(0, packet(7, FIRST, 0));
            assert!(rig.wait(gap, true) > gap / 2);
        }
        rig.lines("notice").iter().filter(|(_, line)| line.contains("qpn=7 ")).count()
    };
    assert_eq!([WRAP, WRAP + 1000].map(told), [1, 2]);
}
