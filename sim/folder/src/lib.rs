//! Results that appear whole or not at all, and that take the place of nothing but Weir's own.

mod checksum;
mod files;
mod lock;
mod maker;
mod paths;
mod record;
mod unlisted;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use weir_input::Error;

pub use self::checksum::Checksum;
use self::files::make_room_for;
pub use self::files::{create, finish, write_file, write_json};
pub use self::lock::exit_cleanly;
use self::lock::{Gate, Lock, unfinished};
pub use self::maker::Maker;
pub use self::paths::names_in;
use self::record::Record;

/// The most files that a refusal names.
const NAMED: usize = 5;

/// What is to be written to a folder.
#[derive(Clone, Debug)]
pub struct Claim {
    maker: Maker,
    files: Vec<String>,
    inputs: Vec<PathBuf>,
    /// Claims of one team may hold a folder together.
    team: Option<String>,
    /// The folder that [`Staging::store`] adds to.
    store: Option<&'static str>,
}

impl Claim {
    /// `files` are the paths within the folder, as far as they are known before the work is done.
    pub fn new(maker: Maker, files: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { maker, files: files.into_iter().map(Into::into).collect(), inputs: Vec::new(), team: None, store: None }
    }

    /// Adds files that are read. They are neither replaced nor removed, even if Weir wrote them.
    pub fn reading(mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.inputs.extend(inputs.into_iter().map(|input| input.as_ref().into()));
        self
    }

    /// Lets runs of the same `team` write side by side, and keep their parts in the folder `store`.
    pub fn shared(self, team: String, store: &'static str) -> Self {
        Self { team: Some(team), store: Some(store), ..self }
    }

    fn input_at(&self, path: &Path) -> Option<&PathBuf> {
        let path = path.canonicalize().ok()?;
        self.inputs.iter().find(|input| input.canonicalize().is_ok_and(|input| input == path))
    }
}

/// A hold on a folder, with a hidden one within it where files are written until all are complete. If it is dropped
/// before they are published, they are removed, and what was there stays.
#[derive(Debug)]
pub struct Staging {
    out: PathBuf,
    hidden: PathBuf,
    claim: Claim,
}

impl Staging {
    /// Takes `out`, which is made if it is missing. Refuses if another run is writing there, or if a claimed file would
    /// replace one that is not Weir's own.
    pub fn new(out: &Path, claim: Claim) -> Result<Self, Error> {
        if out.is_file() {
            return Err(Error::Input(format!("--out {} is a file, not a folder", out.display())));
        }
        let mut locks = unfinished();
        let lock = Lock::take(out, claim.team.as_deref())?;
        let staging = Self { out: out.into(), hidden: lock.folder().into(), claim };
        locks.push(lock);
        let checked = staging.check_claim();
        drop(locks);
        checked.map(|()| staging)
    }

    fn check_claim(&self) -> Result<(), Error> {
        let (gate, Claim { maker, files, store, .. }) = (Gate::enter(&self.out)?, &self.claim);
        let record = Record::read(&self.out)?;
        let names = files.iter().map(String::as_str).chain(record.made_by(*maker));
        let folders = names.filter_map(|name| Some(name.rsplit_once('/')?.0)).chain(*store).collect();
        store.iter().try_for_each(|store| self.check_folder(&self.out.join(store)))?;
        self.check_files(&record, files.iter().map(|name| (name, None)))?;
        gate.extend_to(&folders)
    }

    /// Where the files are to be written.
    pub fn path(&self) -> &Path {
        &self.hidden
    }

