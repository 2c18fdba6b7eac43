//! A default follows what it governs: a sender's its own link and path, and a port's its own rate.

use weir_fabric::{Fabric, Kind, Outcome};
use weir_model::frame::Frame;
use weir_model::switch::Ecn;

use super::*;

fn star(hosts: u32, rate: &str, rest: &str) -> String {
    format!("topology = {{ kind = 'star', hosts = {hosts}, rate = '{rate}', delay = '1us' }}\n{rest}")
}

/// Hosts on one switch, each with its own rate and delay.
fn uneven(links: &[(&str, &str)], rest: &str) -> String {
    let hosts = links.len();
    let cable = |(host, (rate, delay))| format!("{{ a = {host}, b = {hosts}, rate = '{rate}', delay = '{delay}' }}");
    let links = links.iter().copied().enumerate().map(cable).collect::<Vec<_>>().join(", ");
    format!(
        "topology = {{ kind = 'links', hosts = {hosts}, switches = 1, rate = '1G', delay = '1us', links = [{links}] }}\n{rest}"
    )
}

fn outcome(text: &str, changes: &str) -> Outcome {
    Fabric::new(scenario(text, changes).plan()).run()
}

fn finishes(outcome: &Outcome) -> Vec<Time> {
    outcome.flows.iter().map(|flow| flow.finish.unwrap()).collect()
}

#[test]
fn a_short_flow_alone_has_a_slowdown_of_one_at_any_mtu() {
    let text = "topology = { kind = 'fat-tree', k = 4, rate = '25G', delay = '500ns' }
        flows = [{ from = 0, to = 15, size = 64 }]";
    for mtu in [1024, 4096] {
        let scenario = scenario(text, &format!("transport.mtu={mtu}"));
        // Six links, each with 162 bytes one way and 86 back.
        assert_eq!(scenario.plan().standalone_ns(0), 6476);
        assert_eq!(summary(&scenario).slowdown.unwrap().mean, 1.0);
    }
}

#[test]
fn an_overridden_algorithm_leaves_no_trace() {
    let text = star(5, "400G", "flows = [{ from = '1-4', to = 0, size = '6MB' }]");
    for name in ["dcqcn", "encc", "dart"] {
        let mut overrides = sets("");
        overrides.cc = Some(name.parse().unwrap());
        let resolved = |first: &str| {
            let text = format!("version = 1\ncc = '{first}'\n{text}");
            Scenario::parse("star.toml".as_ref(), &text, &overrides).unwrap().resolved().to_owned()
        };
        assert_eq!(resolved("hpcc"), resolved(name));
        assert!(resolved(name).contains("rpg_ai_rate = 80\nrpg_byte_reset"), "{}", resolved(name));
    }
}

#[test]
fn each_sender_steps_by_its_own_link() {
    let text = uneven(&[("25G", "1us"), ("400G", "1us")], "flows = [{ from = 0, to = 1, size = 1 }]");
    let steps = |changes, gbps| {
        let registers = dcqcn(scenario(&text, changes).plan().setup()).registers(Rate::gbps(gbps));
        (registers.rpg_ai_rate, registers.rpg_hai_rate)
    };
    assert_eq!([steps("", 25), steps("", 400)], [(5, 50), (80, 800)]);
    assert_eq!([steps("dcqcn.variant=paper", 40), steps("dcqcn.variant=paper", 400)], [(40, 400), (400, 4000)]);
    assert_eq!([steps("dcqcn.rpg_ai_rate=7", 25), steps("dcqcn.rpg_ai_rate=7", 400)], [(7, 50), (7, 800)]);
}

