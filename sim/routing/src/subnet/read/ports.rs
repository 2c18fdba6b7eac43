//! A line for each port, as `ibnetdiscover -p` prints. It gives no LMC.
//!
//! ```text
//! CA  4  1 0x0000000000100001 4x QDR - SW  2  7 0x0000000000200000 ( 'host' - 'switch' )
//! SW  2  8 0x0000000000200000 4x ???                                 'switch'
//! ```

use std::collections::HashMap;
use std::ops::Range;

use super::{Error, Node, Port, hex, lids, lines, port_number, rate};

const KINDS: [&str; 3] = ["SW", "CA", "RT"];

/// The four words that name one end of a cable.
struct End<'a> {
    is_switch: bool,
    lids: Range<u16>,
    port: u8,
    id: &'a str,
    guid: u64,
}

impl<'a> End<'a> {
    fn new(words: &[&'a str]) -> Option<Self> {
        let &[kind, lid, port, id, ..] = words else { return None };
        let lids = lids(lid.parse().ok()?, 0)?;
        Some(Self { is_switch: kind == "SW", lids, port: port_number(port)?, id, guid: hex(id)? })
    }
}

pub(super) fn read(text: &str) -> Result<Vec<Node<'_>>, Error> {
    let (mut nodes, mut places) = (Vec::new(), HashMap::new());
    for (line, text) in lines(text) {
        let (fields, names) = text.split_once('\'').unwrap_or((text, ""));
        let words: Vec<_> = fields.split_whitespace().collect();
        if words.len() < 2 || !KINDS.contains(&words[0]) {
            continue;
        }
        let malformed = || Error::Line(line, "expected SW or CA, a LID, a port from 1 to 254 and a GUID".into());
        let End { is_switch, lids, port: number, id, guid } = End::new(&words).ok_or_else(malformed)?;
        let name = names.split_once("' - '").or(names.rsplit_once('\'')).map_or("", |(name, _)| name);
        let place = *places.entry(id).or_insert_with(|| {
            let name = if name.is_empty() { id } else { name };
            nodes.push(Node { line, id, is_switch, guid, name, lids: lids.clone(), ports: Vec::new() });
            nodes.len() - 1
        });
        if (nodes[place].is_switch, &nodes[place].lids) != (is_switch, &lids) {
            return Err(Error::Line(line, format!("line {} gives {id} another kind or LID", nodes[place].line)));
        }
        // A port without a cable has no far end.
        if let Some(far) = (4..words.len()).find(|&index| KINDS.contains(&words[index])) {
            let far = End::new(&words[far..]).ok_or_else(malformed)?;
            let rate = words.get(4).and_then(|width| rate(width.strip_suffix('x')?, words.get(5)?));
            nodes[place].ports.push(Port { line, number, guid, lids, peer: far.id, peer_port: far.port, rate });
        }
    }
    Ok(nodes)
}
