//! Built files, kept under a hash of all that went into them.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::{Error, folder_from};

const FOLDER_VARIABLE: &str = "VERILATOR_BINDGEN_CACHE";

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(crate) fn open() -> Result<Self, Error> {
        let folder = folder_from(FOLDER_VARIABLE)
            .or_else(|| Some(dirs::cache_dir()?.join("verilator-bindgen")))
            .ok_or_else(|| Error::Usage(format!("this user has no cache folder; set {FOLDER_VARIABLE}")))?;
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        Ok(Self { folder })
    }

    /// The file `name` for these `inputs`. If it is missing or damaged, one process calls `make` while the others wait,
    /// and the file that `make` returns is copied in.
    pub(crate) fn get(
        &self,
        name: &str,
        inputs: impl Hash,
        make: impl FnOnce() -> Result<PathBuf, Error>,
    ) -> Result<PathBuf, Error> {
        let file = self.folder.join(format!("{}-{name}", digest(inputs)));
        if is_whole(&file) {
            return Ok(file);
        }
        let lock_path = file.with_extension("lock");
        let lock = File::create(&lock_path).map_err(Error::file(&lock_path))?;
        lock.lock().map_err(Error::file(&lock_path))?;
        if !is_whole(&file) {
            // The rename means that no reader, and no crash, ever sees half a file.
            let (made, partial) = (make()?, file.with_extension("partial"));
            let sum = digest(fs::read(&made).map_err(Error::file(&made))?);
            fs::copy(made, &partial).and_then(|_| fs::rename(&partial, &file)).map_err(Error::file(&file))?;
            fs::write(file.with_extension("sum"), sum).map_err(Error::file(&file))?;
        }
        Ok(file)
    }
}

fn digest(content: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// A power cut or a full disk can shorten a file or zero its blocks, and loading such code crashes the process.
fn is_whole(file: &Path) -> bool {
    let sum = fs::read_to_string(file.with_extension("sum"));
    sum.is_ok_and(|sum| fs::read(file).is_ok_and(|content| digest(content) == sum))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn concurrent_users_build_each_content_once() {
        let folder = tempfile::tempdir().unwrap();
        let builds = AtomicUsize::new(0);
        let get = |content: &str| {
            let make = || {
                builds.fetch_add(1, Ordering::Relaxed);
                fs::write(folder.path().join(content), content).unwrap();
                Ok(folder.path().join(content))
            };
            let file = Cache { folder: folder.path().into() }.get("model.so", content, make).unwrap();
            assert_eq!(fs::read_to_string(file).unwrap(), content);
        };
        std::thread::scope(|scope| {
            for content in ["one", "two"].repeat(4) {
                scope.spawn(move || get(content));
            }
        });
        assert_eq!(builds.into_inner(), 2);
    }

    #[test]
    fn a_damaged_file_is_built_anew() {
        let (folder, code) = (tempfile::tempdir().unwrap(), [7; 9000]);
        let (cache, made) = (Cache { folder: folder.path().into() }, folder.path().join("made"));
        fs::write(&made, code).unwrap();
        let get = || cache.get("model.so", "design", || Ok(made.clone())).unwrap();
        for damaged in [&code[..4096], &[], &[&code[..4096], &[0; 4096], &code[8192..]].concat()] {
            fs::write(get(), damaged).unwrap();
            assert_eq!(fs::read(get()).unwrap(), code);
        }
        cache.get("model.so", "design", || panic!("a whole file is kept")).unwrap();
    }
}
