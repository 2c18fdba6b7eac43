//! The figures and series of a run, against values worked out by hand.

use std::collections::BTreeMap;

use weir_lab::Summary;

use super::*;

/// A full packet is 1250 bytes on the wire: 100 ns at 100 Gb/s, and 1 us at 10 Gb/s.
const PAYLOAD: f64 = 1168.0;
const STAR: &str = "version = 1
    transport.mtu = 1168
    topology = { kind = 'star', hosts = 6, rate = '100G', delay = '1us' }\n";

/// Flows that never meet, from 5 ms on: 1000 packets in 1 ms, 6000 in 2 ms, and 100 in 0.1 ms from 5.5 ms.
const APART: &str = "flows = [
    { from = 0, to = 1, size = 1168000, rate = '10G', start = '5ms' },
    { from = 2, to = 3, size = 7008000, rate = '30G', start = '5ms' },
    { from = 4, to = 5, size = 116800, rate = '10G', start = '5.5ms' }]";

/// Two hosts send 1000 packets each to one, at line rate.
const TOGETHER: &str = "cc = 'none'\nflows = [{ from = [1, 2], to = 0, size = 1168000 }]";

struct Run {
    folder: tempfile::TempDir,
    summary: Summary,
    report: String,
    failures: Vec<String>,
    warnings: Vec<String>,
}

fn read(traffic: &str, changes: &str) -> Result<Scenario, String> {
    Scenario::parse("star.toml".as_ref(), &format!("{STAR}{traffic}"), &sets(changes))
        .map_err(|error| error.to_string())
}

impl Run {
    fn new(traffic: &str, changes: &str) -> Self {
        Self::of(&read(traffic, changes).unwrap())
    }

    fn of(scenario: &Scenario) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let results = weir_lab::run(scenario, &Options::new(folder.path())).unwrap();
        let (failures, warnings) = (results.failures(), results.warnings().into());
        Self { folder, summary: results.summary().clone(), report: results.to_string(), failures, warnings }
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn column(&self, file: &str, name: &str) -> Vec<String> {
        let table = self.file(file);
        let mut rows = table.lines().map(|line| line.split(','));
        let column = rows.next().unwrap().position(|header| header == name).expect(name);
        rows.map(|mut row| row.nth(column).unwrap().into()).collect()
    }

