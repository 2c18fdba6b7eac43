//! The algorithms that scenarios can name.

use serde::de::DeserializeOwned;
use weir_algorithms::Entry;
use weir_fabric::algorithm;
use weir_input::Error;
use weir_input::names::same;
use weir_law::{Algorithms, AnyLaw, Law};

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
    /// The name must be one word, and neither DCQCN's, ENCC's or Dart's nor a key of scenarios.
    pub fn with<A: algorithm::Algorithm + DeserializeOwned>(self, name: &str) -> Result<Self, Error> {
        let name = self.free_name(name)?;
        Ok(self.with_entry(Entry::of::<A>(&name)))
    }

    /// Adds a law under its own name, for the model and the NIC, or replaces the algorithm of that name.
    ///
    /// It is refused if it cannot be built, or if another law has its number or the name of one of its registers.
    pub fn with_law<L: Law>(self) -> Result<Self, Error> {
        self.free_name(L::NAME)?;
        let entry = Entry::of_law::<L>().map_err(|refusal| Error::Input(refusal.to_string()))?;
        let others = self.laws().filter(|law| law.name() != L::NAME).fold(Algorithms::default(), Algorithms::with);
        if let Some(other) = others.laws().find(|law| law.number() == L::NUMBER) {
            let (name, number, other) = (L::NAME, L::NUMBER, other.name());
            return Err(Error::Input(format!(
                "the laws `{other}` and `{name}` both have the NUMBER {number}; 9 to 15 are free"
            )));
        }
        let taken = || others.registers().into_iter().chain(weir_model::inline::registers());
        for own in entry.law.into_iter().flat_map(AnyLaw::registers) {
            if let Some(other) = taken().find(|other| other.name == own.name || other.offset == own.offset) {
                let (own, at) = (own.name, other.offset);
                return Err(Error::Input(format!("the register `{own}` clashes with `{}` at {at:#x}", other.name)));
            }
        }
        Ok(self.with_entry(entry))
    }

    fn free_name(&self, name: &str) -> Result<String, Error> {
        let is_hardware = |name: &str| self.0.iter().any(|entry| entry.is_hardware && same(&entry.name, name));
        match name.parse().map_err(Error::Input)? {
            Algorithm::Registered(name) if !File::has_key(&name) && !is_hardware(&name) => Ok(name),
            _ => Err(Error::Input(format!("an algorithm cannot be named {name:?}: scenarios use that word"))),
        }
    }

    fn with_entry(mut self, entry: Entry) -> Self {
        self.0.retain(|other| !same(&other.name, &entry.name));
        self.0.push(entry);
        self
    }

    /// The laws that a core can have.
    pub fn laws(&self) -> impl Iterator<Item = AnyLaw> {
        Algorithms::default().laws().chain(self.0.iter().filter_map(|entry| entry.law))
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
