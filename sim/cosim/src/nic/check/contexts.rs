//! What each QP was last loaded with, and from which cycle on.

use super::owed::Timed;
use std::collections::VecDeque;
use std::net::IpAddr;
use weir_model::nic::{Change, PortSettings, QpSettings};

/// From the cycle in which a load's write is taken to the first frame's commit that sees its peer.
const LATENCY: u64 = 11;

/// How much later than other frames a notice or a count over IPv6 reads its QP's peer.
const CHECK_DELAY: u64 = 3;

#[derive(Default)]
pub(super) struct Contexts {
    /// As received frames see them.
    current: Vec<QpSettings>,
    /// As they will be once all that is queued is written.
    planned: Vec<QpSettings>,
    queued: VecDeque<(QpSettings, Change)>,
    storing: Timed<QpSettings>,
}

impl Contexts {
    pub(super) fn set_capacity(&mut self, qps: usize) {
        self.current.resize(qps, QpSettings::default());
        self.planned.resize(qps, QpSettings::default());
    }

    pub(super) fn current(&self) -> &[QpSettings] {
        &self.current
    }

    /// The address that such a frame for `qp` must come from, if it commits `now`.
    pub(super) fn checked_peer(&self, now: u64, qp: u16) -> IpAddr {
        let stored = self.storing.until(now + CHECK_DELAY).filter(|stored| stored.qp_load == u32::from(qp)).last();
        stored.unwrap_or(&self.current[usize::from(qp)]).peer_address()
    }

    /// Expects a write of `qp_load`, or else of `qp_update`, and returns what it will do.
    pub(super) fn plan(&mut self, port: &PortSettings, qp: QpSettings, is_load: bool) -> Change {
        let old = std::mem::replace(&mut self.planned[qp.qp_load as usize], qp);
        let change = if is_load { Change::of_load(port, &old, &qp) } else { Change::of_update(port, &old, &qp) };
        self.queued.push_back((qp, change));
        change
    }

    /// The core has taken such a write for the QP `index`. Returns it, if it is the one that was expected.
    pub(super) fn written(&mut self, now: u64, index: u32) -> Option<(QpSettings, Change)> {
        self.queued.front().filter(|(qp, _)| qp.qp_load == index)?;
        self.queued.pop_front().inspect(|(qp, _)| self.storing.push(now + LATENCY, *qp))
    }

    /// Returns the settings that take effect in this cycle.
    #[inline]
    pub(super) fn advance(&mut self, now: u64) -> Option<QpSettings> {
        self.storing.due(now).inspect(|qp| self.current[qp.qp_load as usize] = *qp)
    }
}
