//! Lists of nodes.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use weir_routing::NodeId;

/// Node numbers and ranges of them: `0,4,8-15`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nodes(Vec<RangeInclusive<u16>>);

impl Nodes {
    /// More than any fabric has, so that a short text cannot stand for billions.
    const MOST: usize = 1 << 16;

    /// The nodes, as they are listed.
    pub fn iter(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().cloned().flatten().map(|node| NodeId(node.into()))
    }

    /// How many they are: at least one.
    pub fn count(&self) -> usize {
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
        if nodes.count() > Self::MOST {
            return Err(format!("a list has at most {} nodes", Self::MOST));
        }
        Ok(nodes)
    }
}
