//! The `[measure]` table: what a run reports. Nothing in it changes what happens.

use std::str::FromStr;

use serde::Deserialize;
use weir_model::units::Bytes;

use super::text::Text;
use crate::output::Measure;

/// More would not fit a table.
const MAX_EDGES: usize = 100;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Keys {
    sizes: Option<Text<Edges>>,
}

impl Keys {
    pub fn resolve(&self) -> Measure {
        Measure { sizes: self.sizes.as_ref().map_or(vec![Bytes(100_000), Bytes(1_000_000)], |sizes| sizes.0.0.clone()) }
    }
}

/// Ascending sizes, each of which begins a class of flows.
struct Edges(Vec<Bytes>);

impl FromStr for Edges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sizes = text.split_terminator(',').map(str::parse).collect::<Result<Vec<Bytes>, _>>();
        let sizes = sizes.map_err(|error| error.to_string())?;
        if !sizes.is_sorted_by(|a, b| a < b) || sizes.first() == Some(&Bytes(0)) {
            return Err("the sizes must ascend from above 0, as in 10KB,100KB,1MB".into());
        }
        if sizes.len() > MAX_EDGES {
            return Err(format!("there may be at most {MAX_EDGES} sizes"));
        }
        Ok(Self(sizes))
    }
}
