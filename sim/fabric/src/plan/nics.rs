//! The registers in which NICs differ, because their defaults follow a NIC's own link.

use weir_model::nic::{DcqcnSettings, PacerSettings};
use weir_model::units::Rate;

use crate::Setup;

/// The greatest value of the register `grant_cap`, and what the model's NIC can count, whose links may be far faster.
const MOST_GRANT_CAP: [u32; 2] = [1023, 1 << 22];

impl Setup {
    /// DCQCN's registers for a link of this rate.
    pub fn dcqcn_at(&self, line_rate: Rate) -> DcqcnSettings {
        // Each variant's steps were chosen for links of one rate.
        let (stated, chosen_for) = match self.dcqcn.dcqcn_paper {
            0 => (DcqcnSettings::default(), Rate::gbps(25)),
            _ => (DcqcnSettings::paper(), Rate::gbps(40)),
        };
        let scaled = |step: u32| u64::from(step).saturating_mul(line_rate.0).div_ceil(chosen_for.0).min(100_000) as u32;
        let mut settings = self.dcqcn;
        settings.rpg_ai_rate = self.additive_step.unwrap_or(scaled(stated.rpg_ai_rate));
        settings.rpg_hai_rate = self.hyper_step.unwrap_or(scaled(stated.rpg_hai_rate));
        settings
    }

    /// The pacer's registers for a link of this rate.
    pub fn pacer_at(&self, line_rate: Rate) -> PacerSettings {
        let fetching = line_rate.bytes_in(*self.fetch_latency.end());
        let enough = (fetching.0 + 2 * self.longest_frame().0).div_ceil(256).min(self.most_grant_cap().into()) as u32;
        let mut settings = self.pacer;
        settings.grant_cap = self.grant_cap.unwrap_or(enough.max(PacerSettings::default().grant_cap));
        settings
    }

    pub(super) fn most_grant_cap(&self) -> u32 {
        MOST_GRANT_CAP[usize::from(self.external.is_empty())]
    }

    /// The rates of the hosts' links, each once.
    pub(crate) fn line_rates(&self) -> std::collections::BTreeSet<Rate> {
        self.topology.hosts().flat_map(|host| self.topology.ports(host)).map(|port| port.link.rate).collect()
    }
}
