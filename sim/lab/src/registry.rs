//! The algorithms that scenarios can name.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use toml::Table;
use weir_fabric::algorithm::{self, Hpcc, Timely};
use weir_fabric::{Control, Setup};

use crate::file::{File, Mistake, lenient};
use crate::names::find;
use crate::{Algorithm, Error};

/// An algorithm with its parameters, ready to be added to a setup under a name.
pub(crate) type Configured = Box<dyn FnOnce(&str, &mut Setup) -> Control>;

type Reader = fn(Table) -> Result<Configured, Mistake>;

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

    /// The algorithm as it was registered, however it is spelt.
    pub(crate) fn find(&self, algorithm: &Algorithm) -> Result<Algorithm, String> {
        let all: Vec<_> = self.algorithms().collect();
        find(algorithm.name(), "algorithm", all.iter().map(Algorithm::name))?.parse()
    }

    /// `name` is one of [`Self::names`].
    pub(crate) fn configure(&self, name: &str, parameters: Table) -> Result<Configured, Mistake> {
        self.0[name](parameters).map_err(|mistake| mistake.within(name))
    }
}

/// Unknown keys are refused even if `A` would skip them.
fn read<A: algorithm::Algorithm + DeserializeOwned>(parameters: Table) -> Result<Configured, Mistake> {
    let algorithm: A = lenient::read(&parameters.into())?;
    algorithm.check().map_err(Mistake::anywhere)?;
    Ok(Box::new(|name, setup| setup.add_algorithm(name, algorithm)))
}
