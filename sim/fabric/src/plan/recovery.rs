//! The limits of loss recovery that follow from a QP's own longest path: its timeout, the range of its NIC's adaptive one,
//! slow restart's window and selective repeat's cap.

use weir_model::nic::LossySettings;
use weir_model::nic::timeout::Timeout;
use weir_model::units::{Bytes, Rate, Time};
use weir_routing::NodeId;
use weir_setup::algorithm::AnyAlgorithm;

use super::Plan;
use crate::packet::End;
use crate::{IdlePath, Recovery, Setup};

/// The least default of a timeout, and of the adaptive one's floor.
const LEAST_TIMEOUT: Time = Time::us(10_000);
const LEAST_FLOOR: Time = Time::us(64);

/// Selective repeat's default cap, in bandwidth-delay products: one for a loss to be found, one for its repair, and one in
/// case that is lost too.
const ROUND_TRIPS_IN_CAP: u64 = 3;

/// Slow restart has a window of so many bandwidth-delay products where a queue can be this long. DCQCN's timers would raise
/// the rate again and again before a CNP had come through it.
const ROUND_TRIPS_IN_WINDOW: u64 = 2;
const DEEP_QUEUE: Time = Time::us(200);
/// It is also at least the part of the buffer that the path's rate is of this one. Under less, the queues that DCQCN's cuts
/// leave behind are too short to keep a fast link busy.
const RATE_OF_WHOLE_BUFFER: Rate = Rate::gbps(3200);

/// The least wait for a probe, in idle round trips.
const ROUND_TRIPS_TO_PROBE: u64 = 4;

/// How many packets a requester may send under selective repeat.
#[derive(Clone, Copy)]
pub(crate) struct Cap {
    /// From its oldest unacknowledged one on.
    pub span: u64,
    /// Those of them that are not known to have arrived.
    pub in_flight: u64,
}

/// The longest timeout of any of a host's QPs, and the longest floor.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timeouts {
    full: Time,
    floor: Time,
}

fn timeout_on(setup: &Setup, path: IdlePath) -> Time {
    setup.timeout.unwrap_or(Time(2 * setup.turnaround(Some(path)).0).max(LEAST_TIMEOUT))
}

/// Dynamic thresholds keep a queue to about half of the buffer.
fn longest_wait_on(setup: &Setup, path: IdlePath) -> Time {
    path.bottleneck.time_for(Bytes(setup.switch.buffer.0.min(1 << 32) / 2))
}

fn floor_on(setup: &Setup, path: IdlePath) -> Time {
    let floor = Time(2 * setup.turnaround(Some(path)).0) + longest_wait_on(setup, path);
    setup.min_timeout.unwrap_or(floor.max(LEAST_FLOOR))
}

impl Plan {
    /// Those of each node.
    pub(super) fn plan_timeouts(&self) -> Vec<Timeouts> {
        let of_host = |ends: &Vec<End>| {
            let paths = ends.iter().filter(|end| end.side() == 0).map(|&end| self.longest_way(end).idle);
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
        if longest <= LEAST_TIMEOUT { longest } else { timeout_on(&self.setup, self.longest_way(end).idle) }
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

    /// The least that a requester waits for progress before it sends a probe. Only selective repeat can repair what a probe
    /// finds, and only the default floor is long enough to call for one.
    pub(crate) fn probe_wait_of(&self, end: End) -> Option<Time> {
        let Setup { recovery, lossy, min_timeout, .. } = &self.setup;
        let probes = *recovery != Recovery::GoBackN && lossy.roce_adp_retrans_en == 1 && min_timeout.is_none();
        probes.then(|| Time(ROUND_TRIPS_TO_PROBE * self.longest_way(end).turnaround.0))
    }

    /// An end's window: its flows' own, or else slow restart's, or else 0 for none.
    pub(crate) fn window_of(&self, end: End) -> Bytes {
        let (setup, flow, path) = (&self.setup, self.first_flow(end), self.longest_way(end).idle);
        let has_only_rate = |it: &AnyAlgorithm| it.traits.hears_cnps && !it.traits.sets_window;
        let needs_one = flow.window == Bytes(0)
            && setup.lossy.roce_slow_restart_en == 1
            && setup.recovery == Recovery::GoBackN
            && !setup.switch.is_lossless(flow.priority)
            && !flow.window_follows_rate
            && setup.algorithm(flow.control).is_some_and(has_only_rate)
            && longest_wait_on(setup, path) >= DEEP_QUEUE;
        if !needs_one {
            return flow.window;
        }
        let part = setup.switch.buffer.0 as f64 * path.bottleneck.0 as f64 / RATE_OF_WHOLE_BUFFER.0 as f64;
        Bytes((ROUND_TRIPS_IN_WINDOW * setup.cap_for(path).0).max(part as u64).min(u32::MAX.into()))
    }

    /// A requester's, under selective repeat.
    pub(crate) fn cap_of(&self, end: End) -> Option<Cap> {
        (self.setup.recovery != Recovery::GoBackN).then(|| {
            let bytes = self.setup.selective_cap.unwrap_or_else(|| self.setup.cap_for(self.longest_way(end).idle));
            let in_flight = bytes.0.div_ceil(self.setup.mtu.into());
            let round_trips = if self.setup.selective_cap.is_some() { 1 } else { ROUND_TRIPS_IN_CAP };
            Cap { span: round_trips * in_flight, in_flight }
        })
    }

    /// The window of a flow's QP: its own, or else slow restart's, or else 0 for none.
    pub fn window(&self, flow: usize) -> Bytes {
        self.window_of(self.source_of(flow))
    }

    /// Under selective repeat, the most bytes that a flow's QP may have in flight.
    pub fn cap(&self, flow: usize) -> Option<Bytes> {
        self.cap_of(self.requester_of(flow)).map(|cap| Bytes(cap.in_flight.saturating_mul(self.setup.mtu.into())))
    }
}
