//! A checked setup, and all that follows from it before the run: tables, QPs and each switch's settings.

use std::collections::HashMap;

use rand::{RngCore, SeedableRng};
use weir_model::frame::{CONTROL_PRIORITY, Lid, Opcode, PRIORITIES};
use weir_model::nic::{Algorithm, MAX_QPS};
use weir_model::registers::{Group, TooWide};
use weir_model::switch::{Allowance, Ecn, Pool, Random};
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::{Link, NodeId, Spread, Table, Tables, Topology};

use crate::{Control, Flow, Framing, Headroom, Kind, Marking, Packet, Setup};

/// The QP number on the wire of every host's QP 0.
pub const QPN_BASE: u32 = 0x100;

/// Why a setup cannot run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or at odds with another.
    #[error("{0}")]
    Setting(String),
    /// A flow, counted from 0, cannot be carried.
    #[error("flow {0}: {1}")]
    Flow(usize, String),
    /// A node cannot be built.
    #[error("node {0}: {1}")]
    Node(NodeId, String),
    /// A parameter does not fit its register.
    #[error(transparent)]
    Register(#[from] TooWide),
}

/// One end of a flow's connection. The receiving end has the same settings, and never gets a doorbell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Qp {
    /// The index of its flow.
    pub flow: usize,
    /// Whether this end sends the data.
    pub sends: bool,
    /// The other end's host, from which its MAC and IP addresses follow.
    pub peer: Lid,
    /// The other end's QP number on the wire.
    pub peer_qpn: u32,
    /// The priority of its data.
    pub priority: u8,
    /// The largest allowance.
    pub mtu: u32,
    /// Its window in bytes; 0 for none.
    pub window: u32,
    /// What sets its rate.
    pub algorithm: Algorithm,
    /// The fixed rate in Mb/s; 0 stands for the line rate.
    pub mbps: u32,
}

/// The settings of one port of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchPort {
    /// Its cable.
    pub link: Link,
    /// What it may hold of the frames that arrive on it.
    pub allowance: Allowance,
    /// How it marks the frames that leave by it.
    pub ecn: Ecn,
    /// The random source for that.
    pub random: Random,
}

/// The settings of one switch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SwitchPlan {
    /// Its ports.
    pub ports: Vec<SwitchPort>,
    /// Its shared pool, empty.
    pub pool: Pool,
    /// The seed of its ECMP hash.
    pub hash_seed: u32,
}

impl SwitchPort {
    /// The bytes that the port holds when it is paused, or drops, if `busy` ports of its kind fill `pool` together.
    pub fn limit(&self, pool: &Pool, busy: u64) -> Bytes {
        self.allowance.reserve + Bytes(pool.size.0 / ((1 << self.allowance.shift) + busy))
    }
}

/// A flow's two ends. Each pair is the sender's and then the receiver's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Connection {
    pub lids: [Lid; 2],
    pub qps: [u32; 2],
    pub udp_ports: [u16; 2],
    ns3_ports: [u16; 2],
    pub priority: u8,
}

/// A setup that can run.
#[derive(Clone, Debug)]
pub struct Plan {
    setup: Setup,
    tables: Tables,
    pub(crate) connections: Vec<Connection>,
    /// For each node, the flow of each of its QPs.
    pub(crate) qp_flows: Vec<Vec<u32>>,
    switches: Vec<Option<SwitchPlan>>,
}

impl Plan {
    /// Checks a setup and routes it.
    pub fn new(mut setup: Setup) -> Result<Self, Error> {
        setup.pacer.packet_overhead = setup.framing.overhead();
        check_settings(&setup)?;
        let topology = &setup.topology;
        let spread = if setup.framing == Framing::Ns3 { Spread::Neighbours } else { Spread::Ports };
        let tables = Tables::shortest_paths(topology, spread);

        let mut qp_flows = vec![Vec::new(); topology.nodes().len()];
        let mut earlier_flows = HashMap::<_, u16>::new();
        let mut connections = Vec::with_capacity(setup.flows.len());
        for (index, flow) in setup.flows.iter().enumerate() {
            check_flow(topology, &tables, flow).map_err(|why| Error::Flow(index, why))?;
            let ends = [flow.from, flow.to];
            let qps = ends.map(|host| {
                qp_flows[host.index()].push(index as u32);
                qp_flows[host.index()].len() as u32 - 1
            });
            let earlier = earlier_flows.entry(ends).and_modify(|count| *count = count.wrapping_add(1)).or_default();
            let ns3_ports = [earlier.wrapping_add(10_000), flow.dest_port];
            let udp_ports = if setup.framing == Framing::Ns3 { ns3_ports } else { [0xc000 | index as u16; 2] };
            connections.push(Connection {
                lids: ends.map(|host| topology.lid(host)),
                qps,
                udp_ports,
                ns3_ports,
                priority: flow.priority,
            });
        }
        for &node in &setup.external {
            check_external(topology, node, &qp_flows).map_err(|why| Error::Node(node, why))?;
        }
        let first_host = topology.hosts().find_map(|host| topology.ports(host).first()).map(|port| port.link.rate);
        let switches = topology.nodes().map(|node| {
            let plan = topology.is_switch(node).then(|| plan_switch(&setup, node, first_host));
            plan.transpose().map_err(|why| Error::Node(node, why))
        });
        let switches = switches.collect::<Result<_, _>>()?;
        Ok(Self { setup, tables, connections, qp_flows, switches })
    }

