//! The engine.
//!
//! Nothing that a node does can reach another in less than the shortest link's latency. So time advances in slices of
//! that length or, as the [`agenda`] explains, of twice that. Within a slice each node works alone: it takes what its
//! links deliver, in order, and puts what it sends on its peers' links. There is no queue of events for the whole fabric,
//! a node's state stays in the cache while it works, and nothing is allocated for a packet. How time is sliced has no
//! effect on the results.
//!
//! - A link is an array of packets in order of arrival. A host walks along its link, between its own timers and turns.
//! - Faults take packets off a node's links just before its slice, so hosts and switches have no code for them.
//! - The transport knows neither time nor rate, so it serves the model's NIC and the hardware alike.

mod agenda;
mod ahead;
mod arrival;
#[cfg(test)]
mod content_tests;
mod deadlock;
mod ending;
mod external;
mod faults;
mod fifo;
mod holdings;
mod host;
mod laws;
mod losses;
mod port;
mod records;
mod reroute;
mod sorter;
mod switch;
#[cfg(test)]
mod tests;
mod view;
mod wires;

use std::collections::{BTreeMap, VecDeque};
use std::iter::Peekable;
use std::num::NonZero;

use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

use self::agenda::{Agenda, Slice};
pub use self::ahead::Transports;
use self::ending::Watch;
pub use self::external::{Boundary, External, Input};
use self::faults::Faults;
use self::fifo::Fifo;
pub use self::holdings::Holdings;
use self::host::{Connections, Host};
use self::laws::Laws;
use self::port::Port;
use self::records::Records;
use self::sorter::LONGEST_SLICE;
use self::switch::{Routed, Switch};
pub use self::view::{Restraint, View};
use self::wires::{Transmitter, Wires};
use crate::algorithm::HopRecord;
use crate::{Deadlock, Ending, Outcome, Packet, Peak, PfcEvent, Plan};

const NEVER: Time = Time(u64::MAX);

enum Node<'a> {
    Host(Host),
    Switch(Switch<'a>),
    ExternalSwitch(Vec<Port>),
}

impl Node<'_> {
    fn port(&self, index: u16) -> &Port {
        match self {
            Self::Host(host) => host.port(index),
            Self::Switch(switch) => &switch.outputs.ports[usize::from(index)],
            Self::ExternalSwitch(ports) => &ports[usize::from(index)],
        }
    }

    fn external_host(&mut self) -> &mut Host {
        match self {
            Self::Host(host) if host.is_external => host,
            _ => panic!("the node is not an external host"),
        }
    }
}

/// What a node works on beside its own state.
struct Shared<'a> {
    plan: &'a Plan,
    wires: Wires,
    laws: Laws,
    /// What algorithms have yet to hear of the port that is being served.
    hops: Vec<HopRecord>,
    routed: Routed,
    /// Whether the fabric's queues are too many to stay in the cache from one slice to the next.
    is_large: bool,
    /// What waits for the external nodes.
    inputs: VecDeque<(Time, NodeId, Input)>,
    records: Records,
}

impl Shared<'_> {
    /// Turns to a node's region. Returns the links out of it, each with the packets that are on it so far.
    #[cold]
    fn enter(&mut self, index: usize, node: &Node, ports: usize) -> Vec<(Transmitter, usize)> {
        self.laws.enter(index);
        (0..ports as u16).map(|port| node.port(port).link).map(|link| (link, self.wires.of(link.wire).len())).collect()
    }

    /// Sends feedback along with the packets that have been put on those links since.
    #[cold]
    fn leave(&mut self, exits: Vec<(Transmitter, usize)>) {
        for (link, earlier) in exits {
            for arrival in &mut self.wires.of(link.wire).waiting_mut()[earlier..] {
                self.laws.carry(&mut arrival.packet.feedback, link.peer as usize);
            }
        }
    }
}

type Sampler<'a> = (Peekable<Box<dyn Iterator<Item = Time> + 'a>>, Box<dyn FnMut(&View) + 'a>);

/// Those who watch a run.
#[derive(Default)]
#[allow(clippy::type_complexity, reason = "each is named once")]
struct Observers<'a> {
    arrivals: Option<Box<dyn FnMut(Time, &Packet) + 'a>>,
    pfc: Option<Box<dyn FnMut(&PfcEvent) + 'a>>,
    samplers: Vec<Sampler<'a>>,
}

