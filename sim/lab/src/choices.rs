//! The named choices that scenarios and the command line share.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use weir_fabric::Framing;
use weir_routing::{NodeId, Topology};

use crate::names::{choose, name_of, same};

const FRAMINGS: [(&str, Framing); 2] = [("roce", Framing::Roce), ("ns3", Framing::Ns3)];

pub(crate) fn framing_name(framing: Framing) -> &'static str {
    name_of(framing, &FRAMINGS)
}

/// Reads `roce` or `ns3`.
pub fn parse_framing(text: &str) -> Result<Framing, String> {
    choose(text, "framing", &FRAMINGS)
}

/// A congestion control algorithm, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Line rate.
    None,
    /// The flow's `rate`.
    Fixed,
    /// DCQCN.
    #[default]
    Dcqcn,
    /// ENCC.
    Encc,
    /// Dart.
    Dart,
    /// One that a [`Registry`](crate::Registry) must have when the scenario is loaded.
    Registered(String),
}

impl Algorithm {
    /// Those that the NIC has.
    pub(crate) const OWN: [Self; 5] = [Self::None, Self::Fixed, Self::Dcqcn, Self::Encc, Self::Dart];

    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        match self {
            Self::None => "none",
            Self::Fixed => "fixed",
            Self::Dcqcn => "dcqcn",
            Self::Encc => "encc",
            Self::Dart => "dart",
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
            return Err(format!("{text:?} is not the name of one algorithm, such as dcqcn"));
        }
        Ok(Self::OWN.into_iter().find(|own| same(own.name(), &name)).unwrap_or(Self::Registered(name)))
    }
}

/// What simulates the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The fastest, which is the compiled back end.
    #[default]
    Auto,
    /// The exported Verilog, as machine code that is made at run time.
    Compiled,
    /// The exported Verilog, under Verilator.
    Verilator,
    /// rust-hdl's own simulator.
    Native,
}

impl Backend {
    const NAMES: [(&str, Self); 4] =
        [("auto", Self::Auto), ("compiled", Self::Compiled), ("verilator", Self::Verilator), ("native", Self::Native)];

    pub(crate) fn resolve(self) -> weir_cosim::Backend {
        match self {
            Self::Auto | Self::Compiled => weir_cosim::Backend::Compiled,
            Self::Verilator => weir_cosim::Backend::Verilator,
            Self::Native => weir_cosim::Backend::Native,
        }
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, "back end", &Self::NAMES)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(name_of(*self, &Self::NAMES))
    }
}

/// Node numbers and ranges of them: `0,4,8-15`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Nodes(Vec<RangeInclusive<u16>>);

impl Nodes {
    /// More than any fabric has, so that a short text cannot stand for billions.
    const MOST: usize = 1 << 16;

    pub fn iter(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().cloned().flatten().map(|node| NodeId(node.into()))
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(ExactSizeIterator::len).sum()
    }
}

impl fmt::Display for Nodes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |range: &RangeInclusive<u16>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        f.pad(&self.0.iter().map(show).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Nodes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
        };
        let ranges = text.split(',').map(range).collect::<Option<_>>();
        let nodes = ranges.map(Self).ok_or_else(|| format!("{text:?} is not a list of nodes, such as 0,4,8-15"))?;
        if nodes.len() > Self::MOST {
            return Err(format!("a list has at most {} nodes", Self::MOST));
        }
        Ok(nodes)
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
    pub(crate) key: String,
    pub(crate) value: String,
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
