//! What a QP has yet to send where the NIC is in line: in the engine, and in the core.

use weir_model::inline::{Flight, Queue};
use weir_model::nic::pacer::Ledger;
use weir_model::units::{Psn, Time};

use crate::{Packet, Plan};

/// What the engine has yet to offer.
pub(super) struct Backlog {
    /// The engine grants to itself, with no rate and no window.
    pub ledger: Ledger,
    pub is_listed: bool,
    pub is_held: bool,
}

impl Backlog {
    pub(super) fn new(mtu: u32) -> Self {
        Self { ledger: Ledger::new(mtu, 0), is_listed: false, is_held: false }
    }
}

/// The frames in the model's core: requests at a requester, and responses and ACKs at a responder.
#[derive(Default)]
pub(super) struct Held {
    /// Each with when it is overdue.
    pub queue: Queue<(Packet, Time)>,
    pub flight: Flight,
    pub last_sent: Option<Psn>,
    /// Whether an `Overdue` timer is set.
    pub is_timed: bool,
}

impl Held {
    pub(super) fn is_empty(&self) -> bool {
        self.queue.first().is_none()
    }

    /// How many of the QP's packets have left the core, if so many are `acked`.
    pub(super) fn sent(&self, plan: &Plan, acked: u64) -> u64 {
        let expected = plan.setup().initial_psn.advanced(acked as u32);
        acked + self.last_sent.map_or(0, |last| (last.since(expected) + 1).max(0) as u64)
    }
}
