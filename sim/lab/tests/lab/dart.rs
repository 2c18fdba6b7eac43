//! Dart beside senders that are slow, short, far, dead or held up in the network.

use weir_fabric::{Fabric, Outcome};

use super::*;

/// Hosts on one switch. Each entry is a number of hosts, and the keys in which their links differ from 100 Gb/s and 1 us.
fn star(groups: &[(usize, &str)], rest: &str) -> String {
    let hosts: Vec<_> = groups.iter().flat_map(|(hosts, keys)| vec![keys; *hosts]).collect();
    let links = hosts.iter().enumerate().map(|(host, keys)| format!("{{ a = {host}, b = {} {keys} }}", hosts.len()));
    let (hosts, links) = (hosts.len(), links.collect::<Vec<_>>().join(", "));
    let keys = "kind = 'links', switches = 1, rate = '100G', delay = '1us'";
    format!("topology = {{ {keys}, hosts = {hosts}, links = [{links}] }}\n{rest}")
}

fn run(text: &str, changes: &str) -> Outcome {
    Fabric::new(scenario(text, &format!("cc=dart {changes}")).plan()).run()
}

/// Each flow's goodput in Gb/s, from `from` us to the end of the run.
fn goodputs(text: &str, changes: &str, from: u64) -> Vec<f64> {
    let (scenario, from, mut before) = (scenario(text, &format!("cc=dart {changes}")), Time::us(from), Vec::new());
    let flows = 0..scenario.plan().setup().flows.len();
    let fabric = Fabric::new(scenario.plan());
    let outcome =
        fabric.sample([from].into_iter(), |view| before.extend(flows.clone().map(|it| view.flow(it).acked))).run();
    let gbps = |flow: usize| (outcome.flows[flow].acked - before[flow]).0 as f64 * 8e3 / (outcome.end - from).0 as f64;
    flows.map(gbps).collect()
}

/// A link of 100 Gb/s carries a goodput of 92.6. The first flows, which could use more, must get about the same.
#[track_caller]
fn assert_fills(goodputs: &[f64], fast: usize) {
    let (all, mean) = (goodputs.iter().sum::<f64>(), goodputs[..fast].iter().sum::<f64>() / fast as f64);
    assert!(
        all > 85.0 && goodputs[..fast].iter().all(|it| (it / mean - 1.0).abs() < 0.1),
        "{all}: {:.1?}",
        &goodputs[..fast]
    );
}

#[test]
fn fast_senders_divide_what_slow_ones_leave() {
    let flows = "stop = '2ms'
        flows = [{ from = 1, to = 0, background = true, start = '300us' }, { from = '2-15', to = 0, background = true }]";
    for verb in ["write", "send", "read"] {
        assert_fills(&goodputs(&star(&[(4, ""), (12, ", rate = '2G'")], flows), &format!("verb={verb}"), 1000), 3);
    }
}

#[test]
fn so_do_streams_of_small_messages() {
    let flows = "flows = [{ from = '1-2', to = 0, size = 3000, count = 3000, qp = 1 }, { from = '3-14', to = 0, background = true }]";
    let goodputs = goodputs(&star(&[(3, ""), (12, ", rate = '2G'")], flows), "", 500);
    assert_fills(&goodputs.chunks(3000).map(|messages| messages.iter().sum()).collect::<Vec<_>>(), 2);
}

#[test]
fn short_messages_take_only_their_own_bytes_from_a_long_flow() {
    let flows = "flows = [{ from = 1, to = 0, background = true }]
        traffic = [{ kind = 'poisson', from = '2-9', to = 0, size = 1, load = 0.01, duration = '1ms' }]";
    for (seed, size) in [(1, 512), (2, 6000), (3, 20_000)] {
        for qps in ["", "traffic.0.qp=1"] {
            let changes = format!("seed={seed} traffic.0.size={size} {qps}");
            assert_fills(&goodputs(&star(&[(10, "")], flows), &changes, 200), 1);
        }
    }
}