/// One run of a [`Plan`].
pub struct Fabric<'a> {
    shared: Shared<'a>,
    nodes: Vec<Node<'a>>,
    /// Ports are numbered across the fabric, node by node. This has each node's first, and then their count.
    first_ports: Vec<usize>,
    connections: Connections,
    /// Everything before this is done.
    now: Time,
    /// The nodes of this slice, and the arrivals of the one that is running.
    due: Vec<usize>,
    batch: Fifo,
    observers: Observers<'a>,
    watch: Watch,
    faults: Faults,
    /// The least time in which anything reaches an external node.
    external_delay: Time,
    external_peak: Option<Peak>,
    /// As they were just before the last look for deadlocks.
    external_holdings: BTreeMap<NodeId, Holdings>,
    /// As they were just before the last sample.
    external_queues: BTreeMap<(NodeId, u16), Bytes>,
    deadlock: Option<Deadlock>,
    ending: Option<(Ending, Time)>,
}

impl<'a> Fabric<'a> {
    /// The fabric before its first flow.
    pub fn new(plan: &'a Plan) -> Self {
        let (setup, topology) = (plan.setup(), plan.topology());
        let mut first_ports = vec![0];
        topology.nodes().for_each(|node| first_ports.push(first_ports[node.index()] + topology.ports(node).len()));
        let (node_count, port_count) = (topology.nodes().len(), first_ports[topology.nodes().len()]);
        let (mut posted, mut is_external) = (vec![Vec::new(); node_count], vec![false; node_count]);
        (0..).zip(&setup.flows).for_each(|(index, flow)| posted[flow.hosts()[0].index()].push(index));
        setup.external.iter().for_each(|node| is_external[node.index()] = true);

        let link = |port: &weir_routing::Port| {
            Transmitter::new(port, setup.framing, (first_ports[port.peer.index()] + usize::from(port.peer_port)) as u32)
        };
        // No frame is shorter than a PFC frame.
        let (shortest, ports) = (setup.framing.pfc_len(), plan.ports_in_use());
        let latency = ports.map(|port| link(port).latency(shortest)).fold(Time(LONGEST_SLICE.0 / 2), Time::min);
        let mut wires = Wires::new(Agenda::new(topology, latency), node_count, port_count);
        let reach = wires.agenda.reach;
        let port =
            |port: &weir_routing::Port| Port::new(link(port), port.link.rate, link(port).most_frames(shortest, reach));
        let nodes = topology.nodes().zip(posted).zip(is_external).map(|((node, flows), is_external)| {
            let ports = topology.ports(node).iter().map(port).collect();
            match plan.switch(node) {
                Some(_) if is_external => Node::ExternalSwitch(ports),
                Some(switch) => Node::Switch(Switch::new(plan, node, switch, first_ports[node.index()] as u32, ports)),
                None => {
                    let host = Host::new(plan, node, is_external, ports, flows);
                    wires.agenda.wake(node.index(), host.next_timer);
                    Node::Host(host)
                }
            }
        });
        let nodes = nodes.collect();
        let routed =
            vec![Default::default(); topology.switches().map(|node| topology.ports(node).len()).max().unwrap_or(0)];
        let (laws, records) = (Laws::new(plan, port_count, NonZero::<usize>::MIN), Records::new(plan));
        Self {
            shared: Shared {
                plan,
                wires,
                laws,
                hops: Vec::new(),
                is_large: port_count > 1000,
                routed,
                inputs: VecDeque::new(),
                records,
            },
            nodes,
            first_ports,
            connections: Connections::new(plan),
            now: Time(0),
            due: Vec::new(),
            batch: Fifo::default(),
            observers: Observers::default(),
            watch: Watch::new(plan),
            faults: Faults::new(plan),
            external_delay: ahead::shortest_delay(plan, &setup.external),
            external_peak: None,
            external_holdings: BTreeMap::new(),
            external_queues: BTreeMap::new(),
            deadlock: None,
            ending: None,
        }
    }

    /// Deals the nodes to so many regions, which share none of the algorithms' state. That changes no result.
    pub fn in_regions(mut self, regions: NonZero<usize>) -> Self {
        self.shared.laws = Laws::new(self.shared.plan, self.first_ports[self.nodes.len()], regions);
        self
    }

    /// Shows `observer` every packet and PFC frame that reaches a host, with the time of its last bit, in that order.
    pub fn observe(mut self, observer: impl FnMut(Time, &Packet) + 'a) -> Self {
        self.observers.arrivals = Some(Box::new(observer));
        self.shared.records.arrivals = Some(Vec::new());
        self
    }

