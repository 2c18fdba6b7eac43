//! An algorithm's entry in a registry: its name, and the way from a table of keys to its parameters.

use serde::de::DeserializeOwned;
use toml::Table;
use weir_input::{Mistake, lenient};
use weir_law::{AnyLaw, Law, Refusal};
use weir_setup::Framing;
use weir_setup::algorithm::{Algorithm, AnyAlgorithm};

use crate::law::OfLaw;

type Read = fn(&Entry, Table) -> Result<AnyAlgorithm, Mistake>;

/// An algorithm that scenarios can name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The name of the algorithm, and of its table.
    pub name: String,
    /// Whether the cores have blocks of its own, so that no other can take its name.
    pub is_hardware: bool,
    /// The law that it is, if it is no more than one.
    pub law: Option<AnyLaw>,
    read: Read,
    read_for_ns3: Read,
}

impl Entry {
    /// That of the algorithm whose parameters are an `A`.
    pub fn of<A: Algorithm + DeserializeOwned>(name: &str) -> Self {
        Self { name: name.into(), is_hardware: A::CORE.is_some(), law: None, read: read::<A>, read_for_ns3: read::<A> }
    }

    /// That of a law, unless that cannot be built.
    pub fn of_law<L: Law>() -> Result<Self, Refusal> {
        AnyLaw::of::<L>().map(Self::of_traced::<L>)
    }

    pub(crate) fn of_traced<L: Law>(law: AnyLaw) -> Self {
        let read: Read = |entry, table| {
            Ok(AnyAlgorithm::new(&entry.name, OfLaw::<L>::read(entry.law.expect("it is a law's entry"), &table)?))
        };
        Self { name: L::NAME.into(), is_hardware: false, law: Some(law), read, read_for_ns3: read }
    }

    /// The same, with an `A` in its place under ns-3's framing.
    pub(crate) fn or_for_ns3<A: Algorithm + DeserializeOwned>(self) -> Self {
        Self { read_for_ns3: read::<A>, ..self }
    }

    /// The algorithm with these parameters, checked. Unknown keys are refused even if its type would skip them.
    pub fn configure(&self, parameters: Table, framing: Framing) -> Result<AnyAlgorithm, Mistake> {
        let read = if framing == Framing::Ns3 { self.read_for_ns3 } else { self.read };
        read(self, parameters).map_err(|mistake| mistake.within(&self.name))
    }
}

fn read<A: Algorithm + DeserializeOwned>(entry: &Entry, parameters: Table) -> Result<AnyAlgorithm, Mistake> {
    let algorithm: A = lenient::read(&parameters.into())?;
    algorithm.check().map_err(Mistake::anywhere)?;
    Ok(AnyAlgorithm::new(&entry.name, algorithm))
}