#[test]
fn senders_that_are_cut_off_or_held_up_in_the_network_leave_the_rest_to_a_local_one() {
    let text = "topology = { kind = 'dumbbell', hosts_per_side = 6, rate = '100G', delay = '1us' }
        stop = '3ms'
        flows = [{ from = '1,6-10', to = 0, background = true }]";
    for changes in ["topology.uplink_rate=30G", "faults.0.kind=link-down faults.0.link=12-13 faults.0.at=200us"] {
        assert_fills(&goodputs(text, changes, 1500), 1);
    }
}

#[test]
fn near_and_far_senders_share_alike() {
    let flows = "flows = [{ from = '1-5', to = 0, background = true }]";
    for (delay, from) in [(40, 1500), (400, 8000)] {
        let text = star(&[(2, ""), (1, &format!(", delay = '{delay}us'")), (3, ", rate = '5G'")], flows);
        assert_fills(&goodputs(&text, &format!("stop={}us", 2 * from), from), 2);
    }
}

#[test]
fn far_flows_fill_a_long_link_that_is_their_bottleneck() {
    let text = "topology = { kind = 'dumbbell', hosts_per_side = 2, rate = '100G', delay = '1us' }
        flows = [{ from = 0, to = 2, background = true }, { from = 1, to = 3, background = true }]";
    for (gbps, delay) in [(10, 400), (40, 100), (100, 400)] {
        let changes = format!("topology.uplink_rate={gbps}G topology.uplink_delay={delay}us stop={}us", 50 * delay);
        let goodputs = goodputs(text, &changes, 25 * delay).into_iter().map(|it| it * 100.0 / f64::from(gbps));
        assert_fills(&goodputs.collect::<Vec<_>>(), 2);
    }
}

/// The parts of a link in the network that two flows get, of which the first comes from afar.
fn parts_of_link([far, near]: [&str; 2], delay: u64, [rate, link]: [u32; 2], mtu: u32) -> Vec<f64> {
    let text = format!(
        "topology = {{ kind = 'links', hosts = 4, switches = 2, rate = '{rate}G', delay = '1us', links = [
            {{ a = 0, b = 4, delay = '{delay}us' }}, {{ a = 1, b = 4 }}, {{ a = 2, b = 5 }}, {{ a = 3, b = 5 }},
            {{ a = 4, b = 5, rate = '{link}G' }}] }}
        flows = [{{ from = 0, to = 2, verb = '{far}', background = true }}, {{ from = 1, to = 3, verb = '{near}', background = true }}]"
    );
    let half = 100 * delay.max(100);
    let goodputs = goodputs(&text, &format!("transport.mtu={mtu} stop={}us", 2 * half), half);
    goodputs.iter().map(|it| it / f64::from(link)).collect()
}

#[test]
fn a_near_flow_gets_its_part_of_a_link_in_the_network_beside_a_far_one() {
    let alike = [(10, [100; 2], 1024), (40, [400; 2], 4096), (100, [25; 2], 1024), (400, [100; 2], 4096)];
    for (delay, rates, mtu) in alike.into_iter().chain([(100, [10; 2], 1024), (200, [100, 10], 1024)]) {
        let parts = parts_of_link(["write"; 2], delay, rates, mtu);
        assert!(parts[0] + parts[1] > 0.9 && parts.iter().all(|it| *it > 0.28), "{delay} us: {parts:.2?}");
    }
}

#[test]
fn a_read_leaves_room_for_the_flows_beside_it() {
    for (near, delay, link, least) in
        [("write", 1, 100, 0.35), ("write", 10, 40, 0.2), ("read", 50, 100, 0.3), ("read", 200, 40, 0.2)]
    {
        let parts = parts_of_link(["read", near], delay, [100, link], 1024);
        assert!(parts[0] + parts[1] > 0.85 && parts.iter().all(|it| *it > least), "{near}, {delay} us: {parts:.2?}");
    }
}

