//! Calls `weir` as a user does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

pub(crate) const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub(crate) const WEIR: &str = env!("CARGO_BIN_EXE_weir");

pub(crate) fn weir(folder: &Path, arguments: &str) -> Output {
    Command::new(WEIR).args(arguments.split_whitespace()).current_dir(folder).output().unwrap()
}

/// Runs a line in a shell that has `weir` on its path.
pub(crate) fn shell(folder: &Path, line: &str) -> Output {
    let own = Path::new(WEIR).parent().map(PathBuf::from);
    let path = env::join_paths(own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    Command::new("bash").args(["-c", line]).env("PATH", path).current_dir(folder).output().unwrap()
}

/// What a line that must succeed prints.
#[track_caller]
pub(crate) fn printed(folder: &Path, line: &str) -> String {
    let output = shell(folder, line);
    assert!(output.status.success(), "{line}: {}", text(&output.stderr));
    text(&output.stdout).into()
}

pub(crate) fn start(folder: &Path, arguments: &str) -> Child {
    let mut command = Command::new(WEIR);
    command.args(arguments.split_whitespace()).current_dir(folder).stdout(Stdio::null()).spawn().unwrap()
}

/// Sends a signal, and returns the exit status.
pub(crate) fn signal(mut child: Child, name: &str) -> Option<i32> {
    printed(Path::new("."), &format!("kill -{name} {}", child.id()));
    child.wait().unwrap().code()
}

/// The limit only keeps a fault from hanging the tests.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

pub(crate) fn summary(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(folder.join("weir-out/summary.json")).unwrap()).unwrap()
}

/// Everything under a folder, hidden or not, with the content of files.
pub(crate) fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| tree(&path).into_iter().chain([(path.clone(), fs::read(path).unwrap_or_default())])).collect()
}
