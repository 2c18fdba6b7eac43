//! Algorithms by name, and their tables.

use serde::Deserialize;
use weir_fabric::algorithm::{Algorithm, Path as QpPath, Throttle};
use weir_lab::Registry;

use super::*;

/// Sends at a share of the line rate. It would skip unknown keys.
#[derive(Clone, Debug, Deserialize)]
struct Share {
    #[serde(default = "half")]
    percent: u64,
}

fn half() -> u64 {
    50
}

impl Algorithm for Share {
    type Sender = ();
    type Receiver = ();
    type Port = ();
    type Feedback = ();

    fn start(&self, path: &QpPath, throttle: &mut Throttle) {
        throttle.rate = Rate(path.line_rate.0 / 100 * self.percent);
    }
}

const PAIRS: &str = r#"
version = 1
cc = "share"
[topology]
kind = "star"
hosts = 4
rate = "100Gbps"
delay = "1us"
[[flows]]
from = 0
to = 1
size = "1MB"
[[flows]]
from = 2
to = 3
size = "1MB"
cc = "HPCC"
"#;

fn parse(text: &str, changes: &str) -> Result<Scenario, String> {
    let mut overrides = sets(changes);
    overrides.registry = Registry::default().with::<Share>("share").unwrap();
    Scenario::parse("pairs.toml".as_ref(), text, &overrides).map_err(|error| error.to_string())
}

#[test]
fn a_scenario_and_a_flow_name_any_registered_algorithm() {
    let scenario = parse(PAIRS, "").unwrap();
    let setup = scenario.plan().setup();
    assert_eq!([0, 1].map(|flow| setup.control_name(setup.flows[flow].control)), ["share", "hpcc"]);
}

#[test]
fn its_table_and_then_set_give_its_parameters() {
    let gbps = |text: &str, changes| {
        let outcome = weir_fabric::Fabric::new(parse(text, changes).unwrap().plan()).run();
        outcome.flows[0].lowest_rate.0 / Rate::gbps(1).0
    };
    let with_table = format!("{PAIRS}[share]\npercent = 20");
    assert_eq!([gbps(PAIRS, ""), gbps(&with_table, ""), gbps(&with_table, "share.percent=10")], [50, 20, 10]);
}

#[test]
fn mistakes_are_named_even_in_the_table_of_an_algorithm_that_does_not_run() {
    for (change, cause) in [
        ("cc=reno", "none, fixed, dcqcn, encc, dart, hpcc, timely, dctcp, swift, share"),
        ("flows.1.cc=reno", "there is no algorithm \"reno\""),
        ("cc=hpcc,timely", "not the name of one algorithm"),
        ("reno.beta=1", "there is no key \"reno\""),
        ("share.percents=1", "(did you mean \"percent\"?)"),
        ("rtl=nics", "share is for the model only; add --rtl none"),
        ("hpcc=1", "hpcc must be a table"),
        ("hpcc.target=0.9", "choose from eta"),
        ("hpcc.eta=95", "eta must be"),
        ("dart.full=1.5", "full is 1.5, but must be from 0 to 1"),
        ("dart.hold=1s", "hold is 1 s, but must be from"),
        ("dart.drain_shift=40", "drain_shift is 40"),
        ("encc.round_trip=2ms", "round_trip is 2 ms"),
        ("encc.pull_shift=9", "=9: pull_shift is 9"),
        ("hpcc.eta=nan", "eta must be"),
        ("timely.t_low=fast", "t_low=fast: \"fast\" is not a time"),
        ("timely.rate_ai=40", "rate_ai=40: \"40\" is not a rate"),
    ] {
        assert_refused(parse(PAIRS, change), cause);
    }
    assert_refused(parse(&format!("{PAIRS}[timely]\nbeta = 0.5\n[swich]"), ""), "line 20");
}

#[test]
fn a_name_that_scenarios_use_cannot_be_registered() {
    for name in ["dcqcn", "Fixed", "switch", "flows", "seed", "version", "", "two words", "a.b"] {
        assert!(Registry::default().with::<Share>(name).is_err(), "{name}");
    }
    assert!(Registry::default().with::<Share>("hpcc").is_ok());
}