#[test]
fn a_read_without_marks_yields_neither_to_a_busy_sender_nor_to_loss() {
    let lossy = "flows = [{ from = 0, to = 1, verb = 'read', background = true }]
        faults = [{ kind = 'loss', probability = '0.3%' }]";
    let changes = "stop=4ms switch.pfc=false recovery.kind=selective-repeat";
    assert_fills(&goodputs(&star(&[(2, ", delay = '5us'")], lossy), changes, 1000), 1);
    let flows =
        "flows = [{ from = 0, to = 1, verb = 'read', background = true }, { from = 0, to = 2, background = true }]";
    assert_fills(&goodputs(&star(&[(3, "")], flows), "stop=2ms", 1000), 2);
    assert!(goodputs(&star(&[(3, "")], flows), "stop=2ms transport.mtu=4096", 1000)[0] > 40.0);
}

#[test]
fn no_flow_of_many_to_one_host_is_left_behind_under_a_ceiling() {
    let text = "topology = { kind = 'torus', dimensions = [6, 6], hosts_per_switch = 1, rate = '100G', delay = '1us' }
        traffic = [{ kind = 'all-to-all', size = '128KB' }]";
    let [dart, dcqcn] = ["", "cc=dcqcn"].map(|changes| run(text, &format!("seed=3 {changes}")).end);
    assert!(dart < dcqcn, "{dart} and {dcqcn}");
}

#[test]
fn an_incast_of_reads_queues_no_more_than_one_of_writes() {
    let text = star(&[(17, "")], "flows = [{ from = '1-16', to = 0, size = '500KB' }]");
    let [reads, writes] = ["read", "write"].map(|verb| run(&text, &format!("verb={verb}")).peak.unwrap().bytes);
    assert!(reads <= writes, "{reads} and {writes}");
}

#[test]
fn a_path_may_be_longer_than_a_cores_register_holds() {
    let text = star(&[(1, ""), (1, ", delay = '2ms'")], "flows = [{ from = 1, to = 0, background = true }]");
    assert_fills(&goodputs(&text, "stop=14ms switch.buffer=64MiB", 5000), 1);
}

#[test]
fn a_far_flow_changes_nothing_for_flows_that_share_no_link_with_it() {
    let flows = "traffic = [{ kind = 'poisson', hosts = '0-5', sizes = 'hadoop', load = 0.5, duration = '500us' }]";
    let local = |delay: &str, far_flow: &str| {
        let outcome = run(&star(&[(7, ""), (1, delay)], &format!("{flows}\n{far_flow}")), "");
        outcome.flows.iter().filter_map(|flow| flow.finish).collect::<Vec<_>>()
    };
    let (plain, far) = (local("", ""), ", delay = '400us'");
    assert!(plain == local(far, "") && plain == local(far, "flows = [{ from = 7, to = 6, background = true }]"));
}

#[test]
fn a_long_flow_has_its_link_again_soon_after_a_burst_in_the_network() {
    let text = "topology = { kind = 'dumbbell', hosts_per_side = 12, rate = '100G', delay = '1us' }
        stop = '4ms'
        flows = [{ from = 0, to = 12, background = true }]
        traffic = [{ kind = 'permutation', from = '1-11', to = '13-23', size = '2MB', start = '50us', background = true }]";
    assert_fills(&goodputs(text, "", 2800), 1);
}

#[test]
fn all_to_all_draws_few_counts_at_any_size() {
    let text =
        "topology = { kind = 'leaf-spine', leaves = 2, hosts_per_leaf = 6, spines = 2, rate = '100G', delay = '1us' }
        traffic = [{ kind = 'all-to-all', size = 1 }]";
    for (size, mtu) in [100, 3000, 20_000, 66_000, 140_000, 500_000].into_iter().flat_map(|it| [(it, 1024), (it, 4096)])
    {
        let counters = run(text, &format!("traffic.0.size={size} transport.mtu={mtu}")).counters;
        assert!(32 * counters.counts_sent <= 3 * counters.data_packets, "{size} and {mtu}: {counters:?}");
        let counters = run(text, &format!("traffic.0.size={size} transport.mtu={mtu} verb=read")).counters;
        assert!(100 * counters.counts_sent <= 15 * counters.data_packets, "{size} and {mtu}: {counters:?}");
    }
}
