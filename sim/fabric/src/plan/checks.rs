//! What a setup must satisfy.

use weir_input::ensure;
use weir_model::frame::{CONTROL_PRIORITY, PRIORITIES, len};
use weir_model::nic::MAX_QPS;
use weir_model::registers::Group;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{NodeId, Tables, Topology};

use super::Error;
use crate::algorithm::MAX_HEADER;
use crate::{Control, Flow, Framing, Setup, Verb};

/// The greatest value of the register `grant_cap`, or what the model's NIC can count, whose links may be far faster.
pub(super) fn most_grant_cap(setup: &Setup) -> u32 {
    if setup.external.is_empty() { 1 << 22 } else { 1023 }
}

pub(super) fn settings(setup: &Setup) -> Result<(), Error> {
    setup.pacer.writes()?;
    let most = most_grant_cap(setup);
    ensure(setup.grant_cap.is_none_or(|cap| (1..=most).contains(&cap)), || {
        format!("grant_cap must be from 1 to {most}")
    })
    .map_err(Error::Setting)?;
    setup.notification.writes()?;
    setup.lossy.writes()?;
    let Setup { mtu, timeout, fetch_latency, notification, .. } = setup;
    let (second, minute) = (Time::us(1_000_000), Time::us(60_000_000));
    let control = u32::from(CONTROL_PRIORITY);
    let rules: [(bool, &str); _] = [
        ((1..=len::MAX_PAYLOAD as u32).contains(mtu), "the MTU must be from 1 to 4096 bytes of payload"),
        (
            timeout.is_none_or(|timeout| (Time::us(1)..=minute).contains(&timeout)),
            "the timeout must be from 1 us to 60 s",
        ),
        (!fetch_latency.is_empty() && *fetch_latency.end() <= second, "the fetch latency must ascend, to at most 1 s"),
        (setup.selective_cap != Some(Bytes(0)), "selective repeat's cap must not be 0"),
        (setup.ack_every > 0, "ack_every must be at least 1"),
        (
            setup.ack_every == 1 || setup.ack_delay < timeout.unwrap_or(minute),
            "ack_delay must be less than the timeout",
        ),
        (
            setup.stop < Setup::END_OF_TIME
                || setup.flows.is_empty()
                || setup.flows.iter().any(|flow| !flow.background),
            "all flows are background flows, so the run needs a stop time",
        ),
        (setup.stop <= Setup::END_OF_TIME, "the stop time must be within four hours"),
        (setup.flows.len() < 1 << 28, "there must be fewer than 2^28 flows"),
        (setup.tables.as_ref().is_none_or(|tables| tables.fit(&setup.topology)), "the tables are another topology's"),
        (setup.switch.shift < 16, "the threshold's shift must be under 16"),
        (setup.switch.shift_rate != Some(Rate(0)), "the threshold's rate must not be 0"),
        (setup.switch.buffer <= Bytes(1 << 40), "a switch's buffer must be at most 1 TiB"),
        (
            notification.cnp_802p_prio == control
                && notification.cnp_dscp == control << 3
                && notification.cnp_tagged == 0,
            "CNPs must be untagged and have DSCP 48, on priority 6",
        ),
        (setup.external.is_empty() || setup.framing == Framing::Roce, "hardware nodes need RoCE framing, not ns-3's"),
    ];
    rules.into_iter().try_for_each(|(holds, rule)| ensure(holds, || rule.into())).map_err(Error::Setting)?;
    setup.algorithms.iter().try_for_each(|algorithm| {
        let fits = ensure(algorithm.header(setup.framing) <= MAX_HEADER, || {
            format!("its header must be at most {MAX_HEADER} bytes")
        });
        fits.and_then(|()| algorithm.check()).map_err(|why| Error::Setting(format!("{}: {why}", algorithm.name)))
    })
}

