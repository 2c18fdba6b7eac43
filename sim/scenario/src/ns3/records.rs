//! ns-3's topology and flow files. Each reader also returns its warning about surplus records.

use weir_fabric::traffic::MAX_FLOWS;
use weir_fabric::{Flow, Setup};
use weir_input::lines;
use weir_model::units::{Bytes, Time};
use weir_routing::{Link, NodeId, NodeKind, Topology};

use super::faults;
use super::words::{Word, Words};
use crate::origins::Listing;

/// Whether a topology file is ns-3's: whether it begins with a number.
pub(crate) fn is_topology(text: &str) -> bool {
    Words::new(text).peek().is_some_and(|word| word.text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether a flow file is ns-3's: whether it begins with a count, and is no title such as `2024 flows`.
pub(crate) fn is_flows(text: &str) -> bool {
    let mut words = Words::new(text);
    words.read::<u128>("a count").is_ok() && words.peek().is_none_or(|word| word.text.parse::<i128>().is_ok())
}

/// A setup of the topology and its losses. A link whose error rate is 0 has the usual one.
pub(crate) fn topology(text: &str, usual_error_rate: f64) -> Result<(Setup, Option<String>), String> {
    let mut words = Words::new(text);
    let [nodes, switches, links] = counts(text, &mut words)?;
    if nodes > Topology::MAX_NODES {
        return Err(weir_routing::Error::TooManyNodes.to_string());
    }
    let mut kinds = vec![NodeKind::Host; nodes];
    for _ in 0..switches {
        let word = words.word("a switch's number")?;
        let kind = kinds.get_mut(word.parse::<usize>("a switch's number")?);
        *kind.ok_or_else(|| word.placed(format!("switch {} is not among the {nodes} nodes", word.text)))? =
            NodeKind::Switch;
    }
    let mut topology = Topology::default();
    kinds.into_iter().try_for_each(|kind| topology.add(kind).map(drop)).map_err(|error| error.to_string())?;
    let mut error_rates = Vec::new();
    for read in 0..links {
        let Word { line, .. } = words.peek().ok_or_else(|| format!("it declares {links} links, but has {read}"))?;
        let (a, b) = (words.read("a link's first node")?, words.read("a link's second node")?);
        let rate = words.word("a rate")?.rate()?;
        let delay = words.word("a delay")?.quantity_in("s")?;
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

/// The counts of nodes, switches and links. ns3-datacenter's files also count the leaves, before the links, and those
/// of its Reverie example add two rates. Only the lines tell these from a header that runs on into the switches.
fn counts(text: &str, words: &mut Words) -> Result<[usize; 3], String> {
    let mut rows = lines(text).map(|(row, _)| row.split_whitespace().take(7).collect::<Vec<_>>());
    let [header, next] = [(); 2].map(|()| rows.find(|row| !row.is_empty()).unwrap_or_default());
    let is_rate = |word: &str| word.parse().is_ok_and(|rate: f64| rate > Topology::MAX_NODES as f64);
    let (has_leaves, rates) = match header[..] {
        [_, switches, _, _] => (switches != "1" || next.len() == 1, 0),
        [_, _, _, _, edge, uplink] if is_rate(edge) && is_rate(uplink) => (true, 2),
        _ => (false, 0),
    };
    let (nodes, switches) = (words.read("the number of nodes")?, words.read("the number of switches")?);
    if has_leaves {
        words.read::<usize>("the number of leaves")?;
    }
    let links = words.read("the number of links")?;
    (0..rates).try_for_each(|_| words.word("a rate").map(drop))?;
    Ok([nodes, switches, links])
}

pub(crate) fn flows(text: &str) -> Result<(Listing, Option<String>), String> {
    let mut words = Words::new(text);
    let count: usize = words.read("the number of flows")?;
    if count > MAX_FLOWS {
        return Err(format!("it declares {count} flows, but a scenario holds at most {MAX_FLOWS}"));
    }
    // ConWeave's files have no destination port.
    let has_port = words.peek().is_none_or(|first| Words::new(text).count_on(first.line) != 5);
    let mut flows = Listing::default();
    for read in 0..count {
        let Word { line, .. } = words.peek().ok_or_else(|| format!("it declares {count} flows, but has {read}"))?;
        let (from, to) = (words.read("a flow's source")?, words.read("a flow's destination")?);
        let mut flow = Flow::new(NodeId(from), NodeId(to), Bytes(0));
        flow.priority = words.read("a priority")?;
        if has_port {
            flow.dest_port = words.read("a destination port")?;
        }
        let size = words.word("a size")?;
        let has_unit = size.text.ends_with(char::is_alphabetic);
        flow.size = if has_unit { size.quantity()? } else { Bytes(size.parse("a size in bytes")?) };
        flow.start = seconds(words.word("a start time")?)?;
        flows.push(flow, line);
    }
    Ok((flows, words.surplus(count, "flows")))
}

/// A stop time. One that no run reaches, such as ASTRA-sim's 4e13, means no stop.
pub(super) fn stop(word: Word) -> Result<Time, String> {
    let is_late = |seconds: f64| seconds * 1e12 >= Setup::END_OF_TIME.0 as f64;
    let is_never =
        word.text.parse().is_ok_and(is_late) || word.quantity().is_ok_and(|it: Time| it > Setup::END_OF_TIME);
    if is_never { Ok(Setup::END_OF_TIME) } else { seconds(word) }
}

/// ns-3 rounds the exact value of the double down to a nanosecond, which is often one less than the digits say.
fn seconds(word: Word) -> Result<Time, String> {
    let Ok(seconds) = word.text.parse::<f64>() else {
        let time = Some(word.quantity()?).filter(|time| *time <= Setup::END_OF_TIME);
        return time.ok_or_else(|| word.unexpected("a time within four hours"));
    };
    if !(0.0..=14_400.0).contains(&seconds) {
        return Err(word.unexpected("a time from 0 to 14400 seconds"));
    }
    Ok(Time::ns(((((seconds * 2f64.powi(64)) as u128) * 1_000_000_000) >> 64) as u64))
}
