//! Linear forwarding tables, and OpenSM's files of them.

use std::collections::HashMap;
use std::fmt::Write;

use super::read::{hex, lines};
use super::{Error, Subnet};

const NO_ROUTE: u8 = u8::MAX;

/// For each switch of a subnet, the output port of each LID.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lfts(Vec<Vec<u8>>);

impl Lfts {
    pub(super) fn empty(subnet: &Subnet) -> Self {
        let lids = subnet.endpoints().map(|endpoint| endpoint.lids.end).max().unwrap_or(0);
        Self(vec![vec![NO_ROUTE; lids.into()]; subnet.switches.len()])
    }

    pub(super) fn port(&self, switch: usize, lid: u16) -> Option<u8> {
        self.0.get(switch)?.get(usize::from(lid)).copied().filter(|&port| port != NO_ROUTE)
    }

    /// A LID that no port of the subnet has is left out.
    pub(super) fn set(&mut self, switch: usize, lid: u16, port: u8) {
        self.0[switch].get_mut(usize::from(lid)).into_iter().for_each(|entry| *entry = port);
    }

    /// Reads OpenSM's `opensm-lfts.dump`, or the output of `dump_fts` or `ibroute`.
    pub fn parse(subnet: &Subnet, text: &str) -> Result<Self, Error> {
        let (mut tables, mut switch, mut header_lines) = (Self::empty(subnet), None, HashMap::new());
        for (number, line) in lines(text) {
            let (mut words, fault) = (line.split_whitespace(), |cause| Error::Line(number, cause));
            let is_entry = line.starts_with("0x") || line.starts_with("0X");
            if let (true, Some(switch)) = (is_entry, switch) {
                let lid = words.next().and_then(hex).and_then(|lid| lid.try_into().ok());
                let entry = lid.zip(words.next().and_then(|port| port.parse().ok()));
                let (lid, port) = entry.ok_or_else(|| fault("expected a LID and a port".into()))?;
                if tables.port(switch, lid).is_some_and(|earlier| earlier != port) {
                    return Err(fault(format!("the table has another port for LID {lid:#06x} already")));
                }
                tables.set(switch, lid, port);
            } else if line.contains("Unicast") && line.contains("lids") {
                let guid = words.skip_while(|word| *word != "guid").nth(1).unwrap_or_default();
                let place = subnet.switch_with_guid(guid);
                let place = place.ok_or_else(|| fault(format!("no switch has the GUID {guid:?}")))?;
                if let Some(first) = header_lines.insert(place, number) {
                    return Err(fault(format!("this switch has a table on line {first} too")));
                }
                switch = Some(place);
            } else if line.contains("Multicast") && line.contains("mlids") {
                switch = None;
            }
        }
        if header_lines.is_empty() { Err(Error::Missing("line of \"Unicast lids\"")) } else { Ok(tables) }
    }

    /// The file that `opensm -R file` loads. Each entry names its port's GUID, by which OpenSM moves it to the LID that
    /// the port really has.
    pub fn dump(&self, subnet: &Subnet) -> String {
        let owners = subnet.endpoints().flat_map(|port| port.lids.clone().map(|lid| (usize::from(lid), port.guid)));
        let remarks: HashMap<_, _> = owners.map(|(lid, guid)| (lid, format!(" # portguid {guid:#018x}: ''"))).collect();
        let mut text = String::new();
        for (table, switch) in self.0.iter().zip(&subnet.switches) {
            let (top, lid, guid, name) = (table.len().saturating_sub(1), switch.lids.start, switch.guid, &switch.name);
            let _ = writeln!(text, "Unicast lids [0-{top}] of switch Lid {lid} guid {guid:#018x} ('{name}'):");
            for (lid, port) in table.iter().enumerate().filter(|(_, port)| **port != NO_ROUTE) {
                let _ = writeln!(text, "{lid:#06x} {port:03}{}", remarks.get(&lid).map_or("", String::as_str));
            }
            let _ = writeln!(text, "{top} lids dumped");
        }
        text
    }
}
