//! Reads what `ibnetdiscover` prints. Spaces are optional, and lines of other kinds are passed over, as in a terminal's log.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Channel, Endpoint, Error, Rate, Subnet};

/// A node's record: its first line, and the lines of its ports.
struct Record<'a> {
    is_switch: bool,
    guid: u64,
    comment: &'a str,
    ports: Vec<PortLine<'a>>,
}

struct PortLine<'a> {
    line: usize,
    number: u8,
    guid: Option<u64>,
    /// The switch at the other end and its port, if that is a switch.
    peer: Option<(u64, u8)>,
    comment: &'a str,
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

fn port_number(text: &str) -> Option<u8> {
    between(text, '[', ']')?.parse().ok().filter(|number| (1..u8::MAX).contains(number))
}

/// The kind and GUID of an id such as `"S-0008f10400410015"`.
fn node_id(text: &str) -> Option<(&str, u64)> {
    let (kind, guid) = between(text, '"', '"')?.split_once('-')?;
    Some((kind, hex(guid)?))
}

fn port_line<'a>(line: usize, text: &str, comment: &'a str) -> Option<PortLine<'a>> {
    let (own, far) = text.split_at(text.find('"')?);
    let (kind, peer) = node_id(far)?;
    let peer = if kind == "S" { Some((peer, port_number(far)?)) } else { None };
    Some(PortLine { line, number: port_number(own)?, guid: between(own, '(', ')').and_then(hex), peer, comment })
}

fn records(text: &str) -> Result<Vec<Record<'_>>, Error> {
    let mut records = Vec::<Record>::new();
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let (text, comment) = line.trim().split_once('#').unwrap_or((line.trim(), ""));
        let malformed = |what: &str| Error::Line(number, format!("expected {what}"));
        let kind = text.split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
        if matches!(kind, "Switch" | "Ca" | "Rt") && text.contains('"') {
            let (_, guid) = node_id(text).ok_or_else(|| malformed("a node's id, such as \"S-0008f10400410015\""))?;
            records.push(Record { is_switch: kind == "Switch", guid, comment, ports: Vec::new() });
        } else if let Some(record) = records.last_mut()
            && text.strip_prefix('[').is_some_and(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()))
        {
            let port = port_line(number, text, comment);
            record.ports.push(port.ok_or_else(|| malformed("a port from 1 to 254, and its peer's id and port"))?);
        }
    }
    Ok(records)
}

/// The LIDs of `lid 16 lmc 1`. They begin at 0, which no port can keep, if they are not unicast LIDs.
fn lids(text: &str) -> Range<u16> {
    let number = |key| text.split_whitespace().skip_while(|word| *word != key).nth(1)?.parse::<u16>().ok();
    let base = number("lid").filter(|&base| base < 0xc000).unwrap_or(0);
    base..base + (1 << number("lmc").filter(|&lmc| lmc < 8).unwrap_or(0))
}

/// The nominal rate of a comment that ends as `4xSDR`.
fn rate(comment: &str) -> Option<Rate> {
    let (lanes, speed) = comment.split_whitespace().last()?.split_once('x')?;
    let mbps = match speed {
        "SDR" => 2_500,
        "DDR" => 5_000,
        "QDR" | "FDR10" => 10_000,
        "FDR" => 14_000,
        "EDR" => 25_000,
        "HDR" => 50_000,
        "NDR" => 100_000,
        _ => return None,
    };
    Some(Rate::mbps(mbps * u64::from(lanes.parse::<u8>().ok()?)))
}

impl Record<'_> {
    /// Its name, which may hold quotes, and what follows that.
    fn description(&self) -> (String, &str) {
        let quoted = self.comment.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
        quoted.map_or((format!("{:#x}", self.guid), self.comment), |(name, rest)| (name.into(), rest))
    }
}

impl Subnet {
    /// Reads the default form of `ibnetdiscover`'s output.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let records = records(text)?;
        let by_guid: BTreeMap<_, _> = records.iter().filter(|it| it.is_switch).map(|it| (it.guid, it)).collect();
        let guids: Vec<_> = by_guid.keys().copied().collect();
        let place = |port: &PortLine, guid: u64| {
            guids.binary_search(&guid).map_err(|_| Error::Line(port.line, format!("switch {guid:#x} has no record")))
        };
        let (mut switches, mut hosts, mut channels) = (Vec::new(), Vec::new(), Vec::new());
        for (from, record) in by_guid.values().enumerate() {
            let (name, rest) = record.description();
            switches.push(Endpoint { guid: record.guid, name, lids: lids(rest), switch: from, port: 0, rate: None });
            for port in &record.ports {
                let Some((peer, peer_port)) = port.peer else { continue };
                let (to, back) = (place(port, peer)?, Some((record.guid, port.number)));
                if !by_guid[&peer].ports.iter().any(|far| far.number == peer_port && far.peer == back) {
                    return Err(Error::Line(port.line, format!("switch {peer:#x} does not list this cable")));
                }
                channels.push(Channel { from, port: port.number, to, peer_port, rate: rate(port.comment) });
            }
        }
        for record in records.iter().filter(|record| !record.is_switch) {
            for line in &record.ports {
                let Some((peer, port)) = line.peer else { continue };
                let (guid, own) =
                    (line.guid.unwrap_or(record.guid), line.comment.split('"').next().unwrap_or_default());
                let (name, switch) = (record.description().0, place(line, peer)?);
                hosts.push(Endpoint { guid, name, lids: lids(own), switch, port, rate: rate(line.comment) });
            }
        }
        hosts.sort_by_key(|host| host.guid);
        Self::new(switches, hosts, channels)
    }
}
