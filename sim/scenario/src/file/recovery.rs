//! `[recovery]`: what transports and NICs do about lost packets.

use itertools::Itertools;
use serde::Deserialize;
use weir_fabric::{Plan, Recovery, Setup};
use weir_input::names::choose;
use weir_input::text::{Auto, Text};
use weir_model::nic::timeout::Timeout;
use weir_model::units::{Bytes, Time};

use super::{plain, set};

pub(super) const KINDS: [(&str, Recovery); 2] =
    [("go-back-n", Recovery::GoBackN), ("selective-repeat", Recovery::SelectiveRepeat)];

#[derive(Default, Deserialize)]
pub(crate) struct Keys {
    kind: Option<String>,
    cap: Option<Text<Auto<Bytes>>>,
    slow_restart: Option<bool>,
    cnp_on_gap: Option<bool>,
    adaptive_timeout: Option<bool>,
    min_timeout: Option<Text<Auto<Time>>>,
}

impl Keys {
    /// What is not said follows from whether switches drop any flow's packets, so the switches and the flows must be set first.
    pub(crate) fn apply(&self, setup: &mut Setup) -> Result<(), String> {
        if let Some(name) = &self.kind {
            setup.recovery = choose(name, "kind of recovery", &KINDS)?;
        }
        set(&mut setup.selective_cap, plain(&self.cap).map(|cap| cap.0));
        setup.min_timeout = plain(&self.min_timeout).and_then(|floor| floor.0);
        let drops = setup.has_lossy_flow();
        // Only grants carry the advice.
        let is_advised = drops && setup.inline.is_none() || self.min_timeout.is_some();
        let lossy = &mut setup.lossy;
        lossy.roce_slow_restart_en = self.slow_restart.unwrap_or(drops).into();
        lossy.cnp_on_out_of_sequence = self.cnp_on_gap.unwrap_or(drops).into();
        lossy.roce_adp_retrans_en = self.adaptive_timeout.unwrap_or(is_advised).into();
        Ok(())
    }

    /// The settings that have no effect on this plan.
    pub(crate) fn warnings(&self, plan: &Plan) -> Vec<String> {
        let setup = plan.setup();
        let (is_selective, is_adaptive) = (setup.recovery != Recovery::GoBackN, setup.lossy.roce_adp_retrans_en == 1);
        let listeners = setup.algorithms.iter().filter(|it| it.traits.hears_cnps).map(|it| &it.name).join(", ");
        let idle = [
            (
                self.cap.is_some() && !is_selective,
                "recovery.cap applies only to selective repeat; `window` limits any QP",
            ),
            (self.min_timeout.is_some() && !is_adaptive, "recovery.min_timeout needs recovery.adaptive_timeout"),
            (
                is_adaptive
                    && setup.min_timeout.map(Timeout::at_least) >= Some(Timeout::at_least(plan.longest_timeout())),
                "recovery.min_timeout, rounded up, is no less than transport.timeout, so that is always the timeout",
            ),
            (
                [self.slow_restart, self.cnp_on_gap].contains(&Some(true)) && !plan.hears_cnps(),
                &format!(
                    "slow restart and the CNP on a gap act on none of these flows, but on those under {listeners}"
                ),
            ),
        ];
        idle.into_iter().filter(|(is_so, _)| *is_so).map(|(_, text)| text.into()).collect()
    }
}
