//! What can go wrong on links.

use std::fmt;
use std::ops::Range;

use weir_model::units::Time;
use weir_routing::{NodeId, Topology};

use crate::Kind;

/// One of [`Setup::faults`](crate::Setup::faults). Faults that share a link act independently.
///
/// ```
/// use weir_setup::{ChosenLoss, Fault, Links, Loss, Outage, Victim};
/// use weir_model::units::Time;
/// use weir_routing::NodeId;
///
/// let mut outage = Outage::new(Links::between(NodeId(8), NodeId(10)), Time::us(50));
/// outage.reroute_after = Some(Time::us(20));
/// let faults = [
///     Fault::Loss(Loss::new(Links::ALL, 0.01)),
///     Fault::Chosen(ChosenLoss::new(0, Victim::Ack, 5)),
///     Fault::Outage(outage),
/// ];
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// Packets vanish at random.
    Loss(Loss),
    /// Bits flip at random.
    Corruption(Corruption),
    /// One packet vanishes.
    Chosen(ChosenLoss),
    /// A link goes down.
    Outage(Outage),
}

impl Fault {
    /// The links that it names. A chosen loss names none.
    pub fn links(&self) -> Option<Links> {
        match self {
            Self::Loss(Loss { links, .. })
            | Self::Corruption(Corruption { links, .. })
            | Self::Outage(Outage { links, .. }) => Some(*links),
            Self::Chosen(_) => None,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Loss(loss) => loss.fmt(out),
            Self::Corruption(Corruption { links, bit_error_rate }) => {
                write!(out, "a bit error rate of {bit_error_rate:e} on {links}")
            }
            Self::Chosen(chosen) => chosen.fmt(out),
            Self::Outage(outage) => outage.fmt(out),
        }
    }
}

/// The links that a fault is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Links {
    /// The nodes that they join, or `None` for every link of the fabric.
    pub ends: Option<[NodeId; 2]>,
    /// Whether only the direction from the first end to the second is meant.
    pub one_way: bool,
    /// Which of several links between the ends is meant, counted from 0 as they were added; `None` for all.
    pub parallel: Option<u16>,
}

impl Links {
    /// Every link, in both directions.
    pub const ALL: Self = Self { ends: None, one_way: false, parallel: None };

    /// The links between two nodes, in both directions.
    pub const fn between(one: NodeId, other: NodeId) -> Self {
        Self { ends: Some([one, other]), ..Self::ALL }
    }

    /// One direction of the links between two nodes.
    pub const fn from_to(from: NodeId, to: NodeId) -> Self {
        Self { one_way: true, ..Self::between(from, to) }
    }

    /// The ports that receive from them.
    pub fn receivers(self, topology: &Topology) -> Vec<(NodeId, u16)> {
        let ports = |node| (0..).zip(topology.ports(node)).map(move |(index, port)| ((node, index), port));
        let Some([from, to]) = self.ends else { return topology.nodes().flat_map(ports).map(|(own, _)| own).collect() };
        let links = (0..).zip(ports(to).filter(|(_, port)| port.peer == from));
        let meant = links.filter(|(place, _)| self.parallel.is_none_or(|parallel| parallel == *place));
        let directions = if self.one_way { 1 } else { 2 };
        meant.flat_map(|(_, (own, port))| [own, (from, port.peer_port)].into_iter().take(directions)).collect()
    }
}

impl fmt::Display for Links {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some([one, other]) = self.ends else { return out.write_str("every link") };
        match self.parallel {
            Some(parallel) => write!(out, "parallel link {parallel}")?,
            None => out.write_str("the link")?,
        }
        if self.one_way { write!(out, " from {one} to {other}") } else { write!(out, " between {one} and {other}") }
    }
}

/// Random loss. PFC frames are spared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loss {
    /// Where.
    pub links: Links,
    /// The chance that a packet is lost, each time that it crosses one of them.
    pub probability: f64,
    /// The packets that can be lost.
    pub kinds: Vec<Kind>,
}

impl Loss {
    /// The kinds that can be lost at random.
    pub const KINDS: &[Kind] = &[Kind::Data, Kind::Ack, Kind::Nak, Kind::Cnp, Kind::Notice, Kind::Count];

