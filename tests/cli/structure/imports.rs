//! Imports run one way. A module and those within it count as one, so only siblings can form a circle.

use std::collections::{BTreeMap, BTreeSet};

use syn::UseTree;
use syn::visit::{self, Visit};

use super::{Modules, crates};

type Path = Vec<String>;

/// What one module imports, and the other paths that it spells out.
#[derive(Default)]
struct Names {
    imports: Vec<Path>,
    paths: Vec<Path>,
}

impl Names {
    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.import(&with(&path.ident), &path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|item| self.import(prefix, item)),
            UseTree::Name(name) => self.imports.push(with(&name.ident)),
            UseTree::Rename(name) => self.imports.push(with(&name.ident)),
            UseTree::Glob(_) => self.imports.push(prefix.into()),
        }
    }
}

impl Visit<'_> for Names {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let parts: Path = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.paths.extend((parts.len() > 1).then_some(parts));
        visit::visit_path(self, path);
    }
}

/// The module that defines what `path` names in the module `from`, if this crate does.
fn resolve(names: &BTreeMap<&Path, Names>, from: &Path, path: &[String]) -> Option<Path> {
    let mut at = from.clone();
    for (index, part) in path.iter().enumerate() {
        let inner = [&at[..], std::slice::from_ref(part)].concat();
        match part.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if names.contains_key(&inner) => at = inner,
            _ if index == 0 => return None,
            _ => {
                let is_source = |import: &&Path| import.last() == Some(part) && (&at, &import[..]) != (from, path);
                let import = names.get(&at)?.imports.iter().find(is_source);
                return import.map_or(Some(at.clone()), |import| resolve(names, &at, import));
            }
        }
    }
    Some(at)
}

/// The imports between siblings that lie on a circle.
fn circles(modules: &Modules) -> Vec<String> {
    let scan = |text: &str| {
        let mut names = Names::default();
        names.visit_file(&syn::parse_file(text).unwrap());
        names
    };
    let names: BTreeMap<_, _> = modules.iter().map(|(path, text)| (path, scan(text))).collect();
    let mut edges = BTreeSet::new();
    for (from, own) in &names {
        for to in own.imports.iter().chain(&own.paths).filter_map(|path| resolve(&names, from, path)) {
            let fork = from.iter().zip(&to).position(|(one, other)| one != other);
            edges.extend(fork.map(|fork| (from[..=fork].join("::"), to[..=fork].join("::"))));
        }
    }
    // What is left once no edge leads to a dead end.
    while let Some(end) = edges.iter().find(|(_, to)| edges.iter().all(|(from, _)| from != to)).cloned() {
        edges.remove(&end);
    }
    edges.into_iter().map(|(from, to)| format!("{from} -> {to}")).collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for (name, modules) in crates() {
        assert_eq!(circles(&modules), [""; 0], "{name}");
    }
}

#[test]
fn a_circle_is_found_through_a_re_export_and_an_inner_module() {
    let files = [("", "pub use a::A;"), ("a", "use crate::b::B;"), ("b", ""), ("b c", "fn f(_: crate::A) {}")];
    let modules = files.map(|(path, text)| (path.split_whitespace().map(String::from).collect(), text.into()));
    assert_eq!(circles(&modules.into()), ["a -> b", "b -> a"]);
}
