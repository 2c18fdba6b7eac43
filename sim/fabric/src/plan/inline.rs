//! The in-line core's registers, and what cannot run behind it.

use weir_input::ensure;
use weir_model::inline::InlineSettings;
use weir_model::registers::Group;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

use super::Plan;
use crate::packet::End;
use crate::{Framing, Inline, Recovery, Setup};

const MICROSECOND: Time = Time::us(1);

/// The range of the register `hold_limit`.
const LEAST_HOLD: Time = Time::us(32);
const MOST_HOLD: Time = Time::us(500_000);

pub(super) fn check(setup: &Setup, inline: &Inline) -> Result<(), String> {
    let fits = |limit: Time| (LEAST_HOLD..=MOST_HOLD).contains(&limit) && limit.0.is_multiple_of(MICROSECOND.0);
    let rules = [
        (inline.hold_limit.is_none_or(fits), "hold_limit must be a whole number of us, from 32 us to 500 ms"),
        (
            inline.hold_threshold < Bytes(inline.buffer.bytes() as u64),
            "hold_threshold must be less than the NIC's buffer",
        ),
        (setup.framing == Framing::Roce, "the in-line core needs RoCE framing, not ns-3's"),
        (
            *setup.fetch_latency.end() == Time(0),
            "the fetch latency must be 0 behind the in-line core: it runs from a grant, and the transport gets none",
        ),
        (
            setup.lossy.roce_adp_retrans_en == 0,
            "the adaptive timeout must be off behind the in-line core: grants advise it, and the transport gets none",
        ),
    ];
    rules.into_iter().try_for_each(|(holds, rule)| ensure(holds, || rule.into()))
}

impl Plan {
    /// The registers of a host's in-line core, if it has one.
    pub fn inline(&self, host: NodeId) -> Option<InlineSettings> {
        let (inline, mut settings) = (self.setup.inline?, InlineSettings::default());
        // A default timeout lasts as long as it must, so it gives no reason to hold frames less long than the core does.
        let least = if self.setup.timeout.is_none() { Time::us(settings.hold_limit.into()) } else { LEAST_HOLD };
        // A READ's request and then its response may each be held for that long.
        let default = || Time(self.shortest_timeout(host).0 / 5 * 2).clamp(least, MOST_HOLD);
        settings.hold_limit = (inline.hold_limit.unwrap_or_else(default).0 / MICROSECOND.0) as u32;
        settings.hold_threshold = inline.hold_threshold.0 as u32;
        settings.go_back_n = (self.setup.recovery == Recovery::GoBackN).into();
        debug_assert!(settings.writes().is_ok());
        Some(settings)
    }

    /// The shortest timeout of the connections that a host is either end of.
    pub fn shortest_timeout(&self, host: NodeId) -> Time {
        let timeouts = self.ends[host.index()].iter().map(|end| self.timeout_of(End::requester(end.connection())));
        timeouts.min().unwrap_or_else(|| self.longest_timeout())
    }
}
