//! `.weir-files`: which files of a folder Weir wrote, and what they held.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use weir_input::{Error, names};

use super::paths::is_within;
use super::{Checksum, Maker, finish, in_the_way, unlisted};

pub(super) const FILE: &str = ".weir-files";
const HEADING: &str = "# Weir's own files, version 1: subcommand, CRC-32, bytes and path. It replaces no others.";

/// A file has more than one entry only if a crash came while it was being replaced.
type Files = BTreeMap<String, BTreeSet<(Maker, Checksum)>>;

pub(super) struct Record {
    folder: PathBuf,
    files: Files,
}

impl Record {
    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        let mut record = Self { folder: folder.into(), files: listed(folder)? };
        if !record.has(Maker::Run) {
            record.inherit();
        }
        for maker in Maker::NAMES.map(|(_, maker)| maker) {
            if !record.has(maker) {
                let found = unlisted::files(folder, maker).into_iter().filter(|name| !record.lists(name));
                let checksum = |name: String| Checksum::of_plain_file(&folder.join(&name)).map(|sum| (name, sum));
                record.add(maker, &found.filter_map(checksum).collect());
            }
        }
        record.yield_to_inner_runs();
        Ok(record)
    }

    /// The files of a comparison's run are listed two folders up.
    fn inherit(&mut self) {
        let Ok(own) = self.folder.canonicalize() else { return };
        let Some(outer) = own.ancestors().nth(2) else { return };
        for (name, entries) in listed(outer).unwrap_or_default() {
            if let Ok(name) = outer.join(name).strip_prefix(&own) {
                let entries = entries.into_iter().map(|(_, checksum)| (Maker::Run, checksum));
                self.files.entry(name.display().to_string()).or_insert(entries.collect());
            }
        }
    }

    /// What a run into one of the folders within has written since is that run's.
    fn yield_to_inner_runs(&mut self) {
        let folders = self.files.keys().filter_map(|name| Some(name.rsplit_once('/')?.0.to_owned()));
        for folder in folders.collect::<BTreeSet<_>>() {
            for name in listed(&self.folder.join(&folder)).unwrap_or_default().keys() {
                self.files.remove(&format!("{folder}/{name}"));
            }
        }
    }

    fn has(&self, maker: Maker) -> bool {
        self.files.values().flatten().any(|entry| entry.0 == maker)
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// Whether the file is as Weir wrote it.
    pub(crate) fn vouches_for(&self, name: &str) -> bool {
        self.files.get(name).is_some_and(|entries| {
            Checksum::of_plain_file(&self.folder.join(name)).is_some_and(|now| entries.iter().any(|it| it.1 == now))
        })
    }

    /// The files that the maker's next result takes the place of. Studies stand side by side, and so do a sweep's results
    /// and its job array.
    pub(crate) fn made_by(&self, maker: Maker) -> impl Iterator<Item = &str> {
        let supersedes = !matches!(maker, Maker::Study | Maker::Sweep);
        let files = self.files.iter().filter(move |(_, entries)| supersedes && entries.iter().any(|it| it.0 == maker));
        files.map(|(name, _)| name.as_str())
    }

    pub(crate) fn add(&mut self, maker: Maker, files: &BTreeMap<String, Checksum>) {
        for (name, &checksum) in files {
            self.files.entry(name.clone()).or_default().insert((maker, checksum));
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.files.retain(|name, _| keep(name));
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Error> {
        let write = || {
            let mut out = BufWriter::new(File::create(path)?);
            writeln!(out, "{HEADING}")?;
            for (name, entries) in &self.files {
                for (maker, checksum) in entries {
                    writeln!(out, "{} {checksum} {name}", names::name_of(*maker, &Maker::NAMES))?;
                }
            }
            finish(out)
        };
        write().map_err(Error::file(path))
    }
}

/// A line that cannot be read vouches for nothing, and nor does one that leads out of the folder.
fn listed(folder: &Path) -> Result<Files, Error> {
    let (path, mut files) = (folder.join(FILE), Files::new());
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes.map_err(Error::file(&path))?,
    };
    let text = String::from_utf8_lossy(&bytes);
    if text.lines().next().is_some_and(|heading| heading != HEADING) {
        return Err(in_the_way(&format!("{}, which this Weir cannot read", path.display())));
    }
    for (maker, crc, bytes, name) in text.lines().skip(1).filter_map(|line| line.splitn(4, ' ').collect_tuple()) {
        if let (Ok(maker), Some(checksum)) = (names::choose(maker, "maker", &Maker::NAMES), Checksum::parse(crc, bytes))
            && is_within(name)
        {
            files.entry(name.into()).or_default().insert((maker, checksum));
        }
    }
    Ok(files)
}
