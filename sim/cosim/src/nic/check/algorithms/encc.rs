//! ENCC's sender.

pub(in crate::nic::check) use weir_model::nic::encc::{Offer, Progress, RoundCounter};

use super::Applied;
use crate::nic::NicSetup;
use crate::nic::check::{Cycle, is_under};
use weir_model::frame::Notice;
pub(super) use weir_model::nic::encc::State;
use weir_model::nic::{Algorithm, QpSettings};

/// What the pacer counts a QP's rounds with, if it has any.
pub(in crate::nic::check) fn round_counter(qp: &QpSettings, setup: &NicSetup) -> Option<RoundCounter> {
    is_under(Algorithm::Encc, qp).then(|| RoundCounter::new(qp.qp_round_trip, &setup.algorithms.encc))
}

/// Takes a notice, or else `progress`, or else starts afresh.
pub(super) fn steer(
    cycle: &mut Cycle,
    index: u16,
    (state, round_trip): (&mut State, u32),
    progress: Option<Progress>,
    notice: Option<(Notice, Offer)>,
) -> Applied {
    let (settings, before, mut is_bottleneck) = (&cycle.setup.algorithms.encc, state.rate, false);
    match (notice, progress) {
        (Some((_, offer)), _) => is_bottleneck = state.accept(offer),
        (None, Some(progress)) => state.advance(settings, progress),
        (None, None) => *state = state.restarted(),
    }
    let (rate, mbps, window) = (state.rate, state.rate.0 >> 4, state.rate.window(round_trip));
    if let Some((Notice { load, share, .. }, _)) = notice {
        cycle.counters.encc_notices_obeyed += 1;
        let share = share.0 >> 4;
        cycle.note(format_args!("notice qp={index} load={load} share={share} mbps={mbps} window={window}"));
    } else if rate != before {
        let cause = if progress.is_some() { "round" } else { "reset" };
        cycle.note(format_args!("limit qp={index} on={cause} mbps={mbps} window={window}"));
    }
    let update = progress.is_none() || rate != before;
    Applied { rate, window, follows_notices: true, update, is_bottleneck, excused: !state.needs_dcqcn() }
}
