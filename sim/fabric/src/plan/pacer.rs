//! The pacer's registers, whose defaults follow a NIC's own link.

use weir_model::nic::PacerSettings;
use weir_model::units::Rate;

use super::{Plan, checks};

impl Plan {
    /// The pacer's registers for a link of this rate.
    pub fn pacer(&self, line_rate: Rate) -> PacerSettings {
        let (setup, most) = (&self.setup, checks::most_grant_cap(&self.setup));
        let fetching = line_rate.bytes_in(*setup.fetch_latency.end());
        let enough = (fetching.0 + 2 * self.longest_frame.0).div_ceil(256).min(most.into()) as u32;
        let mut settings = setup.pacer;
        settings.grant_cap = setup.grant_cap.unwrap_or(enough.max(PacerSettings::default().grant_cap));
        settings
    }
}