#[test]
fn an_idle_host_changes_nothing() {
    let (fast, flows) =
        (("400G", "1us"), "flows = [{ from = 1, to = 3, size = '8MB' }, { from = 2, to = 3, size = '4MB' }]");
    // The round trip of HPCC, ENCC and Dart is the fabric's longest.
    for changes in [
        "cc=dcqcn",
        "cc=none",
        "cc=timely",
        "cc=dcqcn switch.pfc=false",
        "cc=none switch.pfc=false recovery.kind=selective-repeat",
    ] {
        let run = |links: &[_]| {
            // A switch's number seeds its marks, so all have as many hosts.
            finishes(&outcome(&uneven(links, flows), &format!("switch.buffer=6MiB {changes}")))
        };
        let plain = run(&[fast; 5]);
        for idle in [("25G", "1us"), ("800G", "200us"), ("1G", "1ns")] {
            assert_eq!(run(&[idle, fast, fast, fast, fast]), plain, "{changes} {idle:?}");
            assert_eq!(run(&[fast, fast, fast, fast, idle]), plain, "{changes} {idle:?}");
        }
    }
}

#[test]
fn each_port_marks_after_the_same_wait() {
    let scenario = scenario(
        &uneven(&[("10G", "1us"), ("100G", "1us"), ("800G", "1us")], "flows = [{ from = 0, to = 1, size = 1 }]"),
        "",
    );
    let curves = scenario.plan().switch(NodeId(3)).unwrap().ports.iter().map(|port| port.ecn);
    let expected = [40_000, 400_000, 3_200_000].map(|kmin| Ecn::new(Bytes(kmin), Bytes(4 * kmin), 0.2).unwrap());
    assert_eq!(curves.collect::<Vec<_>>(), expected);
}

#[test]
fn a_small_buffer_that_drops_marks_first_unless_thresholds_are_given() {
    let text = star(2, "100G", "switch = { buffer = '1MiB', pfc = false }\nflows = [{ from = 0, to = 1, size = 1 }]");
    for (changes, expected) in [
        ("", (87, 348)),
        ("switch.pmax=0.5", (87, 348)),
        ("switch.pfc=[5]", (87, 348)),
        ("switch.threshold_shift=0", (87, 348)),
        ("switch.threshold_shift=5", (21, 84)),
        ("switch.buffer=32MiB", (400, 1600)),
        ("switch.pfc=true", (400, 1600)),
        ("recovery.kind=selective-repeat", (400, 1600)),
        ("switch.pfc=[3]", (400, 1600)),
        ("switch.kmin=400KB", (400, 1600)),
    ] {
        let ecn = scenario(&text, changes).plan().switch(NodeId(2)).unwrap().ports[0].ecn;
        assert_eq!((ecn.kmin.0 / 1000, ecn.kmax.0 / 1000), expected, "{changes}");
    }
}

#[test]
fn selective_repeats_cap_fills_the_path_of_a_reroute() {
    let text = "recovery = { kind = 'selective-repeat' }\ntransport = { timeout = '100us' }
        topology = { kind = 'torus', dimensions = [7], hosts_per_switch = 1, rate = '100G', delay = '1us' }
        flows = [{ from = 1, to = 0, size = '10MB' }]
        faults = [{ kind = 'link-down', link = '7-8', at = '100us', reroute_after = '20us' }]";
    // The flow takes 865 us at the line rate, and waits for one timeout.
    assert!(finishes(&outcome(text, ""))[0] < Time::us(1020));
}

#[test]
fn headroom_lasts_as_long_as_the_standard_lets_a_peer_send() {
    let headroom = |changes| {
        let scenario = scenario(&star(2, "100G", "flows = [{ from = 0, to = 1, size = 1 }]"), changes);
        (scenario.plan().switch(NodeId(2)).unwrap().ports[0].allowance.headroom.0, scenario.warnings().concat())
    };
    let ((standard, warnings), (least, _)) = (headroom("cc=none"), headroom("cc=none switch.headroom=least"));
    // 394 quanta in place of half a microsecond.
    assert_eq!((standard - least, warnings), (394 * 64 - 6250, String::new()));
    let (cut, warnings) = headroom("cc=none switch.buffer=150KiB");
    assert!((least..standard).contains(&cut) && warnings.contains("of headroom for peers"), "{cut}: {warnings}");
}

