//! A scenario's tables of algorithms' parameters, and the way from a name to a flow's control.

use std::collections::BTreeMap;

use toml::{Table, Value};
use weir_algorithms::Entry;
use weir_fabric::{Control, Setup};
use weir_input::Mistake;
use weir_input::names::same;
use weir_model::units::Rate;

use super::{Document, document};
use crate::Algorithm;

/// The key of a table that chooses among sets of defaults.
const VARIANT: &str = "variant";

#[derive(Default)]
pub(crate) struct Algorithms {
    entries: Vec<Entry>,
    tables: BTreeMap<String, Table>,
}

impl Algorithms {
    pub(crate) fn read(document: &Document, entries: &[Entry]) -> Result<Self, Mistake> {
        let mut tables = BTreeMap::new();
        for entry @ Entry { name, .. } in entries {
            let Some(value) = document::get(&document.root, name) else { continue };
            let Value::Table(table) = value else {
                let why = format!("{name} must be a table of parameters; `cc = {name:?}` chooses the algorithm");
                return Err(Mistake::at(name)(why));
            };
            // A mistake is reported even if no flow is under this algorithm.
            entry.configure(table.clone())?;
            tables.insert(name.clone(), table.clone());
        }
        Ok(Self { entries: entries.into(), tables })
    }

    /// Gives an algorithm those of `parameters` that its table leaves out, unless that names another variant.
    pub(crate) fn fall_back_on(&mut self, algorithm: &Algorithm, mut parameters: Table) {
        let table = self.tables.entry(algorithm.to_string()).or_default();
        let variant = |table: &Table| Some(table.iter().find(|(key, _)| same(key, VARIANT))?.1.as_str()?.to_owned());
        if variant(table).zip(variant(&parameters)).is_none_or(|(own, theirs)| same(&own, &theirs)) {
            parameters.retain(|key, _| !table.keys().any(|own| same(own, key)));
            table.extend(parameters);
        }
    }

    fn table(&self, entry: &Entry) -> Table {
        self.tables.get(&entry.name).cloned().unwrap_or_default()
    }

    /// Adds them all, as one may be another's fallback. One that lacks a key is refused only when a flow names it.
    pub(crate) fn add_to(&self, setup: &mut Setup) {
        for algorithm in self.entries.iter().flat_map(|entry| entry.configure(self.table(entry))) {
            setup.add(algorithm);
        }
    }

    /// What sets the rate of a flow under `algorithm`. Only `fixed` reads `rate`.
    pub(crate) fn control(&self, algorithm: &Algorithm, rate: Option<Rate>, setup: &Setup) -> Result<Control, String> {
        match algorithm.among(&self.entries)? {
            Algorithm::None => Ok(Control::None),
            Algorithm::Fixed => {
                rate.map(Control::Fixed).ok_or_else(|| "a fixed rate needs `rate`, as in rate=10Gbps".into())
            }
            Algorithm::Registered(name) => setup.control(&name).ok_or_else(|| {
                let entries = self.entries.iter().filter(|entry| entry.name == name);
                entries
                    .filter_map(|entry| entry.configure(self.table(entry)).err())
                    .map(|why| format!("{}: {why}", why.key.as_ref().unwrap_or(&name)))
                    .collect()
            }),
        }
    }
}
