//! Linear forwarding tables, and OpenSM's files of them.

use std::fmt::Write;

use super::{Error, Subnet};

const NO_ROUTE: u8 = u8::MAX;

/// For each switch of a subnet, the output port of each LID.
#[derive(Clone, Debug, PartialEq, Eq)]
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
        let (mut tables, mut switch) = (Self::empty(subnet), None);
        for (number, line) in (1..).zip(text.lines()) {
            let mut words = line.split_whitespace();
            if line.contains("Unicast lids") {
                let guid = words.skip_while(|word| *word != "guid").nth(1).unwrap_or_default();
                let value = u64::from_str_radix(guid.trim_start_matches("0x"), 16).ok();
                let place = value.and_then(|guid| subnet.switches.binary_search_by_key(&guid, |it| it.guid).ok());
                switch = Some(place.ok_or_else(|| Error::Line(number, format!("no switch has the GUID {guid:?}")))?);
            } else if let (Some(switch), Some(lid)) = (switch, words.next().and_then(|word| word.strip_prefix("0x"))) {
                let entry = u16::from_str_radix(lid, 16).ok().zip(words.next().and_then(|port| port.parse().ok()));
                let (lid, port) = entry.ok_or_else(|| Error::Line(number, "expected a LID and a port".into()))?;
                tables.set(switch, lid, port);
            }
        }
        switch.map(|_| tables).ok_or(Error::Missing("line of \"Unicast lids\""))
    }

    /// The file that `opensm -R file` loads.
    pub fn dump(&self, subnet: &Subnet) -> String {
        let mut text = String::new();
        for (table, switch) in self.0.iter().zip(&subnet.switches) {
            let (top, lid, guid, name) = (table.len().saturating_sub(1), switch.lids.start, switch.guid, &switch.name);
            let _ = writeln!(text, "Unicast lids [0-{top}] of switch Lid {lid} guid {guid:#018x} ('{name}'):");
            for (lid, port) in table.iter().enumerate().filter(|(_, port)| **port != NO_ROUTE) {
                let _ = writeln!(text, "{lid:#06x} {port:03}");
            }
            let _ = writeln!(text, "{top} lids dumped");
        }
        text
    }
}
