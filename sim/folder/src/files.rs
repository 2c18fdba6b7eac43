//! Writing a file within a [`Staging`](super::Staging).

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use weir_input::Error;

use super::lock::unfinished;

pub(super) fn make_room_for(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

/// A new file, in a folder that is made if it is missing.
pub fn create(path: &Path) -> Result<BufWriter<File>, Error> {
    // Nothing new may appear in a folder that is being removed.
    let _uninterrupted = unfinished();
    let file = make_room_for(path).and_then(|()| File::create(path));
    Ok(BufWriter::with_capacity(1 << 16, file.map_err(Error::file(path))?))
}

/// Writes out what is buffered. A network file system may tell of a full disk only now.
pub fn finish(mut file: BufWriter<File>) -> io::Result<()> {
    file.flush().and_then(|()| file.get_ref().sync_data())
}

/// Writes a whole file.
pub fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
    let mut file = create(path)?;
    write(&mut file).and_then(|()| finish(file)).map_err(Error::file(path))
}

/// Writes a whole file of JSON.
pub fn write_json(path: &Path, content: &impl Serialize) -> Result<(), Error> {
    write_file(path, |out| {
        serde_json::to_writer_pretty(&mut *out, content)?;
        writeln!(out)
    })
}
