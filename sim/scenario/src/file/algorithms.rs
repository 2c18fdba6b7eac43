//! A scenario's tables of algorithms' parameters, and the way from a name to a flow's control.

use std::collections::BTreeMap;

use toml::{Table, Value};
use weir_algorithms::Entry;
use weir_fabric::{Control, Framing, Setup};
use weir_input::Mistake;
use weir_model::units::Rate;

use super::{Document, document};
use crate::Algorithm;

#[derive(Default)]
pub(crate) struct Algorithms {
    entries: Vec<Entry>,
    tables: BTreeMap<String, Table>,
    /// Why an algorithm that has no table cannot do without one.
    refusals: BTreeMap<String, String>,
}

impl Algorithms {
    pub(crate) fn read(document: &Document, entries: &[Entry]) -> Result<Self, Mistake> {
        let mut tables = BTreeMap::new();
        for Entry { name, .. } in entries {
            let Some(value) = document::get(&document.root, name) else { continue };
            let Value::Table(table) = value else {
                let why = format!("{name} must be a table of parameters; `cc = {name:?}` chooses the algorithm");
                return Err(Mistake::at(name)(why));
            };
            tables.insert(name.clone(), table.clone());
        }
        Ok(Self { entries: entries.into(), tables, refusals: BTreeMap::new() })
    }

    /// An algorithm's table, for changes before it is added.
    pub(crate) fn table_mut(&mut self, algorithm: &Algorithm) -> &mut Table {
        self.tables.entry(algorithm.to_string()).or_default()
    }

    /// Adds them all, as one may be another's fallback. A mistake in a table is refused even if no flow is under that
    /// algorithm, but the lack of a table only when a flow names it.
    pub(crate) fn add_to(&mut self, setup: &mut Setup, framing: Framing) -> Result<(), Mistake> {
        for entry @ Entry { name, .. } in &self.entries {
            let table = self.tables.get(name);
            match entry.configure(table.cloned().unwrap_or_default(), framing) {
                Ok(algorithm) => _ = setup.add(algorithm),
                Err(mistake) if table.is_some() => return Err(mistake),
                Err(why) => {
                    self.refusals.insert(name.clone(), format!("{}: {why}", why.key.as_ref().unwrap_or(name)));
                }
            }
        }
        Ok(())
    }

    /// What sets the rate of a flow under `algorithm`. Only `fixed` reads `rate`.
    pub(crate) fn control(&self, algorithm: &Algorithm, rate: Option<Rate>, setup: &Setup) -> Result<Control, String> {
        match algorithm.among(&self.entries)? {
            Algorithm::None => Ok(Control::None),
            Algorithm::Fixed => {
                rate.map(Control::Fixed).ok_or_else(|| "a fixed rate needs `rate`, as in rate=10Gbps".into())
            }
            Algorithm::Registered(name) => setup.control(&name).ok_or_else(|| self.refusals[&name].clone()),
        }
    }
}
