//! `[recovery]`: what transports and NICs do about lost packets.

use serde::Deserialize;
use weir_fabric::{Recovery, Setup};
use weir_model::nic::timeout::Timeout;
use weir_model::units::{Bytes, Time};

use super::text::Text;
use super::{plain, set};
use crate::choices::choose;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    kind: Option<String>,
    cap: Option<Text<Bytes>>,
    slow_restart: Option<bool>,
    cnp_on_gap: Option<bool>,
    adaptive_timeout: Option<bool>,
    min_timeout: Option<Text<Time>>,
}

impl Keys {
    /// What is not said follows from whether the fabric can lose packets, so the switches and the faults must be set first.
    pub fn apply(&self, setup: &mut Setup) -> Result<(), String> {
        if let Some(name) = &self.kind {
            let choices = [("go-back-n", Recovery::GoBackN), ("selective-repeat", Recovery::SelectiveRepeat)];
            setup.recovery = choose(name, "kind of recovery", &choices)?;
        }
        setup.selective_cap = plain(&self.cap);
        let (lossy, drops) = (&mut setup.lossy, !setup.switch.pfc);
        lossy.roce_slow_restart_en = self.slow_restart.unwrap_or(drops).into();
        lossy.cnp_on_out_of_sequence = self.cnp_on_gap.unwrap_or(drops).into();
        lossy.roce_adp_retrans_en = self.adaptive_timeout.unwrap_or(drops || !setup.faults.is_empty()).into();
        set(&mut lossy.adp_retrans_min, plain(&self.min_timeout).map(|time| Timeout::at_least(time).0.into()));
        Ok(())
    }
}