#[test]
fn a_deep_queue_causes_no_timeout() {
    let text = star(65, "10G", "flows = [{ from = '1-64', to = 0, size = '2MB' }]");
    let (by_default, summary) = (outcome(&text, ""), summary(&scenario(&text, "")));
    assert_eq!((summary.timeouts, summary.retransmissions, summary.drops), (0, 0, 0));
    assert!(summary.pause_frames > 0 && summary.peak_queue_bytes <= summary.peak_queue.unwrap().all_inputs_limit_bytes);
    // The default stands for a plain timer of the length that the run reports, and 10 ms would not do.
    let plain = outcome(&text, &format!("transport.timeout={}ps", by_default.needed_timeout.unwrap().0));
    assert_eq!((finishes(&plain), plain.counters.timeouts), (finishes(&by_default), 0));
    assert!(outcome(&text, "transport.timeout=10ms").counters.timeouts > 0);
}

#[test]
fn a_loss_that_is_made_good_brings_no_later_timeout() {
    let flows = "cc = 'none'\nfaults = [{ kind = 'chosen', flow = 2, packet = 1 }]
        flows = [{ from = '0-1', to = 2, size = '3MB' }, { from = 1, to = 2, size = '4KB', qp = 1 },
            { from = 1, to = 2, size = '4KB', start = '200ms', qp = 1 }]";
    let text = star(3, "100Mbps", flows);
    let run = summary(&scenario(&text, ""));
    assert_eq!((run.drops, run.completed, run.timeouts), (1, 4, 0));
    let plain = outcome(&text, "transport.timeout=10ms").counters;
    assert!(plain.timeouts > 0 && plain.needless_timeouts == plain.timeouts, "{plain:?}");
}

#[test]
fn a_slow_fetch_leaves_no_link_idle() {
    let text = star(2, "800G", "cc = 'none'\nflows = [{ from = 0, to = 1, size = '4MB' }]");
    let slowdown = summary(&scenario(&text, "transport.fetch_latency=10us")).slowdown.unwrap().mean;
    assert!((slowdown - 1.0).abs() < 0.01, "{slowdown}");
}

#[test]
fn replies_count_messages_in_order() {
    let flows =
        "flows = [{ from = 1, to = 0, verb = 'read', size = 3000, qp = 1 }, { from = 0, to = 1, size = 1, qp = 1 },
        { from = 1, to = 0, verb = 'read', size = 1, qp = 1 }]";
    let (scenario, mut counts) = (scenario(&star(2, "100G", flows), "transport.fetch_latency=1us"), Vec::new());
    let fabric = Fabric::new(scenario.plan()).observe(|_, packet| {
        if let Frame::Roce(roce) = scenario.plan().frame(packet)
            && roce.bth.opcode.has_aeth()
        {
            counts.push(roce.aeth.messages);
        }
    });
    fabric.run();
    assert_eq!(counts, [1, 1, 2, 3]);
}

#[test]
fn a_long_link_needs_no_key() {
    let text = uneven(&[("10G", "25ms"); 2], "switch.buffer = '1GiB'\nflows = [{ from = 0, to = 1, size = '1MB' }]");
    let whole = summary(&scenario(&text, ""));
    assert_eq!((whole.completed, whole.timeouts, whole.slowdown.unwrap().mean), (1, 0, 1.0));
    let lossy = summary(&scenario(&text, "faults.0.kind=chosen faults.0.flow=0 faults.0.packet=976"));
    assert_eq!((lossy.completed, lossy.timeouts), (1, 1));
}

