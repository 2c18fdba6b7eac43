//! Hosts, switches and the links between them.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Range, RangeInclusive};

use weir_model::frame::Lid;
use weir_model::units::{Rate, Time};

/// A host or a switch. Nodes are numbered from 0, as they were added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The number as an index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    /// It sends and receives, and never forwards.
    Host,
    /// It forwards.
    Switch,
}

/// A full-duplex cable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The rate in each direction.
    pub rate: Rate,
    /// The one-way delay.
    pub delay: Time,
}

impl Link {
    /// The rates that a link may have.
    const RATES: RangeInclusive<Rate> = Rate::mbps(1)..=Rate::gbps(1000);
    /// The longest delay.
    const MAX_DELAY: Time = Time::us(1_000_000);

    /// A link of this rate and one-way delay.
    pub const fn new(rate: Rate, delay: Time) -> Self {
        Self { rate, delay }
    }

    fn check(self) -> Result<(), Error> {
        if !Self::RATES.contains(&self.rate) {
            return Err(Error::Rate(self.rate));
        }
        if self.delay > Self::MAX_DELAY { Err(Error::Delay(self.delay)) } else { Ok(()) }
    }
}

/// One end of a link. A node's ports are numbered from 0, as its links were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// The node at the other end.
    pub peer: NodeId,
    /// The port at the other end.
    pub peer_port: u16,
    /// The cable.
    pub link: Link,
}

/// Why a topology cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("a fabric holds at most {} nodes, one for each unicast LID", Topology::MAX_NODES)]
    TooManyNodes,
    #[error("a fabric holds at most {} links", Topology::MAX_LINKS)]
    TooManyLinks,
    #[error("a fabric holds at most {} routes, one in each switch for each host or LID", Topology::MAX_ROUTES)]
    TooManyRoutes,
    #[error("{0}")]
    Shape(&'static str),
    #[error("node {0} has more than {max} ports", max = Topology::MAX_PORTS)]
    TooManyPorts(NodeId),
    #[error("there is no node {node}: the {nodes} nodes are numbered from 0")]
    NoSuchNode { node: NodeId, nodes: usize },
    #[error("a link joins node {0} to itself")]
    Loop(NodeId),
    #[error("a link's rate is {0}, but must be from {min} to {max}", min = Link::RATES.start(), max = Link::RATES.end())]
    Rate(Rate),
    #[error("a link's delay is {0}, but must be at most {max}", max = Link::MAX_DELAY)]
    Delay(Time),
}

/// A fabric's graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Topology {
    nodes: Vec<(NodeKind, Vec<Port>)>,
    hosts: usize,
    /// Twice the links.
    ends: usize,
    lids: Vec<Range<u16>>,
    /// The node of each LID, from LID 1 to the highest in use.
    owners: Vec<Option<NodeId>>,
}

impl Topology {
    /// The most nodes: InfiniBand's unicast LIDs run from 1 to 0xbfff.
    pub const MAX_NODES: usize = 0xbfff;
    /// The most ports on one node.
    pub const MAX_PORTS: usize = 1024;
    /// The most links.
    const MAX_LINKS: usize = 250_000;
    /// The most entries in all switches' tables: hosts times switches.
    const MAX_ROUTES: usize = 250_000_000;

    /// Adds a node without links. It gets the LID after the highest in use, which at first is its number plus one.
    pub fn add(&mut self, kind: NodeKind) -> Result<NodeId, Error> {
        if self.owners.len() == Self::MAX_NODES {
            return Err(Error::TooManyNodes);
        }
        let hosts = self.hosts + usize::from(kind == NodeKind::Host);
        if hosts * (self.nodes.len() + 1 - hosts) > Self::MAX_ROUTES {
            return Err(Error::TooManyRoutes);
        }
        self.hosts = hosts;
        let (node, lid) = (NodeId(self.nodes.len() as u32), self.owners.len() as u16 + 1);
        self.nodes.push((kind, Vec::new()));
        self.lids.push(lid..lid + 1);
        self.owners.push(Some(node));
        Ok(node)
    }

    /// Gives each node new LIDs.
    pub(crate) fn set_lids(&mut self, lids: Vec<Range<u16>>) -> Result<(), Error> {
        let top = lids.iter().map(|range| usize::from(range.end) - 1).max().unwrap_or(0);
        if top * self.switches().count() > Self::MAX_ROUTES {
            return Err(Error::TooManyRoutes);
        }
        let mut owners = vec![None; top.min(Self::MAX_NODES)];
        for (node, range) in self.nodes().zip(&lids) {
            let block = owners.get_mut(usize::from(range.start).wrapping_sub(1)..usize::from(range.end) - 1);
            let free = block.filter(|block| block.iter().all(Option::is_none));
            free.ok_or(Error::Shape("every node needs unicast LIDs of its own"))?.fill(Some(node));
        }
        (self.lids, self.owners) = (lids, owners);
        Ok(())
    }

