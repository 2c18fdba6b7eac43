//! Scenarios as people write them, and where their mistakes are said to be.

use super::*;

const PLAIN: &str = r#"version = 1
cc = "dcqcn"

[topology]
kind = "leaf-spine"
leaves = 2
hosts_per_leaf = 2
spines = 1
rate = "100Gbps"
delay = "1500ns"

[switch]
pfc = true
buffer = 4194304
pmax = 0.3

[transport]
mtu = 4096

[dcqcn]
variant = "paper"
rpg_time_reset = 2000
rpg_ai_rate = 1000

[hpcc]
eta = 0.9

[[flows]]
from = 0
to = 2
size = 64000

[[flows]]
from = 1
to = 3
size = 1000
cc = "hpcc"
"#;

const CASUAL: &str = r#"Version = "1"
CC = "DCQCN"
Topology = { Kind = "Leaf_Spine", LEAVES = "2", hosts-per-leaf = 2.0, spines = 1, rate = "100 GbE", delay = "1.5 US" }
SWITCH = { PFC = "Yes", Buffer = "4mib", p_max = "30%" }
transport.MTU = "4KiB"
DCQCN = { Variant = "PAPER", rpg-time-reset = "2 ms", RPG_AI_RATE = "1G" }
HPCC = { Eta = "90 %" }
Flows = [{ From = "0", To = 2, Size = "64kb" }, { from = 1, to = 3, size = "1K", cc = "Hpcc" }]
"#;

fn parse(text: &str, changes: &str) -> Result<Scenario, String> {
    Scenario::parse("a.toml".as_ref(), text, &sets(changes)).map_err(|error| error.to_string())
}

fn meaning(scenario: Result<Scenario, String>) -> String {
    format!("{:?}", scenario.unwrap().plan().setup())
}

#[track_caller]
fn assert_begins(result: Result<Scenario, String>, message: &str) {
    let error = result.map(drop).expect_err(message);
    assert!(error.starts_with(&format!("a.toml: {message}")), "{error:?} does not begin with {message:?}");
}

#[test]
fn keys_names_numbers_and_units_mean_the_same_in_any_spelling() {
    assert_eq!(meaning(parse(CASUAL, "")), meaning(parse(PLAIN, "")));
    assert_eq!(meaning(parse(CASUAL, "switch.pfc=False")), meaning(parse(PLAIN, "Switch.PFC=off")));
    let resolved = |text| meaning(parse(parse(text, "").unwrap().resolved(), ""));
    assert_eq!(resolved(CASUAL), resolved(PLAIN));
    assert_eq!(load("Leaf_Spine_32", &sets("")).unwrap().name(), "leaf-spine-32");
}

#[test]
fn a_file_may_be_utf_16() {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    let text = format!("\u{feff}{}", PLAIN.replace("1500ns", "1.5µs").replace('\n', "\r\n"));
    fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(meaning(load(&file, &sets(""))), meaning(parse(PLAIN, "")));
}

