//! `[recovery]`: what transports and NICs do about lost packets.

use serde::Deserialize;
use weir_fabric::{Control, Recovery, Setup, Verb};
use weir_model::units::{Bytes, Time};

use super::plain;
use super::text::Text;
use crate::names::choose;

pub(super) const KINDS: [(&str, Recovery); 2] =
    [("go-back-n", Recovery::GoBackN), ("selective-repeat", Recovery::SelectiveRepeat)];

#[derive(Default, Deserialize)]
pub(crate) struct Keys {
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
            setup.recovery = choose(name, "kind of recovery", &KINDS)?;
        }
        (setup.selective_cap, setup.min_timeout) = (plain(&self.cap), plain(&self.min_timeout));
        let (lossy, drops) = (&mut setup.lossy, !setup.switch.pfc);
        lossy.roce_slow_restart_en = self.slow_restart.unwrap_or(drops).into();
        lossy.cnp_on_out_of_sequence = self.cnp_on_gap.unwrap_or(drops).into();
        lossy.roce_adp_retrans_en = self.adaptive_timeout.unwrap_or(drops || !setup.faults.is_empty()).into();
        Ok(())
    }

    /// The settings that have no effect on this setup.
    pub fn warnings(&self, setup: &Setup) -> impl Iterator<Item = String> {
        let (is_selective, is_adaptive) = (setup.recovery != Recovery::GoBackN, setup.lossy.roce_adp_retrans_en == 1);
        let has_read = || setup.flows.iter().any(|flow| flow.verb == Verb::Read);
        let idle = [
            (is_selective && has_read(), "a QP that carries a READ recovers by go-back-N, not by selective repeat"),
            (
                self.cap.is_some() && !is_selective,
                "recovery.cap applies only to selective repeat; `window` limits any QP",
            ),
            (self.min_timeout.is_some() && !is_adaptive, "recovery.min_timeout needs recovery.adaptive_timeout"),
            (
                is_adaptive && self.min_timeout.is_some() && setup.lossy.adp_retrans_min == setup.lossy.adp_retrans_max,
                "recovery.min_timeout, rounded up, is no less than transport.timeout, so that is always the timeout",
            ),
            (
                [self.slow_restart, self.cnp_on_gap].contains(&Some(true))
                    && !setup.flows.iter().any(|flow| matches!(flow.control, Control::Dcqcn | Control::Encc)),
                "no flow is under DCQCN or ENCC, the built-in algorithms that slow restart and the CNP on a gap act on",
            ),
        ];
        idle.into_iter().filter(|(is_so, _)| *is_so).map(|(_, text)| text.into())
    }
}
