//! ns-3's topology and flow files. Each reader also returns its warning about surplus records.

use weir_fabric::{Flow, Setup};
use weir_model::units::{Bytes, Time};
use weir_routing::{Link, NodeId, NodeKind, Topology};

use super::faults;
use super::words::{Word, Words};
use crate::scenario::MAX_FLOWS;

/// Whether a topology file is ns-3's: whether it begins with a number.
pub(crate) fn is_topology(text: &str) -> bool {
    Words::new(text).peek().is_some_and(|word| word.text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// A setup of the topology and its losses. A link whose error rate is 0 has the usual one.
pub(crate) fn topology(text: &str, usual_error_rate: f64) -> Result<(Setup, Option<String>), String> {
    let mut words = Words::new(text);
    let nodes: usize = words.read("the number of nodes")?;
    let switches: usize = words.read("the number of switches")?;
    let links: usize = words.read("the number of links")?;
    if nodes > Topology::MAX_NODES {
        return Err(weir_routing::Error::TooManyNodes.to_string());
    }
    let mut kinds = vec![NodeKind::Host; nodes];
    for _ in 0..switches {
        let switch: usize = words.read("a switch's number")?;
        *kinds.get_mut(switch).ok_or_else(|| format!("switch {switch} is not among the {nodes} nodes"))? =
            NodeKind::Switch;
    }
    let mut topology = Topology::default();
    kinds.into_iter().try_for_each(|kind| topology.add(kind).map(drop)).map_err(|error| error.to_string())?;
    let mut error_rates = Vec::new();
    for read in 0..links {
        let Word { line, .. } = words.peek().ok_or_else(|| format!("it declares {links} links, but has {read}"))?;
        let (a, b) = (words.read("a link's first node")?, words.read("a link's second node")?);
        let rate = words.read("a rate, such as 100Gbps")?;
        let delay = words.word("a delay")?;
        let delay = format!("{}s", delay.text).parse().or_else(|_| delay.parse("a delay, such as 1000ns"))?;
        let error_rate = faults::error_rate(words.word("an error rate")?)?;
        error_rates.push(([a, b].map(NodeId), if error_rate > 0.0 { error_rate } else { usual_error_rate }));
        topology
            .connect(NodeId(a), NodeId(b), Link::new(rate, delay))
            .map_err(|error| format!("line {line}: {error}"))?;
    }
    let mut setup = Setup::new(topology);
    setup.faults = faults::losses(&error_rates);
    Ok((setup, words.surplus(links, "links")))
}

pub(crate) fn flows(text: &str) -> Result<(Vec<Flow>, Option<String>), String> {
    let mut words = Words::new(text);
    let count: usize = words.read("the number of flows")?;
    if count > MAX_FLOWS {
        return Err(format!("it declares {count} flows, but a scenario holds at most {MAX_FLOWS}"));
    }
    // ConWeave's files have no destination port.
    let first_record = words.peek().and_then(|word| text.lines().nth(word.line - 1));
    let has_port = first_record.is_none_or(|line| line.split_whitespace().count() != 5);
    let mut flows = Vec::new();
    for read in 0..count {
        words.peek().ok_or_else(|| format!("it declares {count} flows, but has {read}"))?;
        let (from, to) = (words.read("a flow's source")?, words.read("a flow's destination")?);
        let mut flow = Flow::new(NodeId(from), NodeId(to), Bytes(0));
        flow.priority = words.read("a priority")?;
        if has_port {
            flow.dest_port = words.read("a destination port")?;
        }
        flow.size = Bytes(words.read("a size in bytes")?);
        flow.start = seconds(words.word("a start time")?)?;
        flows.push(flow);
    }
    Ok((flows, words.surplus(count, "flows")))
}

/// ns-3 rounds the exact value of the double down to a nanosecond, which is often one less than the digits say.
pub(super) fn seconds(word: Word) -> Result<Time, String> {
    let seconds: f64 = word.parse("a time in seconds")?;
    if !(0.0..=14_400.0).contains(&seconds) {
        return Err(word.unexpected("a time from 0 to 14400 seconds"));
    }
    Ok(Time::ns(((((seconds * 2f64.powi(64)) as u128) * 1_000_000_000) >> 64) as u64))
}