    /// Joins two nodes, on a new port of each.
    pub fn connect(&mut self, a: NodeId, b: NodeId, link: Link) -> Result<(), Error> {
        let free_port = |node| match self.check(node).map(|()| self.ports(node).len())? {
            Self::MAX_PORTS => Err(Error::TooManyPorts(node)),
            port => Ok(port as u16),
        };
        let (a_port, b_port) = (free_port(a)?, free_port(b)?);
        if a == b {
            return Err(Error::Loop(a));
        }
        self.add_port(a, Port { peer: b, peer_port: b_port, link })?;
        self.add_port(b, Port { peer: a, peer_port: a_port, link })
    }

    /// Adds one end of a link. The caller must add the other.
    pub(crate) fn add_port(&mut self, node: NodeId, port: Port) -> Result<(), Error> {
        port.link.check()?;
        if self.ends == 2 * Self::MAX_LINKS {
            return Err(Error::TooManyLinks);
        }
        self.ends += 1;
        self.nodes[node.index()].1.push(port);
        Ok(())
    }

    /// Refuses a node that does not exist. The methods that take a node panic on one.
    pub fn check(&self, node: NodeId) -> Result<(), Error> {
        let nodes = self.nodes.len();
        if node.index() < nodes { Ok(()) } else { Err(Error::NoSuchNode { node, nodes }) }
    }

    /// Every node.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// Every host.
    pub fn hosts(&self) -> impl Iterator<Item = NodeId> {
        self.nodes().filter(|&node| !self.is_switch(node))
    }

    /// Every switch.
    pub fn switches(&self) -> impl Iterator<Item = NodeId> {
        self.nodes().filter(|&node| self.is_switch(node))
    }

    /// The nodes that have a table: switches, and hosts with several ports.
    pub(crate) fn choosers(&self) -> impl Iterator<Item = NodeId> {
        self.nodes().filter(|&node| self.is_switch(node) || self.ports(node).len() > 1)
    }

    /// Whether the node forwards.
    pub fn is_switch(&self, node: NodeId) -> bool {
        self.nodes[node.index()].0 == NodeKind::Switch
    }

    /// The node's ports.
    pub fn ports(&self, node: NodeId) -> &[Port] {
        &self.nodes[node.index()].1
    }

    /// Every port, node by node.
    pub fn all_ports(&self) -> impl Iterator<Item = (NodeId, u16)> {
        self.nodes().flat_map(|node| (0..self.ports(node).len() as u16).map(move |port| (node, port)))
    }

    /// For each node, how many switches lie between it and the nearest host; 0 if it reaches none.
    pub fn tiers(&self) -> Vec<usize> {
        let mut tiers = vec![None; self.nodes().len()];
        let (mut level, mut tier): (Vec<_>, _) = (self.hosts().collect(), 0);
        while !level.is_empty() {
            let peers = level.iter().flat_map(|&node| self.ports(node)).map(|port| port.peer);
            let is_new = |peer: &NodeId| self.is_switch(*peer) && tiers[peer.index()].is_none();
            level = peers.filter(is_new).collect::<BTreeSet<_>>().into_iter().collect();
            level.iter().for_each(|node| tiers[node.index()] = Some(tier));
            tier += 1;
        }
        tiers.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// The node's first LID.
    pub fn lid(&self, node: NodeId) -> Lid {
        Lid(self.lids[node.index()].start)
    }

    /// All of its LIDs.
    pub fn lids(&self, node: NodeId) -> impl ExactSizeIterator<Item = Lid> + use<> {
        self.lids[node.index()].clone().map(Lid)
    }

    /// The node that has this LID.
    pub fn node_of(&self, lid: Lid) -> Option<NodeId> {
        *self.owners.get(usize::from(lid.0.checked_sub(1)?))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINK: Link = Link::new(Rate::gbps(100), Time::us(1));

    #[test]
    fn both_ends_of_a_link_name_each_other() {
        let topology = Topology::leaf_spine(3, 2, 2, LINK, LINK).unwrap();
        assert_eq!((topology.hosts().count(), topology.switches().count()), (6, 5));
        for node in topology.nodes() {
            assert_eq!(topology.node_of(topology.lid(node)), Some(node));
            for (index, port) in (0..).zip(topology.ports(node)) {
                let back = topology.ports(port.peer)[usize::from(port.peer_port)];
                assert_eq!((back.peer, back.peer_port), (node, index));
            }
        }
    }

    #[test]
    fn what_is_past_a_limit_is_refused() {
        assert_eq!(Topology::star(u32::MAX, LINK), Err(Error::TooManyNodes));
        assert_eq!(Topology::star(1025, LINK), Err(Error::TooManyPorts(NodeId(1025))));
        assert_eq!(Topology::star(1, Link::new(Rate(0), Time(0))), Err(Error::Rate(Rate(0))));
        let mut star = Topology::star(1, LINK).unwrap();
        assert_eq!(star.connect(NodeId(1), NodeId(1), LINK), Err(Error::Loop(NodeId(1))));
        assert_eq!(star.connect(NodeId(1), NodeId(2), LINK), Err(Error::NoSuchNode { node: NodeId(2), nodes: 2 }));
    }
}