    /// Writes a file of text there.
    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        write_file(&self.hidden.join(name), |out| out.write_all(text.as_bytes()))
    }

    /// Puts one file in place at once. No record is kept of it, so its name must be one that only Weir gives: a hash.
    pub fn store(&self, name: &str, content: &impl Serialize) -> Result<(), Error> {
        let (from, to) = (self.hidden.join(name), self.out.join(name));
        write_json(&from, content)?;
        let _uninterrupted = unfinished();
        make_room_for(&to).and_then(|()| fs::rename(from, &to)).map_err(Error::file(&to))
    }

    /// Refuses as [`Self::new`] does, for the files that have been written so far.
    pub fn check(&self) -> Result<(), Error> {
        self.check_written(&Record::read(&self.out)?, &self.written()?)
    }

    /// Moves the files into place, and removes those that an earlier result of their kind had besides.
    pub fn publish(self) -> Result<(), Error> {
        let written = self.written()?;
        let _uninterrupted = unfinished();
        let _gate = Gate::enter(&self.out)?;
        let mut record = Record::read(&self.out)?;
        self.check_written(&record, &written).map_err(|refusal| self.set_aside(refusal))?;
        let earlier = record.made_by(self.claim.maker).filter(|name| !written.contains_key(*name));
        let is_read = |name: &&str| self.claim.input_at(&self.out.join(name)).is_some();
        let stale: BTreeSet<_> = earlier.filter(|name| !is_read(name)).map(String::from).collect();
        let unchanged: Vec<_> = stale.iter().filter(|name| record.vouches_for(name)).collect();

        // While the files move, the record has both the old and the new, so a crash leaves none that is unaccounted for.
        let [during, after] = [".during", ".after"].map(|name| self.hidden.join(name));
        record.add(self.claim.maker, &written);
        record.write(&during)?;
        record.retain(|name| !written.contains_key(name) && !stale.contains(name) && self.out.join(name).exists());
        record.add(self.claim.maker, &written);
        record.write(&after)?;
        let files = written.keys().map(|name| (self.hidden.join(name), self.out.join(name)));
        files.clone().try_for_each(|(_, to)| make_room_for(&to).map_err(Error::file(&to)))?;

        let rename = |(from, to): (PathBuf, PathBuf)| fs::rename(from, &to).map_err(Error::file(&to));
        rename((during, self.out.join(record::FILE)))?;
        files.into_iter().try_for_each(rename)?;
        for file in unchanged.into_iter().map(|name| self.out.join(name)) {
            fs::remove_file(&file).map_err(Error::file(&file))?;
            // This fails, as it should, at the first folder that still holds something.
            let _ = file.ancestors().skip(1).take_while(|&folder| folder != self.out).try_for_each(fs::remove_dir);
        }
        rename((after, self.out.join(record::FILE)))
    }

    fn written(&self) -> Result<BTreeMap<String, Checksum>, Error> {
        let (mut folders, mut files) = (vec![String::new()], BTreeMap::new());
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.hidden.join(&folder)).map_err(Error::file(&self.out))? {
                let entry = entry.map_err(Error::file(&self.out))?;
                let (name, path) = (format!("{folder}{}", entry.file_name().display()), entry.path());
                if path.is_dir() {
                    folders.push(name + "/");
                } else {
                    files.insert(name, Checksum::of(&path).map_err(Error::file(&path))?);
                }
            }
        }
        Ok(files)
    }

    fn check_written(&self, record: &Record, written: &BTreeMap<String, Checksum>) -> Result<(), Error> {
        self.check_files(record, written.iter().map(|(name, checksum)| (name, Some(*checksum))))
    }

    /// Each file comes with its new checksum, if that is known: nothing is lost where the bytes stay the same.
    fn check_files<'a>(
        &self,
        record: &Record,
        files: impl Iterator<Item = (&'a String, Option<Checksum>)>,
    ) -> Result<(), Error> {
        let mut obstacles = Vec::new();
        for (name, new) in files {
            let path = self.out.join(name);
            path.parent().map_or(Ok(()), |folder| self.check_folder(folder))?;
            if let Some(input) = self.claim.input_at(&path) {
                obstacles.push(format!("{}, an input", input.display()));
            } else if path.symlink_metadata().is_ok()
                && !record.vouches_for(name)
                && new.is_none_or(|new| Checksum::of_plain_file(&path) != Some(new))
            {
                obstacles.push(match (path.display(), record.lists(name)) {
                    (path, true) => format!("{path}, which has changed since Weir wrote it"),
                    (path, false) => format!("{path}, which is not from an earlier run into {}", self.out.display()),
                });
            }
        }
        if let more @ 1.. = obstacles.len().saturating_sub(NAMED) {
            obstacles.splice(NAMED.., [format!("{more} more")]);
        }
        if obstacles.is_empty() { Ok(()) } else { Err(in_the_way(&obstacles.join(", and "))) }
    }

    fn check_folder(&self, folder: &Path) -> Result<(), Error> {
        let mut within = folder.ancestors().take_while(|&folder| folder.starts_with(&self.out) && folder != self.out);
        let obstacle = within.find(|folder| folder.symlink_metadata().is_ok() && !folder.is_dir());
        obstacle.map_or(Ok(()), |file| Err(in_the_way(&format!("{} by a folder", file.display()))))
    }

    /// A file that came in the way during a long run must not cost its results.
    fn set_aside(&self, refusal: Error) -> Error {
        let kept = tempfile::TempDir::with_prefix_in("results-", &self.out);
        match kept.and_then(|kept| fs::rename(&self.hidden, &kept).map(|()| kept.keep())) {
            Ok(kept) => Error::Input(format!("{refusal}. This run's files are in {}", kept.display())),
            Err(_) => refusal,
        }
    }
}

fn in_the_way(what: &str) -> Error {
    Error::Input(format!("the results would replace {what}; move what is in the way, or choose another folder"))
}

impl Drop for Staging {
    fn drop(&mut self) {
        unfinished().retain(|lock| lock.folder() != self.hidden);
    }
}