    /// The setup.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The nodes and links.
    pub fn topology(&self) -> &Topology {
        &self.setup.topology
    }

    /// Every node's forwarding table.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// A switch's forwarding table.
    pub fn table(&self, node: NodeId) -> &Table {
        self.tables.of(node)
    }

    /// The node's settings, if it is a switch.
    pub fn switch(&self, node: NodeId) -> Option<&SwitchPlan> {
        self.switches[node.index()].as_ref()
    }

    /// A host's QPs, by index.
    pub fn qps(&self, host: NodeId) -> impl ExactSizeIterator<Item = Qp> {
        self.qp_flows[host.index()].iter().map(move |&index| {
            let (flow, connection) = (&self.setup.flows[index as usize], &self.connections[index as usize]);
            let sends = flow.from == host;
            let (algorithm, mbps) = match flow.control {
                Control::None => (Algorithm::None, 0),
                Control::Fixed(rate) => (Algorithm::Fixed, (rate.0 / Rate::mbps(1).0) as u32),
                Control::Dcqcn => (Algorithm::Dcqcn, 0),
            };
            Qp {
                flow: index as usize,
                sends,
                peer: connection.lids[usize::from(sends)],
                peer_qpn: QPN_BASE + connection.qps[usize::from(sends)],
                priority: flow.priority,
                mtu: self.setup.mtu,
                window: flow.window.0 as u32,
                algorithm,
                mbps,
            }
        })
    }

    /// When the first flow starts, or time 0 if there is none.
    pub fn first_start(&self) -> Time {
        self.setup.flows.iter().map(|flow| flow.start).min().unwrap_or_default()
    }

    /// The source and destination ports by which ns-3 would know a flow.
    pub fn ns3_ports(&self, flow: usize) -> [u16; 2] {
        self.connections[flow].ns3_ports
    }

