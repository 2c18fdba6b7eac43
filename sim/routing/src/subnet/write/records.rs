//! The subnet with its present LIDs, in the default form of `ibnetdiscover`.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::subnet::addresses::lmc;
use crate::subnet::{Endpoint, Subnet};

impl Subnet {
    /// The cables and LIDs, as `ibsim` and [`Self::parse`] read them, unless some port's LIDs are not those of an LMC.
    ///
    /// Each host is an adapter of one port, whose node GUID is one less than the port's: that is how `ibsim` counts.
    pub fn records(&self) -> Option<String> {
        let address = |it: &Endpoint| Some(format!("lid {} lmc {}", it.lids.start, lmc(&it.lids)?));
        let mut ports = vec![BTreeMap::new(); self.switches.len()];
        for channel in &self.channels {
            let Endpoint { guid, name, lids, .. } = &self.switches[channel.to];
            let far = format!("\"S-{guid:016x}\"[{}]\t# \"{name}\" lid {}", channel.peer_port, lids.start);
            ports[channel.from].insert(channel.port, far);
        }
        let mut adapters = String::new();
        for host @ Endpoint { guid, name, lids, switch, port, .. } in &self.hosts {
            let (node, home) = (guid.wrapping_sub(1), &self.switches[*switch]);
            ports[*switch].insert(*port, format!("\"H-{node:016x}\"[1]({guid:x})\t# \"{name}\" lid {}", lids.start));
            let _ = writeln!(adapters, "\ncaguid={node:#x}\nCa\t1 \"H-{node:016x}\"\t# \"{name}\"");
            let _ = writeln!(adapters, "[1]({guid:x})\t\"S-{:016x}\"[{port}]\t# {}", home.guid, address(host)?);
        }
        let mut text = String::from("# The fabric, with the LIDs that Weir's tables assume.\n");
        for (switch @ Endpoint { guid, name, .. }, ports) in self.switches.iter().zip(ports) {
            let count = ports.last_key_value().map_or(1, |(&last, _)| last);
            let _ = writeln!(text, "\nswitchguid={guid:#x}");
            let _ = writeln!(text, "Switch\t{count} \"S-{guid:016x}\"\t# \"{name}\" base port 0 {}", address(switch)?);
            text.extend(ports.iter().map(|(port, far)| format!("[{port}]\t{far}\n")));
        }
        Some(text + &adapters)
    }
}
