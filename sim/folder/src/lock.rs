//! Keeps two runs out of one folder, and clears what a killed one left.
//!
//! The hidden folder has a folder for each process that writes, and these files:
//!
//! | File | Is |
//! |---|---|
//! | `gate` | locked briefly by whoever comes, goes, looks or publishes |
//! | `held` | under a shared lock of each process that writes, which the system drops however that ends |
//! | `team` | the name of those that may join |
//! | `folders` | a line for each folder within that they write to as well |

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use same_file::Handle;
use weir_input::Error;

use super::{names_in, unlisted};

const HIDDEN: &str = ".unfinished-results";

/// How often a gate may vanish before one that waits there gives up.
const ATTEMPTS: usize = 10_000;

/// Every lock of this process. Whoever holds the mutex cannot be interrupted, and only they may enter a gate.
static UNFINISHED: Mutex<Vec<Lock>> = Mutex::new(Vec::new());

pub(super) fn unfinished() -> MutexGuard<'static, Vec<Lock>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process, as on Ctrl-C, once results that are being put in place are there. Unfinished ones are removed.
pub fn exit_cleanly(status: i32) -> ! {
    let mut locks = unfinished();
    // The first may have made the folder, and can remove it only after the others.
    locks.drain(..).rev().for_each(drop);
    std::process::exit(status)
}

/// A hold on an output folder. The last to be dropped leaves no trace.
pub(super) struct Lock {
    out: PathBuf,
    /// The folders that had to be made, from the innermost.
    made: Vec<PathBuf>,
    held: Option<File>,
    folder: PathBuf,
}

impl Lock {
    pub(crate) fn take(out: &Path, team: Option<&str>) -> Result<Self, Error> {
        let made = out.ancestors().take_while(|folder| !folder.exists()).map(PathBuf::from).collect();
        let mut lock = Self { out: out.into(), made, held: None, folder: PathBuf::new() };
        let gate = Gate::enter(out)?;
        if !gate.is_held() {
            gate.clear();
            unlisted::leftovers(out).for_each(|folder| _ = fs::remove_dir_all(folder));
            fs::write(gate.path("team"), team.unwrap_or_default()).map_err(Error::file(out))?;
        } else if team.is_none_or(|team| team != gate.read("team")) {
            return Err(busy(out));
        }
        let hold = || {
            let held = open(&gate.path("held"), true)?;
            locked(held.lock_shared())?;
            let folder = tempfile::TempDir::with_prefix_in("files-", out.join(HIDDEN))?.keep();
            Ok((Some(held), out.join(HIDDEN).join(folder.file_name().unwrap_or_default())))
        };
        (lock.held, lock.folder) = hold().map_err(Error::file(out))?;
        Ok(lock)
    }

    /// The hidden folder that is this lock's alone.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(held) = self.held.take() {
            let _ = (fs::remove_dir_all(&self.folder), held.unlock());
        }
        if let Some(gate) = Gate::at(&self.out).filter(|gate| !gate.is_held()) {
            gate.clear();
            let _ = fs::remove_file(gate.path("gate"));
        }
        // Each of these fails, as it should, if the folder holds something.
        let _ = fs::remove_dir(self.out.join(HIDDEN));
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

/// While it lives, no other process comes to the folder, leaves it or publishes there.
pub(super) struct Gate {
    out: PathBuf,
    _locked: Handle,
}

impl Gate {
    /// Makes what is missing.
    pub(crate) fn enter(out: &Path) -> Result<Self, Error> {
        let attempts = (0..ATTEMPTS).map(|_| fs::create_dir_all(out.join(HIDDEN)).and_then(|()| Self::pass(out, true)));
        let has_vanished =
            |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle);
        let gate = attempts.find_or_last(|gate| !gate.as_ref().is_err_and(has_vanished));
        gate.expect("there is an attempt").map_err(Error::file(out))
    }

    /// That of a folder which has one.
    fn at(out: &Path) -> Option<Self> {
        Self::pass(out, false).ok()
    }

    fn pass(out: &Path, create: bool) -> io::Result<Self> {
        let path = out.join(HIDDEN).join("gate");
        let file = Handle::from_file(open(&path, create)?)?;
        locked(file.as_file().lock())?;
        // The one before may have been the last to leave, and have removed it.
        let is_current = file == Handle::from_path(path)?;
        is_current.then(|| Self { out: out.into(), _locked: file }).ok_or(ErrorKind::NotFound.into())
    }

    /// Takes these folders within too, unless a run is writing to one, or a run further out has taken this one. Each of two
    /// runs says what it takes before it looks, so at least one sees the other.
    pub(crate) fn extend_to(self, folders: &BTreeSet<&str>) -> Result<(), Error> {
        let out = self.out.clone();
        fs::write(self.path("folders"), folders.iter().join("\n")).map_err(Error::file(&out))?;
        // Two runs that each kept their own gate would wait for each other's.
        drop(self);
        let held = |folder: &Path| Self::at(folder).filter(Self::is_held);
        if let Some(inner) = folders.iter().map(|folder| out.join(folder)).find(|inner| held(inner).is_some()) {
            return Err(busy(&inner));
        }
        let own = out.canonicalize().map_err(Error::file(&out))?;
        let takes_own = |gate: Self| gate.read("folders").lines().any(|inner| gate.out.join(inner) == own);
        if own.ancestors().skip(1).filter_map(held).any(takes_own) { Err(busy(&out)) } else { Ok(()) }
    }

    fn is_held(&self) -> bool {
        let probe = |held: File| held.try_lock().map(|()| _ = held.unlock());
        matches!(open(&self.path("held"), false).map(probe), Ok(Err(TryLockError::WouldBlock)))
    }

    /// Removes all but the gate itself.
    fn clear(&self) {
        for path in names_in(&self.out.join(HIDDEN)).filter(|name| name != "gate").map(|name| self.path(&name)) {
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.out.join(HIDDEN).join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }
}

fn open(path: &Path, create: bool) -> io::Result<File> {
    File::options().read(true).write(true).create(create).open(path)
}

/// Some clusters' file systems have no locks, and must still take results.
fn locked(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::Unsupported { Ok(()) } else { Err(error) })
}

fn busy(folder: &Path) -> Error {
    Error::Input(format!("another run is writing to {}; wait for it, or choose another folder", folder.display()))
}
