//! The finished points of sweeps, each in a file of its own, so that any number of processes can add to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use weir_folder::{Checksum, Staging};
use weir_input::Error;
use weir_results::VERSION;

use crate::Trial;

pub(super) const FOLDER: &str = "points";

/// What tells this program from any other, be it another release or the same with a change to a user's algorithm.
pub(super) fn this_build() -> Result<String, Error> {
    let program = env::current_exe().map_err(Error::file("this program".as_ref()))?;
    Ok(Checksum::of(&program).map_err(Error::file(&program))?.to_string())
}

/// One run, and all that it depends on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Point {
    version: u32,
    /// The release that made it.
    pub weir: String,
    /// The program that made it, as [`this_build`] gives it. Weir 0.1.0 did not say.
    #[serde(default)]
    pub build: String,
    pub command: String,
    /// The files that it read, each with its CRC-32.
    inputs: Vec<(PathBuf, u32)>,
    #[serde(flatten)]
    pub trial: Trial,
}

impl Point {
    pub(super) fn new(build: String, command: String, inputs: &[(PathBuf, u32)], trial: Trial) -> Self {
        Self { version: VERSION, weir: env!("CARGO_PKG_VERSION").into(), build, command, inputs: inputs.into(), trial }
    }
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub(super) struct Store {
    folder: PathBuf,
    /// Those of the files that have been looked at.
    checksums: Mutex<BTreeMap<PathBuf, Option<u32>>>,
}

impl Store {
    pub(super) fn new(out: &Path) -> Self {
        Self { folder: out.join(FOLDER), checksums: Default::default() }
    }

    /// A point is known by the arguments of its run. Stored sweeps depend on this name.
    fn name(arguments: &[String]) -> String {
        format!("{}.json", sha1_smol::Sha1::from(arguments.join("\0")).digest())
    }

    /// The point of these arguments, unless it is missing or damaged, or its files have changed since.
    pub(super) fn find(&self, arguments: &[String]) -> Result<Option<Point>, Error> {
        let path = self.folder.join(Self::name(arguments));
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(Error::file(&path))?,
        };
        if let Ok(Versioned { version }) = serde_json::from_slice(&bytes)
            && version > VERSION
        {
            let path = path.display();
            return Err(Error::Input(format!(
                "{path}: its version is {version}, but this Weir reads version {VERSION}"
            )));
        }
        let is_current = |(file, then): &(PathBuf, u32)| self.checksum(file) == Some(*then);
        Ok(serde_json::from_slice(&bytes).ok().filter(|point: &Point| point.inputs.iter().all(is_current)))
    }

    pub(super) fn add(staging: &Staging, arguments: &[String], point: &Point) -> Result<(), Error> {
        staging.store(&format!("{FOLDER}/{}", Self::name(arguments)), point)
    }

    fn checksum(&self, file: &Path) -> Option<u32> {
        let mut checksums = self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || weir_input::read_text(file, usize::MAX / 2).ok().map(|text| crc32fast::hash(text.as_bytes()));
        *checksums.entry(file.into()).or_insert_with(read)
    }
}
