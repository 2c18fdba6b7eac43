//! The named choices that scenarios and the command line share.

use std::fmt;
use std::str::FromStr;

use weir_algorithms::Entry;
use weir_fabric::Framing;
use weir_input::Nodes;
use weir_input::names::{choose, find, name_of, same};
use weir_routing::{NodeId, Topology};

const FRAMINGS: [(&str, Framing); 2] = [("roce", Framing::Roce), ("ns3", Framing::Ns3)];

pub(crate) fn framing_name(framing: Framing) -> &'static str {
    name_of(framing, &FRAMINGS)
}

/// Reads `roce` or `ns3`.
pub fn parse_framing(text: &str) -> Result<Framing, String> {
    choose(text, "framing", &FRAMINGS)
}

/// A congestion control algorithm, by name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Line rate.
    None,
    /// The flow's `rate`.
    Fixed,
    /// One that a [`Registry`](crate::Registry) must have when the scenario is loaded.
    Registered(String),
}

impl Default for Algorithm {
    fn default() -> Self {
        Self::Registered(weir_algorithms::DEFAULT.into())
    }
}

impl Algorithm {
    /// Those that need no entry in a registry.
    const PLAIN: [Self; 2] = [Self::None, Self::Fixed];

    /// Those, and then the ones with these entries.
    pub(crate) fn all(entries: &[Entry]) -> impl Iterator<Item = Self> {
        Self::PLAIN.into_iter().chain(entries.iter().map(|entry| Self::Registered(entry.name.clone())))
    }

    /// The same as it was registered, however it is spelt.
    pub(crate) fn among(&self, entries: &[Entry]) -> Result<Self, String> {
        let all: Vec<_> = Self::all(entries).collect();
        find(self.name(), "algorithm", all.iter().map(Self::name))?.parse()
    }

    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        match self {
            Self::None => "none",
            Self::Fixed => "fixed",
            Self::Registered(name) => name,
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Algorithm {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        if !is_word || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Err(format!("{text:?} is not the name of one algorithm, such as {}", Self::default()));
        }
        Ok(Self::PLAIN.into_iter().find(|own| same(own.name(), &name)).unwrap_or(Self::Registered(name)))
    }
}

/// Which nodes are hardware: `none`, `all`, `nics`, `switches`, or node numbers such as `0,4,8-15`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    nics: bool,
    switches: bool,
    listed: Option<Nodes>,
}

impl Placement {
    /// Whether NICs and whether switches are hardware.
    const KINDS: [(&str, (bool, bool)); 4] =
        [("none", (false, false)), ("all", (true, true)), ("nics", (true, false)), ("switches", (false, true))];

    pub(crate) fn nodes(&self, topology: &Topology) -> Vec<NodeId> {
        let by_kind = topology.nodes().filter(|&node| if topology.is_switch(node) { self.switches } else { self.nics });
        let nodes: std::collections::BTreeSet<_> = by_kind.chain(self.listed.iter().flat_map(Nodes::iter)).collect();
        nodes.into_iter().collect()
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.listed {
            Some(nodes) => nodes.fmt(f),
            None => f.pad(name_of((self.nics, self.switches), &Self::KINDS)),
        }
    }
}

impl FromStr for Placement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(Self { listed: Some(text.parse()?), ..Self::default() });
        }
        let (nics, switches) =
            choose(text, "set of nodes", &Self::KINDS).map_err(|error| error + ", or node numbers")?;
        Ok(Self { nics, switches, listed: None })
    }
}

/// `KEY=VALUE`: a change to one key of a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The dotted key.
    pub key: String,
    /// Its value, as it was typed.
    pub value: String,
}

impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in switch.buffer=4MiB")?;
        Ok(Self { key: key.trim().into(), value: value.trim().into() })
    }
}