    /// A packet of a flow, with its addresses and priority filled in. Data goes forward and all else comes back.
    #[inline]
    pub(crate) fn packet(&self, flow: u32, kind: Kind, opcode: Opcode, payload: u16) -> Packet {
        let (connection, framing) = (&self.connections[flow as usize], self.setup.framing);
        let (near, far) = if kind == Kind::Data { (0, 1) } else { (1, 0) };
        Packet {
            flow,
            dest: connection.lids[far],
            source_port: if kind == Kind::Cnp { 0 } else { connection.udp_ports[near] },
            dest_port: connection.udp_ports[far],
            len: framing.frame_len(opcode, payload),
            payload,
            opcode,
            priority: if kind == Kind::Data || framing == Framing::Ns3 {
                connection.priority
            } else {
                CONTROL_PRIORITY
            },
            ..Packet::new(kind, connection.lids[near])
        }
    }
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn check_settings(setup: &Setup) -> Result<(), Error> {
    setup.dcqcn.writes()?;
    setup.notification.writes()?;
    setup.pacer.writes()?;
    let Setup { mtu, timeout, fetch_latency, notification, dcqcn, .. } = setup;
    let (second, minute) = (Time::us(1_000_000), Time::us(60_000_000));
    let control = u32::from(CONTROL_PRIORITY);
    let rules: [(bool, &str); _] = [
        (
            (1..=weir_model::frame::len::MAX_PAYLOAD as u32).contains(mtu),
            "the MTU must be from 1 to 4096 bytes of payload",
        ),
        ((Time::us(1)..=minute).contains(timeout), "the timeout must be from 1 us to 60 s"),
        (!fetch_latency.is_empty() && *fetch_latency.end() <= second, "the fetch latency must ascend, to at most 1 s"),
        (setup.stop <= Setup::END_OF_TIME, "the stop time must be within a day"),
        (matches!(dcqcn.rpg_gd, 10 | 11), "rpg_gd must be 10 or 11"),
        (dcqcn.rpg_min_dec_fac <= 100, "rpg_min_dec_fac is a percentage, so at most 100"),
        (dcqcn.rpg_min_rate > 0, "rpg_min_rate must be at least 1 Mb/s"),
        (
            ![dcqcn.rpg_time_reset, dcqcn.dce_tcp_rtt, dcqcn.rate_reduce_monitor_period].contains(&0),
            "rpg_time_reset, dce_tcp_rtt and rate_reduce_monitor_period must be at least 1 us",
        ),
        (setup.flows.len() < 1 << 28, "there must be fewer than 2^28 flows"),
        (setup.pacer.grant_cap > 0, "grant_cap must not be 0"),
        (setup.switch.shift < 16, "the threshold's shift must be under 16"),
        (setup.switch.buffer <= Bytes(1 << 40), "a switch's buffer must be at most 1 TiB"),
        (
            notification.cnp_802p_prio == control
                && notification.cnp_dscp == control << 3
                && notification.cnp_tagged == 0,
            "CNPs must be untagged and have DSCP 48, on priority 6",
        ),
        (setup.external.is_empty() || setup.framing == Framing::Roce, "hardware nodes need RoCE framing, not ns-3's"),
    ];
    rules.into_iter().try_for_each(|(holds, rule)| ensure(holds, || rule.into())).map_err(Error::Setting)
}

fn check_flow(topology: &Topology, tables: &Tables, flow: &Flow) -> Result<(), String> {
    let Flow { from, to, priority, .. } = *flow;
    for host in [from, to] {
        topology.check(host).map_err(|error| error.to_string())?;
        ensure(!topology.is_switch(host), || format!("node {host} is a switch, not a host"))?;
    }
    ensure(from != to, || format!("host {from} sends to itself"))?;
    ensure(tables.path(topology, from, to).is_some(), || format!("no path leads from host {from} to host {to}"))?;
    ensure(usize::from(priority) < PRIORITIES && priority != CONTROL_PRIORITY, || {
        format!(
            "its priority is {priority}, but must be from 0 to 7 and not {CONTROL_PRIORITY}, which carries ACKs and CNPs"
        )
    })?;
    ensure(flow.size <= Bytes(1 << 50), || "its size must be at most 2^50 bytes".into())?;
    ensure(flow.start <= Setup::END_OF_TIME, || "it must start within a day".into())?;
    ensure(flow.window.0 <= u32::MAX.into(), || "its window must be under 4 GiB".into())?;
    let Control::Fixed(rate) = flow.control else { return Ok(()) };
    let line = topology.ports(from).iter().map(|port| port.link.rate).min().unwrap_or_default();
    ensure(rate.0 > 0 && rate.0 % Rate::mbps(1).0 == 0 && rate <= line, || {
        format!("its rate is {rate}, but must be a whole number of Mb/s, up to its link's {line}")
    })
}

fn check_external(topology: &Topology, node: NodeId, qp_flows: &[Vec<u32>]) -> Result<(), String> {
    topology.check(node).map_err(|error| error.to_string())?;
    let (ports, qps) = (topology.ports(node).len(), qp_flows[node.index()].len());
    ensure(topology.is_switch(node) || ports == 1, || {
        format!("a hardware NIC has one port, but this host has {ports}")
    })?;
    ensure(qps <= MAX_QPS, || format!("a hardware NIC holds at most {MAX_QPS} QPs, but this host has {qps}"))
}

fn plan_switch(setup: &Setup, node: NodeId, first_host: Option<Rate>) -> Result<SwitchPlan, String> {
    let switch = &setup.switch;
    let mut seeds = rand_pcg::Pcg64::seed_from_u64(setup.seed.rotate_left(16) ^ u64::from(node.0));
    let (marking_seed, hash_seed) = (seeds.next_u64(), seeds.next_u32());
    let ports = setup.topology.ports(node).iter().enumerate().map(|(index, port)| {
        let Link { rate, delay, .. } = port.link;
        let mut allowance = Allowance::for_link(rate, delay);
        allowance.lossless = switch.pfc;
        let doublings = rate.0.div_ceil(first_host.unwrap_or(rate).0).next_power_of_two().ilog2();
        allowance.shift = switch.shift.saturating_sub(doublings as u8);
        allowance.headroom = match switch.headroom {
            Headroom::Enough => {
                let on_the_way = u128::from(rate.0) * u128::from((delay + delay + Time::ns(500)).0) / 8_000_000_000_000;
                Bytes(on_the_way as u64 + 3 * u64::from(setup.mtu + 128))
            }
            Headroom::ThreeDelays => allowance.headroom,
            Headroom::Fixed(bytes) if bytes <= switch.buffer => bytes,
            Headroom::Fixed(bytes) => return Err(format!("a headroom of {bytes} is more than its whole buffer")),
        };
        let ecn = match &switch.marking {
            Marking::All(ecn) => Some(*ecn),
            Marking::ByRate(curves) => curves.iter().find(|(of, _)| *of == rate).map(|(_, ecn)| *ecn),
        };
        let ecn = ecn.ok_or_else(|| format!("no ECN thresholds are given for its ports of {rate}"))?;
        Ok(SwitchPort { link: port.link, allowance, ecn, random: Random::new(marking_seed, index) })
    });
    let ports = ports.collect::<Result<Vec<_>, _>>()?;
    let pool = Pool::left_of(switch.buffer, ports.iter().map(|port| &port.allowance)).ok_or_else(|| {
        let needed = Bytes(ports.iter().map(|port| port.allowance.set_aside().0).sum());
        format!("its buffer of {} is less than the {needed} that its ports' reserves and headroom take", switch.buffer)
    })?;
    Ok(SwitchPlan { ports, pool, hash_seed: if setup.framing == Framing::Ns3 { node.0 } else { hash_seed } })
}
