//! InfiniBand subnets, and forwarding tables for them that cannot deadlock.
//!
//! Unlike a [`Topology`](crate::Topology), a subnet keeps its GUIDs, LIDs and port numbers, and has one port for each LID
//! in its tables.

mod addresses;
mod audit;
mod fabric;
mod lfts;
mod read;
#[cfg(test)]
mod tests;
mod updown;
mod write;

use std::collections::VecDeque;
use std::ops::Range;

use weir_model::units::{Rate, Time};

pub use self::audit::Audit;
pub use self::lfts::Lfts;
pub use self::updown::{Order, Rule};
pub use self::write::{Cores, Registers};

/// Why a subnet or its tables cannot be read or routed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("it has no {0}")]
    Missing(&'static str),
    #[error("the fabric is disconnected: no cables lead from switch {0:?} to switch {1:?}")]
    Disconnected(String, String),
    #[error("there are {counts} counts of LIDs for {hosts} hosts")]
    Counts { counts: usize, hosts: usize },
    #[error("{0}")]
    Unfit(String),
    #[error("it has {count} {what}, but the limit is {most}")]
    Limit { what: &'static str, count: usize, most: usize },
    #[error("host {0:?} has no LID")]
    NoLid(String),
    #[error("LID {0} belongs to both {1:?} and {2:?}")]
    Clash(u16, String, String),
    #[error("no switch has the name or GUID {0:?}")]
    NoSwitch(String),
    #[error("several switches are called {0:?}, so give the GUID of one, such as {1:#x}")]
    Ambiguous(String, u64),
    #[error(transparent)]
    Topology(#[from] crate::Error),
    #[error(transparent)]
    Lids(#[from] crate::LidError),
}

/// What has LIDs: a switch's port 0, or the port of a host.
#[derive(Clone, Debug)]
struct Endpoint {
    guid: u64,
    name: String,
    /// They begin at 0 if it has none yet.
    lids: Range<u16>,
    /// The switch, and its port, by which packets reach it.
    switch: usize,
    port: u8,
    /// Those of a host's cable, if the file gives them.
    rate: Option<Rate>,
    delay: Option<Time>,
}

/// One direction of a cable between two switches, or from one to itself.
#[derive(Clone, Copy, Debug)]
struct Channel {
    from: usize,
    port: u8,
    to: usize,
    peer_port: u8,
    rate: Option<Rate>,
    delay: Option<Time>,
}

/// A connected fabric of switches, and the hosts on them.
#[derive(Clone, Debug)]
pub struct Subnet {
    /// In order of GUID.
    switches: Vec<Endpoint>,
    /// In order of GUID too.
    hosts: Vec<Endpoint>,
    /// In order of switch and port.
    channels: Vec<Channel>,
    /// Where each switch's begin, and then their count.
    first_channels: Vec<usize>,
    /// The hosts on each switch.
    senders: Vec<u64>,
}

impl Subnet {
    /// The most switches.
    const MAX_SWITCHES: usize = 2048;

    fn new(switches: Vec<Endpoint>, hosts: Vec<Endpoint>, mut channels: Vec<Channel>) -> Result<Self, Error> {
        if switches.len() > Self::MAX_SWITCHES {
            return Err(Error::Limit { what: "switches", count: switches.len(), most: Self::MAX_SWITCHES });
        }
        channels.sort_by_key(|channel| (channel.from, channel.port));
        let first = |switch| channels.partition_point(|channel| channel.from < switch);
        let (first_channels, mut senders) = ((0..=switches.len()).map(first).collect(), vec![0; switches.len()]);
        hosts.iter().for_each(|host| senders[host.switch] += 1);
        let subnet = Self { switches, hosts, channels, first_channels, senders };
        let name = |switch: usize| subnet.switches[switch].name.clone();
        subnet.switches.first().ok_or(Error::Missing("switch, as ibnetdiscover or ibsim would list one in UTF-8"))?;
        match subnet.distances([0]).iter().position(|&hops| hops == usize::MAX) {
            Some(apart) => Err(Error::Disconnected(name(0), name(apart))),
            None if subnet.hosts.is_empty() && subnet.channels.is_empty() => Err(Error::Missing("cable")),
            None => Ok(subnet),
        }
    }

    /// The number of hosts: of adapters' ports that are cabled to a switch.
    pub fn host_count(&self) -> usize {
        self.hosts.len()
    }

    /// The number of switches.
    pub fn switch_count(&self) -> usize {
        self.switches.len()
    }

    /// The name and GUID of a switch, by its number in an [`Order`].
    pub fn switch(&self, number: usize) -> (&str, u64) {
        let switch = &self.switches[number % self.switches.len()];
        (&switch.name, switch.guid)
    }

    /// The number, for an [`Order`], of the switch that has this name or hexadecimal GUID.
    pub fn find_switch(&self, key: &str) -> Result<usize, Error> {
        let mut named = self.switches.iter().filter(|switch| switch.name == key);
        match (named.next(), named.next()) {
            (Some(switch), None) => Ok(switch.switch),
            (Some(switch), Some(_)) => Err(Error::Ambiguous(key.into(), switch.guid)),
            (None, _) => self.switch_with_guid(key).ok_or_else(|| Error::NoSwitch(key.into())),
        }
    }

    fn switch_with_guid(&self, guid: &str) -> Option<usize> {
        self.switches.binary_search_by_key(&read::hex(guid)?, |switch| switch.guid).ok()
    }

    fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.hosts.iter().chain(&self.switches)
    }

    /// The numbers of the channels that leave a switch.
    fn exits(&self, switch: usize) -> Range<usize> {
        self.first_channels[switch]..self.first_channels[switch + 1]
    }

    fn neighbours(&self, switch: usize) -> impl Iterator<Item = usize> {
        self.channels[self.exits(switch)].iter().map(|channel| channel.to)
    }

    /// Each switch's hops from the nearest of `sources`.
    fn distances(&self, sources: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut hops, mut frontier) = (vec![usize::MAX; self.switches.len()], VecDeque::from_iter(sources));
        frontier.iter().for_each(|&source| hops[source] = 0);
        while let Some(switch) = frontier.pop_front() {
            for next in self.neighbours(switch) {
                if hops[next] == usize::MAX {
                    hops[next] = hops[switch] + 1;
                    frontier.push_back(next);
                }
            }
        }
        hops
    }
}
