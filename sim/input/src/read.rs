//! Users' files, to their bytes and their text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::Error;

/// A file or a pipe, unless it is longer than `most` bytes.
pub fn read_bytes(path: &Path, most: usize) -> Result<Option<Vec<u8>>, Error> {
    let (file, mut bytes) = (File::open(path).map_err(Error::file(path))?, Vec::new());
    // A pipe states no length.
    let stated = file.metadata().map_or(0, |metadata| metadata.len());
    let fits =
        stated <= most as u64 && file.take(most as u64 + 1).read_to_end(&mut bytes).map_err(Error::file(path))? <= most;
    Ok(fits.then_some(bytes))
}

/// Reads a file or a pipe of at most `most` bytes, as UTF-8 unless a byte-order mark says UTF-16. What is neither, as
/// in a node's name, becomes U+FFFD.
pub fn read_text(path: &Path, most: usize) -> Result<String, Error> {
    let too_long = || Error::Input(format!("{}: it is longer than the limit of {most} bytes", path.display()));
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path, most)?.ok_or_else(too_long)?).0.into_owned())
}

/// The lines of a text, each with its number. Some spreadsheets end them with a carriage return alone.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).zip(1..)
}
