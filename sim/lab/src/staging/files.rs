//! Writing a file within a [`Staging`](super::Staging).

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use super::lock::unfinished;
use crate::Error;

pub(super) fn make_room_for(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

/// The names of what a folder holds, if it exists.
pub(crate) fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// A new file, in a folder that is made if it is missing.
pub(crate) fn create(path: &Path) -> Result<BufWriter<File>, Error> {
    // Nothing new may appear in a folder that is being removed.
    let _uninterrupted = unfinished();
    let file = make_room_for(path).and_then(|()| File::create(path));
    Ok(BufWriter::with_capacity(1 << 16, file.map_err(Error::file(path))?))
}

/// A network file system may tell of a full disk only now.
pub(crate) fn finish(mut file: BufWriter<File>) -> io::Result<()> {
    file.flush().and_then(|()| file.get_ref().sync_data())
}

pub(crate) fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
    let mut file = create(path)?;
    write(&mut file).and_then(|()| finish(file)).map_err(Error::file(path))
}

pub(crate) fn write_json(path: &Path, content: &impl Serialize) -> Result<(), Error> {
    write_file(path, |out| {
        serde_json::to_writer_pretty(&mut *out, content)?;
        writeln!(out)
    })
}
