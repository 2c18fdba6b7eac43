//! A scenario's faults.

use super::*;

/// A scenario of hosts 0 to 3, leaves 4 and 5 and spines 6 and 7, with one fault. Its flow has ten packets.
fn with(keys: &str, overrides: &Overrides) -> Result<Scenario, String> {
    let text = format!(
        "version = 1\nflows = [{{ from = 0, to = 2, size = 10000 }}]\nfaults = [{{ {keys} }}]\n\
         [topology]\nkind = 'leaf-spine'\nleaves = 2\nhosts_per_leaf = 2\nspines = 2\nrate = '100Gbps'\ndelay = '1us'"
    );
    Scenario::parse(Path::new("test.toml"), &text, overrides).map_err(|error| error.to_string())
}

fn described(keys: &str) -> String {
    with(keys, &sets("")).unwrap().plan().setup().faults[0].to_string()
}

#[test]
fn a_probability_is_the_same_however_it_is_written() {
    for text in ["0.007", "7e-3", "'0.7%'", "' 0.7 % '", "'7E-1%'", "'.007'", "'7/1000'", "'7 in 1000'"] {
        let scenario = with(&format!("kind = 'loss', probability = {text}"), &sets("")).unwrap();
        let loss = weir_fabric::Loss::new(weir_fabric::Links::ALL, 0.007);
        assert_eq!(scenario.plan().setup().faults, [weir_fabric::Fault::Loss(loss)], "{text}");
    }
}

#[test]
fn each_key_reaches_its_fault() {
    for link in ["'4-6'", "[4, 6]", "'4, 6'", "'4 <-> 6'"] {
        let keys = format!("kind = 'Corruption', bit_error_rate = 1e-12, link = {link}");
        assert_eq!(described(&keys), "a bit error rate of 1e-12 on the link between 4 and 6");
    }
    for (keys, description) in [
        (
            "kind = 'loss', probability = 1, link = '6->4', parallel = 0, packets = ['NACKs', 'data']",
            "loss of 100% of data and NAKs on parallel link 0 from 6 to 4",
        ),
        ("kind = 'chosen', flow = 0, packet = 9", "loss of packet 9 of flow 0"),
        (
            "kind = 'chosen', flow = 0, packet = 9, lose = 'ACK', times = 2",
            "loss of the ACK of packet 9 of flow 0, 2 times",
        ),
        (
            "kind = 'link_down', link = '4-6', at = '1us', until = '9us', reroute_after = '2us'",
            "the link between 4 and 6 down at 1 us until 9 us, with a reroute at 3 us",
        ),
    ] {
        assert_eq!(described(keys), description);
    }
}

#[test]
fn set_changes_a_fault_and_adds_one_to_any_scenario() {
    let added = |first| format!("faults.{first}.kind=link-down faults.{first}.link=0-4 faults.{first}.at=0");
    let both = with("kind = 'loss', probability = 0", &sets(&format!("faults.0.probability=2% {}", added(1)))).unwrap();
    let faults = &both.plan().setup().faults;
    assert_eq!(faults[0].to_string(), "loss of 2% of packets on every link");
    assert_eq!(setup("demo", &sets(&added(0))).faults, faults[1..]);
    assert_refused(load("demo", &sets(&added(1))), "or 0 to add one");
    assert_refused(load("demo", &sets("faults.kind=loss")), "--set faults.0.KEY=VALUE");
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    for (keys, cause) in [
        ("probability = 0.1", "faults.0: it needs a `kind`"),
        ("kind = 'drop'", "choose from loss, corruption, chosen, link-down"),
        ("kind = 'loss'", "faults.0: it needs `probability`"),
        ("kind = 'loss', probability = 5", "for a percentage write \"5%\""),
        ("kind = 'loss', probability = '150%'", "from 0 to 1, but this is 1.5"),
        ("kind = 'loss', probability = -0.1", "from 0 to 1"),
        ("kind = 'loss', probability = nan", "from 0 to 1"),
        ("kind = 'loss', probability = '0,1'", "\"0,1\" is not a probability"),
        ("kind = 'loss', probability = 0.1, packets = 'pfc'", "choose from data, ack, nak, cnp"),
        ("kind = 'loss', probability = 0.1, packets = []", "no kind of packet"),
        ("kind = 'loss', probability = 0.1, at = '1us'", "`at` does not apply"),
        ("kind = 'loss', probability = 0.1, link = 4", "\"4\" is not a link"),
        (
            "kind = 'loss', probability = 0.1, link = '4-5'",
            "no link joins nodes 4 and 5; node 4 is joined to 0, 1, 6, 7",
        ),
        ("kind = 'loss', probability = 0.1, link = '4-8'", "line 3: faults.0: there is no node 8"),
        ("kind = 'loss', probability = 0.1, link = '4-6', parallel = 1", "no parallel link 1"),
        ("kind = 'loss', probability = 0.1, parallel = 0", "needs the link's two ends"),
        ("kind = 'corruption', probability = 0.1", "it needs `bit_error_rate`"),
        ("kind = 'chosen', flow = 1, packet = 0", "there is no flow 1"),
        ("kind = 'chosen', flow = 0, packet = 10", "numbered from 0 to 9"),
        ("kind = 'chosen', flow = 0, packet = 0, times = 0", "at least once"),
        ("kind = 'chosen', flow = 0, packet = 0, lose = 'request'", "is no READ"),
        ("kind = 'link-down', at = '1us'", "it needs `link`"),
        ("kind = 'link-down', link = '4-6', at = '2us', until = '2us'", "not after it goes down"),
        ("kind = 'link-down', link = '4-6', at = '20000s'", "within four hours"),
    ] {
        assert_refused(with(keys, &sets("")), cause);
    }
    assert_refused(with("kind = 'chosen', flow = 0, packet = 0, lose = 'ack'", &sets("verb=read")), "draws no ACK");
}

#[test]
fn a_fault_that_did_not_happen_draws_a_warning() {
    for (keys, warning) in [
        ("kind = 'chosen', flow = 0, packet = 3", ""),
        (
            "kind = 'chosen', flow = 0, packet = 3, lose = 'nak'",
            "fault 0 (loss of the NAK for packet 3 of flow 0) never",
        ),
        ("kind = 'chosen', flow = 0, packet = 3, lose = 'ack', times = 2", "happened only 1 of 2 times"),
        ("kind = 'link-down', link = '4-6', at = '1s'", "never happened: the run ended at"),
    ] {
        let (scenario, folder) = (with(keys, &sets("")).unwrap(), tempfile::tempdir().unwrap());
        let warnings = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap().warnings().concat();
        assert!(warnings.contains(warning) && warnings.is_empty() == warning.is_empty(), "{warnings}");
    }
}
