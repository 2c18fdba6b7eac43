//! The algorithms that scenarios can name.

use serde::de::DeserializeOwned;
use weir_algorithms::Entry;
use weir_fabric::algorithm;
use weir_input::Error;
use weir_input::names::same;

use crate::Algorithm;
use crate::file::File;

/// The algorithms that scenarios can name, beside `none` and `fixed`. The default has Weir's own.
#[derive(Clone, Debug)]
pub struct Registry(pub(crate) Vec<Entry>);

impl Default for Registry {
    fn default() -> Self {
        Self(weir_algorithms::built_in())
    }
}

impl Registry {
    /// Adds an algorithm, or replaces the one of that name. A scenario's table of that name is read into an `A`, and so
    /// is an empty table if it has none; `#[serde(default)]` makes each key optional.
    ///
    /// The name must be one word, and neither one of the NIC's algorithms nor a key of scenarios.
    pub fn with<A: algorithm::Algorithm + DeserializeOwned>(mut self, name: &str) -> Result<Self, Error> {
        let is_hardware = |name: &str| self.0.iter().any(|entry| entry.is_hardware && same(&entry.name, name));
        let name = match name.parse().map_err(Error::Input)? {
            Algorithm::Registered(name) if !File::has_key(&name) && !is_hardware(&name) => name,
            _ => return Err(Error::Input(format!("an algorithm cannot be named {name:?}: scenarios use that word"))),
        };
        self.0.retain(|entry| !same(&entry.name, &name));
        self.0.push(Entry::of::<A>(&name));
        Ok(self)
    }

    /// Every algorithm.
    pub fn algorithms(&self) -> impl Iterator<Item = Algorithm> {
        Algorithm::all(&self.0)
    }

    /// The algorithm as it was registered, however it is spelt.
    pub fn find(&self, algorithm: &Algorithm) -> Result<Algorithm, String> {
        algorithm.among(&self.0)
    }
}