    fn numbers(&self, file: &str, name: &str) -> Vec<f64> {
        self.column(file, name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

#[track_caller]
fn assert_near(value: f64, expected: f64, margin: f64) {
    assert!((value - expected).abs() <= margin, "{value} is not within {margin} of {expected}");
}

#[test]
fn goodput_and_fairness_cover_the_window_which_counts_from_the_first_flow() {
    let run = Run::new(APART, "measure.from=100us measure.to=500us");
    let measured = &run.summary.measured;
    assert_eq!((measured.start_ns, measured.end_ns), (5_100_000, 5_500_000));
    let bytes = run.numbers("flows.csv", "measured_bytes");
    bytes.iter().zip([400.0, 1200.0, 0.0]).for_each(|(bytes, packets)| assert_near(bytes / PAYLOAD, packets, 1.0));
    assert_near(measured.goodput_bps.unwrap() as f64, 40e9 * PAYLOAD / 1250.0, 0.05e9);
    // (1 + 3)^2 / (2 * (1 + 9)). The third flow starts as the window ends, and has no part in it.
    assert_near(measured.jain_index.unwrap(), 0.8, 0.002);
    assert_eq!((measured.all_sizes.flows, run.column("flows.csv", "goodput_bps")[2].as_str()), (0, ""));
    assert!(run.report.contains("from 100 us to 500 us after the first flow's start"), "{}", run.report);
}

#[test]
fn a_flows_goodput_is_over_its_own_part_of_the_window() {
    let run = Run::new(APART, "measure.from=500us measure.to=1s");
    assert_eq!(run.summary.measured.end_ns, 5_000_000 + run.summary.duration_ns);
    assert_eq!(run.column("flows.csv", "measured"), ["false", "false", "true"]);
    // The last of 100 packets leaves after 99 us, and its ACK is back 4.2 us later.
    assert_near(run.numbers("flows.csv", "goodput_bps")[2], 116_800.0 * 8.0 / 103.2e-6, 0.02e9);
    assert_eq!(run.summary.measured.all_sizes.mean_fct_ns, Some(run.numbers("flows.csv", "fct_ns")[2]));
}

#[test]
fn measuring_changes_neither_the_run_nor_its_totals() {
    let changes = "measure.from=100us measure.to=300us measure.queues=all measure.rates=all measure.every=777ns";
    let [plain, measured] = ["", changes].map(|changes| Run::of(&load("incast", &sets(changes)).unwrap()));
    assert_eq!(plain.file("fct.txt"), measured.file("fct.txt"));
    let mut totals = measured.summary;
    totals.measured = plain.summary.measured.clone();
    assert_eq!(plain.summary, totals);
}

#[test]
fn a_size_on_an_edge_belongs_to_the_class_above_it() {
    let classes = |changes| Run::new(APART, changes).summary.measured.by_size;
    let counts = |changes| classes(changes).iter().map(|class| (class.to_string(), class.flows)).collect::<Vec<_>>();
    let expected = [("under 100 KB".into(), 1), ("100 KB to 1 MB".into(), 1), ("from 1 MB".into(), 1)];
    assert_eq!(counts("flows.0.size=99999 flows.1.size=1MB flows.2.size=100KB"), expected);
    assert_eq!(counts("measure.sizes=[]"), [("all sizes".into(), 3)]);

    // Alone, n packets would take 4.116 us + n * 0.1 us. Paced, they take 4.2 us and a gap between each two.
    let [short, long] = classes("measure.sizes=1168000").try_into().unwrap();
    let (first, second) = ((4.2 + 999.0) / 104.116, (4.2 + 5999.0 / 3.0) / 604.116);
    assert_near(short.slowdown.unwrap().p99, (4.2 + 99.0) / 14.116, 0.01);
    assert_near(long.slowdown.unwrap().mean, (first + second) / 2.0, 0.01);
    assert_near(long.slowdown.unwrap().p99, first, 0.01);
}

#[test]
fn a_window_that_the_run_never_reaches_is_empty_and_says_so() {
    let run = Run::new(APART, "measure.from=1s");
    let measured = &run.summary.measured;
    assert_eq!((measured.goodput_bps, measured.jain_index, measured.all_sizes.flows), (None, None, 0));
    assert!(run.warnings[0].starts_with("nothing was measured") && run.failures.is_empty());
}

#[test]
fn losses_in_two_adjoining_windows_add_up_to_the_runs() {
    let [early, late] = ["measure.to=50us", "measure.from=50us"].map(|window| {
        Run::new(TOGETHER, &format!("switch.pfc=false switch.buffer=1MB transport.timeout=200us {window}")).summary
    });
    let (whole, early, late) = (&early, &early.measured, &late.measured);
    assert!(early.drops > 0 && late.drops > 0 && early.retransmissions > 0 && late.retransmissions > 0);
    assert_eq!(early.drops_by_cause["buffer_full"] + late.drops_by_cause["buffer_full"], whole.drops);
    assert_eq!(early.retransmissions + late.retransmissions, whole.retransmissions);
    assert_eq!(early.timeouts + late.timeouts, whole.timeouts);
}

#[test]
fn a_queue_fed_at_twice_its_rate_grows_by_a_frame_for_each_that_leaves() {
    let run = Run::new(TOGETHER, "measure.queues=6to0-1 measure.from=20us measure.to=80us measure.every=30us");
    let rows = run.file("queues.csv");
    let rows: Vec<_> = rows.lines().map(|line| line.rsplit_once(',').unwrap()).collect();
    assert_eq!(rows[0], ("time_ns,switch,port,peer,priority", "bytes"));
    assert_eq!(rows.len(), 7);
    for (pair, us) in rows[1..].chunks(2).zip([20, 50, 80]) {
        assert_eq!((pair[0].0, pair[1]), (&*format!("{us}000,6,0,0,3"), (&*format!("{us}000,6,1,1,3"), "0")));
        // The first frames arrive after 1.1 us. Preamble, gap and FCS are not stored.
        assert_near(pair[0].1.parse::<f64>().unwrap() / 1226.0, (f64::from(us) - 1.1) * 10.0, 2.0);
    }
}

#[test]
fn rates_follow_each_chosen_flow_from_its_first_interval_to_its_last() {
    let run = Run::new(APART, "measure.rates=0,2 measure.from=400us measure.to=800us measure.every=100us");
    let column = |name| run.numbers("rates.csv", name);
    assert_eq!(column("time_ns"), [5.5e6, 5.6e6, 5.6e6, 5.7e6, 5.7e6, 5.8e6]);
    assert_eq!(column("flow"), [0.0, 0.0, 2.0, 0.0, 2.0, 0.0]);
    let paced = "10000000000";
    assert_eq!(run.column("rates.csv", "rate_bps"), [paced, paced, paced, paced, "", paced]);
    // ACKs take 4.2 us, so those of flow 2's last four packets fall in its second interval.
    let packets: Vec<_> =
        column("goodput_bps").iter().map(|bps| bps * 100e-6 / 8.0 / PAYLOAD).map(f64::round).collect();
    assert_eq!(packets, [100.0, 100.0, 96.0, 100.0, 4.0, 100.0]);
    assert_eq!(column("acked_bytes")[4], 116_800.0);
}

#[test]
fn pause_time_is_what_pfc_txt_shows_within_the_window() {
    let run = Run::new(TOGETHER, "switch.buffer=1MB measure.from=50us measure.to=150us");
    let (mut since, mut paused) = (BTreeMap::new(), BTreeMap::<u64, u64>::new());
    for line in run.file("pfc.txt").lines() {
        let words: Vec<u64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        // The senders, which are hosts, get the frames on their first port.
        let [time, node @ (1 | 2), 0, 1, kind] = words[..] else { panic!("{line}") };
        let time = time.clamp(50_000, 150_000);
        match kind {
            1 => assert_eq!(since.insert(node, time), None),
            _ => *paused.entry(node).or_default() += time - since.remove(&node).unwrap(),
        }
    }
    let (measured, total) = (&run.summary.measured, paused.values().sum::<u64>() as f64);
    assert_eq!(measured.paused_ports, 2);
    assert_near(measured.pause_time_ns as f64, total, 50.0);
    assert_near(measured.most_paused.unwrap().time_ns as f64, *paused.values().max().unwrap() as f64, 25.0);
    // Two share one link, so each waits for half of the time.
    assert_near(total, 100_000.0, 10_000.0);

    let chosen = Run::new(TOGETHER, "switch.buffer=1MB measure.pfc=2").file("pfc.txt");
    let all = run.file("pfc.txt");
    assert!(chosen.lines().eq(all.lines().filter(|line| line.contains(" 2 0 1 "))));
}

#[test]
fn the_summary_sets_the_peak_queue_beside_the_thresholds() {
    let changes = "switch.buffer=9MB switch.headroom=0 switch.kmin=2MB switch.kmax=3MB flows.0.size=116800";
    let summary = Run::new(TOGETHER, changes).summary;
    let peak = summary.peak_queue.unwrap();
    assert_near(summary.peak_queue_bytes as f64 / 1226.0, 100.0, 1.1);
    assert_eq!(
        (peak.hop.node, peak.hop.peer, peak.kmin_bytes, peak.kmax_bytes),
        (6, 0, Some(2_000_000), Some(3_000_000))
    );
    // Each of the three ports in use reserves 4096 bytes. One that holds an eighth of the free pool holds a ninth of it all.
    assert_eq!(peak.input_limit_bytes, 4096 + (9_000_000 - 3 * 4096) / 9);
}

#[test]
fn a_run_removes_the_series_that_it_does_not_write() {
    let run = Run::new(APART, "measure.queues=all measure.rates=all");
    let exist = || ["queues.csv", "rates.csv", "pfc.txt"].map(|name| run.folder.path().join(name).exists());
    assert_eq!(exist(), [true; 3]);
    weir_lab::run(&read(APART, "measure.pfc=none").unwrap(), &Options::new(run.folder.path())).unwrap();
    assert_eq!(exist(), [false; 3]);
}

#[test]
fn set_measures_an_ns3_config_from_its_first_flow() {
    let scenario =
        load("tests/lab/ns3/config.txt", &sets("measure.from=1us measure.to=2us measure.queues=all")).unwrap();
    let (run, first_ns) = (Run::of(&scenario), scenario.plan().first_start().0 / 1000);
    assert!(first_ns > 1_000_000_000);
    assert_eq!((run.summary.measured.start_ns, run.summary.measured.end_ns), (first_ns + 1000, first_ns + 2000));
    assert_eq!(run.numbers("queues.csv", "time_ns")[0], (first_ns + 1000) as f64);
}

#[test]
fn bad_choices_are_refused_with_their_cause() {
    for (changes, cause) in [
        ("measure.form=1us", "form"),
        ("measure.from=2us measure.to=2us", "must be after measure.from"),
        ("measure.from=1ms stop=6ms", "past the stop time"),
        ("measure.to=18000000s", "within four hours"),
        ("measure.every=0", "at least 1"),
        ("measure.every=1.5ns", "whole number of ns"),
        ("measure.sizes=1MB,1KB", "must ascend"),
        ("measure.sizes=1,000", "must ascend"),
        ("measure.queues=0", "matches no port of a switch"),
        ("measure.queues=6,6to6", "item 2"),
        ("measure.queues=6:0", "17to0"),
        ("measure.queues=all rtl=6", "switch 6 is hardware"),
        ("measure.pfc=0-4294967295", "no node 4294967295"),
        ("measure.rates=3", "no flow 3"),
        ("measure.queues=all measure.every=1ns flows.0.size=1GB", "the limit is 20000000"),
        ("measure.rates=2 measure.every=1ns flows.2.start=1000s", "the limit is 20000000"),
    ] {
        assert_refused(read(APART, changes), cause);
    }
}

#[test]
fn a_deadlock_is_reported_with_its_cycle_of_links() {
    // Five switches in a ring, each with a host that sends two hops on.
    let links = (0..5).map(|at| format!("{{ a = {at}, b = {} }}, {{ a = {0}, b = {} }},", at + 5, (at + 1) % 5 + 5));
    let flows = (0..5).map(|at| format!("{{ from = {at}, to = {}, size = '10MB' }},", (at + 2) % 5));
    let (links, flows) = (links.collect::<String>(), flows.collect::<String>());
    let ring = format!(
        "version = 1\ncc = 'none'\nrouting.kind = 'shortest-paths'\nswitch.buffer = '200KB'\nflows = [{flows}]
        topology = {{ kind = 'links', hosts = 5, switches = 5, rate = '100G', delay = '1us', links = [{links}] }}"
    );
    let run = Run::of(&Scenario::parse("ring.toml".as_ref(), &ring, &Overrides::default()).unwrap());
    let json: serde_json::Value = serde_json::from_str(&run.file("summary.json")).unwrap();
    assert_eq!((&json["ending"], &json["deadlock"]["priority"]), (&"deadlocked".into(), &3.into()));
    let cycle: Vec<_> = run.summary.deadlock.as_ref().unwrap().links.iter().map(|hop| (hop.node, hop.peer)).collect();
    assert_eq!(cycle, [(5, 6), (6, 7), (7, 8), (8, 9), (9, 5)]);
    assert!(run.failures[0].starts_with("PFC deadlock on priority 3"));
    assert!(run.failures[0].contains("switch 9, port 2 -> switch 5"), "{}", run.failures[0]);
    assert!(run.failures[1].starts_with("5 of 5 flows did not finish: the deadlock"));
    // Switch 9 was paused on its third port, which ns-3 calls 3.
    assert!(run.file("pfc.txt").lines().rfind(|line| line.contains(" 9 1 3 ")).unwrap().ends_with(" 1"));
}

#[test]
fn flows_that_run_out_of_retries_are_named() {
    // No ACK can be back within eight timeouts of 1 us.
    let run = Run::new(TOGETHER, "transport.timeout=1us topology.delay=10us flows.0.size=1");
    assert_eq!((&*run.summary.ending, run.summary.failed, run.summary.unfinished), ("failed", 2, 2));
    assert_eq!(run.column("flows.csv", "status"), ["retries_exceeded"; 2]);
    let json: serde_json::Value = serde_json::from_str(&run.file("summary.json")).unwrap();
    assert_eq!(
        json["failed_flows"][1],
        serde_json::json!({ "flow": 1, "from": 2, "to": 0, "status": "retries_exceeded" })
    );
    let [failure] = &run.failures[..] else { panic!("{:?}", run.failures) };
    assert!(failure.contains("after 7 retries of 1 us") && failure.contains("flow 1, host 2 to 0: 0 of 1 bytes"));
}

#[test]
fn a_stop_tells_running_flows_from_those_never_posted() {
    let run = Run::new(APART, "stop=5.2ms flows.0.size=1KB");
    assert_eq!(run.column("flows.csv", "status"), ["completed", "running", "not_posted"]);
    assert_eq!((&*run.summary.ending, run.summary.unfinished, run.summary.measured.all_sizes.flows), ("stopped", 2, 3));
    assert!(run.failures[0].contains("flow 2, host 4 to 5: 0 of 116800 bytes acknowledged, as it was never posted"));
}

#[test]
fn a_background_flow_has_goodput_but_no_slowdown_and_is_no_failure() {
    let flows = "flows = [
        { from = 0, to = 1, size = 1168000, verb = 'send', cc = 'timely' },
        { from = 2, to = 3, background = true, rate = '30G' }]";
    let run = Run::new(flows, "measure.to=100us");
    assert_eq!((run.summary.completed, run.summary.background, run.summary.unfinished), (1, 1, 0));
    assert_eq!((run.failures.len(), run.summary.measured.all_sizes.flows), (0, 1));
    assert_eq!(
        [run.column("flows.csv", "cc"), run.column("flows.csv", "verb")],
        [["timely", "fixed"], ["send", "write"]]
    );
    // Three packets a microsecond, whose ACKs begin after 4.2 us.
    assert_near(run.numbers("flows.csv", "measured_bytes")[1] / PAYLOAD, 95.8 * 3.0, 1.0);
}

#[test]
fn a_flow_that_waits_for_another_is_timed_from_when_it_is_posted() {
    let run = Run::new("traffic = [{ kind = 'ring-all-reduce', hosts = '0-1', size = 2336 }]", "");
    // Each step is one packet: 2.2 us to arrive, and 2 us more for its ACK.
    let (starts, times) = (run.numbers("flows.csv", "start_ns"), run.numbers("flows.csv", "fct_ns"));
    assert!(starts[..2] == [0.0; 2] && starts[2..].iter().all(|start| *start >= 2200.0), "{starts:?}");
    assert_eq!(times.len(), 4);
    times.iter().for_each(|time| assert_near(*time, 4220.0, 30.0));
}

#[test]
fn messages_behind_a_failed_one_are_flushed() {
    let flows = "flows = [{ from = 0, to = 1, size = 1, count = 2, qp = 0 }, { from = 2, to = 3, size = 1 }]";
    let run = Run::new(flows, "transport.timeout=1us topology.delay=10us");
    assert_eq!(run.column("flows.csv", "status"), ["retries_exceeded", "flushed", "retries_exceeded"]);
    assert!(run.failures[0].contains("flow 1, host 0 to 1: 0 of 1 bytes acknowledged, behind a message that failed"));
}
