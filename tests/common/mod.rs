//! Calls `weir` as a user does.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

pub fn weir(folder: &Path, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_weir")).args(arguments.split_whitespace()).current_dir(folder).output().unwrap()
}

pub fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

pub fn summary(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(folder.join("weir-out/summary.json")).unwrap()).unwrap()
}
