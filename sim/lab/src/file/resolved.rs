//! A scenario as it ran: its own keys, and what the flags and the defaults made of the others.

use toml::{Table, Value};
use weir_fabric::Setup;

use super::File;
use crate::choices::framing_name;
use crate::{Algorithm, Placement};

impl File {
    /// TOML that gives `setup` without a flag.
    pub fn resolved(&self, setup: &Setup, algorithm: &Algorithm, placement: &Placement) -> String {
        let mut document = self.written.clone();
        let seed = i64::try_from(setup.seed).map_or_else(|_| setup.seed.to_string().into(), Value::from);
        document.insert("seed".into(), seed);
        document.insert("cc".into(), algorithm.name().into());
        document.insert("rtl".into(), placement.to_string().into());
        document.insert("framing".into(), framing_name(setup.framing).into());
        if self.has_stray_rate(algorithm) {
            document.remove("rate");
        }
        if algorithm.has_dcqcn()
            && let Value::Table(dcqcn) = document.entry("dcqcn").or_insert(Value::Table(Table::new()))
        {
            dcqcn.insert("rpg_ai_rate".into(), setup.dcqcn.rpg_ai_rate.into());
            dcqcn.insert("rpg_hai_rate".into(), setup.dcqcn.rpg_hai_rate.into());
        }
        document.to_string()
    }
}
