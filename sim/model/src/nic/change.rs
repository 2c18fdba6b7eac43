//! What new settings do to a QP.

use super::{Algorithm, PortSettings, QpSettings};

/// The effects of a write of `qp_load` or `qp_update`, beyond the new settings themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The QP's law starts afresh.
    pub restarts: bool,
    /// Its connection ends or begins, so its backlog, its bytes in flight and its unanswered grants are forgotten.
    pub flushes: bool,
    /// It has another peer's address or QP number, or another number of its own.
    pub moves: bool,
}

impl Change {
    /// Those of `qp_update`.
    pub fn of_update(port: &PortSettings, old: &QpSettings, new: &QpSettings) -> Self {
        // No control is a fixed rate, the line's.
        let law = |qp: &QpSettings| qp.algorithm_number().max(Algorithm::Fixed as u8);
        let rest =
            |qp: &QpSettings| [qp.qp_window, qp.qp_round_trip, qp.qp_mtu, qp.qp_priority, qp.qp_peer_index, qp.qp_ipv6];
        let [was, is] = [old, new].map(|qp| (law(qp), qp.ceiling(port), rest(qp)));
        let flushes = [old, new].iter().any(|qp| qp.algorithm() == Algorithm::Closed);
        let ends = |qp: &QpSettings| (qp.peer_address(), qp.qp_peer_qpn, qp.qp_local_qpn);
        let moves = ends(old) != ends(new);
        Self { restarts: flushes || was != is, flushes, moves }
    }

    /// Those of `qp_load`, to which another peer is another connection. It keeps the law only for a new next hop.
    pub fn of_load(port: &PortSettings, old: &QpSettings, new: &QpSettings) -> Self {
        let Self { restarts, flushes, moves } = Self::of_update(port, old, new);
        Self { restarts: restarts || moves || old.peer_mac() == new.peer_mac(), flushes: flushes || moves, moves }
    }
}
