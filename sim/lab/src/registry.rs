//! The algorithms that scenarios can name.

use std::collections::BTreeMap;

use weir_fabric::{Control, Setup};

use crate::Algorithm;

/// Adds an algorithm to a setup, under a name and with the parameters of a table.
pub(crate) type Install = fn(&str, toml::Table, &mut Setup) -> Result<Control, toml::de::Error>;

/// The algorithms that scenarios can name beside the NIC's own.
#[derive(Clone, Debug, Default)]
pub struct Registry(BTreeMap<String, Install>);

impl Registry {
    /// Every algorithm, the NIC's own first.
    pub fn algorithms(&self) -> impl Iterator<Item = Algorithm> {
        Algorithm::OWN.into_iter().chain(self.0.keys().cloned().map(Algorithm::Registered))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) fn find(&self, name: &str) -> Result<Install, String> {
        self.0.get(name).copied().ok_or_else(|| {
            let names: Vec<_> = self.algorithms().map(|algorithm| algorithm.to_string()).collect();
            format!("there is no algorithm {name:?}; choose from {}", names.join(", "))
        })
    }
}