#[test]
fn a_mistake_has_its_line_whatever_else_is_set() {
    for (right, wrong, message) in [
        ("buffer", "bufer", r#"line 14: switch.bufer: there is no key "bufer" (did you mean "buffer"?)"#),
        ("[hpcc]", "[hppc]", r#"line 25: hppc: there is no key "hppc" (did you mean "hpcc"?)"#),
        ("\neta", "\netaa", r#"line 26: hpcc.etaa: there is no key "etaa" (did you mean "eta"?)"#),
        (
            "ai_rate",
            "ai_rat",
            r#"line 23: dcqcn.rpg_ai_rat: there is no key "rpg_ai_rat" (did you mean "rpg_ai_rate"?)"#,
        ),
        ("-spine", "-spin", r#"line 5: topology.kind: there is no kind "leaf-spin" (did you mean "leaf-spine"?)"#),
        ("\"dcqcn\"", "\"dcqnc\"", r#"line 2: cc: there is no algorithm "dcqnc" (did you mean "dcqcn"?)"#),
        ("pfc = true", "pfc = true\nPFC = 0", r#"line 14: switch.PFC: "pfc" and "PFC" are the same key"#),
        ("\"100Gbps\"", "100Gbps # fast", r#"line 9: this value needs straight quotes: write rate = "100Gbps""#),
        ("\"1500ns\"", "“1 us”", r#"line 10: this value needs straight quotes: write delay = "1 us""#),
        ("pfc = ", "pfc =\u{a0}", r"line 13: it has the character \u{a0}"),
        ("\n", "\r", "line 1: its lines end in CR alone"),
        ("64000", "64.000", r#"line 31: flows.0.size: "64.000" is not a size"#),
        ("\"hpcc\"", r#""C:\Users""#, "line 37: a path with backslashes needs single quotes"),
        ("true", "True", r#"line 13: this value needs straight quotes: write pfc = "True""#),
        ("64000", "\"64Kb\"", r#"line 31: flows.0.size: "64Kb" is not a size: it may be bytes or bits"#),
        ("spines = 1", "spines = \"1.000\"", r#"line 8: topology.spines: "1.000" is not a whole number"#),
        ("spines = 1", "spines = 1\nk = 4", "line 9: topology: `k` does not apply"),
        ("size = 1000", "", "line 33: flows.1: it needs `size`"),
        ("to = 3", "to = 9", "line 33: flows.1: flow 1: there is no node 9"),
        ("0.9", "9", "line 26: hpcc: eta must be"),
        ("0.3", "30", "line 15: switch: pmax (30) must be"),
        ("4096", "9000", "line 18: the MTU must be"),
    ] {
        for changes in ["", "seed=4"] {
            assert_begins(parse(&PLAIN.replace(right, wrong), changes), message);
        }
    }
    assert_begins(parse(&PLAIN.replacen("[[flows]]", "[traffic]", 1), ""), "line 28: traffic: it is a list");
}

#[test]
fn a_mistake_in_a_flag_names_the_flag() {
    for (change, message) in [
        ("switch.bufer=1MB", r#"--set switch.bufer=1MB: there is no key "bufer" (did you mean "buffer"?)"#),
        ("swich.pfc=no", r#"--set swich.pfc=no: swich: there is no key "swich" (did you mean "switch"?)"#),
        ("transport.mtu=9000", "--set transport.mtu=9000: the MTU must be"),
        ("flows.1.to=9", "line 33, --set flows.1.to=9: flows.1: flow 1: there is no node 9"),
        ("flows.0.count=2.000", r#"--set flows.0.count=2.000: "2.000" is not a whole number"#),
        ("switch..pfc=1", "--set switch..pfc: write a key as in"),
    ] {
        assert_begins(parse(PLAIN, change), message);
    }
    assert_refused(load("incats", &sets("")), r#"(did you mean "incast"?)"#);
}

#[test]
fn the_resolved_scenario_states_the_defaults() {
    let scenario = load("websearch-32", &sets("traffic.0.duration=10us")).unwrap();
    for line in [
        "seed = 1",
        "timeout = \"auto\"",
        "# transport.timeout comes to 10 ms.",
        "kind = \"go-back-n\"",
        "kind = \"deadlock-free\"",
        "uplink_rate = \"100 Gb/s\"",
        "kmin = \"400 KB\"",
        "headroom = \"standard\"",
        "variant = \"mlx5\"",
        "rpg_gd = 11",
    ] {
        assert!(scenario.resolved().lines().any(|its| its == line), "{}", scenario.resolved());
    }
}

#[test]
fn what_is_beyond_a_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 32).unwrap();
    assert_refused(load(&file, &sets("")), "longer than the limit of 16777216 bytes");
    assert_refused(parse(PLAIN, &format!("encc.silent={}0", "0-65535,".repeat(1000))), "at most 65536 nodes");
    assert_refused(parse(PLAIN, &format!("{}a=1", "a.".repeat(100_000))), "write a key as in");
}
