//! Idle time is skipped, and no decision changes.

use serde_json::Value;

use super::*;

fn cnp(micros: u64, qp: u32) -> Record {
    at(micros, roce(2, 1, Opcode::CNP, qp, 0))
}

fn mark(micros: u64, qp: u32) -> Record {
    at(micros, Roce { ecn: Ecn::Congested, payload_len: 256, ..roce(2, 1, Opcode::WRITE_ONLY, qp, 0) })
}

/// All that was decided and when, and the cycles that were simulated and skipped.
fn decisions(records: &[Record], flags: &str) -> (Value, [u64; 2]) {
    let (status, out, warnings) = call(&pcap(records), &format!("--json {flags}"));
    assert_eq!(status, Some(0), "{warnings}");
    let mut log: Value = serde_json::from_str(&out).unwrap();
    let [cycles, skipped, ..] = ["cycles", "skipped_cycles", "checks", "backend"].map(|key| log[key].take());
    (log, [cycles, skipped].map(|count| count.as_u64().unwrap()))
}

/// Returns how many times as many cycles the uncut run takes.
#[track_caller]
fn assert_as_uncut(records: &[Record], flags: &str) -> u64 {
    let (skipping, [cycles, skipped]) = decisions(records, flags);
    let (uncut, all) = decisions(records, &format!("{flags} --every-cycle"));
    assert_eq!((skipping, [cycles + skipped, 0]), (uncut, all));
    all[0] / cycles
}

#[test]
fn cnps_hours_apart_each_find_the_full_rate() {
    let (log, [cycles, _]) = decisions(&[cnp(0, 5), cnp(7_200_000_000, 5)], "--backend compiled");
    let rates = log["rates"]["5"].as_array().unwrap();
    let [times, mbps] = [("time_ns", 1000), ("rate_bps", 1_000_000)]
        .map(|(key, unit)| rates.iter().map(|rate| rate[key].as_u64().unwrap() / unit).collect::<Vec<_>>());
    // Each increase, 300 us after the last, goes halfway back.
    assert_eq!((&times[..4], &mbps[..4]), (&[0, 4, 304, 604][..], &[100_000, 50_975, 75_487, 87_743][..]));
    assert_eq!((&mbps[mbps.len() - 2..], times.last()), (&[100_000, 50_975][..], Some(&7_200_000_004)));
    assert!(cycles < 8000 && log["warnings"] == serde_json::json!([]), "{cycles}");
}

#[test]
fn frames_for_other_hosts_do_not_delay_the_nics_own() {
    // Each burst takes 5 us of the link.
    let burst = |micros| vec![at(micros, Roce { payload_len: 1024, ..roce(3, 4, Opcode::WRITE_ONLY, 9, 0) }); 6];
    let own = [cnp(0, 5), mark(1, 5), mark(6, 5)];
    let beside: Vec<_> = own.iter().flat_map(|record| [burst(record.0), vec![record.clone()]].concat()).collect();
    let [alone, beside] = [&own[..], &beside].map(|it| decisions(it, "--backend compiled --line-rate 10Gbps").0);
    for key in ["cnps_sent", "rates", "warnings"] {
        assert_eq!(alone[key], beside[key]);
    }
    assert!(beside["frames"].as_array().unwrap().iter().map(|frame| &frame["frame"]).eq(&Vec::from_iter(1..=21)));
}

#[test]
fn a_global_pause_holds_a_cnp_for_its_true_time_unless_the_nic_sent_it() {
    // 2000 quanta are 10.24 us.
    let sent_at = |from| {
        let pause = [&[1, 0x80, 0xc2, 0, 0, 1], &Lid(from).mac().0[..], &[0x88, 0x08, 0, 1, 7, 0xd0], &[0; 42]];
        let (log, _) = decisions(&[(0, pause.concat(), 60), mark(6, 5)], "--backend compiled");
        log["cnps_sent"][0]["time_ns"].as_u64().unwrap() / 1000
    };
    assert_eq!([2, 1].map(sent_at), [10, 6]);
}

#[test]
fn a_short_run_decides_as_the_uncut_one() {
    assert_as_uncut(&[cnp(0, 5), mark(1, 6), cnp(6, 5)], "--backend compiled --max-gap 5us");
}

#[test]
#[ignore = "is slow"]
fn long_runs_decide_as_the_uncut_ones_to_the_nanosecond() {
    // The gaps lie about each timer's period, the time for which alpha lasts, and a whole recovery.
    let gaps = [0, 1, 3, 4, 17, 120, 299, 304, 700, 2, 1250, 5, 2200, 2400, 6500];
    let lone: Vec<_> = (1..=gaps.len()).map(|count| cnp(gaps[..count].iter().sum(), 5)).collect();
    assert!(assert_as_uncut(&lone, "--backend compiled") > 20);

    // Each span of QP numbers has another sweep.
    let mut seed = 1u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % below
    };
    for (span, rate) in [(2, 100), (3, 1), (13, 25), (40, 100), (500, 10)] {
        let (mut time, mut records) = (0, vec![cnp(0, 2), cnp(0, span + 1)]);
        for _ in 0..30 {
            let longest = [3, 30, 300][random(3) as usize];
            time += random(longest);
            records.push([cnp, cnp, mark][random(3) as usize](time, 2 + random(span.into()) as u32 / 8 * 8));
        }
        assert_as_uncut(&records, &format!("--backend compiled --line-rate {rate}Gbps --max-gap 700us"));
    }
}

#[test]
#[ignore = "needs Verilator"]
fn all_back_ends_skip_alike() {
    let records = [cnp(0, 5), mark(2, 7), cnp(40, 5), cnp(60_000_000, 7), mark(60_000_001, 7)];
    let [compiled, others @ ..] =
        ["compiled", "verilator", "native"].map(|it| decisions(&records, &format!("--backend {it}")));
    others.iter().for_each(|other| assert_eq!(*other, compiled));
}
