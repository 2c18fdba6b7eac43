//! A scenario's `[encc]`.

use serde::Deserialize;
use weir_fabric::Setup;
use weir_model::units::Time;

use super::text::Text;
use super::{plain, set};
use crate::choices::Nodes;

#[derive(Default, Deserialize)]
pub(super) struct Keys {
    round_trip: Option<Text<Time>>,
    pull_shift: Option<u32>,
    quiet_rounds: Option<u32>,
    silent: Option<Text<Nodes>>,
}

impl Keys {
    pub fn apply(&self, setup: &mut Setup) {
        setup.encc_round_trip = plain(&self.round_trip);
        set(&mut setup.encc.encc_pull_shift, self.pull_shift);
        set(&mut setup.encc.encc_quiet_rounds, self.quiet_rounds);
        set(&mut setup.silent, self.silent.as_ref().map(|nodes| nodes.0.iter().collect()));
    }
}
