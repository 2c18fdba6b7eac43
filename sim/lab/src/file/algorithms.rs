//! A scenario's tables of parameters for registered algorithms, and the way from a name to a flow's control.

use std::cell::RefCell;
use std::collections::BTreeMap;

use toml::{Table, Value};
use weir_fabric::{Control, Setup};
use weir_model::units::Rate;

use crate::{Algorithm, Registry};

#[derive(Default)]
pub(crate) struct Algorithms {
    registry: Registry,
    tables: BTreeMap<String, Table>,
    /// A setup holds only the algorithms that the scenario names, each once.
    installed: RefCell<BTreeMap<String, Control>>,
}

impl Algorithms {
    /// Takes the registered algorithms' tables out of a scenario.
    pub fn take(document: &mut Value, registry: &Registry) -> Result<Self, String> {
        let mut tables = BTreeMap::new();
        for name in registry.algorithms().map(|algorithm| algorithm.to_string()).filter(|name| registry.has(name)) {
            match document.as_table_mut().and_then(|document| document.remove(&name)) {
                Some(Value::Table(table)) => drop(tables.insert(name, table)),
                Some(_) => return Err(format!("{name} must be a table of parameters; `cc = {name:?}` chooses it")),
                None => {}
            }
        }
        Ok(Self { registry: registry.clone(), tables, installed: RefCell::default() })
    }

    /// Those that have a table.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str)
    }

    /// What sets the rate of a flow under `algorithm`. Only `fixed` reads `rate`.
    pub fn control(&self, algorithm: &Algorithm, rate: Option<Rate>, setup: &mut Setup) -> Result<Control, String> {
        match algorithm {
            Algorithm::None => Ok(Control::None),
            Algorithm::Fixed => {
                rate.map(Control::Fixed).ok_or_else(|| "a fixed rate needs `rate`, as in rate=10Gbps".into())
            }
            Algorithm::Dcqcn => Ok(Control::Dcqcn),
            Algorithm::Registered(name) => {
                let mut installed = self.installed.borrow_mut();
                if !installed.contains_key(name) {
                    installed.insert(name.clone(), self.install(name, setup)?);
                }
                Ok(installed[name])
            }
        }
    }

    fn install(&self, name: &str, setup: &mut Setup) -> Result<Control, String> {
        let table = self.tables.get(name).cloned().unwrap_or_default();
        self.registry.find(name)?(name, table, setup)
            .map_err(|error| format!("{name}: {}", error.to_string().trim_end().replace('\n', " ")))
    }
}