    /// Shows `observer` every pause and resume, in order of time.
    pub fn observe_pfc(mut self, observer: impl FnMut(&PfcEvent) + 'a) -> Self {
        self.observers.pfc = Some(Box::new(observer));
        self.shared.records.pfc = Some(Vec::new());
        self
    }

    /// Shows `sampler` the run at each of `times`, which ascend, until it ends. A run can have any number of samplers.
    pub fn sample(mut self, times: impl Iterator<Item = Time> + 'a, sampler: impl FnMut(&View) + 'a) -> Self {
        let times: Box<dyn Iterator<Item = Time>> = Box::new(times);
        self.observers.samplers.push((times.peekable(), Box::new(sampler)));
        self
    }

    /// Runs until the flows end.
    ///
    /// # Panics
    /// If the plan has external nodes, which need [`Self::run_with`].
    pub fn run(mut self) -> Outcome {
        assert!(self.shared.plan.setup().external.is_empty(), "a plan with external nodes needs Fabric::run_with");
        self.advance(NEVER);
        self.into_outcome()
    }

    /// Does everything before `limit`, unless the run ends first.
    fn advance(&mut self, limit: Time) {
        while self.now < limit && self.ending.is_none() {
            let mut slice = self.shared.wires.agenda.next_slice();

            let reroute = self.faults.next_reroute();
            let halt = self.next_halt(slice.start).min(limit).max(self.now);
            if slice.start < halt {
                slice.end = slice.end.min(halt);
                self.run_slice(&slice);
            }
            self.now = halt.min(slice.start.max(self.now));
            if self.now == reroute {
                self.reroute();
            }
            self.look();
            self.tell_observers();
            self.take_samples();
        }
    }

    /// The next time that all nodes must reach together, given when one next has something to do.
    #[inline(always)]
    fn next_halt(&mut self, first: Time) -> Time {
        self.next_sample().min(self.faults.next_reroute()).min(self.next_look(first))
    }

    fn run_slice(&mut self, slice: &Slice) {
        let end = slice.end;
        self.shared.wires.agenda.take(slice, &mut self.due);
        if self.faults.are_any() {
            self.strike(end);
        }
        let Self { shared, batch, .. } = self;
        for index in self.due.drain(..) {
            let ports = self.first_ports[index]..self.first_ports[index + 1];
            let exits = shared.laws.has_borders().then(|| shared.enter(index, &self.nodes[index], ports.len()));
            let next = match &mut self.nodes[index] {
                Node::Host(host) => host.run(shared, &mut self.connections, ports, batch, end),
                Node::Switch(switch) => switch.run(shared, batch, end),
                Node::ExternalSwitch(own) => external::hand_over(shared, NodeId(index as u32), own, ports, batch, end),
            };
            if let Some(exits) = exits {
                shared.leave(exits);
            }
            shared.wires.agenda.wake(index, next);
        }
    }

    /// Shows what has happened before now. Some nodes are further.
    #[inline]
    fn tell_observers(&mut self) {
        let Records { arrivals, pfc, .. } = &mut self.shared.records;
        if let (Some(observer), Some(log)) = (&mut self.observers.arrivals, arrivals) {
            log.sort_by_key(|(time, node, _)| (*time, *node));
            log.drain(..log.partition_point(|(time, ..)| *time < self.now))
                .for_each(|(time, _, packet)| observer(time, &packet));
        }
        if let (Some(observer), Some(log)) = (&mut self.observers.pfc, pfc) {
            log.sort_by_key(|event| (event.time, event.node));
            log.drain(..log.partition_point(|event| event.time < self.now)).for_each(|event| observer(&event));
        }
    }

    #[inline]
    fn next_sample(&mut self) -> Time {
        self.observers.samplers.iter_mut().filter_map(|(times, _)| times.peek().copied()).fold(NEVER, Time::min)
    }

    fn take_samples(&mut self) {
        let until = self.watch.last_sample(self.now);
        let mut samplers = std::mem::take(&mut self.observers.samplers);
        for (times, sampler) in &mut samplers {
            while let Some(now) = times.next_if(|time| *time <= self.now) {
                if now <= until {
                    sampler(&View { fabric: self, now });
                }
            }
        }
        self.observers.samplers = samplers;
    }
}
