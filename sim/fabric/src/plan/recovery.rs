//! The limits of loss recovery that follow from a QP's own path: its timeout, the range of its NIC's adaptive one, and
//! selective repeat's cap.

use weir_model::nic::LossySettings;
use weir_model::nic::timeout::Timeout;
use weir_model::units::{Bytes, Time};
use weir_routing::NodeId;

use super::Plan;
use crate::packet::End;
use crate::{IdlePath, Recovery, Setup};

/// The least default of a timeout, and of the adaptive one's floor.
const LEAST_TIMEOUT: Time = Time::us(10_000);
const LEAST_FLOOR: Time = Time::us(64);

/// The longest timeout of any of a host's QPs, and the longest floor.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timeouts {
    full: Time,
    floor: Time,
}

fn timeout_on(setup: &Setup, path: IdlePath) -> Time {
    setup.timeout.unwrap_or(Time(2 * setup.turnaround(Some(path)).0).max(LEAST_TIMEOUT))
}

fn floor_on(setup: &Setup, path: IdlePath) -> Time {
    // Dynamic thresholds keep a queue to about half of the buffer.
    let wait = path.bottleneck.time_for(Bytes(setup.switch.buffer.0.min(1 << 32) / 2));
    setup.min_timeout.unwrap_or((Time(2 * setup.turnaround(Some(path)).0) + wait).max(LEAST_FLOOR))
}

impl Plan {
    /// Those of each node.
    pub(super) fn plan_timeouts(&self) -> Vec<Timeouts> {
        let of_host = |ends: &Vec<End>| {
            let paths = ends.iter().filter(|end| end.side() == 0).map(|&end| self.idle_path(end));
            let least = Timeouts {
                full: self.setup.timeout.unwrap_or(LEAST_TIMEOUT),
                floor: self.setup.min_timeout.unwrap_or(LEAST_FLOOR),
            };
            paths.fold(least, |most, path| Timeouts {
                full: most.full.max(timeout_on(&self.setup, path)),
                floor: most.floor.max(floor_on(&self.setup, path)),
            })
        };
        self.ends.iter().map(of_host).collect()
    }

    /// How long a requester waits for progress, unless its NIC advises less.
    pub(crate) fn timeout_of(&self, end: End) -> Time {
        let longest = self.timeouts[self.first_flow(end).hosts()[0].index()].full;
        if longest <= LEAST_TIMEOUT { longest } else { timeout_on(&self.setup, self.idle_path(end)) }
    }

    /// The same for a flow's QP.
    pub fn timeout(&self, flow: usize) -> Time {
        self.timeout_of(self.requester_of(flow))
    }

    /// The longest of any QP.
    pub fn longest_timeout(&self) -> Time {
        self.timeouts.iter().map(|timeouts| timeouts.full).max().unwrap_or(LEAST_TIMEOUT)
    }

    /// A host's registers for lost packets, with the range of its advice.
    pub fn lossy(&self, host: NodeId) -> LossySettings {
        let (mut lossy, Timeouts { full, floor }) = (self.setup.lossy, self.timeouts[host.index()]);
        lossy.adp_retrans_max = Timeout::at_least(full).0.into();
        if lossy.roce_adp_retrans_en == 1 {
            lossy.adp_retrans_min = Timeout::at_least(floor.min(full)).0.into();
        }
        lossy
    }

    pub(crate) fn is_selective(&self, end: End) -> bool {
        self.setup.recovery != Recovery::GoBackN && self.first_read(end).is_none()
    }

    /// Under selective repeat, how many packets a requester may send from its oldest unacknowledged one on.
    pub(crate) fn cap_of(&self, end: End) -> Option<u64> {
        let bytes = || self.setup.selective_cap.unwrap_or_else(|| self.setup.cap_for(self.idle_path(end)));
        self.is_selective(end).then(|| bytes().0.div_ceil(self.setup.mtu.into()))
    }

    /// The same for a flow's QP, in bytes.
    pub fn cap(&self, flow: usize) -> Option<Bytes> {
        self.cap_of(self.requester_of(flow)).map(|packets| Bytes(packets.saturating_mul(self.setup.mtu.into())))
    }
}
