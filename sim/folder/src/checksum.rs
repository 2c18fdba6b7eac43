//! What tells whether a file has changed.

use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// A file's CRC-32 and length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Checksum {
    crc: u32,
    bytes: u64,
}

impl Checksum {
    /// That of a file.
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let (mut hasher, mut bytes) = (crc32fast::Hasher::new(), 0);
        while let length @ 1.. = file.fill_buf()?.len() {
            hasher.update(file.buffer());
            file.consume(length);
            bytes += length as u64;
        }
        Ok(Self { crc: hasher.finalize(), bytes })
    }

    /// None for a link, a pipe or a folder: Weir puts none in a file's place.
    pub(super) fn of_plain_file(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok()?.is_file().then(|| Self::of(path).ok())?
    }

    /// From the two words that it prints as.
    pub(super) fn parse(crc: &str, bytes: &str) -> Option<Self> {
        Some(Self { crc: u32::from_str_radix(crc, 16).ok()?, bytes: bytes.parse().ok()? })
    }
}

impl Display for Checksum {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:08x} {}", self.crc, self.bytes)
    }
}
