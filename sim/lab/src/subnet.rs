//! Topology files of either family: ns-3's, and InfiniBand's.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use weir_routing::subnet::Subnet;

use crate::Error;
use crate::ns3::records;

/// Reads a file or a pipe of at most `most` bytes. What is not UTF-8, as in a node's name, becomes U+FFFD.
pub fn read_text(path: &Path, most: usize) -> Result<String, Error> {
    let (file, mut bytes) = (File::open(path).map_err(Error::file(path))?, Vec::new());
    let stated = file.metadata().map_or(0, |metadata| metadata.len());
    if stated > most as u64 || file.take(most as u64 + 1).read_to_end(&mut bytes).map_err(Error::file(path))? > most {
        return Err(Error::Input(format!("{}: it is longer than the limit of {most} bytes", path.display())));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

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
