//! What a fabric without PFC must keep, on the scenarios of the `lossy` study as they are, and on lossy links.

use weir_lab::{Options, Summary};

use crate::{load, scenario, sets, summary};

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

#[test]
fn repeated_incasts_keep_90_percent_of_the_goodput_that_pfc_gives() {
    for seed in SEEDS {
        let [lossy, lossless] = ["", "switch.pfc=true"].map(|changes| {
            let (summary, victim) = run("lossy-victim", seed, changes);
            goodput(&summary) - victim * 8e9 / summary.duration_ns as f64
        });
        assert!(lossy >= 0.9 * lossless, "seed {seed} keeps {}", lossy / lossless);
    }
}

#[test]
fn an_incast_in_which_only_some_senders_lose_packets_keeps_95_percent() {
    let [lossy, lossless] = ["", "switch.pfc=true"].map(|changes| {
        let changes = format!("switch.buffer=8MiB {changes}");
        SEEDS[..3].iter().map(|&seed| goodput(&run("lossy-incast", seed, &changes).0)).sum::<f64>()
    });
    assert!(lossy >= 0.95 * lossless, "it keeps {}", lossy / lossless);
}

/// Ten incasts on a star, without PFC and with it.
fn rounds(seed: u64, (senders, size, period, buffer, rate): (u32, &str, &str, &str, &str)) -> [Summary; 2] {
    let text = format!(
        "topology = {{ kind = 'star', hosts = 49, rate = '{rate}', delay = '1us' }}
        traffic = [{{ kind = 'incast', from = '1-{senders}', to = 0, size = '{size}', rounds = 10, period = '{period}' }}]"
    );
    [false, true].map(|pfc| summary(&scenario(&text, &format!("seed={seed} switch.buffer={buffer} switch.pfc={pfc}"))))
}

#[test]
fn repeated_incasts_keep_70_percent_with_the_default_thresholds() {
    for (seed, case) in (1..).zip([
        (16, "256KB", "400us", "1MiB", "100G"),
        (4, "1MB", "400us", "1MiB", "100G"),
        (48, "200KB", "1ms", "2MiB", "100G"),
        (32, "128KB", "1600us", "1MiB", "25G"),
        (8, "1MB", "200us", "2MiB", "400G"),
        (24, "256KB", "2200us", "512KiB", "25G"),
        (32, "256KB", "8ms", "512KiB", "10G"),
    ]) {
        let [lossy, lossless] = rounds(seed, case);
        let kept = goodput(&lossy) / goodput(&lossless);
        assert!(lossy.drops > 0 && kept >= 0.7, "{case:?} keeps {kept}");
    }
}

#[test]
fn repeated_incasts_keep_90_percent_behind_a_queue_that_outlasts_dcqcns_timers() {
    for case in [
        (12, "400KB", "43ms", "2MiB", "1G"),
        (24, "416KB", "3550us", "4MiB", "25G"),
        (8, "1MB", "712us", "8MiB", "100G"),
    ] {
        let [lossy, lossless] = rounds(1, case);
        let kept = goodput(&lossy) / goodput(&lossless);
        assert!(kept >= 0.9, "{case:?} keeps {kept}");
    }
}

#[test]
fn senders_find_their_shares_of_a_buffer_that_overflows_before_it_marks() {
    for (senders, size) in [(2, "10MB"), (8, "3MB")] {
        let changes = format!("flows.0.from=1-{senders} flows.0.size={size} switch.kmin=2MB switch.kmax=4MB");
        let summary = run("lossy-incast", 1, &changes).0;
        assert!(summary.marks == 0 && goodput(&summary) > 55e9, "{senders} senders: {}", goodput(&summary));
    }
}

/// Each link loses 0.1% of its packets.
const RANDOM_LOSS: &str = "faults.0.kind=loss faults.0.probability=0.001";

#[test]
fn random_loss_slows_no_flow_that_is_alone() {
    let paths = ["topology.rate=10G transport.mtu=4096", "verb=read", "topology.rate=400G topology.delay=3us"];
    let laws = ["cc=dcqcn", "dcqcn.variant=paper", "cc=encc", "cc=dart"];
    for (seed, (path, law)) in (1..).zip(paths.into_iter().flat_map(|path| laws.map(|law| (path, law)))) {
        let alone = |changes| {
            goodput(&run("lossy-incast", seed, &format!("flows.0.from=1 flows.0.size=20MB {path} {law} {changes}")).0)
        };
        let unheeded = format!("{RANDOM_LOSS} recovery.slow_restart=false recovery.cnp_on_gap=false");
        assert_eq!(alone(RANDOM_LOSS.to_owned()), alone(unheeded), "{path} {law}");
        let kept = alone(format!("{RANDOM_LOSS} recovery.kind=selective-repeat")) / alone(String::new());
        assert!(kept > 0.95, "{path} {law}: selective repeat keeps {kept}");
    }
}

#[test]
fn random_loss_costs_flows_that_share_a_link_little_more_than_their_retransmissions() {
    for (senders, kind) in
        [2, 4, 16].into_iter().flat_map(|senders| [(senders, "go-back-n"), (senders, "selective-repeat")])
    {
        let [heeded, unheeded] = ["", "recovery.slow_restart=false recovery.cnp_on_gap=false"].map(|features| {
            let flows = format!("flows.0.from=1-{senders} flows.0.size={}MB", 48 / senders);
            let changes = format!("{RANDOM_LOSS} {flows} recovery.kind={kind} {features}");
            (1..=3).map(|seed| goodput(&run("lossy-incast", seed, &changes).0)).sum::<f64>()
        });
        assert!(heeded > 0.85 * unheeded, "{senders} senders keep {} under {kind}", heeded / unheeded);
    }
}

#[test]
fn no_seed_of_random_loss_leaves_one_of_two_flows_behind() {
    for seed in 1..=48 {
        let gbps =
            goodput(&run("lossy-incast", seed, &format!("{RANDOM_LOSS} flows.0.from=1-2 flows.0.size=24MB")).0) / 1e9;
        assert!(gbps > 62.0, "seed {seed}: {gbps}");
    }
}
