//! The paths that connections take, and the nodes that are therefore in use.

use weir_routing::{Link, NodeId, Port, Tables};

use super::Plan;
use crate::Kind;
use crate::packet::End;

impl Plan {
    /// The node and port of each link that an end's data and ACKs cross, as far as `tables` take them.
    pub(super) fn exits<'a>(&'a self, tables: &'a Tables, from: End) -> impl Iterator<Item = (NodeId, u16)> + 'a {
        let (addresses, topology) = (self.addresses(from.peer(), Kind::Data), self.topology());
        let next = move |&(node, port): &(NodeId, u16)| {
            let node = topology.ports(node)[usize::from(port)].peer;
            let seed = topology.is_switch(node).then(|| self.hash_seeds[node.index()])?;
            Some((node, self.setup.framing.choose(tables.of(node).route(addresses.dest).ports(), addresses, seed)?))
        };
        let first = (self.first_flow(from).hosts()[from.side()], self.exit(from));
        std::iter::successors(Some(first), next).take(topology.nodes().len())
    }

    /// Those links.
    pub(super) fn links_by<'a>(&'a self, tables: &'a Tables, from: End) -> impl Iterator<Item = Link> + 'a {
        self.exits(tables, from).map(|(node, port)| self.topology().ports(node)[usize::from(port)].link)
    }

    /// The same before any reroute.
    pub(super) fn links(&self, from: End) -> impl Iterator<Item = Link> {
        self.links_by(&self.tables, from)
    }

    /// The node and port of each link that a flow's data crosses, before any reroute.
    pub fn path(&self, flow: usize) -> impl Iterator<Item = (NodeId, u16)> {
        self.exits(&self.tables, self.source_of(flow))
    }

    /// For each node, whether a packet can reach it, whichever of equal paths it takes.
    pub(super) fn nodes_in_use(&self) -> Vec<bool> {
        let topology = self.topology();
        let reroutes = !self.reroutes.is_empty();
        let mut used: Vec<_> = topology
            .nodes()
            .map(|node| !self.ends[node.index()].is_empty() || reroutes && topology.is_switch(node))
            .collect();
        let mut unused = topology.switches().filter(|node| !used[node.index()]).count();
        let (mut seen_for, mut pending) = (vec![None; used.len()], Vec::new());
        for host in topology.hosts() {
            for lid in topology.lids(host) {
                if unused == 0 {
                    return used;
                }
                for end in self.ends[host.index()].iter().map(|end| end.peer()) {
                    let sender = self.first_flow(end).hosts()[end.side()];
                    pending.push(topology.ports(sender)[usize::from(self.exit(end))].peer);
                }
                while let Some(node) = pending.pop() {
                    if topology.is_switch(node) && seen_for[node.index()].replace(lid) != Some(lid) {
                        unused -= usize::from(!std::mem::replace(&mut used[node.index()], true));
                        let ports = self.table(node).route(lid).ports();
                        pending.extend(ports.iter().map(|&port| topology.ports(node)[usize::from(port)].peer));
                    }
                }
            }
        }
        used
    }

    /// The ports whose links a packet can cross.
    pub(crate) fn ports_in_use(&self) -> impl Iterator<Item = &Port> {
        let ports = self.topology().all_ports().filter(|&(node, port)| self.is_in_use(node, port));
        ports.map(|(node, port)| &self.topology().ports(node)[usize::from(port)])
    }

    /// Whether a port is one of those.
    pub fn is_in_use(&self, node: NodeId, port: u16) -> bool {
        self.in_use[node.index()] && self.in_use[self.topology().ports(node)[usize::from(port)].peer.index()]
    }
}
