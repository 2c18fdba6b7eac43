//! Selective repeat's cap on the packets of a QP.

use weir_routing::Tables;

use super::Plan;
use crate::packet::End;
use crate::{IdlePath, Recovery, Setup, Verb};

/// Unless the setup gives one, the least that lets a flow alone fill the longest path.
pub(super) fn packets(setup: &Setup, tables: &Tables) -> Option<u64> {
    if setup.recovery == Recovery::GoBackN {
        return None;
    }
    if let Some(cap) = setup.selective_cap {
        return Some(cap.0.div_ceil(setup.mtu.into()));
    }
    let IdlePath { round_trip, window, .. } = IdlePath::longest(&setup.topology, tables, setup.mtu)?;
    let turnaround = round_trip + *setup.fetch_latency.end();
    let bytes = u128::from(window.0) * u128::from(turnaround.0) / u128::from(round_trip.0.max(1));
    Some((bytes as u64).div_ceil(setup.mtu.into()) + u64::from(setup.ack_every))
}

impl Plan {
    /// A connection's cap, if it uses selective repeat.
    pub(crate) fn cap(&self, end: End) -> Option<u64> {
        self.cap.filter(|_| self.flows_of(end).iter().all(|&flow| self.setup.flows[flow as usize].verb != Verb::Read))
    }
}
