//! A run says what kept its flows from the links that stood idle.

use super::*;

const STAR: &str = "topology = { kind = 'star', hosts = 10, rate = '100G', delay = '1us' }\n";

/// The printed summary and the report, on one line each.
fn texts(text: &str) -> [String; 2] {
    let (scenario, folder) = (scenario(text, ""), tempfile::tempdir().unwrap());
    let printed = weir_lab::run(&scenario, &Options::new(folder.path())).unwrap().to_string();
    let report = fs::read_to_string(folder.path().join("report.html")).unwrap();
    [printed, report].map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[track_caller]
fn assert_names(text: &str, cause: &str) {
    let causes =
        ["the recovery of dcqcn", "a full window", "pauses, above all", "waited for timeouts", "hashed to one link"];
    for text in texts(text) {
        let named: Vec<_> = causes.into_iter().filter(|cause| text.contains(cause)).collect();
        assert_eq!(named.concat(), cause, "{}", &text[..text.len().min(6000)]);
    }
}

#[test]
fn nothing_holds_back_flows_that_fill_their_link() {
    assert_names(&format!("{STAR}cc = 'none'\nflows = [{{ from = '1-2', to = 0, size = '2MB' }}]"), "");
}

#[test]
fn a_slow_recovery_is_named() {
    let flows = "flows = [{ from = 1, to = 0, size = '20MB' }, { from = '2-9', to = 0, size = '1MB' }]";
    assert_names(&format!("{STAR}{flows}"), "the recovery of dcqcn");
}

#[test]
fn a_window_is_named_and_its_link_is_no_bottleneck() {
    let text = format!("{STAR}flows = [{{ from = 1, to = 0, size = '2MB', window = '7KB' }}]");
    assert_names(&text, "a full window");
    let [_, report] = texts(&text);
    assert!(report.contains("There is no bottleneck") && !report.contains(">Bottleneck<"));
}

#[test]
fn a_window_that_grants_fill_is_named() {
    let rest = "cc = 'hpcc'\ntransport.fetch_latency = '10us'\nflows = [{ from = 1, to = 0, size = '2MB' }]";
    assert_names(&format!("{STAR}{rest}"), "a full window");
}

#[test]
fn pauses_are_named() {
    // The flow to host 5 shares only the trunk with the incast on host 4.
    let text = "cc = 'none'\nswitch.buffer = '2MiB'
        topology = { kind = 'dumbbell', hosts_per_side = 4, rate = '100G', uplink_rate = '400G', delay = '1us' }
        flows = [{ from = [0, 1, 2, 6, 7], to = 4, size = '5MB' }, { from = 3, to = 5, size = '5MB' }]";
    assert_names(text, "pauses, above all");
}

#[test]
fn a_timeout_is_named_with_the_key_that_shortens_it() {
    let text = format!(
        "{STAR}flows = [{{ from = 0, to = 1, size = 1000 }}]\nfaults = [{{ kind = 'chosen', flow = 0, packet = 0 }}]"
    );
    assert_names(&text, "waited for timeouts");
    for text in texts(&text) {
        assert!(text.contains("1 timeout came after a wait of 10 ms") && text.contains("shorter transport.timeout"));
    }
}

#[test]
fn flows_that_hash_to_one_link_are_named() {
    let text = |seed| {
        format!(
            "seed = {seed}\ncc = 'none'\nflows = [{{ from = 0, to = 2, size = '2MB' }}, {{ from = 1, to = 3, size = '2MB' }}]
            topology = {{ kind = 'leaf-spine', leaves = 2, hosts_per_leaf = 2, spines = 2, rate = '100G', delay = '1us' }}"
        )
    };
    let collides = |text: &String| summary(&scenario(text, "")).slowdown.unwrap().mean > 1.5;
    let (together, apart): (Vec<_>, Vec<_>) = (1..=8).map(text).partition(collides);
    assert_names(&together[0], "hashed to one link");
    assert_names(&apart[0], "");
}

#[test]
fn an_endless_flow_has_no_size() {
    let [printed, report] =
        texts(&format!("stop = '100us'\n{STAR}flows = [{{ from = 1, to = 0, background = true }}]"));
    assert!(printed.contains("dcqcn endless") && !report.contains("1073741824"), "{printed}");
}
