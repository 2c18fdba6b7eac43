//! The tools' results, and a netlist as Yosys writes it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    std::fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(Error::file(path))
}

#[derive(Deserialize)]
pub(super) struct Netlist {
    pub modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
pub(super) struct Module {
    pub ports: BTreeMap<String, Wire>,
    pub cells: BTreeMap<String, Cell>,
    pub netnames: BTreeMap<String, Wire>,
}

#[derive(Deserialize)]
pub(super) struct Wire {
    pub bits: Vec<Bit>,
    pub direction: Option<String>,
    #[serde(default)]
    attributes: BTreeMap<String, serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub port_directions: BTreeMap<String, String>,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged)]
pub(super) enum Bit {
    Net(u64),
    Constant(char),
}

impl Module {
    /// A bit has a name in each module that it passes. The best is the register's own, and then the innermost.
    pub(super) fn names(&self) -> HashMap<Bit, &str> {
        let mut wires: Vec<_> = self.netnames.iter().filter(|(name, _)| !name.contains('$')).collect();
        let is_register = |wire: &Wire| ["init", "register"].iter().any(|mark| wire.attributes.contains_key(*mark));
        wires.sort_by_key(|(name, wire)| (is_register(wire), name.matches('.').count()));
        wires.iter().flat_map(|(name, wire)| wire.bits.iter().map(|&bit| (bit, name.as_str()))).collect()
    }
}
