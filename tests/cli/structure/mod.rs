//! How the source is laid out: its imports, its public names, and where algorithms are named.

mod api;
mod imports;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::ROOT;

/// The text of each module of a crate, by its path. Tests are left out.
type Modules = BTreeMap<Vec<String>, String>;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn read(folder: &Path, path: &[String], modules: &mut Modules) {
    for file in entries(folder) {
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = if ["lib", "mod"].contains(&&*name) { path.to_vec() } else { [path, &[name.clone()][..]].concat() };
        if name.ends_with("tests") || ["main", "soak"].contains(&&*name) {
            continue;
        } else if file.is_dir() {
            read(&file, &own, modules);
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(file).unwrap();
            modules.insert(own, text.split("#[cfg(test)]\nmod tests {").next().unwrap().into());
        }
    }
}

/// Every published crate, by its folder's name.
fn crates() -> BTreeMap<String, Modules> {
    let members = ["hdl", "sim"].into_iter().flat_map(|group| entries(&Path::new(ROOT).join(group)));
    let named = members.map(|folder| (folder.file_name().unwrap().to_str().unwrap().to_owned(), folder));
    let crates = named.chain([("cli".into(), ROOT.into())]).map(|(name, folder)| {
        let mut modules = Modules::new();
        read(&folder.join("src"), &[], &mut modules);
        (name, modules)
    });
    crates.collect()
}

#[test]
fn the_engine_the_reader_and_the_outputs_name_no_algorithm() {
    let crates = crates();
    for name in ["setup", "fabric", "scenario", "results", "report", "lab"] {
        // These two list names that are not theirs to choose: those of ns-3's modes, and of scenarios.
        let is_exempt = |path: &[String]| path.first().is_some_and(|first| ["ns3", "built_in"].contains(&&**first));
        for (path, text) in crates[name].iter().filter(|(path, _)| !is_exempt(path)) {
            let code =
                text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<String>().to_lowercase();
            let named = ["dcqcn", "encc", "dart", "hpcc", "timely"].into_iter().find(|it| code.contains(it));
            assert_eq!(named, None, "{name}: {path:?}");
        }
    }
}
