//! Topology files of either family: ns-3's, and InfiniBand's.

use std::path::Path;

use weir_input::{Error, read_text};
use weir_routing::subnet::Subnet;

use crate::ns3::records;

/// Reads what `ibnetdiscover` prints, one of ibsim's net files, or a topology file of ns-3.
pub fn read_subnet(path: &Path) -> Result<Subnet, Error> {
    let text = read_text(path, Subnet::MAX_TEXT)?;
    let subnet = if records::is_topology(&text) {
        records::topology(&text, 0.0).and_then(|(setup, _)| Subnet::of(&setup.topology).map_err(|why| why.to_string()))
    } else {
        Subnet::parse(&text).map_err(|why| why.to_string())
    };
    subnet.map_err(|why| Error::Input(format!("{}: {why}", path.display())))
}