    /// Loss of packets of every kind.
    pub fn new(links: Links, probability: f64) -> Self {
        Self { links, probability, kinds: Self::KINDS.into() }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kinds = Self::KINDS
            .iter()
            .zip(["data", "ACKs", "NAKs", "CNPs", "notices", "counts"])
            .filter(|(kind, _)| self.kinds.contains(kind));
        let names: Vec<_> = kinds.map(|(_, name)| name).collect();
        let what = if names.len() == Self::KINDS.len() { "packets".into() } else { names.join(" and ") };
        // Single precision hides the product's rounding.
        write!(out, "loss of {}% of {what} on {}", (100.0 * self.probability) as f32, self.links)
    }
}

/// Random bit errors. A frame with one arrives with a bad FCS, and its receiver discards it. PFC frames are spared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Corruption {
    /// Where.
    pub links: Links,
    /// The chance that any one bit of a frame or of its FCS is wrong.
    pub bit_error_rate: f64,
}

impl Corruption {
    /// Bit errors at this rate.
    pub fn new(links: Links, bit_error_rate: f64) -> Self {
        Self { links, bit_error_rate }
    }
}

/// Which packet a [`ChosenLoss`] takes, given its number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Victim {
    /// That packet of the flow's data, which in a READ is a response.
    #[default]
    Data,
    /// The READ request that asks for the data from that packet on.
    Request,
    /// The ACK that has that packet's sequence number.
    Ack,
    /// The NAK that asks for that packet.
    Nak,
    /// The CNP of that number among those for the flow's QP.
    Cnp,
}

/// The loss of one packet, on the link of the host that sends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChosenLoss {
    /// The flow, counted from 0.
    pub flow: usize,
    /// What is lost.
    pub victim: Victim,
    /// The packet's number within the flow, from 0.
    pub packet: u64,
    /// It is lost the first so many times that it is sent. Of CNPs, this many in a row are lost.
    pub times: u32,
}

impl ChosenLoss {
    /// The packet is lost once.
    pub fn new(flow: usize, victim: Victim, packet: u64) -> Self {
        Self { flow, victim, packet, times: 1 }
    }
}

impl fmt::Display for ChosenLoss {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let what = match self.victim {
            Victim::Data => "packet",
            Victim::Request => "the request for packet",
            Victim::Ack => "the ACK of packet",
            Victim::Nak => "the NAK for packet",
            Victim::Cnp => "CNP",
        };
        write!(out, "loss of {what} {} of flow {}", self.packet, self.flow)?;
        match (self.times, self.victim) {
            (0 | 1, _) => Ok(()),
            (times, Victim::Cnp) => write!(out, " and the next {}", times - 1),
            (times, _) => write!(out, ", {times} times"),
        }
    }
}

/// A link that goes down. Its ends go on sending, and every frame that is on it while it is down is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outage {
    /// Where.
    pub links: Links,
    /// When it goes down.
    pub down: Time,
    /// When it is up again, if ever.
    pub up: Option<Time>,
    /// How long after it goes down the switches route around it, and after it is up they use it again. With `None` they
    /// never notice. A host keeps each QP on its link.
    pub reroute_after: Option<Time>,
}

impl Outage {
    /// The link goes down for good, and nothing routes around it.
    pub fn new(links: Links, down: Time) -> Self {
        Self { links, down, up: None, reroute_after: None }
    }

    /// Whether it is down at any instant from `first` to `last`.
    pub fn overlaps(&self, first: Time, last: Time) -> bool {
        self.down <= last && self.up.is_none_or(|up| first < up)
    }

    /// When the switches avoid it. They never notice an outage that is over before they would.
    pub fn detour(&self) -> Option<Range<Time>> {
        let delay = self.reroute_after.filter(|&delay| self.up.is_none_or(|up| self.down + delay < up))?;
        Some(self.down + delay..self.up.map_or(Time(u64::MAX), |up| up + delay))
    }

    /// Whether the tables lead round it at that time.
    pub fn is_avoided(&self, time: Time) -> bool {
        self.detour().is_some_and(|detour| detour.contains(&time))
    }

    /// The times from which packets may get through again: it is up, or routes have changed.
    pub fn repairs(&self) -> impl Iterator<Item = Time> + use<> {
        let detour = self.detour().map(|detour| [Some(detour.start), self.up.and(Some(detour.end))]);
        detour.into_iter().flatten().chain([self.up]).flatten()
    }
}

impl fmt::Display for Outage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} down at {:#}", self.links, self.down)?;
        self.up.map_or(Ok(()), |up| write!(out, " until {up:#}"))?;
        self.detour().map_or(Ok(()), |detour| write!(out, ", with a reroute at {:#}", detour.start))
    }
}
