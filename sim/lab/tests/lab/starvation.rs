//! A run says where one algorithm starves another on its priority, and accuses none without cause.

use serde::Deserialize;
use weir_fabric::algorithm::{Algorithm, Network, Path as QpPath, Throttle};
use weir_lab::Registry;

use super::*;

/// Hosts 1 and 2 write to host 0 under one algorithm, and 3 and 4 under another.
const PAIRS: &str = "stop = '4ms'
    topology = { kind = 'links', hosts = 6, switches = 1, rate = '100G', delay = '1us', links = [
        { a = 0, b = 6 }, { a = 1, b = 6 }, { a = 2, b = 6 }, { a = 3, b = 6 }, { a = 4, b = 6 }, { a = 5, b = 6 }] }
    flows = [{ from = '1-2', to = 0, background = true }, { from = '3-4', to = 0, background = true }]";

/// Each finding's algorithm, rival, priority and link.
fn starved(scenario: &Scenario) -> Vec<String> {
    let all = summary(scenario).starved.into_iter();
    all.map(|it| format!("{} by {}, {} at {}-{}", it.cc, it.rival, it.priority, it.hop.node, it.hop.peer)).collect()
}

#[test]
fn any_pair_is_named_unless_their_priorities_differ() {
    for (own, rival) in [("encc", "none"), ("hpcc", "dcqcn"), ("timely", "none"), ("dart", "none")] {
        let keys = format!("flows.0.cc={rival} flows.1.cc={own}");
        assert_eq!(starved(&scenario(PAIRS, &keys)), [format!("{own} by {rival}, 3 at 6-0")]);
        assert_eq!(starved(&scenario(PAIRS, &format!("{keys} flows.1.priority=4"))), [""; 0], "{keys}");
    }
}

#[test]
fn the_text_and_the_page_have_the_rates_of_the_flows_and_the_remedy() {
    let (scenario, folder) = (scenario(PAIRS, "flows.1.cc=hpcc measure.from=2ms"), tempfile::tempdir().unwrap());
    let results = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap();
    let [found] = &results.summary().starved[..] else { panic!("{results}") };
    let mean = |flows: [usize; 2]| flows.map(|flow| results.goodput_bps(flow).unwrap()).iter().sum::<u64>() / 2;
    let rates =
        [(found.rival_goodput_bps, mean([0, 1])), (found.goodput_bps, mean([2, 3])), (found.fair_bps, 23_146e6 as u64)];
    assert!(rates.iter().all(|(found, rate)| found.abs_diff(*rate) < rate / 20), "{rates:?}");
    for text in [results.to_string(), fs::read_to_string(folder.path().join("report.html")).unwrap()] {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let place = "hpcc is starved by dcqcn, with which it shares priority 3 on the link from switch 6 to host 0.";
        assert!(
            [place, Rate(found.goodput_bps).to_string().trim_end_matches("/s"), "Give each algorithm its own"]
                .iter()
                .all(|it| text.contains(it))
        );
    }
}

#[test]
fn flows_that_are_slow_for_reasons_of_their_own_are_not_starved() {
    for keys in [
        "flows.1.cc=none topology.links.3.rate=1G topology.links.4.rate=2G",
        "flows.1.rate=500Mbps",
        "flows.1.cc=none flows.1.window=2KB",
        "flows.1.cc=hpcc flows.1.size=20KB flows.1.count=4 flows.1.start=100us",
        "flows.1.cc=hpcc flows.1.to=5",
        "flows.0.size=1MB flows.1.cc=hpcc flows.1.start=1ms",
        "flows.1.cc=none flows.1.from=3 faults.0.kind=link-down faults.0.link=3-6 faults.0.at=10us",
        // The many flows of host 3 limit each other, on its own link.
        "flows.1.cc=none flows.1.from=3 flows.1.count=8 topology.links.3.rate=4G",
    ] {
        assert_eq!(starved(&scenario(PAIRS, keys)), [""; 0], "{keys}");
    }
}

#[test]
fn the_rival_is_not_one_that_only_takes_what_is_left_of_another_link() {
    let text = "stop = '4ms'
        topology = { kind = 'dumbbell', hosts_per_side = 4, rate = '100G', delay = '1us' }
        flows = [{ from = 0, to = 4, cc = 'hpcc', background = true }, { from = '5-6', to = 4, cc = 'none', background = true },
                 { from = 1, to = 7, cc = 'fixed', rate = '82G', background = true }]";
    assert_eq!(starved(&scenario(text, "")), ["hpcc by none, 3 at 9-4"]);
}

#[test]
fn a_stream_of_small_messages_on_one_qp_can_starve() {
    let keys = "flows.1.cc=hpcc flows.1.background=false flows.1.qp=1 flows.1.size=8KB flows.1.count=1000";
    assert_eq!(starved(&scenario(PAIRS, keys)), ["hpcc by dcqcn, 3 at 6-0"]);
}

/// Sends at a twentieth of the line rate.
#[derive(Clone, Debug, Deserialize)]
struct Meek {}

impl Algorithm for Meek {
    type Sender = ();
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    fn advice(&self, network: &Network) -> Vec<String> {
        vec![format!("{} never speeds up", network.name(network.control))]
    }

    fn start(&self, path: &QpPath, throttle: &mut Throttle) {
        throttle.rate = Rate(path.line_rate.0 / 20);
    }
}

#[test]
fn a_users_algorithm_is_named_too_and_can_warn_of_its_own_accord() {
    let mut overrides = sets("flows.0.cc=none flows.1.cc=meek");
    overrides.registry = Registry::default().with::<Meek>("meek").unwrap();
    let scenario = Scenario::parse("any.toml".as_ref(), &format!("version = 1\n{PAIRS}"), &overrides).unwrap();
    assert_eq!(starved(&scenario), ["meek by none, 3 at 6-0"]);
    assert_eq!(scenario.warnings(), ["meek never speeds up"]);
}
