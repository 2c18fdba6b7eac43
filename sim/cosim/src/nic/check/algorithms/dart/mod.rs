//! Dart: a sender's share, and the marks that a receiver keeps to itself.

mod receiver;

pub(in crate::nic::check) use receiver::ReceiverCheck;

use super::Applied;
use crate::nic::check::{Cycle, is_under};
use weir_model::frame::Count;
use weir_model::nic::dart::{allowed, is_long_haul};
use weir_model::nic::{Algorithm, PacedRate, QpSettings};

/// Takes a count, or else a load.
pub(super) fn share(
    cycle: &mut Cycle,
    index: u16,
    (ceiling, round_trip): (PacedRate, u32),
    count: Option<Count>,
) -> Applied {
    let rate = count.map_or(ceiling, |count| allowed(count, ceiling));
    let window = rate.window(round_trip);
    if let Some(Count { senders, .. }) = count {
        cycle.counters.dart_counts_obeyed += 1;
        cycle.note(format_args!("count qp={index} senders={senders} mbps={} window={window}", rate.0 >> 4));
    }
    Applied { rate, window, follows_notices: false, update: true, is_bottleneck: false, excused: false }
}

/// Whether the receiver counts this QP's peer among its senders.
pub(in crate::nic) fn is_counted(qp: &QpSettings) -> bool {
    is_under(Algorithm::Dart, qp)
}

/// Whether a QP's mark draws no CNP.
pub(in crate::nic::check) fn withholds_mark(qp: &QpSettings, in_network: bool) -> bool {
    is_counted(qp) && (!in_network || is_long_haul(qp.qp_round_trip))
}

pub(in crate::nic::check) fn note_withheld_mark(cycle: &mut Cycle, index: u16) {
    cycle.counters.dart_marks_withheld += 1;
    cycle.note(format_args!("withhold qp={index}"));
}
