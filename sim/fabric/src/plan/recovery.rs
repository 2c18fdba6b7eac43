//! The limits of loss recovery that follow from the fabric: selective repeat's cap, and the adaptive timeout's range.

use weir_model::nic::LossySettings;
use weir_model::nic::timeout::Timeout;
use weir_model::units::{Bytes, Time};

use super::Plan;
use crate::packet::End;
use crate::{IdlePath, Recovery, Setup, Verb};

/// Whether [`cap`] or [`timeouts`] reads the longest path.
pub(super) fn needs_longest_path(setup: &Setup) -> bool {
    setup.recovery != Recovery::GoBackN || setup.lossy.roce_adp_retrans_en == 1
}

/// In packets. Unless the setup gives one, the least that lets a flow alone fill the `longest` path.
pub(super) fn cap(setup: &Setup, longest: Option<IdlePath>) -> Option<u64> {
    let IdlePath { round_trip, window, .. } = longest.filter(|_| setup.recovery != Recovery::GoBackN)?;
    let turnaround = round_trip + *setup.fetch_latency.end();
    let bytes = u128::from(window.0) * u128::from(turnaround.0) / u128::from(round_trip.0.max(1));
    let fitting = (bytes as u64).div_ceil(setup.mtu.into()) + u64::from(setup.ack_every);
    Some(setup.selective_cap.map_or(fitting, |cap| cap.0.div_ceil(setup.mtu.into())))
}

/// The setup's registers, with the range of the advice.
pub(super) fn timeouts(setup: &Setup, longest: Option<IdlePath>) -> LossySettings {
    let round_trip = setup.turnaround(longest);
    // Dynamic thresholds keep a queue to about half of the buffer.
    let wait = setup
        .slowest_switch_port()
        .map_or(Time(0), |rate| rate.time_for(Bytes(setup.switch.buffer.0.min(1 << 32) / 2)));
    let floor = setup.min_timeout.unwrap_or((round_trip + round_trip + wait).max(Time::us(64)));
    let mut lossy = setup.lossy;
    lossy.adp_retrans_max = Timeout::at_least(setup.timeout).0.into();
    if lossy.roce_adp_retrans_en == 1 {
        lossy.adp_retrans_min = Timeout::at_least(floor.min(setup.timeout)).0.into();
    }
    lossy
}

impl Plan {
    /// A connection's cap, if it uses selective repeat.
    pub(crate) fn cap(&self, end: End) -> Option<u64> {
        self.cap.filter(|_| self.flows_of(end).iter().all(|&flow| self.setup.flows[flow as usize].verb != Verb::Read))
    }
}