pub(super) fn flow(setup: &Setup, tables: &Tables, index: usize) -> Result<(), String> {
    let (topology, flow) = (&setup.topology, &setup.flows[index]);
    let Flow { from, to, priority, .. } = *flow;
    [from, to].into_iter().try_for_each(|host| setup.check_host(host))?;
    ensure(from != to, || format!("host {from} sends to itself"))?;
    ensure(tables.path(topology, from, to).is_some(), || format!("no path leads from host {from} to host {to}"))?;
    ensure(usize::from(priority) < PRIORITIES, || format!("its priority is {priority}, but must be from 0 to 7"))?;
    ensure(flow.size <= Flow::MAX_SIZE, || "its size must be at most 2^50 bytes".into())?;
    ensure(flow.start <= Setup::END_OF_TIME, || "it must start within four hours".into())?;
    ensure(flow.window.0 <= u64::from(u32::MAX), || "its window must be under 4 GiB".into())?;
    order(setup, index)?;
    if !setup.external.is_empty() {
        beside_hardware(setup, flow)?;
    }
    if let Control::Algorithm(_) = flow.control {
        let algorithm = setup.algorithm(flow.control).ok_or("its algorithm was added to another setup")?;
        ensure(
            flow.verb != Verb::Read
                || !(algorithm.traits.hears_acks || algorithm.traits.law_hears(weir_law::Kind::Ack)),
            || format!("{} steers by ACKs, and a READ's data draws none; use WRITE or SEND", algorithm.name),
        )?;
    }
    let Control::Fixed(rate) = flow.control else { return Ok(()) };
    let line = topology.ports(from).iter().map(|port| port.link.rate).min().unwrap_or_default();
    ensure(rate.0 > 0 && rate.0 % Rate::mbps(1).0 == 0 && rate <= line, || {
        format!("its rate is {rate}, but must be a whole number of Mb/s, up to its link's {line}")
    })
}

/// A flow waits only for an earlier one that its host learns of, so no flows wait for each other.
fn order(setup: &Setup, index: usize) -> Result<(), String> {
    let flow = &setup.flows[index];
    ensure(!flow.background || flow.qp.is_none(), || "a background flow must have a QP of its own".into())?;
    let Some(after) = flow.after else { return Ok(()) };
    let earlier = setup.flows[..index].get(after as usize).filter(|earlier| earlier.start <= flow.start);
    let earlier =
        earlier.ok_or_else(|| format!("it waits for flow {after}, which must be listed earlier and start no later"))?;
    ensure(!earlier.background, || format!("it waits for flow {after}, which is a background flow"))?;
    let [host, _] = flow.hosts();
    ensure(host == earlier.hosts()[0] || host == earlier.to, || {
        format!("it waits for flow {after}, which its host, {host}, neither posts nor receives")
    })
}

fn beside_hardware(setup: &Setup, flow: &Flow) -> Result<(), String> {
    ensure(flow.priority != CONTROL_PRIORITY, || {
        format!("its priority is {CONTROL_PRIORITY}, which hardware keeps for ACKs and CNPs")
    })?;
    ensure(setup.algorithm(flow.control).is_none_or(|algorithm| algorithm.traits.core.is_some()), || {
        format!("{} exists only in the model, so no node can be hardware", setup.control_name(flow.control))
    })?;
    ensure(!flow.window_follows_rate || flow.window == Bytes(0) || !setup.external.contains(&flow.from), || {
        "its window follows its rate, which a hardware NIC's cannot".into()
    })
}

pub(super) fn external(topology: &Topology, node: NodeId, qps: usize) -> Result<(), String> {
    topology.check(node).map_err(|error| error.to_string())?;
    let ports = topology.ports(node).len();
    ensure(topology.is_switch(node) || ports == 1, || {
        format!("a hardware NIC has one port, but this host has {ports}")
    })?;
    let lids = topology.lids(node).len();
    ensure(topology.is_switch(node) || lids == 1, || {
        format!("a hardware NIC has one address, but this host has {lids} LIDs")
    })?;
    ensure(qps <= MAX_QPS, || format!("a hardware NIC holds at most {MAX_QPS} QPs, but this host has {qps}"))
}
