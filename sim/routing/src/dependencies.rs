//! The channel dependencies of ECMP tables. A channel is one direction of a link between two switches, and it depends on
//! another if a packet may take that one next. Without a cycle of these, PFC cannot deadlock.

use std::collections::{BTreeMap, BTreeSet};

use weir_model::frame::Lid;

use crate::cycle::cycle;
use crate::graph::Graph;
use crate::{NodeId, Tables, Topology};

/// A packet that a switch has routed, and that the next node has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transit {
    /// Where it goes.
    pub dest: Lid,
    /// The switch.
    pub switch: NodeId,
    /// The port by which it came, while it is in the switch's buffer.
    pub input: Option<u16>,
    /// The port by which it leaves.
    pub output: u16,
}

impl Tables {
    /// Whether traffic among these hosts has a cycle of channel dependencies.
    pub fn can_deadlock(&self, topology: &Topology, hosts: &[NodeId]) -> bool {
        Dependencies::new(topology, self, hosts, &BTreeSet::new()).has_cycle()
    }

    /// The packets to discard when these tables replace others. Those that have been sent where the new tables would not
    /// send them add dependencies of their own, so all of them must go if there is then a cycle.
    pub fn strays(&self, topology: &Topology, hosts: &[NodeId], packets: &BTreeSet<Transit>) -> BTreeSet<Transit> {
        let dependencies = Dependencies::new(topology, self, hosts, packets);
        if dependencies.has_cycle() { dependencies.strays } else { BTreeSet::new() }
    }
}

/// A node and one of its ports.
type Place = (NodeId, u16);

pub(crate) struct Dependencies<'a> {
    topology: &'a Topology,
    tables: &'a Tables,
    /// The number of each node's port 0 across the fabric, which is also that of the channel that leaves by it.
    first_ports: Vec<usize>,
    wants: Vec<BTreeSet<usize>>,
    /// The route whose ports were last added to each channel's wants. In a tree it seldom changes.
    last_routes: Vec<&'a [u16]>,
    /// Whether any traffic may cross each node.
    pub is_crossed: Vec<bool>,
    strays: BTreeSet<Transit>,
}

impl<'a> Dependencies<'a> {
    /// Those of all traffic among `hosts`, and of `packets` that are on their way to them.
    pub(crate) fn new(
        topology: &'a Topology,
        tables: &'a Tables,
        hosts: &[NodeId],
        packets: &BTreeSet<Transit>,
    ) -> Self {
        let mut ports = 0;
        let first_ports = topology.nodes().map(|node| {
            ports += topology.ports(node).len();
            ports - topology.ports(node).len()
        });
        let first_ports = first_ports.collect();
        let mut all = Self {
            topology,
            tables,
            first_ports,
            wants: vec![BTreeSet::new(); ports],
            last_routes: vec![&[]; ports],
            is_crossed: vec![false; topology.nodes().len()],
            strays: BTreeSet::new(),
        };
        let mut arriving = BTreeMap::<_, Vec<_>>::new();
        packets.iter().for_each(|packet| arriving.entry(packet.dest).or_default().push(packet));
        let (graph, choosers) = (Graph::new(topology, []), Vec::from_iter(topology.choosers()));
        let racks = graph.racks(hosts.iter().copied());
        for rack in racks.values() {
            let mut followed: Option<(Lid, Vec<bool>)> = None;
            for (host, lid) in rack.iter().flat_map(|&host| topology.lids(host).map(move |lid| (host, lid))) {
                // Most LIDs of a rack have the same routes, and then one stands for all.
                followed.take_if(|(other, _)| !choosers.iter().all(|&node| all.routes_alike(node, lid, *other)));
                let (_, is_reached) = followed.get_or_insert_with(|| {
                    let exits = |from| tables.next_hops(topology, from, host).iter().map(move |&port| (from, port));
                    (lid, all.follow(racks.values().flat_map(|senders| exits(senders[0])), lid))
                });
                all.add_strays(arriving.get(&lid).into_iter().flatten().copied(), lid, is_reached);
            }
        }
        all
    }

    pub(crate) fn has_cycle(&self) -> bool {
        !cycle(&self.wants).is_empty()
    }

    fn route(&self, node: NodeId, dest: Lid) -> &'a [u16] {
        self.tables.of(node).route(dest).ports()
    }

    fn far_end(&self, (node, port): Place) -> Place {
        let port = self.topology.ports(node)[usize::from(port)];
        (port.peer, port.peer_port)
    }

    /// The channel that leaves by a port, if its link joins two switches.
    fn channel(&self, place @ (node, port): Place) -> Option<usize> {
        let is_channel = self.topology.is_switch(node) && self.topology.is_switch(self.far_end(place).0);
        is_channel.then(|| self.first_ports[node.index()] + usize::from(port))
    }

    /// Whether a node sends two LIDs to the same switches.
    fn routes_alike(&self, node: NodeId, one: Lid, other: Lid) -> bool {
        let to_switches = |lid| {
            let ports = self.route(node, lid).iter();
            ports.filter(move |&&port| self.topology.is_switch(self.far_end((node, port)).0))
        };
        std::ptr::eq(self.route(node, one), self.route(node, other)) || to_switches(one).eq(to_switches(other))
    }

    /// Adds the dependencies of packets that leave by `exits`, and returns which switches they may reach.
    fn follow(&mut self, exits: impl Iterator<Item = Place>, dest: Lid) -> Vec<bool> {
        let (mut is_reached, mut exits) = (vec![false; self.is_crossed.len()], Vec::from_iter(exits));
        while let Some(exit) = exits.pop() {
            let (next, _) = self.far_end(exit);
            if !self.topology.is_switch(next) {
                continue;
            }
            let route = self.route(next, dest);
            if let Some(channel) = self.channel(exit)
                && !std::ptr::eq(self.last_routes[channel], route)
            {
                self.last_routes[channel] = route;
                route.iter().for_each(|&port| self.depend(exit, (next, port)));
            }
            if !std::mem::replace(&mut is_reached[next.index()], true) {
                self.is_crossed[next.index()] = true;
                exits.extend(route.iter().map(|&port| (next, port)));
            }
        }
        is_reached
    }

    fn depend(&mut self, first: Place, second: Place) {
        if let (Some(first), Some(second)) = (self.channel(first), self.channel(second)) {
            self.wants[first].insert(second);
        }
    }

    /// Adds those of the packets for `dest` that are off its routes, which reach the given switches.
    fn add_strays<'p>(&mut self, packets: impl Iterator<Item = &'p Transit>, dest: Lid, is_reached: &[bool]) {
        let mut exits = Vec::new();
        for packet in packets {
            let exit = (packet.switch, packet.output);
            let entry = packet.input.map(|input| self.far_end((packet.switch, input)));
            let is_off = |place @ (node, port): Place| {
                self.channel(place).is_some() && !(is_reached[node.index()] && self.route(node, dest).contains(&port))
            };
            // A host takes all that comes, so what waits for one holds nothing up for long.
            if self.channel(exit).is_some() && (is_off(exit) || entry.is_some_and(is_off)) {
                entry.into_iter().for_each(|entry| self.depend(entry, exit));
                exits.push(exit);
                self.strays.insert(*packet);
            }
        }
        if !exits.is_empty() {
            self.follow(exits.into_iter(), dest);
        }
    }
}
