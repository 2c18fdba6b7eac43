//! Reads the files that describe a subnet. Each form becomes a list of nodes, which is then checked as a whole.

mod counts;
mod ports;
mod records;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use weir_model::units::Rate;

use super::{Channel, Endpoint, Error, Subnet};
use crate::lids::{LAST_LID, MOST_LMC};

/// Four times what InfiniBand allows, and short enough for OpenSM to read a line that holds it.
const LONGEST_NAME: usize = 256;

/// A switch, an adapter or a router.
struct Node<'a> {
    line: usize,
    /// What other nodes' cables call it.
    id: &'a str,
    is_switch: bool,
    guid: u64,
    name: &'a str,
    /// A switch's own.
    lids: Range<u16>,
    ports: Vec<Port<'a>>,
}

/// One end of a cable.
struct Port<'a> {
    line: usize,
    number: u8,
    /// A host's own, as are the LIDs.
    guid: u64,
    lids: Range<u16>,
    peer: &'a str,
    peer_port: u8,
    rate: Option<Rate>,
}

impl Subnet {
    /// The longest text that [`Self::parse`] takes, in bytes.
    pub const MAX_TEXT: usize = 64 << 20;

    /// Reads the output of `ibnetdiscover`, with or without `-p`, or a net file of `ibsim`.
    ///
    /// No LID is changed, so some may be missing or clash: call [`Self::mend_lids`] or [`Self::readdress`] before routing,
    /// and [`Self::verify_lids`] before checking tables from elsewhere.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > Self::MAX_TEXT {
            return Err(Error::Limit { what: "bytes", count: text.len(), most: Self::MAX_TEXT });
        }
        let nodes = records::read(text)?;
        if !nodes.is_empty() {
            return assemble(nodes, true);
        }
        let mut subnet = assemble(ports::read(text)?, false)?;
        subnet.infer_lmc();
        Ok(subnet)
    }
}

/// The lines of a text, numbered. Some spreadsheets end them with a carriage return alone.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// The same, trimmed.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    rows(text).map(|(number, row)| (number, row.trim()))
}

/// A hexadecimal number, with or without `0x`.
pub(super) fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text), 16).ok()
}

fn port_number(text: &str) -> Option<u8> {
    text.trim().parse().ok().filter(|number| (1..u8::MAX).contains(number))
}

/// A port's LIDs. They begin at 0, which no port can keep, unless `base` is a unicast LID.
fn lids(base: u16, lmc: u8) -> Option<Range<u16>> {
    let base = if usize::from(base) <= LAST_LID { base } else { 0 };
    (lmc <= MOST_LMC).then(|| base..base + (1 << lmc))
}

/// The nominal rate of a width such as `4` and a speed such as `SDR`.
fn rate(lanes: &str, speed: &str) -> Option<Rate> {
    let mbps = match speed {
        "SDR" => 2_500,
        "DDR" => 5_000,
        "QDR" | "FDR10" => 10_000,
        "FDR" => 14_000,
        "EDR" => 25_000,
        "HDR" => 50_000,
        "NDR" => 100_000,
        "XDR" => 200_000,
        _ => return None,
    };
    Some(Rate::mbps(mbps * u64::from(lanes.parse::<std::num::NonZeroU8>().ok()?.get())))
}

/// Sorts everything by GUID, so that the order of a file's lines makes no difference.
///
/// Each cable must be listed at both ends, which shows a file that is cut short. A record that is typed may leave hosts out.
fn assemble(mut nodes: Vec<Node>, may_omit_hosts: bool) -> Result<Subnet, Error> {
    nodes.sort_by_key(|node| (!node.is_switch, node.guid, node.line));
    let (mut places, mut ends) = (HashMap::new(), HashMap::new());
    for (place, node) in nodes.iter().enumerate() {
        if node.name.len() > LONGEST_NAME {
            return Err(Error::Line(node.line, format!("a name has at most {LONGEST_NAME} bytes")));
        }
        if let Some(first) = places.insert(node.id, place) {
            return Err(Error::Line(node.line, format!("{:?} is also listed on line {}", node.id, nodes[first].line)));
        }
        for port in &node.ports {
            if let Some(Port { line, number, .. }) = ends.insert((node.id, port.number), port) {
                return Err(Error::Line(port.line, format!("port {number} is also listed on line {line}")));
            }
        }
    }
    let (mut switches, mut hosts, mut channels) = (Vec::new(), Vec::new(), Vec::new());
    let (mut guid_lines, mut cable_lines) = (HashMap::new(), HashMap::new());
    let mut claim = |guid: u64, line| match guid_lines.insert(guid, line) {
        Some(first) => Err(Error::Line(line, format!("the port of line {first} has the GUID {guid:#x} too"))),
        None => Ok(guid),
    };
    for (from, node) in nodes.iter().enumerate() {
        let name = || node.name.replace(char::is_control, " ");
        if node.is_switch {
            let (guid, lids) = (claim(node.guid, node.line)?, node.lids.clone());
            switches.push(Endpoint { guid, name: name(), lids, switch: from, port: 0, rate: None, delay: None });
        }
        for port in &node.ports {
            let Port { line, peer, peer_port, .. } = *port;
            let fault = |what: &str| Error::Line(line, format!("{peer:?} {what}"));
            let to = *places.get(peer).ok_or_else(|| fault("is not listed itself; is the file cut short?"))?;
            let far = ends.get(&(peer, peer_port));
            if !far.map_or(may_omit_hosts && !node.is_switch, |far| (far.peer, far.peer_port) == (node.id, port.number))
            {
                return Err(fault(&format!("does not list this cable at its port {peer_port}")));
            }
            if let Some(first) = cable_lines.insert((to, peer_port), line) {
                return Err(fault(&format!("has the cable of line {first} at its port {peer_port} too")));
            }
            // Ends that disagree work at the slower one's rate.
            let rate = port.rate.into_iter().chain(far.and_then(|far| far.rate)).min();
            match (node.is_switch, nodes[to].is_switch) {
                (true, true) => channels.push(Channel { from, port: port.number, to, peer_port, rate, delay: None }),
                (true, false) => {}
                (false, true) => {
                    let (guid, lids) = (claim(port.guid, line)?, port.lids.clone());
                    hosts.push(Endpoint { guid, name: name(), lids, switch: to, port: peer_port, rate, delay: None });
                }
                (false, false) => return Err(fault("is no switch, so this host is disconnected from the fabric")),
            }
        }
    }
    hosts.sort_by_key(|host| host.guid);
    Subnet::new(switches, hosts, channels)
}
