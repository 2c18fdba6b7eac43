//! An algorithm's entry in a registry: its name, and the way from a table of keys to its parameters.

use serde::de::DeserializeOwned;
use toml::Table;
use weir_input::{Mistake, lenient};
use weir_setup::algorithm::{Algorithm, AnyAlgorithm};

/// An algorithm that scenarios can name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The name of the algorithm, and of its table.
    pub name: String,
    /// Whether the cores have it.
    pub is_hardware: bool,
    read: fn(&str, Table) -> Result<AnyAlgorithm, Mistake>,
}

impl Entry {
    /// That of the algorithm whose parameters are an `A`.
    pub fn of<A: Algorithm + DeserializeOwned>(name: &str) -> Self {
        Self { name: name.into(), is_hardware: A::CORE.is_some(), read: read::<A> }
    }

    /// The algorithm with these parameters, checked. Unknown keys are refused even if its type would skip them.
    pub fn configure(&self, parameters: Table) -> Result<AnyAlgorithm, Mistake> {
        (self.read)(&self.name, parameters).map_err(|mistake| mistake.within(&self.name))
    }
}

fn read<A: Algorithm + DeserializeOwned>(name: &str, parameters: Table) -> Result<AnyAlgorithm, Mistake> {
    let algorithm: A = lenient::read(&parameters.into())?;
    algorithm.check().map_err(Mistake::anywhere)?;
    Ok(AnyAlgorithm::new(name, algorithm))
}
