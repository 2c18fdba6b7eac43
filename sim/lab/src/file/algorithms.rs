//! A scenario's tables of parameters for registered algorithms, and the way from a name to a flow's control.

use std::cell::RefCell;
use std::collections::BTreeMap;

use toml::{Table, Value};
use weir_fabric::{Control, Setup};
use weir_model::units::Rate;

use super::{Document, Mistake, document};
use crate::names::same;
use crate::{Algorithm, Registry};

#[derive(Default)]
pub(crate) struct Algorithms {
    registry: Registry,
    tables: BTreeMap<String, Table>,
    /// A setup holds only the algorithms that the scenario names, each once.
    installed: RefCell<BTreeMap<String, Control>>,
}

impl Algorithms {
    pub fn read(document: &Document, registry: &Registry) -> Result<Self, Mistake> {
        let mut tables = BTreeMap::new();
        for name in registry.names() {
            let Some(value) = document::get(&document.root, name) else { continue };
            let Value::Table(table) = value else {
                let why = format!("{name} must be a table of parameters; `cc = {name:?}` chooses the algorithm");
                return Err(Mistake::at(name)(why));
            };
            // A mistake is reported even if no flow is under this algorithm.
            drop(registry.configure(name, table.clone())?);
            tables.insert(name.into(), table.clone());
        }
        Ok(Self { registry: registry.clone(), tables, installed: RefCell::default() })
    }

    /// Gives an algorithm those of `parameters` that its table leaves out.
    pub fn fall_back_on(&mut self, algorithm: &Algorithm, mut parameters: Table) {
        let table = self.tables.entry(algorithm.to_string()).or_default();
        parameters.retain(|key, _| !table.keys().any(|own| same(own, key)));
        table.extend(parameters);
    }

    /// What sets the rate of a flow under `algorithm`. Only `fixed` reads `rate`.
    pub fn control(&self, algorithm: &Algorithm, rate: Option<Rate>, setup: &mut Setup) -> Result<Control, String> {
        match self.registry.find(algorithm)? {
            Algorithm::None => Ok(Control::None),
            Algorithm::Fixed => {
                rate.map(Control::Fixed).ok_or_else(|| "a fixed rate needs `rate`, as in rate=10Gbps".into())
            }
            Algorithm::Dcqcn => Ok(Control::Dcqcn),
            Algorithm::Encc => Ok(Control::Encc),
            Algorithm::Dart => Ok(Control::Dart),
            Algorithm::Registered(name) => {
                let mut installed = self.installed.borrow_mut();
                if !installed.contains_key(&name) {
                    let add = self.registry.configure(&name, self.tables.get(&name).cloned().unwrap_or_default());
                    installed.insert(name.clone(), add.map_err(|why| format!("{name}: {why}"))?(&name, setup));
                }
                Ok(installed[&name])
            }
        }
    }
}