#[test]
fn an_ack_waits_for_the_responses_before_it() {
    let flows = "flows = [{ from = 1, to = 0, verb = 'read', size = '32KB', qp = 1 }, { from = 0, to = 1, size = 100, qp = 1 }]";
    for changes in ["", "transport.fetch_latency=1us", "cc=encc", "cc=dart"] {
        let (scenario, mut replies) = (scenario(&star(2, "100G", flows), changes), Vec::new());
        let fabric = Fabric::new(scenario.plan()).observe(|_, packet| {
            if packet.kind() == Kind::Ack || packet.kind() == Kind::Data && packet.frame_len() > 256 {
                replies.push(packet.psn().value());
            }
        });
        assert_eq!(fabric.run().counters.timeouts, 0);
        assert_eq!(replies, (0..=32).collect::<Vec<_>>(), "{changes}");
    }
}

#[test]
fn pfc_guards_only_the_listed_priorities() {
    let flows = "cc = 'none'\nswitch.buffer = '1MiB'
        flows = [{ from = '1-2', to = 0, size = '1MB', priority = 5 }, { from = '3-4', to = 0, size = '1MB', priority = 0 }]";
    let resent = |list: &str| {
        let outcome = outcome(&star(5, "100G", flows), &format!("switch.pfc={list}"));
        [0, 2].map(|first| outcome.flows[first..first + 2].iter().any(|flow| flow.retransmissions > 0))
    };
    assert_eq!(
        ["[5]", "[0]", "0,5", "true", "[]"].map(resent),
        [[false, true], [true, false], [false; 2], [false; 2], [true; 2]]
    );
    let refused = Scenario::parse(
        "star.toml".as_ref(),
        &format!("version = 1\n{}", star(5, "100G", flows)),
        &sets("switch.pfc=[8]"),
    );
    assert_refused(refused.map_err(|error| error.to_string()), "a list of priorities from 0 to 7");
}

#[test]
fn swift_keeps_a_link_busy_through_losses_and_timeouts() {
    let text = star(5, "100G", "cc = 'swift'\nflows = [{ from = '1-4', to = 0, size = '100KB', count = 16 }]");
    for (changes, bytes) in [("", 6_400_000), ("flows.0.size=1MB", 64_000_000)] {
        let outcome = outcome(&text, &format!("switch.pfc=false switch.buffer=1MiB topology.delay=2us {changes}"));
        // A byte takes 80 ps.
        let last = finishes(&outcome).into_iter().max().unwrap();
        assert!(last.0 < 2 * 80 * bytes && outcome.flows.iter().any(|flow| flow.timeouts >= 3), "{last}");
    }
}

#[test]
fn timely_keeps_a_link_busy_without_pfc() {
    let text = star(5, "100G", "cc = 'timely'\nflows = [{ from = '1-4', to = 0, size = '1MB', count = 16 }]");
    let outcome = outcome(&text, "switch.pfc=false switch.buffer=1MiB topology.delay=2us");
    let last = finishes(&outcome).into_iter().max().unwrap();
    assert!(last.0 < 2 * 80 * 64_000_000, "{last}");
}

#[test]
fn a_laws_rules_hold_for_each_path_with_the_defaults_filled_in() {
    let text = format!("version = 1\n{}", star(2, "100G", "flows = [{ from = 0, to = 1, size = 1 }]"));
    let parse = |changes| Scenario::parse("star.toml".as_ref(), &text, &sets(changes)).map_err(|it| it.to_string());
    assert!(parse("cc=timely timely.t_high=20us").is_ok() && parse("cc=swift topology.delay=300us").is_ok());
    assert_refused(parse("cc=timely timely.t_low=30us timely.t_high=20us"), "t_low must be at most t_high");
    assert_refused(parse("cc=swift topology.delay=1ms"), "less than 16 MiB, for a QP of 100 Gb/s");
}

#[test]
fn swifts_marks_draw_cnps_as_in_the_core_only_beside_an_algorithm_that_hears_them() {
    let flows = "flows = [{ from = 1, to = 0, size = '1MB', cc = 'swift' }, { from = 2, to = 0, size = '1MB' }]";
    let cnps =
        |other| outcome(&star(3, "100G", flows), &format!("cc={other} switch.kmin=0 switch.kmax=0")).flows[0].cnps;
    assert!(cnps("dcqcn") > 0 && cnps("timely") == 0);
}
