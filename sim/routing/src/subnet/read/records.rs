//! A record for each node, as `ibnetdiscover` prints by default. The net files of `ibsim` are the same with less in them.
//!
//! Spaces are optional, and lines of other kinds are passed over, as in a terminal's log.

use std::ops::Range;

use super::{Error, Node, Port, hex, lids, lines, port_number, rate};

/// The GUIDs of nodes whose ids hold none, which count up as in `ibsim`.
#[derive(Clone, Copy)]
struct Guids {
    base: u64,
    next: u64,
}

const SWITCH: usize = 0;
const ADAPTER: usize = 1;
const ROUTER: usize = 2;

pub(super) fn read(text: &str) -> Result<Vec<Node<'_>>, Error> {
    let (mut nodes, mut guids) = (Vec::new(), [0x20_0000, 0x10_0000, 0].map(|base| Guids { base, next: base }));
    for (line, whole) in lines(text) {
        let (text, comment) = whole.split_once('#').unwrap_or((whole, ""));
        let (word, rest) = text.split_at(text.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(text.len()));
        let is_quoted = rest.contains('"');
        let mut add = |kind: usize, guids: &mut [Guids]| {
            node(line, kind == SWITCH, rest, comment, &mut guids[kind].next).map(|node| nodes.push(node))
        };
        let outcome = match word.to_ascii_lowercase().as_str() {
            "switch" if is_quoted => add(SWITCH, &mut guids),
            "ca" | "hca" if is_quoted => add(ADAPTER, &mut guids),
            "rt" if is_quoted => add(ROUTER, &mut guids),
            "switchguid" | "switchguids" => guids[SWITCH].set(rest),
            "caguid" | "caguids" | "hcaguids" => guids[ADAPTER].set(rest),
            "rtguid" | "rtguids" => guids[ROUTER].set(rest),
            "include" | "module" if is_quoted => Err(format!("ibsim's {word:?} is not supported")),
            "" if rest.starts_with('@') && is_quoted => Err("ibsim's aliases are not supported".into()),
            "" if is_port(rest) => match nodes.last_mut() {
                Some(node) => port(line, node, rest, comment).map(|port| node.ports.push(port)),
                None if is_quoted => Err("this port follows no line of Switch, Ca or Hca".into()),
                None => Ok(()),
            },
            _ => Ok(()),
        };
        outcome.map_err(|cause| Error::Line(line, cause))?;
    }
    Ok(nodes)
}

impl Guids {
    /// Follows `=0x200000`, or `+16`, which counts from the last such base.
    fn set(&mut self, text: &str) -> Result<(), String> {
        let text = text.split('(').next().unwrap_or_default().trim();
        let value = |sign| number(text.strip_prefix(sign)?.trim());
        self.base = value('=').unwrap_or(self.base);
        self.next = value('=').or_else(|| self.base.checked_add(value('+')?)).ok_or("expected a GUID")?;
        Ok(())
    }
}

fn number(text: &str) -> Option<u64> {
    if text.starts_with("0x") || text.starts_with("0X") { hex(text) } else { text.parse().ok() }
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// What lies before an id, the id, and what lies after it.
fn around_id(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('"')?;
    rest.split_once('"').map(|(id, after)| (before, id, after))
}

fn is_port(text: &str) -> bool {
    between(text, '[', ']').is_some_and(|it| text.starts_with('[') && it.trim().parse::<u64>().is_ok())
}

fn node<'a>(line: usize, is_switch: bool, text: &'a str, comment: &'a str, next: &mut u64) -> Result<Node<'a>, String> {
    let head = around_id(text).and_then(|(ports, id, _)| Some((ports.trim().parse::<u8>().ok()?, id)));
    let (ports, id) = head.ok_or("expected a number of ports up to 255, and an id in quotes")?;
    let in_id = ["S-", "H-", "R-"].iter().find_map(|kind| id.strip_prefix(kind)).filter(|digits| digits.len() == 16);
    let guid = in_id.and_then(hex).unwrap_or(*next);
    *next = guid.wrapping_add(if is_switch { 1 } else { u64::from(ports) + 1 });
    // A name may hold quotes.
    let described = comment.trim_start().strip_prefix('"').and_then(|rest| rest.rsplit_once('"'));
    let (name, rest) = described.unwrap_or((id, comment));
    let name = if name.is_empty() { id } else { name };
    Ok(Node { line, id, is_switch, guid, name, lids: own_lids(rest)?, ports: Vec::new() })
}

fn port<'a>(line: usize, node: &Node, text: &'a str, comment: &str) -> Result<Port<'a>, String> {
    let fields = around_id(text).and_then(|(own, peer, far)| {
        let peer_port = if far.contains('[') { port_number(between(far, '[', ']')?)? } else { 1 };
        Some((own, port_number(between(own, '[', ']')?)?, peer, peer_port))
    });
    let (own, number, peer, peer_port) = fields.ok_or("expected a port from 1 to 254, and its peer's id and port")?;
    let guid = between(own, '(', ')').map_or(Some(node.guid.wrapping_add(number.into())), hex);
    // A host's LIDs come before its peer's name, and the rate after.
    let (before, after) = (comment.split('"').next(), comment.rsplit('"').next());
    let lids = if node.is_switch { 0..1 } else { own_lids(before.unwrap_or_default())? };
    let mut links = after.unwrap_or_default().split_whitespace().filter_map(|word| word.split_once('x'));
    let rate = links.find_map(|(lanes, speed)| rate(lanes, speed));
    Ok(Port { line, number, guid: guid.ok_or("expected a GUID in the parentheses")?, lids, peer, peer_port, rate })
}

/// The LIDs of `lid 16 lmc 1`.
fn own_lids(text: &str) -> Result<Range<u16>, String> {
    let word = |key| text.split_whitespace().skip_while(|word| *word != key).nth(1).unwrap_or("0");
    let (lid, lmc) = (word("lid"), word("lmc"));
    let base = number(lid).and_then(|lid| lid.try_into().ok()).ok_or_else(|| format!("{lid:?} is no LID"))?;
    lmc.parse().ok().and_then(|lmc| lids(base, lmc)).ok_or_else(|| format!("the LMC is {lmc:?}, but must be 0 to 7"))
}
