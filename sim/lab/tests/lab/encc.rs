//! ENCC beside bursts, and the windows of QPs that are rerouted.

use super::*;

fn gbps(text: &str, changes: &str) -> f64 {
    summary(&scenario(text, changes)).measured.goodput_bps.unwrap() as f64 / 1e9
}

#[test]
fn a_bulk_flow_fills_the_link_between_small_incasts() {
    let text = "cc = 'encc'\nstop = '2ms'\nmeasure = { from = '500us' }
        topology = { kind = 'star', hosts = 14, rate = '100G', delay = '1us' }
        flows = [{ from = 1, to = 0, background = true }]
        traffic = [{ kind = 'incast', from = '2-13', to = 0, size = '12KB', rounds = 33, period = '60us' }]";
    for changes in ["", "traffic.0.qp=1", "traffic.0.size=30KB"] {
        assert!(gbps(text, changes) > 79.0, "{changes}: {}", gbps(text, changes));
    }
}

#[test]
fn a_flow_that_is_rerouted_the_long_way_round_fills_that_path() {
    let text = "stop = '2ms'\nmeasure = { from = '1ms' }\ntransport = { timeout = '100us' }
        topology = { kind = 'torus', dimensions = [7], hosts_per_switch = 1, rate = '100G', delay = '1us' }
        flows = [{ from = 1, to = 0, background = true }]
        faults = [{ kind = 'link-down', link = '7-8', at = '100us', reroute_after = '20us' }]";
    for changes in ["cc=encc", "cc=dart", "cc=hpcc"] {
        assert!(gbps(text, changes) > 83.0, "{changes}: {}", gbps(text, changes));
    }
}

#[test]
fn notices_are_at_most_15_percent_of_the_packets_on_paths_of_any_length() {
    let text = "cc = 'encc'\ntraffic = [{ kind = 'all-to-all', size = '128KB' }]
        topology = { kind = 'torus', hosts_per_switch = 1, rate = '100G', delay = '1us' }";
    for switches in [8, 16, 28] {
        let scenario = scenario(text, &format!("topology.dimensions=[{switches}]"));
        let counters = weir_fabric::Fabric::new(scenario.plan()).run().counters;
        let part = counters.notices_sent as f64 / counters.data_packets as f64;
        assert!((0.05..=0.15).contains(&part), "a ring of {switches}: {part}");
    }
}
