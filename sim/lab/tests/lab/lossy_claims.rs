//! What a fabric without PFC must keep, on the scenarios of the `lossy` study as they are.

use weir_lab::{Options, Summary};

use crate::{load, sets};

const SEEDS: [u64; 5] = [1, 2, 3, 4, 5];

/// The summary, and the bytes of flow 0 that were acknowledged.
fn run(name: &str, seed: u64, changes: &str) -> (Summary, f64) {
    let (scenario, folder) =
        (load(name, &sets(&format!("seed={seed} {changes}"))).unwrap(), tempfile::tempdir().unwrap());
    let results = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap();
    assert_eq!(results.failures(), [""; 0], "seed {seed} {changes}");
    (results.summary().clone(), results.outcome().flows[0].acked.0 as f64)
}

fn goodput(summary: &Summary) -> f64 {
    summary.measured.goodput_bps.unwrap() as f64
}

#[test]
fn an_incast_drops_packets_yet_keeps_95_percent_of_the_goodput_that_pfc_gives() {
    for seed in SEEDS {
        let [lossy, lossless] = ["", "switch.pfc=true"].map(|changes| run("lossy-incast", seed, changes).0);
        assert!(lossy.completed == 16 && lossy.drops > 0 && lossy.pause_frames == 0, "seed {seed}");
        assert!(lossless.completed == 16 && lossless.drops == 0 && lossless.pause_frames > 0, "seed {seed}");
        let kept = goodput(&lossy) / goodput(&lossless);
        assert!(kept >= 0.95, "seed {seed} keeps {kept}");
    }
}

#[test]
fn a_victim_that_loses_half_of_its_goodput_to_pfc_keeps_90_percent_without_it() {
    // The second enters the congested switch by the input that the incasts fill.
    for (seed, victim) in
        SEEDS.into_iter().flat_map(|seed| [(seed, ""), (seed, "flows.0.to=9 traffic.0.from=1-3,10-11")])
    {
        let [(idle, alone), (lossless, stalled), (lossy, spared)] = ["traffic.0.start=1s", "switch.pfc=true", ""]
            .map(|changes| run("lossy-victim", seed, &format!("{victim} {changes}")));
        assert_eq!([lossless.duration_ns, lossy.duration_ns], [idle.duration_ns; 2]);
        assert!(goodput(&idle) > 90e9 && idle.marks == 0, "seed {seed}");
        assert!(lossless.cnps > 0 && lossless.drops == 0 && lossy.cnps > 0 && lossy.drops > 0, "seed {seed}");
        assert!(stalled <= 0.5 * alone, "seed {seed}: PFC leaves {}", stalled / alone);
        assert!(spared >= 0.9 * alone, "seed {seed} keeps {}", spared / alone);
    }
}
