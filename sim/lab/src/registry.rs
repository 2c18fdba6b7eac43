//! The algorithms that scenarios can name.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use toml::Table;
use weir_fabric::algorithm::{self, Hpcc, Timely};
use weir_fabric::{Control, Setup};

use crate::file::File;
use crate::{Algorithm, Error};

/// An algorithm with its parameters, ready to be added to a setup under a name.
pub(crate) type Configured = Box<dyn FnOnce(&str, &mut Setup) -> Control>;

type Reader = fn(Table) -> Result<Configured, String>;

/// The algorithms that scenarios can name beside the NIC's own. The default has `timely` and `hpcc`.
#[derive(Clone, Debug)]
pub struct Registry(BTreeMap<String, Reader>);

impl Default for Registry {
    fn default() -> Self {
        Self(BTreeMap::from([("timely".into(), read::<Timely> as Reader), ("hpcc".into(), read::<Hpcc>)]))
    }
}

impl Registry {
    /// Adds an algorithm, or replaces the one of that name. A scenario's table of that name is read into an `A`, and so
    /// is an empty table if it has none; `#[serde(default)]` makes each key optional.
    ///
    /// The name must be one word, and neither one of the NIC's algorithms nor a key of scenarios.
    pub fn with<A: algorithm::Algorithm + DeserializeOwned>(mut self, name: &str) -> Result<Self, Error> {
        match name.parse().map_err(Error::Input)? {
            Algorithm::Registered(name) if !File::has_key(&name) => self.0.insert(name, read::<A>),
            _ => return Err(Error::Input(format!("an algorithm cannot be named {name:?}: scenarios use that word"))),
        };
        Ok(self)
    }

    /// Every algorithm, the NIC's own first.
    pub fn algorithms(&self) -> impl Iterator<Item = Algorithm> {
        Algorithm::OWN.into_iter().chain(self.names().map(|name| Algorithm::Registered(name.into())))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn configure(&self, name: &str, parameters: Table) -> Result<Configured, String> {
        let read = self.0.get(name).ok_or_else(|| {
            let names: Vec<_> = self.algorithms().map(|algorithm| algorithm.to_string()).collect();
            format!("there is no algorithm {name:?}; choose from {}", names.join(", "))
        })?;
        read(parameters).map_err(|why| format!("{name}: {why}"))
    }
}

/// Unknown keys are refused even if `A` would skip them.
fn read<A: algorithm::Algorithm + DeserializeOwned>(parameters: Table) -> Result<Configured, String> {
    let mut unknown = None;
    let algorithm: A = serde_ignored::deserialize(parameters, |key| unknown = Some(key.to_string()))
        .map_err(|error| error.to_string().trim_end().replace('\n', "; "))?;
    if let Some(key) = unknown {
        return Err(format!("unknown key `{key}`"));
    }
    algorithm.check()?;
    Ok(Box::new(|name, setup| setup.add_algorithm(name, algorithm)))
}
