//! Results that appear whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::Error;

/// The folder of every [`Staging`] there is. Whoever holds the lock cannot be interrupted.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process, as on Ctrl-C, once results that are being put in place are there. Unfinished ones are removed.
pub fn exit_cleanly(status: i32) -> ! {
    let folders = unfinished();
    folders.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    std::process::exit(status)
}

/// A hidden folder in which files are written, until all are complete and move to the folder around it. If it is dropped
/// before that, they are removed, and what was there stays.
#[derive(Debug)]
pub struct Staging {
    out: PathBuf,
    hidden: PathBuf,
}

impl Staging {
    /// One within `out`, which is made if it is missing.
    pub fn new(out: &Path) -> Result<Self, Error> {
        if out.is_file() {
            return Err(Error::Input(format!("--out {} is a file, not a folder", out.display())));
        }
        let mut folders = unfinished();
        let hidden = fs::create_dir_all(out).and_then(|()| tempfile::TempDir::with_prefix_in(".unfinished-", out));
        let hidden = out.join(hidden.map_err(Error::file(out))?.keep().file_name().unwrap_or_default());
        folders.push(hidden.clone());
        Ok(Self { out: out.into(), hidden })
    }

    /// Where the files are to be written.
    pub fn path(&self) -> &Path {
        &self.hidden
    }

    /// Writes a file of text there.
    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        write_file(&self.hidden.join(name), |out| out.write_all(text.as_bytes()))
    }

    /// Moves the files into place, and removes those of `earlier` that they do not replace.
    pub fn publish(self, earlier: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
        let _uninterrupted = unfinished();
        let mut moves = Vec::new();
        plan_moves(&self.hidden, &self.out, &mut moves)?;
        let new: BTreeSet<_> = moves.iter().map(|(_, to)| to).collect();
        let stale: Vec<_> = earlier.into_iter().filter(|file| file.is_file() && !new.contains(file)).collect();
        moves.iter().try_for_each(|(from, to)| fs::rename(from, to).map_err(Error::file(to)))?;
        for file in stale {
            fs::remove_file(&file).map_err(Error::file(&file))?;
            // This fails, as it should, at the first folder that still holds something.
            let _ = file.ancestors().skip(1).take_while(|&folder| folder != self.out).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let mut folders = unfinished();
        folders.retain(|folder| *folder != self.hidden);
        let _ = fs::remove_dir_all(&self.hidden);
    }
}

/// Does all that can fail for want of room, or for what is in the way, before the first file moves.
fn plan_moves(from: &Path, to: &Path, moves: &mut Vec<(PathBuf, PathBuf)>) -> Result<(), Error> {
    fs::create_dir_all(to).map_err(Error::file(to))?;
    for entry in fs::read_dir(from).map_err(Error::file(from))? {
        let name = entry.map_err(Error::file(from))?.file_name();
        match (from.join(&name), to.join(&name)) {
            (from, to) if from.is_dir() => plan_moves(&from, &to, moves)?,
            (_, to) if to.is_dir() => return Err(Error::file(&to)(io::ErrorKind::IsADirectory.into())),
            file => moves.push(file),
        }
    }
    Ok(())
}

/// What a folder holds, if it exists.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A new file, in a folder that is made if it is missing.
pub(crate) fn create(path: &Path) -> Result<BufWriter<File>, Error> {
    // Nothing new may appear in a folder that is being removed.
    let _uninterrupted = unfinished();
    let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path));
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
